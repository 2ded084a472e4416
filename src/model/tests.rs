use std::io::Write;
use std::time::Duration;

use proptest::prelude::*;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use super::quirks::Quirks;
use super::reply::{TOKENS_MAX, Tokens, read, read_error};
use super::*;
use crate::base::secrets::Secrets;
use crate::config::{Model, Provider};
use crate::domain::job::JobKind;

fn model(provider: Provider, base_url: &str) -> Model {
    Model { provider, base_url: base_url.into(), api_key: "key".into(), ..Model::default() }
}

fn prompt() -> Prompt {
    Prompt { max_tokens: 100, temperature: 1.5, schema: Some(json!({})), ..Prompt::default() }
}

fn completion(text: &str, finish_reason: &str) -> Value {
    json!({"choices": [{"message": {"content": text}, "finish_reason": finish_reason}]})
}

fn fault(status: u16, headers: &[(&str, &str)], body: &str) -> Fault {
    let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
    read_error(status, &headers, body)
}

async fn endpoint(answer: impl Fn(Value) -> ResponseTemplate + Send + Sync + 'static) -> MockServer {
    let server = MockServer::start().await;
    let respond = move |request: &Request| answer(request.body_json().unwrap());
    Mock::given(any()).respond_with(respond).mount(&server).await;
    server
}

async fn ask(client: &Client, user: &str) -> Result<String, Fault> {
    let prompt = Prompt { user: user.into(), ..prompt() };
    client.complete(JobKind::OUTCOME, &prompt, Duration::from_secs(30), &mut Spent::default()).await
}

async fn sent(server: &MockServer, field: &str) -> Value {
    let requests = server.received_requests().await.unwrap();
    requests.iter().map(|request| request.body_json::<Value>().unwrap()[field].clone()).collect()
}

#[test]
fn each_provider_gets_its_route_key_header_and_cap_field() {
    let check = |provider, base: &str, url: &str, header: &str, cap_field: &str| {
        let model = model(provider, base);
        let quirks = Quirks::expected(&model);
        let http = crate::base::net::http_client("http://h").build().unwrap();
        let built = request::build(&http, &model, JobKind::OUTCOME, &prompt(), quirks).build().unwrap();
        assert_eq!(built.url().as_str(), url);
        assert!(built.headers().contains_key(header), "{base}");
        assert_eq!(request::body(&model, JobKind::OUTCOME, &prompt(), quirks)[cap_field], 100, "{base}");
    };
    for (base, header, cap_field) in [
        ("http://h:1", "authorization", "max_tokens"),
        ("https://api.openai.com/v1", "authorization", "max_completion_tokens"),
        ("https://x.openai.azure.com/openai/v1", "api-key", "max_completion_tokens"),
        ("https://vllm.westeurope.cloudapp.azure.com/v1", "authorization", "max_tokens"),
    ] {
        check(Provider::OpenAi, &format!("{base}/"), &format!("{base}/chat/completions"), header, cap_field);
    }
    let dated = "https://gateway.example/openai/deployments/d";
    let url = format!("{dated}/chat/completions?api-version=1");
    check(Provider::OpenAi, &format!("{dated}?api-version=1"), &url, "api-key", "max_completion_tokens");
    for base in ["https://h", "https://h/v1/", "https://h/v1/messages"] {
        check(Provider::Anthropic, base, "https://h/v1/messages", "x-api-key", "max_tokens");
    }
}

#[test]
fn extra_body_merges_into_nested_fields() {
    let mut model = model(Provider::Anthropic, "https://h");
    model.extra_body.insert("output_config".into(), json!({"effort": "low"}));
    let body = request::body(&model, JobKind::OUTCOME, &prompt(), Quirks::default());
    assert_eq!(body["output_config"], json!({"effort": "low", "format": {"type": "json_schema", "schema": {}}}));
    assert_eq!(body["temperature"], 1.0);
}

