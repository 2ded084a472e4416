//! What is measured, and for how long.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use crate::support::{Database, Server};

#[derive(Args)]
pub struct Bench {
    /// The binary to measure
    #[arg(long, value_name = "FILE", value_parser = existing_file, default_value = env!("CARGO_BIN_EXE_turnline"))]
    pub binary: PathBuf,
    /// An earlier binary, which takes turns with it
    #[arg(long, value_name = "FILE", value_parser = existing_file)]
    against: Option<PathBuf>,
    /// A figure is the median of this many rounds
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: u32,
    /// How long each rate is measured in a round
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: u64,
    /// The size of the large database
    #[arg(long, default_value_t = 100_000)]
    pub conversations: usize,
}

/// A server on a database of its own.
pub struct Subject {
    pub server: Server,
    pub postgres: Option<Database>,
}

impl Bench {
    pub fn span(&self) -> Duration {
        Duration::from_secs(self.seconds)
    }

    /// The measured binary, with default settings.
    pub fn subject(&self) -> Subject {
        Subject::start(&self.binary, "")
    }

    /// The measured binary, and then the earlier one if there is one.
    pub fn rivals(&self) -> Vec<Subject> {
        let mut rivals = vec![self.subject()];
        if let Some(earlier) = &self.against {
            rivals.push(Subject::start(earlier, ""));
        }
        rivals
    }
}

impl Subject {
    pub fn start(binary: &Path, settings: &str) -> Self {
        let postgres = std::env::var_os("TEST_POSTGRES_URL").map(|_| Database::postgres());
        let database = postgres.as_ref().map(Database::setting).unwrap_or_default();
        Self { server: launch(binary, &(database + settings)), postgres }
    }
}

pub fn launch(binary: &Path, settings: &str) -> Server {
    let mut server = Server::prepare(settings);
    server.binary = binary.into();
    server.launch();
    server
}

/// A server runs in a folder of its own, so the path must not be relative.
fn existing_file(text: &str) -> std::io::Result<PathBuf> {
    std::fs::canonicalize(text)
}
