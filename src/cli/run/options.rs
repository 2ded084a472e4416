//! The flags of `turnline run`.

use std::ffi::OsString;
use std::time::Duration;

use clap::{ArgGroup, Args};
use jiff::tz::TimeZone;

use crate::base::id::{ConversationId, ProjectId, TaskId, UserId, kind};
use crate::cli::flags::{Service, duration, duration_or_zero, id, project};
use crate::domain::schedule::task_row_id;
use crate::domain::words::output::TAIL_BYTES_DEFAULT;
use crate::wire::tasks::TaskSchedule;

/// The most that a turn keeps.
const TAIL_BYTES_MAX: usize = 64 << 10;

const EXAMPLES: &str = "\
Examples:
  turnline run --task nightly-export --schedule '0 2 * * *' -- ./export.sh --full
  turnline run --task sync --every 15m --no-overlap -- ./sync.sh
  turnline run --task backup --project shop --timeout 30m -- sh -c 'pg_dump shop | gzip > shop.gz'

The exit code is the command's own. It is 124 after --timeout, 126 or 127 if the command cannot start, and 128 plus \
the number of a signal that ended it.";

/// Run a command and report it as a scheduled run
///
/// Input, output, signals and the exit code pass through. The row shows the latest line of output, and at the end the
/// result or the cause of failure. If the service is down, the command runs all the same and is reported later.
#[derive(Args)]
#[command(after_help = EXAMPLES, group = ArgGroup::new("times").conflicts_with("conversation"))]
pub struct Options {
    /// The task. Its runs share one row and one total
    #[arg(long, value_name = "ID", value_parser = id::<kind::Task>)]
    pub task: TaskId,
    /// The project that it belongs to
    #[arg(long, value_name = "ID", value_parser = project)]
    pub project: Option<ProjectId>,
    /// The user that it belongs to
    #[arg(long, value_name = "ID", value_parser = id::<kind::User>)]
    pub user: Option<UserId>,
    /// The row to report to [default: TASK, or PROJECT:TASK]
    #[arg(long, value_name = "ID", value_parser = id::<kind::Conversation>)]
    conversation: Option<ConversationId>,
    /// Expect a run at the times of this cron expression, and call attention when none starts
    #[arg(long, value_name = "CRON", group = "times")]
    schedule: Option<String>,
    /// The time zone of --schedule, such as Europe/Berlin [default: this machine's]
    #[arg(long, value_name = "ZONE", requires = "schedule", conflicts_with = "every")]
    tz: Option<String>,
    /// Expect a run this long after the latest start, such as 15m or 1d
    #[arg(long, value_name = "DURATION", value_parser = duration, group = "times")]
    every: Option<Duration>,
    /// How late a run may start before it counts as missed [default: 5m]
    #[arg(long, value_name = "DURATION", value_parser = duration_or_zero, requires = "times")]
    grace: Option<Duration>,
    /// Skip this run, with exit code 0, if an earlier one with this flag is still going on this machine
    #[arg(long)]
    pub no_overlap: bool,
    /// How much of a failed run's output to send, such as 2000 or 32K; 0 sends none
    #[arg(long, value_name = "BYTES", value_parser = tail_bytes, default_value_t = TAIL_BYTES_DEFAULT)]
    pub tail: usize,
    /// Stop the command and its children after this long, such as 90s or 2h
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub timeout: Option<Duration>,
    /// After --timeout, how long they have to exit before they are killed
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "5s")]
    pub kill_after: Duration,
    /// How long the service waits for a sign of life before the run reads interrupted
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "90s")]
    pub ttl: Duration,
    /// How long to keep trying to report the end, before it is kept for later
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "5s")]
    pub retry_for: Duration,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
    #[command(flatten)]
    pub service: Service,
}

impl Options {
    pub fn row_id(&self) -> ConversationId {
        self.conversation.clone().unwrap_or_else(|| task_row_id(&self.task, self.project.as_ref()))
    }

    /// The schedule to register, if the flags give one.
    pub fn schedule(&self) -> Option<TaskSchedule> {
        let grace_seconds = self.grace.map(|grace| grace.as_secs_f64());
        if let Some(every) = self.every {
            let every_seconds = Some(every.as_secs_f64());
            return Some(TaskSchedule { every_seconds, grace_seconds, ..TaskSchedule::default() });
        }
        let schedule = Some(self.schedule.clone()?);
        // Cron reads a crontab in the machine's zone, so the same expression means the same times here.
        let tz = self.tz.clone().or_else(|| TimeZone::system().iana_name().map(String::from));
        Some(TaskSchedule { schedule, tz, grace_seconds, ..TaskSchedule::default() })
    }
}

fn tail_bytes(text: &str) -> Result<usize, &'static str> {
    const RULE: &str = "expected a size from 0 to 64K, such as 2000 or 32K";
    let (digits, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let unit_bytes = match unit.trim().to_lowercase().as_str() {
        "" | "b" => 1,
        "k" | "kb" | "kib" => 1024,
        _ => return Err(RULE),
    };
    let bytes = digits.parse::<usize>().map_err(|_| RULE)?.saturating_mul(unit_bytes);
    if bytes > TAIL_BYTES_MAX { Err(RULE) } else { Ok(bytes) }
}
