//! How long a single post can be held up by other people's slow requests.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use reqwest::Method;
use serde_json::{Value, json};

use crate::bench::{Bench, Subject};
use crate::conversation::{Conversation, PROJECTS, Source};
use crate::figures::{median, millis, report};
use crate::growth::MONTH;
use crate::history::USERS;
use crate::http::{Connection, Request, run};
use crate::mix::{LIVE, Mix};
use crate::support::{BASE_MS, Server, event};
use crate::text::TEXTS;

/// Of the conversation that each round deletes.
const DELETED_TURNS: i64 = 10_000;
/// Of one request.
const EVENTS_MAX: usize = 10_000;

pub fn longest_wait(bench: &Bench, large: &Subject) {
    let server = &large.server;
    let report_path = format!("/v1/stats?{MONTH}&tz=Asia/Kolkata&group_by=user");
    let slow_reads = ["/v1/conversations?q=the+export+filter+test&limit=500", "/v1/export?project_id=p2", &report_path];
    let mut conversation = Conversation::new(bench.conversations);
    let mut longest_ms = Vec::new();
    for round in 0..bench.rounds as usize {
        let doomed = format!("doomed-{round}");
        fill(server, &doomed);
        let is_over = AtomicBool::new(false);
        let longest = thread::scope(|scope| {
            for path in slow_reads {
                scope.spawn(|| read_until(server, path, &is_over));
            }
            let deleter = scope.spawn(|| {
                server.call(Method::DELETE, &format!("/v1/conversations/{doomed}"), "").ok();
                server.call(Method::DELETE, &format!("/v1/users/u{}", round % USERS), "").ok();
            });
            let began = Instant::now();
            let goes_on = || began.elapsed() < bench.span() || !deleter.is_finished();
            let longest = run(post_while(server, &mut conversation, goes_on));
            is_over.store(true, Ordering::Relaxed);
            longest
        });
        longest_ms.push(millis(longest));
    }
    let worst = longest_ms.iter().copied().fold(0.0, f64::max);
    let result = format!("{:.0} ms ({worst:.0} ms in the worst round)", median(longest_ms));
    report("the longest wait of a single post while others search, export, report and delete", &result);
}

pub fn behind_a_large_request(bench: &Bench) {
    let subject = bench.subject();
    let server = &subject.server;
    let mut mix = Mix::start(server, Source::Events);
    wait_behind(bench, server, "10,000 events of live turns", |_| mix.request(0, 1, EVENTS_MAX).body);
    let mut rng = Rng::with_seed(1);
    wait_behind(bench, server, "an import of 10,000 conversations", |round| {
        let turn = |number: usize| {
            let id = format!("imported-{round}-{number}");
            let fields = json!({
                "started_at": BASE_MS, "project_id": format!("p{}", number % PROJECTS),
                "user_id": format!("u{}", number % USERS),
                "request": text(TEXTS.request(&mut rng)), "answer": text(TEXTS.answer(&mut rng)),
            });
            event("lease.ended", &id, 5, fields)
        };
        Value::from_iter((0..EVENTS_MAX).map(turn)).to_string()
    });
    wait_behind(bench, server, "one message of 30 MiB", |round| {
        let mut content = String::new();
        while content.len() < 30 << 20 {
            content += &text(TEXTS.answer(&mut rng));
        }
        event("message.saved", "huge", 0, json!({"message_id": round, "role": "tool", "content": content})).to_string()
    });
}

fn text(json: impl AsRef<str>) -> String {
    serde_json::from_str(json.as_ref()).unwrap()
}

fn wait_behind(bench: &Bench, server: &Server, what: &str, mut body_of_round: impl FnMut(usize) -> String) {
    let mut longest_ms = Vec::new();
    let mut taken_ms = Vec::new();
    for round in 0..bench.rounds as usize {
        let body = body_of_round(round);
        let mut conversation = Conversation::new(LIVE + round);
        thread::scope(|scope| {
            let began = Instant::now();
            let sender = scope.spawn(|| server.call(Method::POST, "/v1/events", &body).ok());
            longest_ms.push(millis(run(post_while(server, &mut conversation, || !sender.is_finished()))));
            taken_ms.push(millis(began.elapsed()));
        });
    }
    let worst = longest_ms.iter().copied().fold(0.0, f64::max);
    let waits = format!("{:.0} ms ({worst:.0} ms in the worst round)", median(longest_ms));
    let result = format!("{waits}, while it took {:.0} ms", median(taken_ms));
    report(&format!("the longest wait of a single post behind {what}"), &result);
}

fn fill(server: &Server, conversation_id: &str) {
    for first in (0..DELETED_TURNS).step_by(500) {
        let turns = (first..first + 500).map(|turn| {
            let fields = json!({
                "turn_id": turn, "project_id": "p3", "started_at": BASE_MS + turn * 10_000,
                "request": format!("Fix export {turn}"), "answer": "The export keeps zero-rated items now.",
            });
            event("lease.ended", conversation_id, turn * 10 + 5, fields)
        });
        server.send(turns.collect());
    }
}

fn read_until(server: &Server, path: &str, is_over: &AtomicBool) {
    while !is_over.load(Ordering::Relaxed) {
        let mut reply = server.request(Method::GET, path).send().unwrap().error_for_status().unwrap();
        reply.copy_to(&mut std::io::sink()).unwrap();
    }
}

/// Posts one event after another, so that no stall can fall between two. Returns the longest wait.
async fn post_while(server: &Server, conversation: &mut Conversation, goes_on: impl Fn() -> bool) -> Duration {
    let mut connection = Connection::open(server).await;
    let mut longest = Duration::ZERO;
    while goes_on() {
        longest = longest.max(connection.call(&Request::events(conversation.event())).await);
    }
    longest
}
