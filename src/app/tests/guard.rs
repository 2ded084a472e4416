//! What every request passes through: the Host and Origin rules, CORS, request ids and the headers of replies.

use serde_json::json;

use super::support::{AUTH, TestApp, event};

#[tokio::test]
async fn without_tokens_only_loopback_names_are_served() {
    let app = TestApp::start().await;
    for host in ["localhost:7411", "LOCALHOST", "127.0.0.1:7411", "[::1]:7411"] {
        app.request("GET", "/v1/conversations").header("host", host).send().await.ok();
    }
    for host in ["list.example", "localhost.example:7411", "127.0.0.1.example"] {
        for path in ["/v1/conversations", "/", "/healthz"] {
            app.request("GET", path).header("host", host).send().await.refused(403, "loopback");
        }
    }
}

#[tokio::test]
async fn with_tokens_any_host_is_served() {
    let app = TestApp::with(AUTH).await;
    app.request("GET", "/v1/conversations").header("host", "list.example").send().await.ok();
}

#[tokio::test]
async fn without_tokens_only_its_own_and_listed_origins_may_write() {
    let app = TestApp::with(r#"cors_origins = ["https://App.example/"]"#).await;
    let post = |origin: &str, id: &str| {
        let request = app.request("POST", "/v1/events").header("host", "localhost:7411").header("origin", origin);
        request.json(event("lease.started", json!({"conversation_id": id}))).send()
    };
    for origin in ["https://other.example", "null", "http://localhost:3000"] {
        post(origin, "foreign").await.refused(403, "cors_origins");
    }
    post("http://localhost:7411", "own").await.ok();
    post("https://app.example", "listed").await.ok();
    assert_eq!(app.ids("").await, ["own", "listed"]);
}

#[tokio::test]
async fn cors_opens_every_method_to_listed_origins_and_nothing_to_others() {
    let app = TestApp::with(&format!("cors_origins = [\"https://app.example\"]\n{AUTH}")).await;
    let preflight = |origin: &str| {
        let request = app.request("OPTIONS", "/v1/conversations/c1").without_token().header("origin", origin);
        request
            .header("access-control-request-method", "PATCH")
            .header("access-control-request-headers", "authorization")
    };
    let allowed = preflight("https://app.example").send().await;
    assert_eq!(allowed.status, 200);
    assert_eq!(allowed.header("access-control-allow-origin"), "https://app.example");
    assert_eq!(allowed.header("access-control-allow-methods"), "GET,POST,PUT,PATCH,DELETE");
    assert_eq!(allowed.header("access-control-allow-headers"), "authorization");
    assert_eq!(preflight("https://other.example").send().await.header("access-control-allow-origin"), "");

    // A page must be able to read why it was refused.
    let refused = app.request("GET", "/v1/me").without_token().header("origin", "https://app.example").send().await;
    assert_eq!(refused.status, 401);
    assert_eq!(refused.header("access-control-allow-origin"), "https://app.example");
}

#[tokio::test]
async fn no_cache_may_keep_a_reply_or_mix_up_its_readers() {
    let app = TestApp::start().await;
    for path in ["/v1/conversations", "/v1/conversations/unknown", "/healthz"] {
        let reply = app.request("GET", path).send().await;
        assert_eq!(reply.header("cache-control"), "no-store");
        assert_eq!(reply.header("vary"), "authorization, accept-language");
        assert_eq!(reply.header("x-content-type-options"), "nosniff");
    }
}

#[tokio::test]
async fn a_callers_request_id_is_kept_only_if_it_is_safe_to_log() {
    let app = TestApp::with("secrets.values = [\"hunter-two\"]").await;
    for (sent, is_kept) in [("trace-17.a_b", true), ("two words", false), ("x-hunter-two", false)] {
        let reply = app.request("GET", "/healthz").header("x-request-id", sent).send().await;
        assert_eq!(reply.header("x-request-id") == sent, is_kept, "{sent}");
        assert!(!reply.header("x-request-id").is_empty());
    }
}

#[tokio::test]
async fn an_unknown_route_method_or_id_gets_a_problem() {
    let app = TestApp::start().await;
    app.request("GET", "/v1/nothing").send().await.refused(404, "/docs");
    app.request("GET", "/assets/nothing.js").send().await.refused(404, "no such file");
    app.request("PUT", "/v1/events").send().await.refused(405, "PUT");
    app.request("GET", "/v1/conversations/a%00b").send().await.refused(400, "conversation_id");
    app.request("GET", "/v1/conversations/%FF").send().await.refused(400, "UTF-8");
}

#[tokio::test]
async fn the_page_is_served_with_its_policy_and_is_not_sent_twice() {
    let app = TestApp::with(AUTH).await;
    let files = [("/", "text/html"), ("/docs", "text/html"), ("/assets/locales/hu.json", "application/json")];
    for (path, media_type) in files {
        let reply = app.request("GET", path).without_token().send().await;
        assert!(reply.header("content-type").starts_with(media_type), "{path}: {reply:?}");
        assert!(reply.header("content-security-policy").starts_with("default-src 'none'"));
        let again = app.request("GET", path).header("if-none-match", &format!("W/{}", reply.header("etag")));
        assert_eq!(again.send().await.status, 304);
    }
    assert_eq!(app.request("GET", "/docs/").send().await.header("location"), "../docs");
    assert_eq!(app.get("/assets/locales.json").await[0], json!({"code": "en", "name": "English"}));
}

#[tokio::test]
async fn the_service_is_not_ready_while_a_background_loop_is_silent() {
    let app = TestApp::start().await;
    app.get("/readyz").await;
    let heartbeat = app.services().heartbeats.register("sweeper");
    heartbeat.miss();
    app.request("GET", "/readyz").send().await.refused(503, "sweeper");
    app.get("/healthz").await;
    heartbeat.beat();
    app.get("/readyz").await;
}
