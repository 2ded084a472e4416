//! An export: whose data it is asked for, and its lines.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::message::Message;
use super::row::Row;
use super::summary::Summary;
use super::turn::{Headline, Turn};
use crate::base::id::{ConversationId, ProjectId, TurnId, UserId};

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ExportQuery {
    /// Export this user's conversations.
    #[param(example = "u1")]
    pub user_id: Option<UserId>,
    /// Export this project's conversations.
    pub project_id: Option<ProjectId>,
    /// Export this conversation.
    pub conversation_id: Option<ConversationId>,
}

/// One line of an export. A conversation's line comes before all that belongs to it.
#[derive(Serialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum ExportLine {
    Conversation(Box<Row>),
    Turn(Box<ExportedTurn>),
    Headline(ExportedHeadline),
    Message(ExportedMessage),
    Summary(Box<Summary>),
    /// Stands in for the line of a conversation whose stored row cannot be read.
    Damaged {
        conversation_id: ConversationId,
    },
}

/// A turn with its reply and its timeline.
#[derive(Serialize, ToSchema)]
pub struct ExportedTurn {
    pub conversation_id: ConversationId,
    #[serde(flatten)]
    pub turn: Turn,
    /// The folder that the agent worked in.
    pub cwd: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub struct ExportedHeadline {
    pub conversation_id: ConversationId,
    pub turn_id: TurnId,
    #[serde(flatten)]
    pub headline: Headline,
}

#[derive(Serialize, ToSchema)]
pub struct ExportedMessage {
    pub conversation_id: ConversationId,
    #[serde(flatten)]
    pub message: Message,
}
