//! The one line that stands for a run: what it did, or why it failed. `turnline run` and pings share these rules.
//!
//! Programs seldom end on their cause. A stack, a hint or a wrapper's own complaint follows it. So each line is given
//! a kind by its shape, and the strongest line near the end wins. The output must already be free of escape sequences.
//! Lines are returned whole, so that a secret is still found whole when the service hides it.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::model_line::is_lifecycle_string;

/// How many lines of a stream are read, from its end. It holds a deep stack, and bounds the work for a ping.
const LINES_READ_MAX: usize = 2000;
/// A labelled error with at most this many messages after it is the cause, whatever they say.
const ERROR_REACH_NEAR: usize = 8;
/// One further back still beats ordinary lines, such as those of a clean-up. Beyond this the run had recovered from it.
const ERROR_REACH_FAR: usize = 50;
/// Words like "cannot" also occur in healthy output, so they count only at the very end.
const TROUBLE_REACH: usize = 4;

/// What a run wrote. Where the two streams are not told apart, as in a ping, all of it is `stdout`.
#[derive(Clone, Copy, Default)]
pub struct Output<'a> {
    pub stdout: &'a str,
    pub stderr: &'a str,
}

/// How a failed run ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    Unknown,
}

impl Exit {
    /// Such as `Exit code 3` or `Killed by SIGKILL`.
    pub fn describe(self) -> Option<String> {
        match (self, self.signal_name()) {
            (Self::Signal(_), Some(name)) => Some(format!("Killed by {name}")),
            (Self::Signal(number), None) => Some(format!("Killed by signal {number}")),
            (Self::Code(code), Some(name)) => Some(format!("Killed by {name} (exit code {code})")),
            (Self::Code(code), None) => Some(format!("Exit code {code}")),
            (Self::Unknown, _) => None,
        }
    }

    /// A shell reports a child's death by a signal as 128 plus its number. Only the codes that programs do not choose
    /// for themselves are read that way: git, for one, exits with 129 on a usage error.
    fn signal_name(self) -> Option<&'static str> {
        let number = match self {
            Self::Signal(number) => number,
            Self::Code(code @ (134 | 137 | 139 | 141 | 143)) => code - 128,
            Self::Code(_) | Self::Unknown => return None,
        };
        let is_linux = cfg!(target_os = "linux");
        Some(match number {
            1 => "SIGHUP",
            2 => "SIGINT",
            3 => "SIGQUIT",
            4 => "SIGILL",
            5 => "SIGTRAP",
            6 => "SIGABRT",
            7 if is_linux => "SIGBUS",
            8 => "SIGFPE",
            9 => "SIGKILL",
            10 if is_linux => "SIGUSR1",
            11 => "SIGSEGV",
            12 if is_linux => "SIGUSR2",
            13 => "SIGPIPE",
            14 => "SIGALRM",
            15 => "SIGTERM",
            24 => "SIGXCPU",
            25 => "SIGXFSZ",
            _ => return None,
        })
    }
}

/// The line of a run that succeeded: its last message but a bare `Done`. A warning counts only if there is nothing else.
pub fn outcome(stdout: &str) -> Option<String> {
    let mut messages = messages(stdout);
    messages.retain(|message| !is_lifecycle_string(&message.text));
    let last = messages.iter().rfind(|message| message.kind != Kind::Warning).or(messages.last());
    last.map(|message| message.text.clone())
}

/// What a running command has said last.
pub fn latest(output: &str) -> Option<String> {
    messages(output).pop().map(|message| message.text)
}

