//! Expiry, idle sessions, missed runs and delayed alerts. A timer only says when to look and the fold decides, so a
//! sweep is safe to repeat, or to race with another replica's.

use std::time::Duration;

use super::pace::Pace;
use crate::base::time::Instant;
use crate::domain::fold::Input;
use crate::jobs::Services;
use crate::writer::WriteError;

/// Well within the two seconds in which an expiry must be noticed.
const INTERVAL: Duration = Duration::from_millis(400);
/// Conversations in one transaction.
const STEP: usize = 200;
/// Until a conversation that could not be swept is tried again.
const DAMAGED_PAUSE_MS: i64 = 3_600_000;
/// A longer gap between two sweeps means that the machine slept, the process was paused or the database was away.
/// Runs could not report meanwhile, so none is blamed for that time.
const DOWNTIME_MS_MIN: i64 = 5000;

/// Since when the service has been able to take events without a break.
struct Uptime {
    since: Instant,
    last_seen_at: Instant,
}

impl Uptime {
    /// Notes that the database has just answered.
    fn observe(&mut self, now: Instant) -> Instant {
        // If the clock was set back, the start must not be left in the future.
        if now.ms_since(self.last_seen_at) > DOWNTIME_MS_MIN || now < self.since {
            self.since = now;
        }
        self.last_seen_at = now;
        self.since
    }
}

pub async fn run(services: Services) {
    let mut pace = Pace::new(&services, "deadlines", INTERVAL);
    let started_at = services.clock.now();
    let mut uptime = Uptime { since: started_at, last_seen_at: started_at };
    loop {
        match sweep_step(&services, |now| uptime.observe(now)).await {
            Ok(true) => pace.heartbeat.beat(),
            step => pace.rest_after(step.map(drop)).await,
        }
    }
}

/// Sweeps all that is due, for a test that moves the clock.
#[cfg(test)]
pub async fn sweep_due(services: &Services, up_since: Instant) -> Result<(), WriteError> {
    while sweep_step(services, |_| up_since).await? {}
    Ok(())
}

/// Returns whether more may be due.
async fn sweep_step(services: &Services, up_since: impl FnOnce(Instant) -> Instant) -> Result<bool, WriteError> {
    let Services { store, writer, clock, .. } = services;
    let ids = store.due_timers(clock.now(), STEP).await?;
    let up_since = up_since(clock.now());
    if ids.is_empty() {
        return Ok(false);
    }
    for damaged in writer.run_each(&ids, |_| Input::Sweep { up_since }).await? {
        store.postpone_timer(&damaged, clock.now().plus_ms(DAMAGED_PAUSE_MS)).await?;
    }
    Ok(ids.len() == STEP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uptime_starts_again_after_a_sleep_or_a_step_back() {
        let at = |seconds: i64| Instant::from_unix_ms(seconds * 1000);
        let mut uptime = Uptime { since: at(100), last_seen_at: at(100) };
        let seen = [101, 104, 108, 4000, 4001, 50, 51].map(|seconds| uptime.observe(at(seconds)));
        assert_eq!(seen, [100, 100, 100, 4000, 4000, 50, 50].map(at));
    }
}
