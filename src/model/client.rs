//! One role's endpoint, and what has been learned about it.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::fault::{Fault, FaultKind};
use super::quirks::Quirks;
use super::reply::{self, Reply, Tokens};
use super::request::{self, Prompt};
use crate::base::net::http_client;
use crate::config::Model;
use crate::domain::job::JobKind;

/// A reply is a few lines. Anything much larger is not from a chat endpoint.
const REPLY_BYTES_MAX: usize = 1 << 20;
/// Requests in one attempt: the first, and one for each correction that there is.
const REQUESTS_MAX: usize = 6;
/// Stands in where a server reports no usage, so that the budget still means something.
const BYTES_PER_TOKEN: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spent {
    pub calls: i64,
    pub prompt_tokens: i64,
    pub completion_tokens: i64,
}

pub struct Client {
    pub settings: Model,
    http: reqwest::Client,
    quirks: Mutex<Quirks>,
}

impl Client {
    pub fn new(settings: &Model) -> reqwest::Result<Self> {
        // A redirect would carry the key to wherever it points.
        let http = http_client(&settings.base_url).redirect(reqwest::redirect::Policy::none()).build()?;
        Ok(Self { settings: settings.clone(), http, quirks: Mutex::new(Quirks::expected(settings)) })
    }

    /// One attempt, with its corrections. Returns the model's whole text. `spent` grows even when it fails.
    pub async fn complete(
        &self,
        kind: JobKind,
        prompt: &Prompt,
        timeout: Duration,
        spent: &mut Spent,
    ) -> Result<String, Fault> {
        match tokio::time::timeout(timeout, self.converse(kind, prompt, spent)).await {
            Ok(answer) => answer,
            Err(_) => Err(Fault::new(FaultKind::Timeout, format!("no reply within {} s", timeout.as_secs_f32()))),
        }
    }

    async fn converse(&self, kind: JobKind, prompt: &Prompt, spent: &mut Spent) -> Result<String, Fault> {
        let known = *self.quirks.lock().unwrap_or_else(PoisonError::into_inner);
        let mut quirks = known;
        let mut requests = 0;
        loop {
            requests += 1;
            let fault = match self.exchange(kind, prompt, quirks, spent).await {
                Ok(text) => {
                    // Only what worked is remembered, so one misread error cannot spoil later calls.
                    self.quirks.lock().unwrap_or_else(PoisonError::into_inner).learn(quirks);
                    return Ok(text);
                }
                Err(fault) => fault,
            };
            let refused_body = request::body(&self.settings, kind, prompt, quirks);
            let Some(correction) = quirks.correct(&fault, &self.settings) else { return Err(fault) };
            // `extra_body` has the last word, so a correction may change nothing.
            if requests == REQUESTS_MAX || request::body(&self.settings, kind, prompt, quirks) == refused_body {
                return Err(fault);
            }
            tracing::info!(kind = kind.as_str(), correction, "model request corrected");
        }
    }

    async fn exchange(
        &self,
        kind: JobKind,
        prompt: &Prompt,
        quirks: Quirks,
        spent: &mut Spent,
    ) -> Result<String, Fault> {
        spent.calls += 1;
        let mut response = request::build(&self.http, &self.settings, kind, prompt, quirks).send().await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > REPLY_BYTES_MAX {
                return Err(Fault::new(FaultKind::Rejected, "the reply is larger than 1 MiB"));
            }
        }
        let body = String::from_utf8_lossy(&body);
        if !response.status().is_success() {
            return Err(reply::read_error(response.status().as_u16(), response.headers(), &body));
        }
        let Reply { text, tokens } = reply::read(&body);
        let tokens = tokens.unwrap_or_else(|| estimate(prompt, &text, body.len()));
        spent.prompt_tokens += tokens.prompt;
        spent.completion_tokens += tokens.completion;
        text
    }
}

fn estimate(prompt: &Prompt, text: &Result<String, Fault>, body_bytes: usize) -> Tokens {
    let written_bytes = match text {
        Ok(text) => text.len(),
        Err(fault) if matches!(fault.kind, FaultKind::CutOff | FaultKind::Unusable) => body_bytes,
        Err(_) => return Tokens::default(),
    };
    let tokens = |bytes: usize| bytes.div_ceil(BYTES_PER_TOKEN) as i64;
    Tokens { prompt: tokens(prompt.system.len() + prompt.user.len()), completion: tokens(written_bytes) }
}
