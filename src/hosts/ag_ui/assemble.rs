//! Joins one request's AG-UI deltas into whole messages and calls, and keeps of each only what a row needs.

use std::collections::HashMap;

use serde_json::value::RawValue;

use super::{Call, Finish, Input, Said, Step, Timed};
use crate::domain::event::{Wait, WaitKind};
use crate::domain::input::events::{self, ERROR_CHARS_MAX};
use crate::domain::input::fields::{Fields, Reading};
use crate::domain::{digest, text};
use crate::hosts::hook::wait_text;

/// Messages, calls and subagents open at once. Beyond it the oldest is closed, or the newest subagent goes unnamed.
const OPEN_MAX: usize = 256;
/// Text and arguments held at once, as much as one whole body. Beyond it a delta is refused.
const HELD_BYTES_MAX: usize = 32 << 20;
const FAILED_OUTCOMES: [&str; 4] = ["denied", "retried", "interrupted", "failed"];

pub struct Assembler {
    write_tools: Vec<String>,
    /// From `Turnline-At`.
    receipt_ms: Option<i64>,
    run: Option<Run>,
    /// Each with its thread's id.
    steps: Vec<(String, Timed)>,
}

#[derive(Default)]
struct Run {
    thread_id: String,
    id: String,
    at_ms: Option<i64>,
    has_prompt: bool,
    over: bool,
    /// Something happened since the last step.
    stirred: bool,
    agents: HashMap<String, String>,
    messages: Vec<Draft>,
    calls: Vec<Draft>,
    /// Each agent's latest text that no tool call has followed.
    said: HashMap<Option<String>, String>,
    /// Held back for one event, which may say that it failed. With its message's id.
    result: Option<(String, Option<String>)>,
}

struct Draft {
    id: String,
    /// A message's role, or a call's tool.
    name: String,
    agent: Option<String>,
    text: String,
    /// Sent in chunks, so it ends when anything else begins.
    chunked: bool,
}

impl Assembler {
    pub fn new(write_tools: &[String], receipt_ms: Option<i64>) -> Self {
        Self { write_tools: write_tools.into(), receipt_ms, run: None, steps: Vec::new() }
    }

    /// Takes one event, or says which of its fields is wrong and how.
    pub fn push(&mut self, event: &RawValue, reading: Reading) -> Result<(), (String, String)> {
        let mut fields = Fields::of(event, reading).ok_or((String::new(), "must be a JSON object".into()))?;
        let kind = fields.required("type", Fields::word).to_uppercase();
        let at_ms = fields.time("timestamp");
        let ids = (kind == "RUN_STARTED").then(|| ["threadId", "runId"].map(|name| fields.required(name, Fields::id)));
        if ids.is_none() && self.run.is_none() {
            fields.error("type", "the body must open with RUN_STARTED, the only event that names the thread");
        }
        if self.held_bytes() > HELD_BYTES_MAX {
            fields.error("delta", "unfinished messages and tool calls hold over 32 MiB");
        }
        if let Some(error) = fields.first_error() {
            return Err(error);
        }
        if let Some([thread_id, id]) = ids {
            self.close(false, reading);
            let input = fields.object("input", input);
            let has_prompt = input.is_some();
            let at_ms = at_ms.or(self.receipt_ms);
            self.run = Some(Run { thread_id, id, at_ms, has_prompt, ..Run::default() });
            self.emit(vec![Step::Started(input)]);
        } else if let Some(run) = self.run.as_mut().filter(|run| !run.over) {
            let mut steps = Vec::from_iter(run.release_result(&kind, &mut fields));
            run.at_ms = at_ms.or(run.at_ms);
            run.stirred = true;
            run.take(&kind, &mut fields, &self.write_tools, &mut steps);
            self.emit(steps);
        }
        Ok(())
    }

    /// Ends the current run's part in this body. With `alive`, notes that it was heard from.
    pub fn close(&mut self, alive: bool, reading: Reading) {
        let Some(run) = &mut self.run else { return };
        let mut steps = Vec::from_iter(run.result.take().map(|(call_id, _)| Step::Result { call_id, ok: true }));
        run.close_drafts(|_| true, false, &self.write_tools, reading, &mut steps);
        self.emit(steps);
        if alive {
            self.note_life();
        }
    }

    /// Adds a step that renews the lease, if events came that made none.
    pub fn note_life(&mut self) {
        if self.run.as_ref().is_some_and(|run| run.stirred && !run.over) {
            self.emit(vec![Step::Alive]);
        }
    }

    /// The steps so far, grouped by thread in order.
    pub fn drain(&mut self) -> Vec<(String, Vec<Timed>)> {
        let mut groups: Vec<(String, Vec<Timed>)> = Vec::new();
        for (thread_id, step) in self.steps.drain(..) {
            match groups.last_mut().filter(|(last, _)| *last == thread_id) {
                Some((_, steps)) => steps.push(step),
                None => groups.push((thread_id, vec![step])),
            }
        }
        groups
    }

    pub fn held_bytes(&self) -> usize {
        self.run.iter().flat_map(|run| run.messages.iter().chain(&run.calls)).map(|draft| draft.text.len()).sum()
    }

