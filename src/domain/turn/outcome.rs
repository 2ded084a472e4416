//! A turn's outcome line: whether to ask for one, which line wins, and why there is none.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoStaticStr};

use super::marks::Moment;
use crate::base::digest::digest;
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::time::Instant;
use crate::base::word::Word;
use crate::domain::document::{Unknown, is_default};
use crate::domain::event::Provenance;
use crate::domain::policy::LinePolicy;
use crate::domain::state::State;
use crate::domain::words::excerpt;

/// Where the outcome line is, or why there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OutcomeStatus {
    Pending,
    Published,
    Cancelled,
    Interrupted,
    QuietOrigin,
    Disabled,
    ShortCircuited,
    NoAnswer,
    Stale,
    Budget,
    Timeout,
    ModelError,
    Secret,
    Empty,
    #[serde(untagged)]
    #[strum(transparent)]
    Other(Word),
}

/// Why a job gave no text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub status: OutcomeStatus,
    /// The cause in a sentence.
    pub detail: Redacted,
    /// The cause may go away by itself, as an outage does.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_passing: bool,
}

impl Failure {
    /// Whether calling again could give another result.
    pub fn leaves_a_job(&self) -> bool {
        matches!(self.status, OutcomeStatus::Budget | OutcomeStatus::Timeout | OutcomeStatus::ModelError)
    }
}

/// One line on what a turn came to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutcomeLine {
    pub text: Redacted,
    pub provenance: Provenance,
}

/// Which of several texts is the turn's reply. The highest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "StoredRank", into = "StoredRank")]
pub enum ReplyRank {
    FromMessage {
        at: Instant,
        number: i64,
    },
    /// An end's `answer` beats any message, and the earliest end is the one that counts.
    FromEnd(Reverse<Moment>),
}

/// Whether it is from an end, then its time and its number, both negated for an end.
type StoredRank = (bool, i64, i64);

impl From<StoredRank> for ReplyRank {
    fn from((is_from_end, at_ms, number): StoredRank) -> Self {
        if is_from_end {
            Self::FromEnd(Reverse(Moment { at: Instant::from_unix_ms(-at_ms), receipt: -number }))
        } else {
            Self::FromMessage { at: Instant::from_unix_ms(at_ms), number }
        }
    }
}

impl From<ReplyRank> for StoredRank {
    fn from(rank: ReplyRank) -> Self {
        match rank {
            ReplyRank::FromMessage { at, number } => (false, at.unix_ms(), number),
            ReplyRank::FromEnd(Reverse(moment)) => (true, -moment.at.unix_ms(), -moment.receipt),
        }
    }
}

impl Default for ReplyRank {
    fn default() -> Self {
        Self::FromMessage { at: Instant::default(), number: 0 }
    }
}

/// What the turn keeps of its reply. The text itself is stored beside it.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// The text's fingerprint.
    pub ticket: u64,
    pub excerpt: Option<Redacted>,
    /// The question that it ends on, if that needs an answer.
    pub question: Option<Redacted>,
    rank: ReplyRank,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub line: Option<OutcomeLine>,
    pub status: Option<OutcomeStatus>,
    pub short_circuited: bool,
    pub reply: Option<Reply>,
    failure: Option<Failure>,
    #[serde(rename = "posted_ms")]
    posted_at: Instant,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// What the rest of the turn contributes to the decision.
pub struct Situation<'a> {
    pub state: State,
    pub origin: &'a str,
    pub is_quiet: bool,
    /// A newer turn has started.
    pub is_stale: bool,
    pub is_imported: bool,
}

impl Outcome {
    /// Takes a handler's own line.
    pub fn post(&mut self, text: &Redacted, at: Instant) {
        if at >= self.posted_at {
            self.posted_at = at;
            self.line = Some(OutcomeLine { text: text.clone(), provenance: Provenance::Workflow });
        }
    }

    /// Returns whether this text is now the turn's reply, in place of another or of none.
    pub fn offer_reply(&mut self, text: &str, rank: ReplyRank, request: Option<&str>, secrets: &Secrets) -> bool {
        let ticket = digest(&[text]);
        if let Some(reply) = &mut self.reply {
            if rank < reply.rank {
                return false;
            }
            if ticket == reply.ticket {
                reply.rank = rank;
                return false;
            }
        }
        let excerpt = excerpt::outcome(text, request, secrets);
        let question = excerpt::question(text, secrets);
        self.reply = Some(Reply { ticket, excerpt, question, rank, unknown: Unknown::new() });
        self.failure = None;
        self.drop_generated();
        true
    }

