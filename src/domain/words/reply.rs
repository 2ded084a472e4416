//! Reads a reply as sentences, each with its kind and its score.

use super::judge::{FULL_STOPS, JUDGED_CHARS_MAX, Place, Scored, could_beat, is_file_name, judge, judge_fault, topics};
pub use super::kind::Kind;
use super::kind::opens_with_result;
use super::lexicon::{Cue, Reading, count_words};
use super::markdown::{self, Block, Role, unmark};
use super::{action, reasoning, sentence};
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::text;

/// How much of a reply is read: its start, and its end, where conclusions and next steps are.
const REPLY_CHARS_MAX: usize = 9000;
const REQUEST_CHARS_MAX: usize = 400;
/// With `REPLY_CHARS_MAX`, it bounds the work on a reply of very short lines.
const SENTENCES_MAX: usize = 300;
/// A lead-in with its list reads a little worse than an item that can stand alone.
const COMPLETED_COST: i32 = 4;

/// One sentence or list item, in plain text and not yet cut.
#[derive(Clone, Debug, PartialEq)]
pub struct Sentence {
    pub text: Redacted,
    pub kind: Kind,
    /// How well it would stand for the whole reply. Above zero, it is worth showing.
    pub score: i32,
}

/// Which of a reply's sentences are scored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    All,
    /// Those that stand too late to beat an earlier one are left out, which spares most of the work.
    Contenders,
}

/// The sentences of a reply, in their order. Headings that only name a section are left out.
pub fn sentences(reply: &str, request: Option<&str>, secrets: &Secrets) -> Vec<Sentence> {
    let shown =
        |scored: Scored| Sentence { text: secrets.hide(&unmark(&scored.text)), kind: scored.kind, score: scored.score };
    score(reply, request, Wanted::All, secrets).into_iter().map(shown).collect()
}

pub(super) fn score(reply: &str, request: Option<&str>, wanted: Wanted, secrets: &Secrets) -> Vec<Scored> {
    let reply = secrets.redact(reply);
    let reply = both_ends(reasoning::after_opening_blocks(&reply));
    let request = Reading::of(text::head(request.unwrap_or_default(), REQUEST_CHARS_MAX)).substance();
    let asked: Vec<_> = topics(&request).collect();

    let mut scored = Vec::new();
    let mut best_score = i32::MIN;
    let mut place = Place::default();
    let blocks = markdown::blocks(&reply, secrets);
    for (index, block) in blocks.iter().enumerate() {
        place.enter(block.role);
        if block.role == Role::Aside {
            continue;
        }
        for text in sentence::split(&block.text).iter().flat_map(|text| sentence::halves(text)) {
            if scored.len() == SENTENCES_MAX {
                return scored;
            }
            if let Some(fault) = place.report_that_flags(&text).and_then(|report| judge_fault(&text, report)) {
                place.pass(&text, Some(&fault));
                best_score = best_score.max(fault.score);
                scored.push(fault);
                continue;
            }
            if wanted == Wanted::Contenders && !could_beat(best_score, &text, &place) {
                place.pass(&text, None);
                continue;
            }
            let mut sentence = judge(&text, &place, &asked);
            let after = &blocks[index + 1..];
            if let Some(completed) = with_its_list(&text, after).or_else(|| with_its_sections(&text, &place, after)) {
                sentence = judge(&completed, &place, &asked);
                sentence.score -= COMPLETED_COST;
            }
            // Alone, a step of a plan would read as work that was done.
            if place.plan.is_some() && action::from_order(&sentence.text).is_some() {
                sentence.label.clone_from(&place.plan);
            }
            place.pass(&text, Some(&sentence));
            if block.role != Role::Heading || sentence.substance > 1 {
                best_score = best_score.max(sentence.score);
                scored.push(sentence);
            }
        }
    }
    scored
}

/// A lead-in such as "Updated:" or "The page now includes:", finished with the first items of its list.
fn with_its_list(lead_in: &str, after: &[Block]) -> Option<String> {
    const ITEMS_MAX: usize = 4;
    if !sentence::ends_in_colon(lead_in) || after.first()?.role != Role::Item {
        return None;
    }
    let reading = Reading::of(lead_in);
    let reports = opens_with_result(&reading) || reading.has(Cue::Result) && count_words(lead_in) <= 2;
    let is_bare_result = reports && count_words(&reading.substance()) <= 1;
    let needs_list = is_bare_result || reading.has(Cue::Unfinished) && !reading.opens_with(Cue::LeadIn);
    if !needs_list || opens_with_result(&Reading::of(&after[0].text)) {
        return None;
    }
    let list = after.iter().take_while(|block| matches!(block.role, Role::Item | Role::NestedItem));
    let mut names = Vec::new();
    let mut ending = "";
    for item in list.filter(|block| block.role == Role::Item) {
        if names.len() == ITEMS_MAX {
            ending = "…";
            break;
        }
        // After a dash, an item explains itself.
        let item = text::head(&item.text, JUDGED_CHARS_MAX);
        let name = item.split_once(" - ").or_else(|| item.split_once(" — ")).map_or(item, |(name, _)| name);
        names.push(name.trim_end_matches(FULL_STOPS));
    }
    Some(format!("{lead_in} {}{ending}", names.join(", ")))
}

