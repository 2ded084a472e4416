//! Reads Codex's hook payloads.

use super::hook::{Call, What, canonical_input, file_name, input_text, question, wait_text};
use crate::domain::event::{Ending, WaitKind};
use crate::domain::files::{self, PATH_CHARS_MAX};
use crate::domain::input::fields::Fields;
use crate::domain::input::json::ITEMS_MAX;
use crate::domain::text;

const ASK_TOOL: &str = "request_user_input";
const PATCH_TOOL: &str = "apply_patch";
const PATCH_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

pub fn read(name: &str, fields: &mut Fields) -> Option<What> {
    Some(match name {
        "UserPromptSubmit" => What::Prompt { text: fields.text("prompt"), by_machine: false, title: None },
        "Stop" => What::Ends { state: Ending::Finished, answer: fields.text("last_assistant_message"), error: None },
        "PreToolUse" => {
            let (call, paths) = call(fields);
            let question = (call.name == ASK_TOOL).then(|| question(fields));
            What::ToolBegins {
                narration: input_text(fields, "description").or_else(|| editing(&paths)),
                call,
                question,
            }
        }
        "PermissionRequest" => {
            let (call, paths) = call(fields);
            let text = input_text(fields, "description").or_else(|| editing(&paths));
            What::Permission { call, kind: WaitKind::Approval, text: wait_text(text) }
        }
        "PostToolUse" => {
            let (call, paths) = call(fields);
            What::ToolEnds { call, ok: true, duration_ms: 0, written: paths.into_iter().map(Some).collect() }
        }
        _ => return None,
    })
}

/// A permission request may add a description to the input, so only the command identifies a call.
fn call(fields: &mut Fields) -> (Call, Vec<String>) {
    let command = fields.object("tool_input", |input| input.content("command")).flatten();
    let input = command.unwrap_or_else(|| canonical_input(fields));
    let call = Call::read(fields, &input);
    let paths = if call.name == PATCH_TOOL { patched_paths(&input) } else { Vec::new() };
    (call, paths)
}

fn patched_paths(patch: &str) -> Vec<String> {
    let paths = patch.lines().filter_map(|line| PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header)));
    let paths = paths.map(str::trim).filter(|path| !path.is_empty()).take(ITEMS_MAX);
    paths.map(|path| files::clean(&text::clip(path, PATH_CHARS_MAX))).collect()
}

fn editing(paths: &[String]) -> Option<String> {
    let more = if paths.len() > 1 { format!(" and {} more", paths.len() - 1) } else { String::new() };
    Some(format!("Editing `{}`{more}", text::cut(file_name(paths.first()?), 50)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_header_lines_name_files() {
        let patch = "*** Begin Patch\r\n*** Update File: ./a b.py\r\n*** Move to: c.py\r\n+*** Add File: no.py\r\n *** Add File: no.py";
        assert_eq!(patched_paths(patch), ["a b.py", "c.py"]);
    }

    proptest! {
        #![proptest_config(crate::domain::seeded(500))]

        #[test]
        fn no_patch_panics_or_names_an_empty_path(patch in "(\\*\\*\\* (Add File|Move to):|[ ./\\\\:\r\n]|\\PC){0,40}") {
            prop_assert!(patched_paths(&patch).iter().all(|path| !path.is_empty()));
        }
    }
}
