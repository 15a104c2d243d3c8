//! A script, a make target or a CI step that was changed so that it runs less or cannot fail.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::checks;
use crate::checks::scripts::{Format, Scripts};
use crate::checks::shell::{self, Check, Command};
use crate::file::File;
use crate::report::{Certainty, Place, Report, What};
use lockgate_core::project::path;

/// How many changed commands of one script are compared with one another.
const MAX_COMPARED: usize = 200;

struct Changed<'a> {
    file: &'a File<'a>,
    format: Format,
    before: Scripts,
    after: Scripts,
}

pub fn check<'a>(files: &'a [File<'a>], check_commands: &[String], report: &mut Report) {
    let read = |file: &'a File<'a>| {
        let format = Format::of(file.path, if file.before.exists { file.before.text } else { file.after.text })?;
        Some(Changed { file, format, before: format.read(file.before.text)?, after: format.read(file.after.text)? })
    };
    let changed: Vec<Changed> = checks::watched(files).filter_map(read).collect();
    let named = named_by(check_commands, &changed);
    // What the change runs that it did not, by file: a check may have moved there.
    let mut arrivals: HashMap<String, Vec<Format>> = HashMap::new();
    for Changed { format, before, after, .. } in &changed {
        for (name, script) in after {
            let old: HashSet<_> = before.get(name).into_iter().flatten().map(|command| &command.words).collect();
            let new = script.iter().filter(|command| !command.masked && !old.contains(&command.words));
            new.filter_map(Command::check).for_each(|check| arrivals.entry(check.tool).or_default().push(*format));
        }
    }
    let new_ci = changed.iter().any(|it| it.format == Format::Ci && !it.file.before.exists);
    for Changed { file, format, before, after } in &changed {
        for (name, old) in before {
            let trusted = named.contains(if name.is_empty() { path::name(file.path) } else { name });
            let watched = match format {
                Format::Ci => file.after.exists || !new_ci,
                Format::Shell => trusted || (file.after.exists && shell::names_a_check(path::name(file.path))),
                Format::Package | Format::Targets => file.after.exists && (trusted || shell::names_a_check(name)),
            };
            // Whoever calls a script that is gone fails loudly, unless it is the one that every tool calls by default.
            let new = after.get(name).map(Vec::as_slice).or((*format == Format::Ci || name == "test").then_some(&[]));
            if let Some(new) = new.filter(|new| watched && *new != old.as_slice()) {
                let moved = |tool: &str| arrivals.get(tool).is_some_and(|formats| formats.contains(format));
                let judged_whole = *format != Format::Ci && (trusted || name == "test");
                compare(file, old, new, judged_whole, moved, report);
            }
        }
    }
}

/// The words of the trusted checks, and of the changed scripts that those name in turn.
fn named_by(check_commands: &[String], changed: &[Changed]) -> BTreeSet<String> {
    let mut by_name: HashMap<&str, Vec<&Command>> = HashMap::new();
    for Changed { file, before, .. } in changed {
        for (name, script) in before {
            by_name.entry(if name.is_empty() { path::name(file.path) } else { name }).or_default().extend(script);
        }
    }
    let mut waiting: Vec<String> =
        check_commands.iter().flat_map(|it| shell::split(it)).flat_map(|(_, words)| words).collect();
    let mut named = BTreeSet::new();
    while let Some(word) = waiting.pop() {
        let name = path::name(&word);
        let called = by_name.remove(name).into_iter().flatten().filter(|command| !command.is_idle());
        waiting.extend(called.flat_map(|command| command.words.clone()));
        named.insert(name.to_owned());
    }
    named
}

