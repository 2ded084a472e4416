//! Calls a chat model over either wire format, and copes with what real endpoints do.

mod fault;
mod reply;
mod request;

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

pub use fault::{Fault, FaultKind};
use reply::Answer;
use request::Quirks;
use serde_json::Value;

use crate::config::Model;
use crate::domain::job::JobKind;
use crate::domain::listed::Listed;

/// A reply is a few lines. Anything much larger is not from a chat endpoint.
const REPLY_BYTES_MAX: usize = 1 << 20;
/// Requests in one attempt: the first, one for each parameter that can be corrected, and one with a larger cap.
const REQUESTS_MAX: usize = 6;

pub struct Prompt {
    pub kind: JobKind,
    pub system: String,
    pub user: String,
    pub max_tokens: u32,
    pub temperature: f64,
    pub schema: Option<Value>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spent {
    pub calls: i64,
    pub prompt_tokens: i64,
    pub completion_tokens: i64,
}

pub struct Client {
    pub settings: Model,
    http: reqwest::Client,
    /// What this endpoint and model have been found to refuse or need.
    quirks: Mutex<Quirks>,
}

impl Client {
    pub fn new(settings: &Model) -> reqwest::Result<Self> {
        // A redirect would carry the key to wherever it points.
        let http = http_client(&settings.base_url).redirect(reqwest::redirect::Policy::none()).build()?;
        Ok(Self { settings: settings.clone(), http, quirks: Mutex::new(Quirks::expected(settings)) })
    }

    /// One attempt, with its corrections. Returns the model's whole text; `spent` grows even when it fails.
    pub async fn complete(&self, prompt: &Prompt, timeout: Duration, spent: &mut Spent) -> Result<String, Fault> {
        let late = || Fault::new(FaultKind::Timeout, format!("no reply within {} s", timeout.as_secs_f64()));
        tokio::time::timeout(timeout, self.converse(prompt, spent)).await.unwrap_or_else(|_| Err(late()))
    }

    async fn converse(&self, prompt: &Prompt, spent: &mut Spent) -> Result<String, Fault> {
        let mut quirks = *self.quirks.lock().unwrap_or_else(PoisonError::into_inner);
        let mut requests = 0;
        loop {
            requests += 1;
            let fault = match self.exchange(prompt, quirks, spent).await {
                Ok(text) => {
                    // Only what worked is remembered, so one misread error cannot spoil later calls.
                    self.quirks.lock().unwrap_or_else(PoisonError::into_inner).learn(quirks);
                    return Ok(text);
                }
                Err(fault) => fault,
            };
            match quirks.correct(&fault, prompt, &self.settings).filter(|_| requests < REQUESTS_MAX) {
                Some(correction) => tracing::info!(kind = prompt.kind.as_str(), correction, "model request corrected"),
                None => return Err(fault),
            }
        }
    }

    async fn exchange(&self, prompt: &Prompt, quirks: Quirks, spent: &mut Spent) -> Result<String, Fault> {
        spent.calls += 1;
        let mut response = request::build(&self.http, &self.settings, prompt, quirks).send().await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > REPLY_BYTES_MAX {
                return Err(Fault::new(FaultKind::Rejected, "the reply is larger than 1 MiB"));
            }
        }
        let body = String::from_utf8_lossy(&body);
        if !response.status().is_success() {
            return Err(Fault::from_reply(response.status().as_u16(), response.headers(), &body));
        }
        let Answer { text, usage } = reply::read(&body);
        // Without a count from the server, four bytes to a token keeps the budget meaningful.
        let estimate = |bytes: usize| bytes.div_ceil(4) as i64;
        let estimated =
            text.as_ref().ok().map(|text| (estimate(prompt.system.len() + prompt.user.len()), estimate(text.len())));
        let (prompt_tokens, completion_tokens) = usage.or(estimated).unwrap_or_default();
        spent.prompt_tokens += prompt_tokens;
        spent.completion_tokens += completion_tokens;
        text
    }
}

/// A client for this URL. Loopback is never reached through a proxy, and plain HTTP needs no certificate store.
pub fn http_client(url: &str) -> reqwest::ClientBuilder {
    let builder = reqwest::Client::builder().user_agent(concat!("turnline/", env!("CARGO_PKG_VERSION")));
    let url = reqwest::Url::parse(url).ok();
    let is_local = url.as_ref().and_then(|url| url.host_str()).is_some_and(is_loopback_host);
    let builder = if is_local { builder.no_proxy() } else { builder };
    if url.is_some_and(|url| url.scheme() == "http") { builder.tls_certs_only([]) } else { builder }
}

/// Takes a name or an address, without a port.
pub fn is_loopback_host(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    let address = host.parse::<std::net::IpAddr>();
    host == "localhost"
        || host.ends_with(".localhost")
        || address.is_ok_and(|address| address.to_canonical().is_loopback())
}
