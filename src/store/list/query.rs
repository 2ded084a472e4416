//! The list's SQL. It finds the shelves that are in use, one index step each, and reads no more than a page of each.

use super::filter::{ListFilter, ListPosition, Section};
use crate::base::id::ConversationId;
use crate::domain::attention::AttentionReason;
use crate::domain::conversation::reader_key;
use crate::domain::owner::{Owner, Reach};
use crate::domain::totals::Account;
use crate::store::db::{Connection, Dialect, Result, Sql, Value, to_json, values};
use crate::store::tables::listings::shelf::{self, NO_ATTENTION, News};
use crate::store::tables::listings::{Label, Scope};
use crate::store::tables::reach::Shares;
use crate::store::tables::totals::account_key;

/// Whether the conversation of the outer listing is also in the scope that is bound.
/// The offset keeps PostgreSQL to one lookup for each row. It might otherwise read the whole scope for every list.
const IS_IN_SCOPE: &str = "EXISTS (SELECT 1 FROM listings AS other \
    WHERE other.conversation_id = listings.conversation_id AND other.scope = ? LIMIT 1 OFFSET 0)";

/// A filter as one caller gets it.
pub struct Query<'a> {
    dialect: Dialect,
    filter: &'a ListFilter,
    shares: Shares,
    /// The list walks these, and checks each row for the filter's other tags and its task.
    labels: Vec<Label<'a>>,
}

/// One statement's part of a list.
#[derive(Clone, Copy)]
pub struct Stretch<'a> {
    pub section: Section,
    pub after: Option<&'a ListPosition>,
    pub limit: usize,
}

/// Begins a statement with the table `shelves`, which holds each shelf that is in use in these scopes.
pub fn with_shelves(scopes: &[Scope]) -> Sql {
    let seeds = vec!["(?)"; scopes.len()].join(",");
    let text = format!(
        "WITH RECURSIVE shelves (scope, shelf) AS (\
            SELECT column1, CAST(-1 AS BIGINT) FROM (VALUES {seeds}) AS scopes \
            UNION ALL \
            SELECT scope, (SELECT shelf FROM listings WHERE scope = shelves.scope AND shelf > shelves.shelf \
                ORDER BY shelf LIMIT 1) \
            FROM shelves WHERE shelf IS NOT NULL) "
    );
    Sql::new(text, scopes.iter().map(Value::from).collect())
}

impl<'a> Query<'a> {
    /// `None` if nothing that the filter asks for is within reach.
    pub fn new(dialect: Dialect, filter: &'a ListFilter, reach: &Reach) -> Option<Self> {
        let labels = label_choices(filter).into_iter().next().unwrap_or_else(|| vec![Label::Any]);
        let shares = Shares::of(&filter.owner, reach);
        shares.all().next()?;
        Some(Self { dialect, filter, shares, labels })
    }

    /// Of several tags and a task, walks the one with the fewest rows.
    pub async fn walk_the_rarest(&mut self, connection: &mut Connection) -> Result<()> {
        /// A label with this many rows is common, and any of those fills a page soon.
        const COUNTED_MAX: usize = 1000;
        let choices = label_choices(self.filter);
        if choices.len() < 2 {
            return Ok(());
        }
        let mut fewest = i64::MAX;
        for labels in choices {
            let mut count = Sql::new("SELECT count(*) FROM (SELECT 1 FROM listings WHERE scope IN ", vec![]);
            count.push_list(self.scopes_of(&labels).iter().map(Value::from).collect());
            count.push(&format!(" LIMIT {COUNTED_MAX}) AS counted"), vec![]);
            let row_count = connection.int(count.text, count.values).await?;
            if row_count < fewest {
                fewest = row_count;
                self.labels = labels;
            }
        }
        Ok(())
    }

    /// Selects `at_ms` and `conversation_id`, in the list's order. With `among`, only those conversations count.
    pub fn positions(&self, stretch: Stretch, among: Option<&[ConversationId]>) -> Sql {
        match among {
            Some(ids) => self.positions_by_id(stretch, ids),
            None => self.positions_by_shelf(stretch),
        }
    }

