//! The job queue. A job is added, and its result stored, by the commit of a conversation (`plan`). Workers take and
//! return jobs by themselves (`claim`), operators look at them (`read`), and upkeep bounds them (`prune`).
//!
//! `run_at_ms` is when a job may next be claimed: a pending one to run, a running one to be taken over, and a failed
//! one to be resumed. A job that is resumed keeps the status `failed` until it has a result.

mod claim;
mod plan;
mod prune;
mod read;
mod record;
#[cfg(test)]
mod tests;

pub use claim::{Claimed, End, Resumable};
pub use plan::{change, release};
pub use read::JobFilter;
pub use record::JobRecord;
