//! The rules by which an excerpt chooses its quotations.

use super::excerpt::notes;
use super::material::Material;
use super::notes::Notes;
use crate::base::secrets::Secrets;
use crate::domain::state::State;

fn notes_of(material: &Material) -> Notes {
    notes(material, &Secrets::default())
}

#[test]
fn each_field_holds_what_it_names() {
    let reply = "Perfect! I found the issue.\n\nThe exporter needs one query for each invoice. I batched them.\n\n\
            Next steps:\n- add an index\n- remove the legacy CSV path\n\nWant me to do those?";
    let wanted = Notes {
        request: "Why is the export slow?".into(),
        learned: "The exporter needs one query for each invoice.".into(),
        completed: "I batched them.".into(),
        next_steps: "add an index\nremove the legacy CSV path".into(),
        ..Notes::default()
    };
    assert_eq!(notes_of(&Material::of_exchanges([["Why is the export slow?", reply]])), wanted);
}

#[test]
fn a_command_is_a_request_only_if_the_agent_worked_on_it() {
    let material = Material::of_exchanges([
        ["/buy-credits", ""],
        ["/review 244", ""],
        ["## Context\nThe branch is up to date", "I reviewed the parser."],
        ["yes", "I fixed the parser."],
        ["Now the lexer\nKeep its tests", "I fixed the lexer."],
    ]);
    assert_eq!(notes_of(&material).request.as_str(), "/review 244\nNow the lexer; Keep its tests");
}

#[test]
fn a_list_of_next_steps_lapses_once_more_files_change() {
    let mut material = Material::of_exchanges([
        ["Speed up the export", "I batched the queries.\n\nNext steps:\n- add an index on the date"],
        ["thanks", "You are welcome!"],
    ]);
    assert_eq!(notes_of(&material).next_steps.as_str(), "add an index on the date");
    material.turns[1].files_changed = 1;
    assert_eq!(notes_of(&material).next_steps.as_str(), "");
}

#[test]
fn a_last_reply_that_leaves_something_hanging_is_a_next_step() {
    let left = |reply| notes_of(&Material::of_exchanges([["Release it", reply]])).next_steps.into_string();
    for reply in ["The build fails on two imports. Let me check the exports.", "Let me check the build. Did we revert"]
    {
        assert_eq!(left(reply), format!("The last reply ends: {reply}"));
    }
    let question = "The tag can be 0.8.0 or 0.7.30. Which do you prefer?";
    assert_eq!(left(question), format!("The agent asked: {question}"));
    assert_eq!(left("I tagged the release. Here is the command:\n\n```\ngit push --tags\n```"), "");
    assert_eq!(left("I tagged the release. Let me know if you need anything else."), "");
}

#[test]
fn a_session_that_broke_off_says_where() {
    let mut material = Material::of_exchanges([["Migrate the orders", ""], ["/exit", ""]]);
    material.turns[0].state = State::Interrupted;
    let notes = notes_of(&material);
    assert_eq!(notes.next_steps.as_str(), "The last turn did not finish (interrupted): Migrate the orders");
    assert!(notes.tell_of_no_work());
}
