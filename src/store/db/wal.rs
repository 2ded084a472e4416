//! Keeps SQLite's write-ahead log within a bound, without holding writes up.
//!
//! SQLite's own checkpoint runs inside a commit, and in a large file its flush takes a third of a second. Here a
//! connection of its own copies the log while writes go on, and they pause only for what was written meanwhile.

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use super::connection::Connection;
use super::error::{Error, Result};
use super::pool::Pool;

/// Beyond this size the log is copied and then reused from its start. The file keeps this much, since a commit that
/// lengthens it takes longer.
pub const WAL_BYTES_MAX: u64 = 32 << 20;
/// How long writes pause for the readers that still use the log.
pub const READERS_PATIENCE: Duration = Duration::from_millis(50);
/// How long searches and reports that are under way get to finish. Writes go on meanwhile, and new ones wait.
const SLOW_READERS_PATIENCE: Duration = Duration::from_millis(500);
/// Each copy takes what was written during the one before. After one this quick, little enough is left.
const QUICK_COPY: Duration = Duration::from_millis(20);
const COPIES_MAX: usize = 5;
/// A reader that is still in the way may be a backup, so the pause between tries grows from the first to the second.
const RETRY_PAUSE_MIN: Duration = Duration::from_millis(50);
const RETRY_PAUSE_MAX: Duration = Duration::from_secs(1);

pub struct Wal {
    pub path: PathBuf,
    /// The database. Closing it drops this process's locks on it, so it stays open for as long as the connections.
    pub database: Arc<File>,
    /// The one connection that copies the log.
    pub copiers: Arc<Pool>,
    pub writers: Arc<Pool>,
    pub slow_readers: Arc<Pool>,
    /// Held while the log is being readied for reuse.
    pub reusing: Arc<Mutex<()>>,
}

impl Wal {
    /// Call it before each write. The work is done in the background.
    pub fn keep_bounded(self: &Arc<Self>) {
        if self.path.metadata().map_or(true, |file| file.len() <= WAL_BYTES_MAX) {
            return;
        }
        let Ok(reusing) = self.reusing.clone().try_lock_owned() else { return };
        let wal = self.clone();
        tokio::spawn(async move {
            let _only_one = reusing;
            if let Err(error) = wal.reuse().await {
                tracing::warn!(%error, "the write-ahead log cannot be copied into the database");
                tokio::time::sleep(RETRY_PAUSE_MAX).await;
            }
        });
    }

    /// Moves the log into the database and empties it. Returns false if a reader was in the way.
    pub async fn truncate(&self) -> Result<bool> {
        Ok(self.copy_all("TRUNCATE").await?.is_some())
    }

    async fn reuse(&self) -> Result<()> {
        let mut pause = RETRY_PAUSE_MIN;
        loop {
            if let Some(mut writer) = self.copy_all("RESTART").await? {
                // The file shrinks to its bound only with the next commit, so this one changes nothing but that.
                writer.execute("PRAGMA user_version = 0", vec![]).await?;
                return Ok(());
            }
            if pause == RETRY_PAUSE_MAX {
                tracing::warn!("a long reader keeps the write-ahead log from being reused");
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(RETRY_PAUSE_MAX);
        }
    }

    /// Ends with a checkpoint in this mode, and returns the writer that it held back. `None` if a reader was in the way.
    async fn copy_all(&self, mode: &str) -> Result<Option<Connection>> {
        let mut copier = Connection::from_pool(&self.copiers).await?;
        self.copy_beside_writes(&mut copier).await?;
        // Long reads that overlap would never leave the log unused.
        let _no_slow_reads = tokio::time::timeout(SLOW_READERS_PATIENCE, self.slow_readers.hold_all()).await;
        for _ in 0..COPIES_MAX {
            let began = Instant::now();
            self.copy_beside_writes(&mut copier).await?;
            if began.elapsed() < QUICK_COPY {
                break;
            }
        }
        let writer = Connection::from_pool(&self.writers).await?;
        Ok(checkpoint(&mut copier, mode).await?.then_some(writer))
    }

    /// SQLite flushes the database only after a copy that has caught up, which would leave all flushing to the last.
    async fn copy_beside_writes(&self, copier: &mut Connection) -> Result<()> {
        checkpoint(copier, "PASSIVE").await?;
        let database = self.database.clone();
        let flushed = tokio::task::spawn_blocking(move || database.sync_data()).await;
        flushed.unwrap_or_else(|panic| Err(panic.into())).map_err(|error| Error::Unavailable(error.to_string()))
    }
}

/// Returns false if a reader was in the way.
async fn checkpoint(copier: &mut Connection, mode: &str) -> Result<bool> {
    Ok(copier.int(format!("PRAGMA wal_checkpoint({mode})"), vec![]).await? == 0)
}
