//! Reads server-sent events.

use std::time::Duration;

use axum::body::Body;
use http_body_util::BodyExt;
use serde_json::Value;

use super::matching::matches;

/// Only a failing test waits this long.
pub(super) const PATIENCE: Duration = Duration::from_secs(20);

pub struct Stream {
    body: Body,
    unread: String,
    /// What a browser would send as `Last-Event-ID`.
    pub last_id: String,
}

#[derive(Debug)]
pub struct Event {
    pub name: String,
    pub data: Value,
}

impl Stream {
    pub(super) fn new(body: Body) -> Self {
        Self { body, unread: String::new(), last_id: String::new() }
    }

    /// `None` once the stream has ended.
    pub async fn next(&mut self) -> Option<Event> {
        loop {
            let block = self.next_block().await?;
            let field = |name: &str| block.lines().find_map(|line| line.strip_prefix(name)).map(String::from);
            if let Some(id) = field("id: ") {
                self.last_id = id;
            }
            if let (Some(name), Some(data)) = (field("event: "), field("data: ")) {
                return Some(Event { name, data: serde_json::from_str(&data).unwrap() });
            }
        }
    }

    /// The events up to and including the first of this name whose data matches.
    pub async fn until(&mut self, name: &str, expected: Value) -> Vec<Event> {
        let mut events = Vec::new();
        while !events.last().is_some_and(|event: &Event| event.name == name && matches(&event.data, &expected)) {
            let Ok(Some(event)) = tokio::time::timeout(PATIENCE, self.next()).await else {
                panic!("no {name} with {expected} came, only {events:?}");
            };
            events.push(event);
        }
        events
    }

    async fn next_block(&mut self) -> Option<String> {
        loop {
            if let Some(end) = self.unread.find("\n\n") {
                return Some(self.unread.drain(..end + 2).collect());
            }
            let bytes = self.body.frame().await?.unwrap().into_data().unwrap();
            self.unread.push_str(std::str::from_utf8(&bytes).unwrap());
        }
    }
}
