//! `turnline doctor`: tries the settings for real, and says what to change.

mod agents;
mod findings;

use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use clap::Args;

use super::flags::SettingsFlags;
use crate::base::secrets::Secrets;
use crate::config::{Settings, Vault};
use crate::store::{self, Access, Store};
use crate::{app, jobs};
use findings::{Findings, Verdict};

/// Check the settings, the database, each model and webhook, and the coding agents' hooks
///
/// It makes one real call to each model and sends a test message to each webhook. It changes nothing, so it is safe
/// beside a running service.
#[derive(Args)]
#[command(after_help = "Example:\n  turnline doctor --config turnline.toml")]
pub struct Doctor {
    #[command(flatten)]
    settings: SettingsFlags,
}

impl Doctor {
    pub async fn run(self) -> Result<ExitCode> {
        let loaded =
            self.settings.load().and_then(|(settings, warnings)| Ok((Vault::open(&settings)?, settings, warnings)));
        let secrets = loaded.as_ref().map(|(vault, ..)| vault.current()).unwrap_or_default();
        let mut findings = Findings { secrets: &secrets, has_failure: false };
        match loaded {
            Ok((_, settings, warnings)) => {
                findings.tell(Verdict::Fine, "settings")?;
                for warning in warnings {
                    findings.tell(Verdict::Warning, &warning)?;
                }
                check_service(&settings, &secrets, &mut findings).await?;
            }
            Err(error) => findings.check("settings", Err(error))?,
        }
        agents::check(&mut findings)?;
        Ok(if findings.has_failure { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

async fn check_service(settings: &Settings, secrets: &Secrets, findings: &mut Findings<'_>) -> Result<()> {
    match app::address(settings).await {
        Ok(address) if is_listened_on(address) => {
            findings.tell(Verdict::Fine, &format!("listen: {address}, where a service is running"))?;
        }
        Ok(address) => findings.tell(Verdict::Warning, &format!("listen: {address}, where no service is running"))?,
        Err(error) => findings.check("listen", Err(error))?,
    }
    findings.check("database", database(settings).await)?;
    if settings.models.is_empty() {
        findings.tell(Verdict::Fine, "model: none is set, so excerpts stand in; --model-url and --model set one")?;
    }
    for (role, model) in &settings.models {
        let took = jobs::try_model(settings, role, secrets).await.map_err(|cause| anyhow!(cause));
        let line = took.map(|took| format!("{} answered in {:.1} s", model.model, took.as_secs_f64()));
        findings.check(&format!("models.{role}"), line)?;
    }
    for webhook in &settings.webhooks {
        let sent = jobs::send_test_notice(settings, webhook).await.map_err(|cause| anyhow!(cause));
        findings.check(&format!("webhook {}", webhook.name), sent.map(|()| "it took a test message".into()))?;
    }
    Ok(())
}

fn is_listened_on(address: SocketAddr) -> bool {
    TcpStream::connect_timeout(&address, Duration::from_secs(1)).is_ok()
}

async fn database(settings: &Settings) -> Result<String> {
    let name = store::describe(&settings.database);
    let path = Path::new(&name);
    if path.is_absolute()
        && let Some(folder) = path.parent()
    {
        tempfile::tempfile_in(folder)
            .with_context(|| format!("cannot write in {} (setting database)", folder.display()))?;
        if !path.exists() {
            return Ok(format!("{name} would be created by a service that is started here"));
        }
    }
    let store = Store::open(&settings.database, Access::Inspect).await?;
    let pending = store.pending_migrations().await;
    store.close().await;
    if pending? == 0 {
        Ok(format!("{name} is up to date"))
    } else {
        Ok(format!("{name} will be migrated at the next start"))
    }
}
