//! Covers a stretch of time with as few rows of a book as it can.

use super::book::{Book, DAY_QUARTERS};
use crate::store::db::{Dialect, Sql, values};

/// The column that says which boundary a row of [`Piece::Margins`] lies beside.
pub const BOUNDARY_NUMBER: &str = "CAST(column1 AS BIGINT)";

/// Some rows of a source. A range includes its start and not its end.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Quarters { from: i64, to: i64 },
    Days { from: i64, to: i64 },
    DaysWithSteps { to: i64 },
    Journal { from: i64, to: i64 },
    Margins { boundaries: &'a [i64] },
}

impl Piece<'_> {
    pub fn rows_of(self, book: Book, dialect: Dialect) -> Sql {
        const IN_BOOK: &str = "reports WHERE book = ? AND span = ? AND quarter >= ? AND quarter < ?";
        match self {
            Self::Quarters { from, to } => Sql::new(IN_BOOK, values![book, 1, from, to]),
            Self::Days { from, to } => Sql::new(IN_BOOK, values![book, DAY_QUARTERS, from, to]),
            Self::DaysWithSteps { to } => {
                let steps_index = dialect.insist_on_index("reports_with_steps");
                let rows = format!(
                    "reports{steps_index} WHERE book = ? AND quarter < ? \
                    AND span > 1 AND (running_step <> 0 OR waiting_step <> 0)"
                );
                Sql::new(rows, values![book, to])
            }
            Self::Journal { from, to } => {
                Sql::new("report_changes WHERE quarter >= ? AND quarter < ?", values![from, to])
            }
            Self::Margins { boundaries } => Sql::new(margins(boundaries, dialect), values![book]),
        }
    }
}

/// The quarters between each boundary and its nearest midnight. The book is its one parameter.
fn margins(boundaries: &[i64], dialect: Dialect) -> String {
    const IN_MARGIN: &str = "reports WHERE book = ? AND span = 1 AND quarter >= column2 AND quarter < column3";
    let mut ranges = Vec::new();
    for (number, &boundary) in boundaries.iter().enumerate() {
        let midnight = nearest_midnight(boundary);
        ranges.push(format!("({number}, {}, {})", boundary.min(midnight), boundary.max(midnight)));
    }
    let each_margin = format!("(VALUES {}) AS margins CROSS JOIN", ranges.join(", "));
    if dialect.has_lateral_joins() {
        // The offset keeps PostgreSQL from reading the whole book and comparing each row with every margin.
        format!("{each_margin} LATERAL (SELECT * FROM {IN_MARGIN} OFFSET 0) AS reports WHERE TRUE")
    } else {
        format!("{each_margin} {IN_MARGIN}")
    }
}

/// An expression for the number of the period that the column `quarter` lies in.
///
/// Between two clock changes all days are equally long, so one division serves them all.
pub fn period_number(boundaries: &[i64]) -> String {
    let lengths: Vec<i64> = boundaries.windows(2).map(|ends| ends[1] - ends[0]).collect();
    let mut expression = "CASE".to_owned();
    let mut first = 0;
    for run in lengths.chunk_by(PartialEq::eq) {
        let (from, to) = (boundaries[first], boundaries[first + run.len()]);
        // A zone that moves across the date line skips a day.
        let length = run[0].max(1);
        expression += &format!(" WHEN quarter < {to} THEN {first} + (quarter - ({from})) / {length}");
        first += run.len();
    }
    expression + " END"
}

fn start_of_day(quarter: i64) -> i64 {
    quarter - quarter.rem_euclid(DAY_QUARTERS)
}

/// The start of the UTC day that is nearest to this quarter.
pub fn nearest_midnight(quarter: i64) -> i64 {
    start_of_day(quarter + DAY_QUARTERS / 2)
}

/// Holds every step before this quarter.
pub fn steps_before(to: i64) -> [Piece<'static>; 3] {
    let day = start_of_day(to);
    [Piece::DaysWithSteps { to: day }, Piece::Quarters { from: day, to }, Piece::Journal { from: i64::MIN, to }]
}

/// Covers a range with whole days, and with quarters at its ends.
pub fn fewest_rows(from: i64, to: i64) -> [Piece<'static>; 4] {
    let days_from = start_of_day(from + DAY_QUARTERS - 1).min(to);
    let days_to = start_of_day(to).max(days_from);
    [
        Piece::Quarters { from, to: days_from },
        Piece::Days { from: days_from, to: days_to },
        Piece::Quarters { from: days_to, to },
        Piece::Journal { from, to },
    ]
}
