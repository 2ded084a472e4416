//! Turns prose into one short line: stripping markdown, cutting, excerpting, and normalising what a model wrote.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use unicode_segmentation::UnicodeSegmentation;

use crate::base::text::*;

const QUOTES: [(char, char); 10] = [
    ('"', '"'),
    ('\'', '\''),
    ('“', '”'),
    ('„', '”'),
    ('„', '“'),
    ('‘', '’'),
    ('«', '»'),
    ('»', '«'),
    ('「', '」'),
    ('『', '』'),
];

/// Markdown stripped and whitespace collapsed.
pub fn clean(markdown: &str) -> String {
    collapse(&plain(markdown, true))
}

/// The text of a markdown document, one block to a line. Without `asides`, headings, tables and code are left out.
fn plain(markdown: &str, asides: bool) -> String {
    let markdown = head(markdown.trim_start(), READ_CHARS_MAX);
    let mut text = String::with_capacity(markdown.len());
    let mut skipping = false;
    for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
        let source = &markdown[range.clone()];
        match event {
            Event::Start(Tag::Heading { .. } | Tag::CodeBlock(_) | Tag::Table(_)) => skipping = !asides,
            Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::Table) => {
                skipping = false;
                text.push('\n');
            }
            _ if skipping => {}
            Event::Text(part) | Event::Code(part) | Event::Html(part) | Event::InlineHtml(part) => {
                // In a Windows path, a backslash before `_` or `.` is no escape.
                let before = markdown[..range.start].strip_suffix('\\');
                if before.is_some_and(|before| before.rsplit(' ').next().is_some_and(|word| word.contains(":\\"))) {
                    text.push('\\');
                }
                text.push_str(&part);
            }
            // `__init__.py` and `2*3*4` are not emphasis.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if is_dunder(source) => text.push_str("__"),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis)
                if markdown[..range.start].ends_with(|c: char| c.is_ascii_alphanumeric() || c == '/') =>
            {
                text.push_str(head(source, 1));
            }
            // A year that opens a sentence is not a list number.
            Event::Start(Tag::List(Some(number))) if number >= 100 => text.push_str(&format!("{number}. ")),
            Event::SoftBreak | Event::End(TagEnd::TableCell) => text.push(' '),
            Event::HardBreak | Event::Start(Tag::List(_)) | Event::End(TagEnd::Paragraph | TagEnd::Item) => {
                text.push('\n');
            }
            _ => {}
        }
    }
    text
}

fn is_dunder(source: &str) -> bool {
    source.starts_with("__") && source.chars().all(|c| c == '_' || c.is_ascii_lowercase())
}

/// The first sentence that says something: not a question, and at least four words, or eight characters in a script
/// without spaces.
pub fn excerpt(markdown: &str, chars_max: usize) -> Option<String> {
    let text = plain(markdown, false);
    let says_something = |sentence: &&str| {
        let asks = sentence.trim_end_matches(|c: char| !c.is_alphanumeric() && !"?？؟".contains(c));
        let words = sentence.split_whitespace().filter(|word| word.chars().any(char::is_alphanumeric)).count();
        let long_enough = words >= 4 || sentence.chars().any(is_unspaced) && sentence.chars().count() >= 8;
        long_enough && !asks.ends_with(['?', '？', '؟'])
    };
    text.lines().flat_map(sentences).find(says_something).map(|sentence| cut(&collapse(sentence), chars_max))
}

/// Unicode's sentence rules also break inside `Foo.Bar` and `page?id=1`; those pieces are joined again.
fn sentences(line: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    line.split_sentence_bound_indices().filter_map(move |(at, piece)| {
        let end = at + piece.len();
        let glued = piece.ends_with(|c: char| c.is_ascii_graphic()) && line[end..].starts_with(|c: char| c.is_ascii());
        (!glued).then(|| line[std::mem::replace(&mut start, end)..end].trim())
    })
}

/// What follows a model's reasoning. An unclosed block means that no answer came.
pub fn after_reasoning(reply: &str) -> &str {
    let answer = reply.rsplit("</think>").next().unwrap_or_default();
    if answer.contains("<think>") { "" } else { answer }
}

/// A model's reply as one line, not yet cut. `None` when it says nothing.
pub fn normalise(reply: &str) -> Option<String> {
    let lines = after_reasoning(reply).lines().filter(|line| !is_delimiter(line));
    let line = lines
        .map(|line| unquote(&clean(unquote(line))).to_owned())
        .find(|line| !line.is_empty() && !line.ends_with([':', '：']))?;
    (!is_whole(&line, "none")).then_some(line)
}

/// A code fence, or a tag alone on its line.
fn is_delimiter(line: &str) -> bool {
    let line = line.trim();
    let rest = line.strip_prefix("```").or_else(|| line.strip_prefix('<')?.strip_suffix('>'));
    rest.is_some_and(|rest| !rest.contains([' ', '`', '<']))
}

fn unquote(line: &str) -> &str {
    let mut line = line.trim();
    while let Some(inner) = QUOTES.iter().find_map(|(open, close)| {
        let inner = line.strip_prefix(*open)?.strip_suffix(*close)?;
        // In `"a" or "b"` the outer quotes are not a pair. An apostrophe inside a word closes nothing.
        let closes = |(at, _): (usize, &str)| !inner[..at].ends_with(' ') && inner[at..].chars().nth(1) == Some(' ');
        let reopened = inner.match_indices(*close).next().is_some_and(closes) && inner.contains(&format!(" {open}"));
        (!reopened).then_some(inner)
    }) {
        line = inner.trim();
    }
    line
}

fn is_whole(line: &str, word: &str) -> bool {
    line.strip_suffix(['.', '。']).unwrap_or(line).eq_ignore_ascii_case(word)
}

/// Whether a handler's line only says that it ran, such as `ok` or `finished in 42 s`.
pub fn is_lifecycle_string(line: &str) -> bool {
    const UNITS: &str = "ms s sec secs second seconds m min mins minute minutes h hr hrs hour hours";
    let lower = line.to_lowercase();
    let only_a_duration = lower.strip_prefix("finished in ").is_some_and(|rest| {
        let mut units = rest.split(|c: char| c.is_ascii_digit() || " .,:".contains(c)).filter(|unit| !unit.is_empty());
        rest.starts_with(|c: char| c.is_ascii_digit()) && units.all(|unit| UNITS.split(' ').any(|known| known == unit))
    });
    only_a_duration || ["material change", "done", "ok", "none"].iter().any(|word| is_whole(line, word))
}
