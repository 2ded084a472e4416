//! A bare HTTP client. A general one would cost more than the route that the rates are compared with.

use std::cell::RefCell;
use std::io::Write;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::Server;

pub struct Request<'a> {
    pub path: &'a str,
    /// Without one, the request is a GET.
    pub body: String,
}

impl<'a> Request<'a> {
    pub fn get(path: &'a str) -> Self {
        Self { path, body: String::new() }
    }

    pub fn events(body: String) -> Self {
        Self { path: "/v1/events", body }
    }
}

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

    pub async fn send(&mut self, Request { path, body }: &Request<'_>) {
        let method = if body.is_empty() { "GET" } else { "POST" };
        let length = body.len();
        self.buffer.clear();
        write!(self.buffer, "{method} {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n{body}")
            .unwrap();
        self.socket.write_all(&self.buffer).await.unwrap();
    }

    /// Returns how long the reply took. Anything but a 200 stops the benchmark.
    pub async fn call(&mut self, request: &Request<'_>) -> Duration {
        let began = Instant::now();
        self.send(request).await;
        self.buffer.clear();
        let mut length = None;
        while length.is_none_or(|length| self.buffer.len() < length) {
            assert!(self.socket.read_buf(&mut self.buffer).await.unwrap() > 0, "the server hung up");
            if length.is_none() {
                length = reply_length(&self.buffer);
            }
        }
        let is_success = self.buffer.starts_with(b"HTTP/1.1 200");
        assert!(is_success, "{}: {}", request.path, String::from_utf8_lossy(&self.buffer));
        began.elapsed()
    }
}

/// Of the head and the body together. `None` until the head is whole.
fn reply_length(start: &[u8]) -> Option<usize> {
    let head_length = memchr::memmem::find(start, b"\r\n\r\n")? + 4;
    let head = std::str::from_utf8(&start[..head_length]).unwrap();
    let body_length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    Some(head_length + body_length.expect("a measured reply states its length").parse::<usize>().unwrap())
}

/// The load comes from one thread, which leaves the rest of the machine to the server.
pub fn run<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// Requests a second, from connections that each send their next once the last is answered. `next` gets the
/// connection's number. Every request that it makes is acknowledged before this returns.
pub async fn rate<'a>(
    servers: &[&Server],
    connections: usize,
    span: Duration,
    next: impl FnMut(usize) -> Request<'a>,
) -> f64 {
    let next = RefCell::new(next);
    let began = Instant::now();
    let drive = async |number: usize| {
        let mut connection = Connection::open(servers[number % servers.len()]).await;
        let mut count = 0;
        while began.elapsed() < span {
            let request = next.borrow_mut()(number);
            connection.call(&request).await;
            count += 1;
        }
        count
    };
    let counts: Vec<u32> = (0..connections).map(drive).collect::<FuturesUnordered<_>>().collect().await;
    f64::from(counts.iter().sum::<u32>()) / began.elapsed().as_secs_f64()
}

/// The rate of a route that does nothing.
pub fn empty_route(server: &Server, connections: usize) -> f64 {
    run(rate(&[server], connections, Duration::from_secs(1), |_| Request::get("/healthz")))
}
