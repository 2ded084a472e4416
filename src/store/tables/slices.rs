//! The slices of large requests that are stored, and have yet to be applied to their conversations.

use crate::base::time::Instant;
use crate::store::db::{Connection, Error, Result, Row, Sql, Store, values};

const SELECT: &str = "SELECT request_key, number, slice_json FROM slices";

#[derive(Clone, Debug)]
pub struct SliceKey {
    /// These sort by the time of receipt.
    pub request: String,
    /// From 1, in the order to apply them in.
    pub number: i64,
}

pub struct StoredSlice {
    pub key: SliceKey,
    pub json: String,
}

impl Store {
    /// Stores all of a request's slices or none. From `due_at` on, any replica may apply them.
    pub async fn add_slices(&self, request: &str, slices: Vec<String>, due_at: Instant) -> Result<()> {
        let insert = "INSERT INTO slices (request_key, number, due_ms, slice_json) VALUES (?, ?, ?, ?)";
        let mut connection = self.begin().await?;
        for (number, json) in (1_i64..).zip(slices) {
            connection.execute(insert, values![request, number, due_at, json]).await?;
        }
        connection.commit().await
    }

    /// The first of this request's slices that is left.
    pub async fn next_slice(&self, request: &str) -> Result<Option<StoredSlice>> {
        let select = format!("{SELECT} WHERE request_key = ? ORDER BY number LIMIT 1");
        self.reader().await?.read_one(Sql::new(select, values![request]), read).await
    }

    /// The next slice of the oldest request that is due.
    pub async fn due_slice(&self, now: Instant) -> Result<Option<StoredSlice>> {
        let select = format!(
            "{SELECT} WHERE due_ms <= ? AND NOT EXISTS (SELECT 1 FROM slices AS earlier \
            WHERE earlier.request_key = slices.request_key AND earlier.number < slices.number) \
            ORDER BY request_key, number LIMIT 1"
        );
        self.reader().await?.read_one(Sql::new(select, values![now]), read).await
    }

    /// Keeps a slice that cannot be applied from holding up other requests. Returns whether it is still there.
    pub async fn postpone_slice(&self, key: &SliceKey, until: Instant) -> Result<bool> {
        let update = "UPDATE slices SET due_ms = ? WHERE request_key = ? AND number = ?";
        Ok(self.writer().await?.execute(update, values![until, &key.request, key.number]).await? > 0)
    }
}

impl Connection {
    /// Call it in the transaction that applies the slice. It fails if the slice is gone, so each is applied once even
    /// if two replicas try.
    pub async fn remove_slice(&mut self, key: &SliceKey) -> Result<()> {
        let delete = "DELETE FROM slices WHERE request_key = ? AND number = ?";
        if self.execute(delete, values![&key.request, key.number]).await? == 0 {
            return Err(Error::Other(format!("slice {} of a large request has been applied already", key.number)));
        }
        Ok(())
    }
}

fn read(row: &Row) -> Result<StoredSlice> {
    let key = SliceKey { request: row.get("request_key")?, number: row.get("number")? };
    Ok(StoredSlice { key, json: row.get("slice_json")? })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::testing::{Database, on_both_databases};

    on_both_databases!(a_slice_is_due_after_those_before_it_and_can_be_removed_once);

    async fn a_slice_is_due_after_those_before_it_and_can_be_removed_once(database: Database) {
        let store = &database.store;
        let at = Instant::from_unix_ms;
        store.add_slices("r", vec!["first".into(), "second".into()], at(10)).await.unwrap();
        let first = store.due_slice(at(10)).await.unwrap().unwrap();
        assert!(store.postpone_slice(&first.key, at(20)).await.unwrap());
        assert!(store.due_slice(at(19)).await.unwrap().is_none());

        let mut connection = store.writer().await.unwrap();
        connection.remove_slice(&first.key).await.unwrap();
        assert!(connection.remove_slice(&first.key).await.is_err());
        assert_eq!(store.due_slice(at(19)).await.unwrap().unwrap().json, "second");
    }
}
