//! What a hook does to the turn that it belongs to.

use serde::{Deserialize, Serialize};

use super::calls::{Calls, WaitEnd};
use super::narration::{Heard, Piece, Speakers};
use super::step::{Step, TurnOutlet};
use crate::base::digest::digest;
use crate::base::id::{EventId, MessageId, TurnId, WaitId};
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::document::is_default;
use crate::domain::event::{self, About, Action, Body, End, Ending, Message, Metadata, Round, Tool, TurnEvent};
use crate::domain::origin::HOOK_ORIGIN;
use crate::domain::turn::files;
use crate::domain::words::headline::ToolCall;
use crate::hosts::hook::{Background, Call, CallKind, Hook, HookEvent, HostId, Usage};
use crate::hosts::outlet::Outlet;
use crate::wire::input::limits::kept_reply;

/// A headline names a few of a patch's files and counts the rest.
const NAMED_PATHS_MAX: usize = 100;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub id: TurnId,
    /// There are several if machine-made prompts continued the turn.
    pub host_ids: Vec<HostId>,
    /// Counts the turns that have had the first of those.
    pub sequel: i64,
    #[serde(rename = "ended")]
    pub has_ended: bool,
    pub was_cancelled: bool,
    /// The person's own command began it, so the model may never answer.
    pub is_shell_command: bool,
    /// Set while the main agent has stopped and subagents work on.
    pub stop: Option<Stop>,
    /// It began while an earlier turn's subagents were at work.
    pub follows_a_stop: bool,
    /// Its start, while all its time since is accounted for.
    whole_since: Option<Instant>,
    /// Why the latest call of the model failed, unless the agent has gone on since.
    model_error: Option<Redacted>,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub calls: Calls,
    #[serde(rename = "texts")]
    pub speakers: Speakers,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stop {
    pub answer: Option<Redacted>,
    pub background: Background,
}

impl Turn {
    pub fn new(id: TurnId, host_id: Option<HostId>, sequel: i64) -> Self {
        Self { id, host_ids: Vec::from_iter(host_id), sequel, ..Self::default() }
    }

    /// An earlier turn, of which only the id is remembered.
    pub fn past(id: TurnId) -> Self {
        Self { id, has_ended: true, ..Self::default() }
    }

    pub fn is_named_by(&self, hook: &Hook) -> bool {
        hook.turn_id.as_ref().is_some_and(|id| self.host_ids.contains(id))
    }

    /// For a turn that goes on, a second start only renews it, or heals one that was opened by its work.
    pub fn start(&mut self, request: Option<&Redacted>, step: Step, outlet: &mut Outlet) {
        if step.is_watched && !outlet.is_live(&self.id) && !self.has_ended {
            self.whole_since = Some(step.at);
        }
        outlet.start(&self.id, About { request: request.cloned(), ..about(step) });
        if let Some(request) = request {
            self.save_message("user", request, outlet);
        }
    }

    /// Gives the turn its origin and directory, without claiming to know its start.
    pub fn describe(&self, step: Step, outlet: &mut Outlet) {
        let metadata = Metadata::Facts(Default::default());
        outlet.act(&self.id, Action::Metadata { metadata, about: Box::new(about(step)) });
    }

    /// Takes a hook that neither begins nor ends a turn.
    pub fn work(&mut self, step: Step, outlet: &mut Outlet) {
        let id = self.id.clone();
        let event_count = outlet.event_count();
        self.act_on(&mut TurnOutlet { id: &id, step, outlet });
        if self.calls.take_guess() {
            self.mark_incomplete(outlet);
        }
        if step.hook.event.proves_a_turn() {
            if step.hook.agent.is_none() {
                self.model_error = None;
            }
            if outlet.event_count() == event_count {
                outlet.act(&id, Action::Renew);
            }
        }
    }

