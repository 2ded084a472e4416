//! Tests of the `turnline` binary from outside: real processes, real sockets, real databases.
#![cfg(unix)]

mod access;
mod api;
mod commands;
mod database;
mod faults;
mod hosts;
mod lifecycle;
#[cfg(target_os = "linux")]
mod limits;
mod models;
mod sessions;
mod spec;
mod stream;
mod support;
