//! What every outgoing HTTP request has in common.

use std::net::IpAddr;

use reqwest::{ClientBuilder, Url};

/// A builder for a client that will only talk to `url`.
pub fn http_client(url: &str) -> ClientBuilder {
    let mut builder = reqwest::Client::builder().user_agent(concat!("turnline/", env!("CARGO_PKG_VERSION")));
    let Ok(url) = Url::parse(url) else { return builder };
    // A proxy's loopback address is not ours.
    if url.host_str().is_some_and(is_loopback_host) {
        builder = builder.no_proxy();
    }
    // Loading the system's certificates is slow, and fails where there are none.
    if url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    builder
}

/// Takes a name or an address, without a port.
pub fn is_loopback_host(host: &str) -> bool {
    let host = host.trim_matches(['[', ']']).trim_end_matches('.').to_ascii_lowercase();
    match host.parse::<IpAddr>() {
        Ok(address) => address.to_canonical().is_loopback(),
        Err(_) => host == "localhost" || host.ends_with(".localhost"),
    }
}
