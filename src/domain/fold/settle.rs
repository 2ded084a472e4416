//! Brings everything that follows from a turn's state up to date: its rank, its lines, its outcome, its deadline.

use super::needs::{Need, Stop};
use super::workspace::{Context, Workspace};
use crate::base::id::TurnId;
use crate::base::time::Instant;
use crate::domain::conversation::ledger::{Ledger, Live, PlacedOutcome};
use crate::domain::origin::is_unattended;
use crate::domain::turn::Turn;
use crate::domain::turn::outcome::Situation;

/// A turn with no more marks than this is replayed after each late one. A longer turn is replayed once for its batch.
const SHORT_TURN_MARKS_MAX: i64 = 64;
/// A clock that starts further in the future than this is left out of sums until then.
const AHEAD_MS: i64 = 1000;
/// The shown turn's outcome, and the one before it.
const OUTCOMES_KEPT: usize = 2;

impl Workspace {
    /// Call it after every change to a turn. `at` dates an outcome that this change produces.
    pub(super) fn settle(&mut self, turn_id: &TurnId, at: Instant, context: Context) {
        self.rank(turn_id);
        let (conversation, draft) = self.conversation_and_draft(turn_id);
        let turn = &mut draft.turn;
        if turn.opened().is_some() {
            let is_stale = conversation.ledger.is_stale(turn);
            if settle_lines(turn, is_stale, context) {
                draft.additions.trail.extend(turn.lines.reveal());
            }
            note_standing(&mut conversation.ledger, turn);
        }
        if turn.outcome.line != draft.announced {
            draft.announced.clone_from(&turn.outcome.line);
            if draft.announced.is_some() && !turn.is_imported {
                conversation.announce(at);
            }
        }
        self.enter_in_ledger(turn_id, context);
    }

    /// Copies to the conversation what its row and its timer need to know of a turn.
    pub(super) fn enter_in_ledger(&mut self, turn_id: &TurnId, context: Context) {
        let (conversation, draft) = self.conversation_and_draft(turn_id);
        let ledger = &mut conversation.ledger;
        note_liveness(ledger, &mut draft.turn, context);
        note_outcome(ledger, &draft.turn);
        let trouble = draft.turn.trouble();
        ledger.note_trouble(&draft.turn, trouble.as_ref(), draft.raised.as_ref());
        draft.raised = trouble;
        self.note_run(turn_id);
    }

    pub(super) fn replay_if_short(&mut self, turn_id: &TurnId) {
        let draft = self.draft(turn_id);
        let is_due = draft.needs_replay && draft.turn.clock.mark_count <= SHORT_TURN_MARKS_MAX;
        if is_due && !self.lacks(&Need::Marks(turn_id.clone())) {
            self.draft(turn_id).replay();
        }
    }

    /// Replays every turn that is waiting for it. Rules that look at all turns call this first.
    pub(super) fn replay_all(&mut self, context: Context) -> Result<(), Stop> {
        let waiting = self.turns.values().filter(|draft| draft.needs_replay);
        let turn_ids: Vec<TurnId> = waiting.map(|draft| draft.turn.id.clone()).collect();
        self.require(turn_ids.iter().cloned().map(Need::Marks))?;
        for turn_id in turn_ids {
            let draft = self.draft(&turn_id);
            draft.replay();
            let at = draft.turn.ended().map_or(context.now, |ended| ended.at);
            self.settle(&turn_id, at, context);
        }
        self.follow_up(context)
    }

    /// Does what earlier steps had to leave.
    pub(super) fn follow_up(&mut self, context: Context) -> Result<(), Stop> {
        if self.after.is_none() {
            return Ok(());
        }
        self.upgrade(context)?;
        while let Some(turn_id) = self.follow_ups.withdrawals.last().cloned() {
            self.require([Need::Turn(turn_id.clone())])?;
            self.follow_ups.withdrawals.pop();
            self.draft(&turn_id).wipe();
            self.settle(&turn_id, context.now, context);
        }
        if let Some(limit) = self.follow_ups.election {
            self.require([Need::NewestTurns { limit }])?;
            self.follow_ups.election = None;
            let newest = self.turns.values().filter_map(|draft| draft.turn.place()).max();
            let former = std::mem::replace(&mut self.conversation().ledger.newest, newest.clone());
            for place in former.into_iter().chain(newest) {
                self.follow_ups.unsettled.push(place.turn_id);
            }
        }
        while let Some(turn_id) = self.follow_ups.unsettled.last().cloned() {
            self.require([Need::Turn(turn_id.clone())])?;
            self.follow_ups.unsettled.pop();
            self.settle(&turn_id, context.now, context);
        }
        Ok(())
    }

