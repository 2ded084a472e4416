//! Puts the description together, and serves it.

use std::sync::LazyLock;

use axum::Json;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use serde_json::{Value, json};
use utoipa::OpenApi;

use super::{errors, events};
use crate::api::extract::need;
use crate::api::registry::{self, Route, route};
use crate::api::routes;
use crate::wire::problem::Problem;
use crate::wire::stream::{self, Deleted, Reset, TurnMetadata};

const INTRODUCTION: &str = "The service behind an AI agent's conversation list. Hosts post events; turnline keeps each \
    row's state, running time, headline, files, outcome and session summaries true.\n\nEvery error is \
    `application/problem+json`. Request bodies may be sent with `Content-Encoding: gzip`. Later releases may add \
    routes, fields, event types and listed values, so tolerate ones you do not know.";

/// The schemas that no route names by itself.
#[derive(OpenApi)]
#[openapi(components(schemas(Problem, TurnMetadata, Deleted, Reset)))]
struct Unnamed;

pub fn all_routes() -> Vec<Route> {
    let mut all = routes::all();
    all.extend([route!(get_spec), route!(get_spec_json)]);
    all
}

pub fn document() -> &'static Value {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(build);
    &DOCUMENT
}

fn build() -> Value {
    let mut spec = json!(registry::collect(all_routes()).into_openapi().merge_from(Unnamed::openapi()));
    spec["info"] = json!({
        "title": "turnline",
        "version": env!("CARGO_PKG_VERSION"),
        "description": INTRODUCTION,
        "license": {"name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE")},
    });
    let bearer = "An access token, or a viewer token (an HS256 JWT). Needed once `[auth]` is set.";
    spec["components"]["securitySchemes"] =
        json!({"bearer": {"type": "http", "scheme": "bearer", "description": bearer}});
    events::describe(&mut spec);
    describe_stream(&mut spec);
    errors::describe(&mut spec);
    put_deletions_last(&mut spec);
    name_pages(spec)
}

/// The examples are run in the spec's order, and utoipa lists a path's `delete` before its `patch`.
fn put_deletions_last(spec: &mut Value) {
    let paths = spec["paths"].as_object_mut().expect("there are routes");
    for operations in paths.values_mut().filter_map(Value::as_object_mut) {
        if let Some(deletion) = operations.shift_remove("delete") {
            operations.insert("delete".into(), deletion);
        }
    }
}

fn describe_stream(spec: &mut Value) {
    let events = [
        (stream::ROW_EVENT, "Row"),
        (stream::METADATA_EVENT, "TurnMetadata"),
        (stream::DELETED_EVENT, "Deleted"),
        (stream::DURATIONS_EVENT, "Durations"),
        (stream::RESET_EVENT, "Reset"),
        (stream::UNAVAILABLE_EVENT, "Problem"),
    ];
    let frames = events.map(|(event, data)| {
        json!({
            "type": "object",
            "required": ["event", "data"],
            "properties": {
                "event": {"type": "string", "enum": [event]},
                "id": {"type": "string"},
                "data": events::reference(data),
            },
        })
    });
    let description = "One server-sent event, with its data read as JSON. Later releases may add events.";
    spec["components"]["schemas"]["StreamEvent"] = json!({"description": description, "oneOf": frames});
    let example = "event: conversation.deleted\nid: 5f3a9c1e-812\ndata: {\"id\":\"c1\"}\n\n";
    spec["paths"]["/v1/stream"]["get"]["responses"]["200"]["content"] =
        json!({stream::CONTENT_TYPE: {"schema": events::reference("StreamEvent"), "example": example}});
}

/// utoipa calls a page of turns `Page_Turn` and repeats the turn inside it. Generated clients want a `TurnPage` that
/// refers to `Turn`.
fn name_pages(mut spec: Value) -> Value {
    let schemas = spec["components"]["schemas"].as_object_mut().expect("the routes have schemas");
    let items: Vec<String> = schemas.keys().filter_map(|name| name.strip_prefix("Page_")).map(String::from).collect();
    for item in &items {
        let mut page = schemas.shift_remove(&format!("Page_{item}")).unwrap_or_default();
        let repeated = std::mem::replace(&mut page["properties"]["items"]["items"], events::reference(item));
        schemas.entry(item).or_insert(repeated);
        schemas.insert(format!("{item}Page"), page);
    }
    schemas.sort_keys();
    let mut text = spec.to_string();
    for item in items {
        text = text.replace(&format!("/Page_{item}\""), &format!("/{item}Page\""));
    }
    serde_json::from_str(&text).expect("only names were replaced")
}

/// Get this description as YAML
#[utoipa::path(
    get, path = "/openapi.yaml", tag = "Service",
    responses((status = 200, description = "OpenAPI 3.1.", content_type = "application/yaml"))
)]
async fn get_spec(_: need::Nothing) -> impl IntoResponse {
    static YAML: LazyLock<String> = LazyLock::new(|| yaml_serde::to_string(document()).expect("JSON is valid YAML"));
    ([(CONTENT_TYPE, "application/yaml")], YAML.as_str())
}

/// Get this description as JSON
#[utoipa::path(
    get, path = "/openapi.json", tag = "Service",
    responses((status = 200, description = "OpenAPI 3.1.", body = Object))
)]
async fn get_spec_json(_: need::Nothing) -> impl IntoResponse {
    Json(document())
}
