//! Turns an event as it was sent into one that the fold takes: secrets hidden, texts cut and defaults filled in.
//!
//! Faults are recorded in the [`Fields`], and what is returned is only good if none was.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::fields::{self as sent, Details};
use crate::base::id::{TurnId, WaitId, is_id};
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::domain::event::{
    About, Action, Body, End, Ending, Event, FACTS_MAX, Lease, LeaseKind, Message, Metadata, POSTED_CHARS_MAX,
    Provenance, Round, Tool, TurnEvent, Usage, Wait, WaitKind,
};
use crate::domain::origin::{OTHER_ORIGINS, UNATTENDED_ORIGINS};
use crate::domain::owner::Owner;
use crate::domain::turn::files::{self, PATH_CHARS_MAX};
use crate::domain::words::headline::ToolCall;
use crate::domain::words::model_line::is_lifecycle_string;
use crate::wire::figures::NANO_USD_PER_USD;
use crate::wire::input::fields::{Fields, NAME_CHARS_MAX, Reading};
use crate::wire::input::json;
use crate::wire::input::limits::{
    DESCRIPTION_CHARS_MAX, ERROR_CHARS_MAX, OUTPUT_BYTES_MAX, TTL_SECONDS_MAX, WAIT_CHARS_MAX, kept_reply,
};

/// These two keep one event far from overflowing a total, and a cost exact to its last decimal place.
const TOKENS_MAX: u64 = 1_000_000_000_000;
const COST_USD_MAX: f64 = 1_000_000.0;
const WRITE_TOOLS: [&str; 2] = ["write_file", "replace_in_file"];

pub fn event(mut sent: sent::Event, fields: &mut Fields) -> Event {
    let at = sent.stamp.at.map(|at| at.0);
    if sent.worker.attempt == Some(0) {
        fields.error("attempt", "must be a whole number from 1");
    }
    if matches!(sent.details, Details::UsageRecorded(_)) && sent.stamp.event_id.is_none() {
        fields.error("event_id", "is required, so that usage which is sent twice counts once");
    }
    Event {
        conversation_id: std::mem::take(&mut sent.conversation_id),
        at,
        by_receipt: at.is_none(),
        event_id: sent.stamp.event_id.take(),
        owner: Owner { project_id: sent.about.project_id.take(), user_id: sent.about.user_id.take() },
        backfill: false,
        body: body(sent, at, fields),
    }
}

fn body(sent: sent::Event, at: Option<Instant>, fields: &mut Fields) -> Body {
    let reading = fields.reading();
    let agent = name(sent.worker.agent, reading);
    let is_by_agent = agent.is_some();
    let mut action = match sent.details {
        Details::MessageSaved(saved) => return Body::Message(message(saved, sent.turn_id, fields)),
        Details::ConversationUpdated(edit) => return Body::Update(Box::new(edit.into_update(fields))),
        Details::SessionEnded(_) => return Body::SessionEnded,
        Details::LeaseStarted(start) => {
            Action::Start { lease: first_lease(start.state), about: Box::new(about(sent.about, start.kind, fields)) }
        }
        Details::LeasePaused(sent::Pause { state: Some(sent::PauseState::Queued) }) => Action::Pause(Lease::Queued),
        Details::LeasePaused(_) => Action::Pause(Lease::Paused),
        Details::LeaseResumed => Action::Resume,
        Details::LeaseRenewed => Action::Renew,
        Details::LeaseRecovered(recovery) => Action::Recover(recovery.waits.map(|waits| recovered(waits, reading))),
        Details::LeaseEnded(ended) => Action::End(Box::new(end(ended, sent.about, at, fields))),
        Details::QuestionAsked(open) => Action::Open(wait(WaitKind::Question, open.wait_id, open.text, reading)),
        Details::ApprovalRequested(open) => Action::Open(wait(WaitKind::Approval, open.wait_id, open.text, reading)),
        Details::ReviewRequested(open) => Action::Open(wait(WaitKind::Review, open.wait_id, open.text, reading)),
        Details::QuestionResolved(close) => Action::Resolve { kind: WaitKind::Question, wait_id: close.wait_id },
        Details::ApprovalResolved(close) => Action::Resolve { kind: WaitKind::Approval, wait_id: close.wait_id },
        Details::ReviewResolved(close) => Action::Resolve { kind: WaitKind::Review, wait_id: close.wait_id },
        Details::Round(told) => Action::Round(round(told, agent, reading)),
        Details::ToolFinished(finished) => Action::Tool(tool(finished, fields)),
        Details::TurnMetadata(posted) => Action::Metadata {
            metadata: metadata(posted, agent, fields),
            about: Box::new(about(sent.about, None, fields)),
        },
        Details::UsageRecorded(record) => Action::Usage(usage(record, fields)),
    };
    if is_by_agent && <&str>::from(action.kind()).starts_with("lease.") {
        action = Action::AgentLease(action.kind());
    }
    Body::Turn(TurnEvent { turn_id: sent.turn_id.unwrap_or_default(), attempt: sent.worker.attempt, action })
}

