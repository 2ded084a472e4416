//! One attempt at one job: read its material as it stands, call the model, and hand the result to the writer.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::Instrument;

use super::prompt::{OUTCOME_TRAIL_LINES, Source};
use super::{Services, now_ms};
use crate::base::secrets::Secrets;
use crate::domain::headline::HEADLINE_CHARS_MAX;
use crate::domain::job::{Failure, Job, JobKind, JobResult, Report};
use crate::domain::listed::Listed;
use crate::domain::outcome::{OUTCOME_CHARS_MAX, OutcomeStatus};
use crate::domain::session::Notes;
use crate::domain::text;
use crate::domain::turn::Turn;
use crate::model::{Client, Fault, FaultKind, Spent};
use crate::store::{self, Claimed, Usage};
use crate::writer::{Operation, Refusal};

/// How often a prompt is halved for a model that finds it too long.
const SHRINKS_MAX: u32 = 3;
const BACKOFF_SECONDS_MAX: f64 = 3600.0;
const ERROR_CHARS_MAX: usize = 400;

pub struct Worker {
    pub services: Services,
    pub role: String,
    /// `None` when no model is set, in which case jobs left from a time when one was fall back to excerpts.
    pub client: Option<Client>,
}

impl Worker {
    pub async fn attempt(self: Arc<Self>, claimed: Claimed) {
        let Claimed { job, attempt, .. } = &claimed;
        let (kind, conversation_id) = (job.kind.as_str(), &job.conversation_id);
        let span = tracing::info_span!("job", id = job.id(), kind, conversation_id, attempt);
        let work = async {
            tracing::info!("job started");
            if let Err(error) = self.work(&claimed).await {
                tracing::error!(error = error.to_string(), "job not stored; it runs again when its claim lapses");
            }
        };
        work.instrument(span).await;
    }

    async fn work(&self, claimed: &Claimed) -> Result<(), Refusal> {
        let Services { settings, store, writer, vault } = &self.services;
        let job = &claimed.job;
        let (ticket, source) = self.source(job).await?.unzip();
        let result = match source.zip(self.client.as_ref()) {
            None => JobResult::Skipped,
            Some((source, client)) => match self.call(client, job.kind, &source).await? {
                Ok(result) => result,
                Err(fault) => {
                    let failure = self.failure(&fault, &vault.current());
                    let attempts_max =
                        if job.kind == JobKind::Headline { 1 } else { settings.jobs.max_attempts.into() };
                    if fault.is_transient() && claimed.attempt < attempts_max {
                        let wait = backoff(settings.jobs.retry_base_seconds, claimed.attempt)
                            .max(fault.retry_after.unwrap_or_default());
                        let wait_ms = wait.as_millis() as i64;
                        count(job.kind, "retried");
                        tracing::warn!(error = failure.detail, wait_ms, "job will be retried");
                        return Ok(store.postpone(claimed, &failure.detail, now_ms() + wait_ms).await?);
                    }
                    JobResult::Failed(failure)
                }
            },
        };
        let failure = if let JobResult::Failed(failure) = &result { Some(failure.clone()) } else { None };
        let report = Report { job: job.clone(), claim: claimed.claim, ticket: ticket.unwrap_or(0), result };
        let wanted = writer.run(vec![Operation::Report(report)], now_ms()).await? == [None];
        match &failure {
            Some(failure) => {
                tracing::warn!(status = failure.status.as_str(), error = failure.detail, "job gave no text")
            }
            None if wanted => tracing::info!("job done"),
            None => tracing::info!("job discarded, since its turn moved on"),
        }
        count(job.kind, failure.map_or(if wanted { "done" } else { "discarded" }, |failure| failure.status.as_str()));
        Ok(())
    }

    /// The job's ticket and material. `None` if there is nothing left to do.
    async fn source(&self, job: &Job) -> store::Result<Option<(u64, Source)>> {
        let (store, id) = (&self.services.store, &job.conversation_id);
        let Some(turn_id) = job.turn_id() else {
            let material = store.material(id, &job.subject).await?;
            return Ok((material.turn_count > 0).then_some((0, Source::Session(material))));
        };
        let Some(stored) = store.turn(id, turn_id).await? else { return Ok(None) };
        let Turn { lines, outcome, .. } = &stored.turn;
        if job.kind == JobKind::Headline {
            return Ok(lines.rewrite.clone().map(|it| (it.ticket, Source::Headline { narration: it.narration })));
        }
        let Some(reply) = outcome.reply.clone().filter(|_| outcome.status == Some(OutcomeStatus::Pending)) else {
            return Ok(None);
        };
        let source = Source::Outcome {
            request: store.turn_text(id, turn_id, "request").await?.unwrap_or_default(),
            steps: store.trail(id, &stored, OUTCOME_TRAIL_LINES).await?.into_iter().map(|line| line.text).collect(),
            // Retention may have removed the reply before a failed job was retried.
            reply: store.turn_text(id, turn_id, "reply").await?.or(reply.excerpt).unwrap_or_default(),
        };
        Ok(Some((reply.ticket, source)))
    }

