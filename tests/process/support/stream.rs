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

#[derive(Debug)]
pub struct Frame {
    pub name: String,
    pub data: Value,
}

impl Stream {
    /// `None` if the server is down or refuses.
    pub fn open(server: &Server, query: &str) -> Option<Self> {
        let response = server.request(Method::GET, &format!("/v1/stream?{query}")).send().ok()?;
        Some(Self { reader: BufReader::new(response.error_for_status().ok()?), last_id: String::new() })
    }

    /// Reads up to the first event of this name that matches, and returns all that it read.
    #[track_caller]
    pub fn until(&mut self, name: &str, wanted: Value) -> Vec<Frame> {
        let mut seen = Vec::new();
        for frame in self {
            let is_wanted = frame.name == name && matches(&frame.data, &wanted);
            seen.push(frame);
            if is_wanted {
                return seen;
            }
        }
        panic!("the stream ended before a {name} like {wanted}: {seen:?}");
    }
}

impl Iterator for Stream {
    type Item = Frame;

    fn next(&mut self) -> Option<Frame> {
        let mut name = String::new();
        let mut id = None;
        let mut data = None;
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
                    if let Some(id) = id.take() {
                        self.last_id = id;
                    }
                    if let Some(data) = data {
                        return Some(Frame { name, data });
                    }
                }
            }
        }
    }
}
