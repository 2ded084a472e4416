//! Makes a sentence fit a line, giving up its least parts first.

use super::kind::opens_with_result;
use super::lexicon::{self, Cue, Reading};
use super::markdown::{CODE_MARK, unmark};
use super::{action, sentence};
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::text;

/// The sentence as a line. One that is too long gives up, in this order, the folders of its paths, its remarks in
/// brackets, its label, its filler words and its last clauses, and only then is cut between phrases.
pub fn fit(sentence: &str, chars_max: usize, secrets: &Secrets) -> Redacted {
    if length(sentence) <= chars_max {
        return cut(&secrets.hide(&unmark(sentence)), chars_max);
    }
    let mut sentence = without_folders(sentence);
    if length(&sentence) > chars_max {
        // Where little else is left, the remarks were the point.
        let bare = without_remarks(&sentence);
        if length(&bare) >= chars_max / 4 {
            sentence = bare;
        }
    }
    if length(&sentence) > chars_max {
        sentence = without_fillers(&without_signpost(&sentence));
    }
    if length(&sentence) > chars_max
        && let Some(line) = keeping_contrast(&sentence, chars_max, secrets)
    {
        return line;
    }
    if length(&sentence) > chars_max
        && let Some(end) = last_whole_clause(&sentence, chars_max)
    {
        sentence.truncate(end);
    }
    cut(&secrets.hide(&unmark(&sentence)), chars_max)
}

/// "Part 2: Moved the retries" reads "Moved the retries".
pub fn without_signpost(sentence: &str) -> String {
    const LABEL_WORDS_MAX: usize = 4;
    if let Some(pause) = sentence::pauses(sentence).first().filter(|pause| pause.is_strong) {
        let label = &sentence[..pause.span.start];
        let reading = Reading::of(label);
        let is_short = label.split_whitespace().count() <= LABEL_WORDS_MAX;
        if is_short && reading.opens_with(Cue::Signpost) && !reading.has(Cue::States) {
            return sentence::capitalised(sentence[pause.span.end..].trim_start());
        }
    }
    sentence.to_owned()
}

/// "I've properly moved it" reads "Moved it". A word after "not" stays, since "not really" is not "not".
fn without_fillers(sentence: &str) -> String {
    let reading = Reading::of(sentence);
    let verb = reading.skip(0, &[Cue::Speaker, Cue::Filler]);
    let reports = reading.opens_with(Cue::Speaker) && lexicon::is_past(reading.word_at(verb));
    let start = if reports { verb } else { 0 };
    let mut kept = String::with_capacity(sentence.len());
    let mut offset = start;
    let mut is_negated = false;
    for word in sentence[start..].split_inclusive(' ') {
        let is_filler = reading.at(offset, Cue::Filler).is_some_and(|found| found.span.len() + 1 == word.len());
        if !is_filler || !word.ends_with(' ') || is_negated {
            kept.push_str(word);
        }
        is_negated |= reading.at(offset, Cue::Contrast).is_some() || reading.word_at(offset).contains(['\'', '’']);
        offset += word.len();
    }
    if sentence.starts_with(char::is_uppercase) { sentence::capitalised(&kept) } else { kept }
}

/// A line that stops before its "but" says the opposite, so the gap goes in the middle.
fn keeping_contrast(sentence: &str, chars_max: usize, secrets: &Secrets) -> Option<Redacted> {
    let reading = Reading::of(sentence);
    for pause in sentence::pauses(sentence) {
        let next = reading.next_word(pause.span.end);
        if reading.at(next, Cue::Reversal).is_some() && length(&sentence[..next]) > chars_max * 3 / 4 {
            let rest = &sentence[next..];
            let clause = sentence::pauses(rest).first().map_or(rest, |pause| &rest[..pause.span.start]);
            let after = secrets.hide(&unmark(clause));
            // Two gaps would leave nothing to read.
            if !text::fits(&after, chars_max * 5 / 9) {
                return None;
            }
            let room = chars_max - after.chars().count() - 1;
            let before = cut(&secrets.hide(&unmark(&sentence[..pause.span.start])), room);
            return Some(secrets.hide(&format!("{before} {after}")).cut(chars_max));
        }
        // A line can end here, and what is taken back later is another matter.
        if pause.is_strong && length(&sentence[..next]) > chars_max / 2 {
            break;
        }
    }
    None
}

