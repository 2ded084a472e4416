//! A part of a large request, as it is stored until it is applied.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::request::Caller;
use crate::base::time::Instant;
use crate::domain::event::Event;
use crate::domain::owner::Reach;

/// It outlives a crash, so a later release must be able to read it.
#[derive(Serialize, Deserialize)]
pub(super) struct Slice<E = Event> {
    reach: Arc<Reach>,
    received_at: Instant,
    request_id: Option<Arc<str>>,
    /// Where each event stood in its request.
    pub indexes: Vec<usize>,
    pub events: Vec<E>,
}

impl<'a> Slice<&'a Event> {
    pub fn of(all_events: &[&'a Event], indexes: Vec<usize>, caller: &Caller) -> Self {
        let Caller { reach, received_at, request_id } = caller.clone();
        let events = indexes.iter().map(|&index| all_events[index]).collect();
        Self { reach, received_at, request_id, indexes, events }
    }
}

impl Slice {
    pub fn caller(&self) -> Caller {
        Caller { reach: self.reach.clone(), received_at: self.received_at, request_id: self.request_id.clone() }
    }

    /// An event with no date counts as its conversation's latest. One that is applied late must not undo what was
    /// written or deleted since.
    pub fn date_by_receipt(&mut self) {
        for event in &mut self.events {
            event.at.get_or_insert(self.received_at);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn every_field_of_a_stored_slice_is_still_read() {
        let stored = include_str!("../../tests/fixtures/format-3-slice.json");
        let slice: Slice = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_value(slice).unwrap(), serde_json::from_str::<Value>(stored).unwrap());
    }
}
