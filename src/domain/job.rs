//! Background work, as the fold asks for it and hears back from it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoStaticStr};

use super::session::notes::Notes;
use super::turn::outcome::Failure;
use crate::base::digest::digest;
use crate::base::id::{ConversationId, JobId, SummaryId, TurnId};
use crate::base::redacted::Redacted;
use crate::base::word::Word;

/// A word and not an enum, so that a kind which the fold never asks for needs no line here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct JobKind(pub Word);

impl JobKind {
    pub const HEADLINE: Self = Self(Word("headline"));
    pub const OUTCOME: Self = Self(Word("outcome"));
    pub const TITLE: Self = Self(Word("title"));
    pub const SESSION_SUMMARY: Self = Self(Word("session_summary"));
    pub const WEBHOOK: Self = Self(Word("webhook"));

    pub fn as_str(self) -> &'static str {
        self.0.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum JobStatus {
    Pending,
    Running,
    Failed,
    #[serde(untagged)]
    #[strum(transparent)]
    Other(Word),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub kind: JobKind,
    pub conversation_id: ConversationId,
    /// What it is about: a turn's id, a summary's id, or what tells one notice from all others.
    pub subject: String,
    /// JSON text that only its kind understands.
    pub payload: Option<Arc<str>>,
    /// Jobs of one lane and one conversation run in the order of their `sequence`. Most have no lane, which is empty.
    pub lane: String,
    pub sequence: i64,
}

impl Job {
    pub fn new(kind: JobKind, conversation_id: &ConversationId, subject: &str) -> Self {
        Self {
            kind,
            conversation_id: conversation_id.clone(),
            subject: subject.to_owned(),
            payload: None,
            lane: String::new(),
            sequence: 0,
        }
    }

    /// Asking twice gives the same id. A conversation's headline jobs all share one, so only one is ever in flight.
    pub fn id(&self) -> JobId {
        let subject = if self.kind == JobKind::HEADLINE { "" } else { &self.subject };
        JobId::trusted(format!("{:016x}", digest(&[self.kind.as_str(), &self.conversation_id, subject])))
    }

    pub fn turn_id(&self) -> Option<TurnId> {
        let is_about_a_turn = [JobKind::HEADLINE, JobKind::OUTCOME, JobKind::TITLE].contains(&self.kind);
        is_about_a_turn.then(|| TurnId::trusted(&self.subject))
    }

    pub fn summary_id(&self) -> Option<SummaryId> {
        (self.kind == JobKind::SESSION_SUMMARY).then(|| SummaryId::trusted(&self.subject))
    }
}

/// What a worker brings back.
#[derive(Clone, Debug)]
pub struct JobReport {
    pub job: Job,
    /// Identifies the claim, so that a late worker cannot release a job that another has taken over.
    pub claim: i64,
    /// The fingerprint of the text that the model was given. A result for any other text is discarded.
    pub ticket: u64,
    pub result: JobResult,
}

#[derive(Clone, Debug)]
pub enum JobResult {
    Line(Redacted),
    Notes(Box<Notes>),
    Failed(Failure),
    /// The job found nothing to do, or no model is set for it any more.
    Skipped,
}

/// What a commit does to a job that no worker has reported on. A job that is running is left running.
#[derive(Clone, Debug, PartialEq)]
pub enum JobChange {
    /// Adds it, or puts it back in the queue if it had failed.
    Queue(Job),
    Drop,
}

/// What a commit does to a job that a worker has reported on, if the worker's claim still holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Release {
    pub job_id: JobId,
    pub claim: i64,
    pub fate: Fate,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Done,
    /// Its input changed while it ran.
    Again,
    Failed(Failure),
}
