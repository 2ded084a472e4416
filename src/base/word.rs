//! A value of a list that later releases may extend.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use serde::{Deserialize, Deserializer, Serialize};

/// A word read from the database, which this release may not know. It is kept and shown as it was stored.
///
/// Each distinct word is allocated once and never freed, so that the enums which hold one can be `Copy`. For that
/// reason, text from a caller must never become a `Word`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Word(pub &'static str);

impl Word {
    pub fn stored(text: &str) -> Self {
        static SEEN: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
        let mut seen = SEEN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(word) = seen.get(text) {
            return Self(word);
        }
        let word = String::leak(text.to_owned());
        seen.insert(word);
        Self(word)
    }
}

impl<'de> Deserialize<'de> for Word {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::stored(&String::deserialize(deserializer)?))
    }
}

impl fmt::Display for Word {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl From<Word> for &'static str {
    fn from(word: Word) -> Self {
        word.0
    }
}

impl From<&Word> for &'static str {
    fn from(word: &Word) -> Self {
        word.0
    }
}
