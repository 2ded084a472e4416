//! Gemini CLI: its hooks, and the transcript that has narration, usage, failures and cancellations.
//!
//! `AfterModel` has some of those too, but it fires for every chunk of a reply and carries the whole conversation each
//! time, which would slow the agent.

use std::path::{Path, PathBuf};

use super::hook::{Author, Background, Call, CallKind, HookEvent, Usage, Wait, WaitKind};
use super::host::{self, Finding, Host, Mcp, Method, Reader, Setup, Subscription, Transcript};
use super::json::Json;
use super::reading;
use crate::base::digest::digest;

pub const HOST: Host = Host {
    name: "gemini",
    title: "Gemini CLI",
    resume: "gemini --resume",
    setup: Setup {
        folder,
        file: "settings.json",
        allows_comments: true,
        method: Method::Hooks { events: EVENTS, timeout: 3000, trust_file: None },
        mcp: Mcp { file: |home| folder(home).join("settings.json"), table: "mcpServers", entry: mcp_entry },
        next_step: "Start a new Gemini CLI session, and follow it with `turnline list --watch`.",
    },
    // No payload has it, so turns are numbered.
    turn_member: "prompt_id",
    project_variable: Some("GEMINI_PROJECT_DIR"),
    read,
    own_paths: &["/.gemini/tmp/", "/.gemini/GEMINI.md"],
    print_notes: host::additional_context,
    transcript: Some(Transcript { files: |transcript, _| vec![transcript.into()], read_line }),
    status_file: None,
};

const EVENTS: &[Subscription] = &[
    Subscription::to("SessionStart"),
    Subscription::to("BeforeAgent"),
    Subscription::to("BeforeTool"),
    Subscription::to("Notification"),
    Subscription::to("AfterTool"),
    Subscription::to("AfterAgent"),
    // With the trigger `auto` it fires before every call of the model, whether or not anything is compressed.
    Subscription { event: "PreCompress", matcher: Some("manual") },
    Subscription::to("SessionEnd"),
];
const SHELL_TOOL: &str = "run_shell_command";
const NO_ANSWER: &str = "[no response text]";

fn folder(home: &Path) -> PathBuf {
    host::folder_from("GEMINI_CLI_HOME", home.into()).join(".gemini")
}

/// Gemini CLI keeps variables with `TOKEN` in their name from a server, unless its entry names them.
fn mcp_entry(command_line: &[String]) -> serde_json::Value {
    let mut entry = host::command_and_args(command_line);
    entry["env"] = serde_json::json!({"TURNLINE_TOKEN": "$TURNLINE_TOKEN"});
    entry
}

fn read(name: &str, payload: &Json) -> Vec<HookEvent> {
    let input = payload.get("tool_input");
    let event = match name {
        // After a clear, Gemini CLI runs the hook and drops its output.
        "SessionStart" if payload.get("source").word() == "clear" => HookEvent::Forgets,
        "SessionStart" if payload.get("source").word() != "resume" => HookEvent::WantsNotes,
        "PreCompress" if payload.get("trigger").word() == "manual" => HookEvent::Forgets,
        "BeforeAgent" => HookEvent::Prompt { text: payload.get("prompt").text(), author: Author::Person },
        "BeforeTool" => {
            let call = call(payload);
            let wait = match call.name.as_str() {
                "ask_user" => Some(reading::question(&input)),
                "exit_plan_mode" => Some(Wait { kind: WaitKind::Review, text: None }),
                _ => None,
            };
            HookEvent::CallBegins { call, description: input.get("description").text(), wait, implies_refusal: false }
        }
        "Notification" if payload.get("notification_type").word() == "ToolPermission" => permission(payload),
        "AfterTool" => {
            let is_ok = !payload.get("tool_response").get("error").exists();
            HookEvent::CallEnds { call: call(payload), is_ok, ran_ms: None }
        }
        "AfterAgent" => {
            let answer = payload.get("prompt_response").text().filter(|answer| answer.as_str() != NO_ANSWER);
            HookEvent::Stops { answer, background: Background::Nothing }
        }
        "SessionEnd" => HookEvent::SessionEnds,
        _ => return Vec::new(),
    };
    vec![event]
}

/// Calls have no id. A person may change an edit before approving it, so its file alone identifies it.
fn call(payload: &Json) -> Call {
    let input = payload.get("tool_input");
    let paths = Vec::from_iter(input.get("file_path").text());
    match &*payload.get("tool_name").word() {
        SHELL_TOOL => reading::call(payload, CallKind::Shell, &input.get("command").word(), paths),
        "replace" | "write_file" => reading::call(payload, CallKind::Edit, &input.get("file_path").word(), paths),
        _ => reading::call(payload, CallKind::Other, &input.canonical(), paths),
    }
}

/// The notification names no tool, so it is taken to be about the newest call.
fn permission(payload: &Json) -> HookEvent {
    let wait = Wait { kind: WaitKind::Approval, text: payload.get("details").get("title").text() };
    HookEvent::Permission { call: None, wait, is_watched: false }
}

fn read_line(line: &Json, reader: &mut Reader) -> Vec<Finding> {
    let content = line.get("content");
    match &*line.get("type").word() {
        "gemini" => model_message(line, reader),
        "info" if content.word() == "Request cancelled." => {
            vec![Finding::Event(HookEvent::Cancelled { by_refusal: false })]
        }
        "error" if content.word().starts_with("[API Error") => {
            vec![Finding::Event(HookEvent::Fails { error: content.error_message() })]
        }
        _ => Vec::new(),
    }
}

/// A message is written again whenever one of its calls changes.
fn model_message(line: &Json, reader: &mut Reader) -> Vec<Finding> {
    let Some(message_id) = line.get("id").id() else { return Vec::new() };
    let counts = line.get("tokens");
    let total = Usage {
        key: digest(&[&message_id]),
        model: line.get("model").text(),
        input_tokens: reading::tokens(&counts.get("input")),
        output_tokens: reading::tokens(&counts.get("output")).saturating_add(reading::tokens(&counts.get("thoughts"))),
        cached_tokens: reading::tokens(&counts.get("cached")),
        cost_nano_usd: None,
    };
    let mut findings = Vec::new();
    if let Some(usage) = reading::growth(total, &mut reader.counted) {
        findings.push(Finding::Event(HookEvent::Usage(usage)));
    }
    match line.get("content").text() {
        Some(text) if line.get("toolCalls").first().get("status").word() == "scheduled" => {
            findings.push(Finding::Event(HookEvent::Narration { text }));
        }
        Some(text) if !line.get("toolCalls").exists() => findings.push(Finding::Answer(text)),
        _ => {}
    }
    findings
}
