//! Finds the phrases of the catalogues' word lists in a text.
//!
//! An agent answers in any language, whatever the reader's locale, so the lists of all languages are searched at once.
//! A phrase matches whole words in any letter case. `^` ties it to the start of the text and `$` to the end, and a `*`
//! at either side lets the word go on.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::locale::Locale;
use super::markdown::CODE_MARK;
use crate::base::text::is_unspaced;

/// What a phrase tells about its sentence. Each is a list under `words.cues` in a catalogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cue {
    /// Words that could be said of any work: "the", "changes", "everything".
    Plain,
    /// Greetings, thanks, praise, apologies, and a bare "done".
    Courtesy,
    /// "yes", "go ahead".
    Assent,
    /// Words that only join a clause to the one before: "now", "so", "first".
    Joiner,
    /// A joiner that turns to the next piece of work: "now", "next".
    Sequence,
    /// It begins a clause that a line can do without: "so that", "in order to".
    Aside,
    /// After a comma, it begins such a clause too: "which", "especially".
    Afterthought,
    /// A line says the same without it: "actually", "properly".
    Filler,
    /// A label that only says where in the reply its sentence stands: "the fix", "part".
    Signpost,
    /// It ties words together, so a cut line should not end on it: "of", "with".
    Link,
    /// It points at a place, so its sentence is a detail: "line", "before:".
    Detail,
    /// A word that begins an object: "the", "whether".
    Determiner,
    /// It leans on an earlier sentence, so it reads badly alone: "this", "it".
    Refers,
    /// It stands for something that the sentence does not name: "it", "the same".
    Pronoun,
    /// A heading that holds it names the whole reply: "review", "report".
    Document,
    /// A heading or a lead-in that holds it stands over work that is only proposed: "plan".
    Plan,
    /// It answers a question: "yes", "no".
    Verdict,
    /// It sets a condition or supposes: "if", "would".
    Supposes,
    /// The clause that it opens cannot stand alone: "when", "since".
    Condition,
    /// What follows limits what came before: "but", "unless".
    Contrast,
    /// The clause that it opens is the sentence's point: "but", "whereas".
    Reversal,
    /// "is", "has": the clause states something.
    States,
    /// "tests", "lint". With a `Passed`, it makes a bare test result.
    Checked,
    Passed,
    Result,
    Finding,
    /// It judges what the agent was asked to judge: "is wrong", "ready to merge".
    Appraisal,
    /// It is about the agent's own tidiness, and not about the work: "uncommitted", "pre-existing".
    Housekeeping,
    /// Among the faults that a report flags, it marks a grave one: "critical", "race".
    Grave,
    /// It marks a slight one: "nit", "cosmetic".
    Slight,
    Warning,
    NextStep,
    /// It marks the sentence or the section that sums up: "verdict", "summary".
    Conclusion,
    /// It announces what follows: "as follows", "I have everything".
    LeadIn,
    /// It hands something over, and what follows names it: "here is".
    Presents,
    /// Before a colon, it leaves the sentence unfinished: "the following", "includes".
    Unfinished,
    /// It can go from the front of a statement: "the issue is that".
    Preface,
    /// The agent is about to do something: "let me".
    Intent,
    /// An intent that only counts before a verb in its ongoing form: "I'm".
    Underway,
    /// A verb that follows an intent, but names no work: "know", "be".
    Idle,
    /// The agent is thinking aloud: "wait", "the user wants".
    Reasoning,
    Offer,
    /// It makes a question one that needs an answer, even where it is worded as an offer.
    Decision,
    /// What a model puts before its line, with a colon: "outcome".
    Label,
    /// What a model calls the agent.
    Agent,
    /// What the agent calls itself: "I", "I've".
    Speaker,
    Refusal,
}

