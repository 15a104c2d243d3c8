//! A pull request: its summary, its review and its base.

use super::CRITIC;
use crate::support::{Shop, assert_has};

#[test]
fn the_summary_describes_the_change_and_follows_it_to_a_new_branch() {
    let shop = Shop::new();
    shop.reviewed().released();
    shop.put("src/later.py", "a = 1\n");
    shop.sh("git switch -qc refunds && git add -A && git commit -qm refunds").ok();
    let summary = shop.sh("lockgate report --markdown").ok();
    let places = ["gets back at most", "- [x] Add the endpoint", "- `src/refund.py`", "### Evidence", "never held"]
        .map(|part| summary.find(part).unwrap_or_else(|| panic!("{part} is not in {summary}")));
    assert!(places.is_sorted() && !summary.contains("later.py"), "{summary}");

    shop.sh("git switch -q main && git merge -q refunds && git switch -qc other && echo b=1 > src/other.py").ok();
    assert_has(&shop.sh("lockgate report --markdown").exits(1), "This branch has no run");
}

#[test]
fn a_hand_off_that_has_to_be_repeated_is_a_hold() {
    let shop = Shop::new();
    shop.built().held("review");
    assert_has(&shop.sh("lockgate report --markdown").ok(), "held once, for review");
}

#[test]
fn review_and_verify_find_the_base_of_a_branch() {
    let shop = Shop::new();
    shop.sh("git branch -m release && git clone -q . ../clone && git branch -m odd").ok();
    assert_has(&shop.sh("lockgate verify").exits(1), "No default branch");

    shop.sh("git remote add origin ../clone && git fetch -q && git remote set-head origin release").ok();
    shop.put("src/refund.py", "BROKEN = 4711\n");
    shop.commit();
    assert_has(&shop.sh("lockgate verify").exits(10), "test_total");
    let chat = shop.trusted();
    chat.typed("review");
    let brief = chat.agent(CRITIC, "Review", "VERDICT: PASS");
    assert!(brief.contains("against origin/release") && brief.contains("+BROKEN = 4711"), "{brief}");
}
