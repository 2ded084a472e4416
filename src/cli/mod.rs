//! The command line. A command is a file, a variant of `Command` and an arm of `dispatch`.

mod context;
mod database;
mod demo;
mod doctor;
mod flags;
mod hook;
mod hooks;
mod list;
mod mcp;
mod notes;
mod phrases;
mod program;
mod run;
mod serve;
mod service;
mod show;
mod stats;
mod table;
mod tasks;
mod terminal;
mod token;

use std::process::{ExitCode, Termination};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

const EXAMPLES: &str = "\
Examples:
  turnline                                            Serve on 127.0.0.1:7411
  turnline demo                                       See a list that is already full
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
    settings: flags::SettingsFlags,
}

#[derive(Subcommand)]
enum Command {
    Serve(serve::Serve),
    Demo(demo::Demo),
    List(list::Options),
    Show(show::Show),
    Run(run::Options),
    Tasks(tasks::Tasks),
    Stats(stats::Stats),
    Backup(database::Backup),
    Copy(database::Copy),
    Doctor(doctor::Doctor),
    Hooks(hooks::Hooks),
    Hook(hook::Hook),
    #[command(hide = true)]
    HookSender(hook::Sender),
    Service(service::Service),
    Notes(notes::Notes),
    Context(context::Context),
    Mcp(mcp::Mcp),
    #[command(subcommand)]
    Token(token::Token),
    /// Print a shell's completion script
    #[command(after_help = COMPLETION_EXAMPLES)]
    Completions {
        /// The shell that will read it
        shell: clap_complete::Shell,
    },
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let command = cli.command.unwrap_or(Command::Serve(serve::Serve { settings: cli.settings }));
    match dispatch(command) {
        Ok(code) => code,
        Err(error) if error.is::<terminal::ReaderLeft>() => ExitCode::SUCCESS,
        Err(error) => {
            terminal::note(&format!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}

fn dispatch(command: Command) -> Result<ExitCode> {
    match command {
        Command::Serve(command) => block_on(command.run()),
        Command::Demo(command) => block_on(command.run()),
        Command::List(options) => block_on(list::run(options)),
        Command::Show(command) => block_on(command.run()),
        Command::Run(options) => block_on(run::run(options)),
        Command::Tasks(command) => block_on(command.run()),
        Command::Stats(command) => block_on(command.run()),
        Command::Backup(command) => block_on(command.run()),
        Command::Copy(command) => block_on(command.run()),
        Command::Doctor(command) => block_on(command.run()),
        Command::Hooks(command) => command.run().map(Termination::report),
        Command::Hook(command) => Ok(command.run()),
        Command::HookSender(command) => command.run().map(Termination::report),
        Command::Service(command) => command.run().map(Termination::report),
        Command::Notes(command) => block_on(command.run()),
        Command::Context(command) => block_on(command.run()),
        Command::Mcp(command) => block_on(command.run()),
        Command::Token(command) => command.run().map(Termination::report),
        Command::Completions { shell } => print_completions(shell).map(Termination::report),
    }
}

/// Only the commands that need a runtime start one, which keeps a hook's start short.
fn block_on<T: Termination>(command: impl Future<Output = Result<T>>) -> Result<ExitCode> {
    // One core is left to the writer and SQLite, whose threads every post waits for.
    let workers = std::thread::available_parallelism().map_or(1, |cores| (cores.get() - 1).max(1));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build()?;
    let result = runtime.block_on(command);
    // A thread that is blocked on stdin or on a full pipe must not hold up the exit.
    runtime.shutdown_background();
    result.map(Termination::report)
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    // The generator panics when a write fails, so it gets a buffer and not the pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "turnline", &mut script);
    terminal::print(&String::from_utf8_lossy(&script))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has_flag(command: &clap::Command, name: &str) -> bool {
        command.get_arguments().any(|flag| flag.get_long() == Some(name))
            || command.get_subcommands().any(|inner| has_flag(inner, name))
    }

    #[test]
    fn every_flag_that_the_manual_gives_a_command_exists() {
        let cli = Cli::command();
        let usage = regex::Regex::new(r"turnline ([a-z]+)((?: [^ `|>&;#)\n]+)*)").unwrap();
        let pages = std::fs::read_dir("docs").unwrap().map(|entry| entry.unwrap().path());
        let mut flag_count = 0;
        for page in pages.chain(["README.md".into()]).filter(|path| path.extension().is_some_and(|it| it == "md")) {
            for found in usage.captures_iter(&std::fs::read_to_string(&page).unwrap()) {
                let Some(command) = cli.find_subcommand(&found[1]) else { continue };
                let words = found[2].split(' ').take_while(|word| *word != "--");
                for flag in words.filter_map(|word| word.strip_prefix("--")) {
                    assert!(has_flag(command, flag), "{}: {}", page.display(), &found[0]);
                    flag_count += 1;
                }
            }
        }
        assert!(flag_count > 20);
    }

    #[test]
    fn every_command_is_well_formed() {
        Cli::command().debug_assert();
    }
}
