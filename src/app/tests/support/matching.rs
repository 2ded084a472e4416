//! Writes and compares JSON briefly.

use serde_json::{Value, json};

/// An event of the turn `t1` in the conversation `c1`, unless `more` says otherwise.
pub fn event(kind: &str, more: Value) -> Value {
    merged(json!({"type": kind, "conversation_id": "c1", "turn_id": "t1"}), more)
}

pub fn merged(mut object: Value, more: Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    object
}

/// An object may have more members than `expected` names. A list must have the same length.
pub fn matches(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Object(actual), Value::Object(expected)) => {
            expected.iter().all(|(name, expected)| matches(actual.get(name).unwrap_or(&Value::Null), expected))
        }
        (Value::Array(actual), Value::Array(expected)) => {
            actual.len() == expected.len() && actual.iter().zip(expected).all(|(one, other)| matches(one, other))
        }
        _ => actual == expected,
    }
}

#[track_caller]
pub fn assert_matches(actual: &Value, expected: Value) {
    assert!(matches(actual, &expected), "expected {expected}\nin {actual}");
}
