//! Reads native events.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::fields::{Fields, Reading, Remarks};
use crate::domain::event::*;
use crate::domain::files::{self, PATH_CHARS_MAX};
use crate::domain::listed::Listed;
use crate::domain::outcome::REPLY_CHARS_MAX;
use crate::domain::text;

/// A line that a host wrote itself: a result, a posted activity, a pin.
pub const POSTED_CHARS_MAX: usize = 200;
pub const TITLE_CHARS_MAX: usize = 500;
/// Waits travel with every copy of their row.
pub const WAIT_CHARS_MAX: usize = 1000;
pub const ERROR_CHARS_MAX: usize = 4000;
/// Agents, origins, roles and the names of facts.
pub const NAME_CHARS_MAX: usize = 64;
pub const FACTS_MAX: usize = 64;
/// The largest whole number that every JSON reader keeps exact.
pub const FACT_VALUE_MAX: f64 = 9_007_199_254_740_991.0;
pub const TTL_SECONDS_MAX: f64 = 3_153_600_000.0;
const WRITE_TOOLS: [&str; 2] = ["write_file", "replace_in_file"];

/// An event that stands alone. `None` exactly when the remarks hold errors.
pub fn event(value: &RawValue, reading: Reading) -> (Option<Event>, Remarks) {
    read(value, reading, |fields| {
        let kind = fields.required_listed("type");
        let conversation_id = fields.required("conversation_id", Fields::id);
        let kind: EventType = kind?;
        let turn_id =
            if kind.needs_turn() { Some(fields.required("turn_id", Fields::id)) } else { fields.id("turn_id") };
        typed(fields, kind, conversation_id, turn_id)
    })
}

/// The body of the metadata route, whose path names the turn.
pub fn metadata(value: &RawValue, reading: Reading, conversation_id: &str, turn_id: &str) -> (Option<Event>, Remarks) {
    read(value, reading, |fields| typed(fields, EventType::TurnMetadata, conversation_id.into(), Some(turn_id.into())))
}

fn read(
    value: &RawValue,
    reading: Reading,
    read: impl FnOnce(&mut Fields) -> Option<Event>,
) -> (Option<Event>, Remarks) {
    let Some(mut fields) = Fields::of(value, reading) else {
        return (None, Remarks { errors: vec![(String::new(), "must be a JSON object".into())], warnings: vec![] });
    };
    let event = read(&mut fields);
    let remarks = fields.finish();
    (event.filter(|_| remarks.errors.is_empty()), remarks)
}

fn typed(fields: &mut Fields, kind: EventType, conversation_id: String, turn_id: Option<String>) -> Option<Event> {
    let (at_ms, event_id) = (fields.time("at"), fields.id("event_id"));
    let mut owner = Owner::default();
    if matches!(kind, EventType::LeaseStarted | EventType::LeaseEnded | EventType::TurnMetadata) {
        owner = Owner { project_id: fields.id("project_id"), user_id: fields.id("user_id") };
    }
    let body = match kind {
        EventType::MessageSaved => Body::Message(message(fields, turn_id)),
        EventType::ConversationUpdated => Body::Update(Update {
            title: fields.verbatim("title").map(|title| text::one_line(&title, TITLE_CHARS_MAX)),
            project_id: fields.clearable_id("project_id"),
            user_id: fields.clearable_id("user_id"),
            archived: fields.flag("archived"),
            untimed_history: fields.flag("untimed_history"),
        }),
        EventType::SessionEnded => {
            fields.word("reason");
            Body::SessionEnded
        }
        _ => Body::Turn(turn_id?, action(fields, kind, at_ms)?),
    };
    Some(Event { conversation_id, at_ms, by_receipt: at_ms.is_none(), event_id, owner, body })
}

