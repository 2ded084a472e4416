//! Small types and helpers that every layer uses. Nothing here knows what a conversation is.

mod credentials;
pub mod digest;
#[cfg(test)]
pub mod fuzz;
pub mod heartbeat;
pub mod id;
pub mod named;
pub mod net;
pub mod redacted;
pub mod secrets;
pub mod text;
pub mod time;
pub mod word;

/// Property tests run the same cases every time, so a failure can always be replayed.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(7411), failure_persistence: None, ..Config::default() }
}
