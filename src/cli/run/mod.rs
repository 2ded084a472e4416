//! `turnline run`: runs a command as if turnline were not there, and reports it on the side.

mod ending;
mod events;
mod exit;
mod options;
mod output;
mod overlap;
#[cfg_attr(not(unix), path = "process_other.rs")]
mod process;
mod report;
mod wakefulness;

use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::SignedDuration;
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use super::terminal;
use crate::base::secrets::Secrets;
use crate::base::time::{Clock, Instant};
use ending::{Ending, OutputReader};
pub use options::Options;
use output::{Relay, Stream, Transcript};
use overlap::TaskLock;
use process::Process;
use report::Report;
use wakefulness::Wakefulness;

/// The exit codes of `timeout` and of a shell, and clap's for a wrong flag.
const EXIT_TIMED_OUT: u8 = 124;
const EXIT_CANNOT_START: u8 = 126;
const EXIT_NOT_FOUND: u8 = 127;
const EXIT_USAGE: u8 = 2;

pub async fn run(options: Options) -> Result<ExitCode> {
    let clock = Clock::default();
    if let Some(schedule) = options.schedule()
        && let Err(faults) = schedule.checked(clock.now())
    {
        for fault in faults {
            terminal::note(&format!("error: --{} {}", fault.field.trim_end_matches("_seconds"), fault.error));
        }
        return Ok(EXIT_USAGE.into());
    }
    let mut lock = None;
    if options.no_overlap {
        lock = TaskLock::take(&options.row_id()).context("--no-overlap needs a lock file")?;
        if lock.is_none() {
            terminal::note(&format!("turnline: skipped, because an earlier run of {} is still going", options.task));
            return Ok(ExitCode::SUCCESS);
        }
    }
    let token = Vec::from_iter(options.service.token().map(String::from));
    let reader = OutputReader {
        transcript: Transcript::default(),
        secrets: Secrets::new(&token, true)?,
        tail_bytes: options.tail,
    };
    let wakefulness = Wakefulness::new(clock, options.ttl);
    Runner { options, reader, wakefulness }.run(lock).await
}

struct Runner {
    options: Options,
    reader: OutputReader,
    wakefulness: Wakefulness,
}

struct Ended {
    at: Instant,
    ending: Ending,
}

impl Runner {
    async fn run(&self, lock: Option<TaskLock>) -> Result<ExitCode> {
        let report = Report::new(&self.options, &self.wakefulness);
        let program = &self.options.command[0];
        let mut command = Command::new(program);
        command.args(&self.options.command[1..]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = match Process::spawn(&mut command) {
            Ok(process) => process,
            Err(error) => {
                drop(lock);
                let code = if error.kind() == ErrorKind::NotFound { EXIT_NOT_FOUND } else { EXIT_CANNOT_START };
                let ending = self.own_failure(format!("Cannot run {}: {error}", Path::new(program).display()), code);
                report.end(self.wakefulness.now(), &ending, std::future::pending()).await;
                return Ok(code.into());
            }
        };
        let ended = tokio::select! {
            ended = self.attend(&mut process) => ended?,
            never = report.keep_alive(&self.reader) => match never {},
            never = self.wakefulness.keep_looking() => match never {},
        };
        // The next run need not wait for this one's report.
        drop(lock);
        report.end(ended.at, &ended.ending, process.interruption()).await;
        Ok(ended.ending.exit_code.into())
    }

    /// Stays with the command until it has ended and its output is through.
    async fn attend(&self, process: &mut Process) -> io::Result<Ended> {
        let exited = CancellationToken::new();
        let relay = |stream| Relay { stream, transcript: self.reader.transcript.clone(), exited: exited.clone() };
        let stdout = tokio::spawn(relay(Stream::Stdout).run(process.child.stdout.take(), tokio::io::stdout()));
        let stderr = tokio::spawn(relay(Stream::Stderr).run(process.child.stderr.take(), tokio::io::stderr()));
        let time_limit = self.options.timeout.unwrap_or(Duration::MAX);
        let exit_in_time = tokio::time::timeout(time_limit, process.wait()).await;
        if exit_in_time.is_err() {
            process.stop(self.options.kill_after).await?;
        }
        let at = self.wakefulness.now();
        exited.cancel();
        let relayed = tokio::select! {
            (stdout, stderr) = async { tokio::join!(stdout, stderr) } => stdout?.and(stderr?),
            () = process.interruption() => Ok(()),
        };
        let ending = match (exit_in_time, relayed) {
            (Err(_), _) => {
                let time_limit = SignedDuration::try_from(time_limit).unwrap_or_default();
                self.own_failure(format!("Timed out after {time_limit:#}"), EXIT_TIMED_OUT)
            }
            // The command wrote to a pipe and saw no error, so it is for us to say that its output went missing.
            (Ok(exit), Err(fault)) => self.own_failure(format!("Cannot write the output: {fault}"), exit?.code.max(1)),
            (Ok(exit), Ok(())) => self.reader.ending(&exit?),
        };
        Ok(Ended { at, ending })
    }

    fn own_failure(&self, cause: String, exit_code: u8) -> Ending {
        terminal::note(&format!("turnline: {cause}"));
        self.reader.failure(cause, exit_code)
    }
}
