//! The hook routes: which turn a hook belongs to, and what it does to the clock and the row.

use serde_json::{Value, json};

use super::support::{AUTH, START, TestApp, assert_matches, merged};

const TURNS: &str = "/v1/conversations/c1/turns";

/// The session `c1` of one host. Each hook is dated, in seconds, and the app's clock follows.
struct Session {
    app: TestApp,
    host: &'static str,
    /// The host's id for the turn.
    turn: Option<&'static str>,
}

impl Session {
    async fn of(host: &'static str) -> Self {
        Self { app: TestApp::start().await, host, turn: Some("p") }
    }

    async fn hook(&self, second: f64, name: &str, fields: Value) {
        self.app.move_clock(second - self.app.now().ms_since(START) as f64 / 1000.0);
        let common = json!({
            "session_id": "c1", "hook_event_name": name, "prompt_id": self.turn, "turn_id": self.turn, "cwd": "/w"
        });
        let request = self.app.request("POST", &format!("/v1/hooks/{}", self.host));
        let reply = request.json(merged(common, fields)).send().await;
        assert_eq!((reply.status, reply.text()), (200, ""));
    }

    async fn prompt(&self, second: f64, text: &str) {
        self.hook(second, "UserPromptSubmit", json!({"prompt": text})).await;
    }

    async fn say(&self, second: f64, message_id: &str, text: &str) {
        let piece = json!({"message_id": message_id, "index": 0, "final": true, "delta": text});
        self.hook(second, "MessageDisplay", piece).await;
    }

    async fn ask_to_run(&self, second: f64, id: &str) {
        self.hook(second, "PreToolUse", bash(id)).await;
        self.hook(second, "PermissionRequest", permission(id)).await;
    }

    async fn shows(&self, expected: Value) {
        assert_matches(&self.app.row("c1").await, expected);
    }

    async fn has_turns(&self, newest_first: Value) {
        assert_matches(&self.app.get(TURNS).await["items"], newest_first);
    }
}

fn bash(id: &str) -> Value {
    json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": id}})
}

fn permission(id: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": id}})
}

fn write(id: &str, path: &str) -> Value {
    json!({"tool_name": "Write", "tool_use_id": id, "tool_input": {"file_path": path, "content": "BODY"}})
}

fn by_subagent(fields: Value) -> Value {
    merged(fields, json!({"agent_id": "a1", "agent_type": "explore"}))
}

fn timing(duration_ms: i64, waiting_ms: i64, incomplete: bool) -> Value {
    json!({"duration_ms": duration_ms, "waiting_ms": waiting_ms, "incomplete": incomplete})
}

#[tokio::test]
async fn a_turn_fills_the_whole_row() {
    let session = Session::of("claude-code").await;
    session.hook(0.0, "UserPromptSubmit", json!({"prompt": "Fix the export", "session_title": "Export"})).await;
    let metadata = json!({"host": "claude-code", "cwd": "/w", "resume": "claude --resume c1"});
    session.shows(json!({"project_id": "/w", "origin": "hook", "title": "Export", "metadata": metadata})).await;
    session.hook(1.0, "PreToolUse", write("u1", "/w/export.py")).await;
    session.shows(json!({"subtitle": "Writing export.py", "activity": {"provenance": "tool"}})).await;
    session.hook(2.0, "PostToolUse", write("u1", "/w/export.py")).await;
    session.hook(2.0, "PostToolUseFailure", write("u2", "/w/failed.py")).await;
    session.hook(2.0, "PostToolUse", write("u3", "/home/dev/.claude/plans/plan.md")).await;
    session.hook(3.0, "Stop", json!({"last_assistant_message": "The export keeps zero-rated items now."})).await;
    session.has_turns(json!([{"state": "finished", "files": ["export.py"], "timing": timing(3000, 0, false)}])).await;
    session.shows(json!({"subtitle": "The export keeps zero-rated items now.", "message_stats": {"count": 2}})).await;
}

#[tokio::test]
async fn work_after_a_vetoed_stop_is_a_new_turn_and_stragglers_are_not() {
    let session = Session::of("claude-code").await;
    session.prompt(0.0, "Fix it").await;
    session.hook(2.0, "Stop", json!({})).await;
    session.say(3.0, "m", "One more thing").await;
    session.hook(3.0, "PreToolUse", by_subagent(bash("u9"))).await;
    session.shows(json!({"state": "finished", "turn_id": "p"})).await;
    session.hook(4.0, "PreToolUse", bash("u1")).await;
    session.hook(7.0, "Stop", json!({})).await;
    session.shows(json!({"turn_id": "p#2", "timing": timing(5000, 0, false)})).await;
}

