//! Time totals in a form that adds up: a read is `closed + count × now − sum of starts` at any size.

use std::ops::{Add, AddAssign, Neg, Sub};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[i64; 8]", into = "[i64; 8]")]
pub struct Tally {
    pub turns: i64,
    pub incomplete: i64,
    pub running: Meter,
    pub waiting: Meter,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Meter {
    pub closed_ms: i64,
    pub open_count: i64,
    pub open_since_sum_ms: i64,
}

impl Meter {
    pub fn new(closed_ms: i64, open_since_ms: Option<i64>) -> Self {
        Self { closed_ms, open_count: open_since_ms.is_some().into(), open_since_sum_ms: open_since_ms.unwrap_or(0) }
    }

    pub fn read_ms(self, now_ms: i64) -> i64 {
        // A host's clock may run a little ahead, which puts a start in the future.
        self.closed_ms + (self.open_count * now_ms - self.open_since_sum_ms).max(0)
    }
}

impl From<Tally> for [i64; 8] {
    fn from(Tally { turns, incomplete, running: r, waiting: w }: Tally) -> Self {
        [
            turns,
            incomplete,
            r.closed_ms,
            r.open_count,
            r.open_since_sum_ms,
            w.closed_ms,
            w.open_count,
            w.open_since_sum_ms,
        ]
    }
}

impl From<[i64; 8]> for Tally {
    fn from(n: [i64; 8]) -> Self {
        let meter = |at: usize| Meter { closed_ms: n[at], open_count: n[at + 1], open_since_sum_ms: n[at + 2] };
        Self { turns: n[0], incomplete: n[1], running: meter(2), waiting: meter(5) }
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (left, right): ([i64; 8], [i64; 8]) = (self.into(), other.into());
        std::array::from_fn(|index| left[index] + right[index]).into()
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Neg for Tally {
    type Output = Self;

    fn neg(self) -> Self {
        <[i64; 8]>::from(self).map(Neg::neg).into()
    }
}

impl Sub for Tally {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

/// Whose total a stored tally is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Account {
    Conversation(String),
    Project(String),
    /// One user's part of a project, which is all of it that a viewer token may see.
    Member {
        project_id: String,
        user_id: String,
    },
}

/// The task id under which an account keeps its whole total. No real id is empty.
pub const WHOLE: &str = "";
