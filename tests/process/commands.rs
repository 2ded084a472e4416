//! The commands that read a service, make tokens and show the demo.

use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Server, Shell, event, expect, whole_turn};

/// The line of a table that starts with this id, with single spaces between its cells.
#[track_caller]
fn line_of(table: &str, id: &str) -> String {
    let line = table.lines().find(|line| line.starts_with(id)).unwrap_or_else(|| panic!("no {id} in\n{table}"));
    line.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part} is missing from\n{text}");
    }
}

#[test]
fn list_and_show_give_names_hosts_and_what_needs_a_person() {
    let server = Server::start("");
    let shell = Shell::new(&server.url);
    let metadata = json!({"host": "codex", "branch": "vat", "cwd": "/srv/shop", "resume": "codex resume c1"});
    server.send(whole_turn("c1", "t1", 0).into());
    server.send(json!([
        event("conversation.updated", "c1", 0, json!({"metadata": metadata, "tags": ["billing"]})),
        event("usage.recorded", "c1", 5, json!({"event_id": "u", "input_tokens": 900, "cost_usd": 0.25})),
        event("lease.started", "c2", 20, json!({"request": "Drop the old table"})),
        event("approval.requested", "c2", 21, json!({"text": "Drop orders_2019?"})),
        event("lease.ended", "c2", 31, json!({"turn_id": "t2", "result": "Counted the rows"})),
    ]));
    let table = shell.ok("turnline list");
    assert_has(&line_of(&table, "c1"), &["finished 3s", "codex on vat Fix export t1 The export keeps", "±1 file"]);
    assert_has(&line_of(&table, "c2"), &["c2 waiting!", "Drop the old table Drop orders_2019?"]);
    assert_eq!(shell.ok("turnline list --tag billing --json").lines().count(), 1);
    assert!(!shell.ok("turnline list --needs-attention").contains("c1"));
    assert_has(
        &shell.ok("turnline show c1"),
        &["c1  Fix export t1\n", "3s, and 10s waiting", "900 tokens in, 0 out, $0.25", "Resume     codex resume c1"],
    );
    let shown: Value = serde_json::from_str(&shell.ok("turnline show c1 --json")).unwrap();
    expect(&shown, json!({"conversation": {"id": "c1"}, "turns": [{"headlines": [{"text": "Reading the exporter"}]}]}));
}

#[test]
fn show_takes_the_start_of_an_id_if_only_one_row_has_it() {
    let server = Server::start("");
    let shell = Shell::new(&server.url);
    server.send(["24a3c0fc-5d6f", "24a3c0fc-77aa"].map(|id| event("lease.started", id, 0, json!({}))).into());
    assert!(shell.ok("turnline show 24a3c0fc-5…").starts_with("24a3c0fc-5d6f"));
    assert!(shell.run("turnline show 24a3").says("give more of it"));
    assert!(shell.run("turnline show 5d6f").says("404"));
}

#[test]
fn a_dot_stands_for_the_project_of_the_current_directory() {
    let server = Server::start("");
    let shell = Shell::new(&server.url);
    let here = shell.ok("pwd -P");
    server.send(json!([
        event("lease.started", "c1", 0, json!({"project_id": here.trim()})),
        event("lease.started", "c2", 0, json!({"project_id": "bank"})),
    ]));
    expect(&serde_json::from_str(&shell.ok("turnline list --project . --json")).unwrap(), json!({"id": "c1"}));
}

#[test]
fn the_doctor_tells_whether_the_service_is_running() {
    let server = Server::prepare("");
    let shell = Shell::new(&server.url);
    let doctor = format!("turnline doctor --listen {}", server.url.trim_start_matches("http://"));
    assert!(shell.ok(&doctor).contains("where no service is running"));
    server.launch();
    assert!(shell.ok(&doctor).contains("where a service is running"));
}

