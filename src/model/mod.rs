//! Model endpoints.
