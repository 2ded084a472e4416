//! Passes a command's output on byte for byte, and remembers its end.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use crate::domain::words::output::readable;

const CHUNK_BYTES: usize = 64 << 10;
/// Of each stream. It holds a deep stack, and far more than the largest tail, so that a secret is found whole.
const KEPT_BYTES_MAX: usize = 256 << 10;
/// So that one endless line does not push out the lines before it. A row shows far less.
const LINE_BYTES_MAX: usize = 16 << 10;
/// A child that the command left behind can hold the pipe for ever. After the exit, this is all the time spent waiting
/// for more output; time spent on a slow reader does not count, so the command's own output is never lost.
const LINGER: Duration = Duration::from_millis(500);
/// The most that a pipe holds on Linux. Anything beyond it was written after the exit.
const LINGER_BYTES_MAX: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// The end of what the command has written so far. Clones share it.
#[derive(Clone, Default)]
pub struct Transcript(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    stdout: StreamEnd,
    stderr: StreamEnd,
    /// The finished lines of both, in the order of their arrival.
    both: Lines,
}

#[derive(Default)]
struct StreamEnd {
    finished: Lines,
    unfinished: Vec<u8>,
}

/// The last bytes of a series of lines.
#[derive(Default)]
struct Lines {
    bytes: VecDeque<u8>,
    has_dropped: bool,
}

impl Transcript {
    /// One stream as readable text.
    pub fn of(&self, stream: Stream) -> String {
        let kept = self.lock();
        let end = match stream {
            Stream::Stdout => &kept.stdout,
            Stream::Stderr => &kept.stderr,
        };
        end.finished.text() + &decode(&end.unfinished)
    }

    /// Both streams, as a terminal would have shown them.
    pub fn whole(&self) -> String {
        let kept = self.lock();
        kept.both.text() + &decode(&kept.stdout.unfinished) + &decode(&kept.stderr.unfinished)
    }

    fn push(&self, stream: Stream, bytes: &[u8]) {
        let Kept { stdout, stderr, both } = &mut *self.lock();
        let end = match stream {
            Stream::Stdout => stdout,
            Stream::Stderr => stderr,
        };
        // A carriage return ends a piece too, so that a progress bar never grows into one overlong line.
        for piece in bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
            if end.unfinished.ends_with(b"\r") && !matches!(piece, b"\n" | b"\r") {
                end.unfinished.clear();
            }
            let room = LINE_BYTES_MAX.saturating_sub(end.unfinished.len());
            end.unfinished.extend(&piece[..piece.len().min(room)]);
            if piece.ends_with(b"\n") {
                end.finished.push(&end.unfinished);
                both.push(&end.unfinished);
                end.unfinished.clear();
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lines {
    fn push(&mut self, line: &[u8]) {
        self.bytes.extend(line);
        if !line.ends_with(b"\n") {
            self.bytes.push_back(b'\n');
        }
        if self.bytes.len() > KEPT_BYTES_MAX {
            self.bytes.drain(..self.bytes.len() - KEPT_BYTES_MAX);
            self.has_dropped = true;
        }
    }

    fn text(&self) -> String {
        let (front, back) = self.bytes.as_slices();
        let text = decode(&[front, back].concat());
        match text.split_once('\n') {
            Some((_, whole_lines)) if self.has_dropped => whole_lines.to_owned(),
            _ => text,
        }
    }
}

fn decode(bytes: &[u8]) -> String {
    readable(&String::from_utf8_lossy(bytes))
}

/// Carries one of the command's streams to ours.
pub struct Relay {
    pub stream: Stream,
    pub transcript: Transcript,
    pub exited: CancellationToken,
}

impl Relay {
    /// Fails if the output could not be passed on. A reader that left is no failure: the command gets its SIGPIPE.
    pub async fn run(self, source: Option<impl AsyncRead + Unpin>, sink: impl AsyncWrite + Unpin) -> io::Result<()> {
        let Some(source) = source else { return Ok(()) };
        match self.copy(source, sink).await {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            copied => copied,
        }
    }

    async fn copy(&self, mut source: impl AsyncRead + Unpin, mut sink: impl AsyncWrite + Unpin) -> io::Result<()> {
        let mut chunk = vec![0; CHUNK_BYTES];
        let mut linger = LINGER;
        let mut late_bytes = 0;
        while late_bytes <= LINGER_BYTES_MAX {
            let count = match self.exited.run_until_cancelled(source.read(&mut chunk)).await {
                Some(count) => count?,
                None => {
                    let began = Instant::now();
                    let count = tokio::time::timeout(linger, source.read(&mut chunk)).await.unwrap_or(Ok(0))?;
                    linger = linger.saturating_sub(began.elapsed());
                    late_bytes += count;
                    count
                }
            };
            if count == 0 {
                break;
            }
            self.transcript.push(self.stream, &chunk[..count]);
            sink.write_all(&chunk[..count]).await?;
            sink.flush().await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_is_the_same_however_the_output_is_cut() {
        let output = "one\r\n\x1b[1mkét\x1b[m\n10%\r50%\r100%";
        for size in 1..=output.len() {
            let transcript = Transcript::default();
            for chunk in output.as_bytes().chunks(size) {
                transcript.push(Stream::Stdout, chunk);
            }
            assert_eq!(transcript.of(Stream::Stdout), "one\nkét\n100%\n", "in chunks of {size}");
        }
    }

    #[test]
    fn lines_of_the_two_streams_never_mix() {
        let transcript = Transcript::default();
        transcript.push(Stream::Stdout, b"Saved ");
        transcript.push(Stream::Stderr, b"warning: slow\n");
        transcript.push(Stream::Stdout, b"3 tables\n");
        assert_eq!(transcript.whole(), "warning: slow\nSaved 3 tables\n");
        assert_eq!(transcript.of(Stream::Stderr), "warning: slow\n");
    }

    #[test]
    fn endless_output_takes_bounded_memory_and_keeps_whole_lines() {
        let transcript = Transcript::default();
        transcript.push(Stream::Stdout, "Row saved\n".repeat(100_000).as_bytes());
        transcript.push(Stream::Stdout, &vec![b'x'; 1 << 20]);
        let text = transcript.of(Stream::Stdout);
        assert!(text.len() <= KEPT_BYTES_MAX + LINE_BYTES_MAX + 1);
        assert!(text.starts_with("Row saved\n") && text.contains("Row saved\nxxx"));
    }
}
