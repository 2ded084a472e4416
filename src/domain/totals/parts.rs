//! A total is a set of named amounts. Storage and arithmetic work on any name, so a new part needs no migration.

use std::fmt;
use std::ops::{AddAssign, SubAssign};

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use strum::{EnumIter, IntoStaticStr};

use crate::base::named::Named;
use crate::base::time::Instant;
use crate::base::word::Word;
use crate::domain::state::State;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, IntoStaticStr, EnumIter)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Part {
    Turns,
    /// Turns of which some running time is unknown.
    Incomplete,
    RunningMs,
    RunningCount,
    RunningSinceMs,
    RunningAhead,
    WaitingMs,
    WaitingCount,
    WaitingSinceMs,
    WaitingAhead,
    InputTokens,
    OutputTokens,
    CachedTokens,
    CostNanoUsd,
    /// Events that gave a cost. With none, the cost is unknown rather than zero.
    CostReports,
    /// Only accounts have this part and the next, and one for each state.
    Conversations,
    Attention,
    /// Only reports have this part and the next two.
    FailedTurns,
    RunningStep,
    WaitingStep,
    #[serde(untagged)]
    #[strum(transparent)]
    Other(Word),
}

impl Part {
    /// The part that counts the conversations in a state.
    pub fn of_state(state: State) -> Self {
        Self::Other(Word(state.as_str()))
    }

    /// Reads a name from the database.
    pub fn stored(name: &str) -> Self {
        Self::known().find(|part| part.as_str() == name).unwrap_or_else(|| Self::Other(Word::stored(name)))
    }
}

/// The parts that measure one kind of time. They add up, and a read is `closed + count × now − sum of starts`.
#[derive(Clone, Copy)]
pub struct Meter {
    closed_ms: Part,
    open_count: Part,
    open_since_ms: Part,
    /// Clocks that a host started in the service's future. In the sum above they would take time from the others.
    ahead_count: Part,
}

pub const RUNNING: Meter = Meter {
    closed_ms: Part::RunningMs,
    open_count: Part::RunningCount,
    open_since_ms: Part::RunningSinceMs,
    ahead_count: Part::RunningAhead,
};
pub const WAITING: Meter = Meter {
    closed_ms: Part::WaitingMs,
    open_count: Part::WaitingCount,
    open_since_ms: Part::WaitingSinceMs,
    ahead_count: Part::WaitingAhead,
};

/// Formats 1 and 2 stored a total as a list of these.
const RELEASED_ORDER: [Part; 8] = [
    Part::Turns,
    Part::Incomplete,
    Part::RunningMs,
    Part::RunningCount,
    Part::RunningSinceMs,
    Part::WaitingMs,
    Part::WaitingCount,
    Part::WaitingSinceMs,
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Amount {
    pub part: Part,
    pub amount: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    /// Sorted by part, with no zeros, so that equal totals compare equal.
    amounts: Vec<Amount>,
}

impl Totals {
    pub fn get(&self, part: Part) -> i64 {
        self.amounts.iter().find(|entry| entry.part == part).map_or(0, |entry| entry.amount)
    }

    pub fn add(&mut self, part: Part, amount: i64) {
        if amount == 0 {
            return;
        }
        match self.amounts.binary_search_by(|entry| entry.part.cmp(&part)) {
            Err(index) => self.amounts.insert(index, Amount { part, amount }),
            Ok(index) => {
                let sum = self.amounts[index].amount.saturating_add(amount);
                if sum == 0 {
                    self.amounts.remove(index);
                } else {
                    self.amounts[index].amount = sum;
                }
            }
        }
    }

    pub fn amounts(&self) -> &[Amount] {
        &self.amounts
    }

    pub fn is_empty(&self) -> bool {
        self.amounts.is_empty()
    }

    pub fn is_incomplete(&self) -> bool {
        self.get(Part::Incomplete) > 0
    }

    /// `None` unless a host has reported a cost.
    pub fn cost_nano_usd(&self) -> Option<i64> {
        (self.get(Part::CostReports) > 0).then(|| self.get(Part::CostNanoUsd))
    }

    /// The time on a meter, open clocks included.
    pub fn read_ms(&self, meter: Meter, now: Instant) -> i64 {
        let open_ms = self.get(meter.open_count) * now.unix_ms() - self.get(meter.open_since_ms);
        // A start that is only a little in the future is not counted apart.
        self.get(meter.closed_ms) + open_ms.max(0)
    }

    /// How many clocks are open on a meter.
    pub fn open_count(&self, meter: Meter) -> i64 {
        self.get(meter.open_count) + self.get(meter.ahead_count)
    }

    pub fn add_closed(&mut self, meter: Meter, duration_ms: i64) {
        self.add(meter.closed_ms, duration_ms);
    }

    pub fn add_open(&mut self, meter: Meter, since: Instant) {
        self.add(meter.open_count, 1);
        self.add(meter.open_since_ms, since.unix_ms());
    }

    pub fn add_ahead(&mut self, meter: Meter) {
        self.add(meter.ahead_count, 1);
    }
}

impl AddAssign<&Self> for Totals {
    fn add_assign(&mut self, other: &Self) {
        for entry in &other.amounts {
            self.add(entry.part, entry.amount);
        }
    }
}

impl SubAssign<&Self> for Totals {
    fn sub_assign(&mut self, other: &Self) {
        for entry in &other.amounts {
            self.add(entry.part, -entry.amount);
        }
    }
}

impl Serialize for Totals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.amounts.iter().map(|entry| (entry.part.as_str(), entry.amount)))
    }
}

impl<'de> Deserialize<'de> for Totals {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TotalsVisitor)
    }
}

struct TotalsVisitor;

impl<'de> Visitor<'de> for TotalsVisitor {
    type Value = Totals;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("amounts by name")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Totals, A::Error> {
        let mut totals = Totals::default();
        while let Some((part, amount)) = entries.next_entry()? {
            totals.add(part, amount);
        }
        Ok(totals)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut amounts: A) -> Result<Totals, A::Error> {
        let mut totals = Totals::default();
        for part in RELEASED_ORDER {
            totals.add(part, amounts.next_element()?.unwrap_or(0));
        }
        Ok(totals)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_that_only_a_later_release_knows_is_kept_and_added_up() {
        let stored: Totals = serde_json::from_str(r#"{"carbon_mg": 4, "turns": 1}"#).unwrap();
        let mut sum = stored.clone();
        sum += &stored;
        assert_eq!(serde_json::to_string(&sum).unwrap(), r#"{"turns":2,"carbon_mg":8}"#);
    }

    #[test]
    fn a_released_list_reads_as_named_parts() {
        let totals: Totals = serde_json::from_str("[2, 0, 5000, 1, 10000, 700, 0, 0]").unwrap();
        let now = Instant::from_unix_ms(12_000);
        assert_eq!([totals.read_ms(RUNNING, now), totals.read_ms(WAITING, now)], [7000, 700]);
    }
}
