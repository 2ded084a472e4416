//! Replies as callers see them. Snapshots make any change to their shape show up in review.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Database, Server, event, expect, whole_turn};

fn without_read_times(mut reply: Value) -> Value {
    match &mut reply {
        Value::Array(items) => items.iter_mut().for_each(|item| *item = without_read_times(item.take())),
        Value::Object(fields) => {
            fields.retain(|name, _| name != "as_of");
            fields.values_mut().for_each(|field| *field = without_read_times(field.take()));
        }
        _ => {}
    }
    reply
}

#[test]
fn a_finished_turn_reads_the_same_on_both_databases() {
    Database::each(|database| {
        let server = Server::start(database);
        server.send(whole_turn("c1", "t1", 0).into());
        server.send(event(
            "message.saved",
            "c1",
            13,
            json!({"message_id": "m", "role": "user", "content": {"b": 1, "a": [2]}}),
        ));
        let tails = ["?locale=hu", "/turns/t1", "/turns/t1/headlines", "/messages"];
        let paths = tails
            .map(|tail| format!("/v1/conversations/c1{tail}"))
            .into_iter()
            .chain(["/v1/durations?project_id=shop".into()]);
        let replies: Value = paths.map(|path| (path.clone(), without_read_times(server.get(&path)))).collect();
        insta::allow_duplicates! { insta::assert_json_snapshot!("finished_turn", replies) };
    });
}

#[test]
fn refusals_name_their_cause() {
    let server = Server::start("");
    let invalid = json!([event("lease.started", "c1", 0, json!({})), {"type": "lease.ended", "conversation_id": "..", "state": "gone"}]);
    let refusals = [
        (Method::POST, "/v1/events", invalid.to_string(), 422),
        (Method::POST, "/v1/events", "{}\n{\"type\": ".into(), 400),
        (Method::POST, "/v1/hooks/codex", r#"{"hook_event_name": "Stop"}"#.into(), 422),
        (Method::GET, "/v1/conversations?limit=501", String::new(), 400),
        (Method::GET, "/v1/conversations?project_id=a%00b", String::new(), 400),
        (Method::GET, "/v1/conversations/%FF", String::new(), 400),
        (Method::GET, "/v1/conversations/c1", String::new(), 404),
        (Method::GET, "/v1/stream?cursor=nonsense", String::new(), 400),
        (Method::PUT, "/v1/events", String::new(), 405),
    ];
    let problems = refusals.map(|(method, path, body, status)| server.call(method, path, &body).refused(status));
    insta::assert_json_snapshot!("refusals", problems);
}

#[test]
fn every_list_pages_to_its_end_in_the_order_of_one_page() {
    Database::each(|database| {
        let server = Server::start(database);
        let ends = [None, Some("failed"), Some("finished"), Some("interrupted")];
        for number in 0..24_i64 {
            let (id, origin) = (format!("c{number}"), ["web", "hook", "trigger"][number as usize % 3]);
            let mut events = vec![event(
                "lease.started",
                &id,
                number / 3,
                json!({"origin": origin, "project_id": "p", "task_id": number}),
            )];
            events.extend((number % 8 == 0).then(|| event("question.asked", &id, 40 - number, json!({}))));
            events.extend(ends[number as usize % 4].map(|state| event("lease.ended", &id, 9, json!({"state": state}))));
            events.extend((number % 5 == 1).then(|| event("conversation.updated", &id, 9, json!({"archived": true}))));
            events.extend(whole_turn("long", &format!("t{number}"), number / 2));
            events.push(event("message.saved", "long", number / 2, json!({"message_id": number, "role": "user"})));
            events.push(event("session.ended", "long", 99, json!({})));
            server.send(events.into());
        }
        for (path, key, count) in [
            ("conversations?archived=any", "id", 25),
            ("conversations?sort=attention&archived=any", "id", 25),
            ("conversations?sort=attention&state=waiting,failed,running&project_id=p", "id", 9),
            ("conversations?origin=hook,trigger&state=failed,finished&archived=any", "id", 8),
            ("conversations/long/turns?", "turn_id", 24),
            ("conversations/long/messages?", "message_id", 24),
            ("summaries?q=export", "id", 24),
        ] {
            let keys = |limit| {
                server
                    .all(&format!("/v1/{path}&limit={limit}"))
                    .iter()
                    .map(|item| item[key].clone())
                    .collect::<Vec<_>>()
            };
            assert_eq!((keys(2), keys(500).len()), (keys(500), count), "{path}");
        }
        expect(&server.get("/v1/conversations?sort=attention&limit=2")["items"], json!([{"id": "c8"}, {"id": "c0"}]));
        let first = server.get("/v1/durations?project_id=p&limit=20");
        let rest = server.get(&format!("/v1/durations?project_id=p&cursor={}", first["next_cursor"].as_str().unwrap()));
        expect(
            &rest,
            json!({"timing": {"running_count": 3}, "tasks": [{}, {}, {}, {"task_id": "9"}], "next_cursor": null}),
        );
    });
}

#[test]
fn the_readmes_example_ends_in_a_finished_row() {
    let server = Server::start("");
    let readme = include_str!("../../README.md");
    let example =
        readme.split("```sh\n").filter_map(|block| block.split("```").next()).find(|block| block.starts_with("curl"));
    let script = example.unwrap().replace("127.0.0.1:7411", server.address());
    let output = std::process::Command::new("sh").args(["-ec", &script]).env("no_proxy", "*").output().unwrap();
    let row = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().last().unwrap().unwrap();
    expect(
        &row,
        json!({"state": "finished", "outcome_status": "published", "meta": "±1 file", "timing": {"display": "15s"}}),
    );
}
