//! Keeps a token's writes within its projects. It runs under the batch's locks, so no move can slip in between.

use std::collections::HashMap;

use super::{Operation, Refusal, Reply, Request};
use crate::domain::conversation::{Reach, Row};
use crate::domain::event::Body;

/// For each request its refusal, or else a reply with nothing ignored yet.
pub fn admit<'a>(batch: &'a [Request], stored: impl Iterator<Item = &'a Row>) -> Vec<Reply> {
    let admitted = |request: &Request| Ok(vec![None; request.operations.len()]);
    if batch.iter().all(|request| *request.caller.reach == Reach::All) {
        return batch.iter().map(admitted).collect();
    }
    // The project of each existing conversation, as the requests admitted so far leave it.
    let mut projects: HashMap<&str, Option<&str>> =
        stored.map(|row| (row.id.as_str(), row.owner.project_id.as_deref())).collect();
    let mut replies = Vec::new();
    for request in batch {
        let mut changed = HashMap::new();
        let refused = request.operations.iter().find(|operation| {
            let id = operation.conversation_id();
            let before = changed.get(id).or(projects.get(id)).copied();
            let after = project_after(operation, before.flatten());
            changed.insert(id, after);
            !before.into_iter().chain([after]).all(|project| request.caller.reach.covers_project(project))
        });
        replies.push(match refused {
            Some(operation) => Err(Refusal::Forbidden(operation.conversation_id().into())),
            None => {
                projects.extend(changed);
                admitted(request)
            }
        });
    }
    replies
}

fn project_after<'a>(operation: &'a Operation, before: Option<&'a str>) -> Option<&'a str> {
    match operation {
        Operation::Event(event) => match &event.body {
            Body::Update(update) if update.project_id.is_some() => update.project_id.as_ref()?.as_deref(),
            _ => before.or(event.owner.project_id.as_deref()),
        },
        Operation::Host(delivery) => before.or(delivery.owner.project_id.as_deref()),
        _ => before,
    }
}
