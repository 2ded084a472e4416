//! Takes the one line out of what a model wrote. It removes wrappers, and never checks or changes a claim.

use serde_json::Value;

use super::lexicon::{self, Cue, Reading, count_words};
pub use super::reasoning::after_reasoning;
use super::{action, kind, markdown, sentence, shorten};
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::text::{self, READ_CHARS_MAX};

/// A model that has written so many lines of preamble is not going to give the line.
const LINES_MAX: usize = 20;
/// How many wrappers may lie around one another, as a quotation inside a label inside a tag.
const WRAPPERS_MAX: usize = 6;
const QUOTES: [[char; 2]; 10] = [
    ['"', '"'],
    ['\'', '\''],
    ['“', '”'],
    ['„', '”'],
    ['„', '“'],
    ['‘', '’'],
    ['«', '»'],
    ['»', '«'],
    ['「', '」'],
    ['『', '』'],
];

/// Why a model's reply gave no line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoLine {
    /// It said nothing, said `NONE`, or refused.
    Empty,
    /// It held a secret, so it is withdrawn.
    Secret,
}

pub fn unwrap(reply: &str, chars_max: usize, secrets: &Secrets) -> Result<Redacted, NoLine> {
    if secrets.occur_in(reply) {
        return Err(NoLine::Secret);
    }
    let reply = secrets.redact(reply);
    let answer = text::head(after_reasoning(&reply).trim(), READ_CHARS_MAX);
    let answer = from_json(answer).unwrap_or_else(|| answer.to_owned());
    let line = first_real_line(&answer).ok_or(NoLine::Empty)?;
    let bare = without_subject(&line);
    if secrets.occur_in(&line) || secrets.occur_in(&bare) {
        return Err(NoLine::Secret);
    }
    if is_whole(&bare, "none") || is_whole(&bare, "n/a") || is_refusal(&line) {
        return Err(NoLine::Empty);
    }
    Ok(shortened(&bare, chars_max, secrets))
}

/// A line that is too long keeps its first sentence, if that says enough, and is then shortened as an excerpt is.
fn shortened(line: &str, chars_max: usize, secrets: &Secrets) -> Redacted {
    let line = secrets.hide(line);
    if text::fits(&line, chars_max) {
        return line;
    }
    let sentences = sentence::split(&line);
    match sentences.first() {
        Some(first) if !text::fits(first, chars_max / 3) => {
            let short = shorten::fit(first, chars_max, secrets);
            match first_parts(first, chars_max) {
                Some(parts) if short.ends_with('…') => secrets.hide(&markdown::unmark(parts)),
                _ => short,
            }
        }
        _ => shorten::cut(&line, chars_max),
    }
}

/// As many of the things that a sentence lists as fit. A model has summed up already, so its list was never complete.
fn first_parts(sentence: &str, chars_max: usize) -> Option<&str> {
    let reading = Reading::of(sentence);
    if reading.has(Cue::Contrast) || reading.opens_with(Cue::Condition) {
        return None;
    }
    let commas = sentence::pauses(sentence).into_iter().filter(|pause| !pause.is_strong);
    let parts = commas.map(|comma| &sentence[..comma.span.start]).rfind(|parts| text::fits(parts, chars_max))?;
    (!text::fits(parts, chars_max / 3)).then_some(parts)
}

/// The text in a reply that is a JSON object or list, which may stand in a fence or after a preamble.
fn from_json(answer: &str) -> Option<String> {
    let start = answer.find(['{', '['])?;
    let end = answer.rfind(['}', ']'])? + 1;
    let before = answer[..start].trim_end_matches(' ');
    let stands_alone = before.is_empty() || before.ends_with('\n') || before.ends_with("```json");
    let is_preamble = |line: &str| line.trim().is_empty() || is_delimiter(line) || is_preamble(line);
    if !stands_alone || !before.lines().all(is_preamble) {
        return None;
    }
    let value: Value = serde_json::from_str(answer.get(start..end)?).ok()?;
    let is_all = answer[end..].lines().next().is_none_or(|rest| rest.trim_matches([' ', '`']).is_empty());
    is_all.then(|| text_in(&value).unwrap_or_default().to_owned())
}

/// The field that is named like a line, or else the first text.
fn text_in(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Array(items) => items.iter().find_map(text_in),
        Value::Object(fields) => match fields.iter().find(|(name, _)| is_label(&name.replace('_', " "))) {
            Some((_, labelled)) => text_in(labelled),
            None => fields.values().find_map(text_in),
        },
        _ => None,
    }
}

