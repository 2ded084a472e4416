//! The OpenAPI description: what the routes say of themselves, plus what holds for all of them.

mod document;
mod errors;
mod events;

pub use document::all_routes;
#[cfg(test)]
pub use document::document;
