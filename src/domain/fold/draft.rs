//! One turn while a batch changes it: as it was stored, as it is now, and what has been added beside it.

use std::collections::{BTreeMap, HashMap};

use super::effects::Additions;
use super::needs::TextKind;
use crate::base::id::TurnId;
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::domain::attention::Attention;
use crate::domain::event::Action;
use crate::domain::turn::Turn;
use crate::domain::turn::clock::Taken;
use crate::domain::turn::files::Write;
use crate::domain::turn::marks::{Attempt, Mark, Moment};
use crate::domain::turn::outcome::{OutcomeLine, ReplyRank};

/// An event of a turn, with its place in time.
#[derive(Clone, Copy)]
pub(super) struct Placed<'a> {
    pub action: &'a Action,
    pub moment: Moment,
    pub attempt: Attempt,
}

#[derive(Debug)]
pub(super) struct TurnDraft {
    pub before: Option<Box<Turn>>,
    pub turn: Box<Turn>,
    pub additions: Additions,
    /// Empty until they are loaded.
    pub stored_marks: Vec<Mark>,
    pub stored_texts: BTreeMap<TextKind, Redacted>,
    /// A late mark has not reached the run yet.
    pub needs_replay: bool,
    /// The outcome line that readers have been told of.
    pub announced: Option<OutcomeLine>,
    /// The trouble that the conversation has been told of. It is not raised again once it is acknowledged.
    pub raised: Option<Attention>,
    /// By key, the writes that were loaded or added.
    known_writes: HashMap<String, Vec<Write>>,
}

impl TurnDraft {
    pub fn new(id: &TurnId) -> Self {
        Self::of(None, Box::new(Turn::new(id)))
    }

    pub fn of_stored(turn: Box<Turn>) -> Self {
        Self::of(Some(turn.clone()), turn)
    }

    fn of(before: Option<Box<Turn>>, turn: Box<Turn>) -> Self {
        Self {
            announced: turn.outcome.line.clone(),
            raised: turn.trouble(),
            before,
            turn,
            additions: Additions::default(),
            stored_marks: Vec::new(),
            stored_texts: BTreeMap::new(),
            needs_replay: false,
            known_writes: HashMap::new(),
        }
    }

    /// The stored turn, if what is stored beside it still counts.
    pub fn stored(&self) -> Option<&Turn> {
        if self.additions.replaces_all { None } else { self.before.as_deref() }
    }

    /// Makes it an id that nothing has been said of.
    pub fn wipe(&mut self) {
        let before = self.before.take();
        let additions = Additions { replaces_all: before.is_some(), ..Additions::default() };
        *self = Self { before, additions, raised: self.raised.take(), ..Self::new(&self.turn.id) };
    }

    pub fn mark(&mut self, mark: Mark) {
        if self.turn.clock.take(mark, &mut self.additions.marks) == Taken::NeedsReplay {
            self.needs_replay = true;
        }
    }

    /// The stored marks must have been loaded.
    pub fn replay(&mut self) {
        self.turn.clock.replay(&self.stored_marks, &mut self.additions.marks);
        self.needs_replay = false;
    }

    /// It must have been loaded, unless this batch has set it.
    pub fn text(&self, kind: TextKind) -> Option<&Redacted> {
        match self.additions.texts.get(&kind) {
            Some(text) => text.as_ref(),
            None => self.stored_texts.get(&kind),
        }
    }

    pub fn set_text(&mut self, kind: TextKind, text: Option<Redacted>) {
        self.additions.texts.insert(kind, text);
    }

    pub fn offer_reply(&mut self, text: &Redacted, rank: ReplyRank, secrets: &Secrets) {
        let Turn { outcome, request_line, .. } = &mut *self.turn;
        if outcome.offer_reply(text, rank, request_line.as_deref(), secrets) {
            self.set_text(TextKind::Reply, Some(text.clone()));
        }
    }

    pub fn know_write(&mut self, write: Write) {
        let spellings = self.known_writes.entry(write.key.clone()).or_default();
        if !spellings.contains(&write) {
            spellings.push(write);
        }
    }

    /// The stored writes of its key must have been loaded.
    pub fn add_write(&mut self, write: Write) {
        let spellings = self.known_writes.entry(write.key.clone()).or_default();
        if spellings.contains(&write) {
            return;
        }
        if spellings.is_empty() {
            self.turn.files_changed += 1;
        }
        spellings.push(write.clone());
        self.turn.write_count += 1;
        self.additions.writes.push(write);
    }

    /// Counts the files again under the turn's present `cwd`. All stored writes must have been loaded.
    pub fn recount_writes(&mut self) {
        if self.turn.write_count == 0 {
            return;
        }
        let mut writes: Vec<Write> = std::mem::take(&mut self.known_writes).into_values().flatten().collect();
        // A map's order differs from run to run, and what is stored should not.
        writes.sort_by(|one, other| (&one.path, &one.key).cmp(&(&other.path, &other.key)));
        self.additions.replaces_writes = self.stored().is_some();
        self.additions.writes.clear();
        self.turn.write_count = 0;
        self.turn.files_changed = 0;
        for mut write in writes {
            write.move_under(self.turn.cwd.as_deref());
            self.add_write(write);
        }
    }
}