    fn act_on(&mut self, turn: &mut TurnOutlet) {
        let step = turn.step;
        match &step.hook.event {
            HookEvent::Text { message_id, index, delta, is_last } => {
                let piece = Piece { message_id: message_id.as_ref(), index: *index, delta, is_last: *is_last };
                match self.speakers.hear(&piece, self.calls.has_unfinished(step), step) {
                    Heard::NewMessage => self.calls.refuse(None, turn),
                    Heard::LateNarration(text) => turn.act(narrated(text, step)),
                    Heard::More => {}
                }
            }
            HookEvent::Narration { text } => turn.act(narrated(text.clone(), step)),
            HookEvent::CallBegins { call, description, wait, implies_refusal } => {
                if !self.calls.begin(call, step) {
                    return;
                }
                if *implies_refusal {
                    self.calls.refuse(Some(call), turn);
                }
                let narration = self.speakers.introduce_call(step);
                let tool_calls = Some(tool_calls(call, description.as_ref()));
                turn.act(Action::Round(Round { narration, agent: step.role(), reason: None, tool_calls }));
                if let Some(wait) = wait {
                    self.calls.ask(Some(call), wait, false, turn);
                }
            }
            HookEvent::Permission { call, wait, is_watched } => self.calls.ask(call.as_ref(), wait, *is_watched, turn),
            HookEvent::Granted { call_id, ran_ms } => self.calls.grant(call_id.as_ref(), *ran_ms, turn),
            HookEvent::CallEnds { call, ran_ms, .. } => self.calls.end(call, *ran_ms, turn),
            HookEvent::CallsSettle { call_ids } => self.calls.settle(call_ids, turn),
            HookEvent::WaitOpens { wait_id, wait } => {
                let id = wait_id.as_deref().map(WaitId::trusted);
                let text = wait.text.clone();
                turn.act(Action::Open(event::Wait { kind: wait.kind.into(), id, text, ..event::Wait::default() }));
            }
            HookEvent::WaitCloses { wait_id, kind } => {
                turn.act(Action::Resolve { kind: (*kind).into(), wait_id: wait_id.as_deref().map(WaitId::trusted) });
            }
            HookEvent::Asks { text } => turn.act(Action::Ask(text.clone())),
            HookEvent::Usage(usage) => record_usage(usage, turn),
            HookEvent::ModelFails { error } if step.hook.agent.is_none() => self.model_error.clone_from(error),
            HookEvent::Alive if !self.has_ended => turn.act(Action::Renew),
            HookEvent::Unobserved => self.lose_the_silence(turn.outlet),
            _ => {}
        }
    }

    /// The main agent has stopped, and the turn goes on for its subagents.
    pub fn await_subagents(&mut self, stop: Stop, step: Step, outlet: &mut Outlet) {
        self.speakers.forget_main_agent();
        self.calls.refuse(None, &mut TurnOutlet { id: &self.id, step, outlet });
        if self.calls.take_guess() {
            self.mark_incomplete(outlet);
        }
        outlet.act(&self.id, Action::Renew);
        if let Some(answer) = &stop.answer {
            self.save_message("assistant", answer, outlet);
        }
        if !self.has_ended {
            self.stop = Some(Stop { answer: stop.answer.as_ref().map(kept_reply), ..stop });
        }
    }

    pub fn finish(&mut self, answer: Option<&Redacted>, step: Step, outlet: &mut Outlet) {
        let end = End { state: Ending::Finished, answer: answer.map(kept_reply), ..End::default() };
        self.end(end, WaitEnd::Sometime, step, outlet);
        if let Some(answer) = answer {
            self.save_message("assistant", answer, outlet);
        }
    }

    /// Finishes the turn with the answer that the main agent gave when it stopped.
    pub fn finish_as_stopped(&mut self, step: Step, outlet: &mut Outlet) {
        let answer = self.stop.take().and_then(|stop| stop.answer);
        self.end(End { state: Ending::Finished, answer, ..End::default() }, WaitEnd::Sometime, step, outlet);
    }

    /// `approvals` tells when the approvals ended that are still open.
    pub fn end(&mut self, mut end: End, approvals: WaitEnd, step: Step, outlet: &mut Outlet) {
        self.calls.close_approvals(approvals, &mut TurnOutlet { id: &self.id, step, outlet });
        if self.calls.take_guess() {
            self.mark_incomplete(outlet);
        }
        // This heals a lease that the service gave up while the reports waited in the spool.
        if step.is_watched {
            end.started_at = self.whole_since.filter(|started_at| *started_at <= step.at);
        }
        self.was_cancelled |= end.state == Ending::Cancelled && !self.has_ended;
        outlet.act(&self.id, Action::End(Box::new(end)));
        self.close();
    }

