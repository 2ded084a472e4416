//! Collects the secrets from the settings and keeps up with the files that list more.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Context, Result, anyhow};

use super::Settings;
use crate::base::secrets::{SECRET_CHARS_MIN, Secrets};
use crate::domain::input::json::decode;

type Stamp = Option<(SystemTime, u64)>;

pub struct Vault {
    files: Vec<PathBuf>,
    known: Mutex<Known>,
}

struct Known {
    /// Only grows: a value that was rotated out of its file is still worth hiding.
    values: Vec<String>,
    stamps: Vec<Stamp>,
    secrets: Arc<Secrets>,
}

impl Vault {
    pub fn open(settings: &Settings) -> Result<Self> {
        let files = settings.secrets.files.clone();
        let stamps = files.iter().map(|path| stamp(path)).collect();
        let mut values = settings.secrets.values.clone();
        values.extend(settings.models.values().map(|model| model.api_key.clone()));
        values.extend(settings.auth.tokens.iter().map(|token| token.token.clone()));
        values.push(settings.auth.jwt_secret.clone());
        for path in &files {
            values.extend(read(path).context("setting secrets.files")?);
        }
        let secrets = Arc::new(Secrets::new(&values)?);
        Ok(Self { files, known: Mutex::new(Known { values, stamps, secrets }) })
    }

    /// Looks at the files on every call, so a value is hidden from the first request after it was written.
    pub fn current(&self) -> Arc<Secrets> {
        let stamps: Vec<Stamp> = self.files.iter().map(|path| stamp(path)).collect();
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if stamps != known.stamps {
            known.stamps = stamps;
            for path in &self.files {
                if let Err(error) = known.add(path) {
                    tracing::warn!(error = format!("{error:#}"), "a secrets file is unreadable; known values stay");
                }
            }
        }
        known.secrets.clone()
    }
}

impl Known {
    fn add(&mut self, path: &Path) -> Result<()> {
        self.values.extend(read(path)?);
        self.values.sort();
        self.values.dedup();
        self.secrets = Arc::new(Secrets::new(&self.values)?);
        Ok(())
    }
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

fn read(path: &Path) -> Result<Vec<String>> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let text = decode(&bytes).map_err(|fault| anyhow!("{}: {fault}", path.display()))?;
    let values: Vec<String> = text.split(['\n', '\r']).map(|line| line.trim().into()).collect();
    if values.iter().any(|value| (1..SECRET_CHARS_MIN).contains(&value.chars().count())) {
        tracing::warn!(file = ?path, "values under {SECRET_CHARS_MIN} characters are not treated as secrets");
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_file_is_read_again_and_old_values_stay_hidden() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "\u{feff}first-value\r\n\r\n").unwrap();
        let mut settings = Settings::default();
        settings.secrets.files.push(file.path().into());
        let vault = Vault::open(&settings).unwrap();
        assert_eq!(vault.current().redact("first-value the-second-value"), "[secret] the-second-value");
        std::fs::write(&file, "the-second-value-\nthe-second-value").unwrap();
        assert_eq!(vault.current().redact("first-value the-second-value"), "[secret] [secret]");
    }
}
