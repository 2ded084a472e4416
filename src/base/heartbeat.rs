//! Tells whether the background loops are still getting their work done.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How long a loop may go without a success. A statement that meets its deadline is tried again well within this.
const PATIENCE: Duration = Duration::from_secs(20);

/// The heartbeats of all loops. Clones share them.
#[derive(Clone, Default)]
pub struct Heartbeats(Arc<Mutex<Vec<Heartbeat>>>);

/// One loop's sign of life. A loop that has died, hangs or keeps failing stops giving it.
#[derive(Clone)]
pub struct Heartbeat {
    name: Arc<str>,
    /// `None` once the loop has finished its work.
    due_at: Arc<Mutex<Option<Instant>>>,
}

impl Heartbeats {
    pub fn register(&self, name: &str) -> Heartbeat {
        let heartbeat = Heartbeat { name: name.into(), due_at: Arc::default() };
        heartbeat.beat();
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(heartbeat.clone());
        heartbeat
    }

    /// The names of the loops that are overdue.
    pub fn stalled(&self) -> Vec<String> {
        self.stalled_at(Instant::now())
    }

    fn stalled_at(&self, now: Instant) -> Vec<String> {
        let mut names = Vec::new();
        for heartbeat in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            if heartbeat.due_at.lock().unwrap_or_else(PoisonError::into_inner).is_some_and(|due_at| due_at < now) {
                names.push(heartbeat.name.to_string());
            }
        }
        names
    }
}

impl Heartbeat {
    pub fn beat(&self) {
        self.beat_before_pause(Duration::ZERO);
    }

    /// Makes it overdue at once.
    #[cfg(test)]
    pub fn miss(&self) {
        *self.due_at.lock().unwrap() = Some(Instant::now() - Duration::from_millis(1));
    }

    /// For a loop that is about to sleep for long.
    pub fn beat_before_pause(&self, pause: Duration) {
        *self.due_at.lock().unwrap_or_else(PoisonError::into_inner) = Some(Instant::now() + pause + PATIENCE);
    }

    pub fn finish(&self) {
        *self.due_at.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silent_loop_is_named_unless_it_said_that_it_would_sleep() {
        let heartbeats = Heartbeats::default();
        heartbeats.register("deadlines").beat();
        heartbeats.register("retention").beat_before_pause(PATIENCE * 100);
        heartbeats.register("search index").finish();
        assert!(heartbeats.stalled().is_empty());
        assert_eq!(heartbeats.stalled_at(Instant::now() + PATIENCE * 2), ["deadlines"]);
    }
}
