//! What a webhook is told. A notice is stored as a job in the commit of its cause.

use serde::{Deserialize, Serialize};

use super::attention::Attention;
use super::conversation::Row;
use super::policy::NoticeKind;
use crate::base::id::{SummaryId, TurnId};
use crate::base::time::Instant;

/// The payload of a webhook job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Notice {
    pub kind: NoticeKind,
    pub at: Instant,
    /// The row as the cause left it. If its version is not numbered yet, the job's `row_version` completes it.
    pub row: Row,
    /// The turn that ended or got its outcome, which need not be the one that the row shows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn_id: Option<TurnId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary_id: Option<SummaryId>,
    /// The attention that is over.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cleared: Option<Attention>,
}
