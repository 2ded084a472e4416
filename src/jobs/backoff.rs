//! How long a job waits between attempts.

use std::time::Duration;

/// Keeps a base of zero from retrying without a pause for ever.
const BASE_SECONDS_MIN: f64 = 0.001;

/// Doubles with each attempt, up to about `longest`. The jitter keeps jobs that failed together from coming back
/// together. A server that asks for a longer wait gets it.
pub fn wait_ms(base_seconds: f64, attempts: i64, longest: Duration, retry_after: Option<Duration>) -> i64 {
    let doublings = attempts.clamp(1, 64) as i32 - 1;
    let seconds = (base_seconds.max(BASE_SECONDS_MIN) * 2_f64.powi(doublings)).min(longest.as_secs_f64());
    let jittered = Duration::from_secs_f64(seconds * (0.75 + fastrand::f64() / 2.0));
    jittered.max(retry_after.unwrap_or_default()).as_millis() as i64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_doubles_up_to_its_bound_and_yields_to_the_server() {
        let minute = Duration::from_secs(60);
        assert!((1500..=2500).contains(&wait_ms(2.0, 1, minute, None)));
        assert!((6000..=10_000).contains(&wait_ms(2.0, 3, minute, None)));
        assert!((45_000..=75_000).contains(&wait_ms(0.0, 900, minute, None)));
        assert_eq!(wait_ms(2.0, 1, minute, Some(minute * 5)), 300_000);
    }
}
