//! Flags and kinds of value that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::Args;
use jiff::{Span, SpanRelativeTo};
use reqwest::Url;

use crate::base::id::{ID_CHARS_MAX, Id, ProjectId};
use crate::config::{self, Settings, Sources};
use crate::local::client::{self, Client, TOKEN_VARIABLE, URL_DEFAULT};
use crate::local::{self, Address};

// The flags of a command that reads the service's settings.
#[derive(Args, Default)]
pub struct SettingsFlags {
    /// The settings file [default: turnline.toml, if present]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The address to listen on [default: 127.0.0.1:7411]
    #[arg(long, value_name = "ADDR")]
    pub listen: Option<String>,
    /// A path, sqlite://… or postgres://… [default: turnline.db]
    #[arg(long, value_name = "URL")]
    pub database: Option<String>,
    /// The base URL of an OpenAI-compatible server, for the default model
    #[arg(long, value_name = "URL")]
    pub model_url: Option<String>,
    /// The default model's name
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
}

impl SettingsFlags {
    /// The settings, and warnings about them.
    pub fn load(self) -> Result<(Settings, Vec<String>)> {
        let mut sources = Sources { file: self.config, ..Sources::default() };
        for (name, value) in std::env::vars_os() {
            if let (Ok(name), Ok(value)) = (name.into_string(), value.into_string()) {
                sources.environment.insert(name, value);
            }
        }
        for (key, value) in [
            ("listen", self.listen),
            ("database", self.database),
            ("models.default.base_url", self.model_url),
            ("models.default.model", self.model),
        ] {
            if let Some(value) = value {
                sources.flags.push((key, value));
            }
        }
        config::load(&sources)
    }
}

// The flags of a command that talks to a running service.
#[derive(Args, Clone)]
#[command(next_help_heading = "Service")]
pub struct Service {
    /// Where the service is
    #[arg(long, env = "TURNLINE_URL", hide_env_values = true, default_value = URL_DEFAULT)]
    url: String,
    /// An access token, if the service asks for one
    #[arg(long, env = TOKEN_VARIABLE, hide_env_values = true)]
    token: Option<String>,
}

impl Service {
    pub fn token(&self) -> Option<&str> {
        self.token.as_deref().map(str::trim).filter(|token| !token.is_empty())
    }

    pub fn base(&self) -> Result<Url> {
        client::base_url(&self.url)
    }

    pub fn address(&self) -> Result<Address> {
        Ok(Address { base: self.base()?, token: self.token().map(String::from) })
    }

    pub fn client(&self) -> Result<Client> {
        Client::new(&self.url, self.token())
    }
}

/// Reads an argument that is an id: `value_parser = id::<kind::User>`.
pub fn id<Kind>(text: &str) -> Result<Id<Kind>, String> {
    Id::checked(text)
        .ok_or_else(|| format!("an id has 1 to {ID_CHARS_MAX} characters, no control character, and is not . or .."))
}

/// Reads a project's id. Hooks name a project by a long path, so `.` stands for that of the current directory.
pub fn project(text: &str) -> Result<ProjectId, String> {
    if text != "." {
        return id(text);
    }
    id(&project_folder(None).map_err(|error| format!("{error:#}"))?)
}

/// The folder that hooks name a project after, for a session in this directory or else in the current one.
pub fn project_folder(directory: Option<PathBuf>) -> Result<String> {
    let directory = match directory {
        Some(directory) => directory,
        None => std::env::current_dir().context("cannot tell the current directory")?,
    };
    Ok(local::project::of(&directory))
}

/// Reads `90s`, `1h 30m` or `7d`. A bare number is seconds, as it is for `timeout` and `sleep`.
pub fn duration_or_zero(text: &str) -> Result<Duration, &'static str> {
    const RULE: &str = "expected a time such as 90s, 15m, 2h or 7d";
    let span: Span = text.parse().or_else(|_| format!("{text}s").parse()).map_err(|_| RULE)?;
    let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).map_err(|_| RULE)?;
    Duration::try_from(duration).map_err(|_| RULE)
}

/// As [`duration_or_zero`], where zero would make no sense.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let duration = duration_or_zero(text)?;
    if duration.is_zero() { Err("expected a time above zero") } else { Ok(duration) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_read_in_the_usual_forms() {
        for (text, seconds) in [("90", 90.0), ("0.5", 0.5), ("1h 30m", 5400.0), ("1d", 86_400.0), ("2w", 1_209_600.0)] {
            assert_eq!(duration(text), Ok(Duration::from_secs_f64(seconds)), "{text}");
        }
        for text in ["", "0", "-5s", "soon", "1mo"] {
            assert!(duration(text).is_err(), "{text}");
        }
        assert_eq!(duration_or_zero("0"), Ok(Duration::ZERO));
    }
}
