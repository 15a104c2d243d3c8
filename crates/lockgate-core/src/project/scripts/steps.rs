//! A check's command line as a list of steps, each word as it was written, so that it can be put together again.

use crate::project::shell::{in_a_row, unquoted};
use crate::project::{linter, path, runner};

/// Gives the text of a file, by its path in the worktree.
type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

/// How deep package scripts that call each other are followed.
const SCRIPT_DEPTH: usize = 4;
const INSTALLERS: &[&str] = &["bun", "npm", "pdm", "pip", "pip3", "pipenv", "pnpm", "poetry", "uv", "yarn"];

#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub words: Vec<String>,
    /// The folder that it runs in, relative to the worktree.
    pub folder: String,
}

/// The steps of `line`, with package scripts written out, and without linters and installers. None for a line that is
/// more than commands in a row.
pub fn steps(line: &str, read: Read) -> Option<Vec<Step>> {
    let mut found = Vec::new();
    expand(in_a_row(line)?, read, String::new(), 0, &mut found);
    found.retain(|step| !lints_or_installs(&step.words));
    Some(found)
}

fn expand(commands: Vec<Vec<String>>, read: Read, mut folder: String, depth: usize, found: &mut Vec<Step>) {
    for words in commands {
        if let [program, place] = &words[..]
            && program == "cd"
            && !unquoted(place).starts_with(['/', '$', '~', '`'])
        {
            folder = path::join(&folder, &unquoted(place));
        } else if let (plain, inner) = without_folder_option(&words, &folder)
            && let Some(script) = package_script(&plain, &inner, read).filter(|_| depth < SCRIPT_DEPTH)
        {
            expand(script, read, inner, depth + 1, found);
        } else {
            found.push(Step { words, folder: folder.clone() });
        }
    }
}

/// `pnpm -C web test`, run in `folder`, is `pnpm test` in the folder `web` under it.
fn without_folder_option(words: &[String], folder: &str) -> (Vec<String>, String) {
    match words.windows(2).position(|pair| ["-C", "--cwd", "--dir", "--prefix"].contains(&pair[0].as_str())) {
        Some(at) if !words[..at].iter().any(|word| word == "--") => {
            ([&words[..at], &words[at + 2..]].concat(), path::join(folder, &unquoted(&words[at + 1])))
        }
        _ => (words.to_vec(), folder.to_owned()),
    }
}

/// The commands that `npm test`, `pnpm run unit` and the like stand for.
fn package_script(words: &[String], folder: &str, read: Read) -> Option<Vec<Vec<String>>> {
    let (variables, words) = words.split_at(words.iter().take_while(|word| word.contains('=')).count());
    let (program, rest) = words.split_first()?;
    let mut rest = rest.iter().filter(|word| !["--silent", "-s", "--"].contains(&word.as_str())).peekable();
    let says_run = rest.next_if(|word| *word == "run" || *word == "run-script").is_some();
    if !(["npm", "pnpm", "yarn"].contains(&program.as_str()) || (program == "bun" && says_run)) {
        return None;
    }
    let name = unquoted(rest.next()?);
    // Before `--`, an option such as `--workspaces` is npm's own, and changes which script is run.
    if program == "npm" && rest.peek().is_some() && !words.iter().any(|word| word == "--") {
        return None;
    }
    let manifest: serde_json::Value = serde_json::from_str(&read(&path::join(folder, "package.json"))?).ok()?;
    let script = |name: &str| manifest["scripts"][name].as_str();
    let mut commands = in_a_row(script(&name)?)?;
    commands.last_mut()?.extend(rest.cloned());
    let first = script(&format!("pre{name}")).map_or(Some(Vec::new()), in_a_row)?;
    // Under Plug'n'Play there is no `node_modules`, and only Yarn can start a package's program.
    let has_no_packages = |above: &str| read(&path::join(above, ".pnp.cjs")).is_some();
    if program == "yarn" && path::upwards(folder).any(has_no_packages) {
        let starts_a_runner = |words: &&mut Vec<String>| runner::find(words).is_some();
        for words in commands.iter_mut().filter(starts_a_runner) {
            let at = words.iter().take_while(|word| word.contains('=')).count();
            words.splice(at..at, ["yarn".to_owned(), "exec".to_owned()]);
        }
    }
    let exports = (!variables.is_empty()).then(|| [&["export".to_owned()], variables].concat());
    Some(exports.into_iter().chain(first).chain(commands).collect())
}

fn lints_or_installs(words: &[String]) -> bool {
    let names: Vec<&str> = words.iter().map(|word| path::name(word)).collect();
    let installs = |pair: &[&str]| INSTALLERS.contains(&pair[0]) && ["ci", "i", "install", "sync"].contains(&pair[1]);
    let lints = linter::only_judges(words) && runner::find(words).is_none();
    lints || names.windows(2).any(installs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_are_written_out_and_linters_dropped() {
        let scripts = r#"{"scripts": {"pretest": "tsc", "test": "npm run lint && vitest run", "lint": "eslint ."}}"#;
        let read = &|path: &str| (path == "my web/package.json").then(|| scripts.to_owned());
        let found = steps("cd 'my web' && npm ci; TZ=UTC npm test -- -t \"a && b\" 2>&1", read).unwrap();
        let lines: Vec<String> =
            found.iter().map(|step| format!("{}: {}", step.folder, step.words.join(" "))).collect();
        assert_eq!(lines, ["my web: export TZ=UTC", "my web: tsc", "my web: vitest run -t \"a && b\" 2>&1"]);
        let last = steps("pnpm -C 'my web' run test", read).unwrap().pop().unwrap();
        assert_eq!((last.folder.as_str(), last.words.join(" ").as_str()), ("my web", "vitest run"));
    }

    #[test]
    fn a_substitution_stays_one_word() {
        let found = steps("go test $(go list ./... | grep -v e2e) \\\n >log 2>&1", &|_| None).unwrap();
        assert_eq!(found[0].words, ["go", "test", "$(go list ./... | grep -v e2e)", ">log", "2>&1"]);
    }

    #[test]
    fn a_line_with_more_than_commands_in_a_row_is_left_whole() {
        for line in ["pytest | tail", "a || b", "(cd a; b)", "a & b", "if a; then b; fi", "a < b", "a # b"] {
            assert_eq!(steps(line, &|_| None), None, "{line}");
        }
    }
}
