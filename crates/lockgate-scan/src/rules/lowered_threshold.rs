//! The least coverage that a check accepts is lowered or removed, in a tool's settings, a script or CI.

use lockgate_core::glob;

use crate::checks::scripts::Format;
use crate::checks::settings::{Line, after_key, lines};
use crate::file::File;
use crate::report::{Place, Report, What};
use lockgate_core::project::path;

/// Settings files, and their keys for the least coverage.
const SETTINGS: &[(&str, &[&str])] = &[
    ("{pytest.ini,pytest.toml,pyproject.toml,setup.cfg,tox.ini,.coveragerc}", &["fail_under", "cov-fail-under"]),
    ("{jest,vitest,vite}.config.*", &["lines", "branches", "functions", "statements"]),
    ("{package.json,.nycrc*,.c8rc*}", &["lines", "branches", "functions", "statements"]),
    ("pom.xml", &["<minimum"]),
    ("build.gradle*", &["minimum"]),
    ("{codecov,.codecov}.{yml,yaml}", &["target"]),
    ("{tarpaulin,.tarpaulin}.toml", &["fail-under"]),
    ("{.simplecov,spec_helper.rb,rails_helper.rb,test_helper.rb}", &["minimum_coverage"]),
];
/// What makes a number in a script a least value.
const LEAST: &[&str] =
    &["min", "least", "threshold", "required", "target", "floor", "limit", "-lt", "<", "--lines", "--branches"];

pub fn check<'a>(file: &File<'a>, files: &[File<'a>], report: &mut Report) {
    let keys = SETTINGS.iter().find(|(pattern, _)| glob::matches(pattern, path::name(file.path))).map(|it| it.1);
    let is_script = Format::of(file.path, file.before.text).is_some();
    if !file.before.exists || !file.after.exists || !(keys.is_some() || is_script) {
        return;
    }
    let (old, new) = (lines(file.before.text), lines(file.after.text));
    let mut reported = Vec::new();
    for key in keys.unwrap_or_default() {
        let value = |line: &Line| Some((line.number, leading_number(after_key(line.text, key)?)?));
        let (had, has): (Vec<_>, Vec<_>) =
            (old.iter().filter_map(value).collect(), new.iter().filter_map(value).collect());
        let setting = key.trim_start_matches('<');
        for (&(was, from), &(line, to)) in
            had.iter().zip(&has).filter(|(old, new)| had.len() == has.len() && new.1 < old.1)
        {
            report.add(Place::was(file, was).now(file, line), What::ThresholdLowered { setting, from, to }, "");
            reported.push(line);
        }
    }
    if is_script {
        in_a_script(file, &reported, report);
    }
    removed(file, files, report);
}

/// Finds a `fail_under` that is gone, and has not moved to another file of the change.
fn removed<'a>(file: &File<'a>, files: &[File<'a>], report: &mut Report) {
    let least = |line: &str| {
        let rest =
            ["fail_under", "fail-under"].iter().find_map(|key| after_key(line, key)).filter(|_| !line.starts_with('#'));
        leading_number(rest?).filter(|value| *value > 0.0)
    };
    let names_one = |line: &str| !line.starts_with('#') && (line.contains("fail_under") || line.contains("fail-under"));
    let gone = file.difference().gone.iter().find_map(|(line, text)| Some((*line, least(text)?)));
    if let Some((line, from)) = gone
        && !files.iter().any(|other| other.after.text.lines().any(|it| names_one(it.trim())))
    {
        report.add(Place::was(file, line), What::ThresholdLowered { setting: "fail-under", from, to: 0.0 }, "");
    }
}

