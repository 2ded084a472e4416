//! Signs a message as Standard Webhooks describes, and posts it.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::CONTENT_TYPE;
use sha2::Sha256;

use super::message::Message;
use crate::base::net::http_client;
use crate::base::time::Instant;
use crate::config::Webhook;
use crate::model::{retry_after, root_cause};

pub const TIMEOUT: Duration = Duration::from_secs(15);

pub struct Receiver {
    pub webhook: Webhook,
    http: reqwest::Client,
}

pub struct Undelivered {
    /// It quotes neither the URL nor the receiver's reply, which may repeat the URL.
    pub cause: String,
    pub retry_after: Option<Duration>,
}

impl Receiver {
    pub fn new(webhook: &Webhook) -> reqwest::Result<Self> {
        let http = http_client(&webhook.url).redirect(reqwest::redirect::Policy::none()).timeout(TIMEOUT).build()?;
        Ok(Self { webhook: webhook.clone(), http })
    }

    /// `id` must be the same for every attempt at one message, so that the receiver can drop repeats.
    pub async fn send(&self, id: &str, message: Message, now: Instant) -> Result<(), Undelivered> {
        let id = format!("msg_{id}");
        let unix_seconds = now.timestamp().as_second();
        let mut request = self.http.post(&self.webhook.url).header(CONTENT_TYPE, message.content_type);
        request = request.header("webhook-id", &id).header("webhook-timestamp", unix_seconds);
        if let Some(key) = self.webhook.signing_key() {
            request = request.header("webhook-signature", signature(&key, &id, unix_seconds, &message.body));
        }
        for (name, value) in message.headers {
            request = request.header(name, value);
        }
        let response = request.body(message.body).send().await.map_err(unanswered)?;
        let status = response.status();
        if status.is_success() {
            return Ok(());
        }
        let remark = if status.is_redirection() { ", and redirects are not followed" } else { "" };
        let cause = format!("the receiver answered HTTP {}{remark}", status.as_u16());
        Err(Undelivered { cause, retry_after: retry_after(response.headers()) })
    }
}

fn unanswered(error: reqwest::Error) -> Undelivered {
    let cause = if error.is_timeout() { format!("no reply within {} s", TIMEOUT.as_secs()) } else { root_cause(error) };
    Undelivered { cause, retry_after: None }
}

pub fn signature(key: &[u8], id: &str, unix_seconds: i64, body: &str) -> String {
    let mut mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.update(format!("{id}.{unix_seconds}.{body}").as_bytes());
    format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))
}
