//! The client commands and the curl example, as processes against a real server.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::support::{Server, expect, turnline};

/// Runs a shell line in which `$T` is the binary, in a new home.
fn shell(url: &str, line: &str) -> Output {
    let home = tempfile::tempdir().unwrap();
    let mut shell = Command::new("sh");
    shell.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", home.path()).current_dir(&home);
    shell.env("T", turnline().get_program()).env("ROOT", env!("CARGO_MANIFEST_DIR")).env("TURNLINE_URL", url);
    shell.args(["-ec", line]).output().unwrap()
}

#[track_caller]
fn printed(url: &str, line: &str) -> String {
    let output = shell(url, line);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_run_passes_through_and_its_row_says_how_it_ended() {
    let server = Server::start("");
    for (line, code, state, subtitle) in [
        (r#"echo Saved 3 rows | "$T" run --task a -- cat"#, 0, "finished", "Saved 3 rows"),
        (r#""$T" run --task a -- sh -c 'echo No disk >&2; exit 3'"#, 3, "failed", "Failed · No disk"),
        (r#""$T" run --task a --timeout 1 -- sleep 100"#, 124, "failed", "Failed · Timed out after 1s"),
        (r#""$T" run --task a -- sh -c 'sleep 1; kill $PPID; exec sleep 100'"#, 143, "cancelled", "Cancelled"),
    ] {
        assert_eq!(shell(&server.url, line).status.code(), Some(code), "{line}");
        expect(&server.get("/v1/conversations/a"), json!({"state": state, "subtitle": subtitle}));
    }
    server.kill();
    assert_eq!(printed(&server.url, r#""$T" run --task a --retry-for 1 -- echo ran"#), "ran\n");
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let server = Server::start("");
    server.send(
        json!({"type": "lease.started", "conversation_id": "c/1", "turn_id": "t", "request": "VAT\u{9b}\u{202e}"}),
    );
    for arguments in ["list", "list --json", "show c/1", "show c/1 --json"] {
        let text = printed(&server.url, &format!(r#""$T" {arguments}"#));
        assert!(text.contains("VAT") && !text.contains(['\u{9b}', '\u{202e}']), "{text}");
    }
}

#[test]
fn uninstalling_restores_the_file_byte_for_byte() {
    let line = r#"printf '\357\273\277{\r\n\t"z": 1.0e3,\r\n\t"hooks": {"Stop": [{"hooks": [{"command": "x"}]}]}\r\n}' > old
        cp old real; mkdir .claude; ln -s ../real .claude/settings.json
        "$T" hooks claude-code --install --url http://127.0.0.1:1 >&2
        "$T" hooks claude-code --install --token hush >&2
        cat real
        "$T" hooks claude-code --uninstall >&2
        cmp old real; cmp old .claude/settings.json.turnline-1.bak; test -L .claude/settings.json"#;
    let installed = printed("http://127.0.0.1:2", line);
    assert_eq!(installed.matches("127.0.0.1:2").count(), 14);
    assert!(!installed.contains("127.0.0.1:1") && !installed.contains("hush"));
}

#[test]
fn hook_commands_exit_silently_within_their_deadline() {
    let (silent, closed) = (TcpListener::bind("127.0.0.1:0").unwrap(), Server::prepare(""));
    for url in [format!("http://{}", silent.local_addr().unwrap()), closed.url.clone()] {
        for (host, event) in [("claude-code", "SessionStart"), ("codex", "Stop")] {
            let settings = printed(&url, &format!(r#""$T" hooks {host} --project "it's \$(x)""#));
            let settings: Value = serde_json::from_str(&settings).unwrap();
            let began = Instant::now();
            let output = shell(&url, settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap());
            assert!(began.elapsed() < Duration::from_secs(3));
            assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
        }
    }
}

#[test]
fn the_start_hook_reads_the_project_that_hooks_write() {
    for projects in ["", "projects = ['shop']"] {
        let token = "0123456789abcdef0123456789abcdef";
        let mut server = Server::start(&format!(
            "[[auth.tokens]]\nname = 'a'\ntoken = '{token}'\nscopes = ['ingest', 'read']\n{projects}"
        ));
        server.token = Some(token.into());
        for name in ["UserPromptSubmit", "Stop", "SessionEnd"] {
            let hook = json!({"hook_event_name": name, "session_id": "s", "cwd": "/app", "prompt": "Fix the VAT line"});
            server.call(reqwest::Method::POST, "/v1/hooks/claude-code", &hook.to_string()).ok();
        }
        let line = format!(r#"echo '{{"cwd": "/app"}}' | "$T" context --start-hook --token {token}"#);
        assert!(printed(&server.url, &line).contains("Fix the VAT line"), "{projects}");
    }
}

#[test]
fn the_curl_example_reports_its_pause_as_waiting() {
    let server = Server::start("");
    let line = r#"until "$T" list --state waiting | grep -q nightly; do sleep 1; done; sleep 1; echo y"#;
    let row = printed(&server.url, &format!(r#"({line}) | "$ROOT/examples/scheduled-run.sh""#));
    let row: Value = serde_json::from_str(&row).unwrap();
    expect(&row, json!({"state": "finished", "subtitle": "Packed and tested 1 entries"}));
    assert!(row["timing"]["waiting_ms"].as_i64() >= Some(1000));
}

#[test]
fn installing_keeps_permissions_and_leaves_an_unreadable_file_alone() {
    let line = r#"echo '{}' > good; chmod 640 good; "$T" hooks codex --install --file good >&2; ls -l good | cut -c1-10
        echo '{"a": 1,' > bad; "$T" hooks codex --install --file bad 2>&1 || cat bad"#;
    let said = printed("http://127.0.0.1:1", line);
    assert!(said.starts_with("-rw-r-----\nerror: ") && said.ends_with("\n{\"a\": 1,\n"), "{said}");
}

#[test]
fn watching_follows_a_change() {
    let server = Server::start("");
    let start =
        |request| json!({"type": "lease.started", "conversation_id": request, "turn_id": "t", "request": request});
    server.send(start("Earlier"));
    let mut watch = turnline().args(["list", "--watch", "--url", &server.url]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("“Earlier”")));
    server.send(start("Later"));
    assert!(lines.any(|line| line.contains("“Later”")));
    watch.kill().unwrap();
    watch.wait().unwrap();
}
