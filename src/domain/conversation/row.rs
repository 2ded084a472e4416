//! Everything that a list shows of a conversation, in no language and at no particular time.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_tuple::{Deserialize_tuple, Serialize_tuple};
use strum::{EnumIter, IntoStaticStr};

use super::shown::Shown;
use super::task::Task;
use crate::base::digest::digest;
use crate::base::id::{ConversationId, TaskId, TurnId, UserId};
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::attention::Attention;
use crate::domain::document::{Unknown, is_default};
use crate::domain::owner::Owner;
use crate::domain::session::summary::SummaryRef;
use crate::domain::state::State;
use crate::domain::totals::{Part, Totals};
use crate::domain::turn::FILES_CHANGED;
use crate::domain::turn::outcome::OutcomeLine;
use crate::domain::turn::run::OpenWait;
use crate::domain::words::locale::Locale;

/// A row lists no more waits than this, the oldest first.
pub const WAITS_SHOWN_MAX: usize = 100;
/// Stands for a version that the commit has yet to give out. See [`Row::number`].
pub const UNNUMBERED: i64 = -1;
/// Every read of a row carries its read marks. Beyond this, the row turns unread again for its earliest reader.
const READERS_MAX: usize = 500;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: ConversationId,
    /// Rises with every change.
    pub version: i64,
    pub owner: Owner,
    /// The host's title.
    pub title: Option<Redacted>,
    pub model_title: Option<Redacted>,
    pub request_title: Option<Redacted>,
    pub archived: bool,
    pub pinned: bool,
    pub tags: Vec<Redacted>,
    pub metadata: Map<String, Value>,
    pub url: Option<Redacted>,
    pub turn: Option<Shown>,
    pub previous_outcome: Option<PreviousOutcome>,
    /// The open waits of all live turns, oldest first.
    pub waits: Vec<RowWait>,
    pub attention: Option<Attention>,
    pub summary: Option<SummaryRef>,
    /// Set on the row of a scheduled task.
    pub task: Option<Task>,
    pub task_spread: TaskSpread,
    /// The time and usage of all its turns.
    #[serde(rename = "tally")]
    pub totals: Totals,
    pub message_count: i64,
    pub first_role: Option<String>,
    #[serde(rename = "latest_message_ms")]
    pub latest_message_at: Option<Instant>,
    /// The latest start, end, wait or message.
    #[serde(rename = "updated_ms")]
    pub updated_at: Instant,
    /// When a wait last opened, a turn ended or an outcome arrived.
    #[serde(rename = "attention_ms")]
    pub attention_at: Option<Instant>,
    /// The [`reader_key`] of everyone who has marked it read since its last news.
    pub read_by: Vec<u64>,
    pub changed: PartVersions,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub struct RowWait {
    pub turn_id: TurnId,
    pub open: OpenWait,
}

/// The latest outcome line of a turn before the one that is shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PreviousOutcome {
    pub turn_id: TurnId,
    pub line: OutcomeLine,
}

/// Which tasks a conversation's turns have named. Nearly all name one at most, which lets a list filter by an index.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TaskSpread {
    #[default]
    None,
    One(TaskId),
    /// Its totals by task tell which.
    Several,
}

/// The version at which each part last changed. The stream compares these with a client's cursor, so a client that
/// is behind still hears of each part once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub struct PartVersions {
    pub line: i64,
    pub facts: i64,
    pub outcome: i64,
    pub clock: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum TitleSource {
    Host,
    Model,
    Request,
    /// The task or the id stands in.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DisplayTitle<'a> {
    pub text: &'a str,
    pub source: TitleSource,
}

/// Stands for a reader on a row, so that the row holds no other user's id.
pub fn reader_key(reader: &UserId) -> u64 {
    digest(&[reader])
}

impl Row {
    pub fn state(&self) -> State {
        self.turn.as_ref().map_or(State::Idle, |turn| turn.state)
    }