#[tokio::test]
async fn a_hook_after_an_interrupt_opens_no_turn() {
    let session = Session::of("codex").await;
    session.prompt(0.0, "Rebuild it").await;
    session.hook(4.0, "Interrupt", json!({})).await;
    session.ask_to_run(5.0, "u1").await;
    session.has_turns(json!([{"state": "cancelled", "timing": timing(4000, 0, false)}])).await;
}

#[tokio::test]
async fn a_machine_made_prompt_continues_the_turn_whatever_its_id() {
    for prompt in ["<task-notification>Done", "<system-reminder>Keep going.</system-reminder>"] {
        let mut session = Session::of("claude-code").await;
        session.prompt(0.0, "Fix it").await;
        session.hook(1.0, "Stop", json!({"background_tasks": [{"type": "subagent"}]})).await;
        session.turn = Some("p2");
        session.prompt(5.0, prompt).await;
        session.hook(6.0, "Stop", json!({"background_tasks": [{"type": "shell"}]})).await;
        session.has_turns(json!([{"request": "Fix it", "state": "finished", "timing": timing(6000, 0, false)}])).await;
    }
}

#[tokio::test]
async fn a_prompt_while_a_subagent_works_cancels_nothing() {
    let mut session = Session::of("claude-code").await;
    let stop = |answer| json!({"last_assistant_message": answer, "background_tasks": [{"type": "subagent"}]});
    session.prompt(0.0, "Delegate the notes").await;
    session.hook(1.0, "SubagentStart", by_subagent(json!({}))).await;
    session.hook(2.0, "Stop", stop("A subagent has the notes.")).await;
    session.turn = Some("p2");
    session.prompt(4.0, "What is 2+2?").await;
    session.hook(5.0, "Stop", stop("Two plus two is four.")).await;
    session.hook(6.0, "PostToolUse", by_subagent(write("u1", "/w/notes.md"))).await;
    session.shows(json!({"state": "running"})).await;
    session.turn = Some("p3");
    session.prompt(9.0, "<task-notification>Done</task-notification>").await;
    session.hook(10.0, "Stop", json!({"last_assistant_message": "The subagent wrote the notes."})).await;

    session.shows(json!({"subtitle": "The subagent wrote the notes.", "timing": timing(10_000, 0, false)})).await;
    let aside = json!({"state": "finished", "files": [], "outcome": {"text": "Two plus two is four."}});
    session.has_turns(json!([{"request": null}, aside, {"state": "finished", "files": ["notes.md"]}])).await;
}

#[tokio::test]
async fn the_last_subagent_to_stop_ends_a_codex_turn() {
    let session = Session::of("codex").await;
    session.prompt(0.0, "Delegate the notes").await;
    session.hook(1.0, "SubagentStart", by_subagent(json!({}))).await;
    session.hook(2.0, "Stop", json!({"last_assistant_message": "A subagent has the notes."})).await;
    session.shows(json!({"state": "running"})).await;
    session.hook(9.0, "SubagentStop", by_subagent(json!({}))).await;
    session.shows(json!({"state": "finished", "timing": timing(9000, 0, false)})).await;
}

#[tokio::test]
async fn without_prompt_ids_turns_are_numbered_and_an_abandoned_one_is_cancelled() {
    let mut session = Session::of("claude-code").await;
    session.turn = None;
    session.prompt(0.0, "Go").await;
    session.hook(2.0, "PreToolUse", bash("u1")).await;
    session.prompt(60.0, "Go").await;
    let abandoned = json!({"turn_id": "turn-1", "state": "cancelled", "timing": timing(2000, 0, true)});
    session.has_turns(json!([{"turn_id": "turn-2", "state": "running"}, abandoned])).await;
}

#[tokio::test]
async fn a_turn_whose_last_model_call_failed_ends_as_failed() {
    let mut session = Session::of("codex").await;
    session.prompt(0.0, "Go").await;
    session.hook(2.0, "PostModelRequest", json!({"status": "failed", "error": "The quota is used up."})).await;
    session.turn = Some("p2");
    session.prompt(60.0, "Again").await;
    let failed = json!({"state": "failed", "error": "The quota is used up.", "timing": timing(2000, 0, false)});
    session.has_turns(json!([{"state": "running"}, failed])).await;
}

#[tokio::test]
async fn repeated_and_reordered_calls_open_one_wait() {
    let session = Session::of("claude-code").await;
    session.prompt(0.0, "Go").await;
    session.hook(1.0, "PermissionRequest", permission("u1")).await;
    session.hook(1.0, "PreToolUse", bash("u1")).await;
    session.ask_to_run(1.0, "u1").await;
    session.shows(json!({"waits": [{"kind": "approval"}]})).await;
    session.hook(13.0, "PostToolUse", merged(bash("u1"), json!({"duration_ms": 2000}))).await;
    session.hook(14.0, "Stop", json!({})).await;
    session.shows(json!({"timing": timing(4000, 10_000, false)})).await;
}

