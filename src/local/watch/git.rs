//! Asks git about a work tree. It takes no lock and writes nothing, so it cannot get in the agent's way.

use std::collections::BTreeSet;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// Reports wait while git runs.
const PATIENCE: Duration = Duration::from_secs(3);
const OUTPUT_BYTES_MAX: u64 = 16 << 20;

#[derive(Default)]
pub struct Snapshot {
    pub head: Option<String>,
    /// What differs from `head`, with untracked files and without ignored ones.
    pub dirty: BTreeSet<PathBuf>,
    /// The dirty files that are not there.
    pub deleted: BTreeSet<PathBuf>,
}

pub fn snapshot(root: &Path) -> Option<Snapshot> {
    let status = ["status", "--porcelain=v2", "--branch", "--no-ahead-behind", "-z", "-uall", "--no-renames"];
    let mut snapshot = Snapshot::default();
    for entry in run(root, &status)?.split('\0') {
        if let Some(head) = entry.strip_prefix("# branch.oid ") {
            snapshot.head = Some(head.to_owned());
        }
        let fields_before_path = match entry.chars().next() {
            Some('?') => 1,
            Some('1') => 8,
            Some('u') => 10,
            _ => continue,
        };
        snapshot
            .dirty
            .extend(entry.splitn(fields_before_path + 1, ' ').nth(fields_before_path).map(|path| root.join(path)));
    }
    snapshot.deleted = snapshot.dirty.iter().filter(|path| !path.exists()).cloned().collect();
    Some(snapshot)
}

pub fn changed_between(root: &Path, from: &str, to: &str) -> Vec<PathBuf> {
    let names = run(root, &["diff-tree", "-r", "--name-only", "--no-renames", "-z", from, to]).unwrap_or_default();
    names.split_terminator('\0').map(|name| root.join(name)).collect()
}

pub fn ignores(root: &Path, path: &Path) -> bool {
    path.to_str().is_some_and(|path| run(root, &["check-ignore", "-q", "--", path]).is_some())
}

/// The output, if git succeeds in time.
fn run(root: &Path, arguments: &[&str]) -> Option<String> {
    // A file, unlike a pipe, needs no reader while git is being waited for.
    let mut output = tempfile::tempfile().ok()?;
    let mut git = Command::new("git");
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false"]).args(arguments).current_dir(root);
    // The sender serves all repositories, whichever one it was started in.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let mut git = git.stdin(Stdio::null()).stdout(output.try_clone().ok()?).stderr(Stdio::null()).spawn().ok()?;
    let began = Instant::now();
    while matches!(git.try_wait(), Ok(None)) {
        if began.elapsed() > PATIENCE {
            git.kill().ok();
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    if !git.wait().ok()?.success() {
        return None;
    }
    let mut bytes = Vec::new();
    output.rewind().ok()?;
    output.take(OUTPUT_BYTES_MAX).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
