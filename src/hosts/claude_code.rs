//! Claude Code: its hooks, its transcript, and the file in which each of its processes says what it is doing.

use std::path::{Path, PathBuf};

use super::hook::{Agent, Author, Background, Call, CallKind, HookEvent, Usage, Wait, WaitKind};
use super::host::{
    self, Activity, Finding, Host, Mcp, Method, Reader, Setup, Status, StatusFile, Subscription, Transcript,
};
use super::json::Json;
use super::reading;
use crate::base::digest::digest;
use crate::base::redacted::Redacted;

pub const HOST: Host = Host {
    name: "claude-code",
    title: "Claude Code",
    resume: "claude --resume",
    setup: Setup {
        folder: |home| host::folder_from("CLAUDE_CONFIG_DIR", home.join(".claude")),
        file: "settings.json",
        allows_comments: false,
        method: Method::Hooks { events: EVENTS, timeout: 3, trust_file: None },
        mcp: Mcp {
            file: |home| host::folder_from("CLAUDE_CONFIG_DIR", home.into()).join(".claude.json"),
            table: "mcpServers",
            entry: host::command_and_args,
        },
        next_step: "Start a new Claude Code session, and follow it with `turnline list --watch`.",
    },
    turn_member: "prompt_id",
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    read,
    own_paths: &["/.claude/plans/", "/.claude/projects/", "/.claude/agent-memory"],
    print_notes: host::additional_context,
    transcript: Some(Transcript { files: transcript_files, read_line }),
    status_file: Some(StatusFile { path: status_path, read: read_status }),
};

const EVENTS: &[Subscription] = &[
    // A resumed session still has the notes that it started with.
    Subscription { event: "SessionStart", matcher: Some("startup|clear|compact") },
    Subscription::to("UserPromptSubmit"),
    Subscription::to("MessageDisplay"),
    Subscription::to("PreToolUse"),
    Subscription::to("PermissionRequest"),
    Subscription::to("PostToolUse"),
    Subscription::to("PostToolUseFailure"),
    Subscription::to("PostToolBatch"),
    Subscription::to("Elicitation"),
    Subscription::to("ElicitationResult"),
    Subscription::to("SubagentStart"),
    Subscription::to("Stop"),
    Subscription::to("StopFailure"),
    Subscription::to("Interrupt"),
    Subscription::to("SessionEnd"),
];
const ASK_TOOL: &str = "AskUserQuestion";
const PLAN_TOOL: &str = "ExitPlanMode";
/// A `shell` or `monitor` task may never exit, so only these keep a turn open.
const AWAITED_TASKS: [&str; 2] = ["subagent", "workflow"];

fn read(name: &str, payload: &Json) -> Vec<HookEvent> {
    let input = payload.get("tool_input");
    let elicitation_id = || payload.get("elicitation_id").id().or_else(|| payload.get("mcp_server_name").id());
    let event = match name {
        "SessionStart" if payload.get("source").word() != "resume" => HookEvent::WantsNotes,
        "UserPromptSubmit" => return prompt(payload),
        "MessageDisplay" => HookEvent::Text {
            message_id: payload.get("message_id").id(),
            index: payload.get("index").whole(),
            delta: payload.keep(&payload.get("delta").word()),
            is_last: payload.get("final").is_true() || !payload.get("final").exists(),
        },
        "PreToolUse" => {
            let call = call(payload, &input.canonical());
            let wait = (call.name.as_str() == ASK_TOOL).then(|| reading::question(&input));
            HookEvent::CallBegins { call, description: input.get("description").text(), wait, implies_refusal: false }
        }
        "PermissionRequest" => {
            let call = call(payload, &input.canonical());
            let wait = match call.name.as_str() {
                ASK_TOOL => reading::question(&input),
                PLAN_TOOL => Wait { kind: WaitKind::Review, text: None },
                _ => reading::approval(&call, input.get("description").text()),
            };
            HookEvent::Permission { call: Some(call), wait, is_watched: false }
        }
        "PostToolUse" | "PostToolUseFailure" => HookEvent::CallEnds {
            call: ended_call(payload),
            is_ok: name == "PostToolUse",
            ran_ms: payload.get("duration_ms").whole(),
        },
        "PostToolBatch" => {
            let calls = payload.get("tool_calls").items();
            HookEvent::CallsSettle { call_ids: calls.iter().filter_map(|call| call.get("tool_use_id").id()).collect() }
        }
        "Elicitation" => {
            let wait = Wait { kind: WaitKind::Question, text: payload.get("message").text() };
            HookEvent::WaitOpens { wait_id: elicitation_id(), wait }
        }
        "ElicitationResult" => HookEvent::WaitCloses { wait_id: elicitation_id(), kind: WaitKind::Question },
        "SubagentStart" => HookEvent::AgentStarts,
        "Stop" => {
            let tasks = payload.get("background_tasks").items();
            let works_on = tasks.iter().any(|task| AWAITED_TASKS.contains(&&*task.get("type").word()));
            let background = if works_on { Background::Reported } else { Background::Nothing };
            HookEvent::Stops { answer: payload.get("last_assistant_message").text(), background }
        }
        // The message is the error in words, and `error` is only its class.
        "StopFailure" => HookEvent::Fails {
            error: payload.get("last_assistant_message").error_message().or_else(|| payload.get("error").text()),
        },
        "Interrupt" => HookEvent::Cancelled { by_refusal: payload.get("reason").word() == "permission_denied" },
        "SessionEnd" => HookEvent::SessionEnds,
        _ => return Vec::new(),
    };
    vec![event]
}

