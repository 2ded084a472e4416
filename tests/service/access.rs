//! Tokens, and what each may see.

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Database, Server, Stream, event, expect, output};

const AUTH: &str = "[auth]\njwt_secret = 'a-signing-key-0123456789'\n\
    [[auth.tokens]]\ntoken = 'admin-token'\nscopes = ['admin']\n\
    [[auth.tokens]]\ntoken = 'shop-admin-token'\nscopes = ['admin']\nprojects = ['shop']\n";

/// Each method and path that the spec lists under `/v1`.
fn operations(server: &Server) -> Vec<(Method, String)> {
    let spec = server.get("/openapi.json");
    let paths = spec["paths"].as_object().unwrap().iter().filter(|(path, _)| path.starts_with("/v1"));
    let methods = |(path, item): (&String, &Value)| -> Vec<_> {
        item.as_object().unwrap().keys().map(|method| (method.to_uppercase().parse().unwrap(), path.clone())).collect()
    };
    paths.flat_map(methods).collect()
}

fn viewer(server: &Server, arguments: &[&str]) -> Option<String> {
    let (made, token) = output(server.command().args(["token", "viewer"]).args(arguments));
    made.then(|| token.trim().into())
}

#[test]
fn no_route_in_the_spec_answers_without_a_token() {
    let server = Server::start(AUTH);
    let operations = operations(&server);
    assert!(operations.len() >= 20);
    for (method, path) in operations {
        let path = path.replace(['{', '}'], "");
        server.call(method.clone(), &path, "[]").refused(401);
        server.call(method, &format!("{path}?access_token=admin-token"), "[]").refused(401);
    }
}

#[test]
fn no_route_in_the_spec_shows_another_projects_data() {
    Database::each(|database| {
        let unreachable = "[jobs]\nmax_attempts = 1\n[models.default]\nmodel = 'm'\nbase_url = 'http://127.0.0.1:1'\n";
        let mut server = Server::start(&format!("{database}{AUTH}{unreachable}"));
        server.token = Some("admin-token".into());
        let about = json!({"project_id": "bank", "task_id": "HIDDEN", "request": "HIDDEN", "answer": "HIDDEN", "started_at": 1});
        server.send(json!([
            event("lease.ended", "bank-1", 1, about),
            event("round", "bank-1", 0, json!({"narration": "HIDDEN"})),
            event("message.saved", "bank-1", 1, json!({"message_id": "m", "role": "user", "content": "HIDDEN"})),
            event("session.ended", "bank-1", 2, json!({})),
        ]));
        let job = server.eventually("/v1/jobs?status=failed", json!({"items": [{}, {}]}))["items"][0]["id"].take();
        let summary = server.get("/v1/summaries")["items"][0]["id"].take();

        server.token = Some("shop-admin-token".into());
        for (method, path) in operations(&server).into_iter().filter(|(_, path)| path != "/v1/stream") {
            let ids = [
                ("conversation", "bank-1"),
                ("turn", "t1"),
                ("job", job.as_str().unwrap()),
                ("summary", summary.as_str().unwrap()),
            ];
            let filled = ids.iter().fold(path.clone(), |path, (name, id)| path.replace(&format!("{{{name}_id}}"), id));
            for query in
                ["", "project_id=bank", "conversation_id=bank-1", "q=hidden", "task_id=HIDDEN", "detail_id=bank-1"]
            {
                let reply = server.call(
                    method.clone(),
                    &format!("{filled}?{query}"),
                    r#"{"kind": "outcome", "text": "Mine now"}"#,
                );
                let leaks = reply.text.contains("HIDDEN")
                    || reply.status < 300 && (path.contains('{') || reply.text.contains("bank-1"));
                assert!(!leaks, "{method} {filled}?{query}: {}", reply.text);
            }
        }
    });
}

#[test]
fn a_viewer_gets_their_own_share_of_a_project_and_loses_what_moves_away() {
    Database::each(|database| {
        let mut server = Server::start(&format!("{database}{AUTH}"));
        let (admin, viewer) = (Some("admin-token".to_owned()), viewer(&server, &["--user", "u1"]));
        server.token = admin.clone();
        for (id, user, seconds) in [("c1", "u1", 2), ("c2", "u2", 5)] {
            server.send(event("lease.started", id, 0, json!({"project_id": "shop", "user_id": user, "task_id": user})));
            server
                .send(json!([event("lease.ended", id, seconds, json!({})), event("session.ended", id, 9, json!({}))]));
        }
        server.token = viewer.clone();
        expect(
            &server.get("/v1/durations?project_id=shop"),
            json!({"timing": {"duration_ms": 2000}, "tasks": [{"task_id": "u1"}]}),
        );
        let mut stream = Stream::open(&server, "project_id=shop").unwrap();
        server.token = admin;
        server.send(event("conversation.updated", "c1", 9, json!({"user_id": "u2"})));
        let seen = stream.until("durations", json!({"timing": {"duration_ms": 0}, "tasks": []}));
        assert_eq!(seen[0], ("conversation.deleted".into(), json!({"id": "c1"})));
        server.token = viewer;
        expect(&server.get("/v1/summaries"), json!({"items": []}));
    });
}

#[test]
fn a_stream_closes_when_its_token_expires() {
    let server = Server::start(AUTH);
    let open = |_| {
        Stream::open(
            &server,
            &format!("access_token={}", viewer(&server, &["--project", "shop", "--valid-for", "3s"])?),
        )
    };
    assert_eq!((0..5).find_map(open).unwrap().count(), 0);
}

#[test]
fn a_made_token_works_once_it_is_in_the_settings_and_stays_out_of_the_log() {
    let mut server = Server::prepare("[log]\nformat = 'json'\nlevel = 'trace'\n");
    let (_, entry) = output(server.command().args(["token", "access", "--name", "it's \"mine\"", "--project", "shop"]));
    let settings = std::fs::read_to_string(server.path("turnline.toml")).unwrap();
    std::fs::write(server.path("turnline.toml"), settings + &entry).unwrap();
    server.launch();
    let token = entry.split('"').find(|part| part.starts_with("tl_")).unwrap();
    server.token = Some(token.into());
    server.send(event("lease.started", "c1", 0, json!({"request": format!("Use {token}")})));
    server
        .call(
            Method::POST,
            "/v1/events",
            &event("message.saved", "c1", 0, json!({"role": {"body": "BODY"}})).to_string(),
        )
        .refused(422);
    expect(&server.get("/v1/conversations/c1"), json!({"project_id": "shop", "request": "Use [secret]"}));
    let log = server.log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|line| line["code"] == "invalid_event" && line["request_id"].is_string()), "{log}");
    assert!(!log.contains(token) && !log.contains("BODY"), "{log}");
}