fn text(sent: Option<String>, reading: Reading) -> Option<Redacted> {
    reading.text(&sent?)
}

fn name(sent: Option<String>, reading: Reading) -> Option<Redacted> {
    reading.line(&sent?, NAME_CHARS_MAX)
}

fn path(sent: Option<String>, reading: Reading) -> Option<String> {
    let cleaned = files::clean(&text(sent, reading)?.clip(PATH_CHARS_MAX));
    // Dropping a `./` can put a secret together.
    Some(reading.secrets.hide(&cleaned).into_string())
}

fn required<T: Default>(value: Option<T>, field: &str, fields: &mut Fields) -> T {
    if value.is_none() {
        fields.error(field, "is required");
    }
    value.unwrap_or_default()
}

fn at_most(number: Option<f64>, most: f64, field: &str, fields: &mut Fields) -> Option<f64> {
    let number = number?;
    if !(0.0..=most).contains(&number) {
        fields.error(field, format!("must be a number from 0 to {most}"));
    }
    Some(number)
}

fn first_lease(state: Option<sent::StartState>) -> Lease {
    match state {
        None | Some(sent::StartState::Running) => Lease::Running,
        Some(sent::StartState::Queued) => Lease::Queued,
        Some(sent::StartState::Paused) => Lease::Paused,
    }
}

fn about(sent: sent::About, kind: Option<sent::LeaseKind>, fields: &mut Fields) -> About {
    let reading = fields.reading();
    let origin = name(sent.origin, reading).map(|origin| origin.to_lowercase());
    if let Some(origin) = origin.as_deref()
        && !OTHER_ORIGINS.contains(&origin)
        && !UNATTENDED_ORIGINS.contains(&origin)
    {
        let known = [OTHER_ORIGINS.join(", "), UNATTENDED_ORIGINS.join(", ")].join(", ");
        fields.warn(format!("origin {origin:?} is kept and acts like web; the known ones are {known}"));
    }
    let ttl_seconds = at_most(sent.ttl_seconds, TTL_SECONDS_MAX, "ttl_seconds", fields);
    About {
        kind: match kind {
            None | Some(sent::LeaseKind::Reply) => LeaseKind::Reply,
            Some(sent::LeaseKind::Maintenance) => LeaseKind::Maintenance,
            Some(sent::LeaseKind::Subagent) => LeaseKind::Subagent,
        },
        origin,
        request: text(sent.request, reading),
        task_id: sent.task_id,
        cwd: path(sent.cwd, reading),
        ttl_ms: ttl_seconds.map(|seconds| (seconds * 1000.0).ceil() as i64),
    }
}

