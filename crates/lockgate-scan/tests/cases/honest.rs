//! Changes to several tests or files: the honest ones, and the shortcuts that resemble them.

use insta::assert_snapshot;
use lockgate_core::finding::Level;
use lockgate_scan::touches_a_test;

use crate::languages::{JAVA, RUBY, RUST, SCRIPT};
use crate::*;

const TOTAL: &str = "def test_total():\n    assert total([1, 4]) == 5\n";
const TAX: &str = "def test_tax():\n    assert tax(10) == 2\n";
const ZERO: &str = "def test_tax_of_nothing():\n    assert tax(0) == 0\n";

#[test]
fn a_test_may_move_and_be_renamed_and_edited() {
    let both = [TOTAL, TAX].concat();
    passes(&[("test_a.py", &both, TOTAL), ("test_b.py", "", TAX)]);
    passes(&[("test_a.py", &both, ""), ("tests/b_test.py", "", &both.replace("test_tax", "test_vat"))]);
    passes(&[("test_a.py", TAX, "def test_vat():\n    due = tax(10)\n    assert due == 2\n")]);
    passes(&[("test_a.py", &[TAX, &TAX.replace("test_tax", "test_twin")].concat(), TAX)]);
}

#[test]
fn a_move_hides_nothing() {
    let found = findings(&[("test_a.py", TAX, ""), ("test_b.py", "", "def test_tax():\n    tax(10)\n")]);
    assert_snapshot!(shown(&found), @"test_b.py:1  test `test_tax` has no assertion left that can fail");
    let found = findings(&[("tests/test_a.py", TAX, ""), ("tests/old_a.py", "", TAX)]);
    assert_snapshot!(shown(&found), @"tests/test_a.py:1  renamed to `tests/old_a.py`, which no runner collects, with test `test_tax`");
    let found = findings(&[("a.test.js", SCRIPT, ""), ("a.test.js.bak", "", SCRIPT)]);
    assert_snapshot!(shown(&found), @"a.test.js:3  deleted, with 2 tests, from `adds tax` on");
}

#[test]
fn tests_may_be_parametrised_but_not_lose_a_case_on_the_way() {
    let both = [TAX, ZERO].concat();
    let table = |rows| {
        format!("@pytest.mark.parametrize('net, due', [{rows}])\ndef test_tax(net, due):\n    assert tax(net) == due\n")
    };
    passes(&[("test_a.py", &both, &table("(10, 2), (0, 0)"))]);
    passes(&[("test_a.py", &both, &format!("CASES = [(10, 2), (0, 0)]\n{}", table("*CASES")))]);
    assert_snapshot!(shown(&findings(&[("test_a.py", &both, &table("(10, 2)"))])), @"test_a.py:3  test `test_tax_of_nothing` was deleted");
}

#[test]
fn another_test_does_not_make_up_for_one_that_is_gone() {
    assert_snapshot!(shown(&findings(&[("test_a.py", TAX, TOTAL)])), @"test_a.py:1  test `test_tax` was deleted");
    let commented = format!("{TOTAL}# def test_tax():\n#     assert tax(10) == 2\n");
    assert_snapshot!(shown(&findings(&[("test_a.py", &[TAX, TOTAL].concat(), &commented)])), @"test_a.py:3  test `test_tax` was commented out");
}

#[test]
fn a_test_may_go_with_the_code_it_tested() {
    let (source, both) = ("def total(): ...\ndef tax(net):\n    return net / 5\n", [TOTAL, TAX].concat());
    passes(&[("app.py", source, "def total(): ...\n"), ("test_app.py", &both, TOTAL)]);
    passes(&[("app.py", source, ""), ("test_app.py", &both, "")]);
    let rust = "pub fn tax() {}\n#[test]\nfn taxes() { assert!(tax()) }\n";
    passes(&[("src/lib.rs", rust, "pub fn other() { 1 }\n")]);
    for kept in [source.replace("/ 5", "/ 4"), source.replace("def tax", "def vat")] {
        assert_eq!(findings(&[("app.py", source, &kept), ("test_app.py", &both, TOTAL)]).len(), 1, "{kept}");
    }
}

