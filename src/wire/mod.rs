//! What travels over HTTP. Each type here reads its JSON, describes it in the spec, and is used by the commands.

pub mod access;
pub mod edit;
pub mod event;
pub mod export;
pub mod figures;
pub mod input;
pub mod jobs;
pub mod list;
pub mod message;
pub mod output;
pub mod page;
pub mod ping;
pub mod problem;
pub mod query;
pub mod reports;
pub mod results;
pub mod row;
pub mod schema;
pub mod stream;
pub mod summary;
pub mod tasks;
pub mod time;
pub mod turn;
