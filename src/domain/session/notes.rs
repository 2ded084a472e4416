//! Session summaries: what they are made from, the excerpt that needs no model, and reading the model's version.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::clock::State;
use super::event::Provenance;
use super::listed::{Listed, listed};
use super::text;

/// Of one field.
const NOTE_CHARS_MAX: usize = 2000;
/// Of one quotation in an excerpt.
const QUOTE_CHARS_MAX: usize = 300;
/// How many of the latest requests, replies and outcomes an excerpt quotes.
const QUOTES_MAX: usize = 4;
const HEADLINES_MAX: usize = 10;

listed!(SummaryStatus { Pending = "pending", Ready = "ready", Failed = "failed" });

/// The six fields of a summary. One with nothing to say is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Notes {
    /// What the person asked for.
    #[schema(example = "Find out why the VAT line is missing")]
    pub request: String,
    /// What was looked at.
    pub investigated: String,
    /// What turned out to be true.
    pub learned: String,
    /// What was done.
    pub completed: String,
    /// What is left.
    pub next_steps: String,
    /// Anything else worth knowing.
    pub notes: String,
}

pub const FIELDS: [&str; 6] = ["request", "investigated", "learned", "completed", "next_steps", "notes"];

#[derive(Clone, Debug)]
pub struct Summary {
    pub id: String,
    pub conversation_id: String,
    pub project_id: Option<String>,
    pub status: SummaryStatus,
    pub provenance: Provenance,
    pub error: Option<String>,
    pub notes: Notes,
    pub files: Vec<String>,
    pub created_ms: i64,
}

/// A session's first turn and its latest ones, oldest first.
#[derive(Debug, Default)]
pub struct Material {
    pub turn_count: i64,
    pub turns: Vec<TurnMaterial>,
    pub files: Vec<String>,
}

#[derive(Debug, Default)]
pub struct TurnMaterial {
    pub state: State,
    pub request: Option<String>,
    pub trail: Vec<String>,
    pub reply: Option<String>,
    pub outcome: Option<String>,
    pub error: Option<String>,
}

impl Notes {
    /// In the order of [`FIELDS`].
    pub fn values(&self) -> [&str; 6] {
        [&self.request, &self.investigated, &self.learned, &self.completed, &self.next_steps, &self.notes]
    }

    fn from_values(values: [String; 6]) -> Self {
        let [request, investigated, learned, completed, next_steps, notes] =
            values.map(|value| text::cut(value.trim(), NOTE_CHARS_MAX));
        Self { request, investigated, learned, completed, next_steps, notes }
    }

    /// Quotes the turns, and adds nothing but counts and states.
    pub fn excerpt(material: &Material) -> Self {
        let turns = &material.turns;
        let quote = |text: &Option<String>| text::one_line(text.as_ref()?, QUOTE_CHARS_MAX);
        let mut requests: Vec<_> = turns.iter().filter_map(|turn| quote(&turn.request)).collect();
        let first_request = (!requests.is_empty()).then(|| requests.remove(0));
        let outcomes = latest(turns.iter().filter_map(|turn| turn.outcome.clone()), QUOTES_MAX);
        let replies = turns.iter().filter_map(|turn| turn.reply.as_deref());
        let replies = replies.filter_map(|reply| text::one_line(&text::clean(reply), QUOTE_CHARS_MAX));
        let learned = latest(replies.filter(|reply| !outcomes.contains(reply)), QUOTES_MAX);
        let headlines = latest(turns.iter().flat_map(|turn| turn.trail.clone()), HEADLINES_MAX);

        let completed = match material.files.len() {
            _ if !outcomes.is_empty() => outcomes.join("\n"),
            0 if learned.is_empty() && headlines.is_empty() => "No work was recorded in this session.".into(),
            0 => String::new(),
            1 => "Changed 1 file.".into(),
            count => format!("Changed {count} files."),
        };
        let unfinished = turns.last().filter(|turn| turn.state != State::Finished).map(|turn| {
            let request = quote(&turn.request).map(|request| format!(": {request}")).unwrap_or_default();
            format!("The last turn did not finish ({}){request}", turn.state.as_str())
        });
        let count = (material.turn_count > 1).then(|| format!("{} turns.", material.turn_count));
        let errors = turns.iter().filter_map(|turn| quote(&turn.error)).map(|error| format!("Error: {error}"));
        Self::from_values([
            Vec::from_iter(first_request.into_iter().chain(latest(requests.into_iter(), QUOTES_MAX))).join("\n"),
            headlines.join("\n"),
            learned.join("\n"),
            completed,
            unfinished.unwrap_or_default(),
            Vec::from_iter(count.into_iter().chain(latest(errors, QUOTES_MAX))).join("\n"),
        ])
    }