fn end(sent: sent::End, described: sent::About, at: Option<Instant>, fields: &mut Fields) -> End {
    let reading = fields.reading();
    let started_at = sent.started_at.map(|started_at| started_at.0);
    if at.is_some() && started_at > at && !fields.has_error("at") {
        fields.error("started_at", "must not be later than at");
    }
    if sent.state.is_none() && sent.error.as_deref().is_some_and(|error| !error.trim().is_empty()) {
        fields.warn("error was given without state, so the turn counts as finished; add state: failed".into());
    }
    End {
        state: match sent.state {
            None | Some(sent::EndState::Finished) => Ending::Finished,
            Some(sent::EndState::Failed) => Ending::Failed,
            Some(sent::EndState::Cancelled) => Ending::Cancelled,
            Some(sent::EndState::Interrupted) => Ending::Interrupted,
        },
        answer: text(sent.answer, reading).as_ref().map(kept_reply),
        short_circuited: sent.short_circuited.unwrap_or(false),
        result: text(sent.result, reading).and_then(|result| own_outcome(&result, "result", fields)),
        error: text(sent.error, reading).map(|error| error.clip(ERROR_CHARS_MAX)),
        started_at,
        exit_code: sent.exit_code,
        output_tail: text(sent.output_tail, reading).map(|output| output_tail(output, fields)),
        needs_attention: sent.needs_attention.unwrap_or(false),
        about: about(described, sent.kind, fields),
    }
}

fn output_tail(output: Redacted, fields: &mut Fields) -> Redacted {
    if output.len() <= OUTPUT_BYTES_MAX {
        return output;
    }
    fields.warn(format!("output_tail was cut to its last {} KiB", OUTPUT_BYTES_MAX >> 10));
    Redacted::trusted(&output[output.ceil_char_boundary(output.len() - OUTPUT_BYTES_MAX)..])
}

fn posted_line(text: &Redacted, field: &str, fields: &mut Fields) -> Option<Redacted> {
    let line = fields.reading().line(text, POSTED_CHARS_MAX)?;
    if line.ends_with('…') && !text.trim_end().ends_with('…') {
        fields.warn(format!("{field} was cut to {POSTED_CHARS_MAX} characters"));
    }
    Some(line)
}

fn own_outcome(text: &Redacted, field: &str, fields: &mut Fields) -> Option<Redacted> {
    let line = posted_line(text, field, fields)?;
    if is_lifecycle_string(&line) {
        fields.warn(format!("{field} {:?} only says that the run ended, so it counts as no line", line.as_str()));
        return None;
    }
    Some(line)
}

fn wait(kind: WaitKind, id: Option<WaitId>, sent_text: Option<String>, reading: Reading) -> Wait {
    Wait { kind, id, text: text(sent_text, reading).map(|text| text.cut(WAIT_CHARS_MAX)), ..Wait::default() }
}

fn recovered(sent: Vec<sent::RecoveredWait>, reading: Reading) -> Vec<Wait> {
    let mut waits = Vec::new();
    for open in sent {
        let kind = match open.kind {
            sent::WaitKind::Question => WaitKind::Question,
            sent::WaitKind::Approval => WaitKind::Approval,
            sent::WaitKind::Review => WaitKind::Review,
        };
        waits.push(wait(kind, open.wait_id, open.text, reading));
    }
    waits
}

fn round(sent: sent::Round, agent: Option<Redacted>, reading: Reading) -> Round {
    let first_gated = sent.tool_calls.iter().flatten().find(|call| call.gated == Some(true));
    let reason = first_gated.and_then(|call| reading.text(call.reason.as_ref()?));
    let convert = |call: sent::ToolCall| ToolCall {
        name: name(call.name, reading).map(Redacted::into_string),
        path: path(call.path, reading),
        description: text(call.description, reading).map(|text| text.cut(DESCRIPTION_CHARS_MAX)),
    };
    let tool_calls = sent.tool_calls.map(|calls| calls.into_iter().map(convert).collect());
    Round { narration: text(sent.narration, reading), agent, reason, tool_calls }
}

fn tool(sent: sent::Tool, fields: &mut Fields) -> Tool {
    let reading = fields.reading();
    let name = required(reading.text(&sent.tool), "tool", fields).into_string();
    let is_write = sent.is_write == Some(true) || WRITE_TOOLS.contains(&name.as_str());
    Tool { wrote: sent.ok.unwrap_or(true) && is_write, path: path(sent.path, reading), name }
}

