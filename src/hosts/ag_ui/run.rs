//! Joins the deltas of one run into whole steps.

use std::collections::HashMap;
use std::sync::Arc;

use super::drafts::{Draft, Drafts, Kind, Lane};
use super::read;
use super::step::{Call, CallId, CallResult, Input, Outcome, RunId, Said, Step};
use crate::base::digest::digest;
use crate::base::id::MessageId;
use crate::base::redacted::Redacted;
use crate::domain::event::Round;
use crate::domain::words::headline::{HEADLINE_CHARS_MAX, ToolCall};
use crate::wire::input::fields::{Fields, Reading};
use crate::wire::input::limits::kept_reply;

/// The role of a subagent with no name, which each language has a word for.
pub const UNNAMED_AGENT: &str = "subagent";
/// Agents that are known at once. Beyond it a subagent has neither a name nor narration.
const SPEAKERS_MAX: usize = 256;
/// Arguments up to this size are parsed whenever they look complete, so that a call's headline does not wait for an
/// end that chunks never send. Doing so for longer ones would cost the square of their length.
const EARLY_PARSE_BYTES_MAX: usize = 4096;

pub struct Run {
    id: RunId,
    write_tools: Arc<[String]>,
    /// `None` until the input or a snapshot shows the prompt.
    prompt: Option<Said>,
    /// A run with an input needs no snapshot to learn its prompt, and one that continues a turn has none.
    has_input: bool,
    is_over: bool,
    drafts: Drafts,
    speakers: HashMap<Lane, Speaker>,
    held_result: Option<HeldResult>,
    /// The answer as the latest snapshot has it, for a run that streams none.
    snapshot_answer: Option<Said>,
    last_message_id: Option<MessageId>,
    message_count: usize,
    steps: Vec<Step>,
}

/// What is known of the agent in one lane.
#[derive(Default)]
struct Speaker {
    name: Option<Redacted>,
    /// Its latest text that no tool call has followed.
    last_words: Option<Redacted>,
    /// The current calls have narration that a model may be rewriting, which a newer round would discard.
    has_long_narration: bool,
}

/// A result waits for one more event, which may say that it failed.
struct HeldResult {
    call_id: CallId,
    message_id: Option<MessageId>,
}

impl Run {
    pub fn start(id: RunId, input: Option<Input>, write_tools: Arc<[String]>) -> Self {
        Self {
            id,
            write_tools,
            prompt: input.as_ref().and_then(|input| input.prompt.clone()),
            has_input: input.is_some(),
            is_over: false,
            drafts: Drafts::default(),
            speakers: HashMap::from([(None, Speaker::default())]),
            held_result: None,
            snapshot_answer: None,
            last_message_id: None,
            message_count: 0,
            steps: vec![Step::Started(input)],
        }
    }

    pub fn id(&self) -> &RunId {
        &self.id
    }

    pub fn is_over(&self) -> bool {
        self.is_over
    }

    pub fn held_bytes(&self) -> usize {
        self.drafts.held_bytes()
    }

    pub fn take_steps(&mut self) -> Vec<Step> {
        std::mem::take(&mut self.steps)
    }

    /// Reads one event, whose type is in capitals.
    pub fn push(&mut self, event_type: &str, event: &mut Fields) {
        if self.is_over {
            // A producer can still fail after the finish, as when it saves its state. An abort then changes nothing.
            if event_type == "RUN_ERROR" && matches!(read::error(event), Outcome::Failed(_)) {
                self.end(read::error(event), event);
            }
            return;
        }
        if let Some(held) = self.held_result.take() {
            let is_its_note = event_type == "REASONING_ENCRYPTED_VALUE" && event.id("entityId") == held.message_id;
            let has_failed = is_its_note && read::notes_failure(event);
            self.steps.push(Step::Results(vec![CallResult { call_id: held.call_id, ok: !has_failed }]));
        }
        let lane: Lane = event.id("subagentRunId");
        let reading = event.reading();
        match event_type {
            "TEXT_MESSAGE_START" | "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK" | "TEXT_MESSAGE_END" => {
                self.take_delta(Kind::Message, event_type, lane, event);
            }
            "TOOL_CALL_START" | "TOOL_CALL_ARGS" | "TOOL_CALL_CHUNK" | "TOOL_CALL_END" => {
                self.take_delta(Kind::Call, event_type, lane, event);
            }
            "TOOL_CALL_RESULT" => self.take_result(&lane, event),
            "SUBAGENT_STARTED" if lane.is_some() => {
                if let Some(speaker) = self.speaker(&lane) {
                    speaker.name = event.name("name");
                }
            }
            "SUBAGENT_FINISHED" | "SUBAGENT_ERROR" if lane.is_some() => {
                self.close(|draft| draft.lane == lane, reading);
                self.speakers.remove(&lane);
            }
            "MESSAGES_SNAPSHOT" => self.take_snapshot(event),
            "CUSTOM" if event.word("name").as_deref() == Some("on_interrupt") => {
                self.steps.push(Step::OlderInterrupt(read::older_interrupt_text(event)));
            }
            "RUN_FINISHED" => {
                self.close(|_| true, reading);
                let last_words = self.last_words();
                self.end(read::finish(event, last_words), event);
            }
            "RUN_ERROR" => {
                self.break_off(reading);
                self.end(read::error(event), event);
            }
            _ => {}
        }
    }

