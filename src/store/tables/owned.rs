//! Walks all that one owner has, for an export or an erasure.

use super::listings::Scope;
use super::reach::visible;
use super::tail::StoredTurn;
use crate::base::id::{ConversationId, ProjectId, UserId};
use crate::domain::conversation::reader_key;
use crate::domain::owner::Reach;
use crate::domain::turn::headline::Headline;
use crate::store::db::{Result, Sql, Store, values};

/// Conversations, or headlines, that one step reads.
const STEP_ROWS: usize = 128;

#[derive(Clone, Debug)]
pub enum Holder {
    User(UserId),
    Project(ProjectId),
}

impl Store {
    /// The next few of a holder's conversations in the order of their ids, damaged ones too.
    pub async fn held_by(&self, holder: &Holder, reach: &Reach, after: &ConversationId) -> Result<Vec<ConversationId>> {
        let mut sql = match holder {
            Holder::User(id) => Sql::new("SELECT id FROM conversations WHERE user_id = ?", values![id]),
            Holder::Project(id) => Sql::new("SELECT id FROM conversations WHERE project_id = ?", values![id]),
        };
        sql.push(" AND id > ? AND ", values![after]).append(&visible(reach));
        sql.push(" ORDER BY id LIMIT ?", values![STEP_ROWS]);
        self.reader().await?.read(sql, |row| row.get("id")).await
    }

    /// The next few conversations that this user has marked read, in the order of their ids.
    pub async fn read_by(&self, reader: &UserId, reach: &Reach, after: &ConversationId) -> Result<Vec<ConversationId>> {
        let select = "SELECT conversation_id FROM listings \
            WHERE scope = ? AND shelf = 0 AND updated_ms = 0 AND conversation_id > ? \
            AND EXISTS (SELECT 1 FROM conversations WHERE id = conversation_id AND ";
        let mut sql = Sql::new(select, values![Scope::read_by(reader_key(reader)), after]);
        sql.append(&visible(reach)).push(") ORDER BY conversation_id LIMIT ?", values![STEP_ROWS]);
        self.reader().await?.read(sql, |row| row.get("conversation_id")).await
    }

    /// The next few headlines of a turn, oldest first, after the first `skipped`.
    pub async fn trail_after(&self, id: &ConversationId, stored: &StoredTurn, skipped: usize) -> Result<Vec<Headline>> {
        let moved = stored.moved().trail.max(0) as usize;
        if skipped >= moved {
            return Ok(stored.tail.trail.iter().skip(skipped - moved).cloned().collect());
        }
        let select = "SELECT headline_json FROM trail \
            WHERE conversation_id = ? AND turn_id = ? AND number >= ? AND number < ? ORDER BY number";
        let sql = Sql::new(select, values![id, &stored.turn.id, skipped, moved.min(skipped + STEP_ROWS)]);
        self.reader().await?.read(sql, |row| row.json("headline_json")).await
    }
}
