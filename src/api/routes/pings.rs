//! Pings, for a job that has only curl.

use axum::Json;
use serde::Deserialize;
use utoipa::IntoParams;

use super::tasks::TaskPath;
use crate::api::extract::{Path, Permit, Query, Upload, need};
use crate::api::reply::Result;
use crate::api::state::{Api, State};
use crate::base::id::TaskId;
use crate::domain::fold::{Input, Ping};
use crate::domain::owner::Owner;
use crate::domain::schedule::task_row_id;
use crate::service::ingest::{self, work_on};
use crate::wire::input::fields::Reading;
use crate::wire::ping::{PingKind, PingQuery};
use crate::wire::results::{EventResult, Results};
use crate::writer::{Caller, Operation};

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct SignalPath {
    /// The task's id, percent-encoded.
    #[param(example = "backup")]
    task_id: TaskId,
    /// `start`, `fail`, or the run's exit code, where 0 is a success.
    #[param(example = "1")]
    signal: String,
}

/// Report a run that succeeded
///
/// The body is the run's output as plain text, and may be empty. Its last line that says something becomes the row's
/// line. The run has a duration only if its start was reported too.
#[utoipa::path(
    post, path = "/v1/ping/{task_id}", tag = "Tasks", params(TaskPath, PingQuery),
    request_body(content = Option<String>, content_type = "text/plain", example = "Saved 12 tables"),
    responses((status = 200, description = "Stored.", body = Results))
)]
pub async fn ping_success(
    permit: Permit<need::Ingest>,
    api: State,
    Path(TaskPath { task_id }): Path<TaskPath>,
    query: Query<PingQuery>,
    upload: Upload,
) -> Result<Json<Results>> {
    ping(&api, permit.caller, task_id, PingKind::Success, query, upload).await
}

/// Report a run's start, failure or exit code
///
/// The body of an end is the run's output as plain text. For a failure, the row shows the cause that is found in it,
/// and the turn keeps its last 8 KiB. The body of a start is not read.
#[utoipa::path(
    post, path = "/v1/ping/{task_id}/{signal}", tag = "Tasks", params(SignalPath, PingQuery),
    request_body(content = Option<String>, content_type = "text/plain", example = "ERROR: the disk is full"),
    responses((status = 200, description = "Stored.", body = Results))
)]
pub async fn ping_signal(
    permit: Permit<need::Ingest>,
    api: State,
    Path(SignalPath { task_id, signal }): Path<SignalPath>,
    query: Query<PingQuery>,
    upload: Upload,
) -> Result<Json<Results>> {
    ping(&api, permit.caller, task_id, PingKind::parse(&signal)?, query, upload).await
}

async fn ping(
    api: &Api,
    caller: Caller,
    task_id: TaskId,
    kind: PingKind,
    query: Query<PingQuery>,
    upload: Upload,
) -> Result<Json<Results>> {
    let body = &upload.received.bytes;
    let reading = Reading { secrets: &api.services.vault.current(), now: caller.received_at };
    let signal = work_on(body.len(), || kind.signal(&query, body, reading))?;
    drop(upload);
    let PingQuery { project_id, rid, .. } = query.own;
    let conversation_id = task_row_id(&task_id, project_id.as_ref());
    let owner = ingest::claim(&caller.reach, Owner { project_id, user_id: None });
    let input = Input::Ping(Box::new(Ping { task_id, owner, run_id: rid, signal }));
    let receipt = api.services.ingest(vec![Operation { conversation_id, input }], caller, None).await?;
    let results = receipt.verdicts.into_iter().map(|verdict| EventResult::of(verdict, Vec::new())).collect();
    Ok(Json(Results { results, warnings: query.warnings }))
}