fn first_real_line(answer: &str) -> Option<String> {
    let lines = answer.lines().filter(|line| !line.trim().is_empty() && !is_delimiter(line));
    let lines: Vec<_> = lines.take(LINES_MAX).map(unwrapped).filter(|line| !line.is_empty()).collect();
    for (index, line) in lines.iter().enumerate() {
        if sentence::ends_in_colon(line) && reports_work(line) {
            return Some(sentence::without_colon(line).to_owned());
        }
        let is_last = index + 1 == lines.len();
        let is_skipped = sentence::ends_in_colon(line) || is_label(line) || !is_last && is_preamble(line);
        if !is_skipped || is_refusal(line) {
            return Some(line.clone());
        }
    }
    None
}

/// "Created the rollback plan with:" leads into a list, and yet says what was done.
fn reports_work(line: &str) -> bool {
    let reading = Reading::of(line);
    kind::opens_with_result(&reading) && !reading.has(Cue::Label) && count_words(&reading.substance()) > 0
}

/// A code fence, or a tag alone on its line.
fn is_delimiter(line: &str) -> bool {
    let line = line.trim();
    let name = line.strip_prefix("```").or_else(|| line.strip_prefix('<')?.strip_suffix('>'));
    name.is_some_and(|name| !name.contains([' ', '`', '<']))
}

/// "Sure!" or "Here is the line you asked for."
fn is_preamble(line: &str) -> bool {
    let reading = Reading::of(line);
    let is_courtesy = reading.has(Cue::Courtesy) && count_words(&reading.substance()) == 0;
    is_courtesy || reading.at(reading.skip(0, &[Cue::Courtesy, Cue::Assent]), Cue::LeadIn).is_some()
}

fn is_label(text: &str) -> bool {
    let reading = Reading::of(text);
    reading.has(Cue::Label) && !reading.without(|cue| cue == Cue::Label).contains(char::is_alphanumeric)
}

fn is_refusal(line: &str) -> bool {
    Reading::of(line).has(Cue::Refusal)
}

fn unwrapped(line: &str) -> String {
    let mut line = markdown::plain(without_quotes(without_tokens(line.trim())));
    for _ in 0..WRAPPERS_MAX {
        let inner = without_label(without_quotes(without_tag(&line)));
        if inner.len() == line.len() {
            break;
        }
        line = inner.to_owned();
    }
    line
}

/// Drops a chat template's special tokens, such as `<|im_end|>`, from both ends.
fn without_tokens(mut line: &str) -> &str {
    while let Some((_, rest)) = line.strip_prefix("<|").and_then(|rest| rest.split_once("|>")) {
        line = rest;
    }
    while let Some((rest, _)) = line.strip_suffix("|>").and_then(|rest| rest.rsplit_once("<|")) {
        line = rest;
    }
    line.trim_end_matches("</s>").trim_end_matches("<end_of_turn>").trim()
}

/// `<answer>…</answer>` around the whole line.
fn without_tag(line: &str) -> &str {
    let inside = line.strip_prefix('<').and_then(|rest| {
        let (name, rest) = rest.split_once('>')?;
        rest.strip_suffix(&format!("</{name}>"))
    });
    inside.map_or(line, str::trim)
}

/// `Outcome: …` and `Here is the line: …`, but not `exporter: fixed…`.
fn without_label(line: &str) -> &str {
    match line.split_once(": ").or_else(|| line.split_once('：')) {
        Some((label, rest)) if !rest.trim().is_empty() && (is_label(label) || is_preamble(label)) => rest.trim(),
        _ => line,
    }
}

fn without_quotes(line: &str) -> &str {
    for [open, close] in QUOTES {
        let Some(quoted) = line.strip_prefix(open) else { continue };
        let Some(inner) = quoted.strip_suffix('.').unwrap_or(quoted).strip_suffix(close) else { continue };
        // In `"a" or "b"` the outer quotes are not a pair. An apostrophe inside a word closes nothing.
        let closes_early =
            inner.split_once(close).is_some_and(|(before, after)| !before.ends_with(' ') && after.starts_with(' '));
        if !(closes_early && inner.contains(&format!(" {open}"))) {
            return inner.trim();
        }
    }
    line
}

/// "The agent removed…" reads "Removed…". In "The agent pool grew" no verb follows, so it stays.
fn without_subject(line: &str) -> String {
    let reading = Reading::of(line);
    let Some(subject) = reading.at(0, Cue::Agent) else { return line.to_owned() };
    let start = reading.next_word(subject.span.end);
    let verb_start = reading.skip(start, &[Cue::Joiner]);
    let word = reading.word_at(verb_start);
    let language = subject.language;
    let is_present =
        ["s", "es"].iter().any(|ending| word.strip_suffix(ending).is_some_and(|verb| language.is_verb(verb)));
    let is_listed = [Cue::Result, Cue::Finding, Cue::States, Cue::Supposes]
        .iter()
        .any(|cue| reading.at(verb_start, *cue).is_some());
    let has_auxiliary =
        reading.lower[..subject.span.end].split(' ').next_back().is_some_and(|last| Reading::of(last).has(Cue::States));
    if has_auxiliary || lexicon::is_past(word) || action::is_ongoing(word, language) || is_present || is_listed {
        sentence::capitalised(&line[start..])
    } else {
        line.to_owned()
    }
}

