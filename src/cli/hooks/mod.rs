//! `turnline hooks`.

mod document;
mod file;
mod handlers;
mod merge;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::client::{self, Service, TOKEN_VARIABLE};
use super::terminal;
use document::Document;
use file::SettingsFile;
use handlers::{Entry, Host};

const EXAMPLES: &str = "\
Examples:
  turnline hooks claude-code                 Print the settings
  turnline hooks claude-code --install       Merge them into ~/.claude/settings.json
  turnline hooks codex --install --project shop --url https://turnline.example.com
  turnline hooks codex --uninstall";

/// Print or install the settings that make Claude Code or Codex report here
///
/// With a token, the settings name the variable TURNLINE_TOKEN and never hold its value.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Hooks {
    /// The agent host
    host: Host,
    /// Merge them into the host's settings file, after a backup; safe to repeat
    #[arg(long, group = "change")]
    install: bool,
    /// Remove turnline's hooks from that file, and nothing else
    #[arg(long, group = "change")]
    uninstall: bool,
    /// The settings file [default: ~/.claude/settings.json or ~/.codex/hooks.json]
    #[arg(long, value_name = "FILE", requires = "change")]
    file: Option<PathBuf>,
    /// Put every session in this project [default: the token's one project, else the session's directory]
    #[arg(long, value_name = "ID", value_parser = client::id)]
    project: Option<String>,
    /// Give every session to this user
    #[arg(long, value_name = "ID", value_parser = client::id)]
    user: Option<String>,
    #[command(flatten)]
    service: Service,
}

impl Hooks {
    pub fn run(self) -> Result<()> {
        if self.uninstall {
            return self.change(&[]);
        }
        let entries = self.host.entries(&self.service, self.project.as_deref(), self.user.as_deref())?;
        if self.install {
            self.change(&entries)?;
        } else {
            let line =
                |entry: &Entry| format!("  \"{}\": [{}]", entry.event, terminal::json(&entry.group()).trim_end());
            let lines: Vec<_> = entries.iter().map(line).collect();
            terminal::print(&format!("{{\"hooks\": {{\n{}\n}}}}\n", lines.join(",\n")))?;
        }
        if self.service.token().is_some() {
            terminal::note(&format!(
                "The hooks read the token from {TOKEN_VARIABLE}; export it where the host starts."
            ));
        }
        Ok(())
    }

    /// Makes `entries` the only hooks of turnline's in the file.
    fn change(&self, entries: &[Entry]) -> Result<()> {
        let path = self.file.clone().map_or_else(|| self.host.settings_path(), Ok)?;
        let name = terminal::line(&path.display().to_string());
        let untouched = || format!("{name} was left as it is");
        let file = SettingsFile::read(&path).with_context(untouched)?;
        let mut document = Document::parse(file.text()).with_context(untouched)?;
        if !merge::apply(&mut document, self.host, entries).with_context(untouched)? {
            let verdict = if self.install { "already has these hooks" } else { "has no turnline hooks" };
            return terminal::print(&format!("{name} {verdict}.\n"));
        }
        let backup = file.replace(document.text()).with_context(untouched)?;
        let mut report = match self.install {
            true => format!("Installed {} hooks in {name}.\n", entries.len()),
            false => format!("Removed turnline's hooks from {name}.\n"),
        };
        report.extend(backup.map(|backup| format!("The file as it was is in {}.\n", backup.display())));
        report.extend(self.install.then(|| self.host.next_step()));
        terminal::print(&terminal::lines(&report))
    }
}
