//! Keeps the table in step with the texts, in the commit that changes them.

use crate::base::id::ConversationId;
use crate::domain::conversation::Row;
use crate::domain::search::{Subject, index_terms, titles};
use crate::store::db::{Plan, Stage, Statement, values};

const SAVE: Statement = Statement::new(
    Stage::Write,
    "INSERT INTO search (conversation_id, subject, summary_id, words) {rows} \
    ON CONFLICT (conversation_id, subject) DO UPDATE SET words = excluded.words WHERE search.words <> excluded.words",
);
const REMOVE: Statement = Statement::new(
    Stage::Remove,
    "DELETE FROM search WHERE (conversation_id, subject) IN (SELECT * FROM ({rows}) AS k)",
);

/// Call it once for each subject of a batch. A text with no words is removed.
pub fn plan_text(plan: &mut Plan, conversation_id: &ConversationId, subject: &Subject, text: &str) {
    let words = index_terms(&subject.searched_part(text));
    if words.is_empty() {
        plan_removal(plan, conversation_id, subject);
    } else {
        plan.add(SAVE, values![conversation_id, subject.key(), subject.summary_id(), words]);
    }
}

pub fn plan_removal(plan: &mut Plan, conversation_id: &ConversationId, subject: &Subject) {
    plan.add(REMOVE, values![conversation_id, subject.key()]);
}

/// Indexes a new row's id, and its titles when they change.
pub fn plan_row(plan: &mut Plan, before: Option<&Row>, row: &Row) {
    if before.is_none() {
        plan_text(plan, &row.id, &Subject::Id, &row.id);
    }
    let text = titles(row);
    if text != before.map(titles).unwrap_or_default() {
        plan_text(plan, &row.id, &Subject::Title, &text);
    }
}
