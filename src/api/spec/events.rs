//! Describes native events. Their fields come from the types that read them; this adds meanings and examples.

use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use crate::base::named::Named;
use crate::domain::event::EventType;
use crate::wire::event::{self, PartSource};

pub fn reference(schema: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{schema}")})
}

/// Gathers the fields of an event's parts into one flat object.
#[derive(Default)]
struct Gathered {
    required: Vec<Value>,
    properties: Map<String, Value>,
    /// The schemas that those fields refer to.
    referred: Map<String, Value>,
}

impl PartSource for Gathered {
    fn part<T: ToSchema + Default>(&mut self) -> T {
        let part = json!(T::schema());
        self.required.extend(part["required"].as_array().cloned().unwrap_or_default());
        self.properties.extend(part["properties"].as_object().cloned().unwrap_or_default());
        let mut referred = Vec::new();
        T::schemas(&mut referred);
        self.referred.extend(referred.into_iter().map(|(name, schema)| (name, json!(schema))));
        T::default()
    }
}

impl Gathered {
    fn add_to(self, spec: &mut Value, name: &str, description: &str) {
        let schemas = &mut spec["components"]["schemas"];
        for (name, schema) in self.referred {
            schemas[name] = schema;
        }
        schemas[name] = json!({"type": "object", "description": description, "required": self.required, "properties": self.properties});
    }
}

pub fn describe(spec: &mut Value) {
    let mut mapping = Map::new();
    let mut each_event = Vec::new();
    for kind in EventType::known() {
        let name = format!("{kind:?}Event");
        let mut gathered = Gathered { required: vec!["type".into()], ..Gathered::default() };
        gathered.properties.insert("type".into(), json!({"type": "string", "enum": [kind.as_str()]}));
        event::parts(kind, &mut gathered);
        if kind == EventType::UsageRecorded {
            gathered.required.push("event_id".into());
        }
        gathered.add_to(spec, &name, meaning(kind));
        mapping.insert(kind.as_str().into(), reference(&name)["$ref"].take());
        each_event.push(reference(&name));
    }
    spec["components"]["schemas"]["Event"] = json!({
        "description": "Null means absent, and listed values match in any letter case.",
        "oneOf": each_event,
        "discriminator": {"propertyName": "type", "mapping": mapping},
    });
    let one_or_many = json!({"oneOf": [reference("Event"), {"type": "array", "items": reference("Event")}]});
    let examples: Value = yaml_serde::from_str(include_str!("events.yaml")).expect("the examples are valid YAML");
    spec["paths"]["/v1/events"]["post"]["requestBody"] = body(json!({"schema": one_or_many, "examples": examples}));

    let mut gathered = Gathered::default();
    event::metadata_parts(Default::default(), Default::default(), &mut gathered);
    gathered.add_to(spec, "Metadata", meaning(EventType::TurnMetadata));
    let example = json!({"kind": "outcome", "text": "Put the VAT line back in the export"});
    spec["paths"]["/v1/conversations/{conversation_id}/turns/{turn_id}/metadata"]["post"]["requestBody"] =
        body(json!({"schema": reference("Metadata"), "example": example}));
}

fn body(content: Value) -> Value {
    json!({"required": true, "content": {"application/json": content}})
}

fn meaning(kind: EventType) -> &'static str {
    match kind {
        EventType::LeaseStarted => "A turn begins.",
        EventType::LeasePaused => "The clock stops.",
        EventType::LeaseResumed => "A paused or queued turn runs.",
        EventType::LeaseRenewed => "The host is alive, which banks the time so far.",
        EventType::LeaseRecovered => "The host came back. The running time since its last event is lost.",
        EventType::LeaseEnded => "A turn ends, and its waits close.",
        EventType::QuestionAsked | EventType::ApprovalRequested | EventType::ReviewRequested => {
            "A wait opens, and the clock stops."
        }
        EventType::QuestionResolved | EventType::ApprovalResolved | EventType::ReviewResolved => "A wait closes.",
        EventType::Round => "The model has answered with tool calls.",
        EventType::ToolFinished => "A tool call ended.",
        EventType::TurnMetadata => "The host posts a finished line, facts or an outcome.",
        EventType::UsageRecorded => "Adds tokens and cost to a turn, also to one that has ended.",
        EventType::MessageSaved => "Stores a message whole.",
        EventType::ConversationUpdated => "Changes the conversation itself. A field that is left out stays as it is.",
        EventType::SessionEnded => "Stores a summary of the session, and expires its live leases.",
    }
}
