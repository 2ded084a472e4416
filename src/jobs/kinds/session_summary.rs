//! Writes the notes on a session. A long one is read a stretch at each run, and a last run joins the notes on those.

use std::time::Duration;

use serde_json::{Map, Value, json};

use crate::base::named::Named;
use crate::config::Settings;
use crate::domain::job::{JobKind, JobResult};
use crate::domain::session::material::Material;
use crate::domain::session::notes::{Field, Notes};
use crate::domain::session::stretches::{Progress, Retold, STRETCH_BYTES_MAX, fair_share, within_bytes};
use crate::domain::session::{excerpt, model_reply};
use crate::domain::words::model_line::after_reasoning;
use crate::jobs::attempt::{Attempt, ModelKind, Step, Stop, Terms};
use crate::jobs::prompt::{from_template, tagged};
use crate::model::Prompt;

const READ_TEMPLATE: &str = include_str!("../prompts/session_summary.txt");
const JOIN_TEMPLATE: &str = include_str!("../prompts/session_join.txt");
const FILES_BYTES_MAX: usize = 500;

pub struct SessionSummary;

impl ModelKind for SessionSummary {
    const KIND: JobKind = JobKind::SESSION_SUMMARY;

    fn terms(settings: &Settings) -> Terms {
        Terms {
            role: settings.session_summary.model_role.clone(),
            timeout: Duration::from_secs_f64(settings.session_summary.request_timeout_seconds),
            attempts_max: settings.jobs.max_attempts,
        }
    }

    async fn work(attempt: &mut Attempt<'_>) -> Result<Step, Stop> {
        let Attempt { services, job, .. } = *attempt;
        let store = &services.store;
        let Some(summary_id) = job.summary_id() else { return Ok(Step::NOTHING_TO_DO) };
        let summary = store.summary(&summary_id).await?;
        let Some(summary) = summary.filter(|summary| summary.wants_model()) else { return Ok(Step::NOTHING_TO_DO) };
        let material = store.material(&summary).await?;
        let secrets = services.vault.current();
        if summary.notes.tell_of_no_work() && !excerpt::notes(&material, &secrets).tell_of_no_work() {
            store.note_late_work(&summary_id).await?;
        }

        // Progress that cannot be read only means that the session is read again.
        let stored = job.payload.as_deref().and_then(|payload| serde_json::from_str(payload).ok());
        let mut progress = stored.unwrap_or_else(|| Progress::start(&material));
        let prompt = |shrinks| {
            let bytes_max = STRETCH_BYTES_MAX >> shrinks;
            let files = files(&material, FILES_BYTES_MAX >> shrinks);
            match progress.next_stretch(&material, bytes_max, &secrets) {
                Some(turns) => prompt(READ_TEMPLATE, &stretch(&progress, &turns, &files), &services.settings),
                None => prompt(JOIN_TEMPLATE, &(parts(&progress.parts, bytes_max) + &files), &services.settings),
            }
        };
        let answer = attempt.ask(prompt).await?;
        let notes = model_reply::read(&without_echoes(after_reasoning(&answer)), &secrets);
        let notes = notes.map_err(|unreadable| Stop::unusable(unreadable.to_string()))?;

        if progress.is_at_last_call() {
            return Ok(Step::Finished(JobResult::Notes(Box::new(notes))));
        }
        progress.parts.push(notes);
        Ok(Step::Progress(json!(progress).to_string()))
    }
}

fn prompt(template: &str, data: &str, settings: &Settings) -> Prompt {
    let mut properties = Map::new();
    for field in Field::ALL {
        properties.insert(field.name().to_owned(), json!({"type": "string"}));
    }
    let required: Vec<Value> = Field::ALL.iter().map(|field| field.name().into()).collect();
    let schema =
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
    Prompt { schema: Some(schema), ..from_template(template, data, settings.session_summary.max_tokens, settings) }
}

/// The texts here have been fitted already, by their bytes.
fn whole(tag: &str, text: &str) -> String {
    tagged(tag, text, usize::MAX)
}

fn files(material: &Material, bytes_max: usize) -> String {
    whole("files", &within_bytes(&material.files.join("\n"), bytes_max))
}

/// The files are those of the whole session, so a part of it is not given them.
fn stretch(progress: &Progress, turns: &[Retold], files: &str) -> String {
    let mut data = String::new();
    for turn in turns {
        let parts = [
            whole("request", &turn.request),
            whole("steps", &turn.steps),
            whole("reply", &turn.reply),
            whole("outcome", &turn.outcome),
            whole("error", &turn.error),
        ];
        data += &format!("<turn state=\"{}\">\n{}</turn>\n", turn.state.as_str(), parts.concat());
    }
    match progress.stretch_count {
        1 => format!("Here is the session:\n{data}{files}"),
        count => format!("Here is part {} of {count} of the session:\n{data}", progress.parts.len() + 1),
    }
}

/// Next steps of an earlier part have mostly been taken since, so only the last part's are passed on.
fn parts(parts: &[Notes], bytes_max: usize) -> String {
    /// A field's name and a share of the tags.
    const LABEL_BYTES: usize = 20;
    let sizes: Vec<usize> = parts.iter().flat_map(|notes| Field::ALL.iter().map(|it| notes.get(*it).len())).collect();
    let share = fair_share(&sizes, bytes_max.saturating_sub(LABEL_BYTES * sizes.len()));
    let mut data = "Here are the notes on each part:\n".to_owned();
    for (index, notes) in parts.iter().enumerate() {
        let mut lines = Vec::new();
        for field in Field::ALL {
            let text = within_bytes(notes.get(*field), share);
            let is_outdated = *field == Field::NextSteps && index + 1 < parts.len();
            if !text.is_empty() && !is_outdated {
                lines.push(format!("{}: {text}", field.name()));
            }
        }
        data += &whole("notes", &lines.join("\n"));
    }
    data
}

/// A small model tends to open a field with the prompt's own description of it, as a sentence.
fn without_echoes(answer: &str) -> String {
    let mut answer = answer.to_owned();
    for line in READ_TEMPLATE.lines().chain(JOIN_TEMPLATE.lines()) {
        if let Some((field, description)) = line.split_once(": ")
            && !field.contains(' ')
        {
            let (initial, rest) = description.split_at(1);
            answer = answer.replace(&format!("{}{rest} ", initial.to_uppercase()), "");
        }
    }
    answer
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prompts_own_words_do_not_come_back_as_notes() {
        let answer = r#"{"completed": "What was changed or finished. The watcher is done.", "notes": "It is slow."}"#;
        assert_eq!(without_echoes(answer), r#"{"completed": "The watcher is done.", "notes": "It is slow."}"#);
    }
}
