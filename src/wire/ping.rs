//! Pings: a run's start or end, from a sender that has only curl.

use serde::Deserialize;
use utoipa::IntoParams;

use super::input::fields::Reading;
use super::input::limits::TTL_SECONDS_MAX;
use super::problem::Problem;
use crate::base::id::{ProjectId, TurnId};
use crate::base::redacted::Redacted;
use crate::domain::event::{About, End, Ending, POSTED_CHARS_MAX};
use crate::domain::fold::Signal;
use crate::domain::words::cause::{self, Exit, Output};
use crate::domain::words::model_line::is_lifecycle_string;
use crate::domain::words::output::{self, TAIL_BYTES_DEFAULT};

/// How much of a body is read, from its end. It holds a deep stack, and bounds the work for a whole log.
const READ_BYTES_MAX: usize = 256 << 10;

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PingQuery {
    /// The task's project. With it the task's row is `PROJECT:TASK`, and without it `TASK`.
    pub project_id: Option<ProjectId>,
    /// Any id of this run, which becomes its turn's. It pairs a start with its end when runs overlap.
    pub rid: Option<TurnId>,
    /// For a start: how long the run may take before it reads interrupted. 0 means for ever. The default is the
    /// setting `timing.running_ttl_seconds`.
    #[param(minimum = 0)]
    pub ttl_seconds: Option<f64>,
}

/// What the path of a ping says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PingKind {
    Start,
    Success,
    Failure,
    Exit(i32),
}

impl PingKind {
    pub fn parse(word: &str) -> Result<Self, Problem> {
        match word.to_ascii_lowercase().as_str() {
            "start" => Ok(Self::Start),
            "fail" => Ok(Self::Failure),
            code => code.parse().map(Self::Exit).map_err(|_| {
                Problem::bad_parameter("signal", "must be start, fail or an exit code; leave it out for a success")
            }),
        }
    }

    pub fn signal(self, query: &PingQuery, body: &[u8], reading: Reading) -> Result<Signal, Problem> {
        let end = match self {
            Self::Start => return start(query),
            Self::Success => success(body, reading),
            Self::Exit(0) => End { exit_code: Some(0), ..success(body, reading) },
            Self::Failure => failure(body, Exit::Unknown, reading),
            Self::Exit(code) => End { exit_code: Some(code.into()), ..failure(body, Exit::Code(code), reading) },
        };
        Ok(Signal::End(end))
    }
}

fn start(query: &PingQuery) -> Result<Signal, Problem> {
    if query.ttl_seconds.is_some_and(|seconds| !(0.0..=TTL_SECONDS_MAX).contains(&seconds)) {
        return Err(Problem::bad_parameter("ttl_seconds", format!("must be from 0 to {TTL_SECONDS_MAX}")));
    }
    let ttl_ms = query.ttl_seconds.map(|seconds| (seconds * 1000.0).ceil() as i64);
    Ok(Signal::Start(About { ttl_ms, ..About::default() }))
}

fn success(body: &[u8], reading: Reading) -> End {
    let line = cause::outcome(&text(body, reading));
    End { result: result(line, reading), ..End::default() }
}

fn failure(body: &[u8], exit: Exit, reading: Reading) -> End {
    let text = text(body, reading);
    End {
        state: Ending::Failed,
        result: result(cause::failure(Output { stdout: &text, stderr: "" }, exit), reading),
        error: exit.describe().map(Redacted::trusted),
        output_tail: output::tail(&text, TAIL_BYTES_DEFAULT),
        ..End::default()
    }
}

fn result(line: Option<String>, reading: Reading) -> Option<Redacted> {
    reading.line(&line?, POSTED_CHARS_MAX).filter(|line| !is_lifecycle_string(line))
}

/// A run is reported whatever its output holds, so bytes that are not text are replaced and never refused.
fn text(body: &[u8], reading: Reading) -> Redacted {
    let (whole, _, _) = encoding_rs::UTF_8.decode(body);
    reading.secrets.hide(&output::readable(output::end_of(&whole, READ_BYTES_MAX)))
}
