//! Reads what callers send: bytes to JSON values, JSON values to checked events.

pub mod events;
pub mod fields;
pub mod json;
pub mod time;
