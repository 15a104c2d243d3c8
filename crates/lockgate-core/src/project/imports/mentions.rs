//! What one file's text says of other files.

use serde::{Deserialize, Serialize};

use crate::project::path;

/// Besides source, these can name other files.
const TEMPLATES: &[&str] = &["css", "erb", "hbs", "htm", "html", "j2", "jinja", "jinja2", "mdx", "njk", "scss", "twig"];
/// A longer string is no path.
const LONGEST: usize = 200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Mention {
    /// What JavaScript or Go imports.
    Import(String),
    /// A dotted name of Python or Java. One that begins with dots is relative.
    Module(String),
    /// A string that looks like the name of a file.
    File(String),
    /// Files that are imported by a pattern.
    Pattern(String),
    /// The other files of its folder, which a Go file uses with no import.
    Folder,
    /// The name of the package or module that this manifest declares.
    OwnName(String),
}

/// Whether the file at `path` is worth reading for its [`mentions`].
pub fn can_have_any(path: &str) -> bool {
    let is_text = path::is_source(path) || TEMPLATES.contains(&path::extension(path)) || path::is_manifest(path);
    is_text && path::is_written_here(path)
}

pub fn mentions(path: &str, text: &str) -> Vec<Mention> {
    let extension = path::extension(path);
    let is_code = |line: &&str| !["//", "# ", "* ", "/*", "<!--"].iter().any(|start| line.starts_with(start));
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(is_code);
    let mut found = Vec::from_iter(own_name(path, text).map(Mention::OwnName));
    found.extend((extension == "go").then_some(Mention::Folder));
    // The text before a string may be on the line above, as in `import(\n"./page")`.
    let mut above = "";
    while let Some(line) = lines.next() {
        if ["py", "java", "kt"].contains(&extension) && (line.starts_with("import ") || line.starts_with("from ")) {
            let mut statement = line.split('#').next().unwrap_or(line).to_owned();
            while (statement.ends_with('\\') || statement.contains('(') && !statement.contains(')'))
                && let Some(more) = lines.next()
            {
                statement.extend([" ", more.split('#').next().unwrap_or(more)]);
            }
            found.extend(modules(&statement).into_iter().map(Mention::Module));
            continue;
        }
        for (before, string) in strings(line) {
            found.extend(of_a_string(extension, if before.is_empty() { above } else { before }, string));
        }
        above = line;
    }
    found
}

fn own_name(path: &str, text: &str) -> Option<String> {
    match path::name(path) {
        "package.json" => Some(serde_json::from_str::<serde_json::Value>(text).ok()?["name"].as_str()?.to_owned()),
        "go.mod" => Some(text.lines().find_map(|line| line.strip_prefix("module "))?.trim().to_owned()),
        _ => None,
    }
}

/// The dotted names of `import a.b, c as d` and of `from a import (b, c)`.
fn modules(statement: &str) -> Vec<String> {
    let (from, names) = match statement.strip_prefix("from ").and_then(|rest| rest.split_once(" import")) {
        Some((from, names)) => (from.trim(), names),
        None => ("", statement.trim_start_matches("import ").trim_start_matches("static ")),
    };
    let dot = if from.is_empty() || from.ends_with('.') { "" } else { "." };
    let names =
        names.split(',').filter_map(|name| name.split(['(', ')', '\\', ' ', ';']).find(|word| !word.is_empty()));
    names.map(|name| format!("{from}{dot}{name}")).collect()
}

/// The strings on `line` that have no space in them, each with the text before it. A template's may lie in another.
fn strings(line: &str) -> impl Iterator<Item = (&str, &str)> {
    let quotes = || line.match_indices(['"', '\'', '`']);
    quotes().zip(quotes().skip(1)).filter_map(|((open, sign), (close, closing))| {
        let string = &line[open + 1..close];
        let is_a_name = sign == closing && (1..LONGEST).contains(&string.len()) && !string.contains(' ');
        is_a_name.then(|| (line[..open].trim_end(), string))
    })
}

fn of_a_string(extension: &str, before: &str, string: &str) -> Vec<Mention> {
    let name = string.split(['?', '#']).find(|part| !part.is_empty()).unwrap_or(string);
    let imports = ["from", "import", "import(", "require("].iter().any(|word| before.ends_with(word));
    if name.starts_with('.') && (name.contains("${") || name.contains('*')) {
        // `./pages/${name}.vue`
        let parts: Vec<&str> = name.split("${").map(|part| part.split_once('}').map_or(part, |it| it.1)).collect();
        let pattern = if name.contains("${") { parts.join("*") + "*" } else { name.to_owned() };
        return Vec::from_iter((imports || before.contains("glob")).then_some(Mention::Pattern(pattern)));
    }
    if (imports && extension != "py") || (extension == "go" && name.contains('/') && path::extension(name).is_empty()) {
        return vec![Mention::Import(name.into())];
    }
    // `shop.urls`, `shop.app:create`
    let dotted = name.split(':').next().unwrap_or(name);
    let is_dotted = dotted.split('.').all(|part| !part.is_empty() && part.chars().all(crate::text::is_of_a_word));
    let may_be_a_module = ["py", "toml"].contains(&extension) && is_dotted && name.contains(['.', ':']);
    let module = may_be_a_module.then(|| Mention::Module(dotted.into()));
    let is_a_path = !path::extension(name).is_empty() || name.starts_with("./") || name.starts_with("../");
    module.into_iter().chain(is_a_path.then(|| Mention::File(name.into()))).collect()
}
