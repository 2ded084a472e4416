//! `turnline run`, against a real server.

use reqwest::Method;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Database, Server, Shell, expect, until};

const ROW: &str = "/v1/conversations/job";
const TURNS: &str = "/v1/conversations/job/turns";

fn start() -> (Server, Shell) {
    let server = Server::start("");
    let shell = Shell::new(&server.url);
    (server, shell)
}

fn latest_turn(server: &Server) -> Value {
    server.get(TURNS)["items"][0].take()
}

#[test]
fn input_output_and_the_exit_code_pass_through() {
    let (server, shell) = start();
    let printed = shell.run(r"printf 'Saved 3 rows\n=====\n' | turnline run --task job -- sh -c 'cat; echo slow >&2'");
    assert_eq!((printed.code, &*printed.stdout, &*printed.stderr), (Some(0), "Saved 3 rows\n=====\n", "slow\n"));
    expect(
        &server.get(ROW),
        json!({"state": "finished", "subtitle": "Saved 3 rows", "origin": "scheduled", "timing": {"incomplete": false}}),
    );
    expect(&latest_turn(&server), json!({"exit_code": 0, "output_tail": null, "task_id": "job"}));
}

#[test]
fn the_line_of_a_failure_is_its_cause() {
    let (server, shell) = start();
    for (arguments, code, cause) in [
        ("-- sh -c 'echo ERROR: disk full; echo warning: old flag >&2; exit 3'", 3, "ERROR: disk full"),
        ("-- sh -c 'echo Loading batch 7; kill -9 $$'", 137, "Killed by SIGKILL"),
        ("-- sh -c 'echo }; exit 4'", 4, "Exit code 4"),
        ("--timeout 0.2 -- sleep 100", 124, "Timed out after 200ms"),
        ("-- ./absent", 127, "Cannot run ./absent: No such file or directory (os error 2)"),
    ] {
        assert_eq!(shell.run(&format!("turnline run --task job {arguments}")).code, Some(code), "{arguments}");
        let subtitle = format!("Failed · {cause}");
        expect(&server.get(ROW), json!({"subtitle": subtitle, "attention": {"reason": "failed", "text": cause}}));
        expect(&latest_turn(&server), json!({"exit_code": code}));
    }
}

