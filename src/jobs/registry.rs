//! Sorts the kinds of job into pools.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::attempt::{ModelKind, ModelWorker};
use super::pool::Pool;
use super::role::Role;
use super::services::Services;
use super::worker::Worker;
use crate::domain::job::JobKind;

/// A kind's line in the list of all kinds.
pub struct Entry {
    pub kind: JobKind,
    pub register: fn(&mut Registry) -> Result<()>,
}

impl Entry {
    pub const fn calling_a_model<K: ModelKind>() -> Self {
        Self { kind: K::KIND, register: Registry::add_model_kind::<K> }
    }
}

pub struct Registry {
    pub services: Services,
    roles: BTreeMap<String, Arc<Role>>,
    pools: BTreeMap<String, Pool>,
}

impl Registry {
    pub fn new(services: &Services) -> Self {
        Self { services: services.clone(), roles: BTreeMap::new(), pools: BTreeMap::new() }
    }

    /// Gives a worker slots of its own, so that it neither waits for others nor delays them.
    pub fn add_alone(&mut self, name: String, concurrency: usize, worker: impl Worker + 'static) {
        let mut pool = Pool::new(&self.services, name.clone(), concurrency, None);
        pool.add(worker);
        self.pools.insert(name, pool);
    }

    /// All kinds of one role share its concurrency.
    fn add_model_kind<K: ModelKind>(&mut self) -> Result<()> {
        let settings = &self.services.settings;
        let terms = K::terms(settings);
        if !self.roles.contains_key(&terms.role) {
            self.roles.insert(terms.role.clone(), Arc::new(Role::new(settings, &terms.role)?));
        }
        let role = self.roles[&terms.role].clone();
        let name = format!("jobs of model {}", role.name);
        let new_pool = || Pool::new(&self.services, name.clone(), role.concurrency(), Some(role.clone()));
        let pool = self.pools.entry(name.clone()).or_insert_with(new_pool);
        pool.add(ModelWorker::<K>::new(&self.services, role, terms));
        Ok(())
    }

    pub fn into_pools(self) -> impl Iterator<Item = Pool> {
        self.pools.into_values()
    }
}
