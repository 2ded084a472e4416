//! The clock and the line arbiter against plain models of what they should do.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use serde_json::{Value, json};

use super::Fold;
use crate::domain::conversation::{Line, Shown};
use crate::domain::job::{JobKind, JobResult};
use crate::domain::listed::Listed;
use crate::domain::seeded;

/// In the order that applies at equal times.
const KINDS: [&str; 10] = [
    "lease.started",
    "lease.renewed",
    "tool.finished",
    "approval.requested",
    "question.asked",
    "lease.paused",
    "lease.resumed",
    "approval.resolved",
    "question.resolved",
    "lease.ended",
];
const PATHS: [&str; 3] = ["a.py", "/w/a.py", "b.py"];
const SECONDS: i64 = 30;

/// A second, an index into [`KINDS`], and a choice of wait id or path.
type Timed = (i64, usize, usize);

/// Running seconds, waiting seconds, state and open waits, counted one second at a time.
fn count(events: &BTreeSet<Timed>) -> (i64, i64, &'static str, usize) {
    let (mut running, mut waiting, mut paused, mut waits) = (0, 0, false, BTreeSet::new());
    for second in 0..SECONDS {
        for (_, kind, choice) in events.iter().filter(|event| event.0 == second) {
            match KINDS[*kind].split_once('.').unwrap() {
                ("lease", "ended") => return (running, waiting, "finished", 0),
                ("lease", "paused") => paused = true,
                ("lease", "resumed") => paused = false,
                (wait, "requested" | "asked") => _ = waits.insert((wait, *choice)),
                (wait, "resolved") => waits.retain(|open| open.0 != wait || *choice != 0 && open.1 != *choice),
                _ => {}
            }
        }
        waiting += i64::from(!waits.is_empty());
        running += i64::from(waits.is_empty() && !paused);
    }
    let state = if !waits.is_empty() {
        "waiting"
    } else if paused {
        "paused"
    } else {
        "running"
    };
    (running, waiting, state, waits.len())
}

fn shuffled_with_repeats() -> impl Strategy<Value = Vec<Timed>> {
    let event = (0..SECONDS, 0..KINDS.len(), 0..3usize);
    prop::collection::vec((event, 1..3usize), 0..16).prop_flat_map(|events| {
        let repeated = events.into_iter().flat_map(|(event, times)| vec![event; times]);
        Just(repeated.chain([(0, 0, 0)]).collect::<Vec<_>>()).prop_shuffle()
    })
}

#[derive(Clone, Debug)]
enum Move {
    Round {
        second: i64,
        long: bool,
        gated: bool,
    },
    Wait(bool),
    /// Answers one of the rewrites asked for so far, however long ago.
    Rewritten {
        which: prop::sample::Index,
        ok: bool,
    },
    End,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let step = prop_oneof![
        8 => (1..12i64, any::<bool>(), any::<bool>()).prop_map(|(second, long, gated)| Move::Round { second, long, gated }),
        4 => any::<bool>().prop_map(Move::Wait),
        6 => (any::<prop::sample::Index>(), any::<bool>()).prop_map(|(which, ok)| Move::Rewritten { which, ok }),
        1 => Just(Move::End),
    ];
    prop::collection::vec(step, 1..30)
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn any_order_and_repetition_gives_the_totals_of_a_plain_count(events in shuffled_with_repeats()) {
        let mut fold = Fold::new();
        for &(second, kind, choice) in &events {
            let wait_id = (choice > 0).then_some(choice);
            fold.send(KINDS[kind], second, json!({"wait_id": wait_id, "tool": "write_file", "path": PATHS[choice], "cwd": "/w"}));
        }
        let row = fold.row();
        let seconds = [row.tally.running, row.tally.waiting].map(|meter| meter.read_ms(SECONDS * 1000) / 1000);
        let files: BTreeSet<_> = events.iter().filter(|event| KINDS[event.1] == "tool.finished").map(|event| event.2 / 2).collect();
        prop_assert_eq!((seconds[0], seconds[1], row.state().as_str(), row.waits.len()), count(&events.into_iter().collect()));
        prop_assert_eq!((row.tally.incomplete, row.turn.unwrap().facts["files_changed"]), (0, files.len() as i64));
    }

    #[test]
    fn the_newest_line_wins_a_pin_beats_it_and_the_trail_is_what_was_shown(moves in moves()) {
        let mut fold = Fold::with_model();
        fold.play(&[("lease.started", 0)]);
        // Every line ends in the number of the move that made its round, which gives its rank.
        let mut seconds = BTreeMap::new();
        let (mut asked, mut shown, mut best) = (Vec::new(), Vec::<String>::new(), (0, 0));
        let (mut waiting, mut ended) = (false, false);
        for (number, step) in moves.into_iter().enumerate() {
            match step {
                Move::Round { second, long, gated } => {
                    seconds.insert(number, second);
                    let narration = format!("{}Line {number}", "word ".repeat(if long { 30 } else { 0 }));
                    let call = json!({"gated": gated, "reason": format!("Reason {number}")});
                    fold.send("round", second, json!({"narration": narration, "tool_calls": [call]}));
                    let ticket = fold.turn().lines.rewrite.as_ref().map(|rewrite| rewrite.ticket);
                    asked.extend(ticket.filter(|ticket| asked.iter().all(|(known, _)| known != ticket)).map(|ticket| (ticket, number)));
                }
                Move::Wait(opens) => {
                    waiting = opens && !ended;
                    fold.send(if opens { "review.requested" } else { "review.resolved" }, Value::Null, json!({}));
                }
                Move::Rewritten { which, ok } if !asked.is_empty() => {
                    let (ticket, round) = *which.get(&asked);
                    let result = if ok { JobResult::Line(format!("Rewrite {round}")) } else { JobResult::Skipped };
                    let taken = fold.report(JobKind::Headline, ticket, result);
                    prop_assert!(!taken || !ended && Some(&(ticket, round)) == asked.last());
                }
                Move::Rewritten { .. } => {}
                Move::End => {
                    (waiting, ended) = (false, true);
                    fold.send("lease.ended", Value::Null, json!({}));
                }
            }
            let line = Shown::of(fold.turn(), &fold.settings).line;
            prop_assert_eq!(matches!(line, Some(Line::Wait { .. })), waiting);
            if let Some(Line::Headline(line)) = line {
                let round: usize = line.text.rsplit(' ').next().unwrap().parse().unwrap();
                prop_assert!((seconds[&round], round) >= best, "{} replaced a newer line", line.text);
                best = (seconds[&round], round);
                shown.push(line.text);
                shown.dedup();
            }
            prop_assert_eq!(fold.trail(), shown.iter().collect::<Vec<_>>());
        }
    }
}
