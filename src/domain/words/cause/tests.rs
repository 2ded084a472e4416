//! The outputs have the shapes that the real programs print, shortened, with model-written messages.

use super::*;

#[track_caller]
fn check(stdout: &str, stderr: &str, expected: &str) {
    assert_eq!(failure(Output { stdout, stderr }, Exit::Code(1)).as_deref(), Some(expected));
    let merged = format!("{stdout}\n{stderr}");
    assert_eq!(failure(Output { stdout: &merged, stderr: "" }, Exit::Code(1)).as_deref(), Some(expected), "as a ping");
}

/// `expected` is one of the lines of `stderr`, which follows some ordinary output.
#[track_caller]
fn check_around(before: &str, expected: &str, after: &str) {
    check("Loading rates\nRead 40 rows\n", &format!("{before}\n{expected}\n{after}\n"), expected);
}

#[test]
fn a_node_crash_reads_as_its_error() {
    let stack = "    at load (/srv/rates.js:7:3)\n    at node:internal/main/run_main_module:28:49";
    let source = "/srv/rates.js:7\nthrow new Error(\"no rates today\");\n^\n";
    check_around(source, "Error: no rates today", &format!("{stack}\n\nNode.js v20.20.2"));
    let properties = format!("{stack} {{\n  errno: -2,\n  code: 'ENOENT',\n  path: '/a.csv'\n}}\n\nNode.js v20.20.2");
    check_around(
        "node:fs:573\n  return binding.open(\n  ^\n",
        "Error: ENOENT: no such file, open '/a.csv'",
        &properties,
    );
    check_around("  throw err;", "Error: Cannot find module 'pg'", &format!("Require stack:\n- /srv/a.js\n{stack}"));
    check_around("", "TypeError [ERR_INVALID_URL]: Invalid URL", stack);
    check_around(
        "throw \"over quota\"\n^",
        "over quota",
        "(Use `node --trace-uncaught ...` to show)\n\nNode.js v20.20.2",
    );
}

#[test]
fn a_python_traceback_reads_as_its_last_exception() {
    let stack =
        "Traceback (most recent call last):\n  File \"a.py\", line 2, in <module>\n    raise Bad(\"failed\")\n    ^^^^";
    let chain =
        format!("{stack}\nKeyError: 'a'\n\nDuring handling of the above exception, another exception occurred:\n");
    check_around(&format!("{chain}\n{stack}"), "RuntimeError: the feed is not JSON", "and a second line");
    check_around(stack, "AssertionError", "");
    let group = "  + Exception Group Traceback (most recent call last):\n  |   File \"a.py\", line 1\n  \
        | ExceptionGroup: sync (1 sub-exception)\n  +-+---- 1 ----\n    | OSError: no mirror is up\n    +--------";
    check("", group, "OSError: no mirror is up");
    check_around(stack, "shop.QuotaUsedUp: 500 of 500", "");
    check_around("a.py:1: DeprecationWarning: old call\n  old()", "no rows to export", "");
    check_around(stack, "AssertionError: 1 != 2", "\n------\nRan 1 test in 0.000s\n\nFAILED (failures=1)");
    let wrapper = format!("{stack}\nsubprocess.CalledProcessError: Command 'x' returned non-zero exit status 1.");
    check_around("", "gzip: a.sql: No space left on device", &wrapper);
}

#[test]
fn a_panic_or_an_exception_reads_as_its_message() {
    let note = "note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace";
    check_around("thread 'main' (71) panicked at src/main.rs:2:5:", "the ledger is unbalanced", note);
    let causes =
        "Error: cannot load rates\n\nCaused by:\n    0: cannot read a.csv\n    1: Permission denied (os error 13)\n";
    check("", causes, "Error: cannot load rates: Permission denied (os error 13)");
    let goroutines =
        "\ngoroutine 1 [running]:\nmain.(*Feed).load(0x0?, {0x4, 0x2})\n\t/srv/main.go:8 +0x1d\n".repeat(60);
    check_around(
        "",
        "panic: runtime error: index out of range [5] with length 3",
        &format!("{goroutines}exit status 2"),
    );
    let java = "Exception in thread \"main\" java.lang.RuntimeException: sync\n\tat A.main(A.java:3)\n\
        Caused by: java.io.IOException: disk full\n\tat A.save(A.java:9)\n\t... 1 more\n";
    check("", java, "java.io.IOException: disk full");
    check_around("", "a.rb:2:in `load': no rates (RuntimeError)", "\tfrom a.rb:5:in `<main>'");
}

