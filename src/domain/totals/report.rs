//! Totals by quarter of an hour, from which reports are read. Every time zone's midnight falls between two quarters.
//!
//! A clock is recorded where it starts and where it stops, so a wait of a week costs as little as one of a second. A
//! start adds 1 to its quarter's step, and the rest of that quarter to its time. A stop takes both away. So:
//!
//! ```text
//! time in a quarter = its own time + QUARTER_MS × the sum of the steps of all earlier quarters
//! ```
//!
//! A clock that is still open has no stop, and would run for ever. The sum of all steps is the number of such clocks,
//! and a reader takes away what they would add after the present.

use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use super::parts::{Part, Totals};
use crate::base::id::TaskId;
use crate::base::time::Instant;
use crate::domain::owner::Owner;

pub const QUARTER_MS: i64 = 15 * 60_000;

/// Quarters are numbered from the epoch.
pub fn quarter_of(at: Instant) -> i64 {
    at.unix_ms().div_euclid(QUARTER_MS)
}

/// What reports can be filtered and grouped by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReportKey {
    pub owner: Owner,
    pub task_id: Option<TaskId>,
    pub origin: String,
    pub quarter: i64,
}

/// Amounts to add to a stored quarter.
///
/// Its parts are `RunningMs`, `RunningStep`, `WaitingMs` and `WaitingStep`. The quarter in which a turn started also
/// has `Turns`, `FailedTurns`, `Incomplete` and the parts of usage.
#[derive(Clone, Debug, PartialEq)]
pub struct ReportChange {
    pub key: ReportKey,
    pub amounts: Totals,
}

/// What one turn's clock adds to one quarter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub struct Quarter {
    pub number: i64,
    running_ms: i64,
    running_step: i64,
    waiting_ms: i64,
    waiting_step: i64,
}

/// A clock starting or stopping.
#[derive(Clone, Copy)]
pub enum Edge {
    RunningStarts,
    RunningStops,
    WaitingStarts,
    WaitingStops,
}

impl Quarter {
    /// Adds an edge to a turn's quarters. Edges come in time order.
    pub fn record(quarters: &mut Vec<Self>, edge: Edge, at: Instant) {
        let number = quarter_of(at);
        let mut quarter = quarters.pop_if(|last| last.number == number).unwrap_or(Self { number, ..Self::default() });
        let rest_ms = (number + 1) * QUARTER_MS - at.unix_ms();
        let step = if matches!(edge, Edge::RunningStarts | Edge::WaitingStarts) { 1 } else { -1 };
        if matches!(edge, Edge::RunningStarts | Edge::RunningStops) {
            quarter.running_ms += step * rest_ms;
            quarter.running_step += step;
        } else {
            quarter.waiting_ms += step * rest_ms;
            quarter.waiting_step += step;
        }
        quarters.push(quarter);
    }

    pub fn amounts(&self) -> Totals {
        let mut amounts = Totals::default();
        amounts.add(Part::RunningMs, self.running_ms);
        amounts.add(Part::RunningStep, self.running_step);
        amounts.add(Part::WaitingMs, self.waiting_ms);
        amounts.add(Part::WaitingStep, self.waiting_step);
        amounts
    }
}
