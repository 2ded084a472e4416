//! A database that any release wrote opens whole. Each fixture is a SQLite file, and the replies that its release gave.

use std::net::TcpListener;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Database, Server, event, expect, output, run_sql, until};

/// Keeps a fixture's live turns live, and its failed job listed, however old they get.
const TIMELESS: &str = "[timing]\non_startup = 'keep'\nrunning_ttl_seconds = 0\nwaiting_ttl_seconds = 0\n\
    [session_summary]\nidle_seconds = 0\n[retention]\nfailed_job_days = 0\n";

const FORMATS: [&str; 3] = ["format-1", "format-2", "format-3"];

const LISTS: [&str; 11] = [
    "conversations?archived=any",
    "conversations?q=export",
    "conversations?tag=billing&unread=false&reader=u1&archived=any",
    "summaries",
    "summaries?q=export",
    "jobs",
    "usage",
    "durations?project_id=shop",
    "projects",
    "counts",
    "stats?from=2025-06-15&to=2025-06-15&task_id=export",
];

/// The fixtures' failed jobs may run again by themselves. They stay as they are while this model never answers.
struct SilentModel(TcpListener);

impl SilentModel {
    fn start() -> Self {
        Self(TcpListener::bind("127.0.0.1:0").unwrap())
    }

    fn settings(&self) -> String {
        format!("{TIMELESS}[models.default]\nmodel = 'm'\nbase_url = 'http://{}'", self.0.local_addr().unwrap())
    }
}

