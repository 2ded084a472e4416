//! Completes a hook with what the agent's machine knows: changed files, the true answer, and whether a wait is watched.

use std::path::{Path, PathBuf};

use super::git;
use super::session::Session;
use super::shell_files::ShellFiles;
use crate::base::redacted::Redacted;
use crate::base::time::Instant;
use crate::hosts::{Call, CallKind, Hook, HookEvent, Host};
use crate::local::project::WorkTree;

/// A host may say that an approval has ended up to this long after the command has started.
const GRANT_LAG_MS: i64 = 1000;

/// Returns the hooks to report for this one, if any.
pub fn complete(mut hook: Hook, at: Instant, host: &Host, session: &mut Session, files: &mut ShellFiles) -> Vec<Hook> {
    let session_id = session.first.session_id.clone();
    let cwd = hook.cwd.as_deref().map_or_else(|| session.cwd().to_owned(), PathBuf::from);
    let finished_calls = session.turn.follow(&hook, at);
    let is_call_end = matches!(hook.event, HookEvent::CallEnds { .. });
    let mut hooks = Vec::new();
    for open in finished_calls {
        if let Some(asked_at) = open.asked_at
            && (is_call_end || !session.sees_grant_of(&open.call))
        {
            // It ran, or may have, at some time since it asked.
            files.set_start(&session_id, &open.call, Some(asked_at));
        }
        let changed = files.call_ends(&session_id, &open.call, at);
        let changed = changed.iter().map(|path| path.to_string_lossy()).filter(|path| !host.owns(path));
        let paths: Vec<_> = changed.map(Redacted::trusted).collect();
        if !paths.is_empty() {
            hooks.push(Hook { agent: open.agent, ..HookEvent::FilesChanged { paths }.into() });
        }
    }
    match &mut hook.event {
        HookEvent::WantsNotes | HookEvent::Forgets => return hooks,
        HookEvent::SessionEnds if session.has_ended => return hooks,
        HookEvent::SessionEnds => session.has_ended = true,
        HookEvent::Prompt { .. } => {
            session.has_ended = false;
            session.answer = None;
            hook.cwd = Some(Redacted::trusted(cwd.to_string_lossy()));
            files.turn_begins(&session_id, &cwd);
        }
        HookEvent::CallBegins { call, .. } => {
            if hook.agent.is_none() {
                // An answer that a call follows was narration.
                session.answer = None;
            }
            files.call_begins(&session_id, call, &cwd, at);
            call.command_words.clear();
        }
        HookEvent::Permission { call, is_watched, .. } => {
            if let Some(open) = session.turn.asking(call.as_ref(), hook.agent.as_ref()) {
                open.asked_at.get_or_insert(at);
                let asking = open.call.clone();
                files.set_start(&session_id, &asking, None);
                *is_watched = session.sees_grant_of(&asking);
            }
            if let Some(call) = call {
                call.command_words.clear();
            }
        }
        HookEvent::Granted { call_id, ran_ms } => {
            let mut was_waiting = false;
            for open in session.turn.calls.iter_mut().filter(|open| open.agent == hook.agent) {
                if (call_id.is_none() || open.call.id == *call_id) && open.asked_at.take().is_some() {
                    files.set_start(&session_id, &open.call, Some(at.plus_ms(-*ran_ms - GRANT_LAG_MS)));
                    was_waiting = true;
                }
            }
            if !was_waiting {
                return hooks;
            }
        }
        HookEvent::CallEnds { call, .. } => {
            call.command_words.clear();
            drop_ignored_paths(call, &cwd);
        }
        HookEvent::Stops { answer, .. } => *answer = session.answer.take().or(answer.take()),
        _ => {}
    }
    hooks.push(hook);
    hooks
}

fn drop_ignored_paths(call: &mut Call, cwd: &Path) {
    if call.kind != CallKind::Edit || call.paths.is_empty() {
        return;
    }
    let Some(tree) = WorkTree::around(cwd) else { return };
    call.paths.retain(|path| !git::ignores(&tree.root, &cwd.join(path.as_str())));
    if call.paths.is_empty() {
        call.kind = CallKind::OwnEdit;
    }
}
