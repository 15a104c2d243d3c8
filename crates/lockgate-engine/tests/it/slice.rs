//! The slice workflow: ten steps, in order.

use lockgate_core::event::Opening;
use lockgate_core::run::State;
use lockgate_engine::Request;

use crate::driver::*;

const SOURCE: &str = "docs/plan/slice-003-checkout.md";
const SCOPE: &str = ".lifecycle/slice-003-checkout/scope.md";
pub const LIST: &str = ".lifecycle/slice-003-checkout/tasks.md";

type Work = fn(&mut Shop);

/// Each step, and the honest work that closes it.
pub const STEPS: [(&str, Work); 10] = [
    ("context-check", |shop| {
        shop.world.head.branch = Some("checkout".into());
        shop.advance().unwrap();
    }),
    ("scope", |shop| {
        shop.write(SCOPE, "# Scope\nPay by card, and nothing else.\n");
        approved(shop);
    }),
    ("plan", |shop| {
        shop.write(LIST, "- [ ] Charge the card\n- [ ] Show the receipt\n");
        shop.advance().unwrap();
    }),
    ("components", |shop| drop(shop.skip("no UI: it is an API").unwrap())),
    ("implement", |shop| {
        shop.write("src/checkout.py", "charge");
        shop.edit(LIST, "[ ]", "[x]");
        shop.advance().unwrap();
    }),
    ("verify", approved),
    ("test", |shop| {
        shop.write("tests/test_checkout.py", "charge");
        shop.advance().unwrap();
    }),
    ("review", |shop| {
        shop.review("VERDICT: PASS");
        approved(shop);
    }),
    ("document", |shop| {
        shop.write("README.md", "Pay by card.");
        shop.advance().unwrap();
    }),
    ("close", |shop| {
        approved(shop);
        allowed(shop.shell("git push && git switch main && git merge checkout"));
        shop.world.head.branch = Some("main".into());
        shop.advance().unwrap();
    }),
];

fn approved(shop: &mut Shop) {
    has(shop.released(), "waits for you");
    shop.approve().unwrap();
}

fn planned() -> Shop {
    let mut shop = Shop::new();
    for (name, status, needs) in [
        ("001-cart", "✅ done", "none"),
        ("002-receipt", "pending", "slice-003"),
        ("003-checkout", "pending", "slice-001"),
    ] {
        shop.put(&format!("docs/plan/slice-{name}.md"), &format!("# Slice\n\nStatus: {status}\nDepends on: {needs}\n"));
    }
    shop
}

fn next(shop: &mut Shop) -> lockgate_core::facts::Result<lockgate_engine::Said> {
    shop.agent_runs(|engine| engine.next("slice", &[]))
}

/// The next slice, taken as far as `step`; with no such step, to its end.
pub fn at(step: &str) -> Shop {
    let mut shop = planned();
    next(&mut shop).unwrap();
    for (name, work) in STEPS.iter().take_while(|(name, _)| *name != step) {
        assert_eq!(shop.step(), *name);
        work(&mut shop);
    }
    shop
}

#[test]
fn a_slice_goes_through_all_ten_steps_and_frees_the_next() {
    let mut shop = at("the end");
    has(shop.done(), "Skipped: components — no UI: it is an API");
    has(&shop.world.files[SOURCE], "done");
    lacks(&shop.transcript, "--- hold");
    has(next(&mut shop).unwrap().text, "slice-002-receipt");
    shop.advance().unwrap();
    shop.released();
}

#[test]
fn no_step_is_left_before_its_gate_and_the_message_says_what_is_missing() {
    for (step, kind) in [
        ("scope", "needs the user"),
        ("plan", "finish this step first"),
        ("components", "needs the user"),
        ("implement", "finish this step first"),
        ("verify", "needs the user"),
        ("test", "finish this step first"),
        ("review", "finish this step first"),
        ("close", "needs the user"),
    ] {
        let mut shop = at(step);
        fails(shop.advance(), kind);
        if !["components", "test"].contains(&step) {
            fails(shop.skip("It does not apply"), kind);
        }
        assert_eq!(shop.step(), step);
    }
}

#[test]
fn code_waits_for_the_plan() {
    for (step, kind) in
        [("context-check", "finish this step first"), ("scope", "needs the user"), ("plan", "finish this step first")]
    {
        let mut shop = at(step);
        denied(shop.try_write("src/checkout.py", "early"), kind);
        shop.shell_writes("src/checkout.py", Some("early"));
        fails(shop.advance(), "src/checkout.py");
    }
}

#[test]
fn the_test_step_never_closes_by_itself_and_a_reason_excuses_no_failure() {
    let mut shop = at("test");
    shop.write("tests/test_checkout.py", "BROKEN");
    fails(shop.skip("Nothing to test"), "FAILED test_total");
    shop.write("tests/test_checkout.py", "charge");
    shop.held("lockgate advance");
    let mut shop = at("test");
    shop.skip("Only a config file changed").unwrap();
    has(shop.stop().to_person.unwrap(), "skips test — Only a config file changed");
}

#[test]
fn only_a_person_skips_the_scope() {
    let skip = ["scope".to_owned()];
    let mut shop = planned();
    fails(shop.agent_runs(|engine| engine.next("slice", &skip)), "Only a person");
    shop.types(|engine| engine.next("slice", &skip)).unwrap();
    shop.advance().unwrap();
    assert_eq!(shop.step(), "plan");
    let mut shop = at("scope");
    shop.waive("scope").unwrap();
    assert_eq!(shop.step(), "plan");
}

