//! The stretch of a text that shows why a search found it.

use pulldown_cmark::{Event, Options, Parser, TagEnd};
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::subject::Subject;
use super::terms::{TEXT_CHARS_MAX, Terms, folded};
use crate::base::id::TurnId;
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::text::{collapse, cut, head, is_unspaced};
use crate::domain::words::request;

/// About two lines of a list.
const SNIPPET_CHARS_MAX: usize = 160;
/// How much comes before the first word found, when its line is too long to show whole.
const LEAD_CHARS_MAX: usize = 40;

/// Where a search found its words.
#[derive(Clone, Debug, PartialEq)]
pub struct Match {
    /// `None` for a title or an id.
    pub turn_id: Option<TurnId>,
    pub text: Redacted,
}

/// A line of a text that holds some of the terms.
struct Hit<'a> {
    line: &'a str,
    term_count: usize,
    /// Of the first of them, in bytes.
    offset: usize,
}

impl Match {
    pub fn new(subject: &Subject, text: &str, terms: &Terms, secrets: &Secrets) -> Self {
        let readable = match subject {
            Subject::Request(_) => request::clean(text),
            Subject::Reply(_) => without_markdown(text),
            _ => text.to_owned(),
        };
        let readable = secrets.hide(&readable);
        // The words may be in what was just removed, such as the address of a link.
        let line = snippet(&readable, terms)
            .or_else(|| snippet(&secrets.hide(text), terms))
            .unwrap_or_else(|| one_line(&readable));
        Self { turn_id: subject.turn_id().cloned(), text: secrets.hide(&line).cut(SNIPPET_CHARS_MAX) }
    }
}

fn without_markdown(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    for event in Parser::new_ext(text, Options::ENABLE_TABLES) {
        match event {
            Event::Text(part) | Event::Code(part) | Event::Html(part) | Event::InlineHtml(part) => {
                plain.push_str(&part);
            }
            Event::SoftBreak | Event::End(TagEnd::TableCell) => plain.push(' '),
            Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image) => {}
            Event::HardBreak | Event::End(_) | Event::Start(pulldown_cmark::Tag::List(_)) => plain.push('\n'),
            _ => {}
        }
    }
    plain
}

/// The first of the lines that hold the most terms, from shortly before the first of those.
fn snippet(text: &str, terms: &Terms) -> Option<String> {
    let mut best: Option<Hit> = None;
    for hit in head(text, TEXT_CHARS_MAX).lines().filter_map(|line| hit(line, terms)) {
        let holds_all = hit.term_count == terms.as_slice().len();
        if best.as_ref().is_none_or(|best| hit.term_count > best.term_count) {
            best = Some(hit);
        }
        if holds_all {
            break;
        }
    }
    let Hit { line, offset, .. } = best?;
    if head(line, SNIPPET_CHARS_MAX).len() == line.len() {
        return Some(one_line(line));
    }
    let Some((earliest, _)) = line[..offset].char_indices().rev().nth(LEAD_CHARS_MAX) else {
        return Some(one_line(line));
    };
    let start = earliest + line[earliest..offset].find(' ').unwrap_or(0);
    Some(format!("…{}", one_line(&line[start..])))
}

fn one_line(text: &str) -> String {
    // Leaves room for a secret that only shows once the spaces are collapsed, since the last cut comes after hiding.
    cut(&collapse(text).replace(char::is_control, ""), 4 * SNIPPET_CHARS_MAX)
}

fn hit<'a>(line: &'a str, terms: &Terms) -> Option<Hit<'a>> {
    let mut comparable = String::with_capacity(line.len());
    // For each byte of `comparable`, where the letter that it came from starts in the line.
    let mut origins = Vec::with_capacity(line.len());
    for (offset, letter) in line.char_indices() {
        if letter.is_ascii() {
            comparable.push(letter.to_ascii_lowercase());
        } else {
            decompose_compatible(letter, |part| {
                if !is_combining_mark(part) {
                    comparable.extend(folded(part));
                }
            });
        }
        origins.resize(comparable.len(), offset);
    }

    let mut offsets = Vec::new();
    for term in terms.as_slice() {
        let mut places = comparable.match_indices(term.as_str()).map(|(place, _)| origins[place]);
        offsets.extend(places.find(|offset| starts_word(line, *offset)));
    }
    Some(Hit { line, term_count: offsets.len(), offset: offsets.into_iter().min()? })
}

/// Whether a word, or a part of an identifier, can start here.
fn starts_word(line: &str, offset: usize) -> bool {
    let (Some(before), Some(letter)) = (line[..offset].chars().next_back(), line[offset..].chars().next()) else {
        return true;
    };
    !before.is_alphanumeric()
        || letter.is_uppercase()
        || before.is_numeric() != letter.is_numeric()
        || is_unspaced(before)
        || is_unspaced(letter)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn shown(reply: &str, query: &str) -> String {
        let secrets = Secrets::new(&["sk_live_abc123".into()], false).unwrap();
        let terms = Terms::parse(query).unwrap().unwrap();
        Match::new(&Subject::Reply("t1".into()), reply, &terms, &secrets).text.into_string()
    }

    #[test]
    fn a_snippet_is_the_plain_line_with_the_most_words() {
        let reply =
            "## Coupons\n\nThe corporate plan is fine.\n\n- **Fixed** the `rate` in [applyCoupon](http://a.test/77)";
        assert_eq!(shown(reply, "coupon rate"), "Fixed the rate in applyCoupon");
        assert_eq!(shown(reply, "rate"), "Fixed the rate in applyCoupon");
        assert!(shown(reply, "77").contains("a.test/77"));
    }

    #[test]
    fn a_long_line_is_shown_from_near_the_word() {
        let line = shown(&format!("{}Árvíztűrő{}", "before ".repeat(60), " after".repeat(60)), "arviz");
        assert!(line.starts_with("…before ") && line.contains("Árvíztűrő") && line.ends_with('…'), "{line}");
        assert!(shown(&format!("{}导出文件", "很".repeat(300)), "导出").ends_with("很导出文件"));
    }

    #[test]
    fn removing_markdown_rebuilds_no_secret() {
        assert_eq!(shown(r"The key is sk\_live\_abc123", "key"), "The key is [secret]");
    }

    proptest! {
        #![proptest_config(crate::base::seeded(300))]

        #[test]
        fn any_text_gives_one_bounded_line(text in "(ǆ|İ|ﬁ|导|word|[ \n*`#]|\\PC){0,300}") {
            let line = shown(&text, "word fi 导");
            prop_assert!(line.chars().count() <= SNIPPET_CHARS_MAX && !line.contains('\n'));
        }
    }
}