/// The `words` section of a catalogue. Every list holds phrases between commas, on as many lines as it needs.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Words {
    cues: BTreeMap<Cue, Vec<String>>,
    /// Endings by which a sentence's first verb is known to be in the past tense.
    #[serde(deserialize_with = "list")]
    past_endings: BTreeSet<String>,
    /// Endings by which a word before a verb is known to be an adverb.
    #[serde(deserialize_with = "list")]
    adverb_endings: BTreeSet<String>,
    /// Verbs that are taken for an action even with no intent before them, as in "Now update the docs".
    #[serde(deserialize_with = "list")]
    verbs: BTreeSet<String>,
    /// Those of the verbs that are as often nouns, as in "the build and test files".
    #[serde(deserialize_with = "list")]
    pub also_nouns: BTreeSet<String>,
    pub ongoing: Ongoing,
}

/// How a language says that something is being done now.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ongoing {
    /// It goes before the action.
    pub prefix: String,
    /// Pairs of a verb's ending and what replaces it. The first that fits applies.
    pub endings: Vec<[String; 2]>,
    /// Verbs that the endings would get wrong, each with its form after a space.
    #[serde(deserialize_with = "pairs")]
    pub irregular: BTreeMap<String, String>,
    /// The line for a narration that names only its object, with `{object}` in it.
    pub object_only: String,
}

impl Words {
    pub fn is_verb(&self, word: &str) -> bool {
        self.verbs.contains(word.strip_prefix("re-").unwrap_or(word))
    }

    pub fn is_adverb(&self, word: &str) -> bool {
        !self.is_verb(word) && self.adverb_endings.iter().any(|ending| word.ends_with(ending))
    }
}

/// One entry of a list, without its marks.
struct Phrase {
    cue: Cue,
    language: usize,
    at_start: bool,
    at_end: bool,
    open_left: bool,
    open_right: bool,
}

struct Lexicon {
    languages: Vec<Words>,
    /// For each of the matcher's patterns, the entries that are spelled so.
    phrases: Vec<Vec<Phrase>>,
    matcher: AhoCorasick,
}

static LEXICON: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut languages = Vec::new();
    let mut phrases: BTreeMap<Vec<u8>, Vec<Phrase>> = BTreeMap::new();
    for locale in Locale::all() {
        let words = Option::<Words>::deserialize(locale.words());
        let words = words.unwrap_or_else(|error| panic!("the words of locales/{locale:?}.json are not valid: {error}"));
        let words = words.unwrap_or_default();
        for (cue, lines) in &words.cues {
            for entry in entries(lines) {
                for spelling in spellings(entry) {
                    phrases.entry(spelling).or_default().push(Phrase {
                        cue: *cue,
                        language: languages.len(),
                        at_start: entry.starts_with('^'),
                        at_end: entry.ends_with('$'),
                        open_left: entry.starts_with('*'),
                        open_right: entry.ends_with('*'),
                    });
                }
            }
        }
        languages.push(words);
    }
    let matcher = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(phrases.keys());
    let matcher = matcher.expect("the word lists fit a matcher");
    Lexicon { languages, phrases: phrases.into_values().collect(), matcher }
});

/// What the matcher may meet of an entry: either apostrophe, and the middle of a word if the entry allows that.
fn spellings(entry: &str) -> BTreeSet<Vec<u8>> {
    let phrase = lowercase(entry.trim_matches(['^', '$', '*']));
    let mut spellings = BTreeSet::new();
    for text in [phrase.replace('\'', "’"), phrase] {
        let mut marked = with_word_starts_marked(&text);
        spellings.insert(marked.clone());
        if entry.starts_with('*') {
            marked[0].make_ascii_lowercase();
            spellings.insert(marked);
        }
    }
    spellings
}

/// Gives each word a capital, so that the matcher does not report "a" and "in" inside every other word.
fn with_word_starts_marked(lower: &str) -> Vec<u8> {
    let mut marked = lower.as_bytes().to_vec();
    for (byte, before) in marked.iter_mut().skip(1).zip(lower.bytes()) {
        *byte = if before.is_ascii_lowercase() { *byte } else { byte.to_ascii_uppercase() };
    }
    if let Some(first) = marked.first_mut() {
        first.make_ascii_uppercase();
    }
    marked
}

