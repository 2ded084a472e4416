//! Model jobs and what they cost.

use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::Serialize;
use utoipa::ToSchema;

use crate::api::State;
use crate::api::params::{Ids, Paging, Query};
use crate::api::problem::{Problem, Result};
use crate::api::views::{Time, next_cursor, page};
use crate::domain::job::{JobKind, JobStatus};
use crate::domain::listed::Listed;
use crate::store::{JobFilter, JobRecord};
use crate::writer::{Caller, Operation};

/// A model call that is waiting, running, or has failed for good.
#[derive(Serialize, ToSchema)]
pub struct Job {
    id: String,
    kind: JobKind,
    status: JobStatus,
    conversation_id: String,
    /// Null for a session summary.
    turn_id: Option<String>,
    attempts: i64,
    /// Why the latest attempt failed.
    error: Option<String>,
    created_at: Time,
    /// Null unless it is pending.
    next_attempt_at: Option<Time>,
}

#[derive(Serialize, ToSchema)]
struct Usage {
    /// In UTC.
    #[schema(example = "2026-03-04")]
    day: String,
    #[schema(example = "default")]
    role: String,
    #[schema(value_type = JobKind)]
    kind: String,
    /// Requests sent, failed ones included.
    calls: i64,
    prompt_tokens: i64,
    completion_tokens: i64,
    total_tokens: i64,
}

page!(JobPage of Job);
page!(UsagePage of Usage);

impl From<JobRecord> for Job {
    fn from(JobRecord { job, status, attempts, error, created_ms, due_ms }: JobRecord) -> Self {
        Self {
            id: job.id(),
            kind: job.kind,
            status,
            turn_id: job.turn_id().map(String::from),
            conversation_id: job.conversation_id,
            attempts,
            error,
            created_at: Time(created_ms),
            next_attempt_at: (status == JobStatus::Pending).then_some(Time(due_ms)),
        }
    }
}

/// List jobs
///
/// Newest first. A job that is done leaves the list.
#[utoipa::path(
    get, path = "/v1/jobs", tag = "Jobs",
    params(
        ("status" = inline(Option<JobStatus>), Query, description = "Only jobs in this status."),
        ("conversation_id" = Option<String>, Query, description = "Only this conversation's."),
        Paging,
    ),
    responses((status = 200, description = "A page of jobs.", body = JobPage))
)]
pub async fn list_jobs(api: State, Extension(caller): Extension<Caller>, query: Query) -> Result<Json<JobPage>> {
    let filter = JobFilter { id: None, status: query.listed("status")?, conversation_id: query.id("conversation_id")? };
    let page = api.services.store.jobs(&filter, &caller.reach, query.cursor()?.as_ref(), query.limit()?).await?;
    let next_cursor = next_cursor(&page, |last| (last.created_ms, last.job.id()));
    Ok(Json(JobPage { items: page.items.into_iter().map(Job::from).collect(), next_cursor }))
}

/// Retry a failed job
///
/// It starts again with a full set of attempts, unless a newer turn has made its result stale.
#[utoipa::path(
    post, path = "/v1/jobs/{job_id}/retry", tag = "Jobs",
    params(("job_id" = String, Path, description = "The job's id.")),
    responses(
        (status = 200, description = "The job, as it was queued.", body = Job),
        (status = 409, description = "The job has not failed.", body = Problem, content_type = "application/problem+json"),
    )
)]
pub async fn retry_job(api: State, Extension(caller): Extension<Caller>, Ids([id]): Ids<1>) -> Result<Json<Job>> {
    let filter = JobFilter { id: Some(id.clone()), ..JobFilter::default() };
    let found = api.services.store.jobs(&filter, &caller.reach, None, 1).await?.items.pop();
    let record =
        found.ok_or_else(|| Problem::not_found(format!("there is no job {id:?}; one that is done leaves the list")))?;
    if record.status != JobStatus::Failed {
        let detail = format!("only a failed job can be retried, and this one is {}", record.status.as_str());
        return Err(Problem::new(StatusCode::CONFLICT, "job_not_failed", detail));
    }
    api.services.writer.submit(vec![Operation::Retry(record.job.clone())], caller, None).await?;
    Ok(Json(JobRecord { status: JobStatus::Pending, attempts: 0, ..record }.into()))
}

/// List model usage
///
/// Calls and tokens by day, role and kind, newest first. Where a server reports no usage, tokens are estimated.
#[utoipa::path(
    get, path = "/v1/usage", tag = "Jobs", params(Paging),
    responses((status = 200, description = "A page of usage.", body = UsagePage))
)]
pub async fn list_usage(api: State, query: Query) -> Result<Json<UsagePage>> {
    let page = api.services.store.usage(query.cursor()?.as_ref(), query.limit()?).await?;
    let next_cursor = next_cursor(&page, |last| (last.day.clone(), last.role.clone(), last.kind.clone()));
    let items = page.items.into_iter().map(
        |crate::store::Usage { day, role, kind, calls, prompt_tokens, completion_tokens }| Usage {
            day,
            role,
            kind,
            calls,
            prompt_tokens,
            completion_tokens,
            total_tokens: prompt_tokens + completion_tokens,
        },
    );
    Ok(Json(UsagePage { items: items.collect(), next_cursor }))
}
