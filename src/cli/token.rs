//! `turnline token`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use clap::Subcommand;
use jiff::{SignedDuration, Timestamp};

use super::serve::Options;
use crate::api::viewer_token;

/// Make an access token or a viewer token
#[derive(Subcommand)]
pub enum Token {
    /// Print a new random token, as an entry for the settings file
    #[command(
        after_help = "Example:\n  turnline token access --name scheduler --scope ingest --project shop >> turnline.toml"
    )]
    Access {
        /// What it is for
        #[arg(long, default_value = "default")]
        name: String,
        /// What it may do; repeatable
        #[arg(long = "scope", value_name = "SCOPE", value_delimiter = ',', value_parser = ["ingest", "read", "admin"], default_values = ["ingest", "read"])]
        scopes: Vec<String>,
        /// Keep it to this project; repeatable
        #[arg(long = "project", value_name = "ID")]
        projects: Vec<String>,
    },
    /// Print a read-only token that expires, signed with auth.jwt_secret
    #[command(after_help = "Example:\n  turnline token viewer --user u1 --project shop --valid-for 8h")]
    Viewer {
        /// It reads this user's rows
        #[arg(long, value_name = "ID", required_unless_present = "projects")]
        user: Option<String>,
        /// It reads this project's rows; repeatable
        #[arg(long = "project", value_name = "ID")]
        projects: Vec<String>,
        /// How long it lasts, such as 15m or 72h
        #[arg(long, value_name = "DURATION", default_value = "1h")]
        valid_for: SignedDuration,
        /// The settings file [default: turnline.toml, if present]
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
}

impl Token {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Access { name, scopes, projects } => {
                let mut random = [0; 32];
                getrandom::fill(&mut random)?;
                let token = format!("tl_{}", BASE64_URL_SAFE_NO_PAD.encode(random));
                let (name, scopes) = (toml::Value::from(name), toml::Value::from(scopes));
                println!("\n[[auth.tokens]]\nname = {name}\ntoken = \"{token}\"\nscopes = {scopes}");
                if !projects.is_empty() {
                    println!("projects = {}", toml::Value::from(projects));
                }
            }
            Self::Viewer { user, projects, valid_for, config } => {
                let secret = Options { config, ..Options::default() }.load()?.0.auth.jwt_secret;
                ensure!(!secret.is_empty(), "setting auth.jwt_secret is not set; it signs viewer tokens");
                ensure!(valid_for.is_positive(), "--valid-for must be longer than zero");
                let expires = Timestamp::now().checked_add(valid_for).ok().context("--valid-for is too long")?;
                println!("{}", viewer_token(&secret, user.as_deref(), &projects, expires.as_second())?);
            }
        }
        Ok(())
    }
}
