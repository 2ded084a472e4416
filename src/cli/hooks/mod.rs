//! `turnline hooks`.

mod file;
mod json_file;
mod mcp;
mod merge;
pub mod status;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;

use super::hook::{self, Owners};
use super::{flags, program, terminal};
use crate::hosts::{Host, Method, Subscription, shell_word};
use crate::local::client::TOKEN_VARIABLE;
use file::SettingsFile;
use json_file::JsonFile;
use merge::Entry;

const EXAMPLES: &str = "\
Examples:
  turnline hooks claude-code                 Print the settings
  turnline hooks claude-code --install       Merge them into ~/.claude/settings.json
  turnline hooks gemini --install --mcp      Also let the agent search earlier sessions
  turnline hooks codex --install --project shop --url https://turnline.example.com
  turnline hooks codex --uninstall";
/// What stands for the hook's command line in a plugin's source.
const PLUGIN_COMMAND: &str = r#"["TURNLINE_COMMAND"]"#;

/// Print or install the settings that make a coding agent report here
///
/// The hooks read a token from the variable TURNLINE_TOKEN. The settings never hold its value.
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Hooks {
    /// The coding agent
    #[arg(value_parser = hook::host_parser())]
    host: &'static Host,
    /// Merge them into the host's settings file, after a backup; safe to repeat
    #[arg(long, group = "change")]
    install: bool,
    /// Remove turnline's hooks and its MCP server from the host's settings, and nothing else
    #[arg(long, group = "change")]
    uninstall: bool,
    /// Also register `turnline mcp`, with which the agent can search earlier sessions
    #[arg(long, requires = "change")]
    mcp: bool,
    /// The file for the hooks [default: the host's own, in your home directory]
    #[arg(long, value_name = "FILE", requires = "change")]
    file: Option<PathBuf>,
    #[command(flatten)]
    owners: Owners,
    #[command(flatten)]
    service: flags::Service,
}

/// What is said of a file after a change, and after none.
struct Outcome<'a> {
    changed: &'a str,
    unchanged: &'a str,
}

impl Hooks {
    pub fn run(self) -> Result<()> {
        if self.uninstall {
            return self.remove();
        }
        if self.install {
            self.add()?;
        } else {
            self.print()?;
        }
        if self.service.token().is_some() {
            terminal::note(&format!(
                "The hooks read the token from {TOKEN_VARIABLE}; export it where the host starts."
            ));
        }
        Ok(())
    }

    fn print(&self) -> Result<()> {
        match &self.host.setup.method {
            Method::Plugin { source } => terminal::print(&self.plugin(source)?),
            Method::Hooks { events, timeout, .. } => {
                let mut lines = Vec::new();
                for entry in self.entries(events, *timeout)? {
                    let group = terminal::json(&entry.group());
                    lines.push(format!("  \"{}\": [{}]", entry.subscription.event, group.trim_end()));
                }
                terminal::print(&format!("{{\"hooks\": {{\n{}\n}}}}\n", lines.join(",\n")))
            }
        }
    }

    fn add(&self) -> Result<()> {
        let path = self.hooks_path()?;
        let has_changed = match &self.host.setup.method {
            Method::Hooks { events, timeout, .. } => {
                let changed = format!("Installed {} hooks in", events.len());
                let outcome = Outcome { changed: &changed, unchanged: "already has these hooks" };
                self.merge(&path, &self.entries(events, *timeout)?, &outcome)?
            }
            Method::Plugin { source } => {
                let outcome = Outcome { changed: "Installed the plugin as", unchanged: "is up to date" };
                change(&path, &outcome, |_| self.plugin(source))?
            }
        };
        if self.mcp {
            let mut command_line = vec![program::path()?, "mcp".into(), format!("--url={}", self.service.base()?)];
            command_line.extend(self.owners.project.as_deref().map(|id| format!("--project={id}")));
            let outcome = Outcome { changed: "Registered the MCP server in", unchanged: "already has the MCP server" };
            self.set_mcp_server(Some(&(self.host.setup.mcp.entry)(&command_line)), &outcome)?;
        }
        if has_changed {
            terminal::print(&format!("{}\n", self.host.setup.next_step))?;
        }
        Ok(())
    }

