//! How old conversations are, for retention.

use crate::base::id::ConversationId;
use crate::base::time::Instant;
use crate::store::db::{Result, Row, Sql, Store, values};

/// Conversations in one read.
const STEP: usize = 500;

pub struct Age {
    pub id: ConversationId,
    /// When its latest event arrived.
    pub received_at: Instant,
    pub has_bodies: bool,
    pub has_requests: bool,
}

impl Store {
    /// One step of a walk over all conversations, in the order of their ids.
    pub async fn ages(&self, after: &ConversationId) -> Result<Vec<Age>> {
        let select = "SELECT id, received_ms, has_bodies, has_requests FROM conversations \
            WHERE id > ? ORDER BY id LIMIT ?";
        self.reader().await?.read(Sql::new(select, values![after, STEP]), read).await
    }
}

/// A conversation with a damaged column is left alone, and does not stop the walk.
fn read(row: &Row) -> Result<Age> {
    Ok(Age {
        id: row.get("id")?,
        received_at: row.get("received_ms").unwrap_or(Instant::NEVER),
        has_bodies: row.get("has_bodies").unwrap_or_default(),
        has_requests: row.get("has_requests").unwrap_or_default(),
    })
}
