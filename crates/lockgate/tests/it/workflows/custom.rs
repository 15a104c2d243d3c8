use serde_json::json;

use crate::support::{Shop, assert_has};

const FILE: &str = ".lifecycle/workflows/bugfix.toml";

/// The manual's example.
fn bugfix() -> &'static str {
    let page = include_str!("../../../../../docs/workflows.md");
    page.split("```toml\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap()
}

fn listed(shop: &Shop, name: &str) -> serde_json::Value {
    let all = shop.json("workflow list");
    all["workflows"].as_array().unwrap().iter().find(|workflow| workflow["name"] == name).cloned().unwrap_or_default()
}

#[test]
fn the_manuals_workflow_runs_once_it_is_trusted() {
    let shop = Shop::new();
    let chat = shop.trusted();
    shop.put(FILE, bugfix());
    assert_has(&shop.sh("lockgate workflow check").ok(), "not in force");
    assert_has(&chat.shell("lockgate start total --workflow bugfix").exits(1), "/lockgate:trust");
    chat.typed("trust");
    assert_eq!(shop.sh("lockgate workflow check bugfix").ok(), format!("{FILE}: fine, 3 steps.\n"));

    chat.prompt("Fix the total");
    assert_has(&chat.shell("lockgate start total --workflow bugfix").ok(), ".lifecycle/total/cause.md");
    assert_has(&chat.write("src/app.py", "x = 1\n").text(), "finish this step first");
    chat.write(".lifecycle/total/cause.md", "It adds one.\n");
    chat.held("No test was added");
    chat.write("tests/test_app.py", "def test_total():\n    assert total() == 0\n");
    chat.shell("lockgate advance").ok();
    chat.write("src/app.py", "def total():\n    return 0\n");
    assert_has(&chat.shell("git push").exits(126), "needs the user");
    chat.held("review");
    chat.agent("lockgate:reviewer", "Review total", "VERDICT: PASS");
    assert_has(&chat.released(), "waits for you");
    chat.typed("approve");
    assert_has(&chat.released(), "total is done");
}

#[test]
fn a_copy_overrides_and_the_last_trusted_text_stays_in_force() {
    let shop = Shop::new();
    let own = ".lifecycle/workflows/feature.toml";
    let built_in = shop.sh("cd .. && lockgate workflow show feature").ok();
    shop.put(own, &built_in.replace("name = \"spec\"", "name = \"design\""));
    let summary = || ["source", "untrusted", "steps"].map(|field| listed(&shop, "feature")[field].clone());
    assert_eq!(summary(), [json!("built-in"), json!(true), json!(["spec", "build", "review"])]);
    shop.sh("lockgate trust").ok();
    assert_eq!(summary(), [json!("project"), json!(false), json!(["design", "build", "review"])]);

    shop.sh(&format!("rm {own}")).ok();
    assert_eq!(summary(), [json!("project"), json!(true), json!(["design", "build", "review"])]);
    assert_has(&shop.sh("lockgate workflow show feature").ok(), "name = \"design\"");
    assert_eq!(shop.sh("lockgate workflow show feature --built-in").ok(), built_in);
    shop.sh("lockgate trust").ok();
    assert_eq!(summary(), [json!("built-in"), json!(false), json!(["spec", "build", "review"])]);
}

/// The shell empties the file before lockgate reads it.
#[test]
fn show_can_be_redirected_into_the_projects_folder() {
    let shop = Shop::new();
    shop.sh("mkdir -p .lifecycle/workflows && lockgate workflow show slice > .lifecycle/workflows/slice.toml").ok();
    assert_has(&shop.sh("lockgate workflow check").ok(), "fine, 10 steps");
}

#[test]
fn check_points_at_the_line_of_each_file() {
    let shop = Shop::new();
    shop.put(FILE, "\u{feff}[[steps]]\r\nname = 'one'\r\ngates = [\r\n  { kind = 'tasks' },\r\n  { kind = 'scan', fast = true },\r\n]\r\n");
    shop.put(".lifecycle/workflows/good.toml", bugfix());
    shop.put(".lifecycle/workflows/open.toml", "# Mine\n[[steps]]\nname = 'one'\n");
    insta::assert_snapshot!(shop.sh("lockgate workflow check").exits(10));
    assert_has(&shop.sh("lockgate workflow check none.toml").exits(10), "does not exist");
    assert_has(&shop.sh("lockgate workflow show none").exits(1), "lockgate workflow list");
}
