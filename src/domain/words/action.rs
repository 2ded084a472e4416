//! Finds what a sentence says its writer is about to do, and words it as work under way.
//!
//! "Good, now let me fix the import and run the tests:" has the joiner "now", the intent "let me" and two verbs, and
//! becomes "Fixing the import and running the tests".

use super::lexicon::{self, Cue, Reading, Words, count_words};
use super::markdown::CODE_MARK;
use super::sentence::{self, first_clause};

/// A sentence seldom announces more, and each costs a pass over it.
const ANNOUNCEMENTS_MAX: usize = 3;

pub struct Action {
    pub text: String,
    /// How many of its words are in no list.
    pub substance: usize,
    /// Its object could be anything, as in "Fixing it" or "Reading the file".
    pub is_vague: bool,
    /// It leans on an earlier sentence for its object, as in "Moving it to the top".
    pub leans: bool,
    /// It had no verb, as in "Now the docs", so it may not be an action at all.
    pub is_guessed: bool,
}

/// The first action that a clause of the sentence opens with.
pub fn find(sentence: &str) -> Option<Action> {
    let text = sentence::without_colon(sentence).trim_end_matches(['.', '。', '!', '…', ' ']);
    if sentence::is_question(text) {
        return None;
    }
    let reading = Reading::of(text);
    let pauses = sentence::pauses(text);
    let starts = std::iter::once(0).chain(pauses.iter().map(|pause| pause.span.end));
    let announcements = starts.filter_map(|start| announced(text, &reading, start)).take(ANNOUNCEMENTS_MAX);
    let unannounced_in = |part: &str| if part == text { None } else { unannounced(part, &Reading::of(part)) };
    let stated = most_specific(announcements.collect())
        .or_else(|| unannounced(text, &reading))
        .or_else(|| unannounced_in(&sentence::without_opening_talk(text)))
        .or_else(|| unannounced_in(&text[pauses.iter().rfind(|pause| pause.is_strong)?.span.end..]));
    let is_guessed = stated.is_none();
    let line = stated.or_else(|| object_only(text, &reading))?;

    let whole = Reading::of(&line);
    let object = Reading::of(line.split_once(' ').map_or(line.as_str(), |(_, object)| object));
    let substance = count_words(&object.substance());
    // "Reverting" and "Committing" say what is going on whatever their object, where "Fixing" does not.
    let stands_alone = !whole.opens_with(Cue::Plain);
    let is_vague = substance == 0 && !stands_alone && !object.has(Cue::Checked) && !line.contains(char::is_numeric);
    let has_no_object = !line.contains(' ') && !stands_alone;
    let leans = has_no_object || has_pronoun_object(&whole);
    Some(Action { text: sentence::capitalised(&line), substance, is_vague, leans, is_guessed })
}

/// The first line whose object is no pronoun, or else the first.
fn most_specific(mut lines: Vec<String>) -> Option<String> {
    if lines.len() > 1 {
        lines.sort_by_cached_key(|line| has_pronoun_object(&Reading::of(line)));
    }
    lines.into_iter().next()
}

/// Whether the verb that opens a text has only a pronoun after it, or after its preposition.
pub fn has_pronoun_object(reading: &Reading) -> bool {
    let verb = reading.skip(0, &[Cue::Joiner, Cue::Speaker]);
    let object = reading.next_word(verb + reading.word_at(verb).len());
    let after_link = reading.at(object, Cue::Link).map_or(object, |link| reading.next_word(link.span.end));
    reading.at(object, Cue::Pronoun).is_some() || reading.at(after_link, Cue::Pronoun).is_some()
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
    let language = intent.language;
    let mut verb_start = reading.skip(intent.span.end, &[Cue::Joiner, Cue::Intent]);
    if language.is_adverb(reading.word_at(verb_start)) && reading.at(verb_start, Cue::Idle).is_none() {
        verb_start = reading.next_word(verb_start + reading.word_at(verb_start).len());
    }
    let verb = reading.word_at(verb_start);
    if reading.at(verb_start, Cue::Idle).is_some() || !verb.starts_with(char::is_alphabetic) {
        return None;
    }
    if looks_ongoing(verb, language) {
        return Some(text[verb_start..].to_owned());
    }
    // In "I'm stuck", no verb follows.
    let is_underway = reading.at(intent.span.start, Cue::Underway).is_some_and(|found| found.span == intent.span);
    if is_underway {
        return None;
    }
    Some(language.ongoing.prefix.clone() + &with_ongoing_verbs(&text[verb_start..], language))
}

