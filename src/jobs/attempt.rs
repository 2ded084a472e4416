//! One attempt at a job that calls a model: its kind reads the material as it stands and asks, and the result goes
//! to the fold. The bounds, the budget and the retries are here, so that no kind has to think of them.

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::backoff;
use super::role::Role;
use super::services::Services;
use super::worker::{Worker, count_attempt};
use crate::base::named::Named;
use crate::base::redacted::Redacted;
use crate::config::Settings;
use crate::domain::fold::Input;
use crate::domain::job::{Job, JobKind, JobReport, JobResult, JobStatus};
use crate::domain::turn::outcome::{Failure, OutcomeStatus};
use crate::domain::words::model_line::{self, NoLine};
use crate::model::{Fault, FaultKind, Prompt, Spent};
use crate::store;
use crate::store::tables::jobs::Claimed;
use crate::writer::{Operation, WriteError};

/// How often a prompt is halved for a model that finds it too long.
const SHRINKS_MAX: u32 = 3;
const BACKOFF_MAX: Duration = Duration::from_secs(3600);
/// Claims beyond a job's attempts. They are for attempts that a kill cut off, or whose result was not stored.
const SPARE_CLAIMS: i64 = 2;
/// A result is paid for, so it is offered again to a database that is away, this often and this far apart.
const REPORT_TRIES: u32 = 5;
const REPORT_PAUSE: Duration = Duration::from_secs(1);

/// A kind of job that calls a model.
pub trait ModelKind: 'static {
    const KIND: JobKind;

    fn terms(settings: &Settings) -> Terms;

    /// Reads what the job is about, and asks the model at most once.
    fn work(attempt: &mut Attempt<'_>) -> impl Future<Output = Result<Step, Stop>> + Send;
}

pub struct Terms {
    pub role: String,
    pub timeout: Duration,
    pub attempts_max: u32,
}

impl Terms {
    /// The terms of a line that is worth waiting for.
    pub fn of_a_line(settings: &Settings) -> Self {
        Self {
            role: settings.turn_summary.model_role.clone(),
            timeout: Duration::from_secs_f64(settings.turn_summary.request_timeout_seconds),
            attempts_max: settings.jobs.max_attempts,
        }
    }
}

pub enum Step {
    /// The job is over, and this goes to the fold.
    Finished(JobResult),
    /// The job needs another call. It runs again with this payload and a full set of attempts, so the kind must bound
    /// how often it says this.
    Progress(String),
}

impl Step {
    pub const NOTHING_TO_DO: Self = Self::Finished(JobResult::Skipped);
}

/// Why an attempt ended early. A kind passes it on with `?`.
pub enum Stop {
    Store(store::Error),
    Model(Fault),
    /// No call may be made, and this goes to the fold.
    Barred(JobResult),
}

impl From<store::Error> for Stop {
    fn from(error: store::Error) -> Self {
        Self::Store(error)
    }
}

impl Stop {
    /// For an answer that is not what was asked for. It counts as a failed attempt.
    pub fn unusable(why: impl Into<String>) -> Self {
        Self::Model(Fault::new(FaultKind::Unusable, why))
    }
}

pub struct Attempt<'a> {
    pub services: &'a Services,
    pub job: &'a Job,
    /// The fingerprint of the text that the model is given. The fold discards a result for any other text.
    pub ticket: u64,
    role: &'a Role,
    timeout: Duration,
    is_exhausted: bool,
}