    fn positions_by_shelf(&self, stretch: Stretch) -> Sql {
        let time = stretch.time_column();
        // A row can be reached both through its project and through its user, and under each label.
        let copies = self.labels.len() * if self.shares.overlaps().is_empty() { 1 } else { 2 };
        let order = stretch.order(time, stretch.limit * copies);
        let shelves = format!("(SELECT * FROM shelves WHERE {}) AS fitting", self.shelf_condition(stretch.section));
        let on_shelf = "listings.scope = fitting.scope AND listings.shelf = fitting.shelf";

        let mut sql = with_shelves(&self.scopes_of(&self.labels));
        sql.push(&format!("SELECT {time} AS at_ms, conversation_id FROM {shelves} CROSS JOIN "), vec![]);
        if self.dialect.has_lateral_joins() {
            sql.push(&format!("LATERAL (SELECT {time}, conversation_id FROM listings WHERE {on_shelf}"), vec![]);
            sql.append(&self.row_conditions(stretch)).push(&format!("{order}) AS newest"), vec![]);
        } else {
            // SQLite leaves a shelf by itself as soon as the shelf's next row would not make the page.
            sql.push(&format!("listings WHERE {on_shelf}"), vec![]).append(&self.row_conditions(stretch));
        }
        sql.push(&order, vec![]);
        if copies > 1 {
            let order = stretch.order("at_ms", stretch.limit);
            sql.text = format!("SELECT DISTINCT at_ms, conversation_id FROM ({}) AS copies{order}", sql.text);
        }
        sql
    }

    fn positions_by_id(&self, stretch: Stretch, ids: &[ConversationId]) -> Sql {
        let time = stretch.time_column();
        // The sum keeps the planner from walking a scope's index range.
        let select = format!(
            "SELECT DISTINCT {time} AS at_ms, conversation_id FROM listings \
            WHERE conversation_id {} AND {} AND scope + 0 IN ",
            self.dialect.is_among_texts(),
            self.shelf_condition(stretch.section),
        );
        let mut sql = Sql::new(select, values![to_json(&ids)]);
        sql.push_list(self.scopes_of(&self.labels).iter().map(Value::from).collect());
        sql.append(&self.row_conditions(stretch)).push(&stretch.order("at_ms", stretch.limit), vec![]);
        sql
    }

    fn scopes_of(&self, labels: &[Label]) -> Vec<Scope> {
        let mut scopes = Vec::new();
        for label in labels {
            scopes.extend(self.shares.all().map(|owner| Scope::of(*label, owner)));
        }
        scopes
    }

    fn shelf_condition(&self, section: Section) -> String {
        let filter = self.filter;
        let mut conditions = vec!["TRUE".to_owned()];
        conditions.extend(filter.archived.map(|archived| shelf::ARCHIVED.is(archived.into())));
        conditions.extend(filter.pinned.map(|pinned| shelf::PINNED.is(pinned.into())));
        conditions.extend(attention_rank(section).map(|rank| shelf::ATTENTION.is(rank)));
        match filter.attention {
            Some(true) => conditions.push(format!("NOT {}", shelf::ATTENTION.is(NO_ATTENTION))),
            Some(false) => conditions.push(shelf::ATTENTION.is(NO_ATTENTION)),
            None => {}
        }
        if !filter.states.is_empty() {
            conditions.push(shelf::STATE.is_one_of(filter.states.iter().copied().map(shelf::state_number)));
        }
        if !filter.origins.is_empty() {
            conditions.push(shelf::ORIGIN.is_one_of(filter.origins.iter().map(|origin| shelf::origin_number(origin))));
        }
        if let Some(unread) = &filter.unread {
            let are_readers_own = self.shares.all().all(|owner| owner.user_id.as_ref() == Some(&unread.reader));
            let possible: &[News] = if !unread.is_unread {
                &[News::None, News::ReadByItsUser, News::ReadByOthers]
            } else if are_readers_own {
                &[News::ReadByNobody, News::ReadByOthers]
            } else {
                &[News::ReadByNobody, News::ReadByItsUser, News::ReadByOthers]
            };
            conditions.push(shelf::NEWS.is_one_of(possible.iter().map(|news| *news as i64)));
        }
        conditions.join(" AND ")
    }

