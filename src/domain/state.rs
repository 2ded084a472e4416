//! The state of a turn, which is also the state of the row that shows it.

use serde::{Deserialize, Serialize};
use strum::{EnumIter, IntoStaticStr};

use crate::base::word::Word;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr, EnumIter,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    /// A conversation with no turn.
    #[default]
    Idle,
    Queued,
    Running,
    Paused,
    Waiting,
    Finished,
    Failed,
    Cancelled,
    Interrupted,
    /// A scheduled run that never started.
    Missed,
    #[serde(untagged)]
    #[strum(transparent)]
    Other(Word),
}

impl State {
    pub fn is_live(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Paused | Self::Waiting)
    }

    /// Whether a turn ran and is over.
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Finished | Self::Failed | Self::Cancelled | Self::Interrupted)
    }
}
