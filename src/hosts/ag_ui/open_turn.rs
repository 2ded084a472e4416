//! What must outlive a request about a thread's newest turn: its calls with no result yet, and its waits.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::read::LIST_MAX;
use super::step::{Call, CallId, CallResult, Decision, Input, Interrupt, Outcome, Said, Success};
use crate::base::id::TurnId;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::document::{Unknown, is_default};
use crate::domain::event::{About, Action, Body, End, Ending, Message, Tool, Wait, WaitKind};
use crate::hosts::outlet::{Outlet, remember};

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OpenTurn {
    pub id: TurnId,
    /// No run has ended it yet.
    pub open: bool,
    /// When a run ended it with success.
    pub finished_at: Option<Instant>,
    calls: Vec<Call>,
    waits: Vec<Interrupt>,
    /// An interrupt in the older form. It is held until the run ends, in case the newer form follows.
    interrupt: Option<Wait>,
    /// A refusal that named no call applies to the next result.
    refused: bool,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    unknown: Unknown,
}

impl OpenTurn {
    pub fn start(id: &TurnId, prompt: Option<&Said>, outlet: &mut Outlet) -> Self {
        let turn = Self { id: id.clone(), open: true, ..Self::default() };
        outlet.start(id, About { request: prompt.map(|prompt| prompt.text.clone()), ..About::default() });
        if let Some(prompt) = prompt {
            outlet.push(Body::Message(turn.message(prompt, "user")));
        }
        turn
    }

    /// A turn of which nothing but the id is known.
    pub fn forgotten(id: TurnId) -> Self {
        Self { id, ..Self::default() }
    }

    /// Whether its newest run has yet to end.
    pub fn is_at_work(&self) -> bool {
        self.open && self.waits.iter().all(|interrupt| interrupt.is_of_child_run)
    }

    pub fn message(&self, said: &Said, role: &str) -> Message {
        let content = Some(Value::from(said.text.as_str()).to_string().into());
        Message {
            id: said.id.clone(),
            role: role.into(),
            content,
            turn_id: Some(self.id.clone()),
            ..Message::default()
        }
    }

    /// A new run goes on with the turn, which settles all of its waits.
    pub fn resume(&mut self, input: Option<&Input>, outlet: &mut Outlet) {
        for interrupt in std::mem::take(&mut self.waits) {
            let decision = input.and_then(|input| decision_on(&interrupt, input));
            self.settle(interrupt, decision, outlet);
        }
        outlet.act(&self.id, Action::Renew);
        if let Some(input) = input {
            self.finish_calls(&input.results, outlet);
        }
        for call in &mut self.calls {
            call.is_of_current_run = false;
        }
    }

    /// A child run starts, which settles only the waits that it answers.
    pub fn settle_for_child(&mut self, input: Option<&Input>, outlet: &mut Outlet) {
        for interrupt in std::mem::take(&mut self.waits) {
            match input.and_then(|input| decision_on(&interrupt, input)) {
                Some(decision) => self.settle(interrupt, Some(decision), outlet),
                None => self.waits.push(interrupt),
            }
        }
        outlet.act(&self.id, Action::Renew);
    }

    fn settle(&mut self, interrupt: Interrupt, decision: Option<&Decision>, outlet: &mut Outlet) {
        if let Some(decision) = decision {
            match self.calls.iter_mut().find(|call| Some(&call.id) == interrupt.call_id.as_ref()) {
                Some(call) => {
                    call.refused = decision.is_refusal;
                    if call.is_write && decision.edited_path.is_some() {
                        call.path = decision.edited_path.clone();
                    }
                }
                None => self.refused |= decision.is_refusal,
            }
        }
        outlet.act(&self.id, Action::Resolve { kind: interrupt.wait.kind, wait_id: interrupt.wait.id });
    }

    pub fn remember_call(&mut self, call: Call) {
        // LangGraph announces a call again after resuming.
        if self.calls.iter().all(|known| known.id != call.id) {
            remember(&mut self.calls, call, LIST_MAX);
        }
    }

