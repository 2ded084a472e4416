//! The newest of a turn's marks, headlines and writes.
//!
//! They are stored with the turn, which every event rewrites anyway, and move to tables of their own a few at a time.

use super::clock::Mark;
use super::document;
use super::files::Write;
use super::headline::Headline;
use super::turn::Turn;

document!(Tail {
    pub marks: Vec<Mark>,
    pub trail: Vec<Headline>,
    pub writes: Vec<Write>,
});

/// How many of each have moved to their table. That is also the number of the tail's first.
pub struct Moved {
    pub marks: i64,
    pub trail: i64,
    pub writes: i64,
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

#[derive(Debug)]
pub struct StoredTurn {
    pub turn: Turn,
    pub tail: Tail,
}
