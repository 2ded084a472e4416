//! Chooses the sentence of a reply that stands for it, and the question that it ends on.

use std::cmp::Reverse;

use super::judge::Scored;
use super::lexicon::{Cue, Reading, count_words};
use super::markdown::{self, Role};
use super::reply::{self, Kind, Wanted};
use super::{action, kind, reasoning, request, sentence, shorten};
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::text;

pub const OUTCOME_CHARS_MAX: usize = 90;
pub(super) const QUESTION_CHARS_MAX: usize = 200;
/// How much of a reply's end is searched for a question. It has room for a question and a list of options.
const ENDING_CHARS_MAX: usize = 2000;
/// A question that more sentences than this follow was not the reply's last word.
const AFTERTHOUGHTS_MAX: usize = 2;

/// The sentence or list item that best tells what was done or found. A reply of courtesy alone gives none.
pub fn outcome(reply: &str, request: Option<&str>, secrets: &Secrets) -> Option<Redacted> {
    let request = request.map(request::clean);
    let sentences = reply::score(reply, request.as_deref(), Wanted::Contenders, secrets);
    let verdict = sentences.first().filter(|first| is_bare_verdict(first)).map(|first| first.text.clone());
    let gist = sentences.iter().find(|sentence| sentence.score > 0).filter(|first| is_gist(first));
    let gist = gist.map(|gist| gist.text.clone());
    let best = best(sentences)?;
    let mut text = match best.kind {
        Kind::LeadIn => action::find(&best.text).map_or(best.text, |action| action.text),
        _ => best.text,
    };
    if let Some(verdict) = verdict
        && verdict != text
        && !Reading::of(&text).has(Cue::Verdict)
    {
        text = format!("{verdict} {text}");
    }
    let line = shorten::fit(&text, OUTCOME_CHARS_MAX, secrets);
    if let Some(gist) = gist.filter(|gist| !text.contains(gist.as_str())) {
        let both = shorten::fit(&format!("{}. {text}", gist.trim_end_matches(['.', '!'])), OUTCOME_CHARS_MAX, secrets);
        // The gist must not push the detail's point off the line.
        let kept_bytes = both.len().saturating_sub(gist.len());
        if !both.ends_with('…') && kept_bytes >= line.len() * 2 / 3 {
            return Some(both);
        }
    }
    Some(line)
}

/// "Rename complete." says too little to be the line, but tells what the detail after it is a detail of.
fn is_gist(sentence: &Scored) -> bool {
    const CHARS_MAX: usize = 36;
    let is_short = text::fits(&sentence.text, CHARS_MAX) && sentence.text.ends_with(['.', '!']);
    is_short && sentence.kind == Kind::Result && (sentence.substance > 0 || count_words(&sentence.text) >= 3)
}

/// "No, it doesn't." says little alone, but the sentence that explains it can read as its opposite without it.
fn is_bare_verdict(sentence: &Scored) -> bool {
    const CHARS_MAX: usize = 25;
    let reading = Reading::of(&sentence.text);
    let is_sentence = sentence.text.ends_with(['.', '。']) && text::fits(&sentence.text, CHARS_MAX);
    is_sentence && sentence.substance == 0 && reading.opens_with(Cue::Verdict) && !reading.has(Cue::Courtesy)
}

/// The first of the sentences with the highest score, among those that say anything, with its label in front.
pub(super) fn best(sentences: Vec<Scored>) -> Option<Scored> {
    let says_anything = |sentence: &Scored| match sentence.kind {
        Kind::Courtesy => false,
        Kind::Offer => sentence.substance > 2,
        Kind::LeadIn | Kind::Question | Kind::NextStep => sentence.substance > 0,
        _ => true,
    };
    let mut best = sentences.into_iter().filter(says_anything).min_by_key(|sentence| Reverse(sentence.score))?;
    if let Some(label) = best.label.take() {
        best.text = format!("{label}: {}", best.text);
    }
    Some(best)
}

