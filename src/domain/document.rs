//! What all stored documents have in common.
//!
//! A document is a struct stored as JSON. It leaves out fields that are at their default and reads missing ones as
//! their default, so a new field needs no migration. It keeps the fields that it does not know in an [`Unknown`], so
//! an older replica can rewrite what a newer one stored.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The storage format that turns and ledgers are written in.
pub const FORMAT: u32 = 3;

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The fields of a document that only a later release knows.
pub type Unknown = BTreeMap<String, Opaque>;

/// Any JSON value, kept as text so that it can be compared and ordered.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "Value", into = "Value")]
pub struct Opaque(String);

impl From<Value> for Opaque {
    fn from(value: Value) -> Self {
        Self(value.to_string())
    }
}

impl From<Opaque> for Value {
    fn from(opaque: Opaque) -> Self {
        serde_json::from_str(&opaque.0).unwrap_or_default()
    }
}
