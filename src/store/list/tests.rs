//! Lists walk an index, and agree with a plain filter over all rows.

use fastrand::Rng;

use super::*;
use crate::domain::conversation::{Conversation, Line, Shown};
use crate::domain::event::{Owner, WaitKind};
use crate::domain::fold::Working;
use crate::domain::listed::Listed;
use crate::store::Draft;
use crate::store::testing::{Database, plan};

fn text(text: &str) -> Option<String> {
    Some(text.into())
}

#[tokio::test]
async fn every_list_walks_an_index_and_never_touches_messages() {
    let database = Database::sqlite().await;
    let usual = || Filter { archived: Some(false), ..Filter::default() };
    let (in_project, hooks) = (|| Filter { project_id: text("p"), ..usual() }, || vec!["hook".to_owned()]);
    let viewer = Reach::Only { projects: vec![], user_id: text("u") };
    let member = Reach::Only { projects: vec!["p".into(), "q".into()], user_id: None };
    let after = (Section::All as u8, 5, "c".to_owned());
    for (filter, reach, section, index) in [
        (usual(), &Reach::All, Section::All, "by_state"),
        (usual(), &viewer, Section::All, "by_user"),
        (usual(), &member, Section::All, "by_project_state"),
        (usual(), &Reach::All, Section::Waiting, "by_wait"),
        (usual(), &Reach::All, Section::Rest, "by_state"),
        (in_project(), &Reach::All, Section::All, "by_project_state"),
        (in_project(), &Reach::All, Section::Troubled, "by_project_state"),
        (in_project(), &viewer, Section::All, "by_user"),
        (Filter { origins: hooks(), ..in_project() }, &Reach::All, Section::All, "by_project_state"),
        (Filter { origins: hooks(), ..usual() }, &Reach::All, Section::All, "by_origin"),
        (Filter { states: vec![State::Failed], ..usual() }, &Reach::All, Section::All, "by_state"),
        (Filter::default(), &Reach::All, Section::All, "by_state"),
        (Filter { task_id: text("k"), ..usual() }, &Reach::All, Section::All, "totals_by_task"),
        (Filter { terms: vec!["vat".into()], ..usual() }, &Reach::All, Section::All, "search_index"),
    ] {
        let sql = statement(&filter, reach, section, Some(&after), 51, false).unwrap();
        let is_ordered = !sql.text.contains(" IN (SELECT");
        let plan = plan(&database.store, sql).await;
        assert!(plan.contains(index) && !plan.contains("SCAN conversations") && !plan.contains("messages"), "{plan}");
        assert!(!is_ordered || !plan.contains("TEMP B-TREE"), "{plan}");
    }
}

fn name(rng: &mut Rng) -> Option<String> {
    rng.choice([None, text("0"), text("1"), text("2")]).flatten()
}

/// Times are few, so that ids have ties to break.
fn row(rng: &mut Rng, id: usize) -> Row {
    let state = *rng.choice(State::ALL).unwrap();
    let wait = Line::Wait { kind: WaitKind::Question, text: None, opened_ms: rng.i64(0..9) };
    let (origin, line) = (name(rng).unwrap_or("web".into()), (state == State::Waiting).then_some(wait));
    Row {
        id: format!("é {id}"),
        owner: Owner { project_id: name(rng), user_id: name(rng) },
        archived: rng.u8(0..4) == 0,
        turn: (state != State::Idle).then(|| Shown { state, origin, line, ..Shown::default() }),
        updated_ms: rng.i64(0..30),
        ..Row::default()
    }
}

fn filtered(rows: &[Row], filter: &Filter, reach: &Reach) -> Vec<String> {
    let fits = |wanted: &Option<String>, actual| wanted.is_none() || wanted == actual;
    let mut rows: Vec<&Row> = rows.iter().filter(|row| reach.covers(&row.owner)).collect();
    rows.retain(|row| {
        fits(&filter.project_id, &row.owner.project_id)
            && fits(&filter.user_id, &row.owner.user_id)
            && filter.archived.is_none_or(|archived| archived == row.archived)
            && (filter.states.is_empty() || filter.states.contains(&row.state()))
            && (filter.origins.is_empty() || row.turn.as_ref().is_some_and(|it| filter.origins.contains(&it.origin)))
    });
    rows.sort_by_key(|row| std::cmp::Reverse((row.updated_ms, &row.id)));
    if filter.by_attention {
        rows.sort_by_key(|row| match row.waiting_since_ms() {
            Some(since_ms) => (0, since_ms, row.id.as_str()),
            None => (if TROUBLED.contains(&row.state()) { 1 } else { 2 }, 0, ""),
        });
    }
    rows.into_iter().map(|row| row.id.clone()).collect()
}

#[tokio::test]
async fn any_filter_pages_through_exactly_its_rows() {
    for database in Database::each().await {
        let (store, mut rng) = (&database.store, Rng::with_seed(7411));
        let rows: Vec<Row> = (0..200).map(|id| row(&mut rng, id)).collect();
        let mut draft = Draft::begin(store.clone(), 0).await.unwrap();
        for row in &rows {
            let mut working = Working::new(&row.id, None);
            working.now = Some(Conversation { row: row.clone(), ..Conversation::default() });
            draft.add(working);
        }
        draft.seal().await.unwrap();
        draft.write().await.unwrap().commit().await.unwrap();

        let crowd: Vec<String> = (1..=500).map(|number| number.to_string()).collect();
        for case in 0..100 {
            // Now and then as many names as a request may give, which is more than there may be ranges.
            let names = |rng: &mut Rng, most| crowd[..if case % 20 == 0 { most } else { rng.usize(0..3) }].to_vec();
            let filter = Filter {
                project_id: name(&mut rng).filter(|_| rng.bool()),
                user_id: name(&mut rng).filter(|_| rng.bool()),
                states: (0..rng.u8(0..2) * 4).map(|_| *rng.choice(State::ALL).unwrap()).collect(),
                origins: names(&mut rng, 20),
                archived: rng.choice([None, Some(false), Some(true)]).flatten(),
                by_attention: rng.bool(),
                ..Filter::default()
            };
            let reach = match case % 2 == 1 {
                true => Reach::All,
                false => Reach::Only { projects: names(&mut rng, 500), user_id: name(&mut rng) },
            };
            let (mut listed, mut after) = (Vec::new(), None);
            loop {
                let (page, next) = store.list(&filter, &reach, after.as_ref(), 30).await.unwrap();
                listed.extend(page.into_iter().map(|row| row.id));
                let Some(next) = next else { break };
                after = Some(next);
            }
            assert_eq!(listed, filtered(&rows, &filter, &reach), "{filter:?} {reach:?}");
        }
        database.remove().await;
    }
}
