//! Decides what changes in a host's settings: `hooks`, then an event, a list of groups, and each group's handlers.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use super::document::Document;
use super::handlers::{Entry, Host};

/// Makes `entries` the only hooks of turnline's in the document. Returns whether anything changed.
pub fn apply(document: &mut Document, host: Host, entries: &[Entry]) -> Result<bool> {
    let (before, hooks) = (document.text().to_owned(), document.get(&["hooks"]).unwrap_or_else(|| json!({})));
    ensure!(hooks.is_object(), "its \"hooks\" must be an object");
    let mut missing: Vec<_> = entries.iter().collect();
    // Backwards, so that a removal moves nothing that is still to be visited.
    for (event, group_index, group) in groups(&hooks).into_iter().rev() {
        let handlers = group["hooks"].as_array().map_or(&[][..], Vec::as_slice).iter().enumerate();
        for (index, handler) in handlers.rev().filter(|(_, handler)| host.is_ours(handler)) {
            let path = ["hooks", event, &group_index.to_string(), "hooks", &index.to_string()];
            let fits = |entry: &&Entry| entry.event == event && entry.matcher == group["matcher"].as_str();
            // In place, so that the user's own hooks keep their positions and their order around ours.
            match missing.iter().position(fits).map(|position| missing.remove(position)) {
                Some(entry) if entry.handler == *handler => {}
                Some(entry) => document.set(&path, &entry.handler),
                None => remove(document, &path),
            }
        }
    }
    for entry in missing {
        if document.get(&["hooks"]).is_none() {
            document.append(&[], Some("hooks"), &json!({}));
        }
        match document.get(&["hooks", entry.event]) {
            None => document.append(&["hooks"], Some(entry.event), &json!([entry.group()])),
            Some(groups) => {
                ensure!(groups.is_array(), "its \"hooks.{}\" must be a list", entry.event);
                document.append(&["hooks", entry.event], None, &entry.group());
            }
        }
    }
    Ok(document.text() != before)
}

fn groups(hooks: &Value) -> Vec<(&str, usize, &Value)> {
    let lists = hooks.as_object().into_iter().flatten().filter_map(|(event, list)| Some((event, list.as_array()?)));
    lists
        .flat_map(|(event, list)| list.iter().enumerate().map(move |(index, group)| (&**event, index, group)))
        .collect()
}

/// Removes a handler, and then its group, its event and `hooks` for as long as that leaves them empty.
fn remove(document: &mut Document, handler: &[&str; 5]) {
    document.remove(handler);
    for (contents, owner) in [(4, 3), (2, 2), (1, 1)] {
        if !document.get(&handler[..contents]).is_some_and(|left| left == json!([]) || left == json!({})) {
            return;
        }
        document.remove(&handler[..owner]);
    }
}
