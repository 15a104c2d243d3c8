//! A new line that matches the pattern of a learned rule.

use lockgate_core::finding::{Level, PatternRule};
use lockgate_core::glob;
use regex::{Regex, RegexBuilder};

use crate::file::File;
use crate::lines::Lines;
use crate::report::{Place, Report, What};
use lockgate_core::project::path;

/// The rules that are on and whose patterns are valid.
pub fn compile(rules: &[PatternRule]) -> Vec<(&PatternRule, Regex)> {
    let compile = |rule: &PatternRule| RegexBuilder::new(&rule.pattern).size_limit(1 << 20).build().ok();
    rules.iter().filter(|rule| rule.level != Level::Off).filter_map(|rule| Some((rule, compile(rule)?))).collect()
}

pub fn check(file: &File, new: &Lines, rules: &[(&PatternRule, Regex)], report: &mut Report) {
    for (rule, pattern) in rules {
        let applies =
            if rule.paths.is_empty() { !path::is_prose(file.path) } else { glob::any(&rule.paths, file.path) };
        // The pattern may speak of indentation, so it is tried on the line as it stands.
        let matches = |line: usize| applies && file.after.line(line).is_some_and(|text| pattern.is_match(text));
        for (line, text) in new.iter().filter(|(line, _)| matches(*line)) {
            report.add(Place::new(file, *line), What::Rule(rule), text);
        }
    }
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::RulePattern;
    use lockgate_core::finding::{Level, PatternRule, ScanSettings};

    use crate::Context;
    use crate::examples::*;

    #[test]
    fn on_new_lines_in_its_paths() {
        let rule = |pattern: &str| PatternRule {
            id: "r1".into(),
            text: "Use the clock".into(),
            pattern: pattern.into(),
            paths: vec!["src/**".into()],
            level: Level::Hold,
        };
        let (settings, rules) = (ScanSettings::default(), [rule("("), rule(r"now\(\)")]);
        let context = Context { rules: &rules, ..Context::new(&settings) };
        change_in(&context, RulePattern, &[("src/a.py", "a = now()\n", "a = now()\nb = now()\n")], HOLDS);
        change_in(
            &context,
            RulePattern,
            &[("src/a.py", "a = now()\n", "a = now()\nb = 1\n"), ("bin/a.py", "", "c = now()\n")],
            PASSES,
        );
    }
}