    pub fn has_begun(&self) -> bool {
        self.run.is_some()
    }

    fn emit(&mut self, steps: Vec<Step>) {
        let Some(run) = &mut self.run else { return };
        run.stirred &= steps.is_empty();
        let timed = |step| (run.thread_id.clone(), Timed { at_ms: run.at_ms, run_id: run.id.clone(), step });
        self.steps.extend(steps.into_iter().map(timed));
    }
}

impl Run {
    /// Results have no error flag, but Pydantic AI follows a bad one with a note.
    fn release_result(&mut self, kind: &str, fields: &mut Fields) -> Option<Step> {
        let (call_id, message_id) = self.result.take()?;
        let is_note = kind == "REASONING_ENCRYPTED_VALUE" && fields.id("entityId") == message_id;
        let note = fields.word("encryptedValue").filter(|_| is_note).unwrap_or_default();
        let note: serde_json::Value = serde_json::from_str(text::head(&note, 4096)).unwrap_or_default();
        let failed = note["pydantic_ai"]["outcome"].as_str().is_some_and(|outcome| FAILED_OUTCOMES.contains(&outcome));
        Some(Step::Result { call_id, ok: !failed })
    }

    fn take(&mut self, kind: &str, fields: &mut Fields, write_tools: &[String], steps: &mut Vec<Step>) {
        let reading = fields.reading();
        let run_id = fields.id("subagentRunId");
        let agent = run_id.as_ref().map(|id| self.agents.get(id).cloned().unwrap_or_else(|| "subagent".into()));
        let is_text = kind.starts_with("TEXT_MESSAGE_");
        if is_text || kind.starts_with("TOOL_CALL_") && kind != "TOOL_CALL_RESULT" {
            let drafts = if is_text { &self.messages } else { &self.calls };
            let id = fields.id(if is_text { "messageId" } else { "toolCallId" });
            let Some(id) = id.or_else(|| Some(drafts.last()?.id.clone())) else { return };
            if !drafts.iter().any(|draft| draft.id == id) && !kind.ends_with("_END") {
                let oldest = drafts.first().filter(|_| drafts.len() >= OPEN_MAX).map(|draft| draft.id.clone());
                let ends = |draft: &Draft| draft.chunked || Some(&draft.id) == oldest.as_ref();
                self.close_drafts(ends, true, write_tools, reading, steps);
                let name = events::name(fields, if is_text { "role" } else { "toolCallName" });
                let name = name.unwrap_or_else(|| if is_text { "assistant" } else { "tool" }.into());
                if !is_text {
                    let narration = self.narration(&agent, reading);
                    steps.push(Step::Round { narration, agent: agent.clone() });
                }
                let draft =
                    Draft { id: id.clone(), name, agent, text: String::new(), chunked: kind.ends_with("_CHUNK") };
                if is_text { &mut self.messages } else { &mut self.calls }.push(draft);
            }
            let drafts = if is_text { &mut self.messages } else { &mut self.calls };
            if let Some((draft, delta)) = drafts.iter_mut().find(|draft| draft.id == id).zip(fields.word("delta")) {
                draft.text.push_str(&delta);
            }
            if kind.ends_with("_END") {
                self.close_drafts(|draft| draft.id == id, true, write_tools, reading, steps);
            }
            return;
        }
        match kind {
            "TOOL_CALL_RESULT" => {
                let Some(id) = fields.id("toolCallId") else { return };
                self.close_drafts(|draft| draft.chunked || draft.id == id, true, write_tools, reading, steps);
                self.result = Some((id, fields.id("messageId")));
            }
            "SUBAGENT_STARTED" if self.agents.len() < OPEN_MAX => {
                self.agents.extend(run_id.zip(events::name(fields, "name")))
            }
            "MESSAGES_SNAPSHOT" if !self.has_prompt => {
                let prompt = input(fields).prompt;
                self.has_prompt = prompt.is_some();
                steps.extend(prompt.map(Step::Prompt));
            }
            "CUSTOM" if fields.word("name").is_some_and(|name| name == "on_interrupt") => {
                steps.push(Step::Interrupt(wait_text(interrupt_text(fields))));
            }
            "RUN_FINISHED" | "RUN_ERROR" => {
                self.close_drafts(|_| true, kind == "RUN_FINISHED", write_tools, reading, steps);
                let answer = self.said.remove(&None);
                self.over = true;
                steps.push(match kind {
                    "RUN_ERROR" => {
                        Step::Failed(fields.text("message").map(|error| text::clip(&error, ERROR_CHARS_MAX).into()))
                    }
                    _ => {
                        let outcome = fields.object("outcome", |outcome| finish(outcome, answer.clone()));
                        Step::Finished(outcome.unwrap_or(Finish::Success { answer, pending: None }))
                    }
                });
            }
            _ => {}
        }
    }

    /// Some libraries begin a call while the message that introduces it is still open.
    fn narration(&mut self, agent: &Option<String>, reading: Reading) -> Option<String> {
        let open = self.messages.iter_mut().rfind(|draft| draft.agent == *agent && !draft.text.trim().is_empty());
        let open = open.map(|draft| safe(&draft.text, reading));
        self.said.remove(agent).or(open)
    }

