//! The test runners. Each has one file with all that lockgate knows of it, and one line in [`ALL`].

mod bun;
mod cargo;
mod django;
mod dotnet;
pub mod driver;
mod go;
mod gradle;
pub mod javascript;
mod jest;
mod junit;
mod maven;
mod mix;
mod mocha;
pub(super) mod nextest;
mod node;
mod phpunit;
pub mod pytest;
pub mod rspec;
pub mod trials;
mod unittest;
mod vitest;
mod wrapped;

use self::driver::Driver;
use self::javascript::GREP;
pub use self::wrapped::Wrapped;
use super::output::tally::Tally;
use super::shell::unquoted;
use super::stack::Stack;
use super::{FileChange, path};

pub const ALL: &[Runner] = &[
    cargo::RUNNER,
    nextest::RUNNER,
    pytest::RUNNER,
    unittest::RUNNER,
    django::RUNNER,
    jest::RUNNER,
    vitest::RUNNER,
    mocha::RUNNER,
    node::RUNNER,
    bun::RUNNER,
    go::RUNNER,
    maven::RUNNER,
    gradle::RUNNER,
    mix::RUNNER,
    rspec::RUNNER,
    dotnet::RUNNER,
    phpunit::RUNNER,
    // Of these, only the command line is known.
    Runner::named(&["ava"], &["--match"]),
    Runner::named(&["ctest"], &["-R", "-E"]),
    Runner::named(&["cypress run"], &["--spec"]),
    Runner::named(&["gotestsum"], go::RUNNER.narrowing),
    Runner::named(&["jasmine", "playwright test", "deno test", "tap"], GREP),
    Runner::named(&["karma", "nox", "rake", "lockgate verify"], &[]),
    Runner::named(&["rails test"], &["-n", "--name", "--exclude"]),
    Runner::named(&["tox"], &["--notest"]),
];

pub struct Runner {
    /// The ways to start it: a program, and any subcommands or an option.
    pub commands: &'static [&'static str],
    /// The options with which it checks less. A `*` at one end stands for any letters.
    pub narrowing: &'static [&'static str],
    /// The short options that stop it at the first failure. The long ones are the same for all runners.
    pub stopping: &'static [&'static str],
    pub stopping_settings: &'static [Setting],
    /// Its part of [`may_choose_tests`].
    pub may_choose_tests: fn(&FileChange, HadAny) -> Option<bool>,
    /// Reads a check's output. Every runner sees every output, since one check may start several.
    pub tally: fn(&[&str]) -> Tally,
    /// What `init` proposes, where a stack has this one usual runner.
    pub stack: Option<Stack>,
    /// How the proof asks it for some of its tests.
    pub driver: Option<&'static dyn Driver>,
}

/// Whether any of today's files that match a pattern was there before the change.
pub type HadAny<'a> = &'a dyn Fn(&str) -> bool;

/// Whether `change` may alter which tests run. None unless some runner gives its file a meaning of its own.
pub fn may_choose_tests(change: &FileChange, had_any: HadAny) -> Option<bool> {
    ALL.iter().find_map(|runner| (runner.may_choose_tests)(change, had_any))
}

/// A key in one of a runner's settings files. `sign` is a part of its output that shows that it ran.
pub struct Setting {
    pub sign: &'static str,
    pub files: &'static [&'static str],
    pub key: &'static str,
}

/// A runner on a command line.
#[derive(Clone, Copy)]
pub struct Started {
    pub runner: &'static Runner,
    /// Which of its commands.
    pub command: &'static str,
    /// How many words it takes to start it. The rest are its arguments.
    pub length: usize,
}

impl Runner {
    const PLAIN: Self = Self {
        commands: &[],
        narrowing: &[],
        stopping: &[],
        stopping_settings: &[],
        may_choose_tests: |_, _| None,
        tally: |_| Tally::default(),
        stack: None,
        driver: None,
    };

    const fn named(commands: &'static [&'static str], narrowing: &'static [&'static str]) -> Self {
        Self { commands, narrowing, ..Self::PLAIN }
    }
}

/// The runner that `words` start. They may have their quotes.
pub fn find(words: &[String]) -> Option<Started> {
    let names = program_names(words);
    ALL.iter().find_map(|runner| {
        runner
            .commands
            .iter()
            .find_map(|command| Some(Started { runner, command, length: length_of(command, &names)? }))
    })
}

/// The driver of the runner that `words` start, if they have it run tests, and how many of them start it.
pub fn find_driver(words: &[String]) -> Option<(&'static dyn Driver, usize)> {
    let Started { runner, length, .. } = find(words)?;
    runner.driver.filter(|driver| driver.runs_tests(&words[length..])).map(|driver| (driver, length))
}

/// The `words` that may name a program, each without its folder. What is printed or installed names none.
pub(super) fn program_names(words: &[String]) -> Vec<String> {
    let names = words.iter().map(|word| path::name(&unquoted(word)).trim_end_matches(".exe").to_owned());
    let only_names_it =
        |name: &String| ["echo", "printf", "export", "install", "add", "require", "get"].contains(&&**name);
    names.take_while(|name| !only_names_it(name)).collect()
}

/// How many of `names` it takes to give `command`. The last place of its program counts, so that all of
/// `uv run --with pytest pytest` starts pytest.
pub(super) fn length_of(command: &str, names: &[String]) -> Option<usize> {
    /// A subcommand may come after an option and its value.
    const WITHIN: usize = 3;
    let mut parts = command.split(' ');
    let program = parts.next()?;
    let is_the_program = |at: &usize| names[*at] == program && (*at == 0 || !["-k", "-p"].contains(&&*names[at - 1]));
    let after_the_program = (0..names.len()).rfind(is_the_program)? + 1;
    parts.try_fold(after_the_program, |length, part| match part.starts_with('-') {
        true => names[length..].iter().any(|name| name == part).then_some(length),
        false => Some(length + names[length..].iter().take(WITHIN).position(|name| name == part)? + 1),
    })
}
