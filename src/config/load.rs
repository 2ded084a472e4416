//! Layers the settings: flags over environment over file over defaults.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use toml::{Table, Value};

use super::{DEFAULT_ROLE, Model, OnStartup, Settings, check};
use crate::domain::input::json::decode;

const DEFAULT_FILE: &str = "turnline.toml";
const PREFIX: &str = "TURNLINE_";
const CLIENT_VARIABLES: [&str; 2] = ["TURNLINE_URL", "TURNLINE_TOKEN"];
/// Keys whose values never appear in a message.
const SECRET_KEYS: [&str; 6] = ["api_key", "token", "tokens", "jwt_secret", "values", "database"];

#[derive(Default)]
pub struct Sources {
    pub file: Option<PathBuf>,
    pub environment: BTreeMap<String, String>,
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
    let mut warnings = Vec::new();
    let template = template()?;
    for (name, text) in &sources.environment {
        let Some(key) = name.strip_prefix(PREFIX).filter(|_| !CLIENT_VARIABLES.contains(&name.as_str())) else {
            continue;
        };
        let key = key.to_lowercase();
        let path: Vec<&str> = key.split("__").collect();
        match example_at(&template, &path) {
            Some(example) => set(&mut table, &path, typed_like(example, text)),
            // A `*_env` key may name any variable.
            None if names(&Value::Table(table.clone()), name) => {}
            None => warnings.push(format!("the environment variable {name} matches no setting and is ignored")),
        }
    }
    for (key, text) in &sources.flags {
        set(&mut table, &key.split('.').collect::<Vec<_>>(), Value::String(text.clone()));
    }

    let mut settings: Settings = serde_path_to_error::deserialize(table).map_err(explain)?;
    resolve(&mut settings, &sources.environment)?;
    check::check(&settings)?;
    Ok((settings, warnings))
}

fn read_file(path: &Path) -> Result<Table> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read the settings file {}", path.display()))?;
    let text = decode(&bytes).map_err(|fault| anyhow!("{}: {fault}", path.display()))?;
    text.parse().map_err(|error: toml::de::Error| {
        // The parser's own report quotes the line, which may hold a secret.
        let before = &text[..error.span().map_or(0, |span| span.start)];
        let line = before.rsplit('\n').next().unwrap_or_default();
        let key = line.split_once('=').map(|(key, _)| format!(" ({})", key.trim())).unwrap_or_default();
        anyhow!("{}, line {}{key}: {}", path.display(), before.matches('\n').count() + 1, error.message())
    })
}

/// Every key with a value of its type.
fn template() -> Result<Value> {
    let mut settings = Settings::default();
    settings.timing.on_startup = Some(OnStartup::Keep);
    settings.models.insert(DEFAULT_ROLE.into(), Model::default());
    Ok(Value::try_from(settings)?)
}

fn example_at<'a>(template: &'a Value, path: &[&str]) -> Option<&'a Value> {
    path.iter().enumerate().try_fold(template, |value, (depth, key)| match (depth, path[0]) {
        (1, "models") => value.get(DEFAULT_ROLE),
        _ => value.get(key),
    })
}

/// Text stays text where the key takes text, so that a key made of digits is not read as a number.
fn typed_like(example: &Value, text: &str) -> Value {
    let parsed = || text.parse::<Value>().ok();
    match example {
        Value::String(_) => None,
        Value::Array(_) if !text.trim_start().starts_with('[') => {
            Some(text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect::<Vec<_>>().into())
        }
        Value::Boolean(_) => text.to_lowercase().parse().ok(),
        Value::Table(_) => parsed().or_else(|| serde_json::from_str(text).ok()),
        _ => parsed(),
    }
    .unwrap_or_else(|| text.into())
}

fn set(table: &mut Table, path: &[&str], value: Value) {
    match path {
        [] => {}
        [key] => drop(table.insert((*key).into(), value)),
        [key, rest @ ..] => {
            if let Some(inner) = table.entry(*key).or_insert_with(|| Table::new().into()).as_table_mut() {
                set(inner, rest, value);
            }
        }
    }
}

fn names(value: &Value, variable: &str) -> bool {
    match value {
        Value::String(text) => text == variable,
        Value::Array(items) => items.iter().any(|item| names(item, variable)),
        Value::Table(table) => table.values().any(|item| names(item, variable)),
        _ => false,
    }
}

fn explain(error: serde_path_to_error::Error<toml::de::Error>) -> anyhow::Error {
    let key = error.path().to_string();
    let message = error.inner().message();
    let leaf = key.rsplit('.').next().and_then(|leaf| leaf.split('[').next()).unwrap_or_default();
    match message.rsplit_once(", expected ") {
        Some((_, expected)) if SECRET_KEYS.contains(&leaf) && message.starts_with("invalid") => {
            anyhow!("setting {key}: expected {expected}")
        }
        _ => anyhow!("setting {key}: {message}"),
    }
}

