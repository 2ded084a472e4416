//! Adds turnline to a host's list of MCP servers, or takes it off.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::json_file::{self, JsonFile, input, member};

const SERVER: &str = "turnline";

/// Makes `entry` turnline's server in the table, or with `None` removes it.
pub fn set_in_json(file: &JsonFile, table: &str, entry: Option<&Value>) -> Result<()> {
    let Some(entry) = entry else {
        let Some(table) = member(&file.object, table) else { return Ok(()) };
        let Some(servers) = table.object_value() else { return Ok(()) };
        if let Some(server) = member(&servers, SERVER) {
            server.remove();
            if servers.properties().is_empty() {
                table.remove();
            }
        }
        return Ok(());
    };
    let servers = json_file::object_or_new(&file.object, table)?;
    match member(&servers, SERVER) {
        Some(server) if server.to_serde_value().as_ref() == Some(entry) => {}
        Some(server) => server.set_value(input(entry)),
        None => {
            servers.append(SERVER, input(entry));
        }
    }
    Ok(())
}

/// The same for TOML. Only turnline's own section is rewritten, so the person's comments stay.
pub fn set_in_toml(text: &str, table: &str, entry: Option<&Value>) -> Result<String> {
    let before = Servers::parse(text, table)?;
    let entry = entry.map(toml::Value::try_from).transpose()?;
    if before.ours == entry {
        return Ok(text.into());
    }
    let mut changed = without_section(text, &format!("{table}.{SERVER}"));
    if let Some(entry) = &entry {
        changed = format!("{}\n\n[{table}.{SERVER}]\n{}", changed.trim_end(), toml::to_string(entry)?);
    }
    let is_as_meant =
        Servers::parse(&changed, table).is_ok_and(|after| after.ours == entry && after.rest == before.rest);
    ensure!(is_as_meant, "its {table} are not written as sections, so change {table}.{SERVER} by hand");
    Ok(format!("{}\n", changed.trim()))
}

/// A TOML file, split into turnline's server and all else.
struct Servers {
    ours: Option<toml::Value>,
    rest: toml::Table,
}

impl Servers {
    fn parse(text: &str, table: &str) -> Result<Self> {
        let mut rest: toml::Table = text.parse().context("it is not valid TOML")?;
        let servers = rest.entry(table).or_insert_with(|| toml::Table::new().into());
        let ours = servers.as_table_mut().and_then(|servers| servers.remove(SERVER));
        Ok(Self { ours, rest })
    }
}

/// Drops a section and those under it, but no comment, which may be about the next one.
fn without_section(text: &str, name: &str) -> String {
    let mut kept = String::new();
    let mut is_inside = false;
    for line in text.split_inclusive('\n') {
        if let Some(header) = line.trim_start().strip_prefix('[') {
            is_inside = header.strip_prefix(name).is_some_and(|rest| rest.starts_with([']', '.']));
        }
        if !is_inside || line.trim_start().starts_with('#') {
            kept.push_str(line);
        }
    }
    kept
}
