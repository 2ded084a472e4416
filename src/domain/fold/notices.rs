//! What webhooks are told. Each notice becomes a job in the commit of its cause, so none is lost to a crash.

use super::workspace::{Context, Workspace};
use crate::base::id::{SummaryId, TurnId};
use crate::domain::attention::Attention;
use crate::domain::document::FORMAT;
use crate::domain::job::{Job, JobKind};
use crate::domain::notice::Notice;
use crate::domain::policy::{NoticeKind, WebhookRule};
use crate::domain::turn::Turn;

/// What a notice is about, besides the row.
#[derive(Clone)]
enum Cause {
    Opened,
    Cleared(Option<Attention>),
    TurnEnded(TurnId),
    OutcomePublished(TurnId),
    SummaryReady(SummaryId),
}

impl Cause {
    fn kind(&self) -> NoticeKind {
        match self {
            Self::Opened => NoticeKind::AttentionOpened,
            Self::Cleared(_) => NoticeKind::AttentionCleared,
            Self::TurnEnded(_) => NoticeKind::TurnEnded,
            Self::OutcomePublished(_) => NoticeKind::OutcomePublished,
            Self::SummaryReady(_) => NoticeKind::SummaryReady,
        }
    }
}

impl Workspace {
    /// Call it once the row is final.
    pub(super) fn notify(&mut self, context: Context) {
        let rules = &context.policy.webhooks;
        let alerts = &mut self.conversation().ledger.alerts;
        let is_configured = |name: &String| rules.iter().any(|rule| rule.name == *name);
        alerts.delayed.retain(is_configured);
        alerts.told.retain(is_configured);
        if rules.is_empty() {
            return;
        }
        let owner = self.conversation().row.owner.clone();
        for cause in self.causes() {
            for rule in rules.iter().filter(|rule| rule.follows(&owner)) {
                self.tell(rule, cause.clone(), context);
            }
        }
        self.note_attention_change(context);
        self.tell_of_lasting_attention(context);
    }

    fn causes(&self) -> Vec<Cause> {
        let end_of = |turn: &Turn| turn.state().has_ended().then(|| (turn.clock.attempt(), turn.state()));
        let mut turns = Vec::new();
        for draft in self.turns.values().filter(|draft| !draft.turn.is_imported) {
            turns.push(draft);
        }
        turns.sort_by_key(|draft| draft.turn.place());
        let mut causes = Vec::new();
        for draft in turns {
            let before = draft.before.as_deref();
            let turn = &draft.turn;
            if end_of(turn).is_some() && end_of(turn) != before.and_then(end_of) {
                causes.push(Cause::TurnEnded(turn.id.clone()));
            }
            let line = turn.outcome.line.as_ref();
            if line.is_some() && line != before.and_then(|before| before.outcome.line.as_ref()) {
                causes.push(Cause::OutcomePublished(turn.id.clone()));
            }
        }
        causes.extend(self.ready_summaries.iter().cloned().map(Cause::SummaryReady));
        causes
    }

    fn note_attention_change(&mut self, context: Context) {
        let before = self.kept().and_then(|before| before.row.attention.clone());
        let attention = self.conversation().row.attention.clone();
        let is_the_same = match (&before, &attention) {
            (Some(before), Some(attention)) => before.has_same_cause(attention),
            (None, None) => true,
            _ => false,
        };
        if is_the_same {
            return;
        }
        let is_news = attention.as_ref().is_some_and(|attention| !self.is_from_an_upgrade(attention));
        let owner = self.conversation().row.owner.clone();
        let alerts = &mut self.conversation().ledger.alerts;
        alerts.opened_at = context.now;
        alerts.delayed.clear();
        for rule in &context.policy.webhooks {
            let cares = rule.follows(&owner) && attention.as_ref().is_some_and(|it| rule.cares_about(it.reason));
            let alerts = &mut self.conversation().ledger.alerts;
            if cares {
                if is_news && rule.events.contains(&NoticeKind::AttentionOpened) {
                    alerts.delayed.push(rule.name.clone());
                }
            } else if let Some(index) = alerts.told.iter().position(|name| *name == rule.name) {
                alerts.told.remove(index);
                self.tell(rule, Cause::Cleared(before.clone()), context);
            }
        }
    }

    /// Whether this batch only found the attention in a turn of an earlier format, and did not cause it.
    fn is_from_an_upgrade(&self, attention: &Attention) -> bool {
        let was_outdated = self.kept().is_some_and(|before| before.ledger.format < FORMAT);
        let Some(draft) = self.turns.get(&attention.turn_id) else { return was_outdated };
        draft.before.as_ref().is_some_and(|before| before.format < FORMAT && before.state() == draft.turn.state())
    }

    fn tell_of_lasting_attention(&mut self, context: Context) {
        for rule in &context.policy.webhooks {
            let ledger = &mut self.conversation().ledger;
            let Some(index) = ledger.alerts.delayed.iter().position(|name| *name == rule.name) else { continue };
            let due_at = ledger.alerts.opened_at.plus_ms(rule.delay_ms);
            if due_at > context.now {
                ledger.sweep_by(due_at);
                continue;
            }
            let name = ledger.alerts.delayed.remove(index);
            if !ledger.alerts.told.contains(&name) {
                ledger.alerts.told.push(name);
            }
            self.tell(rule, Cause::Opened, context);
        }
    }

    fn tell(&mut self, rule: &WebhookRule, cause: Cause, context: Context) {
        let kind = cause.kind();
        if !rule.events.contains(&kind) {
            return;
        }
        let conversation = self.conversation();
        let row = conversation.row.clone();
        let mut notice = Notice { kind, at: context.now, row, turn_id: None, summary_id: None, cleared: None };
        match cause {
            Cause::Opened => {}
            Cause::Cleared(attention) => notice.cleared = attention,
            Cause::TurnEnded(turn_id) | Cause::OutcomePublished(turn_id) => notice.turn_id = Some(turn_id),
            Cause::SummaryReady(summary_id) => notice.summary_id = Some(summary_id),
        }
        let ledger = &mut conversation.ledger;
        ledger.alerts.notice_count += 1;
        let sequence = ledger.alerts.notice_count;
        // The time of creation tells it from a notice of an earlier conversation of the same id.
        let subject = format!("{}-{sequence}", ledger.created_at.unix_ms());
        let payload = serde_json::to_string(&notice).expect("a notice has only string keys");
        let job = Job::new(JobKind::WEBHOOK, &self.id, &subject);
        self.queue(Job { payload: Some(payload.into()), lane: rule.name.clone(), sequence, ..job });
    }
}
