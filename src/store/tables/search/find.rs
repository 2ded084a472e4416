//! Finds the first entries of a list that hold some terms, at a cost that does not follow the list's length.
//!
//! There are two ways, and each is slow where the other is fast. Walking the list in its order fills a page at once
//! with a common word. The index gives all the places of a rare word at once. Nothing tells beforehand which kind a
//! word is, so the two take turns with growing allowances, and the search costs a small multiple of the cheaper one.

use std::collections::HashSet;
use std::time::Instant;

use super::index::{conversations_with, holds, wanted};
use crate::base::id::{ConversationId, SummaryId};
use crate::domain::search::Terms;
use crate::store::db::{Connection, Error, READ_DEADLINE, Result, Sql};

/// How much larger each turn's allowance is than the last.
const GROWTH: usize = 4;
/// Looking at this many texts in the index costs about as much as looking at one entry of the list.
const TEXTS_PER_ENTRY: usize = 4;
/// Bounds the entries and ids that one search holds in memory.
const WINDOW_MAX: usize = 16_384;
/// Entries are checked this many at a time, so that little is checked beyond the end of the page.
const CHECKED_AT_ONCE: usize = 64;

/// A list that can be searched.
pub trait Searchable: Sync {
    /// What gives an item's place in the list's order.
    type Entry: Clone + Send + Sync;

    /// The next entries in order. With no `after`, they are the first that the request asks for.
    fn entries(
        &self,
        connection: &mut Connection,
        after: Option<&Self::Entry>,
        among: Option<&[ConversationId]>,
        limit: usize,
    ) -> impl Future<Output = Result<Vec<Self::Entry>>> + Send;

    fn text_owner(entry: &Self::Entry) -> TextOwner;
}

/// What must hold the terms: a conversation, in any of its texts, or one summary.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TextOwner {
    conversation_id: ConversationId,
    summary_id: Option<SummaryId>,
}

impl TextOwner {
    pub fn conversation(id: &ConversationId) -> Self {
        Self { conversation_id: id.clone(), summary_id: None }
    }

    pub fn summary(conversation_id: &ConversationId, id: &SummaryId) -> Self {
        Self { conversation_id: conversation_id.clone(), summary_id: Some(id.clone()) }
    }
}

/// The first `limit` entries that hold every term. No transaction stays open, so a long search holds back no writer.
pub async fn find<List: Searchable>(
    connection: &mut Connection,
    list: &List,
    terms: &Terms,
    limit: usize,
) -> Result<Vec<List::Entry>> {
    let mut found = Vec::new();
    if terms.is_empty() {
        return Ok(found);
    }
    let started = Instant::now();
    let mut window = (2 * limit).max(CHECKED_AT_ONCE);
    let mut after = None;
    let mut candidates: Option<Vec<ConversationId>> = None;
    // An entry that moves down the list during the search would otherwise be found twice.
    let mut seen = HashSet::new();
    loop {
        let mut entries = list.entries(connection, after.as_ref(), candidates.as_deref(), window).await?;
        for chunk in entries.chunks(CHECKED_AT_ONCE) {
            if started.elapsed() > READ_DEADLINE {
                return Err(Error::Unavailable("a search was stopped at its deadline; add a rarer word".into()));
            }
            let owners: Vec<TextOwner> = chunk.iter().map(List::text_owner).collect();
            let holders = holders(connection, &owners, terms).await?;
            for (entry, owner) in chunk.iter().zip(owners) {
                if holders.contains(&owner) && seen.insert(owner) {
                    found.push(entry.clone());
                }
            }
            if found.len() >= limit {
                found.truncate(limit);
                return Ok(found);
            }
        }
        if entries.len() < window {
            return Ok(found);
        }
        after = entries.pop();
        window = (window * GROWTH).min(WINDOW_MAX);
        if candidates.is_none() {
            candidates = of_rarest_term(connection, terms, window * TEXTS_PER_ENTRY).await?;
        }
    }
}

/// The conversations that have the rarest of the terms, unless each is in more than `texts_max` texts.
async fn of_rarest_term(
    connection: &mut Connection,
    terms: &Terms,
    mut texts_max: usize,
) -> Result<Option<Vec<ConversationId>>> {
    let mut fewest = None;
    for term in terms.as_slice() {
        if let Some(ids) = conversations_with(connection, term, texts_max).await? {
            texts_max = ids.len();
            fewest = Some(ids);
        }
        if texts_max <= CHECKED_AT_ONCE {
            break;
        }
    }
    Ok(fewest)
}

/// Those of the owners that hold every term. The owners are all conversations or all summaries.
async fn holders(connection: &mut Connection, owners: &[TextOwner], terms: &Terms) -> Result<HashSet<TextOwner>> {
    let dialect = connection.dialect();
    let ids: Vec<&ConversationId> = owners.iter().map(|owner| &owner.conversation_id).collect();
    let mut sql = Sql::default();
    if owners.iter().any(|owner| owner.summary_id.is_some()) {
        sql.push("SELECT value, summary_id FROM ", vec![]).append(&wanted(dialect, &ids));
        sql.push(" CROSS JOIN search WHERE conversation_id = value AND subject > 'summary:'", vec![]);
        for term in terms.as_slice() {
            sql.push(" AND ", vec![]).append(&holds(dialect, term));
        }
    } else {
        sql.push("SELECT value, CAST(NULL AS TEXT) AS summary_id FROM ", vec![]).append(&wanted(dialect, &ids));
        sql.push(" WHERE TRUE", vec![]);
        // With `EXISTS`, PostgreSQL may read the whole table once for each term.
        for term in terms.as_slice() {
            sql.push(
                " AND 1 = (SELECT 1 FROM search WHERE conversation_id = value AND summary_id IS NULL AND ",
                vec![],
            );
            sql.append(&holds(dialect, term)).push(" LIMIT 1)", vec![]);
        }
    }
    let mut holders = HashSet::new();
    for row in connection.fetch(sql.text, sql.values).await? {
        holders.insert(TextOwner { conversation_id: row.get("value")?, summary_id: row.get("summary_id")? });
    }
    Ok(holders)
}
