//! What a statement's parameters can be.

use std::sync::Arc;

use serde::Serialize;

use crate::base::id::Id;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::base::word::Word;

/// Room for most documents, so that writing one does not grow its buffer.
const DOCUMENT_BYTES: usize = 1000;

/// A null keeps its type, because PostgreSQL fixes a statement's types when it first runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Int(Option<i64>),
    Text(Option<String>),
    /// A large text that is bound without being copied.
    Shared(Option<Arc<str>>),
    /// A version on PostgreSQL, counted back from the change counter, whose value only the server knows at that point.
    BeforeHead(i64),
}

/// A type that can be bound. References to it and options of it can be bound too.
pub trait Bind {
    const NULL: Value;

    fn into_value(self) -> Value;
}

impl<T: Bind> From<T> for Value {
    fn from(value: T) -> Self {
        value.into_value()
    }
}

impl<T: Bind> Bind for Option<T> {
    const NULL: Value = T::NULL;

    fn into_value(self) -> Value {
        self.map_or(T::NULL, T::into_value)
    }
}

impl<T: Bind + Clone> Bind for &T {
    const NULL: Value = T::NULL;

    fn into_value(self) -> Value {
        T::into_value(self.clone())
    }
}

impl<Kind> Bind for Id<Kind> {
    const NULL: Value = Value::Text(None);

    fn into_value(self) -> Value {
        Value::Text(Some(self.as_str().to_owned()))
    }
}

macro_rules! bind_as {
    ($($type:ty => $variant:ident($convert:expr),)*) => {
        $(impl Bind for $type {
            const NULL: Value = Value::$variant(None);

            fn into_value(self) -> Value {
                Value::$variant(Some($convert(self)))
            }
        })*
    };
}

bind_as! {
    i64 => Int(i64::from),
    i32 => Int(i64::from),
    u32 => Int(i64::from),
    bool => Int(i64::from),
    u64 => Int(|count| i64::try_from(count).unwrap_or(i64::MAX)),
    usize => Int(|count| i64::try_from(count).unwrap_or(i64::MAX)),
    Instant => Int(Instant::unix_ms),
    String => Text(String::from),
    &str => Text(String::from),
    Redacted => Text(Redacted::into_string),
    Word => Text(|word: Word| word.to_string()),
    Arc<str> => Shared(Arc::from),
}

/// A list of [`Value`]s.
macro_rules! values {
    ($($value:expr),* $(,)?) => { vec![$($crate::store::db::Value::from($value)),*] };
}
pub(crate) use values;

pub fn to_json(document: &impl Serialize) -> String {
    let mut json = Vec::with_capacity(DOCUMENT_BYTES);
    serde_json::to_writer(&mut json, document).expect("a document has only string keys");
    String::from_utf8(json).expect("JSON is UTF-8")
}
