//! Rows and timings as callers read them: in a language, at a time.

use std::borrow::Cow;
use std::collections::BTreeMap;

use axum::http::HeaderValue;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::params::cursor;
use crate::domain::clock::State;
use crate::domain::conversation::{self as stored, Line, Shown};
use crate::domain::event::{Provenance, WaitKind};
use crate::domain::input::events::POSTED_CHARS_MAX;
use crate::domain::locale::Locale;
use crate::domain::outcome::{OutcomeLine, OutcomeStatus};
use crate::domain::tally::Tally;
use crate::domain::text;
use crate::domain::turn::FILES_CHANGED;
use crate::store::{Page, StoredMessage};

#[derive(Clone, Copy)]
pub struct Voice {
    pub locale: &'static Locale,
    pub now_ms: i64,
}

/// RFC 3339 in UTC, with milliseconds.
#[derive(Clone, Copy, ToSchema)]
#[schema(value_type = String, format = DateTime, example = "2026-03-04T10:00:00.000Z")]
pub struct Time(pub i64);

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
        serializer.serialize_str(&PRINTER.timestamp_to_string(&Timestamp::from_millisecond(self.0).unwrap_or_default()))
    }
}

/// Declares a page of items.
macro_rules! page {
    ($name:ident of $item:ty) => {
        #[derive(serde::Serialize, utoipa::ToSchema)]
        pub struct $name {
            items: Vec<$item>,
            /// Pass it as `cursor` for the next page. Null on the last.
            next_cursor: Option<String>,
        }
    };
}
pub(super) use page;

/// The cursor after a page's last item, if more follow.
pub fn next_cursor<T, P: Serialize>(page: &Page<T>, position: impl Fn(&T) -> P) -> Option<String> {
    page.items.last().filter(|_| page.more).map(|last| cursor(&position(last)))
}

/// Time spent. To tick, add the time since the reply arrived, times `running_count` or `waiting_count`.
#[derive(Serialize, ToSchema)]
pub struct Timing {
    /// Running time up to `as_of`, waits excluded.
    #[schema(example = 9000)]
    duration_ms: i64,
    /// Time with at least one wait open, up to `as_of`.
    #[schema(example = 150_000)]
    waiting_ms: i64,
    /// Clocks that are running now.
    running_count: i64,
    /// Turns that are waiting now.
    waiting_count: i64,
    /// Some running time is unknown, so `duration_ms` is a lower bound.
    incomplete: bool,
    as_of: Time,
    #[schema(example = "9s")]
    display: String,
}

impl Timing {
    pub fn of(tally: Tally, Voice { locale, now_ms }: Voice) -> Self {
        let (duration_ms, incomplete) = (tally.running.read_ms(now_ms), tally.incomplete > 0);
        Self {
            duration_ms,
            waiting_ms: tally.waiting.read_ms(now_ms),
            running_count: tally.running.open_count,
            waiting_count: tally.waiting.open_count,
            incomplete,
            as_of: Time(now_ms),
            display: locale.duration(duration_ms, incomplete),
        }
    }
}

/// One row of the list.
#[derive(Serialize, ToSchema)]
pub struct Row<'a> {
    #[schema(example = "c1")]
    id: &'a str,
    /// Rises with every change. Of two copies, keep the higher.
    version: i64,
    project_id: Option<&'a str>,
    user_id: Option<&'a str>,
    title: Option<&'a str>,
    archived: bool,
    state: State,
    /// The turn that owns the row.
    turn_id: Option<&'a str>,
    #[schema(example = "web")]
    origin: Option<&'a str>,
    /// The line to show under the title.
    #[schema(value_type = Option<String>, example = "explore: Reading the parser")]
    subtitle: Option<Cow<'a, str>>,
    /// The files chip. Null at zero.
    #[schema(example = "±3 files")]
    meta: Option<String>,
    /// The request's first line, while the turn is live.
    request: Option<&'a str>,
    /// The current line; after the end, the last headline.
    activity: Option<Activity<'a>>,
    /// `files_changed`, and any other facts that the host posted.
    #[schema(value_type = BTreeMap<String, i64>, example = json!({"files_changed": 3}))]
    facts: Cow<'a, BTreeMap<String, i64>>,
    outcome: Option<&'a OutcomeLine>,
    outcome_status: Option<OutcomeStatus>,
    /// The open waits of all live turns, oldest first, 100 at most.
    waits: Vec<Wait<'a>>,
    /// Of the whole conversation.
    timing: Timing,
    turn_timing: Option<Timing>,
    message_stats: MessageStats<'a>,
    /// The latest start, end, wait or message. The list is in this order.
    updated_at: Time,
    /// When a wait last opened, a turn ended or an outcome arrived.
    attention_at: Option<Time>,
    /// Only on rows named by `detail_id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<MessagePage>,
}

#[derive(Serialize, ToSchema)]
pub struct Activity<'a> {
    #[schema(value_type = String, example = "Reading the parser")]
    text: Cow<'a, str>,
    provenance: Provenance,
    /// A subagent's role.
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<&'a str>,
    /// Present when a wait or the host holds this line in place.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schema(required = false)]
    pinned: bool,
}

#[derive(Serialize, ToSchema)]
struct Wait<'a> {
    kind: WaitKind,
    wait_id: Option<&'a str>,
    turn_id: &'a str,
    #[schema(example = "Run the migration?")]
    text: Option<&'a str>,
    opened_at: Time,
}

#[derive(Serialize, ToSchema)]
struct MessageStats<'a> {
    count: i64,
    first_role: Option<&'a str>,
    latest_at: Option<Time>,
}

