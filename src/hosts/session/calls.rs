//! A turn's tool calls and their waits. Hosts give an approval no id and no end, so both come from its call.

use serde::{Deserialize, Serialize};

use super::step::{Step, TurnOutlet};
use crate::base::digest::digest;
use crate::base::id::WaitId;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::document::is_default;
use crate::domain::event::{self, Action, WaitKind};
use crate::hosts::hook::{Call, CallKind, HostId, Wait};
use crate::hosts::outlet::remember;

/// A call that the host never finishes is forgotten once this many follow it.
const UNFINISHED_MAX: usize = 64;
/// Finished calls are kept to spot a repeat, or a start that arrives after its end.
const FINISHED_MAX: usize = 8;
/// A wait this short cannot make a figure wrong, wherever in it the person decided.
const NEGLIGIBLE_MS: i64 = 1000;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calls {
    #[serde(rename = "calls")]
    unfinished: Vec<Unfinished>,
    /// Digests of their ids.
    #[serde(rename = "done")]
    finished: Vec<u64>,
    /// Some wait was closed at a guessed time, and the turn has not been told yet.
    #[serde_with(skip_apply)]
    #[serde(skip)]
    has_guessed: bool,
}

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Unfinished {
    id: String,
    agent: Option<HostId>,
    fingerprint: u64,
    /// Its permission request came first, so the host's id for it is not known yet.
    #[serde(rename = "unnamed")]
    is_unnamed: bool,
    is_edit: bool,
    wait: Option<OpenWait>,
}

/// An earlier release stored the first three fields as an array, so their order must stay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct OpenWait {
    kind: WaitKind,
    id: WaitId,
    opened_at: Instant,
    #[serde(default)]
    text: Option<Redacted>,
    /// The local client would have told if it had been granted.
    #[serde(default)]
    is_watched: bool,
}

/// What is known of when a wait ended.
#[derive(Clone, Copy)]
pub enum WaitEnd {
    /// This long ago.
    Known { ago_ms: i64 },
    /// Its call may have been running for a while.
    BeforeTheRun,
    /// The agent has gone on to something else.
    Sometime,
}

impl WaitEnd {
    pub const NOW: Self = Self::Known { ago_ms: 0 };
}

impl Calls {
    /// Returns whether the call is new.
    pub fn begin(&mut self, call: &Call, step: Step) -> bool {
        let id = call.id.as_deref().map_or_else(|| format!("{:016x}", call.fingerprint), String::from);
        let is_known = self.finished.contains(&digest(&[&id])) || self.unfinished.iter().any(|known| known.id == id);
        if call.id.is_some() && is_known {
            return false;
        }
        match self.unfinished.iter_mut().find(|known| known.is_unnamed && known.is(call, step)) {
            Some(early) => {
                early.id = id;
                early.is_unnamed = false;
            }
            None => remember(&mut self.unfinished, Unfinished::new(id, call, step), UNFINISHED_MAX),
        }
        true
    }

    /// Opens the wait of a call, or without one, of the agent's newest.
    pub fn ask(&mut self, call: Option<&Call>, wait: &Wait, is_watched: bool, turn: &mut TurnOutlet) {
        let step = turn.step;
        let is_meant = |known: &Unfinished| call.map_or(known.is_by(step), |call| known.is(call, step));
        if !self.unfinished.iter().any(is_meant) {
            let fingerprint = call.map_or(0, |call| call.fingerprint);
            let agent = step.agent_id().cloned();
            let id = format!("{:016x}", digest(&[&fingerprint.to_string(), agent.as_deref().unwrap_or_default()]));
            let is_edit = call.is_some_and(|call| call.kind == CallKind::Edit);
            let early = Unfinished { id, agent, fingerprint, is_unnamed: true, is_edit, wait: None };
            remember(&mut self.unfinished, early, UNFINISHED_MAX);
        }
        let mut meant = self.unfinished.iter_mut().filter(|known| is_meant(known));
        let asking = if call.is_some() { meant.rfind(|known| known.wait.is_none()) } else { meant.next_back() };
        // If it waits already, this is a repeat, or the request that accompanies a question.
        let Some(asking) = asking.filter(|known| known.wait.is_none()) else { return };
        let id = WaitId::trusted(&asking.id);
        let open = OpenWait { kind: wait.kind.into(), id, opened_at: step.at, text: wait.text.clone(), is_watched };
        turn.act(open.action());
        asking.wait = Some(open);
    }

    /// Ends the wait of one call, or else of all the agent's calls. The calls run on.
    pub fn grant(&mut self, call_id: Option<&HostId>, ago_ms: i64, turn: &mut TurnOutlet) {
        for known in &mut self.unfinished {
            if call_id.map_or(known.is_by(turn.step), |id| known.id == **id) {
                known.close_wait(WaitEnd::Known { ago_ms }, turn);
            }
        }
    }

