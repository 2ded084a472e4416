//! One conversation in memory, loaded and stored as the database would.

use std::collections::{BTreeMap, BTreeSet};

use super::events::second;
use crate::base::id::{JobId, SummaryId, TaskId, TurnId};
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::time::Instant;
use crate::domain::conversation::{Conversation, Row};
use crate::domain::event::Event;
use crate::domain::fold::{Context, Effects, Found, Input, Need, Stop, TextKind, TurnChange, Workspace};
use crate::domain::job::{Fate, Job, JobChange, JobKind};
use crate::domain::owner::Reach;
use crate::domain::policy::Policy;
use crate::domain::session::summary::{Summary, SummaryChange};
use crate::domain::totals::report::ReportKey;
use crate::domain::totals::{Account, RUNNING, Totals, WAITING};
use crate::domain::turn::Turn;
use crate::domain::turn::files::Write;
use crate::domain::turn::marks::Mark;
use crate::domain::verdict::{Refusal, Verdict};
use crate::domain::words::locale::Locale;

#[derive(Default)]
pub struct KeptTurn {
    pub turn: Turn,
    marks: Vec<Mark>,
    writes: Vec<Write>,
    pub texts: BTreeMap<TextKind, Redacted>,
    pub trail: Vec<String>,
}

pub struct World {
    pub policy: Policy,
    pub reach: Reach,
    pub now: Instant,
    pub page_turns: usize,
    pub conversation: Option<Conversation>,
    pub turns: BTreeMap<TurnId, KeptTurn>,
    pub summaries: BTreeMap<SummaryId, Summary>,
    pub jobs: BTreeMap<JobId, Job>,
    pub accounts: BTreeMap<(Account, TaskId), Totals>,
    pub reports: BTreeMap<ReportKey, Totals>,
    event_ids: BTreeSet<String>,
    deleted_at: Option<Instant>,
    version: i64,
}

impl World {
    /// Its clock is ahead of the tests' dates, as it is for events that a host has dated.
    pub fn new() -> Self {
        Self {
            policy: Policy::for_tests(),
            reach: Reach::All,
            now: second(10_000),
            page_turns: 100,
            conversation: None,
            turns: BTreeMap::new(),
            summaries: BTreeMap::new(),
            jobs: BTreeMap::new(),
            accounts: BTreeMap::new(),
            reports: BTreeMap::new(),
            event_ids: BTreeSet::new(),
            deleted_at: None,
            version: 0,
        }
    }

    pub fn after(events: impl IntoIterator<Item = Event>) -> Self {
        let mut world = Self::new();
        world.send(events);
        world
    }

    /// Sends each event in a batch of its own, and returns the verdict on the last.
    pub fn send(&mut self, events: impl IntoIterator<Item = Event>) -> Verdict {
        let mut verdict = Verdict::Applied;
        for event in events {
            verdict = self.input(Input::Event(Box::new(through_json(&event))));
        }
        verdict
    }

    pub fn send_together(&mut self, events: impl IntoIterator<Item = Event>) -> Result<Vec<Verdict>, Refusal> {
        self.batch(&events.into_iter().map(|event| Input::Event(Box::new(event))).collect::<Vec<_>>())
    }

    pub fn input(&mut self, input: Input) -> Verdict {
        self.batch(&[input]).unwrap()[0]
    }

    /// Lets time pass, and sweeps if the conversation's timer says so.
    pub fn wait_seconds(&mut self, seconds: i64) {
        self.now = self.now.plus_ms(seconds * 1000);
        if self.conversation.as_ref().and_then(|it| it.ledger.due_at).is_some_and(|due_at| due_at <= self.now) {
            self.input(Input::Sweep { up_since: Instant::default() });
        }
    }

    /// Returns how many batches that took.
    pub fn finish_chores(&mut self) -> usize {
        let mut count = 0;
        while self.conversation.as_ref().is_some_and(|conversation| !conversation.ledger.chores.is_empty()) {
            self.input(Input::Continue);
            count += 1;
        }
        count
    }

    pub fn batch(&mut self, inputs: &[Input]) -> Result<Vec<Verdict>, Refusal> {
        let secrets = Secrets::new(&[], true).unwrap();
        let Self { policy, reach, now, page_turns, .. } = &*self;
        let context = Context { policy, secrets: &secrets, reach, now: *now, page_turns: *page_turns };
        let mut workspace = Workspace::new(&"c".into(), self.conversation.clone().map(Box::new));
        let mut verdicts = Vec::new();
        for input in inputs {
            verdicts.push(self.until_done(&mut workspace, |workspace| workspace.apply(input, context))?);
        }
        self.until_done(&mut workspace, |workspace| workspace.prepare_to_finish(context))?;
        let effects = workspace.finish(context);
        self.store(effects);
        Ok(verdicts)
    }

    pub fn row(&self) -> &Row {
        &self.conversation.as_ref().unwrap().row
    }

    pub fn turn(&self, turn_id: &str) -> &Turn {
        &self.turns[turn_id].turn
    }

    pub fn subtitle(&self) -> String {
        self.row().subtitle(Locale::english()).unwrap().into_owned()
    }

    /// The row's running and waiting time.
    pub fn seconds(&self) -> [f64; 2] {
        [RUNNING, WAITING].map(|meter| self.row().totals.read_ms(meter, self.now) as f64 / 1000.0)
    }

    pub fn jobs_of(&self, kind: JobKind) -> Vec<Job> {
        let mut jobs: Vec<Job> = self.jobs.values().filter(|job| job.kind == kind).cloned().collect();
        jobs.sort_by_key(|job| job.sequence);
        jobs
    }

