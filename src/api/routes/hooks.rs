//! Claude Code and Codex hooks.

use axum::Extension;
use axum::body::Body;
use axum::http::HeaderMap;

use super::events::NOTHING_STORED;
use crate::api::params::{Dated, Owners, Query};
use crate::api::problem::{FieldError, Problem, Result};
use crate::api::{Api, State, body};
use crate::domain::event::Owner;
use crate::domain::input::fields::{Fields, Reading, is_id};
use crate::domain::input::{json, time};
use crate::hosts::{Delivery, Hook, HookHost, Payload};
use crate::writer::{Caller, Operation};

/// Take a Claude Code hook call
///
/// The body is the hook's own payload. Unknown events and fields are accepted and change nothing. The project is
/// `project_id`, else the token's one project, else the session's first `cwd`.
#[utoipa::path(
    post, path = "/v1/hooks/claude-code", tag = "Hosts", params(Owners, Dated),
    responses((status = 200, description = "Stored. There is no body, since the host would read one as a decision."))
)]
pub async fn post_claude_code(
    api: State,
    Extension(caller): Extension<Caller>,
    query: Query,
    headers: HeaderMap,
    body: Body,
) -> Result<()> {
    store(&api, HookHost::ClaudeCode, caller, &query, &headers, body).await
}

/// Take a Codex hook call
///
/// As for Claude Code.
#[utoipa::path(
    post, path = "/v1/hooks/codex", tag = "Hosts", params(Owners, Dated),
    responses((status = 200, description = "Stored. There is no body, since printed text can reach the model."))
)]
pub async fn post_codex(
    api: State,
    Extension(caller): Extension<Caller>,
    query: Query,
    headers: HeaderMap,
    body: Body,
) -> Result<()> {
    store(&api, HookHost::Codex, caller, &query, &headers, body).await
}

/// The owner and the time that a request gives to whatever its host posts.
pub fn envelope(caller: &Caller, query: &Query, headers: &HeaderMap) -> Result<(Owner, Option<i64>)> {
    let project_id = caller.reach.project(query.id("project_id")?);
    let at = headers.get("turnline-at").map(|at| time::parse(at.to_str().unwrap_or_default(), caller.received_ms));
    let at_ms = at.transpose().map_err(|fault| Problem::bad_parameter("Turnline-At", fault))?;
    Ok((Owner { project_id, user_id: query.id("user_id")? }, at_ms))
}

async fn store(
    api: &Api,
    host: HookHost,
    caller: Caller,
    query: &Query,
    headers: &HeaderMap,
    body: Body,
) -> Result<()> {
    let (owner, at_ms) = envelope(&caller, query, headers)?;
    let (bytes, room) = body::read(api, body).await?;
    let reading = Reading { secrets: &api.services.vault.current(), now_ms: caller.received_ms };
    let deliveries = body::work_on(bytes.len(), || read(&bytes, host, reading, &owner, at_ms))?;
    drop(bytes);
    api.services.writer.submit(deliveries, caller, room.0).await?;
    Ok(())
}

fn read(body: &[u8], host: HookHost, reading: Reading, owner: &Owner, at_ms: Option<i64>) -> Result<Vec<Operation>> {
    let mut operations = Vec::new();
    for (index, value) in json::values(&json::decode(body)?)?.into_iter().enumerate() {
        let invalid = |(field, message)| Problem::invalid(vec![FieldError { index, field, message }], NOTHING_STORED);
        let mut fields =
            Fields::of(value, reading).ok_or_else(|| invalid((String::new(), "must be a JSON object".into())))?;
        let conversation_id = fields.required("session_id", Fields::id);
        let fault = fields.first_error();
        let Some(hook) = Hook::read(host, &mut fields) else { continue };
        fault.map_or(Ok(()), |fault| Err(invalid(fault)))?;
        let mut owner = owner.clone();
        owner.project_id = owner.project_id.or_else(|| fields.text("cwd").filter(|cwd| is_id(cwd)));
        operations.push(Operation::Host(Delivery {
            conversation_id,
            owner,
            payload: Payload::Hook(hook.into(), at_ms),
        }));
    }
    Ok(operations)
}
