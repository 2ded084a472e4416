//! Layers the settings: flags over environment over file over defaults.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use toml::{Table, Value};

use super::settings::{DEFAULT_ROLE, Model, OnStartup, Settings};
use super::{check, file};

const DEFAULT_FILE: &str = "turnline.toml";
const PREFIX: &str = "TURNLINE_";
/// The commands read these, so they are no mistake even though no setting has their names.
const CLIENT_VARIABLES: [&str; 4] = ["TURNLINE_URL", "TURNLINE_TOKEN", "TURNLINE_OFF", "TURNLINE_STATE_DIR"];
/// Keys whose values never appear in a message.
const SECRET_KEYS: [&str; 9] =
    ["api_key", "token", "tokens", "jwt_secret", "values", "database", "webhooks", "url", "secret"];

type Environment = BTreeMap<String, String>;

#[derive(Default)]
pub struct Sources {
    pub file: Option<PathBuf>,
    pub environment: Environment,
    /// Dotted keys with their values.
    pub flags: Vec<(&'static str, String)>,
}

/// Returns checked settings and the warnings to log once logging is up.
pub fn load(sources: &Sources) -> Result<(Settings, Vec<String>)> {
    let mut table = match &sources.file {
        Some(path) => read_file(path)?,
        None if Path::new(DEFAULT_FILE).exists() => read_file(Path::new(DEFAULT_FILE))?,
        None => Table::new(),
    };
    let unknown_variables = apply_environment(&mut table, &sources.environment)?;
    for (key, text) in &sources.flags {
        let path: Vec<&str> = key.split('.').collect();
        set(&mut table, &path, Value::String(text.clone()));
    }

    let table = Value::Table(table);
    let mut warnings = Vec::new();
    for name in unknown_variables {
        // A `*_env` key may name any variable.
        if !mentions(&table, name) {
            warnings.push(format!("the environment variable {name} matches no setting and is ignored"));
        }
    }

    let mut settings: Settings = serde_path_to_error::deserialize(table).map_err(explain)?;
    read_named_variables(&mut settings, &sources.environment)?;
    spread_master_switch(&mut settings);
    check::check(&settings)?;
    Ok((settings, warnings))
}

fn read_file(path: &Path) -> Result<Table> {
    let text = file::read_text(path).context("the settings file")?;
    text.parse().map_err(|error: toml::de::Error| {
        // The parser's own report quotes the line, which may hold a secret.
        let before = &text[..error.span().map_or(0, |span| span.start)];
        let line_number = before.matches('\n').count() + 1;
        let line = before.rsplit('\n').next().unwrap_or_default();
        let key = line.split_once('=').map(|(key, _)| format!(" ({})", key.trim())).unwrap_or_default();
        anyhow!("{}, line {line_number}{key}: {}", path.display(), error.message())
    })
}

/// Returns the names that have the prefix and match no setting.
fn apply_environment<'a>(table: &mut Table, environment: &'a Environment) -> Result<Vec<&'a str>> {
    let template = template()?;
    let mut unknown = Vec::new();
    for (name, text) in environment {
        let Some(key) = name.strip_prefix(PREFIX) else { continue };
        if CLIENT_VARIABLES.contains(&name.as_str()) {
            continue;
        }
        let key = key.to_lowercase();
        let path: Vec<&str> = key.split("__").collect();
        match example_at(&template, &path) {
            Some(example) => set(table, &path, typed_like(example, text)),
            None => unknown.push(name.as_str()),
        }
    }
    Ok(unknown)
}

/// Every key with a value of its type.
fn template() -> Result<Value> {
    let mut settings = Settings::default();
    settings.timing.on_startup = Some(OnStartup::Keep);
    settings.models.insert(DEFAULT_ROLE.into(), Model::default());
    Ok(Value::try_from(settings)?)
}

fn example_at<'a>(template: &'a Value, path: &[&str]) -> Option<&'a Value> {
    let mut value = template;
    for (depth, key) in path.iter().enumerate() {
        let is_role = depth == 1 && path[0] == "models";
        value = value.get(if is_role { DEFAULT_ROLE } else { key })?;
    }
    Some(value)
}

