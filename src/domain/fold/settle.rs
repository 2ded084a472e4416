//! Brings everything that follows from a turn's state up to date: its rank, its lines, its outcome, its deadline.

use super::{Context, Need, Needs, Working};
use crate::domain::conversation::Live;
use crate::domain::event::UNATTENDED_ORIGINS;
use crate::domain::outcome::{OutcomeStatus, Situation};

impl Working {
    /// Call after every change to a turn. `at_ms` dates an outcome that this change produces.
    pub(super) fn settle(&mut self, id: &str, at_ms: i64, context: Context) {
        self.rank(id);
        let settings = context.settings;
        let (conversation, slot) = self.parts(id);
        let (turn, ledger) = (&mut slot.turn, &mut conversation.ledger);
        let Some(place) = turn.place() else {
            ledger.live.remove(id);
            return;
        };
        let (state, stale, origin) = (turn.state(), ledger.is_stale(turn), turn.origin().to_owned());
        let quiet = settings.is_quiet(&origin);

        if !state.is_live() || stale || quiet {
            turn.lines.rewrite = None;
        }
        let pinned = !turn.clock.run.waits.is_empty() || turn.lines.posted_pin.is_some() && state.is_live();
        slot.tail.trail.extend(turn.lines.reveal(pinned || quiet || stale));
        turn.outcome.settle(&Situation { state, origin: &origin, stale }, settings);

        if ledger.newest.as_ref() == Some(&place) {
            ledger.newest_busy = turn.lines.rewrite.is_some() || turn.outcome.status == Some(OutcomeStatus::Pending);
            ledger.watched = !quiet && !UNATTENDED_ORIGINS.contains(&origin.as_str());
        }
        ledger.session_open |= turn.summary_id.is_none();
        if state.is_live() {
            ledger.live.insert(id.into(), Live { place, waits: turn.clock.run.waits.clone() });
            ledger.arm(turn.deadline_ms(settings));
        } else {
            ledger.live.remove(id);
        }
        if turn.outcome.line != slot.announced {
            slot.announced.clone_from(&turn.outcome.line);
            slot.announced.iter().for_each(|_| conversation.call_attention(at_ms));
        }
    }

    fn rank(&mut self, id: &str) {
        let loaded_count = self.turns.len();
        let (conversation, slot) = self.parts(id);
        let (place, ledger) = (slot.turn.place(), &mut conversation.ledger);
        let leads = ledger.newest.as_ref().is_some_and(|newest| newest.turn_id == id);
        if place > ledger.newest {
            let former = std::mem::replace(&mut ledger.newest, place).filter(|_| ledger.newest_busy && !leads);
            self.unsettled.extend(former.map(|former| former.turn_id));
        } else if leads && place < ledger.newest {
            ledger.newest = place;
            // One more than are loaded: whatever those have become, the best of the rest is then among them.
            self.election = Some(loaded_count + 1);
        }
    }

    /// Does what [`Self::settle`] had to leave because it involves turns that may not be loaded.
    pub(super) fn reconcile(&mut self, context: Context) -> Result<(), Needs> {
        if let Some(count) = self.election {
            self.require([Need::Leaders(count)])?;
            self.election = None;
            let newest = self.turns.values().filter_map(|slot| slot.turn.place()).max();
            let former = std::mem::replace(&mut self.conversation().ledger.newest, newest.clone());
            self.unsettled.extend([former, newest].into_iter().flatten().map(|place| place.turn_id));
        }
        while let Some(id) = self.unsettled.last().cloned() {
            self.require([Need::Turn(id.clone())])?;
            self.unsettled.pop();
            self.settle(&id, context.now_ms, context);
        }
        Ok(())
    }
}
