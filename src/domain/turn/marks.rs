//! Marks are what a turn's events leave behind for its clock. Sorted, they give the same result in whatever order
//! their events arrived.

use std::cmp::{Ordering, Reverse};

use serde::{Deserialize, Serialize};
use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use crate::base::id::WaitId;
use crate::base::time::Instant;
use crate::domain::document::Opaque;
use crate::domain::event::{Ending, Lease, Wait, WaitKind};

/// An instant, and an order among the events of that instant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize_tuple, Deserialize_tuple)]
pub struct Moment {
    pub at: Instant,
    /// Numbers the events that apply in the order received. It is 0 for those that a host dated.
    pub receipt: i64,
}

impl Moment {
    pub fn dated(at: Instant) -> Self {
        Self { at, receipt: 0 }
    }

    pub fn is_dated_by_host(self) -> bool {
        self.receipt == 0
    }
}

/// Which try at a turn an event belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Attempt(pub u32);

impl Attempt {
    pub const FIRST: Self = Self(1);
}

impl Default for Attempt {
    fn default() -> Self {
        Self::FIRST
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize_tuple, Deserialize_tuple)]
pub struct Mark {
    pub moment: Moment,
    pub step: Step,
    #[serde(default, skip_serializing_if = "is_first_attempt")]
    pub attempt: Attempt,
}

fn is_first_attempt(attempt: &Attempt) -> bool {
    *attempt == Attempt::default()
}

impl Ord for Mark {
    /// At one moment the lower attempt comes first, since only what is dated after a takeover is ignored.
    fn cmp(&self, other: &Self) -> Ordering {
        self.moment.cmp(&other.moment).then(self.attempt.cmp(&other.attempt)).then_with(|| self.step.cmp(&other.step))
    }
}

impl PartialOrd for Mark {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The variants stand in the order that applies at one moment.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Start(Lease),
    /// The `started_at` of an end, by which the host vouches for the whole attempt.
    Vouch,
    /// Any sign of life that changes nothing else.
    Work,
    Recover(Option<Vec<Wait>>),
    Open(Wait),
    Pause(Lease),
    Resume,
    Resolve(Resolution),
    End(Reverse<Ending>),
    /// Takes back the loss that has the same moment and instant, since the worker turned out to be alive.
    Heal(Instant),
    /// The lease was given up. One that was not running is known to have lasted until this instant.
    Lose(Instant),
    #[serde(untagged)]
    Other(Opaque),
}

/// Which waits a resolve closes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize_tuple, Deserialize_tuple)]
pub struct Resolution {
    pub kind: WaitKind,
    /// `None` closes every wait of the kind.
    pub wait_id: Option<WaitId>,
}

impl Resolution {
    pub fn closes(&self, wait: &Wait) -> bool {
        self.kind == wait.kind && (self.wait_id.is_none() || self.wait_id == wait.id)
    }
}
