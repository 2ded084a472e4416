//! Decides what changes in a host's hook settings. They hold `hooks`, which has a list of groups for each event, and
//! each group has a list of handlers.

use anyhow::{Result, ensure};
use jsonc_parser::cst::{CstArray, CstObject};
use reqwest::Url;
use serde_json::{Value, json};

use super::json_file::{self, JsonFile, input, member};
use crate::hosts::{Host, Subscription};

pub struct Entry {
    pub subscription: &'static Subscription,
    pub handler: Value,
}

impl Entry {
    /// As an item of its event's list.
    pub fn group(&self) -> Value {
        match self.subscription.matcher {
            Some(matcher) => json!({"matcher": matcher, "hooks": [self.handler]}),
            None => json!({"hooks": [self.handler]}),
        }
    }
}

/// One of turnline's handlers in a file.
pub struct Found {
    pub event: String,
    pub handler: Value,
    /// The positions of its group in the event's list, and of itself in the group.
    pub group_index: usize,
    pub index: usize,
    matcher: Option<String>,
    node: CstObject,
    group: CstObject,
    groups: CstArray,
}

/// Makes `entries` the only hooks of turnline's in the file.
pub fn apply(file: &JsonFile, host: &Host, entries: &[Entry]) -> Result<()> {
    let hooks = member(&file.object, "hooks");
    ensure!(hooks.is_none_or(|hooks| hooks.object_value().is_some()), "its \"hooks\" must be an object");
    let mut missing: Vec<_> = entries.iter().collect();
    let mut surplus = Vec::new();
    for found in find(file, host) {
        let fits = |entry: &&Entry| {
            entry.subscription.event == found.event && entry.subscription.matcher == found.matcher.as_deref()
        };
        // A handler is changed in place, so that the person's own hooks keep their positions around it.
        match missing.iter().position(fits).map(|index| missing.remove(index)) {
            Some(entry) if entry.handler == found.handler => {}
            Some(entry) => {
                found.node.replace_with(input(&entry.handler));
            }
            None => surplus.push(found),
        }
    }
    for entry in missing {
        let hooks = json_file::object_or_new(&file.object, "hooks")?;
        json_file::list_or_new(&hooks, entry.subscription.event)?.append(input(&entry.group()));
    }
    for found in surplus {
        remove(found, file);
    }
    Ok(())
}

pub fn find(file: &JsonFile, host: &Host) -> Vec<Found> {
    let mut found = Vec::new();
    let Some(hooks) = member(&file.object, "hooks").and_then(|hooks| hooks.object_value()) else { return found };
    for event in hooks.properties() {
        let Some(groups) = event.array_value() else { continue };
        for (group_index, group) in objects(&groups).into_iter().enumerate() {
            let matcher = group.to_serde_value().unwrap_or_default()["matcher"].as_str().map(String::from);
            for (index, node) in handlers(&group).into_iter().enumerate() {
                let handler = node.to_serde_value().unwrap_or_default();
                if is_current(&handler, host) || is_from_first_release(&handler, host) {
                    let event = event.decoded_name().unwrap_or_default();
                    let matcher = matcher.clone();
                    found.push(Found {
                        event,
                        handler,
                        group_index,
                        index,
                        matcher,
                        node,
                        group: group.clone(),
                        groups: groups.clone(),
                    });
                }
            }
        }
    }
    found
}

fn objects(list: &CstArray) -> Vec<CstObject> {
    list.elements().iter().filter_map(|item| item.as_object()).collect()
}

fn handlers(group: &CstObject) -> Vec<CstObject> {
    member(group, "hooks").and_then(|handlers| handlers.array_value()).map_or(Vec::new(), |list| objects(&list))
}

/// Removes a handler, and then its group, its event and `hooks` for as long as that leaves them empty.
fn remove(found: Found, file: &JsonFile) {
    found.node.remove();
    if !handlers(&found.group).is_empty() {
        return;
    }
    found.group.remove();
    let Some(hooks) = member(&file.object, "hooks") else { return };
    let Some(events) = hooks.object_value() else { return };
    if found.groups.elements().is_empty()
        && let Some(event) = member(&events, &found.event)
    {
        event.remove();
    }
    if events.properties().is_empty() {
        hooks.remove();
    }
}

/// A handler is known by its shape, since the hosts' formats have no field for a mark of our own.
pub fn is_current(handler: &Value, host: &Host) -> bool {
    let command = handler["command"].as_str().unwrap_or_default();
    let Some((program, arguments)) = command.split_once(&format!(" hook {}", host.name)) else { return false };
    arguments.starts_with(" --url=") || program.ends_with("turnline")
}

/// Those posted straight to the service, and fetched notes with `turnline context`.
fn is_from_first_release(handler: &Value, host: &Host) -> bool {
    let route = format!("/v1/hooks/{}", host.name);
    let is_route = |url: &str| Url::parse(url).is_ok_and(|url| url.path().ends_with(&route));
    let command = handler["command"].as_str().and_then(|command| command.strip_suffix("|| true")).unwrap_or_default();
    let last_word = command.split_whitespace().next_back().unwrap_or_default();
    handler["url"].as_str().is_some_and(is_route)
        || command.contains(" context --start-hook ")
        || command.starts_with("curl ") && is_route(last_word.trim_matches(['\'', '"']))
}
