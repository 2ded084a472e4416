//! Ends a session, files its turns under a summary, and takes what later happens to that summary.

use super::effects::LossCause;
use super::needs::{Need, Stop};
use super::workspace::{Context, Workspace};
use crate::base::digest::digest;
use crate::base::id::SummaryId;
use crate::base::time::Instant;
use crate::domain::conversation::Conversation;
use crate::domain::conversation::ledger::SessionEnd;
use crate::domain::event::Provenance;
use crate::domain::job::{Job, JobChange, JobKind};
use crate::domain::session::notes::{Notes, NotesEdit};
use crate::domain::session::summary::{Summary, SummaryChange, SummaryRef, SummaryStatus};
use crate::domain::verdict::{Reason, Refusal, Verdict};

impl Workspace {
    /// With no date, the session takes in every turn, however a host's clock dated it.
    pub(super) fn end_session(
        &mut self,
        dated_at: Option<Instant>,
        is_imported: bool,
        context: Context,
    ) -> Result<Verdict, Stop> {
        self.replay_all(context)?;
        if self.is_all_being_filed() {
            return Ok(Verdict::Ignored(Reason::NothingNew));
        }
        let summarises = context.policy.sessions.summaries;
        let has_turns_to_file = summarises && self.conversation().ledger.has_open_session;
        if has_turns_to_file {
            self.require([self.unsummarised_page(context)])?;
        }
        let has_expired_a_lease = self.expire_session_leases(dated_at, context)?;
        if !summarises {
            return Ok(if has_expired_a_lease { Verdict::Applied } else { Verdict::Ignored(Reason::Disabled) });
        }
        if !has_turns_to_file {
            return Ok(Verdict::Ignored(Reason::NothingNew));
        }

        let conversation = self.conversation();
        let ledger = &mut conversation.ledger;
        let is_imported = is_imported || (!ledger.has_fresh_turns && dated_at.is_none());
        let undated_at = if is_imported { conversation.row.updated_at } else { context.now };
        ledger.chores.waiting_ends.push(SessionEnd {
            at: dated_at.unwrap_or(undated_at),
            until: dated_at.unwrap_or(Instant::NEVER),
            is_imported,
            ..SessionEnd::default()
        });
        if ledger.chores.session_end.is_some() {
            return Ok(Verdict::Applied);
        }
        let count_before = ledger.summary_count;
        self.begin_next_end();
        self.file_a_page(context)?;
        let ledger = &self.conversation().ledger;
        let covers_nothing = ledger.chores.session_end.is_none() && ledger.summary_count == count_before;
        Ok(if covers_nothing { Verdict::Ignored(Reason::NothingNew) } else { Verdict::Applied })
    }

    /// Whether the ends under way leave nothing for another, as when a sender tires of waiting and tries again.
    fn is_all_being_filed(&mut self) -> bool {
        let has_new_turn = self.turns.values().any(|draft| draft.before.is_none() && draft.turn.summary_id.is_none());
        let ledger = &self.conversation().ledger;
        let Some(newest) = &ledger.newest else { return false };
        let mut ends = ledger.chores.session_end.iter().chain(&ledger.chores.waiting_ends);
        ends.any(|end| newest.moment.at <= end.until) && ledger.live.is_empty() && !has_new_turn
    }

    fn begin_next_end(&mut self) {
        let Conversation { row, ledger, .. } = self.conversation();
        if ledger.chores.waiting_ends.is_empty() {
            return;
        }
        let lifetime = digest(&[&row.id, &ledger.created_at.unix_ms().to_string()]);
        let summary_id = SummaryId::trusted(format!("{lifetime:016x}{:06x}", ledger.summary_count));
        ledger.chores.session_end = Some(SessionEnd { summary_id, ..ledger.chores.waiting_ends.remove(0) });
    }

    /// Returns whether there was one.
    fn expire_session_leases(&mut self, dated_at: Option<Instant>, context: Context) -> Result<bool, Stop> {
        let live = self.conversation().live_turn_ids();
        self.require(live.iter().cloned().map(Need::Turn))?;
        self.require(live.iter().cloned().map(Need::Marks))?;
        let at = dated_at.unwrap_or(context.now);
        let until = dated_at.unwrap_or(Instant::NEVER);
        let mut has_expired_one = false;
        for turn_id in live {
            let turn = &mut self.draft(&turn_id).turn;
            if turn.opened().is_some_and(|opened| opened.at <= until) && Some(until) > turn.session_ended_at {
                turn.session_ended_at = Some(at);
                has_expired_one = true;
                self.lose(&turn_id, Some(at), LossCause::SessionEnded, context)?;
            }
        }
        Ok(has_expired_one)
    }

    fn unsummarised_page(&self, context: Context) -> Need {
        Need::Unsummarised { after: self.session_cursor.clone(), limit: context.page_turns }
    }

