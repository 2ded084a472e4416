//! Applies the events that concern one turn.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Context, Need, Needs, Slot, Working};
use crate::config::Settings;
use crate::domain::clock::{Mark, Moment, Step};
use crate::domain::event::{
    About, Action, End, Event, Ignored, LeaseKind, Metadata, Reason, Round, SCHEDULED_ORIGINS, Tool,
};
use crate::domain::files::Write;
use crate::domain::headline::{Headline, Long};
use crate::domain::input::events::FACTS_MAX;
use crate::domain::job::JobKind;
use crate::domain::outcome::ReplyRank;
use crate::domain::text;
use crate::domain::turn::Turn;

const REQUEST_LINE_CHARS_MAX: usize = 200;
/// A page of turns carries each request, so a longer one keeps its start and its end. Messages are kept whole.
const REQUEST_CHARS_MAX: usize = 100_000;

impl Working {
    pub(super) fn act(&mut self, id: &str, action: &Action, event: &Event, context: Context) -> Result<Ignored, Needs> {
        let settings = context.settings;
        let (conversation, slot) = self.parts(id);
        let turn = &slot.turn;
        let declares_no_clock = action.about().is_some_and(|about| about.kind != LeaseKind::Reply);
        let reply_start = matches!(action, Action::Start(..)) && !declares_no_clock;
        if declares_no_clock && !turn.no_clock && !turn.clock.run.started {
            slot.become_clockless();
            self.settle(id, context.now_ms, context);
            return Ok(None);
        }
        if declares_no_clock || matches!(action, Action::AgentLease(_)) || turn.no_clock && !reply_start {
            return Ok(Some(Reason::NoClock));
        }

        let started_ms = if let Action::End(end) = action { end.started_ms } else { None };
        let at_ms = event.at_ms.unwrap_or(context.now_ms.max(turn.clock.floor_ms()).max(started_ms.unwrap_or(0)));
        let moment = Moment(at_ms, if event.by_receipt { conversation.ledger.receipts + 1 } else { 0 });
        let marks = marks(turn, action, moment, settings);
        let needs = needs(turn, action, &marks);
        self.require(needs)?;

        let (conversation, slot) = self.parts(id);
        let was_open = slot.turn.opened().is_some();
        slot.turn.no_clock = false;
        slot.turn.received_ms = slot.turn.received_ms.max(context.now_ms);
        if let Some(about) = action.about() {
            slot.describe(about, (description_rank(action), at_ms));
        }
        let marked = !marks.is_empty();
        marks.into_iter().for_each(|mark| slot.mark(mark));
        if !matches!(action, Action::Metadata(..)) {
            slot.turn.clock.latest_ms = slot.turn.clock.latest_ms.max(at_ms);
        }

        let stale = conversation.ledger.is_stale(&slot.turn);
        let ignored = match action {
            Action::End(end) => {
                slot.end(end, moment);
                None
            }
            Action::Round(round) => slot.round(round, moment, stale, settings).err(),
            Action::Tool(tool) => slot.tool(tool, settings).err(),
            Action::Metadata(metadata, _) => slot.post(metadata, moment, stale, settings).err(),
            _ => None,
        };

        let opens = !was_open && slot.turn.opened().is_some();
        if marked || opens {
            conversation.ledger.receipts = conversation.ledger.receipts.max(moment.1);
        }
        if opens || matches!(action, Action::Start(..) | Action::End(_) | Action::Open(_) | Action::Resolve(..)) {
            conversation.move_up(at_ms);
        }
        let restores_waits = matches!(action, Action::Recover(Some(waits)) if !waits.is_empty());
        if restores_waits || matches!(action, Action::End(_) | Action::Open(_)) {
            conversation.call_attention(at_ms);
        }
        conversation.ledger.has_bodies |= slot.new_reply.is_some();
        self.settle(id, at_ms, context);
        Ok(ignored)
    }
}

