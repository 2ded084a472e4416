//! `turnline mcp`: lets an agent look up earlier work. It is a client of the HTTP API, and only ever reads.

mod replies;
mod tools;

use anyhow::{Context, Result};
use clap::Args;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use self::tools::Tools;
use super::flags::{self, Service};
use crate::base::id::ProjectId;

const EXAMPLES: &str = "\
Examples:
  turnline hooks claude-code --install --mcp    Register it with Claude Code
  turnline mcp --project shop                   The command to give any other MCP client";

/// Serve search, notes and context to an agent, as a read-only MCP server on stdin and stdout
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Mcp {
    /// The project of a call that names none [default: all projects, and for the context the one that hooks use here]
    #[arg(long, value_name = "ID", value_parser = flags::project)]
    project: Option<ProjectId>,
    #[command(flatten)]
    service: Service,
}

impl Mcp {
    pub async fn run(self) -> Result<()> {
        let tools =
            Tools { client: self.service.client()?, project_id: self.project, folder: flags::project_folder(None)? };
        let session = match tools.serve(rmcp::transport::stdio()).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
            started => started.context("the MCP client did not start a session")?,
        };
        session.waiting().await?;
        Ok(())
    }
}