fn entries(lines: &[String]) -> impl Iterator<Item = &str> {
    lines.iter().flat_map(|line| line.split(',')).map(str::trim).filter(|entry| !entry.is_empty())
}

fn list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeSet<String>, D::Error> {
    Ok(entries(&Vec::deserialize(deserializer)?).map(str::to_owned).collect())
}

fn pairs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, String>, D::Error> {
    let mut pairs = BTreeMap::new();
    for entry in list(deserializer)? {
        let (verb, form) =
            entry.split_once(' ').ok_or_else(|| D::Error::custom(format!("{entry:?} is not two words")))?;
        pairs.insert(verb.to_owned(), form.to_owned());
    }
    Ok(pairs)
}

pub fn languages() -> &'static [Words] {
    &LEXICON.languages
}

pub fn is_verb(word: &str) -> bool {
    languages().iter().any(|language| language.is_verb(word))
}

/// Whether a word in lower case looks like a verb in the past tense.
pub fn is_past(word: &str) -> bool {
    /// It keeps "red" and "need" out.
    const STEM_BYTES_MIN: usize = 3;
    let mut endings = languages().iter().flat_map(|words| &words.past_endings);
    word.chars().all(|c| c.is_alphabetic() || c == '-')
        && endings.any(|ending| word.strip_suffix(ending).is_some_and(|stem| stem.len() >= STEM_BYTES_MIN))
}

/// A phrase that was found.
pub struct Found {
    pub cue: Cue,
    pub span: Range<usize>,
    pub language: &'static Words,
}

/// A text with the phrases that it holds.
pub struct Reading {
    /// The text in lower case. Its offsets are those of the text.
    pub lower: String,
    pub found: Vec<Found>,
}

impl Reading {
    pub fn of(text: &str) -> Self {
        let lower = lowercase(text);
        let start = lower.find(|c: char| c.is_alphanumeric() || c == CODE_MARK).unwrap_or(0);
        let end = lower.trim_end_matches(|c: char| !c.is_alphanumeric()).len();
        let lexicon = &*LEXICON;
        let mut found = Vec::with_capacity(lower.len() / 4);
        for hit in lexicon.matcher.find_overlapping_iter(&with_word_starts_marked(&lower)) {
            let text = &lower[hit.range()];
            let ends_word = is_edge(text.chars().next_back(), lower[hit.end()..].chars());
            for phrase in &lexicon.phrases[hit.pattern()] {
                if (phrase.open_right || ends_word)
                    && (!phrase.at_start || hit.start() <= start)
                    && (!phrase.at_end || hit.end() >= end)
                    && (phrase.open_left || is_edge(text.chars().next(), lower[..hit.start()].chars().rev()))
                {
                    let mut span = hit.range();
                    if phrase.open_right {
                        span.end = lower.len() - lower[span.end..].trim_start_matches(is_spaced_letter).len();
                    }
                    found.push(Found { cue: phrase.cue, span, language: &lexicon.languages[phrase.language] });
                }
            }
        }
        Self { lower, found }
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.found.iter().any(|found| found.cue == cue)
    }

    /// The longest phrase of this kind that starts at an offset.
    pub fn at(&self, offset: usize, cue: Cue) -> Option<&Found> {
        let here = self.found.iter().filter(|found| found.cue == cue && found.span.start == offset);
        here.max_by_key(|found| found.span.end)
    }

    pub fn opens_with(&self, cue: Cue) -> bool {
        self.at(self.next_word(0), cue).is_some()
    }

    /// Whether it opens with a phrase of this kind, before or after its joiners.
    pub fn leads_with(&self, cue: Cue) -> bool {
        self.opens_with(cue) || self.at(self.skip(0, &[Cue::Joiner]), cue).is_some()
    }

