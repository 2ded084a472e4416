//! A turn and its trail, as callers read them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::figures::{RenderContext, Timing, Usage};
use super::row::Outcome;
use super::time::Time;
use crate::base::id::{TaskId, TurnId};
use crate::base::redacted::Redacted;
use crate::domain::event::Provenance;
use crate::domain::state::State;
use crate::domain::turn::outcome::OutcomeStatus;
use crate::domain::turn::run::{self, Phase};
use crate::domain::turn::{self as stored, headline};

/// One request and its reply.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Turn {
    pub turn_id: TurnId,
    pub state: State,
    /// Which try this is, from 1.
    #[schema(example = 1)]
    pub attempt: u32,
    #[schema(example = "web")]
    pub origin: String,
    /// The whole request, as it was sent.
    #[schema(required)]
    pub request: Option<Redacted>,
    pub timing: Timing,
    pub usage: Usage,
    /// The models that its usage named.
    pub models: Vec<Redacted>,
    #[schema(example = json!({"files_changed": 1}))]
    pub facts: BTreeMap<String, i64>,
    /// The files written, relative to the turn's `cwd` if they lie under it.
    #[schema(example = json!(["src/export.py"]))]
    pub files: Vec<String>,
    #[schema(required)]
    pub outcome: Option<Outcome>,
    #[schema(required)]
    pub outcome_status: Option<OutcomeStatus>,
    /// The status in a sentence.
    #[schema(required)]
    pub outcome_detail: Option<String>,
    /// What the host reported with the end.
    #[schema(required)]
    pub error: Option<Redacted>,
    #[schema(required)]
    pub exit_code: Option<i64>,
    /// The end of a command's output.
    #[schema(required)]
    pub output_tail: Option<Redacted>,
    #[schema(required)]
    pub task_id: Option<TaskId>,
    /// The start, or the earliest event of a turn with no known start.
    #[schema(required)]
    pub started_at: Option<Time>,
    #[schema(required)]
    pub ended_at: Option<Time>,
    /// The reply that its outcome was made from. Only when one turn is asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub reply: Option<Redacted>,
    /// The timeline. Only when one turn is asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub intervals: Option<Vec<Interval>>,
    /// Names the parameters that were not understood.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Interval {
    pub state: Phase,
    pub from: Time,
    /// Null while it lasts.
    #[schema(required)]
    pub to: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Headline {
    pub text: Redacted,
    pub provenance: Provenance,
    /// A subagent's role.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub agent: Option<Redacted>,
    pub at: Time,
}

impl Turn {
    /// The caller fills in what is stored beside the turn: its request, files, output, reply and timeline.
    pub fn of(turn: &stored::Turn, context: RenderContext) -> Self {
        let totals = turn.totals();
        Self {
            turn_id: turn.id.clone(),
            state: turn.state(),
            attempt: turn.clock.attempt().0,
            origin: turn.origin().to_owned(),
            timing: Timing::of(&totals, context),
            usage: Usage::of(&totals),
            models: turn.models.clone(),
            facts: turn.facts(),
            outcome: turn.outcome.line.as_ref().map(Outcome::of),
            outcome_status: turn.outcome.status,
            outcome_detail: turn.outcome.detail().map(String::from),
            error: turn.error.clone(),
            exit_code: turn.exit_code,
            task_id: turn.task_id.clone(),
            started_at: turn.opened().map(|moment| Time(moment.at)),
            ended_at: turn.ended().map(|moment| Time(moment.at)),
            ..Self::default()
        }
    }
}

impl From<run::Interval> for Interval {
    fn from(interval: run::Interval) -> Self {
        Self { state: interval.phase, from: Time(interval.from), to: interval.to.map(Time) }
    }
}

impl From<headline::Headline> for Headline {
    fn from(line: headline::Headline) -> Self {
        Self { text: line.text, provenance: line.provenance, agent: line.agent, at: Time(line.at) }
    }
}
