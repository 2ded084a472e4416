//! Codex: its hooks, and the transcript that has what they lack: narration, failures and how long a command ran.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::hook::{Agent, Author, Background, Call, CallKind, HookEvent, HostId, Usage, Wait, WaitKind};
use super::host::{self, Finding, Host, Mcp, Method, Reader, Setup, Subscription, Transcript};
use super::json::Json;
use super::reading;
use crate::base::digest::digest;
use crate::base::redacted::Redacted;

pub const HOST: Host = Host {
    name: "codex",
    title: "Codex",
    resume: "codex resume",
    setup: Setup {
        folder,
        file: "hooks.json",
        allows_comments: false,
        // Codex allows its `Interrupt` and `SessionEnd` hooks no more than 3 s.
        method: Method::Hooks { events: EVENTS, timeout: 3, trust_file: Some("config.toml") },
        mcp: Mcp { file: |home| folder(home).join("config.toml"), table: "mcp_servers", entry: mcp_entry },
        next_step: "Trust the hooks under /hooks in Codex; until then they do not run.",
    },
    turn_member: "turn_id",
    project_variable: None,
    read,
    own_paths: &["/.codex/memories/"],
    print_notes: host::additional_context,
    transcript: Some(Transcript { files: transcript_files, read_line }),
    status_file: None,
};

const EVENTS: &[Subscription] = &[
    Subscription::to("SessionStart"),
    Subscription::to("UserPromptSubmit"),
    Subscription::to("PostModelRequest"),
    Subscription::to("PreToolUse"),
    Subscription::to("PermissionRequest"),
    Subscription::to("PostToolUse"),
    Subscription::to("SubagentStart"),
    Subscription::to("SubagentStop"),
    Subscription::to("Stop"),
    Subscription::to("Interrupt"),
    Subscription::to("SessionEnd"),
];
const ASK_TOOL: &str = "request_user_input";
const ASK_AND_GO_ON_TOOL: &str = "request_user_input_async";
/// What Codex asks on the screen after a turn that proposed a plan.
const PLAN_QUESTION: &str = "Implement this plan?";

fn folder(home: &Path) -> PathBuf {
    host::folder_from("CODEX_HOME", home.join(".codex"))
}

/// Codex hands a server only the variables that its entry names.
fn mcp_entry(command_line: &[String]) -> serde_json::Value {
    let mut entry = host::command_and_args(command_line);
    entry["env_vars"] = json!(["TURNLINE_TOKEN"]);
    entry
}

fn read(name: &str, payload: &Json) -> Vec<HookEvent> {
    let input = payload.get("tool_input");
    let event = match name {
        "SessionStart" if payload.get("source").word() != "resume" => HookEvent::WantsNotes,
        "UserPromptSubmit" => HookEvent::Prompt { text: payload.get("prompt").text(), author: Author::Person },
        "PostModelRequest" => return Vec::from_iter(model_request(payload)),
        "PreToolUse" => return call_begins(payload),
        "PermissionRequest" => {
            let call = call(payload);
            // The description is already a question, such as "Run the migration?".
            let wait = match input.get("description").text() {
                Some(text) => Wait { kind: WaitKind::Approval, text: Some(text) },
                None => reading::approval(&call, None),
            };
            HookEvent::Permission { call: Some(call), wait, is_watched: false }
        }
        "PostToolUse" => HookEvent::CallEnds { call: call(payload), is_ok: true, ran_ms: None },
        "SubagentStart" => HookEvent::AgentStarts,
        "SubagentStop" => HookEvent::AgentStops { answer: payload.get("last_assistant_message").text() },
        "Stop" => {
            HookEvent::Stops { answer: payload.get("last_assistant_message").text(), background: Background::Counted }
        }
        "Interrupt" => HookEvent::Cancelled { by_refusal: false },
        "SessionEnd" => HookEvent::SessionEnds,
        _ => return Vec::new(),
    };
    vec![event]
}

fn call_begins(payload: &Json) -> Vec<HookEvent> {
    let input = payload.get("tool_input");
    let call = call(payload);
    let wait = (call.name.as_str() == ASK_TOOL).then(|| reading::question(&input));
    let asks_and_goes_on = call.name.as_str() == ASK_AND_GO_ON_TOOL;
    let description = input.get("description").text();
    let mut events = vec![HookEvent::CallBegins { call, description, wait, implies_refusal: true }];
    if asks_and_goes_on && let Some(text) = input.get("questions").first().get("title").text() {
        events.push(HookEvent::Asks { text });
    }
    events
}

/// A permission request may add a description to the input, so only the command identifies a call.
fn call(payload: &Json) -> Call {
    let input = payload.get("tool_input");
    let command = input.get("command");
    let identity = if command.exists() { command.content() } else { input.canonical() };
    match &*payload.get("tool_name").word() {
        "apply_patch" => reading::call(payload, CallKind::Edit, &identity, reading::patched_paths(&command)),
        "Bash" => reading::call(payload, CallKind::Shell, &identity, Vec::new()),
        _ => reading::call(payload, CallKind::Other, &identity, Vec::new()),
    }
}