    /// What neither the scope nor the shelf settles. Each condition begins with `AND`.
    fn row_conditions(&self, stretch: Stretch) -> Sql {
        let filter = self.filter;
        let is_waiting = stretch.section == Section::Waiting;
        let mut sql = Sql::default();
        if is_waiting {
            sql.push(" AND waiting_since_ms IS NOT NULL", vec![]);
        }
        // The sum keeps the planner from leaving the index by wait for the one by time.
        let updated = if is_waiting { "updated_ms + 0" } else { "updated_ms" };
        sql.push_some(&format!(" AND {updated} >= ?"), filter.since);
        if let Some(after) = stretch.after {
            let beyond = if is_waiting { ">" } else { "<" };
            let condition = format!(" AND ({}, conversation_id) {beyond} (?, ?)", stretch.time_column());
            sql.push(&condition, values![after.at, &after.id]);
        }
        // An index range has one upper end, and a cursor that has passed `until` is the tighter one.
        let cursor_is_tighter = !is_waiting && stretch.after.is_some_and(|after| Some(after.at) < filter.until);
        if !cursor_is_tighter {
            sql.push_some(&format!(" AND {updated} < ?"), filter.until);
        }
        if !filter.origins.is_empty() {
            sql.push(" AND origin IN ", vec![]).push_list(filter.origins.iter().map(Value::from).collect());
        }
        for tag in filter.tags.iter().filter(|tag| !self.labels.contains(&Label::Tag(tag))) {
            sql.push(&format!(" AND {IS_IN_SCOPE}"), values![Scope::of(Label::Tag(tag), &Owner::default())]);
        }
        if let Some(task_id) = &filter.task_id {
            let condition = format!(
                " AND ({IS_IN_SCOPE} OR EXISTS (SELECT 1 FROM totals \
                WHERE account = ? || listings.conversation_id AND task_id = ? AND amount <> 0 LIMIT 1 OFFSET 0))"
            );
            let prefix = account_key(&Account::Conversation(ConversationId::default()));
            sql.push(&condition, values![Scope::of(Label::Task(task_id), &Owner::default()), prefix, task_id]);
        }
        if let Some(unread) = &filter.unread {
            let is_read = format!("(listings.{} OR {IS_IN_SCOPE})", shelf::NEWS.is(News::None as i64));
            let negation = if unread.is_unread { "NOT " } else { "" };
            sql.push(&format!(" AND {negation}{is_read}"), values![Scope::read_by(reader_key(&unread.reader))]);
        }
        sql
    }
}

impl Stretch<'_> {
    fn time_column(self) -> &'static str {
        if self.section == Section::Waiting { "waiting_since_ms" } else { "updated_ms" }
    }

    fn order(self, time_column: &str, limit: usize) -> String {
        let direction = if self.section == Section::Waiting { "ASC" } else { "DESC" };
        format!(" ORDER BY {time_column} {direction}, conversation_id {direction} LIMIT {limit}")
    }
}

/// Each choice holds every row that the filter lets through.
fn label_choices(filter: &ListFilter) -> Vec<Vec<Label<'_>>> {
    let mut choices: Vec<_> = filter.tags.iter().map(|tag| vec![Label::Tag(tag)]).collect();
    choices.extend(filter.task_id.as_ref().map(|task_id| vec![Label::Task(task_id), Label::SeveralTasks]));
    choices
}

fn attention_rank(section: Section) -> Option<i64> {
    match section {
        Section::Waiting => Some(AttentionReason::Waiting.rank()),
        Section::Troubled => Some(AttentionReason::Failed.rank()),
        Section::Asked => Some(AttentionReason::Asked.rank()),
        Section::Calm => Some(NO_ATTENTION),
        Section::All => None,
    }
}
