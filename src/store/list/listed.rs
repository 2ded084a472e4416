//! Fetches the rows at some positions of the list.
//!
//! They come joined into one value, because SQLite hands each row of a result from one thread to another, and that
//! costs more than finding it.

use super::filter::{ListPosition, Section};
use crate::base::id::ConversationId;
use crate::base::time::Instant;
use crate::domain::conversation::Row;
use crate::domain::owner::Reach;
use crate::store::db::{Connection, Result, Sql};
use crate::store::tables::reach::visible;

/// Neither an id nor JSON can hold these two.
const BETWEEN_ROWS: char = '\u{1e}';
const BETWEEN_FIELDS: char = '\u{1f}';

/// A row as it is stored, which a list may never need to parse.
pub struct ListedRow {
    pub id: ConversationId,
    pub version: i64,
    pub json: String,
}

impl ListedRow {
    /// `None` for a damaged row, which must not take the list down with it.
    pub fn parse(&self) -> Option<Row> {
        match serde_json::from_str::<Row>(&self.json) {
            Ok(mut row) => {
                row.number(self.version);
                Some(row)
            }
            Err(error) => {
                tracing::error!(conversation_id = %self.id, %error, "a damaged row was left out");
                None
            }
        }
    }
}

pub(super) struct Placed {
    pub position: ListPosition,
    pub row: ListedRow,
}

impl Placed {
    /// `positions` selects `at_ms` and `conversation_id` within one section. The rows come in that section's order.
    pub async fn read(
        connection: &mut Connection,
        positions: &Sql,
        section: Section,
        reach: &Reach,
    ) -> Result<Vec<Self>> {
        let fields = format!("concat_ws('{BETWEEN_FIELDS}', at_ms, id, version, row_json)");
        let select = format!("SELECT string_agg((SELECT {fields} FROM conversations WHERE id = conversation_id AND ");
        let mut sql = Sql::new(select, vec![]);
        // A scope is only a digest, so it does not decide alone who sees a row.
        sql.append(&visible(reach)).push(&format!("), '{BETWEEN_ROWS}') AS joined FROM ("), vec![]);
        sql.append(positions).push(") AS page", vec![]);

        let mut rows = Vec::new();
        for result in connection.fetch(sql.text, sql.values).await? {
            rows.extend(result.lossy_text("joined")?.split(BETWEEN_ROWS).filter_map(|text| Self::split(text, section)));
        }
        rows.sort_by(|left, right| (left.position.at, &left.row.id).cmp(&(right.position.at, &right.row.id)));
        if section != Section::Waiting {
            rows.reverse();
        }
        Ok(rows)
    }

    /// `None` for the rest of a damaged row that holds a separator.
    fn split(text: &str, section: Section) -> Option<Self> {
        let mut fields = text.splitn(4, BETWEEN_FIELDS);
        let at = Instant::from_unix_ms(fields.next()?.parse().ok()?);
        let id = ConversationId::trusted(fields.next()?);
        let position = ListPosition { section: section as u8, at, id: id.clone() };
        Some(Self {
            position,
            row: ListedRow { id, version: fields.next()?.parse().ok()?, json: fields.next()?.into() },
        })
    }
}