    /// Where the next word starts, from an offset on.
    pub fn next_word(&self, offset: usize) -> usize {
        let rest = self.lower[offset..].trim_start_matches(|c: char| !c.is_alphanumeric() && c != CODE_MARK);
        self.lower.len() - rest.len()
    }

    /// The word that starts at an offset.
    pub fn word_at(&self, offset: usize) -> &str {
        let word = self.lower[offset..].split(char::is_whitespace).next().unwrap_or_default();
        word.trim_end_matches(|c: char| !c.is_alphanumeric())
    }

    /// Where the first word is that is not part of a phrase of these kinds, from an offset on.
    pub fn skip(&self, offset: usize, cues: &[Cue]) -> usize {
        let mut offset = self.next_word(offset);
        while let Some(end) = cues.iter().filter_map(|cue| Some(self.at(offset, *cue)?.span.end)).max() {
            offset = self.next_word(end);
        }
        offset
    }

    /// The text with every listed phrase blanked. What is left tells this work from any other.
    pub fn substance(&self) -> String {
        self.without(|cue| !matches!(cue, Cue::Grave | Cue::Slight | Cue::Plan))
    }

    /// The text with the phrases of some kinds blanked.
    pub fn without(&self, is_blanked: impl Fn(Cue) -> bool) -> String {
        let mut bytes = self.lower.clone().into_bytes();
        for found in &self.found {
            if is_blanked(found.cue) {
                bytes[found.span.clone()].fill(b' ');
            }
        }
        String::from_utf8(bytes).expect("a phrase covers whole characters")
    }
}

/// Counts words that have a letter. In a script without spaces, two characters count as a word.
pub fn count_words(text: &str) -> usize {
    let unspaced = if text.is_ascii() { 0 } else { text.chars().filter(|c| is_unspaced(*c)).count() };
    let spaced = text.split_whitespace().filter(|word| word.contains(is_spaced_letter)).count();
    spaced + unspaced / 2
}

fn is_spaced_letter(c: char) -> bool {
    c.is_alphabetic() && !is_unspaced(c)
}

/// Whether a word ends at a phrase's outermost character, given the characters beyond it. `test` is no word of its
/// own in `test.rs`, `unit-test` or a code span.
fn is_edge(outermost: Option<char>, mut beyond: impl Iterator<Item = char>) -> bool {
    let continues = |c: char| c.is_alphanumeric() && !is_unspaced(c) || c == '_' || c == CODE_MARK;
    if !outermost.is_some_and(continues) {
        return true;
    }
    match beyond.next() {
        Some('.' | '-' | '/' | '\'' | '’') => !beyond.next().is_some_and(continues),
        Some(next) => !continues(next),
        None => true,
    }
}

/// Lower case with the same offsets: the few letters whose lower case has another length stay as they are.
fn lowercase(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let lower = |c: char| c.to_lowercase().next().filter(|lower| lower.len_utf8() == c.len_utf8()).unwrap_or(c);
    text.chars().map(lower).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_matches_whole_words_in_any_case_and_with_either_apostrophe() {
        assert!(Reading::of("YOU’RE WELCOME!").has(Cue::Courtesy));
        assert!(Reading::of("Nagyon KÖSZÖNÖM").has(Cue::Courtesy));
        assert!(Reading::of("非常感谢你").has(Cue::Courtesy));
        assert!(Reading::of("Kijavítottam").has(Cue::Result));
        assert!(!Reading::of("thanksgiving in thanks.html").has(Cue::Courtesy));
    }

    #[test]
    fn substance_is_what_no_list_holds() {
        let substance = Reading::of("I've made all the changes to the VAT exporter").substance();
        assert_eq!(substance.split_whitespace().collect::<Vec<_>>(), ["vat", "exporter"]);
    }
}
