//! Holds the spec, its examples and the API's manual pages to what the service does.

use std::path::Path;

use serde_json::{Value, json};

use super::support::{AUTH, Example, TestApp};
use crate::api;

/// With `UPDATE_SPEC` set, writes the file instead.
fn assert_file(name: &str, make: impl FnOnce(&str) -> String) {
    let path = Path::new(&std::env::var("CARGO_MANIFEST_DIR").unwrap()).join(name);
    let committed = std::fs::read_to_string(&path).unwrap();
    let expected = make(&committed);
    if std::env::var_os("UPDATE_SPEC").is_some() {
        return std::fs::write(path, expected).unwrap();
    }
    let difference = committed.lines().zip(expected.lines()).find(|(committed, expected)| committed != expected);
    assert!(committed == expected, "{name} is out of date at {difference:?}; run: UPDATE_SPEC=1 cargo test spec");
}

/// Replaces the part of a page that is marked as generated.
fn with_generated(page: &str, generated: &str) -> String {
    const START: &str = "<!-- generated: UPDATE_SPEC=1 cargo test spec -->\n";
    const END: &str = "<!-- end of generated -->";
    let (before, rest) = page.split_once(START).unwrap();
    let (_, after) = rest.split_once(END).unwrap();
    format!("{before}{START}\n{generated}\n{END}{after}")
}

#[tokio::test]
async fn the_committed_spec_is_the_one_that_is_served() {
    let served = TestApp::start().await.request("GET", "/openapi.yaml").send().await;
    assert_file("openapi.yaml", |_| served.text().to_owned());
}

#[test]
fn every_reference_in_the_spec_leads_somewhere() {
    let text = api::spec().to_string();
    for rest in text.split("\"$ref\":\"#").skip(1) {
        let (pointer, _) = rest.split_once('"').unwrap();
        assert!(api::spec().pointer(pointer).is_some(), "{pointer}");
    }
}

#[tokio::test]
async fn the_examples_work_when_they_are_pasted_in_order() {
    let app = TestApp::with(AUTH).await;
    for example in Example::all() {
        let example = example.completed(&app).await;
        app.move_clock(1.0);
        if example.is_endless() {
            example.request(&app).stream().await;
            continue;
        }
        let reply = example.request(&app).send().await;
        // A job's id cannot be known beforehand, and with no model there is none to retry.
        if example.path.contains("JOB_ID") && reply.status == 404 {
            continue;
        }
        assert!((200..300).contains(&reply.status), "{example:?}: {reply:?}");
        let is_clean = !reply.text().contains("\"ignored\"") && !reply.text().contains("\"warnings\"");
        assert!(is_clean || example.path.starts_with("/openapi"), "{example:?}: {reply:?}");
    }
}

#[test]
fn every_type_of_event_has_an_example() {
    let examples = api::spec()["paths"]["/v1/events"]["post"]["requestBody"].to_string();
    for kind in api::spec()["components"]["schemas"]["Event"]["discriminator"]["mapping"].as_object().unwrap().keys() {
        assert!(examples.contains(&format!("\"{kind}\"")), "{kind}");
    }
}

#[tokio::test]
async fn the_manual_shows_a_whole_row() {
    let app = TestApp::start().await;
    let about_c1 = |example: &Example| example.path == "/v1/events?" && example.body.contains("\"c1\"");
    for example in Example::all().into_iter().filter(about_c1) {
        example.request(&app).send().await.ok();
        app.move_clock(2.0);
    }
    let row = app.get("/v1/conversations/c1?reader=u1").await;
    let members: Vec<String> =
        row.as_object().unwrap().iter().map(|(name, value)| format!("  \"{name}\": {}", spaced(value))).collect();
    assert_file("docs/api.md", |page| {
        with_generated(page, &format!("```json\n{{\n{}\n}}\n```\n", members.join(",\n")))
    });
}

/// JSON on one line, with room to breathe.
fn spaced(value: &Value) -> String {
    let pretty = serde_json::to_string_pretty(value).unwrap();
    let lines: Vec<&str> = pretty.lines().map(str::trim).collect();
    lines.concat().replace(",\"", ", \"")
}

/// Fields that many types share are listed once.
const SHARED_FIELDS: [(&str, &[&str]); 3] = [
    ("Every event", &["conversation_id", "at", "event_id"]),
    ("Every event of a turn", &["turn_id", "attempt", "agent"]),
    (
        "`lease.started`, `lease.ended` and `turn.metadata`",
        &["origin", "request", "project_id", "user_id", "task_id", "cwd", "ttl_seconds"],
    ),
];

#[test]
fn the_manual_lists_every_field_of_every_event() {
    let spec = api::spec();
    let start = &spec["components"]["schemas"]["LeaseStartedEvent"];
    let mut sections = Vec::new();
    for (heading, names) in SHARED_FIELDS {
        sections.push(format!("### {heading}\n{}", field_table(start, names)));
    }
    for (kind, reference) in spec["components"]["schemas"]["Event"]["discriminator"]["mapping"].as_object().unwrap() {
        let schema = spec.pointer(reference.as_str().unwrap().trim_start_matches('#')).unwrap();
        let mut own = Vec::new();
        for (name, field) in schema["properties"].as_object().unwrap() {
            let is_shared = SHARED_FIELDS.iter().any(|(_, names)| names.contains(&name.as_str()));
            let is_unused = name == "turn_id" && kind != "message.saved";
            if name != "type" && !is_unused && !(is_shared && start["properties"][name] == *field) {
                own.push(name.as_str());
            }
        }
        let meaning = schema["description"].as_str().unwrap();
        sections.push(format!("### `{kind}`\n\n{meaning}\n{}", field_table(schema, &own)));
    }
    assert_file("docs/events.md", |page| with_generated(page, &sections.join("\n")));
}

fn field_table(schema: &Value, names: &[&str]) -> String {
    if names.is_empty() {
        return String::new();
    }
    let mut table = "\n| field | value | meaning |\n| --- | --- | --- |\n".to_owned();
    for name in names {
        let field = &schema["properties"][name];
        // An optional field is one of null and its own schema.
        let variants = field["oneOf"].as_array().into_iter().flatten();
        let own = variants.into_iter().find(|variant| variant["type"] != "null").unwrap_or(field);
        let meaning = field["description"].as_str().or(own["description"].as_str()).unwrap().replace('\n', " ");
        let required = if schema["required"].as_array().unwrap().contains(&json!(name)) { ", required" } else { "" };
        table += &format!("| `{name}` | {}{required} | {meaning} |\n", kind_of_value(own));
    }
    table
}

fn kind_of_value(schema: &Value) -> String {
    let referred = schema["$ref"].as_str().and_then(|reference| api::spec().pointer(reference.trim_start_matches('#')));
    if let Some(words) = referred.unwrap_or(schema)["enum"].as_array() {
        return words.iter().map(|word| format!("`{}`", word.as_str().unwrap())).collect::<Vec<_>>().join(", ");
    }
    let name = schema["$ref"].as_str().or(schema["type"].as_str()).or(schema["type"][0].as_str());
    let kind = match name {
        Some("#/components/schemas/Id") => "id",
        Some("#/components/schemas/At") => "time",
        Some("boolean") => "true or false",
        Some("array") => "list",
        Some(other) => other,
        None => "any JSON",
    };
    kind.to_owned()
}
