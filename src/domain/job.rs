//! Background model calls, as the fold asks for them and hears back from them.

use super::digest;
use super::listed::{Listed, listed};
use super::outcome::OutcomeStatus;
use super::session::Notes;

listed!(JobKind { Headline = "headline", Outcome = "outcome", SessionSummary = "session_summary" });
listed!(JobStatus { Pending = "pending", Running = "running", Failed = "failed" });

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    pub kind: JobKind,
    pub conversation_id: String,
    /// A turn's id, or a summary's.
    pub subject: String,
}

impl Job {
    /// Asking twice gives the same id. A conversation's headline jobs all share one, so only one is ever in flight.
    pub fn id(&self) -> String {
        let subject = if self.kind == JobKind::Headline { "" } else { &self.subject };
        format!("{:016x}", digest(&[self.kind.as_str(), &self.conversation_id, subject]))
    }

    pub fn turn_id(&self) -> Option<&str> {
        (self.kind != JobKind::SessionSummary).then_some(&self.subject)
    }
}

/// What a worker brings back.
#[derive(Clone, Debug)]
pub struct Report {
    pub job: Job,
    /// Identifies the claim, so that a late worker cannot release a job that another has taken over.
    pub claim: i64,
    /// The fingerprint of the text that the model was given. A result for any other text is discarded.
    pub ticket: u64,
    pub result: JobResult,
}

#[derive(Clone, Debug)]
pub enum JobResult {
    Line(String),
    Notes(Box<Notes>),
    Failed(Failure),
    /// The job found nothing to do, or no model is set for it any more.
    Skipped,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Failure {
    pub status: OutcomeStatus,
    pub detail: String,
}

impl Failure {
    /// Whether calling again could give another result.
    pub fn leaves_a_job(&self) -> bool {
        matches!(self.status, OutcomeStatus::Budget | OutcomeStatus::Timeout | OutcomeStatus::ModelError)
    }
}
