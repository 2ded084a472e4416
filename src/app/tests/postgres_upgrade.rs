//! The migration of a PostgreSQL database that a released version still has open.

use serde_json::{Value, json};

use super::support::{TestApp, assert_matches};
use crate::store::testing::{Database, Scratch};
use crate::store::{Access, Store};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// How a replica of format 2 begins a commit, claims a job, and puts off a timer.
const RELEASED_WRITES: [&str; 3] = [
    "SELECT id, row_json, ledger_json, host_json FROM conversations WHERE id = 'new' FOR UPDATE",
    "UPDATE jobs SET status = 'running', due_ms = 1 WHERE id = 'none'",
    "UPDATE timers SET due_ms = 1 WHERE conversation_id = 'none'",
];

#[tokio::test]
#[ignore = "needs TEST_POSTGRES_URL"]
async fn format_2_is_upgraded_in_place_and_its_replicas_can_no_longer_write() {
    let file = Scratch::sqlite();
    std::fs::copy(format!("{FIXTURES}/format-2.db"), &file.url).unwrap();
    let scratch = Scratch::postgres_in_format(2).await;
    let released = Store::open(&scratch.url, Access::Inspect).await.unwrap();
    Store::open(&file.url, Access::Hold).await.unwrap().copy_to(&released, |_| {}).await.unwrap();
    for statement in RELEASED_WRITES {
        released.try_script(statement).await.unwrap();
    }

    let app = TestApp::on(Database::open(scratch).await, "").await;
    for statement in RELEASED_WRITES {
        assert!(released.try_script(statement).await.is_err(), "{statement}");
    }
    let replies: Value = serde_json::from_slice(&std::fs::read(format!("{FIXTURES}/format-2.json")).unwrap()).unwrap();
    for path in ["/v1/durations?project_id=shop", "/v1/summaries?q=export", "/v1/conversations/done/turns/t1"] {
        assert_matches(&app.get(path).await, replies[path].clone());
    }
    assert_matches(&app.get("/v1/counts").await, json!({"conversations": 5}));
    assert_eq!(app.ids("attention=true&project_id=shop").await, ["nightly", "live"]);
}
