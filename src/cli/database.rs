//! `turnline backup` and `turnline copy`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};

use super::flags::SettingsFlags;
use super::terminal;
use crate::store::{self, Access, CopiedTable, Dialect, Store};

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
        let flags = SettingsFlags { config: self.config, database: self.database, ..SettingsFlags::default() };
        let (settings, _warnings) = flags.load()?;
        ensure!(
            Dialect::of(&settings.database) == Dialect::Sqlite,
            "backup copies SQLite databases; use pg_dump for PostgreSQL"
        );
        let store = Store::open(&settings.database, Access::Inspect).await?;
        let count = store.backup(&self.file).await;
        store.close().await;
        let count = count.with_context(|| format!("cannot back up to {file}"))?;
        terminal::print(&format!("Copied {count} conversations to {file}\n"))
    }
}

impl Copy {
    pub async fn run(self) -> Result<()> {
        ensure!(
            Dialect::of(&self.from) == Dialect::Sqlite && Dialect::of(&self.to) == Dialect::Postgres,
            "--from takes a SQLite database, and --to a postgres:// URL"
        );
        let source = Store::open(&self.from, Access::Hold).await?;
        let copied = self.copy_in_any_format(&source).await;
        source.close().await;
        let mut report = String::new();
        for CopiedTable { name, row_count } in copied? {
            report += &format!("{row_count:>12}  {name}\n");
        }
        report += &format!("Copied to {}. Row counts and column totals match.\n", store::describe(&self.to));
        terminal::print(&report)
    }

    /// An older format is migrated in a scratch file beside the source, since the source must stay as it is.
    async fn copy_in_any_format(&self, source: &Store) -> Result<Vec<CopiedTable>> {
        if source.pending_migrations().await? == 0 {
            return self.copy(source).await;
        }
        let beside = PathBuf::from(store::describe(&self.from)).with_file_name("");
        let folder = tempfile::Builder::new().prefix(".turnline-copy-").tempdir_in(beside)?;
        let path = folder.path().join("migrated.db");
        source.backup(&path).await?;
        let migrated = Store::open(path.to_str().context("the path is not valid Unicode")?, Access::Serve).await?;
        let copied = self.copy(&migrated).await;
        migrated.close().await;
        copied
    }

    async fn copy(&self, source: &Store) -> Result<Vec<CopiedTable>> {
        let target = Store::open(&self.to, Access::Serve).await?;
        let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} rows, {eta} left")?;
        let bar = ProgressBar::no_length().with_style(style);
        let copying = source.copy_to(&target, |progress| {
            bar.set_length(progress.rows_in_all);
            bar.set_position(progress.rows_done);
        });
        let copied = copying.await;
        bar.finish_and_clear();
        target.close().await;
        copied
    }
}
