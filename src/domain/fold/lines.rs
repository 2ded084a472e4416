//! What an event adds to a turn besides its clock: its description, headlines, facts, reply and error.

use super::draft::{Placed, TurnDraft};
use super::needs::TextKind;
use super::workspace::Context;
use crate::base::digest::digest;
use crate::base::redacted::Redacted;
use crate::domain::conversation::Conversation;
use crate::domain::conversation::ledger::TitleOrigin;
use crate::domain::event::{About, Action, End, FACTS_MAX, Metadata, Provenance, Round, Tool, WaitKind};
use crate::domain::policy::LinePolicy;
use crate::domain::turn::files::Write;
use crate::domain::turn::headline::{Headline, Narration, RoundLines};
use crate::domain::turn::marks::{Attempt, Moment};
use crate::domain::turn::outcome::ReplyRank;
use crate::domain::turn::run::Ended;
use crate::domain::turn::{Asked, Described, PostedFact};
use crate::domain::verdict::{Reason, Verdict};
use crate::domain::words::headline::{self, Narrated};
use crate::domain::words::request;

/// A page of turns carries each request, so a longer one keeps its start and its end. Messages are kept whole.
const REQUEST_CHARS_MAX: usize = 100_000;

impl TurnDraft {
    /// A start outranks an end, which outranks metadata; then the earlier event wins. The others only fill gaps.
    pub(super) fn describe(
        &mut self,
        about: &About,
        placed: Placed,
        conversation: &mut Conversation,
        context: Context,
    ) {
        let rank = match placed.action {
            Action::Start { .. } => 0,
            Action::End(_) => 1,
            _ => 2,
        };
        let described = Described { rank, at: placed.moment.at };
        let turn = &mut self.turn;
        let outranks = turn.described.is_none_or(|earlier| described < earlier);
        if outranks {
            turn.described = Some(described);
        }
        take(&mut turn.origin, &about.origin, outranks);
        take(&mut turn.task_id, &about.task_id, outranks);
        // The TTL is about the worker that holds the lease now.
        let is_current = placed.attempt >= turn.clock.attempt();
        take(&mut turn.ttl_ms, &about.ttl_ms, is_current && (outranks || placed.attempt > Attempt::FIRST));
        if about.cwd != turn.cwd && take(&mut turn.cwd, &about.cwd, outranks) {
            self.recount_writes();
        }
        if let Some(text) = about.request.as_ref().filter(|text| !text.trim().is_empty())
            && (outranks || self.turn.request_line.is_none())
        {
            self.take_request(text, placed.moment, conversation, context);
            self.set_text(TextKind::Request, Some(text.clip(REQUEST_CHARS_MAX)));
            if let Some(reply) = self.text(TextKind::Reply).cloned() {
                self.turn.outcome.choose_again(&reply, self.turn.request_line.as_deref(), context.secrets);
            }
        }
    }

    /// Takes the request's first line. The earliest request that is more than a greeting also names the row.
    pub(super) fn take_request(
        &mut self,
        text: &str,
        moment: Moment,
        conversation: &mut Conversation,
        context: Context,
    ) {
        self.turn.request_line = request::line(text, context.secrets);
        let Conversation { row, ledger, .. } = conversation;
        ledger.has_requests = true;
        let origin = TitleOrigin { moment, turn_id: self.turn.id.clone() };
        if ledger.titled_by.as_ref().is_none_or(|earlier| origin < *earlier)
            && let Some(title) = request::title(text, context.secrets)
        {
            row.request_title = Some(title);
            ledger.titled_by = Some(origin);
        }
    }

    pub(super) fn take_content(&mut self, placed: Placed, is_stale: bool, context: Context) -> Verdict {
        let Placed { action, moment, attempt } = placed;
        // What an earlier attempt did to files still stands, but what it said does not.
        let is_lasting = matches!(action, Action::Tool(_) | Action::Metadata { metadata: Metadata::Facts(_), .. });
        if attempt < self.turn.clock.attempt() && !is_lasting {
            return Verdict::Applied;
        }
        match action {
            Action::Round(round) => return self.take_round(round, moment, is_stale, context),
            Action::Tool(tool) => return self.take_tool(tool, &context.policy.lines),
            Action::Metadata { metadata, .. } => return self.take_metadata(metadata, moment, is_stale, context),
            Action::End(end) => self.take_end(end, moment, context),
            Action::Ask(text) => self.turn.asked = Some(Asked { text: text.clone(), at: moment.at }),
            Action::Resolve { kind: WaitKind::Question, .. } => {
                self.turn.asked.take_if(|asked| asked.at <= moment.at);
            }
            _ => {}
        }
        Verdict::Applied
    }

    fn take_end(&mut self, end: &End, moment: Moment, context: Context) {
        let turn = &mut self.turn;
        if let Some(result) = &end.result {
            turn.outcome.post(result, moment.at);
        }
        let is_the_end_that_counts = turn.clock.run.ended == Some(Ended { moment, ending: end.state });
        if is_the_end_that_counts {
            turn.outcome.short_circuited = end.short_circuited;
            turn.was_stopped = end.needs_attention;
            take(&mut turn.error, &end.error, true);
            take(&mut turn.exit_code, &end.exit_code, true);
            if end.output_tail.is_some() {
                turn.has_output = true;
                self.set_text(TextKind::Output, end.output_tail.clone());
            }
        }
        if let Some(answer) = &end.answer {
            self.offer_reply(answer, ReplyRank::FromEnd(std::cmp::Reverse(moment)), context.secrets);
        }
    }

