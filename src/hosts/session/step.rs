//! One hook, as the parts of a session see it.

use crate::base::id::TurnId;
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::time::Instant;
use crate::domain::event::Action;
use crate::hosts::hook::{Hook, HostId};
use crate::hosts::outlet::Outlet;

#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub hook: &'a Hook,
    pub at: Instant,
    /// The local client sees the agent's process, and tells of any time that it did not.
    pub is_watched: bool,
    pub secrets: &'a Secrets,
}

impl Step<'_> {
    /// `None` for the main agent.
    pub fn agent_id(&self) -> Option<&HostId> {
        self.hook.agent.as_ref().map(|agent| &agent.id)
    }

    pub fn role(&self) -> Option<Redacted> {
        self.hook.agent.as_ref().map(|agent| agent.role.clone())
    }
}

/// Where the events go that one hook causes in one turn.
pub struct TurnOutlet<'a, 'outlet> {
    pub id: &'a TurnId,
    pub step: Step<'a>,
    pub outlet: &'a mut Outlet<'outlet>,
}

impl TurnOutlet<'_, '_> {
    pub fn act(&mut self, action: Action) {
        self.outlet.act(self.id, action);
    }
}
