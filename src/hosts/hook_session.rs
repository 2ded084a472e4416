//! Turns a session's hook calls into events. Hooks carry no wait ids and no reliable ends, so this remembers them.

use super::hook::{Call, Hook, HookHost, What};
use super::{Out, derived_id, remember};
use crate::base::secrets::Secrets;
use crate::domain::event::{Action, Body, Round, Tool, Update, Wait, WaitKind};
use crate::domain::{digest, document, text};

/// Unfinished calls. One that a host never finishes is forgotten once this many follow it.
const CALLS_MAX: usize = 64;
/// Finished calls, kept to spot repeats and late starts.
const DONE_MAX: usize = 8;
/// Earlier turns, kept so that their late calls do not open new ones.
const EARLIER_MAX: usize = 4;
/// Agents whose latest text is kept, and how much of it.
const TEXTS_MAX: usize = 8;
const TEXT_CHARS_MAX: usize = 2000;

document!(Session {
    turn_count: i64,
    turn: Option<Current>,
    /// The host's id and ours.
    earlier: Vec<(String, String)>,
    last_ms: i64,
    title: u64,
});

document!(Current {
    id: String,
    /// More than one when machine-made prompts continued the turn.
    host_ids: Vec<String>,
    /// Counts the turns that have had this host id.
    sequel: i64,
    ended: bool,
    calls: Vec<Unfinished>,
    done: Vec<u64>,
    texts: Vec<Text>,
});

document!(Unfinished {
    id: String,
    agent: Option<String>,
    fingerprint: u64,
    /// A permission request came first, so the host's id for the call is not known yet.
    unnamed: bool,
    /// The wait's kind, its id and when it opened.
    wait: Option<(WaitKind, String, i64)>,
});

document!(Text {
    agent: Option<String>,
    message_id: Option<String>,
    index: i64,
    text: String,
});

impl Session {
    pub fn translate(&mut self, hook: &Hook, dated_ms: Option<i64>, now_ms: i64, secrets: &Secrets, out: &mut Out) {
        let at_ms = dated_ms.unwrap_or(now_ms.max(self.last_ms));
        out.at_ms = Some(at_ms);
        match &hook.what {
            What::SessionEnds if out.stored.is_none() => return,
            What::SessionEnds => return out.push(Body::SessionEnded),
            What::Prompt { text, by_machine, title } => self.prompt(hook, text.as_deref(), *by_machine, title, out),
            _ => {
                if let Some(id) = self.earlier_turn(hook) {
                    let mut earlier = Current { id, ended: true, ..Current::default() };
                    return earlier.work(hook, at_ms, secrets, out);
                }
                self.turn_for(hook, out).work(hook, at_ms, secrets, out);
            }
        }
        self.last_ms = self.last_ms.max(at_ms);
    }

    fn prompt(&mut self, hook: &Hook, text: Option<&str>, by_machine: bool, title: &Option<String>, out: &mut Out) {
        let open = self.turn.as_mut().filter(|turn| !turn.ended);
        let continued = open.filter(|turn| turn.is_named_by(hook) || by_machine && out.is_live(&turn.id));
        let request = text.filter(|_| !by_machine);
        let turn = match continued {
            Some(turn) => {
                if let Some(id) = hook.turn_id.clone().filter(|_| !turn.is_named_by(hook)) {
                    remember(&mut turn.host_ids, id, CALLS_MAX);
                }
                turn
            }
            None => self.begin(hook, out),
        };
        // For a turn that goes on, a second start only renews it, or heals one that was opened by its work.
        out.start(&turn.id, request.map(String::from), hook.cwd.clone(), true);
        if let Some(request) = request {
            out.message(&turn.id, format!("{:016x}", digest(&[&turn.id, "user", request])), "user", request, false);
        }
        if let Some(title) = title.as_ref().filter(|title| digest(&[title]) != self.title) {
            self.title = digest(&[title]);
            out.push(Body::Update(Update { title: Some(Some(title.clone())), ..Update::default() }));
        }
    }

    fn earlier_turn(&self, hook: &Hook) -> Option<String> {
        let is_late = hook.agent.is_none() && !self.turn.as_ref()?.is_named_by(hook);
        let found = self.earlier.iter().rfind(|(host_id, _)| Some(host_id) == hook.turn_id.as_ref());
        found.filter(|_| is_late).map(|(_, id)| id.clone())
    }

