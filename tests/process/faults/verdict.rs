//! What must be true once the faults are over.

use std::collections::{BTreeMap, BTreeSet};

use reqwest::Method;
use serde_json::{Value, json};

use super::clients::LAST_TURN;
use super::outside::Delivery;
use crate::support::{Server, expect, until};

/// Nobody retries anything by hand. It waits for as long as the list of jobs keeps getting shorter.
pub fn wait_for_every_job(server: &Server) {
    let mut left = usize::MAX;
    while left > 0 {
        left = until(&format!("one of {left} jobs to end"), || job_count(server).filter(|count| *count < left));
    }
}

/// `None` while the server is still finding its connections dead.
fn job_count(server: &Server) -> Option<usize> {
    let metrics = server.call(Method::GET, "/metrics", "").text;
    if !metrics.lines().any(|line| line == "turnline_database_up 1") {
        return None;
    }
    let gauges = metrics.lines().filter(|line| line.starts_with("turnline_jobs{"));
    Some(gauges.map(|line| line.rsplit(' ').next().unwrap().parse::<usize>().unwrap()).sum())
}

/// Every turn is counted once, every line and summary is the model's, and the stream ended on the rows as they are.
pub fn check_rows(server: &Server, events: &[Value], streamed: &BTreeMap<String, Value>) {
    let count = |kind: &str| events.iter().filter(|event| event["type"] == kind).count();
    let turns = count("lease.ended");
    let timing = json!({"duration_ms": turns * 3000, "waiting_ms": turns * 10_000, "incomplete": false});
    server.eventually("/v1/durations?project_id=shop", json!({"timing": timing, "tasks": [{"timing": timing}]}));

    let rows = server.all("/v1/conversations?limit=500");
    let summaries = server.all("/v1/summaries?limit=500");
    assert_eq!([rows.len(), streamed.len(), summaries.len()], [count("session.ended"); 3]);
    for summary in &summaries {
        expect(summary, json!({"status": "ready", "provenance": "model"}));
    }
    for mut row in rows {
        expect(&row, json!({"outcome": {"text": "Fixed the filter", "provenance": "model"}}));
        for timing in ["timing", "turn_timing"] {
            row[timing].as_object_mut().unwrap().remove("as_of");
        }
        let id = row["id"].as_str().unwrap().to_owned();
        expect(&streamed[&id], row);
    }
}

/// Every conversation's notices came at least once, and first came in order. Returns how many there were.
pub fn check_notices(rows: &BTreeMap<String, Value>, deliveries: &[Delivery]) -> usize {
    let mut ids = BTreeSet::new();
    let mut by_conversation = BTreeMap::<&str, Vec<&Value>>::new();
    for Delivery { id, body } in deliveries {
        if ids.insert(id) {
            by_conversation.entry(body["data"]["id"].as_str().unwrap()).or_default().push(body);
        }
    }
    for id in rows.keys() {
        let notices = by_conversation.remove(id.as_str()).unwrap_or_default();
        assert!(notices.is_sorted_by_key(|notice| notice["data"]["version"].as_i64()), "{id}: {notices:?}");
        let is_of_the_last_turn =
            |notice: &&&Value| notice["data"]["turn_id"] == LAST_TURN && notice["turn_id"].is_null();
        let mut kinds: Vec<_> =
            notices.iter().filter(is_of_the_last_turn).map(|it| it["type"].as_str().unwrap()).collect();
        assert_eq!(kinds.len(), 4, "{id}: {kinds:?}");
        // The outcome and the summary are written side by side, so either may be first.
        kinds[2..].sort_unstable();
        assert_eq!(kinds, ["attention.opened", "attention.cleared", "outcome.published", "summary.ready"], "{id}");
    }
    ids.len()
}

/// Every event that was acknowledged is known when it is sent again.
pub fn check_events(server: &Server, events: &[Value]) {
    for again in events.chunks(1000) {
        for result in server.send(again.into()).as_array().unwrap() {
            assert_eq!(result["reason"], "duplicate", "an event was lost");
        }
    }
}
