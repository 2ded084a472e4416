//! A place in the history of changes, as a list's `stream_cursor` and an event's `id` name it.

use std::fmt;

use crate::store::{Head, History};

/// The default is of no database.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cursor {
    pub epoch: String,
    pub version: i64,
}

impl Cursor {
    pub fn parse(text: &str) -> Option<Self> {
        let (epoch, version) = text.split_once('-')?;
        Some(Self { epoch: epoch.to_owned(), version: version.parse().ok()? })
    }

    /// Whether every change since this place is still known.
    pub fn lies_in(&self, history: &History) -> bool {
        self.epoch == history.head.epoch && (history.pruned_version..=history.head.version).contains(&self.version)
    }
}

impl From<Head> for Cursor {
    fn from(head: Head) -> Self {
        Self { epoch: head.epoch, version: head.version }
    }
}

impl fmt::Display for Cursor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.epoch, self.version)
    }
}
