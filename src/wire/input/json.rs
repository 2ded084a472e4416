//! JSON as people really send it. Values stay raw slices of the body until they are needed, so a large message costs
//! one copy and keeps its numbers and key order exactly.

use std::borrow::Cow;
use std::fmt;

use serde::Deserializer;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;

/// Events in a request, and items in any list or object that is read field by field.
pub const ITEMS_MAX: usize = 10_000;
/// Many JSON readers refuse this depth, so nothing stored may reach it.
const DEPTH_LIMIT: usize = 128;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Malformed(String),
    #[error("a request may hold at most {ITEMS_MAX} events; send the rest in another")]
    TooMany,
}

/// The text of a body or file: UTF-8, or UTF-16 with a byte-order mark as Windows tools write it.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    let (text, encoding, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if !is_malformed {
        return Ok(text);
    }
    let readable = text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
    Err(Fault::Malformed(format!(
        "the text is not {} on line {}; convert it to UTF-8, or if it is gzip-compressed, send Content-Encoding: gzip",
        encoding.name(),
        readable.split('\n').count()
    )))
}

/// The values of a body: one, an array of them, or one to a line.
pub fn values(text: &str) -> Result<Vec<&RawValue>, Fault> {
    let mut values = Vec::new();
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let value = value.map_err(|error| Fault::Malformed(format!("the body is not valid JSON: {error}")))?;
        check_depth(value.get())?;
        if value.get().starts_with('[') {
            values.extend(items(value).ok_or(Fault::TooMany)?);
        } else {
            values.push(value);
        }
        if values.len() > ITEMS_MAX {
            return Err(Fault::TooMany);
        }
    }
    if text.trim().is_empty() {
        return Err(Fault::Malformed("the body is empty; send JSON".into()));
    }
    Ok(values)
}

/// Splits valid JSON into its string literals and the text between them.
fn pieces(json: &str) -> impl Iterator<Item = &str> {
    let mut rest = json;
    std::iter::from_fn(move || {
        let bytes = rest.as_bytes();
        let length = match bytes.first()? {
            b'"' => literal_length(bytes)?,
            _ => memchr::memchr(b'"', bytes).unwrap_or(bytes.len()),
        };
        let (piece, after) = rest.split_at(length);
        rest = after;
        Some(piece)
    })
}

/// The length of the string literal that `bytes` opens with, quotes included.
fn literal_length(bytes: &[u8]) -> Option<usize> {
    let mut position = 1;
    loop {
        position += memchr::memchr2(b'"', b'\\', bytes.get(position..)?)?;
        if bytes[position] == b'"' {
            return Some(position + 1);
        }
        // Steps over the backslash and what it escapes.
        position += 2;
    }
}

fn check_depth(json: &str) -> Result<(), Fault> {
    let mut depth = 0;
    for byte in pieces(json).filter(|piece| !piece.starts_with('"')).flat_map(str::bytes) {
        match byte {
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        if depth >= DEPTH_LIMIT {
            return Err(Fault::Malformed(format!("the JSON is nested {DEPTH_LIMIT} deep or more")));
        }
    }
    Ok(())
}

/// The text of a string literal, with U+FFFD for half a surrogate pair. `None` for any other value.
pub fn string(literal: &str) -> Option<Cow<'_, str>> {
    struct Lossy;
    impl Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
            formatter.write_str("a string")
        }

        // Asked for bytes, serde_json encodes a lone surrogate as three bytes that start with 0xED.
        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            let mark = |invalid: &[u8]| if invalid.first() == Some(&0xED) { "\u{fffd}" } else { "" };
            Ok(bytes.utf8_chunks().flat_map(|chunk| [chunk.valid(), mark(chunk.invalid())]).collect())
        }
    }
    let inner = literal.strip_prefix('"')?.strip_suffix('"')?;
    if !inner.contains('\\') {
        return Some(inner.into());
    }
    serde_json::Deserializer::from_str(literal).deserialize_bytes(Lossy).ok().map(Cow::Owned)
}

/// A string's text, or a number's digits. `None` for any other value.
pub fn scalar(value: &RawValue) -> Option<Cow<'_, str>> {
    let json = value.get();
    let is_number = json.starts_with(|first: char| first == '-' || first.is_ascii_digit());
    if is_number { Some(json.into()) } else { string(json) }
}

/// PostgreSQL cannot store NUL. It goes before secrets are hidden, since dropping it could put one together.
fn without_nul(text: &str) -> Cow<'_, str> {
    if text.contains('\0') { text.replace('\0', "").into() } else { text.into() }
}

/// Text fit to store: NUL dropped, then secrets hidden.
pub fn safe(text: &str, secrets: &Secrets) -> Redacted {
    secrets.hide(&without_nul(text))
}

/// Any JSON value with every string in it made [`safe`], and the rest as it was sent.
pub fn safe_value(value: &RawValue, secrets: &Secrets) -> String {
    masked_value(value, secrets, Secrets::hide)
}

