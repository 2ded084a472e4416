//! Cuts a session into the stretches that a model reads, and makes each fit its prompt.
//!
//! Sizes are in bytes, since those follow tokens in every script: a Chinese character is three bytes and about one
//! token, and so are three characters of code.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::choice::{Candidate, choose};
use super::material::{Material, TurnMaterial};
use super::notes::Notes;
use crate::base::secrets::Secrets;
use crate::base::text;
use crate::domain::event::Provenance;
use crate::domain::state::State;
use crate::domain::words::reply::{self, Kind, Sentence};

/// Of the session's text in one prompt. With the instructions and the answer, it fits a window of 4,096 tokens.
pub const STRETCH_BYTES_MAX: usize = 7500;
/// One more call joins their notes, so a session takes 8 calls at most.
const STRETCHES_MAX: usize = 7;
/// A session is cut up only if its turns could not have this much each.
const TURN_BYTES_WANTED: usize = 1500;
/// Less than this tells nothing of a turn, so a stretch with too many turns leaves some out.
const TURN_BYTES_MIN: usize = 330;
/// What the tags around a turn and its usual parts take.
const TAG_BYTES: usize = 90;

/// How far a model has read.
#[derive(Debug, Serialize, Deserialize)]
pub struct Progress {
    /// It is fixed at the start, so that a late event cannot add calls.
    pub stretch_count: usize,
    /// The notes on each stretch that has been read.
    pub parts: Vec<Notes>,
}

/// A turn as a prompt holds it. A part that it lacks is empty.
#[derive(Debug)]
pub struct Retold {
    pub state: State,
    pub request: String,
    pub steps: String,
    pub reply: String,
    pub outcome: String,
    pub error: String,
}

impl Progress {
    pub fn start(material: &Material) -> Self {
        let bytes: usize = telling_turns(material).iter().map(|turn| size(turn).min(TURN_BYTES_WANTED)).sum();
        Self { stretch_count: bytes.div_ceil(STRETCH_BYTES_MAX).clamp(1, STRETCHES_MAX), parts: Vec::new() }
    }

    /// Whether the next call's notes are those on the whole session.
    pub fn is_at_last_call(&self) -> bool {
        self.stretch_count == 1 || self.parts.len() >= self.stretch_count
    }

    /// The first stretch that has not been read, in about `bytes_max`. `None` when only joining the parts is left.
    pub fn next_stretch(&self, material: &Material, bytes_max: usize, secrets: &Secrets) -> Option<Vec<Retold>> {
        let number = self.parts.len();
        if number >= self.stretch_count {
            return None;
        }
        let turns = telling_turns(material);
        let start = turns.len() * number / self.stretch_count;
        let end = turns.len() * (number + 1) / self.stretch_count;
        let turns = most_telling(&turns[start..end], (bytes_max / TURN_BYTES_MIN).max(1), secrets);
        let sizes: Vec<usize> = turns.iter().map(|turn| size(turn)).collect();
        let share = fair_share(&sizes, bytes_max);
        Some(turns.into_iter().map(|turn| retell(turn, share, secrets)).collect())
    }
}

/// The turns in which anything was asked or happened.
fn telling_turns(material: &Material) -> Vec<&TurnMaterial> {
    let tells = |turn: &&TurnMaterial| {
        turn.has_request() || turn.effort() > 0 || turn.outcome.is_some() || turn.error.is_some()
    };
    let turns: Vec<_> = material.turns.iter().filter(tells).collect();
    if turns.is_empty() { material.turns.iter().collect() } else { turns }
}

fn most_telling<'a>(turns: &[&'a TurnMaterial], count_max: usize, secrets: &Secrets) -> Vec<&'a TurnMaterial> {
    if turns.len() <= count_max {
        return turns.to_vec();
    }
    let mut candidates = Vec::new();
    for (number, turn) in turns.iter().enumerate() {
        let sentences = reply::sentences(&turn.reply, Some(&turn.request), secrets);
        let best = sentences.iter().max_by_key(|sentence| worth(sentence));
        let text = best.map_or(text::head(&turn.request, TURN_BYTES_MIN), |best| &best.text).to_owned();
        candidates.push(Candidate { turn: number, text, weight: best.map_or(0, worth) + turn.effort().min(20) });
    }
    let mut numbers: Vec<usize> = choose(candidates, count_max.saturating_sub(2)).iter().map(|it| it.turn).collect();
    // The first turn says what the work is, and the last where it stands.
    numbers.extend([0, turns.len() - 1]);
    numbers.sort_unstable();
    numbers.dedup();
    numbers.into_iter().map(|number| turns[number]).collect()
}

