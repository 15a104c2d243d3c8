use super::*;

fn plan(slices: &[(&str, &str, &str)]) -> Vec<Slice> {
    let slice = |(name, status, needs): &(&str, &str, &str)| {
        parse(&format!("plan/slice-{name}.md"), &format!("# S\n\nStatus: {status}\nDepends on: {needs}\n"))
    };
    slices.iter().map(slice).collect()
}

#[test]
fn status_is_read_under_any_decoration() {
    for line in
        ["Status: ✅ done", "**Status:** Done (PR 4)", "- **Status**: `completed`", "> status: ✅", "## Status: DONE"]
    {
        assert!(parse("a.md", line).done, "{line}");
    }
    for line in
        ["", "Status: ⏳ pending | ✅ done", "Status: not done", "Status: in progress", "```\nStatus: done\n```"]
    {
        assert!(!parse("a.md", line).done, "{line}");
    }
}

#[test]
fn dependencies_are_read_as_people_write_them() {
    for (value, expected) in [
        ("none", ""),
        ("—", ""),
        ("None (first slice), can start now", ""),
        ("slice-001, `slice-002-pay` and 3", "slice-001 slice-002-pay 3"),
        ("Slice 1 (cart, 2 pages) & #4", "1 4"),
        ("[slice-001](slice-001-cart.md)", "slice-001"),
        ("slice-001 — cart, totals; slice-002 Pay in 3 steps", "slice-001 slice-002"),
        ("slices 001–003, 5-7", "001 2 003 5 6 7"),
        ("User accounts", "user-accounts"),
        ("\n- slice-001: cart\n- 2\n\n- other", "slice-001 2"),
        ("\n\n- [ ] Build it", ""),
    ] {
        assert_eq!(parse("a.md", &format!("**Depends on:** {value}")).depends_on.join(" "), expected, "{value}");
    }
}

#[test]
fn a_slice_has_many_names() {
    let slices = plan(&[("001-cart", "", ""), ("010-pay-out", "", ""), ("010a-fees", "", "")]);
    for reference in ["10", "010", "slice-010", "Slice 10", "slice-010-pay-out", "plan/slice-010-pay-out.md", "pay out"]
    {
        assert_eq!(resolve(&slices, reference), Some(&slices[1]), "{reference}");
    }
    assert_eq!(resolve(&slices, "10a"), Some(&slices[2]));
    for reference in ["", "2", "pay", "phase-1"] {
        assert_eq!(resolve(&slices, reference), None, "{reference}");
    }
}

#[test]
fn ready_slices_come_in_number_order() {
    let slices = plan(&[("10-d", "", "1"), ("1-a", "done", ""), ("2-b", "", "3"), ("3-c", "", "a"), ("4-e", "", "9")]);
    assert_eq!(ready(&slices).iter().map(|slice| &slice.name).collect::<Vec<_>>(), ["slice-3-c", "slice-10-d"]);
}

#[test]
fn problems_name_their_file() {
    let diamond = plan(&[("1-a", "", ""), ("2-b", "", "1"), ("3-c", "", "1"), ("4-d", "", "2, 3")]);
    assert_eq!(problems(&diamond), [""; 0]);
    let slices = plan(&[("1-a", "", "2"), ("2-b", "", "1"), ("02-c", "", "9"), ("4-d", "", "4")]);
    insta::assert_snapshot!(problems(&slices).join("\n"), @r"
    plan/slice-02-c.md has the same number as plan/slice-2-b.md; renumber one of them
    plan/slice-02-c.md depends on `9`, which is no slice; correct its `Depends on:` line
    plan/slice-1-a.md is in a cycle (slice-1-a → slice-2-b → slice-1-a); drop one of these dependencies
    plan/slice-4-d.md is in a cycle (slice-4-d → slice-4-d); drop one of these dependencies
    ");
}

#[test]
fn marking_done_keeps_the_rest() {
    for (before, after) in [
        ("# A\r\n**Status:** ⏳ pending  \r\nb", "# A\r\n**Status:** ✅ done  \r\nb"),
        ("- **Status: in progress** | Size: M", "- **Status: ✅ done** | Size: M"),
        ("Status: ⏳ **pending**", "Status: ✅ **done**"),
        ("Status: Done (PR 4)", "Status: Done (PR 4)"),
        ("# A\r\n\r\nb\r\n", "# A\r\n\r\nStatus: ✅ done\r\n\r\nb\r\n"),
        ("\u{feff}b\n", "\u{feff}Status: ✅ done\n\nb\n"),
    ] {
        assert_eq!(mark_done(before), after);
    }
}

#[test]
fn any_file_can_be_marked_done() {
    const PIECES: &[&str] =
        &["\nStatus:", "\nDepends on:", "slice-", "1", "20", "-", "–", ",", "(", ")", "**", "# ", "```", "- ", "done"];
    crate::parse::for_any_text(PIECES, |text| {
        let slices = [parse("slice-1.md", text), parse(text, &mark_done(text))];
        assert!(slices[1].done);
        assert!(ready(&slices).len() <= 1 && problems(&slices).iter().all(|problem| problem.contains(';')));
    });
}
