//! The observer, given records in its inbox and files to read, on a clock that stands still between looks.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::Observer;
use crate::base::time::{Clock, Instant};
use crate::hosts::{self, HookEvent, Host, Json, Report};
use crate::local::process::Process;
use crate::local::record::Record;
use crate::local::spool::{Address, Parcel, Spool};
use crate::local::testing::Repository;

/// A machine with one agent's process. That runs `cat -u` once it has read a line, and lives until its input is closed.
struct Machine {
    host: &'static Host,
    folder: TempDir,
    spool: Spool,
    clock: Clock,
    agent: Child,
    process: Process,
    cwd: PathBuf,
}

impl Machine {
    fn new(host: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let address = Address { base: "http://127.0.0.1:1".parse().unwrap(), token: None };
        let spool = Spool::open_under(folder.path(), &address).unwrap();
        let agent = Command::new("sh").args(["-c", "read line; cat -u; exit"]).stdin(Stdio::piped()).spawn().unwrap();
        let process = Process::of(agent.id());
        let clock = Clock::stopped_at(Instant::from_unix_ms(1_800_000_000_000));
        Self { host: hosts::find(host).unwrap(), cwd: folder.path().into(), folder, spool, clock, agent, process }
    }

    fn observer(&self) -> Observer<'_> {
        Observer::resume(&self.spool, self.clock.clone()).unwrap()
    }

    fn transcript(&self) -> PathBuf {
        self.folder.path().join("projects/shop/s1.jsonl")
    }

    fn hook(&self, name: &str, fields: Value) {
        self.hook_of("s1", name, fields);
    }

    fn hook_of(&self, session_id: &str, name: &str, mut fields: Value) {
        fields["hook_event_name"] = name.into();
        fields["cwd"] = json!(self.cwd);
        let payload = fields.to_string();
        for hook in self.host.hooks(&Json::plain(&payload)) {
            let report = self.host.report(session_id.to_owned().try_into().unwrap(), Some(self.clock.now()), hook);
            let (transcript, process) = (Some(self.transcript()), Some(self.process));
            let record = Record { host: self.host.name.into(), report, transcript, process };
            self.spool.inbox.add(&[serde_json::to_string(&record).unwrap()]).unwrap();
        }
    }

    /// Looks after this long, and returns what reached the outbox.
    fn look(&self, observer: &mut Observer, after_ms: i64) -> Vec<Report> {
        self.clock.advance_ms(after_ms);
        observer.look().unwrap();
        let lines = self.spool.outbox.take().unwrap();
        self.spool.outbox.keep_only(&[]).unwrap();
        let report = |line: &String| match serde_json::from_str(line).unwrap() {
            Parcel::Report(report) => *report,
            Parcel::Events { .. } => panic!("the observer sends no native events"),
        };
        lines.iter().map(report).collect()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.agent.kill().ok();
        self.agent.wait().ok();
    }
}

