//! Checks that whatever a host writes to its transcript can be read, stored and read back.

use super::{Finding, HOSTS, HookEvent, Json, Reader};
use crate::base::fuzz::{fuzz, outline};

const LINES: [&str; 14] = [
    r#"{"type":"user","promptId":"p","timestamp":"2026-03-04T10:00:00Z","message":{"content":"<bash-input>ls</bash-input>"}}"#,
    r#"{"type":"assistant","message":{"id":"m","model":"a","usage":{"input_tokens":9,"cache_read_input_tokens":2,"output_tokens":4}}}"#,
    r#"{"type":"cost-state","totalCostUSD":0.25}"#,
    r#"{"type":"custom-title","customTitle":"VAT é","aiTitle":"Tax","thread_name":null}"#,
    r#"{"type":"event_msg","payload":{"type":"task_complete","turn_id":"t","error":{"message":"{\"error\":{\"message\":\"No\"}}"}}}"#,
    r#"{"payload":{"type":"item_completed","item":{"type":"AgentMessage","phase":"commentary","content":[{"text":"Reading"}]}}}"#,
    r#"{"payload":{"type":"item_completed","item":{"type":"Plan","id":"i","text":"1. Read"}}}"#,
    r#"{"payload":{"type":"item_completed","item":{"type":"CommandExecution","id":"c","duration":{"secs":2,"nanos":5}}}}"#,
    r#"{"payload":{"type":"function_call_output","call_id":"c","output":"Wall time: 1.5 seconds\nOutput:\nok"}}"#,
    r#"{"payload":{"type":"custom_tool_call_output","output":[{"text":"Script completed"},{"text":"{\"wall_time_seconds\":3}"}]}}"#,
    r#"{"type":"gemini","id":"g","content":"Hi","tokens":{"input":5,"output":2,"thoughts":1},"toolCalls":[{"status":"scheduled"}]}"#,
    r#"{"type":"gemini","id":"h","content":"Fixed \ud83d"}"#,
    r#"{"type":"info","content":"Request cancelled."}"#,
    r#"{"type":"error","content":"[API Error: {\"error\":{\"message\":\"Quota\"}}]"}"#,
];

#[test]
fn any_transcript_gives_findings_that_survive_the_spool() {
    let mut samples = LINES.map(str::to_owned).to_vec();
    samples.extend(LINES.chunks(4).map(|lines| lines.join("\n")));

    fuzz("transcripts", &samples, |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let mut findings = Vec::new();
        for transcript in HOSTS.iter().filter_map(|host| host.transcript.as_ref()) {
            let mut reader = Reader::default();
            for line in text.lines() {
                findings.extend((transcript.read_line)(&Json::plain(line), &mut reader));
            }
            let stored = serde_json::to_string(&reader).unwrap();
            assert_eq!(serde_json::from_str::<Reader>(&stored).unwrap(), reader);
        }
        for finding in &findings {
            if let Finding::Event(event) = finding {
                let spooled = serde_json::to_string(event).unwrap();
                assert_eq!(&serde_json::from_str::<HookEvent>(&spooled).unwrap(), event);
            }
        }
        outline(&findings)
    });
}
