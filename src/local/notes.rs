//! Fetches a project's notes for a new session, and keeps the last copy for when the service is away.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::client::Client;
use super::folders;
use super::spool::{Address, Spool};
use crate::base::digest::digest;
use crate::hosts::Report;

/// The agent waits for its notes. With the program's own start, this keeps that under half a second.
const PATIENCE: Duration = Duration::from_millis(400);

#[derive(Serialize)]
struct Query<'a> {
    project_id: Option<&'a str>,
    cwd: Option<&'a str>,
    exclude: Option<&'a str>,
}

#[derive(Deserialize)]
struct Context {
    text: String,
}

impl<'a> Query<'a> {
    fn for_project_of(report: &'a Report) -> Self {
        let project_id = report.project_id.as_deref();
        let cwd = if project_id.is_some() { None } else { report.directory.as_deref() };
        Self { project_id, cwd, exclude: None }
    }

    fn copy(&self, spool: &Spool) -> PathBuf {
        let name = digest(&[self.project_id.or(self.cwd).unwrap_or_default()]);
        spool.path(&format!("notes-{name:016x}.md"))
    }
}

/// The notes for the report's session. Empty if there are none.
pub fn for_session(spool: &Spool, address: &Address, report: &Report) -> String {
    let query = Query { exclude: Some(&report.session_id), ..Query::for_project_of(report) };
    let fetch_in_time = || -> Result<String> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let fetching = async { fetch(spool, &address.client()?, &query).await };
        let notes = runtime.block_on(async { tokio::time::timeout(PATIENCE, fetching).await });
        // A name lookup that hangs must not hold up the exit.
        runtime.shutdown_background();
        notes?
    };
    fetch_in_time().unwrap_or_else(|_| fs::read_to_string(query.copy(spool)).unwrap_or_default())
}

/// Brings the copy up to date with a turn or a session that has just been delivered.
pub async fn refresh(spool: &Spool, client: &Client, report: &Report) -> Result<()> {
    fetch(spool, client, &Query::for_project_of(report)).await?;
    Ok(())
}

async fn fetch(spool: &Spool, client: &Client, query: &Query<'_>) -> Result<String> {
    let context: Context = client.get(&["context"], query).await?;
    // A copy that cannot be written costs only the notes of a later session with the service away.
    folders::replace(&query.copy(spool), context.text.as_bytes()).ok();
    Ok(context.text)
}
