//! Living with people: whose change it is, who owns a run, git, and who may do what.

use lockgate_core::command::{self, COMMANDS, Who};
use lockgate_core::event::{Opening, Tool};
use lockgate_core::run::State;

use crate::driver::*;

#[test]
fn what_a_person_changed_before_the_turn_wrote_is_not_the_turns() {
    for (mut shop, path) in [(Shop::new(), "README.md"), (Shop::new().drafted(), SPEC_FILE)] {
        shop.prompt();
        shop.put("src/app.py", "BROKEN");
        shop.write(path, "A customer gets money back.");
        shop.released();
        shop.put("tests/test_app.py", "SKIP");
        shop.notify();
        shop.released();
    }
}

#[test]
fn what_changes_while_the_agent_plainly_reads_is_not_the_turns() {
    for (line, reads) in [
        ("cd src && grep -rn total . 2>/dev/null | head -5", true),
        ("git log --oneline; git diff", true),
        ("cat notes > src/app.py", false),
        ("cat notes | tee src/app.py", false),
        ("ls $(./script)", false),
        ("git diff --output=src/app.py", false),
        ("./cat", false),
        ("make", false),
    ] {
        let mut shop = Shop::new();
        shop.shell(line);
        shop.put("src/app.py", "BROKEN");
        assert_eq!(shop.stop().refusal.is_none(), reads, "{line}");
    }
}

#[test]
fn a_bystander_is_not_held_for_the_work_of_a_live_run() {
    let mut shop = Shop::new().building();
    shop.open("second", Opening::Fresh);
    shop.shell("./report.sh");
    shop.switch_to("first");
    shop.write("src/refund.py", "BROKEN");
    shop.switch_to("second");
    assert_eq!(shop.released(), "");
}

#[test]
fn a_run_that_was_left_blocked_holds_whoever_takes_it_over() {
    let mut shop = Shop::new().building();
    shop.blocked("Which provider?");
    shop.end(false);
    has(shop.open("second", Opening::Fresh), "Which provider?");
    shop.prompt();
    shop.write("src/refund.py", "the bank's");
    shop.held("Open tasks");
}

#[test]
fn a_run_follows_compaction_resume_and_clear() {
    let breaks: [fn(&mut Shop) -> String; 3] = [
        Shop::compact,
        |shop| {
            shop.end(false);
            shop.open("first", Opening::Resumed)
        },
        |shop| {
            shop.end(true);
            shop.open("second", Opening::Cleared)
        },
    ];
    for interrupt in breaks {
        let mut shop = Shop::new().building();
        let briefing = interrupt(&mut shop);
        has_all(&briefing, &["refunds", "build", "Customer sees refund status"]);
        lacks(briefing, "take it over");
        shop.notify();
        shop.held("Open tasks");
    }
}

#[test]
fn the_next_conversation_to_change_code_takes_the_run_over() {
    for (is_killed, by_shell) in [(false, false), (true, false), (false, true)] {
        let mut shop = Shop::new().building();
        if is_killed {
            shop.world.killed.extend(["first".into()])
        } else {
            shop.end(false)
        }
        has(shop.open("second", Opening::Fresh), "you take it over");
        shop.prompt();
        shop.write("README.md", "Shop");
        assert_eq!(shop.released(), "");
        if by_shell {
            shop.shell_writes("src/app.py", Some("more"))
        } else {
            shop.write("src/app.py", "more")
        }
        let reply = shop.stop();
        denied(reply, "Open tasks");
        has(&shop.transcript, "/lockgate:park");
    }
}

#[test]
fn a_conversation_beside_a_live_owner_is_left_alone_until_it_resumes_the_run() {
    let mut shop = Shop::new().drafted();
    assert_eq!(shop.open("second", Opening::Fresh), "");
    shop.write("src/app.py", "subtotal");
    assert_eq!(shop.released(), "");
    fails(shop.advance(), "another conversation's");
    shop.agent_runs(|engine| engine.resume(Some("refunds"))).unwrap();
    denied(shop.try_write("src/app.py", "total"), "needs the user");
    shop.switch_to("first");
    shop.write("src/app.py", "total");
}

#[test]
fn an_approval_from_elsewhere_leaves_the_guide_for_the_owner() {
    for from_terminal in [true, false] {
        let mut shop = Shop::new().drafted();
        shop.open("second", Opening::Fresh);
        let said = if from_terminal { shop.terminal(|engine| engine.approve(None, None)) } else { shop.approve() };
        lacks(said.unwrap().to_agent.unwrap_or_default(), "Build every task");
        shop.switch_to("first");
        has(shop.prompt(), "Build every task");
    }
}

