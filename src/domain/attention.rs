//! Why a row needs a person.

use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoStaticStr};

use super::document::{Unknown, is_default};
use crate::base::id::TurnId;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::base::word::Word;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attention {
    pub reason: AttentionReason,
    /// When the wait opened or the turn ended.
    pub since: Instant,
    /// The wait's text or the question, else the outcome, else the error's first line.
    pub text: Option<Redacted>,
    pub turn_id: TurnId,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AttentionReason {
    #[default]
    Waiting,
    Failed,
    Interrupted,
    Missed,
    Asked,
    #[serde(untagged)]
    #[strum(transparent)]
    Other(Word),
}

impl Attention {
    pub fn new(reason: AttentionReason, since: Instant, text: Option<Redacted>, turn_id: TurnId) -> Self {
        Self { reason, since, text, turn_id, unknown: Unknown::new() }
    }

    /// Whether both call for the same thing. Their texts may differ, as when an outcome arrives after a failure.
    pub fn has_same_cause(&self, other: &Self) -> bool {
        self.reason == other.reason && self.turn_id == other.turn_id && self.since == other.since
    }
}

impl AttentionReason {
    /// The most urgent is 0. Lists sort by this.
    pub fn rank(self) -> i64 {
        match self {
            Self::Waiting => 0,
            Self::Failed | Self::Interrupted | Self::Missed => 1,
            Self::Asked | Self::Other(_) => 2,
        }
    }
}
