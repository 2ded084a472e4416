//! `--no-overlap`: a lock for each task, among this user's runs on this machine.

use std::fs::{File, TryLockError};

use anyhow::{Context, Result};

use crate::base::digest::digest;
use crate::base::id::ConversationId;
use crate::local::folders;

pub struct TaskLock(File);

impl TaskLock {
    /// `None` while another run holds it.
    pub fn take(row_id: &ConversationId) -> Result<Option<Self>> {
        let folder = folders::state()?.join("runs");
        folders::create(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let path = folder.join(format!("{:016x}.lock", digest(&[row_id])));
        let file = File::create(&path).with_context(|| format!("cannot create {}", path.display()))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error).context(format!("cannot lock {}", path.display())),
        }
        // The command inherits the lock, so that it still holds if the runner alone is killed.
        #[cfg(unix)]
        rustix::io::fcntl_setfd(&file, rustix::io::FdFlags::empty())?;
        Ok(Some(Self(file)))
    }
}

impl Drop for TaskLock {
    /// Closing the file would not do: a daemon that the command started has inherited it too.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
