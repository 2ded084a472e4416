//! Jobs against a model endpoint: scripted, and on request a real one.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier};

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::{Model, Server, event, expect, output, until, whole_turn};

const NARRATION: &str = "I have read the exporter now. The filter drops zero-rated items, so next I will check how the \
    totals are built from them.";

#[test]
fn headlines_go_first_and_a_busy_conversation_takes_one_place() {
    let (gate, first) = (Arc::new(Barrier::new(2)), AtomicBool::new(true));
    let held = gate.clone();
    let model = Model::start(move |job, _| {
        if first.swap(false, Relaxed) {
            held.wait();
            held.wait();
        }
        Model::answers(job)
    });
    let server = Server::start(&format!("{}concurrency = 1", model.settings()));
    let narrate = |id, second| {
        server.send(event("round", id, second, json!({"narration": format!("{NARRATION} {id}-{second}")})))
    };
    narrate("busy", 0);
    gate.wait();
    server.send([whole_turn("done", "t1", 0), vec![event("session.ended", "done", 20, json!({}))]].concat().into());
    (1..20).for_each(|second| drop(narrate("busy", second)));
    narrate("other", 0);
    let queued_at = server.get("/v1/conversations/other")["timing"]["as_of"].take();
    until("the clock to move on", || {
        (server.get("/v1/conversations/other")["timing"]["as_of"] != queued_at).then_some(())
    });
    gate.wait();
    server.eventually("/v1/jobs", json!({"items": []}));
    let name = |(job, prompt): (String, String)| {
        prompt.split_once("them. ").map_or(job, |(_, rest)| rest.lines().next().unwrap().into())
    };
    assert_eq!(
        Vec::from_iter(model.calls().into_iter().map(name)),
        ["busy-0", "other-0", "busy-19", "outcome", "session_summary"]
    );
}

#[test]
fn a_prompt_that_is_too_long_is_shortened_within_one_attempt() {
    let model = Model::start(|job, body| match body.to_string().len() {
        4000.. => ResponseTemplate::new(400).set_body_json(json!({"error": {"code": "context_length_exceeded"}})),
        _ => Model::answers(job),
    });
    let server = Server::start(&model.settings().replace("[jobs]", "[jobs]\nmax_attempts = 1"));
    server.send(event("lease.ended", "c1", 0, json!({"answer": "word ".repeat(5000)})));
    server.eventually("/v1/conversations/c1", json!({"subtitle": "Fixed the filter"}));
    expect(&server.get("/v1/usage"), json!({"items": [{"role": "default", "kind": "outcome", "calls": 2}]}));
}

#[test]
fn an_oversized_reply_fails_and_its_job_falls_back_once_no_model_is_set() {
    let model = Model::start(|_, _| Model::says(&"x".repeat(2 << 20)));
    let server = Server::start(&model.settings());
    server.send(whole_turn("c1", "t1", 0).into());
    let job = server.eventually("/v1/jobs", json!({"items": [{"status": "failed", "attempts": 1}]}))["items"][0].take();
    assert!(server.get("/v1/conversations/c1/turns/t1")["outcome_detail"].as_str().unwrap().contains("1 MiB"));
    server.kill();
    std::fs::write(server.path("turnline.toml"), format!("listen = '{}'", server.address())).unwrap();
    server.launch();
    server.call(reqwest::Method::POST, &format!("/v1/jobs/{}/retry", job["id"].as_str().unwrap()), "").ok();
    expect(&server.get("/v1/conversations/c1"), json!({"outcome": {"provenance": "excerpt"}}));
    expect(&server.get("/v1/jobs"), json!({"items": []}));
}

#[test]
fn doctor_calls_each_role_and_names_the_setting_to_change() {
    let good = Model::start(|job, _| Model::answers(job));
    let bad = Model::start(|_, _| ResponseTemplate::new(401).set_body_string("Bad key wrong-key-123 \u{1b}[2J"));
    let light = bad.settings().split_once("[models.default]").unwrap().1.to_owned();
    let server = Server::start(&format!("{}[models.light]{light}api_key = 'wrong-key-123'", good.settings()));
    let (healthy, said) = output(server.command().arg("doctor"));
    let lines =
        ["is up to date", "ok    models.default: mock answered", "FAIL  models.light: Check models.light.api_key."];
    assert!(!healthy && lines.iter().all(|line| said.contains(line)), "{said}");
    assert!(!said.contains("wrong-key-123") && !said.contains('\u{1b}'), "{said}");
    assert!(output(Server::prepare(&good.settings()).command().arg("doctor")).0);
}

/// `TEST_MODEL_URL=… TEST_MODEL=… cargo test real_model -- --ignored --nocapture`
#[test]
#[ignore = "needs a model server that speaks both wire formats"]
fn a_real_model_writes_a_headline_an_outcome_and_a_summary() {
    let [url, name] = ["TEST_MODEL_URL", "TEST_MODEL"].map(|name| std::env::var(name).expect(name));
    for provider in ["openai", "anthropic"] {
        let server = Server::start(&format!(
            "[models.default]\nprovider = '{provider}'\nbase_url = '{url}'\nmodel = '{name}'\nconcurrency = 1"
        ));
        let settled = |path: &str| -> Value {
            until("the model", || server.all("/v1/jobs?").iter().all(|job| job["status"] == "failed").then_some(()));
            server.get(path)
        };
        server.send(event(
            "lease.started",
            "c1",
            0,
            json!({"project_id": "shop", "request": "Why is the VAT line missing from the export?"}),
        ));
        server.send(event("round", "c1", 1, json!({"narration": NARRATION})));
        expect(&settled("/v1/conversations/c1"), json!({"activity": {"provenance": "narration"}}));
        server.send(event(
            "lease.ended",
            "c1",
            9,
            json!({"answer": "The exporter skipped zero-rated items. I changed the filter, and the VAT line is back."}),
        ));
        let row = settled("/v1/conversations/c1");
        expect(&row, json!({"outcome": {"provenance": "model"}}));
        println!("{provider}\n{row}\n{}", server.get("/v1/usage"));
        // llama.cpp takes no schema in Anthropic's format, and without one a tiny model gives no six fields.
        if provider == "openai" {
            server.send(event("session.ended", "c1", 10, json!({})));
            let contexts = [server.get("/v1/context?project_id=shop"), settled("/v1/context?project_id=shop")];
            for (context, provenance) in contexts.iter().zip(["excerpt", "model"]) {
                expect(context, json!({"summaries": [{"provenance": provenance}]}));
                println!("{}", context["text"].as_str().unwrap());
            }
            println!("{}", server.get("/v1/usage"));
        }
    }
}