#[test]
fn a_waiver_in_the_lane_does_not_reach_the_run_next_door() {
    let mut shop = Shop::new().building();
    shop.open("second", Opening::Fresh);
    shop.write("src/app.py", "BROKEN");
    shop.held("FAILED");
    shop.waive("checks").unwrap();
    assert_eq!(shop.view().waivers, []);
}

#[test]
fn a_rejection_reaches_the_agent_and_stands_until_something_changes() {
    let mut shop = Shop::new().drafted();
    shop.terminal(|engine| engine.reject(None, "Cover partial refunds")).unwrap();
    has(shop.prompt(), "Cover partial refunds");
    shop.notify();
    shop.held("Cover partial refunds");
    shop.edit(SPEC_FILE, "money", "some money");
    has(shop.released(), "waits for you");
}

#[test]
fn a_run_follows_to_a_branch_that_has_its_folder_and_rests_on_one_that_has_not() {
    for mut shop in [Shop::new().drafted(), Shop::new().building()] {
        shop.world.head.branch = Some("refunds".into());
        shop.prompt();
        assert_eq!(shop.view().branch.unwrap(), "refunds");
        let files = std::mem::replace(&mut shop.world.files, shop.world.committed.clone());
        shop.world.head.branch = Some("hotfix".into());
        shop.prompt();
        shop.write("src/app.py", "hotfix");
        has(shop.released(), "it waits, because");
        assert!(shop.view().resting);
        (shop.world.files, shop.world.head.branch) = (files, Some("refunds".into()));
        assert!(!shop.view().resting);
    }
}

#[test]
fn nothing_holds_during_a_merge_or_a_rebase() {
    for mut shop in [Shop::new(), Shop::new().building()] {
        shop.world.head.busy = true;
        shop.write("src/app.py", "<<<<<<< BROKEN");
        shop.released();
    }
}

#[test]
fn a_persons_command_is_refused_from_the_agent_with_the_way_that_works() {
    let mut shop = Shop::new().drafted();
    let persons = COMMANDS.iter().filter(|it| it.who == Who::Person && !it.words.contains(' ') && it.words != "review");
    for command in persons.map(|it| it.words) {
        denied(shop.shell(&format!("cd src && lockgate {command} now")), "terminal of their own");
        denied(shop.tool("Skill", Tool::Skill { name: format!("lockgate:{command}") }), "only a person");
        allowed(shop.shell(&format!("lockgate {command} --help")));
        allowed(shop.shell(&format!("git commit -m 'lockgate {command}'")));
    }
    denied(shop.shell("lockgate hook claude < event.json"), "only the host");
    denied(shop.shell("lockgate review"), "when one is due");
    denied(shop.tool("Skill", Tool::Skill { name: "lockgate:review".into() }), "when one is due");
    denied(shop.shell("lockgate gates off"), "only a person");
}

#[test]
fn only_the_agents_own_commands_need_no_dialog() {
    let mut shop = Shop::new();
    for command in command::unasked() {
        assert!(shop.shell(&format!("lockgate {command} 'a; b'")).permit, "{command}");
    }
    for line in [
        "lockgate report",
        "lockgate status; rm x",
        "lockgate blocked \"$(rm x)\"",
        "lockgate log > x",
        "./lockgate log",
    ] {
        assert!(!shop.shell(line).permit, "{line}");
    }
}

#[test]
fn an_abandoned_run_leaves_its_files_and_frees_its_name() {
    let mut shop = Shop::new().building();
    let files = shop.world.files.clone();
    shop.terminal(|engine| engine.abandon(None)).unwrap();
    assert_eq!((shop.state(), &shop.world.files), (State::Abandoned, &files));
    shop.released();
    shop.start(request("refunds", "feature")).unwrap();
    assert_eq!(shop.step(), "spec");
}

#[test]
fn a_command_among_several_runs_takes_the_one_that_fits_or_asks() {
    let mut shop = Shop::new().building();
    shop.start(request("vouchers", "feature")).unwrap();
    fails(shop.approve(), "vouchers is at step 1");
    fails(shop.advance(), "--run NAME");
    fails(shop.agent_runs(|engine| engine.advance(Some("coupons"), None)), "Open: refunds, vouchers");
}
