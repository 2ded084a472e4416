//! Where turns come from. Any word is a valid origin; these are the ones that have a meaning.

pub const DEFAULT_ORIGIN: &str = "web";
pub const HOOK_ORIGIN: &str = "hook";
pub const SCHEDULED_ORIGIN: &str = "scheduled";
pub const SCHEDULED_ORIGINS: [&str; 2] = [SCHEDULED_ORIGIN, "goal_tick"];
/// Nobody sits in front of these, so their sessions do not end by going idle.
pub const UNATTENDED_ORIGINS: [&str; 4] = [SCHEDULED_ORIGIN, "goal_tick", "trigger", "pr_review"];
pub const OTHER_ORIGINS: [&str; 6] = [DEFAULT_ORIGIN, HOOK_ORIGIN, "cli", "tui", "messaging", "shadow"];

pub fn is_scheduled(origin: &str) -> bool {
    SCHEDULED_ORIGINS.contains(&origin)
}

pub fn is_unattended(origin: &str) -> bool {
    UNATTENDED_ORIGINS.contains(&origin)
}
