//! The demo's script, and the events that it stands for. Events are JSON here, as a host would write them.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::base::id::{ProjectId, TaskId};
use crate::base::time::Instant;
use crate::domain::schedule::task_row_id;
use crate::domain::words::cause::{self, Exit, Output};
use crate::wire::tasks::TaskSchedule;

const MINUTE_MS: f64 = 60_000.0;
const HOUR_MS: f64 = 60.0 * MINUTE_MS;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    #[serde(rename = "conversation")]
    pub conversations: Vec<Conversation>,
    #[serde(rename = "task")]
    pub tasks: Vec<Task>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Conversation {
    id: String,
    /// The fields of a `conversation.updated`.
    details: Map<String, Value>,
    #[serde(default)]
    history: Vec<PastTurn>,
    #[serde(default)]
    events: Vec<Cue>,
    /// How long to rest before playing the events again as a new turn. Without it they play once.
    pub rest_seconds: Option<f64>,
}

#[derive(Deserialize)]
struct Cue {
    /// Seconds from the start of the play. Those below zero have already happened.
    t: f64,
    #[serde(flatten)]
    event: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PastTurn {
    days_ago: f64,
    minutes: f64,
    waited_minutes: Option<f64>,
    request: String,
    answer: String,
    #[serde(default)]
    files: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub id: TaskId,
    pub project_id: ProjectId,
    pub schedule: TaskSchedule,
    runs: Runs,
    failure: Option<Failure>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Runs {
    count: u32,
    every_hours: f64,
    last_hours_ago: f64,
    /// What a run usually takes.
    seconds: f64,
    result: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Failure {
    /// Zero is the latest run.
    runs_ago: u32,
    output: String,
}

pub struct Dated {
    pub at: Instant,
    pub event: Value,
}

impl Script {
    pub fn built_in() -> Result<Self, toml::de::Error> {
        toml::from_str(include_str!("script.toml"))
    }
}

impl Conversation {
    /// Dated with the conversation's first event, so that an old row stays where it belongs in the list.
    pub fn details(&self, now: Instant) -> Value {
        let first_turn_ms = self.history.first().map(|turn| -turn.days_ago * 24.0 * HOUR_MS);
        let first_ms = first_turn_ms.or(self.events.first().map(|cue| cue.t * 1000.0)).unwrap_or_default();
        let mut event = Value::Object(self.details.clone());
        event["type"] = "conversation.updated".into();
        event["conversation_id"] = self.id.as_str().into();
        event["at"] = now.plus_ms(first_ms as i64).unix_ms().into();
        event
    }

    /// The events of one playing. Each playing is a new turn.
    pub fn playing(&self, number: u32, began: Instant) -> Vec<Dated> {
        let mut dated = Vec::new();
        for (index, cue) in self.events.iter().enumerate() {
            let at = began.plus_ms((cue.t * 1000.0) as i64);
            let mut event = Value::Object(cue.event.clone());
            event["conversation_id"] = self.id.as_str().into();
            event["event_id"] = format!("{number}-{index}").into();
            event["at"] = at.unix_ms().into();
            if event["turn_id"].is_null() && event["type"] != "session.ended" {
                event["turn_id"] = format!("turn-{number}").into();
            }
            dated.push(Dated { at, event });
        }
        dated
    }

    /// The finished turns of earlier days, and the end of their session.
    pub fn history(&self, now: Instant) -> Vec<Value> {
        let mut events = Vec::new();
        let origin = if self.details.contains_key("metadata") { "hook" } else { "web" };
        for (index, turn) in self.history.iter().enumerate() {
            let turn_id = format!("past-{}", index + 1);
            let began = now.plus_ms((-turn.days_ago * 24.0 * HOUR_MS) as i64);
            let at = |minutes: f64| began.plus_ms((minutes * MINUTE_MS) as i64).unix_ms();
            let mut add = |minutes: f64, mut event: Value| {
                event["conversation_id"] = self.id.as_str().into();
                event["turn_id"] = turn_id.as_str().into();
                event["at"] = at(minutes).into();
                events.push(event);
            };
            add(0.0, json!({"type": "lease.started", "origin": origin, "request": turn.request}));
            for path in &turn.files {
                add(1.0, json!({"type": "tool.finished", "tool": "write_file", "path": path}));
            }
            if let Some(waited_minutes) = turn.waited_minutes {
                add(2.0, json!({"type": "approval.requested", "text": "Go ahead with this plan?"}));
                add(2.0 + waited_minutes, json!({"type": "approval.resolved"}));
            }
            let ended = turn.minutes + turn.waited_minutes.unwrap_or_default();
            let usage = json!({
                "type": "usage.recorded",
                "event_id": turn_id,
                "input_tokens": (turn.minutes * 9000.0) as i64,
                "output_tokens": (turn.minutes * 700.0) as i64,
                "cached_tokens": (turn.minutes * 7000.0) as i64,
                "cost_usd": turn.minutes / 50.0,
            });
            add(ended, usage);
            add(ended, json!({"type": "lease.ended", "answer": turn.answer}));
            if index + 1 == self.history.len() {
                events.push(json!({"type": "session.ended", "conversation_id": self.id, "at": at(ended + 1.0)}));
            }
        }
        events
    }
}

impl Task {
    /// The end of each past run, oldest first.
    pub fn runs(&self, now: Instant) -> Vec<Value> {
        let mut random = fastrand::Rng::with_seed(self.runs.count.into());
        let mut events = Vec::new();
        for runs_ago in (0..self.runs.count).rev() {
            let hours_ago = self.runs.last_hours_ago + f64::from(runs_ago) * self.runs.every_hours;
            let began = now.plus_ms((-hours_ago * HOUR_MS) as i64);
            let seconds = self.runs.seconds * (0.7 + 0.6 * random.f64());
            let mut event = json!({
                "type": "lease.ended",
                "conversation_id": task_row_id(&self.id, Some(&self.project_id)),
                "turn_id": format!("run-{}", self.runs.count - runs_ago),
                "origin": "scheduled",
                "request": self.id,
                "task_id": self.id,
                "project_id": self.project_id,
                "started_at": began.unix_ms(),
                "at": began.plus_ms((seconds * 1000.0) as i64).unix_ms(),
                "result": self.runs.result,
                "exit_code": 0,
            });
            if let Some(failure) = &self.failure
                && failure.runs_ago == runs_ago
            {
                event["state"] = "failed".into();
                event["result"] = cause::failure(Output { stdout: &failure.output, stderr: "" }, Exit::Code(1)).into();
                event["exit_code"] = 1.into();
                event["output_tail"] = failure.output.as_str().into();
            }
            events.push(event);
        }
        events
    }
}