#[test]
fn a_failed_run_keeps_the_end_of_its_output_without_secrets() {
    let (server, shell) = start();
    // It all goes to one stream, since nothing tells in which order two pipes were written.
    let script = "sh -c 'exec >&2; seq 5000; echo cannot reach postgres://shop:hunter22@db/shop; exit 1'";
    shell.run(&format!("turnline run --task job -- {script}"));
    let turn = latest_turn(&server);
    let tail = turn["output_tail"].as_str().unwrap();
    assert!((8000..=8192).contains(&tail.len()) && tail.contains("\n4999\n"), "{tail}");
    assert!(tail.contains("[secret]") && !turn.to_string().contains("hunter22"), "{turn}");
    assert!(shell.ok("turnline show job").contains("  Exit code  1\n  Output "));

    shell.run("turnline run --task job --tail 10 -- sh -c 'seq 5000; exit 1'");
    expect(&latest_turn(&server), json!({"output_tail": "4999\n5000"}));
    shell.run(&format!("turnline run --task job --tail 0 -- {script}"));
    expect(&latest_turn(&server), json!({"state": "failed", "output_tail": null}));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs setsid")]
fn the_latest_line_is_live_and_sigterm_calls_for_attention() {
    let (server, shell) = start();
    // A session of its own has no terminal, wherever the tests run.
    let mut run = shell.start("setsid turnline run --task job -- sh -c 'echo One; echo Copying part 2; sleep 100'");
    server.eventually(ROW, json!({"state": "running", "subtitle": "Copying part 2"}));
    run.signal(Signal::TERM);
    assert_eq!(run.wait(), Some(143));
    expect(&server.get(ROW), json!({"state": "cancelled", "attention": {"reason": "interrupted"}}));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs setsid")]
fn sigint_is_a_plain_cancellation() {
    let (server, shell) = start();
    // Tests that were started in the background inherit a SIGINT that is ignored.
    let mut run = shell.start("env --default-signal=INT setsid turnline run --task job -- sleep 100");
    server.eventually(ROW, json!({"state": "running"}));
    run.signal(Signal::INT);
    assert_eq!(run.wait(), Some(130));
    expect(&server.get(ROW), json!({"state": "cancelled", "attention": null}));
}

#[test]
fn the_flags_register_a_schedule() {
    let (server, shell) = start();
    shell.ok("turnline run --task job --project shop --schedule '0 2 * * *' --tz Asia/Tokyo --grace 10m -- true");
    shell.ok("turnline run --task sync --every 15m -- true");
    let nightly = json!({"schedule": "0 2 * * *", "tz": "Asia/Tokyo", "grace_seconds": 600.0});
    expect(
        &server.get("/v1/tasks")["items"],
        json!([
            {"conversation_id": "shop:job", "schedule": nightly, "runs": [{"state": "finished"}]},
            {"conversation_id": "sync", "schedule": {"every_seconds": 900.0, "grace_seconds": 300.0}},
        ]),
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn two_replicas_notice_a_miss_once() {
    let database = Database::postgres();
    let replicas = [Server::start(&database.setting()), Server::start(&database.setting())];
    replicas[0].call(Method::PUT, "/v1/tasks/job", r#"{"every_seconds": 0.2, "grace_seconds": 0}"#).ok();
    replicas[1].eventually(ROW, json!({"state": "missed"}));
    // Once a later task has been missed too, the sweeps have passed the first one again.
    replicas[1].call(Method::PUT, "/v1/tasks/later", r#"{"every_seconds": 1.5, "grace_seconds": 0}"#).ok();
    replicas[0].eventually("/v1/conversations/later", json!({"state": "missed"}));
    expect(&replicas[0].get(TURNS)["items"], json!([{"state": "missed"}]));
}

#[test]
fn a_restart_of_the_service_takes_no_time_from_a_run() {
    let (server, shell) = start();
    let mut run = shell.start("turnline run --task job --ttl 15 -- sh -c 'until [ -e done ]; do sleep 0.05; done'");
    server.eventually(ROW, json!({"state": "running"}));
    server.kill();
    server.launch();
    server.eventually(ROW, json!({"state": "running", "attention": null, "timing": {"incomplete": false}}));
    shell.ok("touch done");
    assert_eq!(run.wait(), Some(0));
}

#[test]
fn a_wrong_schedule_is_refused_before_the_command_runs() {
    let shell = Shell::new(&Server::prepare("").url);
    let printed = shell.run("turnline run --task job --schedule '0 25 * * *' --tz Moon/Tycho -- echo ran");
    assert_eq!((printed.code, &*printed.stdout), (Some(2), ""));
    assert!(printed.says("--schedule must be a cron expression") && printed.says("--tz must be"), "{printed:?}");
}

#[test]
fn no_overlap_skips_a_run_while_one_is_going() {
    let (server, shell) = start();
    let waits = "sh -c 'echo began; until [ -e done ]; do sleep 0.05; done'";
    let mut first = shell.start(&format!("turnline run --task job --no-overlap -- {waits}"));
    first.until_line("began");
    let second = shell.run("turnline run --task job --no-overlap -- echo second");
    assert!(second.is_success() && second.stdout.is_empty() && second.says("skipped"), "{second:?}");
    assert_eq!(shell.ok("turnline run --task other --no-overlap -- echo other"), "other\n");
    shell.ok("touch done");
    first.wait();
    assert_eq!(shell.ok("turnline run --task job --no-overlap -- echo third"), "third\n");
    expect(&server.get(TURNS)["items"], json!([{"state": "finished"}, {"state": "finished"}]));
}

#[test]
fn a_run_during_an_outage_arrives_later_with_its_true_times() {
    let server = Server::prepare("");
    let shell = Shell::new(&server.url);
    let printed =
        shell.run("turnline run --task job --retry-for 0.1 -- sh -c 'sleep 0.3; echo ERROR: no feed; exit 1'");
    assert!(printed.code == Some(1) && printed.says("will be reported later"), "{printed:?}");
    let outage_ended_at = jiff::Timestamp::now();
    server.launch();
    server.eventually(ROW, json!({"subtitle": "Failed · ERROR: no feed", "timing": {"incomplete": false}}));
    let turn = latest_turn(&server);
    assert!(turn["ended_at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap() < outage_ended_at);
    assert!(turn["timing"]["duration_ms"].as_i64() >= Some(300), "{turn}");
}

#[test]
fn a_run_that_lacked_a_token_arrives_with_the_next_that_has_one() {
    const TOKEN: &str = "a-token-for-the-tests";
    let mut server = Server::start(&format!("[[auth.tokens]]\nname = 't'\ntoken = '{TOKEN}'\nscopes = ['admin']"));
    server.token = Some(TOKEN.into());
    let shell = Shell::new(&server.url);
    assert!(shell.run("turnline run --task job --retry-for 0.1 -- false").says("will be reported later"));
    until("the sender to be refused", || shell.ok("turnline doctor").contains("set TURNLINE_TOKEN").then_some(()));
    shell.ok(&format!("turnline run --task other --token {TOKEN} -- true"));
    expect(&server.get(ROW), json!({"state": "failed"}));
}

#[test]
fn a_runner_that_slept_past_its_ttl_does_not_vouch_for_that_time() {
    let (server, shell) = start();
    let mut run = shell.start("turnline run --task job --ttl 0.5 -- sh -c 'until [ -e done ]; do sleep 0.05; done'");
    server.eventually(ROW, json!({"state": "running"}));
    run.signal(Signal::STOP);
    server.eventually(ROW, json!({"state": "interrupted"}));
    std::thread::sleep(std::time::Duration::from_millis(200));
    shell.ok("touch done");
    run.signal(Signal::CONT);
    assert_eq!(run.wait(), Some(0));
    let turn = latest_turn(&server);
    expect(&turn, json!({"state": "finished", "timing": {"incomplete": true}}));
    let time = |name: &str| turn[name].as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_millisecond();
    let left_out_ms = time("ended_at") - time("started_at") - turn["timing"]["duration_ms"].as_i64().unwrap();
    assert!(left_out_ms >= 500, "{turn}");
}

#[test]
fn a_timeout_stops_the_children_too() {
    let (_server, shell) = start();
    let script = r#"sh -c '(trap "" TERM; exec sleep 100) & echo $! > child; wait'"#;
    assert_eq!(shell.run(&format!("turnline run --task job --timeout 1 --kill-after 0.2 -- {script}")).code, Some(124));
    // A child that nobody has collected yet is listed with the state Z.
    let is_gone = || !shell.run("ps -o stat= -p $(cat child) | grep -v Z").is_success();
    until("the child to go", || is_gone().then_some(()));
}

#[test]
fn the_curl_example_reports_its_pause_as_waiting() {
    let (_server, shell) = start();
    let approver = "until turnline list --state waiting | grep -q nightly; do sleep 0.2; done; sleep 1; echo y";
    let row = shell.ok(&format!(r#"mkdir empty; cd empty; ({approver}) | "$ROOT/examples/scheduled-run.sh""#));
    let row: Value = serde_json::from_str(&row).unwrap();
    expect(&row, json!({"state": "finished", "subtitle": "Packed and tested 1 entries"}));
    assert!(row["timing"]["waiting_ms"].as_i64() >= Some(1000));
}
