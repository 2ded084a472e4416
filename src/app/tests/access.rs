//! Tokens: who may call which route, and what exists for them. The walks cover every route that the spec lists.

use serde_json::{Value, json};

use super::support::{AUTH, Example, TestApp, assert_matches, event};
use crate::store::testing::{Database, on_both_databases};

on_both_databases!(no_route_shows_or_changes_what_a_token_does_not_reach);

#[tokio::test]
async fn only_the_routes_about_the_service_itself_are_public() {
    let app = TestApp::with(AUTH).await;
    let mut public = Vec::new();
    for example in Example::all() {
        let reply = example.request(&app).without_token().open().await;
        if reply.status() == 401 {
            assert_eq!(reply.headers()["www-authenticate"], "Bearer");
            assert_eq!(example.request(&app).token("not-a-token").open().await.status(), 401, "{example:?}");
        } else {
            assert_eq!(example.scope, None, "{example:?}");
            public.push(example.path);
        }
    }
    assert_eq!(public, ["/healthz?", "/readyz?", "/openapi.yaml?", "/openapi.json?"]);
}

#[tokio::test]
async fn every_route_refuses_a_token_without_the_scope_that_the_spec_names() {
    let app = TestApp::with(AUTH).await;
    let viewer = app.viewer(json!({"sub": "u1", "projects": ["shop"]}));
    let tokens = [("read", app.token("reader")), ("read", viewer), ("ingest", app.token("writer"))];
    for example in Example::all() {
        let Some(needed) = example.scope.as_deref().filter(|scope| *scope != "any") else { continue };
        for (scope, token) in &tokens {
            if *scope == needed {
                assert_ne!(example.request(&app).token(token).open().await.status(), 403, "{example:?}");
            } else {
                example.request(&app).token(token).send().await.refused(403, needed);
            }
        }
    }
}

/// Each example is first tried by those who must fail, and then by the admin, for whom it is known to work.
async fn no_route_shows_or_changes_what_a_token_does_not_reach(database: Database) {
    let app = TestApp::on(database, AUTH).await;
    let stranger = app.viewer(json!({"sub": "u9", "projects": ["bank"], "edit": true}));
    for id in ["c1", "c2"] {
        let owner = json!({"conversation_id": id, "project_id": "shop", "user_id": id.replace('c', "u")});
        app.send(event("conversation.updated", owner)).await;
    }
    for example in Example::all().into_iter().filter(|example| example.scope.is_some() && !example.is_endless()) {
        let example = example.completed(&app).await;
        for token in [&app.token("bank"), &stranger] {
            let before = shop(&app).await;
            let reply = example.request(&app).token(token).send().await;
            assert!(reply.status < 500, "{example:?}: {reply:?}");
            for private in ["VAT", "invoices", "exporter", "5200", "\"u1\""] {
                let is_echo = example.body.contains(private) || example.path.starts_with("/metrics");
                assert!(is_echo || !reply.text().contains(private), "{example:?} showed {}", reply.text());
            }
            assert_eq!(shop(&app).await, before, "{example:?} changed the project");
            for id in app.ids("project_id=bank&archived=any").await {
                app.request("DELETE", &format!("/v1/conversations/{id}")).send().await.ok();
            }
        }
        example.request(&app).send().await;
        app.move_clock(1.0);
    }
}

/// Every change to a conversation raises its row's version.
async fn shop(app: &TestApp) -> Value {
    app.get("/v1/conversations?project_id=shop&archived=any").await["items"].take()
}

#[tokio::test]
async fn a_token_with_one_project_puts_new_conversations_there_and_nowhere_else() {
    let app = TestApp::with(AUTH).await;
    let post = |events: Value| app.request("POST", "/v1/events").token(&app.token("shop")).json(events).send();
    post(event("lease.started", json!({}))).await.ok();
    assert_matches(&app.row("c1").await, json!({"project_id": "shop"}));

    let elsewhere = event("lease.started", json!({"conversation_id": "c2", "project_id": "bank"}));
    post(json!([event("lease.ended", json!({})), elsewhere])).await.refused(403, "c2");
    post(event("conversation.updated", json!({"project_id": "bank"}))).await.refused(403, "c1");
    assert_matches(&app.get("/v1/conversations").await["items"], json!([{"project_id": "shop", "state": "running"}]));
}

#[tokio::test]
async fn a_viewer_gets_their_own_share_of_a_project() {
    let app = TestApp::with(AUTH).await;
    for (id, user_id) in [("c1", "7"), ("c2", "8")] {
        app.send(event("lease.started", json!({"conversation_id": id, "project_id": "shop", "user_id": user_id})))
            .await;
    }
    app.move_clock(5.0);
    let viewer = app.viewer(json!({"sub": 7}));
    let get = |path: &str| app.request("GET", path).token(&viewer).send();
    assert_matches(&get("/v1/conversations").await.ok()["items"], json!([{"id": "c1"}]));
    assert_matches(&get("/v1/durations?project_id=shop").await.ok(), json!({"timing": {"duration_ms": 5000}}));
    assert_matches(&get("/v1/durations?conversation_id=c2").await.ok(), json!({"timing": {"duration_ms": 0}}));
    get("/v1/conversations/c2/turns").await.refused(404, "c2");
}

#[tokio::test]
async fn a_viewer_token_is_good_from_its_making_to_its_expiry() {
    let app = TestApp::with(AUTH).await;
    app.move_clock(0.6);
    let now = app.now().unix_ms() as f64 / 1000.0;
    let ask = |claims: Value| app.request("GET", "/v1/me").token(&app.viewer(claims)).send();
    ask(json!({"nbf": now})).await.ok();
    ask(json!({"nbf": now + 2.0, "exp": now + 0.1})).await.ok();
    ask(json!({"nbf": now + 3600.0})).await.refused(401, "not valid yet");
    ask(json!({"exp": now - 0.1})).await.refused(401, "unauthorized");
    ask(json!({"exp": null})).await.refused(401, "needs exp");
    ask(json!({"aud": "another"})).await.refused(401, "aud");
}

#[tokio::test]
async fn only_the_stream_takes_a_token_in_its_address_and_only_a_viewers() {
    let app = TestApp::with(AUTH).await;
    let viewer = app.viewer(json!({"sub": "u1"}));
    for (path, token, status) in
        [("/v1/stream", &viewer, 200), ("/v1/stream", &app.token("reader"), 401), ("/v1/conversations", &viewer, 401)]
    {
        let reply = app.request("GET", &format!("{path}?access_token={token}")).without_token().open().await;
        assert_eq!(reply.status(), status, "{path}");
    }
}

#[tokio::test]
async fn a_caller_can_ask_what_its_token_may_do() {
    let open = TestApp::start().await;
    assert_matches(&open.get("/v1/me").await, json!({"name": null, "scopes": ["ingest", "read", "admin"]}));
    let app = TestApp::with(AUTH).await;
    for (token, expected) in [
        (app.token("writer"), json!({"name": "writer", "scopes": ["ingest"], "projects": null, "edit": false})),
        (app.token("shop"), json!({"projects": ["shop"], "expires_at": null})),
        (app.viewer(json!({"edit": true})), json!({"user_id": null, "edit": false})),
        (
            app.viewer(json!({"sub": "u1", "edit": true})),
            json!({"scopes": ["read"], "user_id": "u1", "edit": true, "expires_at": "2026-03-04T11:00:00.000Z"}),
        ),
    ] {
        assert_matches(&app.request("GET", "/v1/me").token(&token).send().await.ok(), expected);
    }
}
