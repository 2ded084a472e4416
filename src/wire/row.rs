//! One row of the list, as callers read it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use super::figures::{RenderContext, Timing, Usage};
use super::message::Message;
use super::page::Page;
use super::time::Time;
use crate::base::id::{ConversationId, ProjectId, SummaryId, TaskId, TurnId, UserId, WaitId};
use crate::base::named::Named;
use crate::base::redacted::Redacted;
use crate::domain::attention::{self, AttentionReason};
use crate::domain::conversation::{self as stored, TitleSource};
use crate::domain::event::{Provenance, WaitKind};
use crate::domain::search;
use crate::domain::session::summary::SummaryStatus;
use crate::domain::state::State;
use crate::domain::turn::FILES_CHANGED;
use crate::domain::turn::outcome::{OutcomeLine, OutcomeStatus};
use crate::domain::words::locale::Locale;

/// One conversation, as its list shows it.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Row {
    pub id: ConversationId,
    /// Rises with every change. Of two copies, keep the higher.
    pub version: i64,
    #[schema(required)]
    pub project_id: Option<ProjectId>,
    #[schema(required)]
    pub user_id: Option<UserId>,
    /// The title that the host or a person gave.
    #[schema(required)]
    pub title: Option<Redacted>,
    /// The name to show: the title, else a model's, else the first real request, else the task or the id.
    #[schema(example = "Why is the VAT line missing?")]
    pub display_title: String,
    #[schema(value_type = TitleSource)]
    pub title_source: Cow<'static, str>,
    pub archived: bool,
    pub pinned: bool,
    pub tags: Vec<Redacted>,
    /// The host's own data.
    #[schema(value_type = BTreeMap<String, Value>)]
    pub metadata: Map<String, Value>,
    /// A link back to the host.
    #[schema(required)]
    pub url: Option<Redacted>,
    /// The newest turn's.
    pub state: State,
    /// The turn that the row shows.
    #[schema(required)]
    pub turn_id: Option<TurnId>,
    /// That turn's task, or the task whose schedule the row has.
    #[schema(required)]
    pub task_id: Option<TaskId>,
    #[schema(required, example = "web")]
    pub origin: Option<String>,
    /// The line to show under the name.
    #[schema(required, example = "explore: Reading the parser")]
    pub subtitle: Option<String>,
    /// The files chip. Null at zero.
    #[schema(required, example = "±3 files")]
    pub meta: Option<String>,
    /// The request's first line, while the turn is live.
    #[schema(required)]
    pub request: Option<Redacted>,
    /// The current line, and after the end the last headline.
    #[schema(required)]
    pub activity: Option<Activity>,
    /// `files_changed`, and any other facts that the host posted.
    #[schema(example = json!({"files_changed": 3}))]
    pub facts: BTreeMap<String, i64>,
    #[schema(required)]
    pub outcome: Option<Outcome>,
    #[schema(required)]
    pub outcome_status: Option<OutcomeStatus>,
    /// The latest outcome of an earlier turn.
    #[schema(required)]
    pub previous_outcome: Option<PreviousOutcome>,
    /// The open waits of all live turns, oldest first, 100 at most.
    pub waits: Vec<Wait>,
    /// Why the row needs a person, if it does.
    #[schema(required)]
    pub attention: Option<Attention>,
    /// Its newest session summary.
    #[schema(required)]
    pub summary: Option<RowSummary>,
    /// Of the whole conversation.
    pub usage: Usage,
    pub message_stats: MessageStats,
    /// The latest start, end, wait or message. The list is in this order.
    pub updated_at: Time,
    /// When a wait last opened, a turn ended or an outcome arrived.
    #[schema(required)]
    pub attention_at: Option<Time>,
    // The list remembers the JSON of the fields above, and writes the next three afresh.
    /// Of the whole conversation.
    pub timing: Timing,
    /// Of the turn that the row shows.
    #[schema(required)]
    pub turn_timing: Option<Timing>,
    /// Whether there is news since the reader last marked the row read. Only with a viewer token or `reader`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub unread: Option<bool>,
    /// Where the words of `q` were found. Only in a search.
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub search_match: Option<Match>,
    /// Only on rows that `detail_id` names.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub messages: Option<Page<Message>>,
    /// Names the parameters and fields that were not understood.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Activity {
    #[schema(example = "Reading the parser")]
    pub text: String,
    pub provenance: Provenance,
    /// A subagent's role.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub agent: Option<String>,
    /// Present when a wait or the host holds this line in place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pinned: bool,
}

/// What a turn did or found, in one line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Outcome {
    pub text: Redacted,
    pub provenance: Provenance,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PreviousOutcome {
    pub text: Redacted,
    pub provenance: Provenance,
    pub turn_id: TurnId,
}

