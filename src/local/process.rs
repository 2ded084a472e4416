//! The agent's process: whether it is still there, and which commands it has started.
//!
//! Linux tells both through `/proc`. Other Unix systems tell only the first, and Windows neither.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::time::Instant;

/// Linux counts a process's start in hundredths of a second since boot, whatever the kernel's own tick.
const MS_PER_TICK: i64 = 10;
/// A command is found long before its build has spawned this many.
const DESCENDANTS_MAX: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    /// Tells it from a later process with the same id, and from one in another container.
    started_ticks: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Life {
    Running,
    /// By Ctrl-Z, say.
    Suspended,
    Gone,
}

pub struct Command {
    pub line: String,
    pub started_at: Instant,
}

struct Stat {
    state: char,
    started_ticks: i64,
}

impl Process {
    pub fn of(pid: u32) -> Self {
        Self { pid, started_ticks: stat(pid).map(|stat| stat.started_ticks) }
    }

    #[cfg(unix)]
    pub fn parent() -> Option<Self> {
        Some(Self::of(std::os::unix::process::parent_id()))
    }

    #[cfg(not(unix))]
    pub fn parent() -> Option<Self> {
        None
    }

    pub fn life(self) -> Life {
        let Some(started_ticks) = self.started_ticks else {
            return if exists(self.pid) { Life::Running } else { Life::Gone };
        };
        match stat(self.pid).filter(|stat| stat.started_ticks == started_ticks).map(|stat| stat.state) {
            None | Some('Z' | 'X') => Life::Gone,
            Some('T') => Life::Suspended,
            Some(_) => Life::Running,
        }
    }

    pub fn shows_commands(self) -> bool {
        Path::new(&format!("/proc/{0}/task/{0}/children", self.pid)).exists()
    }

    /// The processes under this one.
    pub fn commands(self, now: Instant) -> Vec<Command> {
        let uptime = fs::read_to_string("/proc/uptime").unwrap_or_default();
        let Some(uptime_seconds) = uptime.split(' ').next().and_then(|seconds| seconds.parse::<f64>().ok()) else {
            return Vec::new();
        };
        let booted_at = now.plus_ms(-(uptime_seconds * 1000.0) as i64);
        let mut commands = Vec::new();
        let mut unvisited = children(self.pid);
        while commands.len() < DESCENDANTS_MAX
            && let Some(pid) = unvisited.pop()
        {
            unvisited.extend(children(pid));
            if let (Some(stat), Ok(line)) = (stat(pid), fs::read(format!("/proc/{pid}/cmdline"))) {
                let started_at = booted_at.plus_ms(stat.started_ticks * MS_PER_TICK);
                commands.push(Command { line: String::from_utf8_lossy(&line).into_owned(), started_at });
            }
        }
        commands
    }
}

fn stat(pid: u32) -> Option<Stat> {
    let bytes = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    // The fields follow the program's name, which is in brackets and may hold anything.
    let mut fields = text.rsplit_once(')')?.1.split_whitespace();
    Some(Stat { state: fields.next()?.chars().next()?, started_ticks: fields.nth(18)?.parse().ok()? })
}

fn children(pid: u32) -> Vec<u32> {
    let mut children = Vec::new();
    for thread in fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten() {
        let listed = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        children.extend(listed.split_whitespace().filter_map(|child| child.parse::<u32>().ok()));
    }
    children
}

#[cfg(unix)]
fn exists(pid: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    i32::try_from(pid).ok().and_then(Pid::from_raw).is_some_and(|pid| test_kill_process(pid).is_ok())
}

#[cfg(not(unix))]
fn exists(_pid: u32) -> bool {
    false
}
