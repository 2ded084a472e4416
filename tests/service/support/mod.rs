//! What the tests share: a real server process, a scripted model, and ways to wait and compare.

mod database;
mod model;
mod server;

use std::time::{Duration, Instant};

pub use database::Database;
pub use model::Model;
use serde_json::{Value, json};
pub use server::{Reply, Server, turnline};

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
