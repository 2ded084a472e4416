//! Gathers the rows of a batch by statement, so that a commit runs each statement once however many rows it has.
//!
//! A table's file declares its statements as constants, and offers functions that add rows to a [`Plan`].

use std::collections::BTreeMap;

use super::sql::Sql;
use super::value::Value;

/// When in a commit a statement runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Removes what was stored before, so that a later stage can store something new under the same key.
    Remove,
    /// Writes what belongs to one conversation.
    Write,
    /// Runs while the change counter is held. Only these statements may bind a version, and only they may change rows
    /// that conversations share: since they never run side by side, replicas cannot wait for each other in a circle.
    Numbered,
}

/// A statement for any number of rows. Its `{rows}` becomes `VALUES (?, …), (?, …)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Statement {
    stage: Stage,
    /// Within a stage, lower steps run first.
    step: u8,
    text: &'static str,
}

impl Statement {
    pub const fn new(stage: Stage, text: &'static str) -> Self {
        Self { stage, step: 0, text }
    }

    /// The same statement, for when it must run after those of its stage that have a lower step.
    pub const fn at_step(self, step: u8) -> Self {
        Self { step, ..self }
    }
}

#[derive(Default)]
pub struct Plan {
    rows: BTreeMap<Statement, Vec<Vec<Value>>>,
}

impl Plan {
    /// PostgreSQL refuses an upsert that names one key twice, so the caller merges such rows first.
    pub fn add(&mut self, statement: Statement, row: Vec<Value>) {
        self.rows.entry(statement).or_default().push(row);
    }

    /// Takes out what has been planned for this stage and the earlier ones, in the order to run it in.
    pub fn take_through(&mut self, last: Stage) -> Vec<Sql> {
        let mut statements = Vec::new();
        while let Some(entry) = self.rows.first_entry()
            && entry.key().stage <= last
        {
            let (statement, rows) = entry.remove_entry();
            statements.extend(Sql::for_rows(statement.text, rows));
        }
        statements
    }
}
