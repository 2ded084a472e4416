//! A model role: its client, its budget, and whether it answers.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::availability::{Availability, Permit};
use super::services::Services;
use crate::base::secrets::Secrets;
use crate::base::time::Instant;
use crate::config::Settings;
use crate::domain::job::JobKind;
use crate::model::{self, Client, Fault, Prompt, Spent};
use crate::store;
use crate::store::tables::model_usage::ModelUsage;

pub struct Role {
    pub name: String,
    /// `None` when no model is set. Jobs left from a time when one was then fall back to excerpts.
    pub client: Option<Client>,
    availability: Mutex<Availability>,
}

impl Role {
    pub fn new(settings: &Settings, name: &str) -> reqwest::Result<Self> {
        let client = settings.models.get(name).map(Client::new).transpose()?;
        let role = Self { name: name.into(), client, availability: Mutex::default() };
        if role.client.is_some() {
            role.show_up(true);
        }
        Ok(role)
    }

    pub fn concurrency(&self) -> usize {
        self.client.as_ref().map_or(1, |client| client.settings.concurrency as usize)
    }

    /// Zero stands for no cap.
    pub fn daily_budget(&self) -> i64 {
        self.client.as_ref().map_or(0, |client| client.settings.daily_token_budget.into())
    }

    pub async fn is_budget_spent(&self, services: &Services) -> store::Result<bool> {
        if self.daily_budget() == 0 {
            return Ok(false);
        }
        Ok(services.store.tokens_used(&day(services.clock.now()), &self.name).await? >= self.daily_budget())
    }

    pub fn permit(&self, now: Instant, has_calls: bool) -> Option<Permit> {
        self.availability().permit(now, has_calls)
    }

    /// Takes what a call showed about the model.
    pub fn note_call(&self, fault: Option<&Fault>, now: Instant) {
        let mut availability = self.availability();
        let was_away = availability.is_away();
        match fault {
            Some(fault) if fault.affects_every_call() => availability.note_failure(now, fault.retry_after),
            _ => *availability = Availability::Answering,
        }
        if availability.is_away() != was_away {
            self.show_up(was_away);
            if was_away {
                tracing::info!(role = self.name, "the model answers again");
            } else {
                tracing::warn!(role = self.name, "the model is away");
            }
        }
    }

    /// Logs and stores what an attempt cost. The answer is paid for, so a failure here does not throw it away.
    pub async fn account(&self, services: &Services, kind: JobKind, spent: Spent, elapsed: Duration) {
        let Spent { calls, prompt_tokens, completion_tokens } = spent;
        tracing::info!(
            calls,
            prompt_tokens,
            completion_tokens,
            elapsed_ms = elapsed.as_millis() as u64,
            "model called"
        );
        let labels = [("role", self.name.clone()), ("kind", kind.as_str().into())];
        metrics::histogram!("turnline_model_seconds", &labels).record(elapsed);
        metrics::counter!("turnline_model_prompt_tokens_total", &labels).increment(prompt_tokens as u64);
        metrics::counter!("turnline_model_completion_tokens_total", &labels).increment(completion_tokens as u64);
        let usage = ModelUsage {
            day: day(services.clock.now()),
            role: self.name.clone(),
            kind: kind.as_str().into(),
            calls,
            prompt_tokens,
            completion_tokens,
        };
        if let Err(error) = services.store.add_model_usage(&usage).await {
            tracing::error!(%error, "a call's tokens were not counted");
        }
    }

    fn show_up(&self, is_up: bool) {
        metrics::gauge!("turnline_model_up", "role" => self.name.clone()).set(f64::from(is_up));
    }

    fn availability(&self) -> MutexGuard<'_, Availability> {
        self.availability.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn day(now: Instant) -> String {
    now.timestamp().strftime("%Y-%m-%d").to_string()
}

/// Makes one small call to a role's model, and returns how long it took. An error says what to change.
pub async fn try_model(settings: &Settings, role: &str, secrets: &Secrets) -> Result<Duration, String> {
    let model = settings.models.get(role).ok_or_else(|| format!("There is no [models.{role}] table."))?;
    let client = Client::new(model).map_err(model::root_cause)?;
    let lines = &settings.turn_summary;
    let prompt = Prompt {
        system: "Answer in one word.".into(),
        user: "Say ready.".into(),
        max_tokens: lines.max_tokens,
        temperature: lines.temperature,
        schema: None,
    };
    let timeout = Duration::from_secs_f64(lines.request_timeout_seconds);
    let began = std::time::Instant::now();
    match client.complete(JobKind::OUTCOME, &prompt, timeout, &mut Spent::default()).await {
        Ok(_) => Ok(began.elapsed()),
        Err(fault) => Err(fault.explain(role, secrets).into_string()),
    }
}
