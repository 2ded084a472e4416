//! Checks that any body from a model's endpoint gives a line or a fault, and a count of tokens that can be summed.

use reqwest::header::HeaderMap;

use super::reply::{self, TOKENS_MAX};
use crate::base::fuzz::{fuzz, outline};
use crate::base::secrets::Secrets;
use crate::base::text;
use crate::domain::words::model_line;

const BODIES: [&str; 8] = [
    r#"{"choices":[{"message":{"role":"assistant","content":"<think>Hm.</think>Outcome: “Fixed é”"},"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"completion_tokens":3,"total_tokens":20}}"#,
    r#"{"choices":[{"message":{"content":"```json\n{\"line\":\"The agent fixed it\"}\n```","refusal":""},"finish_reason":"length"}]}"#,
    r#"{"choices":[{"message":{"content":null},"finish_reason":"content_filter: SPII","error":null}]}"#,
    r#"{"role":"assistant","content":[{"type":"text","text":"Fixed \ud83d\u0000"}],"stop_reason":"end_turn","usage":{"input_tokens":9,"cache_read_input_tokens":1,"output_tokens":3}}"#,
    r#"{"error":{"code":429,"type":"insufficient_quota","message":"Slow down","metadata":{"raw":"{\"error\":\"busy\"}"}}}"#,
    r#"[{"error":{"message":"maximum context length","details":[{"retryDelay":"7.5s"}]}}]"#,
    r#"{"error":{"param":"max_tokens","code":"unsupported_parameter","message":"Use max_completion_tokens"}}"#,
    "<html>Bad gateway</html>",
];

#[test]
fn any_reply_gives_a_line_or_a_fault() {
    let secrets = Secrets::default();
    fuzz("model replies", &BODIES, |bytes| {
        let body = String::from_utf8_lossy(bytes);
        let reply = reply::read(&body);
        if let Some(tokens) = reply.tokens {
            assert!([tokens.prompt, tokens.completion].iter().all(|count| (0..=3 * TOKENS_MAX).contains(count)));
        }
        let line = reply.text.map(|text| model_line::unwrap(&text, 90, &secrets));
        if let Ok(Ok(line)) = &line {
            assert!(text::fits(line, 90) && !line.contains(char::is_control), "{line:?}");
        }
        let faults = [400, 429, 503].map(|status| reply::read_error(status, &HeaderMap::new(), &body));
        for fault in &faults {
            assert!(!fault.explain("default", &secrets).contains('\0'));
        }
        outline(&(line, reply.tokens, faults))
    });
}
