//! The projects that a caller can see, and how many conversations there are.

use std::collections::{BTreeMap, BTreeSet};

use super::query::with_shelves;
use crate::base::id::{ProjectId, UserId};
use crate::base::time::Instant;
use crate::domain::owner::{Owner, Reach};
use crate::domain::totals::{Account, Part, Totals, WHOLE};
use crate::store::db::{Connection, Page, Result, Sql, Store, to_json, values};
use crate::store::tables::listings::{Label, Scope};
use crate::store::tables::reach::Shares;
use crate::store::tables::totals::{account_key, add_part};

/// As much of a project as the caller can reach.
pub struct Project {
    pub id: ProjectId,
    /// Its time and usage, and its counts of conversations.
    pub totals: Totals,
    pub updated_at: Option<Instant>,
}

/// Which ids a page of projects may hold.
#[derive(Clone, Copy)]
pub struct ProjectRange<'a> {
    /// Part of the id, in any case of the letters A to Z.
    pub part: &'a str,
    pub after: &'a ProjectId,
    pub limit: usize,
}

impl Store {
    /// The counts of conversations, by state and by attention.
    pub async fn counts(&self, filter: &Owner, reach: &Reach) -> Result<Totals> {
        let shares = Shares::of(filter, reach);
        let added: Vec<Owner> = shares.all().cloned().collect();
        let overlaps = shares.overlaps();
        let mut all = self.reader().await?.wholes(&[&added[..], &overlaps[..]].concat()).await?;
        let mut counts = Totals::default();
        for overlap in all.split_off(added.len()) {
            counts -= &overlap;
        }
        for share in all {
            counts += &share;
        }
        Ok(counts)
    }

    /// The projects that have a conversation within reach, in the order of their ids.
    pub async fn projects(&self, reach: &Reach, range: ProjectRange<'_>) -> Result<Page<Project>> {
        let mut connection = self.reader().await?;
        let mut ids = BTreeSet::new();
        match reach {
            Reach::All => ids.extend(connection.project_ids(None, range).await?),
            Reach::Only { projects, user_id } => {
                ids.extend(connection.project_ids_among(projects, range).await?);
                if let Some(user_id) = user_id {
                    ids.extend(connection.project_ids(Some(user_id), range).await?);
                }
            }
        }
        let page = Page::of(ids.into_iter().collect(), range.limit);
        let mut owners = Vec::new();
        for id in &page.items {
            let user_id = if reach.covers_project(Some(id)) { None } else { reach.user_id().cloned() };
            owners.push(Owner { project_id: Some(id.clone()), user_id });
        }
        let totals = connection.wholes(&owners).await?;
        let latest_updates = connection.latest_updates(&owners).await?;
        let mut items = Vec::new();
        for ((id, totals), updated_at) in page.items.into_iter().zip(totals).zip(latest_updates) {
            items.push(Project { id, totals, updated_at });
        }
        Ok(Page { items, more: page.more })
    }
}

impl Connection {
    /// One more than a page of everyone's projects, or of one user's. Each costs one step in an index.
    async fn project_ids(&mut self, user_id: Option<&UserId>, range: ProjectRange<'_>) -> Result<Vec<ProjectId>> {
        let mut next = Sql::new("(SELECT project_id FROM conversations WHERE ", vec![]);
        next.push_some("user_id = ? AND ", user_id);
        let mut sql = Sql::new("WITH RECURSIVE projects (id) AS (SELECT ", vec![]);
        sql.append(&next).push("project_id > ? ORDER BY project_id LIMIT 1) UNION ALL SELECT ", values![range.after]);
        sql.append(&next).push("project_id > projects.id ORDER BY project_id LIMIT 1) ", vec![]);
        // Without an order of its own, the select takes ids as they are found, and stops the search at its limit.
        let select = format!(
            "FROM projects WHERE projects.id IS NOT NULL) SELECT id FROM projects WHERE {}(lower(id), ?) > 0 LIMIT ?",
            self.dialect().position(),
        );
        sql.push(&select, values![range.part.to_ascii_lowercase(), range.limit + 1]);
        self.read(sql, |row| row.get("id")).await
    }

    async fn project_ids_among(&mut self, ids: &[ProjectId], range: ProjectRange<'_>) -> Result<Vec<ProjectId>> {
        let part = range.part.to_ascii_lowercase();
        let ids: Vec<&ProjectId> =
            ids.iter().filter(|id| *id > range.after && id.to_ascii_lowercase().contains(&part)).collect();
        let owners: Vec<Owner> =
            ids.iter().map(|id| Owner { project_id: Some((*id).clone()), user_id: None }).collect();
        let mut in_use = Vec::new();
        for (id, totals) in ids.into_iter().zip(self.wholes(&owners).await?) {
            if totals.get(Part::Conversations) > 0 {
                in_use.push(id.clone());
            }
        }
        Ok(in_use)
    }

    /// The whole total of each owner's account, read at one moment.
    async fn wholes(&mut self, owners: &[Owner]) -> Result<Vec<Totals>> {
        let keys: Vec<String> = owners.iter().map(|owner| account_key(&account_of(owner))).collect();
        let select = format!(
            "SELECT account, part, amount FROM totals WHERE account {} AND task_id = ?",
            self.dialect().is_among_texts()
        );
        let mut by_key = BTreeMap::<String, Totals>::new();
        for row in self.fetch(select, values![to_json(&keys), WHOLE]).await? {
            add_part(by_key.entry(row.get("account")?).or_default(), &row)?;
        }
        Ok(keys.iter().map(|key| by_key.get(key).cloned().unwrap_or_default()).collect())
    }

    /// The latest `updated_at` among each owner's conversations.
    async fn latest_updates(&mut self, owners: &[Owner]) -> Result<Vec<Option<Instant>>> {
        if owners.is_empty() {
            return Ok(Vec::new());
        }
        let scopes: Vec<Scope> = owners.iter().map(|owner| Scope::of(Label::Any, owner)).collect();
        let mut sql = with_shelves(&scopes);
        let select = "SELECT scope, max((SELECT updated_ms FROM listings \
            WHERE scope = shelves.scope AND shelf = shelves.shelf ORDER BY updated_ms DESC LIMIT 1)) AS updated_ms \
            FROM shelves GROUP BY scope";
        sql.push(select, vec![]);
        let mut by_scope = BTreeMap::<Scope, Option<Instant>>::new();
        for row in self.fetch(sql.text, sql.values).await? {
            by_scope.insert(row.get("scope")?, row.get("updated_ms")?);
        }
        Ok(scopes.iter().map(|scope| by_scope.get(scope).copied().flatten()).collect())
    }
}

fn account_of(owner: &Owner) -> Account {
    match (owner.project_id.clone(), owner.user_id.clone()) {
        (None, None) => Account::Everything,
        (None, Some(user_id)) => Account::User(user_id),
        (Some(project_id), None) => Account::Project(project_id),
        (Some(project_id), Some(user_id)) => Account::Member { project_id, user_id },
    }
}
