//! Every error reply, as `application/problem+json`. Internal causes go to the log, not to the caller.

use std::fmt::Display;

use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::input::fields::FieldFault;
use super::input::json::Fault;

pub const CONTENT_TYPE: &str = "application/problem+json";
/// What became of a request that is refused whole.
pub const NOTHING_STORED: &str = "nothing was stored";
/// Keeps a refusal small however much was wrong.
const ERRORS_MAX: usize = 100;

/// What went wrong (RFC 9457).
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    #[schema(example = "Unprocessable Entity")]
    pub title: String,
    #[schema(example = 422)]
    pub status: u16,
    /// Stable, for programs.
    #[schema(example = "invalid_event")]
    pub code: String,
    /// The cause, for people. Its wording may change.
    #[schema(example = "event 0: turn_id is required; nothing was stored")]
    pub detail: String,
    /// For an invalid body, the first 100 mistakes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<FieldError>,
    /// For the log.
    #[serde(skip)]
    pub cause: Option<Box<str>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct FieldError {
    /// Which event of the request, from 0.
    pub index: usize,
    #[schema(example = "turn_id")]
    pub field: String,
    #[schema(example = "is required")]
    pub message: String,
}

impl FieldError {
    pub fn at(index: usize, fault: FieldFault) -> Self {
        Self { index, field: fault.field, message: fault.message }
    }

    fn sentence(&self) -> String {
        format!("{} {}", self.field, self.message).trim().to_owned()
    }
}

impl Problem {
    pub fn new(status: StatusCode, code: &str, detail: impl Into<String>) -> Self {
        Self {
            title: status.canonical_reason().unwrap_or_default().to_owned(),
            status: status.as_u16(),
            code: code.to_owned(),
            detail: detail.into(),
            errors: Vec::new(),
            cause: None,
        }
    }

    pub fn because(self, cause: impl Into<String>) -> Self {
        Self { cause: Some(cause.into().into()), ..self }
    }

    pub fn bad_parameter(name: &str, fault: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "bad_parameter", format!("{name} {fault}"))
    }

    pub fn not_found(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::NOT_FOUND, "not_found", detail)
    }

    pub fn forbidden(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, "forbidden", detail)
    }

    pub fn busy(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "busy", detail)
    }

    pub fn internal(cause: impl Into<String>) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "the service failed; its log has the cause")
            .because(cause)
    }

    /// For a request of events. `kept` says what became of its other events.
    pub fn invalid(errors: Vec<FieldError>, kept: &str) -> Self {
        let first = errors.first().map(|error| format!("event {}: {}", error.index, error.sentence()));
        Self::unprocessable("invalid_event", &first.unwrap_or_default(), errors, kept)
    }

    /// For a body that is one object, and not an event.
    pub fn invalid_body(faults: Vec<FieldFault>) -> Self {
        let errors: Vec<FieldError> = faults.into_iter().map(|fault| FieldError::at(0, fault)).collect();
        let first = errors.first().map(FieldError::sentence);
        Self::unprocessable("invalid_body", &first.unwrap_or_default(), errors, "nothing was changed")
    }

    /// For one bad field of a body that is not an event.
    pub fn invalid_field(field: &str, message: impl Display) -> Self {
        Self::invalid_body(vec![FieldFault { field: field.to_owned(), message: message.to_string() }])
    }

    fn unprocessable(code: &str, first: &str, mut errors: Vec<FieldError>, kept: &str) -> Self {
        let detail = match errors.len() {
            0 | 1 => format!("{first}; {kept}"),
            count => format!("{first} (and {} more); {kept}", count - 1),
        };
        errors.truncate(ERRORS_MAX);
        Self { errors, ..Self::new(StatusCode::UNPROCESSABLE_ENTITY, code, detail) }
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Malformed(detail) => Self::new(StatusCode::BAD_REQUEST, "malformed_body", detail),
            Fault::TooMany => Self::new(StatusCode::PAYLOAD_TOO_LARGE, "too_many_events", fault.to_string()),
        }
    }
}
