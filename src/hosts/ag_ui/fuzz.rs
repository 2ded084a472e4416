//! Mutates well-formed runs at random, and checks what must hold for any body.
//!
//! For a long run: `FUZZ_ROUNDS=1000000 FUZZ_SEED=2 cargo test ag_ui::fuzz`.

use fastrand::Rng;

use super::{Assembler, Delivery, SplitFault, Splitter};
use crate::base::secrets::Secrets;
use crate::base::time::Instant;
use crate::domain::conversation::Conversation;
use crate::domain::fold::Translate;
use crate::domain::owner::Owner;
use crate::wire::input::fields::Reading;
use crate::wire::input::json;

const START: &str = r#"{"type":"RUN_STARTED","threadId":"c","runId":"r","timestamp":1772618400000}"#;
const EVENTS: [&str; 20] = [
    START,
    r#"{"type":"RUN_STARTED","threadId":"c","runId":"s","parentRunId":"r"}"#,
    r#"{"type":"RUN_STARTED","threadId":"c","runId":"t","input":{"messages":[{"role":"user","content":"Fix é"}]}}"#,
    r#"{"type":"RUN_STARTED","threadId":"c","runId":"u","input":{"resume":[{"interruptId":"i","payload":false}]}}"#,
    r#"{"type":"TEXT_MESSAGE_START","messageId":"m","role":"assistant"}"#,
    r#"{"type":"TEXT_MESSAGE_CONTENT","messageId":"m","delta":"修复 \"}{ \\"}"#,
    r#"{"type":"TEXT_MESSAGE_END","messageId":"m"}"#,
    r#"{"type":"TEXT_MESSAGE_CHUNK","delta":"Aside \ud83d","subagentRunId":"a"}"#,
    r#"{"type":"TOOL_CALL_START","toolCallId":"k","toolCallName":"write_file"}"#,
    r#"{"type":"TOOL_CALL_CHUNK","toolCallId":"k","delta":"{\"path\":\"../a.py\"}"}"#,
    r#"{"type":"TOOL_CALL_END","toolCallId":"k"}"#,
    r#"{"type":"TOOL_CALL_RESULT","toolCallId":"k","messageId":"n","timestamp":1772618300000}"#,
    r#"{"type":"SUBAGENT_STARTED","subagentRunId":"a","name":"explore"}"#,
    r#"{"type":"SUBAGENT_FINISHED","subagentRunId":"a"}"#,
    r#"{"type":"MESSAGES_SNAPSHOT","messages":[{"role":"tool","toolCallId":"k"},{"role":"assistant","content":"Hi"}]}"#,
    r#"{"type":"CUSTOM","name":"on_interrupt","value":"{\"message\":\"Go on?\"}"}"#,
    r#"{"type":"RUN_FINISHED","runId":"r","usage":[{"inputTokens":12,"model":"m"}]}"#,
    r#"{"type":"RUN_FINISHED","outcome":{"type":"interrupt","interrupts":[{"id":"i","message":"a({})"}]}}"#,
    r#"{"type":"RUN_FINISHED","outcome":{"type":"interrupt","interrupts":[{"expiresAt":"2030-01-01T00:00:00Z"}]}}"#,
    r#"{"type":"RUN_ERROR","code":"abort","message":"Stopped"}"#,
];
const SCRAPS: [&str; 12] = ["{", "}", "[", "\"", "\\", "\n", "\r", "null", "9999999999", "-", "é", "data:"];

#[test]
fn any_body_is_split_alike_in_any_pieces_and_translates_to_readable_state() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let mut rng = Rng::with_seed(setting("FUZZ_SEED", 1));
    let secrets = Secrets::new(&[], true).unwrap();
    let reading = Reading { secrets: &secrets, now: Instant::from_unix_ms(1_772_618_500_000) };
    for _ in 0..setting("FUZZ_ROUNDS", 300) {
        let body = random_body(&mut rng);
        let (events, fault) = split(&body, body.len().max(1));
        assert_eq!(split(&body, rng.usize(1..9)), (events.clone(), fault), "{}", body.escape_ascii());
        translate(&events, reading);
    }
}

fn random_body(rng: &mut Rng) -> Vec<u8> {
    let (before, after) = rng.choice([("", "\n"), ("", ","), ("data: ", "\r\n\r\n")]).unwrap();
    let mut body = format!("{before}{START}{after}").into_bytes();
    for _ in 0..rng.usize(..30) {
        body.extend(format!("{before}{}{after}", rng.choice(EVENTS).unwrap()).bytes());
    }
    for _ in 0..rng.usize(..4) {
        let from = rng.usize(..body.len());
        let to = body.len().min(from + rng.usize(..8));
        let scrap = if rng.bool() { vec![rng.u8(..)] } else { rng.choice(SCRAPS).unwrap().into() };
        body.splice(from..to, scrap);
    }
    body
}

fn split(body: &[u8], piece_bytes: usize) -> (Vec<Vec<u8>>, Option<SplitFault>) {
    let mut splitter = Splitter::new(1 << 20);
    let mut events = Vec::new();
    let fed = body.chunks(piece_bytes).try_for_each(|piece| splitter.feed(piece, &mut events));
    let fault = fed.and_then(|()| splitter.finish(&mut events)).err();
    (events, fault)
}

fn translate(events: &[Vec<u8>], reading: Reading) {
    let mut assembler = Assembler::new(&["write_file".into()], None);
    for event in events {
        let Ok(text) = json::decode(event) else { continue };
        for value in json::values(&text).unwrap_or_default() {
            // A refusal is a proper answer to a mutated event.
            assembler.push(value, reading).ok();
        }
    }
    assembler.finish(reading);
    assert_eq!(assembler.held_bytes(), 0);

    let mut stored = Conversation::default();
    for thread in assembler.drain() {
        let translation = Delivery { thread, owner: Owner::default() }.translate(Some(&stored), reading.now);
        let remembered: serde_json::Value = serde_json::from_str(&translation.remembered).unwrap();
        serde_json::from_value::<super::thread::Thread>(remembered["ag_ui"].clone()).unwrap();
        stored.remembered = Some(translation.remembered);
    }
}
