//! A scripted HTTP endpoint, which stands in for a model or for a webhook's receiver.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use wiremock::matchers::any;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

use super::stream::PATIENCE;

type Script = Box<dyn Fn(&Request) -> ResponseTemplate + Send>;

pub struct Endpoint {
    server: MockServer,
    script: Arc<Mutex<Script>>,
}

/// A model's whole answer, which costs 100 tokens.
pub fn says(text: &str) -> ResponseTemplate {
    let choice = json!({"finish_reason": "stop", "message": {"content": text}});
    let usage = json!({"prompt_tokens": 90, "completion_tokens": 10});
    ResponseTemplate::new(200).set_body_json(json!({"choices": [choice], "usage": usage}))
}

pub fn status(code: u16) -> ResponseTemplate {
    ResponseTemplate::new(code)
}

impl Endpoint {
    pub async fn answering(answer: ResponseTemplate) -> Self {
        let script: Arc<Mutex<Script>> = Arc::new(Mutex::new(Box::new(move |_| answer.clone())));
        let server = MockServer::builder().start().await;
        let shared = script.clone();
        Mock::given(any()).respond_with(move |request: &Request| shared.lock().unwrap()(request)).mount(&server).await;
        Self { server, script }
    }

    pub fn answer(&self, answer: ResponseTemplate) {
        self.follow(move |_| answer.clone());
    }

    pub fn follow(&self, script: impl Fn(&Request) -> ResponseTemplate + Send + 'static) {
        *self.script.lock().unwrap() = Box::new(script);
    }

    /// Settings that end inside the model's table.
    pub fn as_model(&self) -> String {
        format!("\n[models.default]\nbase_url = '{}/v1'\nmodel = 'mock'\n", self.server.uri())
    }

    /// Settings that end inside the webhook's table.
    pub fn as_webhook(&self, name: &str) -> String {
        format!("\n[[webhooks]]\nname = '{name}'\nurl = '{}/private-path'\n", self.server.uri())
    }

    pub async fn requests(&self) -> Vec<Request> {
        self.server.received_requests().await.unwrap()
    }

    /// The JSON of all requests, once there are at least `count`.
    pub async fn bodies(&self, count: usize) -> Vec<Value> {
        let began = Instant::now();
        loop {
            let requests = self.requests().await;
            if requests.len() >= count {
                return requests.iter().map(|request| request.body_json().unwrap()).collect();
            }
            assert!(began.elapsed() < PATIENCE, "{} of {count} requests came", requests.len());
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// The user message of each call to a model so far.
    pub async fn prompts(&self) -> Vec<String> {
        self.bodies(0).await.iter().map(|body| body["messages"][1]["content"].as_str().unwrap().into()).collect()
    }
}