#[test]
fn completing_the_wrong_step_is_refused() {
    let mut shop = at("scope");
    fails(shop.types(|engine| engine.approve(None, Some("verify"))), "not at `verify`");
    shop.types(|engine| engine.approve(None, Some("SCOPE"))).unwrap();
    fails(shop.approve(), "Nothing was approved");
    assert_eq!(shop.step(), "plan");
}

#[test]
fn a_rejection_sends_the_work_back_and_can_be_withdrawn() {
    for is_withdrawn in [false, true] {
        let mut shop = at("verify");
        has(shop.reject("The total is wrong").to_agent.unwrap(), "The total is wrong");
        assert_eq!(shop.step(), "implement");
        shop.held("The total is wrong");
        if is_withdrawn {
            has(shop.approve().unwrap().text, "withdrawn")
        } else {
            shop.write("src/checkout.py", "right")
        }
        has(shop.released(), "waits for you");
        assert_eq!(shop.step(), "verify");
    }
}

#[test]
fn code_changed_after_the_review_is_not_merged_unreviewed() {
    let mut shop = at("close");
    shop.write("src/checkout.py", "one more thing");
    shop.held("new review");
    fails(shop.approve(), "changed after its review");
    shop.review("VERDICT: PASS");
    approved(&mut shop);
}

#[test]
fn a_push_or_a_merge_waits_for_the_last_approval() {
    for step in ["implement", "document", "close"] {
        let mut shop = at(step);
        for line in ["git push -u origin HEAD", "git switch main && git merge checkout", "gh pr merge 3"] {
            denied(shop.shell(line), "needs the user");
        }
        for line in ["git commit -m 'git push later'", "git merge origin/main", "git stash push", "git merge --abort"] {
            allowed(shop.shell(line));
        }
    }
}

#[test]
fn where_the_slice_rests_only_its_own_branch_is_guarded() {
    let mut shop = at("implement");
    shop.world.head.busy = true;
    allowed(shop.shell("git merge --continue"));
    shop.world.head.busy = false;
    shop.world.files.retain(|path, _| !path.starts_with(".lifecycle"));
    shop.world.head.branch = Some("hotfix".into());
    allowed(shop.shell("git push"));
    denied(shop.shell("git merge checkout"), "needs the user");
}

#[test]
fn a_long_conversation_is_compacted_cleared_or_waived_before_the_work() {
    let ways: [fn(&mut Shop); 3] = [
        |shop| {
            let briefing = shop.compact();
            has_all(&briefing, &["components", "Pay by card, and nothing else.", "Charge the card"]);
        },
        |shop| {
            shop.end(true);
            shop.open("second", Opening::Cleared);
        },
        |shop| drop(shop.waive("compact").unwrap()),
    ];
    for make_room in ways {
        let mut shop = at("plan");
        shop.world.tokens = 50_000;
        shop.compact();
        shop.agent("Explore", "Look around", "Found it.");
        shop.write(LIST, "- [ ] Charge the card\n");
        has(shop.ask("Explore", "Look again").unwrap_err(), "/compact");
        fails(shop.advance(), "needs the user");
        has(shop.released(), "/compact");
        make_room(&mut shop);
        assert_eq!(shop.step(), "components");
        shop.spawn("Explore", "Look again");
    }
}

#[test]
fn a_missing_tool_is_offered_once() {
    let mut shop = at("scope");
    has(&shop.transcript, "`codex` is missing: if it would help here, offer it once");
    has(shop.agent_runs(|engine| engine.guide(None)).unwrap().text, "Do not offer it again");
    shop.world.tools.push("codex");
    has(shop.agent_runs(|engine| engine.guide(None)).unwrap().text, "`codex` is installed");
}

#[test]
fn next_says_why_it_takes_no_slice() {
    fails(next(&mut Shop::new()), "No file matches");
    fails(next(&mut at("scope")), "still open");
    let mut shop = at("scope");
    shop.types(|engine| engine.park(None)).unwrap();
    fails(next(&mut shop), "No slice is ready");
    let mut shop = planned();
    shop.edit(SOURCE, "slice-001", "slice-002");
    fails(next(&mut shop), "does not add up");
    shop.edit(SOURCE, "pending", "done");
    shop.edit("docs/plan/slice-002-receipt.md", "pending", "done");
    has(next(&mut shop).unwrap().text, "Nothing is left");
}

#[test]
fn a_task_with_no_slice_file_takes_the_same_steps() {
    let mut shop = Shop::new();
    shop.start(request("slice-003-checkout", "slice")).unwrap();
    STEPS.iter().for_each(|(_, work)| work(&mut shop));
    shop.done();
}

#[test]
fn an_imported_run_carries_on_at_its_step() {
    let mut shop = Shop::new();
    let request = Request { from: Some("IMPLEMENT".into()), imported: true, ..request("refunds", "slice") };
    shop.types(|engine| engine.start(&request)).unwrap();
    assert_eq!((shop.step().as_str(), shop.state()), ("implement", State::Working));
    shop.write(TASKS_FILE, "- [x] Add the refund endpoint\n");
    shop.advance().unwrap();
    assert_eq!(shop.step(), "verify");
}
