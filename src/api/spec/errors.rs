//! The error replies that routes have in common.

use serde_json::{Value, json};

use super::events::reference;
use crate::wire::problem;

/// Which routes can give an error.
enum Routes {
    All,
    WithToken,
    WithId,
    WithBody,
    ThatWrite,
}

struct CommonError {
    status: &'static str,
    name: &'static str,
    routes: Routes,
    description: &'static str,
}

const fn error(status: &'static str, name: &'static str, routes: Routes, description: &'static str) -> CommonError {
    CommonError { status, name, routes, description }
}

#[rustfmt::skip]
const ERRORS: [CommonError; 11] = [
    error("400", "BadRequest", Routes::WithToken, "A parameter or the body cannot be read: `bad_parameter`, `malformed_body`."),
    error("401", "Unauthorized", Routes::WithToken, "Tokens are set, and no valid one was sent: `unauthorized`."),
    error("403", "Forbidden", Routes::All, "Outside the token's scopes or projects; or, with no tokens set, from a foreign Host or Origin: `forbidden`."),
    error("404", "NotFound", Routes::WithId, "It does not exist, or the token may not see it: `not_found`."),
    error("408", "Timeout", Routes::WithBody, "The body took too long to arrive: `body_timeout`."),
    error("413", "TooLarge", Routes::WithBody, "Over 32 MiB or 10,000 events: `body_too_large`, `too_many_events`."),
    error("415", "UnsupportedEncoding", Routes::WithBody, "The body is packed, and not with gzip: `unsupported_encoding`."),
    error("422", "InvalidEvent", Routes::WithBody, "The body is invalid, and `errors` names each field: `invalid_event`, `invalid_body`."),
    error("500", "Internal", Routes::WithToken, "The service failed: `internal`."),
    error("503", "Unavailable", Routes::WithToken, "Try again after `Retry-After`: `busy`, `database_unavailable`."),
    error("507", "StorageFull", Routes::ThatWrite, "The database's disk is full, and nothing was stored: `storage_full`."),
];

pub fn describe(spec: &mut Value) {
    for error in &ERRORS {
        let content = json!({problem::CONTENT_TYPE: {"schema": reference("Problem")}});
        spec["components"]["responses"][error.name] = json!({"description": error.description, "content": content});
    }
    for (path, operations) in spec["paths"].as_object_mut().into_iter().flatten() {
        for (method, operation) in operations.as_object_mut().into_iter().flatten() {
            add_errors(method, path, operation);
        }
    }
}

fn add_errors(method: &str, path: &str, operation: &mut Value) {
    for error in &ERRORS {
        let applies = match error.routes {
            Routes::All => true,
            Routes::WithToken => operation.get("security").is_some(),
            // An export takes its conversation's id as a parameter.
            Routes::WithId => path.contains('{') || path == "/v1/export",
            Routes::WithBody => operation.get("requestBody").is_some(),
            Routes::ThatWrite => method != "get",
        };
        if applies && operation["responses"].get(error.status).is_none() {
            operation["responses"][error.status] = json!({"$ref": format!("#/components/responses/{}", error.name)});
        }
    }
}