fn action(fields: &mut Fields, kind: EventType, at_ms: Option<i64>) -> Option<Action> {
    let agent = name(fields, "agent");
    let by_agent = agent.is_some() && kind.as_str().starts_with("lease.");
    let action = match kind {
        EventType::LeaseStarted => {
            Action::Start(fields.listed("state", Lease::ALL).unwrap_or_default(), about(fields, true).into())
        }
        EventType::LeasePaused => {
            Action::Pause(fields.listed("state", &[Lease::Paused, Lease::Queued]).unwrap_or(Lease::Paused))
        }
        EventType::LeaseResumed => Action::Resume,
        EventType::LeaseRenewed => Action::Renew,
        EventType::LeaseRecovered => Action::Recover(fields.list("waits", |fields| {
            let kind = fields.required_listed("kind").unwrap_or_default();
            wait(fields, kind)
        })),
        EventType::LeaseEnded => Action::End(end(fields, at_ms).into()),
        EventType::QuestionAsked => Action::Open(wait(fields, WaitKind::Question)),
        EventType::ApprovalRequested => Action::Open(wait(fields, WaitKind::Approval)),
        EventType::ReviewRequested => Action::Open(wait(fields, WaitKind::Review)),
        EventType::QuestionResolved => Action::Resolve(WaitKind::Question, fields.id("wait_id")),
        EventType::ApprovalResolved => Action::Resolve(WaitKind::Approval, fields.id("wait_id")),
        EventType::ReviewResolved => Action::Resolve(WaitKind::Review, fields.id("wait_id")),
        EventType::Round => Action::Round(round(fields, agent)),
        EventType::ToolFinished => Action::Tool(tool(fields)),
        _ => Action::Metadata(payload(fields, agent)?, about(fields, false).into()),
    };
    Some(if by_agent { Action::AgentLease(kind) } else { action })
}

pub fn name(fields: &mut Fields, field: &str) -> Option<String> {
    text::one_line(&fields.text(field)?, NAME_CHARS_MAX)
}

pub fn path(fields: &mut Fields, field: &str) -> Option<String> {
    fields.text(field).map(|path| files::clean(&text::clip(&path, PATH_CHARS_MAX)))
}

/// In metadata, `kind` names the payload and not the lease.
fn about(fields: &mut Fields, has_kind: bool) -> About {
    let origin = name(fields, "origin").map(|origin| origin.to_lowercase());
    if let Some(origin) =
        origin.as_deref().filter(|word| !OTHER_ORIGINS.contains(word) && !UNATTENDED_ORIGINS.contains(word))
    {
        let known = [OTHER_ORIGINS.join(", "), UNATTENDED_ORIGINS.join(", ")].join(", ");
        fields.warn(format!("origin {origin:?} is kept and acts like web; the known ones are {known}"));
    }
    About {
        kind: has_kind.then(|| fields.listed("kind", LeaseKind::ALL)).flatten().unwrap_or_default(),
        origin,
        request: fields.text("request"),
        task_id: fields.id("task_id"),
        cwd: path(fields, "cwd"),
        ttl_ms: fields.number("ttl_seconds", TTL_SECONDS_MAX).map(|seconds| (seconds * 1000.0).ceil() as i64),
    }
}

fn end(fields: &mut Fields, at_ms: Option<i64>) -> End {
    let started_ms = fields.time("started_at");
    if started_ms.zip(at_ms).is_some_and(|(started_ms, at_ms)| started_ms > at_ms) {
        fields.error("started_at", "must not be later than at");
    }
    End {
        state: fields.listed("state", Ending::ALL).unwrap_or_default(),
        answer: fields.text("answer").map(|answer| reply(&answer)),
        short_circuited: fields.flag("short_circuited").unwrap_or(false),
        result: fields.text("result").and_then(|result| own_outcome(fields, "result", &result)),
        error: fields.text("error").map(|error| text::clip(&error, ERROR_CHARS_MAX).into()),
        started_ms,
        about: about(fields, true),
    }
}

pub fn reply(text: &str) -> String {
    text::clip(text.trim(), REPLY_CHARS_MAX).into()
}

