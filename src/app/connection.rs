//! One client connection, with time limits on a client that is slow to send or to read.

use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::http::Request;
use axum::http::header::CONTENT_TYPE;
use axum::response::Response;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::{Sleep, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tower::ServiceExt;

use crate::wire::stream;

/// The rest of a refused body is read and dropped until it pauses for this long.
const LINGER: Duration = Duration::from_secs(5);
/// What a connection buffers in each direction, which is also the most that a request's headers may take.
const BUFFER_BYTES_MAX: usize = 64 << 10;

pub async fn serve(
    mut stream: TcpStream,
    router: axum::Router,
    patience: Duration,
    stopping: CancellationToken,
    _place: OwnedSemaphorePermit,
) {
    let _ = stream.set_nodelay(true);
    let is_streaming = Arc::new(AtomicBool::new(false));
    let watched = Watched { stream: &mut stream, patience, stalled: None, is_streaming: is_streaming.clone() };
    let router = ServiceExt::<Request<Incoming>>::map_response(router, move |response: Response| {
        let media_type = response.headers().get(CONTENT_TYPE);
        is_streaming.store(media_type.is_some_and(|sent| sent == stream::CONTENT_TYPE), Ordering::Relaxed);
        response
    });
    let served = {
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(patience).max_buf_size(BUFFER_BYTES_MAX);
        // A client may close its sending side and still wait for the reply, as `nc` does.
        builder.half_close(true);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(watched), TowerToHyperService::new(router)));
        match stopping.run_until_cancelled(connection.as_mut()).await {
            Some(served) => served,
            None => {
                connection.as_mut().graceful_shutdown();
                connection.await
            }
        }
    };
    if served.is_ok() {
        // Closing with unread bytes resets the connection, and a client that is still sending loses its 413 or 503.
        stopping.run_until_cancelled(timeout(patience.max(LINGER), drain(&mut stream))).await;
    }
}

async fn drain(stream: &mut TcpStream) {
    let mut dropped = vec![0; BUFFER_BYTES_MAX];
    while let Ok(Ok(1..)) = timeout(LINGER, stream.read(&mut dropped)).await {}
}

/// A socket that fails once its client has stopped reading or has left a stream, so that its place is given back.
struct Watched<'a> {
    stream: &'a mut TcpStream,
    patience: Duration,
    stalled: Option<Pin<Box<Sleep>>>,
    /// The reply under way never ends by itself.
    is_streaming: Arc<AtomicBool>,
}

impl AsyncRead for Watched<'_> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream).poll_read(context, buffer)
    }
}

impl AsyncWrite for Watched<'_> {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        let written = Pin::new(&mut *self.stream).poll_write_vectored(context, slices);
        if written.is_ready() {
            self.stalled = None;
            return written;
        }
        let patience = self.patience;
        let stalled = self.stalled.get_or_insert_with(|| Box::pin(sleep(patience)));
        stalled.as_mut().poll(context).map(|()| Err(io::ErrorKind::TimedOut.into()))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    /// With half-closing allowed, hyper does not read during a reply, but it flushes each time that it wakes.
    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        if self.is_streaming.load(Ordering::Relaxed) {
            let peeked = self.stream.poll_peek(context, &mut ReadBuf::new(&mut [0]));
            if matches!(peeked, Poll::Ready(Ok(0) | Err(_))) {
                return Poll::Ready(Err(io::ErrorKind::BrokenPipe.into()));
            }
        }
        Pin::new(&mut *self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.stream).poll_shutdown(context)
    }
}
