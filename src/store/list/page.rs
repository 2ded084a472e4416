//! Reads one page of the list: first the positions that it holds, and then their rows.

use std::collections::{HashMap, HashSet};

use super::filter::{ListFilter, ListPosition, Section};
use super::query::{Query, Stretch};
use crate::base::id::ConversationId;
use crate::domain::conversation::Row;
use crate::domain::owner::Reach;
use crate::store::db::{self, Connection, Page, Result, Sql, Store, to_json, values};
use crate::store::tables::reach::visible;
use crate::store::tables::search::{self, Searchable, TextOwner};

#[derive(Default)]
pub struct ListPage {
    pub rows: Vec<ListedRow>,
    /// Where the next page begins. `None` on the last.
    pub next: Option<ListPosition>,
}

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

    pub(in crate::store) fn read(row: &db::Row) -> Result<Self> {
        // Bytes that are no text make a row that does not parse, like any other damage.
        let json = row.get("row_json").unwrap_or_default();
        Ok(Self { id: row.get("id")?, version: row.get("version")?, json })
    }
}

/// A list from a cursor on.
struct Walk<'a> {
    query: Query<'a>,
    sections: &'static [Section],
    cursor: Option<&'a ListPosition>,
}

impl Searchable for Walk<'_> {
    type Entry = ListPosition;

    fn text_owner(position: &ListPosition) -> TextOwner {
        TextOwner::conversation(&position.id)
    }

    async fn entries(
        &self,
        connection: &mut Connection,
        after: Option<&ListPosition>,
        among: Option<&[ConversationId]>,
        limit: usize,
    ) -> Result<Vec<ListPosition>> {
        let mut after = after.or(self.cursor);
        let mut found = Vec::new();
        for &section in self.sections {
            if after.is_some_and(|after| after.section != section as u8) {
                continue;
            }
            let stretch = Stretch { section, after: after.take(), limit: limit - found.len() };
            let sql = match among {
                Some(ids) => self.query.positions_among(stretch, ids),
                None => self.query.positions(stretch),
            };
            let read = |row: &db::Row| {
                Ok(ListPosition { section: section as u8, at: row.get("at_ms")?, id: row.get("conversation_id")? })
            };
            found.extend(connection.read(sql, read).await?);
            if found.len() == limit {
                break;
            }
        }
        Ok(found)
    }
}

impl Store {
    pub async fn list(
        &self,
        filter: &ListFilter,
        reach: &Reach,
        after: Option<&ListPosition>,
        limit: usize,
    ) -> Result<ListPage> {
        let Some(query) = Query::new(self.dialect(), filter, reach) else { return Ok(ListPage::default()) };
        let walk = Walk { query, sections: filter.sections(), cursor: after };
        let mut connection = if filter.terms.is_some() { self.slow_reader().await? } else { self.reader().await? };
        let positions = match &filter.terms {
            Some(terms) => search::find(&mut connection, &walk, terms, limit + 1).await?,
            None => walk.entries(&mut connection, None, None, limit + 1).await?,
        };
        let page = Page::of(positions, limit);
        let rows = rows_at(&mut connection, &page.items, reach).await?;
        let next = if page.more { page.items.last().cloned() } else { None };
        Ok(ListPage { rows, next })
    }
}

/// Leaves out a row that has since been deleted or moved out of reach, and the second place of one that changed section.
async fn rows_at(connection: &mut Connection, positions: &[ListPosition], reach: &Reach) -> Result<Vec<ListedRow>> {
    if positions.is_empty() {
        return Ok(Vec::new());
    }
    let ids: HashSet<&ConversationId> = positions.iter().map(|position| &position.id).collect();
    let select = format!(
        "SELECT id, version, row_json FROM conversations WHERE id IN ({}) AND ",
        connection.dialect().texts_of_json_array()
    );
    let mut sql = Sql::new(select, values![to_json(&ids)]);
    sql.append(&visible(reach));
    let mut rows = HashMap::new();
    for row in connection.read(sql, ListedRow::read).await? {
        rows.insert(row.id.clone(), row);
    }
    Ok(positions.iter().filter_map(|position| rows.remove(&position.id)).collect())
}