fn posted_line(fields: &mut Fields, field: &str, text: &str) -> Option<String> {
    let line = text::one_line(text, POSTED_CHARS_MAX)?;
    if line.ends_with('…') && !text.trim_end().ends_with('…') {
        fields.warn(format!("{field} was cut to {POSTED_CHARS_MAX} characters"));
    }
    Some(line)
}

fn own_outcome(fields: &mut Fields, field: &str, text: &str) -> Option<String> {
    let line = posted_line(fields, field, text)?;
    if text::is_lifecycle_string(&line) {
        fields.warn(format!("{field} {line:?} only says that the run ended, so it counts as no line"));
        return None;
    }
    Some(line)
}

fn wait(fields: &mut Fields, kind: WaitKind) -> Wait {
    Wait { kind, id: fields.id("wait_id"), text: fields.text("text").map(|text| text::cut(&text, WAIT_CHARS_MAX)) }
}

fn round(fields: &mut Fields, agent: Option<String>) -> Round {
    let calls = fields.list("tool_calls", |call| {
        call.word("name");
        (call.flag("gated").unwrap_or(false), call.text("reason"))
    });
    let calls_nothing = calls.as_ref().is_some_and(Vec::is_empty);
    let reason = calls.into_iter().flatten().find(|(gated, _)| *gated).and_then(|(_, reason)| reason);
    Round { narration: fields.text("narration"), agent, reason, calls_nothing }
}

fn tool(fields: &mut Fields) -> Tool {
    let name = fields.required("tool", Fields::text);
    let is_write = fields.flag("is_write") == Some(true) || WRITE_TOOLS.contains(&name.as_str());
    Tool { wrote: fields.flag("ok").unwrap_or(true) && is_write, path: path(fields, "path"), name }
}

fn payload(fields: &mut Fields, agent: Option<String>) -> Option<Metadata> {
    let kind: MetadataKind = fields.required_listed("kind")?;
    if kind == MetadataKind::Facts {
        return Some(Metadata::Facts(fields.required("facts", |fields, name| fields.object(name, facts))));
    }
    let text = fields.required("text", Fields::text);
    let provenance = fields.listed("provenance", Provenance::ALL);
    if kind == MetadataKind::Outcome {
        if provenance.is_some_and(|provenance| provenance != Provenance::Workflow) {
            fields.warn("a posted outcome always has the provenance workflow".into());
        }
        return Some(Metadata::Outcome(own_outcome(fields, "text", &text)));
    }
    let (provenance, pinned) = (provenance.unwrap_or_default(), fields.flag("pinned").unwrap_or(false));
    Some(Metadata::Activity { text: posted_line(fields, "text", &text)?, provenance, agent, pinned })
}

fn facts(fields: &mut Fields) -> BTreeMap<String, i64> {
    let names = fields.unread();
    let whole = |value: &RawValue| {
        let number = value.get().parse::<f64>().ok()?;
        (number.fract() == 0.0 && (0.0..=FACT_VALUE_MAX).contains(&number)).then_some(number as i64)
    };
    let mut facts = BTreeMap::new();
    for name in names {
        let shown = text::cut(&fields.reading().secrets.redact(&name), NAME_CHARS_MAX);
        if shown != name || !super::fields::is_id(&name) || facts.len() == FACTS_MAX {
            fields.error(
                &shown,
                format!("use at most {FACTS_MAX} facts, with names of 1 to {NAME_CHARS_MAX} characters"),
            );
            break;
        }
        facts.extend(fields.read(&name, || "a whole number from 0".into(), whole).map(|value| (shown, value)));
    }
    facts
}

fn message(fields: &mut Fields, turn_id: Option<String>) -> Message {
    let role = fields.required("role", name).to_lowercase();
    let streaming = fields.flag("streaming").unwrap_or(false);
    Message {
        id: fields.required("message_id", Fields::id),
        reply: (role == "assistant" && !streaming)
            .then(|| fields.content("content"))
            .flatten()
            .map(|text| reply(&text)),
        content: fields.json("content").map(Into::into),
        metadata: fields.json("metadata").map(Into::into),
        role,
        streaming,
        turn_id,
    }
}

