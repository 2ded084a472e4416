//! Scores how well a sentence would stand for its whole reply.
//!
//! There is one rule: a sentence's score is the weight of its kind, plus what it says, plus its place in the reply,
//! less what makes it read badly alone. The words that tell kinds apart are in the catalogues.

use super::kind::{self, Kind, opens_with_result};
use super::lexicon::{self, Cue, Reading, count_words};
use super::markdown::{CODE_MARK, Role};
use super::{action, sentence, shorten};
use crate::base::text;

/// How much of a sentence is judged: a little more than a line can show.
pub const JUDGED_CHARS_MAX: usize = 130;
/// "The report is wrong" answers a request to judge the report.
const APPRAISAL_WORTH: i32 = 8;
/// A fault that a report flags is what it found, wherever it stands. Only a judgement of the whole is worth more.
const FAULT_WORTH: i32 = 5;
/// A sentence that opens with "this" or "it" leans on one that the line does not show.
const LEANING_COST: i32 = 9;
const FAULT_MARKS: [char; 5] = ['⚠', '❌', '🔴', '🚨', '🐛'];
pub const FULL_STOPS: [char; 5] = ['.', '!', '。', '！', ':'];

/// A sentence whose text still has the marks of `markdown`.
pub struct Scored {
    pub text: String,
    pub kind: Kind,
    pub score: i32,
    /// How many of its words are in no list.
    pub substance: usize,
    /// What it needs in front when it stands alone, such as "Review" or "Plan".
    pub label: Option<String>,
}

/// Where a sentence stands in its reply.
#[derive(Default)]
pub struct Place {
    pub role: Role,
    /// The kind that the heading or lead-in above gives to plain statements, as "Next steps" does.
    section: Option<Kind>,
    /// It is the first sentence to say something under a heading such as "Summary".
    opens_conclusion: bool,
    /// How many sentences before it have said something, since the start or since such a heading.
    rank: usize,
    /// The lead-in above is unfinished, so an item only makes sense with it.
    continues_lead_in: bool,
    /// The sentence before it only said that something was found.
    follows_discovery: bool,
    /// How many headings stand before it.
    pub headings: usize,
    /// What a heading above calls the reply, such as "Review".
    report: Option<String>,
    /// What a heading or a lead-in above calls the work that is proposed, such as "Plan".
    pub plan: Option<String>,
}

impl Place {
    /// Moves on to the next block. A paragraph ends the section of the list before it.
    pub fn enter(&mut self, role: Role) {
        if matches!(self.role, Role::Item | Role::NestedItem) && role == Role::Paragraph {
            self.section = None;
            self.continues_lead_in = false;
        }
        self.role = role;
    }

    /// Moves on past a sentence. One that was not judged is taken to have said something.
    pub fn pass(&mut self, text: &str, judged: Option<&Scored>) {
        let is_heading = matches!(self.role, Role::Title | Role::Heading);
        if !is_heading && judged.is_none_or(|sentence| sentence.score > 0 && sentence.substance > 1) {
            self.rank += 1;
            self.opens_conclusion = false;
        }
        if is_heading || self.role == Role::Paragraph && sentence::ends_in_colon(text) {
            let heading = Reading::of(text);
            self.section = kind::of_section(&heading);
            let name_for = |cue| {
                let name = heading.found.iter().find(|found| found.cue == cue)?;
                Some(sentence::capitalised(&text[name.span.clone()]))
            };
            if is_heading {
                self.report = self.report.take().or_else(|| name_for(Cue::Document));
            }
            self.plan = self.plan.take().or_else(|| name_for(Cue::Plan));
            // "Summary" sums up the reply, where "Coverage summary" sums up a part of it.
            let names_a_part = is_heading && count_words(&heading.substance()) > 0;
            self.opens_conclusion = heading.has(Cue::Conclusion) && !names_a_part;
            self.continues_lead_in = !is_heading && heading.has(Cue::Unfinished);
            self.headings += usize::from(is_heading);
            if self.opens_conclusion {
                self.rank = self.rank.min(1);
                self.headings = 0;
            }
        }
        // What follows "Found it." is the finding, however short it is.
        let says_nothing = judged.is_some_and(|sentence| sentence.substance == 0 && sentence.kind == Kind::Courtesy);
        self.follows_discovery = says_nothing && Reading::of(text).has(Cue::Finding);
    }

