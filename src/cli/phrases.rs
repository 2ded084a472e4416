//! Parts of a row in words, for the commands that print rows.

use crate::wire::row::Row;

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
