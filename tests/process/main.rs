//! Tests of the `turnline` binary from outside: real processes, real sockets, real databases.
#![cfg(unix)]

mod commands;
mod database;
mod faults;
mod formats;
mod hook;
mod hooks;
mod lifecycle;
#[cfg(target_os = "linux")]
mod limits;
mod notes;
mod real_model;
mod run;
mod support;
