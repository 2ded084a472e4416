//! `turnline demo`: a throwaway service, with simulated agents that post through its real API.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::task::JoinSet;

use crate::app::{self, App};
use crate::config::Settings;
use crate::jobs::now_ms;
use crate::model::http_client;

/// Serve a throwaway database and play a few simulated agents into it
#[derive(Args)]
pub struct Demo {
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7411")]
    listen: String,
}

#[derive(Deserialize)]
struct Script {
    agent: Vec<Agent>,
}

#[derive(Deserialize)]
struct Agent {
    id: String,
    title: String,
    project_id: String,
    /// How long to rest before playing the events again as a new turn. Without it they play once.
    rest_seconds: Option<f64>,
    /// Each has `t`, its time in seconds from the start of the play. Those below zero are history.
    events: Vec<Map<String, Value>>,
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
        println!(
            "Open {url}\nThe agents are simulated and their texts model-written. Ctrl-C stops the demo and removes its data."
        );

        let client = http_client(&url).build()?;
        let mut agents = JoinSet::new();
        for agent in toml::from_str::<Script>(include_str!("demo.toml"))?.agent {
            let request = client.post(format!("{url}/v1/events"));
            agents.spawn(async move {
                if let Err(error) = agent.play(request).await {
                    eprintln!("a simulated agent stopped: {error:#}");
                }
            });
        }
        app.serve(async {
            stop.await;
            agents.shutdown().await;
        })
        .await;
        Ok(())
    }
}

impl Agent {
    async fn play(&self, request: reqwest::RequestBuilder) -> Result<()> {
        let send = async |mut event: Value| {
            event["conversation_id"] = self.id.as_str().into();
            let request = request.try_clone().ok_or_else(|| anyhow::anyhow!("the request has a streaming body"))?;
            anyhow::Ok(request.json(&event).send().await?.error_for_status()?)
        };
        let title = format!("Simulated: {}", self.title);
        send(json!({"type": "conversation.updated", "title": title, "project_id": self.project_id})).await?;
        for round in 1.. {
            let began_ms = now_ms();
            for event in &self.events {
                let mut event = event.clone();
                let at_ms = began_ms + (event.remove("t").and_then(|t| t.as_f64()).unwrap_or(0.0) * 1000.0) as i64;
                tokio::time::sleep(Duration::from_millis((at_ms - now_ms()).max(0) as u64)).await;
                event.insert("at".into(), at_ms.into());
                event.entry("turn_id").or_insert_with(|| format!("turn-{round}").into());
                send(event.into()).await?;
            }
            let Some(seconds) = self.rest_seconds else { break };
            tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
        }
        Ok(())
    }
}
