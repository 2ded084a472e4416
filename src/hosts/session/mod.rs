//! Turns a session's reports into events. Hooks name no waits and have no reliable ends, so this remembers what it needs.

mod calls;
mod narration;
mod step;
mod turn;
mod turns;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::hook::HookEvent;
use super::outlet::{Outlet, remember};
use super::report::{Place, Report, Serial};
use crate::base::digest::digest;
use crate::base::secrets::Secrets;
use crate::base::time::Instant;
use crate::domain::document::{Unknown, is_default};
use crate::domain::event::{Body, METADATA_BYTES_MAX, Update};
use step::Step;
use turns::Turns;

/// A session has a series for each spool that it has reported through.
const SERIES_MAX: usize = 4;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Session {
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    turns: Turns,
    /// The latest report of each series.
    serials: Vec<Serial>,
    /// Digests of what the host said last, so that saying it again does not undo a person's edit.
    title: u64,
    place: u64,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    unknown: Unknown,
}

/// How a report follows those before it.
#[derive(PartialEq)]
enum Order {
    Next,
    Repeat,
    AfterALoss,
}

impl Session {
    pub fn translate(&mut self, report: &Report, now: Instant, secrets: &Secrets, outlet: &mut Outlet) {
        let order = report.serial.map_or(Order::Next, |serial| self.count(serial));
        if order == Order::Repeat {
            return;
        }
        let at = report.at.unwrap_or(now.max(self.turns.last_heard_at));
        outlet.at = Some(at);
        // The client dates its reports and loses none, so they heal a lease that a restart of the service cut.
        outlet.attempt = report.serial.map(|_| 1);
        if order == Order::AfterALoss && !self.turns.lose_the_silence(outlet) {
            update(Update { untimed_history: Some(true), ..Update::default() }, outlet);
        }
        self.turns.take(Step { hook: &report.hook, at, is_watched: report.is_watched, secrets }, outlet);

        // An update would begin a deleted conversation afresh, and only a prompt may do that.
        if !outlet.has_conversation() {
            return;
        }
        if let HookEvent::Title { text } = &report.hook.event
            && digest(&[text]) != self.title
        {
            self.title = digest(&[text]);
            update(Update { title: Some(Some(text.clone())), ..Update::default() }, outlet);
        }
        // Only the client knows where a session began. A bare hook's directory follows the agent around.
        if let Some(place) = &report.place
            && (report.serial.is_some() || self.place == 0)
        {
            self.describe_place(place, outlet);
        }
    }

    fn count(&mut self, serial: Serial) -> Order {
        let Some(latest) = self.serials.iter_mut().find(|latest| latest.series == serial.series) else {
            remember(&mut self.serials, serial, SERIES_MAX);
            return Order::Next;
        };
        if serial.number <= latest.number {
            return Order::Repeat;
        }
        let follows = serial.number == latest.number + 1;
        *latest = serial;
        if follows { Order::Next } else { Order::AfterALoss }
    }

    fn describe_place(&mut self, place: &Place, outlet: &mut Outlet) {
        let values = [
            ("host", json!(place.host)),
            ("branch", json!(place.branch)),
            ("cwd", json!(place.cwd)),
            ("resume", json!(place.resume)),
        ];
        let metadata: Map<String, Value> = values.into_iter().map(|(key, value)| (key.into(), value)).collect();
        let fingerprint = digest(&[&json!(metadata).to_string()]);
        if fingerprint == self.place {
            return;
        }
        // Metadata that outgrows its limit would refuse the whole report.
        let mut merged = outlet.stored_metadata().cloned().unwrap_or_default();
        merged.extend(metadata.clone());
        if Value::Object(merged).to_string().len() <= METADATA_BYTES_MAX {
            self.place = fingerprint;
            update(Update { metadata: Some(Some(metadata)), ..Update::default() }, outlet);
        }
    }
}

fn update(update: Update, outlet: &mut Outlet) {
    outlet.push(Body::Update(Box::new(update)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_an_earlier_release_remembered_is_read_and_what_a_later_one_did_is_kept() {
        let call = json!({"id": "u1", "fingerprint": u64::MAX, "wait": ["approval", "u1", 5]});
        let turn = json!({"id": "p", "host_ids": ["p"], "sequel": 1, "calls": [call], "texts": [{"text": "Hm"}]});
        let stored = json!({"turn_count": 2, "turn": turn, "earlier": [["o", "o"]], "last_ms": 5, "mood": "calm"});
        let session = Session::deserialize(&stored).unwrap();
        assert_eq!(Vec::from_iter(session.unknown.keys()), ["mood"]);
        let rewritten = json!(session);
        assert_eq!(rewritten["turn"]["calls"][0]["wait"]["opened_at"], 5);
        assert_eq!((&rewritten["turn_count"], &rewritten["earlier"]), (&stored["turn_count"], &stored["earlier"]));
    }
}
