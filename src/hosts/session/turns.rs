//! Decides which turn each of a session's hooks belongs to, and when a turn begins and ends.
//!
//! One turn is live at a time. Say the agent hands a task to a subagent and stops: its turn stays open. The person
//! then asks something else, which finishes that turn and begins a second. When the agent has answered, a third turn
//! without a request runs for as long as the subagent does. So the row keeps running, no time counts twice, and each
//! answer is the outcome of its own turn. The subagent's files count for the first turn throughout.

use serde::{Deserialize, Serialize};
use serde_tuple::{Deserialize_tuple, Serialize_tuple};

use super::calls::WaitEnd;
use super::step::{Step, TurnOutlet};
use super::turn::{self, Stop, Turn};
use crate::base::id::{ID_CHARS_MAX, TurnId};
use crate::base::redacted::Redacted;
use crate::base::text;
use crate::base::time::Instant;
use crate::domain::document::is_default;
use crate::domain::event::{Action, Body, End, Ending};
use crate::hosts::hook::{Author, Background, Hook, HookEvent, HostId};
use crate::hosts::outlet::{Outlet, remember};
use crate::wire::input::limits::kept_reply;

/// Earlier turns are kept so that their late hooks open no new ones.
const EARLIER_MAX: usize = 4;
const HOST_IDS_MAX: usize = 64;
const SUBAGENTS_MAX: usize = 32;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turns {
    turn_count: i64,
    #[serde(rename = "turn")]
    current: Option<Turn>,
    earlier: Vec<EarlierTurn>,
    subagents: Vec<Subagent>,
    /// The current turn's latest sign of work. A living process is none, since it outlives an unreported end.
    #[serde(rename = "last_ms")]
    pub last_heard_at: Instant,
}

#[derive(Clone, Debug, PartialEq, Serialize_tuple, Deserialize_tuple)]
struct EarlierTurn {
    host_id: HostId,
    id: TurnId,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Subagent {
    id: HostId,
    /// The turn that started it.
    turn_id: TurnId,
    /// The host has reported its start and not its stop.
    is_working: bool,
}

impl Turns {
    /// Returns whether a turn was open.
    pub fn lose_the_silence(&mut self, outlet: &mut Outlet) -> bool {
        let Some(turn) = self.open_turn() else { return false };
        turn.lose_the_silence(outlet);
        true
    }

    pub fn take(&mut self, step: Step, outlet: &mut Outlet) {
        let event = &step.hook.event;
        if let HookEvent::Prompt { text, author } = event {
            self.prompt(text.as_ref(), *author, step, outlet);
        } else if *event == HookEvent::SessionEnds {
            return self.end_session(step, outlet);
        } else if let Some(id) = self.earlier_turn(step.hook) {
            let mut turn = Turn::past(id);
            return self.take_in(&mut turn, step, outlet);
        } else {
            self.open_turn_if_needed(step, outlet);
            let Some(mut turn) = self.current.take() else { return };
            self.take_in(&mut turn, step, outlet);
            let has_answered_aside = turn.stop.is_some() && self.is_aside(&turn);
            self.current = Some(turn);
            if has_answered_aside && let HookEvent::Stops { background, .. } = event {
                let sequel = self.begin(step, outlet);
                sequel.start(None, step, outlet);
                sequel.stop = Some(Stop { answer: None, background: *background });
                sequel.follows_a_stop = false;
            }
        }
        if event.proves_a_turn() || matches!(event, HookEvent::ModelFails { .. }) {
            self.last_heard_at = self.last_heard_at.max(step.at);
        }
    }

    fn open_turn(&mut self) -> Option<&mut Turn> {
        self.current.as_mut().filter(|turn| !turn.has_ended)
    }