fn prompt(payload: &Json) -> Vec<HookEvent> {
    let text = payload.get("prompt").text();
    let notifies = text.as_ref().is_some_and(|text| text.trim_start().starts_with("<task-notification>"));
    let author = if notifies || payload.get("source").word() == "system" { Author::Machine } else { Author::Person };
    let mut events = vec![HookEvent::Prompt { text, author }];
    if let Some(text) = payload.get("session_title").text() {
        events.push(HookEvent::Title { text });
    }
    events
}

fn call(payload: &Json, identity: &str) -> Call {
    let kind = match &*payload.get("tool_name").word() {
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => CallKind::Edit,
        "Bash" | "PowerShell" => CallKind::Shell,
        _ => CallKind::Other,
    };
    let input = payload.get("tool_input");
    let path = input.get("file_path").text().or_else(|| input.get("notebook_path").text());
    reading::call(payload, kind, identity, Vec::from_iter(path))
}

fn ended_call(payload: &Json) -> Call {
    // A result is matched by its id, so its input, which may be a whole file, need not be compared.
    let has_id = payload.get("tool_use_id").exists();
    let mut call = if has_id { call(payload, "") } else { call(payload, &payload.get("tool_input").canonical()) };
    if call.kind == CallKind::Edit {
        let is_staged = payload.get("tool_response").get("staged").is_true();
        if is_staged || call.paths.iter().any(|path| is_in_own_folder(path, payload)) {
            call.kind = CallKind::OwnEdit;
        }
    }
    call
}

/// `CLAUDE_CONFIG_DIR` moves the plans and the memory away from `.claude`, along with the transcripts.
fn is_in_own_folder(path: &str, payload: &Json) -> bool {
    let transcript = payload.get("transcript_path").word();
    let Some(folder) = settings_folder(Path::new(&*transcript)) else { return false };
    ["plans", "projects"].iter().any(|own| Path::new(path).starts_with(folder.join(own)))
}

/// A transcript is `FOLDER/projects/PROJECT/SESSION.jsonl`.
fn settings_folder(transcript: &Path) -> Option<&Path> {
    transcript.ancestors().nth(2).filter(|projects| projects.ends_with("projects"))?.parent()
}

fn transcript_files(transcript: &Path, agent: Option<&Agent>) -> Vec<PathBuf> {
    match agent {
        Some(agent) => vec![transcript.with_extension("").join(format!("subagents/agent-{}.jsonl", &*agent.id))],
        None => vec![transcript.into()],
    }
}

fn read_line(line: &Json, reader: &mut Reader) -> Vec<Finding> {
    let event = match &*line.get("type").word() {
        "user" if reader.agent.is_none() => {
            reader.turn_id = line.get("promptId").id().or(reader.turn_id.take());
            shell_command(line)
        }
        "assistant" => usage(&line.get("message"), reader),
        "cost-state" => cost(line, reader),
        "custom-title" => {
            reader.has_persons_title = true;
            line.get("customTitle").text().map(|text| HookEvent::Title { text })
        }
        "ai-title" if !reader.has_persons_title => line.get("aiTitle").text().map(|text| HookEvent::Title { text }),
        _ => None,
    };
    Vec::from_iter(event.map(Finding::Event))
}

/// A `!` command fires no hook of its own.
fn shell_command(line: &Json) -> Option<HookEvent> {
    let content = line.get("message").get("content").word();
    let command = content.strip_prefix("<bash-input>")?.strip_suffix("</bash-input>")?;
    let text: Redacted = line.keep(&format!("! {}", command.trim()));
    Some(HookEvent::Prompt { text: Some(text), author: Author::Shell })
}

/// Each block of a message is a line with the message's usage so far, so only the growth is reported.
fn usage(message: &Json, reader: &mut Reader) -> Option<HookEvent> {
    let counts = message.get("usage");
    let cached_tokens = reading::tokens(&counts.get("cache_read_input_tokens"));
    let uncached = ["input_tokens", "cache_creation_input_tokens"].map(|name| reading::tokens(&counts.get(name)));
    let total = Usage {
        key: digest(&[&message.get("id").id()?]),
        model: message.get("model").text(),
        input_tokens: uncached.into_iter().fold(cached_tokens, u32::saturating_add),
        output_tokens: reading::tokens(&counts.get("output_tokens")),
        cached_tokens,
        cost_nano_usd: None,
    };
    reading::growth(total, &mut reader.counted).map(HookEvent::Usage)
}

/// The cost is written for the whole session, when the program exits.
fn cost(line: &Json, reader: &mut Reader) -> Option<HookEvent> {
    let total = reading::nano_usd(&line.get("totalCostUSD"))?;
    let added = total.checked_sub(reader.counted_nano_usd).filter(|added| *added > 0)?;
    reader.counted_nano_usd = total;
    let key = digest(&["cost", &total.to_string()]);
    Some(HookEvent::Usage(Usage { key, cost_nano_usd: Some(added), ..Usage::default() }))
}

fn status_path(transcript: &Path, pid: u32) -> Option<PathBuf> {
    Some(settings_folder(transcript)?.join(format!("sessions/{pid}.json")))
}

fn read_status(file: &Json, session_id: &str) -> Option<Status> {
    if file.get("sessionId").word() != session_id {
        return None;
    }
    let activity = match &*file.get("status").word() {
        "busy" => Activity::Busy,
        "waiting" => Activity::Waiting,
        "idle" => Activity::Idle,
        _ => return None,
    };
    Some(Status { activity, since: file.get("statusUpdatedAt").time()? })
}
