//! A limit that all callers draw on, and of which no one caller can take all.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::tokens::Bearer;

pub struct Budget {
    whole: Arc<Semaphore>,
    size: usize,
    token_share: usize,
    viewer_share: usize,
    /// What is left of each caller's share. An entry dies with its last permit.
    shares: Mutex<HashMap<Bearer, Weak<Semaphore>>>,
}

/// A part of a [`Budget`], which is given back when this is dropped.
#[derive(Default)]
pub struct Allowance {
    of_whole: Option<OwnedSemaphorePermit>,
    of_share: Option<OwnedSemaphorePermit>,
}

impl Budget {
    /// One token may hold three quarters, but at least `share_min`.
    pub fn new(size: usize, share_min: usize) -> Self {
        let token_share = (size * 3 / 4).max(share_min);
        let whole = Arc::new(Semaphore::new(size));
        Self { whole, size, token_share, viewer_share: token_share, shares: Mutex::default() }
    }

    pub fn with_viewer_share(self, most: usize) -> Self {
        Self { viewer_share: most.min(self.token_share), ..self }
    }

    /// `None` if there is no room now.
    pub fn try_take(&self, bearer: &Bearer, amount: usize) -> Option<Allowance> {
        let amount = u32::try_from(amount).ok()?;
        let of_share = self.share(bearer).try_acquire_many_owned(amount).ok()?;
        let of_whole = self.whole.clone().try_acquire_many_owned(amount).ok()?;
        Some(Allowance { of_whole: Some(of_whole), of_share: Some(of_share) })
    }

    /// Waits for room. More than the caller's share counts as the whole share.
    pub async fn take(&self, bearer: &Bearer, amount: usize) -> Allowance {
        let amount = amount.min(self.share_size(bearer)) as u32;
        let of_share = self.share(bearer).acquire_many_owned(amount).await.ok();
        Allowance { of_whole: self.whole.clone().acquire_many_owned(amount).await.ok(), of_share }
    }

    fn share_size(&self, bearer: &Bearer) -> usize {
        match bearer {
            Bearer::Anyone => self.size,
            Bearer::Token(_) => self.token_share,
            Bearer::Viewer(_) => self.viewer_share,
        }
    }

    fn share(&self, bearer: &Bearer) -> Arc<Semaphore> {
        let mut shares = self.shares.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(share) = shares.get(bearer).and_then(Weak::upgrade) {
            return share;
        }
        shares.retain(|_, share| share.strong_count() > 0);
        let share = Arc::new(Semaphore::new(self.share_size(bearer)));
        shares.insert(bearer.clone(), Arc::downgrade(&share));
        share
    }
}

impl Allowance {
    pub fn amount(&self) -> usize {
        self.of_whole.as_ref().map_or(0, OwnedSemaphorePermit::num_permits)
    }

    /// Both must be the same caller's, of the same budget.
    pub fn add(&mut self, more: Self) {
        for (held, more) in [(&mut self.of_whole, more.of_whole), (&mut self.of_share, more.of_share)] {
            match (held.as_mut(), more) {
                (Some(held), Some(more)) => held.merge(more),
                (None, more) => *held = more,
                (Some(_), None) => {}
            }
        }
    }

    /// For work that may outlive the request. The caller's own share is given back with the rest of this.
    pub fn hand_over(&mut self) -> Option<OwnedSemaphorePermit> {
        self.of_whole.take()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_caller_leaves_room_for_the_others() {
        let budget = Budget::new(8, 1).with_viewer_share(1);
        let viewer = Bearer::Viewer(Arc::new(crate::domain::owner::Reach::All));
        let greedy = budget.try_take(&Bearer::Token(0), 6).unwrap();
        assert!(budget.try_take(&Bearer::Token(0), 1).is_none());
        let _watching = budget.try_take(&viewer, 1).unwrap();
        assert!(budget.try_take(&viewer, 1).is_none());
        assert!(budget.try_take(&Bearer::Token(1), 2).is_none());
        drop(greedy);
        assert!(budget.try_take(&Bearer::Token(1), 6).is_some());
    }
}
