//! A conversation as it is stored: the row that readers get, and the ledger that only the fold needs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::clock::{OpenWait, State};
use super::document;
use super::event::{Owner, WaitKind};
use super::headline::Headline;
use super::outcome::{OutcomeLine, OutcomeStatus};
use super::tally::{Account, Tally};
use super::turn::{Place, Turn};
use crate::config::Settings;

/// Deleted conversations refuse events, and stream cursors stay good, for this long.
pub const DEPARTURE_KEPT_MS: i64 = 7 * 86_400_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conversation {
    pub row: Row,
    pub ledger: Ledger,
    /// What a host adapter remembers between calls. Opaque here.
    pub host: Option<String>,
}

document!(
    /// Everything a list shows, in no language and at no particular time.
    Row {
        pub id: String,
        pub version: i64,
        pub owner: Owner,
        pub title: Option<String>,
        pub archived: bool,
        pub turn: Option<Shown>,
        /// Each with its turn's id, oldest first.
        pub waits: Vec<(String, OpenWait)>,
        pub tally: Tally,
        pub message_count: i64,
        pub first_role: Option<String>,
        pub latest_message_ms: Option<i64>,
        pub updated_ms: i64,
        pub attention_ms: Option<i64>,
        pub changed: PartVersions,
    }
);

document!(
    /// The turn that owns the row.
    Shown {
        pub id: String,
        pub state: State,
        pub origin: String,
        pub request: Option<String>,
        pub line: Option<Line>,
        pub facts: BTreeMap<String, i64>,
        pub outcome: Option<OutcomeLine>,
        pub outcome_status: Option<OutcomeStatus>,
        pub tally: Tally,
    }
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    Headline(Headline),
    Pin(Headline),
    Wait { kind: WaitKind, text: Option<String>, opened_ms: i64 },
}

/// The version at which each part last changed. The stream compares these with a client's cursor, so a client that
/// is behind still hears of each part once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[i64; 4]", into = "[i64; 4]")]
pub struct PartVersions {
    pub line: i64,
    pub facts: i64,
    pub outcome: i64,
    pub clock: i64,
}

impl From<[i64; 4]> for PartVersions {
    fn from([line, facts, outcome, clock]: [i64; 4]) -> Self {
        Self { line, facts, outcome, clock }
    }
}

impl From<PartVersions> for [i64; 4] {
    fn from(parts: PartVersions) -> Self {
        [parts.line, parts.facts, parts.outcome, parts.clock]
    }
}

document!(Ledger {
    /// When it was first received. Tells it from an earlier conversation of the same id.
    pub created_ms: i64,
    pub received_ms: i64,
    /// Numbers the events that gave no time.
    pub receipts: i64,
    /// Whether `Row::updated_ms` comes from a start, end, wait or message, and not from the conversation's creation.
    pub active: bool,
    pub newest: Option<Place>,
    /// The newest turn has a job, which a newer turn must call off.
    pub newest_busy: bool,
    /// The newest turn's origin lets the watchdog end the session.
    pub watched: bool,
    pub live: BTreeMap<String, Live>,
    /// Some turn is in no summary yet.
    pub session_open: bool,
    pub summary_count: i64,
    /// No later than the next expiry or watchdog deadline.
    pub due_ms: Option<i64>,
    pub untimed_history: bool,
    pub first_message: Option<(String, i64)>,
    pub has_bodies: bool,
    pub dates: Dates,
});

