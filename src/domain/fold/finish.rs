//! Closes a workspace: does a page of its chores, rebuilds its row, and works out what else must be stored.

use super::draft::TurnDraft;
use super::effects::{Effects, TurnChange};
use super::needs::{Need, Stop, TextKind};
use super::workspace::{Context, Workspace};
use crate::domain::conversation::{Conversation, Departure, PreviousOutcome, RowWait, Shown, WAITS_SHOWN_MAX};
use crate::domain::search::Subject;
use crate::domain::session::summary::SummaryChange;
use crate::domain::turn::Turn;
use crate::domain::verdict::Refusal;
use crate::domain::words::request;

/// Every event of a turn rewrites all of its open waits.
const OPEN_WAITS_MAX: usize = 1000;
/// Every event of a conversation rewrites the list of its live turns.
const LIVE_TURNS_MAX: usize = 1000;

impl Workspace {
    /// Call it after the last input, until it lacks nothing. A refusal here is that of all the inputs together.
    pub fn prepare_to_finish(&mut self, context: Context) -> Result<(), Stop> {
        self.remove_a_page(context)?;
        if self.after.is_none() || self.is_being_removed() {
            return Ok(());
        }
        self.follow_up(context)?;
        self.replay_all(context)?;
        if !self.is_past_refusal {
            self.check_limits()?;
        }
        self.note_move();
        let next_revisit = self.revisit_a_page(context)?;
        let next_stripping = self.strip_a_page(context)?;
        let conversation = self.conversation();
        let shown_turn_id = conversation.ledger.shown_turn_id().cloned();
        if shown_turn_id.as_ref() != conversation.row.turn.as_ref().map(|shown| &shown.id) {
            self.require(shown_turn_id.map(Need::Turn))?;
        }
        // A session that ended in this batch has had its page.
        if self.session_cursor.is_none() {
            self.file_a_page(context)?;
        }
        // Nothing can be lacking from here on, so no page is done twice.
        let chores = &mut self.conversation().ledger.chores;
        chores.revisit = next_revisit;
        chores.stripping = next_stripping;
        Ok(())
    }

    /// Call it once [`Self::prepare_to_finish`] has succeeded.
    pub fn finish(mut self, context: Context) -> Effects {
        if self.is_being_removed() {
            // Only the chore advances. The row stays as it was, so that it leaves the totals exactly as it entered them.
            let chores = self.conversation().ledger.chores.clone();
            self.after.clone_from(&self.before);
            self.conversation().ledger.chores = chores;
            self.keep_only_the_removal();
            self.arm_timer(context);
        } else if self.after.is_some() {
            self.count_turns();
            self.list_jobs(context);
            self.rebuild_row();
            self.list_search_texts();
            self.note_row_changes();
            self.notify(context);
            self.arm_timer(context);
        }
        self.count_row();

        let mut effects = self.effects;
        effects.id = self.id;
        effects.before = if effects.purges { None } else { self.before };
        effects.after = self.after;
        for draft in self.turns.into_values() {
            let TurnDraft { before, turn, additions, .. } = *draft;
            effects.turns.push(TurnChange { before, after: turn, additions });
        }
        effects
    }

    fn keep_only_the_removal(&mut self) {
        let Effects { removed_turns, removed_records, accounts, reports, .. } = std::mem::take(&mut self.effects);
        self.effects = Effects { removed_turns, removed_records, accounts, reports, ..Effects::default() };
    }

    /// What is over a limit already, from an earlier release, may stay so as long as it does not grow.
    fn check_limits(&self) -> Result<(), Refusal> {
        let live_count = |conversation: Option<&Conversation>| conversation.map_or(0, |it| it.ledger.live.len());
        if live_count(self.after.as_deref()) > LIVE_TURNS_MAX.max(live_count(self.kept())) {
            let message = format!("a conversation can have {LIVE_TURNS_MAX} live turns at most; end some first");
            return Err(Refusal::Limit { field: "turn_id", message });
        }
        let wait_count = |turn: &Turn| turn.clock.run.waits.len();
        for draft in self.turns.values() {
            if wait_count(&draft.turn) > OPEN_WAITS_MAX.max(draft.before.as_deref().map_or(0, wait_count)) {
                let message = format!("a turn can have {OPEN_WAITS_MAX} open waits at most; resolve some first");
                return Err(Refusal::Limit { field: "wait_id", message });
            }
        }
        Ok(())
    }

