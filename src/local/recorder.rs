//! What `turnline hook` does while the agent waits: it notes the payload in the spool, and leaves the rest to the sender.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::process::Process;
use super::project::{self, OFF_VARIABLE, WorkTree};
use super::record::Record;
use super::spool::{Address, Spool};
use super::{folders, notes, sender};
use crate::base::digest::digest;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::hosts::{HookEvent, Host, HostId, Json, Report, directory_id};

pub struct Recorder {
    pub host: &'static Host,
    pub address: Address,
    pub project_id: Option<HostId>,
    pub user_id: Option<HostId>,
    pub process: Option<Process>,
    /// When the hook began.
    pub at: Instant,
}

impl Recorder {
    /// Returns what the hook must print, which is nothing unless notes are due.
    pub fn record(&self, payload: &str) -> Result<String> {
        let payload = Json::plain(payload);
        let session_id = payload.get("session_id").id().context("the payload is not JSON with a session_id")?;
        let cwd = match payload.get("cwd").text() {
            Some(cwd) => PathBuf::from(cwd.as_str()),
            None => std::env::current_dir()?,
        };
        let own_folder = self.host.project_variable.and_then(std::env::var_os);
        if is_off(&cwd) || own_folder.is_some_and(|folder| project::is_off(Path::new(&folder))) {
            return Ok(String::new());
        }
        let spool = Spool::open(&self.address)?;
        // The time of this file is what `turnline doctor` shows.
        fs::write(fired_path(&folders::state()?, self.host), "")?;

        let records = self.records(&payload, &session_id, &cwd);
        let Some(first) = records.first() else { return Ok(String::new()) };
        let lines = records.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
        let added = spool.add_lines(&spool.inbox, &lines);
        // Only the sender can make room, so it is started even if the lines found none.
        sender::wake_for(&spool, &self.address);
        added?;

        if !are_notes_due(&spool, &first.report) {
            return Ok(String::new());
        }
        let notes = notes::for_session(&spool, &self.address, &first.report);
        if notes.trim().is_empty() {
            return Ok(String::new());
        }
        Ok((self.host.print_notes)(&payload.get("hook_event_name").word(), &notes))
    }

    fn records(&self, payload: &Json, session_id: &HostId, cwd: &Path) -> Vec<Record> {
        let branch = WorkTree::around(cwd).and_then(|tree| tree.branch()).map(Redacted::trusted);
        let directory = directory_id(&project::of(cwd));
        let transcript = payload.get("transcript_path").text().map(|path| PathBuf::from(path.as_str()));
        // A plugin of ours may know better when something happened.
        let at = payload.get("happened_at").time().map_or(self.at, |at| at.min(self.at));
        let mut records = Vec::new();
        for mut hook in self.host.hooks(payload) {
            hook.cwd = Some(Redacted::trusted(cwd.to_string_lossy()));
            let mut report = self.host.report(session_id.clone(), Some(at), hook);
            report.project_id.clone_from(&self.project_id);
            report.user_id.clone_from(&self.user_id);
            report.directory.clone_from(&directory);
            if let Some(place) = &mut report.place {
                place.branch.clone_from(&branch);
            }
            let host = self.host.name.into();
            records.push(Record { host, report, transcript: transcript.clone(), process: self.process });
        }
        records
    }
}

pub fn fired_path(state: &Path, host: &Host) -> PathBuf {
    state.join(format!("{}.fired", host.name))
}

pub fn is_off(cwd: &Path) -> bool {
    let variable = std::env::var(OFF_VARIABLE).unwrap_or_default().trim().to_ascii_lowercase();
    !matches!(variable.as_str(), "" | "0" | "false" | "no") || project::is_off(cwd)
}

/// A host that takes no notes while it compacts or clears gets them with the next prompt. A file remembers that they are owed.
fn are_notes_due(spool: &Spool, report: &Report) -> bool {
    let owed = spool.path(&format!("owed-{:016x}", digest(&[&report.session_id])));
    match report.hook.event {
        HookEvent::WantsNotes => true,
        HookEvent::Prompt { .. } => fs::remove_file(owed).is_ok(),
        HookEvent::Forgets => {
            fs::write(owed, "").ok();
            false
        }
        HookEvent::SessionEnds => {
            fs::remove_file(owed).ok();
            false
        }
        _ => false,
    }
}
