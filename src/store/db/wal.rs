//! Keeps SQLite's write-ahead log within a bound.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::connection::Connection;
use super::error::Result;

/// SQLite checkpoints by itself at this size. More spreads the cost over more commits, but writes wait for it.
pub const WAL_CHECKPOINT_BYTES: u64 = 20 << 20;
/// What the file shrinks to once it is reused from its start.
pub const WAL_KEPT_BYTES: u64 = 46 << 20;
/// Overlapping readers keep SQLite from reusing the file. Beyond this size the writer waits for them.
const WAL_BYTES_MAX: u64 = 48 << 20;
/// How long the writer waits for readers. One that outlasts this, such as a backup, is left alone for [`WAL_PAUSE`].
const WAL_WAIT_MS_MAX: u32 = 150;
const WAL_PAUSE: Duration = Duration::from_secs(1);

pub struct Wal {
    path: PathBuf,
    gave_up_at: Mutex<Option<Instant>>,
}

impl Wal {
    pub fn new(path: PathBuf) -> Self {
        Self { path, gave_up_at: Mutex::default() }
    }

    pub async fn keep_bounded(&self, writer: &mut Connection) {
        if self.path.metadata().map_or(true, |file| file.len() <= WAL_BYTES_MAX) {
            return;
        }
        let gave_up_at = *self.gave_up_at.lock().unwrap_or_else(PoisonError::into_inner);
        if gave_up_at.is_some_and(|at| at.elapsed() < WAL_PAUSE) {
            return;
        }
        // Shrinking the file to nothing would take as long again, so it is only reused from its start.
        if !checkpoint(writer, "RESTART").await.unwrap_or(false) {
            tracing::warn!("a long reader keeps the write-ahead log from being reused");
            *self.gave_up_at.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now());
        }
    }

    /// Moves the log into the database and empties it. Returns false if a reader was in the way.
    pub async fn truncate(&self, writer: &mut Connection) -> Result<bool> {
        checkpoint(writer, "TRUNCATE").await
    }
}

/// Returns false if a reader was in the way.
async fn checkpoint(writer: &mut Connection, mode: &str) -> Result<bool> {
    let usual_ms = writer.int("PRAGMA busy_timeout", vec![]).await?;
    writer.execute(format!("PRAGMA busy_timeout = {WAL_WAIT_MS_MAX}"), vec![]).await?;
    let busy = writer.int(format!("PRAGMA wal_checkpoint({mode})"), vec![]).await;
    writer.execute(format!("PRAGMA busy_timeout = {usual_ms}"), vec![]).await?;
    Ok(busy? == 0)
}