    async fn call(&self, client: &Client, kind: JobKind, source: &Source) -> store::Result<Result<JobResult, Fault>> {
        let Services { settings, store, vault, .. } = &self.services;
        let (role, budget) = (self.role.clone(), i64::from(client.settings.daily_token_budget));
        let day = jiff::Timestamp::from_millisecond(now_ms()).unwrap_or_default().strftime("%Y-%m-%d").to_string();
        if budget > 0 && store.tokens_used(&day, &role).await? >= budget {
            let detail = format!(
                "Today's {budget} tokens (models.{role}.daily_token_budget) are spent; the day ends at 00:00 UTC."
            );
            return Ok(Ok(JobResult::Failed(Failure { status: OutcomeStatus::Budget, detail })));
        }

        let (began, mut spent, mut shrink) = (Instant::now(), Spent::default(), 0);
        let reply = loop {
            let mut prompt = source.prompt(settings, shrink);
            // A secret may have been registered since this text was stored.
            prompt.user = vault.current().redact(prompt.user).into();
            let timeout =
                settings.timeout_for(kind).saturating_sub(if shrink == 0 { Duration::ZERO } else { began.elapsed() });
            match client.complete(&prompt, timeout, &mut spent).await {
                Err(fault) if fault.kind == FaultKind::TooLong && shrink < SHRINKS_MAX => shrink += 1,
                reply => break reply,
            }
        };
        let Spent { calls, prompt_tokens, completion_tokens } = spent;
        tracing::info!(
            calls,
            prompt_tokens,
            completion_tokens,
            elapsed_ms = began.elapsed().as_millis() as u64,
            "model called"
        );
        let labels = [("role", role.clone()), ("kind", kind.as_str().into())];
        metrics::histogram!("turnline_model_seconds", &labels).record(began.elapsed());
        metrics::counter!("turnline_model_prompt_tokens_total", &labels).increment(prompt_tokens as u64);
        metrics::counter!("turnline_model_completion_tokens_total", &labels).increment(completion_tokens as u64);
        store
            .add_usage(&Usage { day, role, kind: kind.as_str().into(), calls, prompt_tokens, completion_tokens })
            .await?;
        Ok(reply.and_then(|reply| interpret(kind, &reply, &vault.current())))
    }

    fn failure(&self, fault: &Fault, secrets: &Secrets) -> Failure {
        let status = if fault.kind == FaultKind::Timeout { OutcomeStatus::Timeout } else { OutcomeStatus::ModelError };
        let message =
            text::one_line(&secrets.redact(fault.message.replace('\0', "")), ERROR_CHARS_MAX).unwrap_or_default();
        let advice = fault.advice(&self.role).map(|advice| format!(" {advice}")).unwrap_or_default();
        Failure { status, detail: format!("The model call failed: {}.{advice}", message.trim_end_matches('.')) }
    }
}

fn interpret(kind: JobKind, reply: &str, secrets: &Secrets) -> Result<JobResult, Fault> {
    if kind == JobKind::SessionSummary {
        let notes = Notes::parse(&secrets.redact(reply), |value| secrets.redact(value).into());
        return notes.map(|notes| JobResult::Notes(notes.into())).map_err(|why| Fault::new(FaultKind::Transient, why));
    }
    let none = |status, detail: &str| JobResult::Failed(Failure { status, detail: detail.into() });
    let line = text::normalise(reply);
    Ok(match line {
        _ if secrets.occur_in(reply) || line.as_ref().is_some_and(|line| secrets.occur_in(line)) => {
            none(OutcomeStatus::Secret, "The model's line held a secret, so it was withdrawn.")
        }
        None => none(OutcomeStatus::Empty, "The model had nothing to say."),
        Some(line) if kind == JobKind::Headline => JobResult::Line(text::cut(&line, HEADLINE_CHARS_MAX)),
        Some(line) => JobResult::Line(text::cut(&line, OUTCOME_CHARS_MAX)),
    })
}

/// Doubles with each attempt. The jitter keeps jobs that failed together from coming back together.
fn backoff(base_seconds: f64, attempt: i64) -> Duration {
    let seconds = base_seconds * 2_f64.powi(attempt.clamp(1, 64) as i32 - 1);
    Duration::from_secs_f64(seconds.min(BACKOFF_SECONDS_MAX) * (0.75 + fastrand::f64() / 2.0))
}

fn count(kind: JobKind, result: &'static str) {
    metrics::counter!("turnline_job_attempts_total", "kind" => kind.as_str(), "result" => result).increment(1);
}
