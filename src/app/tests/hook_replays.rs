//! Recordings of the real coding agents, played through the local client and the service.

use serde_json::{Value, json};

use super::support::{TestApp, assert_matches};
use crate::{hosts, local};

/// Plays `tests/hosts/recordings/HOST.NAME.ndjson`. Returns the row, with its `turns` and the newest one's `trail`.
async fn replay(host: &str, name: &str) -> Value {
    let path = format!("{}/tests/hosts/recordings/{host}.{name}.ndjson", env!("CARGO_MANIFEST_DIR"));
    let reports = local::replay(hosts::find(host).unwrap(), &std::fs::read_to_string(path).unwrap());
    let app = TestApp::start().await;
    let last = reports.last().unwrap();
    app.move_clock(last.at.unwrap().ms_since(app.now()) as f64 / 1000.0);
    app.request("POST", "/v1/hooks").json(json!(reports)).send().await.ok();

    let turns = format!("/v1/conversations/{}/turns", &*last.session_id);
    let mut row = app.row(&last.session_id).await;
    row["turns"] = app.get(&turns).await["items"].take();
    let turn_id = row["turn_id"].as_str().unwrap().replace('#', "%23");
    row["trail"] = app.get(&format!("{turns}/{turn_id}/headlines")).await["items"].take();
    row
}

#[tokio::test]
async fn each_host_reports_a_turn_that_writes_a_file() {
    for host in hosts::HOSTS {
        let row = replay(host.name, "one-turn").await;
        let turn = json!({"state": "finished", "files": ["CHANGES.md"], "timing": {"incomplete": false}});
        let expected = json!({
            "metadata": {"host": host.name}, "project_id": "/home/dev/shop", "turns": [turn],
            "subtitle": "The shop has a changelog with its first entry.",
            "usage": {"input_tokens": 1800, "output_tokens": 80}
        });
        assert_matches(&row, expected);
        assert!(row["turns"][0]["request"].as_str().unwrap().contains("Start a changelog for the shop"));
        assert!(row["timing"]["duration_ms"].as_i64().unwrap() >= 1000, "{row}");
        assert!(row["trail"].to_string().contains("Creating the changelog file"), "{row}");
    }
}

/// A turn's running and waiting time, to the nearest second.
fn seconds(turn: &Value) -> [i64; 2] {
    assert_eq!(turn["timing"]["incomplete"], false, "{turn}");
    ["duration_ms", "waiting_ms"].map(|figure| (turn["timing"][figure].as_i64().unwrap() + 500) / 1000)
}

#[tokio::test]
async fn claude_code_reports_esc_a_refusal_and_a_question() {
    let turns = replay("claude-code", "cancels-and-question").await["turns"].take();
    assert_matches(&turns, json!([{"state": "finished"}, {"state": "cancelled"}, {"state": "cancelled"}]));
    assert_eq!([0, 1, 2].map(|index| seconds(&turns[index])), [[3, 4], [1, 4], [3, 0]]);
}

#[tokio::test]
async fn claude_code_takes_a_prompt_while_a_subagent_works() {
    let row = replay("claude-code", "prompt-during-subagent").await;
    let aside = json!({"state": "finished", "files": [], "outcome": {"text": "Two plus two is four."}});
    let turns = json!([{"state": "finished", "request": null}, aside, {"state": "finished", "files": ["notes.md"]}]);
    assert_matches(&row, json!({"title": "Scripted title", "timing": {"incomplete": false}, "turns": turns}));
}

#[tokio::test]
async fn codexs_transcript_tells_how_long_an_approved_command_ran() {
    let turns = replay("codex", "approvals").await["turns"].take();
    assert_eq!([0, 1].map(|index| seconds(&turns[index])), [[8, 3], [7, 5]]);
}

#[tokio::test]
async fn codexs_transcript_tells_of_a_failure_and_not_of_a_retry() {
    let row = replay("codex", "failure").await;
    let turns = json!([{"state": "failed"}, {"state": "finished"}]);
    assert_matches(&row, json!({"subtitle": "Failed · Your quota is used up.", "turns": turns}));
}

#[tokio::test]
async fn geminis_transcript_tells_of_cancellations_and_a_failure() {
    let row = replay("gemini", "cancels-and-failure").await;
    let turns = json!([{"state": "failed"}, {"state": "cancelled"}, {"state": "cancelled"}]);
    assert_matches(&row, json!({"subtitle": "Failed · Your quota is used up.", "turns": turns}));
}
