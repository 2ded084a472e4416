//! Folds a batch of requests into a transaction.
//!
//! Conversations are independent, so each folds until it lacks a part; then all that they lack is loaded at once.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::after_commit::AfterCommit;
use super::conversation_queue::{Blame, ConversationQueue, Folding, Position, Progress, Refused};
use super::pending_commit::{Folded, PendingCommit};
use super::request::{Answer, Receipt, Reply, Request, WriteError};
use crate::base::id::ConversationId;
use crate::base::secrets::Secrets;
use crate::config::Vault;
use crate::domain::fold::Context;
use crate::domain::owner::Reach;
use crate::domain::policy::Policy;
use crate::domain::verdict::Verdict;
use crate::store::{Cache, Draft, Lacking, OpenConversation, Result, Store};

/// The chores of one batch work through about this many turns, which keeps its commit well under 100 ms.
const BATCH_CHORE_TURNS: usize = 2000;
const PAGE_TURNS_MIN: usize = 4;
/// A post may wait for two pages, its own batch's and the one before, while searches keep every core busy.
const PAGE_TURNS_MAX: usize = 100;

pub struct BatchFolder {
    pub store: Arc<Store>,
    policy: Arc<Policy>,
    vault: Arc<Vault>,
    pub cache: Cache,
}

pub enum Attempt {
    Folded(Box<Folded>),
    /// Refused requests have left their traces, so nothing of the batch can be stored. One entry for each request.
    Spoiled(Vec<Option<Refused>>),
}

impl BatchFolder {
    pub fn new(store: Arc<Store>, policy: Arc<Policy>, vault: Arc<Vault>) -> Self {
        Self { store, policy, vault, cache: Cache::default() }
    }

    /// The result stands only if `ahead`, the batch that is being committed meanwhile, succeeds.
    pub async fn fold(&mut self, requests: &[Request], ahead: &mut PendingCommit) -> Result<Attempt> {
        let after_commit = AfterCommit::new();
        let positions = by_conversation(requests);
        let ids: Vec<&ConversationId> = positions.keys().copied().collect();
        let (mut draft, opened) = self.open(&ids, ahead).await?;
        let mut queues = queues(opened, &positions, requests)?;
        let secrets = self.vault.current();
        let context = self.context(requests, ids.len(), &secrets);
        let progress = requests.iter().map(no_progress).collect();
        let mut folding = Folding { requests, context, progress, after_commit };
        run_queues(&mut queues, &mut folding, &mut draft, ahead).await?;
        let Folding { mut progress, mut after_commit, .. } = folding;
        if progress.iter().filter_map(|it| it.refusal.as_ref()).any(|refused| refused.blame != Blame::Harmless) {
            draft.abandon().await;
            return Ok(Attempt::Spoiled(progress.into_iter().map(|it| it.refusal).collect()));
        }

        let mut closed_conversations = Vec::new();
        for ConversationQueue { open, positions, .. } in queues {
            let closed = open.close(context);
            after_commit.note_effects(&closed.effects);
            if closed.effects.has_chores_left() {
                for position in positions {
                    let input = &requests[position.request].operations[position.operation].input;
                    let unfinished = &mut progress[position.request].unfinished;
                    if input.waits_for_chores() && unfinished.last() != Some(&closed.effects.id) {
                        unfinished.push(closed.effects.id.clone());
                    }
                }
            }
            closed_conversations.push(closed);
        }
        let now = context.now;
        let transaction = draft.seal(closed_conversations, &mut self.cache, secrets, now);
        after_commit.changes_rows = transaction.changes_rows();
        let answers = progress.into_iter().map(answer).collect();
        let ids = ids.into_iter().cloned().collect();
        Ok(Attempt::Folded(Box::new(Folded { transaction, ids, answers, after_commit })))
    }

