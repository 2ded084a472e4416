//! turnline is a service, used over HTTP and from the command line; `docs/architecture.md` maps the code.

mod api;
mod app;
mod base;
mod cli;
mod config;
mod domain;
mod hosts;
mod jobs;
mod local;
mod model;
mod service;
mod store;
mod upkeep;
mod wire;
mod writer;

/// Runs the `turnline` command with this process's arguments.
pub fn main() -> std::process::ExitCode {
    cli::main()
}
