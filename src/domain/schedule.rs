//! When a task should run. This file only reads calendars: the fold keeps the due time and notices a miss.

use croner::Cron;
use croner::errors::CronError;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::id::{ConversationId, ID_CHARS_MAX, ProjectId, TaskId};
use crate::base::text;
use crate::base::time::Instant;

pub const GRACE_MS_DEFAULT: i64 = 300_000;
/// A shorter period would only keep the writer busy with misses.
const PERIOD_SECONDS_MIN: f64 = 0.1;
/// Ten years, for a period or a grace. Anything longer is a mistake in the unit.
const SECONDS_MAX: f64 = 3650.0 * 86_400.0;
/// The expression is stored with the row and parsed at each run.
const CRON_CHARS_MAX: usize = 512;

/// A cron expression with a time zone, or a period. A kind that only a later release knows has neither, and is never due.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cron: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    zone: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    period_ms: Option<i64>,
    /// How late a run may start before it counts as missed.
    pub grace_ms: i64,
    #[serde(default)]
    pub paused: bool,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

/// Why a schedule was refused. The message continues a sentence that starts with the name of the field or flag.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ScheduleError {
    #[error("must be a cron expression such as \"0 2 * * *\" or \"@daily\" ({0})")]
    Cron(String),
    #[error("names no date that is still to come")]
    NeverDue,
    #[error("must be the name of a time zone, such as UTC or Europe/Berlin")]
    Zone,
    #[error("must be between 0.1 seconds and 3650 days")]
    Period,
    #[error("must be between 0 seconds and 3650 days")]
    Grace,
    #[error("cannot be given together with schedule")]
    BothKinds,
    #[error("is required, unless every_seconds is given")]
    NoTimes,
}

impl Schedule {
    /// `now` serves to refuse an expression that will never match.
    pub fn from_cron(expression: &str, zone: &TimeZone, now: Instant) -> Result<Self, ScheduleError> {
        if expression.chars().count() > CRON_CHARS_MAX {
            return Err(ScheduleError::Cron(format!("it has over {CRON_CHARS_MAX} characters")));
        }
        let expression = expression.split_whitespace().collect::<Vec<_>>().join(" ");
        parse_cron(&expression).map_err(|error| ScheduleError::Cron(error.to_string()))?;
        let zone = zone.iana_name().ok_or(ScheduleError::Zone)?.to_owned();
        let schedule = Self { cron: Some(expression), zone: Some(zone), ..Self::without_times() };
        if schedule.next_due(now).is_none() {
            return Err(ScheduleError::NeverDue);
        }
        Ok(schedule)
    }

    pub fn from_period(seconds: f64) -> Result<Self, ScheduleError> {
        if !(PERIOD_SECONDS_MIN..=SECONDS_MAX).contains(&seconds) {
            return Err(ScheduleError::Period);
        }
        Ok(Self { period_ms: Some(whole_ms(seconds)), ..Self::without_times() })
    }

    fn without_times() -> Self {
        Self { cron: None, zone: None, period_ms: None, grace_ms: GRACE_MS_DEFAULT, paused: false, unknown: Map::new() }
    }

    pub fn cron(&self) -> Option<&str> {
        self.cron.as_deref()
    }

    pub fn zone(&self) -> Option<&str> {
        self.zone.as_deref()
    }

    pub fn period_ms(&self) -> Option<i64> {
        self.period_ms
    }

    /// The first due time that is later than `after`, which for a period is the latest start. `paused` is not read.
    ///
    /// Over a clock change this follows cron. A job at a fixed time runs once: at the end of an hour that is skipped,
    /// and in the first pass of an hour that is repeated. A job with `*` in its minute or hour follows the wall clock.
    pub fn next_due(&self, after: Instant) -> Option<Instant> {
        if let Some(period_ms) = self.period_ms {
            return Some(after.plus_ms(period_ms));
        }
        let cron = parse_cron(self.cron()?).ok()?;
        let zone = TimeZone::get(self.zone()?).ok()?;
        // Cron has no fractions of a second, so those of `after` must not be carried into the answer.
        let whole_second = after.plus_ms(-after.unix_ms().rem_euclid(1000));
        let next = cron.find_next_occurrence(&whole_second.timestamp().to_zoned_datetime(zone), false).ok()?;
        Some(next.timestamp().into())
    }

