//! The slices of large requests that are stored, and have yet to be applied to their conversations.

use crate::base::time::Instant;
use crate::store::db::{Connection, Error, Result, Row, Sql, Store, values};

#[derive(Clone, Debug)]
pub struct SliceKey {
    pub request: String,
    /// From 1, in the order to apply them in.
    pub number: i64,
}

pub struct StoredSlice {
    pub key: SliceKey,
    /// Until then its request is left to the process that is applying it.
    pub held_until: Instant,
    pub json: String,
}

impl Store {
    /// Stores all of a request's slices or none.
    pub async fn add_slices(&self, request: &str, slices: Vec<String>, held_until: Instant) -> Result<()> {
        let insert = "INSERT INTO slices (request_key, number, held_until_ms, slice_json) VALUES (?, ?, ?, ?)";
        let mut connection = self.begin().await?;
        for (number, json) in (1_i64..).zip(slices) {
            connection.execute(insert, values![request, number, held_until, json]).await?;
        }
        connection.commit().await
    }

    /// The first of this request's slices that is left.
    pub async fn next_slice(&self, request: &str) -> Result<Option<StoredSlice>> {
        let select = "SELECT * FROM slices WHERE request_key = ? ORDER BY number LIMIT 1";
        self.reader().await?.read_one(Sql::new(select, values![request]), read).await
    }

    /// The keys, in their order, of the requests that have slices left and that nobody holds after `at`.
    pub async fn unfinished_requests(&self, at: Instant) -> Result<Vec<String>> {
        let select = "SELECT DISTINCT request_key FROM slices WHERE held_until_ms <= ? ORDER BY request_key";
        self.reader().await?.read(Sql::new(select, values![at]), |row| row.get("request_key")).await
    }

    pub async fn hold_slices(&self, request: &str, until: Instant) -> Result<()> {
        let update = "UPDATE slices SET held_until_ms = ? WHERE request_key = ?";
        self.writer().await?.execute(update, values![until, request]).await?;
        Ok(())
    }
}

impl Connection {
    /// Call it in the transaction that applies the slice, so that it is applied once even if two replicas try.
    pub async fn remove_slice(&mut self, key: &SliceKey) -> Result<()> {
        let delete = "DELETE FROM slices WHERE request_key = ? AND number = ?";
        let count = self.execute(delete, values![&key.request, key.number]).await?;
        if count == 0 { Err(Error::SliceGone) } else { Ok(()) }
    }
}

fn read(row: &Row) -> Result<StoredSlice> {
    let key = SliceKey { request: row.get("request_key")?, number: row.get("number")? };
    Ok(StoredSlice { key, held_until: row.get("held_until_ms")?, json: row.get("slice_json")? })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::{Database, on_both_databases};

    on_both_databases!(slices_come_in_order_and_can_be_removed_once);

    async fn slices_come_in_order_and_can_be_removed_once(database: Database) {
        let store = &database.store;
        store.add_slices("r", vec!["first".into(), "second".into()], Instant::default()).await.unwrap();
        let first = store.next_slice("r").await.unwrap().unwrap();
        let mut connection = store.writer().await.unwrap();
        connection.remove_slice(&first.key).await.unwrap();
        assert!(matches!(connection.remove_slice(&first.key).await, Err(Error::SliceGone)));
        assert_eq!([first.json, store.next_slice("r").await.unwrap().unwrap().json], ["first", "second"]);
    }
}