fn fixture(name: &str) -> String {
    format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// Removes the figures that depend on when they are read.
fn hold_still(value: &mut Value) {
    let mut moving = vec!["as_of", "stream_cursor"];
    if value["running_count"].as_i64() > Some(0) {
        moving.extend(["duration_ms", "display"]);
    }
    if value["waiting_count"].as_i64() > Some(0) {
        moving.push("waiting_ms");
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(hold_still),
        Value::Object(fields) => {
            fields.retain(|name, _| !moving.contains(&name.as_str()));
            fields.values_mut().for_each(hold_still);
        }
        _ => {}
    }
}

/// Every reply about the data, by path.
fn everything(server: &Server) -> Value {
    let mut paths = Vec::from(LISTS.map(|path| format!("/v1/{path}")));
    for row in server.all("/v1/conversations?archived=any") {
        let base = format!("/v1/conversations/{}", row["id"].as_str().unwrap());
        for turn in server.all(&format!("{base}/turns?")) {
            let turn_id = turn["turn_id"].as_str().unwrap();
            paths.extend([format!("{base}/turns/{turn_id}"), format!("{base}/turns/{turn_id}/headlines")]);
        }
        paths.push(format!("{base}/messages"));
    }
    let mut replies = json!({});
    for path in paths {
        replies[&path] = server.get(&path);
    }
    hold_still(&mut replies);
    replies
}

fn post_hook(server: &Server, name: &str) {
    let call = json!({
        "session_id": "hooked", "hook_event_name": name, "prompt": "Tidy up", "tool_name": "Bash", "tool_use_id": "u1",
    });
    server.call(Method::POST, "/v1/hooks/claude-code", &call.to_string()).ok();
}

/// Writes the fixture of a format that has none, in place of checking it. Add the format to [`FORMATS`], run the tests
/// with `WRITE_FIXTURE=1`, and commit both files.
fn write_fixture(format: &str) {
    let absent_model = "[jobs]\nmax_attempts = 1\n[models.default]\nmodel = 'm'\nbase_url = 'http://127.0.0.1:1'";
    let server = Server::start(&format!("{TIMELESS}{absent_model}"));
    server.call(Method::POST, "/v1/events", &std::fs::read_to_string(fixture("events.ndjson")).unwrap()).ok();
    server.call(Method::DELETE, "/v1/conversations/deleted", "").ok();
    for hook in ["UserPromptSubmit", "PreToolUse", "PermissionRequest"] {
        post_hook(&server, hook);
    }
    until("the jobs to fail", || server.all("/v1/jobs?").iter().all(|job| job["status"] == "failed").then_some(()));
    server.call(Method::POST, "/v1/conversations/done/read?reader=u1", "").ok();
    assert!(output(server.command().arg("backup").arg(fixture(&format!("{format}.db")))).is_success());
    std::fs::write(fixture(&format!("{format}.json")), format!("{}\n", everything(&server))).unwrap();
}

/// Holds a server to what the fixture's release read, and goes on from where that stopped.
fn assert_whole(server: &Server, format: &str) {
    let mut replies = everything(server);
    let released: Value = serde_json::from_slice(&std::fs::read(fixture(&format!("{format}.json"))).unwrap()).unwrap();
    for (path, mut reply) in released.as_object().unwrap().clone() {
        // An upgrade gives rows new versions, and a job that runs again has one more attempt.
        for item in reply["items"].as_array_mut().into_iter().flatten() {
            item.as_object_mut().unwrap().retain(|name, _| name != "version" && name != "attempts");
        }
        expect(&json!({&path: replies[&path].take()}), json!({&path: reply}));
    }
    let by_task = json!([{"key": null, "turns": 1}, {"key": "export", "duration_ms": 5000}, {"duration_ms": 42_000}]);
    expect(&server.get("/v1/stats?from=2025-06-15&to=2025-06-15&project_id=shop&group_by=task")["items"], by_task);
    expect(&server.get("/v1/counts"), json!({"conversations": 5}));

    let results = server.send(json!([
        event("lease.renewed", "live", 99, json!({"event_id": "e1"})),
        event("question.resolved", "live", 4, json!({})),
        event("tool.finished", "live", 8, json!({"tool": "write_file", "path": "/srv/shop/a.py"})),
        event("lease.ended", "live", 10, json!({})),
    ]));
    expect(&results[0], json!({"reason": "duplicate"}));
    let ended = json!({"meta": "±1 file", "timing": {"duration_ms": 9000, "waiting_ms": 1000}});
    expect(&server.get("/v1/conversations/live"), ended);
    post_hook(server, "PostToolUse");
    expect(&server.get("/v1/conversations/hooked"), json!({"state": "running"}));
}

#[test]
fn a_database_of_every_format_opens_whole() {
    for format in FORMATS {
        let file = fixture(&format!("{format}.db"));
        if std::env::var_os("WRITE_FIXTURE").is_some() && !std::fs::exists(&file).unwrap() {
            write_fixture(format);
        }
        let model = SilentModel::start();
        let server = Server::prepare(&model.settings());
        std::fs::copy(file, server.path("turnline.db")).unwrap();
        server.launch();
        assert_whole(&server, format);
    }
}

#[test]
fn an_upgrade_clears_what_an_earlier_release_deleted() {
    let server = Server::prepare(TIMELESS);
    let file = server.path("turnline.db");
    std::fs::copy(fixture("format-2.db"), &file).unwrap();
    let leave_a_trace = "INSERT INTO model_usage VALUES ('day', 'role', 'a quokka', 0, 0, 0); \
        DELETE FROM model_usage WHERE day = 'day'";
    run_sql(file.to_str().unwrap(), leave_a_trace);
    let holds_trace = || memchr::memmem::find(&std::fs::read(&file).unwrap(), b"quokka").is_some();
    assert!(holds_trace());
    server.launch();
    assert!(!holds_trace());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn copy_moves_every_format_to_postgresql_and_refuses_a_target_in_use() {
    for format in FORMATS {
        let database = Database::postgres();
        let model = SilentModel::start();
        let server = Server::prepare(&(database.setting() + &model.settings()));
        let source = std::fs::read(fixture(&format!("{format}.db"))).unwrap();
        std::fs::write(server.path("old.db"), &source).unwrap();
        let copy = |from| output(server.command().args(["copy", "--from", from, "--to", &database.url]));
        assert!(copy("missing.db").says("no such file"));
        let copied = copy("old.db");
        assert!(copied.is_success() && copied.says("totals match"), "{copied:?}");
        assert!(std::fs::read(server.path("old.db")).unwrap() == source, "the source changed");
        assert!(copy("old.db").says("not empty"));
        server.launch();
        assert_whole(&server, format);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_from_a_newer_release_is_refused() {
    let database = Database::postgres();
    let server = Server::start(&database.setting());
    server.kill();
    database.execute("INSERT INTO _sqlx_migrations VALUES (9999, 'later', now(), true, '', 0)");
    for command in ["serve", "doctor"] {
        let refusal = output(server.command().arg(command));
        assert!(!refusal.is_success() && refusal.says("newer turnline"), "{refusal:?}");
    }
}