/// The marks that an event leaves on the clock, in time order.
fn marks(turn: &Turn, action: &Action, moment: Moment, settings: &Settings) -> Vec<Mark> {
    let step = match action {
        Action::Start(lease, _) => Some(Step::Start(*lease)),
        Action::Pause(lease) => Some(Step::Pause(*lease)),
        Action::Resume => Some(Step::Resume),
        Action::Recover(waits) => Some(Step::Recover(waits.clone())),
        Action::End(end) => Some(Step::End(Reverse(end.state))),
        Action::Open(wait) => Some(Step::Open(wait.clone())),
        Action::Resolve(kind, id) => Some(Step::Resolve(*kind, id.clone())),
        Action::Renew | Action::Round(_) | Action::Tool(_) => turn.clock.marks_work(moment.0).then_some(Step::Work),
        Action::AgentLease(_) | Action::Metadata(Metadata::Outcome(_), _) => None,
        // Metadata proves nothing about a lease, but it does open a turn that nothing else has.
        Action::Metadata(metadata, about) => {
            let quiet = settings.is_quiet(about.origin.as_deref().unwrap_or(turn.origin()));
            (turn.opened().is_none() && !quiet && is_enabled(metadata, settings)).then_some(Step::Work)
        }
    };
    let started_ms = if let Action::End(end) = action { end.started_ms } else { None };
    let vouch = started_ms.map(|started_ms| Mark(Moment(started_ms, 0), Step::Vouch));
    vouch.into_iter().chain(step.map(|step| Mark(moment, step))).collect()
}

fn needs(turn: &Turn, action: &Action, marks: &[Mark]) -> Needs {
    let mut needs = Vec::new();
    if marks.iter().any(|mark| turn.clock.refolds_for(mark)) {
        needs.push(Need::Marks(turn.id.clone()));
    }
    if action.about().is_some_and(|about| about.cwd.is_some() && about.cwd != turn.cwd) {
        needs.push(Need::AllWrites(turn.id.clone()));
    }
    if let Action::Tool(tool @ Tool { wrote: true, .. }) = action {
        needs.push(Need::Writes(turn.id.clone(), Write::of(tool).name));
    }
    needs
}

fn description_rank(action: &Action) -> u8 {
    match action {
        Action::Start(..) => 0,
        Action::End(_) => 1,
        _ => 2,
    }
}

fn is_enabled(metadata: &Metadata, settings: &Settings) -> bool {
    use crate::domain::event::Provenance::Narration;
    match metadata {
        Metadata::Activity { provenance: Narration, pinned: false, .. } => settings.turn_summary.headlines,
        Metadata::Facts(_) => settings.turn_summary.facts,
        _ => true,
    }
}

fn refuse(reasons: &[(bool, Reason)]) -> Result<(), Reason> {
    reasons.iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, reason)| Err(*reason))
}

impl Slot {
    pub(super) fn mark(&mut self, mark: Mark) {
        let clock = &mut self.turn.clock;
        let earlier = clock.refolds_for(&mark).then(|| self.moved_marks.iter().chain(&self.tail.marks).collect());
        let earlier: Vec<&Mark> = earlier.unwrap_or_default();
        let added = clock.add(mark, &earlier);
        self.tail.marks.extend(added);
    }

    pub(super) fn offer_reply(&mut self, text: Option<&str>, rank: ReplyRank) {
        if let Some(text) = text.filter(|text| self.turn.outcome.offer_reply(text, rank)) {
            self.new_reply = Some(text.into());
        }
    }

    fn become_clockless(&mut self) {
        let turn = Turn { no_clock: true, ..Turn::new(&self.turn.id) };
        *self = Self { wiped: self.before.is_some(), before: self.before.take(), turn, ..Self::default() };
    }

    fn describe(&mut self, about: &About, rank: (u8, i64)) {
        fn set<T: Clone + PartialEq>(field: &mut Option<T>, value: &Option<T>, outranks: bool) -> bool {
            let takes = value.is_some() && (outranks || field.is_none());
            if takes {
                field.clone_from(value);
            }
            takes
        }
        let turn = &mut self.turn;
        let outranks = turn.described.is_none_or(|described| rank < described);
        turn.described = if outranks { Some(rank) } else { turn.described };
        set(&mut turn.origin, &about.origin, outranks);
        set(&mut turn.task_id, &about.task_id, outranks);
        set(&mut turn.ttl_ms, &about.ttl_ms, outranks);
        let line = about.request.as_deref().and_then(|request| text::first_line(request, REQUEST_LINE_CHARS_MAX));
        if set(&mut turn.request_line, &line, outranks) {
            self.new_request = about.request.as_deref().map(|request| text::clip(request, REQUEST_CHARS_MAX).into());
        }
        if about.cwd != turn.cwd && set(&mut turn.cwd, &about.cwd, outranks) {
            let writes = self.writes.values().flatten().chain(&self.tail.writes);
            let distinct: HashSet<_> = writes.map(|write| write.identity(turn.cwd.as_deref())).collect();
            turn.files_changed = distinct.len() as i64;
        }
    }