    /// Whether both are due at the same times, whatever their grace and whether they are paused.
    pub fn has_same_times(&self, other: &Self) -> bool {
        self.cron == other.cron && self.zone == other.zone && self.period_ms == other.period_ms
    }
}

/// The zone of this name, in any letter case. Without a name it is UTC.
pub fn zone(name: Option<&str>) -> Result<TimeZone, ScheduleError> {
    let Some(name) = name else { return Ok(TimeZone::UTC) };
    TimeZone::get(name.trim()).ok().filter(|zone| zone.iana_name().is_some()).ok_or(ScheduleError::Zone)
}

pub fn grace_ms(seconds: Option<f64>) -> Result<i64, ScheduleError> {
    match seconds {
        None => Ok(GRACE_MS_DEFAULT),
        Some(seconds @ 0.0..=SECONDS_MAX) => Ok(whole_ms(seconds)),
        Some(_) => Err(ScheduleError::Grace),
    }
}

/// The id of a task's row. Conversation ids are global, and two projects may each have a task of one name.
pub fn task_row_id(task_id: &TaskId, project_id: Option<&ProjectId>) -> ConversationId {
    match project_id {
        Some(project_id) => ConversationId::trusted(text::clip(&format!("{project_id}:{task_id}"), ID_CHARS_MAX)),
        None => ConversationId::trusted(task_id.as_str()),
    }
}

fn whole_ms(seconds: f64) -> i64 {
    (seconds * 1000.0).round() as i64
}

