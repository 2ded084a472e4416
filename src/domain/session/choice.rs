//! Chooses a few things to stand for a whole session.

use std::cmp::Reverse;
use std::collections::BTreeSet;

/// Words that begin with this many of the same letters count as one: "export" and "exporter".
const STEM_CHARS: usize = 5;

/// Something that a turn said.
#[derive(Clone, Debug)]
pub struct Candidate {
    /// Which turn of the session, counted from 0.
    pub turn: usize,
    pub text: String,
    pub weight: i64,
}

/// The beginnings of a text's words. Numbers are left out, so "step 3" says the same as "step 4".
pub fn stems(text: &str) -> BTreeSet<String> {
    let words = text.split(|letter: char| !letter.is_alphabetic()).filter(|word| word.len() > 2);
    words.map(|word| word.chars().take(STEM_CHARS).flat_map(char::to_lowercase).collect()).collect()
}

fn are_alike(left: &BTreeSet<String>, right: &BTreeSet<String>) -> bool {
    /// A text with fewer words is too easily found within another.
    const CONTAINED_WORDS_MIN: usize = 5;
    let shared = left.intersection(right).count();
    let is_contained = shared >= CONTAINED_WORDS_MIN && shared == left.len().min(right.len());
    is_contained || shared > 0 && 4 * shared >= 3 * left.len().max(right.len())
}

/// At most `count_max` of the candidates, in the order they were given in.
///
/// The heaviest is taken first. Each one taken makes those of its turn and of nearby turns lighter, so that every part
/// of the session is heard. When there are too many to take all, one that repeats a taken one is dropped.
pub fn choose(candidates: Vec<Candidate>, count_max: usize) -> Vec<Candidate> {
    const NEARNESS_COST: usize = 16;
    let is_crowded = candidates.len() > count_max;
    let turn_count = candidates.iter().map(|candidate| candidate.turn + 1).max().unwrap_or(0);
    let reach = turn_count.div_ceil(count_max.max(1)).max(1);
    let words: Vec<_> = candidates.iter().map(|candidate| stems(&candidate.text)).collect();
    let mut weights: Vec<i64> = candidates.iter().map(|candidate| candidate.weight).collect();

    let mut left: Vec<usize> = (0..candidates.len()).collect();
    let mut taken = Vec::new();
    while taken.len() < count_max
        && let Some(best) = left.iter().copied().min_by_key(|index| Reverse(weights[*index]))
    {
        taken.push(best);
        left.retain(|index| {
            let is_repeat = is_crowded && are_alike(&words[*index], &words[best]);
            !is_repeat && candidates[*index].text != candidates[best].text
        });
        for index in &left {
            let distance = candidates[*index].turn.abs_diff(candidates[best].turn);
            weights[*index] -= (NEARNESS_COST * reach.saturating_sub(distance) / reach) as i64;
        }
    }
    taken.sort_unstable();
    taken.into_iter().map(|index| candidates[index].clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(candidates: &[(usize, &str, i64)], count_max: usize) -> Vec<String> {
        let candidates = candidates.iter().map(|&(turn, text, weight)| Candidate { turn, text: text.into(), weight });
        choose(candidates.collect(), count_max).into_iter().map(|candidate| candidate.text).collect()
    }

    #[test]
    fn a_far_part_of_the_session_beats_more_of_the_same_part() {
        assert_eq!(chosen(&[(0, "early", 40), (19, "late", 45), (20, "last", 50)], 2), ["early", "last"]);
    }

    #[test]
    fn repeats_give_way_when_room_is_short() {
        let candidates = [(0, "Renamed helper 1", 50), (5, "Dropped the table", 10), (9, "Renamed helper 2", 50)];
        assert_eq!(chosen(&candidates, 2), ["Renamed helper 1", "Dropped the table"]);
        assert_eq!(chosen(&candidates, 3).len(), 3);
    }
}
