//! `turnline service`: keeps the service running for this user, through systemd or launchd.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand};
use etcetera::base_strategy::{BaseStrategy, choose_base_strategy, choose_native_strategy};

use super::flags::SettingsFlags;
use super::{program, terminal};
use crate::hosts::shell_word;
use crate::local::folders;

const EXAMPLES: &str = "\
Examples:
  turnline service install
  turnline service install --config ~/turnline.toml
  turnline service uninstall";
const NAME: &str = "turnline";

/// Keep the service running for this user, as a systemd user unit or a launchd agent
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Service {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Start the service now and at every login, with its database in your data folder; safe to repeat
    Install {
        /// A settings file, which then also decides where the database is
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
        /// The address to listen on [default: 127.0.0.1:7411]
        #[arg(long, value_name = "ADDR")]
        listen: Option<String>,
    },
    /// Stop the service, and no longer start it; its database stays
    Uninstall,
}

#[derive(Clone, Copy)]
enum Manager {
    Systemd,
    Launchd,
}

/// What the manager is to run.
struct Definition {
    command_line: Vec<String>,
    folder: String,
}

impl Service {
    pub fn run(self) -> Result<()> {
        let manager = match std::env::consts::OS {
            "linux" => Manager::Systemd,
            "macos" => Manager::Launchd,
            _ => bail!("this needs systemd or launchd; have your system run `turnline serve` at login instead"),
        };
        let folder = choose_native_strategy().context("there is no home directory")?.data_dir().join(NAME);
        match self.action {
            Action::Install { config, listen } => install(manager, &folder, config, listen),
            Action::Uninstall => uninstall(manager, &folder),
        }
    }
}

fn install(manager: Manager, folder: &Path, config: Option<PathBuf>, listen: Option<String>) -> Result<()> {
    let mut command_line = vec![program::path()?, "serve".into()];
    if let Some(config) = config {
        let config = std::path::absolute(config)?;
        command_line.extend(["--config".into(), text(&config)?]);
        // A mistake shows here, and not only in the manager's log.
        SettingsFlags { config: Some(config), listen: listen.clone(), database: None, model_url: None, model: None }
            .load()?;
    } else {
        command_line.extend(["--database".into(), text(&folder.join("turnline.db"))?]);
    }
    if let Some(listen) = listen {
        command_line.extend(["--listen".into(), listen]);
    }
    let definition = Definition { command_line, folder: text(folder)? };
    let has_control = |word: &String| word.contains(char::is_control);
    ensure!(!definition.command_line.iter().any(has_control), "a path or an address holds a control character");

    let path = manager.file()?;
    folders::create(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    fs::create_dir_all(path.parent().unwrap_or(folder))
        .and_then(|()| fs::write(&path, manager.render(&definition)))
        .with_context(|| format!("cannot write {}", path.display()))?;
    if let Err(error) = manager.start(&path) {
        let words: Vec<_> = definition.command_line.iter().map(|word| shell_word(word)).collect();
        let by_hand = format!("cd {} && {}", shell_word(&definition.folder), words.join(" "));
        bail!("{} is written, but the service did not start: {error:#}; to run it yourself: {by_hand}", path.display());
    }
    let said =
        format!("turnline now runs for this user, from {}.\nIts folder is {}.\n", path.display(), folder.display());
    terminal::print(&terminal::lines(&said))
}

fn uninstall(manager: Manager, folder: &Path) -> Result<()> {
    let path = manager.file()?;
    if !path.exists() {
        return terminal::print("The service is not installed.\n");
    }
    if let Err(error) = manager.stop() {
        terminal::note(&format!("warning: the service may still be running: {error:#}"));
    }
    fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    let said = format!("Removed {}.\nThe data stays in {}.\n", path.display(), folder.display());
    terminal::print(&terminal::lines(&said))
}

fn text(path: &Path) -> Result<String> {
    path.to_str().map(String::from).with_context(|| format!("{} is not UTF-8", path.display()))
}

impl Manager {
    fn file(self) -> Result<PathBuf> {
        Ok(match self {
            Self::Systemd => choose_base_strategy()?.config_dir().join("systemd/user/turnline.service"),
            Self::Launchd => program::home()?.join("Library/LaunchAgents/turnline.plist"),
        })
    }

    fn render(self, definition: &Definition) -> String {
        match self {
            Self::Systemd => unit(definition),
            Self::Launchd => property_list(definition),
        }
    }

    fn start(self, file: &Path) -> Result<()> {
        match self {
            Self::Systemd => {
                call("systemctl", &["--user", "daemon-reload"])?;
                call("systemctl", &["--user", "enable", "turnline.service"])?;
                call("systemctl", &["--user", "restart", "turnline.service"])
            }
            Self::Launchd => {
                // It fails if the service is not loaded yet.
                self.stop().ok();
                call("launchctl", &["load", "-w", &text(file)?])
            }
        }
    }

    fn stop(self) -> Result<()> {
        match self {
            Self::Systemd => call("systemctl", &["--user", "disable", "--now", "turnline.service"]),
            Self::Launchd => call("launchctl", &["unload", &text(&self.file()?)?]),
        }
    }
}

fn call(program: &str, arguments: &[&str]) -> Result<()> {
    let output = Command::new(program).args(arguments).output().with_context(|| format!("cannot run {program}"))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{program} {}` failed: {}", arguments.join(" "), complaint.trim());
    Ok(())
}

/// In a unit `%` begins a specifier, and in its arguments `$` begins a variable.
fn unit(definition: &Definition) -> String {
    let mut words = Vec::new();
    for (index, word) in definition.command_line.iter().enumerate() {
        let mut escaped = word.replace('\\', r"\\").replace('"', "\\\"").replace('%', "%%");
        if index > 0 {
            escaped = escaped.replace('$', "$$");
        }
        let is_plain = escaped == *word && !word.contains([' ', '\'', ';']);
        words.push(if is_plain { escaped } else { format!("\"{escaped}\"") });
    }
    format!(
        "[Unit]\nDescription=turnline, the list of agent conversations\n\n\
         [Service]\nExecStart={}\nWorkingDirectory={}\nRestart=on-failure\nRestartSec=2\n\n\
         [Install]\nWantedBy=default.target\n",
        words.join(" "),
        definition.folder.replace('%', "%%"),
    )
}

fn property_list(definition: &Definition) -> String {
    let string = |text: &str| format!("<string>{}</string>", text.replace('&', "&amp;").replace('<', "&lt;"));
    let arguments: String = definition.command_line.iter().map(|word| string(word)).collect();
    let label = string(NAME);
    let folder = string(&definition.folder);
    let log = string(&format!("{}/turnline.log", definition.folder));
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>{label}
  <key>ProgramArguments</key><array>{arguments}</array>
  <key>WorkingDirectory</key>{folder}
  <key>StandardErrorPath</key>{log}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
</dict>
</plist>
"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_odd_path_stays_one_argument_for_either_manager() {
        let folder = r#"/home/a b/100% "$R&D" <x>"#;
        let command_line = ["/bin/turnline", "serve", "--database", folder].map(String::from).to_vec();
        let definition = Definition { command_line, folder: folder.into() };
        let start = r#"ExecStart=/bin/turnline serve --database "/home/a b/100%% \"$$R&D\" <x>""#;
        assert!(unit(&definition).lines().any(|line| line == start));
        assert!(property_list(&definition).contains(r#"<string>/home/a b/100% "$R&amp;D" &lt;x></string></array>"#));
    }
}
