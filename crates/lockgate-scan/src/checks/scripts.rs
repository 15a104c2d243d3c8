//! The files that hold commands: a package's scripts, make and just targets, CI definitions and shell scripts.

use std::collections::BTreeMap;

use super::shell::{Command, commands};
use lockgate_core::project::path;
use lockgate_core::project::scripts::recipes::{self, Recipe};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Package,
    Targets,
    Ci,
    Shell,
}

/// Scripts by name. A file that is one script has the empty name.
pub type Scripts = BTreeMap<String, Vec<Command>>;

impl Format {
    pub fn of(path: &str, text: &str) -> Option<Self> {
        let (name, extension) = (path::name(path), path::extension(path));
        let in_ci = [".github/workflows/", ".github/actions/", ".circleci/", ".buildkite/", ".forgejo/"]
            .iter()
            .any(|it| path.starts_with(it));
        let ci_name =
            [".gitlab-ci", ".travis", "azure-pipelines", "bitbucket-pipelines"].iter().any(|it| name.starts_with(it));
        match name {
            "package.json" | "composer.json" | "deno.json" => Some(Self::Package),
            _ if recipes::FILES.contains(&name) => Some(Self::Targets),
            _ if matches!(extension, "yml" | "yaml") && (in_ci || ci_name) => Some(Self::Ci),
            _ if matches!(extension, "sh" | "bash") => Some(Self::Shell),
            _ => text.lines().next().filter(|it| it.starts_with("#!") && it.contains("sh")).map(|_| Self::Shell),
        }
    }

    /// `None` if the text cannot be read in this format, which its own tool will complain of.
    pub fn read(self, text: &str) -> Option<Scripts> {
        let lines: Vec<(usize, &str)> = (1..).zip(text.lines()).collect();
        let whole = |commands| Some(Scripts::from([(String::new(), commands)]));
        match self {
            _ if text.is_empty() => Some(Scripts::new()),
            Self::Package => package(text),
            Self::Targets => Some(targets(if text.contains("\n\t") { "Makefile" } else { "justfile" }, text)),
            Self::Ci => whole(ci(&lines)),
            Self::Shell => whole(commands(&lines, lines[0].1.starts_with("#!") && lines[0].1.contains(" -e"))),
        }
    }
}

fn package(text: &str) -> Option<Scripts> {
    let package: serde_json::Value = serde_json::from_str(text).ok()?;
    let table = ["scripts", "tasks"].iter().find_map(|key| package.get(key)?.as_object());
    let mut lines = BTreeMap::new();
    let from_table =
        (1..).zip(text.lines()).skip_while(|(_, line)| !line.contains("\"scripts\"") && !line.contains("\"tasks\""));
    for (number, line) in from_table {
        lines.entry(line.split('"').nth(1).unwrap_or_default()).or_insert(number);
    }
    let script = |(name, value): (&String, &serde_json::Value)| {
        let line = lines.get(name.as_str()).copied().unwrap_or(1);
        let parts = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        (
            name.clone(),
            parts.iter().filter_map(|part| part.as_str()).flat_map(|part| commands(&[(line, part)], false)).collect(),
        )
    };
    Some(table.into_iter().flatten().map(script).collect())
}

fn targets(name: &str, text: &str) -> Scripts {
    let mut scripts = Scripts::new();
    for Recipe { line, names, needs, commands: lines, .. } in recipes::parse(name, text) {
        let script = scripts.entry(names[0].to_owned()).or_default();
        script.extend(needs.into_iter().map(|need| Command {
            line,
            words: vec!["make".into(), need.into()],
            masked: false,
        }));
        for part in lines {
            let commands = commands(&[(part.line, &part.text)], false).into_iter();
            script.extend(commands.map(|it| Command { masked: it.masked || part.is_ignored, ..it }));
        }
    }
    scripts
}

/// One line of YAML: how deep its key stands, whether it begins an item of a list, its key and its value.
struct Entry<'a> {
    line: usize,
    depth: usize,
    item: bool,
    key: &'a str,
    value: &'a str,
    whole: &'a str,
}

/// Reads CI definitions by indentation, which keeps line numbers and serves every vendor's layout.
fn ci(lines: &[(usize, &str)]) -> Vec<Command> {
    let entries: Vec<Entry> = lines
        .iter()
        .filter_map(|(line, text)| {
            let whole = text.trim_start().strip_prefix("- ").unwrap_or(text).trim_start();
            let (key, value) = whole.split_once(':').unwrap_or((whole, ""));
            let (depth, item) = (text.len() - whole.len(), text.trim_start().starts_with("- "));
            let entry = Entry { line: *line, depth, item, key, value: value.trim(), whole: whole.trim_end() };
            (!whole.is_empty() && !whole.starts_with('#')).then_some(entry)
        })
        .collect();
    // Each mapping is a step or a job. It is known by its first entry, and the stack holds those around the present one.
    let (mut around, mut switches) = (Vec::<(usize, usize)>::new(), BTreeMap::new());
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(entry) = entries.get(at) {
        while around.pop_if(|(depth, _)| *depth > entry.depth || (*depth == entry.depth && entry.item)).is_some() {}
        if around.last().is_none_or(|(depth, _)| *depth < entry.depth) && around.len() < 32 {
            around.push((entry.depth, at));
        }
        let value = entry.value.split(" #").next().unwrap_or_default().trim_matches(['$', '{', '}', ' ', '"', '\'']);
        let never = value == "false" || value.starts_with("false &&") || value.ends_with("&& false");
        let mapping = around.last().map_or(0, |(_, first)| *first);
        at += 1;
        let script = match (entry.key, value) {
            ("continue-on-error" | "allow_failure" | "continueOnError" | "soft_fail", "true") => {
                switches.entry(mapping).or_insert(false);
                continue;
            }
            ("if" | "condition", _) if never => {
                switches.insert(mapping, true);
                continue;
            }
            // What a step is called may be all that shows it to be a check.
            ("name", _) if around.len() > 1 => {
                vec![Command { line: entry.line, words: vec!["name:".into(), value.into()], masked: false }]
            }
            ("uses", _) => vec![Command {
                line: entry.line,
                words: vec!["uses:".into(), value.split('@').next().unwrap_or(value).into()],
                masked: false,
            }],
            ("run" | "script" | "command" | "commands" | "bash", _) => {
                let nested = entries[at..].iter().take_while(|next| next.depth > entry.depth);
                let mut body: Vec<(usize, &str)> = nested.map(|next| (next.line, next.whole)).collect();
                if entry.value.is_empty() && body.iter().any(|(_, line)| line.starts_with("command:")) {
                    continue;
                }
                at += body.len();
                if !entry.value.starts_with(['|', '>']) {
                    body.insert(0, (entry.line, entry.value));
                }
                body.iter_mut().for_each(|(_, line)| *line = unquoted(line));
                let folded = entry
                    .value
                    .starts_with('>')
                    .then(|| body.iter().map(|(_, line)| *line).collect::<Vec<_>>().join(" "));
                commands(&folded.as_deref().map_or(body, |text| vec![(entry.line, text)]), true)
            }
            _ => continue,
        };
        found.push((around.clone(), script));
    }
    let settle = |(around, script): (Vec<(usize, usize)>, Vec<Command>)| {
        let switch = around.iter().filter_map(|(_, mapping)| switches.get(mapping)).max().copied();
        script
            .into_iter()
            .filter(move |_| switch != Some(true))
            .map(move |it| Command { masked: it.masked || switch.is_some(), ..it })
    };
    found.into_iter().flat_map(settle).collect()
}

fn unquoted(value: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| value.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(value)
}
