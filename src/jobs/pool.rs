//! Claims jobs for the kinds that share a model or a receiver, never more at once than its concurrency.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::task::{self, JoinError, JoinSet};
use tracing::Instrument;

use super::availability::Permit;
use super::role::Role;
use super::services::Services;
use super::worker::Worker;
use crate::base::id::JobId;
use crate::base::time::Instant;
use crate::store;
use crate::store::tables::jobs::{Claimed, End, Resumable};

/// How soon jobs from other replicas, and a database that came back, are noticed.
const POLL: Duration = Duration::from_secs(1);
/// After a search for jobs, the next waits this many times as long as it took, unless a slot comes free. Deliveries
/// that wait behind a failing one make a search slow, and every commit would otherwise start another.
const SEARCH_REST_FACTOR: u32 = 4;
/// Time beyond an attempt's timeout to store its result, before another replica may take the job over.
const TAKEOVER_SLACK_MS: i64 = 5000;
/// A queue whose oldest job has waited this long is a backlog. It is then served from both ends in turn, so that
/// what happens now does not wait for all of the past.
const BACKLOG_MS: i64 = 5000;
/// A failed job that is older than this runs again only if someone asks.
const RESUME_AGE_MS_MAX: i64 = 7 * 86_400_000;

pub struct Pool {
    services: Services,
    name: String,
    concurrency: usize,
    /// Set if the jobs call a model, and so can be resumed after an outage.
    role: Option<Arc<Role>>,
    queues: Vec<Queue>,
    attempts: JoinSet<()>,
    /// The queue of each attempt under way.
    running: HashMap<task::Id, usize>,
    slots_given: u64,
}

struct Queue {
    worker: Arc<dyn Worker>,
    /// How many of its jobs are running.
    slots: usize,
    /// The pool's `slots_given` when this queue last got one.
    served_at: u64,
    next_end: End,
}

impl Pool {
    pub fn new(services: &Services, name: String, concurrency: usize, role: Option<Arc<Role>>) -> Self {
        Self {
            services: services.clone(),
            name,
            concurrency,
            role,
            queues: Vec::new(),
            attempts: JoinSet::new(),
            running: HashMap::new(),
            slots_given: 0,
        }
    }

    pub fn add(&mut self, worker: impl Worker + 'static) {
        self.queues.push(Queue { worker: Arc::new(worker), slots: 0, served_at: 0, next_end: End::Newest });
    }

    pub async fn run(mut self) {
        let heartbeat = self.services.heartbeats.register(&self.name);
        let mut queued = self.services.writer.jobs_changed.clone();
        let mut was_failing = false;
        loop {
            queued.mark_unchanged();
            while let Some(ended) = self.attempts.try_join_next_with_id() {
                self.free_slot(ended);
            }
            let began = tokio::time::Instant::now();
            let filled = self.fill().await;
            let rest = (began.elapsed() * SEARCH_REST_FACTOR).min(POLL);
            match &filled {
                Ok(_) => heartbeat.beat(),
                Err(error) if !was_failing => tracing::warn!(pool = self.name, %error, "cannot claim jobs; trying on"),
                Err(_) => {}
            }
            was_failing = filled.is_err();
            let has_room = self.free_slots() > 0 && !was_failing;
            let news = async {
                tokio::time::sleep(rest).await;
                queued.changed().await
            };
            tokio::select! {
                Ok(()) = news, if has_room => {}
                Some(ended) = self.attempts.join_next_with_id() => self.free_slot(ended),
                () = tokio::time::sleep(filled.unwrap_or(POLL)) => {}
            }
        }
    }

    fn free_slots(&self) -> usize {
        self.concurrency - self.running.len()
    }

    fn free_slot(&mut self, ended: Result<(task::Id, ()), JoinError>) {
        let id = ended.map_or_else(|panic| panic.id(), |(id, ())| id);
        if let Some(index) = self.running.remove(&id) {
            self.queues[index].slots -= 1;
        }
    }

    /// Starts as many jobs as there are free slots. Returns how long until the next is due.
    async fn fill(&mut self) -> store::Result<Duration> {
        if self.free_slots() == 0 {
            return Ok(POLL);
        }
        let now = self.services.clock.now();
        let mut wake_at = now.plus_ms(POLL.as_millis() as i64);
        let mut due = Vec::new();
        for index in 0..self.queues.len() {
            due.push(self.due_jobs(index, now, &mut wake_at).await?);
        }
        let counts: Vec<usize> = due.iter().map(Vec::len).collect();
        for (index, share) in self.share_slots(&counts).into_iter().enumerate() {
            if share > 0 {
                self.start_jobs(index, &due[index][..share]).await?;
            }
        }
        while self.free_slots() > 0 && self.resume_one().await? {}
        Ok(Duration::from_millis(wake_at.ms_since(self.services.clock.now()).max(0) as u64))
    }

