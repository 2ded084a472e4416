//! A turnline process on a port of its own.

use std::fs::File;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderMap;
use rustix::process::Pid;
use serde_json::Value;
use tempfile::TempDir;

use super::{PATIENCE, expect, matches, until};

const BINARY: &str = env!("CARGO_BIN_EXE_turnline");

pub struct Server {
    pub url: String,
    /// Sent with every request.
    pub token: Option<String>,
    /// What is started. It is the binary under test, unless a benchmark compares that with another.
    pub binary: PathBuf,
    folder: TempDir,
    client: Client,
    process: Mutex<Option<Child>>,
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

/// The binary, free of the settings in this environment.
pub fn turnline() -> Command {
    without_settings(Path::new(BINARY))
}

fn without_settings(binary: &Path) -> Command {
    let mut command = Command::new(binary);
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("TURNLINE_")) {
        command.env_remove(name);
    }
    command
}

/// Below the ephemeral range, so that no outgoing connection takes it while its server restarts.
fn free_port() -> u16 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    loop {
        let offset = (std::process::id() * 97 + NEXT.fetch_add(1, Ordering::Relaxed)) % 20_000;
        let port = 12_000 + offset as u16;
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

impl Server {
    /// `settings` is TOML. The database is a new SQLite file unless it says otherwise.
    pub fn start(settings: &str) -> Self {
        let server = Self::prepare(settings);
        server.launch();
        server
    }

    /// A server with an address and settings, which is down until [`Self::launch`].
    pub fn prepare(settings: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let port = free_port();
        std::fs::write(folder.path().join("turnline.toml"), format!("listen = '127.0.0.1:{port}'\n{settings}"))
            .unwrap();
        let client = Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build().unwrap();
        Self {
            url: format!("http://127.0.0.1:{port}"),
            token: None,
            binary: BINARY.into(),
            folder,
            client,
            process: Mutex::default(),
        }
    }

    /// Starts the process, and waits until it is ready.
    pub fn launch(&self) {
        let log = File::options().create(true).append(true).open(self.path("log")).unwrap();
        let mut child = self.command().arg("serve").stdin(Stdio::null()).stderr(log).spawn().unwrap();
        until("the server to start", || {
            assert!(child.try_wait().unwrap().is_none(), "the server stopped:\n{}", self.log());
            self.request(Method::GET, "/readyz").send().ok().filter(|reply| reply.status() == 200)
        });
        *self.process.lock().unwrap() = Some(child);
    }

    pub fn kill(&self) {
        if let Some(mut child) = self.process.lock().unwrap().take() {
            child.kill().unwrap();
            child.wait().unwrap();
        }
    }

    /// Waits for the process to end by itself, and returns its exit code.
    pub fn wait(&self) -> Option<i32> {
        let mut process = self.process.lock().unwrap();
        let status = until("the server to stop", || process.as_mut().unwrap().try_wait().unwrap());
        *process = None;
        status.code()
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(self.process.lock().unwrap().as_ref().unwrap())
    }

    /// The binary, run where this server's settings are.
    pub fn command(&self) -> Command {
        let mut command = without_settings(&self.binary);
        command.current_dir(&self.folder);
        command
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn address(&self) -> &str {
        &self.url["http://".len()..]
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.path("log")).unwrap()
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.url));
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    pub fn call(&self, method: Method, path: &str, body: &str) -> Reply {
        Reply::to(self.request(method, path).body(body.to_owned()))
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call(Method::GET, path, "").ok()
    }

    /// Posts one event or a list, and returns the results.
    #[track_caller]
    pub fn send(&self, events: Value) -> Value {
        self.call(Method::POST, "/v1/events", &events.to_string()).ok()["results"].take()
    }

    /// Whether the events were acknowledged. The server may be down.
    pub fn offer(&self, events: &Value) -> bool {
        self.request(Method::POST, "/v1/events").json(events).send().is_ok_and(|reply| reply.status() == 200)
    }

    /// The most memory that the process has used.
    #[cfg(target_os = "linux")]
    pub fn peak_mib(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid().as_raw_nonzero())).unwrap();
        let kib = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok());
        kib.unwrap() / 1024
    }

    /// The items of every page. `path` must already have a query.
    pub fn all(&self, path: &str) -> Vec<Value> {
        let mut items = Vec::new();
        let mut page = self.get(path);
        loop {
            items.append(page["items"].as_array_mut().unwrap());
            let Some(cursor) = page["next_cursor"].as_str() else { return items };
            page = self.get(&format!("{path}&cursor={cursor}"));
        }
    }

    /// Reads until the reply matches, and returns it.
    #[track_caller]
    pub fn eventually(&self, path: &str, wanted: Value) -> Value {
        let began = Instant::now();
        let last = until(path, || {
            let reply = serde_json::from_str(&self.call(Method::GET, path, "").text).unwrap_or_default();
            // Stopping early lets the comparison below show what differs.
            (matches(&reply, &wanted) || began.elapsed() > PATIENCE / 2).then_some(reply)
        });
        expect(&last, wanted);
        last
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Reply {
    pub fn to(request: RequestBuilder) -> Self {
        let response = request.send().unwrap();
        Self { status: response.status().as_u16(), headers: response.headers().clone(), text: response.text().unwrap() }
    }

    /// The JSON of a reply that must be a success. Null for an empty body.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!((200..300).contains(&self.status), "{}: {}", self.status, self.text);
        if self.text.is_empty() { Value::Null } else { serde_json::from_str(&self.text).unwrap() }
    }

    /// The problem of a reply that must be a refusal with this status.
    #[track_caller]
    pub fn refused(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        serde_json::from_str(&self.text).unwrap()
    }
}
