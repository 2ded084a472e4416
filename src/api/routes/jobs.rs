//! Background jobs, and what their model calls cost.

use axum::Json;
use axum::http::StatusCode;

use crate::api::extract::{Path, Permit, Query, Upload, need};
use crate::api::reply::Result;
use crate::api::state::State;
use crate::base::named::Named;
use crate::base::word::Word;
use crate::domain::job::{JobKind, JobStatus};
use crate::jobs::{self, Retry};
use crate::store::tables::jobs::{JobFilter, JobRecord};
use crate::wire::input::lenient;
use crate::wire::jobs::{Job, JobChoice, JobPath, JobQuery, ModelUsage, Retried};
use crate::wire::page::{self, Page, Paging};
use crate::wire::problem::Problem;
use crate::wire::time::Time;

/// Jobs that one commit queues again, so that other writers get their turns during a large retry.
const RETRY_STEP: usize = 100;
/// Only a retry's reply has this status, since the job itself is gone by then.
const STALE: JobStatus = JobStatus::Other(Word("stale"));

/// List jobs
///
/// Newest first. A job that is done leaves the list.
#[utoipa::path(
    get, path = "/v1/jobs", tag = "Jobs", params(JobQuery, Paging),
    responses((status = 200, description = "A page of jobs.", body = Page<Job>))
)]
pub async fn list_jobs(permit: Permit<need::Admin>, api: State, query: Query<JobQuery>) -> Result<Json<Page<Job>>> {
    let filter = JobFilter {
        id: None,
        kind: query.kind.as_deref().map(kind).transpose()?,
        status: query.status.as_deref().map(status).transpose()?,
        conversation_id: query.conversation_id.clone(),
    };
    let after = query.paging.position()?;
    let found = api.services.store.jobs(&filter, permit.reach(), after.as_ref(), query.paging.limit()?).await?;
    let last = if found.more { found.items.last() } else { None };
    let next_cursor = last.map(|last| page::cursor(&last.position()));
    Ok(Json(Page::new(found.items.into_iter().map(job).collect(), next_cursor).with_warnings(query.warnings)))
}

/// Retry a failed job
///
/// It starts again with a full set of attempts. If its result is no longer wanted, as after a newer turn, the job
/// leaves the list instead, and the reply gives its status as `stale`.
#[utoipa::path(
    post, path = "/v1/jobs/{job_id}/retry", tag = "Jobs", params(JobPath),
    responses(
        (status = 200, description = "The job as it was queued, or with the status `stale`.", body = Job),
        (status = 409, description = "The job has not failed.", body = Problem, content_type = "application/problem+json"),
    )
)]
pub async fn retry_job(permit: Permit<need::Admin>, api: State, Path(path): Path<JobPath>) -> Result<Json<Job>> {
    let filter = JobFilter { id: Some(path.job_id.clone()), ..JobFilter::default() };
    let Some(record) = api.services.store.jobs(&filter, permit.reach(), None, 1).await?.items.pop() else {
        return Err(Problem::not_found(format!("there is no job {:?}; one that is done leaves the list", path.job_id)));
    };
    if record.status != JobStatus::Failed {
        let detail = format!("only a failed job can be retried, and this one is {}", record.status.as_str());
        return Err(Problem::new(StatusCode::CONFLICT, "job_not_failed", detail));
    }
    let run_at = api.services.clock.now();
    match jobs::retry(&api.services, std::slice::from_ref(&record)).await?[..] {
        [Retry::Queued] => Ok(Json(job(JobRecord { status: JobStatus::Pending, attempts: 0, run_at, ..record }))),
        [Retry::Stale] => Ok(Json(job(JobRecord { status: STALE, ..record }))),
        _ => Err(Problem::internal("the job's conversation is damaged")),
    }
}

