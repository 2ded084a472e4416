//! How the command's process ended.

pub struct Exit {
    /// As a shell would report it.
    pub code: u8,
    pub signal: Option<i32>,
    pub stop: Option<Stop>,
}

/// Who asked the command to stop.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    /// Someone who is there to see it.
    Person,
    /// SIGTERM with no terminal, as from a shutdown or a supervisor's time limit. Nobody may know that the run was cut.
    #[cfg_attr(not(unix), expect(dead_code))]
    System,
}
