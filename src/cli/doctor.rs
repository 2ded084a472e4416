//! `turnline doctor`: tries the settings for real, and says what to change.

use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, anyhow, bail};
use clap::Args;

use super::serve::Options;
use super::terminal;
use crate::app;
use crate::config::{Settings, Vault};
use crate::domain::job::JobKind;
use crate::domain::text;
use crate::jobs::Source;
use crate::model::{Client, Spent};
use crate::store::{self, Access, Store};

/// Check the settings and the database, and make one real call to each model
///
/// It changes nothing, so it is safe beside a running service.
#[derive(Args)]
#[command(after_help = "Example:\n  turnline doctor --config turnline.toml")]
pub struct Doctor {
    #[command(flatten)]
    options: Options,
}

impl Doctor {
    pub async fn run(self) -> Result<ExitCode> {
        let loaded =
            self.options.load().and_then(|(settings, warnings)| Ok((Vault::open(&settings)?, settings, warnings)));
        let (vault, settings, warnings) = match loaded {
            Ok(loaded) => loaded,
            Err(error) => {
                println!("FAIL  settings: {error:#}");
                return Ok(ExitCode::FAILURE);
            }
        };
        println!("ok    settings");
        warnings.iter().for_each(|warning| println!("warn  {warning}"));
        let mut healthy = true;
        let mut report = |subject: &str, result: Result<String>| {
            healthy &= result.is_ok();
            let (verdict, line) = result.map_or_else(|error| ("FAIL", format!("{error:#}")), |line| ("ok  ", line));
            // A server's words may hold a key, or control characters.
            let line = text::one_line(&vault.current().redact(line), 1000).unwrap_or_default();
            println!("{verdict}  {subject}: {}", terminal::line(&line));
        };
        report("listen", app::address(&settings).await.map(|address| address.to_string()));
        report("database", database(&settings).await);
        if settings.models.is_empty() {
            report("model", Ok("none is set, so excerpts stand in; --model-url and --model set one".into()));
        }
        for role in settings.models.keys() {
            report(&format!("models.{role}"), model(&settings, role).await);
        }
        Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

async fn database(settings: &Settings) -> Result<String> {
    let name = store::describe(&settings.database);
    let path = std::path::Path::new(&name);
    if let Some(directory) = path.parent().filter(|_| !settings.is_postgres() && path.is_absolute()) {
        if let Err(error) = tempfile::tempfile_in(directory) {
            bail!("cannot write in {} (setting database): {error}", directory.display());
        }
        if !path.exists() {
            return Ok(format!("{name} will be created"));
        }
    }
    let store = Store::open(&settings.database, Access::Inspect).await?;
    let pending = store.pending_migrations().await;
    store.close().await;
    Ok(if pending? == 0 {
        format!("{name} is up to date")
    } else {
        format!("{name} will be migrated at the next start")
    })
}

async fn model(settings: &Settings, role: &str) -> Result<String> {
    let client = Client::new(&settings.models[role])?;
    let source = Source::Outcome {
        request: "Why is the VAT line missing from the export?".into(),
        steps: vec!["Reading the exporter".into()],
        reply: "The exporter skipped zero-rated items. I changed the filter, and the line is back.".into(),
    };
    let (began, mut spent) = (Instant::now(), Spent::default());
    let reply = client.complete(&source.prompt(settings, 0), settings.timeout_for(JobKind::Outcome), &mut spent).await;
    let reply = reply.map_err(|fault| {
        anyhow!("{} ({})", fault.advice(role).unwrap_or_else(|| "Try again later.".into()), fault.message)
    })?;
    let (seconds, tokens) = (began.elapsed().as_secs_f64(), spent.prompt_tokens + spent.completion_tokens);
    let line = text::first_line(text::after_reasoning(&reply), usize::MAX).unwrap_or_default();
    Ok(format!("{} answered in {seconds:.1} s for {tokens} tokens: {line}", client.settings.model))
}
