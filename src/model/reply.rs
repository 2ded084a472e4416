//! Reads a reply in either wire format. A 200 can still hold an error, a refusal or half an answer.

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::fault::{Fault, FaultKind};
use crate::base::secrets::Secrets;
use crate::domain::words::model_line::after_reasoning;
use crate::wire::input::json;

/// More than any call can use. It keeps a wild figure from overflowing the day's sum.
pub const TOKENS_MAX: i64 = 100_000_000;

/// The finish reasons of a whole answer. Every other one withholds the text, whether it is listed below or not.
const COMPLETE: [&str; 12] = [
    "",
    "stop",
    "end_turn",
    "stop_sequence",
    "eos",
    "eos_token",
    "end",
    "complete",
    "completed",
    "finished",
    "done",
    "normal",
];
const CUT_OFF: [&str; 3] = ["length", "max_tokens", "max_output_tokens"];
const WINDOW_FULL: [&str; 2] = ["model_context_window_exceeded", "model_length"];
const REFUSED: [&str; 10] = [
    "refusal",
    "content_filter",
    "content_filtered",
    "safety",
    "recitation",
    "prohibited_content",
    "blocklist",
    "spii",
    "sensitive",
    "guardrail_intervened",
];
const BROKEN_OFF: [&str; 6] = ["error", "network_error", "abort", "aborted", "timeout", "insufficient_system_resource"];

pub struct Reply {
    pub text: Result<String, Fault>,
    pub tokens: Option<Tokens>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    pub prompt: i64,
    pub completion: i64,
}

/// Reads the body of a 200.
pub fn read(body: &str) -> Reply {
    match parse(body) {
        Some(reply) => Reply { text: text(&reply), tokens: tokens(&reply["usage"]) },
        None => {
            let fault = Fault::new(FaultKind::Transient, format!("the reply is not JSON: {body}"));
            Reply { text: Err(fault), tokens: None }
        }
    }
}

/// Reads the body that came with any other status. A proxy's may be HTML.
pub fn read_error(status: u16, headers: &HeaderMap, body: &str) -> Fault {
    let reply = parse(body).unwrap_or_else(|| body.into());
    // Gemini wraps its error in a list.
    let reply = reply.get(0).unwrap_or(&reply);
    Fault::from_error(status, headers, reply.get("error").unwrap_or(reply))
}

/// Parses JSON that may hold NUL or half a surrogate pair.
fn parse(body: &str) -> Option<Value> {
    let raw = serde_json::from_str(body.trim_start_matches('\u{feff}')).ok()?;
    serde_json::from_str(&json::safe_value(raw, &Secrets::default())).ok()
}

fn tokens(usage: &Value) -> Option<Tokens> {
    let count = |field: &str| usage[field].as_f64().map(|count| (count as i64).clamp(0, TOKENS_MAX));
    let cached = count("cache_read_input_tokens").unwrap_or(0) + count("cache_creation_input_tokens").unwrap_or(0);
    let prompt = count("prompt_tokens").or(count("input_tokens").map(|fresh| fresh + cached));
    let completion = count("completion_tokens").or(count("output_tokens"));
    let total = count("total_tokens");
    prompt.or(completion).or(total)?;
    let prompt = prompt.unwrap_or(0);
    // Gemini and xAI count thinking only in the total.
    let completion = completion.unwrap_or(0).max(total.unwrap_or(0) - prompt);
    Some(Tokens { prompt, completion })
}

fn text(reply: &Value) -> Result<String, Fault> {
    let choice = &reply["choices"][0];
    for error in [&reply["error"], &choice["error"]] {
        if !error.is_null() {
            let status = error["code"].as_u64().filter(|code| (400..600).contains(code)).unwrap_or(502);
            return Err(Fault::from_error(status as u16, &HeaderMap::new(), error));
        }
    }
    let message = if choice.is_null() { reply } else { &choice["message"] };
    if let Some(refusal) = message["refusal"].as_str()
        && !refusal.is_empty()
    {
        return Err(Fault::new(FaultKind::Rejected, format!("the model refused: {refusal}")));
    }
    let finish_reason = if choice.is_null() { &reply["stop_reason"] } else { &choice["finish_reason"] };
    check_finish(finish_reason.as_str().unwrap_or_default())?;

    let text = match &message["content"] {
        Value::String(text) => text.clone(),
        Value::Array(parts) => {
            parts.iter().filter(|part| part["type"] == "text").filter_map(|part| part["text"].as_str()).collect()
        }
        _ if message.get("role").is_some() || message.get("content").is_some() => String::new(),
        _ => return Err(Fault::new(FaultKind::Transient, "the reply holds no message")),
    };
    if ends_inside_reasoning(&text) { Err(cut_off()) } else { Ok(text) }
}

fn check_finish(finish_reason: &str) -> Result<(), Fault> {
    // Gemini adds its own reason, as in `content_filter: PROHIBITED_CONTENT`.
    let reason = finish_reason.split(':').next().unwrap_or_default().trim().to_lowercase();
    let is_among = |reasons: &[&str]| reasons.contains(&reason.as_str());
    if is_among(&COMPLETE) {
        Ok(())
    } else if is_among(&CUT_OFF) {
        Err(cut_off())
    } else if is_among(&WINDOW_FULL) {
        Err(Fault::new(FaultKind::TooLong, "the context window filled up before the reply was whole"))
    } else if is_among(&REFUSED) {
        Err(Fault::new(FaultKind::Rejected, format!("the model refused: {finish_reason}")))
    } else {
        let kind = if is_among(&BROKEN_OFF) { FaultKind::Transient } else { FaultKind::Unusable };
        Err(Fault::new(kind, format!("the model stopped early, with the reason {finish_reason}")))
    }
}

/// Some servers report a normal finish for a reply that the cap cut off in the middle of a thought.
fn ends_inside_reasoning(text: &str) -> bool {
    let text = text.trim();
    let ends_with_a_mark = text.ends_with(['>', ']', '▷']);
    !text.is_empty() && !ends_with_a_mark && after_reasoning(text).trim().is_empty()
}

fn cut_off() -> Fault {
    Fault::new(FaultKind::CutOff, "the token cap cut the reply off")
}
