use super::Mark::{Deferred, Done, Open, Optional};
use super::*;
use crate::parse::for_any_text;

fn texts(list: &str) -> Vec<String> {
    parse(list).tasks.into_iter().map(|task| task.text).collect()
}

#[test]
fn every_box_has_its_mark() {
    for (mark, lines) in [
        (
            Some(Open),
            &["- [ ] a", "* [] a", "+ [-] a", "1. [?] a", "12) [/] a", "\t\t- [!] a", "- [~] a", "-[ ] a"][..],
        ),
        (Some(Open), &["> - [ ] a", "- - [ ] a", "- **[ ] a**", "-\u{a0}[\u{a0}] a", "        - [  ] a", "- [ ]a"]),
        (Some(Done), &["- [x] a", "- [X] a", "- [✓] a", "- [✔\u{fe0f}] a", "- [ x] a", "- [x]* a", "- **[x]** a"]),
        (Some(Optional), &["- [ ]* a", "- [ ]\\* a", "- [-]* a"]),
        (Some(Open), &["- [WIP] a", "- [o] a", "- \\[ \\] a", "- [in progress] a", "[ ] a", "### [ ] a", "• [ ] a"]),
        (Some(Open), &["- [x] b\n- [later] a", "<details>\n- [ ] a", "b\n7. [ ] a", "- <!-- id --> [ ] a"]),
        (Some(Open), &["\u{1b}[31m- [ ] a\u{1b}[0m"]),
        (None, &["- [P] a", "- [x](a.md)", "- [x][docs]", "- [1] a", "[o] a", "- see [ ] a", "- `[ ]` a", "- [ab] a"]),
    ] {
        for line in lines {
            let found = parse(line).tasks.pop().map(|task| (task.mark, task.text));
            assert_eq!(found, mark.map(|mark| (mark, "a".to_owned())), "{line}");
        }
    }
    assert_eq!(parse("- [ ]**a**\n- [ ] *a*").count(Open), 2);
    assert_eq!(parse("- [x][US1] a").count(Done), 1);
}

#[test]
fn a_deferral_needs_a_reason() {
    let deferred = [Task { reason: Some("no API".into()), ..Task::new(1, "Pay out", Deferred) }];
    for rest in [" — no API", "—no API", " - no API", " -- no API", " – no API", "\n  - **Reason:** no API"] {
        assert_eq!(parse(&format!("- [~] Pay out{rest}")).tasks, deferred, "{rest}");
    }
    for rest in [": no API", " (no API)", " [no API].", " — no API\n  - _Requirements: 1.1_"] {
        let list = parse(&format!("- [~] Pay out{rest}"));
        assert_eq!(list.count(Open), 1, "{rest}");
        assert_eq!(list.with_approved(&["Pay out".into()]).tasks, deferred, "{rest}");
    }
    assert_eq!(texts("- [~] API: pay (v2 - b) — later\n- [~] 1.2 Pay — later"), ["API: pay (v2 - b)", "1.2 Pay"]);
    for bare in ["Pay —", "Pay — ...", "Call pay()", "Run `a - b`", "T012 — Pay", "2. Checkpoint - test", "Task: Pay"]
        .into_iter()
        .chain(["Pay\n  - [x] child", "Pay\n  - Add a badge", "Pay\n  - Reason:", "Pay ()", "Pay\n- Reason: a"])
    {
        let list = parse(&format!("- [~] {bare}"));
        let approved = [list.tasks[0].text.clone()];
        assert_eq!(list.with_approved(&approved).tasks[0].mark, Open, "{bare}");
    }
}

#[test]
fn code_and_comments_hold_no_tasks() {
    for list in [
        "```\n- [ ] x\n```\n- [ ] a",
        "~~~md\n```\n- [ ] x\n~~~\n- [ ] a",
        "````\n```\n- [ ] x\n```\n````\n- [ ] a",
        "- [ ] a\n  ```\n  - [ ] x\n  ```",
        "- ```\n  - [ ] x\n  ```\n- [ ] a",
        "```md\n```sh\nls\n```\n- [ ] x\n```js\n```\n```\n- [ ] a\n```sh\nls\n```",
        "- [ ] a\n  ```md\n  ```md\n  ```sh\n  ```\n  - [ ] x\n  ```\n  ```",
        "<!--\n- [ ] x\n\n```\n-->\n- [ ] a <!-- note -->",
        "<!-- - [ ] x -->\n```a``` b\n- [ ] a",
        "```\n<!--\n```\n- [ ] a\n-->",
        "`<!--` begins one\n- [ ] a\n\n`-->` ends it",
        "- strip <!-- signs\n- [ ] a\n- and --> signs",
    ] {
        assert_eq!((texts(list), parse(list).problems), (vec!["a".to_owned()], vec![]), "{list}");
    }
}

