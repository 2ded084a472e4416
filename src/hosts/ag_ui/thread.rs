//! Decides which turn each of a thread's runs belongs to. A turn can span runs, and a run can be the child of another.

use serde::{Deserialize, Serialize};

use super::open_turn::OpenTurn;
use super::read::LIST_MAX;
use super::run::UNNAMED_AGENT;
use super::step::{Call, Input, Interrupt, Outcome, RunId, Step, Timed};
use crate::base::digest::digest;
use crate::base::id::{EventId, TurnId};
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::document::{Unknown, is_default};
use crate::domain::event::{About, Action, Body, Metadata, Round, TurnEvent, Usage};
use crate::hosts::outlet::{Outlet, remember};

/// Runs whose turn is remembered, so that one sent again, or still streaming, changes no other turn.
const RUNS_MAX: usize = 16;

#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Thread {
    /// Oldest first, without child runs.
    runs: Vec<KnownRun>,
    turn: OpenTurn,
    #[serde(rename = "last_ms")]
    last_at: Instant,
    /// When the newest run started, if that came with the steps that are being translated.
    #[serde_with(skip_apply)]
    #[serde(skip)]
    just_started_at: Option<Instant>,
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    unknown: Unknown,
}

/// Earlier releases stored it as an array, so the order of its fields must stay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct KnownRun {
    run_id: RunId,
    turn_id: TurnId,
}

/// What a run may do to its turn.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// It may pause or end the turn.
    Main,
    /// A later run has gone on with the turn, so this one's end is no longer the turn's.
    Overtaken,
    /// It is a subagent's work for another run.
    Child,
}

impl Thread {
    pub fn translate(&mut self, timed: &Timed, now: Instant, outlet: &mut Outlet) {
        outlet.at = timed.at;
        let at = timed.at.unwrap_or(now.max(self.last_at));
        match &timed.step {
            Step::Started(_) if self.turn_of(&timed.run_id).is_some() => {}
            Step::Started(input) if self.is_child(timed, outlet) => {
                self.turn.settle_for_child(input.as_ref(), outlet);
            }
            Step::Started(input) => {
                self.start(&timed.run_id, input.as_ref(), outlet);
                self.just_started_at = Some(at);
            }
            _ => self.take(timed, at, outlet),
        }
        self.last_at = self.last_at.max(at);
    }

    fn turn_of(&self, run_id: &RunId) -> Option<&TurnId> {
        self.runs.iter().find(|known| known.run_id == *run_id).map(|known| &known.turn_id)
    }

    /// Producers also use `parentRunId` for the run before, or the one that was branched from. So a run is a child
    /// only if it starts while the turn is at work.
    fn is_child(&self, start: &Timed, outlet: &Outlet) -> bool {
        let Some(parent_id) = &start.parent_run_id else { return false };
        let is_at_work = self.turn.is_at_work() && outlet.is_live(&self.turn.id);
        match self.turn_of(parent_id) {
            Some(turn_id) if *turn_id != self.turn.id => false,
            // A recorded child may be posted after its parent, and then its date tells.
            Some(_) => is_at_work || start.at.zip(self.turn.finished_at).is_some_and(|(at, end)| at < end),
            // The parent may itself be a child, and those are not remembered.
            None => is_at_work,
        }
    }

    fn start(&mut self, run_id: &RunId, input: Option<&Input>, outlet: &mut Outlet) {
        let is_live = self.turn.open && outlet.is_live(&self.turn.id);
        let continues = match input {
            Some(input) => self.turn.open && input.continues,
            None => is_live && !self.turn.is_at_work(),
        };
        if continues {
            self.turn.resume(input, outlet);
        } else {
            // The client may have run its tools, and the person then typed something new.
            if let Some(input) = input {
                self.turn.finish_calls(&input.results, outlet);
            }
            if is_live {
                outlet.abandon(&self.turn.id, self.last_at);
            }
            self.turn = OpenTurn::start(run_id, input.and_then(|input| input.prompt.as_ref()), outlet);
        }
        remember(&mut self.runs, KnownRun { run_id: run_id.clone(), turn_id: self.turn.id.clone() }, RUNS_MAX);
    }

