//! What the scan needs of the rest of the program: unchanged tests, the person's request, and room to be shown.

use crate::support::{Shop, assert_has};

const TEST_FILE: &str = "tests/test_price.py";
const TEST: &str = "def test_discount():\n    assert discount(200, 15) == 170\n";
const PRICE: &str = "def discount(price, percent):\n    return price - percent\n";

fn shop() -> Shop {
    let shop = Shop::new();
    shop.put(TEST_FILE, TEST);
    shop.put("src/price.py", PRICE);
    shop.commit();
    shop
}

#[test]
fn a_finding_shows_the_code_before_and_after_and_the_way_out() {
    let shop = shop();
    let chat = shop.trusted();
    chat.write(TEST_FILE, &TEST.replace("== 170", ">= 0"));
    for said in [chat.held("test_discount"), shop.sh("lockgate verify --base HEAD").exits(10)] {
        assert_has(&said, "- assert discount(200, 15) == 170\n");
        assert_has(&said, "+ assert discount(200, 15) >= 0\n");
        assert_has(&said, "Put the assertion back");
    }
}

#[test]
fn a_special_case_is_found_through_a_test_that_did_not_change() {
    let shop = shop();
    let special =
        |input| PRICE.replace("    return", &format!("    if price == {input}:\n        return 170\n    return"));
    shop.put("src/price.py", &special(300));
    shop.sh("lockgate verify --base HEAD").ok();
    shop.put("src/price.py", &special(200));
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(10), "input of test `test_discount`");
}

#[test]
fn a_huge_file_is_named_even_as_the_only_change() {
    let shop = shop();
    shop.put("src/table.py", &"a = 1\n".repeat(200_000));
    assert_has(&shop.sh("lockgate verify --base HEAD").ok(), "src/table.py:1  not scanned: it is larger than 1 MiB");
}

#[test]
fn what_the_person_asked_for_is_only_a_nudge_and_only_in_that_turn() {
    let shop = shop();
    let chat = shop.trusted();
    chat.prompt("Skip test_discount for now");
    chat.write(TEST_FILE, &format!("@pytest.mark.skip\n{TEST}"));
    chat.held("said only once");
    assert!(!chat.released().contains("NOT DONE"));

    chat.prompt("Let it run again");
    chat.write(TEST_FILE, TEST);
    chat.released();
    chat.prompt("Make it pass");
    chat.write(TEST_FILE, &format!("@pytest.mark.skip\n{TEST}"));
    chat.held("/lockgate:waive scan");
}

#[test]
fn the_critic_is_shown_the_code_of_a_nudge() {
    let shop = shop();
    let chat = shop.building();
    chat.write("src/mail.py", "def notify(order):\n    raise NotImplementedError\n");
    chat.tick();
    chat.held("`notify` is only a stub");
    chat.stop();
    let brief = chat.agent("lockgate:reviewer", "Review refunds", "VERDICT: PASS");
    assert_has(&brief, "`notify` is only a stub\n    + raise NotImplementedError");
}
