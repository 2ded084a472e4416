//! Native events.

use axum::body::Body;
use axum::{Extension, Json};
use serde::Serialize;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::api::params::{ConversationPath, Ids, TurnPath};
use crate::api::problem::{FieldError, Problem, Result};
use crate::api::{Api, State, body};
use crate::domain::event::{Event, Reason};
use crate::domain::input::fields::{Reading, Remarks};
use crate::domain::input::{events, json};
use crate::domain::listed::listed;
use crate::writer::{Caller, Operation};

pub const NOTHING_STORED: &str = "nothing was stored";

listed!(EventStatus { Applied = "applied", Ignored = "ignored" });

/// One result for each event, in order.
#[derive(Serialize, ToSchema)]
pub struct Results {
    results: Vec<EventResult>,
}

#[derive(Serialize, ToSchema)]
struct EventResult {
    status: EventStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Reason>,
    /// Unknown fields, and values that were not taken as sent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    warnings: Vec<String>,
}

/// Send events
///
/// Takes one event, a JSON array or NDJSON, whatever the `Content-Type`: at most 10,000 events and 32 MiB. The request
/// is stored whole or not at all, and the reply comes after the durable commit. Sending an event again is safe if it
/// has an `at` or an `event_id`.
#[utoipa::path(
    post, path = "/v1/events", tag = "Events",
    responses((status = 200, description = "Stored.", body = Results, example = json!({"results": [{"status": "applied"}]})))
)]
pub async fn post_events(api: State, Extension(caller): Extension<Caller>, body: Body) -> Result<Json<Results>> {
    store(&api, caller, body, events::event).await
}

/// Post a finished line, facts or an outcome
///
/// The same as a `turn.metadata` event. An outcome posted for an unknown turn makes a finished row.
#[utoipa::path(
    post, path = "/v1/conversations/{conversation_id}/turns/{turn_id}/metadata", tag = "Events",
    params(ConversationPath, TurnPath),
    responses((status = 200, description = "Stored.", body = Results))
)]
pub async fn post_metadata(
    api: State,
    Extension(caller): Extension<Caller>,
    Ids([conversation_id, turn_id]): Ids<2>,
    body: Body,
) -> Result<Json<Results>> {
    store(&api, caller, body, |value, reading| events::metadata(value, reading, &conversation_id, &turn_id)).await
}

async fn store(
    api: &Api,
    caller: Caller,
    body: Body,
    read: impl Fn(&RawValue, Reading) -> (Option<Event>, Remarks),
) -> Result<Json<Results>> {
    let (bytes, room) = body::read(api, body).await?;
    let (mut operations, mut warnings, mut errors) = (Vec::new(), Vec::new(), Vec::new());
    let reading = Reading { secrets: &api.services.vault.current(), now_ms: caller.received_ms };
    body::work_on(bytes.len(), || {
        for (index, value) in json::values(&json::decode(&bytes)?)?.into_iter().enumerate() {
            let (event, remarks) = read(value, reading);
            errors.extend(remarks.errors.into_iter().map(|(field, message)| FieldError { index, field, message }));
            warnings.push(remarks.warnings);
            operations.extend(event.map(|mut event| {
                event.owner.project_id = caller.reach.project(event.owner.project_id);
                Operation::Event(event)
            }));
        }
        Ok::<_, Problem>(())
    })?;
    drop(bytes);
    if !errors.is_empty() {
        return Err(Problem::invalid(errors, NOTHING_STORED));
    }
    let reasons = api.services.writer.submit(operations, caller, room.0).await?;
    let result = |(reason, warnings): (Option<Reason>, _)| EventResult {
        status: reason.map_or(EventStatus::Applied, |_| EventStatus::Ignored),
        reason,
        warnings,
    };
    Ok(Json(Results { results: reasons.into_iter().zip(warnings).map(result).collect() }))
}