    fn rebuild_row(&mut self) {
        let Some(Conversation { row, ledger, .. }) = self.after.as_deref_mut() else { return };
        if ledger.chores.revisit.is_none() {
            ledger.former_owners.clear();
        }
        for (turn_id, draft) in &self.turns {
            ledger.has_bodies |= [TextKind::Reply, TextKind::Output]
                .iter()
                .any(|kind| draft.additions.texts.get(kind).is_some_and(Option::is_some));
            let waits = &draft.turn.clock.run.waits;
            let Some(live) = ledger.live.get_mut(turn_id) else { continue };
            live.waits = waits.iter().take(WAITS_SHOWN_MAX).cloned().collect();
            if let Some(expires_at) = waits.iter().filter_map(|open| open.wait.expires_at).min() {
                ledger.sweep_by(expires_at);
            }
        }
        row.waits.clear();
        for (turn_id, live) in &ledger.live {
            row.waits.extend(live.waits.iter().map(|open| RowWait { turn_id: turn_id.clone(), open: open.clone() }));
        }
        row.waits.sort_by_key(|wait| wait.open.opened_at);
        row.waits.truncate(WAITS_SHOWN_MAX);

        let shown_turn_id = ledger.shown_turn_id();
        if shown_turn_id.is_none() {
            row.turn = None;
        } else if let Some(draft) = shown_turn_id.and_then(|turn_id| self.turns.get(turn_id)) {
            let earlier = row.turn.take().filter(|earlier| earlier.id == draft.turn.id);
            let unknown = earlier.map(|earlier| earlier.unknown).unwrap_or_default();
            row.turn = Some(Shown { unknown, ..Shown::of(&draft.turn) });
        }
        let previous = ledger.outcomes.iter().rfind(|outcome| Some(&outcome.place.turn_id) != shown_turn_id);
        row.previous_outcome = previous
            .map(|outcome| PreviousOutcome { turn_id: outcome.place.turn_id.clone(), line: outcome.line.clone() });
        ledger.prune_troubles();
        row.attention = ledger.attention();

        for change in self.effects.summaries.values_mut() {
            if let SummaryChange::Open(summary) | SummaryChange::Save(summary) = change {
                summary.owner.clone_from(&row.owner);
            }
        }
    }

    fn note_row_changes(&mut self) {
        // Whoever has a turn open learns of its changes from the row, even if the row does not show that turn.
        let has_new_details = self.has_new_details || self.turns.values().map(Box::as_ref).any(has_visible_change);
        let before = if self.effects.purges { None } else { self.before.as_ref().map(|before| &before.row) };
        let Some(Conversation { row, .. }) = self.after.as_deref_mut() else { return };
        if let Some(before) = before
            && before.owner.loses_to(&row.owner)
        {
            let to = Some(row.owner.clone());
            self.effects.departure =
                Some(Departure { id: self.id.clone(), from: before.owner.clone(), to, deleted_at: None });
        }
        if has_new_details || before != Some(row) {
            row.note_changes(before);
        }
    }

    fn list_search_texts(&mut self) {
        let texts = &mut self.effects.search_texts;
        for (turn_id, draft) in &self.turns {
            let additions = &draft.additions;
            if additions.replaces_all {
                texts.insert(Subject::Request(turn_id.clone()), String::new());
                texts.insert(Subject::Reply(turn_id.clone()), String::new());
            }
            if let Some(text) = additions.texts.get(&TextKind::Request) {
                texts.insert(Subject::Request(turn_id.clone()), request::clean(text.as_deref().unwrap_or_default()));
            }
            if let Some(text) = additions.texts.get(&TextKind::Reply) {
                texts.insert(Subject::Reply(turn_id.clone()), text.as_deref().unwrap_or_default().to_owned());
            }
            let line = draft.turn.outcome.line.as_ref();
            if line != draft.before.as_ref().and_then(|before| before.outcome.line.as_ref()) {
                let text = line.map(|line| line.text.to_string()).unwrap_or_default();
                texts.insert(Subject::Outcome(turn_id.clone()), text);
            }
        }
    }
}

/// Whether a reader of the turn would see a difference. A renewal makes none.
fn has_visible_change(draft: &TurnDraft) -> bool {
    let turn = &draft.turn;
    let Some(before) = &draft.before else { return turn.opened().is_some() };
    before.state() != turn.state()
        || before.clock.attempt() != turn.clock.attempt()
        || before.files_changed != turn.files_changed
        || before.posted_facts != turn.posted_facts
        || before.outcome.line != turn.outcome.line
        || before.outcome.status != turn.outcome.status
        || before.request_line != turn.request_line
}
