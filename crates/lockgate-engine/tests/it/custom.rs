//! Workflows of one's own.

use lockgate_core::event::{Event, Tool};
use lockgate_core::facts::Answer;
use lockgate_core::workflow::{BUILT_IN, Workflow};

use crate::driver::*;

/// A run of the workflow whose steps, named `s1` and on, have these bodies.
fn running(steps: &[&str]) -> Shop {
    let mut shop = Shop::new();
    let steps = (1..).zip(steps).map(|(number, body)| format!("[[steps]]\nname = 's{number}'\n{body}\n"));
    shop.world.workflows.insert("own".into(), steps.collect());
    shop.start(request("job", "own")).unwrap();
    shop
}

#[test]
fn the_built_in_workflows_are_valid() {
    for (name, text) in BUILT_IN {
        assert_eq!(Workflow::parse(name, text).err(), None, "{name}");
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let first = "description = 'Mine'\n\n[[steps]]\nname = 'one'\nclose = 'advance'\n\n[[steps]]\n";
    let long = format!("name = 'two'\nclose = 'advance'\nguide = '{}'", "x".repeat(2501));
    let mistakes = [
        "name = 'two'\ngates = [{ kind = 'tasks' ]",
        "name = 'two'\ngate = []",
        "name = 'two'\n\ngates = [{ kind = 'lint' }]",
        "name = 'two'\n[[steps.gates]]\nkind = 'tasks'\n[[steps.gates]]\nkind = 'file'",
        "name = 'two'\ngates = [\n  { kind = 'tasks' },\n  { kind = 'review', round = 2 },\n]",
        "name = 'two'\nclose = 'never'",
        "close = 'advance'",
        "name = 'Step Two'",
        "name = 'one'",
        "name = 'two'",
        "name = 'two'\nback_to = 'three'",
        "name = 'two'\ngates = [{ kind = 'command', command = '/simplify' }]",
        "name = 'two'\ngates = [{ kind = 'judge', question = 'Good?', binds = 'artifact' }]",
        &long,
    ];
    let mut texts = mistakes.map(|second| ("own", format!("{first}{second}"))).to_vec();
    texts.extend([
        ("own", "steps = []".into()),
        ("quick", format!("{first}name = 'two'\ngates = [{{ kind = 'tasks' }}]")),
    ]);
    let problems = texts.iter().map(|(name, text)| Workflow::parse(name, text).unwrap_err().to_string());
    insta::assert_snapshot!(problems.collect::<Vec<_>>().join("\n"));
}

#[test]
fn a_run_keeps_the_workflow_that_it_began_with() {
    let mut shop = running(&["gates = [{ kind = 'tests' }]"]);
    shop.world.workflows.insert("own".into(), "[[steps]]\nname = 's1'\nclose = 'advance'".into());
    fails(shop.advance(), "No test");
}

#[test]
fn a_project_can_change_the_quick_lane() {
    let mut shop = Shop::new();
    shop.world.workflows.insert("quick".into(), "[[steps]]\nname = 'q'\ngates = [{ kind = 'tests' }]".into());
    shop.write("src/app.py", "subtotal");
    shop.held("No test");
}

#[test]
fn skipping_the_last_step_does_not_skip_the_end() {
    let mut shop = running(&["gates = [{ kind = 'checks' }]", "skippable = true\ngates = [{ kind = 'approval' }]"]);
    shop.released();
    shop.write("src/app.py", "BROKEN");
    fails(shop.skip("Nobody is here"), "FAILED");
    shop.waive("s2").unwrap();
    shop.held("FAILED");
    shop.write("src/app.py", "subtotal");
    shop.done();
}

#[test]
fn a_step_denies_its_own_commands() {
    let mut shop = running(&["deny = ['npm publish']\nclose = 'advance'", "close = 'advance'"]);
    denied(shop.shell("npm publish"), "denied in this step");
    shop.advance().unwrap();
    allowed(shop.shell("npm publish"));
}

#[test]
fn each_command_must_run_and_limits_the_tools_only_meanwhile() {
    let mut shop = running(&[
        "gates = [{ kind = 'command', command = 'lint', tools = ['Bash'] }, { kind = 'command', command = 'tidy' }]",
    ]);
    let verdict = |shop: &mut Shop, passes| shop.agent_runs(|engine| engine.report_verdict(None, passes, "long lines"));
    for passes in [false, true] {
        shop.write("src/app.py", "subtotal");
        shop.tool("Skill", Tool::Skill { name: "tidy".into() });
        fails(verdict(&mut shop, true), "/lint");
        shop.tool("Skill", Tool::Skill { name: "lint".into() });
        denied(shop.try_write("src/app.py", "x"), "using only Bash");
        verdict(&mut shop, passes).unwrap();
    }
    fails(verdict(&mut shop, true), "/tidy");
    shop.send(Event::Invoked { command: "tidy".into() });
    verdict(&mut shop, true).unwrap();
    shop.done();
}

#[test]
fn a_judge_of_the_tree_is_asked_again_only_after_a_change() {
    let mut shop = running(&["gates = [{ kind = 'judge', question = 'Is it tidy?' }]"]);
    shop.world.answers.borrow_mut().extend([Answer::No("a dead branch".into()), Answer::Yes("tidy".into())]);
    shop.held("a dead branch");
    shop.held("a dead branch");
    shop.write("src/app.py", "tidy");
    shop.done();
}

#[test]
fn a_fixer_mends_a_review_of_the_tree() {
    let mut shop = running(&["gates = [{ kind = 'review', agent = 'auditor', fixer = 'mender' }]"]);
    shop.agent("auditor", "Review job", "No cap.\nResult: REVISE");
    shop.held("mender");
    let fixer = shop.spawn("mender", "Fix job");
    has(&fixer.prompt, "No cap.");
    shop.put("src/app.py", "capped");
    shop.finish(&fixer, "Capped.");
    shop.agent("auditor", "Review job", "Result: PASS");
    shop.done();
}

#[test]
fn an_artifact_goes_back_to_its_source_and_a_later_message_to_it_reopens_nothing() {
    let mut shop = running(&[
        "gates = [{ kind = 'agent', agent = 'writer' }]",
        "gates = [{ kind = 'review', agent = 'editor', binds = 'artifact' }]",
        "close = 'advance'",
    ]);
    let mut writer = None;
    for verdict in ["Result: REVISE", "Result: PASS"] {
        shop.held("writer");
        let writer = writer.insert(shop.spawn("writer", "Write"));
        shop.finish(writer, "A draft.");
        shop.held("editor");
        shop.agent("editor", "Edit", verdict);
    }
    shop.held("lockgate advance");
    let writer = writer.unwrap();
    shop.tool("SendMessage", Tool::Message { to: writer.id.clone() });
    shop.finish(&writer, "You are welcome.");
    assert_eq!(shop.step(), "s3");
}
