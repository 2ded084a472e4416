//! Reads Markdown as blocks of plain text, keeping what its structure says about each.

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use crate::base::secrets::Secrets;
use crate::base::text::{self, READ_CHARS_MAX};

/// It stands before each word of a code span, so that `done` or `check` there is not taken for prose.
pub(super) const CODE_MARK: char = '\u{2060}';
/// It replaces a space at which no sentence or clause may end, as inside a code span.
pub(super) const GLUE: char = '\u{a0}';

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    /// A heading of the first level.
    Title,
    /// Any other heading, or a short line that is all bold.
    Heading,
    #[default]
    Paragraph,
    Item,
    NestedItem,
    /// Code, a table or a quotation: not the writer's own sentences.
    Aside,
}

#[derive(Debug, Default)]
pub(super) struct Block {
    /// It may hold `CODE_MARK` and `GLUE`, which [`unmark`] removes.
    pub text: String,
    pub role: Role,
}

/// The start of a text as one line, with its Markdown stripped. That can join a secret together, so hide it again.
pub fn plain(markdown: &str) -> String {
    joined(&parse(text::head(markdown.trim_start(), READ_CHARS_MAX)))
}

/// The blocks as one line. That can join a secret together, so hide it again.
pub(super) fn joined(blocks: &[Block]) -> String {
    let texts: Vec<_> = blocks.iter().map(|block| block.text.as_str()).collect();
    unmark(&texts.join(" "))
}

/// The blocks of a text that the caller has bounded. A secret that stripping has joined together is hidden at once,
/// before a sentence's end or a changed letter can take it apart again.
pub(super) fn blocks(markdown: &str, secrets: &Secrets) -> Vec<Block> {
    let mut blocks = parse(markdown);
    for block in &mut blocks {
        let plain = unmark(&block.text);
        let hidden = secrets.redact(plain.as_str());
        if hidden != plain {
            block.text = hidden.into_owned();
        }
    }
    blocks
}

/// A block's text as it is shown: on one line, with no marks and no control characters.
pub(super) fn unmark(marked: &str) -> String {
    let is_plain = marked.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_plain && !marked.contains("  ") {
        return marked.trim().to_owned();
    }
    let is_hidden = |c: char| c == CODE_MARK || c.is_control() && !c.is_whitespace();
    if marked.contains(is_hidden) { text::collapse(&marked.replace(is_hidden, "")) } else { text::collapse(marked) }
}

/// The blocks read so far, and where in the document the next text falls.
#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    text: String,
    heading: Option<Role>,
    list_depth: usize,
    aside_depth: usize,
    /// How much of `text`, from its start, is bold.
    bold_bytes: usize,
}

impl Reader {
    fn end_block(&mut self) {
        /// A longer bold line is a stressed sentence.
        const HEADING_WORDS_MAX: usize = 5;
        let text = std::mem::take(&mut self.text);
        let bold_bytes = std::mem::take(&mut self.bold_bytes);
        let is_label = text[bold_bytes..].trim_end_matches([':', '：', ' ']).is_empty()
            && !text.ends_with(['.', '!', '?', '。', '？'])
            && text.split_whitespace().count() <= HEADING_WORDS_MAX;
        let role = match (self.heading, self.list_depth) {
            _ if self.aside_depth > 0 => Role::Aside,
            (Some(role), _) => role,
            (None, 0) if is_label => Role::Heading,
            (None, 0) => Role::Paragraph,
            (None, 1) => Role::Item,
            (None, _) => Role::NestedItem,
        };
        if !text.trim().is_empty() {
            self.blocks.push(Block { text, role });
        }
    }

    /// Agents seldom wrap their lines, so a single line break usually ends a thought.
    fn line_break(&mut self, next_line: &str) {
        let is_wrapped = self.text.ends_with(|c: char| c.is_alphanumeric() || c == ',')
            && self.bold_bytes < self.text.len()
            && next_line.trim_start().starts_with(|c: char| c.is_alphabetic() || "`(\"".contains(c));
        if is_wrapped {
            self.text.push(' ');
        } else {
            self.end_block();
        }
    }

