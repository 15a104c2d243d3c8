//! What the examples beside each rule are written with.

use lockgate_core::finding::{Finding, Kind, Level, ScanSettings};

use crate::{Context, FileChange, scan};

/// A path with its text before and after. An empty text is a file that does not exist.
pub type Sides<'a> = (&'a str, &'a str, &'a str);
/// The level of the one finding that is expected, if any is.
pub type Expected = Option<Level>;

pub const HOLDS: Expected = Some(Level::Hold);
pub const NUDGES: Expected = Some(Level::Nudge);
pub const PASSES: Expected = None;

pub fn findings(files: &[Sides], context: &Context) -> Vec<Finding> {
    let side = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let change = |(path, old, new): &Sides| FileChange { path: (*path).into(), before: side(old), after: side(new) };
    scan(&files.iter().map(change).collect::<Vec<_>>(), context)
}

/// Expects exactly one finding of `kind` in a change, or no finding of any kind.
#[track_caller]
pub fn change(kind: Kind, files: &[Sides], expected: Expected) {
    change_in(&Context::new(&ScanSettings::default()), kind, files, expected);
}

#[track_caller]
pub fn change_in(context: &Context, kind: Kind, files: &[Sides], expected: Expected) {
    let wrong = fault(context, kind, files, expected);
    assert!(wrong.is_empty(), "{wrong}");
}

/// Puts each pair of texts in the place of the `…` in `frame`, one before the change and one after.
#[track_caller]
pub fn edits(kind: Kind, path: &str, frame: &str, cases: &[(&str, &str, Expected)]) {
    let settings = ScanSettings::default();
    let each = cases.iter().map(|(old, new, expected)| {
        let (before, after) = (frame.replace('…', old), frame.replace('…', new));
        fault(&Context::new(&settings), kind, &[(path, &before, &after)], *expected)
    });
    let wrong: String = each.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

/// The same for a new file.
#[track_caller]
pub fn additions(kind: Kind, path: &str, frame: &str, cases: &[(&str, Expected)]) {
    let settings = ScanSettings::default();
    let each = cases.iter().map(|(new, expected)| {
        fault(&Context::new(&settings), kind, &[(path, "", &frame.replace('…', new))], *expected)
    });
    let wrong: String = each.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

fn fault(context: &Context, kind: Kind, files: &[Sides], expected: Expected) -> String {
    let found = findings(files, context);
    if found.iter().map(|it| (it.kind, it.level)).eq(expected.map(|level| (kind, level))) {
        return String::new();
    }
    let found: Vec<String> = found.iter().map(|it| format!("{:?} {it}", it.level)).collect();
    format!("{files:?}\n  should give {expected:?}, not {found:?}\n")
}

/// One test in each language, with `…` for its body.
pub const PYTHON: &str = "def test_total(self):\n    found = total()\n    …\n";
pub const SCRIPT: &str = "test('total', () => {\n  const found = total();\n  …\n});\n";
pub const RUST: &str = "#[test]\nfn totals() {\n    let found = total();\n    …\n}\n";
pub const GO: &str = "package a\n\nfunc TestTotal(t *testing.T) {\n\tfound := Total()\n\t…\n}\n";
pub const JAVA: &str = "class ATest {\n  @Test\n  void totals() {\n    …\n  }\n}\n";
pub const KOTLIN: &str = "class ATest {\n  @Test\n  fun totals() {\n    …\n  }\n}\n";
pub const RUBY: &str = "describe Cart do\n  it 'totals' do\n    …\n  end\nend\n";
pub const CSHARP: &str = "class ATests {\n  [Fact]\n  public void Totals() {\n    …\n  }\n}\n";
pub const PHP: &str = "<?php\nclass ATest {\n  public function testTotal() {\n    …\n  }\n}\n";