    fn turn_for(&mut self, hook: &Hook, out: &mut Out) -> &mut Current {
        let begins_work = matches!(hook.what, What::ToolBegins { .. } | What::Permission { .. } | What::Asked { .. });
        let unknown = |turn: &Current| hook.agent.is_none() && hook.turn_id.is_some() && !turn.is_named_by(hook);
        match &self.turn {
            // Another hook vetoed the stop, or a background task woke the agent.
            Some(turn) if turn.ended && begins_work && hook.agent.is_none() && !unknown(turn) => {
                let turn = self.begin(hook, out);
                out.start(&turn.id, None, hook.cwd.clone(), true);
                turn
            }
            Some(turn) if !unknown(turn) => self.turn.get_or_insert_default(),
            // The prompt was missed, so the turn has no known start. Its work opens it, and this describes it.
            _ => {
                let turn = self.begin(hook, out);
                out.describe(&turn.id, hook.cwd.clone());
                turn
            }
        }
    }

    fn begin(&mut self, hook: &Hook, out: &mut Out) -> &mut Current {
        let former = self.turn.take().unwrap_or_default();
        if !former.ended && out.is_live(&former.id) {
            out.abandon(&former.id, self.last_ms);
        }
        self.turn_count += 1;
        let repeats = self.earlier.iter().any(|(host_id, _)| Some(host_id) == hook.turn_id.as_ref());
        let sequel = match former.is_named_by(hook) {
            true if former.host_ids.first() == hook.turn_id.as_ref() => former.sequel + 1,
            _ if repeats => self.turn_count,
            _ => 1,
        };
        let id = match &hook.turn_id {
            Some(id) if sequel == 1 => id.clone(),
            Some(id) => derived_id(id, &format!("#{sequel}")),
            None => format!("turn-{}", self.turn_count),
        };
        for host_id in former.host_ids {
            remember(&mut self.earlier, (host_id, former.id.clone()), EARLIER_MAX);
        }
        let texts = if former.ended && !matches!(hook.what, What::Prompt { .. }) { former.texts } else { Vec::new() };
        let host_ids = Vec::from_iter(hook.turn_id.clone());
        self.turn.insert(Current { id, host_ids, sequel, texts, ..Current::default() })
    }
}

impl Current {
    fn is_named_by(&self, hook: &Hook) -> bool {
        hook.turn_id.as_ref().is_some_and(|id| self.host_ids.contains(id))
    }

    fn work(&mut self, hook: &Hook, at_ms: i64, secrets: &Secrets, out: &mut Out) {
        let agent = hook.agent.as_ref().map(|agent| agent.id.clone());
        let event_count = out.events.len();
        match &hook.what {
            What::Text { message_id, index, delta } => {
                // An agent that talks again has had its answer, even if no hook said so.
                if self.keep_text(&agent, message_id, *index, delta, secrets) {
                    self.resolve(out, |call| call.agent == agent);
                }
            }
            What::ToolBegins { call, narration, question } => {
                if self.begin_call(hook, call, &agent, out) {
                    let kept = self
                        .texts
                        .iter_mut()
                        .find(|kept| kept.agent == agent)
                        .map(|kept| std::mem::take(&mut kept.text));
                    let narration = kept.filter(|text| !text.trim().is_empty()).or_else(|| narration.clone());
                    let role = hook.agent.as_ref().map(|agent| agent.role.clone());
                    out.act(&self.id, Action::Round(Round { narration, agent: role, ..Round::default() }));
                    question.iter().for_each(|text| self.open_wait(call, &agent, WaitKind::Question, text, at_ms, out));
                }
            }
            What::Permission { call, kind, text } => self.open_wait(call, &agent, *kind, text, at_ms, out),
            What::ToolEnds { call, ok, duration_ms, written } => {
                self.end_call(call, &agent, at_ms, *duration_ms, out);
                let tool = |path, wrote| Action::Tool(Tool { name: call.name.clone(), path, wrote });
                written.iter().for_each(|path| out.act(&self.id, tool(path.clone(), *ok)));
                out.act(&self.id, tool(None, false));
            }
            What::BatchEnds(ids) => {
                self.resolve(out, |call| ids.contains(&call.id));
                self.calls.retain(|call| !ids.contains(&call.id));
            }
            What::Asked { id, text } => {
                out.act(&self.id, Action::Open(Wait { kind: WaitKind::Question, id: id.clone(), text: text.clone() }));
            }
            What::Answered { id } => out.act(&self.id, Action::Resolve(WaitKind::Question, id.clone())),
            What::Continues => {
                self.texts.retain(|kept| kept.agent.is_some());
                self.resolve(out, |call| call.agent.is_none());
            }
            What::Ends { state, answer, error } => {
                out.end(&self.id, *state, answer.as_deref(), error.clone());
                if let Some(answer) = answer {
                    let id = format!("{:016x}", digest(&[&self.id, "assistant", answer]));
                    out.message(&self.id, id, "assistant", answer, false);
                }
                (self.ended, self.calls, self.done, self.texts) = (true, Vec::new(), Vec::new(), Vec::new());
            }
            What::Prompt { .. } | What::SessionEnds => {}
        }
        if out.events.len() == event_count {
            out.act(&self.id, Action::Renew);
        }
    }

