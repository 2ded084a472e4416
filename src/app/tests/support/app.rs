//! The service, wired as in production but with no socket, no upkeep loops and a clock that stands still.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use jsonwebtoken::{EncodingKey, Header};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use super::http::Pending;
use super::matching::{matches, merged};
use super::stream::PATIENCE;
use crate::app::server::accept;
use crate::app::wiring::{Wired, wire};
use crate::base::time::{Clock, Instant};
use crate::config::{self, Sources, Vault};
use crate::service::Services;
use crate::store::testing::Database;

/// Where the clock starts: 2026-03-04T10:00:00Z.
pub const START: Instant = Instant::from_unix_ms(1_772_618_400_000);
const ADMIN: &str = "admin-token-for-tests-0123456789";
const JWT_SECRET: &str = "viewer-secret-for-tests-0123456789abcdef";
/// Settings that turn access control on. With them, requests carry [`ADMIN`] unless they are given another token.
pub const AUTH: &str = r#"
[auth]
jwt_secret = "viewer-secret-for-tests-0123456789abcdef"
tokens = [
    {name = "admin", token = "admin-token-for-tests-0123456789", scopes = ["admin"]},
    {name = "reader", token = "reader-token-for-tests-0123456789", scopes = ["read"]},
    {name = "writer", token = "writer-token-for-tests-0123456789", scopes = ["ingest"]},
    {name = "shop", token = "shop-token-for-tests-0123456789", scopes = ["admin"], projects = ["shop"]},
    {name = "bank", token = "bank-token-for-tests-0123456789", scopes = ["admin"], projects = ["bank"]},
]
"#;

pub struct TestApp {
    wired: Wired,
    started_at: Instant,
    pub database: Database,
}

impl TestApp {
    pub async fn start() -> Self {
        Self::with("").await
    }

    /// `settings` is the text of a settings file.
    pub async fn with(settings: &str) -> Self {
        Self::on(Database::sqlite().await, settings).await
    }

    pub async fn on(database: Database, settings: &str) -> Self {
        let wired = start_parts(&database, settings, Clock::stopped_at(START)).await;
        Self { wired, started_at: START, database }
    }

    /// Starts again on the same database and clock.
    pub async fn restart(&mut self, settings: &str) {
        self.wired.stopping.cancel();
        self.wired.jobs.shutdown().await;
        self.wired = start_parts(&self.database, settings, self.services().clock.clone()).await;
        self.started_at = self.now();
    }

    pub fn services(&self) -> &Services {
        &self.wired.services
    }

    pub fn now(&self) -> Instant {
        self.services().clock.now()
    }

    /// Moves the clock, and lets nothing notice.
    pub fn move_clock(&self, seconds: f64) {
        self.services().clock.advance_ms((seconds * 1000.0).round() as i64);
    }

    /// Moves the clock, and acts on every deadline that has then passed.
    pub async fn advance(&self, seconds: f64) {
        self.move_clock(seconds);
        crate::upkeep::sweep_due(self.services(), self.started_at).await.unwrap();
    }

    /// The token of this name in [`AUTH`].
    pub fn token(&self, name: &str) -> String {
        self.services().settings.auth.tokens.iter().find(|token| token.name == name).unwrap().token.clone()
    }

    /// A viewer token that is good for an hour, unless `claims` says otherwise.
    pub fn viewer(&self, claims: Value) -> String {
        let claims = merged(json!({"aud": "turnline", "exp": self.now().unix_ms() / 1000 + 3600}), claims);
        let key = EncodingKey::from_secret(JWT_SECRET.as_bytes()).unwrap();
        jsonwebtoken::encode(&Header::default(), &claims, &key).unwrap()
    }

    pub fn request(&self, method: &str, path: &str) -> Pending {
        let pending = Pending::new(self.wired.router.clone(), method, path);
        if self.services().settings.auth.is_set() { pending.token(ADMIN) } else { pending }
    }

    pub async fn get(&self, path: &str) -> Value {
        self.request("GET", path).send().await.ok()
    }

    /// Posts one event or a list of them, and gives their results.
    pub async fn send(&self, events: Value) -> Value {
        self.request("POST", "/v1/events").json(events).send().await.ok()["results"].take()
    }

    pub async fn row(&self, id: &str) -> Value {
        self.get(&format!("/v1/conversations/{id}")).await
    }

    /// The ids that the list gives for this query string.
    pub async fn ids(&self, query: &str) -> Vec<String> {
        let page = self.get(&format!("/v1/conversations?{query}")).await;
        page["items"].as_array().unwrap().iter().map(|row| row["id"].as_str().unwrap().to_owned()).collect()
    }

    /// Reads until the reply matches. This is for what a job does in the background.
    pub async fn until(&self, path: &str, expected: Value) -> Value {
        let began = std::time::Instant::now();
        loop {
            let reply = self.get(path).await;
            if matches(&reply, &expected) {
                return reply;
            }
            assert!(began.elapsed() < PATIENCE, "expected {expected}\nin {reply}");
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Serves on a loopback port for as long as `client` runs.
    pub async fn over_tcp<T>(&self, client: impl AsyncFnOnce(SocketAddr) -> T) -> T {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let places = Arc::new(Semaphore::new(64));
        tokio::select! {
            () = accept(&listener, &self.wired, &places) => unreachable!("accepting never ends"),
            result = client(listener.local_addr().unwrap()) => result,
        }
    }
}

async fn start_parts(database: &Database, settings: &str, clock: Clock) -> Wired {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, settings).unwrap();
    let flags = vec![("database", database.scratch.url.clone())];
    let (settings, _) = config::load(&Sources { file: Some(file.path().into()), flags, ..Sources::default() }).unwrap();
    let vault = Arc::new(Vault::open(&settings).unwrap());
    let stream_places = settings.limits.stream_clients as usize;
    wire(Arc::new(settings), vault, database.store.clone(), clock, stream_places).await.unwrap()
}
