//! Every setting, with its default. `docs/settings.md` explains them, and a test holds it to this file.
//!
//! Nothing here derives `Debug`, so that no log line can print a key by accident.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};

use super::webhook::Webhook;

pub const DEFAULT_ROLE: &str = "default";

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub listen: String,
    pub database: String,
    pub locale: String,
    /// Where people reach the page, for links in notifications. Empty if that is not known.
    pub public_url: String,
    pub cors_origins: Vec<String>,
    pub timing: Timing,
    pub turn_summary: TurnSummary,
    pub session_summary: SessionSummary,
    pub jobs: Jobs,
    pub retention: Retention,
    pub ag_ui: AgUi,
    pub secrets: SecretSources,
    pub models: BTreeMap<String, Model>,
    pub webhooks: Vec<Webhook>,
    pub auth: Auth,
    pub limits: Limits,
    pub log: Log,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            listen: "127.0.0.1:7411".into(),
            database: "turnline.db".into(),
            locale: "en".into(),
            public_url: String::new(),
            cors_origins: Vec::new(),
            timing: Timing::default(),
            turn_summary: TurnSummary::default(),
            session_summary: SessionSummary::default(),
            jobs: Jobs::default(),
            retention: Retention::default(),
            ag_ui: AgUi::default(),
            secrets: SecretSources::default(),
            models: BTreeMap::new(),
            webhooks: Vec::new(),
            auth: Auth::default(),
            limits: Limits::default(),
            log: Log::default(),
        }
    }
}

impl Settings {
    /// Replicas restart one at a time, so on PostgreSQL a start says nothing about the hosts.
    pub fn discards_on_startup(&self) -> bool {
        match self.timing.on_startup {
            Some(choice) => choice == OnStartup::Discard,
            None => !is_postgres(&self.database),
        }
    }
}

fn is_postgres(database: &str) -> bool {
    database.starts_with("postgres://") || database.starts_with("postgresql://")
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timing {
    /// Absent means the database's default.
    pub on_startup: Option<OnStartup>,
    pub running_ttl_seconds: f64,
    pub waiting_ttl_seconds: f64,
}

impl Default for Timing {
    fn default() -> Self {
        Self { on_startup: None, running_ttl_seconds: 1800.0, waiting_ttl_seconds: 604_800.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnStartup {
    Discard,
    Keep,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TurnSummary {
    /// Loading spreads `false` over `facts`, `headlines`, `outcome_summary` and `titles`.
    pub enabled: bool,
    pub facts: bool,
    pub headlines: bool,
    pub tidy_headlines: bool,
    pub headline_timeout_seconds: f64,
    pub headline_max_tokens: u32,
    pub outcome_summary: bool,
    pub titles: bool,
    pub summarize_scheduled_runs: bool,
    pub excerpts: bool,
    pub model_role: String,
    pub extra_instruction: String,
    pub temperature: f64,
    pub max_tokens: u32,
    pub request_timeout_seconds: f64,
    pub quiet_origins: Vec<String>,
}

impl Default for TurnSummary {
    fn default() -> Self {
        Self {
            enabled: true,
            facts: true,
            headlines: true,
            tidy_headlines: true,
            headline_timeout_seconds: 20.0,
            headline_max_tokens: 60,
            outcome_summary: true,
            titles: false,
            summarize_scheduled_runs: true,
            excerpts: true,
            model_role: DEFAULT_ROLE.into(),
            extra_instruction: String::new(),
            temperature: 0.2,
            max_tokens: 120,
            request_timeout_seconds: 45.0,
            quiet_origins: vec!["cli".into(), "tui".into(), "messaging".into(), "shadow".into()],
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SessionSummary {
    pub enabled: bool,
    pub model_role: String,
    pub idle_seconds: f64,
    pub max_tokens: u32,
    pub request_timeout_seconds: f64,
}

impl Default for SessionSummary {
    fn default() -> Self {
        Self {
            enabled: true,
            model_role: DEFAULT_ROLE.into(),
            idle_seconds: 1800.0,
            max_tokens: 800,
            request_timeout_seconds: 120.0,
        }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Jobs {
    pub max_attempts: u32,
    pub retry_base_seconds: f64,
}

impl Default for Jobs {
    fn default() -> Self {
        Self { max_attempts: 5, retry_base_seconds: 2.0 }
    }
}

/// Zero days keeps for ever.
#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    pub message_days: f64,
    pub request_days: f64,
    pub conversation_days: f64,
    pub failed_job_days: f64,
}

impl Default for Retention {
    fn default() -> Self {
        Self { message_days: 0.0, request_days: 0.0, conversation_days: 0.0, failed_job_days: 30.0 }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgUi {
    pub write_tools: Vec<String>,
}

impl Default for AgUi {
    fn default() -> Self {
        Self { write_tools: vec!["write_file".into(), "replace_in_file".into(), "edit_file".into()] }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SecretSources {
    /// After loading, also holds the values that `env` names.
    pub values: Vec<String>,
    pub env: Vec<String>,
    pub files: Vec<PathBuf>,
    /// Whether well-known shapes of credentials are hidden without being registered.
    pub patterns: bool,
}

impl Default for SecretSources {
    fn default() -> Self {
        Self { values: Vec::new(), env: Vec::new(), files: Vec::new(), patterns: true }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Model {
    pub provider: Provider,
    pub base_url: String,
    pub model: String,
    /// After loading, also holds the value that `api_key_env` names.
    pub api_key: String,
    pub api_key_env: String,
    pub concurrency: u32,
    pub daily_token_budget: u32,
    pub extra_body: serde_json::Map<String, serde_json::Value>,
}

impl Default for Model {
    fn default() -> Self {
        Self {
            provider: Provider::OpenAi,
            base_url: String::new(),
            model: String::new(),
            api_key: String::new(),
            api_key_env: String::new(),
            concurrency: 4,
            daily_token_budget: 0,
            extra_body: serde_json::Map::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    OpenAi,
    Anthropic,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Auth {
    pub tokens: Vec<Token>,
    pub jwt_secret: String,
}

impl Auth {
    pub fn is_set(&self) -> bool {
        !self.tokens.is_empty() || !self.jwt_secret.is_empty()
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Token {
    pub name: String,
    /// After loading, also holds the value that `token_env` names.
    pub token: String,
    pub token_env: String,
    pub scopes: Vec<Scope>,
    pub projects: Option<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    Ingest,
    Read,
    Admin,
}

impl Scope {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Each costs a socket and up to one page of rows.
    pub stream_clients: u32,
    /// Request bodies held at once. Parsing and storing one takes about three times its size.
    pub body_mib_in_flight: u32,
    /// How long a connection may take over its headers, pause inside a body, or leave a reply unread.
    pub idle_timeout_seconds: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { stream_clients: 2000, body_mib_in_flight: 128, idle_timeout_seconds: 30.0 }
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    pub format: LogFormat,
    pub level: String,
}

impl Default for Log {
    fn default() -> Self {
        Self { format: LogFormat::Text, level: "info".into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    Text,
    Json,
}