    fn prompt(&mut self, text: Option<&Redacted>, author: Author, step: Step, outlet: &mut Outlet) {
        let continues = self.current.as_ref().is_some_and(|turn| {
            let is_named = turn.is_named_by(step.hook);
            match author {
                Author::Person => is_named && !turn.has_ended,
                Author::Machine => !turn.has_ended && (is_named || outlet.is_live(&turn.id)),
                // The transcript tells of it, possibly after the hooks of its answer.
                Author::Shell => is_named,
            }
        });
        if !continues {
            self.begin(step, outlet);
        }
        let Some(turn) = &mut self.current else { return };
        if let Some(host_id) = step.hook.turn_id.clone()
            && !turn.is_named_by(step.hook)
        {
            remember(&mut turn.host_ids, host_id, HOST_IDS_MAX);
        }
        turn.stop = None;
        turn.is_shell_command |= author == Author::Shell;
        turn.start(if author == Author::Machine { None } else { text }, step, outlet);
    }

    fn earlier_turn(&self, hook: &Hook) -> Option<TurnId> {
        if self.current.as_ref()?.is_named_by(hook) {
            return None;
        }
        let earlier = self.earlier.iter().rfind(|earlier| Some(&earlier.host_id) == hook.turn_id.as_ref())?;
        Some(earlier.id.clone())
    }

    fn open_turn_if_needed(&mut self, step: Step, outlet: &mut Outlet) {
        let hook = step.hook;
        if !hook.event.proves_a_turn() {
            return;
        }
        match &self.current {
            Some(turn) if hook.turn_id.is_none() || turn.is_named_by(hook) => {
                // Another hook vetoed the stop, or a background task woke the agent.
                let works_again = turn.has_ended && hook.agent.is_none() && hook.event.begins_work();
                if works_again && !turn.was_cancelled {
                    self.begin(step, outlet).start(None, step, outlet);
                }
            }
            // The prompt was missed, so the turn has no known start.
            _ => self.begin(step, outlet).describe(step, outlet),
        }
    }

    fn take_in(&mut self, turn: &mut Turn, step: Step, outlet: &mut Outlet) {
        let event = &step.hook.event;
        let writer_id = self.note_subagent(&turn.id, step).unwrap_or_else(|| turn.id.clone());
        match event {
            HookEvent::Stops { answer, background } => {
                if self.are_subagents_at_work(event) {
                    turn.await_subagents(Stop { answer: answer.clone(), background: *background }, step, outlet);
                } else {
                    turn.finish(answer.as_ref(), step, outlet);
                }
                if *background == Background::Nothing {
                    self.stop_subagents();
                }
            }
            HookEvent::AgentStops { answer } => {
                if let Some(stop) = &mut turn.stop
                    && stop.background == Background::Counted
                    && !self.subagents.iter().any(|subagent| subagent.is_working)
                {
                    stop.answer = stop.answer.take().or_else(|| answer.as_ref().map(kept_reply));
                    turn.finish_as_stopped(step, outlet);
                }
            }
            HookEvent::Fails { error } => {
                let end = End { state: Ending::Failed, error: error.clone(), ..End::default() };
                turn.end(end, WaitEnd::Sometime, step, outlet);
                self.stop_subagents();
            }
            HookEvent::Cancelled { by_refusal } => {
                let approvals = if *by_refusal { WaitEnd::NOW } else { WaitEnd::BeforeTheRun };
                turn.end(End { state: Ending::Cancelled, ..End::default() }, approvals, step, outlet);
                self.stop_subagents();
            }
            HookEvent::Idles if turn.has_ended => {}
            HookEvent::Idles if turn.stop.is_some() || turn.is_shell_command => turn.finish_as_stopped(step, outlet),
            HookEvent::Idles => {
                turn.end(End { state: Ending::Cancelled, ..End::default() }, WaitEnd::NOW, step, outlet)
            }
            _ => turn.work(step, outlet),
        }
        for write in turn::writes(event) {
            outlet.act(&writer_id, Action::Tool(write));
        }
    }