    /// Keeps what has arrived of a run that will send no more. Its open messages are stored as still streaming.
    pub fn break_off(&mut self, reading: Reading) {
        if let Some(held) = self.held_result.take() {
            self.steps.push(Step::Results(vec![CallResult { call_id: held.call_id, ok: true }]));
        }
        self.close(|draft| draft.kind == Kind::Call, reading);
        for draft in self.drafts.take(|_| true) {
            if let Some(said) = self.main_agents_message(&draft, reading) {
                self.steps.push(Step::Message { said, role: draft.name.to_lowercase(), is_whole: false });
            }
        }
    }

    fn end(&mut self, outcome: Outcome, event: &mut Fields) {
        self.is_over = true;
        let usage = read::usage(event);
        if !usage.is_empty() {
            self.steps.push(Step::Usage(usage));
        }
        self.steps.push(Step::Ended(outcome));
    }

    fn take_delta(&mut self, kind: Kind, event_type: &str, lane: Lane, event: &mut Fields) {
        let reading = event.reading();
        let id = event.id(if kind == Kind::Message { "messageId" } else { "toolCallId" });
        let is_end = event_type.ends_with("_END");
        if !is_end && self.drafts.find(kind, id.as_ref(), &lane).is_none() {
            self.open(kind, id.clone(), lane.clone(), event_type, event);
        }
        let Some(draft) = self.drafts.find(kind, id.as_ref(), &lane) else { return };
        let delta = event.word("delta").unwrap_or_default();
        draft.text.push_str(&delta);

        if is_end {
            let id = draft.id.clone();
            let lane = draft.lane.clone();
            self.close(|draft| draft.kind == kind && draft.id == id && draft.lane == lane, reading);
            return;
        }
        let looks_complete = draft.text.len() <= EARLY_PARSE_BYTES_MAX && delta.trim_end().ends_with('}');
        if kind == Kind::Call
            && looks_complete
            && let Some(call) = unshown_call(draft, reading)
        {
            draft.shown_bytes = draft.text.len();
            let lane = draft.lane.clone();
            self.show_call(call, &lane);
        }
    }

    fn open(&mut self, kind: Kind, id: Option<MessageId>, lane: Lane, event_type: &str, event: &mut Fields) {
        let reading = event.reading();
        let (id, name) = match (kind, id) {
            (Kind::Call, None) => return,
            (Kind::Call, Some(id)) => (id, event.name("toolCallName").map_or("tool".into(), Redacted::into_string)),
            (Kind::Message, id) => {
                let id = id.unwrap_or_else(|| self.made_up_message_id());
                (id, event.name("role").map_or("assistant".into(), Redacted::into_string))
            }
        };
        self.close_chunked_message(&lane, reading);
        if kind == Kind::Call {
            self.narrate(&lane, reading);
        }
        let is_chunked = event_type.ends_with("_CHUNK");
        let draft = Draft { kind, id, name, lane, text: String::new(), is_chunked, shown_bytes: 0 };
        if let Some(oldest) = self.drafts.open(draft) {
            self.complete(oldest, reading);
        }
    }

    fn take_result(&mut self, lane: &Lane, event: &mut Fields) {
        let Some(call_id): Option<CallId> = event.id("toolCallId") else { return };
        self.close_chunked_message(lane, event.reading());
        self.close(|draft| draft.kind == Kind::Call && draft.id.as_str() == call_id.as_str(), event.reading());
        if let Some(speaker) = self.speakers.get_mut(lane) {
            speaker.has_long_narration = false;
        }
        self.held_result = Some(HeldResult { call_id, message_id: event.id("messageId") });
    }

    fn take_snapshot(&mut self, event: &mut Fields) {
        let history = read::history(event);
        if !self.has_input && self.prompt.is_none() {
            self.prompt = history.prompt.clone();
            self.steps.extend(history.prompt.clone().map(Step::Prompt));
        }
        // A snapshot from before the prompt ends on the previous turn's answer.
        if let (Some(ours), Some(its)) = (&self.prompt, &history.prompt)
            && ours.id != its.id
            && ours.text != its.text
        {
            return;
        }
        self.snapshot_answer = history.answer;
        let is_answered = |draft: &Draft| history.results.iter().any(|result| *result.call_id == *draft.id);
        self.close(|draft| draft.kind == Kind::Call && is_answered(draft), event.reading());
        if !history.results.is_empty() {
            self.steps.push(Step::Results(history.results));
        }
    }

