//! Reports, the status line, exports and the terminal.

mod browser;
mod export;
mod pages;
mod statusline;
mod terminal;

use crate::support::{Chat, SPEC, SPEC_FILE, Shop, TASKS_FILE};

/// Built when the test runs, so that no scanner takes this file for a leak.
fn token() -> String {
    format!("ghp_{}", "aB3dE6gH9".repeat(4))
}

/// The run `refunds`, done after holds for its tasks, its check, the scan and the review. Each text that a person, an
/// agent or a check gave is `say` of the name of its place.
fn eventful(shop: &Shop, say: impl Fn(&str) -> String) -> Chat<'_> {
    shop.put("output.txt", &format!("error: {}\n", say("output")));
    shop.put("check.sh", "if grep -rq BROKEN src; then cat output.txt; exit 1; fi\n");
    shop.put("tests/test_app.py", "def test_total():\n    assert total() == 1\n");
    shop.commit();
    let chat = shop.trusted();
    chat.shell("lockgate start refunds").ok();
    chat.write(SPEC_FILE, SPEC);
    chat.write(TASKS_FILE, &format!("- [ ] Add {}\n- [ ] Show the status\n- [ ] Send a receipt\n", say("task")));
    chat.released();
    chat.typed("approve");
    chat.write("src/refund.py", "BROKEN\n");
    chat.held("Open tasks");
    let tasks =
        format!("- [x] Add {}\n- [x] Show the status\n- [~] Send a receipt — {}\n", say("task"), say("deferral"));
    chat.write(TASKS_FILE, &tasks);
    chat.held("check `test`");
    chat.held("check `test`");
    chat.write("src/refund.py", "def refund():\n    return 5\n");
    chat.write("tests/test_app.py", "@pytest.mark.skip\ndef test_total():\n    assert total() == 1\n");
    chat.held("test_total");
    chat.typed(&format!("waive scan {}", say("waiver")));
    chat.stop();
    chat.agent("lockgate:reviewer", "Review refunds", &format!("{}\n\nVERDICT: PASS", say("verdict")));
    chat.released();
    assert_eq!(shop.state("refunds"), "done review");
    chat
}