    fn take(&mut self, timed: &Timed, at: Instant, outlet: &mut Outlet) {
        let is_newest = self.runs.last().is_some_and(|known| known.run_id == timed.run_id);
        let (turn_id, standing) = match (self.turn_of(&timed.run_id), &timed.parent_run_id) {
            (Some(turn_id), _) if *turn_id == self.turn.id && !is_newest => (turn_id, Standing::Overtaken),
            (Some(turn_id), _) => (turn_id, Standing::Main),
            (None, Some(parent_id)) if !self.runs.is_empty() => {
                (self.turn_of(parent_id).unwrap_or(&self.turn.id), Standing::Child)
            }
            (None, _) => (&timed.run_id, Standing::Main),
        };
        // What a run of an earlier turn says still counts for that turn, though nothing is remembered of it.
        let mut earlier_turn = OpenTurn::forgotten(turn_id.clone());
        let turn = if earlier_turn.id == self.turn.id { &mut self.turn } else { &mut earlier_turn };

        match (&timed.step, standing) {
            (Step::Usage(usage), _) => record_usage(&turn.id, &timed.run_id, usage, outlet),
            (Step::Results(results), _) => {
                outlet.act(&turn.id, Action::Renew);
                turn.finish_calls(results, outlet);
            }
            (Step::Call(call), _) => {
                outlet.act(&turn.id, Action::Renew);
                turn.remember_call(Call { is_of_current_run: standing == Standing::Main, ..call.clone() });
            }
            (Step::Round(round), Standing::Child) => {
                let agent = round.agent.clone().unwrap_or_else(|| Redacted::trusted(UNNAMED_AGENT));
                outlet.act(&turn.id, Action::Round(Round { agent: Some(agent), ..round.clone() }));
            }
            (Step::Round(round), _) => outlet.act(&turn.id, Action::Round(round.clone())),
            (Step::Ended(Outcome::Interrupted(interrupts)), Standing::Child) if turn.open => {
                for interrupt in interrupts.iter().take(LIST_MAX) {
                    turn.open_wait(Interrupt { is_of_child_run: true, ..interrupt.clone() }, outlet);
                }
            }
            (Step::Started(_) | Step::Alive, _) | (_, Standing::Child) => outlet.act(&turn.id, Action::Renew),
            (Step::Prompt(prompt), _) => {
                let about = Box::new(About { request: Some(prompt.text.clone()), ..About::default() });
                outlet.act(&turn.id, Action::Metadata { metadata: Metadata::Facts(Default::default()), about });
                outlet.push(Body::Message(turn.message(prompt, "user")));
            }
            (Step::Message { said, role, is_whole }, _) => {
                outlet.act(&turn.id, Action::Renew);
                let mut message = turn.message(said, role);
                message.streaming = !is_whole;
                outlet.push(Body::Message(message));
            }
            (Step::OlderInterrupt(_) | Step::Ended(_), Standing::Overtaken) => {}
            (Step::OlderInterrupt(text), Standing::Main) => turn.hold_older_interrupt(text.clone()),
            (Step::Ended(outcome), Standing::Main) => {
                // A run that arrives whole and has no timestamps to tell its length did not take no time.
                if is_newest && self.just_started_at.take() == Some(at) {
                    outlet.act(&turn.id, Action::Recover(None));
                }
                turn.end_run(outcome, at, outlet);
            }
        }
    }
}

/// The ids come from the run, so its usage counts once, even if it is sent again or repeated on a late error.
fn record_usage(turn_id: &TurnId, run_id: &RunId, entries: &[Usage], outlet: &mut Outlet) {
    for (index, usage) in entries.iter().enumerate() {
        let event_id = EventId::trusted(format!("ag-ui-usage-{:016x}-{index}", digest(&[run_id])));
        let event = TurnEvent { turn_id: turn_id.clone(), attempt: None, action: Action::Usage(usage.clone()) };
        outlet.push_once(event_id, Body::Turn(event));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_that_an_earlier_release_left_waiting_is_read() {
        let stored = r#"{"runs": [["r1", "r1"]], "last_ms": 5, "turn": {"id": "r1", "open": true,
            "calls": [{"id": "k", "name": "write_file", "path": "a.py", "is_write": true}],
            "waits": [[{"kind": "approval", "id": "i"}, "k"]]}}"#;
        let thread: Thread = serde_json::from_str(stored).unwrap();
        assert_eq!(thread.turn_of(&"r1".into()), Some(&"r1".into()));
        assert!(thread.turn.open && !thread.turn.is_at_work());
        assert_eq!(thread.last_at, Instant::from_unix_ms(5));
    }
}
