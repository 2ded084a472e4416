//! The turn that a row shows, and the lines that are made from it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::id::{TaskId, TurnId};
use crate::base::named::Named;
use crate::base::redacted::Redacted;
use crate::base::text::one_line;
use crate::base::time::Instant;
use crate::domain::document::{Opaque, Unknown, is_default};
use crate::domain::event::{POSTED_CHARS_MAX, Provenance, WaitKind};
use crate::domain::state::State;
use crate::domain::totals::Totals;
use crate::domain::turn::Turn;
use crate::domain::turn::headline::Headline;
use crate::domain::turn::outcome::{OutcomeLine, OutcomeStatus};
use crate::domain::words::locale::Locale;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub id: TurnId,
    pub state: State,
    pub origin: String,
    pub task_id: Option<TaskId>,
    /// The request's first line, while the turn is live.
    pub request: Option<Redacted>,
    pub line: Option<Line>,
    pub facts: BTreeMap<String, i64>,
    pub outcome: Option<OutcomeLine>,
    pub outcome_status: Option<OutcomeStatus>,
    /// The error's first line.
    pub error: Option<Redacted>,
    #[serde(rename = "tally")]
    pub totals: Totals,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// What holds the row's line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    Headline(Headline),
    Pin(Headline),
    Wait {
        kind: WaitKind,
        text: Option<Redacted>,
        #[serde(rename = "opened_ms")]
        opened_at: Instant,
    },
    #[serde(untagged)]
    Other(Opaque),
}

/// The row's line in a language.
#[derive(Clone, Debug, PartialEq)]
pub struct Activity<'a> {
    pub text: Cow<'a, str>,
    pub provenance: Provenance,
    pub agent: Option<&'a str>,
    /// A wait or the host holds this line in place.
    pub pinned: bool,
}

impl Shown {
    pub fn of(turn: &Turn) -> Self {
        let state = turn.state();
        Self {
            id: turn.id.clone(),
            state,
            origin: turn.origin().into(),
            task_id: turn.task_id.clone(),
            request: if state.is_live() { turn.request_line.clone() } else { None },
            line: Line::of(turn),
            facts: turn.facts(),
            outcome: turn.outcome.line.clone(),
            outcome_status: turn.outcome.status,
            error: turn.error_line(),
            totals: turn.totals(),
            unknown: Unknown::new(),
        }
    }

    pub fn activity(&self, locale: &'static Locale) -> Option<Activity<'_>> {
        let line = self.line.as_ref()?;
        match line {
            Line::Headline(headline) | Line::Pin(headline) => Some(Activity {
                text: Cow::Borrowed(&headline.text),
                provenance: headline.provenance,
                agent: headline.agent.as_deref(),
                pinned: matches!(line, Line::Pin(_)),
            }),
            Line::Wait { kind, text, .. } => {
                let own_text = text.as_deref().and_then(|text| one_line(text, POSTED_CHARS_MAX));
                let text = own_text.map_or_else(|| Cow::Borrowed(wait_phrase(*kind, locale)), Cow::Owned);
                Some(Activity { text, provenance: Provenance::Wait, agent: None, pinned: true })
            }
            Line::Other(_) => None,
        }
    }

    /// The line to show under the title.
    pub fn subtitle(&self, locale: &'static Locale) -> Cow<'_, str> {
        let outcome = self.outcome.as_ref().map(|line| Cow::Borrowed(line.text.as_str()));
        let error = self.error.as_deref().map(Cow::Borrowed);
        let detail = match self.state {
            State::Finished => outcome,
            State::Failed => outcome.or(error),
            State::Cancelled | State::Interrupted => outcome.or_else(|| self.activity_line(locale)),
            _ => self.activity_line(locale).or_else(|| self.quoted_request(locale)),
        };
        let state_word = state_word(self.state, locale);
        match detail {
            None => Cow::Borrowed(state_word),
            Some(detail) if self.state == State::Finished || self.state.is_live() => detail,
            Some(detail) => Cow::Owned(format!("{state_word} · {detail}")),
        }
    }

    fn activity_line(&self, locale: &'static Locale) -> Option<Cow<'_, str>> {
        let activity = self.activity(locale)?;
        let Some(mut agent) = activity.agent else { return Some(activity.text) };
        if agent.eq_ignore_ascii_case("subagent") {
            agent = locale.text("row.subagent");
        }
        Some(Cow::Owned(locale.fill("row.agent_line", &[("agent", agent), ("text", &activity.text)])))
    }

    fn quoted_request(&self, locale: &'static Locale) -> Option<Cow<'_, str>> {
        Some(Cow::Owned(locale.fill("row.request", &[("request", self.request.as_ref()?)])))
    }
}

impl Line {
    /// A wait beats a pin, which beats the newest headline.
    fn of(turn: &Turn) -> Option<Self> {
        if let Some(open) = turn.clock.run.waits.first() {
            return Some(Self::Wait { kind: open.wait.kind, text: open.wait.text.clone(), opened_at: open.opened_at });
        }
        if turn.is_quiet {
            return None;
        }
        match &turn.lines.posted_pin {
            Some(pin) if turn.state().is_live() => Some(Self::Pin(pin.clone())),
            _ => turn.lines.newest.clone().map(Self::Headline),
        }
    }
}

fn state_word(state: State, locale: &'static Locale) -> &'static str {
    locale.text(match state {
        State::Idle | State::Running | State::Waiting => "state.working",
        State::Queued => "state.queued",
        State::Paused => "state.paused",
        State::Finished => "state.finished",
        State::Failed => "state.failed",
        State::Cancelled => "state.cancelled",
        State::Interrupted => "state.interrupted",
        State::Missed => "state.missed",
        State::Other(_) => return state.as_str(),
    })
}

fn wait_phrase(kind: WaitKind, locale: &'static Locale) -> &'static str {
    locale.text(match kind {
        WaitKind::Approval => "wait.approval",
        WaitKind::Review => "wait.review",
        WaitKind::Question | WaitKind::Other(_) => "wait.question",
    })
}
