//! What a session's notes are made from.

use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::origin::is_unattended;
use crate::domain::state::State;
use crate::domain::turn::Turn;
use crate::domain::turn::headline::Headline;
use crate::domain::turn::outcome::OutcomeLine;
use crate::domain::words::request::{self, NOTES_TAG};

#[derive(Debug, Default)]
pub struct Material {
    /// Of the whole session. `turns` has fewer if it is very long.
    pub turn_count: usize,
    /// Oldest first.
    pub turns: Vec<TurnMaterial>,
    /// The most changed first.
    pub files: Vec<String>,
}

/// One turn. Removing markup from its request or reply may have joined a secret together, so what is quoted from them
/// must be hidden again.
#[derive(Debug, Default)]
pub struct TurnMaterial {
    pub state: State,
    pub ended_at: Option<Instant>,
    /// What the person asked. It is empty if they asked nothing.
    pub request: String,
    pub reply: String,
    /// Some of its headlines, oldest first.
    pub trail: Vec<Headline>,
    pub outcome: Option<OutcomeLine>,
    pub error: Option<Redacted>,
    pub headline_count: i64,
    pub files_changed: i64,
}

impl TurnMaterial {
    /// What the turn's own record tells. Its texts and its trail are stored beside it.
    pub fn of(turn: &Turn) -> Self {
        Self {
            state: turn.state(),
            ended_at: turn.ended().map(|moment| moment.at),
            outcome: turn.outcome.line.clone(),
            error: turn.error_line(),
            headline_count: turn.lines.trail_count,
            files_changed: turn.files_changed,
            ..Self::default()
        }
    }

    pub fn set_request(&mut self, stored: &str) {
        self.request = request::clean(stored);
    }

    /// An agent may repeat the notes that it was fed. They are not its own work, so they are dropped.
    pub fn set_reply(&mut self, stored: &str) {
        let closing = format!("</{NOTES_TAG}>");
        self.reply.clear();
        let mut rest = stored;
        while let Some((before, inside)) = rest.split_once(&format!("<{NOTES_TAG}>"))
            && let Some((_, after)) = inside.split_once(&closing)
        {
            self.reply.push_str(before);
            rest = after;
        }
        self.reply.push_str(rest);
    }

    /// Whether the person asked for something, as against greeting, agreeing or managing the host.
    pub fn has_request(&self) -> bool {
        !self.request.is_empty() && !request::is_small_talk(&self.request)
    }

    /// How much the agent did in it. Only the comparison with other turns means anything.
    pub fn effort(&self) -> i64 {
        self.headline_count + 3 * self.files_changed + i64::from(!self.reply.is_empty())
    }
}

/// Whether the next session is told of this turn before a summary covers it.
pub fn counts_while_open(turn: &Turn) -> bool {
    turn.state() == State::Finished && !turn.is_quiet && !is_unattended(turn.origin())
}

/// At most `count_max` items in their order: the first and the last few, and the rest evenly from between them.
pub fn spread<T>(items: Vec<T>, count_max: usize) -> Vec<T> {
    let total = items.len();
    if total <= count_max {
        return items;
    }
    let end_count = count_max / 8;
    let middle = end_count..total - end_count;
    let wanted_count = count_max - 2 * end_count;
    let mut kept = Vec::with_capacity(count_max);
    for (index, item) in items.into_iter().enumerate() {
        if !middle.contains(&index) || (index - end_count) * wanted_count % middle.len() < wanted_count {
            kept.push(item);
        }
    }
    kept
}

#[cfg(test)]
impl Material {
    /// Finished turns, each with a request and a reply.
    pub fn of_exchanges(exchanges: impl IntoIterator<Item = [impl AsRef<str>; 2]>) -> Self {
        let mut turns = Vec::new();
        for [request, reply] in exchanges {
            let mut turn = TurnMaterial { state: State::Finished, ..TurnMaterial::default() };
            turn.set_request(request.as_ref());
            turn.set_reply(reply.as_ref());
            turns.push(turn);
        }
        Self { turn_count: turns.len(), turns, files: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spread_keeps_both_ends_and_leaves_no_large_gap() {
        for total in [17, 100, 1001] {
            let kept = spread((0..total).collect(), 16);
            assert_eq!((kept.len(), kept[0], kept[15]), (16, 0, total - 1));
            assert!(kept.windows(2).all(|pair| pair[1] - pair[0] <= total / 12 + 1), "{kept:?}");
        }
    }

    #[test]
    fn notes_that_a_reply_repeats_are_dropped() {
        let mut turn = TurnMaterial::default();
        turn.set_reply(&format!("I was told <{NOTES_TAG}>old work</{NOTES_TAG}>this."));
        assert_eq!(turn.reply, "I was told this.");
    }
}
