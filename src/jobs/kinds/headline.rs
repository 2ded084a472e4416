//! Shortens narration that is too long to be a headline.

use std::time::Duration;

use crate::base::id::TurnId;
use crate::config::Settings;
use crate::domain::job::JobKind;
use crate::domain::turn::headline::NARRATION_CHARS_MAX;
use crate::domain::words::headline::HEADLINE_CHARS_MAX;
use crate::jobs::attempt::{Attempt, ModelKind, Step, Stop, Terms};
use crate::jobs::prompt::{from_template, tagged};

const TEMPLATE: &str = include_str!("../prompts/headline.txt");

pub struct Headline;

impl ModelKind for Headline {
    const KIND: JobKind = JobKind::HEADLINE;

    /// By the time of a second attempt, the agent would be doing something else.
    fn terms(settings: &Settings) -> Terms {
        let timeout = Duration::from_secs_f64(settings.turn_summary.headline_timeout_seconds);
        Terms { timeout, attempts_max: 1, ..Terms::of_a_line(settings) }
    }

    async fn work(attempt: &mut Attempt<'_>) -> Result<Step, Stop> {
        let Attempt { services, job, .. } = *attempt;
        let turn_id = TurnId::trusted(&job.subject);
        let listed = services.store.turn(&job.conversation_id, &turn_id).await?;
        let Some(rewrite) = listed.and_then(|listed| listed.stored.turn.lines.rewrite) else {
            return Ok(Step::NOTHING_TO_DO);
        };
        attempt.ticket = rewrite.ticket;
        let settings = &services.settings;
        let prompt = |shrinks| {
            let data = tagged("narration", &rewrite.narration, NARRATION_CHARS_MAX >> shrinks);
            from_template(TEMPLATE, &data, settings.turn_summary.headline_max_tokens, settings)
        };
        attempt.ask_for_line(HEADLINE_CHARS_MAX, prompt).await
    }
}
