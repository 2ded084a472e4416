//! The arbiter of a turn's live line: which headline is newest, which narration awaits a rewrite, what enters the trail.

use serde::{Deserialize, Serialize};

use super::event::{Provenance, Round};
use super::{digest, document, text};

pub const HEADLINE_CHARS_MAX: usize = 80;
/// With the instructions, this keeps a rewrite's prompt near 400 tokens.
pub const NARRATION_CHARS_MAX: usize = 1200;
/// Rounds remembered at the newest time, to tell a repeat from a tie.
const TIES_MAX: usize = 16;

document!(Headline {
    pub text: String,
    pub provenance: Provenance,
    pub agent: Option<String>,
    pub at_ms: i64,
});

/// A round's time, then its receipt within the turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Order(i64, i64);

document!(Rewrite {
    pub narration: String,
    pub ticket: u64,
    order: Order,
    agent: Option<String>,
    reason: Option<String>,
});

document!(Lines {
    pub newest: Option<Headline>,
    pub posted_pin: Option<Headline>,
    pub rewrite: Option<Rewrite>,
    pub trail_count: i64,
    newest_order: Order,
    narrated_order: Order,
    posted_ms: i64,
    receipts: i64,
    ties: (i64, Vec<u64>),
    /// The newest headline has not been on the row yet.
    unshown: bool,
    trail_last: u64,
});

/// What becomes of narration that is too long to show.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Long {
    Rewrite,
    Excerpt,
    Fail,
}

impl Lines {
    /// `narration` is `None` when narration is switched off. `timed` rounds may be repeats.
    pub fn round(&mut self, round: &Round, narration: Option<&str>, at_ms: i64, timed: bool, long: Long) {
        let parts = [narration, round.reason.as_deref(), round.agent.as_deref()].map(Option::unwrap_or_default);
        let Some(order) = self.admit(at_ms, timed.then(|| digest(&parts))) else { return };
        let reason = round.reason.as_deref().map(|reason| text::cut(&text::clean(reason), HEADLINE_CHARS_MAX));
        let reason = reason.filter(|reason| !reason.is_empty());
        let agent = round.agent.clone();
        let source = narration.unwrap_or_default();
        let cleaned = text::clean(source);
        if cleaned.is_empty() {
            return self.offer(order, None, reason, agent);
        }
        let superseded = order < self.narrated_order;
        if !superseded {
            (self.narrated_order, self.rewrite) = (order, None);
        }
        match long {
            _ if cleaned.chars().count() <= HEADLINE_CHARS_MAX => self.offer(order, Some(cleaned), reason, agent),
            Long::Excerpt => self.offer(order, text::excerpt(source, HEADLINE_CHARS_MAX), reason, agent),
            Long::Rewrite if !superseded && order > self.newest_order => {
                let narration = text::clip(source.trim(), NARRATION_CHARS_MAX).into_owned();
                let ticket = digest(&[&narration, &order.1.to_string()]);
                self.rewrite = Some(Rewrite { narration, ticket, order, agent, reason });
            }
            Long::Rewrite | Long::Fail => self.offer(order, None, reason, agent),
        }
    }

    /// Takes a rewrite's result, `None` if it failed. Returns whether it was still wanted.
    pub fn rewritten(&mut self, ticket: u64, line: Option<String>) -> bool {
        let Some(rewrite) = self.rewrite.take_if(|rewrite| rewrite.ticket == ticket) else { return false };
        self.offer(rewrite.order, line, rewrite.reason, rewrite.agent);
        true
    }

    /// Takes a line that the host finished itself.
    pub fn post(&mut self, line: Headline, pinned: bool, timed: bool) {
        let parts =
            [line.text.as_str(), line.agent.as_deref().unwrap_or_default(), if pinned { "pinned" } else { "posted" }];
        let Some(order) = self.admit(line.at_ms, timed.then(|| digest(&parts))) else { return };
        if line.at_ms >= self.posted_ms {
            (self.posted_ms, self.posted_pin) = (line.at_ms, pinned.then(|| line.clone()));
        }
        if !pinned {
            self.show(order, line);
        }
    }

    /// Call after every change to the turn. Returns the headline that now enters the trail.
    pub fn reveal(&mut self, pinned: bool) -> Option<Headline> {
        let line = self.newest.as_ref().filter(|_| self.unshown && !pinned)?;
        self.unshown = false;
        let fingerprint = digest(&[&line.text, line.agent.as_deref().unwrap_or_default()]);
        (std::mem::replace(&mut self.trail_last, fingerprint) != fingerprint).then(|| {
            self.trail_count += 1;
            line.clone()
        })
    }

    /// Gives a round its place, or `None` if it is a repeat.
    fn admit(&mut self, at_ms: i64, fingerprint: Option<u64>) -> Option<Order> {
        if let Some(fingerprint) = fingerprint.filter(|_| at_ms >= self.ties.0) {
            if at_ms > self.ties.0 {
                self.ties = (at_ms, Vec::new());
            }
            if self.ties.1.contains(&fingerprint) {
                return None;
            }
            self.ties.1.insert(0, fingerprint);
            self.ties.1.truncate(TIES_MAX);
        }
        self.receipts += 1;
        Some(Order(at_ms, self.receipts))
    }

    fn offer(&mut self, order: Order, narration: Option<String>, reason: Option<String>, agent: Option<String>) {
        let line = narration.map(|text| (text, Provenance::Narration)).or(reason.map(|text| (text, Provenance::Tool)));
        if let Some((text, provenance)) = line {
            self.show(order, Headline { text, provenance, agent, at_ms: order.0 });
        }
    }

    fn show(&mut self, order: Order, line: Headline) {
        if order > self.newest_order {
            (self.newest_order, self.newest, self.unshown) = (order, Some(line), true);
            self.rewrite.take_if(|rewrite| rewrite.order < order);
        }
    }
}