/// A valid event made of two objects' fields.
#[cfg(test)]
pub fn parsed(mut json: serde_json::Value, more: serde_json::Value) -> Event {
    more.as_object().unwrap().iter().for_each(|(name, value)| json[name] = value.clone());
    let reading = Reading { secrets: &Default::default(), now_ms: i64::MAX / 2 };
    let (event, remarks) = event(&serde_json::value::to_raw_value(&json).unwrap(), reading);
    event.unwrap_or_else(|| panic!("{json}: {remarks:?}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::json;
    use super::*;
    use crate::base::secrets::Secrets;

    fn remarks(json: &str) -> Remarks {
        let reading = Reading { secrets: &Secrets::default(), now_ms: 1_800_000_000_000 };
        let json = format!(r#"{{"conversation_id": "c", "turn_id": "t", {json}}}"#);
        event(serde_json::from_str(&json).unwrap(), reading).1
    }

    #[test]
    fn an_error_names_the_field_and_what_is_accepted() {
        for (json, field, words) in [
            (r#""at": 1"#, "type", "lease.started"),
            (r#""type": "lease.paused", "state": "running""#, "state", "paused, queued"),
            (r#""type": "lease.recovered", "waits": [{"kind": "review"}, {}]"#, "waits[1].kind", "approval"),
            (r#""type": "lease.ended", "at": 5, "started_at": 6"#, "started_at", "later"),
            (r#""type": "lease.started", "task_id": "a\u0000b""#, "task_id", "control character"),
            (r#""type": "lease.started", "task_id": 1.5"#, "task_id", "integer"),
            (r#""type": "lease.started", "at": 1, "at": 2"#, "at", "twice"),
            (r#""type": "tool.finished", "tool": "x", "ok": "maybe""#, "ok", "true or false"),
            (r#""type": "turn.metadata", "kind": "facts", "facts": {"n": 0.5}"#, "facts.n", "whole number"),
        ] {
            let errors = remarks(json).errors;
            assert!(errors.len() == 1 && errors[0].0 == field && errors[0].1.contains(words), "{json}: {errors:?}");
        }
    }

    #[test]
    fn unknown_fields_are_warned_of_at_any_depth() {
        let remarks = remarks(r#""type": "round", "naration": "x", "tool_calls": [{"name": "a", "gate": true}]"#);
        let warnings = ["unknown field tool_calls[0].gate was ignored", "unknown field naration was ignored"];
        assert_eq!(remarks, Remarks { errors: vec![], warnings: warnings.map(String::from).into() });
    }

    proptest! {
        #![proptest_config(crate::domain::seeded(1000))]

        #[test]
        fn any_body_gives_an_event_or_an_error(
            kind in prop::sample::select(EventType::ALL),
            members in prop::collection::vec((
                "at|kind|state|text|facts|waits|tool|path|content|role|message_id|tool_calls|result|title|ttl_seconds",
                r#"null|true|-?[0-9]{1,20}(\.5|e400)?|"(\\ud83d|\\u0000|\\\\|\\"|[a-zé./ ]){0,6}"|"facts"|\[(\{\}|1)?\]|\{"\\udc00":1\}"#,
            ), 0..6),
            noise in prop::collection::vec(any::<u8>(), 0..24),
        ) {
            let members: String = members.iter().map(|(name, value)| format!(r#","{name}":{value}"#)).collect();
            let body = format!(r#"{{"type":"{}","conversation_id":1,"turn_id":2{members}}}"#, kind.as_str());
            let reading = Reading { secrets: &Secrets::default(), now_ms: 1_800_000_000_000 };
            for text in [body.as_bytes(), &noise].into_iter().filter_map(|bytes| json::decode(bytes).ok()) {
                for value in json::values(&text).unwrap_or_default() {
                    let (event, remarks) = event(value, reading);
                    prop_assert_eq!(event.is_some(), remarks.errors.is_empty());
                }
            }
        }
    }
}
