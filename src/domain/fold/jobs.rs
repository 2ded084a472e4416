//! Which model jobs a conversation wants, and what their results do.

use super::needs::{Need, Stop, TextKind};
use super::workspace::{Context, Workspace};
use crate::base::id::{SummaryId, TurnId};
use crate::base::redacted::Redacted;
use crate::domain::job::{Fate, Job, JobChange, JobKind, JobReport, JobResult, Release};
use crate::domain::session::summary::SummaryStatus;
use crate::domain::turn::Turn;
use crate::domain::turn::outcome::{Failure, OutcomeStatus};
use crate::domain::verdict::{Reason, Verdict};

impl Workspace {
    pub(super) fn queue(&mut self, job: Job) {
        self.effects.jobs.insert(job.id(), JobChange::Queue(job));
    }

    pub(super) fn take_report(&mut self, report: &JobReport, context: Context) -> Result<Verdict, Stop> {
        let job = &report.job;
        let was_wanted = match job.kind {
            JobKind::TITLE => self.take_title(&report.result),
            JobKind::HEADLINE | JobKind::OUTCOME => self.take_line(&TurnId::trusted(&job.subject), report, context)?,
            JobKind::SESSION_SUMMARY => self.take_notes(&SummaryId::trusted(&job.subject), &report.result)?,
            _ => true,
        };
        self.job_reports.push(report.clone());
        Ok(if was_wanted { Verdict::Applied } else { Verdict::Ignored(Reason::StaleTurn) })
    }

    fn take_title(&mut self, result: &JobResult) -> bool {
        let is_wanted = self.wants_a_title();
        if is_wanted && let JobResult::Line(title) = result {
            self.conversation().row.model_title = Some(title.clone());
        }
        is_wanted
    }

    fn wants_a_title(&mut self) -> bool {
        let row = &self.conversation().row;
        row.title.is_none() && row.model_title.is_none() && row.request_title.is_some()
    }

    fn take_line(&mut self, turn_id: &TurnId, report: &JobReport, context: Context) -> Result<bool, Stop> {
        let JobReport { job, ticket, result, .. } = report;
        let mut needs = vec![Need::Turn(turn_id.clone())];
        if job.kind == JobKind::HEADLINE {
            // The job may have to run again for a newer turn, since all of a conversation's headlines share it.
            needs.extend(self.conversation().ledger.newest_turn_id().cloned().map(Need::Turn));
        }
        self.require(needs)?;
        let turn = &mut self.draft(turn_id).turn;
        let was_wanted = if job.kind == JobKind::HEADLINE {
            let line = if let JobResult::Line(line) = result { Some(line.clone()) } else { None };
            turn.lines.take_rewrite(*ticket, line)
        } else {
            take_outcome(turn, *ticket, result, context)
        };
        self.settle(turn_id, context.now, context);
        Ok(was_wanted)
    }

    fn take_notes(&mut self, summary_id: &SummaryId, result: &JobResult) -> Result<bool, Stop> {
        let Some(mut summary) = self.summary(summary_id)?.filter(|summary| summary.wants_model()) else {
            return Ok(false);
        };
        match result {
            JobResult::Notes(notes) => summary.take_model_notes(*notes.clone()),
            JobResult::Failed(failure) => summary.fail(failure.detail.clone()),
            _ if summary.status == SummaryStatus::Pending => summary.set_status(SummaryStatus::Ready),
            _ => return Ok(false),
        }
        if summary.status == SummaryStatus::Ready {
            self.ready_summaries.push(summary.id.clone());
        }
        self.save_summary(summary);
        Ok(true)
    }

    pub(super) fn retry(&mut self, job: &Job, context: Context) -> Result<Verdict, Stop> {
        let is_wanted = match job.kind {
            JobKind::TITLE => self.wants_a_title(),
            // The narration of a failed rewrite is not kept.
            JobKind::HEADLINE => false,
            JobKind::OUTCOME => {
                let turn_id = TurnId::trusted(&job.subject);
                self.require([Need::Turn(turn_id.clone())])?;
                self.draft(&turn_id).turn.outcome.retry();
                self.settle(&turn_id, context.now, context);
                self.draft(&turn_id).turn.outcome.is_pending()
            }
            JobKind::SESSION_SUMMARY => match self.summary(&SummaryId::trusted(&job.subject))? {
                Some(mut summary) if summary.wants_model() => {
                    summary.set_status(SummaryStatus::Pending);
                    self.save_summary(summary);
                    true
                }
                _ => false,
            },
            _ => true,
        };
        if !is_wanted {
            self.effects.jobs.insert(job.id(), JobChange::Drop);
            return Ok(Verdict::Ignored(Reason::StaleTurn));
        }
        self.queue(job.clone());
        Ok(Verdict::Applied)
    }

