//! Puts a job's material into its prompt. Every prompt is bounded, and transcript text is set apart as data.
//!
//! A prompt file is the system message, `---`, and the user message. That one ends in a question, because a small
//! model otherwise carries on with the data.

use serde_json::{Map, Value, json};

use crate::config::Settings;
use crate::domain::headline::NARRATION_CHARS_MAX;
use crate::domain::job::JobKind;
use crate::domain::listed::Listed;
use crate::domain::outcome::REPLY_CHARS_MAX;
use crate::domain::session::{FIELDS, Material, TurnMaterial};
use crate::domain::text::clip;
use crate::model::Prompt;

pub const OUTCOME_TRAIL_LINES: usize = 8;
const REQUEST_CHARS_MAX: usize = 2000;
const INSTRUCTION_CHARS_MAX: usize = 4000;
/// Of all turns together. Leaves room for the answer in a 4,096-token window.
const SESSION_CHARS_MAX: usize = 9000;
const TAGS: [&str; 9] = ["narration", "request", "steps", "reply", "outcome", "error", "turn", "files", "omitted"];

/// What a prompt is made from.
pub enum Source {
    Headline { narration: String },
    Outcome { request: String, steps: Vec<String>, reply: String },
    Session(Material),
}

impl Source {
    /// Each step of `shrink` halves the text, for a model whose window is too small.
    pub fn prompt(&self, settings: &Settings, shrink: u32) -> Prompt {
        let turn = &settings.turn_summary;
        let (kind, template, data, max_tokens) = match self {
            Self::Headline { narration } => {
                let data = tagged("narration", narration, NARRATION_CHARS_MAX >> shrink);
                (JobKind::Headline, include_str!("prompts/headline.txt"), data, turn.headline_max_tokens)
            }
            Self::Outcome { request, steps, reply } => {
                let data = tagged("request", request, REQUEST_CHARS_MAX >> shrink)
                    + &tagged("steps", &steps.join("\n"), REQUEST_CHARS_MAX >> shrink)
                    + &tagged("reply", reply, REPLY_CHARS_MAX >> shrink);
                (JobKind::Outcome, include_str!("prompts/outcome.txt"), data, turn.max_tokens)
            }
            Self::Session(material) => {
                let data = session(material, SESSION_CHARS_MAX >> shrink);
                (
                    JobKind::SessionSummary,
                    include_str!("prompts/session_summary.txt"),
                    data,
                    settings.session_summary.max_tokens,
                )
            }
        };
        let (system, user) = template.split_once("---").unwrap_or((template, "{data}"));
        let extra = if kind == JobKind::Outcome { &turn.extra_instruction } else { "" };
        let (system, user) =
            ([system, &clip(extra, INSTRUCTION_CHARS_MAX)].concat(), user.trim().replace("{data}", &data));
        let schema = (kind == JobKind::SessionSummary).then(|| {
            let properties: Map<String, Value> =
                FIELDS.iter().map(|field| ((*field).into(), json!({"type": "string"}))).collect();
            json!({"type": "object", "properties": properties, "required": FIELDS, "additionalProperties": false})
        });
        Prompt { kind, system: system.trim_end().into(), user, max_tokens, temperature: turn.temperature, schema }
    }
}

/// Nothing for an empty text. The text cannot close its tag or open another of ours.
fn tagged(tag: &str, text: &str, chars_max: usize) -> String {
    if text.is_empty() {
        return String::new();
    }
    let text = clip(text, chars_max);
    let mut pieces = text.split('<');
    let mut safe = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let name = piece.trim_start_matches(['/', ' ']);
        let is_ours = TAGS.iter().any(|tag| name.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag)));
        safe.extend([if is_ours { "‹" } else { "<" }, piece]);
    }
    format!("<{tag}>\n{safe}\n</{tag}>\n")
}

/// The first turn, then as many of the latest as fit.
fn session(material: &Material, chars_max: usize) -> String {
    let Some((first, later)) = material.turns.split_first() else { return String::new() };
    let share = (chars_max / material.turns.len().min(6)).min(chars_max / 2);
    let (first, files) = (turn(first, share), tagged("files", &material.files.join("\n"), chars_max / 8));
    let mut room = chars_max.saturating_sub(first.chars().count());
    let fits = |text: &String| room.checked_sub(text.chars().count()).map(|left| room = left).is_some();
    let mut latest: Vec<String> = later.iter().rev().map(|later| turn(later, share)).take_while(fits).collect();
    latest.reverse();
    let omitted = match material.turn_count - 1 - latest.len() as i64 {
        ..=0 => String::new(),
        count => format!("<omitted turns=\"{count}\"/>\n"),
    };
    [first, omitted, latest.concat(), files].concat()
}

fn turn(turn: &TurnMaterial, chars_max: usize) -> String {
    let part = |tag, text: &Option<String>, tenths: usize| {
        tagged(tag, text.as_deref().unwrap_or_default(), chars_max * tenths / 10)
    };
    let parts = [
        part("request", &turn.request, 2),
        part("steps", &Some(turn.trail.join("\n")), 2),
        part("reply", &turn.reply, 3),
        part("outcome", &turn.outcome, 1),
        part("error", &turn.error, 1),
    ];
    format!("<turn state=\"{}\">\n{}</turn>\n", turn.state.as_str(), parts.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transcript_text_cannot_leave_its_tag() {
        assert_eq!(tagged("reply", "a < b </REPLY><request>", 99), "<reply>\na < b ‹/REPLY>‹request>\n</reply>\n");
    }

    #[test]
    fn a_long_session_keeps_its_first_request_and_its_latest_work() {
        let turn = |number| TurnMaterial {
            request: Some(format!("Request {number} {}", "é".repeat(50_000))),
            reply: Some(format!("{} reply {number}", "x".repeat(6000))),
            ..TurnMaterial::default()
        };
        let turns = [1].into_iter().chain(977..=1000).map(turn).collect();
        let source = Source::Session(Material { turn_count: 1000, turns, files: vec!["a.py".into(); 500] });
        for (shrink, chars_max) in [(0, 10_500), (2, 3000)] {
            let prompt = source.prompt(&Settings::default(), shrink).user;
            assert!(prompt.chars().count() < chars_max, "{}", prompt.chars().count());
            assert!(["Request 1 ", "reply 1000", "<omitted turns="].iter().all(|part| prompt.contains(part)));
        }
    }
}
