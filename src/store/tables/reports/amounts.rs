//! The amounts of a report's row, in a form that adds up over any stretch of time.
//!
//! A step is the number of clocks that started in the stretch, less those that stopped. The milliseconds beside it are
//! the sum of the instants at which clocks stopped, less the sum of those at which clocks started. So for everything
//! that happened before an instant:
//!
//! ```text
//! time on the clocks until then = milliseconds + step × that instant
//! ```
//!
//! A run from 100 to 130 has the step 0 and 30 ms. Before 120 only its start has happened: -100 + 1 × 120 = 20.

use crate::base::named::Named;
use crate::domain::totals::report::QUARTER_MS;
use crate::domain::totals::{Part, Totals};
use crate::store::db::{Result, Row, Value};

/// Each is a column of the same name.
pub const PARTS: [Part; 12] = [
    Part::Turns,
    Part::FailedTurns,
    Part::Incomplete,
    Part::RunningStep,
    Part::RunningMs,
    Part::WaitingStep,
    Part::WaitingMs,
    Part::InputTokens,
    Part::OutputTokens,
    Part::CachedTokens,
    Part::CostNanoUsd,
    Part::CostReports,
];

/// The two parts that record one kind of clock.
#[derive(Clone, Copy)]
pub struct ClockParts {
    pub step: Part,
    pub ms: Part,
}

pub const CLOCKS: [ClockParts; 2] = [
    ClockParts { step: Part::RunningStep, ms: Part::RunningMs },
    ClockParts { step: Part::WaitingStep, ms: Part::WaitingMs },
];

/// The fold counts a quarter's time up to that quarter's end.
pub fn from_quarter(quarter: i64, amounts: &Totals) -> Totals {
    let mut stored = amounts.clone();
    for clock in CLOCKS {
        stored.add(clock.ms, -amounts.get(clock.step) * (quarter + 1) * QUARTER_MS);
    }
    stored
}

/// A comma list with one item for each column.
pub fn each_column(item: impl Fn(&str) -> String) -> String {
    PARTS.map(|part| item(part.as_str())).join(", ")
}

pub fn column_list() -> String {
    each_column(str::to_owned)
}

pub fn values(amounts: &Totals) -> [Value; PARTS.len()] {
    PARTS.map(|part| amounts.get(part).into())
}

pub fn read(row: &Row) -> Result<Totals> {
    let mut amounts = Totals::default();
    for part in PARTS {
        amounts.add(part, row.get(part.as_str())?);
    }
    Ok(amounts)
}
