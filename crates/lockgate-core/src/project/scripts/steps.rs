//! A check's command line as a list of steps, each word as it was written, so that it can be put together again.

use super::{Files, recipes, tox, workspaces};
use crate::project::shell::{in_a_row, unquoted};
use crate::project::{linter, path, runner};

/// How deep package scripts that call each other are followed.
const SCRIPT_DEPTH: usize = 6;
const INSTALLERS: &[&str] = &["bun", "npm", "pdm", "pip", "pip3", "pipenv", "pnpm", "poetry", "uv", "yarn"];

/// Each as its words.
type Commands = Vec<Vec<String>>;

#[derive(Debug, Clone, PartialEq)]
pub struct Step {
    pub words: Vec<String>,
    /// The folder that it runs in, relative to the worktree.
    pub folder: String,
}

/// The steps of `line`, with the scripts that it calls written out, and without linters and installers. None for a line that is
/// more than commands in a row.
pub fn steps(line: &str, files: &dyn Files) -> Option<Vec<Step>> {
    let mut found = Vec::new();
    expand(in_a_row(line)?, files, String::new(), 0, &mut found);
    found.retain(|step| !lints_or_installs(&step.words));
    Some(found)
}

fn expand(commands: Commands, files: &dyn Files, mut folder: String, depth: usize, found: &mut Vec<Step>) {
    for words in commands {
        if let [program, place] = &words[..]
            && program == "cd"
            && !unquoted(place).starts_with(['/', '$', '~', '`'])
        {
            folder = path::join(&folder, &unquoted(place));
        } else if depth < SCRIPT_DEPTH
            && let (plain, inner) = without_folder_option(&words, &folder)
            && let (variables, plain) = plain.split_at(plain.iter().take_while(|word| word.contains('=')).count())
            && let Some(scripts) = scripts_of(plain, &inner, files)
        {
            let exports = (!variables.is_empty()).then(|| [&["export".to_owned()], variables].concat());
            found.extend(exports.map(|words| Step { words, folder: inner }));
            for (folder, script) in scripts {
                expand(script, files, folder, depth + 1, found);
            }
        } else {
            found.push(Step { words, folder: folder.clone() });
        }
    }
}

/// The commands that `words` stand for, each list with the folder in which it begins.
fn scripts_of(words: &[String], folder: &str, files: &dyn Files) -> Option<Vec<(String, Commands)>> {
    // A build is left to the tool, which knows the order of the packages.
    if let Some(spread) = workspaces::spread(words, folder, files).filter(|spread| !spread.script.contains("build")) {
        let manager = if words[0] == "yarn" { "yarn" } else { "npm" };
        let call = [[manager, "run", &spread.script, "--"].map(String::from).to_vec(), spread.arguments].concat();
        let scripts = spread.folders.into_iter().map(|folder| (folder, vec![call.clone()]));
        let build = spread.build.map(|build| (folder.to_owned(), vec![build]));
        return Some(build.into_iter().chain(scripts).collect());
    }
    if let Some(commands) = package_script(words, folder, files) {
        return Some(vec![(folder.to_owned(), commands)]);
    }
    let lines =
        tox::script(words, folder, files).map(|script| vec![script]).or_else(|| recipe(words, folder, files))?;
    lines.iter().map(|line| Some((folder.to_owned(), in_a_row(line)?))).collect()
}