    /// Returns whether this delta begins a new message.
    fn keep_text(
        &mut self,
        agent: &Option<String>,
        id: &Option<String>,
        index: i64,
        delta: &str,
        secrets: &Secrets,
    ) -> bool {
        let earlier = self.texts.extract_if(.., |kept| kept.agent == *agent).next();
        let earlier = earlier.filter(|kept| kept.message_id == *id);
        let is_new = earlier.is_none();
        let mut kept =
            earlier.unwrap_or(Text { agent: agent.clone(), message_id: id.clone(), index, text: String::new() });
        // Calls post concurrently, so the first delta may come second. One with the same index is a repeat.
        let parts = match index.cmp(&kept.index) {
            std::cmp::Ordering::Less if index == 0 => [delta, &kept.text],
            std::cmp::Ordering::Equal if !is_new && index >= 0 => [&kept.text, ""],
            _ => [&kept.text, delta],
        };
        // A secret may be split over two deltas.
        kept.text = text::clip(&secrets.redact(parts.concat()), TEXT_CHARS_MAX).into();
        kept.index = kept.index.max(index);
        remember(&mut self.texts, kept, TEXTS_MAX);
        is_new
    }

    /// Returns whether the call is new.
    fn begin_call(&mut self, hook: &Hook, call: &Call, agent: &Option<String>, out: &mut Out) -> bool {
        let id = call.id.clone().unwrap_or_else(|| format!("{:016x}", call.fingerprint));
        if call.id.is_some() && (self.done.contains(&digest(&[&id])) || self.calls.iter().any(|known| known.id == id)) {
            return false;
        }
        if let Some(early) = self.calls.iter_mut().find(|known| known.unnamed && known.is(call, agent)) {
            (early.id, early.unnamed) = (id, false);
            return true;
        }
        if hook.host == HookHost::Codex {
            // Codex reports no refusal; the agent's next call is the only sign of one.
            self.resolve(out, |known| known.agent == *agent);
        }
        let unfinished =
            Unfinished { id, agent: agent.clone(), fingerprint: call.fingerprint, ..Unfinished::default() };
        remember(&mut self.calls, unfinished, CALLS_MAX);
        true
    }

    fn open_wait(
        &mut self,
        call: &Call,
        agent: &Option<String>,
        kind: WaitKind,
        text: &Option<String>,
        at_ms: i64,
        out: &mut Out,
    ) {
        if !self.calls.iter().any(|known| known.is(call, agent)) {
            let id = format!("{:016x}", digest(&[&call.fingerprint.to_string(), agent.as_deref().unwrap_or_default()]));
            let early =
                Unfinished { id, agent: agent.clone(), fingerprint: call.fingerprint, unnamed: true, wait: None };
            remember(&mut self.calls, early, CALLS_MAX);
        }
        // With none left that is not waiting, this is a repeat, or the request that accompanies a question.
        if let Some(known) = self.calls.iter_mut().rfind(|known| known.is(call, agent) && known.wait.is_none()) {
            known.wait = Some((kind, known.id.clone(), at_ms));
            out.act(&self.id, Action::Open(Wait { kind, id: Some(known.id.clone()), text: text.clone() }));
        }
    }

    fn end_call(&mut self, call: &Call, agent: &Option<String>, at_ms: i64, duration_ms: i64, out: &mut Out) {
        let by_id = self.calls.iter().position(|known| Some(&known.id) == call.id.as_ref());
        let unmatched =
            |known: &Unfinished| known.unnamed && known.agent == *agent || call.id.is_none() && known.is(call, agent);
        let found = by_id.or_else(|| self.calls.iter().position(unmatched)).map(|index| self.calls.remove(index));
        if let Some((kind, id, opened_ms)) = found.and_then(|known| known.wait) {
            // An approval ended when its tool began to run. A question's tool runs for as long as the question is open.
            let ran_ms = if kind == WaitKind::Question { 0 } else { duration_ms };
            out.act_at((at_ms - ran_ms).max(opened_ms), &self.id, Action::Resolve(kind, Some(id)));
        }
        call.id.iter().for_each(|id| remember(&mut self.done, digest(&[id]), DONE_MAX));
    }

    /// Closes the waits of these calls, now, and forgets them.
    fn resolve(&mut self, out: &mut Out, which: impl Fn(&Unfinished) -> bool) {
        for call in self.calls.extract_if(.., |call| call.wait.is_some() && which(call)) {
            call.wait.into_iter().for_each(|(kind, id, _)| out.act(&self.id, Action::Resolve(kind, Some(id))));
        }
    }
}

impl Unfinished {
    fn is(&self, call: &Call, agent: &Option<String>) -> bool {
        self.fingerprint == call.fingerprint && self.agent == *agent
    }
}