    /// Does one page of the session's end, if that chore is open. The last page opens the summary.
    pub(super) fn file_a_page(&mut self, context: Context) -> Result<(), Stop> {
        let Some(mut end) = self.conversation().ledger.chores.session_end.clone() else { return Ok(()) };
        let page = self.require_page(self.unsummarised_page(context))?;
        let mut has_later_turns = false;
        let mut has_later_fresh_turns = false;
        for draft in self.turns.values_mut() {
            let turn = &mut draft.turn;
            let Some(opened) = turn.opened() else { continue };
            if turn.summary_id.is_some() {
                continue;
            }
            if opened.at <= end.until {
                turn.summary_id = Some(end.summary_id.clone());
                end.has_turns = true;
            } else {
                has_later_turns = true;
                has_later_fresh_turns |= !turn.is_imported;
            }
        }
        let last_place = page.last().and_then(|turn_id| self.turns.get(turn_id)?.before.as_ref()?.place());
        if page.len() == context.page_turns && last_place.as_ref().is_some_and(|place| place.moment.at <= end.until) {
            self.session_cursor = last_place;
            self.conversation().ledger.chores.session_end = Some(end);
            return Ok(());
        }
        let ledger = &mut self.conversation().ledger;
        ledger.chores.session_end = None;
        ledger.has_open_session = has_later_turns;
        ledger.has_fresh_turns = has_later_fresh_turns;
        if end.has_turns {
            self.open_summary(end, context);
        }
        self.begin_next_end();
        Ok(())
    }

    fn open_summary(&mut self, end: SessionEnd, context: Context) {
        let asks_a_model = context.policy.sessions.has_model && !end.is_imported;
        if asks_a_model {
            self.queue(Job::new(JobKind::SESSION_SUMMARY, &self.id, &end.summary_id));
        } else if !end.is_imported {
            self.ready_summaries.push(end.summary_id.clone());
        }
        let conversation = self.conversation();
        conversation.ledger.summary_count += 1;
        let summary = Summary {
            id: end.summary_id,
            conversation_id: conversation.row.id.clone(),
            owner: conversation.row.owner.clone(),
            status: if asks_a_model { SummaryStatus::Pending } else { SummaryStatus::Ready },
            provenance: Provenance::Excerpt,
            error: None,
            notes: Notes::default(),
            files: Vec::new(),
            created_at: end.at,
        };
        self.show_summary(summary.reference());
        self.effects.summaries.insert(summary.id.clone(), SummaryChange::Open(summary));
    }

    /// The summary, which is `None` if there is no such one.
    pub(super) fn summary(&self, id: &SummaryId) -> Result<Option<Summary>, Stop> {
        self.require([Need::Summary(id.clone())])?;
        Ok(self.summaries.get(id).cloned().flatten())
    }

    pub(super) fn save_summary(&mut self, summary: Summary) {
        self.show_summary(summary.reference());
        self.summaries.insert(summary.id.clone(), Some(summary.clone()));
        self.effects.summaries.insert(summary.id.clone(), SummaryChange::Save(summary));
    }

    pub(super) fn edit_summary(&mut self, id: &SummaryId, edit: &NotesEdit, context: Context) -> Result<Verdict, Stop> {
        self.find(context, "summary")?;
        let mut summary = self.summary(id)?.ok_or(Refusal::NotFound("summary"))?;
        summary.edit(edit);
        self.drop_summary_job(id);
        self.save_summary(summary);
        Ok(Verdict::Applied)
    }

    /// Its turns keep its id, so no later session covers them again.
    pub(super) fn delete_summary(&mut self, id: &SummaryId, context: Context) -> Result<Verdict, Stop> {
        self.find(context, "summary")?;
        self.summary(id)?.ok_or(Refusal::NotFound("summary"))?;
        let deleted_count = self.summaries.values().filter(|summary| summary.is_none()).count();
        // That is one more than this batch deletes, so the newest of those that stay is among them.
        self.require([Need::NewestSummaries { limit: deleted_count + 2 }])?;
        self.summaries.insert(id.clone(), None);
        self.effects.summaries.insert(id.clone(), SummaryChange::Delete(id.clone()));
        self.drop_summary_job(id);
        self.conversation().row.summary.take_if(|shown| shown.id == *id);
        self.show_newest_summary();
        self.has_new_details = true;
        Ok(Verdict::Applied)
    }

    /// Shows the newest of the summaries at hand.
    pub(super) fn show_newest_summary(&mut self) {
        let references: Vec<SummaryRef> = self.summaries.values().flatten().map(Summary::reference).collect();
        for reference in references {
            self.show_summary(reference);
        }
    }

    fn show_summary(&mut self, summary: SummaryRef) {
        let shown = &mut self.conversation().row.summary;
        if shown.as_ref().is_none_or(|shown| (shown.created_at, &shown.id) <= (summary.created_at, &summary.id)) {
            *shown = Some(summary);
        }
        self.has_new_details = true;
    }

    fn drop_summary_job(&mut self, id: &SummaryId) {
        let job = Job::new(JobKind::SESSION_SUMMARY, &self.id, id);
        self.effects.jobs.insert(job.id(), JobChange::Drop);
    }
}
