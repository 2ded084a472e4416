//! The data over time: old files, backups, retention, and the move to PostgreSQL.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Database, Server, Stream, event, expect, output, run_sql, until, whole_turn};

/// Keeps the fixture's live turns live, and its failed job listed, however old they get.
const TIMELESS: &str = "[timing]\non_startup = 'keep'\nrunning_ttl_seconds = 0\nwaiting_ttl_seconds = 0\n\
    [session_summary]\nidle_seconds = 0\n[retention]\nfailed_job_days = 0\n";

const FORMATS: [&str; 2] = ["format-1", "format-2"];

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Every reply about the data, by path, without the figures that depend on when they are read.
fn everything(server: &Server) -> Value {
    fn still(value: &mut Value) {
        let ticking = [("running_count", ["duration_ms", "display"]), ("waiting_count", ["waiting_ms"; 2])];
        let ticking: Vec<_> = ticking
            .into_iter()
            .filter(|(count, _)| value[count].as_i64() > Some(0))
            .flat_map(|(_, names)| names)
            .collect();
        match value {
            Value::Array(items) => items.iter_mut().for_each(still),
            Value::Object(fields) => {
                fields.retain(|name, _| {
                    !["as_of", "stream_cursor"].iter().chain(&ticking).any(|dropped| name == dropped)
                });
                fields.values_mut().for_each(still);
            }
            _ => {}
        }
    }
    let fixed = [
        "conversations?archived=any",
        "conversations?q=export",
        "summaries",
        "summaries?q=export",
        "jobs",
        "usage",
        "durations?project_id=shop",
    ];
    let mut paths: Vec<String> = fixed.map(|path| format!("/v1/{path}")).into();
    for row in server.all("/v1/conversations?archived=any") {
        let base = format!("/v1/conversations/{}", row["id"].as_str().unwrap());
        for turn in server.all(&format!("{base}/turns?")) {
            paths.extend(
                ["", "/headlines"].map(|tail| format!("{base}/turns/{}{tail}", turn["turn_id"].as_str().unwrap())),
            );
        }
        paths.push(format!("{base}/messages"));
    }
    let mut replies: Value = paths.into_iter().map(|path| (path.clone(), server.get(&path))).collect();
    still(&mut replies);
    replies
}

/// Writes a new format's fixture: `FIXTURE=format-3 cargo test write_fixture -- --ignored`. Never rewrite an old one.
#[test]
#[ignore = "writes into the repository"]
fn write_fixture() {
    let name = std::env::var("FIXTURE").unwrap();
    let server = Server::start(&format!(
        "{TIMELESS}[jobs]\nmax_attempts = 1\n[models.default]\nmodel = 'm'\nbase_url = 'http://127.0.0.1:1'"
    ));
    server.call(Method::POST, "/v1/events", &std::fs::read_to_string(fixture("events.ndjson")).unwrap()).ok();
    server.call(Method::DELETE, "/v1/conversations/deleted", "").ok();
    for hook in ["UserPromptSubmit", "PreToolUse", "PermissionRequest"] {
        let call = json!({"session_id": "hooked", "hook_event_name": hook, "prompt": "Tidy up", "tool_name": "Bash", "tool_use_id": "u1"});
        server.call(Method::POST, "/v1/hooks/claude-code", &call.to_string()).ok();
    }
    until("the jobs to fail", || server.all("/v1/jobs?").iter().all(|job| job["status"] == "failed").then_some(()));
    assert!(output(server.command().arg("backup").arg(fixture(&format!("{name}.db")))).0);
    std::fs::write(fixture(&format!("{name}.json")), format!("{}\n", everything(&server))).unwrap();
}

/// Holds a server on a format's data to what the release that wrote it read, and goes on from where it stopped.
fn assert_whole(server: &Server, format: &str) {
    let replies = std::fs::read(fixture(&format!("{format}.json"))).unwrap();
    expect(&everything(server), serde_json::from_slice(&replies).unwrap());
    let results = server.send(json!([
        event("lease.renewed", "live", 99, json!({"event_id": "e1"})),
        event("question.resolved", "live", 4, json!({})),
        event("tool.finished", "live", 8, json!({"tool": "write_file", "path": "/srv/shop/a.py"})),
        event("lease.ended", "live", 10, json!({})),
    ]));
    expect(&results[0], json!({"reason": "duplicate"}));
    expect(
        &server.get("/v1/conversations/live"),
        json!({"meta": "±1 file", "timing": {"duration_ms": 9000, "waiting_ms": 1000}}),
    );
    let done =
        json!({"session_id": "hooked", "hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_use_id": "u1"});
    server.call(Method::POST, "/v1/hooks/claude-code", &done.to_string()).ok();
    expect(&server.get("/v1/conversations/hooked"), json!({"state": "running"}));
}

#[test]
fn a_database_of_every_format_opens_whole() {
    for format in FORMATS {
        let server = Server::prepare(TIMELESS);
        std::fs::copy(fixture(&format!("{format}.db")), server.path("turnline.db")).unwrap();
        server.launch();
        assert_whole(&server, format);
    }
}

