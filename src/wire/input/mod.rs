//! Reads what callers send: bytes to JSON values, and JSON values to checked fields and whole structs.

pub mod fields;
pub mod json;
pub mod lenient;
pub mod limits;
pub mod time;
