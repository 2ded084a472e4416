//! Follows one of the files that a host appends to.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::time::Instant;
use crate::hosts::{Finding, Json, Reader, Transcript};

/// Of a file that is already long when it is first seen, only the end can belong to the present.
const HISTORY_BYTES_MAX: u64 = 4 << 20;
/// A longer line holds a tool's output or an image, and is skipped.
const LINE_BYTES_MAX: u64 = 4 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct Tail {
    pub path: PathBuf,
    pub reader: Reader,
    offset: u64,
    /// The time of the latest line that had one. A line without a time follows it.
    line_at: Instant,
}

impl Tail {
    pub fn new(path: PathBuf, reader: Reader) -> Self {
        let offset = fs::metadata(&path).map_or(0, |file| file.len().saturating_sub(HISTORY_BYTES_MAX));
        Self { path, reader, offset, line_at: Instant::default() }
    }

    /// Hands on what the new lines tell, with the time of each. Returns whether there were any.
    pub fn read(
        &mut self,
        transcript: &Transcript,
        mut found: impl FnMut(Instant, &Reader, Finding),
    ) -> io::Result<bool> {
        let metadata = fs::metadata(&self.path)?;
        // Opening a pipe would block.
        if !metadata.is_file() || metadata.len() == self.offset {
            return Ok(false);
        }
        if metadata.len() < self.offset {
            // The host wrote the file anew. Reading it again would repeat the past.
            self.offset = metadata.len();
            return Ok(false);
        }
        let mut file = BufReader::new(File::open(&self.path)?);
        file.seek(SeekFrom::Start(self.offset))?;
        let began = self.offset;
        loop {
            let mut line = Vec::new();
            let length = file.by_ref().take(LINE_BYTES_MAX).read_until(b'\n', &mut line)? as u64;
            if !line.ends_with(b"\n") && length < LINE_BYTES_MAX {
                // The host has not finished this line.
                return Ok(self.offset > began);
            }
            self.offset += length;
            let text = String::from_utf8_lossy(&line);
            let json = Json::plain(&text);
            self.line_at = json.get("timestamp").time().unwrap_or(self.line_at);
            for finding in (transcript.read_line)(&json, &mut self.reader) {
                found(self.line_at, &self.reader, finding);
            }
        }
    }
}
