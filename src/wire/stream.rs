//! The stream of changes: its filters, and the data of its events.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::{IntoParams, ToSchema};

use super::row::{Activity, Outcome};
use crate::base::id::{ConversationId, ProjectId, TurnId, UserId};

/// Its data is a [`Row`](super::row::Row).
pub const ROW_EVENT: &str = "conversation.row";
/// Its data is a [`TurnMetadata`].
pub const METADATA_EVENT: &str = "conversation.turn_metadata";
/// Its data is a [`Deleted`].
pub const DELETED_EVENT: &str = "conversation.deleted";
/// Its data is a [`Durations`](super::figures::Durations).
pub const DURATIONS_EVENT: &str = "durations";
/// Its data is a [`Reset`].
pub const RESET_EVENT: &str = "reset";
/// Its data is a [`Problem`](super::problem::Problem).
pub const UNAVAILABLE_EVENT: &str = "unavailable";
pub const CONTENT_TYPE: &str = "text/event-stream";

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct StreamQuery {
    /// Only this project's rows.
    pub project_id: Option<ProjectId>,
    /// Only this user's rows.
    pub user_id: Option<UserId>,
    /// Only this conversation.
    pub conversation_id: Option<ConversationId>,
    /// A list's `stream_cursor`. The changes since then come first.
    pub cursor: Option<String>,
    /// A viewer token, for clients that cannot send headers. The stream closes at its `exp`.
    pub access_token: Option<String>,
}

/// The row's line, facts or outcome changed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TurnMetadata {
    pub conversation_id: ConversationId,
    pub turn_id: TurnId,
    #[serde(flatten)]
    pub part: ChangedPart,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ChangedPart {
    Activity(Activity),
    Facts { facts: BTreeMap<String, i64> },
    Outcome(Outcome),
}

/// The row was deleted, or it left the filter or the token's reach.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Deleted {
    pub id: ConversationId,
}

/// Changes were missed, so list again.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Reset {}
