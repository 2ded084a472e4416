//! A model and a webhook's receiver, which fail now and then and can be taken away.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use wiremock::{Mock, MockServer, Request, ResponseTemplate};

pub struct Outside {
    pub model: Arc<Mood>,
    pub receiver: Arc<Mood>,
    deliveries: Arc<Mutex<Vec<Delivery>>>,
    server: MockServer,
    runtime: Runtime,
}

/// A notice that the receiver accepted.
#[derive(Clone)]
pub struct Delivery {
    pub id: String,
    pub body: Value,
}

/// Whether an endpoint answers.
pub struct Mood {
    refuses_until: Mutex<Instant>,
    ignores_until: Mutex<Instant>,
    rng: Mutex<Rng>,
}

impl Mood {
    fn new(seed: u64) -> Arc<Self> {
        let now = Instant::now();
        Arc::new(Self { refuses_until: now.into(), ignores_until: now.into(), rng: Rng::with_seed(seed).into() })
    }

    pub fn refuse_for(&self, length: Duration) {
        *self.refuses_until.lock().unwrap() = Instant::now() + length;
    }

    pub fn ignore_for(&self, length: Duration) {
        *self.ignores_until.lock().unwrap() = Instant::now() + length;
    }

    /// Even at the best of times, one request in ten fails.
    fn failure(&self) -> Option<ResponseTemplate> {
        let now = Instant::now();
        if now < *self.ignores_until.lock().unwrap() {
            return Some(ResponseTemplate::new(503).set_delay(Duration::from_secs(30)));
        }
        let fails = now < *self.refuses_until.lock().unwrap() || self.rng.lock().unwrap().u8(..10) == 0;
        fails.then(|| ResponseTemplate::new(503))
    }
}

impl Outside {
    pub fn start(seed: u64) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let server = runtime.block_on(MockServer::builder().disable_request_recording().start());
        let outside =
            Self { model: Mood::new(seed), receiver: Mood::new(seed + 1), deliveries: Arc::default(), server, runtime };
        let model = outside.model.clone();
        let receiver = outside.receiver.clone();
        let deliveries = outside.deliveries.clone();
        let respond = move |request: &Request| match request.headers.get("turnline-job") {
            Some(job) => model.failure().unwrap_or_else(|| good_answer(job.to_str().unwrap())),
            None => receiver.failure().unwrap_or_else(|| {
                let id = request.headers["webhook-id"].to_str().unwrap().to_owned();
                deliveries.lock().unwrap().push(Delivery { id, body: request.body_json().unwrap() });
                ResponseTemplate::new(204)
            }),
        };
        outside.runtime.block_on(Mock::given(wiremock::matchers::any()).respond_with(respond).mount(&outside.server));
        outside
    }

    /// Retries are so quick that an outage of a second uses up a job's attempts.
    pub fn settings(&self) -> String {
        let url = self.server.uri();
        format!(
            "[jobs]\nretry_base_seconds = 0.02\n[models.default]\nbase_url = '{url}/v1'\nmodel = 'mock'\n\
            [[webhooks]]\nname = 'team'\nurl = '{url}/notices'\n\
            events = ['attention.opened', 'attention.cleared', 'outcome.published', 'summary.ready']\n"
        )
    }

    /// In the order of their arrival.
    pub fn deliveries(&self) -> Vec<Delivery> {
        self.deliveries.lock().unwrap().clone()
    }
}

fn good_answer(job: &str) -> ResponseTemplate {
    let text = match job {
        "session_summary" => r#"{"request": "Fix the export", "completed": "Fixed the filter"}"#,
        _ => "Fixed the filter",
    };
    ResponseTemplate::new(200)
        .set_body_json(json!({"choices": [{"finish_reason": "stop", "message": {"content": text}}]}))
}
