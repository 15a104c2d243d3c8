//! What the examples beside each rule are written with.

use std::collections::BTreeSet;
use std::rc::Rc;

use lockgate_core::finding::{Finding, Kind, Level, ScanSettings};
use lockgate_core::project::imports::{Graph, mentions};

use crate::{Context, FileChange, Project, scan};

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

/// A project, as the path and the text of each of its files.
struct Files<'a> {
    unchanged: &'a [(&'a str, &'a str)],
    changed: &'a [Sides<'a>],
}

impl Files<'_> {
    fn all(&self) -> impl Iterator<Item = (&str, &str)> {
        let changed = self.changed.iter().map(|(path, _, now)| (*path, *now));
        changed.filter(|(_, now)| !now.is_empty()).chain(self.unchanged.iter().copied())
    }
}

impl Project for Files<'_> {
    fn text(&self, path: &str) -> Option<String> {
        self.all().find(|(other, _)| *other == path).map(|(_, text)| text.into())
    }

    fn files_with(&self, words: &[&str]) -> Option<Vec<(String, String)>> {
        let found = self.unchanged.iter().filter(|(_, text)| words.iter().any(|word| text.contains(word)));
        Some(found.map(|(path, text)| (path.to_string(), text.to_string())).collect())
    }

    fn tests_with(&self, word: &str) -> Vec<(String, String)> {
        self.files_with(&[word]).unwrap_or_default()
    }

    fn graph(&self) -> Option<Rc<Graph>> {
        let paths: BTreeSet<String> = self.all().map(|(path, _)| path.into()).collect();
        Some(Rc::new(Graph::new(&Vec::from_iter(paths), &|path| mentions(path, &self.text(path).unwrap()))))
    }
}

/// The same in a project that also has the `unchanged` files.
#[track_caller]
pub fn change_beside(unchanged: &[(&str, &str)], kind: Kind, changed: &[Sides], expected: Expected) {
    let (project, settings) = (Files { unchanged, changed }, ScanSettings::default());
    change_in(&Context { project: &project, ..Context::new(&settings) }, kind, changed, expected);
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
