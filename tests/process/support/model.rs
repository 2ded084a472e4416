//! A scripted OpenAI-compatible endpoint.

use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

pub struct Model {
    server: MockServer,
    runtime: Runtime,
}

pub struct Call {
    pub job: String,
    /// The user message.
    pub prompt: String,
}

fn job(request: &Request) -> &str {
    request.headers["turnline-job"].to_str().unwrap()
}

impl Model {
    /// The script gets the job's kind and the request's body.
    pub fn start(script: impl Fn(&str, &Value) -> ResponseTemplate + Send + Sync + 'static) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let server = runtime.block_on(MockServer::builder().start());
        let respond = move |request: &Request| script(job(request), &request.body_json().unwrap());
        runtime.block_on(Mock::given(wiremock::matchers::any()).respond_with(respond).mount(&server));
        Self { server, runtime }
    }

    pub fn says(text: &str) -> ResponseTemplate {
        ResponseTemplate::new(200)
            .set_body_json(json!({"choices": [{"finish_reason": "stop", "message": {"content": text}}]}))
    }

    /// A good answer for any kind of job.
    pub fn answers(job: &str) -> ResponseTemplate {
        match job {
            "session_summary" => Self::says(r#"{"request": "Fix the export", "completed": "Fixed the filter"}"#),
            _ => Self::says("Fixed the filter"),
        }
    }

    /// TOML that ends inside the model's table, with quick retries.
    pub fn settings(&self) -> String {
        format!(
            "[jobs]\nretry_base_seconds = 0.02\n[models.default]\nbase_url = '{}/v1'\nmodel = 'mock'\n",
            self.server.uri()
        )
    }

    pub fn calls(&self) -> Vec<Call> {
        let mut calls = Vec::new();
        for request in self.runtime.block_on(self.server.received_requests()).unwrap() {
            let body: Value = request.body_json().unwrap();
            let prompt = body["messages"][1]["content"].as_str().unwrap().into();
            calls.push(Call { job: job(&request).into(), prompt });
        }
        calls
    }
}
