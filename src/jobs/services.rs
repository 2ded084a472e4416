//! The running parts of the service, which background work and handlers are given.

use std::sync::Arc;

use crate::base::heartbeat::Heartbeats;
use crate::base::time::Clock;
use crate::config::{Settings, Vault};
use crate::store::Store;
use crate::writer::Writer;

#[derive(Clone)]
pub struct Services {
    pub settings: Arc<Settings>,
    pub vault: Arc<Vault>,
    pub store: Arc<Store>,
    pub writer: Writer,
    pub clock: Clock,
    pub heartbeats: Heartbeats,
}
