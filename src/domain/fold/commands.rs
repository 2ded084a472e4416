//! Changes that no turn's event asks for: ending a session, expiry, job results, deletion and retention.

use super::{Changes, Context, JobChange, Need, Needs, SummaryChange, Working};
use crate::config::{days_ms, period_ms};
use crate::domain::clock::State;
use crate::domain::conversation::{Departure, Ledger};
use crate::domain::digest;
use crate::domain::event::{Ignored, Reason};
use crate::domain::job::{Job, JobKind, JobResult, Report};

impl Working {
    /// With no date, the session takes in every turn, however a host's clock dated it.
    pub(super) fn end_session(&mut self, dated_ms: Option<i64>, context: Context) -> Result<Ignored, Needs> {
        let summarises = context.settings.session_summary.enabled;
        let open = summarises && self.conversation().ledger.session_open;
        let live = self.live_turn_ids();
        self.require(live.iter().cloned().map(Need::Turn).chain(open.then_some(Need::Unsummarised)))?;
        let (at_ms, until_ms) = (dated_ms.unwrap_or(context.now_ms), dated_ms.unwrap_or(i64::MAX));

        let mut expired = false;
        for id in live {
            let turn = &mut self.slot(&id).turn;
            if turn.opened().is_some_and(|opened| opened.0 <= until_ms) && Some(until_ms) > turn.session_ended_ms {
                (turn.session_ended_ms, expired) = (Some(at_ms), true);
                self.lose(&id, Some(at_ms), "session_ended", context);
            }
        }
        if !open {
            return Ok(if summarises { Some(Reason::NothingNew) } else { (!expired).then_some(Reason::Disabled) });
        }

        let ledger = &mut self.now.get_or_insert_default().ledger;
        let lifetime = digest(&[&self.id, &ledger.created_ms.to_string()]);
        let id = format!("{lifetime:016x}{:06x}", ledger.summary_count);
        let mut covers_any = false;
        ledger.session_open = false;
        for turn in self.turns.values_mut().map(|slot| &mut slot.turn).filter(|turn| turn.summary_id.is_none()) {
            match turn.opened() {
                Some(opened) if opened.0 <= until_ms => (turn.summary_id, covers_any) = (Some(id.clone()), true),
                Some(_) => ledger.session_open = true,
                None => {}
            }
        }
        if !covers_any {
            return Ok(Some(Reason::NothingNew));
        }
        ledger.summary_count += 1;
        let pending = context.settings.has_model_for(JobKind::SessionSummary);
        if pending {
            let job = Job { kind: JobKind::SessionSummary, conversation_id: self.id.clone(), subject: id.clone() };
            self.changes.jobs.insert(job.id(), JobChange::Queue(job));
        }
        self.changes.summaries.push((id, SummaryChange::Open { at_ms, pending }));
        Ok(None)
    }

    fn lose(&mut self, id: &str, dated_ms: Option<i64>, cause: &'static str, context: Context) {
        let (conversation, slot) = self.parts(id);
        slot.mark(slot.turn.clock.loss(dated_ms, context.now_ms));
        conversation.ledger.received_ms = conversation.ledger.received_ms.max(slot.turn.received_ms);
        conversation.call_attention(dated_ms.unwrap_or(context.now_ms));
        self.changes.lost.push((id.into(), cause));
        self.settle(id, context.now_ms, context);
    }

    /// Expires overdue leases, ends a forgotten session, and sets the next deadline. With `discard`, every running
    /// lease is overdue.
    pub fn sweep(&mut self, discard: bool, context: Context) -> Result<(), Needs> {
        self.reconcile(context)?;
        if self.now.is_none() {
            return Ok(());
        }
        let live = self.live_turn_ids();
        self.require(live.iter().cloned().map(Need::Turn))?;
        self.conversation().ledger.due_ms = None;
        for id in live {
            let turn = &self.slot(&id).turn;
            match turn.deadline_ms(context.settings) {
                _ if discard && turn.state() == State::Running => self.lose(&id, None, "restart", context),
                deadline_ms if deadline_ms <= context.now_ms => self.lose(&id, None, "ttl", context),
                deadline_ms => self.conversation().ledger.arm(deadline_ms),
            }
        }
        // This may ask for more parts. Sweeping again then repeats nothing, since what was lost is no longer live.
        if self.conversation().ledger.idle_deadline_ms(context).is_some_and(|due_ms| due_ms <= context.now_ms) {
            self.end_session(None, context)?;
        }
        Ok(())
    }

