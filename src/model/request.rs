//! Builds a request, and changes it when the endpoint refuses part of it.

use reqwest::Url;
use serde_json::{Value, json};

use super::{Fault, FaultKind, Prompt};
use crate::config::{Model, Provider};
use crate::domain::listed::Listed;

/// Reasoning counts against the cap, and can take over a thousand tokens before a one-line answer.
const REASONING_TOKENS: u32 = 2048;
const CAP_FIELDS: [&str; 2] = ["max_tokens", "max_completion_tokens"];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quirks {
    completion_tokens_field: bool,
    /// Keeps the two cap fields from being swapped back and forth within one attempt.
    swapped: bool,
    no_temperature: bool,
    no_schema: bool,
    reasons: bool,
}

fn is_azure(url: &str) -> bool {
    let host = Url::parse(url).ok().and_then(|url| url.host_str().map(String::from)).unwrap_or_default();
    host.ends_with(".azure.com") || url.contains("/openai/deployments/")
}

impl Quirks {
    /// Ollama ignores `max_completion_tokens` without a word, so only those known to want it start with it.
    pub fn expected(model: &Model) -> Self {
        let wants_it = is_azure(&model.base_url) || model.base_url.starts_with("https://api.openai.com/");
        Self { completion_tokens_field: model.provider == Provider::OpenAi && wants_it, ..Self::default() }
    }

    pub fn learn(&mut self, found: Self) {
        if found.swapped {
            self.completion_tokens_field = found.completion_tokens_field;
        }
        self.no_temperature |= found.no_temperature;
        self.no_schema |= found.no_schema;
        self.reasons |= found.reasons;
    }

    /// Changes what the fault complains of, and says what that was. `None` if there is nothing left to try.
    pub fn correct(&mut self, fault: &Fault, prompt: &Prompt, model: &Model) -> Option<&'static str> {
        let FaultKind::Parameter(complaint) = &fault.kind else {
            let raises = fault.kind == FaultKind::CutOff && !std::mem::replace(&mut self.reasons, true);
            return raises.then_some("raised the token cap");
        };
        let names = |fields: &[&str]| fields.iter().any(|field| complaint.contains(field));
        let too_large = names(&["too large", "at most", "less than", "exceed", "greater than", "maximum"]);
        let cap_field = CAP_FIELDS[usize::from(self.completion_tokens_field)];
        if names(&[cap_field]) && !too_large && !self.swapped && model.provider == Provider::OpenAi {
            (self.completion_tokens_field, self.swapped) = (!self.completion_tokens_field, true);
            Some("swapped max_tokens and max_completion_tokens")
        } else if names(&["temperature"]) && !self.no_temperature {
            self.no_temperature = true;
            Some("dropped temperature")
        } else if names(&["response_format", "schema", "output_config", "structured output"])
            && prompt.schema.is_some()
            && !self.no_schema
        {
            self.no_schema = true;
            Some("dropped the JSON schema")
        } else {
            None
        }
    }
}

pub fn build(http: &reqwest::Client, model: &Model, prompt: &Prompt, quirks: Quirks) -> reqwest::RequestBuilder {
    let mut request =
        http.post(url(model)).header("Turnline-Job", prompt.kind.as_str()).json(&body(model, prompt, quirks));
    if model.provider == Provider::Anthropic {
        request = request.header("anthropic-version", "2023-06-01");
    }
    match model.provider {
        _ if model.api_key.is_empty() => request,
        Provider::Anthropic => request.header("x-api-key", &model.api_key),
        Provider::OpenAi if is_azure(&model.base_url) => request.header("api-key", &model.api_key),
        Provider::OpenAi => request.bearer_auth(&model.api_key),
    }
}

/// The base with its route added. A base that already ends in the route is taken as it is.
fn url(model: &Model) -> String {
    let (base, query) =
        model.base_url.split_once('?').map_or((&*model.base_url, None), |(base, query)| (base, Some(query)));
    let base = base.trim_end_matches('/');
    let (base, route) = match model.provider {
        Provider::OpenAi => (base.trim_end_matches("/chat/completions"), "/chat/completions"),
        Provider::Anthropic => (base.trim_end_matches("/messages").trim_end_matches("/v1"), "/v1/messages"),
    };
    format!("{base}{route}{}", query.map(|query| format!("?{query}")).unwrap_or_default())
}

