//! Lays out cells in columns: cut to a terminal's width, and whole for a pipe.

use clap::builder::styling::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use super::terminal::{self, Screen, fit};

const GAP: &str = "  ";
/// No column is cut below this. It holds every state, and enough of a name to tell it from another.
const WIDTH_MIN: usize = 12;
/// The prose is what a person reads, so other columns give way until it has this much.
const PROSE_WIDTH_WANTED: usize = 48;
/// A name that is cut further is no longer recognised, so details are dropped first.
const NAME_WIDTH_WANTED: usize = 28;

/// A column's heading, by what the column holds. That decides how it gives way on a narrow screen.
#[derive(Clone, Copy, PartialEq)]
pub enum Column {
    /// There to be copied, so it is cut late.
    Id(&'static str),
    /// Short, and always shown.
    Status(&'static str),
    /// Aligned to the right, and never cut.
    Figure(&'static str),
    Name(&'static str),
    Prose(&'static str),
    /// Shown only where there is room.
    Detail(&'static str),
}

impl Column {
    fn heading(self) -> &'static str {
        let (Self::Id(heading)
        | Self::Status(heading)
        | Self::Figure(heading)
        | Self::Name(heading)
        | Self::Prose(heading)
        | Self::Detail(heading)) = self;
        heading
    }
}

/// Text that is safe to print, and its style.
#[derive(Clone, Default)]
pub struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub fn plain(text: impl AsRef<str>) -> Self {
        Self::styled(text, Style::new())
    }

    pub fn styled(text: impl AsRef<str>, style: Style) -> Self {
        Self { text: terminal::line(text.as_ref()), style }
    }
}

/// The colour of a state, or of a reason for attention.
pub fn state_style(state: &str) -> Style {
    match state {
        "running" => AnsiColor::Cyan.on_default(),
        "waiting" | "asked" => AnsiColor::Yellow.on_default(),
        "finished" => AnsiColor::Green.on_default(),
        "failed" | "interrupted" | "missed" => AnsiColor::Red.on_default(),
        _ => Style::new(),
    }
}

/// The heading's line, then a line for each row. A column with nothing under its heading is left out.
pub fn render<const N: usize>(columns: [Column; N], rows: &[[Cell; N]], screen: Option<Screen>) -> Vec<String> {
    let mut layout = Layout { columns, widths: [0; N] };
    for row in rows {
        for (index, cell) in row.iter().enumerate() {
            if !cell.text.is_empty() {
                layout.widths[index] = layout.widths[index].max(cell.text.width()).max(columns[index].heading().len());
            }
        }
    }
    if let Some(screen) = screen {
        layout.narrow(screen.columns);
    }
    let heading = columns.map(|column| Cell::styled(column.heading(), Style::new().bold()));
    std::iter::once(&heading).chain(rows).map(|cells| layout.line(cells)).collect()
}

struct Layout<const N: usize> {
    columns: [Column; N],
    /// Zero for a column that is left out.
    widths: [usize; N],
}

impl<const N: usize> Layout<N> {
    /// Each step does nothing once the table fits.
    fn narrow(&mut self, room: usize) {
        use Column::{Detail, Figure, Id, Name, Prose};
        self.cut(room, PROSE_WIDTH_WANTED, |column| matches!(column, Prose(_)));
        self.cut(room, NAME_WIDTH_WANTED, |column| matches!(column, Name(_) | Detail(_)));
        self.leave_out(room, |column| matches!(column, Detail(_)));
        self.cut(room, PROSE_WIDTH_WANTED / 2, |column| matches!(column, Name(_) | Prose(_)));
        self.cut(room, WIDTH_MIN, |column| matches!(column, Id(_) | Name(_) | Prose(_)));
        self.leave_out(room, |column| matches!(column, Figure(_)));
        self.leave_out(room, |column| matches!(column, Name(_) | Prose(_)));
        self.cut(room, 1, |_| true);
    }

    fn fits(&self, room: usize) -> bool {
        let with_gaps: usize = self.widths.iter().filter(|width| **width > 0).map(|width| width + GAP.len()).sum();
        with_gaps <= room + GAP.len()
    }

    /// Takes from the widest of the chosen columns, down to `floor`.
    fn cut(&mut self, room: usize, floor: usize, is_chosen: impl Fn(Column) -> bool) {
        while !self.fits(room) {
            let chosen = (0..N).filter(|index| is_chosen(self.columns[*index]) && self.widths[*index] > floor);
            let Some(widest) = chosen.max_by_key(|index| self.widths[*index]) else { return };
            self.widths[widest] -= 1;
        }
    }

    /// Leaves out the chosen columns, from the right.
    fn leave_out(&mut self, room: usize, is_chosen: impl Fn(Column) -> bool) {
        for index in (0..N).rev() {
            if !self.fits(room) && is_chosen(self.columns[index]) {
                self.widths[index] = 0;
            }
        }
    }

    fn line(&self, cells: &[Cell; N]) -> String {
        let mut line = String::new();
        for (index, Cell { text, style }) in cells.iter().enumerate() {
            let width = self.widths[index];
            if width == 0 {
                continue;
            }
            let text = fit(text, width);
            let padding = " ".repeat(width.saturating_sub(text.width()));
            line += &match self.columns[index] {
                Column::Figure(_) => format!("{padding}{style}{text}{style:#}{GAP}"),
                _ => format!("{style}{text}{style:#}{padding}{GAP}"),
            };
        }
        line.trim_end().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::Column::*;
    use super::*;

    #[test]
    fn no_line_is_wider_than_the_screen_and_the_id_is_cut_late() {
        let columns = [Id("ID"), Status("STATE"), Detail("HOST"), Name("TITLE"), Name("EMPTY"), Prose("LINE")];
        let id = "c".repeat(36);
        let rows = [[&*id, "running", "codex", &"导出".repeat(20), "", &"word ".repeat(30)].map(Cell::plain)];
        for room in 10..200 {
            let lines = render(columns, &rows, Some(Screen { columns: room, rows: 24 }));
            let lines: Vec<_> = lines.iter().map(|line| anstream::adapter::strip_str(line).to_string()).collect();
            assert!(lines.iter().all(|line| line.width() <= room && !line.contains("EMPTY")), "{lines:#?}");
            assert_eq!(lines[1].starts_with(&id), room >= 97, "{room}: {lines:#?}");
            assert_eq!(lines[1].contains("codex"), room >= 132, "{room}: {lines:#?}");
        }
    }
}