    pub fn display_title(&self) -> DisplayTitle<'_> {
        if let Some(text) = &self.title {
            return DisplayTitle { text, source: TitleSource::Host };
        }
        if let Some(text) = &self.model_title {
            return DisplayTitle { text, source: TitleSource::Model };
        }
        if let Some(text) = &self.request_title {
            return DisplayTitle { text, source: TitleSource::Request };
        }
        let task_id = match (&self.task, &self.task_spread) {
            (Some(task), _) => Some(&task.id),
            (None, TaskSpread::One(task_id)) => Some(task_id),
            (None, _) => self.turn.as_ref().and_then(|turn| turn.task_id.as_ref()),
        };
        DisplayTitle { text: task_id.map_or(self.id.as_str(), TaskId::as_str), source: TitleSource::None }
    }

    pub fn subtitle(&self, locale: &'static Locale) -> Option<Cow<'_, str>> {
        Some(self.turn.as_ref()?.subtitle(locale))
    }

    /// The files chip. There is none at zero.
    pub fn meta(&self, locale: &Locale) -> Option<String> {
        let count = *self.turn.as_ref()?.facts.get(FILES_CHANGED)?;
        (count > 0).then(|| locale.count("row.files", count))
    }

    pub fn is_unread_for(&self, reader: &UserId) -> bool {
        self.attention_at.is_some() && !self.read_by.contains(&reader_key(reader))
    }

    pub fn mark_read(&mut self, reader: &UserId) {
        if self.is_unread_for(reader) {
            if self.read_by.len() >= READERS_MAX {
                self.read_by.remove(0);
            }
            self.read_by.push(reader_key(reader));
        }
    }

    pub fn forget_reader(&mut self, reader: &UserId) {
        let forgotten = reader_key(reader);
        self.read_by.retain(|key| *key != forgotten);
    }

    /// What it adds to the counts of its accounts.
    pub fn counts(&self) -> Totals {
        let mut counts = Totals::default();
        counts.add(Part::Conversations, 1);
        counts.add(Part::Attention, self.attention.is_some().into());
        counts.add(Part::of_state(self.state()), 1);
        counts
    }

    /// Marks a changed row, and those of its parts that changed, as waiting for a version.
    pub fn note_changes(&mut self, before: Option<&Self>) {
        let blank = Shown::default();
        let turn = self.turn.as_ref().unwrap_or(&blank);
        let same_turn = before.and_then(|row| row.turn.as_ref()).filter(|earlier| earlier.id == turn.id);
        let earlier = same_turn.unwrap_or(&blank);
        let has_facts = turn.facts.len() > 1 || turn.facts.values().any(|value| *value != 0);
        let clock_changed = match before {
            Some(before) => before.totals != self.totals || before.owner != self.owner,
            None => !self.totals.is_empty(),
        };
        if turn.line != earlier.line {
            self.changed.line = UNNUMBERED;
        }
        if turn.facts != earlier.facts && (has_facts || same_turn.is_some()) {
            self.changed.facts = UNNUMBERED;
        }
        if turn.outcome != earlier.outcome {
            self.changed.outcome = UNNUMBERED;
        }
        if clock_changed {
            self.changed.clock = UNNUMBERED;
        }
        self.version = UNNUMBERED;
    }

    /// Fills in the version that the commit gave it.
    ///
    /// On PostgreSQL the row is written before its version is known, so every read ends with this.
    pub fn number(&mut self, version: i64) {
        let PartVersions { line, facts, outcome, clock } = &mut self.changed;
        for field in [&mut self.version, line, facts, outcome, clock] {
            if *field == UNNUMBERED {
                *field = version;
            }
        }
    }
}

impl TaskSpread {
    pub fn include(&mut self, task_id: &TaskId) {
        match self {
            Self::None => *self = Self::One(task_id.clone()),
            Self::One(only) if only != task_id => *self = Self::Several,
            _ => {}
        }
    }
}
