//! Folds a batch of requests into a draft.
//!
//! Conversations are independent, so each folds until it lacks a part; then all that they lack is loaded at once.

use std::sync::Arc;
use std::time::Instant;

use super::admit::admit;
use super::cache::{Cache, Entry};
use super::flight::Flight;
use super::lane::{Assignment, Lane, Shared};
use super::news::News;
use super::{Reply, Request};
use crate::config::{Settings, Vault};
use crate::store::{Draft, Result, Store};

pub struct Folder {
    pub store: Arc<Store>,
    pub settings: Arc<Settings>,
    pub vault: Arc<Vault>,
    pub cache: Cache,
}

/// What holds for a batch once its draft is committed.
pub struct Folded {
    pub began: Instant,
    /// Its conversations, sorted.
    pub ids: Vec<String>,
    pub replies: Vec<Reply>,
    pub news: News,
}

/// Every operation with its conversation's id, sorted by that and then in order of arrival.
fn by_conversation(batch: &[Request]) -> Vec<(&str, Assignment<'_>)> {
    let mut assignments = Vec::new();
    for (request, Request { operations, caller, .. }) in batch.iter().enumerate() {
        for (index, operation) in operations.iter().enumerate() {
            assignments.push((operation.conversation_id(), Assignment { operation, request, index, caller }));
        }
    }
    assignments.sort_by_key(|(id, _)| *id);
    assignments
}

impl Folder {
    /// The result stands only if `ahead`, the batch that is being committed meanwhile, succeeds.
    pub async fn fold<'a>(&mut self, batch: &'a [Request], ahead: &mut Flight) -> Result<(Draft, Folded)> {
        let began = Instant::now();
        let now_ms = batch.iter().map(|request| request.caller.received_ms).max().unwrap_or(0);
        let assignments = by_conversation(batch);
        let shares: Vec<_> = assignments.chunk_by(|a, b| a.0 == b.0).collect();
        let ids: Vec<&str> = shares.iter().map(|share| share[0].0).collect();

        let mut entries: Vec<_> = ids.iter().map(|id| self.cache.take(id)).collect();
        let uncached: Vec<&str> = ids.iter().zip(&entries).filter(|it| it.1.is_none()).map(|it| *it.0).collect();
        ahead.wait_for(uncached.iter().copied()).await;
        let mut draft = Draft::begin(self.store.clone(), now_ms).await?;
        for conversation in draft.conversations(&uncached).await? {
            let Ok(index) = ids.binary_search(&conversation.row.id.as_str()) else { continue };
            entries[index] = Some(Entry { conversation, newest_turn: None }.into());
        }

        let replies = admit(batch, entries.iter().flatten().map(|entry| &entry.conversation.row));
        let mut shared =
            Shared { settings: &self.settings, secrets: self.vault.current(), replies, news: News::default() };
        // A lane that lacks nothing is planned and gone before the next is made, while it is in the processor's cache.
        let mut advance = |mut lane: Lane<'a>, shared: &mut Shared, draft: &mut Draft| match lane.advance(shared) {
            Err(lacking) => Some((lane.foresee(lacking), Box::new(lane))),
            Ok(()) => {
                shared.news.note_changes(&lane.working);
                draft.add(lane.working).into_iter().for_each(|working| self.cache.keep(working));
                None
            }
        };
        let mut held_up = Vec::new();
        for (share, entry) in shares.iter().zip(entries) {
            let admitted = share.iter().map(|(_, it)| *it).filter(|it| shared.replies[it.request].is_ok());
            let Some(lane) = Lane::new(entry, admitted, now_ms) else { continue };
            held_up.extend(advance(lane, &mut shared, &mut draft));
        }
        while !held_up.is_empty() {
            ahead.wait_for(held_up.iter().map(|(_, lane)| lane.working.id.as_str())).await;
            let needs = held_up.iter().flat_map(|(needs, lane)| needs.iter().map(|need| (&*lane.working.id, need)));
            for (id, part) in draft.parts(&needs.collect::<Vec<_>>()).await? {
                let Ok(index) = held_up.binary_search_by(|(_, lane)| lane.working.id.cmp(&id)) else { continue };
                held_up[index].1.working.supply(part);
            }
            held_up = held_up.into_iter().filter_map(|(_, lane)| advance(*lane, &mut shared, &mut draft)).collect();
        }

        let Shared { replies, mut news, .. } = shared;
        news.rows_changed = draft.seal().await?;
        Ok((draft, Folded { began, ids: ids.into_iter().map(String::from).collect(), replies, news }))
    }
}
