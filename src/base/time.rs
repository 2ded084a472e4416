//! Instants, and the clock that the service reads them from.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A point in time. It is stored as milliseconds since the epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Instant(i64);

impl Instant {
    /// Later than every deadline.
    pub const NEVER: Self = Self(i64::MAX);

    pub const fn from_unix_ms(unix_ms: i64) -> Self {
        Self(unix_ms)
    }

    pub const fn unix_ms(self) -> i64 {
        self.0
    }

    pub const fn plus_ms(self, duration_ms: i64) -> Self {
        Self(self.0.saturating_add(duration_ms))
    }

    /// Negative if `earlier` is in fact later.
    pub const fn ms_since(self, earlier: Self) -> i64 {
        self.0.saturating_sub(earlier.0)
    }

    /// The same time for calendars and printing.
    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or(Timestamp::MAX)
    }
}

impl From<Timestamp> for Instant {
    fn from(timestamp: Timestamp) -> Self {
        Self(timestamp.as_millisecond())
    }
}

/// Where the service gets the time. The default follows the system; a test uses one that it moves by hand.
#[derive(Clone, Debug, Default)]
pub struct Clock {
    stopped_at_ms: Option<Arc<AtomicI64>>,
}

impl Clock {
    pub fn now(&self) -> Instant {
        match &self.stopped_at_ms {
            Some(stopped_at_ms) => Instant(stopped_at_ms.load(Ordering::Relaxed)),
            None => Timestamp::now().into(),
        }
    }

    #[cfg(test)]
    pub fn stopped_at(at: Instant) -> Self {
        Self { stopped_at_ms: Some(Arc::new(AtomicI64::new(at.0))) }
    }

    /// Moves a stopped clock and all its clones. A negative step moves it back.
    #[cfg(test)]
    pub fn advance_ms(&self, step_ms: i64) {
        self.stopped_at_ms.as_ref().expect("only a stopped clock can be moved").fetch_add(step_ms, Ordering::Relaxed);
    }
}

/// A setting's period in milliseconds, or `None` for the zero that turns it off.
pub fn period_ms(seconds: f64) -> Option<i64> {
    (seconds > 0.0).then(|| (seconds * 1000.0).ceil() as i64)
}

/// A retention period in milliseconds, or `None` for the zero that keeps for ever.
pub fn days_ms(days: f64) -> Option<i64> {
    period_ms(days * 86_400.0)
}