fn is_whole(line: &str, word: &str) -> bool {
    line.strip_suffix(['.', '。']).unwrap_or(line).eq_ignore_ascii_case(word)
}

/// Whether a handler's line only says that it ran, such as `ok` or `finished in 42 s`.
pub fn is_lifecycle_string(line: &str) -> bool {
    const UNITS: &str = "ms s sec secs second seconds m min mins minute minutes h hr hrs hour hours";
    if ["material change", "done", "ok", "none"].iter().any(|word| is_whole(line, word)) {
        return true;
    }
    let lower = line.to_lowercase();
    let Some(duration) = lower.strip_prefix("finished in ") else { return false };
    let mut units = duration.split(|c: char| c.is_ascii_digit() || " .,:".contains(c)).filter(|unit| !unit.is_empty());
    duration.starts_with(|c: char| c.is_ascii_digit()) && units.all(|unit| UNITS.split(' ').any(|known| known == unit))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(reply: &str) -> Result<String, NoLine> {
        unwrap(reply, 90, &Secrets::default()).map(Redacted::into_string)
    }

    #[test]
    fn a_long_list_of_results_ends_after_a_whole_one_unless_the_rest_takes_it_back() {
        let start = "Merged the two invoice exporters, renamed their settings";
        assert_eq!(line(&format!("{start}, and added tests for rounding of refunds in each")).unwrap().as_str(), start);
        assert!(line(&format!("{start}, and wrote tests for refunds that do not pass so far")).unwrap().ends_with('…'));
    }

    #[test]
    fn wrappers_are_dropped() {
        for reply in [
            "```text\n'Raised the upload limit'\n```",
            "```json\n{\"confidence\": \"high\", \"summary\": \"Raised the upload limit\"}\n```",
            "[\"Raised the upload limit\"]",
            "**Outcome:**\n> “Raised the upload limit”",
            "Title: \"Raised the upload limit\"",
            "Raised the upload limit with:\n- a new setting",
            "Certainly! Here is a short line.\n\nRaised the upload limit\n\nI hope that helps.",
            "Here's the line: Raised the upload limit",
            "<answer>Raised the upload limit</answer>",
            "<reply>\nRaised the upload limit\n</reply>",
            "<reasoning>Past tense.</reasoning>Raised the upload limit<|im_end|>",
            "The agent raised the upload limit",
            "Outcome: The AI assistant has raised the upload limit",
        ] {
            assert_eq!(line(reply).as_deref(), Ok("Raised the upload limit"), "{reply}");
        }
    }

    #[test]
    fn a_line_that_only_looks_wrapped_stays_whole() {
        for reply in [
            "importer: skipped blank rows",
            "Stopped the parser from choking on </think>",
            "The agent pool grew to six workers",
            "\"a\" became \"b\"",
            "Set the default to {\"retries\": 3}",
            "None of the invoices were affected",
            "Could not reach the mail server",
            "[urgent] Restored the backup",
        ] {
            assert_eq!(line(reply).as_deref(), Ok(reply));
        }
    }

    #[test]
    fn a_long_line_loses_its_later_sentences_before_it_is_cut() {
        let first = "Raised the upload limit on the proxy to 20 MB.";
        assert_eq!(line(&format!("{first} This lets people send their scanned invoices again.")).as_deref(), Ok(first));
        assert_eq!(line(&"word ".repeat(30)), Ok(["word"; 18].join(" ") + "…"));
    }

    #[test]
    fn a_refusal_or_nothing_is_no_line() {
        for reply in [
            "I'm sorry, I can't summarise that.",
            "As an AI, I have no access to the reply.",
            "抱歉，我无法完成这个请求。",
            "**None.**",
            "{\"outcome\": null}",
            "Outcome:",
            "<think>unfinished",
        ] {
            assert_eq!(line(reply), Err(NoLine::Empty), "{reply}");
        }
    }

    #[test]
    fn a_line_with_a_registered_secret_is_withdrawn() {
        let secrets = Secrets::new(&["pw_blue_4711".to_owned()], true).unwrap();
        for reply in ["Set pw_blue_4711", r"Set pw\_blue\_4711", r#"{"line": "Set pw\u005fblue_4711"}"#] {
            assert_eq!(unwrap(reply, 90, &secrets), Err(NoLine::Secret), "{reply}");
        }
    }

    #[test]
    fn only_a_whole_line_is_a_lifecycle_string() {
        assert!(["OK.", "Finished in 1m 05s", "finished in 4.2 seconds."].into_iter().all(is_lifecycle_string));
        assert!(!["OK, 3 rows", "Finished in 3 regions", "finished in staging"].into_iter().any(is_lifecycle_string));
    }
}
