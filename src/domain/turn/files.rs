//! Which files a turn changed. Paths are compared by their text alone; no file is ever opened.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::digest::digest;
use crate::base::text::head;
use crate::domain::event::Tool;

/// The longest path that common file systems accept.
pub const PATH_CHARS_MAX: usize = 4096;
/// Keeps a key within the size of an index entry.
const TOOL_CHARS_MAX: usize = 64;

/// One way in which a write was spelled. A turn keeps each, because its `cwd` may arrive after its writes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Write {
    /// Equal for two writes exactly when they count as one file.
    #[serde(rename = "name")]
    pub key: String,
    /// `None` for a write that named no path, which counts once for each tool.
    pub path: Option<String>,
}

impl Write {
    pub fn of(tool: &Tool, cwd: Option<&str>) -> Self {
        let key = match &tool.path {
            Some(path) => key_of(path, cwd),
            None => format!("/{}", head(&tool.name, TOOL_CHARS_MAX)),
        };
        Self { key, path: tool.path.clone() }
    }

    /// Gives it the key that it has under another working directory.
    pub fn move_under(&mut self, cwd: Option<&str>) {
        if let Some(path) = &self.path {
            self.key = key_of(path, cwd);
        }
    }
}

fn key_of(path: &str, cwd: Option<&str>) -> String {
    format!("{:016x}", digest(&[&resolve(path, cwd)]))
}

/// The distinct paths, sorted.
pub fn listed<'a>(paths: impl IntoIterator<Item = &'a str>, cwd: Option<&str>) -> BTreeSet<String> {
    paths.into_iter().map(|path| resolve(path, cwd)).collect()
}

/// The root of an absolute path, and the rest.
fn split_root(path: &str) -> (&str, &str) {
    match path.as_bytes() {
        [b'/', ..] => path.split_at(1),
        [drive, b':', b'/', ..] if drive.is_ascii_alphabetic() => path.split_at(3),
        _ => ("", path),
    }
}

/// Forward slashes, and no `.` or `..` that can be avoided.
pub fn clean(path: &str) -> String {
    let path = path.replace('\\', "/");
    let (root, rest) = split_root(&path);
    let mut parts: Vec<&str> = Vec::new();
    for part in rest.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            ".." if !root.is_empty() => {}
            _ => parts.push(part),
        }
    }
    if root.is_empty() && parts.is_empty() { ".".into() } else { root.to_uppercase() + &parts.join("/") }
}

/// A cleaned path as the turn lists it: relative if it lies under `cwd`.
pub fn resolve(path: &str, cwd: Option<&str>) -> String {
    let Some(cwd) = cwd.filter(|cwd| !split_root(cwd).0.is_empty()) else { return path.into() };
    let absolute = if split_root(path).0.is_empty() { clean(&format!("{cwd}/{path}")) } else { path.into() };
    let inside = absolute.strip_prefix(cwd.trim_end_matches('/')).and_then(|rest| rest.strip_prefix('/'));
    inside.filter(|rest| !rest.is_empty()).map_or_else(|| absolute.clone(), String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_file_resolve_alike() {
        for (path, cwd, listed) in [
            ("./src//x/../a.py", None, "src/a.py"),
            ("../shop/src/a.py", Some("/srv/shop/"), "src/a.py"),
            ("/srv/shopping/a.py", Some("/srv/shop"), "/srv/shopping/a.py"),
            ("../../../etc/hosts", Some("/srv/shop"), "/etc/hosts"),
            ("c:\\work\\src\\a.py", Some("C:\\work"), "src/a.py"),
            ("/a.py", Some("/"), "a.py"),
            ("../a.py", None, "../a.py"),
        ] {
            assert_eq!(resolve(&clean(path), cwd.map(clean).as_deref()), listed);
        }
    }
}