    /// A call begins, so what its agent has just said was narration and not the answer.
    fn narrate(&mut self, lane: &Lane, reading: Reading) {
        if lane.is_none() {
            self.snapshot_answer = None;
        }
        let mut narration = self.speakers.get_mut(lane).and_then(|speaker| speaker.last_words.take());
        // Some libraries begin a call while the message that introduces it is still open.
        if let Some(draft) = self.drafts.newest_reply(lane) {
            narration = reading.text(draft.unshown_text()).as_ref().map(kept_reply);
            draft.shown_bytes = draft.text.len();
        }
        let Some(narration) = narration else { return };
        if let Some(speaker) = self.speaker(lane) {
            speaker.has_long_narration = narration.chars().count() > HEADLINE_CHARS_MAX;
        }
        self.steps.push(Step::Round(Round { narration: Some(narration), agent: self.agent(lane), ..Round::default() }));
    }

    fn show_call(&mut self, call: ToolCall, lane: &Lane) {
        if !self.speakers.get(lane).is_some_and(|speaker| speaker.has_long_narration) {
            self.steps.push(Step::Round(Round {
                tool_calls: Some(vec![call]),
                agent: self.agent(lane),
                ..Round::default()
            }));
        }
    }

    /// A message in chunks ends when anything else begins in its lane. A call in chunks stays open until its result,
    /// because a model may stream the arguments of several side by side.
    fn close_chunked_message(&mut self, lane: &Lane, reading: Reading) {
        self.close(|draft| draft.kind == Kind::Message && draft.is_chunked && draft.lane == *lane, reading);
    }

    fn close(&mut self, is_over: impl Fn(&Draft) -> bool, reading: Reading) {
        for draft in self.drafts.take(is_over) {
            self.complete(draft, reading);
        }
    }

    fn complete(&mut self, draft: Draft, reading: Reading) {
        match draft.kind {
            Kind::Message => self.complete_message(draft, reading),
            Kind::Call => self.complete_call(draft, reading),
        }
    }

    fn complete_message(&mut self, draft: Draft, reading: Reading) {
        if draft.is_assistants()
            && let Some(words) = reading.text(draft.unshown_text())
            && let Some(speaker) = self.speaker(&draft.lane)
        {
            speaker.last_words = Some(kept_reply(&words));
        }
        if let Some(said) = self.main_agents_message(&draft, reading) {
            self.steps.push(Step::Message { said, role: draft.name.to_lowercase(), is_whole: true });
        }
    }

    fn complete_call(&mut self, draft: Draft, reading: Reading) {
        if let Some(call) = unshown_call(&draft, reading) {
            self.show_call(call, &draft.lane);
        }
        let is_write = self.write_tools.contains(&draft.name);
        let mut call = Call { id: CallId::trusted(draft.id.as_str()), name: draft.name, is_write, ..Call::default() };
        if let Some(mut arguments) = read::embedded(&draft.text, reading) {
            call.question = read::line(&mut arguments, "question");
            if is_write {
                call.path = read::path(&mut arguments);
            }
        }
        self.steps.push(Step::Call(call));
    }

    /// A subagent's messages are not the conversation's, and an empty one is only the parent of a call.
    fn main_agents_message(&mut self, draft: &Draft, reading: Reading) -> Option<Said> {
        if draft.lane.is_some() {
            return None;
        }
        let text = reading.text(&draft.text)?;
        // Some libraries go on with the same id after a call, and saving it again would replace the earlier text.
        let goes_on = draft.is_chunked && self.last_message_id.as_ref() == Some(&draft.id);
        let id = if goes_on { self.made_up_message_id() } else { draft.id.clone() };
        self.last_message_id = Some(draft.id.clone());
        Some(Said { id, text })
    }

    /// It is the same when the run is sent again.
    fn made_up_message_id(&mut self) -> MessageId {
        self.message_count += 1;
        MessageId::trusted(format!("{:016x}-{}", digest(&[&self.id]), self.message_count))
    }

    fn last_words(&mut self) -> Option<Redacted> {
        if let Some(streamed) = self.speakers.get_mut(&None).and_then(|speaker| speaker.last_words.take()) {
            return Some(streamed);
        }
        let said = self.snapshot_answer.take()?;
        let words = kept_reply(&said.text);
        self.steps.push(Step::Message { said, role: "assistant".into(), is_whole: true });
        Some(words)
    }

    fn speaker(&mut self, lane: &Lane) -> Option<&mut Speaker> {
        if self.speakers.len() < SPEAKERS_MAX {
            self.speakers.entry(lane.clone()).or_default();
        }
        self.speakers.get_mut(lane)
    }

    fn agent(&self, lane: &Lane) -> Option<Redacted> {
        lane.as_ref()?;
        let name = self.speakers.get(lane).and_then(|speaker| speaker.name.clone());
        Some(name.unwrap_or_else(|| Redacted::trusted(UNNAMED_AGENT)))
    }
}

/// What a headline can say of a call, once its arguments are whole and if it has not had one.
fn unshown_call(draft: &Draft, reading: Reading) -> Option<ToolCall> {
    if draft.shown_bytes > 0 {
        return None;
    }
    let mut arguments = read::embedded(&draft.text, reading)?;
    let path = read::path(&mut arguments);
    let description = read::line(&mut arguments, "description");
    if path.is_none() && description.is_none() {
        return None;
    }
    Some(ToolCall { name: Some(draft.name.clone()), path, description })
}
