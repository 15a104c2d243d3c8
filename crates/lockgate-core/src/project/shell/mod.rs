//! The plain commands in a shell line. Shell text can always be disguised, so this serves early denials only.

use serde::{Deserialize, Serialize};

mod lexer;
#[cfg(test)]
mod tests;

pub use lexer::{Joint, in_a_row, split};

/// How deep `sh -c '…'` and `eval` are followed.
const SCRIPT_DEPTH: usize = 4;

const KEYWORDS: &[&str] = &["!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac"];

/// Programs that run the rest of their line: name, options that take a value, and operands before the command.
const WRAPPERS: &[(&str, &[&str], usize)] = &[
    ("builtin", &[], 0),
    ("command", &[], 0),
    ("doas", &["-u"], 0),
    ("env", &["-u", "--unset", "-C", "--chdir"], 0),
    ("exec", &["-a"], 0),
    ("nice", &["-n"], 0),
    ("nohup", &[], 0),
    ("setsid", &[], 0),
    ("stdbuf", &["-i", "-o", "-e"], 0),
    ("sudo", &["-u", "--user", "-g", "--group", "-D", "-p"], 0),
    ("time", &["-f", "-o"], 0),
    ("timeout", &["-k", "--kill-after", "-s", "--signal"], 1),
    ("xargs", &["-I", "-n", "-P", "-L", "-d", "-a"], 0),
];

/// Options that may stand before a subcommand and take a value.
const GLOBAL_OPTIONS: &[&str] =
    &["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "-R", "--repo", "--prefix", "--filter"];

/// Options whose value is free text, and so may look like an option.
const TEXT_OPTIONS: &[&str] = &["-m", "--message", "--body", "--title", "--subject"];

/// One command, with quotes removed. A substitution stands in a word as `$()`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Simple {
    /// `NAME=value`, before the program or given to `env`.
    pub assignments: Vec<String>,
    /// The program and its arguments; empty when the command only assigns.
    pub words: Vec<String>,
}

impl Simple {
    /// Whether this really runs `prefix`, such as `git push`: by the program's base name, past global options, and not
    /// as a request for help, a dry run or an abort. An option in `prefix` may stand anywhere.
    pub fn is(&self, prefix: &str) -> bool {
        let mut wanted = prefix.split_whitespace();
        let Some((program, arguments)) = self.words.split_first() else { return false };
        let program = base_name(program);
        if wanted.next().map(base_name) != Some(program) {
            return false;
        }
        let mut rest = arguments;
        for word in wanted {
            if word.starts_with('-') {
                if !options(arguments).any(|option| option == word) {
                    return false;
                }
                continue;
            }
            match past_options(rest, GLOBAL_OPTIONS).split_first() {
                Some((first, others)) if first == word => rest = others,
                _ => return false,
            }
        }
        let does_nothing = |option: &str| match option {
            "--help" | "--dry-run" | "--abort" | "--quit" => true,
            "-h" => matches!(program, "git" | "gh" | "lockgate"),
            "-n" => program == "git" && prefix.split_whitespace().nth(1) == Some("push"),
            _ => false,
        };
        !options(arguments).any(|option| does_nothing(option) && !prefix.split_whitespace().any(|word| word == option))
    }
}

fn options(arguments: &[String]) -> impl Iterator<Item = &str> {
    let before = std::iter::once("").chain(arguments.iter().map(String::as_str));
    let pairs = arguments.iter().map(String::as_str).zip(before).take_while(|(word, _)| *word != "--");
    pairs.filter(|(word, before)| word.starts_with('-') && !TEXT_OPTIONS.contains(before)).map(|(word, _)| word)
}

fn past_options<'a>(mut words: &'a [String], with_value: &[&str]) -> &'a [String] {
    while let Some(option) = words.first().filter(|word| word.starts_with(['-', '+'])) {
        words = words.get(if with_value.contains(&&**option) { 2 } else { 1 }..).unwrap_or_default();
    }
    words
}

