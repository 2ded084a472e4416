//! `turnline demo`: a throwaway service, with simulated agents and tasks that post through its real API.

mod script;

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use reqwest::Method;
use serde_json::Value;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::terminal;
use crate::app::{self, App};
use crate::base::time::Clock;
use crate::config::Settings;
use crate::local::client::Client;
use crate::wire::tasks::TaskPlace;
use script::{Conversation, Dated, Script};

/// Serve a throwaway database, with simulated agents, tasks and two weeks of history
#[derive(Args)]
pub struct Demo {
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7411")]
    listen: String,
}

impl Demo {
    pub async fn run(self) -> Result<()> {
        let folder = tempfile::Builder::new().prefix("turnline-demo-").tempdir()?;
        let database = folder.path().join("demo.db").to_string_lossy().into();
        let mut settings = Settings { listen: self.listen, database, ..Settings::default() };
        settings.log.level = "error".into();
        app::telemetry::log(&settings.log);
        let stop = app::stop_signal()?;
        let app = App::start(settings).await?;
        let url = format!("http://{}", app.address);
        let mut played = Ok(());
        app.serve(async {
            tokio::select! {
                () = stop => {}
                failure = play(&url) => played = failure,
            }
        })
        .await;
        played
    }
}

/// Returns only if something fails.
async fn play(url: &str) -> Result<()> {
    let client = Client::new(url, None)?;
    let script = Script::built_in()?;
    let now = Clock::default().now();
    for task in &script.tasks {
        post(&client, &task.runs(now)).await?;
        let place = TaskPlace { project_id: Some(task.project_id.clone()) };
        client.send(client.request_with(Method::PUT, &["tasks", &task.id], &place)?.json(&task.schedule)).await?;
    }
    let mut agents = JoinSet::new();
    for conversation in script.conversations {
        let mut past = vec![conversation.details(now)];
        past.extend(conversation.history(now));
        let request = client.request(Method::POST, &["events"]).query(&[("backfill", true)]);
        client.send(request.json(&past)).await?;
        if conversation.rest_seconds.is_some() {
            agents.spawn(act(client.clone(), conversation));
        } else {
            act(client.clone(), conversation).await?;
        }
    }
    terminal::print(&format!(
        "Open {url}\nThe agents are simulated and their texts model-written. Ctrl-C stops the demo and removes its data.\n"
    ))?;
    while let Some(acted) = agents.join_next().await {
        acted??;
    }
    std::future::pending().await
}

/// Posts each event when its time has come.
async fn act(client: Client, conversation: Conversation) -> Result<()> {
    let clock = Clock::default();
    for number in 1.. {
        for Dated { at, event } in conversation.playing(number, clock.now()) {
            sleep(Duration::from_millis(at.ms_since(clock.now()).max(0) as u64)).await;
            post(&client, &[event]).await?;
        }
        let Some(rest_seconds) = conversation.rest_seconds else { break };
        sleep(Duration::from_secs_f64(rest_seconds)).await;
    }
    Ok(())
}

async fn post(client: &Client, events: &[Value]) -> Result<()> {
    client.send(client.request(Method::POST, &["events"]).json(events)).await?;
    Ok(())
}