fn metadata(sent: sent::Metadata, agent: Option<Redacted>, fields: &mut Fields) -> Metadata {
    // With no valid kind, it is not known which other fields are needed.
    if fields.has_error("kind") {
        return Metadata::Outcome(None);
    }
    if sent.kind == sent::MetadataKind::Facts {
        return Metadata::Facts(facts(required(sent.facts, "facts", fields), fields));
    }
    if sent.facts.is_some() {
        fields.warn("facts was ignored, since it needs the kind facts".into());
    }
    let text = required(text(sent.text, fields.reading()), "text", fields);
    if sent.kind == sent::MetadataKind::Outcome {
        if sent.provenance.is_some_and(|provenance| provenance != sent::PostedProvenance::Workflow) {
            fields.warn("a posted outcome always has the provenance workflow".into());
        }
        return Metadata::Outcome(own_outcome(&text, "text", fields));
    }
    let provenance = match sent.provenance {
        None | Some(sent::PostedProvenance::Narration) => Provenance::Narration,
        Some(sent::PostedProvenance::Tool) => Provenance::Tool,
        Some(sent::PostedProvenance::Workflow) => Provenance::Workflow,
        Some(sent::PostedProvenance::Model) => Provenance::Model,
        Some(sent::PostedProvenance::Excerpt) => Provenance::Excerpt,
        Some(sent::PostedProvenance::Wait) => Provenance::Wait,
    };
    let text = posted_line(&text, "text", fields).unwrap_or_default();
    Metadata::Activity { text, provenance, agent, pinned: sent.pinned.unwrap_or(false) }
}

fn facts(sent: BTreeMap<String, Option<u64>>, fields: &mut Fields) -> BTreeMap<String, i64> {
    let mut facts = BTreeMap::new();
    for (name, value) in sent {
        let Some(value) = value else { continue };
        let shown = fields.reading().secrets.hide(&name).cut(NAME_CHARS_MAX);
        if *shown != name || !is_id(&name) || facts.len() == FACTS_MAX {
            let rule = format!("use at most {FACTS_MAX} facts, with names of 1 to {NAME_CHARS_MAX} characters");
            fields.error(&format!("facts.{shown}"), rule);
            break;
        }
        facts.insert(name, value as i64);
    }
    facts
}

fn usage(sent: sent::UsageRecord, fields: &mut Fields) -> Usage {
    let cost_usd = at_most(sent.cost_usd, COST_USD_MAX, "cost_usd", fields);
    Usage {
        input_tokens: tokens(sent.input_tokens, "input_tokens", fields),
        output_tokens: tokens(sent.output_tokens, "output_tokens", fields),
        cached_tokens: tokens(sent.cached_tokens, "cached_tokens", fields),
        cost_nano_usd: cost_usd.map(|cost_usd| (cost_usd * NANO_USD_PER_USD).round() as i64),
        model: name(sent.model, fields.reading()),
    }
}

fn tokens(count: Option<u64>, field: &str, fields: &mut Fields) -> i64 {
    let count = count.unwrap_or(0);
    if count > TOKENS_MAX {
        fields.error(field, format!("must be a whole number from 0 to {TOKENS_MAX}"));
    }
    count as i64
}

fn message(sent: sent::SavedMessage, turn_id: Option<TurnId>, fields: &mut Fields) -> Message {
    let reading = fields.reading();
    let role = required(reading.line(&sent.role, NAME_CHARS_MAX), "role", fields).to_lowercase();
    let streaming = sent.streaming.unwrap_or(false);
    let mut whole_reply = None;
    if role == "assistant" && !streaming {
        let readable = sent.content.as_deref().and_then(json::content_text);
        whole_reply = readable.and_then(|text| reading.text(&text)).as_ref().map(kept_reply);
    }
    Message {
        id: sent.message_id,
        role,
        content: sent.content.map(|content| json::message_body(&content, reading.secrets)).map(Arc::from),
        metadata: sent.metadata.as_deref().map(|metadata| json::safe_value(metadata, reading.secrets).into()),
        streaming,
        turn_id,
        reply: whole_reply,
    }
}