    /// Compares each turn with what was stored, and queues or drops its jobs.
    pub(super) fn list_jobs(&mut self, context: Context) {
        let has_outcome_job = |turn: &Turn| turn.outcome.is_pending() || turn.outcome.failed_job().is_some();
        let rewrite_ticket = |turn: &Turn| turn.lines.rewrite.as_ref().map(|rewrite| rewrite.ticket);
        let jobs = &mut self.effects.jobs;
        for (turn_id, draft) in &self.turns {
            let before = draft.before.as_deref();
            let turn = &draft.turn;
            let job = |kind| Job::new(kind, &self.id, turn_id);
            if turn.outcome.is_pending() && !before.is_some_and(|before| before.outcome.is_pending()) {
                jobs.insert(job(JobKind::OUTCOME).id(), JobChange::Queue(job(JobKind::OUTCOME)));
            } else if !has_outcome_job(turn) && before.is_some_and(has_outcome_job) {
                jobs.insert(job(JobKind::OUTCOME).id(), JobChange::Drop);
            }
            let ticket_before = before.and_then(rewrite_ticket);
            if rewrite_ticket(turn).is_some_and(|ticket| Some(ticket) != ticket_before) {
                jobs.insert(job(JobKind::HEADLINE).id(), JobChange::Queue(job(JobKind::HEADLINE)));
            } else if rewrite_ticket(turn).is_none() && ticket_before.is_some() {
                jobs.entry(job(JobKind::HEADLINE).id()).or_insert(JobChange::Drop);
            }
        }
        self.ask_for_a_title(context);
        for report in std::mem::take(&mut self.job_reports) {
            let fate = self.fate_of(&report);
            self.effects.releases.push(Release { job_id: report.job.id(), claim: report.claim, fate });
        }
    }

    /// A conversation costs one call at most, and only at the time of the request that names it.
    fn ask_for_a_title(&mut self, context: Context) {
        let policy = &context.policy.lines;
        let ledger = &self.conversation().ledger;
        if !policy.titles || !policy.has_model || ledger.title_asked {
            return;
        }
        let Some(turn_id) = ledger.titled_by.as_ref().map(|origin| origin.turn_id.clone()) else { return };
        let Some(draft) = self.turns.get(&turn_id) else { return };
        let turn = &draft.turn;
        let is_fresh = draft.additions.texts.contains_key(&TextKind::Request) && !turn.is_imported;
        if is_fresh && !turn.is_quiet && policy.generates_for(turn.origin()) && self.wants_a_title() {
            self.conversation().ledger.title_asked = true;
            self.queue(Job::new(JobKind::TITLE, &self.id, &turn_id));
        }
    }

    fn fate_of(&mut self, JobReport { job, result, .. }: &JobReport) -> Fate {
        if job.kind == JobKind::HEADLINE {
            let has_more = self.turns.values().any(|draft| draft.turn.lines.rewrite.is_some());
            return if has_more { Fate::Again } else { Fate::Done };
        }
        let is_wanted = if job.kind == JobKind::OUTCOME {
            let Some(outcome) = self.turns.get(job.subject.as_str()).map(|draft| &draft.turn.outcome) else {
                return Fate::Done;
            };
            if outcome.is_pending() {
                return Fate::Again;
            }
            outcome.failed_job().is_some()
        } else if job.kind == JobKind::TITLE {
            self.wants_a_title() && matches!(result, JobResult::Failed(failure) if failure.leaves_a_job())
        } else if let Some(summary_id) = job.summary_id() {
            self.summaries.get(&summary_id).and_then(Option::as_ref).is_some_and(|summary| summary.wants_model())
        } else {
            true
        };
        match result {
            JobResult::Failed(failure) if is_wanted => Fate::Failed(failure.clone()),
            _ => Fate::Done,
        }
    }
}

/// Returns whether the result was still wanted.
fn take_outcome(turn: &mut Turn, ticket: u64, result: &JobResult, context: Context) -> bool {
    let outcome = &mut turn.outcome;
    if outcome.wanted_ticket() != Some(ticket) {
        return false;
    }
    match result {
        JobResult::Line(line) => outcome.take_model_line(line.clone()),
        JobResult::Failed(failure) => outcome.take_failure(failure.clone()),
        // Without this the turn would ask for the same job for ever.
        JobResult::Skipped if outcome.is_pending() && context.policy.lines.has_model => {
            let detail = Redacted::trusted("The reply was no longer stored when the model was to be asked.");
            outcome.take_failure(Failure { status: OutcomeStatus::Empty, detail, is_passing: false });
        }
        JobResult::Skipped | JobResult::Notes(_) => return false,
    }
    true
}
