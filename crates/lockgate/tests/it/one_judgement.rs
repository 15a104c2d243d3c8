//! With the same base, configuration and agreed list, each gate gives the hooks, `status`, the status line and `verify`
//! the same result. `docs/architecture.md` has the intended differences.

use serde_json::{Value, json};

use crate::support::{BINARY, SPEC, SPEC_FILE, Shop, TASKS_FILE, run};

const AGREED: [&str; 3] = ["Add the endpoint", "Show the status", "Mail the customer"];
const TEST: &str = "def test_total():\n    assert total() == 1\n";
const GATES: [&str; 3] = ["tasks", "checks", "scan"];

/// The agreed tasks, each open, done, deferred or gone, and some more that pad the list.
fn any_list(random: &mut fastrand::Rng) -> String {
    let line = |task: &str| match random.u8(..10) {
        0 => format!("- [ ] {task}\n"),
        1 => String::new(),
        2..=4 => format!("- [~] {task} — later\n"),
        _ => format!("- [x] {task}\n"),
    };
    AGREED.map(line).concat() + &["- [x] Read\n", "- [x] Think\n", "- [x] Type\n"][..random.usize(..=3)].concat()
}

/// Whether each of [`GATES`] is met, by `verify`.
fn by_verify(verdict: &Value) -> [bool; 3] {
    let holds = verdict["findings"].as_array().unwrap().iter().filter(|finding| finding["level"] == "hold");
    let (tasks, scan): (Vec<_>, Vec<_>) = holds.partition(|finding| finding["path"] == TASKS_FILE);
    [tasks.is_empty(), verdict["checks"][0]["passed"] == true, scan.is_empty()]
}

#[test]
fn every_caller_gets_the_same_result_from_each_gate() {
    let shop = Shop::new();
    shop.put("tests/test_app.py", TEST);
    shop.put(SPEC_FILE, SPEC);
    shop.put(TASKS_FILE, &AGREED.map(|task| format!("- [ ] {task}\n")).concat());
    shop.commit();
    let chat = shop.trusted();
    chat.shell("lockgate start refunds").ok();
    chat.typed("approve");
    let (mut random, mut seen) = (fastrand::Rng::with_seed(13), std::collections::BTreeSet::new());
    for case in 0..30 {
        chat.prompt("Go on");
        let list = any_list(&mut random);
        chat.write(TASKS_FILE, &list);
        chat.write("src/app.py", &format!("{} = {case}\n", if random.u8(..3) == 0 { "BROKEN" } else { "total" }));
        chat.write(
            "tests/test_app.py",
            &format!("{}{TEST}", if random.u8(..3) == 0 { "@pytest.mark.skip\n" } else { "" }),
        );

        let met = by_verify(&shop.json("verify --base HEAD"));
        let first_unmet = GATES.into_iter().zip(met).find(|(_, met)| !met).map_or("review", |(gate, _)| gate);
        let is_held = chat.stop().refusal.is_some();
        shop.sh("lockgate check");
        let status = &shop.json("status")["runs"][0];
        let by_status = [0, 1, 2].map(|index| status["steps"][1]["gates"][index]["status"] == "met");
        assert_eq!(by_status, met, "status, on:\n{list}");

        let waits = status["next"]["who"] == "person";
        let log = shop.sh("lockgate log --json").ok();
        let last_hold = log
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .rfind(|it| it["entry"]["kind"] == "held");
        let by_hook = if is_held { last_hold.unwrap()["entry"]["cause"].clone() } else { json!("tasks") };
        assert_eq!((by_hook, is_held), (json!(first_unmet), !waits), "the hook, on:\n{list}");

        let input = json!({"session_id": chat.id, "cwd": shop.root}).to_string();
        let line = run(chat.command(BINARY).arg("statusline"), &input).ok();
        assert_eq!(line.contains("next: you"), waits, "{line}, on:\n{list}");
        seen.insert((first_unmet, waits));
    }
    assert_eq!(seen.len(), 5, "the cases are too alike: {seen:?}");
}

#[test]
fn padding_a_list_that_the_branch_adds_buys_no_deferral() {
    let shop = Shop::new();
    shop.sh("git checkout -qb refunds").ok();
    shop.put(TASKS_FILE, &AGREED.map(|task| format!("- [ ] {task}\n")).concat());
    shop.commit();
    shop.put(TASKS_FILE, "- [x] Add the endpoint\n- [~] Show the status — later\n- [~] Mail the customer — later\n- [x] A\n- [x] B\n- [x] C\n");
    shop.commit();
    assert!(shop.sh("lockgate verify --base main").exits(10).contains("2 of 6 tasks are deferred"));
}