/// The line of a run that failed. `None` only if it wrote nothing and its exit is unknown.
pub fn failure(output: Output, exit: Exit) -> Option<String> {
    // Buffering reorders the two streams, so each is read by itself. Of equal lines, the one on stderr wins.
    let best = [output.stdout, output.stderr].into_iter().filter_map(strongest).max_by_key(|best| best.strength);
    let Some(ending) = exit.describe() else { return best.map(|best| best.text) };
    let Some(Candidate { text, strength }) = best else { return Some(ending) };
    let line = match exit.signal_name() {
        // A program aborts itself, and says why first. Any other signal struck whatever it was doing.
        Some("SIGABRT") if strength >= Strength::Trouble => format!("{ending}: {text}"),
        Some(_) => ending,
        None if matches!(exit, Exit::Signal(_)) => ending,
        None if strength <= Strength::Progress => format!("{ending} after: {text}"),
        None => text,
    };
    Some(line)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    /// Labelled as one: `ERROR …`, `fatal: …`, `ValueError: …`.
    Error,
    /// Unlabelled, but in words of failure: `cp: cannot stat …`.
    Trouble,
    Plain,
    /// Says only that something below it failed: `make: *** [all] Error 1`.
    Wrapper,
    /// Says what was being done: `Loading batch 7`.
    Progress,
    Warning,
}

/// How well a message explains a failure, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Warning,
    Progress,
    Wrapper,
    Plain,
    FarError,
    Trouble,
    NearError,
}

struct Message {
    text: String,
    kind: Kind,
}

struct Candidate {
    text: String,
    strength: Strength,
}

/// The message of one stream that best explains a failure. Of equals, it is the last.
fn strongest(stream: &str) -> Option<Candidate> {
    let mut best: Option<Candidate> = None;
    let mut messages_after = 0;
    let mut has_work_after = false;
    for Message { text, kind } in messages(stream).into_iter().rev() {
        let strength = match kind {
            Kind::Error if messages_after <= ERROR_REACH_NEAR => Some(Strength::NearError),
            Kind::Error if messages_after <= ERROR_REACH_FAR => Some(Strength::FarError),
            Kind::Trouble if messages_after <= TROUBLE_REACH => Some(Strength::Trouble),
            Kind::Plain if !has_work_after => Some(Strength::Plain),
            Kind::Wrapper => Some(Strength::Wrapper),
            Kind::Progress => Some(Strength::Progress),
            Kind::Warning => Some(Strength::Warning),
            Kind::Error | Kind::Trouble | Kind::Plain => None,
        };
        if let Some(strength) = strength
            && best.as_ref().is_none_or(|best| strength > best.strength)
        {
            best = Some(Candidate { text, strength });
        }
        if !matches!(kind, Kind::Warning | Kind::Wrapper) {
            messages_after += 1;
            has_work_after = true;
        }
    }
    best
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the tests use every pattern")
}

