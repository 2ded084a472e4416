//! `turnline serve`, and the flags that every command with settings shares.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;

use crate::app::{self, App};
use crate::config::{self, Settings, Sources};

/// Run the service
#[derive(Args)]
#[command(after_help = "Examples:
  turnline serve
  turnline serve --model-url http://127.0.0.1:11434/v1 --model llama3.2
  TURNLINE_LOG__FORMAT=json turnline serve --config /etc/turnline/turnline.toml")]
pub struct Serve {
    #[command(flatten)]
    pub options: Options,
}

#[derive(Args, Default)]
pub struct Options {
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

impl Options {
    /// The settings, and warnings about them.
    pub fn load(self) -> Result<(Settings, Vec<String>)> {
        let flags = [
            ("listen", self.listen),
            ("database", self.database),
            ("models.default.base_url", self.model_url),
            ("models.default.model", self.model),
        ];
        let environment =
            std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        let flags = flags.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        config::load(&Sources { file: self.config, environment: environment.collect(), flags })
    }
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let (settings, warnings) = self.options.load()?;
        app::telemetry::log(&settings.log);
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        let stop = app::stop_signal()?;
        App::start(settings).await?.serve(stop).await;
        Ok(())
    }
}
