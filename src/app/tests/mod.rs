//! Tests of the API, through the real router, writer and store, in this process and on a clock that they move.

mod hooks;
mod support;
