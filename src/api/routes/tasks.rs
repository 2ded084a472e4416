//! Scheduled tasks: their schedules, the board, and their figures for Prometheus.

use axum::Json;
use axum::http::StatusCode;
use serde::Deserialize;
use utoipa::IntoParams;

use crate::api::extract::{JsonBody, Path, Permit, Query, need};
use crate::api::reply::Result;
use crate::api::state::{Api, State};
use crate::base::id::TaskId;
use crate::base::time::Instant;
use crate::domain::fold::{Input, ScheduleChange};
use crate::domain::owner::{Owner, Reach};
use crate::domain::schedule::{Schedule, task_row_id};
use crate::service::ingest;
use crate::store::{self, TaskFilter};
use crate::wire::input::fields::FieldFault;
use crate::wire::page::{self, Language, Page, Paging};
use crate::wire::problem::Problem;
use crate::wire::tasks::{ScheduledTask, Task, TaskPlace, TaskSchedule, TasksQuery};
use crate::writer::Operation;

/// Each is a row to read at every scrape, and a series for Prometheus to keep.
const METRICS_TASKS_MAX: usize = 10_000;
const LAST_SUCCESS: &str = "turnline_task_last_success_timestamp_seconds";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct TaskPath {
    /// The task's id, percent-encoded.
    #[param(example = "backup")]
    pub task_id: TaskId,
}

/// Set a task's schedule
///
/// When no run has started by the due time plus the grace, the task's row gets a turn in the state `missed`, and needs
/// attention until a later run starts. Repeating a request keeps the due time. A body that names only `paused` keeps
/// the stored schedule.
#[utoipa::path(
    put, path = "/v1/tasks/{task_id}", tag = "Tasks", params(TaskPath, TaskPlace),
    request_body(content = TaskSchedule, example = json!({"schedule": "0 2 * * *", "tz": "Europe/Berlin"})),
    responses((status = 200, description = "The schedule as it now stands.", body = ScheduledTask))
)]
pub async fn set_schedule(
    permit: Permit<need::Ingest>,
    api: State,
    Path(TaskPath { task_id }): Path<TaskPath>,
    query: Query<TaskPlace>,
    body: JsonBody<TaskSchedule>,
) -> Result<Json<ScheduledTask>> {
    let conversation_id = task_row_id(&task_id, query.project_id.as_ref());
    let change = ScheduleChange {
        task_id,
        owner: ingest::claim(permit.reach(), Owner { project_id: query.project_id.clone(), user_id: None }),
        schedule: checked(&body.value, permit.caller.received_at)?,
        paused: body.value.paused,
    };
    let operation = Operation { conversation_id: conversation_id.clone(), input: Input::SetSchedule(Box::new(change)) };
    api.services.ingest(vec![operation], permit.caller.clone(), None).await?;

    let row = api.services.store.row(&conversation_id, permit.reach()).await?;
    let task = row.and_then(|row| ScheduledTask::of(&row, api.services.clock.now()));
    let task = task.ok_or_else(|| Problem::not_found("the task was deleted or moved right after it was stored"))?;
    Ok(Json(ScheduledTask { warnings: [query.warnings, body.warnings].concat(), ..task }))
}

/// `None` keeps the stored schedule.
fn checked(sent: &TaskSchedule, now: Instant) -> Result<Option<Schedule>> {
    if sent.only_pauses_or_resumes() {
        return Ok(None);
    }
    sent.checked(now).map(Some).map_err(|faults| {
        let faults =
            faults.iter().map(|fault| FieldFault { field: fault.field.into(), message: fault.error.to_string() });
        Problem::invalid_body(faults.collect())
    })
}

/// Remove a task's schedule
///
/// Its row and its runs stay. To remove those too, delete its conversation.
#[utoipa::path(
    delete, path = "/v1/tasks/{task_id}", tag = "Tasks", params(TaskPath, TaskPlace),
    responses((status = 204, description = "The task has no schedule now."))
)]
pub async fn remove_schedule(
    permit: Permit<need::Ingest>,
    api: State,
    Path(TaskPath { task_id }): Path<TaskPath>,
    query: Query<TaskPlace>,
) -> Result<StatusCode> {
    let conversation_id = task_row_id(&task_id, query.project_id.as_ref());
    api.services.ingest(vec![Operation { conversation_id, input: Input::RemoveSchedule }], permit.caller, None).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// List tasks
///
/// Every task that has a schedule or has reported a run, in the order of their rows' ids.
#[utoipa::path(
    get, path = "/v1/tasks", tag = "Tasks", params(TasksQuery, Paging, Language),
    responses((status = 200, description = "A page of tasks.", body = Page<Task>))
)]
pub async fn list_tasks(permit: Permit<need::Read>, api: State, query: Query<TasksQuery>) -> Result<Json<Page<Task>>> {
    let filter = TaskFilter { reach: permit.reach(), project_id: query.project_id.as_ref() };
    let after = query.paging.position()?;
    let found = api.services.store.tasks(filter, after.as_ref(), query.paging.limit()?).await?;
    let next_cursor = if found.more { found.items.last().map(|last| page::cursor(&last.id)) } else { None };
    let context = query.context();
    let tasks = found.items.iter().filter_map(|record| Task::of(record.row.as_ref()?, &record.runs, context)).collect();
    Ok(Json(Page::new(tasks, next_cursor).with_warnings(query.warnings)))
}

/// Each scheduled task's last success, in Prometheus' text format.
///
/// These are not the recorder's gauges, since those would outlive a schedule that is removed.
pub async fn metrics_text(api: &Api, reach: &Reach) -> store::Result<String> {
    let found = api.services.store.scheduled_tasks(reach, METRICS_TASKS_MAX).await?;
    let mut text = format!("# TYPE {LAST_SUCCESS} gauge\n");
    for row in found.items.iter().filter_map(|record| record.row.as_ref()) {
        let Some(task) = &row.task else { continue };
        let labels = format!(
            r#"task_id="{}",project_id="{}",conversation_id="{}""#,
            label_value(&task.id),
            label_value(row.owner.project_id.as_deref().unwrap_or_default()),
            label_value(&row.id),
        );
        let seconds = task.last_success_at.unwrap_or_default().unix_ms() as f64 / 1000.0;
        text += &format!("{LAST_SUCCESS}{{{labels}}} {seconds}\n");
    }
    text += "\n# TYPE turnline_task_metrics_incomplete gauge\n";
    text += &format!("turnline_task_metrics_incomplete {}\n", u8::from(found.more));
    Ok(text)
}

/// An id holds no line break, which is the only other character that needs an escape.
fn label_value(id: &str) -> String {
    id.replace('\\', r"\\").replace('"', r#"\""#)
}
