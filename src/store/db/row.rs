//! A result's row, read by the names of its columns.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use sqlx::Row as _;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;

use super::error::{Error, Result};
use crate::base::id::Id;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::base::word::Word;

pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl Row {
    /// A number must be a `BIGINT`, so PostgreSQL's sums and literals need a cast.
    pub fn get<T: Column>(&self, name: &str) -> Result<T> {
        T::read(self, name)?.ok_or_else(|| Error::Other(format!("the column {name} is null")))
    }

    /// Borrows a text. A null reads as empty.
    pub fn text(&self, name: &str) -> Result<&str> {
        Ok(self.maybe_text(name)?.unwrap_or_default())
    }

    /// Like [`Self::text`], where SQLite may hold bytes that are not UTF-8.
    pub fn lossy_text(&self, name: &str) -> Result<Cow<'_, str>> {
        let Self::Sqlite(row) = self else { return Ok(self.text(name)?.into()) };
        let bytes: Option<&[u8]> = row.try_get(name)?;
        Ok(encoding_rs::UTF_8.decode_without_bom_handling(bytes.unwrap_or_default()).0)
    }

    pub fn maybe_text(&self, name: &str) -> Result<Option<&str>> {
        Ok(match self {
            Self::Sqlite(row) => row.try_get(name)?,
            Self::Postgres(row) => row.try_get(name)?,
        })
    }

    /// Parses a document. A null reads as JSON's `null`, so `T` can be an option.
    pub fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        Ok(serde_json::from_str(self.maybe_text(name)?.unwrap_or("null"))?)
    }

    fn maybe_int(&self, name: &str) -> Result<Option<i64>> {
        Ok(match self {
            Self::Sqlite(row) => row.try_get(name)?,
            Self::Postgres(row) => row.try_get(name)?,
        })
    }

    pub(super) fn first_int(&self) -> Result<Option<i64>> {
        Ok(match self {
            Self::Sqlite(row) => row.try_get(0)?,
            Self::Postgres(row) => row.try_get(0)?,
        })
    }
}

/// A type that a column can be read as.
pub trait Column: Sized {
    /// `None` stands for a null.
    fn read(row: &Row, name: &str) -> Result<Option<Self>>;
}

impl<T: Column> Column for Option<T> {
    fn read(row: &Row, name: &str) -> Result<Option<Self>> {
        Ok(Some(T::read(row, name)?))
    }
}

impl Column for i64 {
    fn read(row: &Row, name: &str) -> Result<Option<Self>> {
        row.maybe_int(name)
    }
}

impl Column for u32 {
    fn read(row: &Row, name: &str) -> Result<Option<Self>> {
        let Some(number) = row.maybe_int(name)? else { return Ok(None) };
        number.try_into().map(Some).map_err(|_| Error::Other(format!("the column {name} is out of range")))
    }
}

impl Column for bool {
    fn read(row: &Row, name: &str) -> Result<Option<Self>> {
        Ok(row.maybe_int(name)?.map(|flag| flag != 0))
    }
}

impl Column for Instant {
    fn read(row: &Row, name: &str) -> Result<Option<Self>> {
        Ok(row.maybe_int(name)?.map(Self::from_unix_ms))
    }
}

impl Column for String {
    fn read(row: &Row, name: &str) -> Result<Option<Self>> {
        Ok(row.maybe_text(name)?.map(Self::from))
    }
}

impl<Kind> Column for Id<Kind> {
    fn read(row: &Row, name: &str) -> Result<Option<Self>> {
        Ok(row.maybe_text(name)?.map(Self::trusted))
    }
}

impl Column for Redacted {
    fn read(row: &Row, name: &str) -> Result<Option<Self>> {
        Ok(row.maybe_text(name)?.map(Self::trusted))
    }
}

impl Column for Word {
    fn read(row: &Row, name: &str) -> Result<Option<Self>> {
        Ok(row.maybe_text(name)?.map(Self::stored))
    }
}
