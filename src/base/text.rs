//! Cutting and joining text, with no regard to what it means.

use std::borrow::Cow;

use unicode_segmentation::UnicodeSegmentation;

/// How much of a text is read to make one line from it.
pub const READ_CHARS_MAX: usize = 4000;

/// The words of a text, with one space between them.
pub fn collapse(text: &str) -> String {
    let mut collapsed = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !collapsed.is_empty() {
            collapsed.push(' ');
        }
        collapsed.push_str(word);
    }
    collapsed
}

/// The first `chars` characters.
pub fn head(text: &str, chars: usize) -> &str {
    if text.len() <= chars {
        return text;
    }
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// The last `chars` characters.
pub fn tail(text: &str, chars: usize) -> &str {
    let start = text.char_indices().rev().take(chars).last().map_or(text.len(), |(start, _)| start);
    &text[start..]
}

pub fn fits(text: &str, chars_max: usize) -> bool {
    head(text, chars_max).len() == text.len()
}

/// At most `chars_max` characters, ending in `…` if any were dropped. Never splits a character cluster.
pub fn cut(text: &str, chars_max: usize) -> String {
    if fits(text, chars_max) {
        return text.into();
    }
    let room = head(text, chars_max.saturating_sub(1)).len();
    let end = text.grapheme_indices(true).map(|(start, _)| start).take_while(|start| *start <= room).last();
    format!("{}…", text[..end.unwrap_or(0)].trim_end())
}

/// As [`cut`], but between words, unless that would waste a third of the room on one long word.
pub fn cut_at_word(text: &str, chars_max: usize) -> String {
    if fits(text, chars_max) {
        return text.into();
    }
    let room = head(text, chars_max);
    match room.rfind(' ') {
        Some(space) if space >= room.len() * 2 / 3 => {
            format!("{}…", room[..space].trim_end_matches([' ', ',', ';', ':', '—', '–', '-', '(']))
        }
        _ => cut(text, chars_max),
    }
}

/// At most `chars_max` characters of a long text: its start and its end.
pub fn clip(text: &str, chars_max: usize) -> Cow<'_, str> {
    const GAP: &str = " […] ";
    if fits(text, chars_max) {
        return text.into();
    }
    let room = chars_max.saturating_sub(GAP.chars().count());
    [head(text, room - room / 3), GAP, tail(text, room / 3)].concat().into()
}

/// The first non-empty line, cut.
pub fn first_line(text: &str, chars_max: usize) -> Option<String> {
    text.split(['\n', '\r']).map(str::trim).find(|line| !line.is_empty()).map(|line| cut(line, chars_max))
}

/// The whole text as one line, cut.
pub fn one_line(text: &str, chars_max: usize) -> Option<String> {
    let line = collapse(head(text.trim_start(), READ_CHARS_MAX));
    if line.is_empty() { None } else { Some(cut(&line, chars_max)) }
}

/// Han, kana, Thai, Lao, Khmer and Myanmar: scripts that put no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c as u32,
        0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3040..=0x30FF | 0x3400..=0x4DBF | 0x4E00..=0x9FFF
        | 0xF900..=0xFAFF | 0x20000..=0x323AF)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::seeded;

    #[test]
    fn a_cut_falls_between_words_where_there_are_any() {
        assert_eq!(cut_at_word("Moved the retries, then the timeouts", 22), "Moved the retries…");
        assert_eq!(cut_at_word("Moved the retries", 17), "Moved the retries");
        assert_eq!(cut_at_word("See https://example.org/a/b", 16), "See https://exa…");
        assert_eq!(cut_at_word("修复了导出的问题", 5), "修复了导…");
    }

    #[test]
    fn a_clipped_text_keeps_both_ends() {
        assert_eq!(clip("abcdefghijklmnopqrstuvwxyz", 14), "abcdef […] xyz");
    }

    proptest! {
        #![proptest_config(seeded(500))]

        #[test]
        fn no_cut_exceeds_its_cap_or_splits_a_cluster(text in "(👨‍👩‍👧|e\u{301}|🇭🇺|导出|word| ){0,60}", cap in 1usize..80) {
            prop_assert!(fits(&clip(&text, cap + 5), cap + 5));
            for short in [cut(&text, cap), cut_at_word(&text, cap)] {
                prop_assert!(fits(&short, cap));
                if let Some(kept) = short.strip_suffix('…') {
                    prop_assert!(text.starts_with(kept));
                    prop_assert!(text.grapheme_indices(true).any(|(start, _)| start == kept.len()));
                }
            }
        }
    }
}
