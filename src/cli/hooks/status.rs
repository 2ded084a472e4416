//! Finds out whether a host will run turnline's hooks.

use std::fs;
use std::path::Path;

use anyhow::Result;

use super::file::SettingsFile;
use super::json_file::JsonFile;
use super::merge::{self, Found};
use crate::hosts::{Host, Method};

#[derive(Debug, PartialEq)]
pub enum Status {
    /// The host has no folder here.
    NoHost,
    Missing,
    /// They are from an earlier release, or some are gone.
    Outdated,
    /// The host runs no hook until the person has trusted it.
    Untrusted,
    Installed,
}

pub fn of(host: &Host, home: &Path) -> Result<Status> {
    let folder = (host.setup.folder)(home);
    if !folder.exists() {
        return Ok(Status::NoHost);
    }
    let path = folder.join(host.setup.file);
    let file = SettingsFile::read(&path)?;
    let (events, trust_file) = match &host.setup.method {
        Method::Hooks { events, trust_file, .. } => (events, trust_file),
        Method::Plugin { source } => return Ok(of_plugin(file.text(), source)),
    };
    let found = merge::find(&JsonFile::parse(file.text(), host.setup.allows_comments)?, host);
    if found.is_empty() {
        return Ok(Status::Missing);
    }
    let is_there = |event| found.iter().any(|found| found.event == event && merge::is_current(&found.handler, host));
    if !events.iter().all(|subscription| is_there(subscription.event)) {
        return Ok(Status::Outdated);
    }
    if trust_file.is_some_and(|name| !are_trusted(&found, &path, &folder.join(name))) {
        return Ok(Status::Untrusted);
    }
    Ok(Status::Installed)
}

fn of_plugin(installed: &str, source: &str) -> Status {
    let (before, after) = source.split_once(super::PLUGIN_COMMAND).unwrap_or_default();
    if installed.is_empty() {
        Status::Missing
    } else if installed.starts_with(before) && installed.ends_with(after) {
        Status::Installed
    } else {
        Status::Outdated
    }
}

/// The host keeps an entry for each trusted hook, under a key such as `PATH:pre_tool_use:0:0`. The entry holds a hash
/// that only the host can check, so hooks that are newer than all entries count as changed.
fn are_trusted(hooks: &[Found], hooks_file: &Path, trust_file: &Path) -> bool {
    let changed_at = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
    let settings: toml::Table = fs::read_to_string(trust_file).unwrap_or_default().parse().unwrap_or_default();
    let Some(entries) = settings.get("hooks").and_then(|hooks| hooks.get("state")?.as_table()) else { return false };
    let mut keys = Vec::new();
    for (key, entry) in entries {
        if entry.get("trusted_hash").is_some() && entry.get("enabled").and_then(toml::Value::as_bool) != Some(false) {
            keys.push(key.replace('_', ""));
        }
    }
    let is_trusted = |hook: &Found| {
        let ending = format!(":{}:{}:{}", hook.event.to_lowercase(), hook.group_index, hook.index);
        keys.iter().any(|key| key.ends_with(&ending))
    };
    changed_at(hooks_file) <= changed_at(trust_file) && hooks.iter().all(is_trusted)
}
