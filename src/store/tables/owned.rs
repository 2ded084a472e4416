//! Walks all that one owner has, for an export or an erasure.

use super::reach::visible;
use super::tail::StoredTurn;
use crate::base::id::{ConversationId, ProjectId, UserId};
use crate::domain::owner::Reach;
use crate::domain::turn::headline::Headline;
use crate::store::db::{Result, Row, Sql, Store, values};

/// Conversations, or headlines, that one step reads.
const STEP_ROWS: usize = 128;

#[derive(Clone, Debug)]
pub enum Holder {
    User(UserId),
    Project(ProjectId),
}

/// A conversation, and how far a walk has come when it is there.
#[derive(Clone, Debug, Default)]
pub struct Held {
    pub id: ConversationId,
    project_id: Option<ProjectId>,
}

impl Store {
    /// The next few of a holder's conversations, damaged ones too, in an order that their events do not change.
    ///
    /// A walk begins after `Held::default()`, and ends when none come.
    pub async fn held_by(&self, holder: &Holder, reach: &Reach, after: &Held) -> Result<Vec<Held>> {
        let ranges = match holder {
            Holder::Project(project_id) => vec![Sql::new("project_id = ? AND id > ?", values![project_id, &after.id])],
            Holder::User(user_id) => {
                let mut ranges = Vec::new();
                if after.project_id.is_none() {
                    ranges.push(Sql::new("user_id = ? AND project_id IS NULL AND id > ?", values![user_id, &after.id]));
                }
                let place = values![user_id, after.project_id.clone().unwrap_or_default(), &after.id];
                ranges.push(Sql::new("user_id = ? AND (project_id, id) > (?, ?)", place));
                ranges
            }
        };
        let read = |row: &Row| Ok(Held { id: row.get("id")?, project_id: row.get("project_id")? });
        let mut connection = self.reader().await?;
        for range in ranges {
            let mut sql = Sql::new("SELECT id, project_id FROM conversations WHERE ", vec![]);
            sql.append(&range).push(" AND ", vec![]).append(&visible(reach));
            sql.push(" ORDER BY project_id, id LIMIT ?", values![STEP_ROWS]);
            let found = connection.read(sql, read).await?;
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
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
