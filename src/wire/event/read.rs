//! Reads one JSON value as a native event.

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::assemble::{self, PartSource};
use super::convert;
use super::fields::InConversation;
use crate::base::id::{ConversationId, TurnId};
use crate::base::named::Named;
use crate::domain::event::{Event, EventType};
use crate::wire::input::fields::{FieldFault, Fields, Reading};
use crate::wire::input::{json, lenient};

/// A valid event.
#[derive(Debug)]
pub struct Read {
    pub event: Event,
    pub warnings: Vec<String>,
}

impl PartSource for Fields<'_> {
    fn part<T: DeserializeOwned + Default>(&mut self) -> T {
        lenient::read(self).unwrap_or_default()
    }
}

pub fn read_event(value: &RawValue, reading: Reading) -> Result<Read, Vec<FieldFault>> {
    let mut fields = Fields::of(value, reading).ok_or_else(|| vec![FieldFault::not_an_object()])?;
    let expected = || format!("one of {}", EventType::list());
    let Some(kind) = fields.read("type", expected, |kind| EventType::parse(&json::string(kind.get())?)) else {
        fields.error("type", format!("is required; use {}", expected()));
        fields.part::<InConversation>();
        return Err(fields.finish().errors);
    };
    let sent = assemble::parts(kind, &mut fields);
    finish(convert::event(sent, &mut fields), fields)
}

/// The body of the metadata route, whose path names the turn.
pub fn read_metadata(
    value: &RawValue,
    reading: Reading,
    conversation_id: &ConversationId,
    turn_id: &TurnId,
) -> Result<Read, Vec<FieldFault>> {
    let mut fields = Fields::of(value, reading).ok_or_else(|| vec![FieldFault::not_an_object()])?;
    let sent = assemble::metadata_parts(conversation_id.clone(), turn_id.clone(), &mut fields);
    finish(convert::event(sent, &mut fields), fields)
}