#[test]
fn copy_moves_every_format_to_postgresql_and_refuses_a_target_in_use() {
    for format in FORMATS {
        let Some(database) = Database::postgres() else { return };
        let server = Server::prepare(&format!("{}{TIMELESS}", database.setting()));
        let source = std::fs::read(fixture(&format!("{format}.db"))).unwrap();
        std::fs::write(server.path("old.db"), &source).unwrap();
        let copy = |from| output(server.command().args(["copy", "--from", from, "--to", &database.url]));
        assert!(copy("missing.db").1.contains("no such file"));
        let (copied, said) = copy("old.db");
        assert!(copied && said.contains("totals match"), "{said}");
        assert!(std::fs::read(server.path("old.db")).unwrap() == source, "the source changed");
        assert!(copy("old.db").1.contains("not empty"));
        server.launch();
        assert_whole(&server, format);
    }
}

#[test]
fn a_database_from_a_newer_release_is_refused() {
    let Some(database) = Database::postgres() else { return };
    let server = Server::start(&database.setting());
    server.kill();
    database.execute("INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0)");
    for command in ["serve", "doctor"] {
        let (worked, said) = output(server.command().arg(command));
        assert!(!worked && said.contains("newer turnline"), "{said}");
    }
}

#[test]
fn a_damaged_conversation_keeps_neither_the_start_nor_the_others_expiry_from_happening() {
    let server = Server::start("");
    server.send(["a", "damaged", "z"].map(|id| event("lease.started", id, 0, json!({}))).into());
    server.kill();
    let damage = "UPDATE turns SET turn_json = 'not JSON' WHERE conversation_id = 'damaged'";
    run_sql(server.path("turnline.db").to_str().unwrap(), damage.into());
    server.launch();
    expect(&server.get("/v1/conversations?state=interrupted")["items"], json!([{"id": "z"}, {"id": "a"}]));
    assert!(server.log().contains(r#"conversation skipped conversation_id="damaged""#), "{}", server.log());
    server.call(Method::DELETE, "/v1/conversations/damaged", "").ok();
}

#[test]
fn a_backup_taken_under_load_opens_whole_and_resets_stream_clients() {
    let (server, restored) = (Server::start(""), Server::prepare(""));
    let (writing, stored) = (AtomicBool::new(true), AtomicUsize::new(0));
    let (before, cursor, backup) = thread::scope(|scope| {
        scope.spawn(|| {
            while writing.load(Relaxed) {
                server.send(whole_turn(&stored.load(Relaxed).to_string(), "t1", 0).into());
                stored.fetch_add(1, Relaxed);
            }
        });
        let before = until("some load", || Some(stored.load(Relaxed)).filter(|count| *count > 100));
        let cursor = server.get("/v1/conversations")["stream_cursor"].take();
        let backup = output(server.command().arg("backup").arg(restored.path("turnline.db")));
        writing.store(false, Relaxed);
        (before, cursor, backup)
    });
    assert!(backup.0, "{}", backup.1);
    assert!(output(server.command().arg("backup").arg(restored.path("turnline.db"))).1.contains("already exists"));
    restored.launch();
    let count = restored.all("/v1/conversations?q=export&state=finished&limit=500").len();
    assert!(count >= before && backup.1.contains(&format!("Copied {count} ")), "{count} after {}", backup.1);
    expect(
        &restored.get("/v1/durations?project_id=shop"),
        json!({"timing": {"duration_ms": count * 3000, "running_count": 0}}),
    );
    assert_eq!(
        Stream::open(&restored, &format!("cursor={}", cursor.as_str().unwrap())).unwrap().next().unwrap().0,
        "reset"
    );
}

#[test]
fn retention_keeps_counts_and_totals_and_gives_the_space_back() {
    Database::each(|database| {
        let server =
            Server::start(&format!("{database}[retention]\nmessage_days = 0.00001\nconversation_days = 0.00004"));
        let mut stream = Stream::open(&server, "").unwrap();
        let message = |id| {
            event("message.saved", id, 1, json!({"message_id": "m", "role": "user", "content": "x".repeat(4 << 20)}))
        };
        server.send(
            [
                whole_turn("old", "t1", 0),
                vec![message("old"), event("question.asked", "live", 0, json!({})), message("live")],
            ]
            .concat()
            .into(),
        );
        server.eventually("/v1/conversations/live/messages", json!({"items": [{"message_id": "m", "content": null}]}));
        stream.until("conversation.deleted", json!({"id": "old"}));
        expect(&server.get("/v1/conversations")["items"], json!([{"id": "live", "message_stats": {"count": 1}}]));
        let total =
            json!({"timing": {"duration_ms": 3000}, "tasks": [{"task_id": "export", "timing": {"duration_ms": 3000}}]});
        expect(&server.get("/v1/durations?project_id=shop"), total);
        let bytes =
            || ["turnline.db", "turnline.db-wal"].map(|name| server.path(name).metadata().map_or(0, |file| file.len()));
        until("the files to shrink", || (bytes().iter().sum::<u64>() < 1 << 20).then_some(()));
        expect(&server.send(event("lease.renewed", "old", 20, json!({}))), json!([{"status": "applied"}]));
    });
}
