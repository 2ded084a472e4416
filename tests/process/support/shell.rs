//! A user's shell, with a home folder of its own.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{self, Receiver};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use super::{PATIENCE, until};

/// In its lines, `turnline` is the binary under test, which talks to `url`, and `$ROOT` is the repository.
pub struct Shell {
    home: TempDir,
    url: String,
}

/// What a command that has ended left behind.
#[derive(Debug)]
pub struct Printed {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// A command in the background. It is killed when this is dropped.
pub struct Running {
    child: Child,
    lines: Receiver<String>,
}

impl Shell {
    pub fn new(url: &str) -> Self {
        Self { home: tempfile::tempdir().unwrap(), url: url.to_owned() }
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn command(&self, line: &str) -> Command {
        let binary_folder = Path::new(env!("CARGO_BIN_EXE_turnline")).parent().unwrap();
        let path = format!("{}:{}", binary_folder.display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command.args(["-ec", line]).current_dir(&self.home).stdin(Stdio::null());
        command.env_clear().env("PATH", path).env("HOME", self.home.path()).env("TMPDIR", self.home.path());
        command.env("ROOT", env!("CARGO_MANIFEST_DIR")).env("TURNLINE_URL", &self.url);
        command
    }

    pub fn run(&self, line: &str) -> Printed {
        self.command(line).output().unwrap().into()
    }

    /// The stdout of a line that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let printed = self.run(line);
        assert!(printed.is_success(), "{line}: {printed:#?}");
        printed.stdout
    }

    /// Starts one command, which takes the shell's place so that signals reach it.
    pub fn start(&self, line: &str) -> Running {
        let mut child = self.command(&format!("exec {line}")).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Running { child, lines }
    }
}

impl Printed {
    pub fn is_success(&self) -> bool {
        self.code == Some(0)
    }

    /// Whether either stream holds these words.
    pub fn says(&self, words: &str) -> bool {
        self.stdout.contains(words) || self.stderr.contains(words)
    }
}

impl From<Output> for Printed {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

impl Running {
    /// Reads stdout up to the next line that holds these words, and returns that line.
    #[track_caller]
    pub fn until_line(&self, words: &str) -> String {
        loop {
            match self.lines.recv_timeout(PATIENCE) {
                Ok(line) if line.contains(words) => return line,
                Ok(_) => {}
                Err(error) => panic!("no line with {words}: {error}"),
            }
        }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for the command to end by itself, and returns its exit code.
    pub fn wait(&mut self) -> Option<i32> {
        until("the command to end", || self.child.try_wait().unwrap()).code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
