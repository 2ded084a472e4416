//! Whether a role's model answers, and so whether and how its failed jobs run again.

use std::time::Duration;

use crate::base::time::Instant;
use crate::store::tables::jobs::End;

/// The pause between probes grows with the outage, from the first of these to the second.
const PROBE_PAUSE_MS_MIN: i64 = 5000;
const PROBE_PAUSE_MS_MAX: i64 = 60_000;
/// The pause is the outage so far divided by this, so a short outage is not made much longer by it.
const OUTAGE_SHARE: i64 = 8;
/// A probe is the newest failed job. Every so often it is another, in case that job is itself what fails.
const OTHER_JOB_EVERY: u32 = 4;

#[derive(Clone, Copy, Debug, Default)]
pub enum Availability {
    /// No call has ended since the start.
    #[default]
    Unknown,
    Answering,
    Away {
        since: Instant,
        next_probe_at: Instant,
        failures: u32,
    },
}

/// Leave to run one failed job again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Permit {
    pub is_probe: bool,
    pub end: End,
}

impl Availability {
    pub fn note_failure(&mut self, now: Instant, retry_after: Option<Duration>) {
        let (since, failures) = match *self {
            Self::Away { since, failures, .. } => (since, failures.wrapping_add(1)),
            _ => (now, 1),
        };
        let pause_ms = (now.ms_since(since) / OUTAGE_SHARE).clamp(PROBE_PAUSE_MS_MIN, PROBE_PAUSE_MS_MAX);
        let asked_ms = retry_after.unwrap_or_default().as_millis() as i64;
        *self = Self::Away { since, next_probe_at: now.plus_ms(pause_ms.max(asked_ms)), failures };
    }

    pub fn is_away(self) -> bool {
        matches!(self, Self::Away { .. })
    }

    /// A call that is under way tells as much as a probe would, so a probe waits until there is none.
    pub fn permit(self, now: Instant, has_calls: bool) -> Option<Permit> {
        match self {
            Self::Answering => Some(Permit { is_probe: false, end: End::Newest }),
            _ if has_calls => None,
            Self::Unknown => Some(Permit { is_probe: true, end: End::Newest }),
            Self::Away { next_probe_at, .. } if now < next_probe_at => None,
            Self::Away { failures, .. } => {
                let end = if failures % OTHER_JOB_EVERY == 0 { End::Oldest } else { End::Newest };
                Some(Permit { is_probe: true, end })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_that_is_away_is_probed_alone_and_ever_less_often() {
        let mut availability = Availability::default();
        let mut probes = Vec::new();
        for second in 0..3600 {
            let now = Instant::from_unix_ms(second * 1000);
            assert_eq!(availability.permit(now, true), None);
            if let Some(permit) = availability.permit(now, false) {
                availability.note_failure(now, None);
                probes.push((second, permit.end));
            }
        }
        let gaps: Vec<i64> = probes.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
        assert!(gaps.is_sorted());
        assert_eq!([gaps[0], gaps[gaps.len() - 1]], [5, 60]);
        assert!(probes[..5].iter().any(|(_, end)| *end == End::Oldest));
    }

    #[test]
    fn a_probe_waits_as_long_as_the_server_asked() {
        let mut availability = Availability::Answering;
        availability.note_failure(Instant::default(), Some(Duration::from_secs(90)));
        assert!(availability.permit(Instant::from_unix_ms(89_000), false).is_none());
        assert!(availability.permit(Instant::from_unix_ms(90_000), false).is_some());
    }
}