#[test]
fn a_check_fails_while_any_row_needs_attention() {
    let server = Server::start("");
    let shell = Shell::new(&server.url);
    server.send(whole_turn("newer", "t1", 100).into());
    shell.ok("turnline list --check");
    server.send(event("lease.ended", "older", 0, json!({"state": "failed", "project_id": "ops"})));
    let printed = shell.run("turnline list --check --limit 1");
    assert!(printed.code == Some(1) && printed.says("older"), "{printed:?}");
    shell.ok("turnline list --check --project shop");
    server.call(Method::PATCH, "/v1/conversations/older", r#"{"acknowledge": true}"#).ok();
    shell.ok("turnline list --check");
}

#[test]
fn the_board_puts_trouble_first() {
    let server = Server::start("");
    let shell = Shell::new(&server.url);
    assert!(shell.run("turnline tasks").says("No tasks"));
    server.call(Method::PUT, "/v1/tasks/backup", r#"{"every_seconds": 5400, "paused": true}"#).ok();
    for (ping, output) in [("backup", "Saved 12 tables"), ("feed", ""), ("feed/2", "ERROR: the feed is empty")] {
        server.call(Method::POST, &format!("/v1/ping/{ping}"), output).ok();
    }
    let board = shell.ok("turnline tasks");
    assert!(board.lines().nth(1).unwrap().starts_with("feed"), "{board}");
    assert_has(&line_of(&board, "feed"), &["failed! ✓✗", "ERROR: the feed is empty"]);
    assert_has(&line_of(&board, "backup"), &["finished ✓", "paused every 1h 30m", "Saved 12 tables"]);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let server = Server::start("");
    let shell = Shell::new(&server.url);
    let text = "VAT\u{9b}\u{202e}";
    server.send(json!([
        event("lease.started", "c/1", 0, json!({"request": text})),
        event("conversation.updated", "c/1", 0, json!({"metadata": {"host": text, "resume": text}})),
    ]));
    server.call(Method::POST, "/v1/ping/job", text).ok();
    for arguments in ["list", "list --json", "show c/1", "show c/1 --json", "tasks", "tasks --json"] {
        let printed = shell.ok(&format!("turnline {arguments}"));
        assert!(printed.contains("VAT") && !printed.contains(['\u{9b}', '\u{202e}']), "{arguments}: {printed}");
    }
}

#[test]
fn watching_follows_changes_and_removals() {
    let server = Server::start("");
    let shell = Shell::new(&server.url);
    server.send(event("lease.started", "c1", 0, json!({"request": "Earlier"})));
    let table = shell.start("turnline list --watch");
    let json = shell.start("turnline list --watch --json");
    table.until_line("“Earlier”");
    json.until_line("“Earlier”");
    server.send(event("lease.started", "c2", 0, json!({"request": "Later"})));
    table.until_line("“Later”");
    server.call(Method::DELETE, "/v1/conversations/c1", "").ok();
    assert_eq!(json.until_line("removed"), r#"{"id":"c1","removed":true}"#);
}

#[test]
fn a_command_that_cannot_read_says_what_to_do() {
    let server = Server::prepare(&format!("[auth]\njwt_secret = '{}'", "s".repeat(32)));
    let shell = Shell::new(&server.url);
    let printed = shell.run("turnline list");
    assert!(printed.code == Some(1) && printed.says("start it with `turnline serve`"), "{printed:?}");
    server.launch();
    assert!(shell.run("turnline tasks").says("set TURNLINE_TOKEN or pass --token"));
}

#[test]
fn the_printed_tokens_work() {
    let mut server = Server::prepare(&format!("[auth]\njwt_secret = '{}'", "s".repeat(32)));
    let shell = Shell::new(&server.url);
    let settings = server.path("turnline.toml").display().to_string();
    let entry = shell.ok(&format!("turnline token access --scope ingest | tee -a '{settings}'"));
    server.launch();
    server.token = entry.lines().find_map(|line| Some(line.strip_prefix("token = ")?.trim_matches('"').to_owned()));
    server.send(event("lease.started", "c1", 0, json!({"user_id": "ana"})));

    for (flags, status) in [("--user ana", 403), ("--user ana --edit --valid-for 7d", 200)] {
        server.token =
            Some(shell.ok(&format!("turnline token viewer {flags} --config '{settings}'")).trim().to_owned());
        expect(&server.get("/v1/conversations")["items"], json!([{"id": "c1"}]));
        assert_eq!(server.call(Method::PATCH, "/v1/conversations/c1", r#"{"pinned": true}"#).status, status, "{flags}");
    }
}

#[test]
fn completions_name_the_commands() {
    let script = Shell::new(&Server::prepare("").url).ok("turnline completions bash");
    assert_has(&script, &["tasks", "--no-overlap"]);
}

#[test]
fn the_demo_shows_everything_and_cleans_up() {
    let server = Server::prepare("");
    let shell = Shell::new(&server.url);
    let mut demo = shell.start(&format!("turnline demo --listen {}", server.address()));
    demo.until_line("Open http://");
    server.eventually("/v1/conversations?state=missed", json!({"items": [{"id": "shop:backup"}]}));
    let rows = server.all("/v1/conversations?archived=any");
    let is_shown = |pointer: &str, value: Value| rows.iter().any(|row| row.pointer(pointer) == Some(&value));
    for reason in ["waiting", "failed", "interrupted", "missed", "asked"] {
        assert!(is_shown("/attention/reason", reason.into()), "{reason}");
    }
    assert!(is_shown("/title_source", "request".into()) && is_shown("/state", "running".into()));
    assert!(is_shown("/pinned", true.into()) && is_shown("/archived", true.into()));
    for pointer in ["/tags/0", "/url", "/metadata/resume", "/usage/cost_usd", "/previous_outcome", "/summary"] {
        assert!(rows.iter().any(|row| row.pointer(pointer).is_some_and(|value| !value.is_null())), "{pointer}");
    }
    assert_eq!(server.all("/v1/tasks?limit=2").len(), 4);
    demo.signal(Signal::INT);
    assert_eq!(demo.wait(), Some(0));
    assert_eq!(shell.ok("ls -A"), "");
}
