//! Turns a thread's steps into events. A turn can span runs, so its waits and unfinished calls are remembered.

use super::{Call, Finish, Input, Said, Step, Timed};
use crate::domain::document;
use crate::domain::event::{About, Action, Ending, Metadata, Round, Tool, Wait, WaitKind};
use crate::hosts::{Out, remember};

/// Unfinished calls and open waits of one turn.
const OPEN_MAX: usize = 64;
/// Runs whose turn is remembered, so that one sent again, or still streaming, changes no other turn.
const RUNS_MAX: usize = 16;

document!(Thread {
    /// Each run's id with its turn's.
    runs: Vec<(String, String)>,
    turn: Current,
    last_ms: i64,
});

document!(Current {
    id: String,
    open: bool,
    /// Those of the current run come last.
    calls: Vec<Call>,
    earlier_call_count: usize,
    /// Each with the call that it is about.
    waits: Vec<(Wait, Option<String>)>,
    /// An interrupt in the older form, held until the run ends in case the newer form follows.
    interrupt: Option<Wait>,
    /// A refusal that named no call applies to the next result.
    refused: bool,
});

impl Thread {
    pub fn translate(&mut self, timed: &Timed, now_ms: i64, out: &mut Out) {
        out.at_ms = timed.at_ms;
        let known = self.runs.iter().find(|(run_id, _)| *run_id == timed.run_id).map(|(_, turn_id)| turn_id.clone());
        match (&timed.step, known) {
            (Step::Started(input), None) => self.start(&timed.run_id, input.as_ref(), out),
            (Step::Started(_), Some(_)) => {}
            (step, Some(_)) if self.runs.last().is_some_and(|(run_id, _)| *run_id == timed.run_id) => {
                self.turn.take(step, out);
            }
            // An earlier run: what it says still counts for its own turn, but it may not end or pause the current one.
            (Step::Finished(_) | Step::Failed(_), Some(id)) if id == self.turn.id => {}
            (step, id) => {
                Current { id: id.unwrap_or_else(|| timed.run_id.clone()), ..Current::default() }.take(step, out)
            }
        }
        self.last_ms = self.last_ms.max(timed.at_ms.unwrap_or(now_ms));
    }

    fn start(&mut self, run_id: &str, input: Option<&Input>, out: &mut Out) {
        let turn = &mut self.turn;
        if turn.open && input.map_or(!turn.waits.is_empty(), |input| input.continues) {
            let refused = input.map(|input| &input.refused[..]).unwrap_or_default();
            for (wait, call_id) in std::mem::take(&mut turn.waits) {
                if refused.contains(&wait.id) || refused.contains(&None) {
                    match turn.calls.iter_mut().find(|call| Some(&call.id) == call_id.as_ref()) {
                        Some(call) => call.refused = true,
                        None => turn.refused = true,
                    }
                }
                out.act(&turn.id, Action::Resolve(wait.kind, wait.id));
            }
            turn.earlier_call_count = turn.calls.len();
            out.act(&turn.id, Action::Renew);
        } else {
            if turn.open && out.is_live(&turn.id) {
                out.abandon(&turn.id, self.last_ms);
            }
            *turn = Current { id: run_id.into(), open: true, ..Current::default() };
            let prompt = input.and_then(|input| input.prompt.as_ref());
            out.start(run_id, prompt.map(|prompt| prompt.text.clone()), None, false);
            prompt.into_iter().for_each(|Said { id, text }| out.message(run_id, id.clone(), "user", text, false));
        }
        remember(&mut self.runs, (run_id.into(), self.turn.id.clone()), RUNS_MAX);
    }
}

impl Current {
    fn take(&mut self, step: &Step, out: &mut Out) {
        match step {
            Step::Started(_) | Step::Alive => out.act(&self.id, Action::Renew),
            Step::Prompt(Said { id, text }) => {
                let about = About { request: Some(text.clone()), ..About::default() };
                out.act(&self.id, Action::Metadata(Metadata::Facts(Default::default()), about.into()));
                out.message(&self.id, id.clone(), "user", text, false);
            }
            Step::Message { said, role, whole, by_main_agent } => {
                out.act(&self.id, Action::Renew);
                if *by_main_agent {
                    out.message(&self.id, said.id.clone(), role, &said.text, !whole);
                }
            }
            Step::Round { narration, agent } => {
                let round = Round { narration: narration.clone(), agent: agent.clone(), ..Round::default() };
                out.act(&self.id, Action::Round(round));
            }
            // LangGraph announces a call again after resuming.
            Step::Call(call) if self.calls.iter().any(|known| known.id == call.id) => {}
            Step::Call(call) => {
                self.earlier_call_count = self.earlier_call_count.saturating_sub(self.calls.len() / OPEN_MAX);
                remember(&mut self.calls, call.clone(), OPEN_MAX);
            }
            Step::Result { call_id, ok } => {
                let index = self.calls.iter().position(|call| call.id == *call_id);
                self.earlier_call_count -= usize::from(index.is_some_and(|index| index < self.earlier_call_count));
                let call = index.map(|index| self.calls.remove(index)).unwrap_or_default();
                let refused = std::mem::take(&mut self.refused) || call.refused;
                let tool = Tool { name: call.name, path: call.path, wrote: call.is_write && *ok && !refused };
                out.act(&self.id, Action::Tool(tool));
            }
            Step::Interrupt(text) => {
                self.interrupt = Some(Wait { kind: WaitKind::Approval, id: None, text: text.clone() })
            }
            Step::Finished(finish) => self.finish(finish, out),
            Step::Failed(error) => self.end(Ending::Failed, None, error.clone(), out),
        }
    }

    fn finish(&mut self, finish: &Finish, out: &mut Out) {
        let older_form = self.interrupt.take();
        let question = |id: &String| {
            let text = self.calls.iter().find(|call| call.id == *id).and_then(|call| call.question.clone());
            (Wait { kind: WaitKind::Question, id: Some(id.clone()), text }, None)
        };
        let waits = match (finish, older_form) {
            (Finish::Cancelled, _) => return self.end(Ending::Cancelled, None, None, out),
            (Finish::Interrupted(waits), _) if !waits.is_empty() => waits.clone(),
            (_, Some(wait)) => vec![(wait, None)],
            (Finish::Interrupted(_), None) => vec![(Wait::default(), None)],
            (Finish::Success { answer, pending }, None) => {
                // Text after a call shows that the agent went on without a result, so nobody is being asked.
                let unanswered = self.calls.iter().skip(self.earlier_call_count).filter(|_| answer.is_none());
                let pending = pending.clone().unwrap_or_else(|| unanswered.map(|call| call.id.clone()).collect());
                if pending.is_empty() {
                    return self.end(Ending::Finished, answer.as_deref(), None, out);
                }
                pending.iter().map(question).collect()
            }
        };
        for (wait, call_id) in waits.into_iter().take(OPEN_MAX) {
            out.act(&self.id, Action::Open(wait.clone()));
            if !self.waits.iter().any(|(open, _)| (open.kind, &open.id) == (wait.kind, &wait.id)) {
                self.waits.push((Wait { text: None, ..wait }, call_id));
            }
        }
    }

    fn end(&mut self, state: Ending, answer: Option<&str>, error: Option<String>, out: &mut Out) {
        out.end(&self.id, state, answer, error);
        *self = Self { id: std::mem::take(&mut self.id), ..Self::default() };
    }
}
