//! `turnline list --watch`.
//!
//! The stream says when something changed, and only then is the list read again. The stream cannot search, sort or
//! refill a page that a row has left, so this keeps every filter's meaning in one place: the service.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::{Method, Response};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::listing::Listing;
use super::options::Options;
use super::rows::{self, Heading};
use crate::cli::terminal::{self, Screen};
use crate::local::client::{Client, is_final};
use crate::wire::stream::StreamQuery;

/// The least time between two reads, so that a busy service costs a watcher a few requests a second.
const SETTLE: Duration = Duration::from_millis(200);
const REDRAW: Duration = Duration::from_millis(250);
const RECONNECT: Duration = Duration::from_secs(2);
/// Three missed heartbeats.
const SILENCE_MAX: Duration = Duration::from_secs(45);

const CLEAR_SCREEN: &str = "\x1b[2J";
const CLEAR_LINE: &str = "\x1b[2K";
const CLEAR_BELOW: &str = "\x1b[J";
const GO_TO_TOP: &str = "\x1b[H";

struct View<'a> {
    options: &'a Options,
    listing: Option<Listing>,
    /// Why the service is out of reach.
    trouble: Option<String>,
    /// What is on the screen.
    frame: String,
}

pub async fn follow(options: &Options, client: &Client) -> Result<Infallible> {
    let mut view = View { options, listing: None, trouble: None, frame: String::new() };
    loop {
        let Err(error) = view.follow(client).await;
        if view.listing.is_none() || is_final(&error) || error.is::<terminal::ReaderLeft>() {
            return Err(error);
        }
        let trouble = terminal::line(&format!("Reconnecting: {error:#}"));
        if view.screen().is_none() && view.trouble.is_none() {
            terminal::note(&trouble);
        }
        view.trouble = Some(trouble);
        view.draw()?;
        sleep(RECONNECT).await;
    }
}

/// Signals every event, until the stream breaks.
async fn listen(mut stream: Response, changes: watch::Sender<()>) -> Result<Infallible> {
    let mut previous = b'\n';
    loop {
        let chunk = timeout(SILENCE_MAX, stream.chunk()).await.context("the stream fell silent")?;
        for byte in chunk.ok().flatten().context("the stream ended")? {
            // Of the stream's fields, only `event` begins with this letter.
            if previous == b'\n' && byte == b'e' {
                changes.send_replace(());
            }
            previous = byte;
        }
    }
}

impl View<'_> {
    async fn follow(&mut self, client: &Client) -> Result<Infallible> {
        let filter = StreamQuery {
            project_id: self.options.project.clone(),
            user_id: self.options.user.clone(),
            ..StreamQuery::default()
        };
        // Opened before the first read, so that no change falls between the two.
        let stream = client.send(client.request_with(Method::GET, &["stream"], &filter)?).await?;
        let (sender, changes) = watch::channel(());
        tokio::select! {
            broken = listen(stream, sender) => broken,
            failed = self.refresh(client, changes) => failed,
        }
    }

    async fn refresh(&mut self, client: &Client, mut changes: watch::Receiver<()>) -> Result<Infallible> {
        loop {
            let listing = Listing::fetch(self.options, client).await?;
            if self.screen().is_none() {
                self.print_changes(&listing)?;
            }
            self.listing = Some(listing);
            self.trouble = None;
            self.draw()?;
            sleep(SETTLE).await;
            while timeout(REDRAW, changes.changed()).await.is_err() {
                self.draw()?;
            }
        }
    }

    fn screen(&self) -> Option<Screen> {
        if self.options.json { None } else { Screen::of_stdout() }
    }

    fn print_changes(&self, listing: &Listing) -> Result<()> {
        let earlier_rows = self.listing.iter().flat_map(|earlier| &earlier.rows);
        let mut versions: HashMap<_, _> = earlier_rows.clone().map(|row| (&row.value.id, row.value.version)).collect();
        let heading = if versions.is_empty() { Heading::With } else { Heading::Without };
        let mut changed = Vec::new();
        for row in &listing.rows {
            if versions.remove(&row.value.id) != Some(row.value.version) {
                changed.push(row);
            }
        }
        let mut text = rows::text(&changed, self.options.json, heading);
        if self.options.json {
            for gone in earlier_rows.filter(|row| versions.contains_key(&row.value.id)) {
                text += &terminal::json(&json!({"id": gone.value.id, "removed": true}));
            }
        }
        terminal::print(&text)
    }

    fn draw(&mut self) -> Result<()> {
        let (Some(screen), Some(listing)) = (self.screen(), &self.listing) else { return Ok(()) };
        // The heading, the remark and the cursor take a line each.
        let room = screen.rows.saturating_sub(3);
        let shown = listing.rows.iter().take(room).map(|row| &row.value);
        let mut lines = rows::lines(shown, listing.received_at.elapsed(), Some(screen));
        let remark = match &self.trouble {
            Some(trouble) => trouble.clone(),
            None if listing.rows.len() > room => format!("{} more below.", listing.rows.len() - room),
            None => listing.remark().unwrap_or_default().to_owned(),
        };
        lines.push(terminal::fit(&remark, screen.columns));
        let mut frame = String::new();
        for line in lines {
            frame += &format!("{CLEAR_LINE}{}\n", terminal::styled_as_wanted(&line));
        }
        if frame != self.frame {
            // It sets no terminal mode, so Ctrl-C leaves nothing to restore.
            let clear = if self.frame.is_empty() { CLEAR_SCREEN } else { "" };
            terminal::draw(&format!("{clear}{GO_TO_TOP}{frame}{CLEAR_BELOW}"))?;
            self.frame = frame;
        }
        Ok(())
    }
}
