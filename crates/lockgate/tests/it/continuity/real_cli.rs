//! Claude Code itself, with a scripted model.

use lockgate_testkit::{Host, Sandbox, end_to_end, hang, say, shell, write};

use crate::support::{BINARY, SPEC, SPEC_FILE, TASKS, TASKS_FILE, assert_has};

/// Leaves the run `refunds` approved, with two tasks and no owner.
fn approved(sandbox: &Sandbox) {
    sandbox.write("lockgate.toml", "[checks]\ntest = \"true\"\n");
    sandbox.commit("Add a check");
    sandbox.write(SPEC_FILE, SPEC);
    sandbox.write(TASKS_FILE, TASKS);
    sandbox.sh("lockgate setup && lockgate trust && lockgate start refunds && lockgate approve").success();
}

fn first_task() -> [lockgate_testkit::Reply; 2] {
    [write("refund.py", "x = 1\n"), write(TASKS_FILE, "- [x] Add the endpoint\n- [ ] Show the status\n")]
}

#[test]
fn work_is_resumed_from_the_handover_after_an_exit() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        approved(sandbox);
        let chat = || sandbox.conversation(Host::Claude).permission_mode("acceptEdits");
        let notes = shell("lockgate handover --next 'Reuse the order badge' 'Amounts are in cents'");
        let leave = [notes, shell("lockgate blocked 'Asked to stop'"), say("Stopping.")];
        let turn = chat().turn("Do the first task", first_task().into_iter().chain(leave));
        assert!(turn.denials.is_empty() && turn.person_saw("NOT DONE"), "{turn}");
        assert_has(&sandbox.lockgate(&["log"]).success(), "episode closed");

        let turn = chat().turn("Carry on", [write("status.py", "y = 1\n"), say("Done.")]);
        for part in ["Last handover (fresh", "Amounts are in cents", "Reuse the order badge", "Open tasks, 1 of 2"] {
            assert!(turn.model_saw(part), "{part}:\n{turn}");
        }
        let doctor = sandbox.lockgate(&["doctor"]).success();
        assert!(doctor.contains("OK hooks claude") && !doctor.contains("WARN"), "{doctor}");
    });
}

#[test]
fn work_is_resumed_from_the_ledger_after_the_host_was_killed() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        approved(sandbox);
        let chat = || sandbox.conversation(Host::Claude).permission_mode("acceptEdits");
        let mut first = chat();
        let running = first.start("Build it", first_task().into_iter().chain([hang()]));
        sandbox.model().wait_until_hung();
        running.kill();
        assert_has(&sandbox.lockgate(&["handover", "show"]).success(), "no handover");

        let turn = chat().turn("Carry on", [write("status.py", "y = 1\n"), say("Done.")]);
        for part in ["refunds (feature) is unfinished", "Show the status", "Open tasks, 1 of 2"] {
            assert!(turn.model_saw(part), "{part}:\n{turn}");
        }
        assert_has(&sandbox.lockgate(&["recover"]).success(), &format!("1 episode as interrupted: {}", first.id()));
    });
}
