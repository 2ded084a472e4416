//! Names a conversation after its first real request.

use crate::base::id::TurnId;
use crate::config::Settings;
use crate::domain::job::JobKind;
use crate::domain::words::request::{self, TITLE_CHARS_MAX};
use crate::jobs::attempt::{Attempt, ModelKind, Step, Stop, Terms};
use crate::jobs::prompt::{from_template, tagged};

const TEMPLATE: &str = include_str!("../prompts/title.txt");
const REQUEST_CHARS_MAX: usize = 2000;

pub struct Title;

impl ModelKind for Title {
    const KIND: JobKind = JobKind::TITLE;

    fn terms(settings: &Settings) -> Terms {
        Terms::of_a_line(settings)
    }

    async fn work(attempt: &mut Attempt<'_>) -> Result<Step, Stop> {
        let Attempt { services, job, .. } = *attempt;
        let turn_id = TurnId::trusted(&job.subject);
        let settings = &services.settings;
        let request = services.store.turn_text(&job.conversation_id, &turn_id, "request").await?;
        let request = request::clean(&request.unwrap_or_default());
        if request.is_empty() || !settings.turn_summary.titles {
            return Ok(Step::NOTHING_TO_DO);
        }
        let prompt = |shrinks| {
            let data = tagged("request", &request, REQUEST_CHARS_MAX >> shrinks);
            from_template(TEMPLATE, &data, settings.turn_summary.headline_max_tokens, settings)
        };
        attempt.ask_for_line(TITLE_CHARS_MAX, prompt).await
    }
}
