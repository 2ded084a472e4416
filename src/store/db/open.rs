//! Connects, migrates, and explains why either failed.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection};

use super::pool::Pool;
use super::sql::values;
use super::upkeep::{WAL_CHECKPOINT_BYTES, WAL_KEPT_BYTES, Wal};
use super::{Backend, Store, sibling};
use crate::config::is_postgres;

static SQLITE: Migrator = sqlx::migrate!("migrations/sqlite");
static POSTGRES: Migrator = sqlx::migrate!("migrations/postgres");

/// Each is a thread and a page cache.
const SQLITE_READERS: u32 = 4;
/// Of a new file. An event dirties a few scattered pages, and a commit writes each whole; a row still fits in one.
const PAGE_BYTES: u64 = 2048;
const POSTGRES_READERS: u32 = 8;
/// Two for the writer, the rest for claims, usage and upkeep.
const POSTGRES_WRITERS: u32 = 4;
/// How long a request waits for PostgreSQL to answer before it gets a 503.
const POSTGRES_PATIENCE: Duration = Duration::from_secs(3);
/// The writer has a statement for each table and row count.
const WRITER_STATEMENTS: usize = 512;

/// Every query here has an index to use. Left alone, the planner keeps the plan it chose while a table was empty.
const POSTGRES_SESSION: &str = "SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; \
    SET jit = off; SET idle_in_transaction_session_timeout = '30s'; SET client_min_messages = warning";

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Creates and migrates the database, and on SQLite keeps other servers out.
    Serve,
    /// Leaves it as it is, and on SQLite keeps servers out.
    Hold,
    /// Leaves it as it is, beside a server that may be running.
    Inspect,
}

/// The database for people to read: a full path, or a URL without its password.
pub fn describe(database: &str) -> String {
    match reqwest::Url::parse(database) {
        Ok(url) if is_postgres(database) => {
            let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
            format!("postgres://{}{port}{}", url.host_str().unwrap_or_default(), url.path())
        }
        _ if is_postgres(database) => "postgres://…".into(),
        _ => sqlite_path(database).map_or_else(|_| "…".into(), |path| path.display().to_string()),
    }
}

fn sqlite_path(database: &str) -> Result<PathBuf> {
    let path = match (database.strip_prefix("sqlite:"), database.split_once("://")) {
        (Some(_), _) => SqliteConnectOptions::from_str(database)?.get_filename().to_owned(),
        (None, Some((scheme, _))) => bail!("{scheme}:// is not supported; give a path, sqlite://… or postgres://…"),
        (None, None) => database.into(),
    };
    ensure!(
        !database.contains(":memory:") && !database.contains("mode=memory"),
        "give a file; `turnline demo` needs none"
    );
    // Two names for one file must lead to one lock.
    Ok(path.canonicalize().or_else(|_| std::path::absolute(path))?)
}

impl Store {
    pub async fn open(database: &str, access: Access) -> Result<Self> {
        let opening = async {
            let backend = if is_postgres(database) {
                postgres(database, access).await?
            } else {
                sqlite(database, access).await?
            };
            let mut store = Self { backend, epoch: String::new(), version: 0.into(), issued: 0.into() };
            if access == Access::Serve {
                store.identify().await?;
            }
            anyhow::Ok(store)
        };
        opening.await.with_context(|| format!("cannot open the database {} (setting database)", describe(database)))
    }

    async fn identify(&mut self) -> Result<()> {
        let mut connection = self.writer().await?;
        connection
            .execute("UPDATE meta SET epoch = ? WHERE epoch = ''", values![format!("{:08x}", getrandom::u32()?)])
            .await?;
        // A restored dump keeps the epoch, but its tables get new object ids.
        let epoch = if self.is_shared() { "epoch || to_hex('meta'::regclass::oid::bigint)" } else { "epoch" };
        let rows = connection.fetch(format!("SELECT {epoch}, version FROM meta"), vec![]).await?;
        let row = rows.first().context("its meta table is empty")?;
        (self.epoch, self.version, self.issued) = (row.text(0)?.into(), row.int(1)?.into(), row.int(1)?.into());
        Ok(())
    }

    /// How many migrations a server would apply. Fails for a database that this release cannot use.
    pub async fn pending_migrations(&self) -> Result<usize> {
        let mut connection = self.reader().await?;
        let (migrator, exists) = match self.is_shared() {
            true => (&POSTGRES, "SELECT count(to_regclass('_sqlx_migrations'))"),
            false => (&SQLITE, "SELECT count(*) FROM sqlite_schema WHERE name = '_sqlx_migrations'"),
        };
        let applied = match connection.int(exists, vec![]).await? {
            0 => 0,
            _ => connection.int("SELECT COALESCE(max(version), 0) FROM _sqlx_migrations", vec![]).await?,
        };
        if applied > 0 && !migrator.version_exists(applied) {
            return Err(explain(MigrateError::VersionMissing(applied)));
        }
        Ok(migrator.iter().filter(|migration| migration.version > applied).count())
    }
}

