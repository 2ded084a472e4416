//! Works out which files a shell command changed.
//!
//! Git names the candidates, and a candidate counts if it last changed while the command ran. Say session A runs
//! `make` from 10 to 20, and `b.py` changes at 15. It is A's, unless at 15 another session was editing `b.py`, or
//! running a command that names it while A's does not, or running one that has already claimed it by ending first.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use super::git::{self, Snapshot};
use crate::base::time::Instant;
use crate::hosts::{Call, CallKind, HostId, word_digests};
use crate::local::project::WorkTree;

/// A file's time comes from a clock that lags by up to one tick of the kernel.
const CLOCK_LAG_MS: i64 = 10;
/// Calls of all sessions that are remembered, to tell whose a change is.
const SPANS_MAX: usize = 1000;
/// A checkout can change any number of files. The rest are not counted.
const FILES_MAX: usize = 5000;

/// A call that may change files, and when it ran.
struct Span {
    session_id: HostId,
    call: Call,
    cwd: PathBuf,
    /// `None` while it waits for an approval.
    began_at: Option<Instant>,
    ended_at: Option<Instant>,
}

#[derive(Default)]
pub struct ShellFiles {
    spans: Vec<Span>,
    /// How each session last saw each work tree. A file that was dirty then and is clean now has changed too.
    snapshots: HashMap<(String, PathBuf), Snapshot>,
}

impl ShellFiles {
    pub fn turn_begins(&mut self, session_id: &HostId, cwd: &Path) {
        if let Some(tree) = WorkTree::around(cwd)
            && let Some(snapshot) = git::snapshot(&tree.root)
        {
            self.snapshots.insert((session_id.to_string(), tree.root), snapshot);
        }
    }

    pub fn forget(&mut self, session_id: &HostId) {
        self.snapshots.retain(|(owner, _), _| owner.as_str() != &**session_id);
    }

    pub fn call_begins(&mut self, session_id: &HostId, call: &Call, cwd: &Path, at: Instant) {
        if matches!(call.kind, CallKind::Shell | CallKind::Edit) {
            if self.spans.len() == SPANS_MAX {
                self.spans.remove(0);
            }
            let (session_id, call) = (session_id.clone(), call.clone());
            self.spans.push(Span { session_id, call, cwd: cwd.into(), began_at: Some(at), ended_at: None });
        }
    }

    /// Moves a call's start to the end of its approval, or with `None` says that it has not started.
    pub fn set_start(&mut self, session_id: &HostId, call: &Call, began_at: Option<Instant>) {
        if let Some(index) = self.open_span(session_id, call) {
            self.spans[index].began_at = began_at;
        }
    }

    /// The files that the call changed, if it was a command.
    pub fn call_ends(&mut self, session_id: &HostId, call: &Call, at: Instant) -> Vec<PathBuf> {
        let Some(index) = self.open_span(session_id, call) else { return Vec::new() };
        self.spans[index].ended_at = Some(at);
        if call.kind != CallKind::Shell || self.spans[index].began_at.is_none() {
            return Vec::new();
        }
        let Some(tree) = WorkTree::around(&self.spans[index].cwd) else { return Vec::new() };
        let candidates = self.candidates(session_id, tree.root);
        let span = &self.spans[index];
        let is_its_own =
            |path: &PathBuf| changed_at(path).is_some_and(|at| span.covers(at) && !self.is_anothers(span, path, at));
        candidates.into_iter().filter(is_its_own).take(FILES_MAX).collect()
    }

    fn open_span(&self, session_id: &HostId, call: &Call) -> Option<usize> {
        self.spans
            .iter()
            .position(|span| span.ended_at.is_none() && span.session_id == *session_id && span.call.is(call))
    }

    fn candidates(&mut self, session_id: &HostId, root: PathBuf) -> BTreeSet<PathBuf> {
        let Some(now) = git::snapshot(&root) else { return BTreeSet::new() };
        let key = (session_id.to_string(), root);
        let before = self.snapshots.remove(&key).unwrap_or_default();
        let mut candidates: BTreeSet<_> = now.dirty.union(&before.dirty).cloned().collect();
        if let (Some(from), Some(to)) = (&before.head, &now.head)
            && from != to
        {
            candidates.extend(git::changed_between(&key.1, from, to));
        }
        candidates.retain(|path| !before.deleted.contains(path) || path.exists());
        self.snapshots.insert(key, now);
        candidates
    }

    fn is_anothers(&self, span: &Span, path: &Path, changed_at: Instant) -> bool {
        let mut rivals =
            self.spans.iter().filter(|rival| rival.session_id != span.session_id && rival.covers(changed_at));
        rivals.any(|rival| match rival.call.kind {
            CallKind::Shell => {
                let shares_tree = WorkTree::around(&rival.cwd).is_some_and(|tree| path.starts_with(tree.root));
                shares_tree && !span.names(path) && (rival.names(path) || rival.ended_at.is_some())
            }
            _ => rival.call.paths.iter().any(|edited| rival.cwd.join(edited.as_str()) == path),
        })
    }
}

impl Span {
    fn covers(&self, at: Instant) -> bool {
        self.began_at.is_some_and(|began_at| began_at.plus_ms(-CLOCK_LAG_MS) <= at)
            && self.ended_at.is_none_or(|ended_at| at <= ended_at)
    }

    fn names(&self, path: &Path) -> bool {
        let name = word_digests(&path.file_name().unwrap_or_default().to_string_lossy());
        !name.is_empty() && self.call.command_words.windows(name.len()).any(|words| words == name)
    }
}

/// When a file last changed. A file that is gone left its time on the folder that it was in.
fn changed_at(path: &Path) -> Option<Instant> {
    let metadata = match fs::symlink_metadata(path) {
        // A submodule or another repository.
        Ok(metadata) if metadata.is_dir() => return None,
        Ok(metadata) => metadata,
        Err(_) => path.ancestors().find_map(|folder| fs::metadata(folder).ok())?,
    };
    change_time(&metadata)
}

/// Unlike the time of modification, this also moves with `mv` and `cp -p`.
#[cfg(unix)]
fn change_time(metadata: &fs::Metadata) -> Option<Instant> {
    use std::os::unix::fs::MetadataExt;
    Some(Instant::from_unix_ms(metadata.ctime() * 1000 + metadata.ctime_nsec() / 1_000_000))
}

#[cfg(not(unix))]
fn change_time(metadata: &fs::Metadata) -> Option<Instant> {
    Some(jiff::Timestamp::try_from(metadata.modified().ok()?).ok()?.into())
}
