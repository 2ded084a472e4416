//! AG-UI runs, judged by the rows that they make.

use axum::body::Body;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::support::{Reply, START, TestApp, assert_matches, merged};

const ANSWER: &str = "Added the missing VAT line to the export.";
const TURN: &str = "/v1/conversations/c1/turns/r1";

fn prompt() -> Value {
    json!({"id": "u1", "role": "user", "content": "Fix the export"})
}

fn started(run_id: &str, input: Value) -> Value {
    json!({"type": "RUN_STARTED", "threadId": "c1", "runId": run_id, "input": merged(json!({"messages": [prompt()]}), input)})
}

fn first_run() -> Value {
    started("r1", json!({}))
}

fn finished(more: Value) -> Value {
    merged(json!({"type": "RUN_FINISHED"}), more)
}

fn says(id: &str, delta: &str) -> Value {
    json!({"type": "TEXT_MESSAGE_CHUNK", "messageId": id, "delta": delta})
}

fn calls(id: &str, tool: &str, arguments: Value) -> Value {
    json!({"type": "TOOL_CALL_CHUNK", "toolCallId": id, "toolCallName": tool, "delta": arguments.to_string()})
}

fn result(id: &str) -> Value {
    json!({"type": "TOOL_CALL_RESULT", "toolCallId": id, "messageId": format!("result-{id}"), "content": "ok"})
}

fn interrupted(more: Value) -> Value {
    let interrupt =
        merged(json!({"id": "i1", "reason": "tool_call", "toolCallId": "k1", "message": "Write it?"}), more);
    finished(json!({"outcome": {"type": "interrupt", "interrupts": [interrupt]}}))
}

async fn post(app: &TestApp, events: Value) {
    app.request("POST", "/v1/ag-ui").json(events).send().await.ok();
}

async fn after(events: Value) -> TestApp {
    let app = TestApp::start().await;
    post(&app, events).await;
    app
}

/// A chunked body that is still being written.
struct LiveBody {
    chunks: mpsc::UnboundedSender<String>,
    reply: JoinHandle<Reply>,
}

impl LiveBody {
    fn open(app: &TestApp) -> Self {
        let (chunks, mut receiver) = mpsc::unbounded_channel::<String>();
        let stream = futures_util::stream::poll_fn(move |context| {
            receiver.poll_recv(context).map(|chunk| chunk.map(Ok::<_, std::io::Error>))
        });
        Self { chunks, reply: tokio::spawn(app.request("POST", "/v1/ag-ui").body(Body::from_stream(stream)).send()) }
    }

    fn send(&self, event: Value) {
        self.chunks.send(format!("data: {event}\n\n")).unwrap();
    }

    async fn close(self) -> Reply {
        drop(self.chunks);
        self.reply.await.unwrap()
    }
}

#[tokio::test]
async fn a_run_gives_a_request_a_headline_a_file_and_an_outcome() {
    let write = calls("k1", "write_file", json!({"path": "./src/export.py", "content": "never stored"}));
    let run = json!([
        first_run(),
        says("m1", "Reading the exporter"),
        write,
        result("k1"),
        says("m2", ANSWER),
        finished(json!({}))
    ]);
    let app = after(run).await;
    let expected =
        json!({"state": "finished", "request": "Fix the export", "files": ["src/export.py"], "reply": ANSWER});
    assert_matches(&app.get(TURN).await, expected);
    assert_matches(&app.get(&format!("{TURN}/headlines")).await, json!({"items": [{"text": "Reading the exporter"}]}));
    assert!(!app.get("/v1/conversations/c1/messages").await.to_string().contains("never stored"));
}

#[tokio::test]
async fn a_subagents_chunks_have_a_lane_of_their_own() {
    let of_subagent = |event| merged(event, json!({"subagentRunId": "s1"}));
    let app = after(json!([
        first_run(),
        of_subagent(json!({"type": "SUBAGENT_STARTED", "name": "explore"})),
        says("m1", "I could not "),
        of_subagent(says("m2", "Reading the rates")),
        of_subagent(calls("k1", "search", json!({}))),
        {"type": "TEXT_MESSAGE_CHUNK", "delta": "fix the exporter."},
        of_subagent(result("k1")),
        finished(json!({})),
    ]))
    .await;
    assert_matches(&app.get(TURN).await, json!({"reply": "I could not fix the exporter."}));
    assert_matches(&app.row("c1").await, json!({"activity": {"text": "Reading the rates", "agent": "explore"}}));
}

