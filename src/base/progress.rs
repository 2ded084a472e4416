//! Tells whether the background loops still get their work done.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

#[derive(Clone, Default)]
pub struct Progress {
    loops: Arc<Mutex<Vec<Pulse>>>,
}

/// One loop's sign of life.
#[derive(Clone)]
pub struct Pulse {
    name: &'static str,
    patience: Duration,
    last_beat: Arc<Mutex<Instant>>,
}

impl Progress {
    /// The loop counts as stalled whenever it has not beaten for `patience`, and so also once it has died.
    pub fn watch(&self, name: &'static str, patience: Duration) -> Pulse {
        let pulse = Pulse { name, patience, last_beat: Arc::new(Mutex::new(Instant::now())) };
        self.loops.lock().unwrap_or_else(PoisonError::into_inner).push(pulse.clone());
        pulse
    }

    /// The names of the loops that have stalled.
    pub fn stalled(&self) -> Vec<&'static str> {
        let loops = self.loops.lock().unwrap_or_else(PoisonError::into_inner);
        loops.iter().filter(|pulse| pulse.is_overdue()).map(|pulse| pulse.name).collect()
    }
}

impl Pulse {
    /// Call it after each round that succeeded, also one that found nothing to do.
    pub fn beat(&self) {
        *self.last_beat.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now();
    }

    fn is_overdue(&self) -> bool {
        self.last_beat.lock().unwrap_or_else(PoisonError::into_inner).elapsed() > self.patience
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_loop_is_stalled_until_it_beats_again() {
        let progress = Progress::default();
        let pulse = progress.watch("sweep", Duration::from_secs(30));
        tokio::time::advance(Duration::from_secs(31)).await;
        assert_eq!(progress.stalled(), ["sweep"]);
        pulse.beat();
        assert!(progress.stalled().is_empty());
    }
}
