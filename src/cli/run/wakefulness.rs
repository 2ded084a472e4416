//! Notices when the runner itself did not run: a suspended laptop, a frozen container or a stopped process.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::time::Duration;

use crate::base::time::{Clock, Instant};

/// The start of a sleep is known to within this.
const LOOK_INTERVAL_MAX: Duration = Duration::from_secs(1);
/// They are all sent again with the end. Further sleeps are joined to the last, which only lowers a lower bound.
const SLEEPS_MAX: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sleep {
    pub from: Instant,
    pub to: Instant,
}

/// The runner's source of time. It reads the wall clock, since the monotonic one stands still in a suspended machine.
pub struct Wakefulness {
    clock: Clock,
    ttl: Duration,
    last_look: Cell<Instant>,
    sleeps: RefCell<Vec<Sleep>>,
}

impl Wakefulness {
    pub fn new(clock: Clock, ttl: Duration) -> Self {
        Self { last_look: Cell::new(clock.now()), clock, ttl, sleeps: RefCell::default() }
    }

    /// The time, which never goes back. A gap of more than the TTL since the last call is noted as a sleep.
    pub fn now(&self) -> Instant {
        let from = self.last_look.get();
        let to = self.clock.now().max(from);
        if to.ms_since(from) as u128 > self.ttl.as_millis() {
            let mut sleeps = self.sleeps.borrow_mut();
            match sleeps.get_mut(SLEEPS_MAX - 1) {
                Some(last) => last.to = to,
                None => sleeps.push(Sleep { from, to }),
            }
        }
        self.last_look.set(to);
        to
    }

    pub fn sleeps(&self) -> Vec<Sleep> {
        self.sleeps.borrow().clone()
    }

    /// Looks at the clock for as long as it is polled, so that a quiet run is not taken for a sleep.
    pub async fn keep_looking(&self) -> Infallible {
        loop {
            self.now();
            tokio::time::sleep(LOOK_INTERVAL_MAX.min(self.ttl / 4)).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_gap_past_the_ttl_is_a_sleep() {
        let at = Instant::from_unix_ms;
        let clock = Clock::stopped_at(at(0));
        let wakefulness = Wakefulness::new(clock.clone(), Duration::from_secs(90));
        for step_ms in [90_000, 90_001, 1000, -5000] {
            clock.advance_ms(step_ms);
            wakefulness.now();
        }
        assert_eq!(wakefulness.sleeps(), [Sleep { from: at(90_000), to: at(180_001) }]);
        assert_eq!(wakefulness.now(), at(181_001));
    }
}
