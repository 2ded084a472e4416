//! The loops that act on the passing of time: deadlines, retention, and the bounds of tables that would only grow.

mod chores;
mod deadlines;
mod pace;
mod reindex;
mod retention;
mod takeover;

use tokio::task::JoinSet;

#[cfg(test)]
pub use self::{chores::bound_webhook_backlogs, deadlines::sweep_due, retention::retire};
use crate::jobs::Services;

/// Starts the loops. They stop when the set is dropped.
pub fn start(services: &Services) -> JoinSet<()> {
    let mut loops = JoinSet::new();
    loops.spawn(deadlines::run(services.clone()));
    loops.spawn(retention::run(services.clone()));
    loops.spawn(chores::run(services.clone()));
    loops.spawn(reindex::run(services.clone()));
    loops.spawn(takeover::run(services.clone()));
    loops
}
