//! Reads and writes one summary.

use serde::Deserialize;
use serde::de::value::{Error as WordError, StrDeserializer};

use crate::base::id::{ConversationId, SummaryId};
use crate::base::named::Named;
use crate::domain::owner::Owner;
use crate::domain::search::Subject;
use crate::domain::session::summary::Summary;
use crate::store::db::{Connection, Error, Plan, Result, Row, Sql, Stage, Statement, Store, to_json, values};
use crate::store::tables::search;

pub(super) const COLUMNS: &str =
    "id, conversation_id, project_id, user_id, created_ms, status, provenance, error, notes_json, files_json";

/// A model writes something even about a session in which nothing happened, so its notes leave `is_empty` alone.
const SAVE: Statement = Statement::new(
    Stage::Write,
    "INSERT INTO summaries (id, conversation_id, project_id, user_id, created_ms, status, provenance, error, \
    notes_json, files_json, is_empty) {rows} ON CONFLICT (id) DO UPDATE SET project_id = excluded.project_id, \
    user_id = excluded.user_id, status = excluded.status, provenance = excluded.provenance, error = excluded.error, \
    notes_json = excluded.notes_json, files_json = excluded.files_json, \
    is_empty = CASE WHEN excluded.provenance = 'model' THEN summaries.is_empty ELSE excluded.is_empty END",
);
const DELETE: Statement = Statement::new(Stage::Remove, "DELETE FROM summaries WHERE id IN ({rows})");

/// Stores a new or a changed summary, and indexes it. Call it once for each summary of a batch.
pub fn plan_save(plan: &mut Plan, summary: &Summary) {
    let Summary { id, conversation_id, owner, status, provenance, error, notes, files, created_at } = summary;
    let mut row = values![id, conversation_id, &owner.project_id, &owner.user_id, created_at];
    row.extend(values![status.as_str(), provenance.as_str(), error]);
    row.extend(values![to_json(notes), to_json(files), notes.tell_of_no_work()]);
    plan.add(SAVE, row);
    search::plan_text(plan, conversation_id, &Subject::Summary(id.clone()), &notes.text());
}

pub fn plan_delete(plan: &mut Plan, conversation_id: &ConversationId, id: &SummaryId) {
    plan.add(DELETE, values![id]);
    search::plan_removal(plan, conversation_id, &Subject::Summary(id.clone()));
}

/// Reads [`COLUMNS`]. A damaged document reads as empty, so that its summary can still be listed, mended or deleted.
pub(super) fn read(row: &Row) -> Result<Summary> {
    Ok(Summary {
        id: row.get("id")?,
        conversation_id: row.get("conversation_id")?,
        owner: Owner { project_id: row.get("project_id")?, user_id: row.get("user_id")? },
        status: word(row, "status")?,
        provenance: word(row, "provenance")?,
        error: row.get("error")?,
        notes: row.json("notes_json").unwrap_or_default(),
        files: row.json("files_json").unwrap_or_default(),
        created_at: row.get("created_ms")?,
    })
}

fn word<'a, T: Deserialize<'a>>(row: &'a Row, name: &str) -> Result<T> {
    T::deserialize(StrDeserializer::<WordError>::new(row.text(name)?)).map_err(|error| Error::Other(error.to_string()))
}

impl Store {
    pub async fn summary(&self, id: &SummaryId) -> Result<Option<Summary>> {
        self.reader().await?.summary(id).await
    }

    /// Lets a summary into the context whose session's work was only heard of after its end.
    pub async fn note_late_work(&self, id: &SummaryId) -> Result<()> {
        let mut connection = self.begin().await?;
        connection.execute("UPDATE summaries SET is_empty = 0 WHERE id = ?", values![id]).await?;
        self.commit(connection, None).await
    }
}

impl Connection {
    pub async fn summary(&mut self, id: &SummaryId) -> Result<Option<Summary>> {
        self.read_one(Sql::new(format!("SELECT {COLUMNS} FROM summaries WHERE id = ?"), values![id]), read).await
    }

    /// A conversation's latest summaries, newest first.
    pub async fn newest_summaries(&mut self, conversation_id: &ConversationId, limit: usize) -> Result<Vec<Summary>> {
        let select = format!(
            "SELECT {COLUMNS} FROM summaries WHERE conversation_id = ? ORDER BY created_ms DESC, id DESC LIMIT ?"
        );
        self.read(Sql::new(select, values![conversation_id, limit]), read).await
    }
}
