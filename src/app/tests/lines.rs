//! The words on a row, from the events that a host sends to what a person or a model is shown.

use serde_json::{Value, json};

use super::support::{Endpoint, TestApp, assert_matches, event, says};

fn silent_round(path: &str) -> Value {
    event("round", json!({"tool_calls": [{"name": "read_file", "path": path}]}))
}

#[tokio::test]
async fn a_row_is_named_after_what_the_person_asked() {
    let app = TestApp::start().await;
    app.send(event("lease.ended", json!({"turn_id": "t0", "request": "Hello!"}))).await;
    assert_matches(&app.row("c1").await, json!({"display_title": "c1", "title_source": "none"}));

    app.move_clock(1.0);
    let sent = "<ide_opened_file>cart.ts</ide_opened_file>\nWhy is the cart empty?";
    app.send(event("lease.started", json!({"request": sent}))).await;
    let asked = "Why is the cart empty?";
    let named = json!({"request": asked, "display_title": asked, "title_source": "request", "title": null});
    assert_matches(&app.row("c1").await, named);
    assert_matches(&app.get("/v1/conversations/c1/turns/t1").await, json!({"request": sent}));
}

#[tokio::test]
async fn a_tool_line_waits_until_the_narration_is_old() {
    let app = TestApp::start().await;
    app.send(json!([event("lease.started", json!({})), silent_round("web/cart.ts")])).await;
    assert_matches(&app.row("c1").await, json!({"activity": {"text": "Reading cart.ts", "provenance": "tool"}}));

    app.move_clock(1.0);
    app.send(event("round", json!({"narration": "Good. Now let me trace the checkout:"}))).await;
    app.move_clock(29.0);
    app.send(silent_round("web/pay.ts")).await;
    assert_eq!(app.row("c1").await["subtitle"], "Tracing the checkout");

    app.move_clock(2.0);
    app.send(silent_round("web/tax.ts")).await;
    app.move_clock(1.0);
    app.send(event("round", json!({"tool_calls": [{"name": "shell"}]}))).await;
    assert_eq!(app.row("c1").await["subtitle"], "Reading tax.ts");
}

#[tokio::test]
async fn narration_stays_verbatim_when_tidying_is_off() {
    let app = TestApp::with("[turn_summary]\ntidy_headlines = false").await;
    let narration = "Good. Now let me trace the checkout:";
    app.send(json!([event("lease.started", json!({})), event("round", json!({"narration": narration}))])).await;
    assert_eq!(app.row("c1").await["subtitle"], narration);
}

#[tokio::test]
async fn a_message_keeps_its_body_while_the_model_sees_nothing_private() {
    let model = Endpoint::answering(says("Sent the offer")).await;
    let app = TestApp::with(&model.as_model()).await;
    let content = "I sent the offer through smtp://hr:hunter22@mail. <private>It is for 73,000.</private>";
    let message = json!({"message_id": "m", "role": "assistant", "content": content});
    let request = "<system-reminder>Use tabs.</system-reminder>Send the offer";
    app.send(json!([
        event("lease.started", json!({"request": request})),
        event("message.saved", message),
        event("lease.ended", json!({})),
    ]))
    .await;
    app.until("/v1/conversations/c1", json!({"subtitle": "Sent the offer"})).await;

    let prompt = &model.prompts().await[0];
    assert!(prompt.contains("hr:[secret]@mail"), "{prompt}");
    assert!(!prompt.contains("73,000") && !prompt.contains("tabs"), "{prompt}");
    assert_eq!(app.get("/v1/conversations/c1/messages").await["items"][0]["content"], content);
}

#[tokio::test]
async fn markdown_rebuilds_no_secret_on_the_row_or_in_the_context() {
    let app = TestApp::with("[secrets]\nvalues = ['pw_blue_4711']").await;
    let turn = json!({
        "project_id": "shop",
        "request": r"Replace pw\_blue\_4711 everywhere",
        "answer": r"I replaced pw\_blue\_4711 in the vault.",
    });
    app.send(json!([event("lease.ended", turn), event("session.ended", json!({}))])).await;
    let row = app.row("c1").await;
    let hidden =
        json!({"display_title": "Replace [secret] everywhere", "subtitle": "I replaced [secret] in the vault."});
    assert_matches(&row, hidden);
    let context = app.get("/v1/context?project_id=shop").await.to_string();
    assert!(context.contains("[secret] in the vault") && !context.contains("pw_blue_4711"), "{context}");
}
