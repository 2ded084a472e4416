//! SQLite connections, lent out one caller at a time.
//!
//! sqlx's pool pings a connection whenever it comes back. That is a trip to the connection's thread, which costs as
//! much as a small query and would stand between any two commits.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection, SqliteConnection};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Result;

/// How long a request waits for a connection before it gets a 503.
const PATIENCE: Duration = Duration::from_secs(30);

type Idle = Arc<Mutex<Vec<SqliteConnection>>>;

pub struct Pool {
    options: Box<SqliteConnectOptions>,
    size: u32,
    places: Arc<Semaphore>,
    idle: Idle,
}

pub struct Lease {
    /// Taken only by `drop`.
    connection: Option<SqliteConnection>,
    /// `None` if it is not to be used again.
    home: Option<Idle>,
    _place: OwnedSemaphorePermit,
}

fn pop(idle: &Idle) -> Option<SqliteConnection> {
    idle.lock().unwrap_or_else(PoisonError::into_inner).pop()
}

impl Pool {
    /// Connections are opened as they are needed.
    pub fn new(options: SqliteConnectOptions, size: u32) -> Self {
        Self { options: options.into(), size, places: Semaphore::new(size as usize).into(), idle: Idle::default() }
    }

    /// Callers are served in the order they came.
    pub async fn acquire(&self) -> Result<Lease> {
        let place = tokio::time::timeout(PATIENCE, self.places.clone().acquire_owned()).await;
        let place = place.map_err(|_| sqlx::Error::PoolTimedOut)?.map_err(|_| sqlx::Error::PoolClosed)?;
        let connection = match pop(&self.idle) {
            Some(connection) => connection,
            None => self.options.connect().await?,
        };
        Ok(Lease { connection: Some(connection), home: Some(self.idle.clone()), _place: place })
    }

    /// Waits for every connection to come back, and closes it.
    pub async fn close(&self) {
        let _all = self.places.acquire_many(self.size).await;
        self.places.close();
        while let Some(connection) = pop(&self.idle) {
            // Whatever was committed is on disk already.
            let _ = connection.close().await;
        }
    }
}

impl Lease {
    pub fn close_on_drop(&mut self) {
        self.home = None;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(home) = &self.home {
            home.lock().unwrap_or_else(PoisonError::into_inner).extend(self.connection.take());
        }
    }
}

impl Deref for Lease {
    type Target = SqliteConnection;

    fn deref(&self) -> &SqliteConnection {
        self.connection.as_ref().expect("a lease holds its connection until it is dropped")
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut SqliteConnection {
        self.connection.as_mut().expect("a lease holds its connection until it is dropped")
    }
}
