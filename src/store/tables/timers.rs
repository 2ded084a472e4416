//! When to look at a conversation again. The fold decides what is due then.

use crate::base::id::ConversationId;
use crate::base::time::Instant;
use crate::store::db::{Plan, Result, Sql, Stage, Statement, Store, values};

const SET: Statement = Statement::new(
    Stage::Write,
    "INSERT INTO timers (conversation_id, due_at_ms) {rows} \
    ON CONFLICT (conversation_id) DO UPDATE SET due_at_ms = excluded.due_at_ms",
);
const CLEAR: Statement = Statement::new(Stage::Remove, "DELETE FROM timers WHERE conversation_id IN ({rows})");

pub fn plan_change(plan: &mut Plan, id: &ConversationId, before: Option<Instant>, after: Option<Instant>) {
    if before == after {
        return;
    }
    match after {
        Some(due_at) => plan.add(SET, values![id, due_at]),
        None => plan.add(CLEAR, values![id]),
    }
}

impl Store {
    /// The most overdue first.
    pub async fn due_timers(&self, now: Instant, limit: usize) -> Result<Vec<ConversationId>> {
        let select = "SELECT conversation_id FROM timers WHERE due_at_ms <= ? ORDER BY due_at_ms LIMIT ?";
        self.reader().await?.read(Sql::new(select, values![now, limit]), |row| row.get("conversation_id")).await
    }

    /// The conversations that have a timer, which includes all that have a live turn, in the order of their ids.
    pub async fn timed_conversations(&self, after: &ConversationId, limit: usize) -> Result<Vec<ConversationId>> {
        let select = "SELECT conversation_id FROM timers WHERE conversation_id > ? ORDER BY conversation_id LIMIT ?";
        self.reader().await?.read(Sql::new(select, values![after, limit]), |row| row.get("conversation_id")).await
    }

    /// Keeps a conversation that cannot be swept from holding up the others.
    pub async fn postpone_timer(&self, id: &ConversationId, until: Instant) -> Result<()> {
        let update = "UPDATE timers SET due_at_ms = ? WHERE conversation_id = ?";
        self.writer().await?.execute(update, values![until, id]).await?;
        Ok(())
    }
}
