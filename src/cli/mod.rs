//! The command line.

mod client;
mod context;
mod database;
mod demo;
mod doctor;
mod hooks;
mod list;
mod run;
mod serve;
mod show;
mod terminal;
mod token;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use tokio::runtime::{Builder, Runtime};

const EXAMPLES: &str = "\
Examples:
  turnline                                            Serve on 127.0.0.1:7411
  turnline hooks claude-code --install                Put Claude Code's sessions on the list
  turnline run --task nightly-export -- ./export.sh   Report a scheduled run
  turnline list --watch                               Follow the list";

const COMPLETION_EXAMPLES: &str = "\
Examples:
  source <(turnline completions bash)                 In ~/.bashrc
  source <(turnline completions zsh)                  In ~/.zshrc, after compinit
  turnline completions fish > ~/.config/fish/completions/turnline.fish";

/// The service behind an AI agent's conversation list. With no command, it serves.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Options,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Serve),
    Demo(demo::Demo),
    Hooks(hooks::Hooks),
    Run(run::Run),
    List(list::List),
    Show(show::Show),
    Context(context::Context),
    Doctor(doctor::Doctor),
    #[command(subcommand)]
    Token(token::Token),
    Backup(database::Backup),
    Copy(database::Copy),
    /// Print a shell's completion script
    #[command(after_help = COMPLETION_EXAMPLES)]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let command = cli.command.unwrap_or(Command::Serve(serve::Serve { options: cli.serve }));
    let result = runtime().map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(run(command));
        runtime.shutdown_background();
        result
    });
    result.unwrap_or_else(|error| {
        if error.is::<terminal::ReaderLeft>() {
            return ExitCode::SUCCESS;
        }
        terminal::note(&format!("error: {error:#}"));
        ExitCode::FAILURE
    })
}

/// Leaves a core to the writer and SQLite, whose threads every post waits for.
fn runtime() -> std::io::Result<Runtime> {
    let workers = std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
    Builder::new_multi_thread().worker_threads(workers).enable_all().build()
}

async fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Serve(command) => command.run().await?,
        Command::Demo(command) => command.run().await?,
        Command::Hooks(command) => command.run()?,
        Command::Run(command) => return command.run().await,
        Command::List(command) => command.run().await?,
        Command::Show(command) => command.run().await?,
        Command::Context(command) => command.run().await?,
        Command::Doctor(command) => return command.run().await,
        Command::Token(command) => command.run()?,
        Command::Backup(command) => command.run().await?,
        Command::Copy(command) => command.run().await?,
        Command::Completions { shell } => {
            // The generator panics when a write fails, so it gets a buffer and not the pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "turnline", &mut script);
            terminal::print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
