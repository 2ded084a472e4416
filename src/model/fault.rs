//! Tells one failed call from another: what waiting will cure, what a changed request will, and what nothing will.

use std::error::Error;
use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

/// The longest wait that a server can ask for.
const RETRY_AFTER_MAX: Duration = Duration::from_secs(3600);
const NO_CREDIT: [&str; 8] = [
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit",
    "usage_limit_exceeded",
    "billing_error",
    "credit balance is too low",
    "specified api usage limits",
    "perday",
];
const TOO_LONG: [&str; 6] = [
    "context_length_exceeded",
    "maximum context length",
    "exceed_context_size",
    "prompt is too long",
    "exceeds the maximum number of tokens",
    "longer than the context length",
];

#[derive(Clone, Debug, PartialEq)]
pub enum FaultKind {
    Timeout,
    Unreachable,
    Transient,
    /// A 400 or 422, with its message and field in lower case.
    Parameter(String),
    CutOff,
    TooLong,
    Unauthorised,
    NotFound,
    OutOfCredit,
    Rejected,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    /// Whole and unredacted, since a secret must be hidden before the text is cut.
    pub message: String,
    pub retry_after: Option<Duration>,
}

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), retry_after: None }
    }

    pub fn is_transient(&self) -> bool {
        matches!(self.kind, FaultKind::Timeout | FaultKind::Unreachable | FaultKind::Transient)
    }

    pub(super) fn from_reply(status: u16, headers: &HeaderMap, body: &str) -> Self {
        let reply = super::reply::parse(body).unwrap_or_else(|| body.into());
        // Gemini wraps its error in a list.
        let reply = reply.get(0).unwrap_or(&reply);
        Self::from_error(status, headers, reply.get("error").unwrap_or(reply))
    }

    pub(super) fn from_error(status: u16, headers: &HeaderMap, error: &Value) -> Self {
        let whole = error.to_string();
        let message = error["message"].as_str().or(error.as_str()).unwrap_or(&whole);
        let lower = whole.to_lowercase();
        let mentions = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
        let retry_after = retry_after(headers, error);
        let should_retry = headers.get("x-should-retry").map(|value| value == "true");
        let kind = match status {
            402 if retry_after.is_some() => FaultKind::Transient,
            402 => FaultKind::OutOfCredit,
            ..500 if mentions(&NO_CREDIT) => FaultKind::OutOfCredit,
            _ if status == 413 || mentions(&TOO_LONG) => FaultKind::TooLong,
            _ if mentions(&["model output limit was reached"]) => FaultKind::CutOff,
            _ if should_retry.unwrap_or(matches!(status, 408 | 409 | 429 | 500..)) => FaultKind::Transient,
            400 | 422 if !mentions(&["content_filter"]) => FaultKind::Parameter(lower.clone()),
            401 | 403 => FaultKind::Unauthorised,
            404 | 405 | 300..400 => FaultKind::NotFound,
            _ => FaultKind::Rejected,
        };
        Self { kind, message: format!("HTTP {status}: {message}"), retry_after }
    }

    /// What to change, for the model of this role.
    pub fn advice(&self, role: &str) -> Option<String> {
        let table = format!("models.{role}");
        Some(match self.kind {
            FaultKind::Unreachable => format!("Check {table}.base_url, and that the server is running."),
            FaultKind::Unauthorised => format!("Check {table}.api_key."),
            FaultKind::NotFound => {
                format!("Check {table}.model, {table}.provider and {table}.base_url, which usually ends in /v1.")
            }
            FaultKind::Parameter(_) => format!("Check {table}.model, {table}.api_key and {table}.extra_body."),
            FaultKind::OutOfCredit => format!("The account behind {table}.api_key is out of credit or quota."),
            FaultKind::CutOff => format!("Raise max_tokens, or turn reasoning off in {table}.extra_body."),
            FaultKind::TooLong => "Give the model a larger context window.".into(),
            FaultKind::Timeout => format!("Raise request_timeout_seconds, or lower {table}.concurrency."),
            FaultKind::Transient | FaultKind::Rejected => return None,
        })
    }
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let kind = if error.is_connect() { FaultKind::Unreachable } else { FaultKind::Transient };
        // The URL may hold a key, and the innermost cause is the one that says something.
        let error = error.without_url();
        let cause = std::iter::successors(Some(&error as &dyn Error), |error| (*error).source()).last();
        Self::new(kind, format!("the request failed: {}", cause.unwrap_or(&error)))
    }
}

fn retry_after(headers: &HeaderMap, error: &Value) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let until = |date| {
        Some(jiff::fmt::rfc2822::parse(date).ok()?.timestamp().duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let in_body = || {
        let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
        delay.trim_end_matches('s').parse().ok()
    };
    let seconds = (header("retry-after-ms").and_then(|ms| ms.parse::<f64>().ok()).map(|ms| ms / 1000.0))
        .or_else(|| header("retry-after").and_then(|text| text.parse().ok().or_else(|| until(text))))
        .or_else(in_body)?;
    Duration::try_from_secs_f64(seconds.clamp(0.0, RETRY_AFTER_MAX.as_secs_f64())).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(status: u16, headers: &[(&'static str, &str)], body: &str) -> Fault {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        Fault::from_reply(status, &headers, body)
    }

    #[test]
    fn a_rate_limit_is_not_an_empty_account() {
        for (status, body, kind) in [
            (429, r#"{"error": {"message": "Quota exceeded, slow down"}}"#, FaultKind::Transient),
            (429, r#"{"error": {"code": "project_spend_limit_exceeded"}}"#, FaultKind::OutOfCredit),
            (
                429,
                r#"[{"error": {"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}]}}]"#,
                FaultKind::OutOfCredit,
            ),
            (400, r#"{"error": {"message": "Your credit balance is too low"}}"#, FaultKind::OutOfCredit),
            (400, r#"{"error": {"type": "exceed_context_size_error"}}"#, FaultKind::TooLong),
            (400, r#"{"error": {"message": "max_tokens or model output limit was reached"}}"#, FaultKind::CutOff),
            (400, r#"{"error": {"code": "content_filter"}}"#, FaultKind::Rejected),
            (529, "<html>", FaultKind::Transient),
            (404, r#"{"error": "no such model"}"#, FaultKind::NotFound),
        ] {
            assert_eq!(fault(status, &[], body).kind, kind, "{body}");
        }
        assert!(fault(402, &[("retry-after", "1")], "{}").is_transient());
        assert!(!fault(503, &[("x-should-retry", "false")], "{}").is_transient());
    }

    #[test]
    fn the_wait_is_read_wherever_it_is_given() {
        let wait_ms = |headers, body| fault(429, headers, body).retry_after.map(|wait| wait.as_millis());
        assert_eq!(wait_ms(&[("retry-after-ms", "250"), ("retry-after", "9")], ""), Some(250));
        assert_eq!(wait_ms(&[("retry-after", "1.5")], ""), Some(1500));
        assert_eq!(wait_ms(&[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")], ""), Some(0));
        assert_eq!(wait_ms(&[("retry-after", "1e99")], ""), Some(3_600_000));
        assert_eq!(wait_ms(&[], r#"{"error": {"details": [{"retryDelay": "7s"}]}}"#), Some(7000));
    }
}
