//! What the local client sends: hooks with their time, their order, and what only the agent's machine knows.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_with::skip_serializing_none;

use super::hook::{Hook, HostId};
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::time::Instant;
use crate::wire::input::json;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub session_id: HostId,
    /// Without it, the time of receipt counts.
    pub at: Option<Instant>,
    /// Without it, a repeat cannot be told from a new report.
    pub serial: Option<Serial>,
    /// The client sees the agent's process, so it will tell of a death or a sleep.
    #[serde(default)]
    pub is_watched: bool,
    pub project_id: Option<HostId>,
    pub user_id: Option<HostId>,
    /// The project for a caller that has no other: the repository's main working tree, else the directory.
    pub directory: Option<HostId>,
    pub place: Option<Place>,
    pub hook: Hook,
}

/// A report's position among those of its session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Serial {
    /// Random, and new whenever a client begins to count from 1 again.
    pub series: u32,
    pub number: u64,
}

/// Where a session runs. It becomes the row's metadata.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub host: Redacted,
    pub cwd: Option<Redacted>,
    pub branch: Option<Redacted>,
    pub resume: Redacted,
}

impl Report {
    /// Reads a report with the secrets in all its strings hidden. No field can be forgotten that way.
    pub fn hidden(report: &RawValue, secrets: &Secrets) -> serde_json::Result<Self> {
        serde_json::from_str(&json::safe_value(report, secrets))
    }
}

/// A directory as a project's id. Windows programs disagree on the case of a drive letter, so it is made upper case.
pub fn directory_id(directory: &str) -> Option<HostId> {
    let mut directory = directory.to_owned();
    if matches!(directory.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic()) {
        directory[..1].make_ascii_uppercase();
    }
    HostId::try_from(directory).ok()
}