    /// The name of the report in which this sentence is marked as a fault, if it is.
    pub fn report_that_flags(&self, text: &str) -> Option<&str> {
        /// A number may stand before the mark.
        const OPENING_CHARS: usize = 8;
        self.report.as_deref().filter(|_| text::head(text, OPENING_CHARS).contains(FAULT_MARKS))
    }

    /// A judgement answers the request only where the reply has not gone into detail yet.
    fn takes_appraisal(&self) -> bool {
        self.role == Role::Paragraph && self.headings <= 1
    }
}

/// Whether the best sentence that could stand in this place would score higher.
pub fn could_beat(best_score: i32, text: &str, place: &Place) -> bool {
    /// "In short," and its like open a sentence.
    const OPENING_CHARS: usize = 40;
    let answers = if place.takes_appraisal() { APPRAISAL_WORTH } else { 0 };
    let at_most = Kind::Result.weight() + says(usize::MAX, usize::MAX) + answers;
    let may_be_title = matches!(place.role, Role::Title | Role::Heading) && place.headings == 0;
    let beats = |sums_up| at_most + standing(place, sums_up, may_be_title) > best_score;
    beats(place.opens_conclusion) || beats(true) && Reading::of(text::head(text, OPENING_CHARS)).has(Cue::Conclusion)
}

pub fn judge(whole: &str, place: &Place, asked: &[&str]) -> Scored {
    let point = sentence::without_opening_talk(whole);
    let trimmed = sentence::without_presenting(&point);
    let text = sentence::without_closing_checks(sentence::without_colon(&trimmed));
    // Only what a line has room for counts, and a remark in brackets is the first to go.
    let bare = shorten::without_remarks(text);
    let reading = Reading::of(if sentence::is_question(text) { text } else { text::head(&bare, JUDGED_CHARS_MAX) });
    let said = reading.substance();
    // "Fixed and tested" has two verbs and still does not say what.
    let past_verbs =
        said.split(|c: char| !c.is_alphanumeric() && c != CODE_MARK).filter(|word| lexicon::is_past(word)).count();
    let tells_action = opens_with_result(&reading);
    // "Created `plan.md`" is short, but says all there is to say.
    let names_file = tells_action && said.split(' ').any(|word| word.contains(CODE_MARK) && is_file_name(word));
    // So does "The report is wrong", of what the agent was asked to judge.
    let appraises = reading.has(Cue::Appraisal) && place.takes_appraisal();
    let substance = count_words(&said).saturating_sub(past_verbs) + 2 * usize::from(names_file || appraises);
    let leads_in = sentence::ends_in_colon(whole) && trimmed == point;
    let own_kind = match kind::of_sentence(&reading, substance) {
        Kind::Statement | Kind::Warning | Kind::NextStep if leads_in && substance < 3 => Kind::LeadIn,
        Kind::Result | Kind::Finding if leads_in && substance == 0 => Kind::LeadIn,
        // A path alone answers "Where is it?".
        Kind::Courtesy if text.starts_with(CODE_MARK) && is_file_name(text) && !leads_in => Kind::Statement,
        Kind::Statement | Kind::Courtesy if place.follows_discovery && substance >= 2 => Kind::Finding,
        kind => kind,
    };
    let is_listed_step = place.section == Some(Kind::NextStep) && matches!(place.role, Role::Item | Role::NestedItem);
    let takes_section = own_kind == Kind::Statement || is_listed_step && own_kind != Kind::Question;
    let kind = if takes_section { place.section.unwrap_or(own_kind) } else { own_kind };
    // A heading can lower a statement to its own kind, but raises it only half the way.
    let weight = kind.weight().min((kind.weight() + own_kind.weight()) / 2);

    let shared_topics = topics(&said).filter(|topic| asked.contains(topic)).count();
    let is_fragment =
        !tells_action && !reading.has(Cue::States) && !reading.has(Cue::Result) && !whole.ends_with(FULL_STOPS);
    let names_reply = place.role == Role::Title || place.role == Role::Heading && reading.has(Cue::Document);
    let is_title = names_reply && place.headings == 0;
    let flaws = [
        (reading.opens_with(Cue::Refers) && !appraises, LEANING_COST),
        (reading.has(Cue::Housekeeping), 14),
        (place.role == Role::Item && action::has_pronoun_object(&reading), LEANING_COST),
        (reading.opens_with(Cue::Detail), 18),
        (text.starts_with('(') && text.trim_end_matches('.').ends_with(')'), 12),
        (place.continues_lead_in && place.role == Role::Item && !tells_action, 8),
        (is_fragment && !is_title, 5),
        (reading.has(Cue::Supposes), 4),
        (reading.leads_with(Cue::Supposes), 12),
        (reading.has(Cue::Courtesy) && substance < 3, 4),
        (leads_in && !tells_action, 3),
        (leads_in && Reading::of(whole).has(Cue::Unfinished), 12),
        (reading.has(Cue::Passed) && sentence::is_check(&Reading::of(sentence::first_clause(text)), usize::MAX), 12),
        (!text::fits(&bare, JUDGED_CHARS_MAX), 2),
    ];
    let reads_badly: i32 = flaws.iter().filter(|(applies, _)| *applies).map(|(_, cost)| cost).sum();
    let sums_up = place.opens_conclusion || reading.leads_with(Cue::Conclusion);
    let answers = if appraises { APPRAISAL_WORTH } else { 0 };
    let score = weight + says(substance, shared_topics) + answers + standing(place, sums_up, is_title) - reads_badly;
    Scored { text: text.to_owned(), kind, score, substance, label: None }
}