#[tokio::test]
async fn an_approval_whose_end_nothing_tells_makes_the_time_incomplete() {
    let text = json!({"message_id": "m", "index": 0, "delta": "Understood"});
    for (host, name, fields) in [
        ("claude-code", "MessageDisplay", text),
        ("claude-code", "Interrupt", json!({"reason": "stop"})),
        ("codex", "PreToolUse", bash("u2")),
        ("codex", "PostToolUse", bash("u1")),
        ("codex", "Stop", json!({})),
    ] {
        let session = Session::of(host).await;
        session.prompt(0.0, "Go").await;
        session.ask_to_run(1.0, "u1").await;
        session.hook(6.0, name, fields).await;
        session.shows(json!({"waits": [], "timing": timing(1000, 5000, true)})).await;
    }
}

#[tokio::test]
async fn a_refusal_that_ends_the_turn_is_exact() {
    let session = Session::of("claude-code").await;
    session.prompt(0.0, "Go").await;
    session.ask_to_run(1.0, "u1").await;
    session.hook(6.0, "Interrupt", json!({"reason": "permission_denied"})).await;
    session.shows(json!({"state": "cancelled", "timing": timing(1000, 5000, false)})).await;
}

#[tokio::test]
async fn narration_that_follows_its_call_shows_and_leaves_the_approval_open() {
    let session = Session::of("claude-code").await;
    session.prompt(0.0, "Go").await;
    session.ask_to_run(1.0, "u1").await;
    session.say(1.1, "m1", "Building the index").await;
    session.shows(json!({"state": "waiting"})).await;
    session.hook(5.0, "PostToolUse", merged(bash("u1"), json!({"duration_ms": 100}))).await;
    session.say(7.0, "m2", "The index is built").await;
    session.shows(json!({"state": "running", "subtitle": "Building the index"})).await;
}

#[tokio::test]
async fn a_question_left_open_at_the_stop_needs_attention() {
    let session = Session::of("codex").await;
    session.prompt(0.0, "Set up the cache").await;
    let input = json!({"questions": [{"question": "In memory or on disk?"}]});
    session.hook(1.0, "PreToolUse", json!({"tool_name": "request_user_input", "tool_input": input})).await;
    session.hook(2.0, "Stop", json!({})).await;
    session.shows(json!({"attention": {"reason": "asked", "text": "In memory or on disk?"}})).await;
}

#[tokio::test]
async fn a_secret_split_over_pieces_is_hidden_and_a_missed_prompt_shows() {
    let app = TestApp::with("[secrets]\nvalues = ['hunter2-key']").await;
    let session = Session { app, host: "claude-code", turn: Some("p") };
    for (index, delta) in ["Using hunt", "er2-key"].into_iter().enumerate() {
        session.hook(1.0, "MessageDisplay", json!({"message_id": "m", "index": index, "delta": delta})).await;
    }
    session.hook(2.0, "PreToolUse", bash("u1")).await;
    session.shows(json!({"subtitle": "Using [secret]", "origin": "hook", "timing": {"incomplete": true}})).await;
}

#[tokio::test]
async fn hooks_that_mean_nothing_make_no_row_and_a_bad_session_id_is_refused() {
    let session = Session::of("claude-code").await;
    for name in ["SessionStart", "SomethingNew", "SubagentStart", "SessionEnd"] {
        session.hook(0.0, name, json!({})).await;
    }
    assert_eq!(session.app.ids("").await, Vec::<String>::new());
    let request = session.app.request("POST", "/v1/hooks/codex");
    request.json(json!({"hook_event_name": "Stop", "session_id": ""})).send().await.refused(422, "session_id");
}

#[tokio::test]
async fn only_a_prompt_begins_a_deleted_conversation_afresh() {
    let session = Session::of("claude-code").await;
    session.prompt(0.0, "Go").await;
    assert_eq!(session.app.request("DELETE", "/v1/conversations/c1").send().await.status, 204);
    session.hook(1.0, "PreToolUse", bash("u1")).await;
    session.hook(2.0, "Stop", json!({})).await;
    assert_eq!(session.app.ids("").await, Vec::<String>::new());
    session.prompt(3.0, "Once more").await;
    session.shows(json!({"state": "running"})).await;
}

/// A report of the local client, dated in seconds.
fn report(number: u64, second: i64, event: Value) -> Value {
    json!({
        "session_id": "c1", "at": START.plus_ms(second * 1000), "serial": {"series": 7, "number": number},
        "is_watched": true, "directory": "/w", "hook": {"turn_id": "p", "event": event}
    })
}

