//! Pieces that the hosts' readers share.

use super::hook::{Call, CallKind, Usage, Wait, WaitKind, word_digests};
use super::json::Json;
use crate::base::digest::digest;
use crate::base::redacted::Redacted;
use crate::wire::input::json::ITEMS_MAX;

const PATCH_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

/// The call that a payload names. `identity` is the part of its input that a permission request repeats.
pub fn call(payload: &Json, kind: CallKind, identity: &str, paths: Vec<Redacted>) -> Call {
    let name = payload.get("tool_name").text().unwrap_or_else(|| Redacted::trusted("tool"));
    let mut command_words = Vec::new();
    if kind == CallKind::Shell {
        command_words = word_digests(&payload.get("tool_input").get("command").content());
    }
    let fingerprint = digest(&[&name, identity]);
    Call { id: payload.get("tool_use_id").id(), name, kind, fingerprint, paths, command_words }
}

/// The wait of a tool that asks the person something, with its first question.
pub fn question(input: &Json) -> Wait {
    Wait { kind: WaitKind::Question, text: input.get("questions").first().get("question").text() }
}

/// An approval that names the tool, and its stated purpose or its file. A command is tool input, which is never kept.
pub fn approval(call: &Call, description: Option<Redacted>) -> Wait {
    let subject = description.as_deref().or_else(|| call.paths.first().map(|path| file_name(path)));
    let text = match subject {
        Some(subject) => Redacted::trusted(format!("{}: {subject}", call.name)),
        None => call.name.clone(),
    };
    Wait { kind: WaitKind::Approval, text: Some(text) }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The files that a patch in the format of `apply_patch` changes.
pub fn patched_paths(patch: &Json) -> Vec<Redacted> {
    let mut paths = Vec::new();
    for line in patch.content().lines() {
        let path = PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)).unwrap_or_default().trim();
        if !path.is_empty() && paths.len() < ITEMS_MAX {
            paths.push(patch.keep(path));
        }
    }
    paths
}

pub fn tokens(count: &Json) -> u32 {
    count.whole().and_then(|count| count.try_into().ok()).unwrap_or(0)
}

/// What a message's usage adds to what was `counted` of it before, if anything.
pub fn growth(total: Usage, counted: &mut Usage) -> Option<Usage> {
    let before = if counted.key == total.key { counted.clone() } else { Usage::default() };
    let added = Usage {
        key: digest(&[&format!("{} {} {}", total.key, total.input_tokens, total.output_tokens)]),
        model: total.model.clone(),
        input_tokens: total.input_tokens.saturating_sub(before.input_tokens),
        output_tokens: total.output_tokens.saturating_sub(before.output_tokens),
        cached_tokens: total.cached_tokens.saturating_sub(before.cached_tokens),
        cost_nano_usd: None,
    };
    if added.input_tokens == 0 && added.output_tokens == 0 {
        return None;
    }
    *counted = total;
    Some(added)
}

pub fn nano_usd(dollars: &Json) -> Option<u64> {
    dollars.number().map(|dollars| (dollars * 1e9).round() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_header_lines_of_a_patch_name_files() {
        let patch = r#""*** Begin Patch\r\n*** Update File: a b.py\r\n*** Move to: c.py\r\n+*** Add File: no.py\n*** Add File: ""#;
        assert_eq!(patched_paths(&Json::plain(patch)), ["a b.py".into(), "c.py".into()]);
    }
}