fn append(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::File::options().create(true).append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

fn kinds(reports: &[Report]) -> Vec<String> {
    reports.iter().map(|report| json!(report.hook.event)["type"].as_str().unwrap().to_owned()).collect()
}

fn bash(id: &str, command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_use_id": id, "tool_input": {"command": command}})
}

#[test]
fn a_live_agent_renews_its_turn_and_its_death_ends_the_session() {
    let machine = Machine::new("claude-code");
    let mut observer = machine.observer();
    machine.hook("UserPromptSubmit", json!({"prompt": "Go"}));
    assert_eq!(kinds(&machine.look(&mut observer, 0)), ["prompt"]);
    assert_eq!(kinds(&machine.look(&mut observer, 3000)), ["alive"]);
    let last_seen_at = machine.clock.now();

    let pid = rustix::process::Pid::from_child(&machine.agent);
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
    rustix::process::waitpid(Some(pid), rustix::process::WaitOptions::empty()).unwrap();
    let reports = machine.look(&mut observer, 1500);
    assert_eq!(kinds(&reports), ["session_ends"]);
    assert!(reports[0].is_watched && reports[0].at == Some(last_seen_at));
    assert!(!observer.has_live_session());
}

#[test]
fn a_sleep_of_the_machine_is_reported_as_unobserved() {
    let machine = Machine::new("claude-code");
    let mut observer = machine.observer();
    machine.hook("UserPromptSubmit", json!({"prompt": "Go"}));
    machine.look(&mut observer, 1000);
    assert_eq!(kinds(&machine.look(&mut observer, 600_000))[..2], ["alive", "unobserved"]);
}

#[test]
fn the_status_file_tells_when_an_approval_was_granted() {
    let machine = Machine::new("claude-code");
    let mut observer = machine.observer();
    let status_file = machine.folder.path().join(format!("sessions/{}.json", machine.process.pid));
    let set_status = |status: &str| {
        let file = json!({"sessionId": "s1", "status": status, "statusUpdatedAt": machine.clock.now()});
        fs::remove_file(&status_file).ok();
        append(&status_file, &file.to_string());
    };
    set_status("waiting");
    machine.hook("UserPromptSubmit", json!({"prompt": "Go"}));
    machine.hook("PreToolUse", bash("u1", "make deploy"));
    machine.hook("PermissionRequest", bash("u1", "make deploy"));
    let asked = machine.look(&mut observer, 0);
    assert!(matches!(asked[2].hook.event, HookEvent::Permission { is_watched: true, .. }));
    assert_eq!(machine.look(&mut observer, 5000), []);

    set_status("busy");
    let granted_at = machine.clock.now();
    let granted = machine.look(&mut observer, 100);
    assert_eq!((kinds(&granted)[0].as_str(), granted[0].at), ("granted", Some(granted_at)));
}

#[test]
fn the_start_of_a_commands_process_tells_that_it_was_approved() {
    let mut machine = Machine::new("codex");
    // Processes carry the real time.
    machine.clock = Clock::default();
    let mut observer = machine.observer();
    machine.hook("UserPromptSubmit", json!({"prompt": "Go"}));
    machine.hook("PreToolUse", bash("u1", "cat -u"));
    machine.hook("PermissionRequest", bash("u1", "cat -u"));
    let mut is_granted = || {
        observer.look().unwrap();
        std::thread::sleep(std::time::Duration::from_millis(50));
        fs::read_to_string(machine.spool.path("outbox.ndjson")).unwrap().contains("granted")
    };
    assert!(!is_granted() && !is_granted());
    machine.agent.stdin.as_ref().unwrap().write_all(b"\n").unwrap();
    assert!((0..200).any(|_| is_granted()));
}

#[test]
fn a_transcript_is_read_in_whole_lines_and_what_is_unknown_in_it_is_skipped() {
    let machine = Machine::new("codex");
    let mut observer = machine.observer();
    machine.hook("UserPromptSubmit", json!({"prompt": "Go"}));
    machine.look(&mut observer, 0);
    let item = json!({"type": "AgentMessage", "phase": "commentary", "content": [{"text": "Reading the tax rules"}]});
    let line =
        json!({"timestamp": machine.clock.now(), "payload": {"type": "item_completed", "item": item}}).to_string();
    append(&machine.transcript(), &format!("not JSON\n{{\"payload\": 3}}\n{}", &line[..40]));
    assert_eq!(machine.look(&mut observer, 100), []);
    append(&machine.transcript(), &format!("{}\n", &line[40..]));
    assert_eq!(kinds(&machine.look(&mut observer, 100)), ["narration"]);
}

#[test]
fn a_second_sender_goes_on_counting_where_the_first_stopped() {
    let machine = Machine::new("codex");
    machine.hook("UserPromptSubmit", json!({"prompt": "Go"}));
    let first = machine.look(&mut machine.observer(), 0);
    machine.hook("Stop", json!({}));
    let second = machine.look(&mut machine.observer(), 100);
    let (repeat, rest) = second.split_first().unwrap();
    assert_eq!(*repeat, first[0]);
    assert_eq!(rest[0].serial.unwrap().number, 2);
    assert_eq!(rest[0].serial.unwrap().series, first[0].serial.unwrap().series);
}

#[test]
fn the_end_of_a_turn_goes_before_a_goodbye_that_overtook_it() {
    let machine = Machine::new("claude-code");
    let mut observer = machine.observer();
    machine.hook("UserPromptSubmit", json!({"prompt": "Go"}));
    machine.look(&mut observer, 0);
    machine.hook("SessionEnd", json!({}));
    assert_eq!(machine.look(&mut observer, 20), []);
    machine.hook("StopFailure", json!({"error": "billing_error"}));
    assert_eq!(kinds(&machine.look(&mut observer, 100)), ["fails", "session_ends"]);
}

#[test]
fn only_what_a_sessions_own_command_changed_counts_for_it() {
    let repository = Repository::new();
    let mut machine = Machine::new("claude-code");
    machine.cwd.clone_from(&repository.root);
    // Files carry the real time.
    machine.clock = Clock::default();
    let mut observer = machine.observer();
    let let_time_pass = || std::thread::sleep(std::time::Duration::from_millis(50));
    repository.write("README.md", "Edited before\n");
    let_time_pass();

    let edit = json!({"tool_name": "Write", "tool_input": {"file_path": repository.root.join("theirs.py")}});
    machine.hook("UserPromptSubmit", json!({"prompt": "Go"}));
    machine.hook("PreToolUse", bash("u1", "./generate"));
    machine.hook_of("s2", "PreToolUse", edit.clone());
    for path in ["src/tax.py", "new.txt", "build/out.bin", "theirs.py"] {
        repository.write(path, "Changed\n");
    }
    machine.hook_of("s2", "PostToolUse", edit);
    let_time_pass();
    machine.hook("PostToolUse", bash("u1", "./generate"));
    observer.look().unwrap();

    let lines = machine.spool.outbox.take().unwrap();
    let changed = lines.iter().find(|line| line.contains("files_changed")).unwrap();
    let paths = serde_json::from_str::<Value>(changed).unwrap()["report"]["hook"]["event"]["paths"].take();
    assert_eq!(paths, json!([repository.root.join("new.txt"), repository.root.join("src/tax.py")]));
    assert!(lines.iter().all(|line| !line.contains("generate") && !line.contains("command_words")));
}