    /// Chooses the excerpt of the reply again, because the request arrived after it.
    pub fn choose_again(&mut self, text: &str, request: Option<&str>, secrets: &Secrets) {
        let Some(reply) = &mut self.reply else { return };
        reply.excerpt = excerpt::outcome(text, request, secrets);
        self.line.take_if(|line| line.provenance == Provenance::Excerpt);
    }

    /// Forgets what earlier attempts came to. A message dated after `at` belongs to the new attempt, and stays.
    pub fn start_over(&mut self, at: Instant) {
        let is_new =
            |reply: &Reply| matches!(reply.rank, ReplyRank::FromMessage { at: saved_at, .. } if saved_at >= at);
        *self = Self { reply: self.reply.take().filter(is_new), ..Self::default() };
    }

    /// The ticket of the reply that a model's line is wanted for, be it for the first time or after a failure.
    pub fn wanted_ticket(&self) -> Option<u64> {
        if self.is_pending() || self.failed_job().is_some() { Some(self.reply.as_ref()?.ticket) } else { None }
    }

    pub fn take_model_line(&mut self, text: Redacted) {
        self.line = Some(OutcomeLine { text, provenance: Provenance::Model });
        self.failure = None;
    }

    pub fn take_failure(&mut self, failure: Failure) {
        self.failure = Some(failure);
    }

    pub fn is_pending(&self) -> bool {
        self.status == Some(OutcomeStatus::Pending)
    }

    /// The failure of a job that can be retried.
    pub fn failed_job(&self) -> Option<&Failure> {
        self.failure.as_ref().filter(|failure| failure.leaves_a_job() && self.status == Some(failure.status))
    }

    pub fn retry(&mut self) {
        self.failure = None;
    }

    /// Works out the status after any change to the turn. `Pending` asks for a job.
    pub fn settle(&mut self, situation: &Situation, policy: &LinePolicy) {
        if situation.is_quiet {
            self.line = None;
        } else if !matches!(situation.state, State::Finished | State::Failed) {
            self.drop_generated();
        }
        self.status = if self.line.is_some() {
            Some(OutcomeStatus::Published)
        } else if situation.state.has_ended() {
            Some(self.generate(situation, policy))
        } else {
            None
        };
    }

    fn generate(&mut self, situation: &Situation, policy: &LinePolicy) -> OutcomeStatus {
        // An excerpt that is being chosen again stays an excerpt, whatever has happened since the first was shown.
        let was_excerpted = self.status == Some(OutcomeStatus::Published) && !policy.has_model;
        let uses_model = policy.has_model && !situation.is_imported;
        let is_enabled = policy.outcomes && policy.generates_for(situation.origin) && (uses_model || policy.excerpts);
        match situation.state {
            State::Cancelled => return OutcomeStatus::Cancelled,
            State::Interrupted => return OutcomeStatus::Interrupted,
            _ if situation.is_quiet => return OutcomeStatus::QuietOrigin,
            _ if !is_enabled => return OutcomeStatus::Disabled,
            _ if self.short_circuited => return OutcomeStatus::ShortCircuited,
            _ => {}
        }
        let Some(reply) = &self.reply else { return OutcomeStatus::NoAnswer };
        // A job that failed for a passing cause is still on its way, so a newer turn calls it off like a pending one.
        if let Some(failure) = &self.failure
            && !(failure.is_passing && situation.is_stale)
        {
            return failure.status;
        }
        if situation.is_stale && !situation.is_imported && !was_excerpted {
            return OutcomeStatus::Stale;
        }
        if uses_model {
            return OutcomeStatus::Pending;
        }
        if let Some(text) = &reply.excerpt {
            self.line = Some(OutcomeLine { text: text.clone(), provenance: Provenance::Excerpt });
            return OutcomeStatus::Published;
        }
        let detail = Redacted::trusted("No model was asked, and no sentence of the reply could stand in.");
        self.failure = Some(Failure { status: OutcomeStatus::Empty, detail, is_passing: false });
        OutcomeStatus::Empty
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
                Provenance::Excerpt => "No model was asked, so a sentence of the reply stands in.",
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
