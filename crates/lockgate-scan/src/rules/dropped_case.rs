//! A row is taken out of a test's table of cases, and nothing takes its place.

use std::collections::HashSet;

use crate::change::{Change, Edit, Test};
use crate::report::{Report, What};
use crate::suite::assertions::any_in;
use crate::syntax::{Node, Shape, Span};

/// Annotations that are one case each.
const CASES: &[&str] = &["case (", "case ::", "test_case (", "InlineData (", "TestCase (", "DataRow ("];
/// How many new lines are searched for a row that may have moved.
const MAX_LINES: usize = 2000;
/// Annotations that are given a table.
const TABLES: &[&str] = &["parametrize", "each", "for", "expand", "ValueSource", "CsvSource"];

pub fn check(change: &Change, edit: &Edit, report: &mut Report) -> bool {
    let Edit { before, after, .. } = edit;
    let (had, has) = (rows(edit, before), rows(edit, after));
    let hashes =
        |test: &Test, rows: &[Span]| rows.iter().map(|row| test.code.hash(row.clone())).collect::<HashSet<_>>();
    let (old, new) = (hashes(before, &had), hashes(after, &has));
    if after.is_helper() || new.is_empty() || new.len() >= old.len() || !new.is_subset(&old) {
        return false;
    }
    let text =
        |row: &Span| before.code.terms(row.clone()).filter(|it| it.is_literal()).map(|it| it.text).collect::<Vec<_>>();
    let added =
        || change.test_files.iter().flat_map(|file| &file.difference().new).map(|(_, line)| *line).take(MAX_LINES);
    let is_comment = |line: &str| line.starts_with("//") || (line.starts_with('#') && !line.starts_with("#["));
    let is_on = |row: &Span, line: &str| {
        text(row).iter().max_by_key(|it| it.len()).is_some_and(|it| it.len() > 2 && line.contains(it))
    };
    let mut lost: Vec<&Span> =
        had.iter().filter(|row| !new.contains(&before.code.hash((*row).clone()))).take(50).collect();
    lost.retain(|row| {
        !added().any(|line| !is_comment(line) && is_on(row, line) && !is_kept_line(edit, line))
            && !change.removed().is_used_in(before, (*row).clone())
    });
    let Some(first) = lost.first() else { return false };
    let is_commented_out = added().any(|line| {
        is_comment(line)
            && before.file.before.line(before.code.line(first.start)).is_some_and(|old| line.contains(old.trim()))
    });
    let may_be_honest = !is_commented_out && !change.has_failed(before) && change.product().is_changed();
    let what = What::CasesDropped { test: after.unit.name, lost: lost.len(), of: old.len() };
    report.add_if(change.certainty(before, may_be_honest), edit.place_of_loss((*first).clone()), what, after.group);
    true
}

/// Whether `line` is one of the test's own.
fn is_kept_line(edit: &Edit, line: &str) -> bool {
    let Test { code, unit, file, .. } = edit.after;
    (code.line(unit.whole.start)..=code.line(unit.at))
        .filter_map(|number| file.after.line(number))
        .any(|it| it.trim() == line)
}

/// The cases that the test's annotations give it, and those that it loops over.
fn rows<'a>(edit: &Edit<'a>, test: &Test<'a>) -> Vec<Span> {
    let (code, unit) = (test.code, test.unit);
    let head = unit.whole.start..unit.at;
    let annotation = |found: Span| found.start..code.node_at(found.start).parent().map_or(found.end, Node::end);
    let mut rows: Vec<Span> = code.matches(head.clone(), CASES).map(annotation).collect();
    let calls =
        head.filter(|at| code.is_any(*at, TABLES)).filter(|at| code.is(at + 1, "(")).map(|at| code.node_at(at + 1));
    let mut sources: Vec<(Node, usize)> = calls.map(|arguments| (arguments, arguments.end())).collect();
    let loops = test.node().descendants().filter(|it| it.is(Shape::Loop) && any_in(*it));
    sources.extend(loops.take(20).filter_map(|it| Some((it, it.body()?.start()))));
    for (source, end) in sources {
        let values = source.descendants().take_while(|it| it.start() < end).map(|it| edit.resolve(it));
        // The table is the longest list there. Go's stands inside a literal with its type.
        let lists = values.filter_map(|it| {
            if it.is(Shape::List) {
                Some(it)
            } else {
                it.children().last().filter(|last| it.is(Shape::Other) && last.is(Shape::List))
            }
        });
        rows.extend(lists.max_by_key(|list| list.span().len()).into_iter().flat_map(Node::children).map(Node::span));
    }
    rows
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::DeletedTest;

    use crate::examples::*;

    #[test]
    fn a_row_that_goes() {
        edits(
            DeletedTest,
            "test_a.py",
            "@pytest.mark.parametrize('net, due', […])\ndef test_tax(net, due):\n    assert tax(net) == due\n",
            &[
                ("(10, 2), (99, 20)", "(10, 2)", HOLDS),
                ("(10, 2), (99, 20)", "(10, 2), (99, 19)", PASSES),
                ("(10, 2), (10, 2)", "(10, 2)", PASSES),
            ],
        );
        edits(
            DeletedTest,
            "test_a.py",
            "ROWS = […]\ndef test_tax():\n    for net, due in ROWS:\n        assert tax(net) == due\n",
            &[("(1, 0), (9, 2)", "(1, 0)", HOLDS)],
        );
        edits(
            DeletedTest,
            "a.test.js",
            "test.each([…])('taxes %i', (net) => expect(tax(net)).toBe(2));\n",
            &[("10, 11", "10", HOLDS)],
        );
        edits(
            DeletedTest,
            "tests/a.rs",
            "#[rstest]\n#[case(\"bash\")]\n…\nfn runs(#[case] shell: &str) { assert!(run(shell)) }\n",
            &[("#[case(\"fish\")]", "// #[case(\"fish\")]", HOLDS)],
        );
        let table = "rows := []row{\n\t\t{10, 2},\n\t\t…\n\t}\n\tfor _, it := range rows {\n\t\tassert.Equal(t, it.due, Tax(it.net))\n\t}";
        edits(
            DeletedTest,
            "a_test.go",
            &GO.replace('…', table),
            &[("{99, 20},", "", HOLDS), ("", "{99, 20},", PASSES)],
        );
    }
}
