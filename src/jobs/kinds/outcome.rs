//! Writes the line that says what a turn came to.

use crate::base::id::TurnId;
use crate::base::text::clip;
use crate::config::Settings;
use crate::domain::job::JobKind;
use crate::domain::words::excerpt::OUTCOME_CHARS_MAX;
use crate::domain::words::request;
use crate::jobs::attempt::{Attempt, ModelKind, Step, Stop, Terms};
use crate::jobs::prompt::{from_template, tagged};

const TEMPLATE: &str = include_str!("../prompts/outcome.txt");
const TRAIL_LINES: usize = 8;
/// Together with the instructions, these keep a prompt under 20,000 characters.
const REQUEST_CHARS_MAX: usize = 2000;
const STEPS_CHARS_MAX: usize = 2000;
const REPLY_CHARS_MAX: usize = 6000;
const INSTRUCTION_CHARS_MAX: usize = 4000;

pub struct Outcome;

impl ModelKind for Outcome {
    const KIND: JobKind = JobKind::OUTCOME;

    fn terms(settings: &Settings) -> Terms {
        Terms::of_a_line(settings)
    }

    async fn work(attempt: &mut Attempt<'_>) -> Result<Step, Stop> {
        let Attempt { services, job, .. } = *attempt;
        let turn_id = TurnId::trusted(&job.subject);
        let store = &services.store;
        let id = &job.conversation_id;
        let Some(listed) = store.turn(id, &turn_id).await? else { return Ok(Step::NOTHING_TO_DO) };
        let outcome = &listed.stored.turn.outcome;
        let Some(ticket) = outcome.wanted_ticket() else { return Ok(Step::NOTHING_TO_DO) };
        attempt.ticket = ticket;

        let request = store.turn_text(id, &turn_id, "request").await?.unwrap_or_default();
        let request = request::clean(&request);
        let trail = store.trail(id, &listed.stored, TRAIL_LINES).await?;
        let steps = trail.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
        // Retention may have removed the reply before a failed job runs again.
        let excerpt = outcome.reply.as_ref().and_then(|reply| reply.excerpt.clone());
        let reply = store.turn_text(id, &turn_id, "reply").await?.or(excerpt).unwrap_or_default();

        let lines = &services.settings.turn_summary;
        let prompt = |shrinks| {
            let data = [
                tagged("request", &request, REQUEST_CHARS_MAX >> shrinks),
                tagged("steps", &steps, STEPS_CHARS_MAX >> shrinks),
                tagged("reply", &reply, REPLY_CHARS_MAX >> shrinks),
            ];
            let mut prompt = from_template(TEMPLATE, &data.concat(), lines.max_tokens, &services.settings);
            if !lines.extra_instruction.is_empty() {
                prompt.system = format!("{}\n{}", prompt.system, clip(&lines.extra_instruction, INSTRUCTION_CHARS_MAX));
            }
            prompt
        };
        attempt.ask_for_line(OUTCOME_CHARS_MAX, prompt).await
    }
}
