//! Every error reply, as `application/problem+json`. Internal causes go to the log, not to the caller.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use utoipa::ToSchema;

use crate::domain::input::json::Fault;
use crate::store;
use crate::writer::Refusal;

pub const CONTENT_TYPE: &str = "application/problem+json";
/// Keeps a refusal small however much was wrong.
const ERRORS_MAX: usize = 100;

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// What went wrong (RFC 9457).
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Problem {
    #[schema(example = "Unprocessable Entity")]
    title: &'static str,
    #[schema(example = 422)]
    status: u16,
    /// Stable, for programs.
    #[schema(example = "invalid_event")]
    pub code: &'static str,
    /// The cause, for people. Its wording may change.
    #[schema(example = "event 0: turn_id is required; nothing was stored")]
    detail: String,
    /// For invalid events, the first 100 mistakes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    errors: Vec<FieldError>,
    #[serde(skip)]
    pub cause: Option<String>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct FieldError {
    /// Which event of the request, from 0.
    pub index: usize,
    #[schema(example = "turn_id")]
    pub field: String,
    #[schema(example = "is required")]
    pub message: String,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, detail: impl Into<String>) -> Self {
        let title = status.canonical_reason().unwrap_or_default();
        Self { title, status: status.as_u16(), code, detail: detail.into(), errors: Vec::new(), cause: None }
    }

    pub fn bad_parameter(name: &str, fault: impl std::fmt::Display) -> Self {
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
        let problem =
            Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", "the service failed; its log has the cause");
        Self { cause: Some(cause.into()), ..problem }
    }

    /// `kept` says what became of the request's other events.
    pub fn invalid(mut errors: Vec<FieldError>, kept: &str) -> Self {
        let first = errors
            .first()
            .map(|error| format!("event {}: {}", error.index, [&*error.field, &error.message].join(" ").trim()));
        let more = if errors.len() > 1 { format!(" (and {} more)", errors.len() - 1) } else { String::new() };
        errors.truncate(ERRORS_MAX);
        let detail = format!("{}{more}; {kept}", first.unwrap_or_default());
        Self { errors, ..Self::new(StatusCode::UNPROCESSABLE_ENTITY, "invalid_event", detail) }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, axum::Json(&self)).into_response();
        let advice = match status {
            StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "1")),
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            _ => None,
        };
        for (name, value) in advice.into_iter().chain([(header::CONTENT_TYPE, CONTENT_TYPE)]) {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
        response.extensions_mut().insert(self);
        response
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

impl From<store::Error> for Problem {
    fn from(error: store::Error) -> Self {
        let problem = match error {
            store::Error::Other(cause) => return Self::internal(cause),
            store::Error::Full(_) => Self::new(
                StatusCode::INSUFFICIENT_STORAGE,
                "storage_full",
                "the database's disk is full or failing; nothing was stored",
            ),
            _ => Self::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "database_unavailable",
                "the database is unavailable; try again",
            ),
        };
        Self { cause: Some(error.to_string()), ..problem }
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Busy => Self::busy("the write queue is full; try again"),
            Refusal::Forbidden(_) => Self::forbidden(refusal.to_string()),
            Refusal::Store(error) => error.into(),
        }
    }
}
