//! Finds what a sentence says its writer is about to do, and words it as work under way.
//!
//! "Good, now let me fix the import and run the tests:" has the joiner "now", the intent "let me" and two verbs, and
//! becomes "Fixing the import and running the tests".

use super::lexicon::{self, Cue, Reading, Words, count_words};
use super::markdown::CODE_MARK;
use super::sentence;

pub struct Action {
    pub text: String,
    /// How many of its words are in no list.
    pub substance: usize,
    /// It names no object, as in "Fixing it".
    pub is_vague: bool,
}

/// The first action that a clause of the sentence opens with.
pub fn find(sentence: &str) -> Option<Action> {
    let text = sentence::without_colon(sentence).trim_end_matches(['.', '。', '!', '…', ' ']);
    if sentence::is_question(text) {
        return None;
    }
    let reading = Reading::of(text);
    let mut starts = vec![0];
    starts.extend(sentence::pauses(text).iter().map(|pause| pause.span.end));
    let line = starts.iter().find_map(|start| announced(text, &reading, *start));
    let line = line.or_else(|| unannounced(&sentence::without_opening_talk(text)))?;

    let reading = Reading::of(&line);
    let object = Reading::of(line.split_once(' ').map_or(line.as_str(), |(_, object)| object));
    let substance = count_words(&object.substance());
    let is_vague = substance == 0 && line.contains(' ') && !reading.has(Cue::Checked);
    Some(Action { text: sentence::capitalised(&line), substance, is_vague })
}

/// An order, such as "Run the tests", as work under way.
pub fn from_order(order: &str) -> Option<String> {
    let order = order.trim_end_matches('.');
    let reading = Reading::of(order);
    let language = lexicon::languages().iter().find(|language| language.is_verb(reading.word_at(0)))?;
    Some(sentence::capitalised(&with_ongoing_verbs(order, language)))
}

/// An action after an intent: "let me check the styles".
fn announced(text: &str, reading: &Reading, clause_start: usize) -> Option<String> {
    let intent = reading.at(reading.skip(clause_start, &[Cue::Joiner]), Cue::Intent)?;
    let verb_start = reading.skip(intent.span.end, &[Cue::Joiner, Cue::Intent]);
    let verb = reading.word_at(verb_start);
    if reading.at(verb_start, Cue::Idle).is_some() || !verb.starts_with(char::is_alphabetic) {
        return None;
    }
    let language = intent.language;
    if is_ongoing(verb, language) {
        return Some(text[verb_start..].to_owned());
    }
    Some(language.ongoing.prefix.clone() + &with_ongoing_verbs(&text[verb_start..], language))
}

/// An action with no intent before it: "Now update the docs", "Reading the parser", "Now the docs".
fn unannounced(text: &str) -> Option<String> {
    let reading = Reading::of(text);
    let start = reading.skip(0, &[Cue::Joiner]);
    let has_joiner = start > reading.next_word(0);
    let word = reading.word_at(start);
    let next = reading.next_word(start + word.len());
    let clause_end = sentence::pauses(&text[start..]).first().map_or(text.len(), |pause| start + pause.span.start);
    let clause = Reading::of(&text[start..clause_end]);
    let states = [Cue::States, Cue::Passed, Cue::Supposes].into_iter().any(|cue| clause.has(cue));

    for language in lexicon::languages() {
        let has_object = reading.at(next, Cue::Determiner).is_some();
        if language.is_verb(word) && (has_object || has_joiner && !states) {
            return Some(with_ongoing_verbs(&text[start..], language));
        }
        if is_ongoing(word, language) && (has_object || !states) {
            return Some(text[start..].to_owned());
        }
    }
    let determiner = reading.at(start, Cue::Determiner)?;
    let template = &determiner.language.ongoing.object_only;
    let names_object = has_joiner && !states && !clause.has(Cue::Result) && !template.is_empty();
    names_object.then(|| template.replace("{object}", &text[start..]))
}

/// Whether a word is the ongoing form of one of the language's listed verbs.
pub fn is_ongoing(word: &str, language: &Words) -> bool {
    let word = word.strip_prefix("re-").unwrap_or(word);
    let is_regular = language.ongoing.endings.iter().any(|[ending, replacement]| {
        word.strip_suffix(replacement).is_some_and(|stem| language.is_verb(&format!("{stem}{ending}")))
    });
    is_regular || language.ongoing.irregular.values().any(|form| form == word)
}

/// Turns the first word into its ongoing form, and with it the verbs that "and" or a comma joins to it.
fn with_ongoing_verbs(text: &str, language: &Words) -> String {
    if language.ongoing.endings.is_empty() {
        return text.to_owned();
    }
    let reading = Reading::of(text);
    let mut line = String::with_capacity(text.len() + 8);
    let mut offset = 0;
    let mut is_joined = false;
    let mut follows_verb = false;
    let mut is_main_clause = true;
    for piece in text.split_inclusive(' ') {
        let word = reading.word_at(offset);
        let word = &word[..word.len().min(piece.len())];
        let next = offset + piece.len();
        // In "the build and test files", "test" is a noun. A verb has an object, or stands in a list of verbs.
        let has_object = reading.at(next, Cue::Determiner).is_some() || text[next..].starts_with(CODE_MARK);
        let is_verb =
            offset == 0 || is_main_clause && is_joined && language.is_verb(word) && (has_object || follows_verb);
        if is_verb {
            line.push_str(&ongoing(word, language));
            line.push_str(&piece[word.len()..]);
        } else {
            line.push_str(piece);
        }
        // After "to see", a later verb belongs to that purpose and keeps its form.
        if !is_verb && !is_joined && language.is_verb(word) && has_object {
            is_main_clause = false;
        }
        let is_joiner = reading.at(offset, Cue::Joiner).is_some();
        is_joined = is_joiner || piece.ends_with(", ");
        follows_verb = is_verb || follows_verb && is_joiner;
        offset = next;
    }
    line
}

fn ongoing(verb: &str, language: &Words) -> String {
    // Only the last part of "re-run" or "double-check" changes.
    let (front, last) = verb.split_at(verb.rfind('-').map_or(0, |hyphen| hyphen + 1));
    if let Some(form) = language.ongoing.irregular.get(last) {
        return format!("{front}{form}");
    }
    for [ending, replacement] in &language.ongoing.endings {
        if let Some(stem) = verb.strip_suffix(ending) {
            return format!("{stem}{replacement}");
        }
    }
    verb.to_owned()
}
