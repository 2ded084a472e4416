//! What waits on this machine for one service.
//!
//! Hooks add to the inbox. The sender adds what it observes, and moves it all to the outbox, which it delivers in
//! order. Each address and token has a spool of its own, so that nothing is sent under the wrong token and no token
//! needs to be written down.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::client::Client;
use super::folders;
use super::queue::Queue;
use crate::base::digest::digest;
use crate::hosts::Report;

/// About 150,000 reports, or weeks of work with the service away. Beyond it, new ones are dropped and counted.
const OUTBOX_BYTES_MAX: u64 = 64 << 20;
/// The inbox is emptied several times a second, unless the sender cannot start at all.
const INBOX_BYTES_MAX: u64 = 16 << 20;
/// What the service refused is kept for a person to look at.
const REFUSED_BYTES_MAX: u64 = 4 << 20;

#[derive(Clone)]
pub struct Address {
    pub base: Url,
    pub token: Option<String>,
}

impl Address {
    pub fn client(&self) -> Result<Client> {
        Client::new(self.base.as_str(), self.token.as_deref())
    }
}

/// One line of the outbox.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Parcel {
    /// Native events. Each needs an `at` or an `event_id`, since it may be delivered twice.
    Events {
        events: Vec<serde_json::Value>,
    },
    Report(Box<Report>),
}

/// What `turnline doctor` tells about a spool, beside its size.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Health {
    pub url: String,
    /// Why the latest delivery failed.
    pub trouble: Option<String>,
    /// The service does not take this spool's token.
    pub is_unauthorized: bool,
    pub last_refusal: Option<String>,
    /// How often in a row the service has failed on the oldest parcel.
    pub server_errors: u32,
}

pub struct Spool {
    folder: PathBuf,
    pub(super) inbox: Queue,
    pub(super) outbox: Queue,
    pub(super) refused: Queue,
}

impl Spool {
    pub fn open(address: &Address) -> Result<Self> {
        Self::open_under(&folders::state()?, address)
    }

    pub(super) fn open_under(state: &Path, address: &Address) -> Result<Self> {
        let name = digest(&[address.base.as_str(), address.token.as_deref().unwrap_or_default()]);
        let spool = Self::at(state.join(format!("spool/{name:016x}")));
        if !spool.path("health.json").exists() {
            let health = Health { url: address.base.to_string(), ..Health::default() };
            folders::create(&spool.folder)
                .and_then(|()| spool.set_health(&health))
                .with_context(|| format!("cannot keep a spool in {}", spool.folder.display()))?;
        }
        Ok(spool)
    }

    /// The spools of all addresses.
    pub fn all(state: &Path) -> Vec<Self> {
        let entries = fs::read_dir(state.join("spool")).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
        paths.sort();
        paths.into_iter().map(Self::at).collect()
    }

    fn at(folder: PathBuf) -> Self {
        Self {
            inbox: Queue::new(&folder, "inbox", INBOX_BYTES_MAX),
            outbox: Queue::new(&folder, "outbox", OUTBOX_BYTES_MAX),
            refused: Queue::new(&folder, "refused", REFUSED_BYTES_MAX),
            folder,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn add(&self, parcel: &Parcel) -> Result<()> {
        let added = self.add_lines(&self.outbox, &[serde_json::to_string(parcel)?]);
        added.with_context(|| format!("cannot add to the spool in {}", self.folder.display()))
    }

    /// Lines that find no room are counted, as the length of a file that holds nothing else.
    pub(super) fn add_lines(&self, queue: &Queue, lines: &[String]) -> io::Result<()> {
        let added = queue.add(lines);
        if added.is_err() {
            let tally = folders::append_to(&self.path("dropped"))?;
            tally.set_len(tally.metadata()?.len() + lines.len() as u64)?;
        }
        added
    }

    pub fn has_waiting(&self) -> bool {
        !self.outbox.is_empty()
    }

    pub fn waiting_count(&self) -> usize {
        self.inbox.count() + self.outbox.count()
    }

    pub fn refused_count(&self) -> usize {
        self.refused.count()
    }

    pub fn dropped_count(&self) -> u64 {
        fs::metadata(self.path("dropped")).map_or(0, |tally| tally.len())
    }

    pub fn health(&self) -> Health {
        let text = fs::read(self.path("health.json")).unwrap_or_default();
        serde_json::from_slice(&text).unwrap_or_default()
    }

    pub(super) fn set_health(&self, health: &Health) -> io::Result<()> {
        folders::replace(&self.path("health.json"), &serde_json::to_vec(health)?)
    }
}
