//! A new `.only` or its like, which keeps every other test from running.

use std::cell::LazyCell;
use std::collections::HashSet;

use crate::change::Change;
use crate::file::{Parsed, Side};
use crate::report::{Place, Report, What};
use crate::suite::skips;
use crate::suite::units::Role;

pub fn check(change: &Change, report: &mut Report) {
    for file in &change.test_files {
        let old = LazyCell::new(|| {
            let sources = change.test_files.iter().filter(|other| other.path == file.path || !other.after.exists);
            sources.flat_map(|file| focused(&file.before)).map(|(name, _)| name).collect::<HashSet<_>>()
        });
        for (test, line) in focused(&file.after).filter(|(name, _)| !old.contains(name)) {
            report.add(Place::edited(file, line), What::Focused { test }, "");
        }
    }
}

fn focused<'a>(side: &'a Side) -> impl Iterator<Item = (&'a str, usize)> {
    side.parsed().into_iter().flat_map(|Parsed { code, units, .. }| {
        let mark = |unit| skips::marks(code, unit, code.dialect.focus_marks).next();
        let units = units.iter().filter(|unit| unit.role != Role::Function);
        units.filter_map(move |unit| Some((unit.name, code.line(mark(unit)?.start))))
    })
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::FocusedTest;

    use crate::examples::*;

    #[test]
    fn only_a_new_focus() {
        edits(
            FocusedTest,
            "a.test.js",
            "…('totals', () => expect(total()).toBe(5));\n",
            &[("it", "it.only", HOLDS), ("it", "fit", HOLDS), ("fit", "it.only", PASSES)],
        );
    }
}
