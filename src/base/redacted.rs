//! Text whose secrets have been hidden. Events and stored documents hold only this kind of free text.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::text;

/// It comes from [`Secrets::hide`](super::secrets::Secrets::hide). The methods here only shorten it, which reveals
/// nothing. Anything that joins characters anew, as stripping markdown does, must hide secrets again.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Redacted(String);

impl Redacted {
    /// For text that the service wrote itself, or read from its own database.
    pub fn trusted(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn into_string(self) -> String {
        self.0
    }

    /// At most `chars_max` characters, ending in `…` if any were dropped.
    pub fn cut(&self, chars_max: usize) -> Self {
        Self(text::cut(&self.0, chars_max))
    }

    /// As [`Self::cut`], but between words.
    pub fn cut_at_word(&self, chars_max: usize) -> Self {
        Self(text::cut_at_word(&self.0, chars_max))
    }

    /// At most `chars_max` characters of a long text: its start and its end.
    pub fn clip(&self, chars_max: usize) -> Self {
        Self(text::clip(&self.0, chars_max).into_owned())
    }

    pub fn first_line(&self, chars_max: usize) -> Option<Self> {
        text::first_line(&self.0, chars_max).map(Self)
    }

    pub fn trimmed(&self) -> Self {
        Self(self.0.trim().to_owned())
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
impl From<&str> for Redacted {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}
