//! All SQL. Each query is written once; the few real differences between SQLite and PostgreSQL are asked for by name.

mod changes;
mod copy;
mod draft;
mod jobs;
mod list;
mod load;
mod open;
mod plan;
mod pool;
mod reads;
mod sql;
mod statement;
mod summaries;
#[cfg(test)]
pub mod testing;
mod turns;
mod upkeep;

use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{AtomicI64, Ordering};

pub use changes::Change;
pub use copy::copy;
pub use draft::{Draft, Transaction};
pub use jobs::{Claimed, JobFilter, JobRecord, Usage};
pub use list::{Filter, Position};
pub use open::{Access, describe};
pub use reads::StoredMessage;
use sql::{Connection, Handle};
use sqlx::PgPool;
pub use summaries::SummaryFilter;
pub use turns::TurnRecord;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// It may be back soon.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    #[error("the database cannot be written, most likely because its disk is full: {0}")]
    Full(String),
    /// The transaction lost a race and was rolled back; running it again is safe.
    #[error("the transaction lost a race: {0}")]
    Conflict(String),
    #[error("{0}")]
    Other(String),
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        use sqlx::Error as Sqlx;
        let message = error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().into());
        let code = error.as_database_error().and_then(|error| error.code()).unwrap_or_default();
        // SQLite's codes are numbers whose low byte is the kind; PostgreSQL's have five characters.
        let sqlite = code.parse::<u32>().ok().filter(|_| code.len() < 5).map(|code| code & 0xFF);
        match (&error, sqlite, &*code) {
            (Sqlx::Io(_) | Sqlx::Tls(_) | Sqlx::PoolTimedOut | Sqlx::PoolClosed | Sqlx::Protocol(_), ..) => {
                Self::Unavailable(message)
            }
            (_, Some(10 | 13), _) | (.., "53100") => Self::Full(message),
            (_, Some(5 | 6 | 14), _) => Self::Unavailable(message),
            (.., "40001" | "40P01") => Self::Conflict(message),
            (_, None, code) if ["08", "25", "53", "55", "57"].iter().any(|class| code.starts_with(class)) => {
                Self::Unavailable(message)
            }
            _ => Self::Other(message),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Other(format!("a stored document is unreadable: {error}"))
    }
}

pub struct Store {
    backend: Backend,
    /// Tells this database from every other, copies included.
    pub epoch: String,
    /// The latest version that this process committed or read.
    version: AtomicI64,
    /// On SQLite, the latest version given out. Those of a commit that fails are never used again.
    issued: AtomicI64,
}

enum Backend {
    Sqlite { writer: pool::Pool, loader: pool::Pool, readers: pool::Pool, wal: upkeep::Wal, _lock: Option<File> },
    Postgres { writer: PgPool, readers: PgPool },
}

/// One page of a list, and whether more follows.
pub struct Page<T> {
    pub items: Vec<T>,
    pub more: bool,
}

impl<T> Page<T> {
    /// Takes the result of a query that asked for one more than `limit`.
    fn of(mut items: Vec<T>, limit: usize) -> Self {
        let more = items.len() > limit;
        items.truncate(limit);
        Self { items, more }
    }
}

impl Store {
    /// Whether other processes write to the database too.
    pub fn is_shared(&self) -> bool {
        matches!(self.backend, Backend::Postgres { .. })
    }

    async fn reader(&self) -> Result<Connection> {
        Ok(Connection::new(match &self.backend {
            Backend::Sqlite { readers, .. } => Handle::Sqlite(readers.acquire().await?),
            Backend::Postgres { readers, .. } => Handle::Postgres(readers.acquire().await?),
        }))
    }

    async fn writer(&self) -> Result<Connection> {
        Ok(Connection::new(match &self.backend {
            Backend::Sqlite { writer, .. } => Handle::Sqlite(writer.acquire().await?),
            Backend::Postgres { writer, .. } => Handle::Postgres(writer.acquire().await?),
        }))
    }

    async fn begin(&self) -> Result<Connection> {
        let mut connection = self.writer().await?;
        connection.begin().await?;
        Ok(connection)
    }

    /// `version` is the highest that the transaction gave out.
    async fn commit(&self, mut connection: Connection, version: Option<i64>) -> Result<()> {
        connection.commit().await?;
        self.version.fetch_max(version.unwrap_or(0), Ordering::Release);
        if let Backend::Sqlite { wal, .. } = &self.backend {
            wal.keep_bounded(&mut connection).await;
        }
        Ok(())
    }

    pub async fn close(&self) {
        match &self.backend {
            Backend::Sqlite { writer, loader, readers, .. } => {
                readers.close().await;
                loader.close().await;
                writer.close().await;
            }
            Backend::Postgres { writer, readers } => drop(tokio::join!(writer.close(), readers.close())),
        }
    }
}

/// A file beside the database, such as its `-wal`.
fn sibling(path: &std::path::Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
