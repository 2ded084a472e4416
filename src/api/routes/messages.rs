//! A conversation's messages.

use axum::response::Response;
use serde_json::value::RawValue;

use crate::api::extract::{ConversationPath, Path, Permit, Query, need};
use crate::api::reply::Result;
use crate::api::state::State;
use crate::store::{MessageSpan, StoredMessage};
use crate::wire::message::Message;
use crate::wire::page::{self, Page, Paging};
use crate::wire::time::Time;

/// The message bodies of one reply. It is twice the largest body, so a page always has room for its first.
pub const MESSAGE_BYTES_MAX: usize = 64 << 20;

/// List a conversation's messages
///
/// Oldest first, by `at` and then by receipt. A page ends early once its bodies reach 64 MiB.
#[utoipa::path(
    get, path = "/v1/conversations/{conversation_id}/messages", tag = "Conversations", params(ConversationPath, Paging),
    responses((status = 200, description = "A page of messages.", body = Page<Message>))
)]
pub async fn list_messages(
    permit: Permit<need::Read>,
    api: State,
    Path(ConversationPath { conversation_id }): Path<ConversationPath>,
    query: Query,
) -> Result<Response> {
    api.visible_owner(&conversation_id, permit.reach()).await?;
    let store = &api.services.store;
    let after = query.paging.position()?.unwrap_or_default();
    let span = store.message_span(&conversation_id, after, query.paging.limit()?, MESSAGE_BYTES_MAX).await?;
    let span = span.with_at_least_one();
    let room = api.reply_room(&permit.grant, span.bytes).await?;
    let messages = store.messages(&conversation_id, &span).await?;
    Ok(room.json(|| message_page(messages, &span).with_warnings(query.warnings)))
}

pub fn message_page(messages: Vec<StoredMessage>, span: &MessageSpan) -> Page<Message> {
    let last = messages.last().map_or(span.after, |message| message.position);
    let next_cursor = span.has_more().then(|| page::cursor(&last));
    Page::new(messages.into_iter().map(message).collect(), next_cursor)
}

pub fn message(stored: StoredMessage) -> Message {
    let raw = |json: Option<String>| RawValue::from_string(json?).ok();
    Message {
        message_id: stored.id,
        role: stored.role,
        content: raw(stored.content_json),
        metadata: raw(stored.metadata_json),
        streaming: stored.streaming,
        at: Time(stored.position.at),
    }
}