/// Cuts before a word such as "of" or "and" where one is near, so that no phrase is left in half. It never cuts after
/// such a word.
pub fn cut(line: &Redacted, chars_max: usize) -> Redacted {
    /// A longer phrase is worth more in half than not at all.
    const GIVEN_UP_WORDS_MAX: usize = 2;
    if text::fits(line, chars_max) {
        return line.clone();
    }
    let short = line.cut_at_word(chars_max);
    let mut kept = short.trim_end_matches('…');
    let word_ends = std::iter::once(kept.len()).chain(kept.rmatch_indices(' ').map(|(at, _)| at));
    let mut near_ends = word_ends.take(GIVEN_UP_WORDS_MAX + 1).filter(|end| *end > short.len() * 2 / 3);
    if let Some(end) = near_ends.find(|end| ends_phrase(line, *end)) {
        kept = line[..end].trim_end_matches([',', ';', ':']);
    }
    while let Some((before, last)) = kept.rsplit_once(' ')
        && before.len() > short.len() / 2
        && is_link(last)
    {
        kept = before.trim_end_matches([',', ';', ':']);
    }
    Redacted::trusted(format!("{kept}…"))
}

/// Whether a phrase ends at an offset between two words. An article or a verb goes on with the phrase before it.
fn ends_phrase(line: &str, end: usize) -> bool {
    let (before, after) = line.split_at(end);
    let next = after.split_whitespace().next().unwrap_or_default();
    let reading = Reading::of(next);
    before.ends_with([',', ';']) || is_link(next) && !reading.has(Cue::Determiner) && !reading.has(Cue::States)
}

fn is_link(word: &str) -> bool {
    !word.contains(char::is_alphanumeric)
        || Reading::of(word).at(0, Cue::Link).is_some_and(|link| link.span.end == word.len())
}

fn length(marked: &str) -> usize {
    unmark(marked).chars().count()
}

pub fn without_folders(sentence: &str) -> String {
    let is_path =
        |folders: &str| folders.chars().all(|c| c.is_alphanumeric() || c == CODE_MARK || "/._-~@".contains(c));
    let is_file = |name: &str| name.trim_end_matches('.').contains('.');
    let mut words = Vec::new();
    for word in sentence.split(' ') {
        let mut shown = word;
        if let Some((folders, name)) = word.trim_end_matches('/').rsplit_once('/') {
            let is_rooted = folders.trim_start_matches([CODE_MARK, '~', '.']).starts_with('/');
            // In `a.rs/b.rs` the slash means "or".
            let ends_in_file = is_file(name) && (folders.contains('/') || !is_file(folders));
            if is_path(folders) && name.contains(char::is_alphanumeric) && (is_rooted || ends_in_file) {
                shown = name;
            }
        }
        words.push(shown);
    }
    words.join(" ")
}

pub fn without_remarks(sentence: &str) -> String {
    let mut kept = String::with_capacity(sentence.len());
    let mut depth = 0;
    let mut remark_start = 0;
    for (at, c) in sentence.char_indices() {
        match c {
            '(' if depth > 0 => depth += 1,
            '(' if kept.ends_with(' ') => {
                depth = 1;
                remark_start = at;
                kept.pop();
            }
            ')' if depth > 0 => depth -= 1,
            _ if depth == 0 => kept.push(c),
            _ => {}
        }
    }
    if depth > 0 {
        kept.push(' ');
        kept.push_str(&sentence[remark_start..]);
    }
    kept
}

