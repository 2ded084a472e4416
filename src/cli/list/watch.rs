//! `turnline list --watch`.
//!
//! The stream says when something changed, and only then is the list read again. The stream cannot search, sort or
//! refill a page that a row has left, so this keeps every filter's meaning in one place: the service.

use std::convert::Infallible;
use std::time::Duration;

use anyhow::{Context, Result};
use reqwest::Response;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::{List, Listing, lines};
use crate::cli::client::{Client, is_final};
use crate::cli::terminal::{self, Screen};

/// The least time between two reads, so that a busy service costs a watcher a few requests a second.
const SETTLE: Duration = Duration::from_millis(200);
const REDRAW: Duration = Duration::from_millis(250);
const RECONNECT: Duration = Duration::from_secs(2);
/// Three missed heartbeats.
const SILENCE_MAX: Duration = Duration::from_secs(45);

struct View<'a> {
    list: &'a List,
    listing: Option<Listing>,
    /// Why the service is out of reach.
    trouble: Option<String>,
    /// What is on the screen.
    frame: String,
}

pub async fn follow(list: &List, client: &Client) -> Result<()> {
    let mut view = View { list, listing: None, trouble: None, frame: String::new() };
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
            if (previous, byte) == (b'\n', b'e') {
                changes.send_replace(());
            }
            previous = byte;
        }
    }
}

impl View<'_> {
    async fn follow(&mut self, client: &Client) -> Result<Infallible> {
        let filter = [("project_id", self.list.project.as_deref()), ("user_id", self.list.user.as_deref())];
        // Opened before the first read, so that no change falls between the two.
        let stream = client.open(&["stream"], &filter).await?;
        let (sender, changes) = watch::channel(());
        tokio::select! {
            broken = listen(stream, sender) => broken,
            failed = self.refresh(client, changes) => failed,
        }
    }

    async fn refresh(&mut self, client: &Client, mut changes: watch::Receiver<()>) -> Result<Infallible> {
        loop {
            self.replace(self.list.fetch(client).await?)?;
            self.draw()?;
            sleep(SETTLE).await;
            while timeout(REDRAW, changes.changed()).await.is_err() {
                self.draw()?;
            }
        }
    }

    fn screen(&self) -> Option<Screen> {
        Screen::of_stdout().filter(|_| !self.list.json)
    }

    /// Without a screen to draw on, prints what differs.
    fn replace(&mut self, listing: Listing) -> Result<()> {
        if self.screen().is_none() {
            let before = self.listing.as_ref().map_or(&[][..], |before| &before.rows);
            let is_known =
                |row: &Value| before.iter().any(|old| old["id"] == row["id"] && old["version"] == row["version"]);
            let changed = listing.rows.iter().filter(|row| !is_known(row)).cloned();
            let gone = before.iter().filter(|old| listing.rows.iter().all(|row| row["id"] != old["id"]));
            let gone = gone.filter(|_| self.list.json).map(|old| json!({"id": old["id"], "removed": true}));
            self.list.print(&changed.chain(gone).collect::<Vec<_>>(), before.is_empty())?;
        }
        (self.listing, self.trouble) = (Some(listing), None);
        Ok(())
    }

    fn draw(&mut self) -> Result<()> {
        let Some((screen, listing)) = self.screen().zip(self.listing.as_ref()) else { return Ok(()) };
        // The heading, the remark and the cursor take a line each.
        let shown = &listing.rows[..listing.rows.len().min(screen.rows.saturating_sub(3))];
        let hidden =
            (shown.len() < listing.rows.len()).then(|| format!("{} more below.", listing.rows.len() - shown.len()));
        let remark = self.trouble.as_deref().or(hidden.as_deref()).or(listing.remark());
        let mut lines = lines(shown, listing.received.elapsed(), Some(screen));
        lines.extend(remark.map(|remark| terminal::fit(remark, screen.columns)));
        let frame: String = lines.iter().flat_map(|line| ["\x1b[2K", line, "\n"]).collect();
        if frame != self.frame {
            // It sets no terminal mode, so Ctrl-C leaves nothing to restore.
            let clear = if self.frame.is_empty() { "\x1b[2J" } else { "" };
            terminal::print(&format!("{clear}\x1b[H{frame}\x1b[J"))?;
            self.frame = frame;
        }
        Ok(())
    }
}