impl Attempt<'_> {
    /// Returns the model's whole text. `prompt` is given how often to halve its material, which is 0 unless the model
    /// found it too long.
    pub async fn ask(&self, prompt: impl Fn(u32) -> Prompt + Send) -> Result<String, Stop> {
        let Self { services, role, .. } = self;
        let Some(client) = &role.client else { return Err(Stop::Barred(JobResult::Skipped)) };
        if let Some(failure) = self.bar().await? {
            return Err(Stop::Barred(JobResult::Failed(failure)));
        }
        let began = std::time::Instant::now();
        let mut spent = Spent::default();
        let mut time_left = self.timeout;
        let mut shrinks = 0;
        let answer = loop {
            let mut prompt = prompt(shrinks);
            // A secret may have been registered since this text was stored.
            prompt.user = services.vault.current().hide(&prompt.user).into_string();
            match client.complete(self.job.kind, &prompt, time_left, &mut spent).await {
                Err(fault) if fault.kind == FaultKind::TooLong && shrinks < SHRINKS_MAX => shrinks += 1,
                answer => break answer,
            }
            time_left = self.timeout.saturating_sub(began.elapsed());
        };
        role.note_call(answer.as_ref().err(), services.clock.now());
        role.account(services, self.job.kind, spent, began.elapsed()).await;
        answer.map_err(Stop::Model)
    }

    /// Asks for one line of at most `chars_max` characters.
    pub async fn ask_for_line(&self, chars_max: usize, prompt: impl Fn(u32) -> Prompt + Send) -> Result<Step, Stop> {
        let answer = self.ask(prompt).await?;
        let (status, detail) = match model_line::unwrap(&answer, chars_max, &self.services.vault.current()) {
            Ok(line) => return Ok(Step::Finished(JobResult::Line(line))),
            Err(NoLine::Empty) => (OutcomeStatus::Empty, "The model had nothing to say."),
            Err(NoLine::Secret) => (OutcomeStatus::Secret, "The model's line held a secret, so it was withdrawn."),
        };
        Ok(Step::Finished(JobResult::Failed(Failure { status, detail: Redacted::trusted(detail), is_passing: false })))
    }

    /// Why no call may be made now, if that is so.
    async fn bar(&self) -> store::Result<Option<Failure>> {
        let (status, detail) = if self.is_exhausted {
            (OutcomeStatus::ModelError, "Each attempt was cut off before its result was stored.".to_owned())
        } else if self.role.is_budget_spent(self.services).await? {
            let budget = self.role.daily_budget();
            let setting = format!("models.{}.daily_token_budget", self.role.name);
            (
                OutcomeStatus::Budget,
                format!("Today's {budget} tokens ({setting}) are spent; the day ends at 00:00 UTC."),
            )
        } else {
            return Ok(None);
        };
        Ok(Some(Failure { status, detail: Redacted::trusted(detail), is_passing: true }))
    }
}

pub struct ModelWorker<K> {
    services: Services,
    role: Arc<Role>,
    terms: Terms,
    kind: PhantomData<fn() -> K>,
}

impl<K: ModelKind> Worker for ModelWorker<K> {
    fn kind(&self) -> JobKind {
        K::KIND
    }

    fn timeout(&self) -> Duration {
        self.terms.timeout
    }

    fn attempt<'a>(&'a self, claimed: &'a Claimed) -> BoxFuture<'a, Result<(), WriteError>> {
        Box::pin(async move {
            match self.run(claimed).await {
                // Calling the model again would not mend what is damaged.
                Err(WriteError::Store(store::Error::Other(cause))) => self.set_aside(claimed, &cause).await,
                Err(WriteError::Refused { refusal, .. }) => self.set_aside(claimed, &refusal.to_string()).await,
                outcome => outcome,
            }
        })
    }
}

impl<K: ModelKind> ModelWorker<K> {
    pub fn new(services: &Services, role: Arc<Role>, terms: Terms) -> Self {
        Self { services: services.clone(), role, terms, kind: PhantomData }
    }

