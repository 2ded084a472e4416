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

use super::Exit;

const FORWARDED: [Signal; 6] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT, Signal::USR1, Signal::USR2];
/// Only a parent can wait for a process, so the command's children are looked for this often.
const STOP_CHECK: Duration = Duration::from_millis(50);

pub struct Process {
    pub child: Child,
    pid: Pid,
    /// With no terminal the command leads a process group. With one it stays in ours, since a background group may
    /// not read the terminal, and Ctrl-Z has to stop us both.
    terminal: Option<File>,
    signals: Vec<(Signal, unix::Signal)>,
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
        let listen = |signal: Signal| Some((signal, unix::signal(SignalKind::from_raw(signal.as_raw())).ok()?));
        Ok(Self { child, pid, terminal, signals: FORWARDED.into_iter().filter_map(listen).collect() })
    }

    pub async fn wait(&mut self) -> io::Result<Exit> {
        let mut was_asked_to_stop = false;
        let status = loop {
            tokio::select! {
                biased;
                signal = next(&mut self.signals) => {
                    was_asked_to_stop |= matches!(signal, Signal::INT | Signal::TERM);
                    self.forward(signal).await;
                }
                status = self.child.wait() => break status?,
            }
        };
        let signal = status.signal();
        let was_stopped = [Signal::INT, Signal::TERM, Signal::HUP].iter().any(|stop| Some(stop.as_raw()) == signal);
        let code = status.code().or(signal.map(|signal| 128 + signal)).unwrap_or(1) as u8;
        Ok(Exit { code, signal, was_cancelled: was_asked_to_stop || was_stopped })
    }

    /// Resolves when someone wants this process gone.
    pub async fn interruption(&mut self) {
        while !matches!(next(&mut self.signals).await, Signal::INT | Signal::TERM | Signal::QUIT) {}
    }

    /// Asks the command and its children to exit, and kills those that have not after `grace`.
    pub async fn stop(&mut self, grace: Duration) -> io::Result<()> {
        let mut family = with_descendants(vec![self.pid]).await;
        // A stopped process acts on SIGTERM only once it continues.
        [Signal::TERM, Signal::CONT].into_iter().for_each(|signal| self.send(signal, &family));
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
        self.child.wait().await.map(drop)
    }

    async fn forward(&self, signal: Signal) {
        let is_foreground = |terminal| rustix::termios::tcgetpgrp(terminal) == Ok(process::getpgrp());
        match (signal, &self.terminal) {
            // The keyboard has signalled the whole group, and many programs take a second Ctrl-C as "skip the clean-up".
            (Signal::INT | Signal::QUIT, Some(terminal)) if is_foreground(terminal) => {}
            // These mean whatever the command says they do, and would kill its children.
            (Signal::USR1 | Signal::USR2, _) => drop(process::kill_process(self.pid, signal)),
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

async fn next(signals: &mut [(Signal, unix::Signal)]) -> Signal {
    poll_fn(|context| {
        let arrived =
            signals.iter_mut().find_map(|(signal, stream)| stream.poll_recv(context).is_ready().then_some(*signal));
        arrived.map_or(Poll::Pending, Poll::Ready)
    })
    .await
}

/// `ps` is the one way to list processes that every Unix shares. Where it is missing, only the group is reached.
async fn with_descendants(mut family: Vec<Pid>) -> Vec<Pid> {
    let listing = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output().await;
    let listing = String::from_utf8(listing.map(|output| output.stdout).unwrap_or_default()).unwrap_or_default();
    let pair = |line: &str| {
        let mut pids = line.split_whitespace().map(|word| Pid::from_raw(word.parse().ok()?));
        pids.next()?.zip(pids.next()?)
    };
    let mut others: Vec<_> = listing.lines().filter_map(pair).filter(|(pid, _)| !family.contains(pid)).collect();
    while let Some(index) = others.iter().position(|(_, parent)| family.contains(parent)) {
        family.push(others.swap_remove(index).0);
    }
    family
}
