//! The lists that have an index range of their own.

use crate::base::digest::digest;
use crate::domain::owner::Owner;
use crate::store::db::{Bind, Column, Result, Row, Value};

/// What the conversations of a scope have in common besides their owner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Label<'a> {
    Any,
    Tag(&'a str),
    Task(&'a str),
    /// There may be thousands, so the conversation's totals say which.
    SeveralTasks,
}

/// A digest, which keeps the index small and free of anyone's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope(i64);

impl Scope {
    /// A part of the owner that is `None` stands for anyone.
    pub fn of(label: Label, owner: &Owner) -> Self {
        let [kind, name] = match label {
            Label::Any => ["any", ""],
            Label::Tag(tag) => ["tag", tag],
            Label::Task(task_id) => ["task", task_id],
            Label::SeveralTasks => ["tasks", ""],
        };
        let project_id = owner.project_id.as_deref().unwrap_or_default();
        let user_id = owner.user_id.as_deref().unwrap_or_default();
        Self(digest(&[kind, name, project_id, user_id]).cast_signed())
    }

    /// The conversations that this reader has read as they stand.
    pub fn read_by(reader_key: u64) -> Self {
        Self(reader_key.cast_signed())
    }
}

impl Bind for Scope {
    const NULL: Value = Value::Int(None);

    fn into_value(self) -> Value {
        Value::Int(Some(self.0))
    }
}

impl Column for Scope {
    fn read(row: &Row, name: &str) -> Result<Option<Self>> {
        Ok(i64::read(row, name)?.map(Self))
    }
}