#[test]
fn hints_and_wrappers_give_way_to_the_cause() {
    check_around(
        "",
        "ERROR:  relation \"x\" does not exist",
        "LINE 1: select * from x\n        ^\nHINT:  It cannot be.",
    );
    check_around("", "psql: error: connection to server failed: Connection refused", "\tIs the server running?");
    let advice = "fatal: Could not read from remote repository.\n\nPlease make sure you have the correct access rights\n\
        and the repository exists.";
    check_around("", "git@example.com: Permission denied (publickey).", advice);
    check_around("", "cp: cannot stat 'a.txt': No such file or directory", "make: *** [Makefile:3: all] Error 1");
    check_around(
        "",
        "a.c:1:19: error: 'x' undeclared",
        "    1 | return x;\n      |        ^\na.c:1:19: note: once only",
    );
    check_around("", "tar: a: Cannot stat: No such file", "tar: Exiting with failure status due to previous errors");
    check_around("  % Total    % Received\n  0     0 --:--:--\r  0     0", "curl: (52) Empty reply from server", "");
    check_around(
        "",
        "npm error Missing script: \"zz\"",
        "npm error\nnpm error   npm run\nnpm error A complete log of it",
    );
    check_around("", "Can't locate DBI.pm in @INC", "BEGIN failed--compilation aborted at a.pl line 1.");
    check_around("", "a.sh: line 4: pg_dumb: command not found", "Cleaning up");
    check("Building the site\n", "make: *** [Makefile:3: all] Error 1\n", "make: *** [Makefile:3: all] Error 1");
}

#[test]
fn an_error_beats_a_warning_on_either_stream() {
    check("ERROR: the volume is full\n", "warning: this flag is deprecated\n", "ERROR: the volume is full");
    check("The feed is stale\n", "WARN last error: timeout\n", "The feed is stale");
    check("ERROR timeout, retrying\nRead 3 rows, 0 failed\n", "too few rows\n", "too few rows");
}

#[test]
fn an_error_counts_until_the_run_has_moved_well_past_it() {
    let after = |count: usize| format!("ERROR: row 7 is bad\n{}", "Removed a file\n".repeat(count));
    check(&after(30), "", "ERROR: row 7 is bad");
    check(&after(30), "cannot reach the bucket", "cannot reach the bucket");
    check(&after(200), "the totals differ", "the totals differ");
}

#[test]
fn a_log_line_loses_its_wrapping() {
    check("2027-01-04 02:00:07,114 ERROR no rates\n2027-01-04 02:00:08,001 INFO closed\n", "", "ERROR no rates");
    check(r#"{"level":"error","msg":"upload stopped","error":"quota"}"#, "", "ERROR: upload stopped: quota");
    check("", "Error:\n  the bucket is gone\n", "Error: the bucket is gone");
}

#[test]
fn the_exit_speaks_when_the_output_does_not() {
    let line = |stdout, exit| failure(Output { stdout, stderr: "" }, exit);
    assert_eq!(line("Reading part 2", Exit::Signal(9)).unwrap(), "Killed by SIGKILL");
    assert_eq!(line("ERROR: one bad row", Exit::Signal(11)).unwrap(), "Killed by SIGSEGV");
    assert_eq!(line("Killed", Exit::Code(137)).unwrap(), "Killed by SIGKILL (exit code 137)");
    assert_eq!(line("FATAL ERROR: heap limit", Exit::Signal(6)).unwrap(), "Killed by SIGABRT: FATAL ERROR: heap limit");
    assert_eq!(line("Read 3\nReading part 2", Exit::Code(3)).unwrap(), "Exit code 3 after: Reading part 2");
    assert_eq!(line("}\n=====\n", Exit::Code(3)).unwrap(), "Exit code 3");
    assert_eq!(line("数据库已满", Exit::Unknown).unwrap(), "数据库已满");
    assert_eq!(line("", Exit::Unknown), None);
}

#[test]
fn an_outcome_is_the_last_line_that_says_something() {
    for (stdout, expected) in [
        ("Saved 3 tables\n=====\n", Some("Saved 3 tables")),
        ("Synced\n{\n  \"rows\": [\n    3\n  ]\n}\n", Some("Synced")),
        ("===== 5 passed in 0.2s =====", Some("5 passed in 0.2s")),
        ("Report\n------\n  Sent 4 mails\n", Some("Sent 4 mails")),
        ("10%\r50%\r100%", Some("100%")),
        ("Saved 3\nwarning: slow disk", Some("Saved 3")),
        ("{\"saved\": 3}", Some("{\"saved\": 3}")),
        ("Saved 12 tables\nDone.\n\nreal\t0m1.2s\nuser\t0m0.1s\n", Some("Saved 12 tables")),
        ("42", Some("42")),
        ("}\n\n", None),
    ] {
        assert_eq!(outcome(stdout).as_deref(), expected, "{stdout}");
    }
}
