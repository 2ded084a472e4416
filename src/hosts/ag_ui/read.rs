//! Reads the nested parts of AG-UI events. A part in a shape that is not known here counts as absent.

use serde_json::Value;

use super::step::{CallId, CallResult, Decision, Input, Interrupt, Outcome, Said, Success};
use crate::base::digest::digest;
use crate::base::id::MessageId;
use crate::base::redacted::Redacted;
use crate::base::text;
use crate::base::time::Instant;
use crate::domain::event::{Usage, Wait, WaitKind};
use crate::domain::turn::files::{self, PATH_CHARS_MAX};
use crate::wire::input::fields::{Fields, Reading};
use crate::wire::input::limits::{ERROR_CHARS_MAX, WAIT_CHARS_MAX, kept_reply};
use crate::wire::input::{json, time};

/// Interrupts, pending calls and models of one run, and decisions and results in its input.
pub const LIST_MAX: usize = 256;
/// A count of tokens beyond it is a mistake, and would let the totals overflow.
const TOKENS_MAX: f64 = 1e12;
/// Pydantic AI's note on a result is short. Any other value there is real ciphertext, and not worth parsing.
const NOTE_CHARS_MAX: usize = 4096;
const FAILED_OUTCOMES: [&str; 4] = ["denied", "retried", "interrupted", "failed"];

/// One message of an input or a snapshot.
enum Entry {
    User(Option<Said>),
    /// The text is left out when the message also calls tools.
    Assistant(Option<Said>),
    Tool(Option<CallResult>),
    Other,
}

/// What a list of messages says about the turn at its end.
#[derive(Default)]
pub struct History {
    pub prompt: Option<Said>,
    /// The last message, if it is the main agent's and calls no tool.
    pub answer: Option<Said>,
    /// Those since the prompt.
    pub results: Vec<CallResult>,
    /// Those since the agent last spoke, which only the client can have added.
    client_results: Vec<CallResult>,
    ends_on_result: bool,
}

pub fn history(fields: &mut Fields) -> History {
    let mut history = History::default();
    for entry in fields.list("messages", entry).unwrap_or_default() {
        history.ends_on_result = matches!(entry, Entry::Tool(_));
        match entry {
            Entry::User(said) => {
                history.prompt = said.or(history.prompt);
                history.answer = None;
                history.results.clear();
            }
            Entry::Assistant(said) => {
                history.answer = said;
                history.client_results.clear();
            }
            Entry::Tool(result) => {
                history.answer = None;
                history.results.extend(result.clone());
                history.client_results.extend(result);
            }
            Entry::Other => {}
        }
    }
    history.results.drain(..history.results.len().saturating_sub(LIST_MAX));
    history.client_results.truncate(LIST_MAX);
    history
}

