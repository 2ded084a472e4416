//! A consistent copy of a SQLite database that may be in use.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::store::db::{Access, Connection, Sql, Store, values};

impl Store {
    /// The target appears only once it is whole and checked. Returns how many conversations it holds.
    pub async fn backup(&self, target: &Path) -> Result<i64> {
        let directory = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let draft = tempfile::Builder::new().prefix(".turnline-backup-").tempfile_in(directory);
        let draft = draft.with_context(|| format!("cannot write in {}", directory.display()))?;
        let path = draft.path().to_str().context("the path is not valid Unicode")?;
        let mut source = self.slow_reader().await?;
        source.lift_deadline().await?;
        source.execute("VACUUM INTO ?", values![path]).await?;

        let copy = Self::open(path, Access::Inspect).await?;
        let count = finish(copy.writer().await?).await;
        copy.close().await;
        let count = count?;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(target).map_err(|failure| failure.error)?;
        Ok(count)
    }
}

async fn finish(mut copy: Connection) -> Result<i64> {
    copy.lift_deadline().await?;
    // The server that opens the copy gives it an epoch of its own, so that stream clients start afresh.
    copy.execute("UPDATE meta SET epoch = ''", vec![]).await?;
    // The search index holds the words of deleted texts until it is merged.
    copy.execute("INSERT INTO search_index (search_index) VALUES ('optimize')", vec![]).await?;
    let check = Sql::new("PRAGMA quick_check(1)", vec![]);
    let verdict = copy.read_one(check, |row| row.get::<String>("quick_check")).await?.unwrap_or_default();
    ensure!(verdict == "ok", "the copy is damaged: {verdict}");
    Ok(copy.int("SELECT count(*) FROM conversations", vec![]).await?)
}
