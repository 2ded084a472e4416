//! Makes the line that says what an agent is doing now, from its narration or from its tool calls.

use serde::{Deserialize, Serialize};

use super::action::{self, Action};
use super::lexicon::{Cue, Reading, count_words};
use super::locale::Locale;
use super::markdown::{self, Block, Role};
use super::reply::Wanted;
use super::{excerpt, reasoning, reply, sentence, shorten};
use crate::base::redacted::Redacted;
use crate::base::secrets::Secrets;
use crate::base::text::{self, READ_CHARS_MAX};

pub const HEADLINE_CHARS_MAX: usize = 80;
/// An agent says what it will do next at the end of its narration, so only so many last sentences are searched.
const CLOSING_SENTENCES_MAX: usize = 12;
/// A round's line names one or two of its calls, so the rest need not be read.
const TOOL_CALLS_MAX: usize = 64;

/// The setting `turn_summary.tidy_headlines`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wording {
    Tidy,
    Verbatim,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Narrated {
    /// The narration is empty, or names no work.
    Nothing,
    Fits(Redacted),
    /// A model should rewrite it. With no model, the excerpt stands in.
    Long {
        excerpt: Option<Redacted>,
        /// Otherwise the excerpt is a remark or a vague intent, and a tool call tells more of what is going on.
        names_work: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub name: Option<String>,
    pub path: Option<String>,
    pub description: Option<Redacted>,
}

pub fn from_narration(narration: &str, wording: Wording, secrets: &Secrets) -> Narrated {
    let narration = secrets.redact(narration);
    let narration = reasoning::after_opening_blocks(&narration);
    let blocks = markdown::blocks(&text::clip(narration.trim_start(), READ_CHARS_MAX), secrets);
    let whole = secrets.hide(&markdown::joined(&blocks));
    if whole.is_empty() {
        return Narrated::Nothing;
    }
    let fits = text::fits(&whole, HEADLINE_CHARS_MAX);
    if fits && wording == Wording::Verbatim {
        return Narrated::Fits(whole);
    }

    let sentences = prose(&blocks);
    let mut line = if wording == Wording::Tidy { next_action(&sentences) } else { None };
    let names_work = line.is_some() || wording == Wording::Verbatim;
    if line.is_none() && fits && sentences.is_empty() {
        return Narrated::Fits(whole);
    }
    if line.is_none() {
        line = if fits { without_talk(&sentences) } else { best_statement(narration, secrets) };
    }
    if line.is_none() && wording == Wording::Tidy {
        line = vague_action(&sentences);
    }
    let line = line.map(|line| shorten::fit(&line, HEADLINE_CHARS_MAX, secrets));
    match line {
        _ if !fits => Narrated::Long { excerpt: line, names_work },
        Some(line) => Narrated::Fits(line),
        None => Narrated::Nothing,
    }
}

fn prose(blocks: &[Block]) -> Vec<String> {
    // A list that a paragraph follows holds notes, and the paragraph says what comes of them.
    let ends_in_paragraph = blocks.last().is_some_and(|last| last.role == Role::Paragraph);
    let is_note = |role| ends_in_paragraph && matches!(role, Role::Item | Role::NestedItem);
    let prose = blocks.iter().filter(|block| block.role != Role::Aside && !is_note(block.role));
    prose.flat_map(|block| sentence::split(&block.text)).collect()
}

/// The last action that says enough, or else the one that says most. One that leans on the sentence before it comes
/// last, and takes that sentence along.
fn next_action(sentences: &[String]) -> Option<String> {
    const SUBSTANCE_ENOUGH: usize = 2;
    let mut best: Option<Action> = None;
    let mut leaning = None;
    for (index, sentence) in sentences.iter().enumerate().rev().take(CLOSING_SENTENCES_MAX) {
        let Some(action) = action::find(sentence) else { continue };
        let is_doubtful = action.is_vague || action.is_guessed && index + 2 < sentences.len();
        if action.leans {
            leaning = leaning.or_else(|| with_its_subject(action, &sentences[..index]));
        } else if !is_doubtful && action.substance >= SUBSTANCE_ENOUGH {
            return Some(action.text);
        } else if !is_doubtful && best.as_ref().is_none_or(|best| best.substance < action.substance) {
            best = Some(action);
        }
    }
    best.map(|action| action.text).or(leaning)
}

/// "The port is taken. Let me fix that." reads "Fixing that: the port is taken".
fn with_its_subject(action: Action, before: &[String]) -> Option<String> {
    /// A longer action leaves no room for its subject, and says enough without it.
    const ACTION_CHARS_MAX: usize = 45;
    let subject = before.last().map(|sentence| sentence::without_opening_talk(sentence)).unwrap_or_default();
    let reading = Reading::of(&subject);
    let names_anything =
        count_words(&reading.substance()) > 0 && !sentence::is_check(&reading, 2) && !sentence::is_question(&subject);
    if !names_anything || !text::fits(&action.text, ACTION_CHARS_MAX) {
        return if action.is_vague { None } else { Some(action.text) };
    }
    let start = reading.skip(0, &[Cue::Joiner, Cue::Preface]);
    let subject = subject[start..].trim_end_matches(['.', '!', ':']);
    // Only a listed word is known not to be a name.
    let first_word = reading.word_at(start);
    let is_common = reading.at(start, Cue::Plain).is_some()
        && !reading.opens_with(Cue::Speaker)
        && first_word.len() <= subject.len();
    let subject = if is_common { format!("{first_word}{}", &subject[first_word.len()..]) } else { subject.to_owned() };
    Some(format!("{}: {subject}", action.text))
}

/// "Reading the file" is better than no line, where "Fixing that" is not.
fn vague_action(sentences: &[String]) -> Option<String> {
    const WORDS_MIN: usize = 3;
    let action = action::find(sentences.last()?)?;
    (count_words(&action.text) >= WORDS_MIN).then_some(action.text)
}

/// A short narration without its courtesy and its vague intents. The rest stays, however short it is.
fn without_talk(sentences: &[String]) -> Option<String> {
    let mut kept = Vec::new();
    for whole in sentences {
        let text = sentence::without_opening_talk(whole);
        let reading = Reading::of(&text);
        let is_talk = [Cue::Courtesy, Cue::Assent, Cue::Intent, Cue::LeadIn, Cue::Reasoning]
            .into_iter()
            .any(|cue| reading.has(cue));
        let is_empty_talk = is_talk && count_words(&reading.substance()) == 0 && !sentence::is_check(&reading, 0);
        let is_vague_intent = reading.has(Cue::Intent) && action::find(&text).is_some();
        if !is_empty_talk && !is_vague_intent {
            kept.push(sentence::without_colon(&text).to_owned());
        }
    }
    // A test result is old news beside whatever else is said.
    let is_check = |text: &String| sentence::is_check(&Reading::of(text), 0);
    if kept.len() > 1 && is_check(&kept[0]) {
        kept.remove(0);
    }
    if kept.is_empty() { None } else { Some(kept.join(" ")) }
}

fn best_statement(narration: &str, secrets: &Secrets) -> Option<String> {
    excerpt::best(reply::score(narration, None, Wanted::Contenders, secrets)).map(|best| best.text)
}

/// The line for the reason that a gated call gave.
pub fn from_reason(reason: &str, secrets: &Secrets) -> Option<Redacted> {
    let line = secrets.hide(&markdown::plain(&secrets.redact(reason)));
    if line.is_empty() { None } else { Some(line.cut_at_word(HEADLINE_CHARS_MAX)) }
}

/// The line for a round with no narration: the first description, or else what is done to the first path.
pub fn from_tool_calls(calls: &[ToolCall], locale: &Locale, secrets: &Secrets) -> Option<Redacted> {
    let calls = &calls[..calls.len().min(TOOL_CALLS_MAX)];
    let described = calls.iter().find_map(|call| from_description(call.description.as_deref()?, secrets));
    described.or_else(|| from_paths(calls, locale, secrets))
}

/// Descriptions are orders, such as "Run the tests", so a first word that is a verb is taken for one.
fn from_description(description: &str, secrets: &Secrets) -> Option<Redacted> {
    let text = prose(&markdown::blocks(text::head(description, READ_CHARS_MAX), secrets)).into_iter().next()?;
    let line = action::from_order(&text).unwrap_or(text);
    Some(shorten::fit(sentence::without_colon(&line), HEADLINE_CHARS_MAX, secrets))
}

fn from_paths(calls: &[ToolCall], locale: &Locale, secrets: &Secrets) -> Option<Redacted> {
    let mut first_verb = None;
    let mut names: Vec<String> = Vec::new();
    for call in calls {
        let path = secrets.redact(call.path.as_deref().unwrap_or_default());
        let Some(name) = short_name(&path) else { continue };
        let verb = tool_verb(call.name.as_deref().unwrap_or_default());
        if *first_verb.get_or_insert(verb) == verb && !names.contains(&name) {
            names.push(name);
        }
    }
    let target = match names.as_slice() {
        [] => return None,
        [only] => only.clone(),
        [first, second] => locale.fill("tool.pair", &[("first", first), ("second", second)]),
        [first, rest @ ..] => locale.fill("tool.several", &[("first", first), ("count", &rest.len().to_string())]),
    };
    let line = locale.fill(first_verb?, &[("target", &target)]);
    Some(secrets.hide(&line).cut_at_word(HEADLINE_CHARS_MAX))
}

/// A file's name, or a URL's host.
fn short_name(path: &str) -> Option<String> {
    let name = match path.split_once("://") {
        Some((scheme, rest)) if scheme != "file" => rest.split(['/', '?', '#']).next()?.rsplit('@').next()?,
        _ => path.rsplit(['/', '\\']).find(|part| !part.trim().is_empty())?,
    };
    let name = markdown::unmark(text::head(name, HEADLINE_CHARS_MAX * 2));
    name.contains(char::is_alphanumeric).then_some(name)
}

/// The message for what a tool does, going by the words of its name: `read_file`, `NotebookEdit`, `mcp__fs__grep`.
fn tool_verb(name: &str) -> &'static str {
    const VERBS: [(&str, &[&str]); 8] = [
        ("tool.delete", &["delete", "remove", "rm"]),
        ("tool.edit", &["edit", "multiedit", "replace", "patch", "update", "insert", "append"]),
        ("tool.write", &["write", "create", "save"]),
        ("tool.search", &["grep", "glob", "search", "find", "rg"]),
        ("tool.list", &["list", "ls"]),
        ("tool.fetch", &["fetch", "webfetch", "download", "browse", "navigate"]),
        ("tool.read", &["read", "view", "open", "cat", "get"]),
        ("tool.run", &["run", "exec", "execute"]),
    ];
    let mut spaced = String::new();
    for c in text::head(name, HEADLINE_CHARS_MAX).chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c } else { ' ' });
    }
    let names = |word: &&str| spaced.split(' ').any(|part| part.eq_ignore_ascii_case(word));
    VERBS.iter().find(|(_, words)| words.iter().any(names)).map_or("tool.other", |(message, _)| message)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tidy(narration: &str) -> Narrated {
        from_narration(narration, Wording::Tidy, &Secrets::default())
    }

    fn call(name: &str, path: &str) -> ToolCall {
        ToolCall { name: Some(name.to_owned()), path: Some(path.to_owned()), description: None }
    }

    fn tool_line(calls: &[ToolCall]) -> Option<String> {
        from_tool_calls(calls, Locale::english(), &Secrets::default()).map(Redacted::into_string)
    }

    #[test]
    fn a_headline_names_the_work() {
        for (narration, wanted) in [
            ("Great! Now let me look at the invoice template:", "Looking at the invoice template"),
            ("I'll fix the import and run the tests.", "Fixing the import and running the tests"),
            ("Now update the `README`:", "Updating the README"),
            ("Next, I need to re-run the migration", "Re-running the migration"),
            ("Let me check the build and test files", "Checking the build and test files"),
            ("The new checks fail. Now let me revert the changes.", "Reverting the changes"),
            (
                "First, collecting what I need: the log, the key is gone",
                "Collecting what I need: the log, the key is gone",
            ),
            ("Now `cart.ts`:", "Working on cart.ts"),
            ("I'm flying through the backlog", "Flying through the backlog"),
            ("I'm stuck on the tax rules", "I'm stuck on the tax rules"),
            ("Now remove the menu and reconcile imports.", "Removing the menu and reconciling imports"),
            ("Parts:\n- Loading spinners\n\nLet me draw the page header.", "Drawing the page header"),
            ("Let me read the file.", "Reading the file"),
            ("Looking at part 07.", "Looking at part 07"),
            ("Let me cautiously restart the queue and test", "Restarting the queue and testing"),
            ("I'll fork it to quickly run the linter", "Forking it to quickly run the linter"),
            ("Now unfreeze the account:", "Unfreezing the account"),
            ("Now the payment handler:", "Working on the payment handler"),
            ("The port is taken. Let me fix that:", "Fixing that: the port is taken"),
            ("I'll update the price list. Let me open it first.", "Updating the price list"),
            ("好的，让我检查配置文件：", "正在检查配置文件"),
        ] {
            assert_eq!(tidy(narration), Narrated::Fits(wanted.into()), "{narration}");
        }
    }

    #[test]
    fn a_narration_that_is_already_a_line_stays() {
        for narration in
            ["Reading the lexer", "Planning", "Step 3", "Step A", "Lese die Konfiguration", "Fájlok olvasása"]
        {
            assert_eq!(tidy(narration), Narrated::Fits(narration.into()));
        }
    }

    #[test]
    fn talk_alone_is_no_headline() {
        for narration in ["Perfect!", "You're absolutely right.", "Let me fix that:", " "] {
            assert_eq!(tidy(narration), Narrated::Nothing, "{narration}");
        }
    }

    #[test]
    fn a_long_narration_offers_its_next_action_as_the_excerpt() {
        let narration = "The totals are right, so the fault must be further down. Let me read the PDF renderer next.";
        let excerpt = Some("Reading the PDF renderer next".into());
        assert_eq!(tidy(narration), Narrated::Long { excerpt, names_work: true });
    }

    #[test]
    fn verbatim_narration_loses_only_its_markdown() {
        let line = from_narration("Good. Let me open `a.py`:", Wording::Verbatim, &Secrets::default());
        assert_eq!(line, Narrated::Fits("Good. Let me open a.py:".into()));
    }

    #[test]
    fn stripping_markdown_rebuilds_no_secret() {
        let secrets = Secrets::new(&["pw_blue_4711".to_owned()], true).unwrap();
        for wording in [Wording::Tidy, Wording::Verbatim] {
            let line = from_narration(r"Trying pw\_blue\_4711 on staging", wording, &secrets);
            assert_eq!(line, Narrated::Fits("Trying [secret] on staging".into()));
        }
        assert_eq!(from_reason("Use pw_blue_`4711`", &secrets).as_deref(), Some("Use [secret]"));
    }

    #[test]
    fn a_silent_round_is_named_after_its_calls() {
        for (calls, wanted) in [
            (vec![call("read_file", "web/cart.ts")], "Reading cart.ts"),
            (vec![call("NotebookEdit", r"C:\work\sales.ipynb")], "Editing sales.ipynb"),
            (vec![call("Read", "a.rs"), call("Edit", "c.rs"), call("Read", "b.rs")], "Reading a.rs and b.rs"),
            (vec![call("Write", "a"), call("Write", "b"), call("Write", "c")], "Writing a and 2 more"),
            (vec![call("WebFetch", "https://ann@example.org/a?key=1")], "Fetching example.org"),
            (vec![call("frobnicate", "src/")], "Working on src"),
        ] {
            assert_eq!(tool_line(&calls).as_deref(), Some(wanted));
        }
    }

    #[test]
    fn a_description_outranks_a_path_and_a_bare_call_gives_nothing() {
        let described = ToolCall { description: Some("Run the unit tests".into()), ..ToolCall::default() };
        assert_eq!(tool_line(&[call("Read", "a.rs"), described]).as_deref(), Some("Running the unit tests"));
        assert_eq!(tool_line(&[ToolCall { name: Some("Bash".to_owned()), ..ToolCall::default() }]), None);
    }

    #[test]
    fn a_tool_line_is_in_the_given_language() {
        let line = from_tool_calls(&[call("Read", "a.rs")], Locale::named("hu").unwrap(), &Secrets::default());
        assert_eq!(line.as_deref(), Some("a.rs olvasása"));
    }
}
