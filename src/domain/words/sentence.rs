//! Splits a block into sentences and clauses, and trims the talk around them.

use std::ops::Range;

use super::lexicon::{Cue, Reading, count_words};
use super::markdown::{CODE_MARK, GLUE};
use crate::base::text;

/// No more of a sentence is read. It bounds the work on a text with no full stops, and is several lines' worth.
const SENTENCE_CHARS_MAX: usize = 500;
/// Talk before a sentence's point is short. Looking further would only cost time.
const OPENING_CLAUSES_MAX: usize = 6;
/// A bracket or a quotation mark that does not close this soon is taken to be a stray one.
const ENCLOSED_BYTES_MAX: usize = 300;
const ABBREVIATIONS: [&str; 10] = ["e.g", "i.e", "vs", "cf", "approx", "dr", "mr", "mrs", "ms", "z.b"];
const COLONS: [char; 2] = [':', '：'];

/// The sentences of a block. None ends inside brackets, quotation marks or code, or at the dot of `a.py`.
pub fn split(block: &str) -> Vec<String> {
    let block = glue_enclosed(block);
    let mut sentences = Vec::new();
    let mut start = 0;
    let mut follows_letter = false;
    for (at, c) in block.char_indices() {
        let end = at + c.len_utf8();
        let ends_here = match c {
            '。' | '！' | '？' | '।' | '؟' => !block[end..].starts_with(['”', '」', '）', '！', '？']),
            ' ' | '\n' if !follows_letter => ends_sentence(&block[start..at], &block[end..]),
            _ => false,
        };
        follows_letter = c.is_ascii_alphanumeric();
        if ends_here || end == block.len() {
            let sentence = text::head(block[start..end].trim(), SENTENCE_CHARS_MAX);
            if sentence.contains(char::is_alphanumeric) {
                sentences.push(sentence.to_owned());
            }
            start = end;
        }
    }
    sentences
}

/// A sentence that is too long for a line, as the two that a semicolon joins. The second may be the one that matters.
pub fn halves(sentence: &str) -> Vec<String> {
    const WHOLE_CHARS_MAX: usize = 100;
    match sentence.split_once("; ") {
        Some((first, second)) if !text::fits(sentence, WHOLE_CHARS_MAX) && !first.contains(": ") => {
            vec![format!("{first}."), capitalised(second)]
        }
        _ => vec![sentence.to_owned()],
    }
}

fn ends_sentence(before: &str, after: &str) -> bool {
    let before = before.trim_end_matches(['"', '”', ')', '\'', '’']);
    if !before.ends_with(['.', '!', '?']) || after.starts_with(char::is_lowercase) && !before.ends_with(['!', '?']) {
        return false;
    }
    let word = before.rsplit([' ', '(']).next().unwrap_or_default().trim_end_matches('.');
    let is_code = word.strip_prefix(CODE_MARK).is_some_and(|code| !code.contains(char::is_alphanumeric));
    !is_code && !ABBREVIATIONS.iter().any(|abbreviation| word.eq_ignore_ascii_case(abbreviation))
}

fn glue_enclosed(block: &str) -> String {
    if block.is_ascii() && memchr::memchr2(b'(', b'"', block.as_bytes()).is_none() {
        return block.to_owned();
    }
    let mut glued = String::with_capacity(block.len());
    let mut closes_at = 0;
    for (at, c) in block.char_indices() {
        let closer = match c {
            '(' => Some(')'),
            '“' | '„' => Some('”'),
            '"' if at == 0 || block[..at].ends_with(' ') => Some('"'),
            _ => None,
        };
        if let Some(closer) = closer
            && at >= closes_at
        {
            let inside = at + c.len_utf8();
            let near = &block[inside..block.floor_char_boundary(inside + ENCLOSED_BYTES_MAX)];
            closes_at = near.find(closer).map_or(0, |length| inside + length);
        }
        glued.push(if c == ' ' && at < closes_at { GLUE } else { c });
    }
    glued
}

/// The punctuation between two clauses.
pub struct Pause {
    pub span: Range<usize>,
    /// It is more than a comma, so the clause before it can stand alone.
    pub is_strong: bool,
}

pub fn pauses(sentence: &str) -> Vec<Pause> {
    let mut pauses = Vec::new();
    for (at, c) in sentence.char_indices() {
        let end = at + c.len_utf8();
        let is_pause = match c {
            ',' | ';' | ':' => sentence[end..].starts_with(' '),
            '-' | '–' => sentence[..at].ends_with(' ') && sentence[end..].starts_with(' '),
            '—' => !sentence[end..].starts_with(GLUE),
            '，' | '；' | '：' => true,
            _ => false,
        };
        if is_pause {
            pauses.push(Pause { span: at..end, is_strong: c != ',' && c != '，' });
        }
    }
    pauses
}

pub fn first_clause(sentence: &str) -> &str {
    pauses(sentence).first().map_or(sentence, |pause| &sentence[..pause.span.start])
}

/// Whether a text only says that tests or a build passed, with at most this many other words.
pub fn is_check(reading: &Reading, substance_max: usize) -> bool {
    reading.has(Cue::Checked) && reading.has(Cue::Passed) && count_words(&reading.substance()) <= substance_max
}