    fn end(&mut self, end: &End, moment: Moment) {
        let turn = &mut self.turn;
        let counts = turn.clock.run.ended == Some((moment, end.state));
        if counts {
            turn.outcome.short_circuited = end.short_circuited;
            turn.error = end.error.clone().or(turn.error.take());
        }
        if let Some(result) = &end.result {
            turn.outcome.post(result, moment.0);
        }
        // The earliest end is the one that counts, so its answer ranks highest.
        self.offer_reply(end.answer.as_deref(), (true, -moment.0, -moment.1));
    }

    fn is_after_end(&self, moment: Moment) -> bool {
        self.turn.ended().is_some_and(|ended| moment.0 > ended.0 || moment.0 == ended.0 && moment.1 > ended.1)
    }

    fn round(&mut self, round: &Round, moment: Moment, stale: bool, settings: &Settings) -> Result<(), Reason> {
        let summary = &settings.turn_summary;
        refuse(&[
            (self.is_after_end(moment), Reason::TurnEnded),
            (stale, Reason::StaleTurn),
            (settings.is_quiet(self.turn.origin()), Reason::QuietOrigin),
            (round.calls_nothing, Reason::NoToolCalls),
            (!summary.headlines && round.narration.is_some() && round.reason.is_none(), Reason::Disabled),
        ])?;
        let turn = &mut self.turn;
        let skipped = !summary.summarize_scheduled_runs && SCHEDULED_ORIGINS.contains(&turn.origin());
        let long = match settings.has_model_for(JobKind::Headline) {
            _ if skipped => Long::Fail,
            true if turn.state().is_live() && turn.clock.run.left.is_some() => Long::Rewrite,
            false if summary.excerpts => Long::Excerpt,
            _ => Long::Fail,
        };
        let narration = round.narration.as_deref().filter(|_| summary.headlines);
        turn.lines.round(round, narration, moment.0, moment.1 == 0, long);
        Ok(())
    }

    fn tool(&mut self, tool: &Tool, settings: &Settings) -> Result<(), Reason> {
        let turn = &mut self.turn;
        refuse(&[
            (settings.is_quiet(turn.origin()), Reason::QuietOrigin),
            (!settings.turn_summary.facts, Reason::Disabled),
        ])?;
        if !tool.wrote {
            return Ok(());
        }
        for write in &self.tail.writes[std::mem::replace(&mut self.tail_indexed, self.tail.writes.len())..] {
            self.writes.entry(write.name.clone()).or_default().push(write.clone());
        }
        let write = Write::of(tool);
        let known = self.writes.get(&write.name).map_or(&[][..], Vec::as_slice);
        if !known.contains(&write) {
            let identity = write.identity(turn.cwd.as_deref());
            turn.files_changed += i64::from(known.iter().all(|other| other.identity(turn.cwd.as_deref()) != identity));
            turn.write_count += 1;
            self.tail.writes.push(write);
        }
        Ok(())
    }

    fn post(&mut self, metadata: &Metadata, moment: Moment, stale: bool, settings: &Settings) -> Result<(), Reason> {
        refuse(&[
            (matches!(metadata, Metadata::Activity { .. }) && self.is_after_end(moment), Reason::TurnEnded),
            (stale && !matches!(metadata, Metadata::Outcome(_)), Reason::StaleTurn),
            (settings.is_quiet(self.turn.origin()), Reason::QuietOrigin),
            (!is_enabled(metadata, settings), Reason::Disabled),
        ])?;
        let (turn, at_ms) = (&mut self.turn, moment.0);
        match metadata {
            Metadata::Activity { text, provenance, agent, pinned } => {
                let line = Headline { text: text.clone(), provenance: *provenance, agent: agent.clone(), at_ms };
                turn.lines.post(line, *pinned, moment.1 == 0);
            }
            Metadata::Facts(facts) => {
                for (name, value) in facts {
                    let has_room = turn.posted_facts.len() < FACTS_MAX;
                    if turn.posted_facts.get(name).map_or(has_room, |(_, dated_ms)| at_ms >= *dated_ms) {
                        turn.posted_facts.insert(name.clone(), (*value, at_ms));
                    }
                }
            }
            Metadata::Outcome(line) => {
                line.iter().for_each(|line| turn.outcome.post(line, at_ms));
                if turn.clock.run.opened.is_none() {
                    turn.posted = Some(turn.posted.map_or(moment, |posted| posted.min(moment)));
                }
            }
        }
        Ok(())
    }
}
