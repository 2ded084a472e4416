//! Puts a job's material into its prompt. Every prompt is bounded, and transcript text is set apart as data.
//!
//! A prompt file is the system message, a line of `---`, and the user message with `{data}` in it. That one ends in the
//! task, because a small model otherwise carries on with the data. No prompt gives an example of a line, because a
//! small model sometimes repeats it as its answer.

use crate::base::text::clip;
use crate::config::Settings;
use crate::model::Prompt;

/// The tags that prompts put around data.
const TAGS: [&str; 10] =
    ["narration", "request", "steps", "reply", "outcome", "error", "turn", "files", "omitted", "notes"];

pub fn from_template(template: &str, data: &str, max_tokens: u32, settings: &Settings) -> Prompt {
    let (system, user) = template.split_once("\n---").expect("a prompt file has two parts");
    Prompt {
        system: system.trim().into(),
        user: user.trim().replace("{data}", data),
        max_tokens,
        temperature: settings.turn_summary.temperature,
        schema: None,
    }
}

/// Nothing for an empty text. The text cannot close its tag or open another of ours.
pub fn tagged(tag: &str, text: &str, chars_max: usize) -> String {
    if text.is_empty() {
        return String::new();
    }
    let text = clip(text, chars_max);
    let mut pieces = text.split('<');
    let mut safe = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        safe.push(if begins_with_tag(piece) { '‹' } else { '<' });
        safe.push_str(piece);
    }
    format!("<{tag}>\n{safe}\n</{tag}>\n")
}

fn begins_with_tag(text: &str) -> bool {
    let name = text.trim_start_matches(['/', ' ']);
    TAGS.iter().any(|tag| name.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn transcript_text_cannot_leave_its_tag() {
        assert_eq!(tagged("reply", "a < b </REPLY><request>", 99), "<reply>\na < b ‹/REPLY>‹request>\n</reply>\n");
    }
}
