//! One transaction: load, fold, save, commit.
//!
//! Conversations are independent, so each folds until it lacks a part; then all that they lack is loaded at once.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::admit::admit;
use super::{Caller, Operation, Reply, Request, Worker};
use crate::config::Settings;
use crate::domain::conversation::Conversation;
use crate::domain::event::{Event, EventType, Ignored, Reason};
use crate::domain::fold::{Context, JobChange, Need, Needs, Part, Release, Working};
use crate::domain::listed::Listed;
use crate::domain::secrets::Secrets;
use crate::store::Result;

pub struct Done {
    pub replies: Vec<Reply>,
    pub rows_changed: bool,
    pub jobs_changed: bool,
}

/// One conversation's share of a batch.
struct Lane<'a> {
    working: Working,
    tasks: VecDeque<Task<'a>>,
    applied: Vec<EventType>,
    /// Each with its turn's id.
    ignored: Vec<(EventType, Reason, Option<String>, &'a Caller)>,
}

enum Task<'a> {
    Operation {
        operation: &'a Operation,
        request: usize,
        index: usize,
        caller: &'a Caller,
    },
    /// An event that an adapter made.
    Derived(Box<Event>, &'a Caller),
    Remember(String),
    Finish(i64),
}

pub async fn commit(worker: &mut Worker, batch: &[Request]) -> Result<Done> {
    let now_ms = batch.iter().map(|request| request.caller.received_ms).max().unwrap_or(0);
    let mut ids: Vec<&str> =
        batch.iter().flat_map(|request| &request.operations).map(Operation::conversation_id).collect();
    ids.sort_unstable();
    ids.dedup();
    let mut connection = worker.store.begin().await?;
    let (mut stored, mut turns) = (HashMap::new(), HashMap::new());
    ids.retain(|id| {
        let Some(entry) = worker.cache.take(id) else { return true };
        stored.insert((*id).to_owned(), entry.0);
        turns.extend(entry.1.map(|turn| (*id, Part::Turn(turn.into()))));
        false
    });
    stored.extend(connection.conversations(&ids).await?);

    let mut replies: Vec<Reply> = Vec::new();
    let mut lanes: BTreeMap<&str, Box<Lane>> = BTreeMap::new();
    for ((number, request), refusal) in batch.iter().enumerate().zip(admit(batch, &stored)) {
        for (index, operation) in request.operations.iter().enumerate().filter(|_| refusal.is_none()) {
            let id = operation.conversation_id();
            let lane = lanes.entry(id).or_insert_with(|| Lane::new(id, stored.remove(id), turns.remove(id)).into());
            lane.tasks.push_back(Task::Operation { operation, request: number, index, caller: &request.caller });
        }
        replies.push(refusal.map_or_else(|| Ok(vec![None; request.operations.len()]), Err));
    }
    lanes.values_mut().for_each(|lane| lane.tasks.push_back(Task::Finish(now_ms)));

    let secrets = worker.vault.current();
    loop {
        let mut needs = Vec::new();
        for (id, lane) in &mut lanes {
            if let Err(lacking) = lane.advance(&worker.settings, &secrets, &mut replies) {
                needs.extend(lane.foresee(lacking).into_iter().map(|need| (*id, need)));
            }
        }
        if needs.is_empty() {
            break;
        }
        for (id, part) in connection.parts(&needs).await? {
            lanes.get_mut(id.as_str()).into_iter().zip([part]).for_each(|(lane, part)| lane.working.supply(part));
        }
    }

    let mut workings: Vec<&mut Working> = lanes.values_mut().map(|lane| &mut lane.working).collect();
    let version = connection.save(&mut workings, now_ms).await?;
    worker.store.commit(connection, version).await?;
    lanes.values().for_each(|lane| lane.log());
    if !worker.store.is_shared() {
        lanes.values_mut().for_each(|lane| worker.cache.keep(&mut lane.working));
    }
    Ok(Done { replies, rows_changed: version.is_some(), jobs_changed: lanes.values().any(|lane| lane.leaves_a_job()) })
}

impl<'a> Lane<'a> {
    fn new(id: &str, stored: Option<Conversation>, newest_turn: Option<Part>) -> Self {
        let mut working = Working::new(id, stored);
        newest_turn.into_iter().for_each(|part| working.supply(part));
        Self { working, tasks: VecDeque::new(), applied: Vec::new(), ignored: Vec::new() }
    }

    fn advance(&mut self, settings: &Settings, secrets: &Secrets, replies: &mut [Reply]) -> Result<(), Needs> {
        while let Some(task) = self.tasks.pop_front() {
            if let Err(needs) = self.perform(&task, settings, secrets, replies) {
                self.tasks.push_front(task);
                return Err(needs);
            }
        }
        Ok(())
    }

