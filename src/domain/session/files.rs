//! The files that a session changed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::base::id::ProjectId;
use crate::domain::turn::files::{clean, resolve};

/// Every read of a summary carries its files.
const FILES_MAX: usize = 500;

pub struct ChangedFiles {
    /// The folder that paths are relative to.
    root: Option<String>,
    /// How many turns wrote each.
    turn_counts: BTreeMap<String, usize>,
}

impl ChangedFiles {
    /// Hooks name a project after its folder. Any other project is taken to be where the session began.
    pub fn new(project_id: Option<&ProjectId>, first_cwd: Option<&str>) -> Self {
        let folder = project_id.map(|id| clean(id)).filter(|folder| {
            is_absolute(folder)
                && first_cwd.is_none_or(|cwd| cwd == folder || !is_absolute(&resolve(cwd, Some(folder))))
        });
        Self { root: folder.or(first_cwd.map(str::to_owned)), turn_counts: BTreeMap::new() }
    }

    pub fn add_turn(&mut self, paths: &[&str], cwd: Option<&str>) {
        let mut distinct = BTreeSet::new();
        for path in paths {
            let whole = match cwd {
                Some(cwd) if is_absolute(cwd) && !is_absolute(path) => clean(&format!("{cwd}/{path}")),
                _ => (*path).to_owned(),
            };
            distinct.insert(resolve(&whole, self.root.as_deref()));
        }
        for path in distinct {
            *self.turn_counts.entry(path).or_default() += 1;
        }
    }

    pub fn most_changed_first(self) -> Vec<String> {
        let mut files: Vec<(String, usize)> = self.turn_counts.into_iter().collect();
        files.sort_by_key(|(_, turn_count)| Reverse(*turn_count));
        files.into_iter().take(FILES_MAX).map(|(path, _)| path).collect()
    }
}

/// For a cleaned path, from any system.
pub(super) fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || path.get(1..3) == Some(":/")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed(project_id: &str, first_cwd: &str) -> Vec<String> {
        let mut files = ChangedFiles::new(Some(&project_id.into()), Some(first_cwd));
        files.add_turn(&["web/z.js", "/srv/shop/web/z.js", "a.py", "/etc/hosts"], Some("/srv/shop"));
        files.add_turn(&["z.js"], Some("/srv/shop/web"));
        files.most_changed_first()
    }

    #[test]
    fn files_are_relative_to_the_project_and_the_most_changed_is_first() {
        let wanted = ["web/z.js", "/etc/hosts", "a.py"];
        assert_eq!(changed("/srv/shop", "/srv/shop/web"), wanted);
        assert_eq!(changed("shop", "/srv/shop"), wanted);
        assert_eq!(changed("/home/ada/shop", "/srv/shop"), wanted);
    }
}
