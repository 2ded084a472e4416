//! A turn's outcome line: whether to ask for one, which line wins, and why there is none.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::clock::State;
use super::event::{Provenance, SCHEDULED_ORIGINS};
use super::job::{Failure, JobKind, JobResult};
use super::listed::listed;
use super::{digest, document, text};
use crate::config::Settings;

pub const OUTCOME_CHARS_MAX: usize = 90;
/// What is kept of a reply for prompts. Fits a 4,096-token window beside the rest of the prompt in most languages.
pub const REPLY_CHARS_MAX: usize = 6000;

listed!(
    /// Where the outcome line is, or why there is none. Later releases may add values.
    OutcomeStatus {
        Pending = "pending",
        Published = "published",
        Cancelled = "cancelled",
        Interrupted = "interrupted",
        QuietOrigin = "quiet_origin",
        Disabled = "disabled",
        ShortCircuited = "short_circuited",
        NoAnswer = "no_answer",
        Stale = "stale",
        Budget = "budget",
        Timeout = "timeout",
        ModelError = "model_error",
        Secret = "secret",
        Empty = "empty",
    }
);

/// One line on what a turn came to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OutcomeLine {
    #[schema(example = "Restored the VAT line in the export")]
    pub text: String,
    pub provenance: Provenance,
}

document!(Outcome {
    pub line: Option<OutcomeLine>,
    pub status: Option<OutcomeStatus>,
    pub short_circuited: bool,
    pub reply: Option<Reply>,
    failure: Option<Failure>,
    posted_ms: i64,
});

document!(Reply {
    pub ticket: u64,
    pub excerpt: Option<String>,
    rank: ReplyRank,
});

/// An end's `answer` beats any message; among messages, the later time and then the later number wins.
pub type ReplyRank = (bool, i64, i64);

/// What the rest of the turn contributes to the decision.
pub struct Situation<'a> {
    pub state: State,
    pub origin: &'a str,
    pub stale: bool,
}

impl Outcome {
    /// Takes a handler's own line.
    pub fn post(&mut self, text: &str, at_ms: i64) {
        if at_ms >= self.posted_ms {
            self.posted_ms = at_ms;
            self.line = Some(OutcomeLine { text: text.into(), provenance: Provenance::Workflow });
        }
    }

    /// Returns whether this text is now the turn's reply, in place of another or of none.
    pub fn offer_reply(&mut self, text: &str, rank: ReplyRank) -> bool {
        let ticket = digest(&[text]);
        match &mut self.reply {
            Some(reply) if rank < reply.rank => return false,
            Some(reply) if ticket == reply.ticket => {
                reply.rank = rank;
                return false;
            }
            _ => self.reply = Some(Reply { ticket, excerpt: text::excerpt(text, OUTCOME_CHARS_MAX), rank }),
        }
        self.failure = None;
        self.drop_generated();
        true
    }

    /// Takes a job's result. Returns whether it was still wanted.
    pub fn generated(&mut self, ticket: u64, result: &JobResult) -> bool {
        let asked = self.status == Some(OutcomeStatus::Pending) || self.has_failed_job();
        let wanted = asked && self.reply.as_ref().is_some_and(|reply| reply.ticket == ticket);
        match result {
            JobResult::Line(text) if wanted => {
                self.line = Some(OutcomeLine { text: text.clone(), provenance: Provenance::Model });
            }
            JobResult::Failed(failure) if wanted => self.failure = Some(failure.clone()),
            _ => return false,
        }
        true
    }

    pub fn has_failed_job(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.leaves_a_job() && self.status == Some(failure.status))
    }

    pub fn retry(&mut self) {
        self.failure = None;
    }

    /// Works out the status after any change to the turn. `Pending` asks for a job.
    pub fn settle(&mut self, situation: &Situation, settings: &Settings) {
        if settings.is_quiet(situation.origin) {
            self.line = None;
        } else if !matches!(situation.state, State::Finished | State::Failed) {
            self.drop_generated();
        }
        self.status = match self.line {
            Some(_) => Some(OutcomeStatus::Published),
            None if situation.state.is_live() || situation.state == State::Idle => None,
            None => Some(self.generate(situation, settings)),
        };
    }

    fn generate(&mut self, situation: &Situation, settings: &Settings) -> OutcomeStatus {
        let summary = &settings.turn_summary;
        let has_model = settings.has_model_for(JobKind::Outcome);
        let skipped = !summary.summarize_scheduled_runs && SCHEDULED_ORIGINS.contains(&situation.origin);
        let excerpt = self.reply.as_ref().map(|reply| &reply.excerpt);
        match (situation.state, excerpt, &self.failure) {
            (State::Cancelled, ..) => OutcomeStatus::Cancelled,
            (State::Interrupted, ..) => OutcomeStatus::Interrupted,
            _ if settings.is_quiet(situation.origin) => OutcomeStatus::QuietOrigin,
            _ if !summary.outcome_summary || skipped || !has_model && !summary.excerpts => OutcomeStatus::Disabled,
            _ if self.short_circuited => OutcomeStatus::ShortCircuited,
            (_, None, _) => OutcomeStatus::NoAnswer,
            (.., Some(failure)) => failure.status,
            _ if situation.stale => OutcomeStatus::Stale,
            _ if has_model => OutcomeStatus::Pending,
            (_, Some(Some(text)), _) => {
                self.line = Some(OutcomeLine { text: text.clone(), provenance: Provenance::Excerpt });
                OutcomeStatus::Published
            }
            (_, Some(None), _) => {
                let detail = "No model is set, and no sentence of the reply could stand in.".into();
                self.failure = Some(Failure { status: OutcomeStatus::Empty, detail });
                OutcomeStatus::Empty
            }
        }
    }

    fn drop_generated(&mut self) {
        self.line.take_if(|line| line.provenance != Provenance::Workflow);
    }

    /// The status in a sentence.
    pub fn detail(&self) -> Option<&str> {
        Some(match self.status? {
            OutcomeStatus::Pending => "The model has been asked for the line.",
            OutcomeStatus::Published => match self.line.as_ref()?.provenance {
                Provenance::Workflow => "The handler posted this line.",
                Provenance::Excerpt => "No model is set, so a sentence of the reply stands in.",
                _ => "The model wrote this line.",
            },
            OutcomeStatus::Cancelled => "The turn was cancelled.",
            OutcomeStatus::Interrupted => "The turn was interrupted before it finished.",
            OutcomeStatus::QuietOrigin => "The turn's origin is listed in turn_summary.quiet_origins.",
            OutcomeStatus::Disabled => "A turn_summary setting turns generated outcomes off for this turn.",
            OutcomeStatus::ShortCircuited => "The host answered without running the agent.",
            OutcomeStatus::NoAnswer => "The turn ended with no answer and no whole assistant message.",
            OutcomeStatus::Stale => "A newer turn started before the line was written.",
            _ => &self.failure.as_ref()?.detail,
        })
    }
}