/// Reads the variables that settings name, and spreads `turn_summary.enabled` over its three switches.
fn resolve(settings: &mut Settings, environment: &BTreeMap<String, String>) -> Result<()> {
    let fill = |key: String, value: &mut String, variable: &str| {
        if variable.is_empty() {
            return Ok(());
        }
        if !value.is_empty() {
            bail!("setting {key}: give the value or the variable that holds it, not both");
        }
        let found = environment.get(variable).map(|found| found.trim()).filter(|found| !found.is_empty());
        *value = found.with_context(|| format!("setting {key}: the variable {variable} is not set"))?.into();
        Ok(())
    };
    for (role, model) in &mut settings.models {
        fill(format!("models.{role}.api_key_env"), &mut model.api_key, &model.api_key_env)?;
    }
    for (index, token) in settings.auth.tokens.iter_mut().enumerate() {
        fill(format!("auth.tokens[{index}].token_env"), &mut token.token, &token.token_env)?;
    }
    for variable in &settings.secrets.env {
        let mut value = String::new();
        fill("secrets.env".into(), &mut value, variable)?;
        check::secret_length(&format!("secrets.env ({variable})"), &value)?;
        settings.secrets.values.push(value);
    }
    let summary = &mut settings.turn_summary;
    for switch in [&mut summary.facts, &mut summary.headlines, &mut summary.outcome_summary] {
        *switch &= summary.enabled;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn loaded(file: &str, environment: &[(&str, &str)]) -> Result<(Settings, Vec<String>)> {
        let path = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&path, file).unwrap();
        let environment = environment.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        load(&Sources { file: Some(path.path().into()), environment, flags: vec![("database", "flag.db".into())] })
    }

    fn refusal(file: &str) -> String {
        loaded(file, &[]).err().expect("the settings were accepted").to_string()
    }

    #[test]
    fn flags_beat_the_environment_which_beats_the_file() {
        let file = "\u{feff}database = 'file.db'\r\nlocale = 'hu'\r\n[timing]\r\nrunning_ttl_seconds = 5";
        let (settings, warnings) = loaded(
            file,
            &[
                ("TURNLINE_DATABASE", "env.db"),
                ("TURNLINE_LOCALE", "zh"),
                ("TURNLINE_CORS_ORIGINS", "https://a.example, https://b.example"),
                ("TURNLINE_MODELS__LIGHT__BASE_URL", "http://127.0.0.1:1/v1"),
                ("TURNLINE_MODELS__LIGHT__MODEL", "7"),
                ("TURNLINE_TOKEN", "for-the-client"),
                ("TURNLINE_PORT", "tcp://10.0.0.1:80"),
            ],
        )
        .unwrap();
        assert_eq!((settings.database.as_str(), settings.locale.as_str()), ("flag.db", "zh"));
        assert_eq!((settings.timing.running_ttl_seconds, settings.cors_origins.len()), (5.0, 2));
        assert_eq!(settings.models["light"].model, "7");
        assert_eq!(warnings, ["the environment variable TURNLINE_PORT matches no setting and is ignored"]);
    }

    #[test]
    fn a_refusal_names_the_key_and_the_value() {
        for (file, words) in [
            ("[timing]\non_statrup = 'keep'", ["timing", "on_statrup"]),
            ("[timing]\non_startup = 'maybe'", ["timing.on_startup", "maybe"]),
            ("[timing]\nrunning_ttl_seconds = -3", ["timing.running_ttl_seconds", "-3"]),
            ("[jobs]\nmax_attempts = 'many'", ["jobs.max_attempts", "many"]),
            ("locale = 'fr'", ["locale", "fr"]),
            ("[session_summary]\nmodel_role = 'light'", ["session_summary.model_role", "light"]),
            ("[models.default]\nmodel = 'm'\nbase_url = 'localhost:1'", ["models.default.base_url", "localhost:1"]),
            ("[secrets]\nenv = ['MISSING']", ["secrets.env", "MISSING"]),
        ] {
            let message = refusal(file);
            assert!(words.iter().all(|word| message.contains(word)), "{message}");
        }
    }

    #[test]
    fn a_refusal_never_shows_a_secret() {
        for file in [
            "[auth]\njwt_secret = 12345",
            "[auth]\njwt_secret = 12345x",
            "[auth]\ntokens = ['12345']",
            "[secrets]\nvalues = ['12345']",
            "[secrets]\nvalues = '12345'",
        ] {
            assert!(!refusal(file).contains("12345"), "{}", refusal(file));
        }
    }
}
