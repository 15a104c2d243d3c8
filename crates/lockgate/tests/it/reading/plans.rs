//! Other tools' plans, gated where they lie.

use crate::support::{Chat, SPEC, Shop, assert_has};

/// An approved run on the list that is the first of `files`, with some code written.
fn building<'a>(shop: &'a Shop, files: &[(&str, &str)]) -> Chat<'a> {
    files.iter().for_each(|(path, text)| shop.put(path, text));
    shop.commit();
    let chat = shop.trusted();
    chat.shell(&format!("lockgate start refunds --tasks {}", files[0].0)).ok();
    chat.released();
    chat.typed("approve");
    chat.write("src/refund.py", "x = 5\n");
    chat
}

fn brief(chat: &Chat) -> String {
    chat.held("review");
    chat.spawn("lockgate:reviewer", "Review refunds").1.to_string()
}

#[test]
fn a_task_that_kiro_queued_is_open_until_it_gets_a_reason() {
    let (shop, list) = (Shop::new(), ".kiro/specs/refunds/tasks.md");
    let queued = "- [x] 1. Pay\n- [x] 2. Mail\n- [~] 3. Checkpoint — run the tests";
    let chat = building(&shop, &[(list, queued), (".kiro/specs/refunds/requirements.md", SPEC)]);
    chat.held("3. Checkpoint");
    chat.write(list, &format!("{queued} — no database here"));
    chat.held("review");
    assert_eq!(shop.json("status refunds")["runs"][0]["tasks"]["deferred"], 1);
}

#[test]
fn an_openspec_change_counts_its_subfolders_and_may_be_archived() {
    let (shop, list, web) = (Shop::new(), "openspec/changes/pay/tasks.md", "openspec/changes/pay/web/tasks.md");
    let chat =
        building(&shop, &[(list, "- [x] Pay"), (web, "- [ ] Show it"), ("openspec/changes/pay/proposal.md", SPEC)]);
    chat.held("web/tasks.md, line 1  Show it");
    assert_has(&shop.sh(&format!("lockgate tasks {list}")).ok(), "1 open, 1 done");
    chat.write(web, "- [x] Show it");
    chat.shell("cd openspec/changes && mkdir archive && mv pay archive/2027-01-02-pay").ok();
    let brief = brief(&chat);
    assert!(brief.contains("at most what they paid") && brief.contains("Show it"), "{brief}");
}

#[test]
fn a_gsd_plan_is_closed_by_its_summary_and_has_no_other_plan_for_a_spec() {
    let (shop, plan) = (Shop::new(), ".planning/phases/01-pay/01-02-PLAN.md");
    let text = "<tasks>\n<task type=\"auto\">\n<name>Add the endpoint</name>\n</task>\n</tasks>\n- [x] It builds\n";
    let chat = building(&shop, &[(plan, text), (".planning/phases/01-pay/01-01-PLAN.md", "Coupons lapse.")]);
    assert_has(&chat.held("Add the endpoint"), "then write .planning/phases/01-pay/01-02-SUMMARY.md");
    let verify = "lockgate verify --base HEAD --tasks '.planning/**/01-02-PLAN.md'";
    chat.write(".planning/phases/01-pay/notes.md", "Begun.");
    assert_has(&shop.sh(verify).exits(10), "open task: Add the endpoint");
    chat.write(".planning/phases/01-pay/01-02-SUMMARY.md", "Done.");
    shop.sh(verify).ok();
    assert!(!brief(&chat).contains("Coupons"));
}

#[test]
fn task_masters_file_is_gated_and_never_edited() {
    let (shop, list) = (Shop::new(), ".taskmaster/tasks/tasks.json");
    let json = "{\"master\": {\"tasks\": [{\"id\": 1, \"title\": \"Pay {{it}}\",\n\"status\": \"pending\"}]}}";
    let chat = building(&shop, &[(list, json)]);
    assert_eq!(shop.read(list), json);
    chat.held("1 Pay");
    chat.write(list, &json.replace("]}}", ""));
    chat.held("not Task Master's JSON");
    chat.write(list, &json.replace("pending", "done"));
    chat.held("review");
}

#[test]
fn a_file_with_no_task_is_an_error_that_names_the_cause() {
    let shop = Shop::new();
    shop.put("plan.md", "# Plan\n\n1. Pay\n");
    assert_has(
        &shop.sh("lockgate tasks plan.md").exits(1),
        "plan.md has no task: line 3: its list items have no boxes",
    );
}

#[test]
fn a_run_may_be_named_in_any_script() {
    let shop = Shop::new();
    for name in ["退款", "रिफ़ंड", "คืนเงินได้"] {
        shop.sh(&format!("lockgate start {name}")).ok();
        assert_eq!(shop.json(&format!("status {name}"))["runs"][0]["name"], name);
    }
    assert_ne!(shop.sh("lockgate start 'a\u{202e}b'").code, 0);
}