/// Stacks, hints, dumps and sign-offs: lines that only accompany a message.
static ACCOMPANIMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x-u)
        ^\s+(at\ |from\ [!-~]+:\d|File\ "|\d+:\ |\d*\ *\||-->|=\ |\.\.\.\ \d+\ |/[!-~]+:\d+|raise\ |throw\ )
        | ^\s*("[\ -~]*":\ |\#\d+\ |(?i:note|hint|help|detail|context):|LINE\ \d+:|\[cause\]:) | :\d+:\ note:
        | ^(Node\.js\ v\d|Traceback\ \(|(?i:stack\ (back)?trace):|Require\ stack:|goroutine\ \d|created\ by\ |\[signal\ SIG)
        | ^(During\ handling\ of\ |The\ above\ exception\ |\(Use\ `node\ |For\ more\ information|Try\ '[\ -~]+--help)
        | ^(Please\ make\ sure\ you|and\ the\ repository\ exists|make(\[\d+\])?:\ (Entering|Leaving)\ |Execution\ halted)
        | ^[\w/]+\.[\w./*()\[\]]+\([\w\ ,.?{}]*\)$
        | ^(real|user|sys)\s+[\d.m]+s?$
        | ^npm\ (ERR!|error)($|\ (code|errno|syscall|path|command|workspace|location|A\ complete\ log|To\ see|\ ))
        "#,
    )
});

/// Python draws a margin beside the errors of a group, which makes them look like a compiler's source lines.
static GROUPED_ERROR: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ +\| ([A-Za-z_.]+(Error|Exception|Group): .*)"));

static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi-u)
        \*\*\*\ \[[\ -~]*\]\ Error\ \d | ^exit\ (status|code):?\ \d+$ | ^FAILED\ \(\w+=\d | ^Ran\ \d+\ tests?\ in
        | (command|script|process|job|recipe|build)\ (failed|exited)(\ with\ (exit\ )?(code|status):?\ \d+)?\.?$
        | returned\ non-zero\ exit\ status | lifecycle\ script | exiting\ with\ failure\ status | error\ is\ not\ recoverable
        | could\ not\ compile\ ` | aborting\ due\ to | could\ not\ read\ from\ remote\ repository | failed\ to\ push\ some\ refs
        | compilation\ aborted | ^rsync\ error: | ^error:\ test\ failed,\ to\ rerun | ld\ returned\ \d | child\ returned\ status
        | ^\d+\ (failed|errors?)\b[\ -~]*\ in\ [\d.]+s
        ",
    )
});

static ERROR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
        \b(ERROR|FATAL|CRITICAL|PANIC|SEVERE)\b | (^|[\ \[:])(?i:error|fatal|panic)(\[\w+\]|\ [A-Z]*\d+)?[:\]]
        | \w(Error|Exception|Rejection)(\ \[\w+\])?(:\ |\)?$) | ^(Exception|E):\  | ^npm\ (ERR!|error)\  | level=(error|fatal)
        ",
    )
});

/// An error that the program says it will get over is a warning too.
static WARNING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
        \b(WARN|WARNING|NOTICE|DEBUG)\b | (^|[\ \[:])(?i:warn|warning|notice|deprecated)[:\]] | \wWarning:\  | ^W:\x20
        | ^npm\ (warn|notice) | ^(?i:warning)\  | level=(warn|debug)
        ",
    )
});

static RECOVERY: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\b(retrying|will retry|trying again)\b|\(ignored\)"));

static TROUBLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi-u)
        \b(error|failed|failure|cannot|can't|could\ not|couldn't|unable\ to|not\ found|no\ such|no\ space|denied|refused
          |rejected|timed\ out|invalid|missing|unbound|unexpected|exceeded|unreachable|unauthorized|forbidden|aborted
          |does\ not\ exist|not\ permitted|not\ set|out\ of\ memory|giving\ up|segmentation\ fault)\b
        | ^curl:\ \(\d+\) | :\ \*\*\*\x20
        ",
    )
});

/// `0 failed` and `errors: 0` report that nothing went wrong.
static ZERO_COUNT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)\b(0|no) (errors?|failed|failures?)\b|\b(errors?|failed|failures?) ?[:=] ?0\b"));

static PROGRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)^(\[?INFO\]?:? +)?[A-Za-z][a-z]{2,}ing\b|\.\.\.$|\d%|^\++ "));

static TIME_PREFIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?-u)^\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d([.,]\d+)?(Z|[+-]\d\d:?\d\d)?\]?:? +(- )?")
});

