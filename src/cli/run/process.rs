//! The running command on Unix: forwards signals to it, and can stop it with its children.

use std::fs::File;
use std::future::poll_fn;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::task::Poll;
use std::time::Duration;

use rustix::process::{self, Pid, Signal};
use tokio::process::{Child, Command};
use tokio::signal::unix::{self, SignalKind};

use super::exit::{Exit, Stop};

const FORWARDED: [Signal; 6] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT, Signal::USR1, Signal::USR2];
/// Only a parent can wait for a process, so the command's children are looked for this often.
const STOP_CHECK: Duration = Duration::from_millis(50);

pub struct Process {
    pub child: Child,
    pid: Pid,
    /// With no terminal the command leads a process group. With one it stays in ours, since a background group may
    /// not read the terminal, and Ctrl-Z has to stop us both.
    terminal: Option<File>,
    listeners: Vec<Listener>,
}

struct Listener {
    signal: Signal,
    arrivals: unix::Signal,
}

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let terminal = File::open("/dev/tty").ok();
        if terminal.is_none() {
            command.process_group(0);
        }
        let child = command.spawn()?;
        let pid = child.id().and_then(|id| Pid::from_raw(id as i32)).ok_or(io::ErrorKind::NotFound)?;
        // Only after the spawn, so that the command inherits what `nohup` ignores.
        let mut listeners = Vec::new();
        for signal in FORWARDED {
            if let Ok(arrivals) = unix::signal(SignalKind::from_raw(signal.as_raw())) {
                listeners.push(Listener { signal, arrivals });
            }
        }
        Ok(Self { child, pid, terminal, listeners })
    }

    pub async fn wait(&mut self) -> io::Result<Exit> {
        let mut asked_by = None;
        let status = loop {
            tokio::select! {
                biased;
                signal = next(&mut self.listeners) => {
                    if matches!(signal, Signal::INT | Signal::TERM) {
                        asked_by = Some(signal);
                    }
                    self.forward(signal).await;
                }
                status = self.child.wait() => break status?,
            }
        };
        let signal = status.signal();
        let stop = match asked_by.or(signal.and_then(Signal::from_named_raw)) {
            Some(Signal::TERM) if self.terminal.is_none() => Some(Stop::System),
            Some(Signal::INT | Signal::TERM | Signal::HUP) => Some(Stop::Person),
            _ => None,
        };
        let code = status.code().or(signal.map(|signal| 128 + signal)).unwrap_or(1) as u8;
        Ok(Exit { code, signal, stop })
    }

    /// Resolves when someone wants this process gone.
    pub async fn interruption(&mut self) {
        while !matches!(next(&mut self.listeners).await, Signal::INT | Signal::TERM | Signal::QUIT) {}
    }

    /// Asks the command and its children to exit, and kills those that have not after `grace`.
    pub async fn stop(&mut self, grace: Duration) -> io::Result<()> {
        let mut family = with_descendants(vec![self.pid]).await;
        // A stopped process acts on SIGTERM only once it continues.
        self.send(Signal::TERM, &family);
        self.send(Signal::CONT, &family);
        let all_gone = async {
            let _ = self.child.wait().await;
            loop {
                family.retain(|pid| process::test_kill_process(*pid).is_ok());
                if family.is_empty() && process::test_kill_process_group(self.pid).is_err() {
                    return;
                }
                tokio::time::sleep(STOP_CHECK).await;
            }
        };
        if tokio::time::timeout(grace, all_gone).await.is_err() {
            self.send(Signal::KILL, &with_descendants(family).await);
        }
        self.child.wait().await?;
        Ok(())
    }

    async fn forward(&self, signal: Signal) {
        let is_foreground = |terminal| rustix::termios::tcgetpgrp(terminal) == Ok(process::getpgrp());
        match (signal, &self.terminal) {
            // The keyboard has signalled the whole group, and many programs take a second Ctrl-C as "skip the clean-up".
            (Signal::INT | Signal::QUIT, Some(terminal)) if is_foreground(terminal) => {}
            // These mean whatever the command says they do, and would kill its children.
            (Signal::USR1 | Signal::USR2, _) => {
                let _ = process::kill_process(self.pid, signal);
            }
            (_, None) => self.send(signal, &[]),
            (_, Some(_)) => self.send(signal, &with_descendants(vec![self.pid]).await),
        }
    }

    /// Signals the command's group, if it leads one, and those of `family` outside it. Any may have exited by now.
    fn send(&self, signal: Signal, family: &[Pid]) {
        let _ = process::kill_process_group(self.pid, signal);
        for pid in family.iter().filter(|pid| process::getpgid(Some(**pid)) != Ok(self.pid)) {
            let _ = process::kill_process(*pid, signal);
        }
    }
}

async fn next(listeners: &mut [Listener]) -> Signal {
    poll_fn(|context| {
        for listener in listeners.iter_mut() {
            if listener.arrivals.poll_recv(context).is_ready() {
                return Poll::Ready(listener.signal);
            }
        }
        Poll::Pending
    })
    .await
}

struct Listed {
    pid: Pid,
    parent: Pid,
}

/// `ps` is the one way to list processes that every Unix shares. Where it is missing, only the group is reached.
async fn with_descendants(mut family: Vec<Pid>) -> Vec<Pid> {
    let Ok(listing) = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output().await else {
        return family;
    };
    let mut others = Vec::new();
    for line in String::from_utf8_lossy(&listing.stdout).lines() {
        let mut pids = line.split_whitespace().map(|word| Pid::from_raw(word.parse().ok()?));
        if let (Some(Some(pid)), Some(Some(parent))) = (pids.next(), pids.next())
            && !family.contains(&pid)
        {
            others.push(Listed { pid, parent });
        }
    }
    while let Some(index) = others.iter().position(|other| family.contains(&other.parent)) {
        family.push(others.swap_remove(index).pid);
    }
    family
}
