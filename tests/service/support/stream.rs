//! Reads server-sent events.

use std::io::{BufRead, BufReader};
use std::time::Instant;

use reqwest::Method;
use reqwest::blocking::Response;
use serde_json::Value;

use super::{PATIENCE, Server, matches};

pub struct Stream {
    reader: BufReader<Response>,
    pub last_id: String,
}

impl Stream {
    /// `None` if the server is down or refuses.
    pub fn open(server: &Server, query: &str) -> Option<Self> {
        let response =
            server.request(Method::GET, &format!("/v1/stream?{query}")).send().ok()?.error_for_status().ok()?;
        Some(Self { reader: BufReader::new(response), last_id: String::new() })
    }

    /// Reads up to the first event of this name that matches, and returns all that it read.
    #[track_caller]
    pub fn until(&mut self, name: &str, wanted: Value) -> Vec<(String, Value)> {
        let mut seen: Vec<(String, Value)> = Vec::new();
        while seen.last().is_none_or(|(found, data)| found != name || !matches(data, &wanted)) {
            seen.push(
                self.next().unwrap_or_else(|| panic!("the stream ended before a {name} like {wanted}: {seen:?}")),
            );
        }
        seen
    }
}

impl Iterator for Stream {
    /// An event's name and data.
    type Item = (String, Value);

    fn next(&mut self) -> Option<Self::Item> {
        let (mut name, mut id, mut data) = (String::new(), None, None);
        let began = Instant::now();
        loop {
            assert!(began.elapsed() < PATIENCE, "the stream has sent only heartbeats");
            let mut line = String::new();
            self.reader.read_line(&mut line).ok()?;
            match line.strip_suffix('\n')?.split_once(": ") {
                Some(("event", value)) => name = value.into(),
                Some(("id", value)) => id = Some(value.to_owned()),
                Some(("data", value)) => data = Some(serde_json::from_str(value).unwrap()),
                Some(_) => {}
                None => {
                    id.take().into_iter().for_each(|id| self.last_id = id);
                    if let Some(data) = data {
                        return Some((name, data));
                    }
                }
            }
        }
    }
}
