//! Separates a model's answer from the reasoning that a server left in front of it.

/// The marks that open and close reasoning in the common chat templates.
const MARKS: [[&str; 2]; 12] = [
    ["<think>", "</think>"],
    ["<thinking>", "</thinking>"],
    ["<thought>", "</thought>"],
    ["<reasoning>", "</reasoning>"],
    ["<reflection>", "</reflection>"],
    ["<analysis>", "</analysis>"],
    ["<scratchpad>", "</scratchpad>"],
    ["<seed:think>", "</seed:think>"],
    ["[THINK]", "[/THINK]"],
    ["◁think▷", "◁/think▷"],
    ["<|begin_of_thought|>", "<|end_of_thought|>"],
    ["<|START_THINKING|>", "<|END_THINKING|>"],
];
/// Each block costs a pass over the reply, and no model writes more than two or three.
const BLOCKS_MAX: usize = 8;

/// What follows a model's reasoning. A block that opens the reply and never closes means that no answer came. An
/// answer that only mentions the marks stays whole.
pub fn after_reasoning(reply: &str) -> &str {
    if let Some(answer) = final_channel(reply.trim_start()) {
        return answer;
    }
    let mut answer = after_opening_blocks(reply);
    if answer.len() == reply.len() {
        answer = after_lone_closer(reply).unwrap_or(reply);
    }
    answer
}

/// What follows the blocks that open a text.
pub fn after_opening_blocks(text: &str) -> &str {
    let mut rest = text;
    for _ in 0..BLOCKS_MAX {
        let opens =
            |mark: &str| rest.trim_start().get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark));
        let Some([_, closer]) = MARKS.iter().find(|[opener, _]| opens(opener)) else { break };
        rest = match rest.to_ascii_lowercase().find(&closer.to_ascii_lowercase()) {
            Some(at) => &rest[at + closer.len()..],
            None => "",
        };
    }
    rest
}

/// The answer of a reply in the harmony format, which sends reasoning and answer on named channels. Some servers
/// drop the special tokens and leave the names.
fn final_channel(reply: &str) -> Option<&str> {
    if let Some((_, channel)) = reply.rsplit_once("<|channel|>final")
        && let Some((_, message)) = channel.split_once("<|message|>")
    {
        return message.split("<|").next();
    }
    if reply.starts_with("<|channel|>") || reply.starts_with("<|start|>") {
        return Some("");
    }
    Some(reply.strip_prefix("analysis")?.rsplit_once("assistantfinal")?.1)
}

/// The chat template may have supplied the opening mark. A closing one then stands at a line's edge or after a
/// sentence, where a mention stands among words.
fn after_lone_closer(reply: &str) -> Option<&str> {
    for [opener, closer] in MARKS {
        let Some((before, after)) = reply.split_once(closer) else { continue };
        let ends_thought = before.trim_end().ends_with(['.', '!', '?', '。']) || before.trim().is_empty();
        let ends_line = after.trim_start_matches([' ', '\r']).starts_with('\n') && !after.trim().is_empty();
        let is_glued = before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric);
        // A reply in JSON may hold anything in its strings.
        let is_json = before.trim_start().starts_with(['{', '`']);
        if !before.contains(opener) && !is_json && (ends_thought || ends_line || is_glued || before.ends_with('\n')) {
            return Some(after);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_is_dropped() {
        for reply in [
            "<think>Short.</think>Answer",
            "\n<Thinking>\nShort.\n</Thinking><reflection>Yes.</reflection>\nAnswer",
            "[THINK]Short.[/THINK]Answer",
            "They want a line.</think>Answer",
            "keep it short\n</think>\n\nAnswer",
            "<|channel|>analysis<|message|>Short.<|end|><|start|>assistant<|channel|>final<|message|>Answer<|return|>",
            "analysisKeep it short.assistantfinalAnswer",
        ] {
            assert_eq!(after_reasoning(reply).trim(), "Answer", "{reply}");
        }
    }

    #[test]
    fn unfinished_reasoning_leaves_no_answer() {
        assert_eq!(after_reasoning("<think>Let me see"), "");
        assert_eq!(after_reasoning("<|channel|>analysis<|message|>Let me see"), "");
    }

    #[test]
    fn a_mention_stays_whole() {
        for reply in [
            "Stripped <think> tags",
            "Handled a stray </think>",
            "Split replies at `</think>` in the parser",
            "Dropped <think>…</think> blocks",
            r#"{"notes": "It ends.</think> follows."}"#,
        ] {
            assert_eq!(after_reasoning(reply), reply);
        }
    }
}