    /// Reads JSON, bare or inside a fence or prose, or labelled lines. `hide` redacts a value before it is cut.
    pub fn parse(reply: &str, hide: impl Fn(&str) -> String) -> Result<Self, &'static str> {
        let reply = text::after_reasoning(reply);
        let values = from_json(reply).or_else(|| from_labels(reply));
        let values = values.ok_or("the reply holds neither JSON nor labelled lines with the summary's fields")?;
        if values.iter().all(|value| value.trim() == values[0].trim()) {
            return Err("the reply has one value in all six fields");
        }
        Ok(Self::from_values(values.map(|value| hide(&value.replace('\0', "")))))
    }
}

/// The last `count` distinct items, in order.
fn latest(items: impl DoubleEndedIterator<Item = String>, count: usize) -> Vec<String> {
    let mut kept = Vec::new();
    for item in items.rev() {
        if kept.len() < count && !kept.contains(&item) {
            kept.insert(0, item);
        }
    }
    kept
}

fn field_index(label: &str) -> Option<usize> {
    let letters = |text: &str| text.chars().filter(|c| c.is_alphabetic()).collect::<String>().to_lowercase();
    FIELDS.iter().position(|field| letters(field) == letters(label))
}

/// One field alone is more likely a stray word than a summary.
fn collected(values: [Option<String>; 6]) -> Option<[String; 6]> {
    (values.iter().flatten().count() >= 2).then(|| values.map(Option::unwrap_or_default))
}

fn from_json(reply: &str) -> Option<[String; 6]> {
    fn flatten(value: &Value) -> String {
        match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            Value::Array(items) => items.iter().map(flatten).collect::<Vec<_>>().join("\n"),
            other => other.to_string(),
        }
    }
    reply.match_indices('{').take(16).find_map(|(start, _)| {
        let object = serde_json::Deserializer::from_str(&reply[start..]).into_iter::<Value>().next()?.ok()?;
        let mut values: [Option<String>; 6] = Default::default();
        for (index, value) in object.as_object()?.iter().filter_map(|(key, value)| Some((field_index(key)?, value))) {
            values[index] = Some(flatten(value));
        }
        collected(values)
    })
}

fn from_labels(reply: &str) -> Option<[String; 6]> {
    let mut values: [Option<String>; 6] = Default::default();
    let mut current = None;
    for line in reply.lines().filter(|line| !line.trim_start().starts_with("```")) {
        let heading = line.starts_with(['#', '*']).then_some((line, ""));
        // A quoted label is JSON that did not parse, most likely because it was cut off.
        let labelled = line.split_once([':', '：']).or(heading).filter(|(label, _)| !label.contains('"'));
        match (labelled.and_then(|(label, rest)| Some((field_index(label)?, rest))), current) {
            (Some((index, rest)), _) => {
                (current, values[index]) = (Some(index), Some(rest.trim_start_matches(['*', '_']).trim().into()));
            }
            (None, Some(index)) => values[index].get_or_insert_default().extend(["\n", line]),
            (None, None) => {}
        }
    }
    collected(values)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(reply: &str) -> Result<Notes, &'static str> {
        Notes::parse(reply, str::to_owned)
    }

    #[test]
    fn json_and_labels_read_alike() {
        let wanted = Notes { request: "Fix it".into(), next_steps: "Test\nShip".into(), ..Notes::default() };
        for reply in [
            r#"Here {it} is: {"summary": {"Request": "Fix it", "nextSteps": ["Test", "Ship"], "notes": null}} Enjoy."#,
            "1. **Request**: Fix it\r\n\r\n- Next Steps: Test\r\nShip",
            "## Request\nFix it\n## Next steps\nTest\nShip",
        ] {
            assert_eq!(parse(reply).as_ref(), Ok(&wanted), "{reply}");
        }
    }

    #[test]
    fn prose_broken_json_and_one_value_everywhere_fail() {
        let same = serde_json::to_string(&Notes::from_values(["Same"; 6].map(String::from))).unwrap();
        for reply in ["Glad to help. Notes: none", "{\n\"request\": \"a\",\n\"learned\": \"b", &same] {
            assert!(parse(reply).is_err(), "{reply}");
        }
    }

    #[test]
    fn a_session_that_did_nothing_says_so() {
        let turn = TurnMaterial { state: State::Interrupted, request: Some("Hello".into()), ..Default::default() };
        let notes = Notes::excerpt(&Material { turn_count: 1, turns: vec![turn], files: vec![] });
        let unfinished = "The last turn did not finish (interrupted): Hello";
        assert_eq!(notes.values(), ["Hello", "", "", "No work was recorded in this session.", unfinished, ""]);
    }

    proptest! {
        #![proptest_config(crate::domain::seeded(500))]

        #[test]
        fn no_reply_panics(reply in "(request|notes|Learned|[{}\\[\\]\":：,#*\n]|</?think>|\\PC){0,60}") {
            prop_assert!(parse(&reply).map_or(true, |notes| notes.values().iter().any(|value| !value.is_empty())));
        }
    }
}