/// A question, approval or review that a person has yet to settle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Wait {
    pub kind: WaitKind,
    #[schema(required)]
    pub wait_id: Option<WaitId>,
    pub turn_id: TurnId,
    #[schema(required)]
    pub text: Option<Redacted>,
    pub opened_at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Attention {
    pub reason: AttentionReason,
    /// When the wait opened or the turn ended.
    pub since: Time,
    /// The wait's text or the question, else the outcome, else the error's first line.
    #[schema(required)]
    pub text: Option<Redacted>,
    pub turn_id: TurnId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RowSummary {
    pub id: SummaryId,
    pub status: SummaryStatus,
    pub provenance: Provenance,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MessageStats {
    pub count: i64,
    #[schema(required)]
    pub first_role: Option<String>,
    #[schema(required)]
    pub latest_at: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Match {
    /// Null when the title or the id matched.
    #[schema(required)]
    pub turn_id: Option<TurnId>,
    /// A snippet in plain text.
    pub text: Redacted,
}

impl Row {
    pub fn of(row: &stored::Row, context: RenderContext) -> Self {
        let turn = row.turn.as_ref();
        let display_title = row.display_title();
        let scheduled_task_id = || Some(row.task.as_ref()?.id.clone());
        Self {
            id: row.id.clone(),
            version: row.version,
            project_id: row.owner.project_id.clone(),
            user_id: row.owner.user_id.clone(),
            title: row.title.clone(),
            display_title: display_title.text.to_owned(),
            title_source: display_title.source.as_str().into(),
            archived: row.archived,
            pinned: row.pinned,
            tags: row.tags.clone(),
            metadata: row.metadata.clone(),
            url: row.url.clone(),
            state: row.state(),
            turn_id: turn.map(|turn| turn.id.clone()),
            task_id: turn.and_then(|turn| turn.task_id.clone()).or_else(scheduled_task_id),
            origin: turn.map(|turn| turn.origin.clone()),
            subtitle: row.subtitle(context.locale).map(Cow::into_owned),
            meta: row.meta(context.locale),
            request: turn.and_then(|turn| turn.request.clone()),
            activity: turn.and_then(|turn| Activity::of(turn, context.locale)),
            facts: turn.map_or_else(|| [(FILES_CHANGED.to_owned(), 0)].into(), |turn| turn.facts.clone()),
            outcome: turn.and_then(|turn| turn.outcome.as_ref()).map(Outcome::of),
            outcome_status: turn.and_then(|turn| turn.outcome_status),
            previous_outcome: row.previous_outcome.as_ref().map(|previous| PreviousOutcome {
                text: previous.line.text.clone(),
                provenance: previous.line.provenance,
                turn_id: previous.turn_id.clone(),
            }),
            waits: row.waits.iter().map(Wait::of).collect(),
            attention: row.attention.as_ref().map(Attention::of),
            summary: row.summary.as_ref().map(|summary| RowSummary {
                id: summary.id.clone(),
                status: summary.status,
                provenance: summary.provenance,
            }),
            usage: Usage::of(&row.totals),
            message_stats: MessageStats {
                count: row.message_count,
                first_role: row.first_role.clone(),
                latest_at: row.latest_message_at.map(Time),
            },
            updated_at: Time(row.updated_at),
            attention_at: row.attention_at.map(Time),
            timing: Timing::of(&row.totals, context),
            turn_timing: turn.map(|turn| Timing::of(&turn.totals, context)),
            unread: context.reader.map(|reader| row.is_unread_for(reader)),
            search_match: None,
            messages: None,
            warnings: Vec::new(),
        }
    }
}

impl Activity {
    pub fn of(turn: &stored::Shown, locale: &'static Locale) -> Option<Self> {
        let stored::Activity { text, provenance, agent, pinned } = turn.activity(locale)?;
        Some(Self { text: text.into_owned(), provenance, agent: agent.map(String::from), pinned })
    }
}

impl Outcome {
    pub fn of(line: &OutcomeLine) -> Self {
        Self { text: line.text.clone(), provenance: line.provenance }
    }
}

impl Wait {
    fn of(stored: &stored::RowWait) -> Self {
        let wait = &stored.open.wait;
        Self {
            kind: wait.kind,
            wait_id: wait.id.clone(),
            turn_id: stored.turn_id.clone(),
            text: wait.text.clone(),
            opened_at: Time(stored.open.opened_at),
        }
    }
}

impl Attention {
    pub fn of(stored: &attention::Attention) -> Self {
        Self {
            reason: stored.reason,
            since: Time(stored.since),
            text: stored.text.clone(),
            turn_id: stored.turn_id.clone(),
        }
    }
}

impl From<search::Match> for Match {
    fn from(found: search::Match) -> Self {
        Self { turn_id: found.turn_id, text: found.text }
    }
}