fn prompt() -> Value {
    json!({"type": "prompt", "author": "person", "text": "Migrate the orders"})
}

fn stops() -> Value {
    json!({"type": "stops", "background": "nothing"})
}

async fn deliver(app: &TestApp, reports: Value) {
    app.request("POST", "/v1/hooks").json(reports).send().await.ok();
}

#[tokio::test]
async fn reports_that_are_delivered_twice_count_once() {
    let app = TestApp::start().await;
    app.move_clock(10.0);
    let reports = json!([report(1, 0, prompt()), report(2, 4, stops())]);
    deliver(&app, reports.clone()).await;
    deliver(&app, reports).await;
    assert_matches(&app.get(TURNS).await["items"], json!([{"timing": timing(4000, 0, false)}]));
}

#[tokio::test]
async fn a_turn_is_whole_after_a_restart_or_a_long_outage() {
    let mut app = TestApp::start().await;
    deliver(&app, json!([report(1, 0, prompt())])).await;
    app.move_clock(5.0);
    app.restart("").await;
    deliver(&app, json!([report(2, 5, json!({"type": "alive"}))])).await;
    assert_matches(&app.row("c1").await, json!({"state": "running", "timing": timing(5000, 0, false)}));
    app.advance(4000.0).await;
    deliver(&app, json!([report(3, 3000, stops())])).await;
    assert_matches(&app.row("c1").await, json!({"state": "finished", "timing": timing(3_000_000, 0, false)}));
}

#[tokio::test]
async fn a_lost_report_or_an_unobserved_stretch_makes_the_time_incomplete() {
    for after_the_gap in [report(9, 50, json!({"type": "alive"})), report(3, 50, json!({"type": "unobserved"}))] {
        let app = TestApp::start().await;
        app.move_clock(60.0);
        let number = after_the_gap["serial"]["number"].as_u64().unwrap();
        let alive = report(2, 3, json!({"type": "alive"}));
        deliver(&app, json!([report(1, 0, prompt()), alive, after_the_gap, report(number + 1, 52, stops())])).await;
        assert_matches(&app.row("c1").await, json!({"state": "finished", "timing": timing(5000, 0, true)}));
    }
}

#[tokio::test]
async fn a_process_that_outlives_an_unreported_end_adds_no_time() {
    let app = TestApp::start().await;
    app.move_clock(100.0);
    let mut next_prompt = report(4, 90, prompt());
    next_prompt["hook"]["turn_id"] = "p2".into();
    let failure = report(2, 2, json!({"type": "model_fails", "error": "No quota"}));
    deliver(&app, json!([report(1, 0, prompt()), failure, report(3, 80, json!({"type": "alive"})), next_prompt])).await;
    assert_matches(&app.get(TURNS).await["items"][1], json!({"state": "failed", "timing": timing(2000, 0, false)}));
}

#[tokio::test]
async fn a_watched_session_that_ends_in_a_turn_keeps_its_true_time() {
    let app = TestApp::start().await;
    app.move_clock(10.0);
    deliver(&app, json!([report(1, 0, prompt()), report(2, 7, json!({"type": "session_ends"}))])).await;
    let attention = json!({"reason": "interrupted"});
    assert_matches(&app.row("c1").await, json!({"attention": attention, "timing": timing(7000, 0, false)}));
}

#[tokio::test]
async fn the_times_of_a_client_whose_clock_is_ahead_are_moved_back() {
    let app = TestApp::start().await;
    let path = format!("/v1/hooks?sent_at={}", START.plus_ms(3_600_000).unix_ms());
    let reports = json!([report(1, 3590, prompt()), report(2, 3594, stops())]);
    app.request("POST", &path).json(reports).send().await.ok();
    let turn = json!({"ended_at": "2026-03-04T09:59:54.000Z", "timing": timing(4000, 0, false)});
    assert_matches(&app.get(TURNS).await["items"], json!([turn]));
}

#[tokio::test]
async fn the_project_is_the_named_one_else_the_tokens_else_the_directory() {
    let app = TestApp::with(AUTH).await;
    for (session_id, token, named, project_id) in
        [("a", "writer", Some("blog"), "blog"), ("b", "shop", None, "shop"), ("c", "writer", None, "/w")]
    {
        let report = merged(report(1, 0, prompt()), json!({"session_id": session_id, "project_id": named}));
        app.request("POST", "/v1/hooks").token(&app.token(token)).json(report).send().await.ok();
        assert_eq!(app.row(session_id).await["project_id"], project_id);
    }
}
