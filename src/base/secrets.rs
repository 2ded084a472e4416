//! Finds and hides registered secrets. Every text from outside passes through here before it is cut or stored.

use std::borrow::Cow;
use std::ops::Range;

use aho_corasick::{AhoCorasick, BuildError};

use super::redacted::Redacted;

/// Shorter values turn up in ordinary text.
pub const SECRET_CHARS_MIN: usize = 6;
const MASK: &str = "[secret]";

#[derive(Default)]
pub struct Secrets(Option<AhoCorasick>);

impl Secrets {
    pub fn new(values: &[String], _patterns: bool) -> Result<Self, BuildError> {
        let values: Vec<_> = values.iter().filter(|value| value.chars().count() >= SECRET_CHARS_MIN).collect();
        (!values.is_empty()).then(|| AhoCorasick::new(values)).transpose().map(Self)
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|matcher| matcher.is_match(text))
    }

    /// Makes text fit to store, show or send.
    pub fn hide(&self, text: &str) -> Redacted {
        Redacted::trusted(self.redact(text))
    }

    /// Masks only registered secrets. This is for the stored body of a native `message.saved`.
    pub fn hide_registered(&self, text: &str) -> Redacted {
        Redacted::trusted(self.redact(text))
    }

    /// Overlapping secrets become one mask, so that no part of either is left.
    pub fn redact<'a>(&self, text: impl Into<Cow<'a, str>>) -> Cow<'a, str> {
        let text = text.into();
        let Some(matcher) = self.0.as_ref().filter(|matcher| matcher.is_match(&*text)) else { return text };
        let mut spans: Vec<Range<usize>> = Vec::new();
        for found in matcher.find_overlapping_iter(&*text) {
            let mut span = found.range();
            while let Some(earlier) = spans.pop_if(|earlier| earlier.end > span.start) {
                span = span.start.min(earlier.start)..span.end.max(earlier.end);
            }
            spans.push(span);
        }
        let (mut masked, mut position) = (String::with_capacity(text.len()), 0);
        for span in spans {
            masked.extend([&text[position..span.start], MASK]);
            position = span.end;
        }
        Cow::Owned(masked + &text[position..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_and_nested_secrets_leave_nothing_behind() {
        let secrets = Secrets::new(&["abcdef", "defghi", "xxabcdefyy", "tiny"].map(String::from), true).unwrap();
        assert_eq!(secrets.redact("é abcdefghi, xxabcdefyy, tiny"), "é [secret], [secret], tiny");
        assert_eq!(secrets.redact("abcdefabcdef"), "[secret][secret]");
    }
}
