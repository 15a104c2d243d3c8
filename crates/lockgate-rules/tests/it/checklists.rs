use lockgate_rules::{Change, Library, NewRule, Pattern};

use crate::{World, new};

const REFUND: &str = "Refund never exceeds paid";
const ID: &str = "edae5520";

#[test]
fn starters_are_copied_once_and_never_over_a_file() {
    let world = World::new();
    world.put("data/style.md", "mine");
    world.library.seed().unwrap();
    assert!(world.read("data/domains/payments.md").contains("idempotency"));
    std::fs::remove_file(world.path("data/domains/auth.md")).unwrap();
    world.library.seed().unwrap();
    assert_eq!((world.read("data/style.md").as_str(), world.path("data/domains/auth.md").exists()), ("mine", false));
}

#[test]
fn context_goes_by_scope_and_domain() {
    let world = World::new();
    let home = world.home.path().file_name().unwrap().to_str().unwrap();
    world.put(
        "data/core.md",
        format!("- [scope: Shop] A\n- [scope: x, work] B\n- [scope: bank] C\n- [scope: {home}] D"),
    );
    world.put("data/style.md", "");
    world.put("data/domains/payments.md", "- Plain\n## Learned\n- Paid");
    world.put("data/domains/search.md", "## Learned\n- Found");
    world.put("work/shop/.lifecycle/rules/team.md", "- Ours \u{1b}[2J\n- A");
    insta::assert_snapshot!(world.library.builder_context(&["Payments".into()]).unwrap(), @r"
    Meet each rule that bears on the work. `lockgate rules show ID` gives one in full.
    ## team
    48537f61 Ours
    86f7e437 A
    ## core
    e9d71f5e B
    ## payments
    68c46e84 Plain
    9e1f1120 Paid
    More with `lockgate rules context DOMAIN…`: auth, notifications, search, service
    ");
    insta::assert_snapshot!(world.library.critic_context(&[]).unwrap(), @r"
    Check the work against each rule below that bears on it. List those under `## Rules applied`, as `- <id> caught — <gap>` or `- <id> satisfied`.
    ## team
    48537f61 Ours
    86f7e437 A
    ## core
    e9d71f5e B
    ## payments
    9e1f1120 Paid
    ## search
    2739bb26 Found
    ");
}

#[test]
fn the_builder_gets_every_rule_within_budget_and_the_critic_gets_them_whole() {
    for (count, fits) in [(60, true), (100, true), (400, false)] {
        let world = World::new();
        let rules: String = (0..count).map(|n| format!("- Report {n} {} end\n", "shows é ".repeat(28))).collect();
        world.library.seed().unwrap();
        world.put("data/core.md", world.read("data/core.md") + &rules);
        let context = world.library.builder_context(&["payments".into()]).unwrap();
        assert_eq!((context.matches("Report ").count(), context.len() <= 7000), (count, fits));
        assert!(context.len() > 6500);
        assert_eq!(world.library.critic_context(&[]).unwrap().matches("é end").count(), count);
    }
}

#[test]
fn files_from_windows_read_like_clean_ones() {
    let world = World::new();
    let text = format!("\u{feff}## Learned\r\n\r\n- [ ] {REFUND}\r\n");
    world.put("data/core.md", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    world.change(Change::Add(new("Second")));
    assert_eq!(world.texts(), [REFUND, "Second"]);
}

#[test]
fn parallel_writers_lose_no_rule() {
    let world = World::new();
    std::thread::scope(|scope| {
        for writer in 0..16 {
            let world = &world;
            scope.spawn(move || (0..4).for_each(|n| world.change(Change::Add(new(&format!("Rule {writer} {n}"))))));
        }
    });
    assert_eq!((world.texts().len(), world.read("data/changelog.md").lines().count()), (64, 64));
    assert_eq!(world.path("data/backups").read_dir().unwrap().count(), 50);
}

#[test]
fn a_bad_rule_is_refused_with_its_reason_and_nothing_is_written() {
    let world = World::new();
    let pattern = |regex: &str| NewRule { pattern: Some(Pattern { regex: regex.into(), paths: vec![] }), ..new("a") };
    let refusals = [
        new(" "),
        new(&"a".repeat(251)),
        new("a _(forbid `b`)_"),
        new("a _(learned"),
        new("[scope: x] a"),
        new(&format!("Use ghp_{}", "x7Qm2Lp9Zr4T".repeat(3))),
        NewRule { checklist: "../x".into(), ..new("a") },
        NewRule { scope: Some("a/b".into()), ..new("a") },
        pattern("("),
        pattern("a*"),
        pattern("`"),
    ]
    .map(|bad| world.library.apply(&[Change::Add(new("Good")), Change::Add(bad)], "agent").unwrap_err().to_string());
    insta::assert_snapshot!(refusals.join("\n"), @r"
    a rule needs a text
    a rule has 250 characters at most, and this one has 251; state the lesson alone
    a rule's text may not hold a scope or a stamp
    a rule's text may not hold a scope or a stamp
    a rule's text may not hold a scope or a stamp
    a rule may not hold a secret
    a domain is one word of letters, digits and hyphens
    a scope is the name of a folder, such as `shop`, not a path
    the pattern is no regular expression
    the pattern matches every line
    a pattern or path is one line of 1 to 300 bytes; write a backtick as \x60
    ");
    assert!(world.texts().is_empty());
}

#[test]
fn a_repeated_lesson_is_one_rule_whose_scope_widens() {
    let world = World::new();
    world.change(Change::Add(NewRule { scope: Some("bank".into()), ..new(REFUND) }));
    world.change(Change::Add(NewRule { scope: Some("shop".into()), ..new(REFUND) }));
    world.put("data/config.json", r#"{"kb_budget_kb": 0.5}"#);
    let outcome = world.library.apply(&[Change::Add(new(REFUND)), Change::Add(new("Other"))], "agent").unwrap();
    insta::assert_snapshot!(world.shown(outcome.warnings.join("\n")), @r"
    ~/data/core.md is over its budget of 512 bytes. `/lockgate:rules audit` helps to thin it.
    Rule edae5520 says that already.
    ");
    assert_eq!((world.texts().len(), world.learned()[0].rule.scope.as_deref()), (2, Some("bank, shop")));
}

#[test]
fn usage_counts_a_review_once_and_follows_a_rule_through_changes() {
    let world = World::new();
    world.change(Change::Add(NewRule { cause: Some("paid f(x)_ twice".into()), ..new(REFUND) }));
    let review = format!("## Rules applied\n- {ID} satisfied\n- {ID} caught — overpaid\n- 00000000 caught");
    let record = |key| world.library.record_review(&review, key, "refunds").unwrap();
    assert_eq!([record("a"), record("a")], [1, 0]);
    world.change(Change::Reword { id: ID.into(), text: "Refunds stay within the payment".into() });
    assert_eq!(record("b"), 1);
    world.change(Change::Add(new("Cap refunds")));
    world.change(Change::Merge { id: ID.into(), into: world.learned()[1].rule.id.clone() });
    world.change(Change::Scope { id: ID.into(), scope: Some("bank".into()) });
    insta::assert_snapshot!(world.shown(world.library.show(ID).unwrap() + &world.read("data/changelog.md")), @r"
    91a4a286 Cap refunds
      scope: bank (not this project)
      learned 2027-01-01 @ shop
      reviewed 2027-01-01
      was 25cbdee1, edae5520
      in reviews: caught 2, satisfied 0
      ~/data/core.md:15
    - 2027-01-01T12:00:00Z person: added edae5520 to core: Refund never exceeds paid
    - 2027-01-01T12:00:00Z person: reworded edae5520 as 25cbdee1: Refunds stay within the payment
    - 2027-01-01T12:00:00Z person: added 91a4a286 to core: Cap refunds
    - 2027-01-01T12:00:00Z person: merged 25cbdee1 into 91a4a286: Cap refunds
    - 2027-01-01T12:00:00Z person: set the scope to bank for 91a4a286: Cap refunds
    ");
}

#[test]
fn undo_goes_back_step_by_step_and_spares_later_edits() {
    let world = World::new();
    world.change(Change::Add(new(REFUND)));
    world.change(Change::Add(NewRule { checklist: "search".into(), ..new("Found") }));
    world.change(Change::Reword { id: ID.into(), text: "Reworded".into() });
    world.put("data/core.md", world.read("data/core.md") + "- By hand\n");
    world.library.undo().unwrap();
    assert_eq!(world.texts(), [REFUND, "By hand", "Found"]);
    world.library.undo().unwrap();
    assert!(!world.path("data/domains/search.md").exists());
    world.library.undo().unwrap();
    assert_eq!(world.texts(), ["By hand"]);
    assert!(world.library.undo().is_err());
}

#[test]
fn a_pattern_holds_only_as_a_person_confirmed_it() {
    let world = World::new();
    let file = "work/shop/.lifecycle/rules/core.md";
    let pattern = Some(Pattern { regex: r"\bfloat\b".into(), paths: vec!["billing/".into()] });
    world.change(Change::Add(NewRule { pattern, team: true, ..new(REFUND) }));
    let enforced = || world.library.pattern_rules_despite([]).unwrap().len();
    assert_eq!(enforced(), 0);
    insta::assert_snapshot!(world.library.take_notice().unwrap().unwrap(), @r"
    lockgate: a new or changed pattern holds nothing until you type `/lockgate:rules confirm ID`:
      edae5520 forbids `\bfloat\b` in `billing/`
    ");
    assert_eq!(world.library.take_notice().unwrap(), None);
    world.library.confirm(ID).unwrap();
    let confirmed = world.read(file);
    for (from, to, expected) in [("Refund", "Credit", 1), ("float", "int", 0), ("billing/", "src/", 0)] {
        world.put(file, confirmed.replace(from, to));
        assert_eq!(enforced(), expected, "{to}");
    }
    assert!(world.library.take_notice().unwrap().is_some());

    world.put("work/clone/.lifecycle/rules/core.md", confirmed);
    let (mut clone, root) = (world.library.clone(), world.path("work/clone"));
    clone.project = Some(lockgate_rules::Project { worktree: root.clone(), root });
    assert_eq!(
        (clone.pattern_rules_despite([]).unwrap().len(), clone.status().unwrap().unconfirmed),
        (0, vec![ID.into()])
    );
}

#[cfg(unix)]
#[test]
fn links_are_followed_in_the_persons_folder_but_not_in_a_repository() {
    let world = World::new();
    world.put("dotfiles/core.md", "## Learned\n- Private\n");
    world.put("data/style.md", "");
    world.put("work/shop/.lifecycle/rules/readme.md", "- No rule");
    for link in ["data/core.md", "work/shop/.lifecycle/rules/core.md"] {
        std::os::unix::fs::symlink(world.path("dotfiles/core.md"), world.path(link)).unwrap();
    }
    assert!(world.library.apply(&[Change::Add(NewRule { team: true, ..new("Ours") })], "agent").is_err());
    world.change(Change::Add(new("Mine")));
    assert_eq!(world.texts(), ["Private", "Mine"]);
    assert!(world.read("dotfiles/core.md").contains("Mine"));
}

#[test]
fn audit_raises_each_flag() {
    let world = World::new();
    world.put("data/config.json", r#"{"kb_budget_kb": 0.75, "rule_max_chars": 40}"#);
    world.put(
        "data/core.md",
        format!(
            "## Learned\n- {REFUND} _(learned 2026-01-02 @ acme-bank)_\n- Old but used _(learned 2026-01-02)_\n\
             - Old but seen lately by a person _(learned 2026-01-02)_ _(reviewed 2026-12-01)_\n- A refund never exceeds paid\n\
             - Acme Bank wants CSV _(learned 2026-12-01)_\n- [scope: shop] Shop wants PDF _(learned 2026-12-01)_\n\
             - Deploy through ci.example.com, never from app.py _(forbid `scp`)_ _(learned 2026-12-01)_\n\n{}",
            "x".repeat(400)
        ),
    );
    let used = format!("## Rules applied\n- {} satisfied", world.learned()[1].rule.id);
    world.library.record_review(&used, "a", "refunds").unwrap();
    world.put("data/domains/auth.md", "");
    insta::assert_snapshot!(world.shown(world.library.audit().unwrap()), @r"
    edae5520 Refund never exceeds paid
      stale (364 days), possible-duplicate (of 52204b97); caught 0, satisfied 0
    52204b97 A refund never exceeds paid
      no-origin, possible-duplicate (of edae5520); caught 0, satisfied 0
    8d81a389 Acme Bank wants CSV
      looks-project-specific (acme bank); caught 0, satisfied 0
    383b1a70 Deploy through ci.example.com, never from app.py (forbids `scp`)
      looks-project-specific (ci.example.com), too-long (48 characters), unconfirmed-pattern; caught 0, satisfied 0
    ~/data/core.md
      over-budget (814 of 768 bytes)
    4 of 7 rules flagged.
    ");
}

#[test]
fn catches_are_those_of_this_project_the_most_first() {
    let world = World::new();
    ["Cap refunds", "Refund never exceeds paid"].into_iter().for_each(|text| world.change(Change::Add(new(text))));
    let review = |library: &Library, key, lines| library.record_review(&format!("## Rules applied\n{lines}"), key, "r");
    review(&world.library, "a", "- edae5520 caught\n- 91a4a286 caught").unwrap();
    review(&world.library, "b", "- edae5520 caught\n- 91a4a286 satisfied").unwrap();
    review(&Library { project: None, ..world.library.clone() }, "c", "- 91a4a286 caught").unwrap();
    let caught: Vec<_> = world.library.catches().unwrap().into_iter().map(|(rule, times)| (rule.id, times)).collect();
    assert_eq!(caught, [(ID.into(), 2), ("91a4a286".into(), 1)]);
}

#[test]
fn a_change_that_removes_a_teams_pattern_is_still_under_it_until_a_person_drops_the_rule() {
    let (world, file) = (World::new(), "work/shop/.lifecycle/rules/core.md");
    let before = "- Refund never exceeds paid _(forbid `overpay`)_\n";
    let enforced = || world.library.pattern_rules_despite([(".lifecycle/rules/core.md", before)]).unwrap().len();
    world.put(file, before);
    assert_eq!(enforced(), 0);
    world.library.confirm(ID).unwrap();
    for after in [before, "", &before.replace("overpay", "nothing")] {
        world.put(file, after);
        assert_eq!(enforced(), 1, "{after}");
    }
    world.change(Change::Drop { id: ID.into() });
    assert_eq!(enforced(), 0);
}
