//! A pool of connections to either database.
//!
//! sqlx's own pool pings each connection that comes back, with no deadline. On SQLite that trip to the connection's
//! thread would stand between any two commits, and on PostgreSQL a silent connection would keep its place for ever.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use sqlx::postgres::PgConnectOptions;
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, Connection as _, PgConnection, SqliteConnection};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use super::deadline::{Alarm, READ_DEADLINE, WRITE_DEADLINE, answer_within};
use super::error::{Error, Result};

/// How long a request waits for a free connection before it gets a 503.
const QUEUE_WAIT_MAX: Duration = Duration::from_secs(10);
/// How long PostgreSQL may take to accept a connection, or to answer a ping.
const CONNECT_WAIT_MAX: Duration = Duration::from_secs(3);
/// A PostgreSQL connection that rested for longer is pinged first, because the server may have restarted meanwhile.
const TRUSTED_REST: Duration = Duration::from_millis(50);
/// SQLite looks at the alarm after this many steps of a statement, which take well under a millisecond.
const ALARM_STEPS: i32 = 4000;

/// Every query here has an index to use. Left alone, the planner keeps the plan it chose while a table was empty.
/// These are set after connecting, because PgBouncer refuses them as parameters of the connection.
const POSTGRES_SESSION: &str = "SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; \
    SET jit = off; SET idle_in_transaction_session_timeout = '30s'; SET client_min_messages = warning";

pub enum Target {
    Sqlite(Box<SqliteConnectOptions>),
    Postgres(Box<PgConnectOptions>),
}

pub enum Driver {
    Sqlite { connection: SqliteConnection, alarm: Alarm },
    Postgres(PgConnection),
}

struct Resting {
    driver: Driver,
    since: Instant,
}

pub struct Pool {
    target: Target,
    size: u32,
    /// How long each statement may take.
    pub deadline: Duration,
    pub writes: bool,
    places: Arc<Semaphore>,
    resting: Mutex<Vec<Resting>>,
}

/// The right to hold one of a pool's connections.
pub struct Place {
    pub pool: Arc<Pool>,
    _permit: OwnedSemaphorePermit,
}

impl Pool {
    /// Connections are opened as they are needed.
    pub fn for_reading(target: Target, size: u32) -> Arc<Self> {
        let places = Arc::new(Semaphore::new(size as usize));
        Arc::new(Self { target, size, deadline: READ_DEADLINE, writes: false, places, resting: Mutex::default() })
    }

    pub fn for_writing(target: Target, size: u32) -> Arc<Self> {
        let places = Arc::new(Semaphore::new(size as usize));
        Arc::new(Self { target, size, deadline: WRITE_DEADLINE, writes: true, places, resting: Mutex::default() })
    }

    /// Callers are served in the order they came.
    pub async fn acquire(self: &Arc<Self>) -> Result<(Driver, Place)> {
        let permit = match tokio::time::timeout(QUEUE_WAIT_MAX, self.places.clone().acquire_owned()).await {
            Ok(Ok(permit)) => permit,
            Ok(Err(_)) => return Err(Error::Unavailable("it is being closed".into())),
            Err(_) => return Err(Error::Unavailable("every connection to it is busy".into())),
        };
        let driver = match self.reuse().await {
            Some(driver) => driver,
            None => self.connect().await?,
        };
        Ok((driver, Place { pool: self.clone(), _permit: permit }))
    }

    pub fn release(&self, driver: Driver) {
        self.resting().push(Resting { driver, since: Instant::now() });
    }

    /// Waits for every connection to come back. Nobody gets one until the result is dropped.
    pub async fn hold_all(&self) -> Option<SemaphorePermit<'_>> {
        self.places.acquire_many(self.size).await.ok()
    }

    /// Waits for every connection to come back, and closes it.
    pub async fn close(&self) {
        let _all = self.hold_all().await;
        self.places.close();
        let resting = std::mem::take(&mut *self.resting());
        for Resting { driver, .. } in resting {
            // Whatever was committed is on disk already, so a failure here loses nothing.
            let _ = match driver {
                Driver::Sqlite { connection, .. } => answer_within(None, connection.close()).await,
                Driver::Postgres(connection) => answer_within(Some(CONNECT_WAIT_MAX), connection.close()).await,
            };
        }
    }

    async fn reuse(&self) -> Option<Driver> {
        let Resting { mut driver, since } = self.resting().pop()?;
        if let Driver::Postgres(connection) = &mut driver
            && since.elapsed() > TRUSTED_REST
            && answer_within(Some(CONNECT_WAIT_MAX), connection.ping()).await.is_err()
        {
            // What broke one has most likely broken the rest, and trying each would take as long again.
            self.resting().clear();
            return None;
        }
        Some(driver)
    }

    async fn connect(&self) -> Result<Driver> {
        match &self.target {
            Target::Sqlite(options) => {
                let mut connection = options.connect().await?;
                let alarm = Alarm::default();
                let watched = alarm.clone();
                connection.lock_handle().await?.set_progress_handler(ALARM_STEPS, move || !watched.has_rung());
                Ok(Driver::Sqlite { connection, alarm })
            }
            Target::Postgres(options) => {
                let mut connection = answer_within(Some(CONNECT_WAIT_MAX), options.connect()).await?;
                let session = format!("{POSTGRES_SESSION}; SET statement_timeout = {}", self.deadline.as_millis());
                let setup = sqlx::Executor::execute(&mut connection, sqlx::AssertSqlSafe(session));
                answer_within(Some(CONNECT_WAIT_MAX), setup).await?;
                Ok(Driver::Postgres(connection))
            }
        }
    }

    fn resting(&self) -> MutexGuard<'_, Vec<Resting>> {
        self.resting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
