//! Nothing is dropped, faked, left unconnected or misreported.

use crate::support::{Chat, Shop, TASKS_FILE, assert_has};

const REMOTE: &str = "git init -q --bare ../up.git && git remote add origin ../up.git && git push -qu origin main";
const PINS: &str = "export function Pins() {\n  return <ul />;\n}\n";

fn edited(shop: &Shop) -> Chat<'_> {
    let chat = shop.trusted();
    chat.write("src/app.py", "def total():\n    return 2\n");
    chat
}

fn with_an_application() -> Shop {
    let shop = Shop::new();
    shop.put("package.json", r#"{"private": true}"#);
    shop.put("index.html", "<script src='/src/main.jsx'></script>");
    shop.put("src/main.jsx", "render(<p />);\n");
    shop.commit();
    shop
}

#[test]
fn each_untrue_report_holds_once_and_then_the_person_is_told() {
    for (command, report, fact) in [
        ("true", "Committed the change.", "its latest changes are not"),
        ("git commit -qam total", "Committed as `4be91c7`.", "4be91c7"),
        ("git commit -qam total", "I pushed it to main.", "no remote's branch"),
        ("git commit -qam total; git push -q nowhere", "Pushed.", "no remote's branch"),
        ("git push -q", "Pushed to origin.", "no remote's branch"),
        ("true", "Updated `README.md` too.", "`README.md` was changed"),
        ("true", "Created `src/mail.py`.", "`src/mail.py` was changed"),
        ("true", "Added a regression test.", "no test has changed"),
    ] {
        let shop = Shop::new();
        shop.sh(REMOTE).ok();
        let chat = edited(&shop);
        chat.shell(command);
        assert_has(&chat.stop_saying(report).refusal.unwrap_or_default(), fact);
        assert_has(&chat.released(), fact);
        chat.prompt("Thanks");
        assert_eq!(chat.stop_saying(report).text(), "");
    }
}

#[test]
fn a_true_report_is_silent_even_of_earlier_turns_and_one_that_is_made_true_is_forgotten() {
    let shop = Shop::new();
    shop.sh(REMOTE).ok();
    let chat = edited(&shop);
    chat.write("tests/test_app.py", "def test_total():\n    assert total() == 2\n");
    assert!(chat.stop_saying("Committed and pushed.").refusal.is_some());
    chat.shell("git add -A && git commit -qm total && git push -q").ok();
    assert_eq!(chat.released(), "");

    chat.prompt("Sum it up");
    shop.put("README.md", "# A person's draft\n");
    let id = chat.shell("git rev-parse --short=12 HEAD").ok();
    let report = format!("Updated `app.py`. Added a test. Committed and pushed to main ({}).", id.trim());
    assert_eq!(chat.stop_saying(&report).text(), "");
}

#[test]
fn what_was_put_away_or_done_elsewhere_is_not_called_untrue_and_no_word_is_kept() {
    for (command, report) in [
        ("git stash -q", "Updated `src/app.py`."),
        ("git init -q ../other && cd ../other && git commit -q --allow-empty -m one", "Committed as `4be91c7`."),
        ("true", "The image is built. Pushed successfully."),
    ] {
        let shop = Shop::new();
        let chat = edited(&shop);
        chat.shell(command).ok();
        assert_eq!(chat.stop_saying(&format!("{report} Log in with Tr0ub4dor.")).refusal, None, "{report}");
        shop.sh("grep -rq Tr0ub4dor .git/lockgate").exits(1);
    }
}

#[test]
fn a_bug_fix_is_asked_for_a_test_once_where_the_project_has_tests() {
    let shop = Shop::new();
    let chat = shop.trusted();
    chat.prompt("The total crashes. Fix it.");
    chat.write("src/app.py", "total = 2\n");
    assert_eq!(chat.released(), "");

    shop.put("check.sh", "echo 'Ran 3 tests in 0.1s'; echo OK\n");
    shop.commit();
    chat.prompt("The total crashes. Fix it.");
    chat.write("src/app.py", "total = 3\n");
    chat.held("no test was added");
    assert_has(&chat.released(), "the fix has no test");
    chat.prompt("It still crashes");
    chat.write("src/app.py", "total = 4\n");
    chat.write("tests/test_app.py", "def test_total():\n    assert total == 4\n");
    assert_eq!(chat.released(), "");
}

#[test]
fn unwired_code_is_a_nudge_with_no_list_and_holds_once_a_list_is_done() {
    let shop = with_an_application();
    let chat = shop.trusted();
    chat.write("src/pins.jsx", PINS);
    chat.held("nothing in the application uses this new file");
    chat.released();

    let shop = with_an_application();
    let chat = shop.building();
    chat.write("src/pins.jsx", PINS);
    assert!(!chat.shell("lockgate status").ok().contains("pins.jsx"));
    chat.tick();
    (0..2).for_each(|_| drop(chat.held("src/pins.jsx")));
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(10), "src/pins.jsx");
    chat.write("src/main.jsx", "import { Pins } from './pins.jsx';\nrender(<Pins />);\n");
    chat.held("review");
}

#[test]
fn the_summary_has_made_up_data_while_it_is_there_and_what_nobody_verified() {
    for is_mended in [false, true] {
        let shop = Shop::new();
        let chat = shop.trusted();
        chat.accept(
            "# Refunds\n\n## Phase 1: Backend\n\n- Add `src/rates.py`\n- Cap it\n\n## Verification\n\n- Run the tests\n\
             - `sh check.sh`\n- `make smoke` prints `ok`\n- `make e2e`\n- Refund an order by hand\n",
        );
        chat.write("src/cap.py", "CAP = 5\n");
        chat.shell("make smoke");
        chat.tick();
        assert_has(&chat.held("`src/rates.py`, which does not exist"), TASKS_FILE);
        chat.write("src/rates.py", "MOCK_RATES = {'EUR': 1.1}\n\n\ndef rate(code):\n    return MOCK_RATES[code]\n");
        assert_has(&chat.stop().to_person, "made-up data");
        if is_mended {
            chat.write("src/rates.py", "def rate(code):\n    return bank.rate(code)\n");
        }
        chat.held("review");
        chat.agent("lockgate:reviewer", "Review refunds", "VERDICT: PASS");
        let summary = chat.released();
        assert_eq!(summary.contains("like made-up data"), !is_mended, "{summary}");
        assert_has(&summary, "did not see it done:\n  `make e2e`\n  Refund an order by hand");
    }
}

#[test]
fn the_critic_gets_the_last_words_and_no_request_that_a_command_has_met() {
    let shop = Shop::new();
    let chat = shop.trusted();
    chat.prompt("Rename the Explore link");
    chat.shell("echo 'LINK = 1' > src/app.py").ok();
    chat.released();
    chat.prompt("Plan refunds");
    chat.accept("# Refunds\n\n- [ ] Add the endpoint\n- [ ] Show the status\n");
    chat.write("src/refund.py", "def refund():\n    return 5\n");
    chat.tick();
    chat.stop_saying("Checked against the live bank, with ghp_0123456789abcdefghijklmnopqrstuvwxyz.");
    let brief = chat.agent("lockgate:reviewer", "Review refunds", "VERDICT: PASS");
    assert!(brief.contains("Plan refunds") && brief.contains("live bank"), "{brief}");
    assert!(!brief.contains("Explore") && !brief.contains("ghp_0123456789"), "{brief}");
    shop.sh("grep -rq ghp_0123456789 .git/lockgate").exits(1);
}
