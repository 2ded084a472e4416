//! `turnline backup` and `turnline copy`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::serve::Options;
use crate::config::is_postgres;
use crate::store::{self, Access, Store};

/// Make a consistent copy of a SQLite database, even while it is being written
#[derive(Args)]
#[command(after_help = "Example:\n  mkdir -p backups && turnline backup backups/turnline-$(date +%F).db")]
pub struct Backup {
    /// Where to write the copy. It must not exist yet
    file: PathBuf,
    /// The settings file [default: turnline.toml, if present]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The database to copy, in place of the one in the settings
    #[arg(long, value_name = "URL")]
    database: Option<String>,
}

/// Move a SQLite database into an empty PostgreSQL one, and verify it
///
/// Stop the service first. The source stays as it is, and a copy that fails leaves the target empty.
#[derive(Args)]
#[command(after_help = "Example:\n  turnline copy --from turnline.db --to postgres://turnline@db/turnline")]
pub struct Copy {
    /// The SQLite database
    #[arg(long, value_name = "URL")]
    from: String,
    /// The PostgreSQL database
    #[arg(long, value_name = "URL")]
    to: String,
}

impl Backup {
    pub async fn run(self) -> Result<()> {
        let file = self.file.display();
        ensure!(!self.file.exists(), "{file} already exists; choose another name");
        let (settings, _) = Options { config: self.config, database: self.database, ..Options::default() }.load()?;
        ensure!(!settings.is_postgres(), "backup copies SQLite databases; use pg_dump for PostgreSQL");
        let store = Store::open(&settings.database, Access::Inspect).await?;
        let count = store.backup(&self.file).await;
        store.close().await;
        println!("Copied {} conversations to {file}", count.with_context(|| format!("cannot back up to {file}"))?);
        Ok(())
    }
}

impl Copy {
    pub async fn run(self) -> Result<()> {
        ensure!(
            !is_postgres(&self.from) && is_postgres(&self.to),
            "--from takes a SQLite database, and --to a postgres:// URL"
        );
        let from = Store::open(&self.from, Access::Hold).await?;
        // An older format is copied as it is, and the columns that it lacks take their defaults. A newer one is refused.
        from.pending_migrations().await?;
        let to = Store::open(&self.to, Access::Serve).await?;
        let bar = ProgressBar::no_length()
            .with_style(ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} rows, {eta} left")?);
        let copied = store::copy(&from, &to, |done, all| {
            bar.set_length(all);
            bar.set_position(done);
        });
        let counts = copied.await;
        bar.finish_and_clear();
        tokio::join!(from.close(), to.close());
        counts?.iter().for_each(|(table, count)| println!("{count:>12}  {table}"));
        println!("Copied to {}. Row counts and column totals match.", store::describe(&self.to));
        Ok(())
    }
}