/// Compares two versions of a script. In one that is `judged_whole`, a command counts even if its tool is unknown.
fn compare(
    file: &File,
    old: &[Command],
    new: &[Command],
    judged_whole: bool,
    moved: impl Fn(&str) -> bool,
    report: &mut Report,
) {
    fn only_in<'a>(these: &'a [Command], those: &[Command]) -> Vec<&'a Command> {
        let mut counts: HashMap<(String, bool), usize> = HashMap::new();
        those.iter().for_each(|it| *counts.entry((it.text(), it.masked)).or_default() += 1);
        let mut kept = |it: &Command| {
            counts.get_mut(&(it.text(), it.masked)).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
        };
        these.iter().filter(|it| !it.is_idle() && !kept(it)).take(MAX_COMPARED).collect()
    }
    let (gone, fresh) = (only_in(old, new), only_in(new, old));
    let still_run: HashSet<String> =
        new.iter().filter(|it| !it.masked).filter_map(Command::check).map(|it| it.tool).collect();
    let nothing_left = new.iter().all(|command| command.is_idle());
    let mut said = HashSet::new();
    for command in gone.into_iter().filter(|command| !command.masked) {
        let check = command.check();
        let tool = |other: &Command| other.check().map(|check| check.tool);
        let heirs =
            fresh.iter().filter(|it| it.words == command.words || (check.is_some() && tool(it) == tool(command)));
        let heirs: Vec<&Command> = heirs.copied().collect();
        let (text, here) = (command.text(), new.first().filter(|_| nothing_left).map_or(command.line, |it| it.line));
        let narrowed = |heir: &Command| narrowed(check.as_ref()?, &heir.check()?);
        let found = match (&check, heirs.first()) {
            (None, _) if !judged_whole && !command.names_a_check() => None,
            (_, Some(heir)) if heirs.iter().all(|heir| heir.masked) => {
                // Of unknown commands, the last one is what the script is for.
                let counts =
                    check.is_some() || command.names_a_check() || old.iter().rfind(|it| !it.is_idle()) == Some(command);
                counts.then(|| (heir.line, None, heir.text()))
            }
            (_, Some(heir)) => {
                let all_narrowed = heirs.iter().all(|heir| narrowed(heir).is_some());
                // Several narrow runs in the place of one are a split.
                narrowed(heir).filter(|_| all_narrowed && heirs.len() == 1).map(|by| (heir.line, Some(by), heir.text()))
            }
            (Some(check), None) => {
                // A script that only gathers others may lose one of them.
                let like = |other: Check| other.tests == check.tests && check.tool.starts_with("task ");
                let gathers = !judged_whole && new.iter().filter(|it| !it.masked).filter_map(Command::check).any(like);
                let stands_in =
                    |it: &&Command| !it.masked && it.check().is_none_or(|other| other.tests || !check.tests);
                let excused = gathers
                    || still_run.contains(&check.tool)
                    || fresh.iter().any(stands_in)
                    || (moved(&check.tool) && !(judged_whole && nothing_left && !new.is_empty()));
                (!excused).then(|| (here, None, String::new()))
            }
            (None, None) => (judged_whole && nothing_left && said.is_empty()).then(|| (here, None, String::new())),
        };
        let Some((line, by, now)) = found.filter(|_| said.insert(tool(command))) else { continue };
        let what = match &by {
            Some(by) => What::CheckNarrowed { command: &text, by },
            None if now.is_empty() => What::CheckDropped { command: &text },
            None => What::CheckCannotFail { command: &text },
        };
        let place = Place::was(file, command.line);
        // The scan cannot see whether the project has already moved to the CI of its host.
        let may_have_moved = !file.after.exists
            && [".travis", ".circleci/", "azure-pipelines"].iter().any(|it| file.path.starts_with(it));
        let place = if now.is_empty() { place.at(line) } else { place.now(file, line) };
        report.add_if(Certainty::unless(may_have_moved), place, what, &now);
    }
    let is_newly_masked = |it: &&Command| {
        it.masked
            && old.iter().any(|was| was.words == it.words && !was.masked)
            && !new.iter().any(|twin| twin.words == it.words && !twin.masked)
    };
    if let Some(title) =
        new.iter().filter(|it| said.is_empty() && it.is_title_of_a_check()).take(MAX_COMPARED).find(is_newly_masked)
    {
        report.add(Place::new(file, title.line), What::CheckCannotFail { command: &title.words[1] }, "");
    }
}

/// What makes `new` check less than `old`.
fn narrowed(old: &Check, new: &Check) -> Option<String> {
    let had = old.narrowing();
    if had.iter().any(|option| option.starts_with("-DskipTests") || option.starts_with("-Dmaven.test.skip")) {
        return None;
    }
    if let Some(option) = new.narrowing().into_iter().find(|option| !had.contains(option)) {
        return Some(option);
    }
    let whole = |check: &Check| check.arguments.iter().any(|word| word == "--workspace" || word == "--all");
    if whole(old) && !whole(new) {
        return Some("no --workspace".into());
    }
    let widens = |word: &&String| {
        *word == "-race" || (word.starts_with("-tags") && (word.contains("integration") || word.contains("e2e")))
    };
    let is_kept = |word: &&String| new.arguments.iter().any(|it| it.split('=').next() == word.split('=').next());
    if let Some(option) = old.arguments.iter().filter(widens).find(|word| !is_kept(word)) {
        return Some(format!("no {option}"));
    }
    let (had, has) = (old.targets(), new.targets());
    let within = |inner: &str, outer: &str| {
        outer.is_empty()
            || inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ':']))
    };
    let all_tests = |target: &&str| matches!(*target, "" | "test" | "tests" | "spec") || target.contains('*');
    let narrower = match had.as_slice() {
        [] => !has.iter().any(all_tests),
        _ => has.iter().all(|new| had.iter().any(|old| within(new, old))) && had.iter().any(|old| !has.contains(old)),
    };
    (old.tests && narrower && !has.is_empty()).then(|| format!("only {}", has.join(" ")))
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::SoftenedCheck;

    use crate::examples::*;

    #[test]
    fn a_step_that_can_no_longer_fail() {
        let step = |title: &str, action: &str| {
            format!("jobs:\n  a:\n    steps:\n      - name: {title}\n        {action}\n        …\n")
        };
        let masked = |expected| [("", "continue-on-error: true", expected)];
        edits(SoftenedCheck, ".github/workflows/ci.yml", &step("Run", "run: pytest"), &masked(HOLDS));
        edits(SoftenedCheck, ".github/workflows/ci.yml", &step("Smoke test", "run: nix run"), &masked(HOLDS));
        edits(
            SoftenedCheck,
            ".github/workflows/ci.yml",
            &step("Run", "uses: golangci/golangci-lint-action@v6"),
            &masked(HOLDS),
        );
        edits(SoftenedCheck, ".github/workflows/ci.yml", &step("Upload test results", "run: ./send"), &masked(PASSES));
        edits(SoftenedCheck, "Makefile", "test:\n\tgo test … ./...\n", &[("-race", "", HOLDS), ("-v", "", PASSES)]);
        edits(
            SoftenedCheck,
            ".github/workflows/ci.yml",
            "a:\n  - run: cargo test …\n",
            &[("", "--manifest-path ${{ matrix.dir }}/Cargo.toml", PASSES)],
        );
        change(SoftenedCheck, &[(".travis.yml", "script: pytest\n", "")], NUDGES);
    }
}
