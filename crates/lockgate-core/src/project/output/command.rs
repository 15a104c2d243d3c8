//! What a check's command and settings say about a failing run, where its output cannot: whether the runner stops at
//! the first failure, and whether other commands were to follow it.

use super::tally::{past_number, up_to};
use super::{Gap, Run};
use crate::project::linter;
use crate::project::path;
use crate::project::runner::{self, Setting};
use crate::project::scripts::recipes::{self, Recipe};
use crate::project::shell::{self, Simple};

/// How many of the commands that npm, yarn or make echo are looked at.
const ECHOES: usize = 50;

const STOPS: &[&str] = &["--bail", "-failfast", "--failfast", "--fail-fast", "--stop-on-failure", "--stop-on-defect"];
/// Commands that judge nothing.
const IDLE: &[&str] = &[
    ".", ":", "[", "cat", "cd", "cp", "echo", "exit", "export", "false", "head", "mkdir", "printf", "rm", "set",
    "source", "tail", "tee", "test", "touch", "true",
];
/// A command with one of these words prepares for the tests, and names no failing test itself.
const PREPARES: &[&str] = &[
    "build",
    "check",
    "ci",
    "clean",
    "compile",
    "fmt",
    "generate",
    "install",
    "lint",
    "migrate",
    "sync",
    "tsc",
    "typecheck",
];

pub fn gap(run: &Run, lines: &[&str]) -> Option<Gap> {
    let own = shell::commands(run.command);
    let folder = crate::check::command::first_folder(run.command).map(|folder| folder + "/");
    let read = |name: &str| (run.read)(&format!("{}{name}", folder.as_deref().unwrap_or_default()));
    let scripts = own.iter().flat_map(|command| &command.words).filter(|word| word.ends_with(".sh"));
    let scripts = scripts.filter_map(|name| read(name)).map(|script| shell::commands(&script));
    let echoed = lines.iter().filter_map(|line| echoed(line)).take(ECHOES).map(shell::commands);
    let inner: Vec<Vec<Simple>> = scripts.chain(echoed).collect();

    let is_set = |Setting { sign, files, key }: &Setting| {
        lines.iter().any(|line| line.contains(sign))
            && files.iter().filter_map(|file| read(file)).any(|text| is_switched_on(&text, key))
    };
    let all = || own.iter().chain(inner.iter().flatten());
    if all().any(stops_at_a_failure)
        || runner::ALL.iter().flat_map(|it| it.stopping_settings).any(is_set)
        || gradle_stopped(all(), lines)
    {
        return Some(Gap::StoppedEarly);
    }
    let goes_on = is_followed(&own, may_be_tests)
        || inner.iter().any(|commands| is_followed(commands, is_runner))
        || recipe_goes_on(lines, &read);
    goes_on.then_some(Gap::MoreCommands)
}

/// The command on `line`, if a package manager or make printed it before running it.
fn echoed(line: &str) -> Option<&str> {
    // pytest marks a failing line with `>` and more spaces, and npm's heading is `> name@version script`.
    let prompted = line.strip_prefix("> ").or(line.strip_prefix("$ ")).filter(|rest| !rest.starts_with(' '));
    let bare = ["go test ", "npx ", "mocha ", "python", "bundle exec ", "rspec -", "./gradlew ", "gradle "];
    let bare = bare.iter().any(|start| line.starts_with(start)).then_some(line);
    prompted.filter(|rest| !up_to(rest, " ").contains('@')).or(bare)
}

fn has_word(command: &Simple, words: &[&str]) -> bool {
    // `node_modules/.bin/mocha`, `test:unit`
    command.words.iter().any(|word| words.contains(&up_to(path::name(word), ":")))
}

fn is_runner(command: &Simple) -> bool {
    runner::find(&command.words).is_some() || has_word(command, &["test"])
}

fn may_be_tests(command: &Simple) -> bool {
    is_runner(command) || !(has_word(command, PREPARES) || linter::only_judges(&command.words))
}

fn stops_at_a_failure(command: &Simple) -> bool {
    let is_stop = |word: &String| {
        let (option, value) = word.split_once('=').unwrap_or((word, ""));
        STOPS.contains(&option) && !matches!(value, "0" | "false")
    };
    let short = runner::find(&command.words).map_or(&[][..], |started| started.runner.stopping);
    command.words.iter().any(is_stop) || has_word(command, short)
}

/// Whether `settings` has `key: true`, `key = 1` or `--key`.
fn is_switched_on(settings: &str, key: &str) -> bool {
    settings.replace('-', "_").lines().filter(|line| !line.trim_start().starts_with(['#', '/'])).any(|line| {
        line.split_once(key).is_some_and(|(_, rest)| {
            let value = rest.trim_start_matches(['"', '\'', ':', '=', ' ']);
            value.is_empty() || value.starts_with("true") || value.starts_with(|c| ('1'..='9').contains(&c))
        })
    })
}

/// Without `--continue`, Gradle runs no module after the one that fails, and does not say so.
fn gradle_stopped<'a>(mut commands: impl Iterator<Item = &'a Simple>, lines: &[&str]) -> bool {
    let is_of_a_module = |line: &&str| {
        let task = line.trim_start_matches("> Task ").strip_prefix(':');
        task.is_some_and(|task| up_to(task, " ").contains(':'))
    };
    lines.iter().any(|line| line.starts_with("BUILD FAILED"))
        && lines.iter().any(is_of_a_module)
        && !commands.any(|command| has_word(command, &["--continue"]))
}

/// Whether a command that `may_fail` comes before another that judges something.
fn is_followed(commands: &[Simple], may_fail: impl Fn(&Simple) -> bool) -> bool {
    let judges = |command: &&Simple| command.words.first().is_some_and(|program| !IDLE.contains(&program.as_str()));
    commands.iter().filter(judges).rev().skip(1).any(may_fail)
}

/// Whether make gave up on a recipe that has more lines: `make: *** [Makefile:2: test] Error 1`.
fn recipe_goes_on(lines: &[&str], read: &dyn Fn(&str) -> Option<String>) -> bool {
    let goes_on = |line: &&str| {
        let (file, rest) = line.strip_prefix("make: *** [")?.split_once(':')?;
        let number: usize = rest[..rest.len() - past_number(rest)?.len()].parse().ok()?;
        let makefile = read(file)?;
        let all = recipes::parse(file, &makefile);
        let failed = all.iter().rfind(|recipe| recipe.line <= number)?;
        let rest_of_it = recipes::script(failed.commands.iter().filter(|command| command.line >= number));
        // The target that failed may be one of several that the target asked for depends on.
        let target = up_to(rest, "]").rsplit(' ').next()?;
        let has_later_sibling = |recipe: &Recipe| {
            matches!(recipe.names[..], ["test" | "tests" | "check"])
                && recipe.needs.iter().skip_while(|need| **need != target).nth(1).is_some()
        };
        Some(is_followed(&shell::commands(&rest_of_it), may_be_tests) || all.iter().any(has_later_sibling))
    };
    lines.iter().rev().take(20).find_map(goes_on).unwrap_or(false)
}
