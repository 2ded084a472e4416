//! Tells what a sentence does in its reply, from the phrases that it holds.

use super::lexicon::{self, Cue, Reading, count_words};
use super::sentence;

/// A sentence with no telling phrase needs this many words to count as saying something.
const STATEMENT_WORDS_MIN: usize = 4;

/// What a sentence does in its reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// It says what was done.
    Result,
    /// It gives a cause or a discovery.
    Finding,
    /// It names a limit, a risk or something left undone.
    Warning,
    /// It says what someone should do next.
    NextStep,
    /// It says something else. Sentences in a language without word lists are statements.
    Statement,
    /// It only says that tests or a build passed.
    Check,
    /// It announces what follows, or what the agent is about to do.
    LeadIn,
    Question,
    Offer,
    /// Courtesy, and scraps that say nothing.
    Courtesy,
}

impl Kind {
    pub fn weight(self) -> i32 {
        match self {
            Self::Result => 38,
            Self::Finding => 37,
            Self::Statement => 30,
            Self::Warning => 27,
            Self::NextStep => 18,
            Self::Check => -10,
            Self::Question => -25,
            Self::LeadIn => -30,
            Self::Offer => -45,
            Self::Courtesy => -100,
        }
    }
}

/// The kind that a heading gives to the plain statements under it.
pub fn of_section(heading: &Reading) -> Option<Kind> {
    let kinds = [
        (Cue::NextStep, Kind::NextStep),
        (Cue::Warning, Kind::Warning),
        (Cue::Finding, Kind::Finding),
        (Cue::Result, Kind::Result),
    ];
    kinds.into_iter().find(|(cue, _)| heading.has(*cue)).map(|(_, kind)| kind)
}

/// "Fixed…", "I've added…".
pub fn opens_with_result(reading: &Reading) -> bool {
    let verb = reading.skip(0, &[Cue::Joiner, Cue::Speaker]);
    reading.at(verb, Cue::Result).is_some() || lexicon::is_past(reading.word_at(verb))
}

/// `substance` is how many of the sentence's words are in no list.
pub fn of_sentence(reading: &Reading, substance: usize) -> Kind {
    let opens_with = |cue| reading.leads_with(cue);
    let opens_with_result = opens_with_result(reading);
    let words = count_words(&reading.lower);

    if sentence::is_question(&reading.lower) {
        return if needs_answer(reading) { Kind::Question } else { Kind::Offer };
    }
    if reading.has(Cue::Offer) && !opens_with_result {
        return Kind::Offer;
    }
    if sentence::is_check(reading, 2) && (!opens_with_result || substance == 0) {
        return Kind::Check;
    }
    let is_polite = reading.has(Cue::Courtesy) && !opens_with_result;
    if words < 2
        || is_polite && substance <= 1
        || opens_with(Cue::Courtesy) && substance <= 2 && !reading.has(Cue::Result)
    {
        return Kind::Courtesy;
    }
    // "Now the second problem." only turns to the next subject.
    let is_short_phrase = words <= 5 && !reading.has(Cue::States);
    let turns = reading.opens_with(Cue::Sequence) && opens_with(Cue::Determiner) && is_short_phrase;
    if turns || opens_with(Cue::LeadIn) || opens_with(Cue::Intent) || opens_with(Cue::Reasoning) {
        return Kind::LeadIn;
    }
    if opens_with_result {
        return Kind::Result;
    }
    let start = reading.skip(0, &[Cue::Joiner]);
    let first_word = reading.word_at(start);
    let is_order = lexicon::is_verb(first_word)
        && reading.at(reading.next_word(start + first_word.len()), Cue::Determiner).is_some()
        && !is_label(reading, start)
        && !opens_with(Cue::Warning);
    if opens_with(Cue::NextStep) || is_order {
        return Kind::NextStep;
    }
    if opens_with(Cue::Supposes) {
        return if reading.has(Cue::NextStep) { Kind::NextStep } else { Kind::Statement };
    }
    if opens_with(Cue::Warning) {
        return Kind::Warning;
    }
    let kinds = [
        (Cue::Appraisal, Kind::Finding),
        (Cue::Finding, Kind::Finding),
        (Cue::Result, Kind::Result),
        (Cue::Warning, Kind::Warning),
        (Cue::NextStep, Kind::NextStep),
    ];
    match kinds.into_iter().find(|(cue, _)| reading.has(*cue)) {
        Some((_, kind)) => kind,
        None if words >= STATEMENT_WORDS_MIN || reading.has(Cue::States) && substance > 0 => Kind::Statement,
        None => Kind::Courtesy,
    }
}

/// Whether the word at an offset is a noun with a letter for its name, as in "Stage A is built".
fn is_label(reading: &Reading, start: usize) -> bool {
    let letter = reading.next_word(start + reading.word_at(start).len());
    reading.word_at(letter).len() == 1 && reading.at(reading.next_word(letter + 1), Cue::States).is_some()
}

/// Whether a question waits for the person, as against offering more work or being polite.
pub fn needs_answer(question: &Reading) -> bool {
    let phrases = |cue| question.found.iter().filter(move |found| found.cue == cue);
    // "What else can I do?" holds a "what", but inside a longer phrase that makes it an offer.
    let is_overruled = |decision: &lexicon::Found| {
        phrases(Cue::Offer).any(|offer| offer.span.start <= decision.span.start && offer.span.end >= decision.span.end)
    };
    !question.has(Cue::Offer) || phrases(Cue::Decision).any(|decision| !is_overruled(decision))
}
