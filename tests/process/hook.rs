//! `turnline hook` and its sender, against a real service.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Printed, Server, Shell, until};

const ROW: &str = "/v1/conversations/s1";

/// Runs Claude Code's hook for the session `s1`, with this test for the agent's process.
fn hook_with(shell: &Shell, prefix: &str, name: &str, mut fields: Value) -> Printed {
    fields["hook_event_name"] = name.into();
    for (key, value) in [("session_id", json!("s1")), ("cwd", json!(shell.path("shop/src")))] {
        fields.as_object_mut().unwrap().entry(key).or_insert(value);
    }
    fs::write(shell.path("payload"), fields.to_string()).unwrap();
    let printed = shell.run(&format!("{prefix} turnline hook claude-code --pid=$PPID < payload"));
    assert!(printed.is_success(), "{printed:?}");
    printed
}

fn hook(shell: &Shell, name: &str, fields: Value) -> String {
    let printed = hook_with(shell, "", name, fields);
    assert_eq!(printed.stderr, "");
    printed.stdout
}

fn turn(shell: &Shell, answer: &str) {
    let write = json!({"tool_name": "Write", "tool_input": {"file_path": "a.py", "content": "FILE-BODY"}});
    hook(shell, "UserPromptSubmit", json!({"prompt": "Why is the export slow?"}));
    hook(shell, "PostToolUse", write);
    hook(shell, "Stop", json!({"last_assistant_message": answer}));
}

fn in_repository(server: &Server) -> Shell {
    let shell = Shell::new(&server.url);
    shell.ok("git init -q -b vat shop; mkdir shop/src");
    shell
}

#[test]
fn a_turn_that_ran_while_the_service_was_down_arrives_whole() {
    let server = Server::prepare("");
    let shell = in_repository(&server);
    turn(&shell, "The export lacked an index.");
    until("the doctor to tell of the backlog", || {
        let findings = shell.ok("turnline doctor");
        (findings.contains("3 reports waiting") && findings.contains("cannot reach turnline")).then_some(())
    });
    assert_eq!(shell.run("grep -r FILE-BODY .local").code, Some(1));
    assert_eq!(fs::metadata(shell.path(".local/state/turnline")).unwrap().permissions().mode() & 0o777, 0o700);

    server.launch();
    let project = shell.path("shop").canonicalize().unwrap();
    let row = json!({
        "state": "finished", "project_id": project, "facts": {"files_changed": 1}, "timing": {"incomplete": false},
        "metadata": {"host": "claude-code", "branch": "vat", "resume": "claude --resume s1"}
    });
    server.eventually(ROW, row);
}

#[test]
fn notes_come_from_the_service_and_from_the_last_copy_when_it_hangs() {
    let server = Server::start("");
    let shell = in_repository(&server);
    turn(&shell, "The export lacked an index on shipped_at.");
    let start = json!({"session_id": "s2", "source": "startup"});
    until("the notes", || hook(&shell, "SessionStart", start.clone()).contains("shipped_at").then_some(()));

    rustix::process::kill_process(server.pid(), Signal::STOP).unwrap();
    let printed: Value = serde_json::from_str(&hook(&shell, "SessionStart", start)).unwrap();
    rustix::process::kill_process(server.pid(), Signal::CONT).unwrap();
    assert!(printed["hookSpecificOutput"]["additionalContext"].as_str().unwrap().contains("shipped_at"));
}

#[test]
fn a_project_that_is_turned_off_leaves_no_trace() {
    let shell = Shell::new("http://127.0.0.1:1");
    hook_with(&shell, "TURNLINE_OFF=1", "UserPromptSubmit", json!({"prompt": "Private"}));
    shell.ok("mkdir -p shop/src; touch shop/.turnline-off");
    hook(&shell, "UserPromptSubmit", json!({"prompt": "Private"}));
    hook_with(&shell, "CLAUDE_PROJECT_DIR=$HOME/shop", "Stop", json!({"cwd": "/elsewhere"}));
    assert!(!shell.path(".local").exists());
}

#[test]
fn a_bad_payload_or_a_full_spool_never_fails_the_agent() {
    let shell = Shell::new("http://127.0.0.1:1");
    let printed = shell.run("echo '{torn' | turnline hook codex");
    assert!(printed.is_success() && printed.stdout.is_empty() && printed.says("not JSON"), "{printed:?}");

    hook(&shell, "UserPromptSubmit", json!({"prompt": "Go"}));
    until("the report to wait", || shell.ok("turnline doctor").contains("cannot reach").then_some(()));
    shell.ok("cd .local/state/turnline/spool/*; dd if=/dev/null of=outbox.ndjson bs=1048576 seek=64");
    hook(&shell, "Stop", json!({}));
    until("the drop to show", || {
        shell.ok("turnline doctor").contains("dropped while the spool was full").then_some(())
    });
}
