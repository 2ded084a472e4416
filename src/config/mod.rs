//! The settings. `settings` declares them with their defaults, `load` layers file, environment and flags, `check`
//! refuses bad values, `policy` picks what the rules need, and `vault` gathers the secrets that they name.

mod check;
mod file;
mod load;
mod policy;
mod settings;
#[cfg(test)]
mod tests;
mod vault;
mod webhook;

pub use load::{Sources, load};
pub use settings::*;
pub use vault::Vault;
pub use webhook::{Webhook, WebhookFormat};