fn parse_cron(expression: &str) -> Result<Cron, CronError> {
    // Cron runs a job when either day field matches, unless one of them starts with `*`, as `*/2` does.
    let fields: Vec<&str> = expression.split(' ').collect();
    let needs_both_days =
        matches!(fields[..], [_, _, day, _, weekday] if day.starts_with('*') || weekday.starts_with('*'));
    CronParser::builder()
        .fixed_time_rule(FixedTimeRule::NoWildcard)
        .dom_and_dow(needs_both_days)
        .sloppy_ranges(true)
        .build()
        .parse(expression)
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use serde_json::json;

    use super::*;

    fn at(text: &str) -> Instant {
        text.parse::<Timestamp>().unwrap().into()
    }

    /// Checks the due times that follow `after`, one from another.
    #[track_caller]
    fn check(expression: &str, zone: &str, after: &str, expected: &[&str]) {
        let mut due = at(after);
        let schedule = Schedule::from_cron(expression, &super::zone(Some(zone)).unwrap(), due).unwrap();
        for expected in expected {
            due = schedule.next_due(due).unwrap();
            assert_eq!(due.timestamp(), at(expected).timestamp(), "{expression}");
        }
    }

    #[test]
    fn a_fixed_time_in_a_skipped_hour_is_due_when_the_clock_jumps() {
        let after = "2027-03-27T12:00+01:00";
        check("30 2 * * *", "Europe/Berlin", after, &["2027-03-28T03:00+02:00", "2027-03-29T02:30+02:00"]);
        check("30 2,14 28 * *", "Europe/Berlin", after, &["2027-03-28T03:00+02:00", "2027-03-28T14:30+02:00"]);
    }

    #[test]
    fn a_fixed_time_in_a_repeated_hour_is_due_once() {
        let days = ["2027-10-31T02:30+02:00", "2027-11-01T02:30+01:00"];
        check("30 2 * * *", "Europe/Berlin", "2027-10-30T12:00+02:00", &days);
        check("30 2 * * *", "Europe/Berlin", "2027-10-31T02:10+01:00", &days[1..]);
    }

    #[test]
    fn a_wildcard_hour_follows_the_wall_clock_over_both_changes() {
        let spring = ["2027-03-14T01:30-05:00", "2027-03-14T03:30-04:00"];
        check("30 * * * *", "America/New_York", "2027-03-14T01:00-05:00", &spring);
        let autumn = ["2027-11-07T01:30-04:00", "2027-11-07T01:30-05:00", "2027-11-07T02:30-05:00"];
        check("30 * * * *", "America/New_York", "2027-11-07T01:00-04:00", &autumn);
    }

    #[test]
    fn the_usual_forms_of_a_crontab_are_read() {
        let friday = "2027-01-01T00:00:00.250Z";
        check("@daily", "UTC", friday, &["2027-01-02T00:00Z"]);
        check("@midnight", "UTC", friday, &["2027-01-02T00:00Z"]);
        check(" 0  9\t* * mon-fri", "utc", friday, &["2027-01-01T09:00Z", "2027-01-04T09:00Z"]);
        check("5/20 * * * *", "UTC", friday, &["2027-01-01T00:05Z", "2027-01-01T00:25Z"]);
        check("0 0 * * 7", "UTC", friday, &["2027-01-03T00:00Z"]);
        check("0 0 5 * 1", "UTC", friday, &["2027-01-04T00:00Z", "2027-01-05T00:00Z"]);
        check("0 0 */2 * 1", "UTC", friday, &["2027-01-11T00:00Z", "2027-01-25T00:00Z"]);
        check("0 0 29 2 *", "UTC", friday, &["2028-02-29T00:00Z"]);
    }

    #[test]
    fn a_period_counts_from_the_given_time() {
        let schedule = Schedule::from_period(1.5).unwrap();
        assert_eq!(schedule.next_due(Instant::from_unix_ms(250)), Some(Instant::from_unix_ms(1750)));
    }

    #[test]
    fn each_refusal_names_its_cause() {
        let now = at("2027-01-01T00:00Z");
        for expression in ["", "0 25 * * *", "* * * *", "@reboot", "*/0 * * * *", "é * * * *"] {
            assert!(
                matches!(Schedule::from_cron(expression, &TimeZone::UTC, now), Err(ScheduleError::Cron(_))),
                "{expression}"
            );
        }
        assert_eq!(Schedule::from_cron("0 0 30 2 *", &TimeZone::UTC, now), Err(ScheduleError::NeverDue));
        assert_eq!(zone(Some("Moon/Tycho")), Err(ScheduleError::Zone));
        for seconds in [0.0, -1.0, f64::NAN, 1e12] {
            assert_eq!(Schedule::from_period(seconds), Err(ScheduleError::Period));
        }
        assert_eq!(grace_ms(Some(-1.0)), Err(ScheduleError::Grace));
    }

    #[test]
    fn grace_and_spacing_do_not_change_the_times() {
        let now = at("2027-01-01T00:00Z");
        let nightly = Schedule::from_cron("0 2 * * *", &TimeZone::UTC, now).unwrap();
        let respaced = Schedule { grace_ms: 5, ..Schedule::from_cron("0  2 * * * ", &TimeZone::UTC, now).unwrap() };
        assert!(nightly.has_same_times(&respaced));
        assert!(
            !nightly
                .has_same_times(&Schedule::from_cron("0 2 * * *", &zone(Some("Asia/Tokyo")).unwrap(), now).unwrap())
        );
    }

    #[test]
    fn a_later_releases_schedule_is_kept_and_never_due() {
        let stored = json!({"grace_ms": 5, "paused": false, "calendar": "Mon *-*-* 02:00"});
        let schedule: Schedule = serde_json::from_value(stored.clone()).unwrap();
        assert_eq!(schedule.next_due(Instant::default()), None);
        assert_eq!(serde_json::to_value(schedule).unwrap(), stored);
    }
}
