//! Changes to a conversation's own fields. Each field remembers when it was set, so a late update undoes nothing.

use serde_json::{Map, Value};

use super::needs::Stop;
use super::workspace::{Context, Workspace};
use crate::base::time::Instant;
use crate::domain::conversation::Conversation;
use crate::domain::event::{METADATA_BYTES_MAX, Update};
use crate::domain::owner::Owner;
use crate::domain::verdict::{Refusal, Verdict};

impl Workspace {
    pub(super) fn edit(&mut self, update: &Update, context: Context) -> Result<Verdict, Stop> {
        let at = self.undated_at(context);
        let owner = self.find(context, "conversation")?.row.owner.clone();
        let next_owner = self.updated_owner(owner.clone(), update, at);
        if next_owner != owner {
            if context.reach.user_id().is_some() {
                return Err(Refusal::ViewerMoves.into());
            }
            self.check_reach(&next_owner, context)?;
        }
        self.check_update(update, at)?;
        let conversation = self.conversation();
        conversation.row.owner = next_owner;
        conversation.ledger.latest_at = at;
        Ok(self.update(update, at, false))
    }

    pub(super) fn updated_owner(&self, mut owner: Owner, update: &Update, at: Instant) -> Owner {
        let mut dates = self.after.as_ref().map(|conversation| conversation.ledger.dates.clone()).unwrap_or_default();
        set(&mut owner.project_id, &update.project_id, &mut dates.project_id, at);
        set(&mut owner.user_id, &update.user_id, &mut dates.user_id, at);
        owner
    }

    pub(super) fn check_update(&self, update: &Update, at: Instant) -> Result<(), Refusal> {
        let Some(metadata) = self.updated_metadata(update, at) else { return Ok(()) };
        let bytes = Value::Object(metadata).to_string().len();
        if bytes <= METADATA_BYTES_MAX {
            return Ok(());
        }
        let message = format!(
            "with the keys that are stored, it would take {bytes} bytes as JSON; at most {METADATA_BYTES_MAX} are \
            accepted, and null removes a key"
        );
        Err(Refusal::Limit { field: "metadata", message })
    }

    /// The caller has checked the update and set the owner.
    pub(super) fn update(&mut self, update: &Update, at: Instant, is_dated: bool) -> Verdict {
        let metadata = self.updated_metadata(update, at);
        let Conversation { row, ledger, .. } = self.conversation();
        let dates = &mut ledger.dates;
        set(&mut row.title, &update.title, &mut dates.title, at);
        set(&mut row.owner.project_id, &update.project_id, &mut dates.project_id, at);
        set(&mut row.owner.user_id, &update.user_id, &mut dates.user_id, at);
        set(&mut row.archived, &update.archived, &mut dates.archived, at);
        set(&mut row.pinned, &update.pinned, &mut dates.pinned, at);
        set(&mut row.tags, &update.tags, &mut dates.tags, at);
        set(&mut row.url, &update.url, &mut dates.url, at);
        set(&mut ledger.untimed_history, &update.untimed_history, &mut dates.untimed_history, at);
        if let Some(metadata) = metadata {
            row.metadata = metadata;
            dates.metadata = dates.metadata.max(Some(at));
        }
        if update.acknowledge {
            ledger.acknowledge(is_dated.then_some(at));
        }
        Verdict::Applied
    }

    /// `None` if the update does not speak of metadata. One that is late only adds the keys that are missing.
    fn updated_metadata(&self, update: &Update, at: Instant) -> Option<Map<String, Value>> {
        let changes = update.metadata.as_ref()?;
        let stored = self.after.as_ref();
        let is_late = stored.is_some_and(|conversation| conversation.ledger.dates.metadata > Some(at));
        let mut metadata = stored.map(|conversation| conversation.row.metadata.clone()).unwrap_or_default();
        let Some(changes) = changes else { return Some(if is_late { metadata } else { Map::new() }) };
        for (key, value) in changes {
            if is_late && metadata.contains_key(key) {
                continue;
            }
            if value.is_null() {
                metadata.shift_remove(key);
            } else {
                metadata.insert(key.clone(), value.clone());
            }
        }
        Some(metadata)
    }
}

fn set<T: Clone>(field: &mut T, value: &Option<T>, set_at: &mut Option<Instant>, at: Instant) {
    if let Some(value) = value
        && Some(at) >= *set_at
    {
        field.clone_from(value);
        *set_at = Some(at);
    }
}
