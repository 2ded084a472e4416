//! `turnline token`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use clap::{Args, Subcommand};
use jiff::Timestamp;

use super::flags::{SettingsFlags, duration};
use super::terminal;
use crate::wire::access::ViewerClaims;

const ACCESS_EXAMPLE: &str = "\
Example:
  turnline token access --name scheduler --scope ingest --project shop >> turnline.toml";

const VIEWER_EXAMPLES: &str = "\
Examples:
  turnline token viewer --user u1                  Reads the rows of u1, in any project
  turnline token viewer --user u1 --edit           Can also rename, pin, archive and delete them
  turnline token viewer --project shop             Reads every row of shop
  turnline token viewer --user u1 --project shop   Reads the rows of u1, and everyone's rows in shop";

/// Make an access token or a viewer token
#[derive(Subcommand)]
pub enum Token {
    Access(Access),
    Viewer(Viewer),
}

/// Print a new random token, as an entry for the settings file
#[derive(Args)]
#[command(after_help = ACCESS_EXAMPLE)]
pub struct Access {
    /// What it is for
    #[arg(long, default_value = "default")]
    name: String,
    /// What it may do; repeatable
    #[arg(long = "scope", value_name = "SCOPE", value_delimiter = ',', default_values = ["ingest", "read"])]
    #[arg(value_parser = ["ingest", "read", "admin"])]
    scopes: Vec<String>,
    /// Keep it to this project; repeatable
    #[arg(long = "project", value_name = "ID")]
    projects: Vec<String>,
}

/// Print a token for a person, which expires and is signed with auth.jwt_secret
///
/// Each --user and --project adds to what the token can read. Neither narrows the other.
#[derive(Args)]
#[command(after_help = VIEWER_EXAMPLES)]
pub struct Viewer {
    /// It reads this user's rows, in any project
    #[arg(long, value_name = "ID", required_unless_present = "projects")]
    user: Option<String>,
    /// It reads every row of this project, other users' too, whatever --user says; repeatable
    #[arg(long = "project", value_name = "ID")]
    projects: Vec<String>,
    /// It may also edit and delete the rows of --user, but not move them
    #[arg(long, requires = "user")]
    edit: bool,
    /// How long it lasts, such as 15m or 7d
    #[arg(long, value_name = "DURATION", value_parser = duration, default_value = "1h")]
    valid_for: Duration,
    /// The settings file [default: turnline.toml, if present]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Token {
    pub fn run(self) -> Result<()> {
        let text = match self {
            Self::Access(access) => access.entry()?,
            Self::Viewer(viewer) => viewer.token()?,
        };
        terminal::print(&format!("{text}\n"))
    }
}

impl Access {
    /// It starts with a line break, since the file that it is appended to may not end in one.
    fn entry(self) -> Result<String> {
        let mut random = [0; 32];
        getrandom::fill(&mut random)?;
        let token = format!("tl_{}", BASE64_URL_SAFE_NO_PAD.encode(random));
        let name = toml::Value::from(self.name);
        let scopes = toml::Value::from(self.scopes);
        let mut entry = format!("\n[[auth.tokens]]\nname = {name}\ntoken = \"{token}\"\nscopes = {scopes}");
        if !self.projects.is_empty() {
            entry += &format!("\nprojects = {}", toml::Value::from(self.projects));
        }
        Ok(entry)
    }
}

impl Viewer {
    fn token(self) -> Result<String> {
        let (settings, _) = SettingsFlags { config: self.config, ..SettingsFlags::default() }.load()?;
        let secret = &settings.auth.jwt_secret;
        ensure!(!secret.is_empty(), "setting auth.jwt_secret is not set; it signs viewer tokens");
        let expires_at = Timestamp::now().checked_add(self.valid_for).ok().context("--valid-for is too long")?;
        Ok(ViewerClaims::new(self.user.as_deref(), &self.projects, self.edit, expires_at.into()).sign(secret)?)
    }
}