fn entry(message: &mut Fields) -> Entry {
    let role = message.word("role").unwrap_or_default().to_lowercase();
    let is_of_subagent = message.raw("subagentRunId").is_some();
    match role.as_str() {
        "tool" => {
            let ok = message.raw("error").is_none_or(|error| error.get() == r#""""#);
            Entry::Tool(message.id("toolCallId").map(|call_id| CallResult { call_id, ok }))
        }
        _ if is_of_subagent => Entry::Other,
        "user" => Entry::User(said(message)),
        "assistant" => {
            let calls = message.raw("toolCalls").and_then(json::items).unwrap_or_default();
            Entry::Assistant(if calls.is_empty() { said(message) } else { None })
        }
        _ => Entry::Other,
    }
}

fn said(message: &mut Fields) -> Option<Said> {
    let text = message.content("content")?;
    let id = message.id("id").unwrap_or_else(|| MessageId::trusted(format!("{:016x}", digest(&[&text]))));
    Some(Said { id, text })
}

pub fn input(fields: &mut Fields) -> Input {
    let history = history(fields);
    let mut decisions = fields.list("resume", decision).unwrap_or_default();
    let command = fields.object("forwardedProps", |props| props.object("command", older_decision));
    decisions.extend(command.flatten().flatten());
    decisions.truncate(LIST_MAX);
    let continues = !decisions.is_empty() || history.ends_on_result;
    Input { prompt: history.prompt, continues, decisions, results: history.client_results }
}

fn decision(resume: &mut Fields) -> Decision {
    let is_cancelled = resume.word("status").is_some_and(|status| is_cancelled(&status));
    let edited_path = resume.object("payload", |payload| payload.object("editedArgs", path));
    Decision {
        interrupt_id: resume.id("interruptId"),
        is_refusal: is_cancelled || declines(resume, "payload"),
        edited_path: edited_path.flatten().flatten(),
    }
}

/// LangGraph's answer to its older form of an interrupt.
fn older_decision(command: &mut Fields) -> Option<Decision> {
    command.raw("resume")?;
    Some(Decision { interrupt_id: None, is_refusal: declines(command, "resume"), edited_path: None })
}

/// Whether the field is `false` or `{"approved": false}`.
fn declines(fields: &mut Fields, name: &str) -> bool {
    let is_false = fields.raw(name).is_some_and(|value| value.get() == "false");
    is_false || fields.object(name, |answer| answer.flag("approved")) == Some(Some(false))
}

fn is_cancelled(word: &str) -> bool {
    word.eq_ignore_ascii_case("cancelled") || word.eq_ignore_ascii_case("canceled")
}

/// The file that a call's arguments name.
pub fn path(arguments: &mut Fields) -> Option<String> {
    let path = ["path", "file_path", "filePath"].into_iter().find_map(|name| arguments.text(name))?;
    Some(files::clean(&path.clip(PATH_CHARS_MAX)))
}

/// A field as one line, short enough for a wait or a headline.
pub fn line(fields: &mut Fields, name: &str) -> Option<Redacted> {
    let sent = fields.word(name)?;
    fields.reading().line(&sent, WAIT_CHARS_MAX)
}

/// A JSON object that was sent inside a string.
pub fn embedded<'a>(json: &'a str, reading: Reading<'a>) -> Option<Fields<'a>> {
    Fields::of(serde_json::from_str(json).ok()?, reading)
}

/// The outcome of a `RUN_FINISHED`.
pub fn finish(event: &mut Fields, last_words: Option<Redacted>) -> Outcome {
    let result = event.content("result").as_ref().map(kept_reply);
    let success = Success { last_words, result, pending: Vec::new() };
    let outcome = event.object("outcome", |outcome| {
        let kind = outcome.word("type").unwrap_or_default();
        if is_cancelled(&kind) {
            return Outcome::Cancelled;
        }
        if kind.eq_ignore_ascii_case("interrupt") {
            return Outcome::Interrupted(outcome.list("interrupts", interrupt).unwrap_or_default());
        }
        let ids = outcome.raw("pendingToolCallIds").and_then(json::items).unwrap_or_default();
        let pending = ids.into_iter().filter_map(|id| CallId::checked(json::scalar(id)?)).take(LIST_MAX).collect();
        Outcome::Success(Success { pending, ..success.clone() })
    });
    outcome.unwrap_or(Outcome::Success(success))
}

/// The outcome of a `RUN_ERROR`. The protocol has no list of codes, so an abort goes by any of its usual spellings.
pub fn error(event: &mut Fields) -> Outcome {
    const ABORTS: [&str; 5] = ["abort", "aborted", "aborterror", "cancelled", "canceled"];
    let code = event.word("code").unwrap_or_default().to_lowercase();
    // A broken connection is an abort in name only, since nobody chose it.
    let is_chosen = !code.contains("conn");
    if is_chosen && code.split(['_', '-', '.', ' ']).any(|word| ABORTS.contains(&word)) {
        return Outcome::Cancelled;
    }
    Outcome::Failed(event.text("message").map(|message| message.clip(ERROR_CHARS_MAX)))
}

fn interrupt(fields: &mut Fields) -> Interrupt {
    let is_approval = matches!(fields.word("reason").as_deref(), Some("tool_call" | "confirmation"));
    let message = fields.text("message").map(|message| without_arguments(&message));
    let wait = Wait {
        kind: if is_approval { WaitKind::Approval } else { WaitKind::Question },
        id: fields.id("id"),
        text: message.and_then(|message| fields.reading().line(&message, WAIT_CHARS_MAX)),
        // Unlike an event's time, this may lie any distance ahead.
        expires_at: fields.word("expiresAt").and_then(|text| time::parse(&text, Instant::NEVER).ok()),
        ..Wait::default()
    };
    Interrupt { wait, call_id: fields.id("toolCallId"), is_of_child_run: false }
}

/// Pydantic AI asks `Approve write_file({…})?` with the whole input, which is never stored.
fn without_arguments(message: &str) -> String {
    match (message.find("({"), message.rfind("})")) {
        (Some(start), Some(end)) if start < end => [&message[..start], &message[end + 2..]].concat(),
        _ => message.to_owned(),
    }
}

/// The value of an `on_interrupt` is an object, an object inside a string, or plain text.
pub fn older_interrupt_text(event: &mut Fields) -> Option<Redacted> {
    fn message(value: &mut Fields) -> Option<Redacted> {
        line(value, "message").or_else(|| line(value, "question"))
    }
    let Some(text) = event.word("value") else {
        return event.object("value", message)?;
    };
    match embedded(&text, event.reading()) {
        Some(mut value) => message(&mut value),
        None => line(event, "value"),
    }
}

/// Results have no error flag, but Pydantic AI follows a bad one with a note, in a `REASONING_ENCRYPTED_VALUE`.
pub fn notes_failure(event: &mut Fields) -> bool {
    let note = event.word("encryptedValue").unwrap_or_default();
    let note: Value = serde_json::from_str(text::head(&note, NOTE_CHARS_MAX)).unwrap_or_default();
    note["pydantic_ai"]["outcome"].as_str().is_some_and(|outcome| FAILED_OUTCOMES.contains(&outcome))
}

pub fn usage(event: &mut Fields) -> Vec<Usage> {
    let entries = event.list("usage", |entry| {
        let mut tokens = |name| entry.number(name, TOKENS_MAX).unwrap_or_default() as i64;
        Usage {
            input_tokens: tokens("inputTokens"),
            output_tokens: tokens("outputTokens"),
            cached_tokens: tokens("cachedInputTokens"),
            cost_nano_usd: None,
            model: entry.name("model"),
        }
    });
    entries.into_iter().flatten().take(LIST_MAX).collect()
}
