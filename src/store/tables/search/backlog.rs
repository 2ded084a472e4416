//! Indexes again what an earlier release stored, a step at a time. Until its step comes, a text keeps its old terms.

use super::write::{plan_row, plan_text};
use crate::base::id::{ConversationId, TurnId};
use crate::domain::conversation::Row;
use crate::domain::search::Subject;
use crate::domain::session::notes::Notes;
use crate::domain::turn::Turn;
use crate::store::db::{Connection, Plan, Result, Sql, Stage, Store, values};

/// One step keeps the writer waiting, so it is small.
const STEP_CONVERSATIONS_MAX: usize = 64;
const STEP_TURNS_MAX: usize = 128;

/// Everything up to this turn is done, and so is what its conversation has besides turns.
struct Progress {
    conversation_id: ConversationId,
    turn_id: TurnId,
}

impl Store {
    /// Takes one step, and returns whether there is more to do.
    pub async fn index_backlog(&self) -> Result<bool> {
        let lock = self.dialect().lock_rows();
        let mut connection = self.begin().await?;
        let select = Sql::new(format!("SELECT conversation_id, item_id FROM search_backlog{lock}"), vec![]);
        let stored = connection.read_one(select, |row| {
            Ok(Progress { conversation_id: row.get("conversation_id")?, turn_id: row.get("item_id")? })
        });
        let Some(from) = stored.await? else {
            connection.rollback().await;
            return Ok(false);
        };

        let mut plan = Plan::default();
        let reached = plan_step(&mut connection, &mut plan, &from).await?;
        for statement in plan.take_through(Stage::Write) {
            connection.run(statement).await?;
        }
        match &reached {
            Some(Progress { conversation_id, turn_id }) => {
                let update = "UPDATE search_backlog SET conversation_id = ?, item_id = ?";
                connection.execute(update, values![conversation_id, turn_id]).await?
            }
            None => connection.execute("DELETE FROM search_backlog", vec![]).await?,
        };
        self.commit(connection, None).await?;
        Ok(reached.is_some())
    }
}

/// Returns how far the step gets, or `None` if it is the last. Damaged documents are passed over.
async fn plan_step(connection: &mut Connection, plan: &mut Plan, from: &Progress) -> Result<Option<Progress>> {
    // The locks keep other replicas from changing or deleting a text between its being read and indexed here.
    let lock = connection.dialect().lock_rows();
    let select = format!("SELECT id, row_json FROM conversations WHERE id >= ? ORDER BY id LIMIT ?{lock}");
    let conversations = connection.fetch(select, values![&from.conversation_id, STEP_CONVERSATIONS_MAX]).await?;
    let Some(last) = conversations.last() else { return Ok(None) };
    let last_id: ConversationId = last.get("id")?;

    let stopped_at = plan_turns(connection, plan, from, &last_id).await?;
    let is_last_step = stopped_at.is_none() && conversations.len() < STEP_CONVERSATIONS_MAX;
    let reached = stopped_at.unwrap_or(Progress { conversation_id: last_id, turn_id: TurnId::default() });

    for stored in &conversations {
        if let Ok(row) = stored.json::<Row>("row_json")
            && row.id > from.conversation_id
            && row.id <= reached.conversation_id
        {
            plan_row(plan, None, &row);
        }
    }
    let select =
        "SELECT conversation_id, id, notes_json FROM summaries WHERE conversation_id > ? AND conversation_id <= ?";
    for stored in connection.fetch(select, values![&from.conversation_id, &reached.conversation_id]).await? {
        if let Ok(notes) = stored.json::<Notes>("notes_json") {
            plan_text(plan, &stored.get("conversation_id")?, &Subject::Summary(stored.get("id")?), &notes.text());
        }
    }
    Ok(if is_last_step { None } else { Some(reached) })
}

/// Returns the last turn that it took, if there may be more.
async fn plan_turns(
    connection: &mut Connection,
    plan: &mut Plan,
    from: &Progress,
    last_id: &ConversationId,
) -> Result<Option<Progress>> {
    let text = "SELECT text FROM turn_texts AS x WHERE x.conversation_id = t.conversation_id AND x.turn_id = t.turn_id";
    let select = format!(
        "SELECT conversation_id, turn_id, turn_json, ({text} AND kind = 'request') AS request, \
        ({text} AND kind = 'reply') AS reply FROM turns AS t \
        WHERE (conversation_id, turn_id) > (?, ?) AND conversation_id <= ? ORDER BY conversation_id, turn_id LIMIT ?"
    );
    let turns =
        connection.fetch(select, values![&from.conversation_id, &from.turn_id, last_id, STEP_TURNS_MAX]).await?;
    let mut last = None;
    for stored in &turns {
        let conversation_id: ConversationId = stored.get("conversation_id")?;
        let turn_id: TurnId = stored.get("turn_id")?;
        if let Some(request) = stored.maybe_text("request")? {
            plan_text(plan, &conversation_id, &Subject::Request(turn_id.clone()), request);
        }
        if let Some(reply) = stored.maybe_text("reply")? {
            plan_text(plan, &conversation_id, &Subject::Reply(turn_id.clone()), reply);
        }
        if let Ok(turn) = stored.json::<Turn>("turn_json")
            && let Some(line) = turn.outcome.line
        {
            plan_text(plan, &conversation_id, &Subject::Outcome(turn_id.clone()), &line.text);
        }
        last = Some(Progress { conversation_id, turn_id });
    }
    Ok(if turns.len() == STEP_TURNS_MAX { last } else { None })
}
