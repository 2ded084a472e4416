//! A session's notes without a model. They quote the turns, and add nothing but counts and states.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::choice::{Candidate, choose, stems};
use super::material::{Material, TurnMaterial};
use super::notes::{Field, NO_WORK, NOTE_CHARS_MAX, Notes};
use crate::base::named::Named;
use crate::base::secrets::Secrets;
use crate::base::text;
use crate::domain::event::Provenance;
use crate::domain::state::State;
use crate::domain::words::reply::{self, Kind, Sentence};
use crate::domain::words::{excerpt, markdown};

/// How many quotations each field holds. Together they are well within the default size of a context.
const REQUESTS_MAX: usize = 7;
const STEPS_MAX: usize = 4;
const FINDINGS_MAX: usize = 5;
const RESULTS_MAX: usize = 12;
const NEXT_STEPS_MAX: usize = 8;
const ERRORS_MAX: usize = 2;
const QUOTE_CHARS_MAX: usize = 190;
/// A sentence often ends in its point, so few are cut.
const SENTENCE_CHARS_MAX: usize = 280;
/// The first request usually says what the whole session is for.
const FIRST_REQUEST_CHARS_MAX: usize = 360;
/// A sentence that scores less, such as "I found the issue", is quoted only if its reply has no better.
const SCORE_MIN: i32 = 25;
/// Of one reply, for one field.
const SENTENCES_PER_TURN_MAX: usize = 3;

/// A turn with its reply read as sentences.
struct ReadTurn<'a> {
    number: usize,
    turn: &'a TurnMaterial,
    sentences: Vec<Sentence>,
    /// It is the last turn that changed files, or failing that the last with a reply. It tells where the work stands.
    is_last: bool,
    topic: &'a Topic,
}

/// The words in the names of the most changed files. They tell a session's main work from its asides, in any language.
struct Topic(BTreeSet<String>);

impl Topic {
    fn of(files: &[String]) -> Self {
        const FILES_MAX: usize = 8;
        let mut words = BTreeSet::new();
        for path in files.iter().take(FILES_MAX) {
            let name = path.rsplit('/').next().unwrap_or_default();
            words.extend(stems(name.rsplit_once('.').map_or(name, |(without_type, _)| without_type)));
        }
        Self(words)
    }

    fn weight(&self, text: &str) -> i64 {
        4 * stems(text).intersection(&self.0).count().min(2) as i64
    }
}

pub fn notes(material: &Material, secrets: &Secrets) -> Notes {
    let topic = &Topic::of(&material.files);
    let last_change = material.turns.iter().rposition(|turn| turn.files_changed > 0 && !turn.reply.is_empty());
    let last = last_change.or_else(|| material.turns.iter().rposition(|turn| !turn.reply.is_empty()));
    let mut turns = Vec::new();
    for (number, turn) in material.turns.iter().enumerate() {
        let sentences = reply::sentences(&turn.reply, Some(&turn.request), secrets);
        turns.push(ReadTurn { number, turn, sentences, is_last: last == Some(number), topic });
    }
    let investigated = steps(&turns);
    let learned = texts(choose(turns.iter().flat_map(ReadTurn::findings).collect(), FINDINGS_MAX));
    let mut completed = texts(choose(turns.iter().flat_map(ReadTurn::results).collect(), RESULTS_MAX));
    if completed.is_empty() {
        let was_answered = material.turns.iter().any(|turn| turn.has_request() && !turn.reply.is_empty());
        match material.files.len() {
            0 if was_answered || !learned.is_empty() || !investigated.is_empty() => {}
            0 => completed.push(NO_WORK.into()),
            1 => completed.push("Changed 1 file.".into()),
            count => completed.push(format!("Changed {count} files.")),
        }
    }

    let mut notes = Notes::default();
    for (field, lines) in [
        (Field::Request, requests(&material.turns, topic, secrets)),
        (Field::Investigated, investigated),
        (Field::Learned, learned),
        (Field::Completed, completed),
        (Field::NextSteps, next_steps(&turns, secrets)),
        (Field::Notes, remarks(material)),
    ] {
        notes.set(field, &secrets.hide(&whole_lines(lines)));
    }
    notes
}

/// As many of the lines as a field holds. The last tells where the work stands, so those in the middle go first.
fn whole_lines(mut lines: Vec<String>) -> String {
    while lines.len() > 1 && !text::fits(&lines.join("\n"), NOTE_CHARS_MAX) {
        lines.remove((lines.len() - 1) / 2);
    }
    lines.join("\n")
}

fn texts(chosen: Vec<Candidate>) -> Vec<String> {
    chosen.into_iter().map(|candidate| candidate.text).collect()
}

/// Grows slowly, so that ten times the effort outweighs a little better wording but not a lot.
fn effort_weight(effort: i64) -> i64 {
    3 * i64::from((effort.max(0) + 1).ilog2())
}

