//! Opens, locks, tunes and migrates a SQLite file.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use sqlx::migrate::Migrator;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection as _, Executor, SqliteConnection};

use super::connection::Connection;
use super::error::Error;
use super::pool::{Pool, Target};
use super::pools::{Access, Pools, SLOW_READERS, WRITER_STATEMENTS, explain};
use super::wal::{READERS_PATIENCE, WAL_BYTES_MAX, Wal};

pub static MIGRATOR: Migrator = sqlx::migrate!("migrations/sqlite");

/// Each is a thread and a page cache.
const READERS: u32 = 4;
/// Of a new file. An event dirties a few scattered pages, and a commit writes each whole; a row still fits in one.
const PAGE_BYTES: u64 = 2048;
/// The writer's page cache. A miss costs only a read from the system's cache, so twice this gains little.
const WRITER_CACHE_KIB: u64 = 4096;
const READER_CACHE_KIB: u64 = 2000;
/// Every commit empties the caches of the other connections, and the loader reads only once between two commits.
const LOADER_CACHE_KIB: u64 = 128;

pub fn path(database: &str) -> Result<PathBuf> {
    let path = if database.starts_with("sqlite:") {
        SqliteConnectOptions::from_str(database)?.get_filename().to_owned()
    } else if let Some((scheme, _)) = database.split_once("://") {
        bail!("{scheme}:// is not supported; give a path, sqlite://… or postgres://…");
    } else {
        database.into()
    };
    let is_in_memory = database.contains(":memory:") || database.contains("mode=memory");
    ensure!(!is_in_memory, "give a file; `turnline demo` needs none");
    // Two names for one file must lead to one lock.
    Ok(path.canonicalize().or_else(|_| std::path::absolute(path))?)
}

pub async fn open(database: &str, access: Access) -> Result<Pools> {
    let path = path(database)?;
    ensure!(!path.is_dir(), "it is a directory; name a file in it");
    ensure!(access == Access::Serve || path.exists(), "there is no such file");
    let lock = if access == Access::Inspect { None } else { Some(lock(&path)?) };
    let options = SqliteConnectOptions::new().filename(&path).row_buffer_size(512).disable_statement_logging();
    let writing = options
        .clone()
        .create_if_missing(access == Access::Serve)
        .statement_cache_capacity(WRITER_STATEMENTS)
        .pragma("synchronous", "FULL")
        .pragma("temp_store", "MEMORY")
        // Overwrites what is deleted, so that erased text cannot be read from the file's free space.
        .pragma("secure_delete", "ON")
        .pragma("page_size", PAGE_BYTES.to_string())
        .pragma("cache_size", format!("-{WRITER_CACHE_KIB}"))
        .pragma("wal_autocheckpoint", "0")
        .pragma("journal_size_limit", WAL_BYTES_MAX.to_string());
    if access == Access::Serve {
        migrate(&writing).await?;
    }
    let reading = |size, cache_kib: u64| {
        let options = options.clone().read_only(true).pragma("cache_size", format!("-{cache_kib}"));
        Pool::for_reading(Target::Sqlite(options.into()), size)
    };
    let copying = options.clone().pragma("synchronous", "FULL").busy_timeout(READERS_PATIENCE);
    let wal = Wal {
        path: sibling(&path, "-wal"),
        database: Arc::new(File::options().read(true).write(access == Access::Serve).open(&path)?),
        copiers: Pool::for_writing(Target::Sqlite(copying.into()), 1),
        writers: Pool::for_writing(Target::Sqlite(writing.into()), 1),
        slow_readers: reading(SLOW_READERS, READER_CACHE_KIB),
        reusing: Arc::default(),
    };
    let pools = Pools {
        writers: wal.writers.clone(),
        loaders: reading(1, LOADER_CACHE_KIB),
        readers: reading(READERS, READER_CACHE_KIB),
        slow_readers: wal.slow_readers.clone(),
        probes: reading(1, LOADER_CACHE_KIB),
        wal: Some(Arc::new(wal)),
        _lock: lock,
    };
    // A file that cannot be read must fail the start, and not the first request.
    Connection::from_pool(&pools.writers).await?;
    Connection::from_pool(&pools.readers).await?;
    Ok(pools)
}

async fn migrate(options: &SqliteConnectOptions) -> Result<()> {
    let mut connection = options.connect().await.map_err(Error::from)?;
    let foreign = "SELECT count(*) > 0 AND sum(name = '_sqlx_migrations') = 0 FROM sqlite_schema";
    let is_foreign: bool = sqlx::query_scalar(foreign).fetch_one(&mut connection).await.map_err(Error::from)?;
    ensure!(!is_foreign, "it holds another program's tables");
    // The first only takes effect in an empty file, and must come before the second writes to it.
    connection.execute("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL").await.map_err(Error::from)?;
    if predates_secure_deletion(&mut connection).await.map_err(Error::from)? {
        tracing::info!("rewriting the database file for its new format");
        // The rewrite goes through a temporary file, which would otherwise be held in memory.
        let rewrite = connection.execute("PRAGMA temp_store = FILE; VACUUM").await;
        if let Err(error) = rewrite {
            tracing::warn!(%error, "text that was deleted before this upgrade may stay in the file's free space");
        }
        connection.execute("PRAGMA temp_store = MEMORY").await.map_err(Error::from)?;
    }
    MIGRATOR.run_direct(None, &mut connection, false).await.map_err(explain)?;
    Ok(connection.close().await?)
}

/// Formats 1 and 2 left copies of texts in free space, where no later deletion would reach them.
async fn predates_secure_deletion(connection: &mut SqliteConnection) -> sqlx::Result<bool> {
    let select = "SELECT count(*) > 0 FROM pragma_table_info('conversations') WHERE name = 'ledger_json'";
    sqlx::query_scalar(select).fetch_one(connection).await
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

/// A file beside the database, such as its `-wal`.
fn sibling(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