/// The sentence without the clauses that open it and say nothing: "Done —", "You're right, and I apologize,".
pub fn without_opening_talk(sentence: &str) -> String {
    let sentence = without_number(sentence.trim_start_matches(is_ornament));
    let mut point = 0;
    let mut clause_start = 0;
    for pause in pauses(sentence).iter().take(OPENING_CLAUSES_MAX) {
        let clause = Reading::of(&sentence[clause_start..pause.span.start]);
        if count_words(&clause.substance()) > 0 || clause.has(Cue::Supposes) {
            break;
        }
        clause_start = pause.span.end;
        let is_joiner = clause.skip(0, &[Cue::Joiner]) == clause.lower.len();
        if is_joiner || is_check(&clause, 0) || clause.has(Cue::Courtesy) || clause.has(Cue::LeadIn) {
            point = clause_start;
        }
    }
    let rest = sentence[point..].trim_start_matches(is_ornament);
    if point == 0 || count_words(rest) < 2 {
        return sentence.to_owned();
    }
    let reading = Reading::of(rest);
    let start = reading.at(0, Cue::Joiner).map_or(0, |joiner| joiner.span.end);
    capitalised(rest[start..].trim_start_matches([' ', ',']))
}

/// The sentence without the clauses that close it and only say that tests passed.
pub fn without_closing_checks(sentence: &str) -> &str {
    for pause in pauses(sentence).iter().take(OPENING_CLAUSES_MAX) {
        let point = sentence[..pause.span.start].trim_end();
        let rest = &sentence[pause.span.end..];
        let checks = if pause.is_strong { first_clause(rest) } else { rest };
        if is_check(&Reading::of(checks), 1)
            && !Reading::of(rest).has(Cue::Contrast)
            && !Reading::of(point).has(Cue::Checked)
            && count_words(point) > 2
        {
            return point;
        }
    }
    sentence
}

/// "Here is a rollback plan for the shop" reads "A rollback plan for the shop", if it names what it hands over.
pub fn without_presenting(sentence: &str) -> String {
    const OPENING_CHARS: usize = 24;
    let start = Reading::of(text::head(sentence, OPENING_CHARS));
    let Some(opening) = start.at(0, Cue::Presents) else { return sentence.to_owned() };
    let reading = Reading::of(sentence);
    let presented = sentence[opening.span.end..].trim_start();
    let names_it = count_words(&reading.substance()) >= 2 && !Reading::of(presented).opens_with(Cue::Detail);
    if names_it { capitalised(presented) } else { sentence.to_owned() }
}

/// The sentence without a number that refers to an earlier list, such as "(12)" or "#3 —".
fn without_number(sentence: &str) -> &str {
    let Some((first, rest)) = sentence.split_once(' ') else { return sentence };
    let rest_after_dash = rest.strip_prefix(['—', '–']);
    let is_number = !first.contains(char::is_alphabetic) && first.contains(char::is_numeric);
    if is_number && (first.ends_with(')') || first.starts_with('#') && rest_after_dash.is_some()) {
        return rest_after_dash.unwrap_or(rest).trim_start_matches(is_ornament);
    }
    sentence
}

/// Spaces, bullets and emoji.
fn is_ornament(c: char) -> bool {
    c.is_whitespace() || matches!(c as u32, 0x2022 | 0x2190..=0x2BFF | 0xFE0F | 0x200D | 0x1F300..=0x1FAFF)
}

/// The text with a capital, unless its first word is a name such as `config.toml` or `iOS`.
pub fn capitalised(text: &str) -> String {
    let word = text.split(char::is_whitespace).next().unwrap_or_default().trim_end_matches([',', ':', '.']);
    let mut chars = text.chars();
    match chars.next() {
        Some(first) if word.chars().all(|c| c.is_lowercase() || "-'’".contains(c)) => {
            first.to_uppercase().chain(chars).collect()
        }
        _ => text.to_owned(),
    }
}

pub fn is_question(sentence: &str) -> bool {
    sentence.trim_end_matches(|c: char| is_ornament(c) || ")\"”!".contains(c)).ends_with(['?', '？', '؟'])
}

pub fn ends_in_colon(sentence: &str) -> bool {
    sentence.trim_end().ends_with(COLONS)
}

/// A sentence that led into a list, made to stand alone: "Created the plan with:" loses its last word too.
pub fn without_colon(sentence: &str) -> &str {
    if !ends_in_colon(sentence) {
        return sentence;
    }
    let sentence = sentence.trim_end().trim_end_matches(COLONS);
    let reading = Reading::of(sentence);
    // In "Fixed that:", the last word is the object.
    if count_words(&reading.substance()) == 0 {
        return sentence;
    }
    let dangling = reading.found.iter().filter(|found| found.cue == Cue::LeadIn && found.span.end == sentence.len());
    let end = dangling.map(|found| found.span.start).filter(|start| *start > 0).min().unwrap_or(sentence.len());
    sentence[..end].trim_end_matches([' ', ',', '，', '—', '-', ':', '：'])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::words::markdown::unmark;

    #[test]
    fn a_sentence_does_not_end_inside_a_name_a_remark_or_a_quotation() {
        let block = "Foo.Bar calls page?id=1, e.g. On load. It says \"Saved. Close it.\" Really (why? No idea). 好。行";
        let sentences: Vec<_> = split(block).iter().map(|sentence| unmark(sentence)).collect();
        let first = "Foo.Bar calls page?id=1, e.g. On load.";
        assert_eq!(sentences, [first, "It says \"Saved. Close it.\"", "Really (why? No idea).", "好。", "行"]);
    }
}