#[test]
fn what_is_never_closed_hides_nothing_and_is_named() {
    let list = parse("- [x] a\n```sh\n- [ ] b\n<!-- old\n- [ ] c\n");
    assert_eq!(list.count(Open), 2);
    for unpaired in ["```sh\n- [ ] a\n```sh\nls\n```", "- b\n  ```\nls\n  ```\n- [ ] a\n  ```\n  ls\n  ```"] {
        assert!(texts(unpaired) == ["a"] && !parse(unpaired).problems.is_empty(), "{unpaired}");
    }
    insta::assert_snapshot!(list.problems.iter().map(|problem| format!("{problem}\n")).collect::<String>(), @r"
    line 2: this code fence is never closed; end it with ```
    line 4: this comment is never closed; end it with -->
    ");
}

#[test]
fn domains_come_from_the_header() {
    for header in
        ["domains: payments, web-ui", "**Domains:** Payments web-ui", "---\ndomains: [payments, 'web-ui']\n---"]
    {
        assert_eq!(parse(&format!("{header}\n- [ ] a")).domains, ["payments", "web-ui"]);
    }
    for list in ["domains: none", "domains: {{which ones}}", "- [ ] a\n  domains: b"] {
        assert!(parse(list).domains.is_empty(), "{list}");
    }
}

#[test]
fn only_the_status_value_is_replaced() {
    for (before, after) in [
        ("\u{feff}status: draft\r\n- [ ] a\r\n", Some("\u{feff}status: done\r\n- [ ] a\r\n")),
        ("# T\r**Status:** Draft  \r", Some("# T\r**Status:** done  \r")),
        ("**Status: draft** <!-- x -->", Some("**Status: done** <!-- x -->")),
        ("status: \"draft\" # or active", Some("status: \"done\" # or active")),
        ("status:\n", Some("status: done\n")),
        ("status: done\n", None),
        ("```\nstatus: draft\n```\n", None),
        ("- [ ] Return it\n  status: 404\n", None),
    ] {
        assert_eq!(with_status(before.as_bytes(), "done"), after.map(|text| text.as_bytes().to_vec()), "{before}");
    }
    assert_eq!(with_status(b"status: draft\n\xff", "done").unwrap(), b"status: done\n\xff");
}

#[test]
fn edits_are_told_from_removals() {
    let status = "Customer sees refund status";
    for (approved, now, gone) in [
        (&[status][..], "- [x] Show the refund status to the customer", &[][..]),
        (&[status], "- [x] Customer sees refund status (on the order page, see src/order.rs and its tests)", &[]),
        (&[status], "- [~] Customer sees refund status — no account page yet", &[]),
        (&[status], "- [x] Refund status page", &[]),
        (
            &["1.1 Add the refund endpoint", "1.2 Docs"],
            "- [ ] 2.1 Docs\n- [x] 2.2 Implement POST /refunds endpoint",
            &[],
        ),
        (&["API: add refunds"], "- [~] API: add refunds — later", &[]),
        (&["添加退款接口"], "- [x] 添加退款的接口", &[]),
        (&["Docs"], "- [ ]* Docs\n- [x] Docs", &[]),
        (&[status], "", &[0]),
        (&[status], "<!-- - [ ] Customer sees refund status -->", &[0]),
        (&[status], "- [ ]* Customer sees refund status\n- [x] Admin sees refund status", &[0]),
        (&[status], "- [x] Customer sees order history", &[0]),
        (&["T001 [P] [US1] Add the refund endpoint"], "- [x] T001 [P] [US1] Add the login endpoint", &[0]),
        (&[status, "Admin sees refund status"], "- [x] Admin sees the refund status now", &[0]),
        (&["Write tests", "Write tests"], "- [x] Write tests", &[1]),
        (&["API — add refunds"], "- [~] API — add refunds", &[0]),
    ] {
        let approved: Vec<String> = approved.iter().map(|text| text.to_string()).collect();
        let expected: Vec<String> = gone.iter().map(|at: &usize| approved[*at].clone()).collect();
        assert_eq!(vanished(&approved, &parse(now)), expected, "{now}");
    }
}

#[test]
fn one_removal_is_found_among_many_like_tasks_that_all_changed() {
    let approved: Vec<String> = (0..500).map(|n| format!("Migrate table t{n}")).collect();
    let now: String = (0..500).rev().filter(|n| *n != 77).map(|n| format!("- [x] Migrate table t{n} (ok)\n")).collect();
    assert_eq!(vanished(&approved, &parse(&now)), ["Migrate table t77"]);
}

#[test]
fn any_list_holds_its_own_tasks() {
    const PIECES: &[&str] = &[
        "\n- [ ] ", "\n- [~] ", "\n  - ", "[x]", "*", "```", "`", "<!--", "-->", "—", ": ", "(", ")", "[", "]", "pay",
        "T1", "status:", "domains:", "|", " # ",
    ];
    for_any_text(PIECES, |text| {
        let list = parse(text);
        let held = list.tasks.iter().filter(|task| task.mark != Optional);
        assert_eq!(vanished(&held.map(|task| task.text.clone()).collect::<Vec<_>>(), &list), [""; 0]);
        if let Some(changed) = with_status(text.as_bytes(), "done") {
            assert!(changed != text.as_bytes() && std::str::from_utf8(&changed).is_ok());
        }
    });
}