/// The start of a request as one plain line.
fn quote_request(request: &str, chars_max: usize, secrets: &Secrets) -> String {
    let request = secrets.redact(request);
    let mut quote = String::new();
    for line in text::head(&request, 2 * chars_max).lines().filter(|line| !line.trim_start().starts_with("```")) {
        let line = text::collapse(&markdown::plain(line.trim()));
        if !line.is_empty() && !quote.is_empty() {
            quote.push_str(if quote.ends_with(char::is_alphanumeric) { "; " } else { " " });
        }
        quote.push_str(&line);
    }
    secrets.hide(&quote).cut_at_word(chars_max).into_string()
}

/// The first request, and the later ones that set the most work going.
fn requests(turns: &[TurnMaterial], topic: &Topic, secrets: &Secrets) -> Vec<String> {
    struct Asked<'a> {
        number: usize,
        request: &'a str,
        effort: i64,
    }

    let mut asked: Vec<Asked> = Vec::new();
    for (number, turn) in turns.iter().enumerate() {
        if turn.has_request() && !expands_command(turns, number) {
            asked.push(Asked { number, request: &turn.request, effort: 0 });
        }
        // The work after "yes, do it" belongs to the request before.
        if let Some(latest) = asked.last_mut() {
            latest.effort += turn.effort();
        }
    }
    // A command that the agent never worked on was one for its host.
    asked.retain(|asked| asked.effort > 0 || !is_command(asked.request));
    let Some((first, later)) = asked.split_first() else { return Vec::new() };

    let mut candidates = Vec::new();
    for Asked { number, request, effort } in later {
        let text = quote_request(request, QUOTE_CHARS_MAX, secrets);
        // "fix it" sets work going too, but tells a reader nothing.
        let says = (text.chars().count().min(100) / 5) as i64;
        let weight = says + topic.weight(&text) + effort_weight(*effort);
        candidates.push(Candidate { turn: *number, text, weight });
    }
    let mut lines = vec![quote_request(first.request, FIRST_REQUEST_CHARS_MAX, secrets)];
    candidates.retain(|candidate| candidate.text != lines[0]);
    lines.extend(texts(choose(candidates, REQUESTS_MAX - 1)));
    lines
}

fn is_command(request: &str) -> bool {
    let first_word = request.split_whitespace().next().unwrap_or_default();
    first_word.strip_prefix('/').is_some_and(|name| !name.contains('/'))
}

/// Some hosts follow a request such as `/review` with the prompt that it stands for, as a turn of its own.
fn expands_command(turns: &[TurnMaterial], number: usize) -> bool {
    let follows_request = turns[..number].last().is_some_and(|last| last.has_request() && last.reply.is_empty());
    follows_request && turns[number].request.starts_with('#')
}

/// What the agent said it was doing. Lines that were made from tool calls say less, so they come second.
fn steps(turns: &[ReadTurn]) -> Vec<String> {
    let mut candidates = Vec::new();
    for ReadTurn { number, turn, .. } in turns {
        for (place, line) in turn.trail.iter().enumerate() {
            let wording = if line.provenance == Provenance::Tool { 0 } else { line.text.len().min(60) as i64 / 2 };
            let weight = wording + effort_weight(turn.effort()) - 3 * place.min(4) as i64;
            candidates.push(Candidate { turn: *number, text: line.text.to_string(), weight });
        }
    }
    texts(choose(candidates, STEPS_MAX))
}

impl ReadTurn<'_> {
    /// A plain statement tells what is so. Only in a turn that changed files and names no result does it tell what
    /// was done.
    fn field_of(&self, sentence: &Sentence) -> Option<Field> {
        let names_result = || self.sentences.iter().any(|it| it.kind == Kind::Result && it.score >= SCORE_MIN);
        match sentence.kind {
            Kind::Result => Some(Field::Completed),
            Kind::Statement if self.turn.files_changed > 0 && !names_result() => Some(Field::Completed),
            Kind::Statement | Kind::Finding | Kind::Warning => Some(Field::Learned),
            _ => None,
        }
    }

    fn quotes(&self, field: Field) -> Vec<Candidate> {
        // Even a thin result says that something was done, so only other results can displace it.
        let is_rival = |other: Field| other == field || field != Field::Completed;
        let rivals = self.sentences.iter().filter(|sentence| self.field_of(sentence).is_some_and(is_rival));
        let best_score = rivals.map(|sentence| sentence.score).max().unwrap_or(0);
        let score_min = best_score.clamp(1, SCORE_MIN);
        let mut places: Vec<usize> = (0..self.sentences.len()).collect();
        places.retain(|place| {
            let sentence = &self.sentences[*place];
            self.field_of(sentence) == Some(field) && (sentence.score >= score_min || is_warning(sentence))
        });
        places.sort_by_key(|place| Reverse(self.weight(&self.sentences[*place])));
        places.truncate(SENTENCES_PER_TURN_MAX);
        places.sort_unstable();

        let mut quotes = Vec::new();
        for sentence in places.into_iter().map(|place| &self.sentences[place]) {
            let text = sentence.text.cut_at_word(SENTENCE_CHARS_MAX).into_string();
            quotes.push(Candidate { turn: self.number, text, weight: self.weight(sentence) });
        }
        quotes
    }

    /// A score rates a sentence as an outcome line, which is read beside its request. A note is read alone, and later.
    fn weight(&self, sentence: &Sentence) -> i64 {
        let for_its_kind = match sentence.kind {
            Kind::Warning => 12,
            Kind::Finding => 4,
            Kind::Result if self.turn.files_changed > 0 => 6,
            _ => 0,
        };
        let for_its_length = (sentence.text.len().min(100) / 10) as i64;
        i64::from(sentence.score) + for_its_kind + for_its_length + self.topic.weight(&sentence.text) + self.standing()
    }

    /// How much this turn matters among the others.
    fn standing(&self) -> i64 {
        effort_weight(self.turn.effort()) + if self.is_last { 14 } else { 0 }
    }

    fn findings(&self) -> Vec<Candidate> {
        self.quotes(Field::Learned)
    }

    /// An outcome line that a handler or a model wrote stands for the turn better than any one sentence.
    fn results(&self) -> Vec<Candidate> {
        const WRITTEN_LINE_SCORE: i64 = 70;
        let mut results = self.quotes(Field::Completed);
        if let Some(line) = &self.turn.outcome
            && self.turn.state == State::Finished
            && (line.provenance != Provenance::Excerpt || self.turn.reply.is_empty())
        {
            let weight = WRITTEN_LINE_SCORE + self.standing();
            results.insert(0, Candidate { turn: self.number, text: line.text.to_string(), weight });
        }
        results
    }
}

