//! Says what happened in one sentence, for a chat or a phone.

use crate::base::text::one_line;
use crate::domain::attention::{Attention, AttentionReason};
use crate::domain::conversation::Shown;
use crate::domain::notice::Notice;
use crate::domain::policy::NoticeKind;
use crate::domain::state::State;
use crate::domain::words::locale::Locale;

/// With a link, these keep a message within the 4,096 bytes that ntfy shows as text.
const TITLE_CHARS_MAX: usize = 100;
const DETAIL_CHARS_MAX: usize = 300;

/// A message's key in the catalogue, and the text that follows it.
struct Parts<'a> {
    key: &'static str,
    detail: Option<&'a str>,
}

impl Parts<'_> {
    fn bare(key: &'static str) -> Self {
        Self { key, detail: None }
    }
}

pub fn of(notice: &Notice, locale: &Locale) -> String {
    let Parts { key, detail } = parts(notice);
    let title = one_line(notice.row.display_title().text, TITLE_CHARS_MAX).unwrap_or_default();
    let sentence = locale.fill(key, &[("title", &locale.fill("notice.title", &[("title", &title)]))]);
    match detail.and_then(|detail| one_line(detail, DETAIL_CHARS_MAX)) {
        Some(detail) => locale.fill("notice.with_detail", &[("sentence", &sentence), ("detail", &detail)]),
        None => sentence,
    }
}

fn parts(notice: &Notice) -> Parts<'_> {
    let row = &notice.row;
    // The row may have gone on to a newer turn than the one that the notice is about.
    let shown = row.turn.as_ref().filter(|shown| Some(&shown.id) == notice.turn_id.as_ref());
    let previous = row.previous_outcome.as_ref().filter(|it| Some(&it.turn_id) == notice.turn_id.as_ref());
    let line = shown.and_then(|shown| shown.outcome.as_ref()).or(previous.map(|previous| &previous.line));
    let outcome = line.map(|line| line.text.as_str());
    match notice.kind {
        NoticeKind::AttentionOpened => row.attention.as_ref().map_or(Parts::bare("notice.needs_you"), opened),
        NoticeKind::AttentionCleared => Parts::bare("notice.cleared"),
        NoticeKind::TurnEnded => ended(shown, outcome),
        NoticeKind::OutcomePublished => Parts { key: "notice.outcome", detail: outcome },
        NoticeKind::SummaryReady => Parts::bare("notice.summary"),
        NoticeKind::Other(_) => Parts::bare("notice.needs_you"),
    }
}

fn opened(attention: &Attention) -> Parts<'_> {
    let key = match attention.reason {
        AttentionReason::Waiting => "notice.waiting",
        AttentionReason::Failed => "notice.failed",
        AttentionReason::Interrupted => "notice.interrupted",
        AttentionReason::Missed => "notice.missed",
        AttentionReason::Asked => "notice.asked",
        AttentionReason::Other(_) => "notice.needs_you",
    };
    Parts { key, detail: attention.text.as_deref() }
}

fn ended<'a>(shown: Option<&'a Shown>, outcome: Option<&'a str>) -> Parts<'a> {
    let key = match shown.map(|shown| shown.state) {
        Some(State::Finished) => "notice.finished",
        Some(State::Failed) => "notice.failed",
        Some(State::Cancelled) => "notice.cancelled",
        Some(State::Interrupted) => "notice.interrupted",
        _ => "notice.ended",
    };
    Parts { key, detail: outcome.or(shown.and_then(|shown| shown.error.as_deref())) }
}
