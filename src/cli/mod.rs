//! The command line.

mod database;
mod demo;
mod doctor;
mod serve;
mod token;

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// The service behind an AI agent's conversation list. With no command, it serves.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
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
    Doctor(doctor::Doctor),
    #[command(subcommand)]
    Token(token::Token),
    Backup(database::Backup),
    Copy(database::Copy),
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let command = cli.command.unwrap_or(Command::Serve(serve::Serve { options: cli.serve }));
    let result = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(run(command));
        runtime.shutdown_background();
        result
    });
    result.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

async fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Serve(command) => command.run().await?,
        Command::Demo(command) => command.run().await?,
        Command::Doctor(command) => return command.run().await,
        Command::Token(command) => command.run()?,
        Command::Backup(command) => command.run().await?,
        Command::Copy(command) => command.run().await?,
    }
    Ok(ExitCode::SUCCESS)
}
