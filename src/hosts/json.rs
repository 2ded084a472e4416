//! Looks into the JSON of a host: a hook's payload, or a line of a transcript.
//!
//! Hosts change these shapes without notice, so nothing here fails: a missing member, or one of another type, reads as
//! absent. Values stay slices of the text until they are asked for, so a tool's body is never copied.

use std::borrow::Cow;
use std::cell::OnceCell;

use serde_json::value::RawValue;

use super::hook::HostId;
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::text;
use crate::base::time::Instant;
use crate::wire::input::json;

/// Keeps one report far below the limit of a request, so that no prompt can cost its turn.
const TEXT_CHARS_MAX: usize = 1_000_000;
/// Above this, a tool's input is compared as it was sent. Parsing builds a tree many times the size of the text, and
/// a host repeats a large input byte for byte anyway.
const SORTED_BYTES_MAX: usize = 1 << 16;

#[derive(Clone)]
pub struct Json<'a> {
    value: Option<&'a RawValue>,
    secrets: Option<&'a Secrets>,
    members: OnceCell<Vec<(Cow<'a, str>, &'a RawValue)>>,
}

impl<'a> Json<'a> {
    /// For the service, which hides secrets as it reads.
    pub fn hiding(value: &'a RawValue, secrets: &'a Secrets) -> Self {
        Self { value: Some(value), secrets: Some(secrets), members: OnceCell::new() }
    }

    /// For the agent's machine, where a hook has no time to look for secrets. What is read this way passes through
    /// [`Report::hidden`](super::report::Report::hidden) in the sender, and again in the service.
    pub fn plain(text: &'a str) -> Self {
        Self { value: serde_json::from_str(text).ok(), secrets: None, members: OnceCell::new() }
    }

    fn child(&self, value: Option<&'a RawValue>) -> Self {
        Self { value, secrets: self.secrets, members: OnceCell::new() }
    }

    /// Of two members with one name the last counts, as it does in JavaScript.
    pub fn get(&self, name: &str) -> Self {
        let members = self.members.get_or_init(|| self.value.and_then(json::members).unwrap_or_default());
        self.child(members.iter().rfind(|(key, _)| key == name).map(|(_, value)| *value))
    }

    pub fn items(&self) -> Vec<Self> {
        let items = self.value.and_then(json::items).unwrap_or_default();
        items.into_iter().map(|item| self.child(Some(item))).collect()
    }

    pub fn first(&self) -> Self {
        self.items().into_iter().next().unwrap_or_else(|| self.child(None))
    }

    pub fn exists(&self) -> bool {
        self.value.is_some_and(|value| value.get() != "null")
    }

    /// A string or a number as it was sent, else `""`. For what is compared and never kept.
    pub fn word(&self) -> Cow<'a, str> {
        self.value.and_then(json::scalar).unwrap_or_default()
    }

    pub fn id(&self) -> Option<HostId> {
        HostId::try_from(self.word().into_owned()).ok()
    }

    /// Makes a text that was taken from this JSON fit to keep.
    pub fn keep(&self, text: &str) -> Redacted {
        let kept = match self.secrets {
            Some(secrets) => json::safe(text, secrets),
            None => Redacted::trusted(text),
        };
        if kept.len() > TEXT_CHARS_MAX { Redacted::trusted(text::clip(&kept, TEXT_CHARS_MAX)) } else { kept }
    }

    /// Free text. Blank text counts as absent.
    pub fn text(&self) -> Option<Redacted> {
        Some(self.keep(&self.word())).filter(|text| !text.trim().is_empty())
    }

    /// A string, or the text parts of a list, as it was sent.
    pub fn content(&self) -> Cow<'a, str> {
        self.value.and_then(json::content_text).unwrap_or_default()
    }

    pub fn is_true(&self) -> bool {
        self.value.is_some_and(|value| value.get() == "true")
    }

    /// A number from 0 up to one that sums cannot overflow.
    pub fn number(&self) -> Option<f64> {
        self.word().parse().ok().filter(|number| (0.0..=1e14).contains(number))
    }

    pub fn whole(&self) -> Option<i64> {
        self.number().map(|number| number as i64)
    }

    /// An RFC 3339 time, or milliseconds since the epoch.
    pub fn time(&self) -> Option<Instant> {
        match self.whole() {
            Some(unix_ms) => Some(Instant::from_unix_ms(unix_ms)),
            None => self.word().parse::<jiff::Timestamp>().ok().map(Instant::from),
        }
    }

    /// The value in a form that does not depend on key order or spacing.
    pub fn canonical(&self) -> Cow<'a, str> {
        let sent = if self.exists() { self.value.map_or("", RawValue::get) } else { "" };
        if sent.len() < SORTED_BYTES_MAX
            && let Ok(mut value) = serde_json::from_str::<serde_json::Value>(sent)
        {
            value.sort_all_objects();
            return value.to_string().into();
        }
        sent.into()
    }

    /// The sentence inside an error text. Hosts pass on the provider's reply, which is JSON with a `message` in it.
    pub fn error_message(&self) -> Option<Redacted> {
        let mut message = self.word().into_owned();
        // Gemini CLI wraps one such reply in another.
        for _ in 0..2 {
            let Some(inner) = inner_message(&message) else { break };
            message = inner;
        }
        Some(self.keep(&message)).filter(|message| !message.trim().is_empty())
    }
}

fn inner_message(text: &str) -> Option<String> {
    let reply = Json::plain(text.get(text.find('{')?..=text.rfind('}')?)?);
    let places = [reply.get("error").get("message"), reply.get("message"), reply.get("detail")];
    places.iter().map(|place| place.word().into_owned()).find(|message| !message.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_or_mistyped_member_reads_as_absent() {
        let json = Json::plain(r#"{"a": [1], "b": {"c": "half \ud83d"}, "n": -3}"#);
        assert_eq!(json.get("a").get("x").get("y").text(), None);
        assert_eq!(json.get("b").get("c").word(), "half \u{fffd}");
        assert_eq!(json.get("n").whole(), None);
        assert!(!Json::plain("{torn").get("a").exists());
    }

    #[test]
    fn an_error_is_told_by_the_providers_own_sentence() {
        let wrapped = r#""[API Error: {\"error\": {\"message\": \"Your quota is used up.\"}}]""#;
        assert_eq!(Json::plain(wrapped).error_message(), Some("Your quota is used up.".into()));
        assert_eq!(Json::plain(r#""} bad {""#).error_message(), Some("} bad {".into()));
    }
}