    fn code(&mut self, code: &str) {
        for (index, word) in code.split(' ').enumerate() {
            if index > 0 {
                self.text.push(GLUE);
            }
            self.text.push(CODE_MARK);
            self.text.push_str(word);
        }
    }
}

fn parse(markdown: &str) -> Vec<Block> {
    let mut reader = Reader::default();
    let options = Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS;
    for (event, range) in Parser::new_ext(markdown, options).into_offset_iter() {
        let before = &markdown[..range.start];
        let source = &markdown[range.clone()];
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                reader.end_block();
                reader.heading = Some(if level == HeadingLevel::H1 { Role::Title } else { Role::Heading });
            }
            Event::End(TagEnd::Heading(_)) => {
                reader.end_block();
                reader.heading = None;
            }
            Event::Start(Tag::CodeBlock(_) | Tag::Table(_) | Tag::BlockQuote(_)) => {
                reader.end_block();
                reader.aside_depth += 1;
            }
            Event::End(TagEnd::CodeBlock | TagEnd::Table | TagEnd::BlockQuote(_)) => {
                reader.end_block();
                reader.aside_depth -= 1;
            }
            Event::Start(Tag::List(first_number)) => {
                reader.end_block();
                reader.list_depth += 1;
                // A year that opens a sentence is not a list number.
                if let Some(year @ 100..) = first_number {
                    reader.text = format!("{year}.{GLUE}");
                }
            }
            Event::End(TagEnd::List(_)) => reader.list_depth -= 1,
            Event::End(TagEnd::Paragraph | TagEnd::Item | TagEnd::HtmlBlock) | Event::HardBreak => reader.end_block(),
            Event::SoftBreak => reader.line_break(&markdown[range.end..]),
            Event::End(TagEnd::TableCell) => reader.text.push(' '),
            Event::Code(code) => reader.code(&code),
            Event::Text(part) | Event::Html(part) | Event::InlineHtml(part) => {
                if ends_in_windows_path(before) {
                    reader.text.push('\\');
                }
                reader.text.push_str(&part);
            }
            // `__init__.py` and `2*3*4` are not emphasis.
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if is_dunder(source) => reader.text.push_str("__"),
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis)
                if before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '/') =>
            {
                reader.text.push_str(text::head(source, 1));
            }
            Event::End(TagEnd::Strong) if before.is_empty() || before.ends_with('\n') => {
                reader.bold_bytes = reader.text.len();
            }
            _ => {}
        }
    }
    reader.end_block();
    reader.blocks
}

/// In a Windows path, a backslash before `_` or `.` is no escape.
fn ends_in_windows_path(text: &str) -> bool {
    const PATH_CHARS_MAX: usize = 260;
    let Some(text) = text.strip_suffix('\\') else { return false };
    let word = text::tail(text, PATH_CHARS_MAX).rsplit(' ').next().unwrap_or_default();
    word.contains(":\\")
}

fn is_dunder(source: &str) -> bool {
    source.starts_with("__") && source.chars().all(|c| c == '_' || c.is_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_stripped_and_code_is_kept() {
        for (markdown, line) in [
            ("## Reading\n\n- the **parser**\n- `lexer.rs`", "Reading the parser lexer.rs"),
            ("Editing __init__.py and my_module.py", "Editing __init__.py and my_module.py"),
            ("Checking 2*3*4, a * b and Vec<String>", "Checking 2*3*4, a * b and Vec<String>"),
            ("Matching src/*/tests/*.rs", "Matching src/*/tests/*.rs"),
            ("Opening C:\\work\\.env", "Opening C:\\work\\.env"),
            ("2026. december 25-én futott", "2026. december 25-én futott"),
        ] {
            assert_eq!(plain(markdown), line);
        }
    }

    #[test]
    fn each_block_knows_its_role() {
        let markdown = "# Audit\n\n**Changes:**\nOne wrapped\nline\n\n- item\n  - detail\n\n> quoted";
        let roles: Vec<_> = parse(markdown).iter().map(|block| block.role).collect();
        assert_eq!(roles, [Role::Title, Role::Heading, Role::Paragraph, Role::Item, Role::NestedItem, Role::Aside]);
    }
}
