//! What a run's end is reported as: its state, its line and the end of its output.

use super::exit::{Exit, Stop};
use super::output::{Stream, Transcript};
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::domain::words::{cause, output};
use crate::wire::event::EndState;

pub struct Ending {
    pub state: EndState,
    /// Also the runner's own exit code.
    pub exit_code: u8,
    pub result: Option<String>,
    pub error: Option<String>,
    pub output_tail: Option<Redacted>,
    pub needs_attention: bool,
}

/// Reads the command's output for the service. Secrets are hidden here already, since the spool is a file.
pub struct OutputReader {
    pub transcript: Transcript,
    pub secrets: Secrets,
    pub tail_bytes: usize,
}

impl OutputReader {
    pub fn latest_line(&self) -> Option<String> {
        cause::latest(&self.secrets.hide(&self.transcript.whole()))
    }

    /// The end of a command that exited or was killed by someone else.
    pub fn ending(&self, exit: &Exit) -> Ending {
        let stdout = self.secrets.hide(&self.transcript.of(Stream::Stdout));
        let plain_end = |state| Ending {
            state,
            exit_code: exit.code,
            result: cause::outcome(&stdout),
            error: None,
            output_tail: None,
            needs_attention: false,
        };
        match exit.stop {
            Some(Stop::Person) => plain_end(EndState::Cancelled),
            // The last line of output would read like a result, and hide that the run was cut.
            Some(Stop::System) => Ending {
                state: EndState::Cancelled,
                needs_attention: true,
                ..self.failure("Stopped by SIGTERM".into(), exit.code)
            },
            None if exit.code == 0 => plain_end(EndState::Finished),
            None => {
                let stderr = self.secrets.hide(&self.transcript.of(Stream::Stderr));
                let how = exit.signal.map_or(cause::Exit::Code(exit.code.into()), cause::Exit::Signal);
                let result = cause::failure(cause::Output { stdout: &stdout, stderr: &stderr }, how);
                Ending { result, ..self.failure(how.describe().unwrap_or_default(), exit.code) }
            }
        }
    }

    /// A failure whose cause the runner knows better than the output does.
    pub fn failure(&self, cause: String, exit_code: u8) -> Ending {
        Ending {
            state: EndState::Failed,
            exit_code,
            result: Some(cause.clone()),
            error: Some(cause),
            output_tail: output::tail(&self.secrets.hide(&self.transcript.whole()), self.tail_bytes),
            needs_attention: false,
        }
    }
}