impl<'a> Row<'a> {
    pub fn of(row: &'a stored::Row, voice: Voice) -> Self {
        let turn = row.turn.as_ref();
        let activity = turn.and_then(|turn| Activity::of(turn, voice.locale));
        let facts =
            turn.map_or_else(|| Cow::Owned([(FILES_CHANGED.into(), 0)].into()), |turn| Cow::Borrowed(&turn.facts));
        let waits = row.waits.iter().map(|(turn_id, open)| Wait {
            kind: open.wait.kind,
            wait_id: open.wait.id.as_deref(),
            turn_id,
            text: open.wait.text.as_deref(),
            opened_at: Time(open.opened_ms),
        });
        Self {
            id: &row.id,
            version: row.version,
            project_id: row.owner.project_id.as_deref(),
            user_id: row.owner.user_id.as_deref(),
            title: row.title.as_deref(),
            archived: row.archived,
            state: row.state(),
            turn_id: turn.map(|turn| turn.id.as_str()),
            origin: turn.map(|turn| turn.origin.as_str()),
            subtitle: turn.map(|turn| subtitle(turn, activity.as_ref(), voice.locale)),
            meta: facts.get(FILES_CHANGED).filter(|count| **count > 0).map(|count| voice.locale.files(*count)),
            request: turn.and_then(|turn| turn.request.as_deref()),
            activity,
            facts,
            outcome: turn.and_then(|turn| turn.outcome.as_ref()),
            outcome_status: turn.and_then(|turn| turn.outcome_status),
            waits: waits.collect(),
            timing: Timing::of(row.tally, voice),
            turn_timing: turn.map(|turn| Timing::of(turn.tally, voice)),
            message_stats: MessageStats {
                count: row.message_count,
                first_role: row.first_role.as_deref(),
                latest_at: row.latest_message_ms.map(Time),
            },
            updated_at: Time(row.updated_ms),
            attention_at: row.attention_ms.map(Time),
            messages: None,
        }
    }
}

impl<'a> Activity<'a> {
    pub fn of(turn: &'a Shown, locale: &'static Locale) -> Option<Self> {
        let line = turn.line.as_ref()?;
        let pinned = !matches!(line, Line::Headline(_));
        Some(match line {
            Line::Headline(line) | Line::Pin(line) => Self {
                text: line.text.as_str().into(),
                provenance: line.provenance,
                agent: line.agent.as_deref(),
                pinned,
            },
            Line::Wait { kind, text, .. } => {
                let text = text.as_deref().and_then(|text| text::one_line(text, POSTED_CHARS_MAX));
                Self {
                    text: text.map_or(locale.wait(*kind).into(), Cow::Owned),
                    provenance: Provenance::Wait,
                    agent: None,
                    pinned,
                }
            }
        })
    }
}

fn subtitle<'a>(turn: &'a Shown, activity: Option<&Activity<'a>>, locale: &'static Locale) -> Cow<'a, str> {
    let word = locale.state(turn.state);
    let outcome = turn.outcome.as_ref().map(|line| Cow::from(&line.text));
    let line = || {
        activity.map(|line| {
            line.agent.map_or_else(|| line.text.clone(), |agent| locale.agent_line(agent, &line.text).into())
        })
    };
    let after_word = |rest: Option<Cow<str>>| rest.map(|rest| format!("{word} · {rest}").into());
    match turn.state {
        State::Finished => outcome,
        State::Failed => after_word(outcome),
        State::Cancelled | State::Interrupted => after_word(outcome.or_else(line)),
        _ => line().or_else(|| turn.request.as_ref().map(|request| locale.request(request).into())),
    }
    .unwrap_or(word.into())
}

#[derive(Serialize, ToSchema)]
struct Message {
    message_id: String,
    #[schema(example = "user")]
    role: String,
    /// Any JSON, as it was sent. Null once retention has removed it.
    #[schema(value_type = Value)]
    content: Option<Box<RawValue>>,
    /// Any JSON, as it was sent.
    #[schema(value_type = Value)]
    metadata: Option<Box<RawValue>>,
    streaming: bool,
    at: Time,
}

page!(MessagePage of Message);

impl MessagePage {
    pub fn of(page: Page<StoredMessage>) -> Self {
        let raw = |json: Option<String>| RawValue::from_string(json?).ok();
        let view = |message: StoredMessage| Message {
            message_id: message.id,
            role: message.role,
            content: raw(message.content_json),
            metadata: raw(message.metadata_json),
            streaming: message.streaming,
            at: Time(message.position.0),
        };
        Self {
            next_cursor: next_cursor(&page, |last| last.position),
            items: page.items.into_iter().map(view).collect(),
        }
    }
}

/// A total, and its tasks in order of id.
#[derive(Serialize, ToSchema)]
pub struct Durations {
    timing: Timing,
    tasks: Vec<Task>,
    /// Pass it as `cursor` for more tasks.
    next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct Task {
    #[schema(example = "nightly-export")]
    task_id: String,
    timing: Timing,
}

impl Durations {
    pub fn of((whole, tasks): (Tally, Page<(String, Tally)>), voice: Voice) -> Self {
        Self {
            timing: Timing::of(whole, voice),
            next_cursor: next_cursor(&tasks, |(task_id, _)| (task_id.clone(),)),
            tasks: tasks
                .items
                .into_iter()
                .map(|(task_id, tally)| Task { task_id, timing: Timing::of(tally, voice) })
                .collect(),
        }
    }
}

pub fn write_json(bytes: &mut Vec<u8>, view: &impl Serialize) {
    serde_json::to_writer(bytes, view).expect("a view has only string keys");
}

pub fn json_reply(body: Vec<u8>) -> Response {
    ([(CONTENT_TYPE, HeaderValue::from_static("application/json"))], body).into_response()
}
