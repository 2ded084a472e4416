//! Which project a directory belongs to. It reads git's files itself, since a hook has no time to run git.

use std::fs;
use std::path::{Path, PathBuf};

use crate::hosts::directory_id;

pub const OFF_VARIABLE: &str = "TURNLINE_OFF";
pub const OFF_FILE: &str = ".turnline-off";

/// The git work tree around a directory.
pub struct WorkTree {
    pub root: PathBuf,
    /// Holds this tree's `HEAD`.
    git_folder: PathBuf,
}

impl WorkTree {
    pub fn around(directory: &Path) -> Option<Self> {
        directory.ancestors().find_map(Self::at)
    }

    /// In a linked work tree or a submodule, `.git` is a file that names the real folder.
    fn at(root: &Path) -> Option<Self> {
        let mut git_folder = root.join(".git");
        if git_folder.is_file() {
            git_folder = root.join(fs::read_to_string(&git_folder).ok()?.strip_prefix("gitdir:")?.trim());
        }
        git_folder.join("HEAD").is_file().then(|| Self { root: root.into(), git_folder })
    }

    /// The repository's main working tree, or the repository itself if it is bare.
    pub fn main(&self) -> PathBuf {
        let Ok(common) = fs::read_to_string(self.git_folder.join("commondir")) else { return self.root.clone() };
        let common = resolved(&self.git_folder.join(common.trim()));
        match common.parent() {
            Some(parent) if common.ends_with(".git") => parent.into(),
            _ => common,
        }
    }

    pub fn branch(&self) -> Option<String> {
        let head = fs::read_to_string(self.git_folder.join("HEAD")).ok()?;
        let branch = head.trim().strip_prefix("ref: refs/heads/")?;
        // A repository that keeps its references in a table leaves this in the file.
        (branch != ".invalid").then(|| branch.to_owned())
    }
}

/// The main working tree of the directory's repository, else the directory.
pub fn of(directory: &Path) -> String {
    let project = WorkTree::around(directory).map_or_else(|| directory.into(), |tree| resolved(&tree.main()));
    let project = project.to_string_lossy();
    directory_id(&project).map_or_else(|| project.to_string(), |id| id.to_string())
}

/// Whether an `.turnline-off` file in the directory, above it, or in its main working tree forbids reports.
pub fn is_off(directory: &Path) -> bool {
    let has_file = |folder: &Path| folder.join(OFF_FILE).exists();
    directory.ancestors().any(has_file) || WorkTree::around(directory).is_some_and(|tree| has_file(&tree.main()))
}

/// Without links and `..`, so that all ways to one repository give one project.
fn resolved(path: &Path) -> PathBuf {
    let Ok(real) = path.canonicalize() else { return path.into() };
    // Windows answers in a form that no program shows to people.
    real.to_str().and_then(|text| text.strip_prefix(r"\\?\")).map_or_else(|| real.clone(), PathBuf::from)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::local::testing::Repository;

    #[test]
    fn a_subdirectory_and_a_linked_tree_belong_to_the_main_tree() {
        let repository = Repository::new();
        let linked = repository.root.with_file_name("linked");
        repository.git(&["worktree", "add", "-q", "-b", "feature", linked.to_str().unwrap()]);
        for directory in [repository.root.join("src"), linked.join("src")] {
            assert_eq!(of(&directory), repository.root.to_str().unwrap());
        }
        assert_eq!(WorkTree::around(&linked).unwrap().branch().as_deref(), Some("feature"));

        assert!(!is_off(&linked));
        repository.write(OFF_FILE, "");
        assert!(is_off(&linked.join("src")));
    }

    #[test]
    fn a_directory_outside_git_is_its_own_project() {
        assert_eq!(of(Path::new("/no/such/folder")), "/no/such/folder");
        assert_eq!(directory_id(r"d:\src\shop").as_deref(), Some(r"D:\src\shop"));
    }
}