    async fn run(&self, claimed: &Claimed) -> Result<(), WriteError> {
        let record = &claimed.record;
        if record.id != record.job.id() {
            return self.set_aside(claimed, "its id does not match what it is about").await;
        }
        let is_resumed = record.status == JobStatus::Failed;
        let attempts_left = i64::from(self.terms.attempts_max) - record.attempts;
        let mut attempt = Attempt {
            services: &self.services,
            job: &record.job,
            ticket: 0,
            role: &self.role,
            timeout: self.terms.timeout,
            is_exhausted: !is_resumed && attempts_left < -SPARE_CLAIMS,
        };
        let result = match K::work(&mut attempt).await {
            Ok(Step::Finished(result)) | Err(Stop::Barred(result)) => result,
            Ok(Step::Progress(payload)) => {
                count_attempt(K::KIND, "continued");
                return Ok(self.services.store.save_job_progress(claimed, &payload).await?);
            }
            Err(Stop::Store(error)) => return Err(error.into()),
            Err(Stop::Model(fault)) if fault.is_worth_retrying() && !is_resumed && attempts_left > 0 => {
                return Ok(self.postpone(claimed, &fault).await?);
            }
            Err(Stop::Model(fault)) => JobResult::Failed(self.failure(&fault, is_resumed)),
        };
        self.report(JobReport { job: record.job.clone(), claim: claimed.claim, ticket: attempt.ticket, result }).await
    }

    fn failure(&self, fault: &Fault, is_resumed: bool) -> Failure {
        Failure {
            status: if fault.kind == FaultKind::Timeout { OutcomeStatus::Timeout } else { OutcomeStatus::ModelError },
            detail: fault.explain(&self.role.name, &self.services.vault.current()),
            // A resumed job has one attempt at a time, so it stays in line unless it is itself what was refused.
            is_passing: if is_resumed {
                fault.is_worth_retrying() || fault.affects_every_call()
            } else {
                fault.is_passing()
            },
        }
    }

    async fn postpone(&self, claimed: &Claimed, fault: &Fault) -> store::Result<()> {
        let Services { settings, store, vault, clock, .. } = &self.services;
        let error = fault.explain(&self.role.name, &vault.current());
        let base_seconds = settings.jobs.retry_base_seconds;
        let wait_ms = backoff::wait_ms(base_seconds, claimed.record.attempts, BACKOFF_MAX, fault.retry_after);
        count_attempt(K::KIND, "retried");
        tracing::warn!(error = error.as_str(), wait_ms, "job will be retried");
        store.postpone_job(claimed, &error, clock.now().plus_ms(wait_ms)).await
    }

    async fn report(&self, report: JobReport) -> Result<(), WriteError> {
        let is_wanted = self.hand_to_fold(&report).await?;
        if let JobResult::Failed(failure) = &report.result {
            tracing::warn!(status = failure.status.as_str(), error = failure.detail.as_str(), "job gave no text");
            count_attempt(K::KIND, failure.status.as_str());
        } else if is_wanted {
            tracing::info!("job done");
            count_attempt(K::KIND, "done");
        } else {
            tracing::info!("job discarded, since its turn moved on");
            count_attempt(K::KIND, "discarded");
        }
        Ok(())
    }

    /// Returns whether the result was still wanted.
    async fn hand_to_fold(&self, report: &JobReport) -> Result<bool, WriteError> {
        let mut tries = 0;
        loop {
            tries += 1;
            let input = Input::JobReport(Box::new(report.clone()));
            let operation = Operation { conversation_id: report.job.conversation_id.clone(), input };
            match self.services.writer.run(vec![operation]).await {
                Ok(receipt) => return Ok(receipt.verdicts.iter().all(|verdict| verdict.is_applied())),
                Err(WriteError::Store(store::Error::Unavailable(_) | store::Error::Full(_)))
                    if tries < REPORT_TRIES =>
                {
                    tokio::time::sleep(REPORT_PAUSE).await;
                }
                Err(error) => return Err(error),
            }
        }
    }

    async fn set_aside(&self, claimed: &Claimed, cause: &str) -> Result<(), WriteError> {
        let Services { store, vault, clock, .. } = &self.services;
        let error = vault.current().hide(&format!("The job cannot be completed: {cause}."));
        tracing::error!(error = error.as_str(), "job set aside");
        count_attempt(K::KIND, "damaged");
        Ok(store.fail_job(claimed, &error, clock.now()).await?)
    }
}
