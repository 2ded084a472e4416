//! What the sender knows of a session's present turn: just enough to tell what is worth watching. The service alone
//! decides what the hooks mean.

use serde::{Deserialize, Serialize};

use crate::base::time::Instant;
use crate::hosts::{Agent, Background, Call, Hook, HookEvent, HostId};

/// A call or a subagent that never ends is forgotten once this many follow it.
const OPEN_MAX: usize = 64;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub is_live: bool,
    /// `None` until the session's first turn.
    pub began_at: Option<Instant>,
    pub calls: Vec<OpenCall>,
    agents: Vec<HostId>,
    /// The main agent has stopped, and the last subagent to stop ends the turn.
    ends_with_agents: bool,
    /// Late hooks of a cancelled turn do not begin another.
    was_cancelled: bool,
    /// Waits that belong to no call.
    open_waits: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct OpenCall {
    pub call: Call,
    pub agent: Option<Agent>,
    /// Set while it waits for a person.
    pub asked_at: Option<Instant>,
}

impl Turn {
    pub fn is_waiting(&self) -> bool {
        self.open_waits > 0 || self.calls.iter().any(|open| open.asked_at.is_some())
    }

    /// The call that a permission request is about.
    pub fn asking(&mut self, call: Option<&Call>, agent: Option<&Agent>) -> Option<&mut OpenCall> {
        let mut own = self.calls.iter_mut().filter(|open| open.agent.as_ref() == agent);
        own.rfind(|open| call.is_none_or(|call| open.call.is(call)))
    }

    /// Returns the calls that this hook shows to be over.
    pub fn follow(&mut self, hook: &Hook, at: Instant) -> Vec<OpenCall> {
        let begins = matches!(hook.event, HookEvent::Prompt { .. })
            || !self.is_live && !self.was_cancelled && hook.agent.is_none() && hook.event.begins_work();
        if begins {
            self.is_live = true;
            self.began_at = Some(at);
            self.was_cancelled = false;
            self.ends_with_agents = false;
        }
        match &hook.event {
            HookEvent::CallBegins { call, wait, .. } => {
                let asked_at = wait.is_some().then_some(at);
                push_bounded(&mut self.calls, OpenCall { call: call.clone(), agent: hook.agent.clone(), asked_at });
            }
            HookEvent::CallEnds { call, .. } => {
                let index = self.calls.iter().position(|open| open.call.is(call));
                return Vec::from_iter(index.map(|index| self.calls.remove(index)));
            }
            HookEvent::CallsSettle { call_ids } => {
                let is_listed = |open: &mut OpenCall| open.call.id.as_ref().is_some_and(|id| call_ids.contains(id));
                return self.calls.extract_if(.., is_listed).collect();
            }
            HookEvent::WaitOpens { .. } => self.open_waits += 1,
            HookEvent::WaitCloses { .. } => self.open_waits = self.open_waits.saturating_sub(1),
            HookEvent::AgentStarts => {
                if let Some(agent) = &hook.agent {
                    push_bounded(&mut self.agents, agent.id.clone());
                }
            }
            HookEvent::AgentStops { .. } => {
                self.agents.retain(|id| hook.agent.as_ref().is_none_or(|agent| agent.id != *id));
                if self.ends_with_agents && self.agents.is_empty() {
                    return self.end();
                }
            }
            HookEvent::Stops { background, .. } => {
                self.ends_with_agents = *background == Background::Counted && !self.agents.is_empty();
                if !self.ends_with_agents && *background != Background::Reported {
                    return self.end();
                }
            }
            HookEvent::Cancelled { .. } => {
                self.was_cancelled = true;
                return self.end();
            }
            HookEvent::Fails { .. } | HookEvent::Idles | HookEvent::SessionEnds => return self.end(),
            _ => {}
        }
        Vec::new()
    }

    fn end(&mut self) -> Vec<OpenCall> {
        self.is_live = false;
        self.ends_with_agents = false;
        self.agents.clear();
        self.open_waits = 0;
        std::mem::take(&mut self.calls)
    }
}

fn push_bounded<T>(list: &mut Vec<T>, item: T) {
    if list.len() >= OPEN_MAX {
        list.remove(0);
    }
    list.push(item);
}
