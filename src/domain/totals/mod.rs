//! Figures that add up: over a turn, a conversation, a task, a project or a quarter of an hour.

mod account;
mod parts;
pub mod report;

pub use account::{Account, AccountChange, WHOLE};
pub use parts::{Part, RUNNING, Totals, WAITING};
