//! Checks that any body gives events or a reason, and that no event carries what cannot be stored.

use super::read_event;
use crate::base::fuzz::{fuzz, outline};
use crate::base::secrets::Secrets;
use crate::base::time::Instant;
use crate::wire::input::fields::Reading;
use crate::wire::input::json;

/// Each is the rest of an event, after its ids.
const EVENTS: [&str; 10] = [
    r#""type":"lease.started","at":"2026-03-04 10:00:00+01:00","request":"Fix é","ttl_seconds":60,"attempt":2,"cwd":"/a""#,
    r#""type":"lease.ended","at":1772618400.5,"started_at":1772618300000,"state":"failed","error":"No","answer":"Hi""#,
    r#""type":"lease.recovered","event_id":7,"waits":[{"kind":"question","wait_id":1,"text":"Which?"}]"#,
    r#""type":"round","narration":"Now","tool_calls":[{"name":"sh","gated":true,"reason":"Go","path":"a","description":"b"}]"#,
    r#""type":"tool.finished","tool":"write_file","ok":true,"path":"./a/../b.py","is_write":true,"agent":"explore""#,
    r#""type":"approval.requested","wait_id":"w","text":"Push \ud83d\u0000?""#,
    r#""type":"turn.metadata","kind":"facts","facts":{"files_changed":3},"text":"Raised","pinned":true"#,
    r#""type":"usage.recorded","model":"m","input_tokens":12,"output_tokens":3,"cost_usd":0.0125"#,
    r#""type":"message.saved","message_id":"m","role":"assistant","content":[{"type":"text","text":"a"}],"metadata":{"n":1.10}"#,
    r#""type":"conversation.updated","title":"VAT","tags":["a"],"url":"https://example.org/a","metadata":{"k":"v"}"#,
];

#[test]
fn any_body_gives_events_or_reasons() {
    let mut samples = EVENTS.map(|rest| format!(r#"{{"conversation_id":"c","turn_id":"t",{rest}}}"#)).to_vec();
    samples.push(format!("[{},{}]", samples[0], samples[1]));
    samples.push(format!("\u{feff}{}\r\n\r\n{}", samples[2], samples[3]));
    let secrets = Secrets::default();
    let reading = Reading { secrets: &secrets, now: Instant::from_unix_ms(1_772_618_500_000) };

    fuzz("events", &samples, |body| {
        let Ok(text) = json::decode(body) else { return "not text".to_owned() };
        let Ok(values) = json::values(&text) else { return "not JSON".to_owned() };
        let mut last = String::new();
        for value in values {
            let read = read_event(value, reading);
            match &read {
                Ok(read) => {
                    let unescaped = format!("{:?}", read.event).replace("\\\\", "");
                    assert!(!unescaped.contains("\\0"), "PostgreSQL cannot store the NUL in {unescaped}");
                }
                Err(faults) => assert!(!faults.is_empty()),
            }
            last = outline(&read);
        }
        last
    });
}
