//! The row of a scheduled task: its schedule, its pings, and the runs that it misses.

use super::effects::LossCause;
use super::input::{Ping, ScheduleChange, Signal};
use super::needs::{Need, Stop};
use super::workspace::{Context, Workspace};
use crate::base::id::{TaskId, TurnId};
use crate::domain::conversation::Task;
use crate::domain::event::{About, Action, Body, Event, Lease, TurnEvent};
use crate::domain::origin::SCHEDULED_ORIGIN;
use crate::domain::owner::Owner;
use crate::domain::schedule::task_row_id;
use crate::domain::state::State;
use crate::domain::turn::marks::Moment;
use crate::domain::verdict::{Refusal, Verdict};

impl Workspace {
    pub(super) fn set_schedule(&mut self, change: &ScheduleChange, context: Context) -> Result<Verdict, Stop> {
        self.check_reach(&self.claimed_owner(&change.owner), context)?;
        let stored = self.after.as_ref().and_then(|conversation| conversation.row.task.as_ref()?.schedule.clone());
        let was_paused = stored.as_ref().is_some_and(|schedule| schedule.paused);
        let Some(mut schedule) = change.schedule.clone().or(stored) else {
            let message = "this task has no schedule yet, so give schedule or every_seconds".into();
            return Err(Refusal::Limit { field: "schedule", message }.into());
        };
        schedule.paused = change.paused.unwrap_or(was_paused);
        self.open_task(&change.task_id, &change.owner, context)?.set_schedule(schedule, context.now);
        Ok(Verdict::Applied)
    }

    pub(super) fn remove_schedule(&mut self, context: Context) -> Result<Verdict, Stop> {
        self.find(context, "task")?.row.task.as_mut().ok_or(Refusal::NotFound("task"))?.remove_schedule();
        Ok(Verdict::Applied)
    }

    /// Makes the conversation a task's row, and creates it if need be.
    fn open_task(&mut self, task_id: &TaskId, claim: &Owner, context: Context) -> Result<&mut Task, Refusal> {
        let owner = self.claimed_owner(claim);
        self.check_reach(&owner, context)?;
        if self.is_being_removed() {
            return Err(Refusal::BeingRemoved(self.id.clone()));
        }
        if self.after.is_none() {
            self.create(context.now, context);
        }
        let conversation = self.conversation();
        conversation.row.owner = owner;
        conversation.ledger.received_at = conversation.ledger.received_at.max(context.now);
        Ok(conversation.row.task.get_or_insert_with(|| Task::new(task_id.clone())))
    }

    pub(super) fn ping(&mut self, ping: &Ping, context: Context) -> Result<Verdict, Stop> {
        let open_run = self.open_task(&ping.task_id, &ping.owner, context)?.open_run.clone();
        let is_start = matches!(ping.signal, Signal::Start(_));
        let receipt = self.conversation().ledger.receipts + 1;
        let fresh_id = TurnId::trusted(format!("ping-{}-{receipt}", context.now.unix_ms()));
        let turn_id = match (&ping.run_id, &open_run) {
            (Some(run_id), _) => run_id.clone(),
            (None, Some(open_run)) if !is_start => open_run.clone(),
            (None, _) => fresh_id,
        };
        self.require([Need::Turn(turn_id.clone())])?;
        // With no `rid`, no end could ever be paired with the earlier start.
        if is_start
            && ping.run_id.is_none()
            && let Some(open_run) = open_run
            && self.conversation().is_live(&open_run)
        {
            self.require([Need::Turn(open_run.clone())])?;
            self.lose(&open_run, None, LossCause::Replaced, context)?;
        }

        let describe = |about: &About| About {
            origin: Some(SCHEDULED_ORIGIN.into()),
            task_id: Some(ping.task_id.clone()),
            ..about.clone()
        };
        let action = match &ping.signal {
            Signal::Start(about) => Action::Start { lease: Lease::Running, about: Box::new(describe(about)) },
            Signal::End(end) => {
                let mut end = Box::new(end.clone());
                end.about = describe(&end.about);
                // The sender cannot renew its lease, so its end is the only proof that the run went on.
                let run = &self.draft(&turn_id).turn.clock.run;
                if run.started && run.ended.is_none() {
                    end.started_at = run.opened.map(|opened| opened.at);
                }
                Action::End(end)
            }
        };
        let event = Event {
            conversation_id: self.id.clone(),
            at: None,
            by_receipt: true,
            event_id: None,
            owner: ping.owner.clone(),
            backfill: false,
            body: Body::Turn(TurnEvent { turn_id: turn_id.clone(), attempt: None, action }),
        };
        let verdict = self.hear(&event, context)?;
        self.draft(&turn_id).turn.is_pinged = true;
        if ping.run_id.is_none() {
            self.open_task(&ping.task_id, &ping.owner, context)?.open_run = is_start.then_some(turn_id);
        }
        Ok(verdict)
    }

    /// Counts a turn as a run of the row's task, if the row is a task's.
    pub(super) fn note_run(&mut self, turn_id: &TurnId) {
        let (conversation, draft) = self.conversation_and_draft(turn_id);
        let row = &mut conversation.row;
        let turn = &draft.turn;
        if let Some(task_id) = &turn.task_id {
            row.task_spread.include(task_id);
            // A token's one project owns the row without being part of its id.
            let names_the_row = |project_id| row.id == task_row_id(task_id, project_id);
            if row.task.is_none() && (names_the_row(row.owner.project_id.as_ref()) || names_the_row(None)) {
                row.task = Some(Task::new(task_id.clone()));
            }
        }
        let Some(task) = &mut row.task else { return };
        let Some(place) = turn.place().filter(|place| place.is_dequeued && !turn.is_missed) else { return };
        if turn.state() == State::Finished {
            task.last_success_at = task.last_success_at.max(turn.ended().map(|ended| ended.at));
        }
        let disproved_miss = task.note_start(place.moment.at);
        self.follow_ups.withdrawals.extend(disproved_miss);
    }

    /// Adds the one turn that stands for all runs missed since the last start.
    pub(super) fn notice_a_miss(&mut self, context: Context) -> Result<(), Stop> {
        let Some(task) = self.conversation().row.task.clone() else { return Ok(()) };
        let (Some(due_at), Some(schedule)) = (task.due_at, &task.schedule) else { return Ok(()) };
        if task.missed_at(self.up_since).is_none_or(|missed_at| missed_at > context.now) {
            return Ok(());
        }
        let turn_id = TurnId::trusted(format!("missed-{}", due_at.unix_ms()));
        self.require([Need::Turn(turn_id.clone())])?;
        // The service's own downtime does not move the date, so that a run which started meanwhile comes after it.
        let at = due_at.plus_ms(schedule.grace_ms);
        let (conversation, draft) = self.conversation_and_draft(&turn_id);
        let turn = &mut draft.turn;
        turn.is_missed = true;
        turn.posted = Some(Moment::dated(at));
        turn.origin = Some(SCHEDULED_ORIGIN.into());
        turn.task_id = Some(task.id.clone());
        turn.received_at = context.now;
        conversation.row.task = Some(Task { missed_turn: Some(turn_id.clone()), ..task });
        conversation.move_up(at);
        conversation.announce(context.now);
        self.settle(&turn_id, at, context);
        Ok(())
    }
}
