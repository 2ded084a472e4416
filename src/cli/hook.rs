//! `turnline hook`, which a coding agent runs, and the background sender that it starts.

use std::io::Read;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::flags::Service;
use super::terminal;
use crate::base::time::Clock;
use crate::hosts::{self, HOSTS, Host, HostId};
use crate::local::process::Process;
use crate::local::recorder::Recorder;
use crate::local::sender;
use crate::wire::input::json;

/// Take one hook of a coding agent from standard input; `turnline hooks` sets this up
///
/// It notes the payload in a private spool and exits with 0, whatever the service is doing. A background process
/// delivers the spool. With TURNLINE_OFF=1, or a file named .turnline-off in the project, nothing is reported.
#[derive(Args)]
#[command(after_help = "Example:\n  turnline hook claude-code < payload.json")]
pub struct Hook {
    /// The coding agent
    #[arg(value_parser = host_parser())]
    host: &'static Host,
    /// The agent's process [default: the parent of this one]
    #[arg(long, value_name = "PID")]
    pid: Option<String>,
    #[command(flatten)]
    owners: Owners,
    #[command(flatten)]
    service: Service,
}

#[derive(Args)]
pub struct Owners {
    /// Put every session in this project [default: the token's one project, else the repository, else the directory]
    #[arg(long, value_name = "ID", value_parser = host_id)]
    pub project: Option<HostId>,
    /// Give every session to this user
    #[arg(long, value_name = "ID", value_parser = host_id)]
    pub user: Option<HostId>,
}

#[derive(Args)]
pub struct Sender {
    #[command(flatten)]
    service: Service,
}

pub fn host_parser() -> impl TypedValueParser<Value = &'static Host> {
    let names = PossibleValuesParser::new(HOSTS.iter().map(|host| host.name));
    names.try_map(|name| hosts::find(&name).ok_or("there is no such host"))
}

fn host_id(text: &str) -> Result<HostId, String> {
    HostId::try_from(text.to_owned())
}

impl Hook {
    /// It never fails, since a host takes some exit codes for a veto and shows the others as errors.
    pub fn run(self) -> ExitCode {
        if let Err(error) = self.record() {
            terminal::note(&format!("turnline: the hook was not recorded: {error:#}"));
        }
        ExitCode::SUCCESS
    }

    fn record(self) -> Result<()> {
        let at = Clock::default().now();
        let mut payload = Vec::new();
        std::io::stdin().read_to_end(&mut payload)?;
        // Not every shell has `$PPID`, so the flag may be empty.
        let named = self.pid.and_then(|pid| pid.parse().ok()).map(Process::of);
        let recorder = Recorder {
            host: self.host,
            address: self.service.address()?,
            project_id: self.owners.project,
            user_id: self.owners.user,
            process: named.or_else(Process::parent),
            at,
        };
        let text = json::decode(&payload).unwrap_or_else(|_| String::from_utf8_lossy(&payload));
        terminal::print(&recorder.record(&text)?)
    }
}

impl Sender {
    pub fn run(self) -> Result<()> {
        sender::run(&self.service.address()?)
    }
}
