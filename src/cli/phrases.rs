//! Parts of a row in words, for the commands that print rows.

use super::table::{Cell, state_style};
use crate::base::named::Named;
use crate::domain::state::State;
use crate::wire::row::{Attention, Row};

/// A row's state, or with an exclamation mark the reason why it needs a person.
pub fn state(state: State, attention: Option<&Attention>) -> Cell {
    match attention.map(|attention| attention.reason.as_str()) {
        Some(reason) => Cell::styled(format!("{reason}!"), state_style(reason).bold()),
        None => Cell::styled(state.as_str(), state_style(state.as_str())),
    }
}

/// The parts that are not empty.
pub fn joined<'a>(parts: impl IntoIterator<Item = &'a str>, separator: &str) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
}

/// The row's name. It is empty where it would only repeat the id, which is printed beside it.
pub fn title(row: &Row) -> &str {
    if row.display_title == row.id.as_str() { "" } else { &row.display_title }
}

/// Such as `codex on main`.
pub fn host(row: &Row) -> String {
    joined([metadata(row, "host"), metadata(row, "branch")], " on ")
}

/// A text of the host's metadata, or nothing.
pub fn metadata<'a>(row: &'a Row, key: &str) -> &'a str {
    row.metadata.get(key).and_then(|value| value.as_str()).unwrap_or_default()
}
