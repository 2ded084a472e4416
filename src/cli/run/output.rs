//! Passes a command's output on byte for byte, and remembers only its last line.

use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use crate::cli::terminal;

const CHUNK_BYTES: usize = 64 << 10;
/// Far more than a row shows, so the service finds a secret whole before it cuts the line.
const LINE_BYTES_MAX: usize = 16 << 10;
/// A child that the command left behind can hold the pipe for ever. After the exit, this is all the time spent waiting
/// for more output; time spent on a slow reader does not count, so the command's own output is never lost.
const LINGER: Duration = Duration::from_millis(500);
/// The most that a pipe holds on Linux. Anything beyond it was written after the exit.
const LINGER_BYTES_MAX: usize = 1 << 20;

#[derive(Default)]
pub struct Relayed {
    pub last_line: Option<String>,
    /// Why the output could not be passed on. A reader that left is no fault: the command gets its SIGPIPE.
    pub fault: Option<io::Error>,
}

pub async fn relay(
    source: Option<impl AsyncRead + Unpin>,
    sink: impl AsyncWrite + Unpin,
    exited: CancellationToken,
) -> Relayed {
    let (mut tail, Some(source)) = (Tail::default(), source) else { return Relayed::default() };
    let fault = copy(source, sink, &exited, &mut tail).await.err();
    Relayed { last_line: tail.finish(), fault: fault.filter(|fault| fault.kind() != ErrorKind::BrokenPipe) }
}

async fn copy(
    mut source: impl AsyncRead + Unpin,
    mut sink: impl AsyncWrite + Unpin,
    exited: &CancellationToken,
    tail: &mut Tail,
) -> io::Result<()> {
    let (mut chunk, mut linger, mut late_bytes) = (vec![0; CHUNK_BYTES], LINGER, 0);
    while late_bytes <= LINGER_BYTES_MAX {
        let count = match exited.run_until_cancelled(source.read(&mut chunk)).await {
            Some(count) => count?,
            None => {
                let began = Instant::now();
                let count = tokio::time::timeout(linger, source.read(&mut chunk)).await.unwrap_or(Ok(0))?;
                (linger, late_bytes) = (linger.saturating_sub(began.elapsed()), late_bytes + count);
                count
            }
        };
        if count == 0 {
            break;
        }
        tail.push(&chunk[..count]);
        sink.write_all(&chunk[..count]).await?;
        sink.flush().await?;
    }
    Ok(())
}

#[derive(Default)]
struct Tail {
    current: Vec<u8>,
    last: Option<String>,
}

impl Tail {
    /// A carriage return ends a line too, so a progress bar counts as its last state.
    fn push(&mut self, bytes: &[u8]) {
        let mut pieces = bytes.split(|byte| matches!(byte, b'\n' | b'\r'));
        let (first, unfinished) = (pieces.next().unwrap_or_default(), pieces.next_back());
        self.extend(first);
        if let Some(unfinished) = unfinished {
            self.last = pieces.rev().find_map(readable).or_else(|| readable(&self.current)).or(self.last.take());
            self.current.clear();
            self.extend(unfinished);
        }
    }

    fn extend(&mut self, bytes: &[u8]) {
        self.current.extend(&bytes[..bytes.len().min(LINE_BYTES_MAX - self.current.len())]);
    }

    fn finish(self) -> Option<String> {
        readable(&self.current).or(self.last)
    }
}

/// The line without its colours and other escape sequences. `None` if that leaves nothing.
fn readable(line: &[u8]) -> Option<String> {
    let line = String::from_utf8_lossy(&line[..line.len().min(LINE_BYTES_MAX)]);
    let mut parts = line.split('\x1b');
    let plain = parts.next().into_iter().chain(parts.map(|sequence| match sequence.split_at_checked(1) {
        Some(("[", rest)) => rest.split_once(|c| ('@'..='~').contains(&c)).unwrap_or_default().1,
        Some(("]", rest)) => rest.split_once('\x07').unwrap_or_default().1,
        _ => sequence.split_once(|c| ('0'..='~').contains(&c)).unwrap_or_default().1,
    }));
    Some(terminal::line(plain.collect::<String>().trim())).filter(|line| !line.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_line_is_the_same_however_the_output_is_cut() {
        for (output, wanted) in [
            ("one\r\nkét sor\r\n\r\n  \n", Some("két sor")),
            ("10%\r50%\r100%", Some("100%")),
            ("\x1b[1;32mSaved\x1b(B\x1b[m \x1b]8;;file:///a\x1b\\it\x1b]8;;\x07\n\x1b[0m", Some("Saved it")),
            ("\n\n", None),
        ] {
            for size in 1..=output.len() {
                let mut tail = Tail::default();
                output.as_bytes().chunks(size).for_each(|chunk| tail.push(chunk));
                assert_eq!(tail.finish().as_deref(), wanted, "in chunks of {size}");
            }
        }
    }

    #[test]
    fn an_endless_line_takes_bounded_memory() {
        let mut tail = Tail::default();
        (0..100).for_each(|_| tail.push(&[b'x'; 5000]));
        assert_eq!(tail.current.len(), LINE_BYTES_MAX);
    }
}
