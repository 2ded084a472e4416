//! The sums that reports are read from.
//!
//! A commit only appends its changes to a journal, which costs one page however many users it has. Upkeep then adds
//! them to several books, by quarter of an hour and by UTC day. A report reads the smallest book that can answer it,
//! and whatever is still in the journal.

mod amounts;
mod book;
mod journal;
mod piece;
mod read;

pub use journal::plan_change;
pub use read::{Detail, Period, ReportFilter};
