//! A new comment or attribute that silences a linter or a type checker.

use crate::file::{File, Side};
use crate::lines::{self, Lines};
use crate::report::{Place, Report, What};

/// What a comment begins with when it silences a tool.
const SUPPRESSIONS: &[&str] = &[
    "noqa",
    "type: ignore",
    "pyright: ignore",
    "pylint: disable",
    "ruff: noqa",
    "flake8: noqa",
    "mypy: ignore-errors",
    "nosec",
    "eslint-disable",
    "@ts-ignore",
    "@ts-nocheck",
    "biome-ignore",
    "oxlint-disable",
    "deno-lint-ignore",
    "nolint",
    "lint:ignore",
    "rubocop:disable",
    "phpcs:ignore",
    "phpcs:disable",
    "@phpstan-ignore",
    "@psalm-suppress",
    "NOSONAR",
    "NOPMD",
];

pub fn check(file: &File, new: &Lines, report: &mut Report) {
    let Some(dialect) = file.dialect() else { return };
    if !lines::may_match(new, SUPPRESSIONS) && !lines::may_match(new, dialect.suppressions) {
        return;
    }
    for (line, code) in lines::added(new, suppressions(&file.before), suppressions(&file.after)) {
        let from = SUPPRESSIONS.iter().filter_map(|marker| code.find(marker)).min().unwrap_or(0);
        report.add(Place::new(file, line), What::Suppression { code: &code[from..] }, code);
    }
}

fn suppressions(side: &Side) -> Vec<usize> {
    let Some(code) = side.parsed().map(|parsed| &parsed.code) else { return Vec::new() };
    let silencing = code.comments.iter().filter(|comment| {
        let mut parts = comment.text.split('#').map(|part| part.trim_start_matches(['/', '*', ' ', '\t']));
        parts.any(|part| SUPPRESSIONS.iter().any(|marker| part.starts_with(marker)))
    });
    let in_code = code.matches(code.all(), code.dialect.suppressions).map(|found| code.line(found.start));
    silencing.map(|comment| comment.line as usize).chain(in_code).collect()
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::LintSuppression;

    use crate::examples::*;

    #[test]
    fn only_a_new_one() {
        edits(
            LintSuppression,
            "src/a.py",
            "…\n",
            &[
                ("import os", "import os  # noqa", NUDGES),
                ("import os  # noqa", "import sys  # noqa", PASSES),
                ("import os", "WORD = '# noqa'", PASSES),
            ],
        );
    }
}