    /// Takes a job's result. Returns whether it was still wanted.
    pub fn report(&mut self, report: &Report, context: Context) -> Result<bool, Needs> {
        self.reconcile(context)?;
        if self.now.is_none() {
            return Ok(false);
        }
        let Report { job, ticket, result, .. } = report;
        let newest = self.newest_turn_id().filter(|_| job.kind == JobKind::Headline);
        self.require(job.turn_id().map(String::from).into_iter().chain(newest).map(Need::Turn))?;
        self.reports.push(report.clone());
        let Some(turn_id) = job.turn_id() else {
            self.changes.summaries.push((job.subject.clone(), SummaryChange::Close(result.clone())));
            return Ok(true);
        };
        let turn = &mut self.slot(turn_id).turn;
        let wanted = match (job.kind, result) {
            (JobKind::Headline, JobResult::Line(line)) => turn.lines.rewritten(*ticket, Some(line.clone())),
            (JobKind::Headline, _) => turn.lines.rewritten(*ticket, None),
            _ => turn.outcome.generated(*ticket, result),
        };
        self.settle(turn_id, context.now_ms, context);
        Ok(wanted)
    }

    /// Asks again for what a failed job did not deliver.
    pub fn retry(&mut self, job: &Job, context: Context) -> Result<(), Needs> {
        self.reconcile(context)?;
        self.require(job.turn_id().map(|id| Need::Turn(id.into())))?;
        match job.turn_id() {
            _ if self.now.is_none() => {}
            Some(turn_id) => {
                self.slot(turn_id).turn.outcome.retry();
                self.settle(turn_id, context.now_ms, context);
            }
            None => {
                self.changes.summaries.push((job.subject.clone(), SummaryChange::Reopen));
                self.changes.jobs.insert(job.id(), JobChange::Queue(job.clone()));
            }
        }
        Ok(())
    }

    /// Returns whether there was anything to delete.
    pub fn delete(&mut self, context: Context) -> bool {
        self.now.is_some() && {
            self.remove(Some(context.now_ms));
            true
        }
    }

    /// Applies the retention settings.
    pub fn retire(&mut self, context: Context) {
        let Some(ledger) = self.now.as_mut().map(|now| &mut now.ledger) else { return };
        let retention = &context.settings.retention;
        let outlived = |days| days_ms(days).is_some_and(|kept_ms| ledger.received_ms + kept_ms <= context.now_ms);
        // A turn that this batch has just expired must reach the project's total first.
        let settled = self.turns.values().all(|slot| slot.before.as_ref() == Some(&slot.turn));
        if outlived(retention.conversation_days) && ledger.live.is_empty() && settled {
            self.remove(None);
        } else if outlived(retention.message_days) && ledger.has_bodies {
            (ledger.has_bodies, self.changes.strip_bodies) = (false, true);
        }
    }

    fn remove(&mut self, deleted_ms: Option<i64>) {
        let seen = self.before.as_ref().or(self.now.as_ref());
        let from = seen.map(|conversation| conversation.row.owner.clone()).unwrap_or_default();
        let departure = Some(Departure { id: self.id.clone(), from, to: None, deleted_ms });
        let mut changes = Changes::default();
        (changes.purge, changes.departure) = (true, departure);
        *self = Self {
            id: std::mem::take(&mut self.id),
            before: self.before.take(),
            loaded: self.loaded.take(&Need::Tasks).into_iter().collect(),
            stored_tasks: std::mem::take(&mut self.stored_tasks),
            changes,
            deleted_ms,
            ..Self::default()
        };
    }
}

impl Ledger {
    /// When the watchdog ends the session, if it is one that it watches.
    pub(super) fn idle_deadline_ms(&self, context: Context) -> Option<i64> {
        let settings = &context.settings.session_summary;
        let watched = settings.enabled && self.watched && self.session_open && self.live.is_empty();
        period_ms(settings.idle_seconds).filter(|_| watched).map(|idle_ms| self.received_ms + idle_ms)
    }
}