    /// What it lacks now, and what its remaining events are sure to lack. All count as loaded from here on.
    fn foresee(&mut self, lacking: Needs) -> HashSet<Need> {
        let events = self.tasks.iter().filter_map(|task| match task {
            Task::Operation { operation: Operation::Event(event), .. } => Some(event),
            Task::Derived(event, _) => Some(&**event),
            _ => None,
        });
        let foreseen = events.flat_map(|event| self.working.foresee(event));
        let needs: HashSet<Need> = lacking.into_iter().chain(foreseen).collect();
        needs.iter().for_each(|need| self.working.loaded(need.clone()));
        needs
    }

    fn perform(
        &mut self,
        task: &Task<'a>,
        settings: &Settings,
        secrets: &Secrets,
        replies: &mut [Reply],
    ) -> Result<(), Needs> {
        match *task {
            Task::Operation { operation, request, index, caller } => {
                let ignored = self.operate(operation, caller, settings, secrets)?;
                replies[request].iter_mut().for_each(|results| results[index] = ignored);
            }
            Task::Derived(ref event, caller) => drop(self.apply(event, caller, settings)?),
            Task::Remember(ref state) => self.working.now.iter_mut().for_each(|now| now.host = Some(state.clone())),
            Task::Finish(now_ms) => self.working.finish(Context { settings, now_ms })?,
        }
        Ok(())
    }

    fn operate(
        &mut self,
        operation: &Operation,
        caller: &'a Caller,
        settings: &Settings,
        secrets: &Secrets,
    ) -> Result<Ignored, Needs> {
        let (working, context) = (&mut self.working, Context { settings, now_ms: caller.received_ms });
        match operation {
            Operation::Event(event) => return self.apply(event, caller, settings),
            Operation::Delete(_) => return Ok((!working.delete(context)).then_some(Reason::Deleted)),
            Operation::Report(report) => return Ok((!working.report(report, context)?).then_some(Reason::StaleTurn)),
            Operation::Sweep { discard, .. } => working.sweep(*discard, context)?,
            Operation::Retire(_) => working.retire(context),
            Operation::Retry(job) => working.retry(job, context)?,
            Operation::Host(delivery) => {
                let (state, events) = delivery.translate(working.now.as_ref(), secrets, context.now_ms);
                self.tasks.push_front(Task::Remember(state));
                events.into_iter().rev().for_each(|event| self.tasks.push_front(Task::Derived(event.into(), caller)));
            }
        }
        Ok(None)
    }

    fn apply(&mut self, event: &Event, caller: &'a Caller, settings: &Settings) -> Result<Ignored, Needs> {
        let ignored = self.working.apply(event, Context { settings, now_ms: caller.received_ms })?;
        match ignored {
            Some(reason) => self.ignored.push((event.kind(), reason, event.turn_id().map(String::from), caller)),
            None => self.applied.push(event.kind()),
        }
        Ok(ignored)
    }

    fn leaves_a_job(&self) -> bool {
        let changes = &self.working.changes;
        changes.jobs.values().any(|change| matches!(change, JobChange::Queue(_)))
            || changes.releases.iter().any(|(.., release)| *release == Release::Again)
    }

    /// Only after the commit, so that the log never tells of something that was rolled back.
    fn log(&self) {
        let Working { id: conversation_id, changes, .. } = &self.working;
        let count = |kind: EventType, result: &'static str| {
            metrics::counter!("turnline_events_total", "type" => kind.as_str(), "result" => result).increment(1);
        };
        self.applied.iter().for_each(|kind| count(*kind, "applied"));
        for (kind, reason, turn_id, caller) in &self.ignored {
            let (event, reason, request_id) = (kind.as_str(), reason.as_str(), caller.request_id.as_deref());
            count(*kind, reason);
            tracing::info!(request_id, conversation_id, turn_id, event, reason, "event ignored");
        }
        for (turn_id, cause) in &changes.lost {
            metrics::counter!("turnline_leases_lost_total", "cause" => *cause).increment(1);
            tracing::warn!(conversation_id, turn_id, cause, "lease lost");
        }
        for (job_id, change) in &changes.jobs {
            match change {
                JobChange::Queue(job) => {
                    tracing::info!(job_id, kind = job.kind.as_str(), conversation_id, "job queued")
                }
                JobChange::Drop if changes.releases.is_empty() => {
                    tracing::info!(job_id, conversation_id, "job called off")
                }
                JobChange::Drop => {}
            }
        }
        for (summary_id, _) in changes.summaries.iter().filter(|(_, change)| change.opens()) {
            tracing::info!(conversation_id, summary_id, "session ended");
        }
    }
}
