//! One request and its reply: its clock, attempts, waits, headline, outcome and facts.

pub mod clock;
pub mod files;
pub mod headline;
pub mod marks;
pub mod outcome;
mod record;
pub mod run;

pub use record::{Asked, Described, FILES_CHANGED, Place, PostedFact, Turn};