    fn take_round(&mut self, round: &Round, moment: Moment, is_stale: bool, context: Context) -> Verdict {
        let policy = &context.policy.lines;
        if self.is_after_end(moment) {
            return Verdict::Ignored(Reason::TurnEnded);
        }
        if is_stale {
            return Verdict::Ignored(Reason::StaleTurn);
        }
        if policy.is_quiet(self.turn.origin()) {
            return Verdict::Ignored(Reason::QuietOrigin);
        }
        if round.tool_calls.as_ref().is_some_and(Vec::is_empty) {
            return Verdict::Ignored(Reason::NoToolCalls);
        }
        if !policy.headlines && round.narration.is_some() && round.reason.is_none() {
            return Verdict::Ignored(Reason::Disabled);
        }

        let mut narration = Narration::None;
        let mut call = None;
        if policy.headlines {
            let narrated = match &round.narration {
                Some(text) => headline::from_narration(text, policy.wording, context.secrets),
                None => Narrated::Nothing,
            };
            if let Some(calls) = &round.tool_calls
                && !matches!(narrated, Narrated::Fits(_))
            {
                call = headline::from_tool_calls(calls, policy.locale, context.secrets);
            }
            if let Some(text) = &round.narration {
                narration = self.narration(text, narrated, call.is_some(), policy);
            }
            if matches!(narration, Narration::Line(_)) {
                call = None;
            }
        }
        let reason = round.reason.as_ref().and_then(|reason| headline::from_reason(reason, context.secrets));
        let texts = [&round.narration, &round.reason, &round.agent, &call];
        let fingerprint = digest(&texts.map(|text| text.as_deref().unwrap_or_default()));
        self.turn.lines.round(RoundLines { narration, reason, call, agent: round.agent.clone(), fingerprint }, moment);
        Verdict::Applied
    }

    fn narration(&self, text: &Redacted, narrated: Narrated, has_tool_line: bool, policy: &LinePolicy) -> Narration {
        let turn = &self.turn;
        let excerpt = match narrated {
            Narrated::Nothing => return Narration::None,
            Narrated::Fits(line) => return Narration::Line(line),
            Narrated::Long { excerpt, names_work } => excerpt.filter(|_| names_work || !has_tool_line),
        };
        if !policy.generates_for(turn.origin()) {
            return Narration::Unusable;
        }
        if policy.has_model && !turn.is_imported {
            let is_at_work = turn.state().is_live() && turn.clock.run.dequeued.is_some();
            return if is_at_work { Narration::ToRewrite(text.clone()) } else { Narration::Unusable };
        }
        match excerpt {
            Some(line) if policy.excerpts => Narration::Line(line),
            _ => Narration::Unusable,
        }
    }

    fn take_tool(&mut self, tool: &Tool, policy: &LinePolicy) -> Verdict {
        if policy.is_quiet(self.turn.origin()) {
            return Verdict::Ignored(Reason::QuietOrigin);
        }
        if !policy.facts {
            return Verdict::Ignored(Reason::Disabled);
        }
        if tool.wrote {
            self.add_write(Write::of(tool, self.turn.cwd.as_deref()));
        }
        Verdict::Applied
    }

    fn take_metadata(&mut self, metadata: &Metadata, moment: Moment, is_stale: bool, context: Context) -> Verdict {
        let policy = &context.policy.lines;
        if matches!(metadata, Metadata::Activity { .. }) && self.is_after_end(moment) {
            return Verdict::Ignored(Reason::TurnEnded);
        }
        if is_stale && !matches!(metadata, Metadata::Outcome(_)) {
            return Verdict::Ignored(Reason::StaleTurn);
        }
        if policy.is_quiet(self.turn.origin()) {
            return Verdict::Ignored(Reason::QuietOrigin);
        }
        if !is_enabled(metadata, policy) {
            return Verdict::Ignored(Reason::Disabled);
        }
        let turn = &mut self.turn;
        let at = moment.at;
        match metadata {
            Metadata::Activity { text, provenance, agent, pinned } => {
                let line = Headline::new(text.clone(), *provenance, agent.clone(), at);
                if *pinned {
                    turn.lines.pin(line, moment);
                } else {
                    turn.lines.post(line, moment);
                }
            }
            Metadata::Facts(facts) => {
                for (name, value) in facts {
                    let has_room = turn.posted_facts.len() < FACTS_MAX;
                    if turn.posted_facts.get(name).map_or(has_room, |earlier| at >= earlier.at) {
                        turn.posted_facts.insert(name.clone(), PostedFact { value: *value, at });
                    }
                }
            }
            Metadata::Outcome(line) => {
                if let Some(line) = line {
                    turn.outcome.post(line, at);
                }
                if turn.clock.run.opened.is_none() {
                    turn.posted = Some(turn.posted.map_or(moment, |posted| posted.min(moment)));
                }
            }
        }
        Verdict::Applied
    }

    fn is_after_end(&self, moment: Moment) -> bool {
        self.turn.ended().is_some_and(|ended| moment > ended)
    }
}

pub(super) fn is_enabled(metadata: &Metadata, policy: &LinePolicy) -> bool {
    match metadata {
        Metadata::Activity { provenance: Provenance::Narration, pinned: false, .. } => policy.headlines,
        Metadata::Facts(_) => policy.facts,
        _ => true,
    }
}

/// Sets a field to a value that is given, if the field is empty or may be replaced. Returns whether it did.
fn take<T: Clone>(field: &mut Option<T>, value: &Option<T>, replaces: bool) -> bool {
    let takes = value.is_some() && (replaces || field.is_none());
    if takes {
        field.clone_from(value);
    }
    takes
}