/// Like [`safe_value`], for the stored body of a message, in which only registered secrets are hidden.
pub fn message_body(value: &RawValue, secrets: &Secrets) -> String {
    masked_value(value, secrets, Secrets::hide_registered)
}

fn masked_value(value: &RawValue, secrets: &Secrets, hide: fn(&Secrets, &str) -> Redacted) -> String {
    const PUNCTUATION: [char; 6] = [',', ':', '[', ']', '{', '}'];
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let mut json = String::with_capacity(value.get().len());
    for piece in pieces(value.get()) {
        if let Some(text) = string(piece) {
            let hidden = hide(secrets, &without_nul(&text));
            if piece[1..piece.len() - 1] == *hidden && !piece.contains('\\') {
                json.push_str(piece);
            } else {
                json.push_str(&quoted(&hidden));
            }
        } else if secrets.occur_in(piece) {
            // A secret made of digits can also be sent as a number.
            for token in piece.split_inclusive(PUNCTUATION) {
                let number = token.trim_end_matches(PUNCTUATION);
                if secrets.occur_in(number) {
                    json.push_str(&quoted(&hide(secrets, number.trim())));
                } else {
                    json.push_str(number);
                }
                json.push_str(&token[number.len()..]);
            }
        } else {
            json.push_str(piece);
        }
    }
    json
}

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(Cow<'a, str>, &'a RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object or an array")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        bounded(|| {
            Ok(map.next_entry::<&RawValue, _>()?.map(|(key, value)| (string(key.get()).unwrap_or_default(), value)))
        })
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut sequence: A) -> Result<Self::Value, A::Error> {
        bounded(|| Ok(sequence.next_element()?.map(|value| (Cow::default(), value))))
    }
}

fn bounded<T, E: de::Error>(mut next: impl FnMut() -> Result<Option<T>, E>) -> Result<Vec<T>, E> {
    let mut members = Vec::with_capacity(8);
    while let Some(member) = next()? {
        if members.len() == ITEMS_MAX {
            return Err(E::custom("too many members"));
        }
        members.push(member);
    }
    Ok(members)
}

/// The members of an object, in order. `None` for any other value, or beyond [`ITEMS_MAX`].
pub fn members(value: &RawValue) -> Option<Vec<(Cow<'_, str>, &RawValue)>> {
    serde_json::Deserializer::from_str(value.get()).deserialize_map(Members).ok()
}

/// The items of an array. `None` for any other value, or beyond [`ITEMS_MAX`].
pub fn items(value: &RawValue) -> Option<Vec<&RawValue>> {
    let items = serde_json::Deserializer::from_str(value.get()).deserialize_seq(Members).ok()?;
    Some(items.into_iter().map(|(_, item)| item).collect())
}

/// The readable text of a message's content: a string, or the text parts of a list.
pub fn content_text(content: &RawValue) -> Option<Cow<'_, str>> {
    if let Some(text) = string(content.get()) {
        return Some(text);
    }
    if let Some(parts) = items(content) {
        let texts: Vec<_> = parts.into_iter().filter_map(content_text).collect();
        return (!texts.is_empty()).then(|| texts.join("\n").into());
    }
    let members = members(content)?;
    let member = |name| members.iter().find(|(key, _)| key == name).map(|(_, value)| *value);
    let kind = member("type").and_then(|kind| string(kind.get()));
    let is_text = kind.is_none_or(|kind| kind.ends_with("text") || kind == "message");
    if !is_text {
        return None;
    }
    content_text(["text", "content", "parts"].into_iter().find_map(member)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn raw(json: &str) -> &RawValue {
        serde_json::from_str(json).unwrap()
    }

    #[test]
    fn stored_json_keeps_numbers_and_order_and_loses_secrets() {
        let secrets = Secrets::new(&["pass/word".into(), "12345678".into()], true).unwrap();
        let sent = r#"{"z": 1.10, "a": [123456789012, 99999999999999999999], "pass\/word": "x\u0000\ud83d \\ud83d"}"#;
        let stored = r#"{"z": 1.10, "a": ["[secret]9012", 99999999999999999999], "[secret]": "x� \\ud83d"}"#;
        assert_eq!(message_body(raw(sent), &secrets), stored);
    }

    #[test]
    fn only_text_parts_are_a_reply() {
        let content = r#"[{"type": "thinking", "text": "Hm"}, {"type": "output_text", "text": "One"}, "Two", 3]"#;
        assert_eq!(content_text(raw(content)).as_deref(), Some("One\nTwo"));
    }

    #[test]
    fn depth_counts_brackets_outside_strings_only() {
        let nested = |depth: usize| format!("{{\"[[\\\"[\":{}{}}}", "[".repeat(depth - 1), "]".repeat(depth - 1));
        assert!(values(&nested(127)).is_ok());
        assert!(matches!(values(&nested(128)), Err(Fault::Malformed(_))));
    }
}