    /// Lowers `wake_at` to the time of the queue's next job that is not due yet.
    async fn due_jobs(&self, index: usize, now: Instant, wake_at: &mut Instant) -> store::Result<Vec<JobId>> {
        let Queue { worker, next_end, .. } = &self.queues[index];
        let look = |end| self.services.store.waiting_jobs(worker.kind(), worker.lane(), end, now, self.free_slots());
        let mut waiting = look(End::Oldest).await?;
        let is_backlog = waiting.first().is_some_and(|oldest| now.ms_since(oldest.run_at) > BACKLOG_MS);
        if is_backlog && *next_end == End::Newest {
            waiting = look(End::Newest).await?;
        }
        let mut ids = Vec::new();
        for job in waiting {
            if job.run_at <= now {
                ids.push(job.id);
            } else {
                *wake_at = job.run_at.min(*wake_at);
            }
        }
        Ok(ids)
    }

    /// How many of its due jobs each queue may start. A slot goes to the queue that has the fewest, and among equals
    /// to the one that has waited longest. So no backlog of one kind can starve another.
    fn share_slots(&mut self, due_counts: &[usize]) -> Vec<usize> {
        let mut shares = vec![0; self.queues.len()];
        for _ in 0..self.free_slots() {
            let wanting = (0..shares.len()).filter(|&index| shares[index] < due_counts[index]);
            let claim_of = |&index: &usize| (self.queues[index].slots + shares[index], self.queues[index].served_at);
            let Some(index) = wanting.min_by_key(claim_of) else { break };
            shares[index] += 1;
            self.slots_given += 1;
            self.queues[index].served_at = self.slots_given;
        }
        shares
    }

    async fn start_jobs(&mut self, index: usize, ids: &[JobId]) -> store::Result<()> {
        let queue = &mut self.queues[index];
        queue.next_end = if queue.next_end == End::Newest { End::Oldest } else { End::Newest };
        let now = self.services.clock.now();
        for claimed in self.services.store.claim_jobs(ids, now, self.takeover_at(index, now)).await? {
            self.spawn(index, claimed);
        }
        Ok(())
    }

    /// Starts a failed job again, if its role may have one. Returns whether it did.
    async fn resume_one(&mut self) -> store::Result<bool> {
        let now = self.services.clock.now();
        let Some(role) = &self.role else { return Ok(false) };
        let Some(permit) = role.permit(now, !self.running.is_empty()) else { return Ok(false) };
        let Some((index, job)) = self.next_to_resume(permit, now).await? else { return Ok(false) };
        if role.is_budget_spent(&self.services).await? {
            return Ok(false);
        }
        let until = self.takeover_at(index, now);
        let Some(claimed) = self.services.store.claim_failed_job(&job.id, permit.is_probe, now, until).await? else {
            return Ok(false);
        };
        self.spawn(index, claimed);
        Ok(true)
    }

    async fn next_to_resume(&self, permit: Permit, now: Instant) -> store::Result<Option<(usize, Resumable)>> {
        let since = now.plus_ms(-RESUME_AGE_MS_MAX);
        let mut candidates = Vec::new();
        for (index, queue) in self.queues.iter().enumerate() {
            if let Some(job) = self.services.store.resumable_job(queue.worker.kind(), permit.end, since, now).await? {
                candidates.push((index, job));
            }
        }
        Ok(match permit.end {
            End::Newest => candidates.into_iter().min_by_key(|(_, job)| Reverse((job.resumes_left, job.created_at))),
            End::Oldest => candidates.into_iter().min_by_key(|(_, job)| job.run_at),
        })
    }

    fn takeover_at(&self, index: usize, now: Instant) -> Instant {
        now.plus_ms(self.queues[index].worker.timeout().as_millis() as i64 + TAKEOVER_SLACK_MS)
    }

    fn spawn(&mut self, index: usize, claimed: Claimed) {
        let worker = self.queues[index].worker.clone();
        let record = &claimed.record;
        let span = tracing::info_span!(
            "job",
            id = record.id.as_str(),
            kind = record.job.kind.as_str(),
            conversation_id = record.job.conversation_id.as_str(),
            attempt = record.attempts,
        );
        let attempt = async move {
            tracing::info!("job started");
            if let Err(error) = worker.attempt(&claimed).await {
                tracing::error!(%error, "job not stored; it runs again when its claim lapses");
            }
        };
        let handle = self.attempts.spawn(attempt.instrument(span));
        self.running.insert(handle.id(), index);
        self.queues[index].slots += 1;
    }
}
