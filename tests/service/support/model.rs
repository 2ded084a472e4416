//! A scripted OpenAI-compatible endpoint.

use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

pub struct Model {
    server: MockServer,
    runtime: Runtime,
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

    /// The kind and the user message of each call so far.
    pub fn calls(&self) -> Vec<(String, String)> {
        let prompt = |request: &Request| {
            request.body_json::<Value>().unwrap()["messages"][1]["content"].as_str().unwrap().into()
        };
        let requests = self.runtime.block_on(self.server.received_requests()).unwrap();
        requests.iter().map(|request| (job(request).into(), prompt(request))).collect()
    }
}
