//! `turnline list`.

mod listing;
mod options;
mod rows;
mod watch;

use std::process::ExitCode;

use anyhow::Result;

use super::terminal;
use listing::Listing;
pub use options::Options;

pub async fn run(options: Options) -> Result<ExitCode> {
    let client = options.service.client()?;
    if options.watch {
        match watch::follow(&options, &client).await? {}
    }
    let listing = Listing::fetch(&options, &client).await?;
    let rows: Vec<_> = listing.rows.iter().collect();
    let printed = terminal::print(&rows::text(&rows, options.json, rows::Heading::With));
    if !options.json
        && let Some(remark) = listing.remark()
    {
        terminal::note(remark);
    }
    // The verdict stands even if the reader left early, as `head` does.
    if options.check && rows.iter().any(|row| row.value.attention.is_some()) {
        return Ok(ExitCode::FAILURE);
    }
    printed.map(|()| ExitCode::SUCCESS)
}
