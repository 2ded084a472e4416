//! Background jobs, and what their model calls cost.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::time::Time;
use crate::base::id::{ConversationId, JobId, TurnId};
use crate::base::redacted::Redacted;
use crate::domain::job::JobStatus;

/// A model call or a webhook delivery that is waiting, running or has failed.
#[derive(Serialize, ToSchema)]
pub struct Job {
    pub id: JobId,
    /// One of headline, outcome, title, session_summary, webhook; later releases may add values.
    #[schema(value_type = String, example = "outcome")]
    pub kind: &'static str,
    pub status: JobStatus,
    pub conversation_id: ConversationId,
    /// Null for a session summary or a delivery.
    #[schema(required)]
    pub turn_id: Option<TurnId>,
    /// The name of the webhook that a delivery is for.
    #[schema(required)]
    pub webhook: Option<String>,
    pub attempts: i64,
    /// Why the latest attempt failed.
    #[schema(required)]
    pub error: Option<Redacted>,
    pub created_at: Time,
    /// Null unless it is pending.
    #[schema(required)]
    pub next_attempt_at: Option<Time>,
}

/// Which jobs are meant. With neither field, all are.
#[derive(Clone, Default, Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
pub struct JobChoice {
    /// Only jobs of this kind: headline, outcome, title, session_summary or webhook.
    pub kind: Option<String>,
    /// Only this conversation's.
    pub conversation_id: Option<ConversationId>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct JobQuery {
    /// Only jobs in this status: pending, running or failed.
    pub status: Option<String>,
    /// Only jobs of this kind: headline, outcome, title, session_summary or webhook.
    pub kind: Option<String>,
    /// Only this conversation's.
    pub conversation_id: Option<ConversationId>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct JobPath {
    /// The job's id, from the list of jobs.
    #[param(example = "JOB_ID")]
    pub job_id: JobId,
}

/// What became of the failed jobs that were to be retried.
#[derive(Default, Serialize, ToSchema)]
pub struct Retried {
    /// These were queued again.
    pub retried: usize,
    /// The results of these were no longer wanted, so they have left the list.
    pub stale: usize,
    /// The conversations of these cannot be read, so they stay failed.
    pub damaged: usize,
    /// Names the fields and parameters that were not understood.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

/// The service's own model calls of one day, role and kind.
#[derive(Serialize, ToSchema)]
pub struct ModelUsage {
    /// In UTC.
    #[schema(example = "2026-03-04")]
    pub day: String,
    #[schema(example = "default")]
    pub role: String,
    /// The kind of job.
    #[schema(example = "outcome")]
    pub kind: String,
    /// Requests sent, failed ones included.
    pub calls: i64,
    pub prompt_tokens: i64,
    /// Reasoning included.
    pub completion_tokens: i64,
    pub total_tokens: i64,
}
