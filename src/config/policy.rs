//! Picks out of the settings what the rules depend on.

use super::settings::Settings;
use super::webhook::Webhook;
use crate::base::id::ProjectId;
use crate::base::named::Named;
use crate::base::time::{days_ms, period_ms};
use crate::domain::policy::{LinePolicy, Policy, RetentionPolicy, SessionPolicy, WebhookRule};
use crate::domain::words::headline::Wording;
use crate::domain::words::locale::Locale;

impl Settings {
    pub fn policy(&self) -> Policy {
        Policy {
            running_ttl_ms: period_ms(self.timing.running_ttl_seconds),
            waiting_ttl_ms: period_ms(self.timing.waiting_ttl_seconds),
            lines: self.line_policy(),
            sessions: SessionPolicy {
                summaries: self.session_summary.enabled,
                has_model: self.models.contains_key(&self.session_summary.model_role),
                idle_ms: period_ms(self.session_summary.idle_seconds),
            },
            retention: self.retention_policy(),
            webhooks: self.webhooks.iter().map(webhook_rule).collect(),
        }
    }

    pub fn retention_policy(&self) -> RetentionPolicy {
        RetentionPolicy {
            messages_ms: days_ms(self.retention.message_days),
            requests_ms: days_ms(self.retention.request_days),
            conversations_ms: days_ms(self.retention.conversation_days),
        }
    }

    /// The language for a reader who has asked for none.
    pub fn default_locale(&self) -> &'static Locale {
        Locale::named(&self.locale).unwrap_or_else(Locale::english)
    }

    fn line_policy(&self) -> LinePolicy {
        let summary = &self.turn_summary;
        LinePolicy {
            quiet_origins: summary.quiet_origins.clone(),
            facts: summary.facts,
            headlines: summary.headlines,
            outcomes: summary.outcome_summary,
            titles: summary.titles,
            excerpts: summary.excerpts,
            scheduled_runs: summary.summarize_scheduled_runs,
            has_model: self.models.contains_key(&summary.model_role),
            wording: if summary.tidy_headlines { Wording::Tidy } else { Wording::Verbatim },
            locale: self.default_locale(),
        }
    }
}

fn webhook_rule(webhook: &Webhook) -> WebhookRule {
    WebhookRule {
        name: webhook.name.clone(),
        events: named(&webhook.events),
        delay_ms: period_ms(webhook.delay_seconds).unwrap_or(0),
        projects: webhook.projects.as_ref().map(|ids| ids.iter().map(ProjectId::trusted).collect()),
        reasons: webhook.reasons.as_deref().map(named),
    }
}

/// Loading has refused every word that names no value.
fn named<T: Named>(words: &[String]) -> Vec<T> {
    words.iter().filter_map(|word| T::parse(word)).collect()
}
