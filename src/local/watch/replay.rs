//! Plays a recording of a real agent to the observer, for tests.

use std::fs::File;
use std::io::Write;

use serde::Deserialize;
use serde_json::Value;

use super::Observer;
use crate::base::time::{Clock, Instant};
use crate::hosts::{Host, Json, Report};
use crate::local::record::Record;
use crate::local::spool::{Address, Parcel, Spool};

/// One line of a recording.
#[derive(Deserialize)]
struct Entry {
    at_ms: Instant,
    hook: Option<Value>,
    transcript: Option<Value>,
}

/// The reports that the sender would deliver. It sees the hooks and the transcript, but no process.
pub fn replay(host: &Host, recording: &str) -> Vec<Report> {
    let folder = tempfile::tempdir().unwrap();
    let address = Address { base: "http://127.0.0.1:1".parse().unwrap(), token: None };
    let spool = Spool::open_under(folder.path(), &address).unwrap();
    let transcript_path = folder.path().join("transcript.jsonl");
    let mut transcript = File::create(&transcript_path).unwrap();
    let mut latest_at = Instant::default();
    for line in recording.lines() {
        let entry: Entry = serde_json::from_str(line).unwrap();
        latest_at = entry.at_ms;
        if let Some(line) = entry.transcript {
            writeln!(transcript, "{line}").unwrap();
        }
        let text = entry.hook.unwrap_or_default().to_string();
        let payload = Json::plain(&text);
        for hook in host.hooks(&payload) {
            let transcript = if hook.agent.is_none() { Some(transcript_path.clone()) } else { None };
            let report = host.report(payload.get("session_id").id().unwrap(), Some(entry.at_ms), hook);
            let record = Record { host: host.name.into(), report, transcript, process: None };
            spool.inbox.add(&[serde_json::to_string(&record).unwrap()]).unwrap();
        }
    }
    Observer::resume(&spool, Clock::stopped_at(latest_at.plus_ms(2000))).unwrap().look().unwrap();
    let mut reports = Vec::new();
    for line in spool.outbox.take().unwrap() {
        if let Parcel::Report(report) = serde_json::from_str(&line).unwrap() {
            reports.push(*report);
        }
    }
    reports
}
