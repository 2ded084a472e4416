//! Cutting and joining text, with no regard to what it means.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;

/// How much of a text is read to make one line from it.
pub const READ_CHARS_MAX: usize = 4000;

pub fn collapse(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The first `chars` characters.
pub fn head(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// At most `chars_max` characters, ending in `…` if any were dropped. Never splits a character cluster.
pub fn cut(text: &str, chars_max: usize) -> String {
    if head(text, chars_max).len() == text.len() {
        return text.into();
    }
    let room = head(text, chars_max.saturating_sub(1)).len();
    let end = text.grapheme_indices(true).map(|(start, _)| start).take_while(|start| *start <= room).last();
    format!("{}…", text[..end.unwrap_or(0)].trim_end())
}

/// At most `chars_max` characters of a long text: its start and its end.
pub fn clip(text: &str, chars_max: usize) -> Cow<'_, str> {
    const GAP: &str = " […] ";
    if head(text, chars_max).len() == text.len() {
        return text.into();
    }
    let room = chars_max.saturating_sub(GAP.chars().count());
    let tail = text.char_indices().rev().take(room / 3).last().map_or(text.len(), |(start, _)| start);
    [head(text, room - room / 3), GAP, &text[tail..]].concat().into()
}

/// The first non-empty line, cut.
pub fn first_line(text: &str, chars_max: usize) -> Option<String> {
    text.split(['\n', '\r']).map(str::trim).find(|line| !line.is_empty()).map(|line| cut(line, chars_max))
}

/// The whole text as one line, cut.
pub fn one_line(text: &str, chars_max: usize) -> Option<String> {
    Some(cut(&collapse(head(text.trim_start(), READ_CHARS_MAX)), chars_max)).filter(|line| !line.is_empty())
}

/// Han, kana, Thai, Lao, Khmer and Myanmar: scripts that put no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c as u32,
        0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3040..=0x30FF | 0x3400..=0x4DBF | 0x4E00..=0x9FFF
        | 0xF900..=0xFAFF | 0x20000..=0x323AF)
}