async fn sqlite(database: &str, access: Access) -> Result<Backend> {
    let path = sqlite_path(database)?;
    ensure!(!path.is_dir(), "it is a directory; name a file in it");
    ensure!(access == Access::Serve || path.exists(), "there is no such file");
    let lock = (access != Access::Inspect).then(|| lock(&path)).transpose()?;
    let options = SqliteConnectOptions::new().filename(&path).row_buffer_size(512).disable_statement_logging();
    let writing = options
        .clone()
        .create_if_missing(access == Access::Serve)
        .statement_cache_capacity(WRITER_STATEMENTS)
        .pragma("synchronous", "FULL")
        .pragma("temp_store", "MEMORY")
        .pragma("page_size", PAGE_BYTES.to_string())
        .pragma("wal_autocheckpoint", (WAL_CHECKPOINT_BYTES / PAGE_BYTES).to_string())
        .pragma("journal_size_limit", WAL_KEPT_BYTES.to_string());
    let writer = Pool::new(writing, 1);
    let mut first = writer.acquire().await?;
    if access == Access::Serve {
        let foreign = "SELECT count(*) > 0 AND sum(name = '_sqlx_migrations') = 0 FROM sqlite_schema";
        let is_foreign: bool = sqlx::query_scalar(foreign).fetch_one(&mut *first).await.map_err(super::Error::from)?;
        ensure!(!is_foreign, "it holds another program's tables");
        // The first only takes effect in an empty file, and must come before the second writes to it.
        let setup = sqlx::raw_sql("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
        setup.execute(&mut *first).await.map_err(super::Error::from)?;
        SQLITE.run_direct(None, &mut *first, false).await.map_err(explain)?;
    }
    let reading = options.read_only(true);
    let (loader, readers) = (Pool::new(reading.clone(), 1), Pool::new(reading, SQLITE_READERS));
    // So that a file that cannot be read fails the start, and not the first request.
    drop(readers.acquire().await?);
    Ok(Backend::Sqlite { writer, loader, readers, wal: Wal::new(sibling(&path, "-wal")), _lock: lock })
}

/// The lock is on a file of its own, because closing any handle to the database would drop SQLite's locks on it.
fn lock(path: &Path) -> Result<File> {
    let directory = path.parent().unwrap_or(path);
    let file =
        File::create(sibling(path, ".lock")).with_context(|| format!("cannot write in {}", directory.display()))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => bail!("another turnline is using it; several servers need PostgreSQL"),
        Err(TryLockError::Error(error)) => Err(error).context("cannot lock it"),
    }
}

async fn postgres(database: &str, access: Access) -> Result<Backend> {
    let options = PgConnectOptions::from_str(database)?.application_name("turnline").disable_statement_logging();
    // A pool would hide the cause behind its own timeout.
    let first = tokio::time::timeout(4 * POSTGRES_PATIENCE, options.connect()).await;
    let mut first = first.context("the server does not answer")?.map_err(super::Error::from)?;
    if access == Access::Serve {
        // The migrator takes a lock, so replicas that start together migrate once.
        POSTGRES.run_direct(None, &mut first, false).await.map_err(explain)?;
    }
    first.close().await?;
    let pool = |size, options| {
        let pool = PgPoolOptions::new().max_connections(size).acquire_timeout(POSTGRES_PATIENCE);
        let pool = pool.after_connect(|connection, _| {
            Box::pin(async move { sqlx::Executor::execute(connection, POSTGRES_SESSION).await.map(drop) })
        });
        pool.connect_lazy_with(options)
    };
    let writer = pool(POSTGRES_WRITERS, options.clone().statement_cache_capacity(WRITER_STATEMENTS));
    Ok(Backend::Postgres { writer, readers: pool(POSTGRES_READERS, options) })
}

fn explain(error: MigrateError) -> anyhow::Error {
    match error {
        MigrateError::VersionMissing(version) => {
            anyhow!("it was written by a newer turnline (format {version}); upgrade, or restore a backup")
        }
        MigrateError::VersionMismatch(_) => anyhow!("it was migrated by another program"),
        other => anyhow!("cannot migrate it: {other}"),
    }
}
