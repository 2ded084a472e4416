//! Native events.

use axum::Json;
use serde_json::value::RawValue;

use crate::api::extract::{Path, Permit, Query, TurnPath, Upload, need};
use crate::api::reply::Result;
use crate::api::state::{Api, State};
use crate::service::ingest::Accepted;
use crate::wire::event::{Read, read_event, read_metadata};
use crate::wire::input::fields::{FieldFault, Reading};
use crate::wire::results::{EventsQuery, Results};

/// Send events
///
/// Takes one event, a JSON array or NDJSON, whatever the `Content-Type`: at most 10,000 events and 32 MiB. The request
/// is stored whole or not at all, and the reply comes after the durable commit. Sending an event again is safe if it
/// has an `at` or an `event_id`.
#[utoipa::path(
    post, path = "/v1/events", tag = "Events", params(EventsQuery),
    responses((status = 200, description = "Stored.", body = Results, example = json!({"results": [{"status": "applied"}]})))
)]
pub async fn post_events(
    permit: Permit<need::Ingest>,
    api: State,
    query: Query<EventsQuery>,
    upload: Upload,
) -> Result<Json<Results>> {
    store(&api, permit, query, upload, read_event).await
}

/// Post a finished line, facts or an outcome
///
/// The same as a `turn.metadata` event. An outcome that is posted for an unknown turn makes a finished row.
#[utoipa::path(
    post, path = "/v1/conversations/{conversation_id}/turns/{turn_id}/metadata", tag = "Events",
    params(TurnPath, EventsQuery),
    responses((status = 200, description = "Stored.", body = Results))
)]
pub async fn post_metadata(
    permit: Permit<need::Ingest>,
    api: State,
    Path(path): Path<TurnPath>,
    query: Query<EventsQuery>,
    upload: Upload,
) -> Result<Json<Results>> {
    let TurnPath { conversation_id, turn_id } = path;
    store(&api, permit, query, upload, |value, reading| read_metadata(value, reading, &conversation_id, &turn_id)).await
}

async fn store(
    api: &Api,
    permit: Permit<need::Ingest>,
    query: Query<EventsQuery>,
    upload: Upload,
    read: impl Fn(&RawValue, Reading) -> Result<Read, Vec<FieldFault>>,
) -> Result<Json<Results>> {
    let backfill = query.backfill.unwrap_or(false);
    let accept = move |value: &RawValue, reading: Reading| {
        let Read { mut event, warnings } = read(value, reading)?;
        event.backfill = backfill;
        Ok(Some(Accepted { operation: event.into(), warnings }))
    };
    let results = api.services.ingest_json(upload.received, permit.caller, accept).await?;
    Ok(Json(Results { results, warnings: query.warnings }))
}
