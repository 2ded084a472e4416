//! The running command where there are no Unix signals. The console gives Ctrl-C to the command by itself.

use std::io;
use std::time::Duration;

use tokio::process::{Child, Command};

use super::exit::{Exit, Stop};

pub struct Process {
    pub child: Child,
}

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Ok(Self { child: command.spawn()? })
    }

    pub async fn wait(&mut self) -> io::Result<Exit> {
        let mut stop = None;
        let status = loop {
            tokio::select! {
                Ok(()) = tokio::signal::ctrl_c() => stop = Some(Stop::Person),
                status = self.child.wait() => break status?,
            }
        };
        let code = status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1);
        Ok(Exit { code, signal: None, stop })
    }

    /// Resolves when someone wants this process gone.
    pub async fn interruption(&mut self) {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending::<()>().await;
        }
    }

    /// There is no polite way to ask here, so the command and its children are ended at once.
    pub async fn stop(&mut self, _grace: Duration) -> io::Result<()> {
        if let Some(id) = self.child.id() {
            let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output().await;
        }
        self.child.kill().await
    }
}
