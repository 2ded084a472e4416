//! Removes a large conversation's rows a page at a time, from the tables that can grow without a bound.

use crate::base::id::ConversationId;
use crate::domain::fold::PageSize;
use crate::store::db::{Sql, values};

struct Table {
    name: &'static str,
    /// The columns that complete its key.
    key: &'static str,
    /// What removing a row costs beyond the usual, as so many bytes to overwrite.
    bytes: &'static str,
}

const TABLES: [Table; 8] = [
    Table { name: "messages", key: "message_id", bytes: "body_bytes" },
    Table { name: "turn_texts", key: "turn_id, kind", bytes: "octet_length(text)" },
    // Each of its words must also leave the index.
    Table { name: "search", key: "subject", bytes: "4 * octet_length(words)" },
    Table { name: "summaries", key: "id", bytes: "0" },
    Table { name: "event_ids", key: "event_id", bytes: "0" },
    Table { name: "marks", key: "turn_id, number", bytes: "0" },
    Table { name: "trail", key: "turn_id, number", bytes: "0" },
    Table { name: "writes", key: "turn_id, name, number", bytes: "0" },
];

/// Selects a row if one of the tables holds more than a page of the conversation.
pub fn exceed(id: &ConversationId, page: PageSize) -> Sql {
    let mut select = Sql::new("SELECT 1 WHERE FALSE", vec![]);
    for Table { name, bytes, .. } in TABLES {
        let first = format!("SELECT {bytes} AS bytes FROM {name} WHERE conversation_id = ? LIMIT ?");
        let is_beyond = format!(" OR (SELECT count(*) > ? OR sum(bytes) > ? FROM ({first}) AS page)");
        select.push(&is_beyond, values![page.rows, page.bytes, id, page.rows + 1]);
    }
    select
}

/// Statements that remove a page from each table. A page holds at least one row, however large that is.
pub fn remove_a_page(id: &ConversationId, page: PageSize) -> [Sql; 8] {
    TABLES.map(|Table { name, key, bytes }| {
        let key = format!("conversation_id, {key}");
        let first = format!("SELECT {key}, {bytes} AS bytes FROM {name} WHERE conversation_id = ? LIMIT ?");
        let summed = format!("SELECT *, sum(bytes) OVER (ROWS UNBOUNDED PRECEDING) AS total FROM ({first}) AS page");
        let fitting = format!("SELECT {key} FROM ({summed}) AS summed WHERE total - bytes < ?");
        Sql::new(format!("DELETE FROM {name} WHERE ({key}) IN ({fitting})"), values![id, page.rows, page.bytes])
    })
}
