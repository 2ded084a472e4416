//! Builds a request in either wire format.

use serde_json::{Value, json};

use super::quirks::{CAP_FIELDS, Quirks, is_azure_openai};
use crate::config::{Model, Provider};
use crate::domain::job::JobKind;

#[derive(Clone, Debug, Default)]
pub struct Prompt {
    pub system: String,
    pub user: String,
    pub max_tokens: u32,
    pub temperature: f64,
    /// The JSON schema that the answer is to follow.
    pub schema: Option<Value>,
}

pub fn build(
    http: &reqwest::Client,
    model: &Model,
    kind: JobKind,
    prompt: &Prompt,
    quirks: Quirks,
) -> reqwest::RequestBuilder {
    let mut request = http.post(url(model)).header("Turnline-Job", kind.as_str());
    request = request.json(&body(model, kind, prompt, quirks));
    if model.provider == Provider::Anthropic {
        request = request.header("anthropic-version", "2023-06-01");
    }
    if model.api_key.is_empty() {
        return request;
    }
    match model.provider {
        Provider::Anthropic => request.header("x-api-key", &model.api_key),
        Provider::OpenAi if is_azure_openai(&model.base_url) => request.header("api-key", &model.api_key),
        Provider::OpenAi => request.bearer_auth(&model.api_key),
    }
}

/// The base with its route added. A base that already ends in the route is taken as it is.
fn url(model: &Model) -> String {
    let (base, query) = model.base_url.split_at(model.base_url.find('?').unwrap_or(model.base_url.len()));
    let base = base.trim_end_matches('/');
    match model.provider {
        Provider::OpenAi => format!("{}/chat/completions{query}", base.trim_end_matches("/chat/completions")),
        Provider::Anthropic => {
            format!("{}/v1/messages{query}", base.trim_end_matches("/messages").trim_end_matches("/v1"))
        }
    }
}

pub fn body(model: &Model, kind: JobKind, prompt: &Prompt, quirks: Quirks) -> Value {
    let user = json!({"role": "user", "content": prompt.user});
    let mut body = match model.provider {
        Provider::OpenAi => json!({"messages": [{"role": "system", "content": prompt.system}, user]}),
        Provider::Anthropic => json!({"system": prompt.system, "messages": [user]}),
    };
    body["model"] = model.model.as_str().into();
    // Both at once are refused, so a cap in `extra_body` replaces ours under either name.
    if !CAP_FIELDS.iter().any(|field| model.extra_body.contains_key(*field)) {
        body[quirks.cap_field()] = quirks.cap(prompt.max_tokens).into();
    }
    if !quirks.refuses_temperature {
        let highest = if model.provider == Provider::Anthropic { 1.0 } else { 2.0 };
        body["temperature"] = prompt.temperature.min(highest).into();
    }
    if let Some(schema) = &prompt.schema
        && !quirks.refuses_schema
    {
        match model.provider {
            Provider::OpenAi => {
                let format = json!({"name": kind.as_str(), "strict": true, "schema": schema});
                body["response_format"] = json!({"type": "json_schema", "json_schema": format});
            }
            Provider::Anthropic => body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}}),
        }
    }
    for (field, value) in &model.extra_body {
        merge(&mut body[field], value);
    }
    body
}

fn merge(target: &mut Value, extra: &Value) {
    match extra {
        Value::Object(fields) if target.is_object() => {
            for (field, value) in fields {
                merge(&mut target[field], value);
            }
        }
        _ => *target = extra.clone(),
    }
}