/// Text stays text where the key takes text, so that a key made of digits is not read as a number. Text that does
/// not parse stays text too, and is then refused with the name of its key.
fn typed_like(example: &Value, text: &str) -> Value {
    let typed = match example {
        Value::String(_) => None,
        Value::Array(_) if !text.trim_start().starts_with('[') => {
            let items: Vec<&str> = text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect();
            Some(items.into())
        }
        Value::Boolean(_) => text.to_lowercase().parse().ok(),
        Value::Array(_) | Value::Table(_) => text.parse().ok().or_else(|| serde_json::from_str(text).ok()),
        _ => text.parse().ok(),
    };
    typed.unwrap_or_else(|| text.into())
}

fn set(table: &mut Table, path: &[&str], value: Value) {
    let Some((key, rest)) = path.split_first() else { return };
    if rest.is_empty() {
        table.insert((*key).into(), value);
    } else if let Value::Table(inner) = table.entry(*key).or_insert_with(|| Table::new().into()) {
        set(inner, rest, value);
    }
}

fn mentions(value: &Value, variable: &str) -> bool {
    match value {
        Value::String(text) => text == variable,
        Value::Array(items) => items.iter().any(|item| mentions(item, variable)),
        Value::Table(table) => table.values().any(|item| mentions(item, variable)),
        _ => false,
    }
}

fn explain(error: serde_path_to_error::Error<toml::de::Error>) -> anyhow::Error {
    let key = error.path().to_string();
    let message = error.inner().message();
    let leaf = key.rsplit('.').next().and_then(|leaf| leaf.split('[').next()).unwrap_or_default();
    // A message such as `invalid type: integer 5, expected a string` quotes the value.
    if SECRET_KEYS.contains(&leaf)
        && message.starts_with("invalid")
        && let Some((_, expected)) = message.rsplit_once(", expected ")
    {
        return anyhow!("setting {key}: expected {expected}");
    }
    anyhow!("setting {key}: {message}")
}

fn read_named_variables(settings: &mut Settings, environment: &Environment) -> Result<()> {
    for (role, model) in &mut settings.models {
        fill(&mut model.api_key, &format!("models.{role}.api_key_env"), &model.api_key_env, environment)?;
    }
    for (index, token) in settings.auth.tokens.iter_mut().enumerate() {
        fill(&mut token.token, &format!("auth.tokens[{index}].token_env"), &token.token_env, environment)?;
    }
    for (index, webhook) in settings.webhooks.iter_mut().enumerate() {
        fill(&mut webhook.url, &format!("webhooks[{index}].url_env"), &webhook.url_env, environment)?;
        fill(&mut webhook.secret, &format!("webhooks[{index}].secret_env"), &webhook.secret_env, environment)?;
    }
    for variable in &settings.secrets.env {
        let mut value = String::new();
        fill(&mut value, "secrets.env", variable, environment)?;
        check::secret_length(&format!("secrets.env ({variable})"), &value)?;
        settings.secrets.values.push(value);
    }
    Ok(())
}

/// Sets `value` from the variable that the setting `key` names, if it names one.
fn fill(value: &mut String, key: &str, variable: &str, environment: &Environment) -> Result<()> {
    if variable.is_empty() {
        return Ok(());
    }
    ensure!(value.is_empty(), "setting {key}: give the value or the variable that holds it, not both");
    // Whatever is not a variable's name is likely the secret itself, put under the wrong key.
    ensure!(
        !variable.contains(['/', ':', '+', '=']),
        "setting {key}: give the name of an environment variable, not the value"
    );
    match environment.get(variable).map(|found| found.trim()) {
        Some(found) if !found.is_empty() => *value = found.into(),
        _ => bail!("setting {key}: the variable {variable} is not set"),
    }
    Ok(())
}

fn spread_master_switch(settings: &mut Settings) {
    let summary = &mut settings.turn_summary;
    if !summary.enabled {
        summary.facts = false;
        summary.headlines = false;
        summary.outcome_summary = false;
        summary.titles = false;
    }
}
