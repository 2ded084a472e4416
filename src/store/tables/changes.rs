//! What changed since a version. Rows keep only their latest version, so catching up and coalescing are one query.

use std::sync::atomic::Ordering;

use super::sql::{Row, Sql, values};
use super::{Result, Store};
use crate::domain::conversation::{self, Departure};

#[derive(Debug)]
pub enum Change {
    Row(Box<conversation::Row>),
    Departure(Departure),
}

impl Store {
    /// A version that no later read can precede.
    pub async fn version(&self) -> Result<i64> {
        if self.is_shared() { Ok(self.resumable().await?.1) } else { Ok(self.version.load(Ordering::Acquire)) }
    }

    /// The oldest and the newest version from which every change is still known.
    pub async fn resumable(&self) -> Result<(i64, i64)> {
        let sql = Sql::new("SELECT pruned_version, version FROM meta", vec![]);
        Ok(self.reader().await?.read(sql, |row| Ok((row.int(0)?, row.int(1)?))).await?.pop().unwrap_or_default())
    }

    /// In commit order, each with its version.
    pub async fn changes(&self, after: i64, limit: usize) -> Result<Vec<(i64, Change)>> {
        let part = |table, flag, column| {
            format!(
                "SELECT * FROM (SELECT version, CAST({flag} AS BIGINT), {column} FROM {table} WHERE version > ? ORDER BY version LIMIT {limit}) AS {table}"
            )
        };
        let (rows, departures) = (part("conversations", 0, "row_json"), part("departures", 1, "departure_json"));
        let sql =
            Sql::new(format!("{rows} UNION ALL {departures} ORDER BY version LIMIT {limit}"), values![after, after]);
        let read = |row: &Row| {
            Ok((
                row.int(0)?,
                if row.int(1)? == 0 { Change::Row(row.json(2)?) } else { Change::Departure(row.json(2)?) },
            ))
        };
        self.reader().await?.read(sql, read).await
    }
}
