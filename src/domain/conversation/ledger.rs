//! What the fold remembers of a conversation besides its row. No reader sees it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use crate::base::id::{MessageId, SummaryId, TurnId};
use crate::base::time::Instant;
use crate::domain::attention::Attention;
use crate::domain::document::{Unknown, is_default};
use crate::domain::owner::Owner;
use crate::domain::turn::marks::Moment;
use crate::domain::turn::outcome::OutcomeLine;
use crate::domain::turn::run::OpenWait;
use crate::domain::turn::{Place, Turn};

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// It is 0 in a conversation of format 1 or 2 that has not been upgraded yet.
    pub format: u32,
    /// When it was first received. This tells it from an earlier conversation of the same id.
    #[serde(rename = "created_ms")]
    pub created_at: Instant,
    #[serde(rename = "received_ms")]
    pub received_at: Instant,
    /// The date of its latest event. The service never dates another before it.
    pub latest_at: Instant,
    /// The highest receipt that a [`Moment`] holds.
    pub receipts: i64,
    /// The row's `updated_at` comes from a start, end, wait or message, and not from its creation.
    #[serde(rename = "active")]
    pub has_activity: bool,
    pub newest: Option<Place>,
    /// The newest turn has a job, which a newer turn must call off.
    #[serde(rename = "newest_busy")]
    pub newest_has_job: bool,
    pub live: BTreeMap<TurnId, Live>,
    /// The outcome lines of the latest turns that have one, lowest first.
    pub outcomes: Vec<PlacedOutcome>,
    /// The latest turns that ended badly or asked something, and that nobody has acknowledged.
    pub troubles: Vec<Trouble>,
    /// The date of the latest acknowledgement that a host dated.
    pub acknowledged_at: Option<Instant>,
    pub alerts: Alerts,
    /// Which request the row is named after.
    pub titled_by: Option<TitleOrigin>,
    /// A model has been asked for a title.
    pub title_asked: bool,
    /// The newest turn's origin lets the watchdog end the session.
    #[serde(rename = "watched")]
    pub is_watched: bool,
    /// Some turn is in no summary yet.
    #[serde(rename = "session_open")]
    pub has_open_session: bool,
    /// Some turn that is in no summary yet was not imported.
    pub has_fresh_turns: bool,
    pub summary_count: i64,
    /// When to sweep it. It is no later than its next deadline of any kind.
    #[serde(rename = "due_ms")]
    pub due_at: Option<Instant>,
    pub untimed_history: bool,
    pub first_message: Option<FirstMessage>,
    /// It has message bodies or replies, which retention removes.
    pub has_bodies: bool,
    /// It has requests, which retention removes.
    pub has_requests: bool,
    pub dates: Dates,
    /// Counts the changes of owner.
    pub ownership: u32,
    /// The earlier owners that some turns are still counted under.
    pub former_owners: Vec<FormerOwner>,
    pub chores: Chores,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Live {
    #[serde_with(skip_apply)]
    pub place: Place,
    /// Its oldest open waits, as many as a row can show.
    pub waits: Vec<OpenWait>,
    pub is_imported: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlacedOutcome {
    pub place: Place,
    pub line: OutcomeLine,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trouble {
    pub attention: Attention,
    /// Another turn that starts at this moment or later clears it.
    pub clears_from: Moment,
}

/// What webhooks know of the row's attention.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Alerts {
    /// When the service saw the present attention open. Delays count from here.
    pub opened_at: Instant,
    /// The webhooks that are to be told of it once their delay is over.
    pub delayed: Vec<String>,
    /// The webhooks that have been told of an attention, and not yet of its end.
    pub told: Vec<String>,
    /// How many notices of any kind the conversation has caused. This orders their delivery.
    pub notice_count: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TitleOrigin {
    pub moment: Moment,
    pub turn_id: TurnId,
}

#[derive(Clone, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
pub struct FirstMessage {
    pub id: MessageId,
    pub at: Instant,
}

/// When an update last set each field, so that one which arrives late does not undo a later one.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dates {
    pub title: Option<Instant>,
    pub project_id: Option<Instant>,
    pub user_id: Option<Instant>,
    pub archived: Option<Instant>,
    pub pinned: Option<Instant>,
    pub tags: Option<Instant>,
    pub metadata: Option<Instant>,
    pub url: Option<Instant>,
    pub untimed_history: Option<Instant>,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FormerOwner {
    pub ownership: u32,
    pub owner: Owner,
}

/// Work on all of a conversation's turns. It goes on a page at a time, so that other writers never wait long.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Chores {
    pub revisit: Option<Revisit>,
    pub session_end: Option<SessionEnd>,
    /// The ends that have yet to begin, earliest first. Each gets its summary's id when it does.
    pub waiting_ends: Vec<SessionEnd>,
    pub stripping: Option<Stripping>,
    pub removal: Option<Removal>,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// Brings each turn up to date: counted under the present owner, and in the present format.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Revisit {
    /// The turns up to this id are done.
    pub after: TurnId,
    /// Turns received up to this instant also lose their requests.
    pub forgets_until: Option<Instant>,
    /// Turns received up to this instant also lose their replies and outputs.
    pub strips_until: Option<Instant>,
}

/// Removes the bodies of messages.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stripping {
    /// The messages up to this id are done.
    pub after: MessageId,
    /// Of the conversation's latest event. After a later one, the bodies that are left are no longer old.
    pub received_at: Instant,
}

/// Files the turns of a session under its summary.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionEnd {
    pub summary_id: SummaryId,
    pub at: Instant,
    /// Turns opened after this belong to the next session.
    pub until: Instant,
    pub has_turns: bool,
    pub is_imported: bool,
}

/// Removes the conversation. Its row goes last.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Removal {
    /// Set when a caller deleted it. Retention sets none, and leaves the conversation's time with its project.
    pub deleted_at: Option<Instant>,
}

impl Chores {
    pub fn is_empty(&self) -> bool {
        self.revisit.is_none() && self.session_end.is_none() && self.stripping.is_none() && self.removal.is_none()
    }
}

impl Ledger {
    /// The turn that the row shows: the newest, unless only queued turns are live.
    pub fn shown_turn_id(&self) -> Option<&TurnId> {
        let highest_live = self.live.values().map(|live| &live.place).max();
        let queued = highest_live.filter(|place| !place.is_dequeued);
        queued.or(self.newest.as_ref()).map(|place| &place.turn_id)
    }

    pub fn newest_turn_id(&self) -> Option<&TurnId> {
        self.newest.as_ref().map(|place| &place.turn_id)
    }

    /// Whether a newer turn has started.
    pub fn is_stale(&self, turn: &Turn) -> bool {
        let Some(place) = turn.place() else { return false };
        place.is_dequeued && self.newest.as_ref().is_some_and(|newest| *newest > place)
    }

    /// Makes sure that the conversation is swept at this time or before.
    pub fn sweep_by(&mut self, due_at: Instant) {
        if self.due_at.is_none_or(|armed_at| due_at < armed_at) {
            self.due_at = Some(due_at);
        }
    }
}
