//! Coding agents: the reports of `turnline hook`, and hooks that post their own payloads.

use std::sync::Arc;

use axum::Json;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::{IntoParams, ToSchema};

use crate::api::extract::{Envelope, Permit, Query, Upload, need};
use crate::api::reply::Result;
use crate::api::state::{Api, State};
use crate::base::id::{Id, kind};
use crate::base::time::Instant;
use crate::domain::fold::Input;
use crate::domain::owner::Owner;
use crate::hosts::{self, Delivery, Host, HostId, Report};
use crate::service::ingest::{self, Accepted};
use crate::wire::input::fields::{FieldFault, Fields, Reading};
use crate::wire::page::{Dated, Owners};
use crate::writer::Operation;

/// A client whose clock is further ahead than this has its times moved back.
const SKEW_MS_MAX: i64 = 2000;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct ReportsQuery {
    /// What the client's clock read when it sent the request, in Unix milliseconds.
    sent_at: Option<i64>,
}

#[derive(Serialize, ToSchema)]
pub struct ReportsTaken {
    /// How many reports were read, repeats included.
    reports: usize,
}

/// Take the reports of `turnline hook`
///
/// The body is a list of reports in the local client's own format, which holds no tool's input or output. A report
/// that is sent again counts once. To report from a program of your own, use `POST /v1/events`.
#[utoipa::path(
    post, path = "/v1/hooks", tag = "Hosts", params(ReportsQuery),
    request_body(content = Vec<Object>, example = json!([
        {"session_id": "s1", "hook": {"event": {"type": "prompt", "author": "person", "text": "Fix the export"}}}
    ])),
    responses((status = 200, description = "Stored.", body = ReportsTaken, example = json!({"reports": 1})))
)]
pub async fn post_reports(
    permit: Permit<need::Ingest>,
    api: State,
    query: Query<ReportsQuery>,
    upload: Upload,
) -> Result<Json<ReportsTaken>> {
    let now = permit.caller.received_at;
    let ahead_ms = query.sent_at.map_or(0, |sent_at| Instant::from_unix_ms(sent_at).ms_since(now));
    let correction_ms = if ahead_ms > SKEW_MS_MAX { ahead_ms } else { 0 };
    let reach = permit.caller.reach.clone();
    let read = |value: &RawValue, reading: Reading| {
        let mut report = Report::hidden(value, reading.secrets)
            .map_err(|error| vec![FieldFault { field: String::new(), message: format!("is not a report: {error}") }])?;
        report.at = report.at.map(|at| at.plus_ms(-correction_ms).clamp(Instant::default(), now.plus_ms(SKEW_MS_MAX)));
        let named = Owner { project_id: report.project_id.as_ref().map(id), user_id: report.user_id.as_ref().map(id) };
        Ok(accept(&api, ingest::claim(&reach, named), vec![report]))
    };
    let results = api.services.ingest_json(upload.received, permit.caller, read).await?;
    Ok(Json(ReportsTaken { reports: results.len() }))
}

/// Take a Claude Code hook call
///
/// The body is the hook's own payload. Unknown events and fields are accepted and change nothing. The project is
/// `project_id`, else the token's one project, else the session's first `cwd`.
#[utoipa::path(
    post, path = "/v1/hooks/claude-code", tag = "Hosts", params(Owners, Dated),
    request_body(content = Object, example = json!({
        "session_id": "s2", "hook_event_name": "UserPromptSubmit", "prompt_id": "p1", "cwd": "/home/dev/shop",
        "prompt": "Fix the export"
    })),
    responses((status = 200, description = "Stored. There is no body, since the host would read one as a decision."))
)]
pub async fn post_claude_code(
    permit: Permit<need::Ingest>,
    api: State,
    envelope: Envelope,
    upload: Upload,
) -> Result<()> {
    store_payloads(&hosts::CLAUDE_CODE, permit, &api, envelope, upload).await
}

/// Take a Codex hook call
///
/// The body is the hook's own payload, and it is taken as one of Claude Code's is.
#[utoipa::path(
    post, path = "/v1/hooks/codex", tag = "Hosts", params(Owners, Dated),
    request_body(content = Object, example = json!({
        "session_id": "s3", "hook_event_name": "UserPromptSubmit", "turn_id": "t1", "cwd": "/home/dev/shop",
        "prompt": "Fix the export"
    })),
    responses((status = 200, description = "Stored. There is no body, since printed text can reach the model."))
)]
pub async fn post_codex(permit: Permit<need::Ingest>, api: State, envelope: Envelope, upload: Upload) -> Result<()> {
    store_payloads(&hosts::CODEX, permit, &api, envelope, upload).await
}

async fn store_payloads(
    host: &Host,
    permit: Permit<need::Ingest>,
    api: &Api,
    envelope: Envelope,
    upload: Upload,
) -> Result<()> {
    let read = |value: &RawValue, reading: Reading| {
        let mut fields = Fields::of(value, reading).ok_or_else(|| vec![FieldFault::not_an_object()])?;
        let payload = hosts::Json::hiding(value, reading.secrets);
        let hooks = host.hooks(&payload);
        if hooks.is_empty() {
            return Ok(None);
        }
        fields.required("session_id", Fields::id::<kind::Conversation>);
        let (Some(session_id), None) = (payload.get("session_id").id(), fields.first_error()) else {
            return Err(Vec::from_iter(fields.first_error()));
        };
        let reports = hooks.into_iter().map(|hook| host.report(session_id.clone(), envelope.at, hook)).collect();
        Ok(accept(api, envelope.owner.clone(), reports))
    };
    api.services.ingest_json(upload.received, permit.caller, read).await?;
    Ok(())
}

/// The reports are of one session.
fn accept(api: &Api, mut owner: Owner, reports: Vec<Report>) -> Option<Accepted> {
    let first = reports.first()?;
    let conversation_id = id(&first.session_id);
    owner.project_id = owner.project_id.or_else(|| first.directory.as_ref().map(id));
    let delivery = Delivery::new(conversation_id.clone(), owner, reports, api.services.vault.current());
    Some(Operation { conversation_id, input: Input::Host(Arc::new(delivery)) }.into())
}

fn id<Kind>(id: &HostId) -> Id<Kind> {
    Id::trusted(&**id)
}
