//! Runs one parser on inputs that are grown from a few valid ones.
//!
//! A target returns a short description of how the parser took an input. An input with a new description joins the
//! corpus, so the search moves towards behaviour that it has not seen.
//!
//! For a long run: `FUZZ_SECONDS=300 FUZZ_SEED=2 cargo test --lib fuzz -- --nocapture`.

mod mutate;

use std::collections::{BTreeSet, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;

use mutate::mutated;

/// How many inputs a parser gets in an ordinary test run.
const QUICK_RUNS: usize = 400;
const SEED_DEFAULT: u64 = 7411;
/// Past this, a new input replaces an old one, which bounds the memory of a long run.
const CORPUS_MAX: usize = 4000;
/// Larger inputs are tried but not bred from, since they would slow every later run.
const BRED_BYTES_MAX: usize = 4096;

pub fn fuzz(name: &str, samples: &[impl AsRef<str>], target: impl Fn(&[u8]) -> String) {
    let seed = number_from_env("FUZZ_SEED").unwrap_or(SEED_DEFAULT);
    let length = number_from_env("FUZZ_SECONDS").map(Duration::from_secs);
    let mut rng = Rng::with_seed(seed);
    let mut corpus: Vec<Vec<u8>> = samples.iter().map(|sample| sample.as_ref().into()).collect();
    let mut behaviours: HashSet<String> = corpus.iter().map(|sample| target(sample)).collect();
    let started = Instant::now();
    let mut slowest = Duration::ZERO;
    let mut runs = 0;

    while length.map_or(runs < QUICK_RUNS, |length| started.elapsed() < length) {
        let input = mutated(&corpus, &mut rng);
        let run_started = Instant::now();
        let Ok(behaviour) = catch_unwind(AssertUnwindSafe(|| target(&input))) else {
            panic!("{name} failed in run {runs} of FUZZ_SEED={seed}, on b\"{}\"", input.escape_ascii());
        };
        slowest = slowest.max(run_started.elapsed());
        runs += 1;
        if input.len() <= BRED_BYTES_MAX && behaviours.insert(behaviour) {
            if corpus.len() == CORPUS_MAX {
                corpus.swap_remove(rng.usize(samples.len()..CORPUS_MAX));
            }
            corpus.push(input);
        }
    }
    println!("{name}: {runs} inputs, {} behaviours, slowest {slowest:?}", behaviours.len());
    assert!(behaviours.len() > 1, "{name} took every input alike, so the samples do not reach it");
}

fn number_from_env(name: &str) -> Option<u64> {
    let value = std::env::var(name).ok()?;
    Some(value.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

/// Describes a result by the words of its `Debug` form that lie outside strings and are no numbers. Those are the
/// names of its variants and fields, so two results differ in it only if they took different paths.
pub fn outline(result: &impl std::fmt::Debug) -> String {
    let text = format!("{result:?}").replace("\\\\", "").replace("\\\"", "");
    let outside_strings: String = text.split('"').step_by(2).collect();
    let words: Vec<_> = outside_strings.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    words.windows(2).collect::<BTreeSet<_>>().into_iter().flatten().copied().collect()
}
