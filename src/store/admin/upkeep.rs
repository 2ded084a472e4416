//! Housekeeping: finding what is due or old, pruning, giving space back, bounding the WAL, and backups.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

use super::sql::{Connection, Sql, values};
use super::{Access, Result, Store};

/// SQLite checkpoints by itself at this size. More spreads the cost over more commits.
pub const WAL_CHECKPOINT_BYTES: u64 = 40 << 20;
/// What the file shrinks to once it is reused from its start.
pub const WAL_KEPT_BYTES: u64 = 46 << 20;
/// Overlapping readers keep SQLite from reusing the file. Beyond this size the writer waits for them.
const WAL_BYTES_MAX: u64 = 48 << 20;
/// A reader that outlasts this, such as a backup, is left alone for [`WAL_PAUSE`].
const WAL_PATIENCE_MS: u32 = 500;
const WAL_PAUSE: Duration = Duration::from_secs(2);
/// Rows removed or pages freed in one transaction, so that writes get a turn in between.
const STEP: usize = 500;

pub struct Wal {
    path: PathBuf,
    gave_up: Mutex<Option<Instant>>,
}

impl Wal {
    pub fn new(path: PathBuf) -> Self {
        Self { path, gave_up: Mutex::default() }
    }

    pub async fn keep_bounded(&self, writer: &mut Connection) {
        let paused = || self.gave_up.lock().is_ok_and(|when| when.is_some_and(|when| when.elapsed() < WAL_PAUSE));
        if self.path.metadata().map_or(true, |file| file.len() <= WAL_BYTES_MAX) || paused() {
            return;
        }
        if !truncate_wal(writer).await.unwrap_or(false) {
            tracing::warn!("a long reader keeps the write-ahead log from being reused");
            self.gave_up.lock().iter_mut().for_each(|when| **when = Some(Instant::now()));
        }
    }
}

async fn truncate_wal(writer: &mut Connection) -> Result<bool> {
    let usual_ms = writer.int("PRAGMA busy_timeout", vec![]).await?;
    writer.execute(format!("PRAGMA busy_timeout = {WAL_PATIENCE_MS}"), vec![]).await?;
    let busy = writer.int("PRAGMA wal_checkpoint(TRUNCATE)", vec![]).await;
    writer.execute(format!("PRAGMA busy_timeout = {usual_ms}"), vec![]).await?;
    Ok(busy? == 0)
}

impl Store {
    /// Conversations whose timer is due, the most overdue first.
    pub async fn due(&self, now_ms: i64, limit: usize) -> Result<Vec<String>> {
        let select = "SELECT conversation_id FROM timers WHERE due_ms <= ? ORDER BY due_ms LIMIT ?";
        self.reader().await?.read(Sql::new(select, values![now_ms, limit]), |row| Ok(row.text(0)?.into())).await
    }

    pub async fn postpone_timer(&self, conversation_id: &str, due_ms: i64) -> Result<()> {
        let update = "UPDATE timers SET due_ms = ? WHERE conversation_id = ?";
        self.writer().await?.execute(update, values![due_ms, conversation_id]).await.map(drop)
    }

    /// Conversations that have a timer, which includes all with a live turn, in order of id.
    pub async fn timed(&self, after: &str, limit: usize) -> Result<Vec<String>> {
        let select = "SELECT conversation_id FROM timers WHERE conversation_id > ? ORDER BY conversation_id LIMIT ?";
        self.reader().await?.read(Sql::new(select, values![after, limit]), |row| Ok(row.text(0)?.into())).await
    }

    /// One step of a walk over all conversations: each id, when it last received an event, and whether it has bodies.
    pub async fn ages(&self, after: &str) -> Result<Vec<(String, i64, bool)>> {
        let select = "SELECT id, received_ms, has_bodies FROM conversations WHERE id > ? ORDER BY id LIMIT ?";
        let sql = Sql::new(select, values![after, STEP]);
        self.reader().await?.read(sql, |row| Ok((row.text(0)?.into(), row.int(1)?, row.int(2)? != 0))).await
    }

    /// One step. Returns whether there may be more.
    pub async fn prune_failed_jobs(&self, before_ms: i64) -> Result<bool> {
        let delete = "DELETE FROM jobs WHERE status = 'failed' AND id IN \
            (SELECT id FROM jobs WHERE status = 'failed' AND created_ms <= ? AND due_ms <= ? LIMIT ?)";
        Ok(self.writer().await?.execute(delete, values![before_ms, before_ms, STEP]).await? == STEP as u64)
    }

    /// One step. Returns whether there may be more.
    pub async fn prune_departures(&self, before_ms: i64) -> Result<bool> {
        let oldest = "SELECT COALESCE(max(version), 0) FROM (SELECT version, at_ms FROM departures ORDER BY version LIMIT ?) AS oldest \
            WHERE at_ms <= ?";
        let version = self.reader().await?.int(oldest, values![STEP, before_ms]).await?;
        if version > 0 {
            let mut connection = self.begin().await?;
            connection
                .execute("UPDATE meta SET pruned_version = ? WHERE pruned_version < ?", values![version, version])
                .await?;
            connection.execute("DELETE FROM departures WHERE version <= ?", values![version]).await?;
            self.commit(connection, None).await?;
        }
        Ok(version > 0)
    }

    /// One step of handing free pages back to the file system. Returns whether there may be more.
    pub async fn shrink(&self) -> Result<bool> {
        if self.is_shared() {
            return Ok(false);
        }
        let mut connection = self.writer().await?;
        let free_pages = connection.int("PRAGMA freelist_count", vec![]).await?;
        if free_pages == 0 {
            return Ok(false);
        }
        connection.execute(format!("PRAGMA incremental_vacuum({STEP})"), vec![]).await?;
        let more = (1..free_pages).contains(&connection.int("PRAGMA freelist_count", vec![]).await?);
        if !more {
            truncate_wal(&mut connection).await?;
        }
        Ok(more)
    }

    /// Writes a consistent copy of a SQLite database, and checks it. Returns how many conversations it holds.
    pub async fn backup(&self, target: &Path) -> anyhow::Result<i64> {
        let directory = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new().prefix(".turnline-backup-").tempfile_in(directory);
        let draft = draft.with_context(|| format!("cannot write in {}", directory.display()))?;
        let path = draft.path().to_str().context("the path is not valid Unicode")?;
        self.reader().await?.execute("VACUUM INTO ?", values![path]).await?;

        let copy = Self::open(path, Access::Inspect).await?;
        let mut connection = copy.writer().await?;
        // The server that opens the copy gives it an epoch of its own, so that stream clients start afresh.
        connection.execute("UPDATE meta SET epoch = ''", vec![]).await?;
        let verdict = connection.fetch("PRAGMA quick_check(1)", vec![]).await?;
        let verdict = verdict.first().map_or(Ok(""), |row| row.text(0))?;
        ensure!(verdict == "ok", "the copy is damaged: {verdict}");
        let count = connection.int("SELECT count(*) FROM conversations", vec![]).await?;
        drop(connection);
        copy.close().await;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(target).map_err(|failure| failure.error)?;
        Ok(count)
    }
}