#[test]
fn errors_are_told_apart() {
    for (status, body, kind) in [
        (429, r#"{"error": {"message": "Quota exceeded, slow down"}}"#, FaultKind::Transient),
        (429, r#"{"error": {"code": "project_spend_limit_exceeded"}}"#, FaultKind::OutOfCredit),
        (429, r#"[{"error": {"details": [{"quotaId": "RequestsPerDay"}]}}]"#, FaultKind::OutOfCredit),
        (400, r#"{"error": {"message": "Your credit balance is too low"}}"#, FaultKind::OutOfCredit),
        (400, r#"{"error": {"type": "exceed_context_size_error"}}"#, FaultKind::TooLong),
        (400, r#"{"error": {"message": "max_tokens or model output limit was reached"}}"#, FaultKind::CutOff),
        (400, r#"{"error": {"code": "content_filter"}}"#, FaultKind::Rejected),
        (403, r#"{"error": {"metadata": {"flagged_input": "kill it"}}}"#, FaultKind::Rejected),
        (403, r#"{"error": "wrong key"}"#, FaultKind::Unauthorised),
        (529, "<html>", FaultKind::Transient),
        (404, r#"{"error": "no such model"}"#, FaultKind::NotFound),
    ] {
        assert_eq!(fault(status, &[], body).kind, kind, "{body}");
    }
    assert!(fault(402, &[("retry-after", "1")], "{}").is_passing());
    assert!(!fault(503, &[("x-should-retry", "false")], "{}").is_passing());
}

#[test]
fn a_routers_error_shows_the_providers_cause_without_secrets() {
    let secrets = Secrets::new(&["key-12345".into()], false).unwrap();
    for raw in [json!("key-12345 is suspended"), json!(r#"{"error": {"message": "key-12345 is suspended"}}"#)] {
        let body = json!({"error": {"message": "Provider returned error", "metadata": {"raw": raw}}});
        let detail = fault(500, &[], &body.to_string()).explain("default", &secrets);
        assert_eq!(&*detail, "The model call failed: HTTP 500: Provider returned error: [secret] is suspended.");
    }
}

#[test]
fn the_wait_is_read_wherever_it_is_given() {
    let wait_ms = |headers, body| fault(429, headers, body).retry_after.map(|wait| wait.as_millis());
    assert_eq!(wait_ms(&[("retry-after-ms", "250"), ("retry-after", "9")], ""), Some(250));
    assert_eq!(wait_ms(&[("retry-after", "1.5")], ""), Some(1500));
    assert_eq!(wait_ms(&[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")], ""), Some(0));
    assert_eq!(wait_ms(&[("retry-after", "1e99")], ""), Some(3_600_000));
    assert_eq!(wait_ms(&[("retry-after", "NaN")], ""), None);
    assert_eq!(wait_ms(&[], r#"{"error": {"details": [{"retryDelay": "7s"}]}}"#), Some(7000));
}

#[test]
fn both_formats_give_their_text() {
    let chat = r#"{"choices": [{"message": {"content": "A\u0000b\ud83d"}}]}"#;
    let messages = r#"{"content": [{"type": "thinking", "text": "Hm"}, {"type": "text", "text": "Ab�"}]}"#;
    for body in [chat, messages] {
        assert_eq!(read(body).text.unwrap(), "Ab\u{fffd}");
    }
    assert!(read(&completion("Stripped <think> tags from replies", "STOP").to_string()).text.is_ok());
}

#[test]
fn cached_and_thinking_tokens_count() {
    for usage in [
        json!({"prompt_tokens": 5, "completion_tokens": 20}),
        json!({"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 25}),
        json!({"input_tokens": 1, "cache_read_input_tokens": 4, "output_tokens": 20}),
    ] {
        assert_eq!(read(&json!({"usage": usage}).to_string()).tokens, Some(Tokens { prompt: 5, completion: 20 }));
    }
}

#[test]
fn only_a_normal_finish_gives_text() {
    for (body, kind) in [
        (completion("", "length"), FaultKind::CutOff),
        (completion("<think>So", "stop"), FaultKind::CutOff),
        (completion("Fixed the", "content_filter: SAFETY"), FaultKind::Rejected),
        (completion("Fixed the", "insufficient_system_resource"), FaultKind::Transient),
        (completion("Fixed the", "a_reason_of_next_year"), FaultKind::Unusable),
        (json!({"stop_reason": "schema_enforcement_failed", "content": []}), FaultKind::Unusable),
        (json!({"stop_reason": "model_context_window_exceeded", "content": []}), FaultKind::TooLong),
        (json!({"stop_reason": "refusal", "content": []}), FaultKind::Rejected),
        (json!({"error": {"code": 402, "message": "No credit"}}), FaultKind::OutOfCredit),
        (json!({"choices": []}), FaultKind::Transient),
    ] {
        assert_eq!(read(&body.to_string()).text.unwrap_err().kind, kind, "{body}");
    }
}

#[tokio::test]
async fn refused_parameters_are_corrected_once_and_remembered() {
    let server = endpoint(|body| {
        let refused = ["max_tokens", "temperature", "response_format"].into_iter().find(|name| !body[name].is_null());
        match refused {
            Some(name) => ResponseTemplate::new(400).set_body_json(json!({"error": {"param": name}})),
            None => ResponseTemplate::new(200).set_body_json(completion("Done", "stop")),
        }
    })
    .await;
    let client = Client::new(&model(Provider::OpenAi, &server.uri())).unwrap();
    ask(&client, "").await.unwrap();
    ask(&client, "").await.unwrap();
    assert_eq!(sent(&server, "max_completion_tokens").await, json!([null, 100, 100, 100, 100]));
}

#[tokio::test]
async fn a_cap_raised_for_one_call_gives_way_to_a_later_long_prompt() {
    let server = endpoint(|body| {
        let is_raised = body["max_tokens"] != 100;
        let reply = match body["messages"][1]["content"].as_str().unwrap() {
            "long" if is_raised => json!({"error": {"code": "context_length_exceeded"}}),
            "hard" if !is_raised => completion("", "length"),
            _ => completion("Done", "stop"),
        };
        ResponseTemplate::new(200).set_body_json(reply)
    })
    .await;
    let client = Client::new(&model(Provider::OpenAi, &server.uri())).unwrap();
    for user in ["hard", "hard", "long", "long"] {
        ask(&client, user).await.unwrap();
    }
    assert_eq!(sent(&server, "max_tokens").await, json!([100, 2148, 2148, 2148, 100, 100]));
}

#[tokio::test]
async fn a_request_that_extra_body_pins_is_not_sent_twice() {
    let server = endpoint(|_| ResponseTemplate::new(200).set_body_json(completion("", "length"))).await;
    let mut model = model(Provider::OpenAi, &server.uri());
    model.extra_body.insert("max_completion_tokens".into(), 7.into());
    assert_eq!(ask(&Client::new(&model).unwrap(), "").await.unwrap_err().kind, FaultKind::CutOff);
    assert_eq!(sent(&server, "max_completion_tokens").await, json!([7]));
}

#[tokio::test]
async fn a_compressed_reply_is_read_up_to_the_same_limit() {
    let server = endpoint(|body| {
        let length = body["messages"][1]["content"].as_str().unwrap().parse().unwrap();
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(completion(&"a".repeat(length), "stop").to_string().as_bytes()).unwrap();
        ResponseTemplate::new(200).insert_header("content-encoding", "gzip").set_body_bytes(encoder.finish().unwrap())
    })
    .await;
    let client = Client::new(&model(Provider::OpenAi, &server.uri())).unwrap();
    assert_eq!(ask(&client, "3").await.unwrap(), "aaa");
    assert_eq!(ask(&client, "1100000").await.unwrap_err().kind, FaultKind::Rejected);
}

/// JSON of any shape, made of the names and values that the readers look for.
fn any_reply() -> impl Strategy<Value = String> {
    let name = "choices|message|error|content|usage|code|type|text|role|refusal|details|retryDelay|metadata|raw|\
        finish_reason|stop_reason|prompt_tokens|completion_tokens|total_tokens|input_tokens|cache_read_input_tokens";
    let number = "-?[1-9][0-9]{0,22}(e-?[0-9]{1,3})?|4[0-9]{2}";
    let text = r#""(<think>|</think>|text|stop|length|:|[-0-9e.]{1,6}s|\\u0000|\\ud83d|\\"|\{|[^"\\\pC]){0,5}""#;
    let leaf = prop_oneof![Just("null".to_owned()), number, text];
    leaf.prop_recursive(5, 40, 4, move |inner| {
        let member = (name, inner.clone()).prop_map(|(name, value)| format!("\"{name}\":{value}"));
        prop_oneof![
            1 => prop::collection::vec(inner, 0..3).prop_map(|items| format!("[{}]", items.join(","))),
            3 => prop::collection::vec(member, 0..5).prop_map(|members| format!("{{{}}}", members.join(","))),
        ]
    })
}

proptest! {
    #![proptest_config(crate::base::seeded(500))]

    #[test]
    fn no_reply_panics_or_gives_a_wild_count(body in any_reply(), status in 300u16..600) {
        let reply = read(&body);
        let tokens = reply.tokens.unwrap_or_default();
        prop_assert!((0..=3 * TOKENS_MAX).contains(&tokens.prompt) && (0..=TOKENS_MAX).contains(&tokens.completion));
        prop_assert!(!reply.text.unwrap_or_default().contains('\0'));
        let detail = read_error(status, &HeaderMap::new(), &body).explain("default", &Secrets::default());
        prop_assert!(detail.contains(&status.to_string()) && !detail.contains(['\0', '\n']));
    }
}
