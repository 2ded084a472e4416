//! Pairs an agent's text with the tool call that it introduces. Text alone is no narration, since it may be the answer.
//!
//! A terminal often reports the text a moment after its call, so the two are paired in either order.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use super::step::Step;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::document::is_default;
use crate::hosts::hook::HostId;
use crate::hosts::outlet::remember;

/// Agents whose latest message is kept.
const SPEAKERS_MAX: usize = 8;
const TEXT_CHARS_MAX: usize = 2000;
/// Text that begins this soon after a call belongs to it, since no model answers a call's result so fast.
const LATE_MS: i64 = 300;
/// While the call is still running or waiting, the model cannot have gone on, unless the call was refused.
const LATE_WHILE_UNFINISHED_MS: i64 = 2000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Speakers(Vec<Speaker>);

/// An agent's latest message.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Speaker {
    agent: Option<HostId>,
    message_id: Option<HostId>,
    /// Of its latest piece.
    index: Option<i64>,
    text: Redacted,
    is_whole: bool,
    /// A call goes with it, so it is narration.
    has_call: bool,
    /// It has words that no round has carried yet.
    is_untold: bool,
    /// When the agent began a call that no text has introduced.
    bare_call_at: Option<Instant>,
}

/// A part of a message.
pub struct Piece<'a> {
    pub message_id: Option<&'a HostId>,
    pub index: Option<i64>,
    pub delta: &'a str,
    pub is_last: bool,
}

/// What a piece of text turns out to be.
pub enum Heard {
    /// The agent begins to speak again, so whatever it asked has been settled.
    NewMessage,
    LateNarration(Redacted),
    More,
}

impl Speakers {
    pub fn hear(&mut self, piece: &Piece, has_unfinished_call: bool, step: Step) -> Heard {
        let speaker = self.of(step);
        let is_new = !speaker.is_continued_by(piece);
        if is_new {
            let late_ms = if has_unfinished_call { LATE_WHILE_UNFINISHED_MS } else { LATE_MS };
            let has_call = speaker.bare_call_at.is_some_and(|call_at| step.at.ms_since(call_at) <= late_ms);
            let agent = step.agent_id().cloned();
            *speaker = Speaker { agent, message_id: piece.message_id.cloned(), has_call, ..Speaker::default() };
        }
        speaker.add(piece, step);
        if !speaker.has_call {
            return if is_new { Heard::NewMessage } else { Heard::More };
        }
        if speaker.is_whole { speaker.tell().map_or(Heard::More, Heard::LateNarration) } else { Heard::More }
    }

    /// The text that introduces the call which the agent begins now.
    pub fn introduce_call(&mut self, step: Step) -> Option<Redacted> {
        let speaker = self.of(step);
        let narration = speaker.tell();
        speaker.has_call = true;
        speaker.bare_call_at = if narration.is_none() { Some(step.at) } else { None };
        narration
    }

    /// What the main agent said last was its answer.
    pub fn forget_main_agent(&mut self) {
        self.0.retain(|speaker| speaker.agent.is_some());
    }

    fn of(&mut self, step: Step) -> &mut Speaker {
        let known = self.0.extract_if(.., |speaker| speaker.agent.as_ref() == step.agent_id()).next();
        let speaker = known.unwrap_or_else(|| Speaker { agent: step.agent_id().cloned(), ..Speaker::default() });
        remember(&mut self.0, speaker, SPEAKERS_MAX);
        let newest = self.0.len() - 1;
        &mut self.0[newest]
    }
}

impl Speaker {
    fn is_continued_by(&self, piece: &Piece) -> bool {
        match piece.message_id {
            Some(id) => self.message_id.as_ref() == Some(id),
            None => self.message_id.is_none() && !self.has_call && !self.text.is_empty(),
        }
    }

    fn add(&mut self, piece: &Piece, step: Step) {
        // Hooks run side by side, so the first piece may come second. One with the same index is a repeat.
        let joined = match piece.index.zip(self.index).map(|(index, latest)| index.cmp(&latest)) {
            Some(Ordering::Equal) => return,
            Some(Ordering::Less) if piece.index == Some(0) => [piece.delta, &self.text].concat(),
            _ => [&self.text, piece.delta].concat(),
        };
        // A secret may be split over two pieces.
        self.text = step.secrets.hide(&joined).clip(TEXT_CHARS_MAX);
        self.index = self.index.max(piece.index);
        self.is_whole |= piece.is_last;
        self.is_untold |= !piece.delta.trim().is_empty();
    }

    fn tell(&mut self) -> Option<Redacted> {
        std::mem::take(&mut self.is_untold).then(|| self.text.clone())
    }
}