fn body(model: &Model, prompt: &Prompt, quirks: Quirks) -> Value {
    let user = json!({"role": "user", "content": prompt.user});
    let schema = prompt.schema.as_ref().filter(|_| !quirks.no_schema);
    let (mut body, temperature) = match model.provider {
        Provider::OpenAi => {
            (json!({"messages": [{"role": "system", "content": prompt.system}, user]}), prompt.temperature)
        }
        Provider::Anthropic => (json!({"system": prompt.system, "messages": [user]}), prompt.temperature.min(1.0)),
    };
    body["model"] = model.model.as_str().into();
    let cap = prompt.max_tokens.saturating_add(if quirks.reasons { REASONING_TOKENS } else { 0 });
    body[CAP_FIELDS[usize::from(quirks.completion_tokens_field)]] = cap.into();
    if !quirks.no_temperature {
        body["temperature"] = temperature.into();
    }
    match (schema, model.provider) {
        (None, _) => {}
        (Some(schema), Provider::OpenAi) => {
            let format = json!({"name": prompt.kind.as_str(), "strict": true, "schema": schema});
            body["response_format"] = json!({"type": "json_schema", "json_schema": format});
        }
        (Some(schema), Provider::Anthropic) => {
            body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}})
        }
    }
    if let Some(fields) =
        body.as_object_mut().filter(|_| CAP_FIELDS.iter().any(|field| model.extra_body.contains_key(*field)))
    {
        // Both at once are refused, so a cap in `extra_body` replaces ours under either name.
        fields.retain(|field, _| !CAP_FIELDS.contains(&field.as_str()));
    }
    model.extra_body.iter().for_each(|(field, value)| merge(&mut body[field], value));
    body
}

fn merge(target: &mut Value, extra: &Value) {
    match extra.as_object().filter(|_| target.is_object()) {
        Some(fields) => fields.iter().for_each(|(field, value)| merge(&mut target[field], value)),
        None => *target = extra.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::job::JobKind;

    fn model(provider: Provider, base_url: &str) -> Model {
        Model { provider, base_url: base_url.into(), api_key: "key".into(), ..Model::default() }
    }

    fn prompt() -> Prompt {
        let (system, user) = Default::default();
        Prompt { kind: JobKind::Outcome, system, user, max_tokens: 9, temperature: 1.5, schema: Some(json!({})) }
    }

    #[test]
    fn each_provider_gets_its_route_key_header_and_cap_field() {
        let azure = "https://x.openai.azure.com/openai/deployments/d";
        for (provider, base, route, header, cap) in [
            (Provider::OpenAi, "http://h:1/", "http://h:1/chat/completions", "authorization", "max_tokens"),
            (
                Provider::OpenAi,
                "https://api.openai.com/v1",
                "https://api.openai.com/v1/chat/completions",
                "authorization",
                "max_completion_tokens",
            ),
            (
                Provider::OpenAi,
                &format!("{azure}/?api-version=1"),
                &format!("{azure}/chat/completions?api-version=1"),
                "api-key",
                "max_completion_tokens",
            ),
            (Provider::Anthropic, "https://h", "https://h/v1/messages", "x-api-key", "max_tokens"),
            (Provider::Anthropic, "https://h/v1/", "https://h/v1/messages", "x-api-key", "max_tokens"),
        ] {
            let model = model(provider, base);
            let http = super::super::http_client("http://h").build().unwrap();
            let request = build(&http, &model, &prompt(), Quirks::expected(&model)).build().unwrap();
            assert_eq!((request.url().as_str(), request.headers().contains_key(header)), (route, true));
            assert_eq!(body(&model, &prompt(), Quirks::expected(&model))[cap], 9);
        }
    }

    #[test]
    fn extra_body_merges_into_nested_fields() {
        let mut model = model(Provider::Anthropic, "https://h");
        model.extra_body.insert("output_config".into(), json!({"effort": "low"}));
        let body = body(&model, &prompt(), Quirks::default());
        assert_eq!(body["output_config"], json!({"effort": "low", "format": {"type": "json_schema", "schema": {}}}));
        assert_eq!(body["temperature"], 1.0);
    }

    #[test]
    fn a_field_is_corrected_once_and_a_value_that_is_too_large_never() {
        let model = model(Provider::OpenAi, "http://h");
        let complaint = |text: &str| Fault::new(FaultKind::Parameter(text.into()), "");
        let mut quirks = Quirks::default();
        assert!(quirks.correct(&complaint("max_tokens is too large"), &prompt(), &model).is_none());
        let both = complaint("use max_completion_tokens, not max_tokens");
        assert!(
            quirks.correct(&both, &prompt(), &model).is_some() && quirks.correct(&both, &prompt(), &model).is_none()
        );
    }
}
