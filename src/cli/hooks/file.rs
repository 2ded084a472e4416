//! Replaces a settings file whole or not at all, keeping its links, its permissions and a backup.

use std::fs::{self, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

/// As many as Linux follows.
const LINKS_MAX: usize = 40;

pub struct SettingsFile {
    /// As the host knows it. Backups go here, and so stay out of a dotfiles repository.
    path: PathBuf,
    /// Where its links lead, whether or not a file is there.
    target: PathBuf,
    existing: Option<Existing>,
}

struct Existing {
    text: String,
    metadata: Metadata,
}

impl SettingsFile {
    pub fn read(path: &Path) -> Result<Self> {
        let path = std::path::absolute(path)?;
        let mut target = path.clone();
        for _ in 0..LINKS_MAX {
            let Ok(link) = fs::read_link(&target) else { break };
            target.pop();
            target.push(link);
        }
        let existing = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            text => Some(Existing { text: text.context("it cannot be read")?, metadata: fs::metadata(&path)? }),
        };
        Ok(Self { path, target, existing })
    }

    pub fn text(&self) -> &str {
        self.existing.as_ref().map_or("", |existing| &existing.text)
    }

    /// Returns the backup's path, if there was a file to back up.
    pub fn replace(&self, text: &str) -> Result<Option<PathBuf>> {
        let is_locked = self.existing.as_ref().is_some_and(|existing| existing.metadata.permissions().readonly());
        ensure!(!is_locked, "it is read-only");
        let draft = self.draft(&self.target, text).context("cannot write in its folder")?;
        let backup =
            if self.existing.is_some() { Some(self.back_up().context("cannot write a backup")?) } else { None };
        // A running host saves its settings too.
        ensure!(Self::read(&self.path)?.text() == self.text(), "another program changed it just now; try again");
        draft.persist(&self.target).map_err(|failure| failure.error).context("it cannot be replaced")?;
        Ok(backup)
    }

    /// Takes the first free number, so that no backup replaces another.
    fn back_up(&self) -> io::Result<PathBuf> {
        let mut draft = self.draft(&self.path, self.text())?;
        let mut number = 1;
        loop {
            let path = self.path.with_added_extension(format!("turnline-{number}.bak"));
            match draft.persist_noclobber(&path) {
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => {
                    draft = taken.file;
                    number += 1;
                }
                kept => return kept.map(|_| path).map_err(|failure| failure.error),
            }
        }
    }

    /// A finished copy in the same folder as `beside`, since only there is a rename atomic.
    fn draft(&self, beside: &Path, text: &str) -> io::Result<NamedTempFile> {
        let folder = beside.parent().unwrap_or(beside);
        fs::create_dir_all(folder)?;
        let mut draft = NamedTempFile::new_in(folder)?;
        draft.write_all(text.as_bytes())?;
        if let Some(Existing { metadata, .. }) = &self.existing {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Under sudo this keeps the file its user's. Anyone else may not give a file away, and need not.
                let _ = fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()));
            }
            draft.as_file().set_permissions(metadata.permissions())?;
        }
        draft.as_file().sync_all()?;
        Ok(draft)
    }
}
