//! Tells which requests are too large for one commit, and cuts them into slices.
//!
//! Costs are estimates of the writer's time, where a plain event of a known turn is 1. That is about 20 µs.

use std::collections::{BTreeMap, HashSet};

use crate::base::id::ConversationId;
use crate::base::redacted::Redacted;
use crate::domain::event::{Action, Body, Event, TurnEvent};

/// A request up to this cost is one commit. Slicing has a price, since it folds every event twice.
const WHOLE_COST_MAX: usize = 3600;
/// Another write waits for one slice at most. This many are about 170 new conversations.
const SLICE_COST_MAX: usize = 2000;

const CONVERSATION_COST: usize = 6;
const TURN_COST: usize = 5;
const SESSION_END_COST: usize = 15;
/// Lines are chosen from a turn's texts and their words are indexed, while a message is only stored.
const TEXT_BYTES_FOR_ONE: usize = 100;
const MESSAGE_BYTES_FOR_ONE: usize = 1500;

/// An event, by its place in the request.
struct Entry {
    index: usize,
    cost: usize,
    ends_a_session: bool,
}

/// The indexes of the events that each slice holds, or `None` if the request is best left as one commit.
///
/// A conversation's events keep their order, and stay in one slice unless they are too many for one.
pub fn cut(events: &[&Event]) -> Option<Vec<Vec<usize>>> {
    let conversations = by_conversation(events);
    let costs = || conversations.values().flatten().map(|entry| entry.cost);
    let total_cost: usize = costs().sum();
    // No cut would help a request that is one huge event and little else.
    if total_cost <= WHOLE_COST_MAX || costs().any(|cost| total_cost - cost < SLICE_COST_MAX) {
        return None;
    }
    let mut slices = Slices::default();
    for entries in conversations.values() {
        slices.add_conversation(entries);
    }
    slices.close();
    Some(slices.closed)
}

fn by_conversation<'a>(events: &[&'a Event]) -> BTreeMap<&'a ConversationId, Vec<Entry>> {
    let mut conversations: BTreeMap<_, Vec<Entry>> = BTreeMap::new();
    let mut turns = HashSet::new();
    for (index, event) in events.iter().enumerate() {
        let entries = conversations.entry(&event.conversation_id).or_default();
        let mut cost = cost(event);
        if entries.is_empty() {
            cost += CONVERSATION_COST;
        }
        if event.turn_id().is_some_and(|turn_id| turns.insert((&event.conversation_id, turn_id))) {
            cost += TURN_COST;
        }
        entries.push(Entry { index, cost, ends_a_session: event.body == Body::SessionEnded });
    }
    conversations
}

#[derive(Default)]
struct Slices {
    closed: Vec<Vec<usize>>,
    open: Vec<usize>,
    open_cost: usize,
}

impl Slices {
    fn add_conversation(&mut self, entries: &[Entry]) {
        if !self.has_room_for(entries.iter().map(|entry| entry.cost).sum()) {
            self.close();
        }
        let mut is_session_cut = false;
        for entry in entries {
            if !self.has_room_for(entry.cost) {
                self.close();
                is_session_cut = true;
            }
            self.open.push(entry.index);
            self.open_cost += entry.cost;
            // Filing the turns of earlier slices under their summary can take several commits. No later turn may
            // arrive meanwhile, or it would be filed too.
            if is_session_cut && entry.ends_a_session {
                self.close();
                is_session_cut = false;
            }
        }
    }

    fn has_room_for(&self, cost: usize) -> bool {
        self.open_cost + cost <= SLICE_COST_MAX
    }

    fn close(&mut self) {
        if !self.open.is_empty() {
            self.closed.push(std::mem::take(&mut self.open));
        }
        self.open_cost = 0;
    }
}

fn cost(event: &Event) -> usize {
    match &event.body {
        Body::Turn(TurnEvent { action, .. }) => 1 + text_bytes(action) / TEXT_BYTES_FOR_ONE,
        Body::Message(message) => {
            1 + message.body_bytes() / MESSAGE_BYTES_FOR_ONE + bytes(message.reply.as_ref()) / TEXT_BYTES_FOR_ONE
        }
        Body::Update(_) => 1,
        Body::SessionEnded => SESSION_END_COST,
    }
}

fn text_bytes(action: &Action) -> usize {
    let request_bytes = bytes(action.about().and_then(|about| about.request.as_ref()));
    match action {
        Action::End(end) => request_bytes + bytes(end.answer.as_ref()) + bytes(end.output_tail.as_ref()),
        Action::Round(round) => bytes(round.narration.as_ref()),
        _ => request_bytes,
    }
}

fn bytes(text: Option<&Redacted>) -> usize {
    text.map_or(0, |text| text.len())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::fold::tests::events::*;

    fn slices_of(events: &[Event]) -> Option<Vec<Vec<usize>>> {
        cut(&events.iter().collect::<Vec<_>>())
    }

    #[test]
    fn a_usual_request_is_not_cut() {
        let events: Vec<Event> = (0..250).map(|n| start(0).of_conversation(&format!("c{n}"))).collect();
        assert_eq!(slices_of(&events), None);
    }

    #[test]
    fn a_few_long_texts_are_cut_like_many_short_ones() {
        let long = "word ".repeat(1800);
        let events: Vec<Event> = (0..300).map(|n| answer(1, &long).of_turn(&format!("t{n}"))).collect();
        assert!(slices_of(&events).unwrap().iter().all(|slice| slice.len() < 80));
    }

    #[test]
    fn one_huge_event_is_not_cut_from_its_few_companions() {
        assert_eq!(slices_of(&[start(0), answer(1, &"word ".repeat(400_000))]), None);
    }

    #[test]
    fn interleaved_conversations_each_stay_in_one_slice_and_in_order() {
        let events: Vec<Event> = (0..9000).map(|n| renew(n).of_conversation(&format!("c{}", n % 3000))).collect();
        let slices = slices_of(&events).unwrap();
        assert_eq!(slices.concat().len(), 9000);
        for slice in slices {
            assert!(slice.len() < 700);
            for own in slice.chunks(3) {
                assert_eq!(own, [own[0], own[0] + 3000, own[0] + 6000]);
            }
        }
    }

    #[test]
    fn a_session_that_spans_slices_ends_with_one() {
        let turn = |n: i32| end(n).of_turn(&format!("t{n}"));
        let mut events: Vec<Event> = (0..1000).map(turn).collect();
        events.insert(550, end_session(550));
        events.insert(560, end_session(560));
        let slices = slices_of(&events).unwrap();
        assert_eq!(slices.concat(), Vec::from_iter(0..1002));
        let ends_a_slice = |index| slices.iter().any(|slice| slice.last() == Some(&index));
        assert_eq!([550, 560].map(ends_a_slice), [true, false]);
    }
}