/// Warnings and next steps make poor outcome lines, and so score low. Notes need them.
fn worth(sentence: &Sentence) -> i64 {
    let is_for_later = matches!(sentence.kind, Kind::Warning | Kind::NextStep);
    i64::from(sentence.score) + if is_for_later { 18 } else { 0 }
}

fn steps(turn: &TurnMaterial) -> String {
    turn.trail.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n")
}

/// An outcome that was taken from the reply would only repeat it.
fn outcome(turn: &TurnMaterial) -> &str {
    match &turn.outcome {
        Some(line) if line.provenance != Provenance::Excerpt || turn.reply.is_empty() => &line.text,
        _ => "",
    }
}

fn size(turn: &TurnMaterial) -> usize {
    let error_bytes = turn.error.as_ref().map_or(0, |error| error.len());
    TAG_BYTES + turn.request.len() + steps(turn).len() + turn.reply.len() + outcome(turn).len() + error_bytes
}

/// The most that each may take so that all fit. What the small ones leave goes to the large ones.
pub fn fair_share(sizes: &[usize], total_max: usize) -> usize {
    let mut sizes = sizes.to_vec();
    sizes.sort_unstable();
    let mut room = total_max;
    for (index, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - index);
        if *size > share {
            return share;
        }
        room -= size;
    }
    total_max
}

/// At most `bytes_max` bytes, ending in `…` if any were dropped.
pub fn within_bytes(text: &str, bytes_max: usize) -> String {
    if text.len() <= bytes_max {
        return text.to_owned();
    }
    let Some(room) = bytes_max.checked_sub('…'.len_utf8()) else { return String::new() };
    format!("{}…", &text[..text.floor_char_boundary(room)])
}

fn retell(turn: &TurnMaterial, bytes_max: usize, secrets: &Secrets) -> Retold {
    /// The reply tells the most, so it counts as this many parts.
    const REPLY_PARTS: usize = 2;
    let room = bytes_max.saturating_sub(TAG_BYTES);
    let request = secrets.redact(&turn.request);
    // When room is short, a reply says all that the steps would.
    let steps = if room < TURN_BYTES_WANTED / 2 && !turn.reply.is_empty() { String::new() } else { steps(turn) };
    let error = turn.error.as_deref().unwrap_or_default();
    let mut sizes = vec![request.len(), steps.len(), outcome(turn).len(), error.len()];
    sizes.extend([turn.reply.len().div_ceil(REPLY_PARTS); REPLY_PARTS]);
    let share = fair_share(&sizes, room);
    Retold {
        state: turn.state,
        request: within_bytes(&request, share),
        steps: within_bytes(&steps, share),
        reply: condense(turn, REPLY_PARTS * share, secrets),
        outcome: within_bytes(outcome(turn), share),
        error: within_bytes(error, share),
    }
}

/// The reply, or if that is too long its best sentences in their order.
fn condense(turn: &TurnMaterial, bytes_max: usize, secrets: &Secrets) -> String {
    let whole = secrets.redact(&turn.reply);
    if whole.len() <= bytes_max {
        return whole.into_owned();
    }
    let sentences = reply::sentences(&whole, Some(&turn.request), secrets);
    let mut places: Vec<usize> = (0..sentences.len()).filter(|place| sentences[*place].score > 0).collect();
    places.sort_by_key(|place| Reverse(worth(&sentences[*place])));
    let Some(best) = places.first() else { return within_bytes(&whole, bytes_max) };
    if sentences[*best].text.len() >= bytes_max {
        return within_bytes(&sentences[*best].text, bytes_max);
    }

    let mut room = bytes_max;
    let mut kept: Vec<usize> = Vec::new();
    for place in places {
        let text = &sentences[place].text;
        if text.len() < room && kept.iter().all(|other| sentences[*other].text != *text) {
            room -= text.len() + 1;
            kept.push(place);
        }
    }
    kept.sort_unstable();
    kept.into_iter().map(|place| sentences[place].text.as_str()).collect::<Vec<_>>().join("\n")
}
