//! Makefiles and justfiles.

use super::{Check, Folder, Kind};

const FILES: [&str; 6] = ["justfile", "Justfile", ".justfile", "GNUmakefile", "Makefile", "makefile"];
/// Each kind of check, with the recipes that may be it, best first.
const TARGETS: [(Kind, &[&str]); 3] =
    [(Kind::Test, &["test", "tests", "check"]), (Kind::Lint, &["lint"]), (Kind::Types, &["typecheck", "type-check"])];

fn program(file: &str) -> &'static str {
    if file.ends_with("ustfile") { "just" } else { "make" }
}

/// What follows the colon, if `line` begins the recipe `target` and that needs no argument.
fn definition<'a>(line: &'a str, target: &str, file: &str) -> Option<&'a str> {
    let (head, rest) = line.split_once(':').filter(|_| !line.starts_with([' ', '\t', '#']))?;
    let mut words = head.trim_start_matches('@').split_whitespace();
    let is_optional = |parameter: &str| parameter.starts_with('*') || parameter.contains('=');
    let is_named = match program(file) {
        "just" => words.next() == Some(target) && words.all(is_optional),
        _ => words.any(|word| word == target) && !head.contains('='),
    };
    (is_named && !rest.starts_with('=')).then_some(rest)
}

pub fn checks(folder: &Folder) -> Vec<Check> {
    let check = |(kind, targets): (Kind, &[&str])| {
        FILES.into_iter().find_map(|file| {
            let text = folder.read(file)?;
            let is_defined = |target: &&&str| text.lines().any(|line| definition(line, target, file).is_some());
            Some(Check::new(kind, format!("{} {}", program(file), targets.iter().find(is_defined)?)))
        })
    };
    TARGETS.into_iter().filter_map(check).collect()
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
        let lines: Vec<&str> = text.lines().collect();
        for (at, line) in lines.iter().enumerate() {
            let Some(needs) = words.iter().find_map(|word| definition(line, word, file)) else { continue };
            let body = lines[at + 1..].iter().take_while(|line| line.is_empty() || line.starts_with(['\t', ' ', '#']));
            let body: Vec<&str> = body.map(|line| line.trim_start_matches(['\t', ' ', '@', '-'])).collect();
            scripts.push(format!("{} {needs}\n{}", program(file), body.join("\n").replace("$(MAKE)", "make")));
        }
    }
    scripts
}
