//! Tells one failed call from another: what waiting will cure, what a changed request will, and what nothing will.

use std::error::Error;
use std::time::Duration;

use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::text;

/// The longest wait that a server can ask for.
const RETRY_AFTER_SECONDS_MAX: f64 = 3600.0;
const MESSAGE_CHARS_MAX: usize = 400;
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
const FILTERED: [&str; 4] = ["content_filter", "flagged_input", "moderation", "content_policy"];

#[derive(Clone, Debug, PartialEq)]
pub enum FaultKind {
    Timeout,
    Unreachable,
    /// The endpoint is busy or broken for now.
    Transient,
    /// The model answered, but not in a way that can be used. Asking again may help.
    Unusable,
    /// A 400 or 422, with its whole error in lower case.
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

    /// Whether the model is away, and may come back by itself.
    pub fn is_passing(&self) -> bool {
        matches!(self.kind, FaultKind::Timeout | FaultKind::Unreachable | FaultKind::Transient)
    }

    pub fn is_worth_retrying(&self) -> bool {
        self.is_passing() || self.kind == FaultKind::Unusable
    }

    /// Whether any other prompt would have failed too.
    pub fn affects_every_call(&self) -> bool {
        self.is_passing() || matches!(self.kind, FaultKind::Unauthorised | FaultKind::NotFound | FaultKind::OutOfCredit)
    }

    pub(super) fn from_error(status: u16, headers: &HeaderMap, error: &Value) -> Self {
        let whole = error.to_string();
        let lower = whole.to_lowercase();
        let mentions = |signs: &[&str]| signs.iter().any(|sign| lower.contains(sign));
        let retry_after = retry_after(headers).or_else(|| retry_delay(error));
        let should_retry = match headers.get("x-should-retry") {
            Some(value) => value == "true",
            None => matches!(status, 408 | 409 | 429 | 500..),
        };
        let kind = match status {
            402 if retry_after.is_some() => FaultKind::Transient,
            402 => FaultKind::OutOfCredit,
            400 | 403 if mentions(&FILTERED) => FaultKind::Rejected,
            ..500 if mentions(&NO_CREDIT) => FaultKind::OutOfCredit,
            _ if status == 413 || mentions(&TOO_LONG) => FaultKind::TooLong,
            _ if mentions(&["model output limit was reached"]) => FaultKind::CutOff,
            _ if should_retry => FaultKind::Transient,
            400 | 422 => FaultKind::Parameter(lower.clone()),
            401 | 403 => FaultKind::Unauthorised,
            404 | 405 | 300..400 => FaultKind::NotFound,
            _ => FaultKind::Rejected,
        };
        let mut message = format!("HTTP {status}: {}", error["message"].as_str().or(error.as_str()).unwrap_or(&whole));
        if let Some(cause) = upstream_cause(error) {
            message = format!("{message}: {cause}");
        }
        Self { kind, message, retry_after }
    }

    /// The cause, and what to change for the model of this role.
    pub fn explain(&self, role: &str, secrets: &Secrets) -> Redacted {
        let message = secrets.hide(&self.message.replace('\0', ""));
        let message = text::one_line(&message, MESSAGE_CHARS_MAX).unwrap_or_default();
        let mut detail = format!("The model call failed: {}.", message.trim_end_matches('.'));
        if let Some(advice) = self.advice(&format!("models.{role}")) {
            detail = format!("{detail} {advice}");
        }
        secrets.hide(&detail)
    }

    fn advice(&self, table: &str) -> Option<String> {
        Some(match self.kind {
            FaultKind::Unreachable => format!("Check {table}.base_url, and that the server is running."),
            FaultKind::Unauthorised => format!("Check {table}.api_key."),
            FaultKind::NotFound => {
                format!("Check {table}.model, {table}.provider and {table}.base_url, which usually ends in /v1.")
            }
            FaultKind::Parameter(_) => format!("Check {table}.model, {table}.api_key and {table}.extra_body."),
            FaultKind::OutOfCredit => format!("The account behind {table}.api_key is out of credit or quota."),
            FaultKind::CutOff => format!(
                "Raise max_tokens, or turn reasoning off in {table}.extra_body. A max_tokens or max_completion_tokens \
                there replaces every other cap."
            ),
            FaultKind::TooLong => "Give the model a larger context window.".into(),
            FaultKind::Timeout => format!("Raise request_timeout_seconds, or lower {table}.concurrency."),
            FaultKind::Transient | FaultKind::Unusable | FaultKind::Rejected => return None,
        })
    }
}

impl From<reqwest::Error> for Fault {
    fn from(error: reqwest::Error) -> Self {
        let kind = if error.is_connect() { FaultKind::Unreachable } else { FaultKind::Transient };
        Self::new(kind, format!("the request failed: {}", root_cause(error)))
    }
}

/// The innermost cause, which is the one that says something. It leaves out the URL, which may hold a key.
pub fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}

/// OpenRouter says only `Provider returned error`, and passes on the provider's own words or body beside that.
fn upstream_cause(error: &Value) -> Option<String> {
    let raw = match &error["metadata"]["raw"] {
        Value::Null => return None,
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| Value::from(text.as_str())),
        body => body.clone(),
    };
    let message = raw["error"]["message"].as_str().or(raw["message"].as_str()).or(raw.as_str());
    Some(message.map_or_else(|| raw.to_string(), String::from))
}

/// How long a server's headers ask its client to wait.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| Some(headers.get(name)?.to_str().ok()?.trim());
    if let Some(Ok(wait_ms)) = header("retry-after-ms").map(str::parse::<f64>) {
        return bounded_wait(wait_ms / 1000.0);
    }
    let text = header("retry-after")?;
    if let Ok(seconds) = text.parse() {
        return bounded_wait(seconds);
    }
    let date = jiff::fmt::rfc2822::parse(text).ok()?;
    bounded_wait(date.timestamp().duration_since(Timestamp::now()).as_secs_f64())
}

/// Gemini puts the wait in the body.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"].as_array()?.iter().find_map(|detail| detail["retryDelay"].as_str())?;
    bounded_wait(delay.trim_end_matches('s').parse().ok()?)
}

fn bounded_wait(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds.clamp(0.0, RETRY_AFTER_SECONDS_MAX)).ok()
}