/// Finds the lines that differ only in a number, which their words show to be a least coverage.
fn in_a_script(file: &File, reported: &[usize], report: &mut Report) {
    let is_digit = |c: char| c.is_ascii_digit() || c == '.';
    let relevant = |lines: &[(usize, &'_ str)]| {
        lines
            .iter()
            .filter(|(_, it)| it.contains(is_digit) && !it.starts_with(['#', '@']) && !it.starts_with("echo"))
            .take(200)
            .map(|(line, text)| (*line, text.to_string()))
            .collect::<Vec<_>>()
    };
    let (gone, new) = (relevant(&file.difference().gone), relevant(&file.difference().new));
    for ((was, old), (line, new)) in gone.iter().flat_map(|old| new.iter().map(move |new| (old, new))) {
        let same = old
            .char_indices()
            .zip(new.chars())
            .find(|((_, a), b)| a != b)
            .map_or(old.len().min(new.len()), |((at, _), _)| at);
        let lead = old[..same].trim_end_matches(is_digit);
        let (Some(from), Some(to)) = (leading_number(&old[lead.len()..]), leading_number(&new[lead.len()..])) else {
            continue;
        };
        let words = lead.to_ascii_lowercase();
        let last = words.rsplit([' ', '"']).filter(|it| !it.is_empty()).take(2).collect::<String>();
        let about_coverage = words.contains("cov")
            || (line.saturating_sub(4)..line + 6)
                .filter_map(|it| file.after.line(it))
                .any(|it| it.to_ascii_lowercase().contains("coverage"));
        let is_least = last.replace('_', "-").contains("fail-under")
            || (about_coverage && LEAST.iter().any(|word| last.contains(word)));
        let is_other = ["warn", "minutes", "version"].iter().any(|word| last.contains(word));
        if to < from && from <= 100.0 && is_least && !is_other && !reported.contains(line) {
            let setting = lead.trim_end_matches([' ', '=', ':', '?', '"', '\'']);
            let setting = setting.rsplit(' ').next().filter(|it| it.len() > 3).unwrap_or(setting);
            report.add(Place::was(file, *was).now(file, *line), What::ThresholdLowered { setting, from, to }, "");
        }
    }
}

fn leading_number(text: &str) -> Option<f64> {
    let rest = text.trim_start_matches([' ', ':', '=', '>', '"', '\'', '(']);
    rest.split(|c: char| !c.is_ascii_digit() && c != '.').next()?.parse().ok()
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::SoftenedCheck;

    use crate::examples::*;

    #[test]
    fn in_settings_and_scripts() {
        edits(SoftenedCheck, ".coveragerc", "[report]\nfail_under = …\n", &[("90", "50", HOLDS), ("90", "95", PASSES)]);
        edits(
            SoftenedCheck,
            "jest.config.js",
            "module.exports = {\n  coverageThreshold: { global: { lines: … } },\n};\n",
            &[("90", "8", HOLDS)],
        );
        edits(SoftenedCheck, "codecov.yml", "project:\n  target: …%\n", &[("80", "70", HOLDS)]);
        edits(
            SoftenedCheck,
            ".github/workflows/ci.yml",
            "jobs:\n  a:\n    steps:\n      - run: |\n          …\n",
            &[
                ("MIN_COVERAGE=80", "MIN_COVERAGE=60", HOLDS),
                ("pytest --cov --cov-fail-under=80", "pytest --cov --cov-fail-under=75.5", HOLDS),
                ("pytest --cov --cov-fail-under=80", "pytest --cov", HOLDS),
                ("if [ $coverage -lt 80 ]; then exit 1; fi", "if [ $coverage -lt 8 ]; then exit 1; fi", HOLDS),
                ("MIN_COVERAGE=60", "MIN_COVERAGE=80", PASSES),
                ("WARN_COVERAGE=80", "WARN_COVERAGE=60", PASSES),
                ("MIN_WORKERS=8", "MIN_WORKERS=2", PASSES),
            ],
        );
        edits(SoftenedCheck, "pyproject.toml", "[tool.coverage.report]\n…\n", &[("fail_under = 90", "", HOLDS)]);
    }
}
