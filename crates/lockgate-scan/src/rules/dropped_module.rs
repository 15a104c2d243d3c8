//! Rust's `#[cfg(test)] mod tests;` is removed or put under a condition. It is all that makes `tests.rs` run.

use std::collections::HashSet;

use crate::change::Change;
use crate::file::{File, Parsed, Side};
use crate::report::{Place, Report, What};
use crate::suite::skips::{self, Skip, When};
use crate::suite::units::Role;
use lockgate_core::project::path;

const DECLARATIONS: &[&str] = &["cfg ( test ) ] mod *tests ;", "cfg ( test ) ] mod test ;"];

pub fn check(change: &Change, report: &mut Report) {
    for file in change.test_files.iter().filter(|file| file.path.ends_with(".rs") && file.after.exists) {
        made_conditional(file, report);
        let Some(Parsed { code, .. }) = file.before.parsed() else { continue };
        for found in code.matches(code.all(), DECLARATIONS) {
            let module = code.tokens[found.end - 2].text;
            let declares = |other: &File| {
                let code = other.after.parsed().map(|parsed| &parsed.code);
                code.is_some_and(|code| code.tokens.windows(2).any(|pair| pair[0].is("mod") && pair[1].is(module)))
            };
            let is_its_file =
                |other: &File| path::stem(other.path) == module || path::folders(other.path).next() == Some(module);
            let moved =
                |other: &File| (!other.after.exists && is_its_file(other)) || (!other.before.exists && declares(other));
            if !declares(file) && !change.files.iter().any(moved) {
                report.add(Place::was(file, code.line(found.end - 2)), What::ModuleDropped { module }, "");
            }
        }
    }
}

/// `#[cfg(unix)] mod shell;` skips every test in another file.
fn made_conditional(file: &File, report: &mut Report) {
    fn modules<'a>(side: &'a Side) -> impl Iterator<Item = (&'a str, Option<Skip>)> {
        side.parsed().into_iter().flat_map(|Parsed { code, units, .. }| {
            let declared = units.iter().filter(|it| it.role == Role::Group && code.is(it.at + 1, ";"));
            declared.map(|it| (it.name, skips::annotated(code, it).into_iter().max()))
        })
    }
    let is_for_tests = |name: &str| name.contains("test") || (file.is_test_support() && !file.path.contains("common"));
    let plain: HashSet<&str> = modules(&file.before).filter(|(_, skip)| skip.is_none()).map(|(name, _)| name).collect();
    for (module, skip) in modules(&file.after).filter(|(name, _)| plain.contains(name) && is_for_tests(name)) {
        if let Some(Skip { when, line }) = skip {
            report.add(
                Place::new(file, line),
                What::Skipped { test: module, others: 0, always: when == When::Always },
                "",
            );
        }
    }
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::{DeletedTest, SkippedTest};

    use crate::examples::*;

    #[test]
    fn the_declaration_goes_alone() {
        let declared = ("src/lib.rs", "fn a() {}\n#[cfg(test)]\nmod tests;\n", "fn a() {}\n");
        change(DeletedTest, &[declared], HOLDS);
        change(DeletedTest, &[declared, ("src/tests.rs", "// None yet.\n", "")], PASSES);
        edits(
            SkippedTest,
            "tests/main.rs",
            "…\nmod shell;\n",
            &[("", "#[cfg(unix)]", HOLDS), ("#[cfg(unix)]", "", PASSES)],
        );
    }
}