fn model_request(payload: &Json) -> Option<HookEvent> {
    if payload.get("status").word() == "failed" {
        return Some(HookEvent::ModelFails { error: payload.get("error").error_message() });
    }
    let counts = Some(payload.get("token_usage")).filter(Json::exists)?;
    Some(HookEvent::Usage(Usage {
        key: digest(&[&payload.get("request_id").id()?, &payload.get("attempt_number").word()]),
        model: payload.get("model").text(),
        input_tokens: reading::tokens(&counts.get("input_tokens")),
        output_tokens: reading::tokens(&counts.get("output_tokens")),
        cached_tokens: reading::tokens(&counts.get("cached_input_tokens")),
        cost_nano_usd: None,
    }))
}

/// A subagent's hooks name its own transcript. The titles of all sessions are in one index beside the transcripts.
fn transcript_files(transcript: &Path, agent: Option<&Agent>) -> Vec<PathBuf> {
    let mut files = vec![transcript.to_owned()];
    let sessions = transcript.ancestors().find(|folder| folder.ends_with("sessions"));
    if agent.is_none() {
        files.extend(sessions.map(|sessions| sessions.with_file_name("session_index.jsonl")));
    }
    files
}

fn read_line(line: &Json, reader: &mut Reader) -> Vec<Finding> {
    if let Some(text) = line.get("thread_name").text() {
        let is_ours = line.get("id").id() == reader.session_id;
        return Vec::from_iter(is_ours.then_some(Finding::Event(HookEvent::Title { text })));
    }
    let record = line.get("payload");
    let kind = record.get("type").word();
    if reader.agent.is_none() && line.get("type").word() == "event_msg" {
        reader.turn_id = record.get("turn_id").id().or(reader.turn_id.take());
    }
    let event = match &*kind {
        "item_completed" => return completed_item(&record.get("item")),
        "custom_tool_call_output" => script_output(&record.get("output")),
        "function_call_output" => command_output(&record),
        // A subagent that fails or is stopped fires no hook.
        "task_complete" | "turn_aborted" if reader.agent.is_some() => {
            Some(HookEvent::AgentStops { answer: record.get("last_agent_message").text() })
        }
        "task_complete" if record.get("error").exists() => {
            Some(HookEvent::Fails { error: record.get("error").get("message").error_message() })
        }
        _ => None,
    };
    Vec::from_iter(event.map(Finding::Event))
}

fn completed_item(item: &Json) -> Vec<Finding> {
    match &*item.get("type").word() {
        "AgentMessage" if item.get("phase").word() == "commentary" => {
            let text = item.get("content").first().get("text").text();
            Vec::from_iter(text.map(|text| Finding::Event(HookEvent::Narration { text })))
        }
        // Models of other providers mark no phase, so only the call that follows makes their text narration.
        "AgentMessage" if !item.get("phase").exists() => {
            let delta = item.get("content").first().get("text").text().unwrap_or_default();
            let text = HookEvent::Text { message_id: item.get("id").id(), index: Some(0), delta, is_last: true };
            vec![Finding::Event(text)]
        }
        "Plan" => {
            let mut findings = Vec::from_iter(item.get("text").text().map(Finding::Answer));
            findings.push(Finding::Event(HookEvent::Asks { text: Redacted::trusted(PLAN_QUESTION) }));
            findings
        }
        "CommandExecution" => {
            let duration = item.get("duration");
            let (Some(call_id), Some(seconds)) = (item.get("id").id(), duration.get("secs").number()) else {
                return Vec::new();
            };
            let seconds = seconds + duration.get("nanos").number().unwrap_or(0.0) / 1e9;
            vec![Finding::Event(granted(Some(call_id), seconds))]
        }
        _ => Vec::new(),
    }
}

/// A command that runs on after its call has returned fires no hook, but its output says how long it has run. The
/// output of a script does not name its calls; one that has completed has no approval open.
fn script_output(output: &Json) -> Option<HookEvent> {
    let parts = output.items();
    if !parts.first()?.get("text").word().starts_with("Script completed") {
        return None;
    }
    let seconds = |part: &Json| Json::plain(&part.get("text").word()).get("wall_time_seconds").number();
    Some(granted(None, parts.iter().rev().find_map(seconds)?))
}

/// The same for a model that calls its tools directly. Only the header is read, since the rest is the command's.
fn command_output(record: &Json) -> Option<HookEvent> {
    let output = record.get("output").word();
    let mut header = output.lines().take_while(|line| !line.starts_with("Output:"));
    let seconds = header.find_map(|line| line.strip_prefix("Wall time: ")?.strip_suffix(" seconds"))?;
    Some(granted(Some(record.get("call_id").id()?), Json::plain(seconds).number()?))
}

fn granted(call_id: Option<HostId>, ran_seconds: f64) -> HookEvent {
    HookEvent::Granted { call_id, ran_ms: (ran_seconds * 1000.0) as i64 }
}