/// The question that a reply ends on, if it needs an answer. An offer of more work needs none.
pub fn question(reply: &str, secrets: &Secrets) -> Option<Redacted> {
    if !reply.contains(['?', '？', '؟']) {
        return None;
    }
    let reply = secrets.redact(reply);
    let ending = reply::end_of(reasoning::after_opening_blocks(&reply), ENDING_CHARS_MAX);
    let mut blocks = markdown::blocks(ending, secrets);

    // A list after a question holds its options, unless the questions are in the list.
    let is_list = |role| matches!(role, Role::Item | Role::NestedItem);
    let mut has_options = false;
    while blocks.pop_if(|block| is_list(block.role) && !block.text.contains(['?', '？', '؟'])).is_some() {
        has_options = true;
    }
    let last = blocks.pop()?;
    if last.role != Role::Paragraph && !is_list(last.role) {
        return None;
    }
    let sentences = sentence::split(&last.text);
    let at = sentences.iter().rposition(|text| sentence::is_question(text))?;
    let afterthoughts = &sentences[at + 1..];
    if afterthoughts.len() > AFTERTHOUGHTS_MAX || !afterthoughts.iter().all(|text| leaves_question_open(text)) {
        return None;
    }

    // Of several questions in a row, the first that needs an answer is shown.
    let first = sentences[..at].iter().rposition(|text| !sentence::is_question(text)).map_or(0, |before| before + 1);
    for text in &sentences[first..=at] {
        let text = sentence::without_opening_talk(text);
        let reading = Reading::of(&text);
        // "What changed?" above a list is a heading, where "Which do you prefer?" speaks to the person.
        let is_heading = has_options && (!reading.has(Cue::Decision) || reading.has(Cue::Result));
        if kind::needs_answer(&reading) && !is_heading {
            return Some(shorten::fit(&text, QUESTION_CHARS_MAX, secrets));
        }
    }
    None
}