    fn remove(&self) -> Result<()> {
        let path = self.hooks_path()?;
        let outcome = Outcome { changed: "Removed turnline's hooks from", unchanged: "has no turnline hooks" };
        if let Method::Plugin { source } = &self.host.setup.method {
            remove_plugin(&path, source)?;
        } else {
            self.merge(&path, &[], &outcome)?;
        }
        // Whoever names a file means that one only.
        if self.file.is_none() || self.mcp {
            self.set_mcp_server(None, &Outcome { changed: "Removed the MCP server from", unchanged: "" })?;
        }
        Ok(())
    }

    fn hooks_path(&self) -> Result<PathBuf> {
        match &self.file {
            Some(file) => Ok(file.clone()),
            None => Ok((self.host.setup.folder)(&program::home()?).join(self.host.setup.file)),
        }
    }

    fn command_line(&self) -> Result<Vec<String>> {
        let url = format!("--url={}", self.service.base()?);
        let mut words = vec![program::path()?, "hook".into(), self.host.name.into(), url];
        words.extend(self.owners.project.as_deref().map(|id| format!("--project={id}")));
        words.extend(self.owners.user.as_deref().map(|id| format!("--user={id}")));
        Ok(words)
    }

    fn entries(&self, events: &'static [Subscription], timeout: u32) -> Result<Vec<Entry>> {
        let words: Vec<_> = self.command_line()?.iter().map(|word| shell_word(word)).collect();
        // The shell's parent is the agent. If turnline has been removed, the agent must neither stop nor complain.
        let command = format!("{} --pid=\"$PPID\" 2>/dev/null || true", words.join(" "));
        let handler = json!({"type": "command", "command": command, "timeout": timeout});
        Ok(events.iter().map(|subscription| Entry { subscription, handler: handler.clone() }).collect())
    }

    fn plugin(&self, source: &str) -> Result<String> {
        Ok(source.replace(PLUGIN_COMMAND, terminal::json(&json!(self.command_line()?)).trim_end()))
    }

    fn merge(&self, path: &Path, entries: &[Entry], outcome: &Outcome) -> Result<bool> {
        change(path, outcome, |text| self.edit_json(text, |file| merge::apply(file, self.host, entries)))
    }

    fn set_mcp_server(&self, entry: Option<&serde_json::Value>, outcome: &Outcome) -> Result<bool> {
        let setup = &self.host.setup.mcp;
        let path = (setup.file)(&program::home()?);
        change(&path, outcome, |text| {
            if entry.is_none() && !text.contains("turnline") {
                Ok(text.into())
            } else if path.extension().is_some_and(|extension| extension == "toml") {
                mcp::set_in_toml(text, setup.table, entry)
            } else {
                self.edit_json(text, |file| mcp::set_in_json(file, setup.table, entry))
            }
        })
    }

    fn edit_json(&self, text: &str, edit: impl FnOnce(&JsonFile) -> Result<()>) -> Result<String> {
        let file = JsonFile::parse(text, self.host.setup.allows_comments)?;
        let before = file.text();
        edit(&file)?;
        Ok(if file.text() == before { text.into() } else { file.text() })
    }
}

/// Rewrites a file and says what became of it. Returns whether it changed.
fn change(path: &Path, outcome: &Outcome, edit: impl FnOnce(&str) -> Result<String>) -> Result<bool> {
    let name = terminal::line(&path.display().to_string());
    let untouched = || format!("{name} was left as it is");
    let file = SettingsFile::read(path).with_context(untouched)?;
    let text = edit(file.text()).with_context(untouched)?;
    if text == file.text() {
        if !outcome.unchanged.is_empty() {
            terminal::print(&format!("{name} {}.\n", outcome.unchanged))?;
        }
        return Ok(false);
    }
    let backup = file.replace(&text).with_context(untouched)?;
    terminal::print(&format!("{} {name}.\n", outcome.changed))?;
    if let Some(backup) = backup {
        terminal::print(&format!("The file as it was is in {}.\n", terminal::line(&backup.display().to_string())))?;
    }
    Ok(true)
}

/// The plugin is known by its first line, so that a file of the person's own is never removed.
fn remove_plugin(path: &Path, source: &str) -> Result<()> {
    let name = terminal::line(&path.display().to_string());
    let file = SettingsFile::read(path).with_context(|| format!("{name} was left as it is"))?;
    if file.text().lines().next() != source.lines().next() {
        return terminal::print(&format!("turnline's plugin is not at {name}.\n"));
    }
    std::fs::remove_file(path).with_context(|| format!("cannot remove {name}"))?;
    terminal::print(&format!("Removed {name}.\n"))
}
