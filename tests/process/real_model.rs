//! The whole path against the model server that `TEST_MODEL_URL` and `TEST_MODEL` name.

use serde_json::json;

use crate::support::{Server, event, expect, until};

const REQUEST: &str = "Why is the VAT line missing from the export?";
const NARRATION: &str =
    "I am going to read through the whole exporter module to find out where the zero-rated items get dropped and why";
const ANSWER: &str = "The exporter skipped zero-rated items. I changed the filter, and the VAT line is back.";

fn wait_for_the_model(server: &Server) {
    until("the model", || server.all("/v1/jobs?").iter().all(|job| job["status"] == "failed").then_some(()));
}

#[test]
#[ignore = "needs a model server that speaks both wire formats"]
fn a_real_model_writes_a_title_a_headline_an_outcome_and_a_summary() {
    let [url, name] = ["TEST_MODEL_URL", "TEST_MODEL"].map(|name| std::env::var(name).expect(name));
    for provider in ["openai", "anthropic"] {
        let server = Server::start(&format!(
            "[turn_summary]\ntitles = true\n\
            [models.default]\nprovider = '{provider}'\nbase_url = '{url}'\nmodel = '{name}'\nconcurrency = 1"
        ));
        server.send(event("lease.started", "c1", 0, json!({"request": REQUEST})));
        wait_for_the_model(&server);
        server.send(event("round", "c1", 1, json!({"narration": NARRATION})));
        wait_for_the_model(&server);
        server.send(event("lease.ended", "c1", 9, json!({"answer": ANSWER})));
        wait_for_the_model(&server);
        let row = server.get("/v1/conversations/c1");
        println!("{provider}: {} | {} | {}", row["display_title"], row["activity"]["text"], row["subtitle"]);
        expect(
            &row,
            json!({"title_source": "model", "activity": {"provenance": "narration"}, "outcome": {"provenance": "model"}}),
        );

        // llama.cpp takes no schema in Anthropic's format, and without one a tiny model gives no six fields.
        if provider == "openai" {
            server.send(event("session.ended", "c1", 10, json!({})));
            wait_for_the_model(&server);
            expect(&server.get("/v1/summaries"), json!({"items": [{"provenance": "model"}]}));
        }
        println!("{}", server.get("/v1/usage"));
    }
}