    /// What a request would be answered if it were stored now. Nothing is.
    pub async fn rehearse(&self, request: &Request) -> Reply {
        let requests = std::slice::from_ref(request);
        let positions = by_conversation(requests);
        let ids: Vec<&ConversationId> = positions.keys().copied().collect();
        let mut draft = Draft::for_rehearsal(self.store.clone()).await?;
        let mut queues = queues(draft.open(&ids).await?, &positions, requests)?;
        let secrets = self.vault.current();
        let context = self.context(requests, ids.len(), &secrets);
        let progress = vec![no_progress(request)];
        let mut folding = Folding { requests, context, progress, after_commit: AfterCommit::new() };
        let mut nothing_ahead = PendingCommit::NONE;
        run_queues(&mut queues, &mut folding, &mut draft, &mut nothing_ahead).await?;
        draft.abandon().await;
        answer(folding.progress.remove(0)).reply
    }

    fn context<'a>(&'a self, requests: &[Request], conversation_count: usize, secrets: &'a Secrets) -> Context<'a> {
        Context {
            policy: &self.policy,
            secrets,
            reach: &Reach::All,
            now: requests.iter().map(|request| request.caller.received_at).max().unwrap_or_default(),
            page_turns: (BATCH_CHORE_TURNS / conversation_count.max(1)).clamp(PAGE_TURNS_MIN, PAGE_TURNS_MAX),
        }
    }

    /// One conversation for each id, from the cache where it can.
    async fn open(
        &mut self,
        ids: &[&ConversationId],
        ahead: &mut PendingCommit,
    ) -> Result<(Draft, Vec<OpenConversation>)> {
        let mut cached = Vec::new();
        let mut uncached_ids = Vec::new();
        for id in ids {
            let open = self.cache.take(id);
            if open.is_none() {
                uncached_ids.push(*id);
            }
            cached.push(open);
        }
        ahead.wait_for(uncached_ids.iter().copied()).await;
        let mut draft = Draft::begin(self.store.clone()).await?;
        let mut loaded = draft.open(&uncached_ids).await?.into_iter();
        let opened = cached.into_iter().filter_map(|open| open.or_else(|| loaded.next())).collect();
        Ok((draft, opened))
    }
}

fn queues<'a>(
    opened: Vec<OpenConversation>,
    positions: &'a BTreeMap<&ConversationId, Vec<Position>>,
    requests: &[Request],
) -> Result<Vec<ConversationQueue<'a>>> {
    let mut queues = Vec::new();
    for (open, positions) in opened.into_iter().zip(positions.values()) {
        queues.push(ConversationQueue::new(open, positions, requests)?);
    }
    Ok(queues)
}

async fn run_queues(
    queues: &mut [ConversationQueue<'_>],
    folding: &mut Folding<'_>,
    draft: &mut Draft,
    ahead: &mut PendingCommit,
) -> Result<()> {
    let mut unfinished: Vec<&mut ConversationQueue> = queues.iter_mut().collect();
    while !unfinished.is_empty() {
        let mut all_needs = Vec::new();
        unfinished.retain_mut(|queue| {
            let needs = queue.advance(folding);
            let is_held_up = !needs.is_empty();
            if is_held_up {
                all_needs.push(needs);
            }
            is_held_up
        });
        ahead.wait_for(unfinished.iter().map(|queue| queue.open.workspace.id())).await;
        let lacking =
            unfinished.iter_mut().zip(all_needs).map(|(queue, needs)| Lacking { open: &mut queue.open, needs });
        draft.load(lacking.collect()).await?;
    }
    Ok(())
}

/// The positions of each conversation's operations, in their order of arrival.
fn by_conversation(requests: &[Request]) -> BTreeMap<&ConversationId, Vec<Position>> {
    let mut positions: BTreeMap<_, Vec<Position>> = BTreeMap::new();
    for (request, Request { operations, .. }) in requests.iter().enumerate() {
        for (index, operation) in operations.iter().enumerate() {
            positions.entry(&operation.conversation_id).or_default().push(Position { request, operation: index });
        }
    }
    positions
}

fn no_progress(request: &Request) -> Progress {
    Progress { verdicts: vec![Verdict::Applied; request.operations.len()], refusal: None, unfinished: Vec::new() }
}

fn answer(Progress { verdicts, refusal, unfinished }: Progress) -> Answer {
    match refusal {
        Some(Refused { operation, refusal, .. }) => Answer::error(WriteError::Refused { index: operation, refusal }),
        None => Answer { reply: Ok(Receipt { verdicts }), unfinished },
    }
}
