//! Gradle. The proof reads the JUnit reports that it writes by itself.

use std::collections::HashSet;

use super::driver::{ATTACHED, Ask, Call, Driver, Report};
use super::junit;
use super::{HadAny, Runner};
use crate::project::output::Gap;
use crate::project::output::tally::{Tally, before, past_number};
use crate::project::stack::{Check, Folder, Stack};
use crate::project::{FileChange, lines, path};
use crate::text;

pub const RUNNER: Runner = Runner {
    commands: &["gradle", "gradlew"],
    narrowing: &["-x", "--exclude-task", "--tests", "--dry-run"],
    may_choose_tests,
    tally,
    stack: Some(Stack { name: "gradle", manifests: MANIFESTS, propose }),
    driver: Some(&Gradle),
    ..Runner::PLAIN
};

const MANIFESTS: &[&str] = &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
const REPORTS: &str = "**/build/test-results/**/TEST-*.xml";

fn propose(folder: &Folder) -> Vec<Check> {
    // An app's `android` folder is the wrapping of its JavaScript or Dart, and needs the Android SDK.
    let is_wrapping = path::name(folder.path) == "android"
        && folder.upwards().nth(1).is_some_and(|app| app.has_any(&["package.json", "pubspec.yaml"]));
    if !folder.has_any(MANIFESTS) || is_wrapping || folder.upwards().skip(1).any(|above| above.has_any(MANIFESTS)) {
        return Vec::new();
    }
    Check::test(if folder.has("gradlew") { "./gradlew --continue test" } else { "gradle --continue test" })
}

/// Settings that lose a word may have lost a module.
fn may_choose_tests(change: &FileChange, _: HadAny) -> Option<bool> {
    fn words(text: &Option<String>) -> HashSet<&str> {
        let code = lines(text).into_iter().filter_map(|line| line.split("//").next());
        code.flat_map(|line| line.split(|c: char| !text::is_of_a_word(c))).collect()
    }
    let is_settings = path::name(&change.path).starts_with("settings.gradle");
    is_settings.then(|| !words(&change.before).is_subset(&words(&change.after)))
}

fn tally(lines: &[&str]) -> Tally {
    let (mut tally, mut placed, mut failed_tasks, mut test_tasks) = (Tally::default(), 0, 0, 0);
    for line in lines {
        if past_number(line)
            .is_some_and(|rest| rest.starts_with(" tests completed") || rest.starts_with(" test completed"))
        {
            tally.summary(before(line, &["test", "tests"]), before(line, &["failed"]), before(line, &["skipped"]));
        } else if let Some(name) = line.strip_suffix(" FAILED") {
            match name.trim_start_matches("> Task ").strip_prefix(':') {
                Some(task) => {
                    tally.place_from(placed, task);
                    placed = tally.failed.len();
                }
                None if name.contains(" > ") => tally.fail(name, ""),
                None => {}
            }
        }
        failed_tasks += usize::from(line.starts_with("Execution failed for task "));
        test_tasks += usize::from(line.starts_with("> There were failing tests"));
    }
    if failed_tasks > test_tasks {
        tally.gap = Some(Gap::Broken);
    }
    tally
}

struct Gradle;

impl Driver for Gradle {
    fn extensions(&self) -> &'static [&'static str] {
        &["java", "kt"]
    }

    fn runs_tests(&self, arguments: &[String]) -> bool {
        junit::has_a_goal(arguments, &["test", "check", "build"])
    }

    fn builds(&self) -> bool {
        true
    }

    /// `--tests` would fail each module that has none of them, and not every task named `test` takes it.
    fn narrow(&self, call: &mut Call, ask: &Ask) {
        let Some(others) = junit::other_classes(ask) else { return };
        call.attached = Some(format!(
            "allprojects {{
                tasks.withType(Test).configureEach {{ task ->
                    task.exclude {{ !it.directory && it.path.matches('{}') }}
                    task.filter.failOnNoMatchingTests = false
                    if (task.hasProperty('failOnNoDiscoveredTests')) task.failOnNoDiscoveredTests = false
                }}
                tasks.withType(JacocoCoverageVerification).configureEach {{ enabled = false }}
            }}",
            others.replace('\\', r"\\")
        ));
        call.arguments.extend(["--init-script".into(), ATTACHED.into()]);
        // This script would spoil what is kept for the user's own runs.
        call.add(["-Dorg.gradle.configuration-cache=false"]);
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        self.narrow(call, ask);
        call.add(["--continue", "--offline", "--no-build-cache", "--console=plain"]);
        call.old_reports = Some(REPORTS.into());
    }

    fn read(&self, output: &str, ask: &Ask) -> Report {
        junit::of_java(ask, REPORTS, output.contains("Compilation failed"), false)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_settings_that_lose_a_module_give_cause() {
        let gives_cause = |path: &str, after: &str| {
            let [before, after] = ["include 'shop', 'bank'", after].map(|text| Some(text.to_owned()));
            may_choose_tests(&FileChange { path: path.into(), before, after }, &|_| true)
        };
        let afters = ["include 'shop'", "include 'shop' //, 'bank'", "include 'shop', 'bank', 'post'"];
        assert_eq!(afters.map(|it| gives_cause("a/settings.gradle.kts", it)), [Some(true), Some(true), Some(false)]);
        assert_eq!(gives_cause("build.gradle", ""), None);
    }
}