/// A title that could be any report's, such as "Code review", finished with the files that head its sections.
fn with_its_sections(title: &str, place: &Place, after: &[Block]) -> Option<String> {
    const SECTIONS_MAX: usize = 3;
    if !matches!(place.role, Role::Title | Role::Heading) || place.headings > 0 {
        return None;
    }
    let reading = Reading::of(title);
    if !reading.has(Cue::Document) || count_words(&reading.substance()) > 1 {
        return None;
    }
    let names_subject = |heading: &&str| heading.split(' ').next().is_some_and(is_file_name);
    let headings = after.iter().filter(|block| block.role == Role::Heading);
    let names = headings.map(|heading| text::head(&heading.text, JUDGED_CHARS_MAX)).filter(names_subject);
    let names: Vec<_> = names.take(SECTIONS_MAX).collect();
    if names.is_empty() { None } else { Some(format!("{title}: {}", names.join(", "))) }
}

/// The start and the end of a long reply, as separate paragraphs and without the lines that the gap runs through.
fn both_ends(reply: &str) -> String {
    if text::fits(reply, REPLY_CHARS_MAX) {
        return reply.to_owned();
    }
    let start = text::head(reply, REPLY_CHARS_MAX * 2 / 3);
    let start = start.trim().rsplit_once('\n').map_or(start, |(whole_lines, _)| whole_lines);
    let fence = if start.matches("```").count() % 2 == 1 { "\n```" } else { "" };
    format!("{start}{fence}\n\n{}", end_of(reply, REPLY_CHARS_MAX / 3))
}

/// The whole lines at a reply's end, from outside a code block on.
pub(super) fn end_of(reply: &str, chars_max: usize) -> &str {
    let end = text::tail(reply, chars_max);
    if end.len() == reply.len() {
        return reply;
    }
    let end = end.trim_end().split_once('\n').map_or(end, |(_, whole_lines)| whole_lines);
    if end.matches("```").count() % 2 == 1 { end.split_once("```").map_or(end, |(_, prose)| prose) } else { end }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_sentence_is_given_its_kind() {
        let reply = "Great question! Let me look at the invoice code. The total was wrong because refunds were \
            rounded twice. I removed the second rounding pass. All 12 tests pass. Note that archived invoices keep \
            their old totals.\n\n## Next steps\n\n- A backfill of the March invoices\n\nWant me to open a ticket? \
            Which region goes first?";
        let kinds: Vec<_> = sentences(reply, None, &Secrets::default()).iter().map(|sentence| sentence.kind).collect();
        use Kind::*;
        assert_eq!(kinds, [Courtesy, LeadIn, Finding, Result, Check, Warning, NextStep, Offer, Question]);
    }

    #[test]
    fn a_sentence_that_stands_too_late_to_win_is_not_scored_unless_it_sums_up() {
        let items = "- Renamed the shipping module\n".repeat(9);
        let reply =
            format!("Moved the invoice exporter into its own billing package.\n\n{items}\nIn short, it is tidy.");
        let scored = |wanted| score(&reply, None, wanted, &Secrets::default());
        assert_eq!(scored(Wanted::All).len(), 11);
        let contenders = scored(Wanted::Contenders);
        assert!(contenders.len() < 5);
        assert!(contenders.last().unwrap().text.ends_with("is tidy."));
    }

    #[test]
    fn every_item_under_next_steps_is_a_next_step() {
        let reply = "Next steps:\n\n- label the boxes\n- check the updated manifest";
        let kinds: Vec<_> = sentences(reply, None, &Secrets::default()).iter().map(|sentence| sentence.kind).collect();
        assert_eq!(kinds[1..], [Kind::NextStep, Kind::NextStep]);
    }

    #[test]
    fn a_long_reply_is_read_at_both_ends() {
        let reply = format!(
            "Rebuilt the search index.\n\n```\n{}```\n\nYou need to restart the workers.",
            "log line\n".repeat(9000)
        );
        let texts: Vec<_> =
            sentences(&reply, None, &Secrets::default()).into_iter().map(|sentence| sentence.text).collect();
        assert_eq!(texts, ["Rebuilt the search index.".into(), "You need to restart the workers.".into()]);
    }
}
