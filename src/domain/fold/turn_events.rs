//! Applies an event of one turn: to its clock first, and then to what the turn says.

use std::cmp::Reverse;

use super::draft::{Placed, TurnDraft};
use super::lines::is_enabled;
use super::needs::{Need, Stop, TextKind};
use super::workspace::{Context, Workspace};
use crate::base::id::TurnId;
use crate::base::time::Instant;
use crate::domain::event::{Action, Event, LeaseKind, Metadata, TurnEvent, Usage};
use crate::domain::policy::LinePolicy;
use crate::domain::totals::Part;
use crate::domain::turn::Turn;
use crate::domain::turn::files::Write;
use crate::domain::turn::marks::{Attempt, Mark, Moment, Resolution, Step};
use crate::domain::verdict::{Reason, Verdict, Warning};

/// A second start this long after the first is more likely a retry than a repeat.
const SECOND_START_MS: i64 = 60_000;
/// A turn keeps no more names of models.
const MODELS_MAX: usize = 16;

impl Workspace {
    pub(super) fn act(&mut self, turn_event: &TurnEvent, event: &Event, context: Context) -> Result<Verdict, Stop> {
        let TurnEvent { turn_id, action, .. } = turn_event;
        if let Action::Usage(usage) = action {
            let at = event.at.unwrap_or_else(|| self.undated_at(context));
            record_usage(&mut self.draft(turn_id).turn, usage, at);
            return Ok(Verdict::Applied);
        }
        if let Some(verdict) = self.take_clockless(turn_id, action, context) {
            return Ok(verdict);
        }
        self.expire_if_overdue(turn_id, context)?;

        let placed = self.place(turn_event, event, context);
        let turn = &self.draft(turn_id).turn;
        if turn.clock.supersedes(placed.attempt, placed.moment) {
            return Ok(Verdict::Ignored(Reason::Superseded));
        }
        let mut marks = Vec::new();
        if turn_event.attempt.is_some() {
            marks.extend(turn.clock.healing(placed.attempt, context.now));
        }
        marks.extend(marks_of(turn, placed, &context.policy.lines));
        let warning = if turn_event.attempt.is_none() { warning_for(turn, placed) } else { None };
        let needs = needs_of(turn, action, &marks);
        self.require(needs)?;

        let mut verdict = self.change_turn(turn_id, placed, marks, event.backfill, context);
        if let Some(warning) = warning {
            verdict = Verdict::AppliedWith(warning);
        }
        Ok(verdict)
    }

    /// Deals with leases that have no clock. Gives `None` for an event that is left to the caller.
    fn take_clockless(&mut self, turn_id: &TurnId, action: &Action, context: Context) -> Option<Verdict> {
        let draft = self.draft(turn_id);
        let declares_no_clock = action.about().is_some_and(|about| about.kind != LeaseKind::Reply);
        if declares_no_clock && !draft.turn.no_clock && !draft.turn.clock.run.started {
            let Turn { usage, used_at, models, .. } = *draft.turn.clone();
            draft.wipe();
            *draft.turn = Turn { no_clock: true, usage, used_at, models, ..Turn::new(turn_id) };
            self.settle(turn_id, context.now, context);
            return Some(Verdict::Applied);
        }
        let stays_clockless = draft.turn.no_clock && !matches!(action, Action::Start { .. });
        let is_ignored = declares_no_clock || stays_clockless || matches!(action, Action::AgentLease(_));
        is_ignored.then_some(Verdict::Ignored(Reason::NoClock))
    }

    fn place<'a>(&mut self, turn_event: &'a TurnEvent, event: &Event, context: Context) -> Placed<'a> {
        let mut undated_at = self.undated_at(context);
        let (conversation, draft) = self.conversation_and_draft(&turn_event.turn_id);
        undated_at = undated_at.max(draft.turn.clock.floor());
        if let Action::End(end) = &turn_event.action {
            undated_at = undated_at.max(end.started_at.unwrap_or_default());
        }
        let receipt = if event.by_receipt { conversation.ledger.receipts + 1 } else { 0 };
        Placed {
            action: &turn_event.action,
            moment: Moment { at: event.at.unwrap_or(undated_at), receipt },
            attempt: turn_event.attempt.map_or(Attempt::FIRST, Attempt),
        }
    }

    /// Everything that the event needs is at hand.
    fn change_turn(
        &mut self,
        turn_id: &TurnId,
        placed: Placed,
        marks: Vec<Mark>,
        is_imported: bool,
        context: Context,
    ) -> Verdict {
        let Placed { action, moment, attempt } = placed;
        let (conversation, draft) = self.conversation_and_draft(turn_id);
        let was_open = draft.turn.opened().is_some();
        let ended_before = draft.turn.ended();
        let waits_before = draft.turn.clock.run.waits.len();
        let marks_before = draft.turn.clock.mark_count;
        draft.turn.no_clock = false;
        draft.turn.receive(context.now, is_imported);
        if attempt > draft.turn.clock.attempt() {
            draft.start_over(moment.at);
        }
        if let Some(about) = action.about() {
            draft.describe(about, placed, conversation, context);
        }
        for mark in marks {
            draft.mark(mark);
        }
        self.replay_if_short(turn_id);

        let (conversation, draft) = self.conversation_and_draft(turn_id);
        let is_stale = conversation.ledger.is_stale(&draft.turn);
        let verdict = draft.take_content(placed, is_stale, context);
        let opens = !was_open && draft.turn.opened().is_some();
        if opens || draft.turn.clock.mark_count != marks_before {
            conversation.ledger.receipts = conversation.ledger.receipts.max(moment.receipt);
        }
        let orders_the_list =
            matches!(action, Action::Start { .. } | Action::End(_) | Action::Open(_) | Action::Resolve { .. });
        if opens || orders_the_list {
            conversation.move_up(moment.at);
        }
        let is_repeat = draft.turn.ended() == ended_before
            && draft.turn.clock.run.waits.len() <= waits_before
            && conversation.row.attention_at >= Some(moment.at);
        if is_news(action) && !is_repeat && !draft.turn.is_imported {
            conversation.announce(moment.at);
        }
        self.settle(turn_id, moment.at, context);
        verdict
    }
}