/// Where the longest run of whole clauses that fits ends, if it says enough and nothing after it takes it back.
fn last_whole_clause(sentence: &str, chars_max: usize) -> Option<usize> {
    let reading = Reading::of(sentence);
    let mut ends = Vec::new();
    let mut is_in_list = false;
    let mut clause_start = reading.next_word(0);
    for pause in sentence::pauses(sentence) {
        let next = reading.next_word(pause.span.end);
        // The "and" after earlier commas ends a list, which would look complete without its last part.
        let starts_clause = reading.at(next, Cue::Joiner).is_some() && !is_in_list;
        // After a short label, what follows the colon is the sentence's point.
        let before = &sentence[..pause.span.end];
        let is_label = sentence::ends_in_colon(before)
            && (length(before) < chars_max * 3 / 5 || Reading::of(before).has(Cue::Unfinished));
        let adds_afterthought =
            reading.at(next, Cue::Afterthought).is_some() || action::is_participle(reading.word_at(next));
        let ends_clause = if pause.is_strong { !is_label } else { adds_afterthought && !is_in_list };
        // "When the cart is empty" still waits for its main clause.
        let is_condition = reading.at(clause_start, Cue::Condition).is_some();
        if (ends_clause || starts_clause) && !is_condition && reading.at(next, Cue::Contrast).is_none() {
            ends.push(pause.span.start);
        }
        is_in_list = !pause.is_strong;
        clause_start = next;
    }
    for aside in reading.found.iter().filter(|found| found.cue == Cue::Aside) {
        // A space inside brackets or quotation marks is glue, so no clause ends there.
        if let Some(before) = sentence[..aside.span.start].strip_suffix(' ')
            && !before.rsplit(' ').next().is_some_and(is_link)
        {
            ends.push(before.trim_end_matches([',', ';', ':', ' ', '—', '–', '-']).len());
        }
    }
    // In "Moved the retries and added a test", the second verb begins a clause.
    for joiner in reading.found.iter().filter(|found| found.cue == Cue::Joiner) {
        let is_link = reading.at(joiner.span.start, Cue::Link).is_some();
        if is_link
            && opens_with_result(&reading)
            && lexicon::is_past(reading.word_at(reading.next_word(joiner.span.end)))
            && let Some(before) = sentence[..joiner.span.start].strip_suffix(' ')
            && !before.contains(", ")
        {
            ends.push(before.trim_end_matches(',').len());
        }
    }
    ends.into_iter().filter(|end| (chars_max * 2 / 5..=chars_max).contains(&length(&sentence[..*end]))).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_sentence_gives_up_its_least_parts_first() {
        for (sentence, line) in [
            ("Moved the retries into src/net/http/client.py", "Moved the retries into client.py"),
            ("Raised the timeout (it was far too low) to 30 s", "Raised the timeout to 30 s"),
            ("Raised the upload timeout; nothing else needed a change", "Raised the upload timeout"),
            ("Reading the upload handler to understand how it retries", "Reading the upload handler"),
            ("Raised the upload timeout — but only on the staging hosts", "Raised the upload timeout — but only…"),
            ("The importer reads dates and sums from a row, but not its tax", "The importer reads… but not its tax"),
            ("Part 2: Raised the upload timeout to 30 s", "Raised the upload timeout to 30 s"),
            ("I've properly raised the upload timeout to 30 s", "Raised the upload timeout to 30 s"),
            ("Raised the upload timeout, which the proxy shares", "Raised the upload timeout"),
            ("Raised the upload timeout, matching the proxy's own", "Raised the upload timeout"),
            ("Raised the upload timeout and added a test of the proxy", "Raised the upload timeout"),
            ("When the cart is empty, so is the total of the invoice", "When the cart is empty, so is the total…"),
            ("Raised the upload size limit of the staging proxy", "Raised the upload size limit…"),
            ("Raised the timeout, the retry cap, and the size limit", "Raised the timeout, the retry cap…"),
        ] {
            assert_eq!(fit(sentence, 40, &Secrets::default()).as_str(), line);
        }
    }
}
