//! Scheduled tasks: their schedules, their pings and the board that lists them.

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::{IntoParams, ToSchema};

use crate::base::id::ProjectId;
use crate::base::time::Instant;
use crate::domain::schedule::{self, Schedule, ScheduleError};

/// Which of the tasks of one name is meant.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TaskPlace {
    /// The task's project. With it the task's row is `PROJECT:TASK`, and without it `TASK`.
    pub project_id: Option<ProjectId>,
}

/// When a task should run: by `schedule` or by `every_seconds`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TaskSchedule {
    /// A cron expression, or a nickname such as `@daily`.
    #[schema(example = "0 2 * * *")]
    pub schedule: Option<String>,
    /// The time zone of `schedule`.
    #[schema(default = "UTC", example = "Europe/Berlin")]
    pub tz: Option<String>,
    /// A run is due this long after the latest start, or else after registration.
    #[schema(minimum = 0.1)]
    pub every_seconds: Option<f64>,
    /// How late a run may start before it counts as missed.
    #[schema(minimum = 0, default = 300)]
    pub grace_seconds: Option<f64>,
    /// A paused task misses nothing. If this is left out, the task stays as it is.
    pub paused: Option<bool>,
}

#[derive(Debug, PartialEq)]
pub struct ScheduleFault {
    pub field: &'static str,
    pub error: ScheduleError,
}

impl TaskSchedule {
    pub fn of(schedule: &Schedule) -> Self {
        Self {
            schedule: schedule.cron().map(String::from),
            tz: schedule.zone().map(String::from),
            every_seconds: schedule.period_ms().map(|period_ms| period_ms as f64 / 1000.0),
            grace_seconds: Some(schedule.grace_ms as f64 / 1000.0),
            paused: Some(schedule.paused),
        }
    }

    pub fn has_times(&self) -> bool {
        self.schedule.is_some() || self.every_seconds.is_some()
    }

    /// The schedule that this describes, apart from `paused`, or every field that is wrong.
    pub fn checked(&self, now: Instant) -> Result<Schedule, Vec<ScheduleFault>> {
        let mut faults = Vec::new();
        let mut refuse = |field, error| faults.push(ScheduleFault { field, error });
        let zone = schedule::zone(self.tz.as_deref()).unwrap_or_else(|error| {
            refuse("tz", error);
            TimeZone::UTC
        });
        let grace_ms = schedule::grace_ms(self.grace_seconds).unwrap_or_else(|error| {
            refuse("grace_seconds", error);
            0
        });
        let field = if self.every_seconds.is_some() { "every_seconds" } else { "schedule" };
        let times = match (&self.schedule, self.every_seconds) {
            (Some(expression), None) => Schedule::from_cron(expression, &zone, now),
            (None, Some(seconds)) => Schedule::from_period(seconds),
            (Some(_), Some(_)) => Err(ScheduleError::BothKinds),
            (None, None) => Err(ScheduleError::NoTimes),
        };
        match times {
            Ok(mut schedule) if faults.is_empty() => {
                schedule.grace_ms = grace_ms;
                return Ok(schedule);
            }
            Ok(_) => {}
            Err(error) => faults.insert(0, ScheduleFault { field, error }),
        }
        Err(faults)
    }
}
