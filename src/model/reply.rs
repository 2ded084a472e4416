//! Reads a successful reply in either wire format. A 200 can still hold an error, a refusal or half an answer.

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::{Fault, FaultKind};
use crate::base::secrets::Secrets;
use crate::domain::input::json;

/// More than any call can use; keeps a wild figure from overflowing the day's sum.
const TOKENS_MAX: i64 = 100_000_000;

pub struct Answer {
    pub text: Result<String, Fault>,
    /// Prompt tokens and completion tokens.
    pub usage: Option<(i64, i64)>,
}

/// Parses JSON that may hold NUL or half a surrogate pair.
pub fn parse(body: &str) -> Option<Value> {
    let raw = serde_json::from_str(body.trim_start_matches('\u{feff}')).ok()?;
    serde_json::from_str(&json::safe_value(raw, &Secrets::default())).ok()
}

pub fn read(body: &str) -> Answer {
    let Some(reply) = parse(body) else {
        let fault = Fault::new(FaultKind::Transient, format!("the reply is not JSON: {body}"));
        return Answer { text: Err(fault), usage: None };
    };
    let sum = |fields: &[&str]| {
        let counts = fields.iter().filter_map(|field| reply["usage"][field].as_i64());
        counts.map(|count| count.clamp(0, TOKENS_MAX)).reduce(|sum, count| sum + count)
    };
    let prompt = sum(&["prompt_tokens"])
        .or_else(|| sum(&["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"]));
    let completion = sum(&["completion_tokens"]).or_else(|| sum(&["output_tokens"]));
    Answer { text: text(&reply), usage: prompt.or(completion).map(|_| (prompt.unwrap_or(0), completion.unwrap_or(0))) }
}

fn text(reply: &Value) -> Result<String, Fault> {
    let choice = &reply["choices"][0];
    if let Some(error) = [&reply["error"], &choice["error"]].into_iter().find(|error| !error.is_null()) {
        let status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok()).filter(|code| *code >= 400);
        return Err(Fault::from_error(status.unwrap_or(502), &HeaderMap::new(), error));
    }
    let (message, stop) =
        if choice.is_null() { (reply, &reply["stop_reason"]) } else { (&choice["message"], &choice["finish_reason"]) };
    let refusal = message["refusal"].as_str().filter(|refusal| !refusal.is_empty());
    let cut_off = || Err(Fault::new(FaultKind::CutOff, "the token cap cut the reply off"));
    let text = match (&message["content"], stop.as_str().unwrap_or_default()) {
        (_, "length" | "max_tokens" | "model_context_window_exceeded") => return cut_off(),
        (_, "error") => return Err(Fault::new(FaultKind::Transient, "the model stopped with an error")),
        (_, stop) if refusal.is_some() || matches!(stop, "refusal" | "content_filter") => {
            return Err(Fault::new(FaultKind::Rejected, format!("the model refused: {}", refusal.unwrap_or(stop))));
        }
        (Value::String(text), _) => text.clone(),
        (Value::Array(parts), _) => {
            parts.iter().filter(|part| part["type"] == "text").filter_map(|part| part["text"].as_str()).collect()
        }
        _ if message.get("role").is_some() || message.get("content").is_some() => String::new(),
        _ => return Err(Fault::new(FaultKind::Transient, "the reply holds no message")),
    };
    let unclosed = text.rsplit("</think>").next().is_some_and(|answer| answer.contains("<think>"));
    if unclosed { cut_off() } else { Ok(text) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn both_formats_give_text_and_usage() {
        for body in [
            r#"{"choices": [{"message": {"content": "A\u0000b\ud83d"}}], "usage": {"prompt_tokens": 5, "completion_tokens": 2}}"#,
            r#"{"content": [{"type": "thinking", "text": "Hm"}, {"type": "text", "text": "Ab�"}],
                "usage": {"input_tokens": 1, "cache_read_input_tokens": 4, "output_tokens": 2}}"#,
        ] {
            let answer = read(body);
            assert_eq!((answer.text.unwrap().as_str(), answer.usage), ("Ab\u{fffd}", Some((5, 2))));
        }
    }

    #[test]
    fn a_200_can_still_be_a_failure() {
        for (body, kind) in [
            (r#"{"choices": [{"finish_reason": "length", "message": {"content": ""}}]}"#, FaultKind::CutOff),
            (r#"{"choices": [{"finish_reason": "stop", "message": {"content": "<think>So"}}]}"#, FaultKind::CutOff),
            (r#"{"stop_reason": "refusal", "content": []}"#, FaultKind::Rejected),
            (r#"{"error": {"code": 402, "message": "No credit"}}"#, FaultKind::OutOfCredit),
            (r#"{"choices": []}"#, FaultKind::Transient),
        ] {
            assert_eq!(read(body).text.unwrap_err().kind, kind, "{body}");
        }
    }

    proptest! {
        #![proptest_config(crate::domain::seeded(1000))]

        #[test]
        fn no_reply_panics(
            outer in "choices|error|content|usage",
            inner in "message|error|content|code|prompt_tokens|details|finish_reason",
            value in r#"null|-?[0-9]{1,22}|"\PC{0,8}"|\[\{?\}?\]|\{"retryDelay":"[-0-9e.]{1,8}s"\}"#,
            status in 400u16..600,
        ) {
            for body in [format!(r#"{{"{outer}":{{"{inner}":{value}}}}}"#), format!(r#"{{"{outer}":[{{"{inner}":[{value}]}}]}}"#)] {
                prop_assert!(read(&body).usage.is_none_or(|(prompt, _)| (0..=3 * TOKENS_MAX).contains(&prompt)));
                prop_assert!(Fault::from_reply(status, &HeaderMap::new(), &body).message.contains(&status.to_string()));
            }
        }
    }
}
