//! A shelf is one number whose decimal digits hold every filter that has few values.
//!
//! Of all the shelves that could be, a real list uses a few dozen. The numbers are stored, so none may change its
//! meaning; a new filter takes the next free digit.

use crate::base::digest::digest;
use crate::domain::conversation::{Row, reader_key};
use crate::domain::state::State;

/// Some digits of a shelf.
#[derive(Clone, Copy)]
pub struct Field {
    unit: i64,
    size: i64,
}

pub const ORIGIN: Field = Field { unit: 1, size: 1000 };
pub const STATE: Field = Field { unit: 1000, size: 100 };
/// The rank of the row's attention, or [`NO_ATTENTION`].
pub const ATTENTION: Field = Field { unit: 100_000, size: 10 };
/// A [`News`].
pub const NEWS: Field = Field { unit: 1_000_000, size: 10 };
pub const PINNED: Field = Field { unit: 10_000_000, size: 10 };
pub const ARCHIVED: Field = Field { unit: 100_000_000, size: 10 };

pub const NO_ATTENTION: i64 = 9;

/// Who has read a row's latest news.
#[derive(Clone, Copy)]
pub enum News {
    None = 0,
    ReadByNobody = 1,
    /// Others may have read it too.
    ReadByItsUser = 2,
    ReadByOthers = 3,
}

impl Field {
    /// A condition on the column `shelf`. The values are written into it, since none is a caller's text.
    pub fn is_one_of(self, values: impl IntoIterator<Item = i64>) -> String {
        let values: Vec<String> = values.into_iter().map(|value| value.to_string()).collect();
        format!("shelf / {} % {} IN ({})", self.unit, self.size, values.join(", "))
    }

    pub fn is(self, value: i64) -> String {
        self.is_one_of([value])
    }
}

pub fn of(row: &Row) -> i64 {
    let origin = row.turn.as_ref().map_or(0, |turn| origin_number(&turn.origin));
    let attention = row.attention.as_ref().map_or(NO_ATTENTION, |attention| attention.reason.rank());
    origin * ORIGIN.unit
        + state_number(row.state()) * STATE.unit
        + attention * ATTENTION.unit
        + news(row) as i64 * NEWS.unit
        + i64::from(row.pinned) * PINNED.unit
        + i64::from(row.archived) * ARCHIVED.unit
}

/// Any word is an origin, so two may share a number, and a list must compare the word as well.
pub fn origin_number(origin: &str) -> i64 {
    digest(&[origin]).cast_signed().rem_euclid(ORIGIN.size)
}

pub fn state_number(state: State) -> i64 {
    match state {
        State::Idle => 0,
        State::Queued => 1,
        State::Running => 2,
        State::Paused => 3,
        State::Waiting => 4,
        State::Finished => 5,
        State::Failed => 6,
        State::Cancelled => 7,
        State::Interrupted => 8,
        State::Missed => 9,
        State::Other(_) => 99,
    }
}

fn news(row: &Row) -> News {
    if row.attention_at.is_none() {
        News::None
    } else if row.read_by.is_empty() {
        News::ReadByNobody
    } else if row.owner.user_id.as_ref().is_some_and(|user_id| row.read_by.contains(&reader_key(user_id))) {
        News::ReadByItsUser
    } else {
        News::ReadByOthers
    }
}
