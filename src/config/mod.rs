//! The settings and their defaults. `load` layers file, environment and flags; `check` refuses bad values.

mod check;
mod load;
mod vault;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use load::{Sources, load};
pub use vault::Vault;

use crate::domain::job::JobKind;
use crate::domain::listed::listed;

/// Declares a table of settings with each default beside its key.
macro_rules! table {
    ($name:ident { $($(#[$attribute:meta])* $key:ident: $type:ty = $default:expr),* $(,)? }) => {
        #[derive(Clone, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$attribute])* pub $key: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

pub const DEFAULT_ROLE: &str = "default";

table!(Settings {
    listen: String = "127.0.0.1:7411".into(),
    database: String = "turnline.db".into(),
    locale: String = "en".into(),
    cors_origins: Vec<String> = vec![],
    timing: Timing = Timing::default(),
    turn_summary: TurnSummary = TurnSummary::default(),
    session_summary: SessionSummary = SessionSummary::default(),
    jobs: Jobs = Jobs::default(),
    retention: Retention = Retention::default(),
    ag_ui: AgUi = AgUi::default(),
    secrets: SecretSources = SecretSources::default(),
    models: BTreeMap<String, Model> = BTreeMap::new(),
    auth: Auth = Auth::default(),
    limits: Limits = Limits::default(),
    log: Log = Log::default(),
});

table!(Timing {
    /// Absent means the database's default.
    on_startup: Option<OnStartup> = None,
    running_ttl_seconds: f64 = 1800.0,
    waiting_ttl_seconds: f64 = 604_800.0,
});

table!(TurnSummary {
    enabled: bool = true,
    facts: bool = true,
    headlines: bool = true,
    headline_timeout_seconds: f64 = 20.0,
    headline_max_tokens: u32 = 60,
    outcome_summary: bool = true,
    summarize_scheduled_runs: bool = true,
    excerpts: bool = true,
    model_role: String = DEFAULT_ROLE.into(),
    extra_instruction: String = String::new(),
    temperature: f64 = 0.2,
    max_tokens: u32 = 120,
    request_timeout_seconds: f64 = 45.0,
    quiet_origins: Vec<String> = ["cli", "tui", "messaging", "shadow"].map(String::from).into(),
});

table!(SessionSummary {
    enabled: bool = true,
    model_role: String = DEFAULT_ROLE.into(),
    idle_seconds: f64 = 1800.0,
    max_tokens: u32 = 800,
    request_timeout_seconds: f64 = 120.0,
});

table!(Jobs { max_attempts: u32 = 5, retry_base_seconds: f64 = 2.0 });

table!(Retention { message_days: f64 = 0.0, conversation_days: f64 = 0.0, failed_job_days: f64 = 30.0 });

table!(AgUi {
    write_tools: Vec<String> = ["write_file", "replace_in_file", "edit_file"].map(String::from).into(),
});

table!(SecretSources {
    values: Vec<String> = vec![],
    env: Vec<String> = vec![],
    files: Vec<PathBuf> = vec![],
});

table!(Model {
    provider: Provider = Provider::OpenAi,
    base_url: String = String::new(),
    model: String = String::new(),
    /// After loading, also holds the value that `api_key_env` names.
    api_key: String = String::new(),
    api_key_env: String = String::new(),
    concurrency: u32 = 4,
    daily_token_budget: u32 = 0,
    extra_body: serde_json::Map<String, serde_json::Value> = serde_json::Map::new(),
});

table!(Auth {
    tokens: Vec<Token> = vec![],
    jwt_secret: String = String::new(),
});

table!(Token {
    name: String = String::new(),
    /// After loading, also holds the value that `token_env` names.
    token: String = String::new(),
    token_env: String = String::new(),
    scopes: Vec<Scope> = vec![],
    projects: Option<Vec<String>> = None,
});

table!(Limits {
    /// Each costs a socket and up to one page of rows.
    stream_clients: u32 = 2000,
    /// Request bodies held at once. Parsing and storing one takes about three times its size.
    body_mib_in_flight: u32 = 128,
    /// How long a connection may take over its headers, pause inside a body, or leave a reply unread.
    idle_timeout_seconds: f64 = 30.0,
});

table!(Log { format: LogFormat = LogFormat::Text, level: String = "info".into() });

listed!(OnStartup { Discard = "discard", Keep = "keep" });
listed!(Provider { OpenAi = "openai", Anthropic = "anthropic" });
listed!(Scope { Ingest = "ingest", Read = "read", Admin = "admin" });
listed!(LogFormat { Text = "text", Json = "json" });

impl Settings {
    pub fn is_postgres(&self) -> bool {
        is_postgres(&self.database)
    }

    /// Replicas restart one at a time, so on PostgreSQL a start says nothing about the hosts.
    pub fn discards_on_startup(&self) -> bool {
        self.timing.on_startup.map_or(!self.is_postgres(), |choice| choice == OnStartup::Discard)
    }

    pub fn role_for(&self, kind: JobKind) -> &str {
        match kind {
            JobKind::Headline | JobKind::Outcome => &self.turn_summary.model_role,
            JobKind::SessionSummary => &self.session_summary.model_role,
        }
    }

    pub fn has_model_for(&self, kind: JobKind) -> bool {
        self.models.contains_key(self.role_for(kind))
    }

    pub fn timeout_for(&self, kind: JobKind) -> Duration {
        Duration::from_secs_f64(match kind {
            JobKind::Headline => self.turn_summary.headline_timeout_seconds,
            JobKind::Outcome => self.turn_summary.request_timeout_seconds,
            JobKind::SessionSummary => self.session_summary.request_timeout_seconds,
        })
    }

    pub fn is_quiet(&self, origin: &str) -> bool {
        self.turn_summary.quiet_origins.iter().any(|quiet| quiet.eq_ignore_ascii_case(origin))
    }
}

impl Auth {
    pub fn is_set(&self) -> bool {
        !self.tokens.is_empty() || !self.jwt_secret.is_empty()
    }
}

pub fn is_postgres(database: &str) -> bool {
    database.starts_with("postgres://") || database.starts_with("postgresql://")
}

/// A period in milliseconds, or `None` for the zero that turns it off.
pub fn period_ms(seconds: f64) -> Option<i64> {
    (seconds > 0.0).then(|| (seconds * 1000.0).ceil() as i64)
}

/// A retention period in milliseconds, or `None` for the zero that keeps for ever.
pub fn days_ms(days: f64) -> Option<i64> {
    period_ms(days * 86_400.0)
}