#[tokio::test]
async fn calls_left_for_the_client_wait_and_its_writes_count_unless_they_failed() {
    let app = after(json!([
        first_run(),
        calls("k1", "write_file", json!({"path": "a.py"})),
        calls("k2", "write_file", json!({"path": "b.py"})),
        finished(json!({"outcome": {"type": "success", "pendingToolCallIds": []}})),
    ]))
    .await;
    assert_matches(&app.row("c1").await, json!({"state": "waiting", "waits": [{"wait_id": "k1"}, {"wait_id": "k2"}]}));

    app.move_clock(5.0);
    let messages = json!([
        prompt(),
        {"role": "tool", "toolCallId": "k1", "content": "written"},
        {"role": "tool", "toolCallId": "k2", "content": "", "error": "It is read-only"},
    ]);
    post(&app, json!([started("r2", json!({"messages": messages})), says("m1", ANSWER), finished(json!({}))])).await;
    assert_matches(
        &app.get(TURN).await,
        json!({"state": "finished", "files": ["a.py"], "timing": {"waiting_ms": 5000}}),
    );
}

#[tokio::test]
async fn a_decision_resumes_the_turn_and_settles_what_was_written() {
    let edited = json!({"approved": true, "editedArgs": {"path": "edited.py"}});
    for (payload, files) in [(json!(true), json!(["a.py"])), (edited, json!(["edited.py"])), (json!(false), json!([]))]
    {
        let write = calls("k1", "write_file", json!({"path": "a.py"}));
        let app = after(json!([first_run(), write, interrupted(json!({}))])).await;
        assert_matches(&app.row("c1").await, json!({"state": "waiting", "subtitle": "Write it?"}));
        let resume = json!({"resume": [{"interruptId": "i1", "status": "resolved", "payload": payload}]});
        post(&app, json!([started("r2", resume), result("k1"), says("m1", ANSWER), finished(json!({}))])).await;
        assert_matches(&app.get(TURN).await, json!({"state": "finished", "files": files}));
    }
}

#[tokio::test]
async fn an_interrupt_stops_waiting_when_it_expires() {
    let app = after(json!([first_run(), interrupted(json!({"expiresAt": "2026-03-04T10:01:00Z"}))])).await;
    app.advance(59.0).await;
    assert_matches(&app.row("c1").await, json!({"state": "waiting"}));
    app.advance(30.0).await;
    let expected = json!({"state": "interrupted", "waits": [], "timing": {"waiting_ms": 60_000, "duration_ms": 0}});
    assert_matches(&app.row("c1").await, expected);
}

#[tokio::test]
async fn an_abort_cancels_and_any_other_error_fails_even_after_the_finish() {
    let error = |code| json!({"type": "RUN_ERROR", "code": code, "message": "It stopped"});
    for (events, state) in [
        (json!([first_run(), error("USER_ABORTED")]), "cancelled"),
        (json!([first_run(), finished(json!({"outcome": {"type": "cancelled"}}))]), "cancelled"),
        (json!([first_run(), error("connection_aborted")]), "failed"),
        (json!([first_run(), finished(json!({})), error("checkpoint")]), "failed"),
        (json!([first_run(), finished(json!({})), error("abort")]), "finished"),
    ] {
        assert_eq!(after(events.clone()).await.get(TURN).await["state"], state, "{events}");
    }
}

#[tokio::test]
async fn an_answer_may_come_only_in_a_snapshot_or_as_the_result() {
    let messages = json!([prompt(), {"id": "m1", "role": "assistant", "content": ANSWER}]);
    let snapshot = json!({"type": "MESSAGES_SNAPSHOT", "messages": messages});
    for events in
        [json!([first_run(), snapshot, finished(json!({}))]), json!([first_run(), finished(json!({"result": ANSWER}))])]
    {
        assert_matches(&after(events).await.get(TURN).await, json!({"reply": ANSWER}));
    }
}

#[tokio::test]
async fn usage_counts_once_for_each_run_however_often_it_is_sent() {
    let usage = json!([{"model": "small", "inputTokens": 100, "outputTokens": 10, "cachedInputTokens": 40}]);
    let first = json!([first_run(), merged(interrupted(json!({})), json!({"usage": usage}))]);
    let second = json!([started("r2", json!({"resume": [{"interruptId": "i1"}]})), finished(json!({"usage": usage}))]);
    let app = TestApp::start().await;
    for run in [&first, &second, &second, &first] {
        post(&app, run.clone()).await;
    }
    let usage = json!({"input_tokens": 200, "output_tokens": 20, "cached_tokens": 80, "cost_usd": null});
    assert_matches(&app.get(TURN).await, json!({"state": "finished", "usage": usage, "models": ["small"]}));
}