/// "If so, I'll start." leaves a question open, where "Because the cache was cold." has answered it.
fn leaves_question_open(afterthought: &str) -> bool {
    let reading = Reading::of(afterthought);
    [Cue::Supposes, Cue::Intent, Cue::Offer, Cue::NextStep, Cue::Courtesy].into_iter().any(|cue| reading.has(cue))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(reply: &str) -> Option<String> {
        outcome(reply, None, &Secrets::default()).map(Redacted::into_string)
    }

    fn asked(reply: &str) -> Option<String> {
        question(reply, &Secrets::default()).map(Redacted::into_string)
    }

    #[test]
    fn the_result_outranks_the_talk_around_it() {
        for (reply, wanted) in [
            ("Great, all done!\n\n## Summary\n\n- Capped uploads at 20 MB\n- Added a test", "Capped uploads at 20 MB"),
            ("You're right, sorry about that. The cache key ignored the locale.", "The cache key ignored the locale."),
            ("All 87 tests pass. The crash came from an empty cart.", "The crash came from an empty cart."),
            ("eslint reports 0 issues, and the rest is tidy. Split the cart page.", "Split the cart page."),
            ("Here is what I did:\n\n1. Split `billing.py` into two modules", "Split billing.py into two modules"),
            ("Let me think about that. Sessions expire after ten minutes.", "Sessions expire after ten minutes."),
            ("<think>The cron job may be at fault.</think>The disk was full on db-2.", "The disk was full on db-2."),
            ("Done! Updated:\n- `link`: blue\n- `border`: grey", "Updated: link: blue, border: grey"),
            ("Here is a rollback plan for the shop:\n\n1. Stop the workers", "A rollback plan for the shop"),
            ("Both export bugs fixed — build OK, all tests pass.", "Both export bugs fixed"),
            (
                "## Details\n\nLine 4: Added an import\n\n## Verdict\n\nThe patch leaks a socket.",
                "The patch leaks a socket.",
            ),
            ("No, it doesn't. The job skips archived orders.", "No, it doesn't. The job skips archived orders."),
            ("Found it. **Clock skew.**\n\n- The worker logs 10:02 for that request", "Clock skew."),
            ("Created `docs/plan.md`.\n\nI based it on the old roadmap and your notes.", "Created docs/plan.md."),
            (
                "## Code review\n\n### cart.py\n\nLine 4: Added an import\n\n### tax.py\n\nFine.",
                "Code review: cart.py, tax.py",
            ),
            ("`shop/tax.py:42`\n\n```\nrate = 0\n```", "shop/tax.py:42"),
            ("Done — renamed the queue to `mail`. Want me to update the docs?", "Renamed the queue to mail."),
            ("# Notes\n```\nlet total = net + tax;\n```\nI fixed Cart.Total today.", "I fixed Cart.Total today."),
            ("好的。登录失败是因为令牌过期。还有别的吗？", "登录失败是因为令牌过期。"),
            ("Rendben, kész. Kijavítottam a számla kerekítését.", "Kijavítottam a számla kerekítését."),
        ] {
            assert_eq!(line(reply).as_deref(), Some(wanted), "{reply}");
        }
    }

    #[test]
    fn a_judgement_outranks_details_and_housekeeping_ranks_below_them() {
        for (reply, wanted) in [
            ("The report is wrong. I traced the lock through the queue module.", "The report is wrong."),
            (
                "I left the uncommitted lockfile changes alone. The banner uses the brand colour now.",
                "The banner uses the brand colour now.",
            ),
            ("Stage A is built. The importer has two more stages to go.", "Stage A is built."),
        ] {
            let line = line(reply).unwrap();
            assert!(line.starts_with(wanted), "{line}");
        }
    }

    #[test]
    fn a_review_shows_the_gravest_fault_that_it_flags() {
        let items = "- ✅ Clear names for the tax tables\n- ⚠️ Minor: the import order differs between modules\n\
            - (3) ⚠️ Line 40: the refund lock is never released on timeout\n";
        let wanted = "Review: The refund lock is never released on timeout";
        assert_eq!(line(&format!("# Code review of the refund branch\n\n{items}")).as_deref(), Some(wanted));
        let wanted = "Moved the refund rules into billing.";
        assert_eq!(line(&format!("{wanted}\n\n{items}")).as_deref(), Some(wanted));
    }

    #[test]
    fn a_step_of_a_plan_does_not_read_as_done() {
        let reply = "Here's my plan:\n\n1. Add a refund column to the orders table\n2. Fill it\n\nShall I start?";
        assert_eq!(line(reply).as_deref(), Some("Plan: Add a refund column to the orders table"));
    }

    #[test]
    fn a_short_result_stays_in_front_of_its_detail() {
        let reply = "Migration complete. Moved the orders table onto the new cluster.";
        assert_eq!(line(reply).as_deref(), Some(reply));
    }

    #[test]
    fn a_short_statement_that_is_the_whole_reply_is_its_line() {
        for reply in
            ["The import is done.", "Backups are healthy.", "Notes written.", "Sent 9 apologies, each with a voucher."]
        {
            assert_eq!(line(reply).as_deref(), Some(reply));
        }
    }

    #[test]
    fn a_bare_test_result_is_shown_when_there_is_nothing_else() {
        assert_eq!(line("Perfect! All 87 tests pass.").as_deref(), Some("All 87 tests pass."));
    }

    #[test]
    fn courtesy_alone_gives_no_line() {
        for reply in
            ["You're very welcome!", "Glad to help. Anything else?", "Done.", "不客气！", "Szívesen!", "👍", ""]
        {
            assert_eq!(line(reply), None, "{reply}");
        }
    }

    #[test]
    fn the_request_decides_between_equals() {
        let reply = "- Renamed the shipping module\n- Renamed the invoice exporter\n";
        let line = outcome(reply, Some("Give the invoice export a better name"), &Secrets::default());
        assert_eq!(line.as_deref(), Some("Renamed the invoice exporter"));
    }

    #[test]
    fn an_unknown_language_gives_its_first_full_sentence() {
        for (reply, wanted) in [
            (
                "Klar! Der Export ließ kostenlose Artikel aus. Soll ich weitermachen?",
                "Der Export ließ kostenlose Artikel aus.",
            ),
            (
                "Готово. Фильтр пропускал бесплатные товары. Теперь он учитывает все строки заказа.",
                "Фильтр пропускал бесплатные товары.",
            ),
            ("はい。エクスポートのフィルターを直しました。", "エクスポートのフィルターを直しました。"),
        ] {
            assert_eq!(line(reply).as_deref(), Some(wanted));
        }
    }

    #[test]
    fn stripping_markdown_rebuilds_no_secret() {
        let secrets = Secrets::new(&["pw_blue_4711".to_owned()], true).unwrap();
        for disguise in
            [r"pw\_blue\_4711", "pw_blue_`4711`", "pw_**blue**_4711", "pw&#95;blue_4711", "pw_blue\u{7}_4711"]
        {
            let line = outcome(&format!("I replaced {disguise} in the vault."), None, &secrets).unwrap();
            assert!(!line.contains("pw_blue_4711"), "{line}");
            let asked = question(&format!("Is {disguise} the right key?"), &secrets).unwrap();
            assert!(!asked.contains("pw_blue_4711"), "{asked}");
        }
    }

    #[test]
    fn a_closing_question_that_needs_an_answer_is_found() {
        for (reply, wanted) in [
            ("I found two accounts. Which one should I close?", "Which one should I close?"),
            ("Should I keep the old column or drop it?", "Should I keep the old column or drop it?"),
            ("Which do you prefer?\n\n1. A nightly import\n2. A webhook", "Which do you prefer?"),
            ("Is the staging database safe to wipe? If so, I'll start.", "Is the staging database safe to wipe?"),
            ("有两个账户。要关闭哪一个？", "要关闭哪一个？"),
        ] {
            assert_eq!(asked(reply).as_deref(), Some(wanted), "{reply}");
        }
    }

    #[test]
    fn an_offer_or_an_answered_question_asks_nothing() {
        for reply in [
            "I fixed the sort. Want me to add a test?",
            "Renamed it. Would you like me to update the docs as well?",
            "Merged. Is there anything else I can help with?",
            "Why did it fail? Because the cache was cold.",
            "What changed?\n\n- The retry limit\n- The log format",
            "Use this:\n\n```\nrow = rows.first()?\n```",
            "Which file? I checked.\n\nIt was `tax.py`, and it is fixed.",
            "修好了。还需要我添加测试吗？",
        ] {
            assert_eq!(asked(reply), None, "{reply}");
        }
    }
}