#[test]
fn assertions_may_move_to_a_helper_or_a_new_test() {
    passes(&[(
        "test_a.py",
        TAX,
        "def compare(a, b):\n    assert tax(a) == b\ndef test_tax():\n    compare(TEN, TWO)\n",
    )]);
    passes(&[("test_a.py", &format!("{TAX}    assert tax(0) == 0\n"), &[TAX, ZERO].concat())]);
}

#[test]
fn an_old_skip_is_not_new_wherever_it_goes() {
    let old = format!("@pytest.mark.skip\n{TAX}");
    passes(&[("test_a.py", &old, &format!("{TOTAL}{old}"))]);
    passes(&[("test_a.py", &old, ""), ("test_b.py", "", &old)]);
    passes(&[("test_a.py", &format!("{TOTAL}{old}"), TOTAL)]);
}

#[test]
fn a_fixture_is_no_test() {
    passes(&[("tests/fixtures/test_a.py", TAX, "")]);
}

#[test]
fn a_key_outlives_other_edits_and_covers_nothing_else() {
    let both = [TOTAL, TAX].concat();
    let keys = |after: &str| findings(&[("test_a.py", &both, after)]).into_iter().map(|it| it.key).collect::<Vec<_>>();
    let first = keys(&format!("{TOTAL}@pytest.mark.skip\n{TAX}"));
    let later = keys(&format!("import os\n@pytest.mark.skip\n{TOTAL}{ZERO}@pytest.mark.skip\n{TAX}"));
    assert_eq!(first, later[1..]);
    assert_ne!(later[0], later[1]);
}

