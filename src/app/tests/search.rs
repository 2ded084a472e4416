//! Search: what it covers, what it shows, and that both ways of finding agree with a plain look at every row.

use serde_json::{Value, json};

use super::support::{TestApp, assert_matches, event};
use crate::store::testing::{Database, on_both_databases};

on_both_databases!(
    search_covers_titles_ids_requests_replies_and_outcomes,
    common_and_rare_words_page_through_exactly_their_rows,
    older_data_is_indexed_in_steps_and_found_meanwhile,
);

async fn found(app: &TestApp, words: &str) -> Value {
    app.get(&format!("/v1/conversations?q={words}")).await["items"].take()
}

async fn search_covers_titles_ids_requests_replies_and_outcomes(database: Database) {
    let app = TestApp::on(database, "").await;
    let answer = "The rate was read as text.\n\nSee **pull request 4821** and 导出文件.";
    app.send(json!([
        event("lease.ended", json!({"request": "Why does applyCouponDiscount return zero?", "answer": answer})),
        event("lease.ended", json!({"turn_id": "t2", "result": "Repaired the spreadsheet"})),
        {"type": "conversation.updated", "conversation_id": "shop:export", "title": "Quarterly report"},
    ]))
    .await;

    for (words, id, turn_id, text) in [
        ("coupon", "c1", json!("t1"), "Why does applyCouponDiscount return zero?"),
        ("4821", "c1", json!("t1"), "See pull request 4821 and 导出文件."),
        ("%E5%87%BA%E6%96%87", "c1", json!("t1"), "See pull request 4821 and 导出文件."),
        ("SPREAD", "c1", json!("t2"), "Repaired the spreadsheet"),
        ("quarter", "shop:export", Value::Null, "Quarterly report"),
        ("shop:export", "shop:export", Value::Null, "shop:export"),
    ] {
        assert_matches(&found(&app, words).await, json!([{"id": id, "match": {"turn_id": turn_id, "text": text}}]));
    }
    assert_eq!(app.ids("q=coupon+spreadsheet").await, ["c1"]);
    assert_eq!(app.ids("q=+").await.len(), 2);
    for words in ["!!!", "coupon+quarterly", "%22unclosed+AND+(*", "%00"] {
        assert_eq!(found(&app, words).await, json!([]), "{words}");
    }

    app.send(json!({"type": "conversation.updated", "conversation_id": "shop:export", "title": "Yearly"})).await;
    app.request("DELETE", "/v1/conversations/c1").send().await;
    assert_eq!([found(&app, "quarter").await, found(&app, "coupon").await], [json!([]), json!([])]);
}

const ROW_COUNT: usize = 450;

/// Words of every frequency. One is only in the oldest rows, where walking the list finds it last.
fn words_of(number: usize) -> Vec<&'static str> {
    let words = [
        ("every", true),
        ("half", number.is_multiple_of(2)),
        ("seventh", number.is_multiple_of(7)),
        ("rare", number % 150 == 3),
        ("old", number < 360),
        ("newest", number > ROW_COUNT - 5),
    ];
    words.into_iter().filter(|(_, is_held)| *is_held).map(|(word, _)| word).collect()
}

async fn all_pages(app: &TestApp, path: &str, id_field: &str) -> Vec<String> {
    let mut ids = Vec::new();
    let mut cursor = String::new();
    loop {
        let page = app.get(&format!("{path}&cursor={cursor}")).await;
        ids.extend(page["items"].as_array().unwrap().iter().map(|item| item[id_field].as_str().unwrap().to_owned()));
        let Some(next) = page["next_cursor"].as_str() else { return ids };
        cursor = next.to_owned();
    }
}

async fn common_and_rare_words_page_through_exactly_their_rows(database: Database) {
    let app = TestApp::on(database, "").await;
    let mut events = Vec::new();
    for number in 0..ROW_COUNT {
        let id = format!("c{number}");
        let at = app.now().unix_ms() - 10_000 + number as i64;
        // With three texts to a row, the common words are in more texts than the index is first asked for.
        let text = words_of(number).join(" ");
        events.push(event(
            "lease.ended",
            json!({"conversation_id": id, "at": at, "request": text, "answer": text, "result": text}),
        ));
        if number.is_multiple_of(3) {
            events.push(json!({"type": "session.ended", "conversation_id": id, "at": at}));
        }
    }
    for batch in events.chunks(500) {
        app.send(batch.into()).await;
    }

    for (words, limit) in
        [("rare", 1), ("newest", 20), ("old", 30), ("seventh+half", 15), ("old+rare+every", 2), ("old+newest", 5)]
    {
        let holds_all = |number: &usize| words.split('+').all(|word| words_of(*number).contains(&word));
        let numbers: Vec<usize> = (0..ROW_COUNT).rev().filter(holds_all).collect();
        let ids: Vec<String> = numbers.iter().map(|number| format!("c{number}")).collect();
        assert_eq!(all_pages(&app, &format!("/v1/conversations?q={words}&limit={limit}"), "id").await, ids, "{words}");

        let ended = numbers.iter().filter(|number| number.is_multiple_of(3));
        let ids: Vec<String> = ended.map(|number| format!("c{number}")).collect();
        let path = format!("/v1/summaries?q={words}&limit={limit}");
        assert_eq!(all_pages(&app, &path, "conversation_id").await, ids, "{words}");
    }
}

async fn older_data_is_indexed_in_steps_and_found_meanwhile(database: Database) {
    let app = TestApp::on(database, "").await;
    let mut events = Vec::new();
    for number in 0..210 {
        // One conversation has more turns than a step takes, and there are more conversations than that too.
        let id = if number < 140 { "a-long".to_owned() } else { format!("c{number}") };
        let fields = json!({
            "conversation_id": id, "turn_id": format!("t{number}"),
            "request": "Mend applyCoupon", "answer": format!("I mended it.\n\nSee ticket{number}x"),
        });
        events.push(event("lease.ended", fields));
    }
    app.send(events.into()).await;
    app.send(json!({"type": "session.ended", "conversation_id": "c209"})).await;
    let everything = app.database.count("search").await;
    // This is how the release before left the table.
    let as_before = "DELETE FROM search WHERE subject = 'id' OR subject LIKE 'reply:%'; \
        UPDATE search SET words = 'applycoupon mend' WHERE subject LIKE 'request:%' OR subject LIKE 'summary:%'; \
        INSERT INTO search_backlog VALUES ('conversations', '', '')";
    app.database.execute(as_before).await;
    assert_eq!(found(&app, "coupon").await, json!([]));

    let mut step_count = 0;
    while app.services().store.index_backlog().await.unwrap() {
        step_count += 1;
        assert_eq!(app.ids("q=applycoupon&limit=500").await.len(), 71);
    }
    assert!(step_count >= 2 && app.database.count("search").await == everything);
    assert_eq!(app.ids("q=coupon&limit=500").await.len(), 71);
    assert_eq!(app.ids("q=ticket139x").await, ["a-long"]);
    assert_matches(&app.get("/v1/summaries?q=coupon").await["items"], json!([{"conversation_id": "c209"}]));
    assert!(!app.services().store.index_backlog().await.unwrap());
}
