//! Everything that the commands print goes through here, so that no text can act on a terminal.

use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;
use terminal_size::{Height, Width, terminal_size_of};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::base::time::Instant;
use crate::domain::words::locale::Locale;

/// The reader closed the pipe, as `head` does. The command stops, and that is no failure.
#[derive(Debug, thiserror::Error)]
#[error("the reader closed the pipe")]
pub struct ReaderLeft;

/// Writes to stdout. Styles are dropped for a pipe, and under `NO_COLOR`.
pub fn print(text: &str) -> Result<()> {
    write(anstream::stdout().lock(), text)
}

/// Writes a frame that moves the cursor, which `NO_COLOR` must not take away.
pub fn draw(frame: &str) -> Result<()> {
    write(anstream::AutoStream::always_ansi(io::stdout()).lock(), frame)
}

/// The line as [`print`] would write it, for a frame.
pub fn styled_as_wanted(line: &str) -> String {
    if anstream::AutoStream::choice(&io::stdout()) == anstream::ColorChoice::Never {
        anstream::adapter::strip_str(line).to_string()
    } else {
        line.to_owned()
    }
}

fn write(mut stdout: impl Write, text: &str) -> Result<()> {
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
    if !is_control(c) {
        c
    } else if c.is_whitespace() {
        ' '
    } else {
        char::REPLACEMENT_CHARACTER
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

/// One line of JSON with the same value. serde_json escapes only C0, so the rest is escaped here.
pub fn json(value: &Value) -> String {
    let mut escaped = String::new();
    for c in value.to_string().chars() {
        if is_control(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped + "\n"
}

/// At most `columns` wide, ending in `…` if anything was dropped.
pub fn fit(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.into();
    }
    let mut kept = String::new();
    let mut used = 0;
    for cluster in text.graphemes(true) {
        used += cluster.width();
        if used >= columns {
            break;
        }
        kept += cluster;
    }
    if columns > 0 {
        kept.push('…');
    }
    kept
}

/// In English, like the headings around it, whatever the service's language.
pub fn duration(duration_ms: i64, incomplete: bool) -> String {
    Locale::english().duration(duration_ms, incomplete)
}

/// The time of day for today, the day as well for this year, and otherwise the date.
pub fn local_time(time: Instant) -> String {
    let time = time.timestamp().to_zoned_datetime(TimeZone::system());
    let now = Timestamp::now().to_zoned_datetime(TimeZone::system());
    let format = if time.date() == now.date() {
        "%H:%M:%S"
    } else if time.year() == now.year() {
        "%b %d %H:%M"
    } else {
        "%Y-%m-%d"
    };
    time.strftime(format).to_string()
}

/// The terminal that stdout is.
#[derive(Clone, Copy)]
pub struct Screen {
    pub columns: usize,
    pub rows: usize,
}

impl Screen {
    /// `None` for a pipe, a file, or a terminal that has no size or cannot move its cursor.
    pub fn of_stdout() -> Option<Self> {
        if std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
            return None;
        }
        let (Width(columns), Height(rows)) = terminal_size_of(io::stdout())?;
        Some(Self { columns: columns.into(), rows: rows.into() })
    }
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
