//! Runs one SQL text on either database. Statements use `?`; PostgreSQL gets them renumbered.

use std::fmt::Write;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::pool::PoolConnection;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{AssertSqlSafe, Postgres, Row as _};

use super::pool::Lease;
use super::{Error, Result};
use crate::domain::listed::Listed;

/// Rows in one statement. Each count up to this is a statement of its own in the cache, so more costs memory.
const STATEMENT_ROWS_MAX: usize = 32;
/// The one larger size, for large batches.
const BULK_ROWS: usize = 128;
/// Room for most documents, so that writing one does not grow its buffer.
const DOCUMENT_BYTES: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Int(Option<i64>),
    Text(Option<String>),
    Shared(Option<Arc<str>>),
}

macro_rules! values_from {
    ($($type:ty: $value:ident => $result:expr,)*) => {
        $(impl From<$type> for Value {
            fn from($value: $type) -> Self {
                $result
            }
        })*
    };
}

values_from! {
    i64: number => Self::Int(Some(number)),
    Option<i64>: number => Self::Int(number),
    usize: number => Self::Int(Some(number as i64)),
    bool: flag => Self::Int(Some(flag.into())),
    String: text => Self::Text(Some(text)),
    &str: text => Self::Text(Some(text.into())),
    &String: text => Self::Text(Some(text.clone())),
    Option<&str>: text => Self::Text(text.map(String::from)),
    &Option<String>: text => Self::Text(text.clone()),
    &Option<Arc<str>>: text => Self::Shared(text.clone()),
}

/// A list of [`Value`]s.
macro_rules! values {
    ($($value:expr),* $(,)?) => { vec![$($crate::store::sql::Value::from($value)),*] };
}
pub(crate) use values;

pub fn to_json(document: &impl Serialize) -> String {
    let mut json = Vec::with_capacity(DOCUMENT_BYTES);
    serde_json::to_writer(&mut json, document).expect("a document has only string keys");
    String::from_utf8(json).expect("JSON is UTF-8")
}

/// `(?,?,…)`
fn placeholders(count: usize) -> String {
    format!("({})", vec!["?"; count].join(","))
}

/// A statement. Its text is made of literals only: whatever a caller sent is in `values`.
#[derive(Clone, Debug, Default)]
pub struct Sql {
    pub text: String,
    pub values: Vec<Value>,
}

impl Sql {
    pub fn new(text: impl Into<String>, values: Vec<Value>) -> Self {
        Self { text: text.into(), values }
    }

    /// As many statements as these rows need. The template's `{rows}` becomes `VALUES (?, …), (?, …)`.
    pub fn for_rows(template: &str, rows: Vec<Vec<Value>>) -> Vec<Self> {
        let (mut rows, mut statements) = (rows.into_iter(), Vec::new());
        while let Some(width) = rows.as_slice().first().map(Vec::len) {
            let count = if rows.len() >= BULK_ROWS { BULK_ROWS } else { rows.len().min(STATEMENT_ROWS_MAX) };
            let tuple = placeholders(width);
            let text = template.replace("{rows}", &format!("VALUES {}", vec![tuple.as_str(); count].join(",")));
            let mut values = Vec::with_capacity(width * count);
            rows.by_ref().take(count).for_each(|row| values.extend(row));
            statements.push(Self { text, values });
        }
        statements
    }

    pub fn push(&mut self, text: &str, values: Vec<Value>) -> &mut Self {
        self.text.push_str(text);
        self.values.extend(values);
        self
    }

    /// Adds `text`, whose one `?` takes the value, if there is one.
    pub fn push_some(&mut self, text: &str, value: Option<impl Into<Value>>) -> &mut Self {
        match value {
            Some(value) => self.push(text, vec![value.into()]),
            None => self,
        }
    }

    pub fn append(&mut self, other: &Self) -> &mut Self {
        self.push(&other.text, other.values.clone())
    }

    /// Adds `(?,?,…)`.
    pub fn push_list(&mut self, values: Vec<Value>) -> &mut Self {
        self.push(&placeholders(values.len()), values)
    }
}

pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

macro_rules! either {
    ($enum:ident, $subject:expr, $inner:ident => $body:expr) => {
        match $subject {
            $enum::Sqlite($inner) => $body,
            $enum::Postgres($inner) => $body,
        }
    };
}

impl Row {
    pub fn int(&self, index: usize) -> Result<i64> {
        Ok(either!(Self, self, row => row.try_get(index))?)
    }

    pub fn maybe_text(&self, index: usize) -> Result<Option<&str>> {
        Ok(either!(Self, self, row => row.try_get(index))?)
    }

    pub fn text(&self, index: usize) -> Result<&str> {
        self.maybe_text(index).map(Option::unwrap_or_default)
    }

    pub fn owned(&self, index: usize) -> Result<Option<String>> {
        Ok(self.maybe_text(index)?.map(String::from))
    }

