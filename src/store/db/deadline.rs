//! How long a statement may take, and how each database is held to that.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::error::{Error, Result};

/// A read that takes longer is stopped, and its request gets a 503. A longer one would also keep SQLite's log growing.
pub const READ_DEADLINE: Duration = Duration::from_secs(5);
/// A writing statement that takes longer is stopped, and its transaction is rolled back.
pub const WRITE_DEADLINE: Duration = Duration::from_secs(10);
/// PostgreSQL stops a statement itself. If even that news is this late, the connection is taken for dead.
pub const SILENCE_GRACE: Duration = Duration::from_secs(1);

/// When a SQLite connection's thread must give up its statement. The thread looks at it as it works.
#[derive(Clone, Default)]
pub struct Alarm(Arc<Mutex<Option<Instant>>>);

impl Alarm {
    pub fn set(&self, limit: Option<Duration>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = limit.map(|limit| Instant::now() + limit);
    }

    pub fn has_rung(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|at| Instant::now() >= at)
    }
}

/// Waits for a server's answer, for ever if there is no limit.
pub async fn answer_within<T>(limit: Option<Duration>, answer: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let Some(limit) = limit else { return Ok(answer.await?) };
    match tokio::time::timeout(limit, answer).await {
        Ok(answer) => Ok(answer?),
        Err(_) => Err(Error::Unavailable(format!("the server did not answer within {} s", limit.as_secs()))),
    }
}
