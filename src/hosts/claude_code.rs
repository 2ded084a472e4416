//! Reads Claude Code's hook payloads.

use super::hook::{Call, What, canonical_input, file_name, input_text, question, wait_text};
use crate::domain::event::{Ending, WaitKind};
use crate::domain::input::events::{self, ERROR_CHARS_MAX, TITLE_CHARS_MAX};
use crate::domain::input::fields::Fields;
use crate::domain::text;

const ASK_TOOL: &str = "AskUserQuestion";
const PLAN_TOOL: &str = "ExitPlanMode";
const WRITE_TOOLS: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];
/// A `shell` or `monitor` task may never exit, so only these keep a turn open.
const AWAITED_TASKS: [&str; 2] = ["subagent", "workflow"];

pub fn read(name: &str, fields: &mut Fields) -> Option<What> {
    Some(match name {
        "UserPromptSubmit" => {
            let text = fields.text("prompt");
            let notifies = text.as_ref().is_some_and(|text| text.trim_start().starts_with("<task-notification>"));
            let by_machine = notifies || fields.word("source").is_some_and(|source| source == "system");
            let title = fields.text("session_title").and_then(|title| text::one_line(&title, TITLE_CHARS_MAX));
            What::Prompt { text, by_machine, title }
        }
        "MessageDisplay" => What::Text {
            message_id: fields.id("message_id"),
            index: fields.number("index", 1e9).map_or(-1, |index| index as i64),
            delta: fields.verbatim("delta").unwrap_or_default(),
        },
        "PreToolUse" => {
            let call = call(fields);
            let question = (call.name == ASK_TOOL).then(|| question(fields));
            What::ToolBegins { call, narration: input_text(fields, "description"), question }
        }
        "PermissionRequest" => permission(fields),
        "PostToolUse" | "PostToolUseFailure" => tool_ends(fields, name == "PostToolUse"),
        "PostToolBatch" => {
            let ids = fields.list("tool_calls", |call| call.id("tool_use_id")).unwrap_or_default();
            What::BatchEnds(ids.into_iter().flatten().collect())
        }
        "Elicitation" => What::Asked { id: elicitation_id(fields), text: wait_text(fields.text("message")) },
        "ElicitationResult" => What::Answered { id: elicitation_id(fields) },
        "Stop" => {
            let tasks = fields.list("background_tasks", |task| task.word("type")).unwrap_or_default();
            if tasks.iter().flatten().any(|kind| AWAITED_TASKS.contains(&&**kind)) {
                return Some(What::Continues);
            }
            What::Ends { state: Ending::Finished, answer: fields.text("last_assistant_message"), error: None }
        }
        "StopFailure" => {
            let parts: Vec<_> =
                ["error", "last_assistant_message"].iter().filter_map(|name| fields.text(name)).collect();
            What::Ends {
                state: Ending::Failed,
                answer: None,
                error: text::one_line(&parts.join(": "), ERROR_CHARS_MAX),
            }
        }
        _ => return None,
    })
}

fn call(fields: &mut Fields) -> Call {
    let input = canonical_input(fields);
    Call::read(fields, &input)
}

fn path(fields: &mut Fields) -> Option<String> {
    fields.object("tool_input", |input| {
        events::path(input, "file_path").or_else(|| events::path(input, "notebook_path"))
    })?
}

fn elicitation_id(fields: &mut Fields) -> Option<String> {
    fields.id("elicitation_id").or_else(|| fields.id("mcp_server_name"))
}

/// The text names the tool and its stated purpose or file. A command is tool input, which is never stored.
fn permission(fields: &mut Fields) -> What {
    let call = call(fields);
    let (kind, text) = match call.name.as_str() {
        ASK_TOOL => (WaitKind::Question, question(fields)),
        PLAN_TOOL => (WaitKind::Review, None),
        tool => {
            let subject = input_text(fields, "description").or_else(|| Some(file_name(&path(fields)?).into()));
            let subject = subject.map(|subject| format!(": {subject}")).unwrap_or_default();
            (WaitKind::Approval, wait_text(Some(format!("{tool}{subject}"))))
        }
    };
    What::Permission { call, kind, text }
}

fn tool_ends(fields: &mut Fields, ok: bool) -> What {
    // The result is matched by id, so the input, which may be a whole file, need not be read again.
    let call = if fields.id("tool_use_id").is_some() { Call::read(fields, "") } else { call(fields) };
    let writes = WRITE_TOOLS.contains(&call.name.as_str())
        && fields.object("tool_response", |response| response.flag("staged")).flatten() != Some(true);
    let written = Vec::from_iter(writes.then(|| path(fields)));
    What::ToolEnds { call, ok, duration_ms: fields.number("duration_ms", 1e12).unwrap_or(0.0) as i64, written }
}
