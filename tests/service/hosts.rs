//! The adapters' harder cases, through their routes.

use std::io::Write;
use std::net::TcpStream;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{BASE_MS, Reply, Server, expect};

const ROW: &str = "/v1/conversations/c1";
const TURNS: &str = "/v1/conversations/c1/turns";

/// Each call is a second, a hook's name and its own fields. `turn` is the host's id for the turn.
fn play(server: &Server, host: &str, turn: Option<&str>, calls: &[(i64, &str, Value)]) {
    for (second, name, fields) in calls {
        let mut call =
            json!({"session_id": "c1", "hook_event_name": name, "prompt_id": turn, "turn_id": turn, "cwd": "/w"});
        fields.as_object().unwrap().iter().for_each(|(name, value)| call[name] = value.clone());
        let request = server.request(Method::POST, &format!("/v1/hooks/{host}"));
        assert_eq!(Reply::to(request.header("Turnline-At", BASE_MS + second * 1000).json(&call)).ok(), Value::Null);
    }
}

fn bash(id: &str) -> Value {
    json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": id}})
}

fn permission(id: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": id}})
}

#[test]
fn work_after_a_vetoed_stop_is_a_new_turn_and_stragglers_are_not() {
    let server = Server::start("");
    let mut by_agent = bash("u9");
    by_agent["agent_id"] = "a1".into();
    play(
        &server,
        "claude-code",
        Some("p"),
        &[
            (0, "UserPromptSubmit", json!({"prompt": "Fix it"})),
            (2, "Stop", json!({})),
            (3, "MessageDisplay", json!({"message_id": "m", "index": 0, "delta": "One more thing"})),
            (3, "PreToolUse", by_agent),
        ],
    );
    expect(&server.get(ROW), json!({"state": "finished", "turn_id": "p"}));
    play(&server, "claude-code", Some("p"), &[(4, "PreToolUse", bash("u1")), (7, "Stop", json!({}))]);
    expect(&server.get(ROW), json!({"turn_id": "p#2", "timing": {"duration_ms": 5000, "incomplete": false}}));
}

#[test]
fn a_machine_made_prompt_continues_the_turn_whatever_its_id() {
    let server = Server::start("");
    play(
        &server,
        "claude-code",
        Some("p1"),
        &[
            (0, "UserPromptSubmit", json!({"prompt": "Fix it"})),
            (1, "Stop", json!({"background_tasks": [{"type": "subagent"}]})),
        ],
    );
    play(
        &server,
        "claude-code",
        Some("p2"),
        &[
            (5, "UserPromptSubmit", json!({"prompt": "<task-notification>Done"})),
            (6, "Stop", json!({"background_tasks": [{"type": "shell"}]})),
        ],
    );
    expect(
        &server.get(TURNS)["items"],
        json!([{"request": "Fix it", "state": "finished", "timing": {"duration_ms": 6000}}]),
    );
}

#[test]
fn without_prompt_ids_turns_are_numbered_and_an_abandoned_one_is_cancelled() {
    let server = Server::start("");
    let prompt = |second| (second, "UserPromptSubmit", json!({"prompt": "Go"}));
    play(&server, "claude-code", None, &[prompt(0), (2, "PreToolUse", bash("u1")), prompt(60)]);
    let abandoned =
        json!({"turn_id": "turn-1", "state": "cancelled", "timing": {"duration_ms": 2000, "incomplete": true}});
    expect(&server.get(TURNS)["items"], json!([{"turn_id": "turn-2", "state": "running"}, abandoned]));
}

#[test]
fn repeated_and_reordered_calls_open_one_wait() {
    let server = Server::start("");
    let mut done = bash("u1");
    done["duration_ms"] = 2000.into();
    play(
        &server,
        "claude-code",
        Some("p"),
        &[
            (0, "UserPromptSubmit", json!({"prompt": "Go"})),
            (1, "PermissionRequest", permission("u1")),
            (1, "PreToolUse", bash("u1")),
            (1, "PreToolUse", bash("u1")),
            (1, "PermissionRequest", permission("u1")),
        ],
    );
    expect(&server.get(ROW), json!({"waits": [{"kind": "approval"}]}));
    play(&server, "claude-code", Some("p"), &[(13, "PostToolUse", done), (14, "Stop", json!({}))]);
    expect(&server.get(ROW), json!({"timing": {"duration_ms": 4000, "waiting_ms": 10_000}}));
}

