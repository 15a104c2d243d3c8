//! Reads shell text far enough to tell which checks it runs, on what, and whether their failure counts.

use crate::syntax::word_matches;
use lockgate_core::project::linter;
use lockgate_core::project::path;
use lockgate_core::project::runner::{self, javascript};
use lockgate_core::project::shell::{self, Joint};

/// Programs that run a script or a target by its name.
const TASK_RUNNERS: &[&str] =
    &["npm", "pnpm", "yarn", "bun", "make", "just", "task", "composer", "deno", "run-s", "run-p"];
/// Commands that check nothing and start nothing that does.
const IDLE: &[&str] = &[
    "echo", "printf", "true", ":", "exit", "return", "set", "cd", "export", "sleep", "fi", "done", "esac", "else", "}",
    "{", "mkdir", "rm", "cp", "ls", "cat", "touch", "which", "name:", "[", "[[",
];

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub line: usize,
    pub words: Vec<String>,
    /// Whether its failure is lost.
    pub masked: bool,
}

/// What a command checks with.
pub struct Check<'a> {
    pub tool: String,
    pub tests: bool,
    pub arguments: &'a [String],
    narrowing: &'static [&'static str],
}

/// Whether a script or target of this name is a check.
pub fn names_a_check(name: &str) -> bool {
    let mut words = name.split([':', '-', '_', '.']);
    let side_job = ["watch", "fix", "update", "debug", "ui", "clean"].iter().any(|word| name.ends_with(word));
    !side_job
        && words
            .any(|word| matches!(word, "test" | "tests" | "spec" | "lint" | "check" | "typecheck" | "verify" | "e2e"))
}

fn only_reports(name: &str) -> bool {
    ["report", "result", "publish", "upload", "summary", "comment", "install", "cache"]
        .iter()
        .any(|it| name.contains(it))
}

/// Whether an option is a common one that takes no value.
fn is_switch(option: &str) -> bool {
    matches!(
        option,
        "-race" | "-vv" | "-cover" | "--verbose" | "--quiet" | "--run" | "--ci" | "--coverage" | "--runInBand"
    )
}

/// The options among `words` that match `narrowing`, each with its value.
pub fn narrowing(words: &[String], narrowing: &[&str]) -> Vec<String> {
    let narrows = |word: &str| {
        let option = word.split('=').next().unwrap_or(word);
        !word.ends_with("=false") && narrowing.iter().any(|pattern| word_matches(pattern, option))
    };
    let with_value = |(at, word): (usize, &String)| match words.get(at + 1) {
        Some(value) if !word.contains('=') && !value.starts_with('-') => format!("{word} {value}"),
        _ => word.replacen('=', " ", 1),
    };
    words.iter().enumerate().filter(|(_, word)| narrows(word)).map(with_value).collect()
}

impl Command {
    pub fn text(&self) -> String {
        self.words.join(" ")
    }

    pub fn is_idle(&self) -> bool {
        let asks = |word: &String| matches!(word.as_str(), "--version" | "--help");
        let only_sets = self.words.iter().all(|word| word.contains('='));
        // `node -e 0` is too short to check anything.
        let inline = matches!(&self.words[..], [_, flag, program] if matches!(flag.as_str(), "-e" | "-c") && program.len() < 17)
            && ["node", "python", "python3", "ruby", "sh", "bash"].contains(&self.words[0].as_str());
        only_sets || inline || IDLE.contains(&self.words[0].as_str()) || self.words.iter().any(asks)
    }

    /// Whether it is the title of a CI step or job, and speaks of tests or lint.
    pub fn is_title_of_a_check(&self) -> bool {
        let title =
            self.words.get(1).filter(|_| self.words[0] == "name:").map(|it| it.to_ascii_lowercase().replace(' ', "-"));
        title.is_some_and(|it| names_a_check(&it) && !it.contains("check") && !only_reports(&it))
    }

    /// Whether it starts an action or a program that is named like a check, such as `golangci-lint-action`.
    pub fn names_a_check(&self) -> bool {
        let is_action = self.words[0] == "uses:";
        let program = self.words.get(usize::from(is_action)).filter(|it| is_action || it.contains('/'));
        program.is_some_and(|it| names_a_check(path::name(it)) && !only_reports(it))
    }

