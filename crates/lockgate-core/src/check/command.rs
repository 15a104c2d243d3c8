//! What a check's command line needs of the shell and the environment that it runs in.

use crate::project::shell::{self, Joint, Simple};

/// Programs whose exit code 1 means only that they found nothing.
const SEARCHES: &[&str] = &["grep", "egrep", "fgrep", "rg", "ag"];

/// Whether `line` has a pipe in which a failure of any command is to fail the check, as in `pytest | tee log`.
///
/// It is not so where the author tests what comes out of the pipe: `! lint | grep -v old`, `status | grep -q ready`,
/// `grep -r TODO . | wc -l`. There the first command may fail, or be cut off, when all is well.
pub fn pipe_would_hide_a_failure(line: &str) -> bool {
    let is_search = |command: &Simple| command.words.iter().take(2).any(|word| SEARCHES.contains(&word.as_str()));
    let is_quiet =
        |word: &String| word == "--quiet" || (word.starts_with('-') && !word.starts_with("--") && word.contains('q'));
    let commands = shell::commands(line);
    let tests_the_output = line.split_whitespace().any(|word| word == "!")
        || commands.iter().find(|command| !command.is("cd")).is_some_and(is_search)
        || commands.iter().any(|command| is_search(command) && command.words.iter().any(is_quiet));
    shell::split(line).commands.iter().any(|command| command.joint == Joint::Pipe) && !tests_the_output
}

/// The folder that `line` changes to before anything else.
pub fn first_folder(line: &str) -> Option<String> {
    let commands = shell::commands(line);
    let folders = commands.iter().map_while(|command| match &command.words[..] {
        [cd, folder] if cd == "cd" => Some(folder.clone()),
        _ => None,
    });
    folders.reduce(|outer, inner| format!("{outer}/{inner}"))
}

/// Whether `line` calls Python or one of its tools by a bare name, which a virtual environment would answer to.
pub fn calls_python(line: &str) -> bool {
    const PROGRAMS: &[&str] = &["python", "python3", "pytest", "ruff", "flake8", "mypy", "pyright"];
    shell::commands(line).iter().any(|command| command.words.first().is_some_and(|it| PROGRAMS.contains(&it.as_str())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_that_only_shows_the_output_is_told_from_one_that_tests_it() {
        for line in ["pytest | tee log", "cd a && make 2>&1 | tail -n 50", "pytest | grep -v Warning", "a|b || c"] {
            assert!(pipe_would_hide_a_failure(line), "{line}");
        }
        for line in
            ["a || b", "jest -t 'a|b'", "! lint | grep error", "a | grep -qx ok", "git grep TODO | wc -l | is 0"]
        {
            assert!(!pipe_would_hide_a_failure(line), "{line}");
        }
    }
}
