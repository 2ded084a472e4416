//! The six fields of a session's summary.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::{IntoStaticStr, VariantArray};

use crate::base::redacted::Redacted;

/// Of one field, whoever wrote it. Six such fields are twice the default size of a context.
pub const NOTE_CHARS_MAX: usize = 2000;
/// What an excerpt gives as completed when nothing was done or learned.
pub const NO_WORK: &str = "No work was recorded in this session.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Field {
    Request,
    Investigated,
    Learned,
    Completed,
    NextSteps,
    Notes,
}

impl Field {
    pub const ALL: &[Self] = Self::VARIANTS;

    /// As in JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// As in Markdown and in a terminal.
    pub fn label(self) -> &'static str {
        match self {
            Self::Request => "Request",
            Self::Investigated => "Investigated",
            Self::Learned => "Learned",
            Self::Completed => "Completed",
            Self::NextSteps => "Next steps",
            Self::Notes => "Notes",
        }
    }
}

/// A field with nothing to say is empty. One with several things to say has a line for each.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// What the person asked for.
    pub request: Redacted,
    /// What was looked at.
    pub investigated: Redacted,
    /// What turned out to be true.
    pub learned: Redacted,
    /// What was done.
    pub completed: Redacted,
    /// What is left.
    pub next_steps: Redacted,
    /// Anything else worth knowing.
    pub notes: Redacted,
    /// What a later release stored.
    #[serde(flatten)]
    pub unknown: Map<String, Value>,
}

/// A person's corrections. Fields that it does not name stay as they are.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NotesEdit {
    pub changes: Vec<(Field, Redacted)>,
}

impl Notes {
    pub fn get(&self, field: Field) -> &Redacted {
        match field {
            Field::Request => &self.request,
            Field::Investigated => &self.investigated,
            Field::Learned => &self.learned,
            Field::Completed => &self.completed,
            Field::NextSteps => &self.next_steps,
            Field::Notes => &self.notes,
        }
    }

    /// The text is trimmed, and cut to [`NOTE_CHARS_MAX`].
    pub fn set(&mut self, field: Field, text: &Redacted) {
        let slot = match field {
            Field::Request => &mut self.request,
            Field::Investigated => &mut self.investigated,
            Field::Learned => &mut self.learned,
            Field::Completed => &mut self.completed,
            Field::NextSteps => &mut self.next_steps,
            Field::Notes => &mut self.notes,
        };
        *slot = text.trimmed().cut(NOTE_CHARS_MAX);
    }

    pub fn apply(&mut self, edit: &NotesEdit) {
        for (field, text) in &edit.changes {
            self.set(*field, text);
        }
    }

    /// Whether they would tell the next session nothing.
    pub fn tell_of_no_work(&self) -> bool {
        let is_blank = Field::ALL.iter().all(|field| self.get(*field).is_empty());
        is_blank || self.completed.as_str() == NO_WORK && self.learned.is_empty() && self.investigated.is_empty()
    }

    /// All six fields as one text, for search.
    pub fn text(&self) -> Redacted {
        let fields: Vec<&str> = Field::ALL.iter().map(|field| self.get(*field).as_str()).collect();
        Redacted::trusted(fields.join("\n"))
    }
}
