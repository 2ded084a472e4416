//! Checks that no damage to the spool's file loses a line that is added after it.

use serde_json::json;

use super::queue::Queue;
use super::spool::Parcel;
use crate::base::fuzz::{fuzz, outline};
use crate::base::time::Instant;
use crate::hosts::{CLAUDE_CODE, Json};

const HOOKS: [&str; 4] = [
    r#"{"hook_event_name":"UserPromptSubmit","prompt_id":"p","prompt":"Fix é","cwd":"/srv/shop"}"#,
    r#"{"hook_event_name":"PreToolUse","tool_name":"Edit","tool_use_id":"k","tool_input":{"file_path":"a.py"}}"#,
    r#"{"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":"git push"}}"#,
    r#"{"hook_event_name":"Stop","last_assistant_message":"Fixed it."}"#,
];

fn spooled_lines() -> Vec<String> {
    let mut parcels = vec![Parcel::Events { events: vec![json!({"type": "lease.started", "at": 1})] }];
    let session_id = Json::plain("\"s\"").id().unwrap();
    let at = Some(Instant::from_unix_ms(1_772_618_400_000));
    for payload in HOOKS {
        for hook in CLAUDE_CODE.hooks(&Json::plain(payload)) {
            parcels.push(Parcel::Report(Box::new(CLAUDE_CODE.report(session_id.clone(), at, hook))));
        }
    }
    parcels.iter().map(|parcel| serde_json::to_string(parcel).unwrap()).collect()
}

#[test]
fn a_damaged_spool_keeps_what_is_added_next() {
    let mut samples = spooled_lines();
    let added = samples[0].clone();
    samples.push(samples.join("\n"));
    let folder = tempfile::tempdir().unwrap();
    let queue = Queue::new(folder.path(), "outbox", u64::MAX);

    fuzz("spool", &samples, |damaged| {
        std::fs::write(folder.path().join("outbox.ndjson"), damaged).unwrap();
        queue.add(std::slice::from_ref(&added)).unwrap();
        let lines = queue.take().unwrap();
        assert_eq!(lines.last(), Some(&added));
        queue.keep_only(&[]).unwrap();
        assert!(queue.is_empty());

        let parcels: Vec<Parcel> = lines.iter().filter_map(|line| serde_json::from_str(line).ok()).collect();
        for parcel in &parcels {
            let sent = serde_json::to_string(parcel).unwrap();
            serde_json::from_str::<Parcel>(&sent).unwrap();
        }
        outline(&parcels)
    });
}
