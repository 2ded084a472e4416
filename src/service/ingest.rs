//! The one way in. Native events, hooks, AG-UI, pings and edits are all decoded, given an owner and stored here.

use serde_json::value::RawValue;
use tokio::sync::OwnedSemaphorePermit;

use crate::domain::fold::Input;
use crate::domain::owner::{Owner, Reach};
use crate::jobs::Services;
use crate::wire::input::fields::{FieldFault, Reading};
use crate::wire::input::json;
use crate::wire::problem::{FieldError, NOTHING_STORED, Problem};
use crate::wire::results::EventResult;
use crate::writer::{Caller, Operation, Receipt};

/// Working through this much takes a few milliseconds.
const HEAVY_BYTES: usize = 128 << 10;

/// A whole request body.
pub struct Received {
    pub bytes: Vec<u8>,
    /// Its share of the bytes in flight.
    pub permit: Option<OwnedSemaphorePermit>,
}

/// What one JSON value of a body asks for.
pub struct Accepted {
    pub operation: Operation,
    pub warnings: Vec<String>,
}

impl From<Operation> for Accepted {
    fn from(operation: Operation) -> Self {
        Self { operation, warnings: Vec::new() }
    }
}

/// Who gets a conversation that has no owner yet: those whom the request names, and else the token's one project.
pub fn claim(reach: &Reach, named: Owner) -> Owner {
    Owner { project_id: reach.project(named.project_id), user_id: named.user_id }
}

/// Does work on this many bytes. If that takes long, other requests move to another thread meanwhile.
pub fn work_on<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    if bytes > HEAVY_BYTES { tokio::task::block_in_place(work) } else { work() }
}

impl Services {
    /// Stores a body of one JSON value, an array of them or NDJSON, whole or not at all.
    ///
    /// `read` gives `None` for a value that means nothing to the service. Such a value has no result.
    pub async fn ingest_json(
        &self,
        body: Received,
        caller: Caller,
        read: impl Fn(&RawValue, Reading) -> Result<Option<Accepted>, Vec<FieldFault>>,
    ) -> Result<Vec<EventResult>, Problem> {
        let Received { bytes, permit } = body;
        let reading = Reading { secrets: &self.vault.current(), now: caller.received_at };
        let accepted = work_on(bytes.len(), || read_all(&bytes, |value| read(value, reading)))?;
        drop(bytes);
        let (operations, warnings): (Vec<_>, Vec<_>) =
            accepted.into_iter().map(|accepted| (accepted.operation, accepted.warnings)).unzip();
        let receipt = self.ingest(operations, caller, permit).await?;
        let results = receipt.verdicts.into_iter().zip(warnings);
        Ok(results.map(|(verdict, warnings)| EventResult::of(verdict, warnings)).collect())
    }

    /// Stores operations, all or none, and returns once they are durable.
    pub async fn ingest(
        &self,
        mut operations: Vec<Operation>,
        caller: Caller,
        permit: Option<OwnedSemaphorePermit>,
    ) -> Result<Receipt, Problem> {
        if operations.is_empty() {
            return Ok(Receipt { verdicts: Vec::new() });
        }
        for operation in &mut operations {
            if let Input::Event(event) = &mut operation.input {
                event.owner = claim(&caller.reach, std::mem::take(&mut event.owner));
            }
        }
        Ok(self.writer.submit(operations, caller, permit).await?)
    }
}

fn read_all(
    bytes: &[u8],
    read: impl Fn(&RawValue) -> Result<Option<Accepted>, Vec<FieldFault>>,
) -> Result<Vec<Accepted>, Problem> {
    let text = json::decode(bytes)?;
    let mut accepted = Vec::new();
    let mut errors = Vec::new();
    for (index, value) in json::values(&text)?.into_iter().enumerate() {
        match read(value) {
            Ok(meaning) => accepted.extend(meaning),
            Err(faults) => errors.extend(faults.into_iter().map(|fault| FieldError::at(index, fault))),
        }
    }
    if errors.is_empty() { Ok(accepted) } else { Err(Problem::invalid(errors, NOTHING_STORED)) }
}
