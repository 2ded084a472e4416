//! The few settings that the rules depend on. The fold sees these and no others.

use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoStaticStr};

use super::attention::AttentionReason;
use super::origin::is_scheduled;
use super::owner::Owner;
use super::words::headline::Wording;
use super::words::locale::Locale;
use crate::base::id::ProjectId;
use crate::base::word::Word;

/// A period of `None` is turned off.
#[derive(Clone)]
pub struct Policy {
    pub running_ttl_ms: Option<i64>,
    pub waiting_ttl_ms: Option<i64>,
    pub lines: LinePolicy,
    pub sessions: SessionPolicy,
    pub retention: RetentionPolicy,
    pub webhooks: Vec<WebhookRule>,
}

/// Which lines turns get.
#[derive(Clone)]
pub struct LinePolicy {
    /// Turns of these origins keep their state and clock, and get no lines or facts.
    pub quiet_origins: Vec<String>,
    pub facts: bool,
    pub headlines: bool,
    pub outcomes: bool,
    pub titles: bool,
    /// Whether a sentence of the text stands in when no model is set.
    pub excerpts: bool,
    /// Whether scheduled runs get generated lines too.
    pub scheduled_runs: bool,
    pub has_model: bool,
    pub wording: Wording,
    /// The language of lines made from tool calls.
    pub locale: &'static Locale,
}

#[derive(Clone)]
pub struct SessionPolicy {
    pub summaries: bool,
    pub has_model: bool,
    /// A session that is silent for this long ends by itself.
    pub idle_ms: Option<i64>,
}

/// How long after a conversation's last event each thing is kept.
#[derive(Clone, Default)]
pub struct RetentionPolicy {
    pub messages_ms: Option<i64>,
    pub requests_ms: Option<i64>,
    pub conversations_ms: Option<i64>,
}

/// What one webhook is told. Where it is sent is no concern of the rules.
#[derive(Clone, Debug, Default)]
pub struct WebhookRule {
    pub name: String,
    pub events: Vec<NoticeKind>,
    /// Attention is told only if it lasts this long.
    pub delay_ms: i64,
    pub projects: Option<Vec<ProjectId>>,
    pub reasons: Option<Vec<AttentionReason>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, EnumIter)]
pub enum NoticeKind {
    #[serde(rename = "attention.opened")]
    #[strum(serialize = "attention.opened")]
    AttentionOpened,
    #[serde(rename = "attention.cleared")]
    #[strum(serialize = "attention.cleared")]
    AttentionCleared,
    #[serde(rename = "turn.ended")]
    #[strum(serialize = "turn.ended")]
    TurnEnded,
    #[serde(rename = "outcome.published")]
    #[strum(serialize = "outcome.published")]
    OutcomePublished,
    #[serde(rename = "summary.ready")]
    #[strum(serialize = "summary.ready")]
    SummaryReady,
    #[serde(untagged)]
    #[strum(transparent)]
    Other(Word),
}

impl LinePolicy {
    pub fn is_quiet(&self, origin: &str) -> bool {
        self.quiet_origins.iter().any(|quiet| quiet.eq_ignore_ascii_case(origin))
    }

    /// Whether turns of this origin get lines from a model or an excerpt.
    pub fn generates_for(&self, origin: &str) -> bool {
        self.scheduled_runs || !is_scheduled(origin)
    }
}

impl WebhookRule {
    pub fn follows(&self, owner: &Owner) -> bool {
        match (&self.projects, &owner.project_id) {
            (None, _) => true,
            (Some(projects), Some(project_id)) => projects.contains(project_id),
            (Some(_), None) => false,
        }
    }

    pub fn cares_about(&self, reason: AttentionReason) -> bool {
        self.reasons.as_ref().is_none_or(|reasons| reasons.contains(&reason))
    }
}

#[cfg(test)]
impl Policy {
    /// Everything on, with no model and no webhook.
    pub fn for_tests() -> Self {
        let lines = LinePolicy {
            quiet_origins: vec!["cli".into()],
            facts: true,
            headlines: true,
            outcomes: true,
            titles: false,
            excerpts: true,
            scheduled_runs: true,
            has_model: false,
            wording: Wording::Verbatim,
            locale: Locale::english(),
        };
        Self {
            running_ttl_ms: Some(1_800_000),
            waiting_ttl_ms: Some(604_800_000),
            lines,
            sessions: SessionPolicy { summaries: true, has_model: false, idle_ms: Some(1_800_000) },
            retention: RetentionPolicy::default(),
            webhooks: Vec::new(),
        }
    }
}