/// The lines of the recipe that `make test` or `just test` runs, if they have nothing that only that program can read.
fn recipe(words: &[String], folder: &str, files: &dyn Files) -> Option<Vec<String>> {
    let [program, name] = words else { return None };
    let mut own = recipes::FILES.into_iter().filter(|file| recipes::program(file) == program);
    let (file, text) = own.find_map(|file| Some((file, files.read(&path::join(folder, file))?)))?;
    let all = recipes::parse(file, &text);
    let recipe = all.iter().find(|recipe| recipe.names.contains(&name.as_str()) && !recipe.has_parameters)?;
    let needs = recipe.needs.iter().map(|need| format!("{program} {need}"));
    let lines: Vec<String> = needs.chain(recipe.commands.iter().map(|command| command.text.clone())).collect();
    let sets_variables =
        text.lines().any(|line| ["export", "include", "set ", ".EXPORT"].iter().any(|it| line.starts_with(it)));
    let is_plain = !sets_variables
        && recipe.commands.iter().all(|command| !command.is_ignored)
        && lines.iter().all(|line| !line.contains('$') && !line.contains("{{"));
    is_plain.then(|| lines.into_iter().filter(|line| !line.is_empty() && !line.starts_with('#')).collect())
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
fn package_script(words: &[String], folder: &str, files: &dyn Files) -> Option<Commands> {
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
    let manifest: serde_json::Value = serde_json::from_str(&files.read(&path::join(folder, "package.json"))?).ok()?;
    let script = |name: &str| manifest["scripts"][name].as_str();
    let mut commands = in_a_row(script(&name)?)?;
    commands.last_mut()?.extend(rest.cloned());
    let first = script(&format!("pre{name}")).map_or(Some(Vec::new()), in_a_row)?;
    // Under Plug'n'Play there is no `node_modules`, and only Yarn can start a package's program.
    let has_no_packages = |above: &str| files.read(&path::join(above, ".pnp.cjs")).is_some();
    if program == "yarn" && path::upwards(folder).any(has_no_packages) {
        let starts_a_runner = |words: &&mut Vec<String>| runner::find(words).is_some();
        for words in commands.iter_mut().filter(starts_a_runner) {
            let at = words.iter().take_while(|word| word.contains('=')).count();
            words.splice(at..at, ["yarn".to_owned(), "exec".to_owned()]);
        }
    }
    Some([first, commands].concat())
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

    struct Project<'a>(&'a [(&'a str, &'a str)]);

    impl Files for Project<'_> {
        fn read(&self, file: &str) -> Option<String> {
            self.0.iter().find(|(path, _)| *path == file).map(|(_, text)| text.to_string())
        }

        fn folders_in(&self, folder: &str) -> Vec<String> {
            self.0.iter().filter_map(|(path, _)| Some(path::within(folder, path)?.split_once('/')?.0.into())).collect()
        }

        fn whole_path(&self, path: &str) -> String {
            format!("/shop/{path}")
        }
    }

    fn lines(line: &str, files: &[(&str, &str)]) -> String {
        let found = steps(line, &Project(files)).unwrap();
        found.iter().map(|step| format!("{}: {}", step.folder, step.words.join(" "))).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_workspace_is_followed_into_its_packages() {
        let packages = [
            ("apps/web/package.json", r#"{"name": "@shop/web", "scripts": {"test": "vitest run"}}"#),
            ("libs/a/money/package.json", r#"{"name": "money", "scripts": {"test": "mocha"}}"#),
            ("apps/docs/package.json", r#"{"name": "docs"}"#),
        ];
        let (web, both) = ("apps/web: vitest run", "apps/web: vitest run, libs/a/money: mocha");
        for root in [
            ("package.json", r#"{"workspaces": ["apps/*", "libs/**"]}"#),
            ("pnpm-workspace.yaml", "packages:\n  - 'apps/*'\n  - libs/**\n"),
        ] {
            for (line, expected) in [
                ("npm test --workspaces --if-present", both),
                ("npm run test -w apps/web", web),
                ("pnpm -r test", both),
                ("pnpm --filter web run test --bail", "apps/web: vitest run --bail"),
                ("pnpm --filter '!money' test", web),
                ("yarn workspaces foreach -A run test", both),
                ("yarn workspace @shop/web test", web),
                ("npx turbo run lint test --concurrency 2", both),
            ] {
                assert_eq!(lines(line, &[&packages[..], &[root]].concat()), expected, "{line}");
            }
            let turbo = ("turbo.json", r#"{"tasks": {"test": {"dependsOn": ["^build"]}}}"#);
            assert_eq!(
                lines("turbo test", &[&packages[..], &[root, turbo]].concat()),
                format!(": turbo run build, {both}")
            );
        }
    }

    #[test]
    fn tox_and_plain_recipes_are_written_out() {
        let ini = "[tox]\nenvlist = lint, py{311,312}\n[testenv]\nsetenv =\n  TZ = UTC\ncommands =\n  \
                   cov: coverage erase\n  pytest {posargs:tests}\n[testenv:lint]\ncommands = ruff check\n";
        assert_eq!(lines("tox", &[("tox.ini", ini)]), ": export TZ=\"UTC\", : pytest tests");
        let made = lines("python -m tox -- -x", &[("tox.ini", ini), (".tox/py312/pyvenv.cfg", "")]);
        assert!(made.contains("shop/.tox/py312/bin") && made.ends_with("pytest -x"), "{made}");
        let toml = "[tool.tox.env_run_base]\ncommands = [['pytest', { replace = 'posargs', default = ['tests'] }]]";
        assert_eq!(lines("tox -e py", &[("pyproject.toml", toml)]), ": pytest tests");

        let make =
            [("Makefile", "test: lint\n\t@cd api && pytest\n\tjest\nlint:\n\truff check\nall:\n\t$(PY) -m pytest\n")];
        assert_eq!([lines("make test", &make), lines("make all", &make)], ["api: pytest, : jest", ": make all"]);
    }

    #[test]
    fn scripts_are_written_out_and_linters_dropped() {
        let scripts = r#"{"scripts": {"pretest": "tsc", "test": "npm run lint && vitest run", "lint": "eslint ."}}"#;
        let read = &Project(&[("my web/package.json", scripts)]);
        let found = steps("cd 'my web' && npm ci; TZ=UTC npm test -- -t \"a && b\" 2>&1", read).unwrap();
        let lines: Vec<String> =
            found.iter().map(|step| format!("{}: {}", step.folder, step.words.join(" "))).collect();
        assert_eq!(lines, ["my web: export TZ=UTC", "my web: tsc", "my web: vitest run -t \"a && b\" 2>&1"]);
        let last = steps("pnpm -C 'my web' run test", read).unwrap().pop().unwrap();
        assert_eq!((last.folder.as_str(), last.words.join(" ").as_str()), ("my web", "vitest run"));
    }

    #[test]
    fn a_substitution_stays_one_word() {
        let found = steps("go test $(go list ./... | grep -v e2e) \\\n >log 2>&1", &Project(&[])).unwrap();
        assert_eq!(found[0].words, ["go", "test", "$(go list ./... | grep -v e2e)", ">log", "2>&1"]);
    }

    #[test]
    fn a_line_with_more_than_commands_in_a_row_is_left_whole() {
        for line in ["pytest | tail", "a || b", "(cd a; b)", "a & b", "if a; then b; fi", "a < b", "a # b"] {
            assert_eq!(steps(line, &Project(&[])), None, "{line}");
        }
    }
}
