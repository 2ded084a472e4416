//! Writes replies.

use serde::Serialize;

pub fn write_json(bytes: &mut Vec<u8>, value: &impl Serialize) {
    serde_json::to_writer(bytes, value).expect("a wire type has only string keys");
}
