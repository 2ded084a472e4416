//! An open database, and which of its connections serves what.

use std::sync::atomic::{AtomicI64, AtomicU64, Ordering};

use super::connection::Connection;
use super::dialect::Dialect;
use super::error::Result;
use super::pools::Pools;

pub struct Store {
    pub(super) dialect: Dialect,
    pub(super) pools: Pools,
    /// The epoch when the database was opened. Only SQLite's never changes.
    pub(super) first_epoch: String,
    /// The latest version that this process committed or read.
    pub(in crate::store) version: AtomicI64,
    /// On SQLite, the latest version given out. Those of a commit that fails are never used again.
    pub(in crate::store) issued: AtomicI64,
    pub(super) commit_count: AtomicU64,
    /// Held while deleted words are merged out of the search index.
    pub(in crate::store) purging: tokio::sync::Mutex<()>,
}

impl Store {
    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// For a read whose cost follows from what it returns.
    pub(in crate::store) async fn reader(&self) -> Result<Connection> {
        Connection::from_pool(&self.pools.readers).await
    }

    /// For a read that may take long, such as a search. These queue among themselves.
    pub(in crate::store) async fn slow_reader(&self) -> Result<Connection> {
        Connection::from_pool(&self.pools.slow_readers).await
    }

    /// For the writer's own reads, which must wait neither for requests nor, on SQLite, for the commit under way.
    pub(in crate::store) async fn loader(&self) -> Result<Connection> {
        Connection::from_pool(&self.pools.loaders).await
    }

    /// SQLite has one, so holding it stops every other write.
    pub(in crate::store) async fn writer(&self) -> Result<Connection> {
        let writer = Connection::from_pool(&self.pools.writers).await?;
        if let Some(wal) = &self.pools.wal {
            wal.keep_bounded();
        }
        Ok(writer)
    }

    pub(in crate::store) async fn begin(&self) -> Result<Connection> {
        let mut connection = self.writer().await?;
        connection.begin().await?;
        Ok(connection)
    }

    /// `version` is the highest that the transaction gave out.
    pub(in crate::store) async fn commit(&self, mut connection: Connection, version: Option<i64>) -> Result<()> {
        connection.commit().await?;
        // The count goes first, so that whoever sees the new version cannot be given a page from before it.
        self.commit_count.fetch_add(1, Ordering::Release);
        self.version.fetch_max(version.unwrap_or(0), Ordering::Release);
        Ok(())
    }

    /// How many commits have ended, unless other processes write too. While it stays, so does every row.
    pub fn commit_count(&self) -> Option<u64> {
        if self.dialect.has_replicas() { None } else { Some(self.commit_count.load(Ordering::Acquire)) }
    }

    /// Empties SQLite's log, which still holds earlier states of pages. Returns false if a reader was in the way.
    pub(in crate::store) async fn truncate_log(&self) -> Result<bool> {
        match &self.pools.wal {
            Some(wal) => wal.truncate().await,
            None => Ok(true),
        }
    }

    /// Whether the database answers. It has a connection of its own, so busy readers do not fail it.
    pub async fn probe(&self) -> Result<()> {
        let mut connection = Connection::from_pool(&self.pools.probes).await?;
        connection.int(self.dialect.probe(), vec![]).await?;
        Ok(())
    }

    pub async fn close(&self) {
        self.pools.close().await;
    }
}
