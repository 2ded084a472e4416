//! Asks the database's full-text index where a term is. The two databases share no syntax for this.

use crate::base::id::ConversationId;
use crate::store::db::{Connection, Dialect, Result, Sql, to_json, values};

/// A table `wanted` with these ids in its column `value`. They are one parameter, so any number shares one statement.
pub(super) fn wanted(dialect: Dialect, ids: &[impl serde::Serialize]) -> Sql {
    Sql::new(format!("{} AS wanted", dialect.json_items()), values![to_json(&ids)])
}

/// The condition that the term begins one of the `words` of a row. It needs no index.
pub(super) fn holds(dialect: Dialect, term: &str) -> Sql {
    Sql::new(format!("{}(' ' || words, ?) > 0", dialect.position()), values![format!(" {term}")])
}

/// The conversations that have the term, or `None` if it is in more than `texts_max` texts.
pub(super) async fn conversations_with(
    connection: &mut Connection,
    term: &str,
    texts_max: usize,
) -> Result<Option<Vec<ConversationId>>> {
    let texts = match connection.dialect() {
        Dialect::Sqlite => {
            // A prefix `MATCH` would gather all its matches before giving the first. The vocabulary is read lazily.
            let indexed = "SELECT doc FROM search_terms WHERE term >= ? AND term < ? LIMIT ?";
            let bounds = values![term, format!("{term}{}", char::MAX), texts_max + 1];
            if connection.int(format!("SELECT count(*) FROM ({indexed})"), bounds.clone()).await? > texts_max as i64 {
                return Ok(None);
            }
            let select = format!(
                "SELECT conversation_id FROM ({indexed}) CROSS JOIN search WHERE id = doc UNION ALL \
                SELECT conversation_id FROM search WHERE id > (SELECT indexed_id FROM search_upkeep) AND "
            );
            let mut sql = Sql::new(select, bounds);
            sql.append(&holds(Dialect::Sqlite, term));
            sql
        }
        // The subquery hides the term from the planner, which would read the whole table for one it took for common.
        Dialect::Postgres => Sql::new(
            "WITH found AS MATERIALIZED (SELECT conversation_id FROM search WHERE terms @@ (SELECT ?::text::tsquery)) \
            SELECT conversation_id FROM found LIMIT ?",
            values![format!("'{term}':*"), texts_max + 1],
        ),
    };
    let mut ids: Vec<ConversationId> = connection.read(texts, |row| row.get("conversation_id")).await?;
    if ids.len() > texts_max {
        return Ok(None);
    }
    ids.sort_unstable();
    ids.dedup();
    Ok(Some(ids))
}
