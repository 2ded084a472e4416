//! Collects the secrets from the settings and keeps up with the files that list more.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result};

use super::file;
use super::settings::Settings;
use crate::base::secrets::{SECRET_CHARS_MIN, Secrets};

pub struct Vault {
    files: Vec<PathBuf>,
    patterns: bool,
    known: Mutex<Known>,
}

struct Known {
    /// Only grows: a value that was rotated out of its file is still worth hiding.
    values: Vec<String>,
    stamps: Vec<Option<Stamp>>,
    secrets: Arc<Secrets>,
}

/// What tells that a file has changed.
#[derive(PartialEq)]
struct Stamp {
    modified: SystemTime,
    bytes: u64,
}

impl Vault {
    pub fn open(settings: &Settings) -> Result<Self> {
        let files = settings.secrets.files.clone();
        let patterns = settings.secrets.patterns;
        let stamps = stamps(&files);
        let mut values = values_in(settings);
        for path in &files {
            values.extend(read(path).context("setting secrets.files")?);
        }
        let secrets = Arc::new(Secrets::new(&values, patterns)?);
        Ok(Self { files, patterns, known: Mutex::new(Known { values, stamps, secrets }) })
    }

    /// Looks at the files on every call, so a value is hidden from the first request after it was written.
    pub fn current(&self) -> Arc<Secrets> {
        let stamps = stamps(&self.files);
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if stamps != known.stamps {
            known.stamps = stamps;
            for path in &self.files {
                if let Err(error) = self.add_file(&mut known, path) {
                    tracing::warn!(error = format!("{error:#}"), "a secrets file is unreadable; known values stay");
                }
            }
        }
        known.secrets.clone()
    }

    fn add_file(&self, known: &mut Known, path: &Path) -> Result<()> {
        known.values.extend(read(path)?);
        known.values.sort();
        known.values.dedup();
        known.secrets = Arc::new(Secrets::new(&known.values, self.patterns)?);
        Ok(())
    }
}

fn values_in(settings: &Settings) -> Vec<String> {
    let mut values = settings.secrets.values.clone();
    values.extend(settings.models.values().map(|model| model.api_key.clone()));
    values.extend(settings.auth.tokens.iter().map(|token| token.token.clone()));
    values.push(settings.auth.jwt_secret.clone());
    for webhook in &settings.webhooks {
        // Whoever has the URL of a Slack or ntfy receiver can post to it.
        values.extend([webhook.url.clone(), webhook.secret.clone(), webhook.encoded_key().to_owned()]);
    }
    values
}

fn stamps(files: &[PathBuf]) -> Vec<Option<Stamp>> {
    files.iter().map(|path| stamp(path)).collect()
}

fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    Some(Stamp { modified: metadata.modified().ok()?, bytes: metadata.len() })
}

fn read(path: &Path) -> Result<Vec<String>> {
    let values: Vec<String> = file::read_text(path)?.split(['\n', '\r']).map(|line| line.trim().into()).collect();
    if values.iter().any(|value| (1..SECRET_CHARS_MIN).contains(&value.chars().count())) {
        tracing::warn!(file = ?path, "values under {SECRET_CHARS_MIN} characters are not treated as secrets");
    }
    Ok(values)
}
