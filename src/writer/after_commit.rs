//! What a batch tells the log, the metrics and those who wait for changes. It is told only after the commit, so that
//! nobody hears of something that was rolled back.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::watch;

use super::request::Caller;
use crate::base::id::{ConversationId, JobId, SummaryId, TurnId};
use crate::base::named::Named;
use crate::domain::event::EventType;
use crate::domain::fold::{Effects, Heard, LossCause};
use crate::domain::job::{Fate, JobChange, JobKind};
use crate::domain::session::summary::SummaryChange;
use crate::domain::verdict::{Reason, Verdict};

#[derive(Clone, Default)]
pub struct Signals {
    pub rows_changed: watch::Sender<()>,
    pub jobs_changed: watch::Sender<()>,
}

pub struct AfterCommit {
    pub changes_rows: bool,
    leaves_a_job: bool,
    began: std::time::Instant,
    /// By type, and by the reason if they were ignored.
    event_counts: BTreeMap<(EventType, Option<Reason>), u64>,
    log: Vec<LogLine>,
}

struct LogLine {
    conversation_id: ConversationId,
    happening: Happening,
}

enum Happening {
    Ignored { kind: EventType, reason: Reason, turn_id: Option<TurnId>, request_id: Option<Arc<str>> },
    LeaseLost { turn_id: TurnId, cause: LossCause },
    JobQueued { job_id: JobId, kind: JobKind },
    JobCalledOff { job_id: JobId },
    SessionEnded { summary_id: SummaryId },
}

impl AfterCommit {
    pub fn new() -> Self {
        let began = std::time::Instant::now();
        Self { changes_rows: false, leaves_a_job: false, began, event_counts: BTreeMap::new(), log: Vec::new() }
    }

    pub fn note_event(&mut self, id: &ConversationId, Heard { kind, turn_id, verdict }: Heard, caller: &Caller) {
        let reason = if let Verdict::Ignored(reason) = verdict { Some(reason) } else { None };
        *self.event_counts.entry((kind, reason)).or_default() += 1;
        if let Some(reason) = reason {
            self.add(id, Happening::Ignored { kind, reason, turn_id, request_id: caller.request_id.clone() });
        }
    }

    pub fn note_effects(&mut self, effects: &Effects) {
        let id = &effects.id;
        for (turn_id, cause) in &effects.lost_leases {
            self.add(id, Happening::LeaseLost { turn_id: turn_id.clone(), cause: *cause });
        }
        for (job_id, change) in &effects.jobs {
            let has_reported = effects.releases.iter().any(|release| release.job_id == *job_id);
            if let JobChange::Queue(job) = change {
                self.leaves_a_job = true;
                self.add(id, Happening::JobQueued { job_id: job_id.clone(), kind: job.kind });
            } else if !has_reported {
                self.add(id, Happening::JobCalledOff { job_id: job_id.clone() });
            }
        }
        for (summary_id, change) in &effects.summaries {
            if matches!(change, SummaryChange::Open(_)) {
                self.add(id, Happening::SessionEnded { summary_id: summary_id.clone() });
            }
        }
        self.leaves_a_job |= effects.releases.iter().any(|release| release.fate == Fate::Again);
    }

    pub fn tell(self, signals: &Signals) {
        metrics::histogram!("turnline_commit_seconds").record(self.began.elapsed());
        for ((kind, reason), count) in self.event_counts {
            let result = reason.map_or("applied", Named::as_str);
            metrics::counter!("turnline_events_total", "type" => kind.as_str(), "result" => result).increment(count);
        }
        for line in self.log {
            line.write();
        }
        signals.rows_changed.send_if_modified(|()| self.changes_rows);
        signals.jobs_changed.send_if_modified(|()| self.leaves_a_job);
    }

    fn add(&mut self, id: &ConversationId, happening: Happening) {
        self.log.push(LogLine { conversation_id: id.clone(), happening });
    }
}

impl LogLine {
    fn write(self) {
        let conversation_id = self.conversation_id.as_str();
        match self.happening {
            Happening::Ignored { kind, reason, turn_id, request_id } => tracing::info!(
                request_id = request_id.as_deref(),
                conversation_id,
                turn_id = turn_id.as_deref(),
                event = kind.as_str(),
                reason = reason.as_str(),
                "event ignored"
            ),
            Happening::LeaseLost { turn_id, cause } => {
                let cause: &'static str = cause.into();
                metrics::counter!("turnline_leases_lost_total", "cause" => cause).increment(1);
                tracing::warn!(conversation_id, turn_id = turn_id.as_str(), cause, "lease lost");
            }
            Happening::JobQueued { job_id, kind } => {
                tracing::info!(job_id = job_id.as_str(), kind = kind.as_str(), conversation_id, "job queued");
            }
            Happening::JobCalledOff { job_id } => {
                tracing::info!(job_id = job_id.as_str(), conversation_id, "job called off");
            }
            Happening::SessionEnded { summary_id } => {
                tracing::info!(conversation_id, summary_id = summary_id.as_str(), "session ended");
            }
        }
    }
}
