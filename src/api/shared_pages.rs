//! Lets those who ask for the same page of the list share one query, for as long as nothing has been committed.
//!
//! Everyone who has a team's list open asks for its first page, and many do so at the same moment, after a change.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::OnceCell;

use crate::domain::owner::Reach;
use crate::store::{ListFilter, ListPage, ListPosition, Result, Store};

const PAGES_MAX: usize = 16;
/// Of stored text. A larger page is shared only by those who were already waiting for it.
const PAGE_BYTES_MAX: usize = 128 << 10;

#[derive(Clone, PartialEq)]
pub struct WantedPage {
    pub filter: ListFilter,
    pub reach: Reach,
    pub after: Option<ListPosition>,
    pub limit: usize,
}

struct Shared {
    wanted: WantedPage,
    /// How many commits had ended before its query began. It shows all of those.
    commit_count: u64,
    page: OnceCell<Arc<ListPage>>,
}

#[derive(Default)]
pub struct SharedPages {
    /// The oldest comes first.
    pages: Mutex<VecDeque<Arc<Shared>>>,
}

impl SharedPages {
    /// The page, with every change that was acknowledged before this call.
    pub async fn get(&self, store: &Store, wanted: &WantedPage) -> Result<Arc<ListPage>> {
        let WantedPage { filter, reach, after, limit } = wanted;
        let read = || async { store.list(filter, reach, after.as_ref(), *limit).await.map(Arc::new) };
        // Search also finds text that is indexed in the background.
        let Some(commit_count) = store.commit_count().filter(|_| filter.terms.is_none()) else { return read().await };

        let shared = self.join(wanted, commit_count);
        let page = shared.page.get_or_try_init(read).await?.clone();
        if page.rows.iter().map(|row| row.json.len()).sum::<usize>() > PAGE_BYTES_MAX {
            self.pages().retain(|other| !Arc::ptr_eq(other, &shared));
        }
        Ok(page)
    }

    fn join(&self, wanted: &WantedPage, commit_count: u64) -> Arc<Shared> {
        let mut pages = self.pages();
        pages.retain(|shared| shared.commit_count >= commit_count);
        if let Some(shared) = pages.iter().find(|shared| shared.wanted == *wanted) {
            return shared.clone();
        }
        if pages.len() == PAGES_MAX {
            pages.pop_front();
        }
        let shared = Arc::new(Shared { wanted: wanted.clone(), commit_count, page: OnceCell::new() });
        pages.push_back(shared.clone());
        shared
    }

    fn pages(&self) -> MutexGuard<'_, VecDeque<Arc<Shared>>> {
        self.pages.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_is_shared_only_within_one_reach_and_until_the_next_commit() {
        let pages = SharedPages::default();
        let wanted = WantedPage { filter: ListFilter::default(), reach: Reach::All, after: None, limit: 50 };
        let first = pages.join(&wanted, 1);
        assert!(Arc::ptr_eq(&first, &pages.join(&wanted, 1)));

        let reach = Reach::Only { projects: vec!["shop".into()], user_id: None };
        assert!(!Arc::ptr_eq(&first, &pages.join(&WantedPage { reach, ..wanted.clone() }, 1)));
        assert!(!Arc::ptr_eq(&first, &pages.join(&wanted, 2)));
    }
}