    /// Returns the turn that started the hook's subagent.
    fn note_subagent(&mut self, turn_id: &TurnId, step: Step) -> Option<TurnId> {
        let id = step.agent_id()?;
        let has_stopped = matches!(step.hook.event, HookEvent::AgentStops { .. });
        if !has_stopped && self.subagents.iter().all(|subagent| subagent.id != *id) {
            let subagent = Subagent { id: id.clone(), turn_id: turn_id.clone(), is_working: false };
            remember(&mut self.subagents, subagent, SUBAGENTS_MAX);
        }
        let subagent = self.subagents.iter_mut().find(|subagent| subagent.id == *id)?;
        if step.hook.event == HookEvent::AgentStarts {
            subagent.is_working = true;
            subagent.turn_id = turn_id.clone();
        } else if has_stopped {
            subagent.is_working = false;
        }
        Some(subagent.turn_id.clone())
    }

    fn stop_subagents(&mut self) {
        for subagent in &mut self.subagents {
            subagent.is_working = false;
        }
    }

    /// Whether the event is a stop of the main agent after which subagents work on.
    fn are_subagents_at_work(&self, event: &HookEvent) -> bool {
        match event {
            HookEvent::Stops { background: Background::Reported, .. } => true,
            HookEvent::Stops { background: Background::Counted, .. } => {
                self.subagents.iter().any(|subagent| subagent.is_working)
            }
            _ => false,
        }
    }

    /// Whether the turn came in between, and started no subagent of its own.
    fn is_aside(&self, turn: &Turn) -> bool {
        turn.follows_a_stop && self.subagents.iter().all(|subagent| subagent.turn_id != turn.id)
    }

    fn end_session(&mut self, step: Step, outlet: &mut Outlet) {
        if !outlet.has_conversation() {
            return;
        }
        let last_heard_at = self.last_heard_at;
        // Without a watcher, the turn may have ended unseen long ago. The end of the session then expires its lease.
        if let Some(turn) = self.open_turn()
            && !turn.fail_if_the_model_did(last_heard_at, outlet)
            && step.is_watched
        {
            let end = End { state: Ending::Interrupted, ..End::default() };
            turn.end(end, WaitEnd::BeforeTheRun, step, outlet);
        }
        self.stop_subagents();
        outlet.push(Body::SessionEnded);
    }

    /// Makes a new turn the current one, and ends the one before it.
    fn begin(&mut self, step: Step, outlet: &mut Outlet) -> &mut Turn {
        let mut former = self.current.take().unwrap_or_default();
        self.turn_count += 1;
        let mut turn = self.next_turn(&former, step.hook);
        if former.stop.is_some() && !former.has_ended {
            turn.follows_a_stop = true;
            turn.calls = former.calls.take_subagents();
            former.finish_as_stopped(step, outlet);
        } else if !former.has_ended && outlet.is_live(&former.id) {
            former.give_up(self.last_heard_at, outlet);
        } else if !matches!(step.hook.event, HookEvent::Prompt { .. }) {
            turn.speakers = std::mem::take(&mut former.speakers);
        }
        turn.calls.reopen_waits(&mut TurnOutlet { id: &turn.id, step, outlet });
        for host_id in former.host_ids {
            remember(&mut self.earlier, EarlierTurn { host_id, id: former.id.clone() }, EARLIER_MAX);
        }
        self.current.insert(turn)
    }

    /// A turn has the host's id for it. If an earlier turn had that too, a number is added.
    fn next_turn(&self, former: &Turn, hook: &Hook) -> Turn {
        let Some(host_id) = &hook.turn_id else {
            return Turn::new(TurnId::trusted(format!("turn-{}", self.turn_count)), None, 1);
        };
        let sequel = if former.host_ids.first() == Some(host_id) {
            former.sequel + 1
        } else if former.is_named_by(hook) || self.earlier.iter().any(|earlier| earlier.host_id == *host_id) {
            self.turn_count
        } else {
            1
        };
        let suffix = if sequel == 1 { String::new() } else { format!("#{sequel}") };
        let id = [text::head(host_id, ID_CHARS_MAX - suffix.len()), &suffix].concat();
        Turn::new(TurnId::trusted(id), Some(host_id.clone()), sequel)
    }
}
