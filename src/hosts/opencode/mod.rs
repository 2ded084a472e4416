//! OpenCode. It has plugins in place of hooks, so `plugin.js` runs inside it and writes the payloads that this reads.

use std::path::{Path, PathBuf};

use super::hook::{Author, Background, Call, CallKind, HookEvent, Usage, Wait, WaitKind};
use super::host::{self, Host, Mcp, Method, Setup};
use super::json::Json;
use super::reading;
use crate::base::digest::digest;

pub const HOST: Host = Host {
    name: "opencode",
    title: "OpenCode",
    resume: "opencode --session",
    setup: Setup {
        folder,
        file: "plugins/turnline.js",
        allows_comments: true,
        method: Method::Plugin { source: include_str!("plugin.js") },
        mcp: Mcp {
            file: |home| folder(home).join("opencode.json"),
            table: "mcp",
            entry: |command_line| serde_json::json!({"type": "local", "command": command_line}),
        },
        next_step: "Start OpenCode again, and follow its sessions with `turnline list --watch`.",
    },
    turn_member: "turn_id",
    project_variable: None,
    read,
    own_paths: &["/.opencode/plans/", "/share/opencode/plans/"],
    print_notes: |_, notes| notes.into(),
    transcript: None,
    status_file: None,
};

fn folder(home: &Path) -> PathBuf {
    host::folder_from("XDG_CONFIG_HOME", home.join(".config")).join("opencode")
}

fn read(name: &str, payload: &Json) -> Vec<HookEvent> {
    let text = payload.get("text").text();
    let wait_id = payload.get("wait_id").id();
    let description = payload.get("tool_input").get("description").text();
    let event = match name {
        "notes" => Some(HookEvent::WantsNotes),
        "prompt" => Some(HookEvent::Prompt { text, author: Author::Person }),
        "title" => text.map(|text| HookEvent::Title { text }),
        "narration" => text.map(|text| HookEvent::Narration { text }),
        "tool.before" => {
            Some(HookEvent::CallBegins { call: call(payload), description, wait: None, implies_refusal: false })
        }
        "tool.after" => {
            Some(HookEvent::CallEnds { call: call(payload), is_ok: payload.get("ok").is_true(), ran_ms: None })
        }
        "permission.asked" => {
            Some(HookEvent::WaitOpens { wait_id, wait: reading::approval(&call(payload), description) })
        }
        "permission.replied" => Some(HookEvent::WaitCloses { wait_id, kind: WaitKind::Approval }),
        "question.asked" => Some(HookEvent::WaitOpens { wait_id, wait: Wait { kind: WaitKind::Question, text } }),
        "question.replied" => Some(HookEvent::WaitCloses { wait_id, kind: WaitKind::Question }),
        "usage" => usage(payload),
        "finished" => Some(HookEvent::Stops { answer: text, background: Background::Nothing }),
        "failed" => Some(HookEvent::Fails { error: payload.get("text").error_message() }),
        "cancelled" => Some(HookEvent::Cancelled { by_refusal: false }),
        "closed" => Some(HookEvent::SessionEnds),
        _ => None,
    };
    Vec::from_iter(event)
}

fn call(payload: &Json) -> Call {
    let input = payload.get("tool_input");
    let mut paths = Vec::from_iter(input.get("filePath").text());
    paths.extend(reading::patched_paths(&input.get("patchText")));
    let kind = match &*payload.get("tool_name").word() {
        "write" | "edit" | "multiedit" | "patch" | "apply_patch" => CallKind::Edit,
        "bash" => CallKind::Shell,
        _ => CallKind::Other,
    };
    reading::call(payload, kind, &payload.get("tool_use_id").word(), paths)
}

/// OpenCode counts cached and reasoning tokens apart from the rest, and gives a cost of 0 for a model with no price.
fn usage(payload: &Json) -> Option<HookEvent> {
    let counts = payload.get("tokens");
    let cached_tokens = reading::tokens(&counts.get("cache").get("read"));
    let written_tokens = reading::tokens(&counts.get("cache").get("write"));
    let usage = Usage {
        key: digest(&[&payload.get("message_id").id()?]),
        model: payload.get("model").text(),
        input_tokens: reading::tokens(&counts.get("input"))
            .saturating_add(cached_tokens)
            .saturating_add(written_tokens),
        output_tokens: reading::tokens(&counts.get("output")).saturating_add(reading::tokens(&counts.get("reasoning"))),
        cached_tokens,
        cost_nano_usd: reading::nano_usd(&payload.get("cost")).filter(|cost| *cost > 0),
    };
    (usage.input_tokens > 0 || usage.output_tokens > 0).then_some(HookEvent::Usage(usage))
}
