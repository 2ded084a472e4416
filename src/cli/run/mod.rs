//! `turnline run`: runs a command as if turnline were not there, and reports it on the side.

mod output;
#[cfg_attr(not(unix), path = "process_other.rs")]
mod process;
mod report;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::{ExitCode, Stdio};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use jiff::{SignedDuration, Timestamp};
use tokio::process::Command;
use tokio_util::sync::CancellationToken;

use super::client::{self, Service};
use super::terminal;
use output::Relayed;
use process::Process;
use report::{Ending, Report};

const EXAMPLES: &str = "\
Examples:
  turnline run --task nightly-export -- ./export.sh --full
  turnline run --task backup --project shop --timeout 30m -- sh -c 'pg_dump shop | gzip > shop.gz'

The exit code is the command's own. It is 124 after --timeout, 126 or 127 if the command cannot start, and 128 plus \
the number of a signal that ended it.";

/// Run a command and report it as a scheduled run
///
/// Input, output, signals and the exit code pass through, and the last line of output becomes the row's result. If the
/// service is down, the command runs all the same.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    /// The task. Its runs share one row and one total
    #[arg(long, value_name = "ID", value_parser = client::id)]
    task: String,
    /// The project that it belongs to
    #[arg(long, value_name = "ID", value_parser = client::id)]
    project: Option<String>,
    /// The user that it belongs to
    #[arg(long, value_name = "ID", value_parser = client::id)]
    user: Option<String>,
    /// The row to report to [default: TASK, or PROJECT:TASK]
    #[arg(long, value_name = "ID", value_parser = client::id)]
    conversation: Option<String>,
    /// Stop the command and its children after this long, such as 90s or 2h
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,
    /// After --timeout, how long they have to exit before they are killed
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "5s")]
    kill_after: Duration,
    /// How long the service waits for a sign of life before the run reads interrupted
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "90s")]
    ttl: Duration,
    /// How long to keep trying to report the end
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "5s")]
    retry_for: Duration,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
    #[command(flatten)]
    service: Service,
}

impl Run {
    pub async fn run(self) -> Result<ExitCode> {
        let report = Report::new(&self);
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = match Process::spawn(&mut command) {
            Ok(process) => process,
            Err(error) => {
                let reason = format!("Cannot run {}: {error}", Path::new(&self.command[0]).display());
                terminal::note(&format!("turnline: {reason}"));
                report.end(Timestamp::now(), &Ending::failed(reason, None)).await;
                return Ok(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }.into());
            }
        };
        let (ended_at, ending, code) = tokio::select! {
            ended = self.attend(&mut process) => ended?,
            never = report.keep_alive() => match never {},
        };
        tokio::select! {
            () = report.end(ended_at, &ending) => {}
            () = process.interruption() => terminal::note("turnline: warning: stopped before the end was reported"),
        }
        Ok(code.into())
    }

    /// Stays with the command until it has ended and its output is through.
    async fn attend(&self, process: &mut Process) -> io::Result<(Timestamp, Ending, u8)> {
        let exited = CancellationToken::new();
        let stdout = tokio::spawn(output::relay(process.child.stdout.take(), tokio::io::stdout(), exited.clone()));
        let stderr = tokio::spawn(output::relay(process.child.stderr.take(), tokio::io::stderr(), exited.clone()));
        let exit =
            tokio::time::timeout(self.timeout.unwrap_or(Duration::MAX), process.wait()).await.ok().transpose()?;
        if exit.is_none() {
            process.stop(self.kill_after).await?;
        }
        let ended_at = Timestamp::now();
        exited.cancel();
        let (stdout, stderr) = tokio::select! {
            (stdout, stderr) = async { (stdout.await, stderr.await) } => (stdout?, stderr?),
            () = process.interruption() => Default::default(),
        };
        let (ending, code) = self.verdict(exit, stdout, stderr);
        Ok((ended_at, ending, code))
    }

    /// No `exit` means that time ran out.
    fn verdict(&self, exit: Option<Exit>, stdout: Relayed, stderr: Relayed) -> (Ending, u8) {
        let own_failure = |reason: String, code| {
            terminal::note(&format!("turnline: {reason}"));
            (Ending::failed(reason, None), code)
        };
        let Some(exit) = exit else {
            let limit = SignedDuration::try_from(self.timeout.unwrap_or_default()).unwrap_or_default();
            return own_failure(format!("Timed out after {limit:#}"), 124);
        };
        // The command wrote to a pipe and saw no error, so it is for us to say that its output went missing.
        if let Some(fault) = stdout.fault.or(stderr.fault) {
            return own_failure(format!("Cannot write the output: {fault}"), exit.code.max(1));
        }
        let ending = match exit {
            Exit { was_cancelled: true, .. } => Ending { state: "cancelled", result: stdout.last_line, error: None },
            Exit { code: 0, .. } => Ending { state: "finished", result: stdout.last_line, error: None },
            Exit { signal, code, .. } => {
                let reason = signal.map_or(format!("Exit code {code}"), |signal| format!("Killed by signal {signal}"));
                Ending::failed(reason, stderr.last_line.or(stdout.last_line))
            }
        };
        (ending, exit.code)
    }
}

struct Exit {
    /// As a shell would report it.
    code: u8,
    signal: Option<i32>,
    was_cancelled: bool,
}

/// Reads `90s` or `1h 30m`. A bare number is seconds, as it is for `timeout` and `sleep`.
fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse::<SignedDuration>().or_else(|_| format!("{text}s").parse()).ok();
    let duration = duration.filter(SignedDuration::is_positive).map(SignedDuration::unsigned_abs);
    duration.ok_or("expected a time above zero, such as 90s, 15m or 2h")
}
