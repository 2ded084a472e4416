//! The data over time: damage, backups, retention, what a stop leaves in the file, and `turnline stats`.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;

use reqwest::Method;
use rustix::process::{Signal, kill_process};
use serde_json::json;

use crate::support::{Database, Server, Shell, Stream, event, expect, output, run_sql, until, whole_turn};

#[test]
fn a_damaged_conversation_keeps_neither_the_start_nor_the_others_expiry_from_happening() {
    let server = Server::start("");
    server.send(["a", "damaged", "z"].map(|id| event("lease.started", id, 0, json!({}))).into());
    server.kill();
    let damage = "UPDATE turns SET turn_json = 'not JSON' WHERE conversation_id = 'damaged'";
    run_sql(server.path("turnline.db").to_str().unwrap(), damage);
    server.launch();
    expect(&server.get("/v1/conversations?state=interrupted")["items"], json!([{"id": "z"}, {"id": "a"}]));
    assert!(server.log().contains("conversation skipped"), "{}", server.log());
    server.call(Method::DELETE, "/v1/conversations/damaged", "").ok();
}

#[test]
fn a_backup_taken_under_load_opens_whole_and_resets_stream_clients() {
    let (server, restored) = (Server::start(""), Server::prepare(""));
    let back_up = || output(server.command().arg("backup").arg(restored.path("turnline.db")));
    let cursor = server.get("/v1/conversations")["stream_cursor"].take();
    let (is_writing, stored) = (AtomicBool::new(true), AtomicUsize::new(0));
    let backup = thread::scope(|scope| {
        scope.spawn(|| {
            while is_writing.load(Relaxed) {
                server.send(whole_turn(&stored.load(Relaxed).to_string(), "t1", 0).into());
                stored.fetch_add(1, Relaxed);
            }
        });
        until("some load", || (stored.load(Relaxed) >= 50).then_some(()));
        let backup = back_up();
        is_writing.store(false, Relaxed);
        backup
    });
    assert!(backup.is_success(), "{backup:?}");
    assert!(back_up().says("already exists"));

    restored.launch();
    let count = restored.all("/v1/conversations?q=export&state=finished&limit=500").len();
    assert!(count >= 50 && backup.says(&format!("Copied {count} ")), "{count} after {backup:?}");
    let total = json!({"timing": {"duration_ms": count * 3000, "running_count": 0}});
    expect(&restored.get("/v1/durations?project_id=shop"), total);
    let mut stream = Stream::open(&restored, &format!("cursor={}", cursor.as_str().unwrap())).unwrap();
    assert_eq!(stream.next().unwrap().name, "reset");
}

#[test]
fn deleted_text_is_in_no_later_backup_and_leaves_the_file_at_a_stop() {
    let server = Server::start("");
    let private = json!({"request": "Feed the quokka", "answer": "The quokka has been fed now."});
    server.send(event("lease.ended", "private", 0, private));
    server.send((0..100).flat_map(|number| whole_turn(&format!("c{number}"), "t1", 0)).collect());
    // The search index leaves out the letters that a word shares with the one before it.
    let holds_text = |name| memchr::memmem::find(&std::fs::read(server.path(name)).unwrap(), b"uokka").is_some();
    assert!(output(server.command().args(["backup", "before.db"])).is_success());
    server.call(Method::DELETE, "/v1/conversations/private", "").ok();
    assert!(output(server.command().args(["backup", "after.db"])).is_success());
    kill_process(server.pid(), Signal::TERM).unwrap();
    assert_eq!(server.wait(), Some(0));
    assert_eq!(["before.db", "after.db", "turnline.db"].map(holds_text), [true, false, false]);
    assert!(!server.path("turnline.db-wal").exists());
}

#[test]
fn retention_keeps_counts_and_totals_and_gives_the_space_back() {
    let server = retire_a_large_conversation("");
    let file_bytes = |name| server.path(name).metadata().map_or(0, |file| file.len());
    until("the files to shrink", || {
        (file_bytes("turnline.db") + file_bytes("turnline.db-wal") < 1 << 20).then_some(())
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn retention_keeps_counts_and_totals_on_postgresql() {
    let database = Database::postgres();
    retire_a_large_conversation(&database.setting());
}

fn retire_a_large_conversation(database: &str) -> Server {
    let server = Server::start(&format!("{database}[retention]\nmessage_days = 0.00001\nconversation_days = 0.00004"));
    let mut stream = Stream::open(&server, "").unwrap();
    let body = json!({"message_id": "m", "role": "user", "content": "x".repeat(4 << 20)});
    let mut events = whole_turn("old", "t1", 0);
    events.push(event("question.asked", "live", 0, json!({})));
    events.extend(["old", "live"].map(|id| event("message.saved", id, 1, body.clone())));
    server.send(events.into());

    server.eventually("/v1/conversations/live/messages", json!({"items": [{"message_id": "m", "content": null}]}));
    stream.until("conversation.deleted", json!({"id": "old"}));
    expect(&server.get("/v1/conversations")["items"], json!([{"id": "live", "message_stats": {"count": 1}}]));
    let timing = json!({"duration_ms": 3000});
    let total = json!({"timing": timing, "tasks": [{"task_id": "export", "timing": timing}]});
    expect(&server.get("/v1/durations?project_id=shop"), total);
    expect(&server.get("/v1/stats?to=2025-06-15&project_id=shop")["items"], json!([timing]));
    expect(&server.send(event("lease.renewed", "old", 20, json!({}))), json!([{"status": "applied"}]));
    server
}

#[test]
fn stats_prints_a_table_with_a_total_and_a_sheet() {
    let server = Server::start("");
    server.send([whole_turn("c1", "t1", 0), whole_turn("c1", "t2", 86_400)].concat().into());
    server.send(event("usage.recorded", "c1", 5, json!({"event_id": "u", "input_tokens": 1200, "cost_usd": 0.126})));
    let shell = Shell::new(&server.url);
    assert_eq!(
        shell.ok("turnline stats --from 2025-06-01 --to 2025-06-30 --tz UTC"),
        "DAY         TURNS  FAILED  RUNNING  WAITING  TOKENS IN   COST\n\
         2025-06-15      1       0       3s      10s       1200  $0.13\n\
         2025-06-16      1       0       3s      10s\n\
         Total           2       0       6s      20s       1200  $0.13\n"
    );
    let sheet = shell.ok("TZ=Pacific/Kiritimati turnline stats --from 2025-06-16 --to 2025-06-16 --by task --csv");
    assert!(sheet.ends_with("\r\nexport,3000,10000,1,0,1200,0,0,0.126,false\r\n"), "{sheet}");
    assert!(shell.run("turnline stats --user nobody").says("No turns from"));
    assert!(shell.run("turnline stats --from March").says("must be a date such as"));
}
