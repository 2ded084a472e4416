//! What a batch tells the log, the metrics and those who wait for changes. It is told only after the commit, so that
//! nobody hears of something that was rolled back.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::watch;

use super::Caller;
use crate::domain::event::{Event, EventType, Ignored, Reason};
use crate::domain::fold::{JobChange, Release, Working};
use crate::domain::job::JobKind;
use crate::domain::listed::Listed;

#[derive(Clone, Default)]
pub struct Signals {
    pub rows_changed: watch::Sender<()>,
    pub jobs_changed: watch::Sender<()>,
}

#[derive(Default)]
pub struct News {
    pub rows_changed: bool,
    jobs_changed: bool,
    counts: BTreeMap<(EventType, Ignored), u64>,
    /// Each with its conversation's id.
    lines: Vec<(String, Line)>,
}

enum Line {
    Ignored { kind: EventType, reason: Reason, turn_id: Option<String>, request_id: Option<Arc<str>> },
    Lost { turn_id: String, cause: &'static str },
    Queued { job_id: String, kind: JobKind },
    CalledOff { job_id: String },
    SessionEnded { summary_id: String },
}

impl News {
    pub fn note_event(&mut self, event: &Event, ignored: Ignored, caller: &Caller) {
        let kind = event.kind();
        *self.counts.entry((kind, ignored)).or_default() += 1;
        if let Some(reason) = ignored {
            let (turn_id, request_id) = (event.turn_id().map(String::from), caller.request_id.clone());
            self.lines.push((event.conversation_id.clone(), Line::Ignored { kind, reason, turn_id, request_id }));
        }
    }

    pub fn note_changes(&mut self, Working { id, changes, .. }: &Working) {
        let mut add = |line| self.lines.push((id.clone(), line));
        changes.lost.iter().for_each(|(turn_id, cause)| add(Line::Lost { turn_id: turn_id.clone(), cause }));
        for (job_id, change) in &changes.jobs {
            match change {
                JobChange::Queue(job) => add(Line::Queued { job_id: job_id.clone(), kind: job.kind }),
                JobChange::Drop if changes.releases.is_empty() => add(Line::CalledOff { job_id: job_id.clone() }),
                JobChange::Drop => {}
            }
        }
        for (summary_id, _) in changes.summaries.iter().filter(|(_, change)| change.opens()) {
            add(Line::SessionEnded { summary_id: summary_id.clone() });
        }
        self.jobs_changed |= changes.jobs.values().any(|change| matches!(change, JobChange::Queue(_)))
            || changes.releases.iter().any(|(.., release)| *release == Release::Again);
    }

    pub fn tell(self, signals: &Signals) {
        for ((kind, ignored), count) in self.counts {
            let result = ignored.map_or("applied", Listed::as_str);
            metrics::counter!("turnline_events_total", "type" => kind.as_str(), "result" => result).increment(count);
        }
        self.lines.into_iter().for_each(|(conversation_id, line)| line.log(&conversation_id));
        signals.rows_changed.send_if_modified(|()| self.rows_changed);
        signals.jobs_changed.send_if_modified(|()| self.jobs_changed);
    }
}

impl Line {
    fn log(self, conversation_id: &str) {
        match self {
            Self::Ignored { kind, reason, turn_id, request_id } => {
                let (event, reason, request_id) = (kind.as_str(), reason.as_str(), request_id.as_deref());
                tracing::info!(request_id, conversation_id, turn_id, event, reason, "event ignored");
            }
            Self::Lost { turn_id, cause } => {
                metrics::counter!("turnline_leases_lost_total", "cause" => cause).increment(1);
                tracing::warn!(conversation_id, turn_id, cause, "lease lost");
            }
            Self::Queued { job_id, kind } => {
                tracing::info!(job_id, kind = kind.as_str(), conversation_id, "job queued")
            }
            Self::CalledOff { job_id } => tracing::info!(job_id, conversation_id, "job called off"),
            Self::SessionEnded { summary_id } => tracing::info!(conversation_id, summary_id, "session ended"),
        }
    }
}
