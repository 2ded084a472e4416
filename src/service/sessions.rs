//! Gathers the earlier sessions of a project, ended or not, for the context of a new one.

use std::cmp::Reverse;

use super::Services;
use crate::base::id::{ConversationId, ProjectId, UserId};
use crate::base::time::Instant;
use crate::domain::conversation::Row;
use crate::domain::origin::is_unattended;
use crate::domain::owner::{Owner, Reach};
use crate::domain::search::Terms;
use crate::domain::session::context::Session;
use crate::domain::session::excerpt;
use crate::domain::session::notes::Notes;
use crate::domain::session::summary::Summary;
use crate::store::{ListFilter, Result, SummaryFilter};

/// Open sessions are looked for among this many of the project's latest conversations. Each may cost a read.
const CONVERSATIONS_MAX: usize = 200;

pub struct SessionFilter<'a> {
    pub project_id: &'a ProjectId,
    pub user_id: Option<&'a UserId>,
    pub reach: &'a Reach,
    /// This conversation's open session is left out.
    pub exclude: Option<&'a ConversationId>,
    pub limit: usize,
}

pub enum EarlierSession {
    Ended(Summary),
    Open(OpenSession),
}

/// The finished turns of a conversation that no summary covers yet.
pub struct OpenSession {
    pub conversation_id: ConversationId,
    pub notes: Notes,
    pub files: Vec<String>,
    pub updated_at: Instant,
}

impl EarlierSession {
    pub fn view(&self) -> Session<'_> {
        match self {
            Self::Ended(Summary { conversation_id, notes, files, created_at, .. }) => {
                Session { conversation_id, at: *created_at, is_open: false, notes, files }
            }
            Self::Open(OpenSession { conversation_id, notes, files, updated_at }) => {
                Session { conversation_id, at: *updated_at, is_open: true, notes, files }
            }
        }
    }

    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Ended(left), Self::Ended(right)) => left.id == right.id,
            (Self::Open(left), Self::Open(right)) => left.conversation_id == right.conversation_id,
            _ => false,
        }
    }
}

impl Services {
    /// Those that hold the terms come first, and each group is newest first.
    pub async fn earlier_sessions(
        &self,
        filter: &SessionFilter<'_>,
        terms: Option<&Terms>,
    ) -> Result<Vec<EarlierSession>> {
        let mut sessions = self.newest_sessions(filter, terms).await?;
        if terms.is_some() && sessions.len() < filter.limit {
            for session in self.newest_sessions(filter, None).await? {
                if !sessions.iter().any(|matching| matching.is_same(&session)) {
                    sessions.push(session);
                }
            }
            sessions.truncate(filter.limit);
        }
        Ok(sessions)
    }

    async fn newest_sessions(&self, filter: &SessionFilter<'_>, terms: Option<&Terms>) -> Result<Vec<EarlierSession>> {
        let owner = Owner { project_id: Some(filter.project_id.clone()), user_id: filter.user_id.cloned() };
        let ended = SummaryFilter {
            conversation_id: None,
            project_id: owner.project_id.clone(),
            user_id: owner.user_id.clone(),
            terms: terms.cloned(),
            needs_work: true,
        };
        let summaries = self.store.summaries(&ended, filter.reach, None, filter.limit).await?.items;
        // A conversation that has been silent for longer than this could not get a place.
        let since = summaries.get(filter.limit - 1).map(|oldest| oldest.created_at);
        let mut sessions: Vec<EarlierSession> = summaries.into_iter().map(EarlierSession::Ended).collect();

        if self.settings.session_summary.enabled {
            let active = ListFilter { owner, since, terms: terms.cloned(), ..ListFilter::default() };
            let listed = self.store.list(&active, filter.reach, None, CONVERSATIONS_MAX).await?;
            let sessions_max = sessions.len() + filter.limit;
            for row in listed.rows.iter().filter(|row| Some(&row.id) != filter.exclude).filter_map(|row| row.parse()) {
                sessions.extend(self.open_session(row).await?.map(EarlierSession::Open));
                if sessions.len() == sessions_max {
                    break;
                }
            }
        }
        sessions.sort_by_key(|session| Reverse(session.view().at));
        sessions.truncate(filter.limit);
        Ok(sessions)
    }

    async fn open_session(&self, row: Row) -> Result<Option<OpenSession>> {
        // Sessions of these origins never end by themselves, so their turns would be read again for every context.
        let Some(origin) = row.turn.as_ref().map(|turn| turn.origin.as_str()) else { return Ok(None) };
        let quiet_origins = &self.settings.turn_summary.quiet_origins;
        if is_unattended(origin) || quiet_origins.iter().any(|quiet| quiet.eq_ignore_ascii_case(origin)) {
            return Ok(None);
        }
        let material = self.store.open_material(&row.id, row.owner.project_id.as_ref()).await?;
        let Some(updated_at) = material.turns.iter().filter_map(|turn| turn.ended_at).max() else { return Ok(None) };
        let secrets = self.vault.current();
        let session = tokio::task::spawn_blocking(move || {
            let notes = excerpt::notes(&material, &secrets);
            OpenSession { conversation_id: row.id, notes, files: material.files, updated_at }
        });
        let session = session.await.map_err(|error| crate::store::Error::Other(error.to_string()))?;
        Ok(if session.notes.tell_of_no_work() { None } else { Some(session) })
    }
}