impl TurnDraft {
    /// Forgets what earlier attempts came to, because a higher one takes the turn over.
    fn start_over(&mut self, at: Instant) {
        let turn = &mut self.turn;
        let had_reply = turn.outcome.reply.is_some();
        turn.lines.start_over();
        turn.outcome.start_over(at);
        turn.error = None;
        turn.exit_code = None;
        turn.was_stopped = false;
        turn.asked = None;
        if std::mem::take(&mut turn.has_output) {
            self.set_text(TextKind::Output, None);
        }
        if had_reply && self.turn.outcome.reply.is_none() {
            self.set_text(TextKind::Reply, None);
        }
    }
}

/// The marks that an event leaves on the clock, in time order.
fn marks_of(turn: &Turn, Placed { action, moment, attempt }: Placed, policy: &LinePolicy) -> Vec<Mark> {
    let mut marks = Vec::new();
    let step = match action {
        Action::Start { lease, .. } => Step::Start(*lease),
        Action::Pause(lease) => Step::Pause(*lease),
        Action::Resume => Step::Resume,
        Action::Recover(waits) => Step::Recover(waits.clone()),
        Action::End(end) => {
            if let Some(started_at) = end.started_at {
                marks.push(Mark { moment: Moment::dated(started_at), step: Step::Vouch, attempt });
            }
            Step::End(Reverse(end.state))
        }
        Action::Open(wait) => Step::Open(wait.clone()),
        Action::Resolve { kind, wait_id } => Step::Resolve(Resolution { kind: *kind, wait_id: wait_id.clone() }),
        Action::Renew | Action::Round(_) | Action::Tool(_) | Action::Ask(_) => Step::Work,
        // A retry takes the turn over from its first event, of whatever kind.
        Action::Metadata { .. } if attempt > Attempt::FIRST => Step::Work,
        Action::AgentLease(_) | Action::Usage(_) | Action::Metadata { metadata: Metadata::Outcome(_), .. } => {
            return marks;
        }
        // Metadata proves nothing about a lease, but it does open a turn that nothing else has.
        Action::Metadata { metadata, about } => {
            let is_quiet = policy.is_quiet(about.origin.as_deref().unwrap_or(turn.origin()));
            if turn.opened().is_some() || is_quiet || !is_enabled(metadata, policy) {
                return marks;
            }
            Step::Work
        }
    };
    marks.push(Mark { moment, step, attempt });
    marks
}

fn needs_of(turn: &Turn, action: &Action, marks: &[Mark]) -> Vec<Need> {
    let mut needs = Vec::new();
    if marks.iter().any(|mark| turn.clock.needs_replay_for(mark)) {
        needs.push(Need::Marks(turn.id.clone()));
    }
    if let Some(about) = action.about() {
        if about.cwd.is_some() && about.cwd != turn.cwd {
            needs.push(Need::AllWrites(turn.id.clone()));
        }
        if about.request.is_some() && turn.outcome.reply.is_some() {
            needs.push(Need::Text(turn.id.clone(), TextKind::Reply));
        }
    }
    if let Action::Tool(tool) = action
        && tool.wrote
    {
        needs.push(Need::Writes { turn_id: turn.id.clone(), key: Write::of(tool, turn.cwd.as_deref()).key });
    }
    needs
}

fn warning_for(turn: &Turn, placed: Placed) -> Option<Warning> {
    if !matches!(placed.action, Action::Start { .. }) {
        return None;
    }
    let run = &turn.clock.run;
    if run.ended.is_some_and(|ended| ended.moment < placed.moment) {
        return Some(Warning::StartAfterEnd);
    }
    let is_long_after = run.started && placed.moment.at.ms_since(run.opened?.at) > SECOND_START_MS;
    is_long_after.then_some(Warning::LateSecondStart)
}

fn is_news(action: &Action) -> bool {
    match action {
        Action::End(_) | Action::Open(_) | Action::Ask(_) => true,
        Action::Recover(Some(waits)) => !waits.is_empty(),
        _ => false,
    }
}

/// Usage counts whatever has become of its turn or its attempt, since the tokens were spent. It is no sign of life.
fn record_usage(turn: &mut Turn, usage: &Usage, at: Instant) {
    turn.usage.add(Part::InputTokens, usage.input_tokens);
    turn.usage.add(Part::OutputTokens, usage.output_tokens);
    turn.usage.add(Part::CachedTokens, usage.cached_tokens);
    if let Some(cost) = usage.cost_nano_usd {
        turn.usage.add(Part::CostNanoUsd, cost);
        turn.usage.add(Part::CostReports, 1);
    }
    turn.used_at = Some(turn.used_at.map_or(at, |used_at| used_at.min(at)));
    if let Some(model) = &usage.model
        && let Err(index) = turn.models.binary_search(model)
    {
        turn.models.insert(index, model.clone());
        turn.models.truncate(MODELS_MAX);
    }
}
