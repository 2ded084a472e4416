//! Session summaries, and the context that is made from them.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::{IntoParams, ToSchema};

use super::input::fields::Fields;
use super::row::Match;
use super::time::Time;
use crate::base::id::{ConversationId, ProjectId, SummaryId, UserId};
use crate::base::redacted::Redacted;
use crate::domain::event::Provenance;
use crate::domain::session::notes::{self, Field, NOTE_CHARS_MAX, NotesEdit};
use crate::domain::session::summary::{self as stored, SummaryStatus};

/// One ended session. It starts as an excerpt, which a model's text or a person's correction then replaces.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    pub id: SummaryId,
    pub conversation_id: ConversationId,
    pub project_id: Option<ProjectId>,
    pub user_id: Option<UserId>,
    pub status: SummaryStatus,
    pub provenance: Provenance,
    /// Why the model's text never came.
    pub error: Option<Redacted>,
    #[serde(flatten)]
    pub notes: Notes,
    /// The files written, relative to the project, 500 at most. Those that the most turns changed come first.
    pub files: Vec<String>,
    /// When the session ended.
    pub created_at: Time,
    /// Where the words of `q` were found. Only in a search.
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    pub search_match: Option<Match>,
    /// Names what was not understood in the request.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The six fields of a summary. One with nothing to say is empty, and one with several things has a line for each.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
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
}

/// Corrections, of up to 2,000 characters each. A field that is left out stays, and an empty string clears it.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
pub struct SummaryEdit {
    pub request: Option<String>,
    pub investigated: Option<String>,
    pub learned: Option<String>,
    pub completed: Option<String>,
    pub next_steps: Option<String>,
    pub notes: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct SummaryQuery {
    /// Only this conversation's.
    pub conversation_id: Option<ConversationId>,
    /// Only this project's.
    pub project_id: Option<ProjectId>,
    /// Only this user's.
    pub user_id: Option<UserId>,
    /// Plain words. Each must begin a word of the six fields.
    pub q: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ContextQuery {
    /// The project. Without it, as for a hook: the token's one project, else `cwd`.
    #[param(example = "shop")]
    pub project_id: Option<ProjectId>,
    /// The new session's directory.
    pub cwd: Option<String>,
    /// Only this user's sessions.
    pub user_id: Option<UserId>,
    /// A conversation whose open session is left out, usually the caller's own.
    pub exclude: Option<ConversationId>,
    /// Plain words. Sessions that match come first.
    pub q: Option<String>,
    /// How many sessions at most.
    #[param(minimum = 1, maximum = 500, default = 5)]
    pub limit: Option<u32>,
    /// The text's greatest length. Older sessions shrink to a line, and then go.
    #[param(minimum = 1, maximum = 1_000_000, default = 6000)]
    pub max_chars: Option<u32>,
    /// `text` gives the bare text.
    #[param(inline)]
    pub format: Option<ContextFormat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ContextFormat {
    Json,
    Text,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Context {
    pub project_id: ProjectId,
    /// Markdown for the start of a new session. It is empty if there is nothing to tell.
    pub text: String,
    /// The ended sessions that the text holds, in its order.
    pub summaries: Vec<Summary>,
    /// The sessions that the text holds which have not ended, in its order.
    #[serde(default)]
    pub open_sessions: Vec<OpenSession>,
    /// Names what was not understood in the request.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// An excerpt of the finished turns that no summary covers yet.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OpenSession {
    pub conversation_id: ConversationId,
    #[serde(flatten)]
    pub notes: Notes,
    pub files: Vec<String>,
    /// When the latest of its turns ended.
    pub updated_at: Time,
}

impl SummaryEdit {
    /// Faults are recorded in `fields`, and the edit is only good if none was.
    pub fn into_edit(self, fields: &mut Fields) -> NotesEdit {
        let mut edit = NotesEdit::default();
        for (field, sent) in [
            (Field::Request, self.request),
            (Field::Investigated, self.investigated),
            (Field::Learned, self.learned),
            (Field::Completed, self.completed),
            (Field::NextSteps, self.next_steps),
            (Field::Notes, self.notes),
        ] {
            let Some(sent) = sent else { continue };
            if sent.trim().chars().count() > NOTE_CHARS_MAX {
                fields.error(field.name(), format!("must be at most {NOTE_CHARS_MAX} characters"));
            }
            edit.changes.push((field, fields.reading().text(&sent).unwrap_or_default()));
        }
        edit
    }
}

impl From<stored::Summary> for Summary {
    fn from(summary: stored::Summary) -> Self {
        Self {
            id: summary.id,
            conversation_id: summary.conversation_id,
            project_id: summary.owner.project_id,
            user_id: summary.owner.user_id,
            status: summary.status,
            provenance: summary.provenance,
            error: summary.error,
            notes: summary.notes.into(),
            files: summary.files,
            created_at: Time(summary.created_at),
            search_match: None,
            warnings: Vec::new(),
        }
    }
}

impl From<notes::Notes> for Notes {
    fn from(stored: notes::Notes) -> Self {
        let notes::Notes { request, investigated, learned, completed, next_steps, notes, .. } = stored;
        Self { request, investigated, learned, completed, next_steps, notes }
    }
}

impl From<Notes> for notes::Notes {
    fn from(received: Notes) -> Self {
        let Notes { request, investigated, learned, completed, next_steps, notes } = received;
        Self { request, investigated, learned, completed, next_steps, notes, ..Self::default() }
    }
}
