//! Reads messages in two steps: first how large they are, so that the caller can find room, and then their bodies.

use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use crate::base::id::{ConversationId, MessageId};
use crate::base::time::Instant;
use crate::store::db::{Result, Row, Sql, Store, values};

/// What a message takes in a reply besides its bodies.
const ENVELOPE_BYTES: usize = 160;

#[derive(Clone, Copy, Debug, Serialize_tuple, Deserialize_tuple)]
pub struct MessagePosition {
    pub at: Instant,
    pub number: i64,
}

/// It lies before every message.
impl Default for MessagePosition {
    fn default() -> Self {
        Self { at: Instant::from_unix_ms(-1), number: 0 }
    }
}

pub struct StoredMessage {
    pub id: MessageId,
    pub role: String,
    pub streaming: bool,
    pub position: MessagePosition,
    pub content_json: Option<String>,
    pub metadata_json: Option<String>,
}

/// The messages that will be one page.
pub struct MessageSpan {
    pub after: MessagePosition,
    pub bytes: usize,
    count: usize,
    /// The size of the message that follows the page, if one does.
    next_bytes: Option<usize>,
}

impl MessageSpan {
    pub fn has_more(&self) -> bool {
        self.next_bytes.is_some()
    }

    /// Takes in the first message even if it did not fit, so that paging always gets on.
    pub fn with_at_least_one(self) -> Self {
        match self.next_bytes {
            Some(bytes) if self.count == 0 => Self { bytes, count: 1, ..self },
            _ => self,
        }
    }
}

fn select(columns: &str, id: &ConversationId, after: MessagePosition, limit: usize) -> Sql {
    let range = "conversation_id = ? AND (at_ms, number) > (?, ?) ORDER BY at_ms, number LIMIT ?";
    Sql::new(format!("SELECT {columns} FROM messages WHERE {range}"), values![id, after.at, after.number, limit])
}

impl Store {
    /// As many of the next `limit` messages as fit in `bytes_max`.
    pub async fn message_span(
        &self,
        id: &ConversationId,
        after: MessagePosition,
        limit: usize,
        bytes_max: usize,
    ) -> Result<MessageSpan> {
        let sql = select("body_bytes", id, after, limit + 1);
        let sizes = self.reader().await?.read(sql, |row| row.get::<i64>("body_bytes")).await?;
        let mut span = MessageSpan { after, bytes: 0, count: 0, next_bytes: None };
        for body_bytes in sizes {
            let bytes = body_bytes as usize + ENVELOPE_BYTES;
            if span.count == limit || span.bytes + bytes > bytes_max {
                span.next_bytes = Some(bytes);
                break;
            }
            span.count += 1;
            span.bytes += bytes;
        }
        Ok(span)
    }

    /// Oldest first.
    pub async fn messages(&self, id: &ConversationId, span: &MessageSpan) -> Result<Vec<StoredMessage>> {
        let columns = "message_id, role, streaming, at_ms, number, content_json, metadata_json";
        self.reader().await?.read(select(columns, id, span.after, span.count), read_message).await
    }
}

fn read_message(row: &Row) -> Result<StoredMessage> {
    Ok(StoredMessage {
        id: row.get("message_id")?,
        role: row.get("role")?,
        streaming: row.get("streaming")?,
        position: MessagePosition { at: row.get("at_ms")?, number: row.get("number")? },
        content_json: row.get("content_json")?,
        metadata_json: row.get("metadata_json")?,
    })
}
