//! The arbiter of a turn's live line: which headline is newest, which narration awaits a rewrite, and what enters the
//! trail.

use serde::{Deserialize, Serialize};
use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use super::marks::Moment;
use crate::base::digest::digest;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::document::{Unknown, is_default};
use crate::domain::event::Provenance;

/// With the instructions, this keeps a rewrite's prompt near 400 tokens.
pub const NARRATION_CHARS_MAX: usize = 1200;
/// Narration says more than a tool call does, so a call's line leaves it standing for this long.
const NARRATION_HOLDS_MS: i64 = 30_000;
/// Rounds remembered at the newest time, to tell a repeat from a tie.
const TIES_MAX: usize = 16;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Headline {
    pub text: Redacted,
    pub provenance: Provenance,
    /// A subagent's role.
    pub agent: Option<Redacted>,
    #[serde(rename = "at_ms")]
    pub at: Instant,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Headline {
    pub fn new(text: Redacted, provenance: Provenance, agent: Option<Redacted>, at: Instant) -> Self {
        Self { text, provenance, agent, at, unknown: Unknown::new() }
    }
}

/// A round's time, then its number within the turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize_tuple, Deserialize_tuple)]
struct Order {
    at: Instant,
    number: i64,
}

/// The fingerprints of the rounds at the newest time.
#[derive(Clone, Debug, Default, PartialEq, Serialize_tuple, Deserialize_tuple)]
struct Ties {
    at: Instant,
    fingerprints: Vec<u64>,
}

/// Narration that waits for a model to shorten it.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Rewrite {
    pub narration: Redacted,
    pub ticket: u64,
    order: Order,
    agent: Option<Redacted>,
    /// The line to show if the model gives none.
    reason: Option<Redacted>,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

/// What a round has to show.
pub struct RoundLines {
    pub narration: Narration,
    /// From the reason of a gated call.
    pub reason: Option<Redacted>,
    /// From the calls themselves.
    pub call: Option<Redacted>,
    pub agent: Option<Redacted>,
    /// Tells a repeat of the round from another at the same time.
    pub fingerprint: u64,
}

pub enum Narration {
    None,
    Line(Redacted),
    /// It is too long, and a model is to shorten it.
    ToRewrite(Redacted),
    /// It is too long, and nothing can shorten it.
    Unusable,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    pub newest: Option<Headline>,
    pub posted_pin: Option<Headline>,
    pub rewrite: Option<Rewrite>,
    pub trail_count: i64,
    newest_order: Order,
    narrated_order: Order,
    #[serde(rename = "posted_ms")]
    posted_at: Instant,
    #[serde(rename = "receipts")]
    round_count: i64,
    ties: Ties,
    /// The newest headline has not been on the row yet.
    #[serde(rename = "unshown")]
    is_unshown: bool,
    /// The fingerprint of the trail's last line.
    trail_last: u64,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub unknown: Unknown,
}

impl Lines {
    pub fn round(&mut self, round: RoundLines, moment: Moment) {
        let Some(order) = self.admit(moment, round.fingerprint) else { return };
        let RoundLines { narration, reason, call, agent, .. } = round;
        let is_latest_narration = !matches!(narration, Narration::None) && order > self.narrated_order;
        if is_latest_narration {
            self.narrated_order = order;
            self.rewrite = None;
        }
        match narration {
            Narration::Line(text) => self.show(order, text, Provenance::Narration, agent),
            Narration::ToRewrite(narration) if is_latest_narration && order > self.newest_order => {
                let narration = narration.trimmed().clip(NARRATION_CHARS_MAX);
                let ticket = digest(&[&narration, &order.number.to_string()]);
                self.rewrite = Some(Rewrite { narration, ticket, order, agent, reason, unknown: Unknown::new() });
            }
            _ => {
                let call = if self.is_held_by_narration(moment.at) { None } else { call };
                if let Some(text) = reason.or(call) {
                    self.show(order, text, Provenance::Tool, agent);
                }
            }
        }
    }

    /// Takes a rewrite's result, which is `None` if it failed. Returns whether it was still wanted.
    pub fn take_rewrite(&mut self, ticket: u64, line: Option<Redacted>) -> bool {
        let Some(rewrite) = self.rewrite.take_if(|rewrite| rewrite.ticket == ticket) else { return false };
        if let Some(text) = line {
            self.show(rewrite.order, text, Provenance::Narration, rewrite.agent);
        } else if let Some(text) = rewrite.reason {
            self.show(rewrite.order, text, Provenance::Tool, rewrite.agent);
        }
        true
    }

    /// Takes a line that the host finished itself. It ends an earlier pin.
    pub fn post(&mut self, line: Headline, moment: Moment) {
        let Some(order) = self.admit(moment, fingerprint(&line, "posted")) else { return };
        if line.at >= self.posted_at {
            self.posted_at = line.at;
            self.posted_pin = None;
        }
        self.show(order, line.text, line.provenance, line.agent);
    }

    /// Takes a line that the host holds in place until it posts another.
    pub fn pin(&mut self, line: Headline, moment: Moment) {
        if self.admit(moment, fingerprint(&line, "pinned")).is_some() && line.at >= self.posted_at {
            self.posted_at = line.at;
            self.posted_pin = Some(line);
        }
    }

    /// Call whenever the row shows the newest headline. Returns it if it now enters the trail.
    pub fn reveal(&mut self) -> Option<Headline> {
        if !std::mem::take(&mut self.is_unshown) {
            return None;
        }
        let line = self.newest.as_ref()?;
        let fingerprint = digest(&[&line.text, line.agent.as_deref().unwrap_or_default()]);
        if fingerprint == self.trail_last {
            return None;
        }
        self.trail_last = fingerprint;
        self.trail_count += 1;
        Some(line.clone())
    }

    /// Forgets the live line, because another attempt begins. The trail stays.
    pub fn start_over(&mut self) {
        *self = Self {
            trail_count: self.trail_count,
            trail_last: self.trail_last,
            round_count: self.round_count,
            ..Self::default()
        };
    }

    /// Whether recent narration is showing, or is about to.
    fn is_held_by_narration(&self, at: Instant) -> bool {
        let shows_narration = self.newest.as_ref().is_some_and(|line| line.provenance == Provenance::Narration);
        let narrated_at = match &self.rewrite {
            Some(rewrite) => rewrite.order.at,
            None if shows_narration => self.newest_order.at,
            None => return false,
        };
        at.ms_since(narrated_at) <= NARRATION_HOLDS_MS
    }

    /// Gives a round its place, or `None` if it is a repeat. Only a round that a host dated can be one.
    fn admit(&mut self, moment: Moment, fingerprint: u64) -> Option<Order> {
        if moment.is_dated_by_host() && moment.at >= self.ties.at {
            if moment.at > self.ties.at {
                self.ties = Ties { at: moment.at, fingerprints: Vec::new() };
            }
            if self.ties.fingerprints.contains(&fingerprint) {
                return None;
            }
            self.ties.fingerprints.insert(0, fingerprint);
            self.ties.fingerprints.truncate(TIES_MAX);
        }
        self.round_count += 1;
        Some(Order { at: moment.at, number: self.round_count })
    }

    fn show(&mut self, order: Order, text: Redacted, provenance: Provenance, agent: Option<Redacted>) {
        if order > self.newest_order {
            self.newest_order = order;
            self.newest = Some(Headline::new(text, provenance, agent, order.at));
            self.is_unshown = true;
            self.rewrite.take_if(|rewrite| rewrite.order < order);
        }
    }
}

fn fingerprint(line: &Headline, manner: &str) -> u64 {
    digest(&[&line.text, line.agent.as_deref().unwrap_or_default(), manner])
}
