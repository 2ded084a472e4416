//! What the doctor tells of the coding agents on this machine, and of the spool. None of it fails the check, since the
//! service may be running elsewhere.

use std::fs;
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;

use super::findings::{Findings, Verdict};
use crate::cli::hooks::status::{self, Status};
use crate::cli::{program, terminal};
use crate::hosts::{HOSTS, Host};
use crate::local::{Spool, folders, recorder, sender};

pub fn check(findings: &mut Findings) -> Result<()> {
    let (Ok(home), Ok(state)) = (program::home(), folders::state()) else { return Ok(()) };
    for host in HOSTS {
        check_host(host, &home, &state, findings)?;
    }
    if recorder::is_off(&std::env::current_dir().unwrap_or_default()) {
        findings.tell(Verdict::Warning, "hooks: TURNLINE_OFF or a .turnline-off file turns them off here")?;
    }
    let mut is_all_delivered = true;
    for spool in Spool::all(&state) {
        for trouble in troubles(&spool) {
            is_all_delivered = false;
            findings.tell(Verdict::Warning, &format!("spool for {}: {trouble}", spool.health().url))?;
        }
    }
    if is_all_delivered {
        findings.tell(Verdict::Fine, "spool: nothing waits")?;
    }
    Ok(())
}

fn check_host(host: &Host, home: &Path, state: &Path, findings: &mut Findings) -> Result<()> {
    let fired_at = fs::metadata(recorder::fired_path(state, host)).and_then(|file| file.modified()).ok();
    let fired = match fired_at.and_then(|at| Timestamp::try_from(at).ok()) {
        Some(at) => format!("one last fired at {}", terminal::local_time(at.into())),
        None => "none has fired yet".into(),
    };
    let install = format!("`turnline hooks {} --install`", host.name);
    let mut tell = |verdict, line: String| findings.tell(verdict, &format!("{}: {line}", host.name));
    match status::of(host, home) {
        Ok(Status::Installed) if fired_at.is_some() => tell(Verdict::Fine, format!("hooks are installed; {fired}")),
        Ok(Status::Installed) => {
            tell(Verdict::Warning, format!("hooks are installed; {fired}. {}", host.setup.next_step))
        }
        Ok(Status::Untrusted) => {
            tell(Verdict::Warning, format!("hooks are installed but not trusted; {fired}. {}", host.setup.next_step))
        }
        Ok(Status::Outdated) => {
            tell(Verdict::Warning, format!("hooks are installed but out of date; {fired}; {install} replaces them"))
        }
        Ok(Status::Missing | Status::NoHost) if fired_at.is_some() => {
            tell(Verdict::Fine, format!("hooks are not installed in your home directory; {fired}"))
        }
        Ok(Status::Missing) => tell(Verdict::Warning, format!("hooks are not installed; {install} adds them")),
        Ok(Status::NoHost) => tell(Verdict::Fine, format!("hooks are not installed, and {} is not set up", host.title)),
        Err(error) => tell(Verdict::Warning, format!("{} cannot be used: {error:#}", host.setup.file)),
    }
}

fn troubles(spool: &Spool) -> Vec<String> {
    let health = spool.health();
    let mut troubles = Vec::new();
    let waiting_count = spool.waiting_count();
    if waiting_count > 0 {
        let sender = if sender::is_running(spool) { "the sender is trying" } else { "the next hook or run sends them" };
        let cause = health.trouble.map(|trouble| format!("; {trouble}")).unwrap_or_default();
        troubles.push(format!("{} waiting, and {sender}{cause}", reports(waiting_count as u64)));
    }
    let refused_count = spool.refused_count();
    if refused_count > 0 {
        let folder = spool.folder().display();
        let cause = health.last_refusal.unwrap_or_default();
        troubles
            .push(format!("{} refused, and kept in {folder}/refused.ndjson; {cause}", reports(refused_count as u64)));
    }
    if spool.dropped_count() > 0 {
        troubles.push(format!("{} dropped while the spool was full", reports(spool.dropped_count())));
    }
    troubles
}

fn reports(count: u64) -> String {
    if count == 1 { "1 report".into() } else { format!("{count} reports") }
}