fn base_name(program: &str) -> &str {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    name.strip_suffix(".exe").unwrap_or(name)
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        name.starts_with(|c: char| !c.is_ascii_digit())
            && name.trim_end_matches('+').chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

/// The commands that `line` runs, those in substitutions and in `sh -c '…'` included, with wrappers such as `env` and
/// `sudo` peeled off. Redirections and here-documents are dropped.
pub fn commands(line: &str) -> Vec<Simple> {
    read(line).commands
}

/// What a shell line plainly does.
#[derive(Debug, Default)]
pub struct Line {
    /// As [`commands`] gives them.
    pub commands: Vec<Simple>,
    /// The files that it writes with `>` or `>>`.
    pub written: Vec<String>,
}

pub fn read(line: &str) -> Line {
    let mut found = Line::default();
    collect(line, 0, &mut found);
    found
}

fn collect(line: &str, depth: usize, found: &mut Line) {
    let split = lexer::split(line);
    found.written.extend(split.written);
    for command in split.commands {
        let mut simple = peel(&command.words);
        let script = script(&simple.words).filter(|_| depth < SCRIPT_DEPTH);
        if script.is_some() {
            simple.words.clear();
        }
        if simple != Simple::default() {
            found.commands.push(simple);
        }
        if let Some(script) = script {
            collect(&script, depth + 1, found);
        }
    }
}

fn peel(mut words: &[String]) -> Simple {
    let mut assignments = Vec::new();
    while let Some((first, rest)) = words.split_first() {
        let only_looks_up = first == "command" && rest.first().is_some_and(|option| option.eq_ignore_ascii_case("-v"));
        words = if is_assignment(first) {
            assignments.push(first.clone());
            rest
        } else if KEYWORDS.contains(&&**first) {
            rest
        } else if let Some((_, with_value, operands)) = WRAPPERS.iter().find(|(name, ..)| *name == base_name(first))
            && let Some(command @ [_, ..]) = past_options(rest, with_value).get(*operands..)
            && !only_looks_up
        {
            command
        } else {
            break;
        };
    }
    Simple { assignments, words: words.to_vec() }
}

/// The shell text that these words hand to a shell.
fn script(words: &[String]) -> Option<String> {
    let (program, arguments) = words.split_first()?;
    match base_name(program) {
        "eval" => Some(arguments.join(" ")),
        "sh" | "bash" | "zsh" | "dash" | "ksh" => {
            let operands = past_options(arguments, &["-o", "+o", "-O", "-eo", "-euo"]);
            let flags = &arguments[..arguments.len() - operands.len()];
            let inline =
                flags.iter().any(|flag| flag.starts_with('-') && !flag.starts_with("--") && flag.contains('c'));
            operands.first().filter(|_| inline).cloned()
        }
        _ => None,
    }
}

/// A word as it was written, without its quotes.
pub fn unquoted(word: &str) -> String {
    if !word.contains(['\'', '"', '\\']) {
        return word.to_owned();
    }
    shlex::split(word).and_then(|mut words| words.pop()).unwrap_or_else(|| word.to_owned())
}

/// `text` as one word of a command line.
pub fn quoted(text: &str) -> String {
    shlex::try_quote(text).map(String::from).unwrap_or_default()
}

/// The words of `line`, only if it is one command that the shell runs exactly as written: no assignment, expansion,
/// substitution, glob, comment or redirection but a final `2>&1`. Wrappers are not peeled.
///
/// Such a line may be approved without a dialog, so this accepts what it knows to be inert and refuses all else.
pub fn sole(line: &str) -> Option<Vec<String>> {
    let line = line.trim_matches([' ', '\t', '\n']);
    if line.contains(|c: char| c.is_control() && c != '\n' && c != '\t') {
        return None;
    }
    let mut chars = line.strip_suffix(" 2>&1").unwrap_or(line).chars();
    let (mut words, mut word) = (Vec::new(), None::<String>);
    while let Some(c) = chars.next() {
        if c == ' ' || c == '\t' {
            words.extend(word.take());
            continue;
        }
        let text = word.get_or_insert_default();
        match c {
            '\'' | '"' => loop {
                match chars.next()? {
                    end if end == c => break,
                    '$' | '`' if c == '"' => return None,
                    '\\' if c == '"' => text.push(chars.next().filter(|next| "\"\\$`".contains(*next))?),
                    inner => text.push(inner),
                }
            },
            '\\' => text.push(chars.next().filter(|next| "'\" ".contains(*next))?),
            // zsh expands a word that begins with `=`.
            '=' if !words.is_empty() && !text.is_empty() => text.push(c),
            _ if c.is_alphanumeric() || "-_./:,@+".contains(c) => text.push(c),
            _ => return None,
        }
    }
    words.extend(word);
    (!words.is_empty()).then_some(words)
}
