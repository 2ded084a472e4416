//! Stands between the servers and the test's PostgreSQL, and can lose their connections as a network does: silently.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

/// How long one end of a silenced connection takes to learn that the other has given up, as keep-alives would tell it.
const LINGER: Duration = Duration::from_secs(15);

pub struct Relay {
    /// The database's URL by way of the relay.
    pub url: String,
    /// Connections of an earlier generation are silent.
    generation: Arc<AtomicU64>,
}

impl Relay {
    pub fn start(database_url: &str) -> Self {
        let mut url = reqwest::Url::parse(database_url).unwrap();
        let database_address = format!("{}:{}", url.host_str().unwrap(), url.port().unwrap_or(5432));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port())).unwrap();
        let relay = Self { url: url.into(), generation: Arc::default() };
        let generation = relay.generation.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let Ok(database) = TcpStream::connect(&database_address) else { continue };
                pump(client.try_clone().unwrap(), database.try_clone().unwrap(), generation.clone());
                pump(database, client, generation.clone());
            }
        });
        relay
    }

    pub fn silence_open_connections(&self) {
        self.generation.fetch_add(1, Ordering::Relaxed);
    }
}

fn pump(mut from: TcpStream, mut to: TcpStream, generation: Arc<AtomicU64>) {
    let born_in = generation.load(Ordering::Relaxed);
    let is_silent = move || generation.load(Ordering::Relaxed) != born_in;
    thread::spawn(move || {
        // Setting up or closing a socket fails only if its other end has gone already.
        let _ = to.set_nodelay(true);
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if !is_silent() && to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        if is_silent() {
            thread::sleep(LINGER);
        }
        let _ = to.shutdown(Shutdown::Both);
    });
}
