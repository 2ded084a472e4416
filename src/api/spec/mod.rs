//! The OpenAPI description: what the routes say of themselves, plus what holds for all of them.

mod bodies;

use std::sync::LazyLock;

use axum::http::Method;
use serde_json::{Value, json};

use super::guard::{STREAM_PATH, needed_scope};
use super::{problem, routes};
use crate::domain::listed::Listed;

const INTRODUCTION: &str = "The service behind an AI agent's conversation list. Hosts post events; turnline keeps each \
    row's state, running time, headline, files, outcome and session summaries true.\n\nEvery error is \
    `application/problem+json`. Later releases may add routes, fields, event types and listed values, so tolerate \
    ones you do not know.";

const ERRORS: [(&str, &str, &str); 10] = [
    ("400", "BadRequest", "A parameter or the body cannot be read: `bad_parameter`, `malformed_body`."),
    ("401", "Unauthorized", "Tokens are set, and no valid one was sent: `unauthorized`."),
    (
        "403",
        "Forbidden",
        "Outside the token's scopes or projects; or, with no tokens set, from a foreign Host or Origin: `forbidden`.",
    ),
    ("404", "NotFound", "It does not exist, or the token may not see it: `not_found`."),
    ("408", "Timeout", "The body took too long to arrive: `body_timeout`."),
    ("413", "TooLarge", "Over 32 MiB or 10,000 events: `body_too_large`, `too_many_events`."),
    ("422", "InvalidEvent", "An event is invalid; `errors` names each field: `invalid_event`."),
    ("500", "Internal", "The service failed: `internal`."),
    ("503", "Unavailable", "Try again after `Retry-After`: `busy`, `database_unavailable`."),
    ("507", "StorageFull", "The database's disk is full; nothing was stored: `storage_full`."),
];

pub static YAML: LazyLock<String> = LazyLock::new(|| yaml_serde::to_string(&document()).expect("JSON is valid YAML"));

pub fn document() -> Value {
    let mut spec = json!(routes::all().into_openapi());
    spec["info"] = json!({
        "title": "turnline",
        "version": env!("CARGO_PKG_VERSION"),
        "description": INTRODUCTION,
        "license": {"name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE")},
    });
    let components = &mut spec["components"];
    bodies::schemas().into_iter().for_each(|(name, schema)| components["schemas"][name] = schema);
    let bearer = "An access token, or a viewer token (an HS256 JWT). Needed once `[auth]` is set.";
    components["securitySchemes"] = json!({"bearer": {"type": "http", "scheme": "bearer", "description": bearer}});
    for (_, name, description) in ERRORS {
        let content = json!({problem::CONTENT_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}});
        components["responses"][name] = json!({"description": description, "content": content});
    }
    for (path, item) in spec["paths"].as_object_mut().into_iter().flatten() {
        for (method, operation) in item.as_object_mut().into_iter().flatten() {
            complete(&method.to_uppercase().parse().unwrap_or_default(), path, operation);
        }
    }
    spec
}

fn complete(method: &Method, path: &str, operation: &mut Value) {
    let (scope, body) = (needed_scope(method, path), bodies::request(path));
    let applies = |status| match status {
        "403" => true,
        "404" => path.contains('{'),
        "408" | "413" | "422" => body.is_some(),
        "507" => !method.is_safe(),
        _ => scope.is_some(),
    };
    for (status, name, _) in ERRORS.into_iter().filter(|(status, ..)| applies(*status)) {
        operation["responses"][status] = json!({"$ref": format!("#/components/responses/{name}")});
    }
    if let Some(scope) = scope {
        operation["security"] = json!([{"bearer": [scope.as_str()]}]);
    }
    if let Some(body) = body {
        operation["requestBody"] = body;
    }
    if path == STREAM_PATH {
        let example = "event: conversation.deleted\nid: 5f3a9c1e-812\ndata: {\"id\":\"c1\"}\n\n";
        operation["responses"]["200"]["content"] = json!({"text/event-stream": {"example": example}});
    }
}
