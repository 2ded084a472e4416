//! A bare HTTP client. A general one would cost more than the route that the rates are compared with.

use std::cell::RefCell;
use std::io::Write;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::median;
use crate::support::Server;

pub const ROUNDS: usize = 3;
pub const SECONDS: u64 = 3;

/// A path, and a body to post to it. Without one, a GET.
pub type Request = (&'static str, String);

pub struct Connection {
    pub socket: TcpStream,
    buffer: Vec<u8>,
}

impl Connection {
    pub async fn open(server: &Server) -> Self {
        let socket = TcpStream::connect(server.address()).await.unwrap();
        socket.set_nodelay(true).unwrap();
        Self { socket, buffer: Vec::with_capacity(4096) }
    }

    pub async fn send(&mut self, path: &str, body: &str) {
        let method = if body.is_empty() { "GET" } else { "POST" };
        self.buffer.clear();
        write!(
            self.buffer,
            "{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        )
        .unwrap();
        self.socket.write_all(&self.buffer).await.unwrap();
    }

    /// Returns how long the reply took. Anything but a 200 stops the benchmark.
    pub async fn call(&mut self, path: &str, body: &str) -> Duration {
        let began = Instant::now();
        self.send(path, body).await;
        self.buffer.clear();
        let mut length = None;
        while length.is_none_or(|length| self.buffer.len() < length) {
            assert!(self.socket.read_buf(&mut self.buffer).await.unwrap() > 0, "the server hung up");
            length = length.or_else(|| {
                let head =
                    std::str::from_utf8(&self.buffer[..memchr::memmem::find(&self.buffer, b"\r\n\r\n")? + 4]).unwrap();
                Some(
                    head.len()
                        + head
                            .lines()
                            .find_map(|line| line.strip_prefix("content-length: "))?
                            .parse::<usize>()
                            .unwrap(),
                )
            });
        }
        assert!(self.buffer.starts_with(b"HTTP/1.1 200"), "{path}: {}", String::from_utf8_lossy(&self.buffer));
        began.elapsed()
    }
}

/// Requests a second, from connections that each send their next once the last is answered. `next` gets the
/// connection's number. Every request that it makes is acknowledged before this returns.
pub fn rate(servers: &[&Server], connections: usize, seconds: u64, next: impl FnMut(usize) -> Request) -> f64 {
    let (next, began) = (RefCell::new(next), Instant::now());
    let drive = async |number: usize| {
        let (mut connection, mut count) = (Connection::open(servers[number % servers.len()]).await, 0);
        while began.elapsed().as_secs() < seconds {
            let (path, body) = next.borrow_mut()(number);
            connection.call(path, &body).await;
            count += 1;
        }
        count
    };
    let counts: Vec<u32> = crate::run((0..connections).map(drive).collect::<FuturesUnordered<_>>().collect());
    f64::from(counts.iter().sum::<u32>()) / began.elapsed().as_secs_f64()
}

/// The median rate, and its median share of `/healthz`, which is measured right before each round.
pub fn share(server: &Server, connections: usize, mut next: impl FnMut(usize) -> Request) -> (f64, String) {
    let round = |_| {
        (
            rate(&[server], connections, 1, |_| ("/healthz", String::new())),
            rate(&[server], connections, SECONDS, &mut next),
        )
    };
    let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
    let of = |figure: fn(&(f64, f64)) -> f64| median(rounds.iter().map(figure).collect());
    let (share, rate, baseline) = (of(|round| round.1 / round.0), of(|round| round.1), of(|round| round.0));
    (rate, format!("{:.1}% ({rate:.0}/s of {baseline:.0}/s)", share * 100.0))
}
