//! A session's summary as it is stored, and its life cycle.
//!
//! It begins as an excerpt. If a model is set it is pending, and the model's notes then replace the excerpt. A
//! person's correction replaces either, and is never overwritten.

use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoStaticStr};

use super::notes::{Notes, NotesEdit};
use crate::base::id::{ConversationId, SummaryId};
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::base::word::Word;
use crate::domain::event::Provenance;
use crate::domain::owner::Owner;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SummaryStatus {
    Pending,
    Ready,
    Failed,
    #[serde(untagged)]
    #[strum(transparent)]
    Other(Word),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    pub id: SummaryId,
    pub conversation_id: ConversationId,
    pub owner: Owner,
    pub status: SummaryStatus,
    pub provenance: Provenance,
    pub error: Option<Redacted>,
    pub notes: Notes,
    pub files: Vec<String>,
    pub created_at: Instant,
}

/// What a row says of its newest summary.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SummaryRef {
    pub id: SummaryId,
    pub status: SummaryStatus,
    pub provenance: Provenance,
    pub created_at: Instant,
}

/// What a commit does to a summary.
#[derive(Clone, Debug, PartialEq)]
pub enum SummaryChange {
    /// Stores a new one. Its notes and files are empty, and are to be excerpted from the turns that carry its id.
    Open(Summary),
    Save(Summary),
    Delete(SummaryId),
}

impl Summary {
    /// Whether a model's notes would still be taken, be it for the first time or after a failure.
    pub fn wants_model(&self) -> bool {
        self.provenance == Provenance::Excerpt && matches!(self.status, SummaryStatus::Pending | SummaryStatus::Failed)
    }

    pub fn take_model_notes(&mut self, notes: Notes) {
        self.notes = notes;
        self.provenance = Provenance::Model;
        self.set_status(SummaryStatus::Ready);
    }

    pub fn fail(&mut self, error: Redacted) {
        self.status = SummaryStatus::Failed;
        self.error = Some(error);
    }

    pub fn edit(&mut self, edit: &NotesEdit) {
        self.notes.apply(edit);
        self.provenance = Provenance::Edited;
        self.set_status(SummaryStatus::Ready);
    }

    pub fn set_status(&mut self, status: SummaryStatus) {
        self.status = status;
        self.error = None;
    }

    pub fn reference(&self) -> SummaryRef {
        let Self { status, provenance, created_at, .. } = *self;
        SummaryRef { id: self.id.clone(), status, provenance, created_at }
    }
}
