//! Checks what must hold for a line, whatever text it is made from.

use super::headline::{self, HEADLINE_CHARS_MAX, Narrated, ToolCall, Wording};
use super::locale::Locale;
use super::request::{self, REQUEST_LINE_CHARS_MAX, TITLE_CHARS_MAX};
use super::{excerpt, model_line, reply};
use crate::base::fuzz::{fuzz, outline};
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::text;

const SECRET: &str = "pw_blue_4711";

fn secrets() -> Secrets {
    Secrets::new(&[SECRET.to_owned()], true).unwrap()
}

/// Asserts that a line is fit to show, and describes it by its rough length.
fn checked(line: Option<Redacted>, chars_max: usize) -> Option<u32> {
    let line = line?;
    assert!(!line.is_empty() && text::fits(&line, chars_max), "{line:?}");
    assert!(!line.contains(['\n', '\r']) && !line.contains(SECRET), "{line:?}");
    Some(line.len().ilog2())
}

#[test]
fn any_request_gives_a_safe_line_and_title() {
    let samples = [
        "<system-reminder>\nUse tabs.\n</system-reminder>\nHi!\nFix this:\n```\n`<ide_selection>` pw\\_blue\\_4711\n```",
        "<command-name>/review</command-name><command-args>the <user_query>cart</user_query></command-args>",
        "# Context from my IDE setup:\n## My request for Codex:\n[Image #1] pw_blue<private>x</private>_4711 修复 /srv/a/b.py",
        "<file name=\"a\">x</file><bash-input>ls</bash-input>[Request interrupted by user] postgres://app:pw@db Bearer aB3",
    ];
    let secrets = secrets();
    fuzz("requests", &samples, |bytes| {
        let request = String::from_utf8_lossy(bytes);
        let cleaned = request::clean(&request);
        assert!(cleaned.len() <= request.len());
        let line = checked(request::line(&request, &secrets), REQUEST_LINE_CHARS_MAX);
        let title = checked(request::title(&request, &secrets), TITLE_CHARS_MAX);
        format!("{line:?} {title:?} {:?}", (request.len() - cleaned.len()).checked_ilog2())
    });
}

#[test]
fn any_prose_gives_safe_lines() {
    let samples = [
        "Done — I've fixed `a/b/c.py` (it was slow), so that pw\\_blue\\_4711 works; all 3 tests pass.\n\nWhich one, A or B?",
        "# Review\n\n**Summary:**\n- ✅ (12) Added \"x. y\" to C:\\a\\.env\n  1. *Note* that\n\n| a |\n|---|\n> b\n```\nc\n```",
        "Perfect! Now let me quickly re-run the tests, and then commit. Next, the docs: reading pw_blue_`4711` with:",
        "<think>好的，让我检查配置。</think>登录失败是因为令牌过期。要关闭哪一个？ Kész, kijavítottam az ÁFA-t.",
        "Sure, here it is:\n```json\n{\"outcome\": \"The agent has raised the limit\"}\n```\n<answer>Title: „a”</answer>",
        "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>I'm sorry, NONE</s>",
    ];
    let secrets = secrets();
    fuzz("prose", &samples, |bytes| {
        let prose = String::from_utf8_lossy(bytes);
        let headline = match headline::from_narration(&prose, Wording::Tidy, &secrets) {
            Narrated::Nothing => None,
            Narrated::Fits(line) => Some(line),
            Narrated::Long { excerpt, .. } => excerpt,
        };
        let call = ToolCall { name: Some(prose.to_string()), path: Some(prose.to_string()), description: None };
        let described = ToolCall { description: Some(secrets.hide(&prose)), ..ToolCall::default() };
        let lengths = [
            checked(excerpt::outcome(&prose, Some("Fix the limit"), &secrets), excerpt::OUTCOME_CHARS_MAX),
            checked(excerpt::question(&prose, &secrets), excerpt::QUESTION_CHARS_MAX),
            checked(model_line::unwrap(&prose, 40, &secrets).ok(), 40),
            checked(headline, HEADLINE_CHARS_MAX),
            checked(headline::from_tool_calls(&[call], Locale::english(), &secrets), HEADLINE_CHARS_MAX),
            checked(headline::from_tool_calls(&[described], Locale::english(), &secrets), HEADLINE_CHARS_MAX),
        ];
        format!("{lengths:?} {}", outline(&reply::sentences(&prose, None, &secrets)))
    });
}