/// The lines that say something, oldest first. A carriage return ends a line too, as in a progress bar.
fn messages(stream: &str) -> Vec<Message> {
    let mut lines: Vec<&str> =
        stream.rsplit(['\n', '\r']).filter(|line| !line.trim().is_empty()).take(LINES_READ_MAX).collect();
    lines.reverse();
    let mut messages: Vec<Message> = Vec::new();
    // Whether the indented lines that come next belong to the line above, as a stack's source lines do.
    let mut is_in_detail = false;
    let mut lines = lines.into_iter().map(str::trim_end).peekable();
    while let Some(line) = lines.next() {
        let is_indented = line.starts_with([' ', '\t']);
        if line == "Caused by:" {
            // Rust lists an error's causes from the outermost to the root.
            let root = std::iter::from_fn(|| lines.next_if(|next| next.starts_with(' '))).last();
            if let (Some(error), Some(root)) = (messages.last_mut(), root) {
                let root = root.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit());
                error.text = format!("{}: {}", error.text, root.trim_start_matches(": "));
            }
        } else if line.starts_with("thread '") && line.contains(" panicked at ") {
            let message = if line.ends_with(':') { lines.next() } else { None };
            messages.push(Message { text: message.unwrap_or(line).trim().to_owned(), kind: Kind::Error });
            is_in_detail = true;
        } else if let Some(error) = GROUPED_ERROR.captures(line) {
            messages.push(Message { text: error[1].to_owned(), kind: Kind::Error });
        } else if ACCOMPANIMENT.is_match(line) || !line.contains(char::is_alphanumeric) {
            is_in_detail = is_in_detail || !is_rule(line);
        } else {
            let mut message = read(line);
            if is_indented && is_in_detail && message.kind != Kind::Error {
                continue;
            }
            if message.kind == Kind::Error
                && message.text.ends_with(':')
                && let Some(rest) = lines.next_if(|next| !ACCOMPANIMENT.is_match(next))
            {
                message.text = format!("{} {}", message.text, rest.trim());
            }
            is_in_detail = matches!(message.kind, Kind::Error | Kind::Warning);
            messages.push(message);
        }
    }
    messages
}

const DECORATION: [char; 10] = ['=', '-', '*', '#', '_', '~', '─', '━', '═', ' '];

fn is_rule(line: &str) -> bool {
    line.trim_matches(DECORATION).is_empty()
}

fn read(line: &str) -> Message {
    let text = bare(line);
    let text = log_record(text).unwrap_or_else(|| text.to_owned());
    let counted = ZERO_COUNT.replace_all(&text, "");
    // Whichever label comes first is the line's own: `WARN last error: timeout` is a warning.
    let error_at = ERROR.find(&counted).map(|label| label.start());
    let warning_at = WARNING.find(&counted).map(|label| label.start());
    let kind = if WRAPPER.is_match(&text) {
        Kind::Wrapper
    } else if RECOVERY.is_match(&text) || warning_at.is_some_and(|at| error_at.is_none_or(|error_at| at < error_at)) {
        Kind::Warning
    } else if error_at.is_some() {
        Kind::Error
    } else if TROUBLE.is_match(&counted) {
        Kind::Trouble
    } else if PROGRESS.is_match(&text) && !text.starts_with("Nothing") && !text.starts_with("Something") {
        Kind::Progress
    } else {
        Kind::Plain
    };
    Message { text, kind }
}

/// The line without a log's timestamp, a banner around it, or the label of a nested error.
fn bare(line: &str) -> &str {
    let mut text = line.trim();
    if let Some(time) = TIME_PREFIX.find(text) {
        text = &text[time.end()..];
    }
    let is_banner = |edge: &str| text.starts_with(edge) && text.ends_with(edge);
    if ["==", "--", "**", "##", "__", "──"].into_iter().any(is_banner) {
        text = text.trim_matches(DECORATION);
    }
    text.trim_start_matches("Caused by: ")
}

/// The message of a line of a JSON log, behind its level if that is a warning or worse.
fn log_record(line: &str) -> Option<String> {
    let record: Value = serde_json::from_str(line).ok()?;
    let field = |names: &[&str]| names.iter().find_map(|name| record.get(name)?.as_str());
    let level = field(&["level", "severity", "levelname"])?.to_uppercase();
    let mut text = field(&["message", "msg", "event"])?.lines().next()?.to_owned();
    if let Some(error) = field(&["error", "err"]).and_then(|error| error.lines().next()) {
        text = format!("{text}: {error}");
    }
    Some(if level == "INFO" { text } else { format!("{level}: {text}") })
}

#[cfg(test)]
mod tests;
