//! A hook call in the terms that Claude Code and Codex share.

use super::{claude_code, codex};
use crate::domain::digest;
use crate::domain::event::{Ending, WaitKind};
use crate::domain::input::events::{self, WAIT_CHARS_MAX};
use crate::domain::input::fields::Fields;
use crate::domain::listed::listed;
use crate::domain::text;

listed!(HookHost { ClaudeCode = "claude-code", Codex = "codex" });

#[derive(Clone, Debug)]
pub struct Hook {
    pub(super) host: HookHost,
    /// The host's id for the turn. A subagent's own is left out.
    pub(super) turn_id: Option<String>,
    pub(super) agent: Option<Agent>,
    pub(super) cwd: Option<String>,
    pub(super) what: What,
}

#[derive(Clone, Debug)]
pub(super) struct Agent {
    pub id: String,
    pub role: String,
}

#[derive(Clone, Debug)]
pub(super) enum What {
    Prompt {
        text: Option<String>,
        by_machine: bool,
        title: Option<String>,
    },
    Text {
        message_id: Option<String>,
        index: i64,
        delta: String,
    },
    ToolBegins {
        call: Call,
        narration: Option<String>,
        question: Option<Option<String>>,
    },
    Permission {
        call: Call,
        kind: WaitKind,
        text: Option<String>,
    },
    ToolEnds {
        call: Call,
        ok: bool,
        duration_ms: i64,
        written: Vec<Option<String>>,
    },
    BatchEnds(Vec<String>),
    Asked {
        id: Option<String>,
        text: Option<String>,
    },
    Answered {
        id: Option<String>,
    },
    /// The main agent stopped, but its subagents work on.
    Continues,
    Ends {
        state: Ending,
        answer: Option<String>,
        error: Option<String>,
    },
    SessionEnds,
}

#[derive(Clone, Debug)]
pub(super) struct Call {
    pub id: Option<String>,
    pub name: String,
    /// Of the name and the input, by which a permission request finds its call.
    pub fingerprint: u64,
}

impl Hook {
    /// `None` for a call that maps to nothing.
    pub fn read(host: HookHost, fields: &mut Fields) -> Option<Self> {
        let name = fields.word("hook_event_name")?;
        let agent = fields
            .id("agent_id")
            .map(|id| Agent { id, role: events::name(fields, "agent_type").unwrap_or_else(|| "subagent".into()) });
        let what = match (&*name, host) {
            ("SessionEnd", _) => What::SessionEnds,
            ("Interrupt", _) => What::Ends { state: Ending::Cancelled, answer: None, error: None },
            (name, HookHost::ClaudeCode) => claude_code::read(name, fields)?,
            (name, HookHost::Codex) => codex::read(name, fields)?,
        };
        if agent.is_some() && matches!(what, What::Prompt { .. } | What::Ends { .. } | What::SessionEnds) {
            return None;
        }
        let turn_id = match host {
            HookHost::ClaudeCode => fields.id("prompt_id"),
            HookHost::Codex => fields.id("turn_id").filter(|_| agent.is_none()),
        };
        Some(Self { host, turn_id, agent, cwd: events::path(fields, "cwd"), what })
    }
}

impl Call {
    pub fn read(fields: &mut Fields, input: &str) -> Self {
        let name = events::name(fields, "tool_name").unwrap_or_else(|| "tool".into());
        Self { id: fields.id("tool_use_id"), fingerprint: digest(&[&name, input]), name }
    }
}

/// A text field of the tool's input.
pub(super) fn input_text(fields: &mut Fields, name: &str) -> Option<String> {
    fields.object("tool_input", |input| input.text(name))?
}

/// The first question of a tool that asks the person something.
pub(super) fn question(fields: &mut Fields) -> Option<String> {
    let questions = fields.object("tool_input", |input| input.list("questions", |entry| entry.text("question")))??;
    wait_text(questions.into_iter().flatten().next())
}

pub(super) fn wait_text(text: Option<String>) -> Option<String> {
    text::one_line(&text?, WAIT_CHARS_MAX)
}

/// The input in a form that does not depend on key order or spacing.
pub(super) fn canonical_input(fields: &mut Fields) -> String {
    let input = fields.raw("tool_input").map(|input| input.get()).unwrap_or_default();
    // Parsing builds a tree many times the size of the text, and a host repeats a large input byte for byte anyway.
    let parsed = (input.len() < 1 << 16).then(|| serde_json::from_str::<serde_json::Value>(input).ok()).flatten();
    let Some(mut value) = parsed else { return input.into() };
    value.sort_all_objects();
    value.to_string()
}

/// The file's name alone, for a line that has little room.
pub(super) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
