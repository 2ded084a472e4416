//! Reads one page of the list. Each row comes from the same statement that found it, so it fits the filter and the order.

use std::collections::HashSet;

use super::filter::{ListFilter, ListPosition, Section};
use super::listed::{ListedRow, Placed};
use super::query::{Query, Stretch};
use crate::base::id::ConversationId;
use crate::domain::owner::Reach;
use crate::store::db::{Connection, Page, Result, Row, Store};
use crate::store::tables::search::{self, Searchable, TextOwner};

#[derive(Default)]
pub struct ListPage {
    pub rows: Vec<ListedRow>,
    /// Where the next page begins. `None` on the last.
    pub next: Option<ListPosition>,
}

/// A list from a cursor on.
struct Walk<'a> {
    query: Query<'a>,
    sections: &'static [Section],
    reach: &'a Reach,
    cursor: Option<&'a ListPosition>,
}

impl Store {
    pub async fn list(
        &self,
        filter: &ListFilter,
        reach: &Reach,
        after: Option<&ListPosition>,
        limit: usize,
    ) -> Result<ListPage> {
        let Some(mut query) = Query::new(self.dialect(), filter, reach) else { return Ok(ListPage::default()) };
        let mut connection = if filter.terms.is_some() { self.slow_reader().await? } else { self.reader().await? };
        query.walk_the_rarest(&mut connection).await?;
        let walk = Walk { query, sections: filter.sections(), reach, cursor: after };
        let Some(terms) = &filter.terms else {
            let page = Page::of(walk.rows(&mut connection, None, limit + 1).await?, limit);
            let next = if page.more { page.items.last().map(|last| last.position.clone()) } else { None };
            return Ok(ListPage { rows: without_repeats(page.items), next });
        };

        let page = Page::of(search::find(&mut connection, &walk, terms, limit + 1).await?, limit);
        let ids: Vec<ConversationId> = page.items.iter().map(|position| position.id.clone()).collect();
        let rows = walk.rows(&mut connection, Some(&ids), limit).await?;
        let next = if page.more { page.items.last().cloned() } else { None };
        Ok(ListPage { rows: without_repeats(rows), next })
    }
}

/// A row may change its section between two statements.
fn without_repeats(mut rows: Vec<Placed>) -> Vec<ListedRow> {
    if rows.first().map(|first| first.position.section) != rows.last().map(|last| last.position.section) {
        let mut seen = HashSet::new();
        rows.retain(|placed| seen.insert(placed.row.id.clone()));
    }
    rows.into_iter().map(|placed| placed.row).collect()
}

impl Walk<'_> {
    /// The rest of the section that `after` lies in, and the sections that follow it.
    fn stretches<'p>(&self, mut after: Option<&'p ListPosition>, limit: usize) -> Vec<Stretch<'p>> {
        let mut stretches = Vec::new();
        for &section in self.sections {
            if after.is_none_or(|after| after.section == section as u8) {
                stretches.push(Stretch { section, after: after.take(), limit });
            }
        }
        stretches
    }

    async fn rows(
        &self,
        connection: &mut Connection,
        among: Option<&[ConversationId]>,
        limit: usize,
    ) -> Result<Vec<Placed>> {
        let mut found = Vec::new();
        for stretch in self.stretches(self.cursor, limit) {
            let positions = self.query.positions(Stretch { limit: limit - found.len(), ..stretch }, among);
            found.extend(Placed::read(connection, &positions, stretch.section, self.reach).await?);
            if found.len() >= limit {
                break;
            }
        }
        Ok(found)
    }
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
        let mut found = Vec::new();
        for stretch in self.stretches(after.or(self.cursor), limit) {
            let positions = self.query.positions(Stretch { limit: limit - found.len(), ..stretch }, among);
            let section = stretch.section as u8;
            let read = |row: &Row| Ok(ListPosition { section, at: row.get("at_ms")?, id: row.get("conversation_id")? });
            found.extend(connection.read(positions, read).await?);
            if found.len() >= limit {
                break;
            }
        }
        Ok(found)
    }
}