    pub fn json<T: DeserializeOwned>(&self, index: usize) -> Result<T> {
        Ok(serde_json::from_str(self.text(index)?)?)
    }

    pub fn listed<T: Listed>(&self, index: usize) -> Result<T> {
        let word = self.text(index)?;
        T::parse(word).ok_or_else(|| Error::Other(format!("the database holds the unknown value {word:?}")))
    }

    /// A column of either type, for copying.
    pub fn value(&self, index: usize, is_int: bool) -> Result<Value> {
        Ok(if is_int {
            Value::Int(either!(Self, self, row => row.try_get(index))?)
        } else {
            Value::Text(self.owned(index)?)
        })
    }
}

pub enum Handle {
    Sqlite(Lease),
    Postgres(PoolConnection<Postgres>),
}

pub struct Connection {
    handle: Handle,
    in_transaction: bool,
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Closing is the one rollback that works whatever state a failure left the connection in.
        if self.in_transaction {
            either!(Handle, &mut self.handle, handle => handle.close_on_drop());
        }
    }
}

macro_rules! bound {
    ($text:expr, $values:expr) => {
        $values.into_iter().fold(sqlx::query(AssertSqlSafe($text)), |query, value| match value {
            Value::Int(number) => query.bind(number),
            Value::Text(text) => query.bind(text),
            Value::Shared(text) => query.bind(text),
        })
    };
}

impl Connection {
    pub fn new(handle: Handle) -> Self {
        Self { handle, in_transaction: false }
    }

    pub fn is_postgres(&self) -> bool {
        matches!(self.handle, Handle::Postgres(_))
    }

    pub async fn begin(&mut self) -> Result<()> {
        self.begin_with(Sql::default()).await
    }

    /// On SQLite, further statements can go along in the same trip to the connection's thread.
    pub async fn begin_with(&mut self, first: Sql) -> Result<()> {
        self.in_transaction = true;
        // Replicas read what they locked, so each statement must see the latest commit.
        let begin = if self.is_postgres() { "BEGIN ISOLATION LEVEL READ COMMITTED" } else { "BEGIN IMMEDIATE" };
        self.execute(format!("{begin};{}", first.text), first.values).await.map(drop)
    }

    /// Begins a transaction whose reads all see one moment.
    pub async fn begin_snapshot(&mut self) -> Result<()> {
        self.in_transaction = true;
        let begin = if self.is_postgres() { "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" } else { "BEGIN" };
        self.execute(begin, vec![]).await.map(drop)
    }

    pub async fn commit(&mut self) -> Result<()> {
        self.execute("COMMIT", vec![]).await?;
        self.in_transaction = false;
        Ok(())
    }

    /// Returns how many rows it changed.
    pub async fn execute(&mut self, text: impl Into<String>, values: Vec<Value>) -> Result<u64> {
        let text = self.dialect(text.into());
        Ok(
            either!(Handle, &mut self.handle, handle => bound!(text, values).execute(&mut **handle).await?.rows_affected()),
        )
    }

    pub async fn fetch(&mut self, text: impl Into<String>, values: Vec<Value>) -> Result<Vec<Row>> {
        let text = self.dialect(text.into());
        Ok(match &mut self.handle {
            Handle::Sqlite(handle) => {
                bound!(text, values).fetch_all(&mut **handle).await?.into_iter().map(Row::Sqlite).collect()
            }
            Handle::Postgres(handle) => {
                bound!(text, values).fetch_all(&mut **handle).await?.into_iter().map(Row::Postgres).collect()
            }
        })
    }

    /// Fetches and reads each row.
    pub async fn read<T>(&mut self, sql: Sql, read: impl Fn(&Row) -> Result<T>) -> Result<Vec<T>> {
        self.fetch(sql.text, sql.values).await?.iter().map(read).collect()
    }

    /// The first column of the first row.
    pub async fn int(&mut self, text: impl Into<String>, values: Vec<Value>) -> Result<i64> {
        self.fetch(text, values).await?.first().map_or(Ok(0), |row| row.int(0))
    }

    /// Runs what [`Sql::for_rows`] makes.
    pub async fn for_rows(&mut self, template: &str, rows: Vec<Vec<Value>>) -> Result<Vec<Row>> {
        let mut found = Vec::new();
        for sql in Sql::for_rows(template, rows) {
            found.extend(self.fetch(sql.text, sql.values).await?);
        }
        Ok(found)
    }

    fn dialect(&self, text: String) -> String {
        if !self.is_postgres() {
            // SQLite plans around a bare variable's value, and so compiles the statement again for every run.
            return if text.contains(" ?") { text.replace(" ?", " +?") } else { text };
        }
        let mut parts = text.split('?');
        let mut numbered = parts.next().unwrap_or_default().to_owned();
        for (number, part) in (1..).zip(parts) {
            let _ = write!(numbered, "${number}{part}");
        }
        numbered
    }
}