/// An action with no intent before it: "Now update the docs", "Reading the parser".
fn unannounced(text: &str, reading: &Reading) -> Option<String> {
    let start = reading.skip(0, &[Cue::Joiner]);
    let has_joiner = start > reading.next_word(0);
    let word = reading.word_at(start);
    let next = reading.next_word(start + word.len());
    // In "Step A" or "Plan A", the capital makes a label of what would be an article.
    let is_label = text[next.min(text.len())..].starts_with(char::is_uppercase) && reading.word_at(next).len() == 1;
    let has_object = reading.at(next, Cue::Determiner).is_some() && !is_label;
    let states = || states_something(first_clause(&text[start..]));

    for language in lexicon::languages() {
        if language.is_verb(word) && (has_object || has_joiner && !states()) {
            return Some(with_ongoing_verbs(&text[start..], language));
        }
        if is_ongoing(word, language) && (has_object || !states()) && !leads_to_statement(&text[start..]) {
            return Some(text[start..].to_owned());
        }
    }
    // Between "now" and "the", a word that no list holds can only be a verb.
    let language = reading.at(reading.next_word(0), Cue::Sequence)?.language;
    let is_unlisted = word.chars().all(char::is_alphabetic) && count_words(&Reading::of(word).substance()) == 1;
    let is_order = has_object
        && is_unlisted
        && !looks_ongoing(word, language)
        && !states()
        && !lexicon::is_past(word)
        && !language.is_adverb(word);
    is_order.then(|| with_ongoing_verbs(&text[start..], language))
}

/// An action with no verb: "Now the docs".
fn object_only(text: &str, reading: &Reading) -> Option<String> {
    let template = &reading.at(reading.next_word(0), Cue::Sequence)?.language.ongoing.object_only;
    let start = reading.skip(0, &[Cue::Joiner]);
    let clause = first_clause(&text[start..]);
    let names_object = (reading.at(start, Cue::Determiner).is_some() || clause.starts_with(CODE_MARK))
        && !states_something(clause)
        && !Reading::of(clause).has(Cue::Result);
    (names_object && !template.is_empty()).then(|| template.replace("{object}", &text[start..]))
}

/// "Looking at the log, the job is stuck" is an observation.
fn leads_to_statement(text: &str) -> bool {
    let Some(rest) = text[first_clause(text).len()..].strip_prefix(", ") else { return false };
    let clause = first_clause(rest);
    let reading = Reading::of(clause);
    reading.opens_with(Cue::Speaker) || reading.opens_with(Cue::Determiner) && states_something(clause)
}

fn states_something(clause: &str) -> bool {
    let reading = Reading::of(clause);
    [Cue::States, Cue::Passed, Cue::Supposes].into_iter().any(|cue| reading.has(cue))
}

/// Whether a word is the ongoing form of one of the language's listed verbs.
pub fn is_ongoing(word: &str, language: &Words) -> bool {
    let word = word.strip_prefix("re-").unwrap_or(word);
    let is_regular = language.ongoing.endings.iter().any(|[ending, replacement]| {
        word.strip_suffix(replacement).is_some_and(|stem| language.is_verb(&format!("{stem}{ending}")))
    });
    is_regular || language.ongoing.irregular.values().any(|form| form == word)
}

/// Whether a word ends as "matching" does, in any language.
pub fn is_participle(word: &str) -> bool {
    word.chars().all(char::is_alphabetic) && lexicon::languages().iter().any(|language| looks_ongoing(word, language))
}

/// Whether a word ends as ongoing forms do, and is no listed verb such as "bring".
fn looks_ongoing(word: &str, language: &Words) -> bool {
    !language.is_verb(word) && language.ongoing.endings.iter().any(|[_, replacement]| word.ends_with(replacement))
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
    let mut follows_link = false;
    let mut is_main_clause = true;
    for piece in text.split_inclusive(' ') {
        let word = reading.word_at(offset);
        let word = &word[..word.len().min(piece.len())];
        let next = offset + piece.len();
        // In "the build and test files", "test" is a noun. A verb has an object, or stands in a list of verbs.
        let has_object = reading.at(next, Cue::Determiner).is_some() || text[next..].starts_with(CODE_MARK);
        let is_last = next == text.len();
        let is_verb = offset == 0
            || is_main_clause
                && is_joined
                && language.is_verb(word)
                && (has_object || follows_verb || is_last || !language.also_nouns.contains(word));
        if is_verb {
            line.push_str(&ongoing(word, language));
            line.push_str(&piece[word.len()..]);
        } else {
            line.push_str(piece);
        }
        // After "to see", a later verb belongs to that purpose and keeps its form.
        let is_plain_verb = language.is_verb(word) && (has_object || !language.also_nouns.contains(word));
        if !is_verb && !is_joined && is_plain_verb {
            is_main_clause = false;
        }
        let is_joiner = reading.at(offset, Cue::Joiner).is_some();
        // In "to quickly run", the joiner joins nothing.
        is_joined = is_joiner && !follows_link || piece.ends_with(", ");
        follows_link =
            !is_joiner && reading.at(offset, Cue::Link).is_some() && reading.at(offset, Cue::Pronoun).is_none();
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
