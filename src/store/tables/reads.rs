//! Reads a conversation's row and messages, and totals.

use super::sql::{Row, Sql, values};
use super::{Page, Result, Store};
use crate::domain::conversation::{self, Reach};
use crate::domain::digest;
use crate::domain::tally::{Account, Tally, WHOLE};

pub(super) const TALLY_COLUMNS: &str =
    "turns, incomplete, running_ms, running_count, running_since_ms, waiting_ms, waiting_count, waiting_since_ms";
/// A page of messages ends early beyond this, so that one read cannot exhaust memory. It always has one message.
const PAGE_BYTES_MAX: i64 = 64 << 20;

pub struct StoredMessage {
    pub id: String,
    pub role: String,
    pub streaming: bool,
    /// Its time, then its number.
    pub position: (i64, i64),
    pub content_json: Option<String>,
    pub metadata_json: Option<String>,
}

pub(super) fn account_key(account: &Account) -> String {
    match account {
        Account::Conversation(id) => format!("c:{id}"),
        Account::Project(id) => format!("p:{id}"),
        // Two ids and a task's would not fit in one of PostgreSQL's index entries.
        Account::Member { project_id, user_id } => {
            format!("m:{:016x}{:016x}", digest(&[project_id, user_id]), digest(&[user_id, "in", project_id]))
        }
    }
}

pub(super) fn tally(row: &Row, first: usize) -> Result<Tally> {
    let mut numbers = [0; 8];
    for (index, number) in numbers.iter_mut().enumerate() {
        *number = row.int(first + index)?;
    }
    Ok(numbers.into())
}

fn totals(account: &Account, after: Option<&str>, limit: usize) -> Sql {
    let select = format!("SELECT task_id, {TALLY_COLUMNS} FROM totals WHERE account = ?");
    // The whole sorts first, so the first page needs one range.
    let mut sql = Sql::new(select, values![account_key(account)]);
    sql.push_some(" AND task_id > ?", after).push(" ORDER BY task_id LIMIT ?", values![limit]);
    sql
}

impl Store {
    /// The row, if it exists and is within reach. Every read of a conversation's parts begins here.
    pub async fn row(&self, id: &str, reach: &Reach) -> Result<Option<conversation::Row>> {
        let sql = Sql::new("SELECT row_json FROM conversations WHERE id = ?", values![id]);
        let mut rows = self.reader().await?.read(sql, |row| row.json::<conversation::Row>(0)).await?;
        Ok(rows.pop().filter(|row| reach.covers(&row.owner)))
    }

    /// Oldest first. `spent_bytes` carries the size bound over the pages of one reply.
    pub async fn messages(
        &self,
        id: &str,
        after: Option<(i64, i64)>,
        limit: usize,
        spent_bytes: &mut i64,
    ) -> Result<Page<StoredMessage>> {
        let mut connection = self.reader().await?;
        let (at_ms, number) = after.unwrap_or((-1, 0));
        let select = |columns: &str, limit: usize| {
            let range = "conversation_id = ? AND (at_ms, number) > (?, ?) ORDER BY at_ms, number LIMIT ?";
            Sql::new(format!("SELECT {columns} FROM messages WHERE {range}"), values![id, at_ms, number, limit])
        };
        let sizes = connection.read(select("body_bytes", limit + 1), |row| row.int(0)).await?;
        let fits = |bytes: &&i64| {
            *spent_bytes += **bytes;
            *spent_bytes <= PAGE_BYTES_MAX
        };
        let count = sizes.iter().take(limit).take_while(fits).count().max(1);
        let read = |row: &Row| {
            Ok(StoredMessage {
                id: row.text(0)?.into(),
                role: row.text(1)?.into(),
                streaming: row.int(2)? != 0,
                position: (row.int(3)?, row.int(4)?),
                content_json: row.owned(5)?,
                metadata_json: row.owned(6)?,
            })
        };
        let columns = "message_id, role, streaming, at_ms, number, content_json, metadata_json";
        Ok(Page { items: connection.read(select(columns, count), read).await?, more: sizes.len() > count })
    }

    /// An account's whole, and a page of its tasks. What is out of reach counts for nothing.
    pub async fn durations(
        &self,
        account: &Account,
        reach: &Reach,
        after: Option<&str>,
        limit: usize,
    ) -> Result<(Tally, Page<(String, Tally)>)> {
        let nothing = || Ok((Tally::default(), Page::of(Vec::new(), limit)));
        let (account, mut whole) = match (account, reach.user_id()) {
            (Account::Conversation(id), _) => match self.row(id, reach).await? {
                Some(row) => (account.clone(), Some(row.tally)),
                None => return nothing(),
            },
            (Account::Project(id), _) if reach.covers_project(Some(id)) => (account.clone(), None),
            (Account::Project(id), Some(user_id)) => {
                (Account::Member { project_id: id.clone(), user_id: user_id.into() }, None)
            }
            _ => return nothing(),
        };
        let mut connection = self.reader().await?;
        let read = |row: &Row| Ok((row.text(0)?.to_owned(), tally(row, 1)?));
        let mut tasks = connection.read(totals(&account, after, limit + 2), read).await?;
        if whole.is_none() && after.is_some() {
            tasks.extend(
                connection.read(totals(&account, None, 1), read).await?.into_iter().filter(|(id, _)| id == WHOLE),
            );
        }
        whole = whole.or(tasks.extract_if(.., |(id, _)| id == WHOLE).next().map(|(_, tally)| tally));
        Ok((whole.unwrap_or_default(), Page::of(tasks, limit)))
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{Database, plan};
    use super::*;

    #[tokio::test]
    async fn a_total_is_one_range_of_one_table() {
        let database = Database::sqlite().await;
        let plan = plan(&database.store, totals(&Account::Project("p".into()), Some("k"), 52)).await;
        assert_eq!(plan, "SEARCH totals USING PRIMARY KEY (account=? AND task_id>?)");
    }
}
