//! What `turnline hook` adds to each step of a coding agent.

use std::io::Write;
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::bench::Bench;
use crate::conversation::Conversation;
use crate::figures::{median, millis, percentile, report};

const CALLS: usize = 300;

pub fn with_service_hung(bench: &Bench) {
    // The kernel accepts its connections, and nothing ever answers them.
    let hung = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", hung.local_addr().unwrap());
    // The background sender exits once this folder is gone.
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(&bench.binary);
    command.args(["hook", "claude-code", "--url", &url]).env_clear().env("HOME", home.path()).stdin(Stdio::piped());
    let mut conversation = Conversation::new(0);
    let mut p50_ms = Vec::new();
    let mut p99_ms = Vec::new();
    for _ in 0..bench.rounds {
        let samples: Vec<f64> = (0..CALLS).map(|_| call_ms(&mut command, &conversation.hook())).collect();
        p50_ms.push(median(samples.clone()));
        p99_ms.push(percentile(samples, 99));
    }
    assert!(home.path().read_dir().unwrap().next().is_some(), "the hooks left nothing in the spool");
    let result = format!("{:.1} ms (p50 {:.1} ms)", median(p99_ms), median(p50_ms));
    report("`turnline hook`, p99, with the service hung", &result);
}

fn call_ms(command: &mut Command, payload: &str) -> f64 {
    let began = Instant::now();
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    millis(began.elapsed())
}