    pub fn check(&self) -> Option<Check<'_>> {
        let installs = |word: &String| matches!(word.as_str(), "install" | "add" | "require" | "get");
        if self.is_idle() || self.words.iter().any(|word| word == "deploy") {
            return None;
        }
        let of_a_tool = |tool: &str, tests, length: usize, narrowing| Check {
            tool: tool.to_owned(),
            tests,
            arguments: &self.words[length..],
            narrowing,
        };
        if self.words[0] == "uses:" {
            return None;
        } else if let Some(started) = runner::find(&self.words) {
            return Some(of_a_tool(started.command, true, started.length, started.runner.narrowing));
        } else if let Some((tool, length)) = linter::find(&self.words) {
            return Some(of_a_tool(tool, false, length, linter::NARROWING));
        }
        self.words.iter().take(12).take_while(|word| !installs(word)).enumerate().find_map(|(at, word)| {
            let program = path::name(word);
            let rest = &self.words[at + 1..];
            let task = rest.iter().position(|word| names_a_check(word)).filter(|_| TASK_RUNNERS.contains(&program));
            let (name, arguments) = match task {
                Some(position) => (rest[position].as_str(), &rest[position + 1..]),
                None if at <= 1 && program.ends_with(".sh") && names_a_check(program) => (program, rest),
                None => return None,
            };
            let tests = !name.contains("lint") && !name.contains("type");
            Some(Check { tool: format!("task {name}"), tests, arguments, narrowing: javascript::NARROWING })
        })
    }
}

impl Check<'_> {
    pub fn narrowing(&self) -> Vec<String> {
        narrowing(self.arguments, self.narrowing)
    }

    /// The files, folders and names that it is told to check. None means all.
    pub fn targets(&self) -> Vec<&str> {
        let is_target = |(at, word): &(usize, &String)| {
            let after_option =
                *at > 0 && self.arguments[at - 1].starts_with('-') && !self.arguments[at - 1].contains('=');
            let names_tests =
                ["test", "Test", "spec", "Spec"].iter().any(|it| word.contains(it)) || word.starts_with("./");
            let path = names_tests && word.contains(['/', '.']) && !word.contains("config") && !word.contains("cover");
            let takes_a_path = after_option && self.arguments[at - 1].len() > 2 && !is_switch(&self.arguments[at - 1]);
            let filter = self.tool == "cargo test" && !after_option;
            !word.starts_with(['-', '$', '{'])
                && !word.contains(['=', '>', '}'])
                && !word.starts_with("matrix.")
                && ((path && !takes_a_path) || filter)
        };
        let targets = self.arguments.iter().enumerate().filter(is_target);
        targets.map(|(_, word)| word.trim_start_matches("./").trim_end_matches("...").trim_end_matches('/')).collect()
    }
}

/// The commands of `lines`, which run as one script. `stops_on_error` is how its shell starts.
pub fn commands(lines: &[(usize, &str)], mut stops_on_error: bool) -> Vec<Command> {
    let mut found: Vec<Command> = Vec::new();
    // The commands from `unsettled` on fail the script only if nothing later hides their status.
    let (mut unsettled, mut depth, mut pending) = (0, 0usize, None::<(usize, String)>);
    for (number, text) in lines {
        let (line, mut joined) = pending.take().unwrap_or((*number, String::new()));
        joined.push_str(text.trim_end_matches('\\'));
        if text.ends_with('\\') {
            pending = Some((line, joined + " "));
            continue;
        }
        let mut chain = found.len();
        for (joint, mut words) in split(&joined) {
            let keyword = words[0].clone();
            match keyword.as_str() {
                "if" | "case" | "for" | "while" | "function" | "{" => depth += 1,
                "fi" | "esac" | "done" | "}" => depth = depth.saturating_sub(1),
                _ if words.last().is_some_and(|last| last == "{") => depth += 1,
                "set" if words.iter().any(|it| it.starts_with('+') && it.contains('e')) => stops_on_error = false,
                "set" if words.iter().any(|it| it.starts_with('-') && it.contains('e')) => stops_on_error = true,
                _ => {}
            }
            if matches!(keyword.as_str(), "if" | "then" | "do" | "else" | "!" | "{") && words.len() > 1 {
                words.remove(0);
            }
            let succeeds = matches!(words[0].as_str(), "true" | ":" | "echo" | "printf") || words == ["exit", "0"];
            let reads_status = words.iter().any(|word| word.contains("$?") || word.contains("PIPESTATUS"));
            if joint == Joint::Or && succeeds && !joined.contains("exit 1") {
                found[chain..].iter_mut().for_each(|command| command.masked = true);
            } else if joint == Joint::Or || reads_status || keyword == "if" {
                unsettled = found.len() + 1;
            } else if joint == Joint::Then {
                if succeeds && depth == 0 && !stops_on_error {
                    found.iter_mut().skip(unsettled).for_each(|command| command.masked = true);
                    unsettled = found.len();
                }
                chain = found.len();
            }
            let leaves = words[0] == "exit" && words.get(1).is_none_or(|code| code == "0");
            if leaves
                && depth == 0
                && (joint == Joint::Then
                    || (joint == Joint::And && found[chain..].iter().all(|it| it.words[0] == "echo")))
            {
                return found;
            }
            found.push(Command { line, words, masked: false });
            if stops_on_error {
                unsettled = found.len();
            }
        }
    }
    found
}

/// The commands of one line, each with what stands before it.
pub fn split(line: &str) -> impl Iterator<Item = (Joint, Vec<String>)> {
    let commands = shell::split(line).commands.into_iter().filter(|it| !it.is_nested && !it.words.is_empty());
    commands.map(|command| (command.joint, command.words))
}
