//! The test app. A test that sends or gets over 128 KiB needs `#[tokio::test(flavor = "multi_thread")]`.

mod app;
mod endpoint;
mod examples;
mod http;
mod matching;
mod stream;

pub use app::{AUTH, START, TestApp};
pub use endpoint::{Endpoint, says, status};
pub use examples::Example;
pub use http::Reply;
pub use matching::{assert_matches, event, merged};
