//! Everything that the client commands print goes through here, so that no text can act on a terminal.

use std::fmt::Write as _;
use std::io::{self, ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result};
use serde_json::Value;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// The reader closed the pipe, as `head` does. The command stops, and that is no failure.
#[derive(Debug, thiserror::Error)]
#[error("the reader closed the pipe")]
pub struct ReaderLeft;

pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(ReaderLeft.into()),
        written => written.context("cannot write the output"),
    }
}

/// A line on stderr. If that fails, there is nowhere left to say so.
pub fn note(text: &str) {
    let _ = io::stderr().write_all(format!("{}\n", lines(text)).as_bytes());
}

/// C0, DEL and C1, the line separators, and the characters that reorder text.
fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn harmless(c: char) -> char {
    match c {
        _ if !is_control(c) => c,
        _ if c.is_whitespace() => ' ',
        _ => char::REPLACEMENT_CHARACTER,
    }
}

/// The text on one line, with a visible mark for each control character.
pub fn line(text: &str) -> String {
    text.chars().map(harmless).collect()
}

/// As [`line`], but line breaks and tabs stay.
pub fn lines(text: &str) -> String {
    text.replace("\r\n", "\n").chars().map(|c| if matches!(c, '\n' | '\t') { c } else { harmless(c) }).collect()
}

/// A string of a reply as one line. Empty if it is absent.
pub fn field(value: &Value) -> String {
    line(value.as_str().unwrap_or_default())
}

/// One line of JSON with the same value. serde_json escapes only C0, so the rest is escaped here.
pub fn json(value: &Value) -> String {
    let mut escaped = String::new();
    for c in value.to_string().chars() {
        let _ = if is_control(c) { write!(escaped, "\\u{:04x}", u32::from(c)) } else { escaped.write_char(c) };
    }
    escaped + "\n"
}

/// At most `columns` wide, ending in `…` if anything was dropped.
pub fn fit(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.into();
    }
    let mut used = 0;
    let fits = |cluster: &&str| {
        used += cluster.width();
        used < columns
    };
    text.graphemes(true).take_while(fits).chain((columns > 0).then_some("…")).collect()
}

/// The terminal that stdout is.
#[derive(Clone, Copy)]
pub struct Screen {
    pub columns: usize,
    pub rows: usize,
    pub has_colour: bool,
}

impl Screen {
    /// `None` for a pipe, a file or a terminal that cannot move its cursor.
    pub fn of_stdout() -> Option<Self> {
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let (columns, rows) = size().filter(|(columns, rows)| *columns > 0 && *rows > 0).unwrap_or((80, 24));
        let has_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        (io::stdout().is_terminal() && !is_dumb).then_some(Self { columns, rows, has_colour })
    }
}

#[cfg(unix)]
fn size() -> Option<(usize, usize)> {
    rustix::termios::tcgetwinsize(io::stdout()).ok().map(|size| (size.ws_col.into(), size.ws_row.into()))
}

#[cfg(not(unix))]
fn size() -> Option<(usize, usize)> {
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_cut_by_width_and_between_clusters() {
        assert_eq!([4, 5, 6].map(|columns| fit("导出表", columns)), ["导…", "导出…", "导出表"]);
        assert_eq!([0, 1, 2].map(|columns| fit("e\u{301}te", columns)), ["", "…", "e\u{301}…"]);
    }
}
