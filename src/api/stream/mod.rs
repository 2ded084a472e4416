//! Server-sent events. A client follows the hub while it keeps up and reads the database when it does not, so a slow
//! one holds nothing but its cursor and the piece being sent.

mod backlog;
mod batch;
mod cursor;
mod follower;
pub mod frames;
mod hub;

pub use batch::durations_reply;
pub use cursor::Cursor;
pub use follower::{Follower, View};
pub use hub::Hub;