    pub fn end(&mut self, call: &Call, ran_ms: Option<i64>, turn: &mut TurnOutlet) {
        let step = turn.step;
        let by_id = self.unfinished.iter().position(|known| Some(known.id.as_str()) == call.id.as_deref());
        let may_be_it =
            |known: &Unfinished| known.is_unnamed && known.is_by(step) || call.id.is_none() && known.is(call, step);
        if let Some(index) = by_id.or_else(|| self.unfinished.iter().position(may_be_it)) {
            let end = ran_ms.map_or(WaitEnd::BeforeTheRun, |ago_ms| WaitEnd::Known { ago_ms });
            self.has_guessed |= self.unfinished.remove(index).close_wait(end, turn);
        }
        if let Some(id) = &call.id {
            remember(&mut self.finished, digest(&[id]), FINISHED_MAX);
        }
    }

    /// These calls are over, whether or not they ran.
    pub fn settle(&mut self, call_ids: &[HostId], turn: &mut TurnOutlet) {
        for mut known in self.unfinished.extract_if(.., |known| call_ids.iter().any(|id| known.id == **id)) {
            known.close_wait(WaitEnd::NOW, turn);
        }
    }

    /// The agent goes on, so whatever it was waiting for has been refused. `except` is the call that shows it.
    pub fn refuse(&mut self, except: Option<&Call>, turn: &mut TurnOutlet) {
        let step = turn.step;
        let is_refused = |known: &mut Unfinished| {
            known.wait.is_some() && known.is_by(step) && !except.is_some_and(|call| known.is_named(call))
        };
        for mut known in self.unfinished.extract_if(.., is_refused) {
            self.has_guessed |= known.close_wait(WaitEnd::Sometime, turn);
        }
    }

    /// Closes the approvals that are open as the turn ends. A question stays open, and so asks for attention.
    pub fn close_approvals(&mut self, end: WaitEnd, turn: &mut TurnOutlet) {
        for known in &mut self.unfinished {
            if known.wait.as_ref().is_some_and(|wait| wait.kind == WaitKind::Approval) {
                self.has_guessed |= known.close_wait(end, turn);
            }
        }
    }

    /// Takes out the calls of subagents, which outlive the turn that started them.
    pub fn take_subagents(&mut self) -> Self {
        Self { unfinished: self.unfinished.extract_if(.., |known| known.agent.is_some()).collect(), ..Self::default() }
    }

    /// Opens their waits again, in the turn that has taken them over.
    pub fn reopen_waits(&mut self, turn: &mut TurnOutlet) {
        for wait in self.unfinished.iter_mut().filter_map(|known| known.wait.as_mut()) {
            wait.opened_at = turn.step.at;
            turn.act(wait.action());
        }
    }

    pub fn has_unfinished(&self, step: Step) -> bool {
        self.unfinished.iter().any(|known| known.is_by(step))
    }

    /// Whether a wait has been closed at a guessed time since this was last asked.
    pub fn take_guess(&mut self) -> bool {
        std::mem::take(&mut self.has_guessed)
    }
}

impl Unfinished {
    fn new(id: String, call: &Call, step: Step) -> Self {
        let is_edit = call.kind == CallKind::Edit;
        Self { id, agent: step.agent_id().cloned(), fingerprint: call.fingerprint, is_edit, ..Self::default() }
    }

    fn is_by(&self, step: Step) -> bool {
        self.agent.as_ref() == step.agent_id()
    }

    fn is(&self, call: &Call, step: Step) -> bool {
        self.fingerprint == call.fingerprint && self.is_by(step)
    }

    fn is_named(&self, call: &Call) -> bool {
        call.id.as_deref() == Some(&self.id)
    }

    /// Returns whether the time of the end was a guess.
    fn close_wait(&mut self, end: WaitEnd, turn: &mut TurnOutlet) -> bool {
        let Some(wait) = self.wait.take() else { return false };
        let now = turn.step.at;
        let ended_at = match end {
            // A question's tool runs for as long as the question is open.
            WaitEnd::Known { ago_ms } if wait.kind != WaitKind::Question => now.plus_ms(-ago_ms).max(wait.opened_at),
            _ => now,
        };
        turn.outlet.act_at(ended_at, turn.id, Action::Resolve { kind: wait.kind, wait_id: Some(wait.id) });
        let is_guess = match end {
            WaitEnd::Known { .. } => false,
            WaitEnd::BeforeTheRun => wait.kind == WaitKind::Approval && !self.is_edit && !wait.is_watched,
            WaitEnd::Sometime => true,
        };
        is_guess && now.ms_since(wait.opened_at) >= NEGLIGIBLE_MS
    }
}

impl OpenWait {
    fn action(&self) -> Action {
        let id = Some(self.id.clone());
        Action::Open(event::Wait { kind: self.kind, id, text: self.text.clone(), ..event::Wait::default() })
    }
}
