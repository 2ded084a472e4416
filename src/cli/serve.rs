//! `turnline serve`.

use anyhow::Result;
use clap::Args;

use super::flags::SettingsFlags;
use crate::app::{self, App};

const EXAMPLES: &str = "\
Examples:
  turnline serve
  turnline serve --model-url http://127.0.0.1:11434/v1 --model llama3.2
  TURNLINE_LOG__FORMAT=json turnline serve --config /etc/turnline/turnline.toml";

/// Run the service
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Serve {
    #[command(flatten)]
    pub settings: SettingsFlags,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let (settings, warnings) = self.settings.load()?;
        app::telemetry::log(&settings.log);
        for warning in warnings {
            tracing::warn!("{warning}");
        }
        let stop = app::stop_signal()?;
        App::start(settings).await?.serve(stop).await;
        Ok(())
    }
}