#[tokio::test]
async fn a_child_run_leaves_its_parent_running_and_a_new_prompt_does_not() {
    let app = after(json!([first_run()])).await;
    let child = merged(started("child", json!({})), json!({"parentRunId": "r1"}));
    post(&app, json!([child, says("m1", "The child found the rates."), finished(json!({}))])).await;
    assert_matches(&app.get("/v1/conversations/c1/turns").await, json!({"items": [{"state": "running"}]}));

    app.move_clock(5.0);
    post(&app, json!([started("r2", json!({}))])).await;
    let turns = json!([{"state": "running"}, {"state": "cancelled", "timing": {"incomplete": true}}]);
    assert_matches(&app.get("/v1/conversations/c1/turns").await["items"], turns);
}

#[tokio::test]
async fn a_whole_run_says_that_its_time_is_incomplete_unless_its_timestamps_tell_it() {
    let at = |event, offset_ms: i64| merged(event, json!({"timestamp": START.unix_ms() - 9000 + offset_ms}));
    for (run, duration_ms, incomplete) in [
        (json!([first_run(), finished(json!({}))]), 0, true),
        (json!([at(first_run(), 0), at(finished(json!({})), 0)]), 0, true),
        (json!([at(first_run(), 0), at(finished(json!({})), 4000)]), 4000, false),
    ] {
        let timing = json!({"duration_ms": duration_ms, "incomplete": incomplete});
        assert_matches(&after(run).await.get(TURN).await, json!({"state": "finished", "timing": timing}));
    }
}

#[tokio::test]
async fn a_live_run_with_one_timestamp_keeps_its_time() {
    let app = TestApp::start().await;
    let body = LiveBody::open(&app);
    body.send(merged(first_run(), json!({"timestamp": START.unix_ms() - 1000})));
    app.until("/v1/conversations", json!({"items": [{"state": "running"}]})).await;
    app.move_clock(7.0);
    body.send(finished(json!({})));
    assert_eq!(body.close().await.ok(), json!({"events": 2}));
    assert_matches(&app.get(TURN).await, json!({"timing": {"duration_ms": 7000, "incomplete": false}}));
}

#[tokio::test]
async fn a_bad_event_keeps_what_a_chunked_body_sent_before_it_and_nothing_of_a_whole_one() {
    let bad = json!({"type": "TEXT_MESSAGE_END", "timestamp": "yesterday"});
    let app = TestApp::start().await;
    app.request("POST", "/v1/ag-ui").json(json!([first_run(), bad])).send().await.refused(422, "timestamp");
    app.request("POST", "/v1/ag-ui").json(json!([says("m1", "Hi")])).send().await.refused(422, "RUN_STARTED");
    assert!(app.ids("").await.is_empty());

    let body = LiveBody::open(&app);
    for event in [first_run(), says("m1", "Half a sen"), bad] {
        body.send(event);
    }
    body.close().await.refused(422, "the events before it are stored");
    let messages = json!([{"role": "user"}, {"content": "Half a sen", "streaming": true}]);
    assert_matches(&app.get("/v1/conversations/c1/messages").await["items"], messages);
}

#[tokio::test]
async fn a_secret_that_is_split_over_two_deltas_is_hidden() {
    let app = TestApp::with("[secrets]\nvalues = ['hunter2-hunter2']").await;
    post(&app, json!([first_run(), says("m1", "The key is hunter2-"), says("m1", "hunter2."), finished(json!({}))]))
        .await;
    assert_eq!(app.get("/v1/conversations/c1/messages").await["items"][1]["content"], "The key is [secret].");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_whole_body_is_limited_in_steps_and_not_in_deltas() {
    let run_of = |middle: Vec<Value>| Value::from([vec![first_run()], middle, vec![finished(json!({}))]].concat());
    let app = TestApp::start().await;
    let messages = (0..12_000).map(|number| says(&format!("m{number}"), "a")).collect();
    app.request("POST", "/v1/ag-ui").json(run_of(messages)).send().await.refused(413, "send it chunked");

    post(&app, run_of(vec![says("m1", "a"); 12_000])).await;
    assert_eq!(app.get("/v1/conversations/c1/messages").await["items"][1]["content"], "a".repeat(12_000));
}
