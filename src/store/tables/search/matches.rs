//! Reads the texts that show why a search found its rows.

use std::collections::HashMap;

use super::index::{holds, wanted};
use crate::base::id::ConversationId;
use crate::base::secrets::Secrets;
use crate::domain::conversation::Row;
use crate::domain::search::{Match, Subject, Terms, titles};
use crate::domain::turn::Turn;
use crate::store::db::{Connection, Result, Sql, Store, values};

impl Store {
    /// A match for each of these rows, from the text of it that holds the most terms.
    pub async fn matches(
        &self,
        rows: &[Row],
        terms: &Terms,
        secrets: &Secrets,
    ) -> Result<HashMap<ConversationId, Match>> {
        let mut matches = HashMap::new();
        if rows.is_empty() {
            return Ok(matches);
        }
        let mut connection = self.slow_reader().await?;
        let subjects = best_subjects(&mut connection, rows, terms).await?;
        let mut texts = turn_texts(&mut connection, &subjects).await?;
        drop(connection);
        for row in rows {
            let subject = subjects.get(&row.id).unwrap_or(&Subject::Id);
            let text = match subject {
                Subject::Id => row.id.to_string(),
                Subject::Title => titles(row),
                _ => texts.remove(&row.id).unwrap_or_default(),
            };
            matches.insert(row.id.clone(), Match::new(subject, &text, terms, secrets));
            // A page of snippets can take half a second, on the thread that serves every other request.
            tokio::task::yield_now().await;
        }
        Ok(matches)
    }
}

async fn best_subjects(
    connection: &mut Connection,
    rows: &[Row],
    terms: &Terms,
) -> Result<HashMap<ConversationId, Subject>> {
    let dialect = connection.dialect();
    let select = "SELECT value, (SELECT subject FROM search WHERE conversation_id = value AND summary_id IS NULL \
        ORDER BY 0";
    let mut sql = Sql::new(select, vec![]);
    for term in terms.as_slice() {
        sql.push(" + CAST(", vec![]).append(&holds(dialect, term)).push(" AS INTEGER)", vec![]);
    }
    // The row shows its title anyway. Of the rest, this order puts a request first and the id last.
    sql.push(" DESC, subject = 'title', subject DESC LIMIT 1) AS subject FROM ", vec![]);
    let ids: Vec<&ConversationId> = rows.iter().map(|row| &row.id).collect();
    sql.append(&wanted(dialect, &ids));

    let mut subjects = HashMap::new();
    for found in connection.fetch(sql.text, sql.values).await? {
        if let Some(subject) = Subject::from_key(found.text("subject")?) {
            subjects.insert(found.get("value")?, subject);
        }
    }
    Ok(subjects)
}

/// The texts of those subjects that belong to a turn.
async fn turn_texts(
    connection: &mut Connection,
    subjects: &HashMap<ConversationId, Subject>,
) -> Result<HashMap<ConversationId, String>> {
    let mut beside_turn = Vec::new();
    let mut in_turn = Vec::new();
    for (id, subject) in subjects {
        match subject {
            Subject::Request(turn_id) => beside_turn.push(values![id, turn_id, "request"]),
            Subject::Reply(turn_id) => beside_turn.push(values![id, turn_id, "reply"]),
            Subject::Outcome(turn_id) => in_turn.push(values![id, turn_id]),
            Subject::Id | Subject::Title | Subject::Summary(_) => {}
        }
    }

    let mut texts = HashMap::new();
    let select = "SELECT conversation_id, text FROM ({rows}) AS k CROSS JOIN turn_texts \
        WHERE conversation_id = column1 AND turn_id = column2 AND kind = column3";
    for row in connection.for_rows(select, beside_turn).await? {
        texts.insert(row.get("conversation_id")?, row.get("text")?);
    }
    let select = "SELECT conversation_id, turn_json FROM ({rows}) AS k CROSS JOIN turns \
        WHERE conversation_id = column1 AND turn_id = column2";
    for row in connection.for_rows(select, in_turn).await? {
        // A damaged turn costs its row the snippet, and no more.
        if let Ok(turn) = row.json::<Turn>("turn_json")
            && let Some(line) = turn.outcome.line
        {
            texts.insert(row.get("conversation_id")?, line.text.into_string());
        }
    }
    Ok(texts)
}
