//! What happens because time has passed: leases are lost, waits expire, sessions end and runs are missed.
//!
//! A timer only says when to look. These rules decide, so a sweep is safe to repeat or to race.

use super::effects::LossCause;
use super::needs::{Need, Stop};
use super::workspace::{Context, Workspace};
use crate::base::id::TurnId;
use crate::base::time::Instant;
use crate::domain::conversation::ledger::Ledger;
use crate::domain::policy::Policy;
use crate::domain::state::State;
use crate::domain::turn::marks::{Mark, Moment, Resolution, Step};
use crate::domain::verdict::Verdict;

/// A sweep takes up chores after this long, in case no caller is waiting for them.
const CHORES_RESUME_MS: i64 = 500;

impl Workspace {
    pub(super) fn sweep(&mut self, up_since: Instant, context: Context) -> Result<Verdict, Stop> {
        self.up_since = up_since;
        self.replay_all(context)?;
        let live = self.conversation().live_turn_ids();
        self.require(live.iter().cloned().map(Need::Turn))?;
        self.conversation().ledger.due_at = None;
        for turn_id in &live {
            self.expire_if_overdue(turn_id, context)?;
            self.expire_waits(turn_id, context)?;
            self.settle(turn_id, context.now, context);
        }
        if idle_deadline(&self.conversation().ledger, context.policy).is_some_and(|due_at| due_at <= context.now) {
            self.end_session(None, false, context)?;
        }
        self.notice_a_miss(context)?;
        Ok(Verdict::Applied)
    }

    /// Takes every running lease for lost, since its worker may have died with the service.
    pub(super) fn restart(&mut self, context: Context) -> Result<Verdict, Stop> {
        let live = self.conversation().live_turn_ids();
        self.require(live.iter().cloned().map(Need::Turn))?;
        for turn_id in &live {
            let turn = &self.draft(turn_id).turn;
            if turn.state() == State::Running && !turn.is_pinged {
                self.lose(turn_id, None, LossCause::Restart, context)?;
            }
        }
        self.sweep(context.now, context)
    }

    /// Silence past the TTL is lost time, whether a sweep or the turn's next event is the first to notice it.
    pub(super) fn expire_if_overdue(&mut self, turn_id: &TurnId, context: Context) -> Result<(), Stop> {
        let Some(draft) = self.turns.get(turn_id) else { return Ok(()) };
        if draft.turn.state().is_live() && draft.turn.deadline(context.policy) <= context.now {
            self.lose(turn_id, None, LossCause::Ttl, context)?;
        }
        Ok(())
    }

    /// Gives up a live lease. `ended_at` dates the loss, if its cause has a date of its own.
    pub(super) fn lose(
        &mut self,
        turn_id: &TurnId,
        ended_at: Option<Instant>,
        cause: LossCause,
        context: Context,
    ) -> Result<(), Stop> {
        let draft = self.draft(turn_id);
        let loss = draft.turn.clock.loss(ended_at, context.now);
        if draft.needs_replay || draft.turn.clock.needs_replay_for(&loss) {
            self.require([Need::Marks(turn_id.clone())])?;
        }
        let (conversation, draft) = self.conversation_and_draft(turn_id);
        if cause == LossCause::Restart {
            let heals_before = draft.turn.deadline(context.policy);
            draft.turn.clock.note_cut(&loss, heals_before);
        }
        draft.mark(loss);
        if draft.needs_replay {
            draft.replay();
        }
        // The store may have passed over renewals in the ledger, and idle time counts from the last of them.
        conversation.ledger.received_at = conversation.ledger.received_at.max(draft.turn.received_at);
        if !draft.turn.is_imported {
            conversation.announce(ended_at.unwrap_or(context.now));
        }
        self.effects.lost_leases.insert(turn_id.clone(), cause);
        self.settle(turn_id, context.now, context);
        Ok(())
    }

    fn expire_waits(&mut self, turn_id: &TurnId, context: Context) -> Result<(), Stop> {
        let clock = &self.draft(turn_id).turn.clock;
        let mut marks = Vec::new();
        for open in &clock.run.waits {
            if let Some(expires_at) = open.wait.expires_at.filter(|at| *at <= context.now) {
                // It is dated after the opening, whatever the receipt of that was.
                let moment = Moment::dated(expires_at.max(open.opened_at.plus_ms(1)));
                let resolution = Resolution { kind: open.wait.kind, wait_id: open.wait.id.clone() };
                marks.push(Mark { moment, step: Step::Resolve(resolution), attempt: clock.attempt() });
            }
        }
        if marks.is_empty() {
            return Ok(());
        }
        // With no wait left the clock would run, though nothing says that anyone is at work.
        if marks.len() == clock.run.waits.len() {
            let expired_at = marks.iter().map(|mark| mark.moment.at).max();
            return self.lose(turn_id, expired_at, LossCause::Ttl, context);
        }
        self.require([Need::Marks(turn_id.clone())])?;
        let draft = self.draft(turn_id);
        for mark in marks {
            draft.mark(mark);
        }
        draft.replay();
        Ok(())
    }

    /// Sets the conversation's timer for the deadlines that belong to no turn.
    pub(super) fn arm_timer(&mut self, context: Context) {
        let up_since = self.up_since;
        let conversation = self.conversation();
        let ledger = &mut conversation.ledger;
        if let Some(due_at) = idle_deadline(ledger, context.policy) {
            ledger.sweep_by(due_at);
        }
        if let Some(due_at) = conversation.row.task.as_ref().and_then(|task| task.missed_at(up_since)) {
            ledger.sweep_by(due_at);
        }
        if !ledger.chores.is_empty() {
            ledger.sweep_by(context.now.plus_ms(CHORES_RESUME_MS));
        }
    }
}

/// When the watchdog ends the session, if it is one that it watches.
fn idle_deadline(ledger: &Ledger, policy: &Policy) -> Option<Instant> {
    let is_idle = ledger.has_open_session && ledger.live.is_empty() && ledger.chores.session_end.is_none();
    if !policy.sessions.summaries || !ledger.is_watched || !is_idle {
        return None;
    }
    Some(ledger.received_at.plus_ms(policy.sessions.idle_ms?))
}