fn is_warning(sentence: &Sentence) -> bool {
    sentence.kind == Kind::Warning && sentence.score > 0
}

/// The agent's latest list, unless later work may have dealt with it, and whatever the session broke off.
fn next_steps(turns: &[ReadTurn], secrets: &Secrets) -> Vec<String> {
    /// A list further back than this many replies is too likely out of date.
    const REPLIES_BACK_MAX: usize = 3;
    let mut lines = Vec::new();
    let replied = turns.iter().rev().filter(|read| !read.turn.reply.is_empty() || read.turn.files_changed > 0);
    for ReadTurn { turn, sentences, .. } in replied.take(REPLIES_BACK_MAX) {
        let steps = sentences.iter().filter(|sentence| sentence.kind == Kind::NextStep);
        lines.extend(steps.take(NEXT_STEPS_MAX).map(|step| step.text.cut_at_word(QUOTE_CHARS_MAX).into_string()));
        if !lines.is_empty() || turn.files_changed > 0 {
            break;
        }
    }

    let last = turns.iter().rfind(|read| read.turn.has_request() || read.turn.effort() > 0);
    lines.extend(last.and_then(|last| loose_end(last, secrets)));
    lines
}

/// What the last turn left hanging: its request, its question, or what the agent was about to do.
fn loose_end(ReadTurn { turn, sentences, .. }: &ReadTurn, secrets: &Secrets) -> Option<String> {
    /// A shorter question, such as "Should I write it?", needs the sentence before it.
    const WHOLE_QUESTION_BYTES_MIN: usize = 50;
    if turn.state != State::Finished {
        let line = format!("The last turn did not finish ({})", turn.state.as_str());
        if !turn.has_request() {
            return Some(line);
        }
        return Some(format!("{line}: {}", quote_request(&turn.request, QUOTE_CHARS_MAX, secrets)));
    }

    let ending = &sentences[sentences.len().saturating_sub(2)..];
    let quotes: Vec<&str> = ending.iter().map(|sentence| sentence.text.as_str()).collect();
    let quoted_ending = text::cut_at_word(&quotes.join(" "), 2 * QUOTE_CHARS_MAX);
    if let Some(question) = excerpt::question(&turn.reply, secrets) {
        let needs_more = question.len() < WHOLE_QUESTION_BYTES_MIN && quoted_ending.ends_with(question.as_str());
        return Some(format!("The agent asked: {}", if needs_more { &quoted_ending } else { question.as_str() }));
    }
    let reply = turn.reply.trim_end();
    let announces = |sentence: &Sentence| sentence.kind == Kind::LeadIn;
    let broke_off = if reply.ends_with("```") {
        // What was announced is the block of code.
        false
    } else {
        // A reply that stops in mid-sentence may have announced its plan just before, on the same line.
        let last_line = reply.lines().last()?;
        let stops_short = reply.ends_with(char::is_alphabetic) && last_line.contains(". ");
        ending.last().is_some_and(announces) || stops_short && ending.iter().any(announces)
    };
    broke_off.then(|| format!("The last reply ends: {quoted_ending}"))
}

fn remarks(material: &Material) -> Vec<String> {
    let mut errors = Vec::new();
    for error in material.turns.iter().rev().filter_map(|turn| turn.error.as_ref()) {
        let line = format!("Error: {}", error.cut_at_word(QUOTE_CHARS_MAX));
        if errors.len() < ERRORS_MAX && !errors.contains(&line) {
            errors.insert(0, line);
        }
    }
    if material.turn_count > 1 {
        errors.insert(0, format!("{} turns.", material.turn_count));
    }
    errors
}
