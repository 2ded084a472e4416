//! What can go wrong with a database, sorted by what the caller can do about it.

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// It may be back soon. A statement that was stopped at its deadline ends here too.
    #[error("the database is unavailable: {0}")]
    Unavailable(String),
    #[error("the database cannot be written, most likely because its disk is full: {0}")]
    Full(String),
    /// The transaction lost a race and was rolled back; running it again is safe.
    #[error("the transaction lost a race: {0}")]
    Conflict(String),
    /// Another replica was first, and the transaction was rolled back.
    #[error("this slice of a large request has been applied already")]
    SliceGone,
    #[error("{0}")]
    Other(String),
}

/// PostgreSQL's codes have this many characters. SQLite's are shorter numbers.
const SQLSTATE_CHARS: usize = 5;

impl Error {
    fn from_sqlite(code: u32, message: String) -> Self {
        const BUSY: u32 = 5;
        const LOCKED: u32 = 6;
        const INTERRUPTED: u32 = 9;
        const IO_ERROR: u32 = 10;
        const FULL: u32 = 13;
        const CANNOT_OPEN: u32 = 14;
        // The low byte is the kind, and the rest is detail.
        match code & 0xFF {
            IO_ERROR | FULL => Self::Full(message),
            BUSY | LOCKED | CANNOT_OPEN => Self::Unavailable(message),
            INTERRUPTED => Self::Unavailable("a statement was stopped at its deadline".into()),
            _ => Self::Other(message),
        }
    }

    fn from_postgres(code: &str, message: String) -> Self {
        // A lost connection, a standby, a lack of resources, a lock, and a shutdown or a cancelled statement.
        const PASSING_CLASSES: [&str; 5] = ["08", "25", "53", "55", "57"];
        const DISK_FULL: &str = "53100";
        const SERIALIZATION_FAILURE: &str = "40001";
        const DEADLOCK: &str = "40P01";
        // A standby's answer to a read of an unlogged table.
        const NOT_SUPPORTED: &str = "0A000";
        match code {
            NOT_SUPPORTED => Self::Unavailable(message),
            DISK_FULL => Self::Full(message),
            SERIALIZATION_FAILURE | DEADLOCK => Self::Conflict(message),
            _ if PASSING_CLASSES.iter().any(|class| code.starts_with(class)) => Self::Unavailable(message),
            _ => Self::Other(message),
        }
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        match &error {
            sqlx::Error::Database(cause) => {
                let code = cause.code().unwrap_or_default();
                match code.parse() {
                    Ok(number) if code.len() < SQLSTATE_CHARS => Self::from_sqlite(number, cause.message().into()),
                    _ => Self::from_postgres(&code, cause.message().into()),
                }
            }
            sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::Protocol(_) | sqlx::Error::WorkerCrashed => {
                Self::Unavailable(error.to_string())
            }
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Other(format!("a stored document is unreadable: {error}"))
    }
}
