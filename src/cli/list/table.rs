//! Lays out cells in columns: cut to a terminal's width, and whole for a pipe.

use unicode_width::UnicodeWidthStr;

use crate::cli::terminal::{Screen, fit};

const GAP: &str = "  ";
/// No column is cut below this. It holds every state, and enough of a name to tell it from another.
const COLUMNS_MIN: usize = 12;
/// The line is what a person reads, so other columns give way until it has this much.
const LAST_COLUMNS_WANTED: usize = 48;

/// A heading and rows of text that is already safe to print. The first column is an id and the second a state.
/// A column with nothing under its heading is left out.
pub fn render<const N: usize>(heading: [&str; N], rows: &[[String; N]], screen: Option<Screen>) -> Vec<String> {
    let mut widths: [usize; N] = std::array::from_fn(|column| {
        let widest = rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
        if widest == 0 { 0 } else { widest.max(heading[column].len()) }
    });
    screen.inspect(|screen| narrow(&mut widths, screen.columns));
    let has_colour = screen.is_some_and(|screen| screen.has_colour);
    let line = |cells: &[String; N], is_heading: bool| {
        let mut line = String::new();
        for (column, (cell, width)) in cells.iter().zip(widths).enumerate().filter(|(_, (_, width))| *width > 0) {
            let text = fit(cell, width);
            let style = if is_heading { Some("1") } else { colour(cell).filter(|_| column == 1) };
            line +=
                &style.filter(|_| has_colour).map_or_else(|| text.clone(), |code| format!("\x1b[{code}m{text}\x1b[0m"));
            line += &" ".repeat(width.saturating_sub(text.width()));
            line += GAP;
        }
        line.trim_end().to_owned()
    };
    std::iter::once(line(&heading.map(String::from), true)).chain(rows.iter().map(|row| line(row, false))).collect()
}

/// Cuts the widest column first. The id is cut last of all, since it is there to be copied.
fn narrow(widths: &mut [usize], columns: usize) {
    let total =
        |widths: &[usize]| widths.iter().filter(|width| **width > 0).map(|width| width + GAP.len()).sum::<usize>();
    let last = widths.len() - 1;
    let steps = [
        (last..last + 1, LAST_COLUMNS_WANTED),
        (1..last, COLUMNS_MIN),
        (last..last + 1, LAST_COLUMNS_WANTED / 2),
        (0..last + 1, COLUMNS_MIN),
    ];
    for (range, floor) in steps {
        while total(widths) > columns + GAP.len() {
            let Some(widest) = widths[range.clone()].iter_mut().filter(|width| **width > floor).max() else { break };
            *widest -= 1;
        }
    }
    for column in (2..last).rev().chain([last]) {
        if total(widths) > columns + GAP.len() {
            widths[column] = 0;
        }
    }
}

fn colour(state: &str) -> Option<&'static str> {
    match state {
        "running" => Some("36"),
        "waiting" => Some("1;33"),
        "finished" => Some("32"),
        "failed" | "interrupted" => Some("31"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_line_is_wider_than_the_screen_and_the_id_is_cut_last() {
        let row = ["c".repeat(36), "running".into(), "导出".repeat(20), String::new(), "word ".repeat(30)];
        for columns in 30..200 {
            let screen = Some(Screen { columns, rows: 24, has_colour: false });
            let lines = render(["ID", "STATE", "TITLE", "EMPTY", "LINE"], std::slice::from_ref(&row), screen);
            assert!(lines.iter().all(|line| line.width() <= columns && !line.contains("EMPTY")), "{lines:#?}");
            assert_eq!(lines[1].starts_with(&row[0]), columns >= 85, "{columns}: {lines:#?}");
        }
    }
}
