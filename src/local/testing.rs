//! A scratch git repository for tests.

use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// It has one commit, with `src/tax.py`, `README.md` and a `.gitignore` for `build/`.
pub struct Repository {
    pub root: PathBuf,
    _folder: TempDir,
}

impl Repository {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let repository = Self { root: folder.path().canonicalize().unwrap().join("shop"), _folder: folder };
        repository.write("src/tax.py", "RATE = 19\n");
        repository.write("README.md", "# Shop\n");
        repository.write(".gitignore", "build/\n");
        repository.git(&["init", "-q", "-b", "main"]);
        repository.commit();
        repository
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    pub fn commit(&self) {
        self.git(&["add", "."]);
        self.git(&["-c", "user.name=dev", "-c", "user.email=dev@example.test", "commit", "-qm", "Work"]);
    }

    pub fn git(&self, arguments: &[&str]) {
        let mut git = Command::new("git");
        git.args(arguments).current_dir(&self.root).env("GIT_CONFIG_GLOBAL", "/dev/null");
        assert!(git.status().unwrap().success(), "git {arguments:?}");
    }
}
