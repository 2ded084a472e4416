//! Moves hooks from the inbox to the outbox, merged in time order with what the sessions' other sources tell.
//!
//! Each report gets a serial number, by which the service knows a repeat. The numbered reports are saved together with
//! the state that produced them before they are handed on, so a sender that is killed at any point repeats itself
//! exactly, and never says one thing under two numbers.

use std::collections::BTreeMap;
use std::fs;
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::value::to_raw_value;

use super::complete::complete;
use super::session::{Seen, Session, Sighting};
use super::shell_files::ShellFiles;
use crate::base::digest::digest;
use crate::base::secrets::Secrets;
use crate::base::time::{Clock, Instant};
use crate::hosts::{self, Hook, HookEvent, Report};
use crate::local::folders;
use crate::local::project;
use crate::local::record::Record;
use crate::local::spool::{Parcel, Spool};

const STATE_FILE: &str = "sessions.json";
/// A host writes its transcript a moment after it fires the hook that goes with it.
const SETTLE: Duration = Duration::from_millis(50);
/// A host that exits in a hurry may report the end of its session before that of its turn.
const GOODBYE_GRACE_MS: i64 = 1000;
/// A service that has restarted shows a turn as interrupted until the next renewal.
const RENEW_MS: i64 = 3000;
/// While a turn waits, or the service is away, renewals only need to keep the lease from expiring.
const RENEW_SLOWLY_MS: i64 = 60_000;
/// A session is remembered for its place in its transcripts. Those that have ended only need their last lines read.
const KEEP_ENDED_MS: i64 = 10_000;
const KEEP_IDLE_MS: i64 = 7 * 86_400_000;
const SESSIONS_MAX: usize = 200;
/// The files of a session with no live turn are looked at for this long after its last hook.
const RECENT_MS: i64 = 10 * 60_000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct State {
    sessions: BTreeMap<String, Session>,
    /// Lines that may not have reached the outbox.
    unposted: Vec<String>,
    /// The digest of the inbox lines that this state has taken in.
    taken: u64,
}

pub struct Observer<'a> {
    spool: &'a Spool,
    clock: Clock,
    secrets: Secrets,
    state: State,
    shell_files: ShellFiles,
    /// The saved state holds lines that have been posted since.
    has_stale_lines: bool,
}

impl<'a> Observer<'a> {
    /// Goes on from where the previous sender stopped.
    pub fn resume(spool: &'a Spool, clock: Clock) -> Result<Self> {
        // State that cannot be read costs the detail of the turns that are live, and no more.
        let state = serde_json::from_slice(&fs::read(spool.path(STATE_FILE)).unwrap_or_default()).unwrap_or_default();
        let (secrets, shell_files) = (Secrets::default(), ShellFiles::default());
        let mut observer = Self { spool, clock, secrets, state, shell_files, has_stale_lines: false };
        observer.post();
        Ok(observer)
    }

    pub fn has_live_session(&self) -> bool {
        let now = self.clock.now();
        self.state.sessions.values().any(|session| session.is_at_work(now) || !session.pending.is_empty())
    }

    /// Looks at everything once. Returns whether there was any news.
    pub fn look(&mut self) -> Result<bool> {
        // Hooks that fire from now on are not in this look, so what the other sources date later must wait for them.
        let horizon = self.clock.now();
        let lines = self.spool.inbox.take()?;
        if !lines.is_empty() {
            self.take_in(&lines);
            std::thread::sleep(SETTLE);
        }
        self.observe(horizon);
        self.report_until(horizon);
        self.forget_old_sessions(horizon);

        let has_news = !lines.is_empty() || !self.state.unposted.is_empty();
        if has_news || self.has_stale_lines {
            self.save()?;
            self.post();
        }
        if !lines.is_empty() {
            self.spool.inbox.keep_only(&[])?;
        }
        Ok(has_news)
    }

    pub fn save(&self) -> Result<()> {
        Ok(folders::replace(&self.spool.path(STATE_FILE), &serde_json::to_vec(&self.state)?)?)
    }

    fn post(&mut self) {
        let lines = std::mem::take(&mut self.state.unposted);
        self.has_stale_lines = !lines.is_empty();
        if !lines.is_empty() {
            // What a full spool drops leaves a gap in the serial numbers, by which the service knows of the loss.
            self.spool.add_lines(&self.spool.outbox, &lines).ok();
        }
    }

    fn take_in(&mut self, lines: &[String]) {
        let taken = digest(&lines.iter().map(String::as_str).collect::<Vec<_>>());
        if taken == self.state.taken {
            return;
        }
        self.state.taken = taken;
        // A line that cannot be read was torn by a kill or a full disk.
        let mut records: Vec<Record> = lines.iter().filter_map(|line| serde_json::from_str(line).ok()).collect();
        records.sort_by_key(|record| record.report.at);
        for record in records {
            let Some(host) = hosts::find(&record.host) else { continue };
            let session = self.state.sessions.entry(record.report.session_id.to_string());
            session.or_insert_with(|| Session::new(&record)).take_record(host, record);
        }
    }

