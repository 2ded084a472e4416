//! One line of the inbox.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::process::Process;
use crate::hosts::Report;

/// A hook's report, and what the sender needs to watch its session.
#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub host: String,
    pub report: Report,
    pub transcript: Option<PathBuf>,
    pub process: Option<Process>,
}
