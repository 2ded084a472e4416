//! Lists and searches summaries, newest first.

use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use super::record::{COLUMNS, read};
use crate::base::id::{ConversationId, ProjectId, SummaryId, UserId};
use crate::base::time::Instant;
use crate::domain::owner::Reach;
use crate::domain::search::Terms;
use crate::domain::session::summary::Summary;
use crate::store::db::{Connection, Dialect, Page, Result, Sql, Store, to_json, values};
use crate::store::tables::reach::visible;
use crate::store::tables::search::{self, Searchable, TextOwner};

#[derive(Clone, Debug, Default)]
pub struct SummaryFilter {
    pub conversation_id: Option<ConversationId>,
    pub project_id: Option<ProjectId>,
    pub user_id: Option<UserId>,
    pub terms: Option<Terms>,
    /// Leaves out sessions in which nothing was done or learned.
    pub needs_work: bool,
}

/// Where a summary is in the list. Cursors hold this.
#[derive(Clone, Debug, Serialize_tuple, Deserialize_tuple)]
pub struct SummaryPlace {
    pub created_at: Instant,
    pub id: SummaryId,
}

struct Listing<'a> {
    filter: &'a SummaryFilter,
    reach: &'a Reach,
    after: Option<&'a SummaryPlace>,
}

#[derive(Clone)]
struct Entry {
    place: SummaryPlace,
    conversation_id: ConversationId,
}

impl Store {
    pub async fn summaries(
        &self,
        filter: &SummaryFilter,
        reach: &Reach,
        after: Option<&SummaryPlace>,
        limit: usize,
    ) -> Result<Page<Summary>> {
        let listing = Listing { filter, reach, after };
        let Some(terms) = &filter.terms else {
            let select = listing.select(self.dialect(), COLUMNS, after, None, limit + 1);
            return Ok(Page::of(self.reader().await?.read(select, read).await?, limit));
        };
        let mut connection = self.slow_reader().await?;
        let found = Page::of(search::find(&mut connection, &listing, terms, limit + 1).await?, limit);
        let select = format!("SELECT {COLUMNS} FROM summaries WHERE id IN ({{rows}})");
        let ids = found.items.iter().map(|entry| values![&entry.place.id]).collect();
        let mut items: Vec<Summary> =
            connection.for_rows(&select, ids).await?.iter().map(read).collect::<Result<_>>()?;
        items.retain(|summary| reach.covers(&summary.owner));
        items.sort_by(|left, right| (right.created_at, &right.id).cmp(&(left.created_at, &left.id)));
        Ok(Page { items, more: found.more })
    }
}

impl Listing<'_> {
    fn select(
        &self,
        dialect: Dialect,
        columns: &str,
        after: Option<&SummaryPlace>,
        among: Option<&[ConversationId]>,
        limit: usize,
    ) -> Sql {
        let filter = self.filter;
        let mut sql = Sql::new(format!("SELECT {columns} FROM summaries WHERE TRUE"), vec![]);
        if !self.reach.covers_project(filter.project_id.as_ref()) {
            sql.push(" AND ", vec![]).append(&visible(self.reach));
        }
        sql.push_some(" AND conversation_id = ?", filter.conversation_id.as_ref());
        sql.push_some(" AND user_id = ?", filter.user_id.as_ref());
        if let Some(ids) = among {
            sql.push(&format!(" AND conversation_id {}", dialect.is_among_texts()), values![to_json(&ids)]);
            // An expression has no index, so the few ids lead, and the project's summaries are not all read.
            sql.push_some(" AND project_id || '' = ?", filter.project_id.as_ref());
        } else {
            sql.push_some(" AND project_id = ?", filter.project_id.as_ref());
        }
        if filter.needs_work {
            sql.push(" AND is_empty = 0", vec![]);
        }
        if let Some(SummaryPlace { created_at, id }) = after {
            sql.push(" AND (created_ms, id) < (?, ?)", values![created_at, id]);
        }
        sql.push(" ORDER BY created_ms DESC, id DESC LIMIT ?", values![limit]);
        sql
    }
}

impl Searchable for Listing<'_> {
    type Entry = Entry;

    async fn entries(
        &self,
        connection: &mut Connection,
        after: Option<&Entry>,
        among: Option<&[ConversationId]>,
        limit: usize,
    ) -> Result<Vec<Entry>> {
        let after = after.map(|entry| &entry.place).or(self.after);
        let select = self.select(connection.dialect(), "id, conversation_id, created_ms", after, among, limit);
        let entries = connection.read(select, |row| {
            let place = SummaryPlace { created_at: row.get("created_ms")?, id: row.get("id")? };
            Ok(Entry { place, conversation_id: row.get("conversation_id")? })
        });
        entries.await
    }

    fn text_owner(entry: &Entry) -> TextOwner {
        TextOwner::summary(&entry.conversation_id, &entry.place.id)
    }
}
