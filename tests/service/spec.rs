//! The committed spec is the one that the service serves.

use reqwest::Method;

use crate::support::Server;

#[test]
fn the_committed_spec_is_up_to_date() {
    let served = Server::start("").call(Method::GET, "/openapi.yaml", "").text;
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.yaml");
    if std::env::var_os("UPDATE_SPEC").is_some() {
        std::fs::write(path, &served).unwrap();
    }
    let committed = std::fs::read_to_string(path).unwrap();
    let difference = committed.lines().zip(served.lines()).find(|(committed, served)| committed != served);
    assert!(committed == served, "openapi.yaml is out of date at {difference:?}; run: UPDATE_SPEC=1 cargo test spec");
}
