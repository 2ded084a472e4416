//! What the process tests share: a real server, a shell, and ways to wait and compare.

mod database;
mod server;
mod shell;
mod stream;

use std::process::Command;
use std::time::{Duration, Instant};

pub use database::{Database, run_sql};
use serde_json::{Value, json};
pub use server::{Reply, Server, turnline};
pub use shell::{Printed, Shell};
pub use stream::Stream;

/// Long enough for a loaded machine. Nothing is timed against it; it only ends a test that would hang.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// Event times are seconds after this.
pub const BASE_MS: i64 = 1_750_000_000_000;

/// An event of turn `t1`, unless `fields` names another.
pub fn event(kind: &str, conversation_id: &str, second: i64, fields: Value) -> Value {
    let mut event =
        json!({"type": kind, "conversation_id": conversation_id, "turn_id": "t1", "at": BASE_MS + second * 1000});
    for (name, value) in fields.as_object().unwrap() {
        event[name] = value.clone();
    }
    event
}

/// A whole turn from `second`, which runs for 3 s, waits for 10 s and writes one file.
pub fn whole_turn(conversation_id: &str, turn_id: &str, second: i64) -> Vec<Value> {
    let step = |kind: &str, seconds_after: i64, mut fields: Value| {
        fields["turn_id"] = turn_id.into();
        fields["event_id"] = format!("{turn_id}-{kind}").into();
        event(kind, conversation_id, second + seconds_after, fields)
    };
    let request = format!("Fix export {turn_id}");
    vec![
        step("lease.started", 0, json!({"project_id": "shop", "task_id": "export", "request": request})),
        step("round", 1, json!({"narration": "Reading the exporter"})),
        step("approval.requested", 1, json!({"text": "Run the tests?"})),
        step("approval.resolved", 11, json!({})),
        step("tool.finished", 12, json!({"tool": "write_file", "path": "src/export.py"})),
        step("lease.ended", 13, json!({"answer": "The export keeps zero-rated items now."})),
    ]
}

/// Runs a command to its end.
pub fn output(command: &mut Command) -> Printed {
    command.output().unwrap().into()
}

/// Objects match on the wanted keys, lists item by item.
pub fn matches(actual: &Value, wanted: &Value) -> bool {
    match (actual, wanted) {
        (Value::Object(_), Value::Object(wanted)) => wanted.iter().all(|(name, value)| matches(&actual[name], value)),
        (Value::Array(actual), Value::Array(wanted)) => {
            actual.len() == wanted.len() && actual.iter().zip(wanted).all(|(actual, wanted)| matches(actual, wanted))
        }
        _ => actual == wanted,
    }
}

#[track_caller]
pub fn expect(actual: &Value, wanted: Value) {
    assert!(matches(actual, &wanted), "wanted {wanted:#}\ngot {actual:#}");
}

/// Asks until there is an answer.
#[track_caller]
pub fn until<T>(what: &str, mut ask: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(answer) = ask() {
            return answer;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