    /// Ends a turn whose end the host never reported. A call of the model that failed at the last is its cause.
    pub fn give_up(&mut self, last_heard_at: Instant, outlet: &mut Outlet) {
        if !self.fail_if_the_model_did(last_heard_at, outlet) {
            outlet.abandon(&self.id, last_heard_at);
            self.close();
        }
    }

    /// Returns whether it did.
    pub fn fail_if_the_model_did(&mut self, at: Instant, outlet: &mut Outlet) -> bool {
        let Some(error) = self.model_error.take() else { return false };
        let end = End { state: Ending::Failed, error: Some(error), ..End::default() };
        outlet.act_at(at, &self.id, Action::End(Box::new(end)));
        self.close();
        true
    }

    /// The time since the turn's latest event is unknown.
    pub fn lose_the_silence(&mut self, outlet: &mut Outlet) {
        if !self.has_ended {
            self.whole_since = None;
            outlet.act(&self.id, Action::Recover(None));
        }
    }

    /// Keeps all the time so far, and marks it incomplete.
    fn mark_incomplete(&mut self, outlet: &mut Outlet) {
        outlet.act(&self.id, Action::Renew);
        self.lose_the_silence(outlet);
    }

    fn close(&mut self) {
        self.has_ended = true;
        self.stop = None;
        self.whole_since = None;
        self.model_error = None;
        self.calls = Calls::default();
        self.speakers = Speakers::default();
    }

    fn save_message(&self, role: &str, text: &str, outlet: &mut Outlet) {
        outlet.push(Body::Message(Message {
            id: MessageId::trusted(format!("{:016x}", digest(&[&self.id, role, text]))),
            role: role.into(),
            content: Some(serde_json::Value::from(text).to_string().into()),
            turn_id: Some(self.id.clone()),
            ..Message::default()
        }));
    }
}

/// What a hook shows to have been written.
pub fn writes(event: &HookEvent) -> Vec<Tool> {
    let write = |name: &str, path: Option<&Redacted>| {
        let path = path.map(|path| files::clean(path));
        Tool { name: name.into(), path, wrote: true }
    };
    match event {
        HookEvent::CallEnds { call, is_ok: true, .. } if call.kind == CallKind::Edit => {
            if call.paths.is_empty() {
                return vec![write(&call.name, None)];
            }
            call.paths.iter().map(|path| write(&call.name, Some(path))).collect()
        }
        HookEvent::FilesChanged { paths } => paths.iter().map(|path| write("shell", Some(path))).collect(),
        _ => Vec::new(),
    }
}

fn about(step: Step) -> About {
    let cwd = step.hook.cwd.as_deref().map(files::clean);
    About { origin: Some(HOOK_ORIGIN.into()), cwd, ..About::default() }
}

fn narrated(text: Redacted, step: Step) -> Action {
    Action::Round(Round { narration: Some(text), agent: step.role(), ..Round::default() })
}

/// A patch counts as one call for each of its files.
fn tool_calls(call: &Call, description: Option<&Redacted>) -> Vec<ToolCall> {
    let with_path = |path| ToolCall { name: Some(call.name.to_string()), path, description: description.cloned() };
    if call.paths.is_empty() {
        return vec![with_path(None)];
    }
    call.paths.iter().take(NAMED_PATHS_MAX).map(|path| with_path(Some(files::clean(path)))).collect()
}

fn record_usage(usage: &Usage, turn: &mut TurnOutlet) {
    let action = Action::Usage(event::Usage {
        input_tokens: usage.input_tokens.into(),
        output_tokens: usage.output_tokens.into(),
        cached_tokens: usage.cached_tokens.into(),
        cost_nano_usd: usage.cost_nano_usd.and_then(|cost| cost.try_into().ok()),
        model: usage.model.clone(),
    });
    let event = TurnEvent { turn_id: turn.id.clone(), attempt: None, action };
    turn.outlet.push_once(EventId::trusted(format!("hook-usage-{:016x}", usage.key)), Body::Turn(event));
}
