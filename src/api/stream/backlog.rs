//! Lets clients that catch up together share each read of the changes that they missed.
//!
//! After a restart or an outage, everyone who has a team's list open resumes from the same place at the same moment.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::OnceCell;

use super::batch::Batch;
use super::cursor::Cursor;
use crate::store::{ChangeFilter, Head, Result, Store};

struct SharedRead {
    from: Cursor,
    filter: ChangeFilter,
    batch: OnceCell<Arc<Batch>>,
}

#[derive(Default)]
pub struct Backlog {
    /// A read is gone once nobody waits for it, so none is ever stale.
    reads: Mutex<Vec<Weak<SharedRead>>>,
}

impl Backlog {
    /// The next changes after `from`. They may end before `head` even if the batch says that it is complete.
    pub async fn read(&self, store: &Store, from: &Cursor, head: &Head, filter: &ChangeFilter) -> Result<Arc<Batch>> {
        let read = || async { Batch::read(store, from.version, head.clone(), filter).await.map(Arc::new) };
        self.join(from, filter).batch.get_or_try_init(read).await.cloned()
    }

    fn join(&self, from: &Cursor, filter: &ChangeFilter) -> Arc<SharedRead> {
        let mut reads = self.reads.lock().unwrap_or_else(PoisonError::into_inner);
        reads.retain(|read| read.strong_count() > 0);
        for read in reads.iter().filter_map(Weak::upgrade) {
            if read.from == *from && read.filter == *filter {
                return read;
            }
        }
        let read = Arc::new(SharedRead { from: from.clone(), filter: filter.clone(), batch: OnceCell::new() });
        reads.push(Arc::downgrade(&read));
        read
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::owner::Reach;

    #[test]
    fn a_read_is_shared_only_from_one_place_within_one_reach_and_while_someone_waits_for_it() {
        let backlog = Backlog::default();
        let place = |version| Cursor { epoch: "e".into(), version };
        let everything = ChangeFilter::everything();
        let first = backlog.join(&place(1), &everything);
        assert!(Arc::ptr_eq(&first, &backlog.join(&place(1), &everything)));
        assert!(!Arc::ptr_eq(&first, &backlog.join(&place(2), &everything)));

        let reach = Arc::new(Reach::Only { projects: vec!["shop".into()], user_id: None });
        assert!(!Arc::ptr_eq(&first, &backlog.join(&place(1), &ChangeFilter { reach, ..everything })));
        let kept = Arc::downgrade(&first);
        drop(first);
        assert!(kept.upgrade().is_none());
    }
}
