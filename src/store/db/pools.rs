//! The connections of an open database, kept apart so that one kind of work cannot starve another.

use std::fs::File;
use std::sync::Arc;

use anyhow::anyhow;
use sqlx::migrate::MigrateError;

use super::pool::Pool;
use super::wal::Wal;

/// Searches, reports and exports that run at once. More would take every core from the quick reads.
pub const SLOW_READERS: u32 = 2;
/// The writer has a statement for each table and row count.
pub const WRITER_STATEMENTS: usize = 512;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Creates and migrates the database, and on SQLite keeps other servers out.
    Serve,
    /// Leaves it as it is, and on SQLite keeps servers out.
    Hold,
    /// Leaves it as it is, beside a server that may be running.
    Inspect,
}

pub struct Pools {
    pub writers: Arc<Pool>,
    pub loaders: Arc<Pool>,
    pub readers: Arc<Pool>,
    pub slow_readers: Arc<Pool>,
    pub probes: Arc<Pool>,
    /// SQLite's write-ahead log.
    pub wal: Option<Arc<Wal>>,
    /// Keeps a second server off a SQLite file for as long as it is open.
    pub _lock: Option<File>,
}

impl Pools {
    /// The writer goes last, because the last connection to a SQLite file empties and removes its log.
    pub async fn close(&self) {
        if let Some(wal) = &self.wal {
            wal.copiers.close().await;
        }
        tokio::join!(self.readers.close(), self.slow_readers.close(), self.probes.close(), self.loaders.close());
        self.writers.close().await;
    }
}

pub fn explain(error: MigrateError) -> anyhow::Error {
    match error {
        MigrateError::VersionMissing(version) => {
            anyhow!("it was written by a newer turnline (format {version}); upgrade, or restore a backup")
        }
        MigrateError::VersionMismatch(_) => anyhow!("it was migrated by another program"),
        other => anyhow!("cannot migrate it: {other}"),
    }
}
