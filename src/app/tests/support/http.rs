//! Requests to the router, and their replies.

use axum::Router;
use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderName, Request};
use axum::response::Response;
use http_body_util::BodyExt;
use serde_json::Value;
use tower::ServiceExt;

use super::stream::Stream;
use crate::wire::problem;

pub struct Pending {
    router: Router,
    request: Request<Body>,
}

impl Pending {
    pub(super) fn new(router: Router, method: &str, path: &str) -> Self {
        Self { router, request: Request::builder().method(method).uri(path).body(Body::empty()).unwrap() }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.request.headers_mut().insert(HeaderName::from_static(name), value.parse().unwrap());
        self
    }

    pub fn token(self, token: &str) -> Self {
        self.header("authorization", &format!("Bearer {token}"))
    }

    pub fn without_token(mut self) -> Self {
        self.request.headers_mut().remove("authorization");
        self
    }

    pub fn json(self, value: Value) -> Self {
        self.body(value.to_string())
    }

    pub fn body(mut self, body: impl Into<Body>) -> Self {
        *self.request.body_mut() = body.into();
        self
    }

    /// The reply with its body still unread.
    pub async fn open(self) -> Response {
        let Ok(response) = self.router.oneshot(self.request).await;
        response
    }

    pub async fn send(self) -> Reply {
        let (parts, body) = self.open().await.into_parts();
        Reply { status: parts.status.as_u16(), headers: parts.headers, body: body.collect().await.unwrap().to_bytes() }
    }

    pub async fn stream(self) -> Stream {
        let response = self.open().await;
        assert_eq!(response.status(), 200);
        Stream::new(response.into_body())
    }
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Reply {
    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.body).unwrap()
    }

    /// An absent header reads as empty.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    /// The JSON of a success. An empty body reads as null.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!((200..300).contains(&self.status), "{}: {}", self.status, self.text());
        if self.body.is_empty() { Value::Null } else { serde_json::from_slice(&self.body).unwrap() }
    }

    /// The problem of a refusal with this status, which must mention `words`.
    #[track_caller]
    pub fn refused(&self, status: u16, words: &str) -> Value {
        assert_eq!(self.status, status, "{}", self.text());
        assert_eq!(self.header("content-type"), problem::CONTENT_TYPE);
        assert!(self.text().contains(words), "{words:?} is not in {}", self.text());
        serde_json::from_slice(&self.body).unwrap()
    }
}
