//! Every ended session has a summary.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::{Database, Model, Server, event, expect, until, whole_turn};

fn session(id: &str) -> Value {
    [whole_turn(id, "t1", 0), vec![event("session.ended", id, 13, json!({}))]].concat().into()
}

#[test]
fn two_hundred_sessions_survive_kills_and_a_failing_model() {
    let failures = Mutex::new(Rng::with_seed(4));
    let model = Model::start(move |job, _| match failures.lock().unwrap().u8(0..3) {
        0 => ResponseTemplate::new(500),
        _ => Model::answers(job).set_delay(Duration::from_millis(5)),
    });
    let server = Server::start(&model.settings().replace("[jobs]", "[jobs]\nmax_attempts = 2"));
    let ended = AtomicUsize::new(0);
    thread::scope(|scope| {
        for first in 0..4 {
            let (server, ended) = (&server, &ended);
            scope.spawn(move || {
                for number in (first..200).step_by(4) {
                    until("an acknowledgement", || server.offer(&session(&number.to_string())).then_some(()));
                    ended.fetch_add(1, Relaxed);
                    thread::sleep(Duration::from_millis(20));
                }
            });
        }
        let mut moments = Rng::with_seed(7);
        for step in 0..10 {
            let count = step * 20 + moments.usize(1..=20);
            until("more sessions to end", || (ended.load(Relaxed) >= count).then_some(()));
            server.kill();
            server.launch();
        }
    });

    let jobs = until("the jobs to settle", || {
        Some(server.all("/v1/jobs?limit=500")).filter(|jobs| jobs.iter().all(|job| job["status"] == "failed"))
    });
    let summaries = server.all("/v1/summaries?limit=500");
    let mut ids: Vec<usize> =
        summaries.iter().map(|summary| summary["conversation_id"].as_str().unwrap().parse().unwrap()).collect();
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(0..200));
    let (ready, failed): (Vec<_>, Vec<_>) = summaries.iter().partition(|summary| summary["status"] == "ready");
    assert!(!failed.is_empty() && ready.iter().all(|summary| summary["provenance"] == "model"));
    for summary in failed {
        expect(summary, json!({"status": "failed", "provenance": "excerpt", "request": "Fix export t1"}));
        let is_its_job =
            |job: &Value| job["conversation_id"] == summary["conversation_id"] && job["kind"] == "session_summary";
        assert!(summary["error"].as_str().unwrap().contains("500") && jobs.iter().any(is_its_job));
    }
}

#[test]
fn a_thousand_turns_make_one_summary_from_a_bounded_prompt() {
    Database::each(|database| {
        let model = Model::start(|job, _| Model::answers(job));
        let server = Server::start(&format!("{database}{}", model.settings()));
        let turns = (0..1000).flat_map(|turn| whole_turn("c1", &format!("t{turn}"), turn * 20));
        server.send(turns.chain([event("session.ended", "c1", 20_000, json!({}))]).collect());
        server.eventually("/v1/summaries", json!({"items": [{"provenance": "model", "files": ["src/export.py"]}]}));
        let (_, prompt) = model.calls().into_iter().find(|(job, _)| job == "session_summary").unwrap();
        assert!(
            prompt.len() < 12_000 && prompt.contains("Fix export t0\n") && prompt.contains("Fix export t999\n"),
            "{prompt}"
        );
    });
}

#[test]
fn the_excerpt_quotes_the_turns_and_follows_its_conversation() {
    Database::each(|database| {
        let server = Server::start(database);
        server.send(whole_turn("c1", "t1", 0).into());
        server.send(event("lease.started", "c1", 20, json!({"turn_id": "t2", "request": "Now the ÁFA line"})));
        server.send(json!([
            event("session.ended", "c1", 30, json!({})),
            event("conversation.updated", "c1", 31, json!({"project_id": "bank"}))
        ]));
        let context = server.call(reqwest::Method::GET, "/v1/context?project_id=bank&format=text", "").text;
        insta::allow_duplicates! { insta::assert_snapshot!("excerpt_context", context) };
        expect(&server.get("/v1/summaries?q=afa+EXPORT"), json!({"items": [{"project_id": "bank"}]}));
        expect(&server.get("/v1/conversations?q=afa+zero"), json!({"items": [{"id": "c1"}]}));
        expect(&server.get("/v1/context?project_id=shop"), json!({"text": ""}));
    });
}
