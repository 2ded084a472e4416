//! One `[[webhooks]]` entry.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::{Deserialize, Serialize};

/// Standard Webhooks writes a key as this prefix and then base64.
const SECRET_PREFIX: &str = "whsec_";

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Webhook {
    /// Stands for the receiver in jobs, logs and metrics, since its URL is a secret.
    pub name: String,
    /// After loading, also holds the value that `url_env` names.
    pub url: String,
    pub url_env: String,
    /// After loading, also holds the value that `secret_env` names.
    pub secret: String,
    pub secret_env: String,
    pub events: Vec<String>,
    pub format: WebhookFormat,
    pub delay_seconds: f64,
    pub projects: Option<Vec<String>>,
    pub reasons: Option<Vec<String>>,
}

impl Default for Webhook {
    fn default() -> Self {
        Self {
            name: String::new(),
            url: String::new(),
            url_env: String::new(),
            secret: String::new(),
            secret_env: String::new(),
            events: vec!["attention.opened".into(), "attention.cleared".into()],
            format: WebhookFormat::Standard,
            delay_seconds: 0.0,
            projects: None,
            reasons: None,
        }
    }
}

impl Webhook {
    /// The secret without its prefix.
    pub fn encoded_key(&self) -> &str {
        self.secret.strip_prefix(SECRET_PREFIX).unwrap_or(&self.secret)
    }

    /// The bytes to sign with. `None` if there is no secret, or it is not base64, which loading refuses.
    pub fn signing_key(&self) -> Option<Vec<u8>> {
        let key = STANDARD_NO_PAD.decode(self.encoded_key().trim_end_matches('=')).ok()?;
        if key.is_empty() { None } else { Some(key) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WebhookFormat {
    Standard,
    Slack,
    Ntfy,
}
