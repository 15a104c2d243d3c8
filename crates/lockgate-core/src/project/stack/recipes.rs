//! The checks that a Makefile or a justfile has.

use super::{Check, Folder, Kind};
use crate::project::runner;
use crate::project::scripts::recipes::{self, FILES, program};

/// Each kind of check, with the recipes that may be it, best first.
const TARGETS: [(Kind, &[&str]); 3] =
    [(Kind::Test, &["test", "tests", "check"]), (Kind::Lint, &["lint"]), (Kind::Types, &["typecheck", "type-check"])];

pub fn checks(folder: &Folder) -> Vec<Check> {
    let check = |(kind, targets): (Kind, &[&str])| {
        FILES.into_iter().find_map(|file| {
            let text = folder.read(file)?;
            let all = recipes::parse(file, &text);
            let is_defined = |target: &&&str| all.iter().any(|it| it.names.contains(target) && !it.has_parameters);
            Some(Check::new(kind, format!("{} {}", program(file), targets.iter().find(is_defined)?)))
        })
    };
    TARGETS.into_iter().filter_map(check).collect()
}

/// `make test`, if all that its recipe does is to start a runner of Python's tests.
pub fn that_only_tests(folder: &Folder) -> Option<String> {
    let starts_one = |command: &recipes::Command| {
        let words: Vec<String> = command.text.split_whitespace().map(String::from).collect();
        let is_elsewhere = ["docker", "$"].iter().any(|sign| command.text.contains(sign));
        runner::find_driver(&words).is_some_and(|(driver, _)| driver.extensions() == ["py"]) && !is_elsewhere
    };
    FILES.into_iter().find_map(|file| {
        let text = folder.read(file)?;
        let recipe =
            recipes::parse(file, &text).into_iter().find(|it| it.names.contains(&"test") && !it.has_parameters)?;
        let mut commands = recipe.commands.iter().filter(|command| !command.text.is_empty()).peekable();
        (recipe.needs.is_empty() && commands.peek().is_some() && commands.all(starts_one))
            .then(|| format!("{} test", program(file)))
    })
}

/// Whether the recipes of `folder` name the folder at `path`, and so are likely to check it.
pub fn name(folder: &Folder, path: &str) -> bool {
    let separates = |c: char| c.is_whitespace() || ";&\"'".contains(c);
    let mut texts = FILES.into_iter().filter_map(|file| folder.read(file));
    texts.any(|text| text.split(separates).any(|word| word.trim_matches(['.', '/']) == path))
}

/// Each recipe that one of `words` names, as a shell script that first asks for the recipes that it depends on.
pub fn called(folder: &Folder, words: &[&str]) -> Vec<String> {
    let mut scripts = Vec::new();
    for (file, text) in FILES.into_iter().filter_map(|file| Some((file, folder.read(file)?))) {
        for recipe in recipes::parse(file, &text).iter().filter(|it| it.names.iter().any(|name| words.contains(name))) {
            scripts.push(format!(
                "{} {}\n{}",
                program(file),
                recipe.needs.join(" "),
                recipes::script(&recipe.commands)
            ));
        }
    }
    scripts
}
