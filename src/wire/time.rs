//! Times as they travel.

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

use crate::base::time::Instant;

/// RFC 3339 in UTC, with milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, ToSchema)]
#[schema(value_type = String, format = DateTime, example = "2026-03-04T10:00:00.000Z")]
pub struct Time(pub Instant);

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
        serializer.serialize_str(&PRINTER.timestamp_to_string(&self.0.timestamp()))
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(Timestamp::deserialize(deserializer)?.into()))
    }
}

/// A time that a caller gives. The lenient reader knows this type by its name, and takes every accepted spelling.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct At(pub Instant);

impl Serialize for At {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Time(self.0).serialize(serializer)
    }
}

/// One end of a range of time in a query. Unlike [`At`], it may lie in the future, and a bare date is midnight in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub struct Bound(pub Instant);

impl Serialize for Bound {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Time(self.0).serialize(serializer)
    }
}