    fn until_done<T>(
        &self,
        workspace: &mut Workspace,
        mut step: impl FnMut(&mut Workspace) -> Result<T, Stop>,
    ) -> Result<T, Refusal> {
        loop {
            let needs = match step(workspace) {
                Ok(result) => return Ok(result),
                Err(Stop::Refused(refusal)) => return Err(refusal),
                Err(Stop::Lacks(needs)) => needs,
            };
            for need in needs {
                if workspace.note_loaded(need.clone()) {
                    for found in self.find(need) {
                        workspace.supply(found);
                    }
                }
            }
        }
    }

    fn find(&self, need: Need) -> Vec<Found> {
        let blank = KeptTurn::default();
        let kept = |turn_id: &TurnId| self.turns.get(turn_id).unwrap_or(&blank);
        let mut turns: Vec<Turn> = self.turns.values().map(|kept| kept.turn.clone()).collect();
        match &need {
            Need::Turn(id) => turns.into_iter().filter(|turn| turn.id == *id).map(Box::new).map(Found::Turn).collect(),
            Need::Marks(id) => kept(id).marks.iter().map(|mark| Found::Mark(id.clone(), mark.clone())).collect(),
            Need::Writes { turn_id: id, .. } | Need::AllWrites(id) => {
                let is_asked_for = |write: &&Write| !matches!(&need, Need::Writes { key, .. } if *key != write.key);
                kept(id)
                    .writes
                    .iter()
                    .filter(is_asked_for)
                    .map(|write| Found::Write(id.clone(), write.clone()))
                    .collect()
            }
            Need::Text(id, kind) => {
                Vec::from_iter(kept(id).texts.get(kind).map(|text| Found::Text(id.clone(), *kind, text.clone())))
            }
            Need::EventId(id) => Vec::from_iter(self.event_ids.get(id.as_str()).map(|_| Found::EventId(id.clone()))),
            Need::Summary(_) | Need::NewestSummaries { .. } => {
                self.summaries.values().cloned().map(Box::new).map(Found::Summary).collect()
            }
            Need::NewestTurns { limit } => {
                turns.sort_by_key(Turn::place);
                turns.into_iter().rev().take(*limit).map(Box::new).map(Found::Turn).collect()
            }
            Need::TurnsAfter { after, limit } => {
                let page = turns.into_iter().filter(|turn| turn.id > *after).take(*limit).collect();
                vec![Found::Page(need, page)]
            }
            Need::Unsummarised { after, limit } => {
                turns.sort_by_key(Turn::place);
                turns.retain(|turn| turn.summary_id.is_none() && turn.place() > *after);
                turns.truncate(*limit);
                vec![Found::Page(need, turns)]
            }
            Need::Deletion => Vec::from_iter(self.deleted_at.map(Found::Deletion)),
            Need::Message(_) | Need::ManyRecords(_) | Need::BodiesAfter { .. } => Vec::new(),
        }
    }

    fn store(&mut self, effects: Effects) {
        if effects.purges {
            self.turns.clear();
            self.summaries.clear();
            self.jobs.clear();
            self.event_ids.clear();
            self.accounts.retain(|(account, _), _| !matches!(account, Account::Conversation(_)));
            self.deleted_at = effects.departure.and_then(|departure| departure.deleted_at);
        }
        self.turns.retain(|turn_id, _| !effects.removed_turns.contains(turn_id));
        let is_stored = |change: &TurnChange| change.has_change() || change.before.is_some();
        for change in effects.turns.into_iter().filter(is_stored) {
            let kept = self.turns.entry(change.after.id.clone()).or_default();
            let additions = change.additions;
            if additions.replaces_all {
                *kept = KeptTurn::default();
            } else if additions.replaces_writes {
                kept.writes.clear();
            }
            kept.turn = through_json(&*change.after);
            kept.marks.extend(additions.marks);
            kept.writes.extend(additions.writes);
            kept.trail.extend(additions.trail.into_iter().map(|line| line.text.into_string()));
            for (kind, text) in additions.texts {
                kept.texts.remove(&kind);
                kept.texts.extend(text.map(|text| (kind, text)));
            }
            assert_eq!(kept.marks.len() as i64, kept.turn.clock.mark_count);
            assert_eq!(kept.writes.len() as i64, kept.turn.write_count);
        }
        self.event_ids.extend(effects.event_ids.iter().map(ToString::to_string));
        for release in effects.releases.iter().filter(|release| release.fate == Fate::Done) {
            self.jobs.remove(&release.job_id);
        }
        for (job_id, change) in effects.jobs {
            match change {
                JobChange::Queue(job) => self.jobs.insert(job_id, job),
                JobChange::Drop => self.jobs.remove(&job_id),
            };
        }
        for (id, change) in effects.summaries {
            match change {
                SummaryChange::Open(summary) | SummaryChange::Save(summary) => self.summaries.insert(id, summary),
                SummaryChange::Delete(_) => self.summaries.remove(&id),
            };
        }
        for change in effects.accounts {
            *self.accounts.entry((change.account, change.task_id)).or_default() += &change.amounts;
        }
        for change in effects.reports {
            *self.reports.entry(change.key).or_default() += &change.amounts;
        }
        self.accounts.retain(|_, totals| !totals.is_empty());
        self.reports.retain(|_, totals| !totals.is_empty());

        self.version += 1;
        self.conversation = effects.after.map(|mut conversation| {
            conversation.row.number(self.version);
            Conversation {
                row: through_json(&conversation.row),
                ledger: through_json(&conversation.ledger),
                ..*conversation
            }
        });
    }
}

/// Every test also shows that what it stores reads back the same.
fn through_json<T: serde::Serialize + serde::de::DeserializeOwned + PartialEq + std::fmt::Debug>(document: &T) -> T {
    let read: T = serde_json::from_str(&serde_json::to_string(document).unwrap()).unwrap();
    assert_eq!(read, *document);
    read
}
