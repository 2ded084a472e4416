//! A bounded queue of lines on disk, which many processes add to and one at a time takes from.
//!
//! Writers append to `NAME.ndjson`. The reader renames that to `NAME.taken`, and removes it once it is done with every
//! line. A reader that dies in between leaves the file for the next, so a line may be read twice but is never lost.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::folders;

/// How long a writer waits for the reader's rename. A hook must go on even if the reader is stopped in the middle.
const LOCK_TRIES: u32 = 10;
const LOCK_PAUSE: Duration = Duration::from_millis(1);

pub struct Queue {
    open: PathBuf,
    taken: PathBuf,
    lock: PathBuf,
    bytes_max: u64,
}

impl Queue {
    pub fn new(folder: &Path, name: &str, bytes_max: u64) -> Self {
        let path = |extension| folder.join(name).with_extension(extension);
        Self { open: path("ndjson"), taken: path("taken"), lock: path("lock"), bytes_max }
    }

    /// Adds all the lines or none. A full queue fails with [`io::ErrorKind::StorageFull`].
    pub fn add(&self, lines: &[String]) -> io::Result<()> {
        // The leading line break ends whatever a writer that was killed, or ran out of disk, left unfinished.
        let text = format!("\n{}\n", lines.join("\n"));
        let lock = folders::append_to(&self.lock)?;
        for _ in 0..LOCK_TRIES {
            if lock.try_lock_shared().is_ok() {
                break;
            }
            std::thread::sleep(LOCK_PAUSE);
        }
        if self.bytes() + text.len() as u64 > self.bytes_max {
            return Err(io::Error::new(io::ErrorKind::StorageFull, "the spool is full"));
        }
        folders::append_to(&self.open)?.write_all(text.as_bytes())
    }

    /// The oldest lines. They stay on disk until [`Self::keep_only`] is called.
    pub fn take(&self) -> io::Result<Vec<String>> {
        if !self.taken.exists() {
            if !self.open.exists() {
                return Ok(Vec::new());
            }
            // A writer that has opened the file must finish before it is read. If one is at it, the next look will do.
            let lock = folders::append_to(&self.lock)?;
            if lock.try_lock().is_err() {
                return Ok(Vec::new());
            }
            fs::rename(&self.open, &self.taken)?;
        }
        let lines = read_lines(&self.taken)?;
        if lines.is_empty() {
            folders::remove(&self.taken)?;
        }
        Ok(lines)
    }

    /// Forgets the lines that were taken, except for these.
    pub fn keep_only(&self, rest: &[String]) -> io::Result<()> {
        if rest.is_empty() {
            folders::remove(&self.taken)
        } else {
            folders::replace(&self.taken, rest.join("\n").as_bytes())
        }
    }

    pub fn bytes(&self) -> u64 {
        // In this order, a rename in between counts a file twice and never misses it.
        [&self.open, &self.taken].iter().filter_map(|path| fs::metadata(path).ok()).map(|file| file.len()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes() == 0
    }

    pub fn count(&self) -> usize {
        [&self.open, &self.taken].iter().filter_map(|path| read_lines(path).ok()).map(|lines| lines.len()).sum()
    }
}

fn read_lines(path: &Path) -> io::Result<Vec<String>> {
    let bytes = fs::read(path)?;
    Ok(String::from_utf8_lossy(&bytes).lines().filter(|line| !line.is_empty()).map(String::from).collect())
}

/// Held by at most one process, until it is dropped or the process dies.
pub struct Lock {
    _file: File,
}

impl Lock {
    pub fn try_take(path: &Path) -> Option<Self> {
        let file = folders::append_to(path).ok()?;
        file.try_lock().ok()?;
        Some(Self { _file: file })
    }

    /// Those who ask share the lock for a moment, so they never take each other for its holder.
    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn add(queue: &Queue, line: &str) -> io::Result<()> {
        queue.add(&[line.to_owned()])
    }

    #[test]
    fn lines_stay_until_the_reader_is_done_with_them() {
        let folder = tempfile::tempdir().unwrap();
        let queue = Queue::new(folder.path(), "q", 1000);
        queue.add(&["a".into(), "b".into()]).unwrap();
        assert_eq!(queue.take().unwrap(), ["a", "b"]);
        add(&queue, "c").unwrap();
        assert_eq!(queue.take().unwrap(), ["a", "b"]);
        queue.keep_only(&["b".into()]).unwrap();
        assert_eq!(queue.take().unwrap(), ["b"]);
        queue.keep_only(&[]).unwrap();
        assert_eq!(queue.take().unwrap(), ["c"]);
    }

    #[test]
    fn a_full_queue_refuses_lines_until_it_is_read() {
        let folder = tempfile::tempdir().unwrap();
        let queue = Queue::new(folder.path(), "q", 20);
        add(&queue, "the first line").unwrap();
        assert_eq!(queue.take().unwrap(), ["the first line"]);
        assert_eq!(add(&queue, "the second").unwrap_err().kind(), io::ErrorKind::StorageFull);
        queue.keep_only(&[]).unwrap();
        add(&queue, "the second").unwrap();
    }

    #[test]
    fn a_torn_last_line_does_not_damage_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let queue = Queue::new(folder.path(), "q", 1000);
        fs::write(&queue.open, b"whole\nto\xC3").unwrap();
        add(&queue, "next").unwrap();
        assert_eq!(queue.take().unwrap(), ["whole", "to\u{fffd}", "next"]);
    }

    #[test]
    fn writers_at_once_lose_nothing_to_a_reader() {
        let folder = tempfile::tempdir().unwrap();
        let queue = Queue::new(folder.path(), "q", 1 << 20);
        let mut read = Vec::new();
        std::thread::scope(|scope| {
            let write = |writer| {
                let queue = &queue;
                scope.spawn(move || (0..200).try_for_each(|number| add(queue, &format!("{writer} {number:03}"))))
            };
            let writers = [write(1), write(2), write(3)];
            while !writers.iter().all(|writer| writer.is_finished()) || !queue.is_empty() {
                read.extend(queue.take().unwrap());
                queue.keep_only(&[]).unwrap();
            }
        });
        assert_eq!(read.len(), 600);
        assert!(read.iter().filter(|line| line.starts_with('2')).is_sorted());
    }
}
