//! Scheduled tasks: their schedules, and the board that lists them.

use std::borrow::Cow;

use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use utoipa::{IntoParams, ToSchema};

use super::figures::{RenderContext, Timing};
use super::row::Attention;
use super::time::Time;
use crate::base::id::{ConversationId, ProjectId, TaskId, TurnId};
use crate::base::time::Instant;
use crate::domain::conversation::Row;
use crate::domain::schedule::{self, Schedule, ScheduleError};
use crate::domain::state::State;
use crate::domain::turn::Turn;

/// Which of the tasks of one name is meant.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TaskPlace {
    /// The task's project. With it the task's row is `PROJECT:TASK`, and without it `TASK`.
    pub project_id: Option<ProjectId>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TasksQuery {
    /// Only this project's tasks.
    pub project_id: Option<ProjectId>,
}

/// A task's schedule. It tells nothing of the runs, since setting a schedule does not need the scope `read`.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ScheduledTask {
    pub task_id: TaskId,
    #[schema(required)]
    pub project_id: Option<ProjectId>,
    /// The task's row, whose turns are its runs.
    pub conversation_id: ConversationId,
    pub schedule: TaskSchedule,
    /// When a run is next expected. It is null while the task is paused.
    #[schema(required)]
    pub next_due_at: Option<Time>,
    /// Names the fields and parameters that were not understood.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl ScheduledTask {
    /// `None` for a row that has no schedule.
    pub fn of(row: &Row, now: Instant) -> Option<Self> {
        let task = row.task.as_ref()?;
        Some(Self {
            task_id: task.id.clone(),
            project_id: row.owner.project_id.clone(),
            conversation_id: row.id.clone(),
            schedule: TaskSchedule::of(task.schedule.as_ref()?),
            next_due_at: task.next_due_at(now).map(Time),
            warnings: Vec::new(),
        })
    }
}

/// A task that has a schedule or has reported a run.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Task {
    pub task_id: TaskId,
    #[schema(required)]
    pub project_id: Option<ProjectId>,
    /// The task's row, whose turns are its runs.
    pub conversation_id: ConversationId,
    #[schema(required)]
    pub schedule: Option<TaskSchedule>,
    /// When a run is next expected. It is in the past while a run is late, and null while the task is paused.
    #[schema(required)]
    pub next_due_at: Option<Time>,
    /// When a run last finished.
    #[schema(required)]
    pub last_success_at: Option<Time>,
    /// As on its row.
    pub state: State,
    /// As on its row.
    #[schema(required, example = "Exported 312 invoices")]
    pub subtitle: Option<String>,
    /// As on its row.
    #[schema(required)]
    pub attention: Option<Attention>,
    /// The last ten, newest first.
    pub runs: Vec<TaskRun>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct TaskRun {
    pub turn_id: TurnId,
    pub state: State,
    #[schema(required)]
    pub started_at: Option<Time>,
    pub duration_ms: i64,
    /// Some of its time is unknown, as for a run that only reported its end.
    pub incomplete: bool,
}

impl Task {
    /// `None` for a row that stands for no task.
    pub fn of(row: &Row, runs: &[Turn], context: RenderContext) -> Option<Self> {
        let task = row.task.as_ref()?;
        Some(Self {
            task_id: task.id.clone(),
            project_id: row.owner.project_id.clone(),
            conversation_id: row.id.clone(),
            schedule: task.schedule.as_ref().map(TaskSchedule::of),
            next_due_at: task.next_due_at(context.now).map(Time),
            last_success_at: task.last_success_at.map(Time),
            state: row.state(),
            subtitle: row.subtitle(context.locale).map(Cow::into_owned),
            attention: row.attention.as_ref().map(Attention::of),
            runs: runs.iter().map(|turn| TaskRun::of(turn, context)).collect(),
        })
    }
}

impl TaskRun {
    fn of(turn: &Turn, context: RenderContext) -> Self {
        let Timing { duration_ms, incomplete, .. } = Timing::of(&turn.totals(), context);
        let started_at = turn.opened().map(|moment| Time(moment.at));
        Self { turn_id: turn.id.clone(), state: turn.state(), started_at, duration_ms, incomplete }
    }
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

    /// Whether it names `paused` and nothing else, which keeps the stored schedule.
    pub fn only_pauses_or_resumes(&self) -> bool {
        self.paused.is_some() && *self == Self { paused: self.paused, ..Self::default() }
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