    fn rank(&mut self, turn_id: &TurnId) {
        let held_count = self.turns.len();
        let (conversation, draft) = self.conversation_and_draft(turn_id);
        let ledger = &mut conversation.ledger;
        let place = draft.turn.place();
        let was_newest = ledger.newest_turn_id() == Some(turn_id);
        if place > ledger.newest {
            let former = std::mem::replace(&mut ledger.newest, place);
            if let Some(former) = former
                && ledger.newest_has_job
                && !was_newest
            {
                self.follow_ups.unsettled.push(former.turn_id);
            }
        } else if was_newest && place < ledger.newest {
            ledger.newest = place;
            // Loads one turn more than this batch holds, so that at least one is untouched and can be compared.
            self.follow_ups.election = Some(held_count + 1);
        }
    }
}

/// Returns whether the row shows the turn's newest headline.
fn settle_lines(turn: &mut Turn, is_stale: bool, context: Context) -> bool {
    let policy = &context.policy.lines;
    let state = turn.state();
    let origin = turn.origin().to_owned();
    turn.is_quiet = policy.is_quiet(&origin);
    if !state.is_live() || is_stale || turn.is_quiet {
        turn.lines.rewrite = None;
    }
    let situation =
        Situation { state, origin: &origin, is_quiet: turn.is_quiet, is_stale, is_imported: turn.is_imported };
    turn.outcome.settle(&situation, policy);
    let is_pinned = !turn.clock.run.waits.is_empty() || (state.is_live() && turn.lines.posted_pin.is_some());
    !is_pinned && !turn.is_quiet && !is_stale
}

/// The turn's lines must have been settled.
fn note_standing(ledger: &mut Ledger, turn: &Turn) {
    if ledger.newest_turn_id() == Some(&turn.id) {
        let may_resume = turn.outcome.failed_job().is_some_and(|failure| failure.is_passing);
        ledger.newest_has_job = turn.lines.rewrite.is_some() || turn.outcome.is_pending() || may_resume;
        ledger.is_watched = !turn.is_quiet && !is_unattended(turn.origin());
    }
    if turn.summary_id.is_none() && !turn.is_missed {
        ledger.has_open_session = true;
        ledger.has_fresh_turns |= !turn.is_imported;
    }
}

fn note_liveness(ledger: &mut Ledger, turn: &mut Turn, context: Context) {
    let live_place = if turn.state().is_live() { turn.place() } else { None };
    let Some(place) = live_place else {
        turn.is_ahead = false;
        ledger.live.remove(&turn.id);
        return;
    };
    // Its waits are copied once, when the batch is finished.
    ledger.live.insert(turn.id.clone(), Live { place, waits: Vec::new(), is_imported: turn.is_imported });
    let open_since = turn.clock.run.since;
    turn.is_ahead = open_since > context.now.plus_ms(AHEAD_MS);
    if turn.is_ahead {
        ledger.sweep_by(open_since);
    }
    ledger.sweep_by(turn.deadline(context.policy));
}

fn note_outcome(ledger: &mut Ledger, turn: &Turn) {
    ledger.outcomes.retain(|outcome| outcome.place.turn_id != turn.id);
    if let (Some(place), Some(line)) = (turn.place(), &turn.outcome.line) {
        ledger.outcomes.push(PlacedOutcome { place, line: line.clone() });
        ledger.outcomes.sort_by(|one, other| one.place.cmp(&other.place));
        if ledger.outcomes.len() > OUTCOMES_KEPT {
            ledger.outcomes.remove(0);
        }
    }
}