fn finish(event: Event, fields: Fields) -> Result<Read, Vec<FieldFault>> {
    let remarks = fields.finish();
    if remarks.errors.is_empty() { Ok(Read { event, warnings: remarks.warnings }) } else { Err(remarks.errors) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::base::secrets::Secrets;
    use crate::base::time::Instant;
    use crate::domain::event::{Action, Body};

    const NOW: Instant = Instant::from_unix_ms(1_800_000_000_000);

    fn read(members: &str) -> Result<Read, Vec<FieldFault>> {
        let json = format!(r#"{{"conversation_id": "c", "turn_id": "t", {members}}}"#);
        read_event(serde_json::from_str(&json).unwrap(), Reading { secrets: &Secrets::default(), now: NOW })
    }

    #[test]
    fn an_error_names_the_field_and_what_is_accepted() {
        for (members, field, words) in [
            (r#""at": 1"#, "type", "lease.started"),
            (r#""type": "lease.paused", "state": "running""#, "state", "paused, queued"),
            (r#""type": "lease.recovered", "waits": [{"kind": "review"}, {}]"#, "waits[1].kind", "approval"),
            (r#""type": "lease.ended", "at": 5, "started_at": 6"#, "started_at", "later"),
            (r#""type": "lease.started", "task_id": "a\u0000b""#, "task_id", "control character"),
            (r#""type": "lease.started", "task_id": 1.5"#, "task_id", "integer"),
            (r#""type": "lease.started", "at": 1, "at": 2"#, "at", "twice"),
            (r#""type": "lease.started", "attempt": 0"#, "attempt", "from 1"),
            (r#""type": "lease.started", "ttl_seconds": -1"#, "ttl_seconds", "from 0"),
            (r#""type": "tool.finished", "tool": "x", "ok": "maybe""#, "ok", "true or false"),
            (r#""type": "tool.finished", "tool": " ""#, "tool", "required"),
            (r#""type": "turn.metadata", "kind": "facts", "facts": {"n": 0.5}"#, "facts.n", "whole number"),
            (r#""type": "turn.metadata", "text": "Reading""#, "kind", "activity, facts, outcome"),
            (r#""type": "turn.metadata", "facts": {}"#, "kind", "activity, facts, outcome"),
            (r#""type": "usage.recorded", "input_tokens": 1"#, "event_id", "required"),
            (r#""type": "usage.recorded", "event_id": 1, "cost_usd": -0.1"#, "cost_usd", "from 0"),
            (r#""type": "conversation.updated", "url": "ftp://example.org""#, "url", "https"),
            (r#""type": "conversation.updated", "metadata": [1]"#, "metadata", "object"),
        ] {
            let errors = read(members).unwrap_err();
            assert_eq!(errors.len(), 1, "{members}: {errors:?}");
            assert!(errors[0].field == field && errors[0].message.contains(words), "{members}: {errors:?}");
        }
    }

    #[test]
    fn unknown_fields_are_warned_of_at_any_depth() {
        let read = read(r#""type": "round", "naration": "x", "tool_calls": [{"name": "a", "gate": true}]"#).unwrap();
        let expected = ["unknown field tool_calls[0].gate was ignored", "unknown field naration was ignored"];
        assert_eq!(read.warnings, expected);
    }

    #[test]
    fn an_error_with_no_state_is_warned_of() {
        let warnings =
            |fields: &str| read(&format!(r#""type": "lease.ended", "error": "boom"{fields}"#)).unwrap().warnings;
        assert!(warnings("")[0].contains("counts as finished"));
        assert!(warnings(r#", "state": "failed""#).is_empty());
    }

    #[test]
    fn a_cost_is_read_without_the_noise_of_floating_point() {
        for (cost, nano_usd) in [("0.1", 100_000_000), ("0.30000000000000004", 300_000_000), ("\"1.5e-8\"", 15)] {
            let read = read(&format!(r#""type": "usage.recorded", "event_id": 1, "cost_usd": {cost}"#)).unwrap();
            let Body::Turn(turn) = read.event.body else { panic!("{cost} gave no turn event") };
            assert!(matches!(turn.action, Action::Usage(usage) if usage.cost_nano_usd == Some(nano_usd)), "{cost}");
        }
    }

    #[test]
    fn every_type_is_written_under_the_name_that_it_is_read_by() {
        let reading = Reading { secrets: &Secrets::default(), now: NOW };
        for kind in EventType::known() {
            let mut fields = Fields::of(serde_json::from_str("{}").unwrap(), reading).unwrap();
            let written = json!(assemble::parts(kind, &mut fields));
            assert_eq!(written["type"], kind.as_str());
            assert!(!written.as_object().unwrap().values().any(Value::is_null), "{written}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::seeded(1000))]

        #[test]
        fn any_body_gives_an_event_or_an_error(
            kind in prop::sample::select(EventType::known().collect::<Vec<_>>()),
            members in prop::collection::vec((
                "at|kind|state|text|facts|waits|tool|path|content|role|message_id|tool_calls|result|title|ttl_seconds\
                |tags|metadata|url|attempt|cost_usd|output_tail|project_id",
                r#"null|true|-?[0-9]{1,20}(\.5|e400)?|"(\\ud83d|\\u0000|\\\\|\\"|[a-zé./ ]){0,6}"|"facts"|\[(\{\}|1|null)?\]|\{"\\udc00":1\}"#,
            ), 0..6),
            noise in prop::collection::vec(any::<u8>(), 0..24),
        ) {
            let members: String = members.iter().map(|(name, value)| format!(r#","{name}":{value}"#)).collect();
            let body = format!(r#"{{"type":"{}","conversation_id":1,"turn_id":2{members}}}"#, kind.as_str());
            let reading = Reading { secrets: &Secrets::default(), now: NOW };
            for text in [body.as_bytes(), &noise].into_iter().filter_map(|bytes| json::decode(bytes).ok()) {
                for value in json::values(&text).unwrap_or_default() {
                    match read_event(value, reading) {
                        Ok(read) => prop_assert_eq!(read.event.kind(), kind),
                        Err(errors) => prop_assert!(!errors.is_empty()),
                    }
                }
            }
        }
    }
}
