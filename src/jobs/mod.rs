//! Background work: model jobs, expiry and the watchdog, and retention. All of it is driven by what the database
//! holds, never by a flag in memory, and every result goes back through the writer.

mod attempt;
mod prompt;
mod queue;
mod retention;
mod sweep;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use prompt::Source;
use tokio::task::JoinSet;

use crate::config::{Settings, Vault};
use crate::domain::job::JobKind;
use crate::domain::listed::Listed;
use crate::model::Client;
use crate::store::{self, Store};
use crate::writer::{Operation, Refusal, Writer};

/// What the routes and the background work share.
#[derive(Clone)]
pub struct Services {
    pub settings: Arc<Settings>,
    pub vault: Arc<Vault>,
    pub store: Arc<Store>,
    pub writer: Writer,
}

impl Services {
    /// Runs an operation on each conversation. One that is damaged does not hold up the rest; those are returned.
    async fn write_each<'a>(
        &self,
        ids: &'a [String],
        operation: impl Fn(String) -> Operation,
    ) -> Result<Vec<&'a str>, Refusal> {
        let (mut groups, mut damaged) = (vec![ids], Vec::new());
        while let Some(group) = groups.pop() {
            match (self.writer.run(group.iter().cloned().map(&operation).collect(), now_ms()).await, group) {
                (Ok(_), _) => {}
                (Err(Refusal::Store(store::Error::Other(error))), [conversation_id]) => {
                    tracing::error!(conversation_id, error, "conversation skipped");
                    damaged.push(conversation_id.as_str());
                }
                (Err(Refusal::Store(store::Error::Other(_))), [_, _, ..]) => groups.extend(group.chunks(1)),
                (Err(refusal), _) => return Err(refusal),
            }
        }
        Ok(damaged)
    }
}

/// The one place where the service reads the time.
pub fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Settles what the last process left behind, then starts the loops. They stop when the set is dropped.
pub async fn start(services: &Services) -> anyhow::Result<JoinSet<()>> {
    sweep::on_startup(services).await?;
    if !services.store.is_shared() {
        let count = services.store.reclaim_jobs(now_ms()).await?;
        if count > 0 {
            tracing::info!(count, "jobs cut off by the last stop will run again");
        }
    }
    let mut roles: BTreeMap<&str, Vec<JobKind>> = BTreeMap::new();
    JobKind::ALL.iter().for_each(|kind| roles.entry(services.settings.role_for(*kind)).or_default().push(*kind));
    let mut loops = JoinSet::new();
    for (role, kinds) in roles {
        let client = services.settings.models.get(role).map(Client::new).transpose()?;
        loops.spawn(queue::run(
            Arc::new(attempt::Worker { services: services.clone(), role: role.into(), client }),
            kinds,
        ));
    }
    loops.spawn(sweep::run(services.clone()));
    loops.spawn(retention::run(services.clone()));
    Ok(loops)
}