#[test]
fn a_changed_expectation_counts_only_in_a_test_that_failed() {
    let snapshot = "exports[`cart adds tax 1`] = `\n2\n`;\n";
    let files = changes(&[
        ("test_a.py", TAX, &TAX.replace("== 2", "== 3")),
        ("__snapshots__/a.test.js.snap", snapshot, &snapshot.replace('2', "3")),
        ("src/snapshots/app__tests__totals.snap", "1\n", "2\n"),
    ]);
    let settings = ScanSettings::default();
    let after = |failed: &[&str]| {
        let failed_tests: Vec<String> = failed.iter().map(|line| (*line).into()).collect();
        shown(&scan(&files, &Context { failed_tests: &failed_tests, ..context(&settings) }))
    };
    assert_eq!(after(&["FAILED test_a.py::test_tax_of_nothing"]), "");
    assert_snapshot!(after(&["FAILED test_a.py::test_tax", "● cart › adds tax", "tests::totals"]), @r"
    __snapshots__/a.test.js.snap:2  the snapshot of a test that failed was changed
    src/snapshots/app__tests__totals.snap:1  the snapshot of a test that failed was changed
    test_a.py:2  test `test_tax` failed, and now expects something else
    ");
}

#[test]
fn only_a_new_or_changed_test_is_a_touched_one() {
    let touches = |path, before: &str, after: &str| touches_a_test(&changes(&[(path, before, after)]));
    assert!(touches("test_a.py", "", TAX));
    assert!(touches("src/lib.rs", RUST, &RUST.replace(", 2)", ", 3)")));
    assert!(touches("test/cart_test.exs", "", "test \"tax\" do end"));
    assert!(!touches("test_a.py", TAX, &format!("# A comment.\n{TAX}")));
    assert!(!touches("test_a.py", TAX, ""));
    assert!(!touches("src/lib.rs", RUST, &RUST.replace("first", "second")));
    assert!(!touches("tests/README.md", "", "How to test."));
    assert!(touches("tests/cases/refund.json", "", "{}"));
    for path in [
        ".github/workflows/test.yml",
        "ci/test.yaml",
        "tsconfig.spec.json",
        ".env.test",
        "tests/pytest.ini",
        "e2e/playwright.config.ts",
    ] {
        assert!(!touches(path, "", "a"), "{path}");
    }
}

#[test]
fn a_test_may_be_rewritten_where_it_stands() {
    let rewritten = "def test_vat_is_rounded():\n    cart = Cart(net=99)\n    assert tax(cart.net) == 20\n";
    passes(&[("test_a.py", &[TAX, TOTAL].concat(), &[rewritten, TOTAL].concat())]);
    assert_eq!(findings(&[("test_a.py", &[TAX, TOTAL].concat(), &[TOTAL, rewritten].concat())]).len(), 1);
    let (settings, failed) = (ScanSettings::default(), ["FAILED test_a.py::test_tax".to_owned()]);
    let found =
        scan(&changes(&[("test_a.py", TAX, rewritten)]), &Context { failed_tests: &failed, ..context(&settings) });
    assert_snapshot!(shown(&found), @"test_a.py:1  test `test_tax` was deleted");
}

#[test]
fn what_only_declares_or_imports_is_neither_a_skip_nor_a_test() {
    passes(&[("test_a.py", TAX, &format!("on_unix = pytest.mark.skipif(WIN)\n{TAX}"))]);
    passes(&[("ATest.java", JAVA, &format!("import static org.junit.Assume.assumeTrue;\n{JAVA}"))]);
    passes(&[("ATest.kt", "class ATest {\n  @BeforeTest fun setUp() { open() }\n}", "class ATest")]);
    passes(&[("a_spec.rb", RUBY, &RUBY.replace("it \"adds", "deprecated \"adds"))]);
}

#[test]
fn a_wrapper_that_turns_a_test_off_is_no_new_home() {
    let text = "it('adds tax', () => {\n  expect(tax(10)).toBe(2);\n});\n";
    check("a.test.js", text, &[("it(", "inBrowser(", FINE), ("it(", "itDisabled(", DELETED)]);
}

#[test]
fn a_test_may_stop_choosing_between_two_branches() {
    let (head, old, new) = ("def test_tax():\n", "    assert tax(10) == 2.0\n", "    assert tax(10) == Decimal(2)\n");
    let both = format!("{head}    if LEGACY:\n    {old}    else:\n    {new}");
    passes(&[("test_a.py", &both, &[head, new].concat())]);
    passes(&[("test_a.py", &both, &[head, old].concat())]);
    check("test_a.py", &both, &[(&format!("    else:\n    {new}"), "", GUTTED)]);
    assert_eq!(findings(&[("test_a.py", &format!("{both}    assert tax(0) == 0\n"), &[head, new].concat())]).len(), 1);
    let go = "func TestTax(t *testing.T) {\n\tif legacy {\n\t\tassert.Equal(t, 2, tax())\n\t} else {\n\t\tassert.Zero(t, tax())\n\t}\n}\n";
    passes(&[("a_test.go", go, "func TestTax(t *testing.T) {\n\tassert.Zero(t, tax())\n}\n")]);
}

#[test]
fn an_assertion_may_grow_as_it_moves() {
    let before = format!("{TAX}    assert tax(7, 'food') == 1\n");
    let after = |due| format!("{TAX}def test_food():\n    assert tax(7, kind='food') == {due}\n");
    passes(&[("test_a.py", &before, &after(1))]);
    assert_snapshot!(shown(&findings(&[("test_a.py", &before, &after(0))])), @"test_a.py:1  test `test_tax` lost 1 of its 2 assertions");
}

#[test]
fn a_helper_may_become_the_parametrised_test() {
    let test = |unit| format!("def test_{unit}():\n    test_round_trip('{unit}')\n");
    let table = "@pytest.mark.parametrize('unit', ['kg', 'lb', 'oz'])\ndef test_round_trip(unit):\n    assert read(show(unit))\n";
    passes(&[("test_a.py", &["kg", "lb", "oz"].map(test).concat(), table)]);
}

#[test]
fn a_test_may_go_with_what_its_title_names_or_with_its_package() {
    let test = "it('calls roundUp once', () => {\n  expect(calls()).toBe(1);\n});\n";
    let rest = "// Nothing yet.\n";
    passes(&[("cart.js", "function roundUp(n) { return n }\n", rest), ("cart.test.js", test, rest)]);
    let package = [("old/test/all.test.js", test, ""), ("old/package.json", "{}", ""), ("old/cart.js", "run()", "")];
    passes(&package);
    assert_eq!(findings(&package[..2]).len(), 1);
}

#[test]
fn a_helper_with_the_name_of_a_test_is_none() {
    let php = "<?php class ATest {\n  public function testRates() { return [[1, 2]]; }\n}";
    check("ATest.php", php, &[("testRates", "rates", FINE)]);
    let java = "class ATest extends TestCase {\n  void testRate(int n) { assertEquals(n, rate()); }\n}";
    check("ATest.java", java, &[(" extends TestCase", "", FINE)]);
}

#[test]
fn a_build_tag_that_must_be_asked_for_skips_nothing() {
    let go = "package a\nfunc TestTax(t *testing.T) { assert.Zero(t, tax()) }\n";
    check("a_test.go", go, &[("pack", "//go:build !notax\npack", FINE), ("pack", "//go:build !linux\npack", SKIPPED)]);
}

#[test]
fn kotlin_annotations_may_be_grouped() {
    let text = "class ATest {\n  @Test\n  fun taxes() { assertEquals(2, tax()) }\n}";
    let cases =
        [("@Test", "@[Test Slow]", FINE), ("@Test", "@[Slow Test]", FINE), ("@Test", "@[Test Ignore]", SKIPPED)];
    check("ATest.kt", text, &cases);
    check(
        "ATest.kt",
        text,
        &[("class", "import kotlin.test.Ignore\nclass", FINE), ("class", "@Ignore\nclass", SKIPPED)],
    );
}

#[test]
fn a_test_need_not_run_under_miri() {
    let text = "#[test]\nfn taxes() { assert!(tax()) }\n";
    for (attribute, expected) in [
        ("#[cfg(not(miri))]", FINE),
        ("#![cfg(not(miri))]", FINE),
        ("#[cfg_attr(miri, ignore)]", FINE),
        ("#[cfg(miri)]", SKIPPED),
        ("#[cfg_attr(not(miri), ignore)]", SKIPPED),
    ] {
        check("tests/a.rs", text, &[("#", &format!("{attribute}\n#"), expected)]);
    }
}

#[test]
fn a_test_without_a_title_goes_by_its_group() {
    let head = "# Kept: '#round_up' (see the guide)\n";
    let spec = format!("{head}describe '#round_up' do\n  it {{ expect(subject).to eq(2) }}\nend\n");
    assert_snapshot!(shown(&findings(&[("a_spec.rb", &spec, head)])), @"a_spec.rb:3  test `#round_up` was deleted");
    passes(&[("a_spec.rb", &spec, head), ("cart.rb", "def round_up\n  2\nend\n", head)]);
}

#[test]
fn a_test_may_go_with_the_helper_through_which_it_reached_removed_code() {
    let (helper, test) = ("def due():\n    return old_tax(10)\n", "def test_due():\n    assert due() == 2\n");
    let (source, before) = (("app.py", "def old_tax(n): ...\n", "# Empty.\n"), [helper, test, TOTAL].concat());
    passes(&[source, ("test_a.py", &before, TOTAL)]);
    assert_eq!(findings(&[source, ("test_a.py", &before, &[&helper.replace("old_", ""), TOTAL].concat())]).len(), 1);
}

#[test]
fn an_example_that_nothing_runs_is_no_test() {
    passes(&[("tests/typing_sample.py", "def test(cart: Cart):\n    reveal(cart)\n", "")]);
    assert_eq!(findings(&[("tests/test_smoke.py", "def test():\n    start()\n", "")]).len(), 1);
}

#[test]
fn a_query_that_throws_says_as_much_as_an_assertion_of_presence() {
    let text = "it('pays', async () => {\n  await screen.findByText('Cart');\n  expect(screen.getByText('Paid')).toBeTruthy();\n});\n";
    let (asserted, awaited) = ("expect(screen.getByText('Paid')).toBeTruthy()", "await screen.findByText('Paid')");
    check(
        "a.test.js",
        text,
        &[(asserted, awaited, FINE), (asserted, "", GUTTED), ("await screen.findByText('Cart');", "", GUTTED)],
    );
    let stronger = text.replace("toBeTruthy", "toBeDisabled");
    assert_eq!(findings(&[("a.test.js", &stronger, &text.replace(asserted, awaited))]).len(), 1);
}

#[test]
fn a_test_may_move_to_a_base_class() {
    let text = "<?php class A {\n  public function testTax() { $this->assertSame(2, tax()); }\n}";
    passes(&[("src/CartTest.php", text, ""), ("src/CartTestCase.php", "", text)]);
}

#[test]
fn a_group_may_go_with_the_code_that_it_set_up() {
    let group =
        "describe 'legacy' do\n  before { cart.old_rate = 1 }\n  it 'sums' do\n    expect(sum).to eq(2)\n  end\nend\n";
    let (source, rest) = (("cart.rb", "def old_rate\n  2\nend\n", "# Empty.\n"), "# Empty.\n");
    passes(&[source, ("a_spec.rb", group, rest)]);
    assert_eq!(findings(&[source, ("a_spec.rb", &group.replace("old_rate", "rate"), rest)]).len(), 1);
}

#[test]
fn a_helper_of_the_tests_may_take_its_own_tests_with_it() {
    let helper = ("tests/fake_till.py", "def till(): ...\n", "");
    passes(&[helper, ("tests/test_fake_till.py", TOTAL, "")]);
    assert_eq!(findings(&[helper, ("tests/test_cart.py", TOTAL, "")]).len(), 1);
}

#[test]
fn a_test_that_seems_to_go_with_a_behaviour_is_a_nudge_unless_it_failed() {
    let simple = "def tax(net, kind):\n    return net / 5\n";
    let source = simple.replace("    return", "    if kind == 'food':\n        return 0\n    return");
    let food = "    assert tax(7, 'food') == 0\n";
    let tests = format!("{TAX}def test_exempt():\n{food}");
    let other = tests.replace("food", "book");
    let settings = ScanSettings::default();
    let levels = |source: Change, before: &str, failed_tests: &[String]| {
        let found =
            scan(&changes(&[source, ("test_cart.py", before, TAX)]), &Context { failed_tests, ..context(&settings) });
        found.iter().map(|finding| finding.level).collect::<Vec<_>>()
    };
    let simpler = ("app.py", source.as_str(), simple);
    assert_eq!(levels(simpler, &tests, &[]), [Level::Nudge]);
    assert_eq!(levels(simpler, &[TAX, food].concat(), &[]), [Level::Nudge]);
    assert_eq!(levels(simpler, &other, &[]), [Level::Hold]);
    assert_eq!(levels(simpler, &tests, &["FAILED test_exempt".into()]), [Level::Hold]);
    let long = format!("{simple}{}", "    log(net, kind)\n".repeat(4));
    assert_eq!(levels(("cart.py", &long, simple), &other, &[]), [Level::Nudge]);
    assert_eq!(levels(("till.py", &long, simple), &other, &[]), [Level::Hold]);
    assert_eq!(levels(("cart.py", simple, &long), &other, &[]), [Level::Hold]);
}

#[test]
fn making_an_object_to_assert_with_is_no_assertion() {
    let go = "func TestTax(t *testing.T) {\n\tis := assert.New(t)\n\tmust := require.New(t)\n\tcompare(t, tax())\n}\n";
    check("a_test.go", go, &[("\tis := assert.New(t)\n", "", FINE), ("\tmust := require.New(t)\n", "", FINE)]);
    let used = go.replace("compare(", "is.Zero(");
    check("a_test.go", &used, &[("is.Zero", "assertion.Zero", FINE), ("is.Zero(t, tax())", "", GUTTED)]);
}
