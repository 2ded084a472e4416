//! Reads within one conversation, and totals.

use std::collections::HashMap;

use super::sql::{Row, Sql, values};
use super::{Page, Result, Store};
use crate::domain::clock::Mark;
use crate::domain::conversation::{self, Reach};
use crate::domain::headline::Headline;
use crate::domain::tally::{Account, Tally, WHOLE};
use crate::domain::turn::Turn;
use crate::domain::{digest, files};

pub(super) const TALLY_COLUMNS: &str =
    "turns, incomplete, running_ms, running_count, running_since_ms, waiting_ms, waiting_count, waiting_since_ms";
/// A page of messages ends early beyond this, so that one read cannot exhaust memory. It always has one message.
const PAGE_BYTES_MAX: i64 = 64 << 20;

pub struct TurnRecord {
    pub turn: Turn,
    pub request: Option<String>,
    pub files: Vec<String>,
}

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

    /// Newest first. `after` is a turn's time, receipt and id.
    pub async fn turns(&self, id: &str, after: Option<&(i64, i64, String)>, limit: usize) -> Result<Page<TurnRecord>> {
        let mut filter = Sql::default();
        if let Some((order_ms, receipt, turn_id)) = after {
            filter.push(" AND (order_ms, order_receipt, t.turn_id) < (?, ?, ?)", values![*order_ms, *receipt, turn_id]);
        }
        filter.push(" ORDER BY order_ms DESC, order_receipt DESC, t.turn_id DESC LIMIT ?", values![limit + 1]);
        Ok(Page::of(self.turn_records(id, &filter).await?, limit))
    }

    pub async fn turn_record(&self, id: &str, turn_id: &str) -> Result<Option<TurnRecord>> {
        Ok(self.turn_records(id, &Sql::new(" AND t.turn_id = ?", values![turn_id])).await?.pop())
    }

    async fn turn_records(&self, id: &str, filter: &Sql) -> Result<Vec<TurnRecord>> {
        let mut connection = self.reader().await?;
        let select = "SELECT turn_json, text FROM turns AS t LEFT JOIN turn_texts AS x \
            ON x.conversation_id = t.conversation_id AND x.turn_id = t.turn_id AND kind = 'request' \
            WHERE t.conversation_id = ? AND standing > 0";
        let read = |row: &Row| Ok(TurnRecord { turn: row.json(0)?, request: row.owned(1)?, files: Vec::new() });
        let mut records = connection.read(Sql::new(select, values![id]).append(filter).clone(), read).await?;

        let writers = records.iter().filter(|record| record.turn.write_count > 0);
        let select = "SELECT turn_id, path FROM ({rows}) AS k CROSS JOIN writes \
            WHERE conversation_id = column1 AND turn_id = column2 AND path IS NOT NULL";
        let rows = connection.for_rows(select, writers.map(|record| values![id, &record.turn.id]).collect()).await?;
        let mut paths: HashMap<&str, Vec<&str>> = HashMap::new();
        for row in &rows {
            paths.entry(row.text(0)?).or_default().push(row.text(1)?);
        }
        for TurnRecord { turn, files, .. } in &mut records {
            files.extend(files::listed(paths.remove(turn.id.as_str()).unwrap_or_default(), turn.cwd.as_deref()));
        }
        Ok(records)
    }

    /// The turn alone, if readers can see it.
    pub async fn turn(&self, id: &str, turn_id: &str) -> Result<Option<Turn>> {
        let select = "SELECT turn_json FROM turns WHERE conversation_id = ? AND turn_id = ? AND standing > 0";
        Ok(self.reader().await?.read(Sql::new(select, values![id, turn_id]), |row| row.json(0)).await?.pop())
    }

    /// A turn's `request` or `reply`.
    pub async fn turn_text(&self, id: &str, turn_id: &str, kind: &str) -> Result<Option<String>> {
        let select = "SELECT text FROM turn_texts WHERE conversation_id = ? AND turn_id = ? AND kind = ?";
        let mut texts =
            self.reader().await?.read(Sql::new(select, values![id, turn_id, kind]), |row| row.owned(0)).await?;
        Ok(texts.pop().flatten())
    }

    /// The first `count` marks, which are those that a turn read a moment earlier had.
    pub async fn marks(&self, id: &str, turn_id: &str, count: i64) -> Result<Vec<Mark>> {
        let select = "SELECT mark_json FROM marks WHERE conversation_id = ? AND turn_id = ? AND number < ?";
        self.reader().await?.read(Sql::new(select, values![id, turn_id, count]), |row| row.json(0)).await
    }

    /// The last `limit` headlines, oldest first.
    pub async fn trail(&self, id: &str, turn_id: &str, limit: usize) -> Result<Vec<Headline>> {
        let select =
            "SELECT headline_json FROM trail WHERE conversation_id = ? AND turn_id = ? ORDER BY number DESC LIMIT ?";
        let mut lines =
            self.reader().await?.read(Sql::new(select, values![id, turn_id, limit]), |row| row.json(0)).await?;
        lines.reverse();
        Ok(lines)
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