/// Retry many failed jobs
///
/// Retries every failed job of a kind, of a conversation, or of both; with neither, every failed job. The choice may
/// be in the query or in a JSON body.
#[utoipa::path(
    post, path = "/v1/jobs/retry", tag = "Jobs", params(JobChoice),
    request_body(content = Option<JobChoice>, example = json!({"kind": "outcome"})),
    responses((status = 200, description = "How many were queued again.", body = Retried))
)]
pub async fn retry_jobs(
    permit: Permit<need::Admin>,
    api: State,
    query: Query<JobChoice>,
    upload: Upload,
) -> Result<Json<Retried>> {
    let mut retried = Retried { warnings: query.warnings, ..Retried::default() };
    let mut choice = query.own;
    if !upload.received.bytes.trim_ascii().is_empty() {
        let body = upload.read_object(&api, lenient::read::<JobChoice>)?;
        choice.kind = body.value.kind.or(choice.kind);
        choice.conversation_id = body.value.conversation_id.or(choice.conversation_id);
        retried.warnings.extend(body.warnings);
    }
    let filter = JobFilter {
        id: None,
        kind: choice.kind.as_deref().map(kind).transpose()?,
        status: Some(JobStatus::Failed),
        conversation_id: choice.conversation_id,
    };
    let mut after = None;
    loop {
        let failed = api.services.store.jobs(&filter, permit.reach(), after.as_ref(), RETRY_STEP).await?;
        for retry in jobs::retry(&api.services, &failed.items).await? {
            match retry {
                Retry::Queued => retried.retried += 1,
                Retry::Stale => retried.stale += 1,
                Retry::Damaged => retried.damaged += 1,
            }
        }
        if !failed.more {
            return Ok(Json(retried));
        }
        after = failed.items.last().map(JobRecord::position);
    }
}

/// List the service's model usage
///
/// Its own calls and tokens by day, role and kind, newest first. Where a server reports no usage, tokens are estimated.
#[utoipa::path(
    get, path = "/v1/usage", tag = "Jobs", params(Paging),
    responses((status = 200, description = "A page of usage.", body = Page<ModelUsage>))
)]
pub async fn list_usage(_: Permit<need::Admin>, api: State, query: Query) -> Result<Json<Page<ModelUsage>>> {
    let after = query.paging.position()?;
    let found = api.services.store.model_usage(after.as_ref(), query.paging.limit()?).await?;
    let last = if found.more { found.items.last() } else { None };
    let next_cursor = last.map(|last| page::cursor(&last.position()));
    let items = found.items.into_iter().map(|usage| ModelUsage {
        total_tokens: usage.prompt_tokens + usage.completion_tokens,
        day: usage.day,
        role: usage.role,
        kind: usage.kind,
        calls: usage.calls,
        prompt_tokens: usage.prompt_tokens,
        completion_tokens: usage.completion_tokens,
    });
    Ok(Json(Page::new(items.collect(), next_cursor).with_warnings(query.warnings)))
}

fn job(record: JobRecord) -> Job {
    let JobRecord { id, job, status, attempts, error, created_at, run_at, .. } = record;
    Job {
        id,
        kind: job.kind.as_str(),
        status,
        turn_id: job.turn_id(),
        webhook: (job.kind == JobKind::WEBHOOK).then_some(job.lane),
        conversation_id: job.conversation_id,
        attempts,
        error,
        created_at: Time(created_at),
        next_attempt_at: (status == JobStatus::Pending).then_some(Time(run_at)),
    }
}

fn kind(word: &str) -> Result<JobKind> {
    jobs::known_kinds().find(|kind| kind.as_str().eq_ignore_ascii_case(word.trim())).ok_or_else(|| {
        let known: Vec<_> = jobs::known_kinds().map(JobKind::as_str).collect();
        Problem::bad_parameter("kind", format!("must be one of {}", known.join(", ")))
    })
}

fn status(word: &str) -> Result<JobStatus> {
    let refusal = || Problem::bad_parameter("status", format!("must be one of {}", JobStatus::list()));
    JobStatus::parse(word).ok_or_else(refusal)
}
