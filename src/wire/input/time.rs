//! Reads a time in any accepted spelling.

use jiff::Timestamp;

use crate::base::time::Instant;

/// How far a host's clock may run ahead.
const AHEAD_MS_MAX: i64 = 5 * 60_000;
/// Unix times below this are seconds: as milliseconds they would lie in 1973, as seconds they reach the year 5138.
const SECONDS_BELOW: f64 = 1e11;

/// The time, or what is wrong with the text.
pub fn parse(text: &str, now: Instant) -> Result<Instant, &'static str> {
    let text = text.trim();
    let at_ms = match text.parse::<f64>() {
        Ok(number) if number.is_finite() && number < SECONDS_BELOW => (number * 1000.0).round() as i64,
        Ok(number) if number.is_finite() => number.round() as i64,
        _ => match text.parse::<Timestamp>() {
            Ok(timestamp) => timestamp.as_millisecond(),
            Err(_) if text.parse::<jiff::civil::DateTime>().is_ok() => {
                return Err("has no offset; end it with Z or an offset, as in 2026-03-04T10:00:00+01:00");
            }
            Err(_) => return Err("is not an RFC 3339 time (2026-03-04T10:00:00Z) or Unix seconds or milliseconds"),
        },
    };
    match at_ms {
        ..0 => Err("lies before 1970"),
        _ if at_ms > now.plus_ms(AHEAD_MS_MAX).unix_ms() => {
            Err("is over 5 minutes ahead; check the sender's clock, and send Unix times as seconds or milliseconds")
        }
        _ => Ok(Instant::from_unix_ms(at_ms)),
    }
}

/// One end of a range, which may lie in the future. A bare date is its midnight in UTC.
pub fn parse_bound(text: &str) -> Option<Instant> {
    // A `+` that was not escaped in a query string arrives as a space.
    let with_plus = text.rsplit_once(' ').map(|(time, offset)| format!("{time}+{offset}"));
    let spellings = [Some(text.to_owned()), with_plus, Some(format!("{text}T00:00:00Z"))];
    spellings.into_iter().flatten().find_map(|spelling| parse(&spelling, Timestamp::MAX.into()).ok())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const NOW: Instant = Instant::from_unix_ms(1_800_000_000_000);

    #[test]
    fn every_spelling_of_a_time_agrees() {
        for text in [
            "1700000000.5",
            "1700000000500",
            "1.7000000005e12",
            "2023-11-14T22:13:20.5Z",
            "2023-11-14t22:13:20.500999z",
            "2023-11-15 03:43:20.500+05:30",
        ] {
            assert_eq!(parse(text, NOW), Ok(Instant::from_unix_ms(1_700_000_000_500)), "{text}");
        }
    }

    #[test]
    fn unclear_times_are_refused() {
        for text in ["2023-11-14T22:13:20", "2023-11-14", "14/11/2023", "-5", "NaN", "inf", "1700000000500000", ""] {
            assert!(parse(text, NOW).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded(1000))]

        #[test]
        fn no_text_panics_or_gives_a_time_out_of_range(text in "[-+0-9eE.:TZ \\[\\]]{0,30}|\\PC{0,12}|[0-9]{1,25}") {
            if let Ok(at) = parse(&text, NOW) {
                prop_assert!(at.unix_ms() >= 0 && at.ms_since(NOW) <= AHEAD_MS_MAX);
            }
        }
    }
}
