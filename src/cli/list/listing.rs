//! One read of the list.

use std::time::Instant;

use anyhow::Result;

use super::options::Options;
use crate::local::client::{Client, Received};
use crate::wire::row::Row;

pub struct Listing {
    pub rows: Vec<Received<Row>>,
    pub received_at: Instant,
    has_more: bool,
}

impl Listing {
    pub async fn fetch(options: &Options, client: &Client) -> Result<Self> {
        let found = client.items(&["conversations"], &options.query(), options.limit.get()).await?;
        Ok(Self { rows: found.items, received_at: Instant::now(), has_more: found.has_more })
    }

    pub fn remark(&self) -> Option<&'static str> {
        if self.rows.is_empty() {
            Some("No conversations.")
        } else if self.has_more {
            Some("There are more; raise --limit to see them.")
        } else {
            None
        }
    }
}