    fn observe(&mut self, horizon: Instant) {
        let now = self.clock.now();
        let is_backlogged = self.spool.has_waiting();
        self.state.sessions.retain(|_, session| {
            let Some(host) = hosts::find(&session.host) else { return false };
            if !session.turn.is_live && session.pending.is_empty() && now.ms_since(session.active_at) > RECENT_MS {
                return true;
            }
            if project::is_off(session.cwd()) {
                return false;
            }
            let is_running = session.look_at_process(now);
            session.read_transcripts(host, now);
            session.read_status(host);
            session.look_for_silent_ends(now);

            let pace_ms = if is_backlogged || session.turn.is_waiting() { RENEW_SLOWLY_MS } else { RENEW_MS };
            if is_running && session.is_at_work(now) && horizon.ms_since(session.reported_at) >= pace_ms {
                session.pending.push(Sighting { at: horizon, seen: Seen::Hook(Box::new(HookEvent::Alive.into())) });
            }
            true
        });
    }

    /// Reports the sightings of all sessions in one order, since a file's change may be any session's.
    fn report_until(&mut self, horizon: Instant) {
        let mut due = Vec::new();
        for (session_id, session) in &mut self.state.sessions {
            due.extend(take_due(session, horizon).into_iter().map(|sighting| (session_id.clone(), sighting)));
        }
        due.sort_by_key(|(_, sighting)| sighting.at);
        for (session_id, sighting) in due {
            let Some(session) = self.state.sessions.get_mut(&session_id) else { continue };
            let Some(host) = hosts::find(&session.host) else { continue };
            let hooks = match sighting.seen {
                Seen::Hook(hook) => complete(*hook, sighting.at, host, session, &mut self.shell_files),
                Seen::Answer(text) => {
                    session.answer = Some(text);
                    continue;
                }
            };
            for hook in hooks {
                self.state.unposted.extend(number(hook, sighting.at, session, &self.secrets));
            }
        }
        for session in self.state.sessions.values_mut() {
            // A title alone would make a row for a session that was only opened.
            if let Some(text) = session.title.clone()
                && !session.is_title_reported
                && session.turn.began_at.is_some()
            {
                session.is_title_reported = true;
                let title = HookEvent::Title { text }.into();
                self.state.unposted.extend(number(title, session.reported_at, session, &self.secrets));
            }
        }
    }

    fn forget_old_sessions(&mut self, now: Instant) {
        let mut excess = self.state.sessions.len().saturating_sub(SESSIONS_MAX);
        self.state.sessions.retain(|_, session| {
            let kept_ms = if session.has_ended { KEEP_ENDED_MS } else { KEEP_IDLE_MS };
            let is_busy = session.is_at_work(now) || !session.pending.is_empty();
            if is_busy || excess == 0 && now.ms_since(session.reported_at) < kept_ms {
                return true;
            }
            excess = excess.saturating_sub(1);
            self.shell_files.forget(&session.first.session_id);
            false
        });
    }
}

/// The sightings that nothing earlier can still precede.
fn take_due(session: &mut Session, horizon: Instant) -> Vec<Sighting> {
    let is = |sighting: &Sighting, test: fn(&HookEvent) -> bool| matches!(&sighting.seen, Seen::Hook(hook) if test(&hook.event));
    let turn_ends = session.pending.iter().filter(|sighting| is(sighting, HookEvent::ends_a_turn));
    let turn_ended_at = turn_ends.map(|sighting| sighting.at).max();
    let mut due = Vec::new();
    for mut sighting in std::mem::take(&mut session.pending) {
        let mut due_at = sighting.at;
        if is(&sighting, |event| *event == HookEvent::SessionEnds) {
            match turn_ended_at {
                Some(ended_at) if (0..=GOODBYE_GRACE_MS).contains(&ended_at.ms_since(sighting.at)) => {
                    sighting.at = ended_at.plus_ms(1);
                    due_at = sighting.at;
                }
                Some(_) => {}
                None if session.turn.is_live => due_at = sighting.at.plus_ms(GOODBYE_GRACE_MS),
                None => {}
            }
        }
        // After the clock is set back, a sighting would otherwise wait until it has caught up.
        let is_from_another_clock = due_at.ms_since(horizon) > 10 * GOODBYE_GRACE_MS;
        if due_at <= horizon || is_from_another_clock {
            due.push(sighting);
        } else {
            session.pending.push(sighting);
        }
    }
    due
}

/// The outbox's line for a hook. It may stay there for days, so well-known secrets are hidden first.
fn number(hook: Hook, at: Instant, session: &mut Session, secrets: &Secrets) -> Option<String> {
    session.serial.number += 1;
    session.reported_at = session.reported_at.max(at);
    let tells_place = matches!(hook.event, HookEvent::Prompt { .. } | HookEvent::Stops { .. });
    let report = Report {
        at: Some(at),
        serial: Some(session.serial),
        is_watched: session.is_watched(),
        place: if tells_place { session.first.place.clone() } else { None },
        hook,
        ..session.first.clone()
    };
    let report = Report::hidden(&to_raw_value(&report).ok()?, secrets).ok()?;
    serde_json::to_string(&Parcel::Report(Box::new(report))).ok()
}
