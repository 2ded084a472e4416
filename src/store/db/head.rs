//! Where the database stands in its history of changes, and which history that is.

use std::sync::atomic::Ordering;

use super::error::{Error, Result};
use super::row::Row;
use super::sql::Sql;
use super::store::Store;
use super::value::values;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    /// Versions can be compared only within one epoch. A copy, a restore and a PostgreSQL crash or failover each
    /// begin a new one, since they may have lost commits. It holds only hexadecimal digits.
    pub epoch: String,
    pub version: i64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History {
    pub head: Head,
    /// Every change after this version is still known.
    pub pruned_version: i64,
}

impl Store {
    /// A point that no later read can precede. On SQLite this costs no query.
    pub async fn head(&self) -> Result<Head> {
        if self.dialect.has_replicas() {
            return Ok(self.history().await?.head);
        }
        Ok(Head { epoch: self.first_epoch.clone(), version: self.version.load(Ordering::Acquire) })
    }

    pub async fn history(&self) -> Result<History> {
        if let Some(history) = self.read_history().await? {
            return Ok(history);
        }
        // PostgreSQL empties the unlogged table `era` whenever commits may have been lost. The first replica to
        // notice names the new era, and the others read its choice.
        let begin_era = "INSERT INTO era (id, token) VALUES (1, ?) ON CONFLICT DO NOTHING";
        self.writer().await?.execute(begin_era, values![fresh_token()]).await?;
        self.read_history().await?.ok_or_else(|| Error::Unavailable("it has just restarted".into()))
    }

    /// `None` while PostgreSQL has no era.
    async fn read_history(&self) -> Result<Option<History>> {
        let select = format!("SELECT {} AS epoch, version, pruned_version FROM meta", self.dialect.epoch());
        let read = |row: &Row| {
            let Some(epoch) = row.get("epoch")? else { return Ok(None) };
            let head = Head { epoch, version: row.get("version")? };
            Ok(Some(History { head, pruned_version: row.get("pruned_version")? }))
        };
        let found = self.reader().await?.read_one(Sql::new(select, vec![]), read).await?;
        found.ok_or_else(|| Error::Other("its table meta is empty".into()))
    }
}

pub(super) fn fresh_token() -> String {
    format!("{:08x}", getrandom::u32().expect("the system gives random numbers"))
}
