//! The sources of one session: its hooks, its process, its status file and its transcripts. Each yields dated
//! sightings, which the observer puts in order.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::tail::Tail;
use super::turn::Turn;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::hosts::{
    Activity, Agent, Call, CallKind, Finding, Hook, HookEvent, Host, Json, Reader, Report, Serial, Status, word_digests,
};
use crate::local::process::{Life, Process};
use crate::local::record::Record;

/// Transcripts that are followed at once: the session's own, and those of its newest subagents.
const TAILS_MAX: usize = 32;
/// A longer gap between two looks at a live process is a sleep or a suspension, and is nobody's running time.
const UNOBSERVED_MS: i64 = 30_000;
/// A hook has exited by this time, even one that waited for notes.
const HOOK_LIFE_MS: i64 = 700;
/// A death is dated at the last look. That is its time only if the look is this recent.
const DEATH_EXACT_MS: i64 = 2000;
/// A host that has turned idle gets this long to say why.
const IDLE_GRACE_MS: i64 = 2000;
/// A turn with no open call and no sign of work for this long is left to the service's own expiry.
const SILENCE_MS: i64 = 30 * 60_000;
/// A process is taken for a command if it has this many of the command's first words, or all of them.
const MATCHING_WORDS: usize = 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct Sighting {
    pub at: Instant,
    pub seen: Seen,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Seen {
    Hook(Box<Hook>),
    Answer(Redacted),
}

impl Sighting {
    fn of(at: Instant, hook: impl Into<Hook>) -> Self {
        Self { at, seen: Seen::Hook(Box::new(hook.into())) }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Session {
    pub host: String,
    /// The session's first report, which says whose it is and where it began.
    pub first: Report,
    pub serial: Serial,
    pub turn: Turn,
    /// Sightings that have not been reported yet.
    pub pending: Vec<Sighting>,
    /// From the transcript. It replaces the answer that the turn's last hook gives.
    pub answer: Option<Redacted>,
    pub title: Option<Redacted>,
    pub is_title_reported: bool,
    pub reported_at: Instant,
    /// The latest hook, or line of a transcript.
    pub active_at: Instant,
    pub has_ended: bool,
    transcript: Option<PathBuf>,
    tails: Vec<Tail>,
    status: Option<Status>,
    process: Option<Process>,
    /// A hook's parent may be a shell that exits with it. The agent is the one that outlives a hook.
    is_agents_process: bool,
    process_seen_at: Instant,
    hook_at: Instant,
}

impl Session {
    pub fn new(record: &Record) -> Self {
        let at = record.report.at.unwrap_or_default();
        Self {
            host: record.host.clone(),
            first: Report { hook: HookEvent::Alive.into(), ..record.report.clone() },
            serial: Serial { series: fastrand::u32(..), number: 0 },
            turn: Turn::default(),
            pending: Vec::new(),
            answer: None,
            title: None,
            is_title_reported: false,
            reported_at: at,
            active_at: at,
            has_ended: false,
            transcript: None,
            tails: Vec::new(),
            status: None,
            process: None,
            is_agents_process: false,
            process_seen_at: at,
            hook_at: at,
        }
    }

    pub fn cwd(&self) -> &Path {
        Path::new(self.first.place.as_ref().and_then(|place| place.cwd.as_deref()).unwrap_or("/"))
    }

    pub fn is_watched(&self) -> bool {
        self.is_agents_process
    }

    /// Whether there is reason to think that a turn is still going on.
    pub fn is_at_work(&self, now: Instant) -> bool {
        let says_so = self.status.is_some_and(|status| status.activity != Activity::Idle);
        let has_open_work = says_so || !self.turn.calls.is_empty() || self.turn.is_waiting();
        self.turn.is_live && (self.is_agents_process && has_open_work || now.ms_since(self.active_at) < SILENCE_MS)
    }

    /// Whether the sender will notice when this call is approved.
    pub fn sees_grant_of(&self, call: &Call) -> bool {
        let sees_commands = self.is_agents_process && self.process.is_some_and(Process::shows_commands);
        self.status.is_some() || call.kind == CallKind::Shell && sees_commands
    }

    pub fn take_record(&mut self, host: &Host, record: Record) {
        let at = record.report.at.unwrap_or_default();
        if record.process != self.process {
            if self.turn.is_live {
                // The session was resumed by another process, and the first said no goodbye.
                self.note_death(at);
            }
            self.process = record.process;
            self.is_agents_process = false;
            self.status = None;
        } else if at != self.hook_at {
            self.is_agents_process = self.process.is_some();
        }
        self.note_life(at);
        self.hook_at = at;
        self.active_at = self.active_at.max(at);
        // A resumed session may run under other settings, but keeps the folder that it began in.
        self.first.project_id = record.report.project_id;
        self.first.user_id = record.report.user_id;
        if let (Some(known), Some(latest)) = (&mut self.first.place, record.report.place) {
            known.branch = latest.branch;
        }
        if let Some(transcript) = record.transcript {
            self.follow(host, &transcript, record.report.hook.agent.as_ref());
            if record.report.hook.agent.is_none() {
                self.transcript = Some(transcript);
            }
        }
        self.pending.push(Sighting::of(at, record.report.hook));
    }

    fn follow(&mut self, host: &Host, transcript: &Path, agent: Option<&Agent>) {
        let Some(format) = &host.transcript else { return };
        for path in (format.files)(transcript, agent) {
            if self.tails.iter().any(|tail| tail.path == path) {
                continue;
            }
            if self.tails.len() >= TAILS_MAX {
                self.tails.remove(self.tails.iter().position(|tail| tail.reader.agent.is_some()).unwrap_or(0));
            }
            let session_id = Some(self.first.session_id.clone());
            self.tails.push(Tail::new(path, Reader { session_id, agent: agent.cloned(), ..Reader::default() }));
        }
    }

    /// Returns whether the agent is running now.
    pub fn look_at_process(&mut self, now: Instant) -> bool {
        match self.process.map(Process::life) {
            Some(Life::Running) => {
                self.is_agents_process |= now.ms_since(self.hook_at) > HOOK_LIFE_MS;
                self.note_life(now);
                self.is_agents_process
            }
            Some(Life::Gone) if self.is_agents_process => {
                self.note_death(now);
                self.process = None;
                self.status = None;
                false
            }
            _ => false,
        }
    }

    fn note_life(&mut self, at: Instant) {
        if self.turn.is_live && self.is_agents_process && at.ms_since(self.process_seen_at) > UNOBSERVED_MS {
            self.pending.push(Sighting::of(self.process_seen_at, HookEvent::Alive));
            self.pending.push(Sighting::of(at, HookEvent::Unobserved));
        }
        self.process_seen_at = self.process_seen_at.max(at);
    }

    fn note_death(&mut self, noticed_at: Instant) {
        if !self.is_agents_process || self.process.is_none_or(|process| process.life() != Life::Gone) {
            return;
        }
        if noticed_at.ms_since(self.process_seen_at) > DEATH_EXACT_MS {
            self.pending.push(Sighting::of(self.process_seen_at, HookEvent::Alive));
            self.pending.push(Sighting::of(self.process_seen_at, HookEvent::Unobserved));
        }
        self.pending.push(Sighting::of(self.process_seen_at, HookEvent::SessionEnds));
    }

    pub fn read_transcripts(&mut self, host: &Host, now: Instant) {
        let Some(format) = &host.transcript else { return };
        let began_at = self.first.at.unwrap_or_default();
        for tail in &mut self.tails {
            let read = tail.read(format, |at, reader, finding| {
                let seen = match finding {
                    Finding::Event(HookEvent::Title { text }) => {
                        self.is_title_reported &= self.title.as_ref() == Some(&text);
                        self.title = Some(text);
                        return;
                    }
                    // What a resumed session did before has been reported, or was never meant to be.
                    _ if at < began_at => return,
                    Finding::Answer(_) if reader.agent.is_some() => return,
                    Finding::Answer(text) => Seen::Answer(text),
                    Finding::Event(event) => {
                        let (turn_id, agent) = (reader.turn_id.clone(), reader.agent.clone());
                        Seen::Hook(Box::new(Hook { turn_id, agent, cwd: None, event }))
                    }
                };
                // A line cannot have been written in the future, and one dated there would never be reported.
                self.pending.push(Sighting { at: at.min(now), seen });
            });
            // Other sessions write to a shared index too, so only a turn that is live takes it as a sign of work.
            if read.unwrap_or(false) && self.turn.is_live {
                self.active_at = now;
            }
        }
    }

    pub fn read_status(&mut self, host: &Host) {
        let (Some(format), Some(transcript), Some(process)) = (&host.status_file, &self.transcript, self.process)
        else {
            return;
        };
        let text = (format.path)(transcript, process.pid).and_then(|path| fs::read_to_string(path).ok());
        match text.as_deref().map(Json::plain) {
            // The host is writing it just now.
            Some(file) if !file.exists() => {}
            Some(file) => self.status = (format.read)(&file, &self.first.session_id),
            None => self.status = None,
        }
    }

    /// Notes the ends of waits and turns that no hook reports.
    pub fn look_for_silent_ends(&mut self, now: Instant) {
        if !self.turn.is_live || !self.pending.is_empty() {
            return;
        }
        if let Some(Status { activity: Activity::Idle, since }) = self.status
            && since > self.hook_at
            && now.ms_since(since) > IDLE_GRACE_MS
        {
            self.pending.push(Sighting::of(since, HookEvent::Idles));
        }
        for open in &self.turn.calls {
            if let Some(asked_at) = open.asked_at
                && let Some(granted_at) = self.granted_at(&open.call, asked_at, now)
            {
                let event = HookEvent::Granted { call_id: open.call.id.clone(), ran_ms: 0 };
                let hook = Hook { agent: open.agent.clone(), ..event.into() };
                self.pending.push(Sighting::of(granted_at.min(now), hook));
            }
        }
    }

    /// The host's status file tells, or else the start of the command's own process.
    fn granted_at(&self, call: &Call, asked_at: Instant, now: Instant) -> Option<Instant> {
        if let Some(status) = self.status {
            return (status.activity == Activity::Busy && status.since > asked_at).then_some(status.since);
        }
        if call.command_words.is_empty() {
            return None;
        }
        let commands = self.process?.commands(now).into_iter().filter(|command| command.started_at > asked_at);
        commands.filter(|command| runs(&command.line, call)).map(|command| command.started_at).min()
    }
}

/// A shell has the whole command among its arguments. One that has replaced itself with the last program has a part.
fn runs(process_line: &str, call: &Call) -> bool {
    let words = word_digests(process_line);
    let has_command = call.command_words.iter().take(MATCHING_WORDS).all(|word| words.contains(word));
    has_command || words.len() > 1 && words.iter().all(|word| call.command_words.contains(word))
}
