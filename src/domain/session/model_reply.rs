//! Reads the six fields out of whatever shape a model gave them.

use serde_json::Value;

use super::notes::{Field, Notes};
use crate::base::secrets::Secrets;

/// How many opening braces are tried as the start of the JSON. Each try may read the whole reply.
const JSON_STARTS_MAX: usize = 16;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unreadable {
    #[error("the reply holds neither JSON nor labelled lines with the summary's fields")]
    NoFields,
    #[error("the reply has one value in all six fields")]
    OneValue,
}

/// A field as the model wrote it.
struct Written {
    field: Field,
    text: String,
}

/// Reads JSON, bare or inside a fence or prose, or labelled lines. The reply must already be without its reasoning.
pub fn read(reply: &str, secrets: &Secrets) -> Result<Notes, Unreadable> {
    let written = from_json(reply).or_else(|| from_labels(reply)).ok_or(Unreadable::NoFields)?;
    let mut notes = Notes::default();
    for Written { field, text } in written {
        notes.set(field, &secrets.hide(&text.replace('\0', "")));
    }
    if Field::ALL.iter().all(|field| notes.get(*field) == &notes.request) {
        return Err(Unreadable::OneValue);
    }
    Ok(notes)
}

/// `next_steps`, `nextSteps` and `1. **Next Steps**` all name one field.
fn field_named(label: &str) -> Option<Field> {
    let letters = |text: &str| text.chars().filter(|letter| letter.is_alphabetic()).collect::<String>().to_lowercase();
    let label = letters(label);
    Field::ALL.iter().copied().find(|field| letters(field.name()) == label)
}

/// One field alone is more likely a stray word than a summary.
fn if_several(written: Vec<Written>) -> Option<Vec<Written>> {
    let has_several = written.iter().any(|other| other.field != written[0].field);
    has_several.then_some(written)
}

fn from_json(reply: &str) -> Option<Vec<Written>> {
    for (start, _) in reply.match_indices('{').take(JSON_STARTS_MAX) {
        let mut values = serde_json::Deserializer::from_str(&reply[start..]).into_iter();
        let Some(Ok(Value::Object(object))) = values.next() else { continue };
        let mut written = Vec::new();
        for (key, value) in &object {
            if let Some(field) = field_named(key) {
                written.push(Written { field, text: as_lines(value) });
            }
        }
        if let Some(written) = if_several(written) {
            return Some(written);
        }
    }
    None
}

fn as_lines(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_lines).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}

fn from_labels(reply: &str) -> Option<Vec<Written>> {
    let mut written: Vec<Written> = Vec::new();
    for line in reply.lines() {
        if line.trim_start().starts_with("```") {
            continue;
        }
        if let Some(labelled) = labelled_line(line) {
            written.push(labelled);
        } else if let Some(current) = written.last_mut() {
            current.text.push('\n');
            current.text.push_str(line);
        }
    }
    if_several(written)
}

/// Reads `Learned: …`, or a heading that names a field.
fn labelled_line(line: &str) -> Option<Written> {
    let (label, rest) = match line.split_once([':', '：']) {
        Some(parts) => parts,
        None if line.starts_with(['#', '*']) => (line, ""),
        None => return None,
    };
    // A quoted label is JSON that did not parse, most likely because it was cut off.
    if label.contains('"') {
        return None;
    }
    Some(Written { field: field_named(label)?, text: rest.trim_start_matches(['*', '_']).trim().into() })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(reply: &str) -> Result<Notes, Unreadable> {
        read(reply, &Secrets::new(&["hunter22".into()], false).unwrap())
    }

    #[test]
    fn json_and_labels_read_alike() {
        let wanted = Notes { request: "Fix it".into(), next_steps: "Test\nShip".into(), ..Notes::default() };
        for reply in [
            r#"Here {it} is: {"summary": {"Request": "Fix it", "nextSteps": ["Test", "Ship"], "notes": null}} Enjoy."#,
            "1. **Request**: Fix it\r\n\r\n- Next Steps: Test\r\nShip",
            "## Request\nFix it\n## Next steps\nTest\nShip",
        ] {
            assert_eq!(parse(reply).as_ref(), Ok(&wanted), "{reply}");
        }
    }

    #[test]
    fn prose_broken_json_and_one_value_everywhere_fail() {
        assert_eq!(parse("Glad to help. Notes: none"), Err(Unreadable::NoFields));
        assert_eq!(parse("{\n\"request\": \"a\",\n\"learned\": \"b"), Err(Unreadable::NoFields));
        let same: String = Field::ALL.iter().map(|field| format!("{}: Same\n", field.label())).collect();
        assert_eq!(parse(&same), Err(Unreadable::OneValue));
    }

    #[test]
    fn a_secret_spelled_with_escapes_is_hidden() {
        let notes = parse(r#"{"request": "Log in", "learned": "It is hunter\u00322"}"#).unwrap();
        assert_eq!(notes.learned.as_str(), "It is [secret]");
    }

    proptest! {
        #![proptest_config(crate::base::seeded(500))]

        #[test]
        fn what_is_read_is_never_blank(reply in "(request|notes|Learned|[{}\\[\\]\":：,#*\n]|\\PC){0,60}") {
            if let Ok(notes) = parse(&reply) {
                prop_assert!(!notes.text().trim().is_empty());
            }
        }
    }
}