    /// A result may come more than once, as in a snapshot after its event. Only the first finds its call.
    pub fn finish_calls(&mut self, results: &[CallResult], outlet: &mut Outlet) {
        for result in results {
            let Some(index) = self.calls.iter().position(|call| call.id == result.call_id) else { continue };
            let call = self.calls.remove(index);
            let was_refused = std::mem::take(&mut self.refused) || call.refused;
            let wrote = call.is_write && result.ok && !was_refused;
            outlet.act(&self.id, Action::Tool(Tool { name: call.name, path: call.path, wrote }));
        }
    }

    pub fn hold_older_interrupt(&mut self, text: Option<Redacted>) {
        self.interrupt = Some(Wait { kind: WaitKind::Approval, text, ..Wait::default() });
    }

    pub fn open_wait(&mut self, mut interrupt: Interrupt, outlet: &mut Outlet) {
        self.waits.retain(|open| open.wait.kind != interrupt.wait.kind || open.wait.id != interrupt.wait.id);
        // A wait that is not remembered would never be settled, so beyond the bound none is opened.
        if self.waits.len() < LIST_MAX {
            outlet.act(&self.id, Action::Open(interrupt.wait.clone()));
            interrupt.wait.text = None;
            self.waits.push(interrupt);
        }
    }

    /// The end of a run either ends the turn, or leaves it waiting for the next run.
    pub fn end_run(&mut self, outcome: &Outcome, at: Instant, outlet: &mut Outlet) {
        let waiting_for = |wait| vec![Interrupt { wait, ..Interrupt::default() }];
        let interrupts = match (outcome, self.interrupt.take()) {
            (Outcome::Cancelled, _) => return self.end(End { state: Ending::Cancelled, ..End::default() }, at, outlet),
            (Outcome::Failed(error), _) => {
                let end = End { state: Ending::Failed, error: error.clone(), ..End::default() };
                return match self.finished_at {
                    // Nothing after a turn's end counts, so a failure that follows the finish goes just ahead of it.
                    Some(finished_at) => outlet.act_first_at(finished_at, &self.id, Action::End(Box::new(end))),
                    None => self.end(end, at, outlet),
                };
            }
            (Outcome::Interrupted(interrupts), _) if !interrupts.is_empty() => interrupts.clone(),
            (_, Some(older_form)) => waiting_for(older_form),
            (Outcome::Interrupted(_), None) => waiting_for(Wait::default()),
            (Outcome::Success(success), None) => {
                let questions = self.questions_for_client(success);
                if questions.is_empty() {
                    let answer = success.last_words.clone().or_else(|| success.result.clone());
                    return self.end(End { answer, ..End::default() }, at, outlet);
                }
                questions
            }
        };
        for interrupt in interrupts.into_iter().take(LIST_MAX) {
            self.open_wait(interrupt, outlet);
        }
    }

    /// A run that leaves calls for the client ends with success, but the turn goes on once they are answered.
    fn questions_for_client(&self, success: &Success) -> Vec<Interrupt> {
        let mut pending: Vec<&CallId> = success.pending.iter().collect();
        // Text after a call shows that the agent went on without a result, so nobody is being asked.
        if pending.is_empty() && success.last_words.is_none() {
            pending = self.calls.iter().filter(|call| call.is_of_current_run).map(|call| &call.id).collect();
        }
        let mut questions = Vec::new();
        for id in pending {
            let text = self.calls.iter().find(|call| call.id == *id).and_then(|call| call.question.clone());
            let wait = Wait { kind: WaitKind::Question, id: Some(id.clone()), text, ..Wait::default() };
            questions.push(Interrupt { wait, call_id: Some(id.clone()), is_of_child_run: false });
        }
        questions
    }

    fn end(&mut self, end: End, at: Instant, outlet: &mut Outlet) {
        let finished_at = if end.state == Ending::Finished { self.finished_at.or(Some(at)) } else { self.finished_at };
        outlet.act_at(at, &self.id, Action::End(Box::new(end)));
        *self = Self { finished_at, ..Self::forgotten(self.id.clone()) };
    }
}

fn decision_on<'a>(interrupt: &Interrupt, input: &'a Input) -> Option<&'a Decision> {
    let named = input.decisions.iter().find(|decision| decision.interrupt_id == interrupt.wait.id);
    named.or_else(|| input.decisions.iter().find(|decision| decision.interrupt_id.is_none()))
}