document!(
    /// When `conversation.updated` last set each field.
    Dates {
        pub title: Option<i64>,
        pub project_id: Option<i64>,
        pub user_id: Option<i64>,
        pub archived: Option<i64>,
        pub untimed_history: Option<i64>,
    }
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Live {
    pub place: Place,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waits: Vec<OpenWait>,
}

document!(
    /// A row leaving an owner: moved to another, or gone.
    Departure {
        pub id: String,
        pub from: Owner,
        pub to: Option<Owner>,
        /// Set when a caller deleted it, which makes late events be ignored.
        pub deleted_ms: Option<i64>,
    }
);

impl Row {
    pub fn state(&self) -> State {
        self.turn.as_ref().map_or(State::Idle, |turn| turn.state)
    }

    /// Since when the row's own turn has been waiting.
    pub fn waiting_since_ms(&self) -> Option<i64> {
        match self.turn.as_ref()?.line {
            Some(Line::Wait { opened_ms, .. }) => Some(opened_ms),
            _ => None,
        }
    }

    /// Gives a changed row its version.
    pub fn stamp(&mut self, before: Option<&Row>, version: i64) {
        let blank = Shown::default();
        let now = self.turn.as_ref().unwrap_or(&blank);
        let was = before.and_then(|row| row.turn.as_ref()).filter(|turn| turn.id == now.id).unwrap_or(&blank);
        let has_facts = now.facts.len() > 1 || now.facts.values().any(|value| *value != 0);
        let clock =
            before.map_or(self.tally != Tally::default(), |row| (row.tally, &row.owner) != (self.tally, &self.owner));
        for (part, changed) in [
            (&mut self.changed.line, now.line != was.line),
            (&mut self.changed.facts, now.facts != was.facts && (has_facts || was.id == now.id)),
            (&mut self.changed.outcome, now.outcome != was.outcome),
            (&mut self.changed.clock, clock),
        ] {
            *part = if changed { version } else { *part };
        }
        self.version = version;
    }
}

impl Shown {
    pub fn of(turn: &Turn, settings: &Settings) -> Self {
        let state = turn.state();
        let lines = Some(&turn.lines).filter(|_| !settings.is_quiet(turn.origin()));
        let wait = turn.clock.run.waits.first().map(|open| Line::Wait {
            kind: open.wait.kind,
            text: open.wait.text.clone(),
            opened_ms: open.opened_ms,
        });
        let line = wait
            .or_else(|| lines?.posted_pin.clone().filter(|_| state.is_live()).map(Line::Pin))
            .or_else(|| lines?.newest.clone().map(Line::Headline));
        Self {
            id: turn.id.clone(),
            state,
            origin: turn.origin().into(),
            request: turn.request_line.clone().filter(|_| state.is_live()),
            line,
            facts: turn.facts(settings),
            outcome: turn.outcome.line.clone(),
            outcome_status: turn.outcome.status,
            tally: turn.tally(),
        }
    }
}

impl Ledger {
    /// The turn that owns the row: the newest, unless only queued turns are live.
    pub fn shown_turn_id(&self) -> Option<&str> {
        let highest_live = self.live.values().map(|live| &live.place).max();
        highest_live.filter(|place| !place.left).or(self.newest.as_ref()).map(|place| place.turn_id.as_str())
    }

    pub fn is_stale(&self, turn: &Turn) -> bool {
        turn.place().is_some_and(|place| place.left && self.newest.as_ref().is_some_and(|newest| *newest > place))
    }

    pub fn arm(&mut self, due_ms: i64) {
        self.due_ms = Some(self.due_ms.map_or(due_ms, |armed_ms| armed_ms.min(due_ms)));
    }
}

impl Owner {
    /// The totals that a conversation with this owner adds to.
    pub fn accounts(&self) -> impl Iterator<Item = Account> + use<> {
        let member = self.project_id.clone().zip(self.user_id.clone());
        let member = member.map(|(project_id, user_id)| Account::Member { project_id, user_id });
        self.project_id.clone().map(Account::Project).into_iter().chain(member)
    }
}

/// Which conversations a caller may see.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reach {
    All,
    Only { projects: Vec<String>, user_id: Option<String> },
}

impl Reach {
    pub fn covers(&self, owner: &Owner) -> bool {
        self.covers_project(owner.project_id.as_deref())
            || self.user_id().is_some_and(|id| owner.user_id.as_deref() == Some(id))
    }

    /// Whether every conversation of this project is in reach.
    pub fn covers_project(&self, project_id: Option<&str>) -> bool {
        match self {
            Self::All => true,
            Self::Only { projects, .. } => project_id.is_some_and(|id| projects.iter().any(|project| project == id)),
        }
    }

    pub fn user_id(&self) -> Option<&str> {
        match self {
            Self::All => None,
            Self::Only { user_id, .. } => user_id.as_deref(),
        }
    }

    /// The project that a request names, else that of a token that has exactly one.
    pub fn project(&self, named: Option<String>) -> Option<String> {
        match self {
            Self::Only { projects, .. } if named.is_none() && projects.len() == 1 => Some(projects[0].clone()),
            _ => named,
        }
    }
}