#[test]
fn a_refusal_closes_its_wait_when_the_agent_goes_on() {
    let text = json!({"message_id": "m", "index": 0, "delta": "Understood"});
    for (host, next) in [("claude-code", (6, "MessageDisplay", text)), ("codex", (6, "PreToolUse", bash("u2")))] {
        let server = Server::start("");
        let prompt = (0, "UserPromptSubmit", json!({"prompt": "Go"}));
        play(
            &server,
            host,
            Some("p"),
            &[prompt, (1, "PreToolUse", bash("u1")), (1, "PermissionRequest", permission("u1")), next],
        );
        expect(&server.get(ROW), json!({"state": "running", "timing": {"waiting_ms": 5000}}));
    }
}

#[test]
fn a_secret_split_over_deltas_is_hidden_and_a_missed_prompt_shows() {
    let server = Server::start("[secrets]\nvalues = ['hunter2-key']");
    let delta = |index: i64, text| (1, "MessageDisplay", json!({"message_id": "m", "index": index, "delta": text}));
    play(
        &server,
        "claude-code",
        Some("p"),
        &[delta(0, "Using hunt"), delta(1, "er2-key now"), (2, "PreToolUse", bash("u1"))],
    );
    expect(
        &server.get(ROW),
        json!({"subtitle": "Using [secret] now", "origin": "hook", "timing": {"incomplete": true}}),
    );
}

#[test]
fn a_streaming_run_is_live_and_stays_when_it_breaks_off() {
    let server = Server::start("");
    let open = || {
        let mut socket = TcpStream::connect(server.address()).unwrap();
        socket.write_all(b"POST /v1/ag-ui HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n").unwrap();
        move |event: Value| {
            let data = format!("data: {event}\n\n");
            write!(socket, "{:x}\r\n{data}\r\n", data.len()).unwrap();
        }
    };
    let mut send = open();
    send(json!({"type": "RUN_STARTED", "threadId": "c1", "runId": "r1"}));
    send(json!({"type": "TEXT_MESSAGE_CHUNK", "messageId": "m1", "delta": "Writing the notes"}));
    send(
        json!({"type": "TOOL_CALL_CHUNK", "toolCallId": "k", "toolCallName": "write_file", "delta": r#"{"path": "a.md"}"#}),
    );
    server.eventually(ROW, json!({"state": "running", "subtitle": "Writing the notes"}));
    let interrupt = json!({"id": "i", "reason": "tool_call", "toolCallId": "k", "message": r#"Approve write_file({"text":"BODY"})?"#});
    send(json!({"type": "RUN_FINISHED", "outcome": {"type": "interrupt", "interrupts": [interrupt]}}));
    server.eventually(ROW, json!({"state": "waiting", "subtitle": "Approve write_file?"}));

    let mut send = open();
    let input = json!({"resume": [{"interruptId": "i", "status": "resolved", "payload": {"approved": false}}]});
    send(json!({"type": "RUN_STARTED", "threadId": "c1", "runId": "r2", "input": input}));
    send(json!({"type": "TOOL_CALL_RESULT", "toolCallId": "k", "content": "Denied"}));
    send(json!({"type": "TEXT_MESSAGE_CHUNK", "messageId": "m2", "delta": "I left the"}));
    server.eventually(ROW, json!({"state": "running"}));
    drop(send);
    server.eventually(&format!("{ROW}/messages"), json!({"items": [{}, {"content": "I left the", "streaming": true}]}));
    expect(&server.get(ROW), json!({"state": "running", "turn_id": "r1", "meta": null}));
}

#[test]
fn a_call_that_waits_for_the_client_is_seen_after_many_unfinished_ones() {
    let server = Server::start("");
    let run = |id: &str, input: Value, calls: std::ops::Range<usize>| {
        let started = json!({"type": "RUN_STARTED", "threadId": "c1", "runId": id, "input": input});
        let calls = calls.map(|id| json!({"type": "TOOL_CALL_CHUNK", "toolCallId": id, "toolCallName": "ask"}));
        let events: Value = [started].into_iter().chain(calls).chain([json!({"type": "RUN_FINISHED"})]).collect();
        server.call(Method::POST, "/v1/ag-ui", &events.to_string()).ok();
    };
    run("r1", json!({}), 0..64);
    run("r2", json!({"messages": [{"role": "tool"}]}), 64..65);
    expect(&server.get(ROW), json!({"state": "waiting", "waits": [{"wait_id": "64"}]}));
}
