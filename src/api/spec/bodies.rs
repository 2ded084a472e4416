//! Describes the request bodies. They are read by hand for the sake of their errors, so a test ties the two together.

use serde_json::{Map, Value, json};

use crate::domain::event::{Ending, EventType, Lease, LeaseKind, MetadataKind, Provenance, WaitKind};
use crate::domain::input::events::{FACT_VALUE_MAX, TTL_SECONDS_MAX};
use crate::domain::input::fields::{ID_CHARS_MAX, ID_RULE};
use crate::domain::listed::Listed;

type Field = (&'static str, Value);

fn reference(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn named(schema: &str, description: &str, example: impl Into<Value>) -> Value {
    json!({"$ref": reference(schema)["$ref"], "description": description, "examples": [example.into()]})
}

fn text(description: &str, example: &str) -> Value {
    json!({"type": "string", "description": description, "examples": [example]})
}

fn flag(description: &str, default: bool) -> Value {
    json!({"type": "boolean", "description": description, "examples": [default]})
}

fn word<T: Listed>(values: &[T], description: &str) -> Value {
    let words: Vec<_> = values.iter().map(|value| value.as_str()).collect();
    json!({"type": "string", "enum": words, "description": description, "examples": [words[0]]})
}

fn object(description: &str, required: &[&str], fields: Vec<Field>) -> Value {
    let properties: Map<String, Value> = fields.into_iter().map(|(name, schema)| (name.into(), schema)).collect();
    json!({"type": "object", "description": description, "required": required, "properties": properties})
}

fn list(item: Value, description: &str, example: Value) -> Value {
    json!({"type": "array", "items": item, "description": description, "examples": [[example]]})
}

fn agent() -> Field {
    ("agent", text("A subagent's role. Its work is reported under its parent's turn.", "explore"))
}

fn dated() -> Vec<Field> {
    vec![
        ("at", named("At", "When it happened. Without it, the time of receipt.", "2026-03-04T10:00:09Z")),
        ("event_id", named("Id", "A repeat within the conversation is ignored.", "e1")),
    ]
}

fn about() -> Vec<Field> {
    let origins = "web (the default), hook; unattended: scheduled, trigger, goal_tick, pr_review; quiet: cli, tui, \
        messaging, shadow. Any other word is kept and acts like web.";
    let ttl = "Replaces `running_ttl_seconds` for this turn; 0 turns expiry off.";
    vec![
        ("origin", text(origins, "web")),
        ("request", text("What the person asked.", "Why is the VAT line missing?")),
        ("project_id", named("Id", "The first to arrive stays with the conversation.", "shop")),
        ("user_id", named("Id", "The first to arrive stays with the conversation.", "u1")),
        ("task_id", named("Id", "Groups turns within a total.", "nightly-export")),
        ("cwd", text("What relative paths are relative to.", "/srv/shop")),
        (
            "ttl_seconds",
            json!({"type": "number", "minimum": 0, "maximum": TTL_SECONDS_MAX, "description": ttl, "examples": [60]}),
        ),
    ]
}

fn wait() -> Vec<Field> {
    vec![
        ("wait_id", named("Id", "Waits of one kind with no id count as one.", "w1")),
        ("text", text("Pins the row's line.", "Run the migration?")),
    ]
}

fn metadata() -> Vec<Field> {
    let count = json!({"type": "integer", "minimum": 0, "maximum": FACT_VALUE_MAX as i64});
    let facts = "For facts. `files_changed` replaces the counted figure.";
    let payload = vec![
        ("kind", word(MetadataKind::ALL, "Which payload this is.")),
        ("text", text("Required for an activity or an outcome. Shown as it is, on one line.", "Reading the parser")),
        ("provenance", word(Provenance::ALL, "Where an activity came from. An outcome's is always workflow.")),
        ("pinned", flag("Holds an activity in place until the next one or the end.", false)),
        ("facts", json!({"type": "object", "additionalProperties": count, "description": facts})),
        agent(),
    ];
    [payload, about()].concat()
}

/// What it means, the fields it requires beyond the common ones, and its own fields.
fn describe(kind: EventType) -> (&'static str, &'static [&'static str], Vec<Field>) {
    use EventType::*;
    let lease_kind = || vec![("kind", word(LeaseKind::ALL, "Only a reply has a clock and shows on the row."))];
    match kind {
        LeaseStarted => (
            "A turn begins.",
            &[],
            [vec![("state", word(Lease::ALL, "How it begins."))], lease_kind(), about()].concat(),
        ),
        LeasePaused => ("The clock stops.", &[], vec![("state", word(&[Lease::Paused, Lease::Queued], "Why."))]),
        LeaseResumed => ("A paused or queued turn runs.", &[], vec![]),
        LeaseRenewed => ("The host is alive, which banks the time so far.", &[], vec![]),
        LeaseRecovered => {
            let item =
                object("An open wait.", &["kind"], [vec![("kind", word(WaitKind::ALL, "Its kind."))], wait()].concat());
            let waits = list(item, "Replaces the open waits.", json!({"kind": "approval", "wait_id": "w1"}));
            ("The host came back. Running time since its last event is lost.", &[], vec![("waits", waits)])
        }
        LeaseEnded => {
            let own = vec![
                ("state", word(Ending::ALL, "How it ended.")),
                (
                    "answer",
                    text("The reply, from which the outcome is written.", "The filter dropped zero-rated items."),
                ),
                (
                    "result",
                    text("The handler's own outcome line, which saves the model call.", "Exported 312 invoices"),
                ),
                ("error", text("Kept on the turn.", "Exit status 1")),
                ("short_circuited", flag("The host answered without the agent, so there is no outcome.", false)),
                (
                    "started_at",
                    named("At", "Vouches for the whole turn, so one call can report a run.", "2026-03-04T10:00:00Z"),
                ),
            ];
            ("A turn ends, and its waits close.", &[], [own, lease_kind(), about()].concat())
        }
        QuestionAsked | ApprovalRequested | ReviewRequested => ("A wait opens, and the clock stops.", &[], wait()),
        QuestionResolved | ApprovalResolved | ReviewResolved => {
            ("A wait closes.", &[], vec![("wait_id", named("Id", "Without it, every wait of this kind closes.", "w1"))])
        }
        Round => {
            let gated = flag("The call needs approval.", false);
            let reason = text("The first gated call's is the headline of a round with no narration.", "Run the tests");
            let call = object(
                "A tool call.",
                &[],
                vec![("name", text("The tool.", "shell")), ("gated", gated), ("reason", reason)],
            );
            let calls = list(
                call,
                "With an empty list the round is ignored.",
                json!({"name": "shell", "gated": true, "reason": "Push"}),
            );
            let narration = text("The headline. Over 80 characters, the model rewrites it.", "Reading the parser");
            ("A model round that calls tools.", &[], vec![("narration", narration), agent(), ("tool_calls", calls)])
        }
        ToolFinished => {
            let fields = vec![
                ("tool", text("write_file and replace_in_file are writes.", "write_file")),
                ("ok", flag("Only a successful write counts.", true)),
                ("path", text("The file that it wrote.", "src/export.py")),
                ("is_write", flag("Makes any tool a write.", false)),
                agent(),
            ];
            ("A tool call ended.", &["tool"], fields)
        }
        TurnMetadata => ("A finished line, facts or an outcome.", &["kind"], metadata()),
        MessageSaved => {
            let fields = vec![
                ("message_id", named("Id", "Saving an id again replaces the message.", "m1")),
                ("role", text("A whole assistant message can be the turn's reply.", "user")),
                ("content", json!({"description": "Any JSON.", "examples": ["Why is the VAT line missing?"]})),
                ("metadata", json!({"description": "Any JSON.", "examples": [{}]})),
                ("streaming", flag("More is to come.", false)),
                ("turn_id", named("Id", "Without it, the newest turn.", "t1")),
            ];
            ("A message, kept whole.", &["message_id", "role"], fields)
        }
        ConversationUpdated => {
            let fields = vec![
                ("title", text("An empty string clears it.", "VAT export")),
                ("project_id", text("Moves the conversation and its time. An empty string clears it.", "shop")),
                ("user_id", text("An empty string clears it.", "u1")),
                ("archived", flag("Hides it from the default list.", false)),
                ("untimed_history", flag("It has turns from before timing began, so its total is incomplete.", false)),
            ];
            ("Changes the conversation itself.", &[], fields)
        }
        SessionEnded => (
            "Stores a summary, and expires live leases.",
            &[],
            vec![("reason", text("Accepted and not kept.", "logout"))],
        ),
    }
}

/// `lease.started` as `LeaseStartedEvent`.
fn schema_name(kind: EventType) -> String {
    format!("{kind:?}Event")
}

fn event(kind: EventType) -> Value {
    let (description, required, own) = describe(kind);
    let mut fields = vec![
        ("type", word(&[kind], "The event's type.")),
        ("conversation_id", named("Id", "Created on first use.", "c1")),
    ];
    if kind.needs_turn() {
        fields.push(("turn_id", named("Id", "A rerun is a new turn.", "t1")));
    }
    let required: Vec<&str> = fields.iter().map(|(name, _)| *name).chain(required.iter().copied()).collect();
    object(description, &required, [fields, own, dated()].concat())
}

pub fn schemas() -> Vec<(String, Value)> {
    let at = "RFC 3339 with an offset, or Unix seconds or milliseconds. At most 5 minutes ahead.";
    let events: Vec<_> = EventType::ALL.iter().map(|kind| reference(&schema_name(*kind))).collect();
    let shared = [
        (
            "Id",
            json!({"type": ["string", "integer"], "minLength": 1, "maxLength": ID_CHARS_MAX, "description": format!("An id: {ID_RULE}.")}),
        ),
        ("At", json!({"type": ["string", "number"], "description": at})),
        (
            "Event",
            json!({"description": "Null means absent, and listed values match in any letter case.", "oneOf": events}),
        ),
        ("Metadata", object("A finished line, facts or an outcome.", &["kind"], [metadata(), dated()].concat())),
    ];
    let events = EventType::ALL.iter().map(|kind| (schema_name(*kind), event(*kind)));
    shared.into_iter().map(|(name, schema)| (name.into(), schema)).chain(events).collect()
}

/// The request body of the route with this path, if it takes one.
pub fn request(path: &str) -> Option<Value> {
    let many = |item: Value| json!({"type": "array", "items": item});
    let (schema, example) = match path {
        "/v1/events" => (
            json!({"oneOf": [reference("Event"), many(reference("Event"))]}),
            json!([
                {"type": "lease.started", "conversation_id": "c1", "turn_id": "t1", "request": "Why is the VAT line missing?"},
                {"type": "lease.ended", "conversation_id": "c1", "turn_id": "t1", "answer": "The filter dropped zero-rated items."},
            ]),
        ),
        "/v1/ag-ui" => {
            let ids = ["threadId", "runId"].map(|name| (name, named("Id", "Required in RUN_STARTED.", "r1")));
            let fields = [vec![("type", text("The AG-UI event type.", "RUN_STARTED"))], ids.into()].concat();
            let run =
                ["RUN_STARTED", "RUN_FINISHED"].map(|kind| json!({"type": kind, "threadId": "c1", "runId": "r1"}));
            (many(object("An AG-UI event.", &["type"], fields)), json!(run))
        }
        _ if path.starts_with("/v1/hooks/") => {
            let fields = vec![
                ("session_id", named("Id", "The conversation.", "c1")),
                ("hook_event_name", text("The hook.", "Stop")),
            ];
            let example = json!({"session_id": "c1", "hook_event_name": "UserPromptSubmit", "prompt": "Fix the export", "cwd": "/srv/shop"});
            (object("The host's own payload.", &["session_id", "hook_event_name"], fields), example)
        }
        _ if path.ends_with("/metadata") => {
            (reference("Metadata"), json!({"kind": "outcome", "text": "Exported 312 invoices"}))
        }
        _ => return None,
    };
    Some(json!({"required": true, "content": {"application/json": {"schema": schema, "example": example}}}))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::secrets::Secrets;
    use crate::domain::input::events;
    use crate::domain::input::fields::{Reading, Remarks};

    #[test]
    fn every_described_field_is_read_and_every_required_one_is_missed() {
        let remarks = |fields: &Map<String, Value>| {
            let reading = Reading { secrets: &Secrets::default(), now_ms: 1_800_000_000_000 };
            events::event(&serde_json::value::to_raw_value(fields).unwrap(), reading).1
        };
        for schema in EventType::ALL.iter().map(|kind| event(*kind)) {
            let properties = schema["properties"].as_object().unwrap();
            let example: Map<_, _> =
                properties.iter().map(|(name, field)| (name.clone(), field["examples"][0].clone())).collect();
            assert_eq!(remarks(&example), Remarks::default(), "{example:?}");
            for name in schema["required"].as_array().unwrap().iter().filter_map(Value::as_str) {
                let mut lacking = example.clone();
                lacking.remove(name);
                assert_eq!(remarks(&lacking).errors[0].0, name);
            }
        }
    }
}
