//! What a caller's reach means for a read.

use crate::domain::owner::{Owner, Reach};
use crate::store::db::{Sql, Value};

/// A condition for the rows within reach, of a table with `project_id` and `user_id`.
pub fn visible(reach: &Reach) -> Sql {
    let Reach::Only { projects, user_id } = reach else { return Sql::new("TRUE", vec![]) };
    if projects.is_empty() {
        // SQLite would use no index for `FALSE OR user_id = ?`.
        return match user_id {
            Some(user_id) => Sql::new("user_id = ?", vec![user_id.into()]),
            None => Sql::new("FALSE", vec![]),
        };
    }
    let mut sql = Sql::new("(project_id IN ", vec![]);
    sql.push_list(projects.iter().map(Value::from).collect());
    sql.push_some(" OR user_id = ?", user_id.as_ref()).push(")", vec![]);
    sql
}

/// A filter by owner, cut down to what is within reach. In each [`Owner`] here, `None` stands for anyone.
#[derive(Debug, Default, PartialEq)]
pub struct Shares {
    /// What the caller reaches through projects, or by reaching everything. No conversation is in two of these.
    pub wide: Vec<Owner>,
    /// What the caller reaches as a user. Some of these conversations may be in `wide` too.
    pub own: Option<Owner>,
}

impl Shares {
    pub fn of(filter: &Owner, reach: &Reach) -> Self {
        let Reach::Only { projects, user_id } = reach else { return Self { wide: vec![filter.clone()], own: None } };
        if reach.covers_project(filter.project_id.as_ref()) {
            return Self { wide: vec![filter.clone()], own: None };
        }
        let mut shares = Self::default();
        if filter.project_id.is_none() {
            for project_id in projects {
                shares.wide.push(Owner { project_id: Some(project_id.clone()), user_id: filter.user_id.clone() });
            }
            shares.wide.sort();
            shares.wide.dedup();
        }
        if user_id.is_some() && (filter.user_id.is_none() || filter.user_id == *user_id) {
            shares.own = Some(Owner { project_id: filter.project_id.clone(), user_id: user_id.clone() });
        }
        shares
    }

    pub fn all(&self) -> impl Iterator<Item = &Owner> {
        self.wide.iter().chain(&self.own)
    }

    /// The parts of `own` that are in `wide` too, which a sum must not count twice.
    pub fn overlaps(&self) -> Vec<Owner> {
        let Some(own) = &self.own else { return Vec::new() };
        let overlap = |wide: &Owner| Owner { project_id: wide.project_id.clone(), user_id: own.user_id.clone() };
        self.wide.iter().map(overlap).collect()
    }
}
