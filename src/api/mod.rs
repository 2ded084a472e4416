//! The HTTP interface. Each file in `routes` holds one resource, with its description beside its handler.

mod assets;
mod budget;
mod extract;
mod guard;
mod registry;
mod rendered;
mod reply;
mod router;
mod routes;
mod shared_pages;
mod spec;
mod state;
mod stream;
mod tokens;

pub use router::router;
#[cfg(test)]
pub use spec::document as spec;
pub use state::Surroundings;