    fn close_drafts(
        &mut self,
        which: impl Fn(&Draft) -> bool,
        whole: bool,
        write_tools: &[String],
        reading: Reading,
        steps: &mut Vec<Step>,
    ) {
        for draft in self.messages.extract_if(.., |draft| which(draft)).filter(|draft| !draft.text.trim().is_empty()) {
            let (text, role) = (safe(&draft.text, reading), draft.name.to_lowercase());
            let by_main_agent = draft.agent.is_none();
            if role == "assistant" && whole {
                self.said.insert(draft.agent, events::reply(&text));
            }
            steps.push(Step::Message { said: Said { id: draft.id, text }, role, whole, by_main_agent });
        }
        for draft in self.calls.extract_if(.., |draft| which(draft)) {
            let mut arguments = parsed(&draft.text, reading);
            let mut argument = |read: fn(&mut Fields) -> Option<String>| arguments.as_mut().and_then(read);
            let is_write = write_tools.contains(&draft.name);
            let path = argument(|fields| events::path(fields, "path").or_else(|| events::path(fields, "file_path")));
            let question = wait_text(argument(|fields| fields.text("question")));
            let path = path.filter(|_| is_write);
            steps.push(Step::Call(Call { id: draft.id, name: draft.name, path, is_write, question, refused: false }));
        }
    }
}

/// Deltas are joined first, since a secret may be split over two.
fn safe(text: &str, reading: Reading) -> String {
    crate::domain::input::json::safe(text.into(), reading.secrets).into()
}

fn parsed<'a>(json: &'a str, reading: Reading<'a>) -> Option<Fields<'a>> {
    Fields::of(serde_json::from_str(json).ok()?, reading)
}

/// The value is an object, an object inside a string, or plain text.
fn interrupt_text(fields: &mut Fields) -> Option<String> {
    let message = |fields: &mut Fields| fields.text("message").or_else(|| fields.text("question"));
    let Some(text) = fields.word("value") else { return fields.object("value", message)? };
    let inner = parsed(&text, fields.reading());
    inner.map_or_else(|| fields.text("value"), |mut inner| message(&mut inner))
}

/// Pydantic AI asks `Approve write_file({…})?` with the whole input, which is never stored.
fn without_arguments(message: String) -> String {
    match message.find("({").zip(message.rfind("})")).filter(|(start, end)| start < end) {
        Some((start, end)) => [&message[..start], &message[end + 2..]].concat(),
        None => message,
    }
}

fn input(fields: &mut Fields) -> Input {
    let messages = fields.list("messages", |message| {
        let role = message.word("role").unwrap_or_default();
        let prompt = (role == "user")
            .then(|| message.content("content"))
            .flatten()
            .map(|text| Said { id: message.id("id").unwrap_or_else(|| format!("{:016x}", digest(&[&text]))), text });
        (role == "tool", prompt)
    });
    let messages = messages.unwrap_or_default();
    let declines = |fields: &mut Fields, name| {
        let value = fields.raw(name).map(RawValue::get);
        value == Some("false") || fields.object(name, |answer| answer.flag("approved")).flatten() == Some(false)
    };
    let resumes = fields.list("resume", |resume| {
        let refused = resume.word("status").is_some_and(|status| status == "cancelled") || declines(resume, "payload");
        (resume.id("interruptId"), refused)
    });
    let command = fields.object("forwardedProps", |props| {
        props.object("command", |command| command.raw("resume").map(|_| (None, declines(command, "resume"))))
    });
    let resumes: Vec<_> = resumes.into_iter().flatten().chain(command.flatten().flatten()).collect();
    Input {
        continues: !resumes.is_empty() || messages.last().is_some_and(|(is_tool, _)| *is_tool),
        refused: resumes.into_iter().filter(|(_, refused)| *refused).map(|(id, _)| id).collect(),
        prompt: messages.into_iter().filter_map(|(_, prompt)| prompt).next_back(),
    }
}

fn finish(outcome: &mut Fields, answer: Option<String>) -> Finish {
    match outcome.word("type").unwrap_or_default().to_lowercase().as_str() {
        "cancelled" | "canceled" => Finish::Cancelled,
        "interrupt" => {
            let waits = outcome.list("interrupts", |interrupt| {
                let approves = matches!(interrupt.word("reason").as_deref(), Some("tool_call" | "confirmation"));
                let kind = if approves { WaitKind::Approval } else { WaitKind::Question };
                (
                    Wait {
                        kind,
                        id: interrupt.id("id"),
                        text: wait_text(interrupt.text("message").map(without_arguments)),
                    },
                    interrupt.id("toolCallId"),
                )
            });
            Finish::Interrupted(waits.unwrap_or_default())
        }
        _ => {
            let pending =
                outcome.raw("pendingToolCallIds").and_then(|ids| serde_json::from_str::<Vec<String>>(ids.get()).ok());
            let pending =
                pending.map(|ids| ids.into_iter().filter(|id| crate::domain::input::fields::is_id(id)).collect());
            Finish::Success { answer, pending }
        }
    }
}
