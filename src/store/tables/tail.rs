//! The newest of a turn's marks, headlines and writes.
//!
//! They are stored with the turn, which every event rewrites anyway, and move to tables of their own a few at a time.
//! That saves SQLite up to three pages for each event.

use serde::{Deserialize, Serialize};

use crate::domain::document::is_default;
use crate::domain::turn::Turn;
use crate::domain::turn::files::Write;
use crate::domain::turn::headline::Headline;
use crate::domain::turn::marks::Mark;
use crate::store::db::{Result, Row};

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tail {
    pub marks: Vec<Mark>,
    pub trail: Vec<Headline>,
    pub writes: Vec<Write>,
}

#[derive(Clone, Debug)]
pub struct StoredTurn {
    pub turn: Box<Turn>,
    pub tail: Tail,
}

/// How many of each have moved to their table. That is also the number of the tail's first.
pub struct Moved {
    pub marks: i64,
    pub trail: i64,
    pub writes: i64,
}

impl StoredTurn {
    /// Reads the columns `turn_json` and `tail_json`.
    pub fn read(row: &Row) -> Result<Self> {
        Ok(Self { turn: row.json("turn_json")?, tail: row.json("tail_json")? })
    }

    pub fn moved(&self) -> Moved {
        self.tail.moved(&self.turn)
    }
}

impl Tail {
    pub fn moved(&self, turn: &Turn) -> Moved {
        Moved {
            marks: turn.clock.mark_count - self.marks.len() as i64,
            trail: turn.lines.trail_count - self.trail.len() as i64,
            writes: turn.write_count - self.writes.len() as i64,
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.writes.iter().filter_map(|write| write.path.as_deref())
    }
}
