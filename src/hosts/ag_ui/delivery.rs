//! The steps of one thread, on their way into the fold.

use super::step::ThreadSteps;
use super::thread::Thread;
use crate::base::time::Instant;
use crate::domain::conversation::Conversation;
use crate::domain::fold::{Translate, Translation};
use crate::domain::owner::Owner;
use crate::hosts::outlet::Outlet;

#[derive(Debug)]
pub struct Delivery {
    pub thread: ThreadSteps,
    pub owner: Owner,
}

impl Translate for Delivery {
    fn claim(&self) -> &Owner {
        &self.owner
    }

    fn translate(&self, stored: Option<&Conversation>, now: Instant) -> Translation {
        Outlet::new(&self.thread.thread_id, &self.owner, stored).translate("ag_ui", |thread: &mut Thread, outlet| {
            for step in &self.thread.steps {
                thread.translate(step, now, outlet);
            }
        })
    }
}
