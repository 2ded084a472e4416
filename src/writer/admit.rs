//! Keeps a token's writes within its projects. It runs under the batch's locks, so no move can slip in between.

use std::collections::HashMap;

use super::{Operation, Refusal, Request};
use crate::domain::conversation::{Conversation, Reach};
use crate::domain::event::Body;

/// For each request, its refusal if it has one.
pub fn admit(batch: &[Request], stored: &HashMap<String, Conversation>) -> Vec<Option<Refusal>> {
    if batch.iter().all(|request| *request.caller.reach == Reach::All) {
        return vec![None; batch.len()];
    }
    // The project of each existing conversation, as the requests admitted so far leave it.
    let mut projects: HashMap<&str, Option<&str>> =
        stored.iter().map(|(id, stored)| (id.as_str(), stored.row.owner.project_id.as_deref())).collect();
    let mut refusals = Vec::new();
    for request in batch {
        let mut changed = HashMap::new();
        let refused = request.operations.iter().find(|operation| {
            let id = operation.conversation_id();
            let before = changed.get(id).or(projects.get(id)).copied();
            let after = project_after(operation, before.flatten());
            changed.insert(id, after);
            !before.into_iter().chain([after]).all(|project| request.caller.reach.covers_project(project))
        });
        if refused.is_none() {
            projects.extend(changed);
        }
        refusals.push(refused.map(|operation| Refusal::Forbidden(operation.conversation_id().into())));
    }
    refusals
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
