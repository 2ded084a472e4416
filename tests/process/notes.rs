//! The commands that read and remove what sessions left behind.

use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Server, Shell, whole_turn};

fn with_a_session() -> Server {
    let server = Server::start("");
    server.send(whole_turn("c1", "t1", 0).into());
    server.send(json!({"type": "session.ended", "conversation_id": "c1"}));
    server
}

#[test]
fn notes_are_listed_shown_and_removed() {
    let server = with_a_session();
    let shell = Shell::new(&server.url);
    let listed: Value = serde_json::from_str(&shell.ok("turnline notes --json")).unwrap();
    let id = listed["id"].as_str().unwrap();
    let table = shell.ok("turnline notes list --project shop");
    assert!(table.contains(id) && table.contains("Fix export t1"), "{table}");
    assert!(shell.ok("turnline notes --search zero").contains("keeps zero-rated items"));
    assert_eq!(shell.ok("turnline notes --project blog"), "");

    let shown = shell.ok(&format!("turnline notes show {id}"));
    assert!(
        shown.contains("Request       Fix export t1\n") && shown.contains("Files         src/export.py\n"),
        "{shown}"
    );
    shell.ok(&format!("turnline notes remove {id}"));
    let again = shell.run(&format!("turnline notes remove {id}"));
    assert!(again.code == Some(1) && again.stderr.contains("there is no summary"), "{}", again.stderr);
    assert_eq!(server.get("/v1/conversations/c1")["summary"], Value::Null);
}

#[test]
fn a_start_hook_prints_the_context_and_never_fails() {
    let server = with_a_session();
    server.send(whole_turn("c2", "own", 100).into());
    let shell = Shell::new(&server.url);
    assert!(shell.ok("turnline context --project shop").contains("Fix export own"));
    let as_hook = || {
        let mut command = shell.command("turnline context --start-hook --project shop");
        let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(br#"{"session_id": "c2"}"#).unwrap();
        let output = hook.wait_with_output().unwrap();
        assert!(output.status.success());
        String::from_utf8(output.stdout).unwrap()
    };
    let text = as_hook();
    assert!(text.contains("Fix export t1") && !text.contains("Fix export own"), "{text}");
    server.kill();
    assert_eq!(as_hook(), "");
}