/// "⚠️ Line 9: the lock is never released" in a review reads "Review: The lock is never released".
pub fn judge_fault(whole: &str, report: &str) -> Option<Scored> {
    let point = shorten::without_signpost(&sentence::without_opening_talk(whole));
    let text = sentence::without_colon(&point);
    let reading = Reading::of(text::head(text, JUDGED_CHARS_MAX));
    let substance = count_words(&reading.substance());
    if substance < 3 {
        return None;
    }
    let gravity = match (Reading::of(whole).has(Cue::Slight), reading.has(Cue::Grave)) {
        (true, _) => -6,
        (false, true) => 4,
        (false, false) => 0,
    };
    let leans = if reading.opens_with(Cue::Refers) { LEANING_COST } else { 0 };
    let score = Kind::Finding.weight() + says(substance, 0) + FAULT_WORTH + gravity - leans;
    Some(Scored { text: text.to_owned(), kind: Kind::Finding, score, substance, label: Some(report.to_owned()) })
}

/// What a sentence's own words are worth, and those that it shares with the request.
fn says(substance: usize, shared_topics: usize) -> i32 {
    [-14, -6, 3, 7, 9, 10][substance.min(5)] + 4 * shared_topics.min(2) as i32
}

/// What a sentence's place is worth. A reply tells its result first or sums it up, and the rest is detail.
fn standing(place: &Place, sums_up: bool, is_title: bool) -> i32 {
    let lateness = [0, 7, 11, 14, 16, 18, 19, 20, 21, 22, 23][place.rank.min(10)];
    let depth = match place.role {
        _ if is_title => 0,
        Role::Title | Role::Heading | Role::NestedItem => 8,
        Role::Item => 3,
        Role::Paragraph | Role::Aside => 0,
    };
    let section = [0, 1, 6, 11][place.headings.min(3)];
    if sums_up { 5 - depth - lateness.min(10) } else { -lateness - depth - section }
}

pub fn is_file_name(word: &str) -> bool {
    word.trim_end_matches('.').contains(['.', '/']) && word.contains(char::is_alphabetic)
}

/// The first letters of each longer word, so that "export" in a request meets "exporter" in its reply.
pub fn topics(substance: &str) -> impl Iterator<Item = &str> {
    const STEM_CHARS: usize = 5;
    let words = substance.split(|c: char| !c.is_alphanumeric() || c == CODE_MARK);
    words.filter(|word| word.len() >= 3).map(|word| text::head(word, STEM_CHARS))
}
