//! What the tests share: a real server process, a scripted model, and ways to wait and compare.

mod database;
mod model;
mod server;
mod stream;

use std::time::{Duration, Instant};

pub use database::{Database, run_sql};
pub use model::Model;
use serde_json::{Value, json};
pub use server::{Reply, Server, turnline};
pub use stream::Stream;

/// Long enough for a loaded machine. Nothing is timed against it; it only ends a test that would hang.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// Event times are seconds after this.
pub const BASE_MS: i64 = 1_750_000_000_000;

/// An event of turn `t1`, unless `fields` names another.
pub fn event(kind: &str, conversation_id: &str, second: i64, fields: Value) -> Value {
    let mut event =
        json!({"type": kind, "conversation_id": conversation_id, "turn_id": "t1", "at": BASE_MS + second * 1000});
    fields.as_object().unwrap().iter().for_each(|(name, value)| event[name] = value.clone());
    event
}

/// A whole turn from `second`, which runs for 3 s, waits for 10 s and writes one file.
pub fn whole_turn(conversation_id: &str, turn_id: &str, second: i64) -> Vec<Value> {
    let steps = [
        (
            "lease.started",
            0,
            json!({"project_id": "shop", "task_id": "export", "request": format!("Fix export {turn_id}")}),
        ),
        ("round", 1, json!({"narration": "Reading the exporter"})),
        ("approval.requested", 1, json!({"text": "Run the tests?"})),
        ("approval.resolved", 11, json!({})),
        ("tool.finished", 12, json!({"tool": "write_file", "path": "src/export.py"})),
        ("lease.ended", 13, json!({"answer": "The export keeps zero-rated items now."})),
    ];
    let dated = |(kind, after, mut fields): (_, i64, Value)| {
        (fields["turn_id"], fields["event_id"]) = (turn_id.into(), format!("{turn_id}-{kind}").into());
        event(kind, conversation_id, second + after, fields)
    };
    steps.map(dated).into()
}

/// Runs a command to its end: whether it succeeded, and all that it printed.
pub fn output(command: &mut std::process::Command) -> (bool, String) {
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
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
