//! The commands that run one script in several packages of a workspace.

use serde_json::Value;

use super::Files;
use crate::glob;
use crate::project::path;
use crate::project::shell::unquoted;

/// The options that choose packages, by name or by folder.
const CHOOSING: &[&str] = &["-w", "--workspace", "-F", "--filter", "--scope", "--include"];
const VALUED: &[&str] = &["--concurrency", "--workspace-concurrency", "--jobs", "-j", "--output-logs", "--log-order"];
/// How deep `**` is followed.
const DEPTH: usize = 3;

/// One script, asked of several packages.
pub struct Spread {
    pub script: String,
    /// Of the packages that have it.
    pub folders: Vec<String>,
    /// What the script is given.
    pub arguments: Vec<String>,
    /// The command that builds what the script needs, where turbo would.
    pub build: Option<Vec<String>>,
}

/// What `words`, run in `folder`, ask of the workspace there. None for any other command.
pub fn spread(words: &[String], folder: &str, files: &dyn Files) -> Option<Spread> {
    let (own, passed_on) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    let at = own.iter().rposition(|word| ["turbo", "lerna"].contains(&word.as_str())).unwrap_or(0);
    let (program, mut rest) = (own.get(at)?.as_str(), own[at + 1..].iter().map(|word| unquoted(word)));
    let (mut chosen, mut operands, mut is_of_all) = (Vec::new(), Vec::new(), false);
    while let Some(word) = rest.next() {
        match word.split_once('=').unwrap_or((&word, "")) {
            // To pnpm it means the workspace's root.
            ("-w", _) if program == "pnpm" => return None,
            (option, "") if CHOOSING.contains(&option) => chosen.extend(rest.next()),
            (option, value) if CHOOSING.contains(&option) => chosen.push(value.to_owned()),
            (option, "") if VALUED.contains(&option) => _ = rest.next(),
            ("-r" | "--recursive" | "-ws" | "--workspaces", _) => is_of_all = true,
            ("workspaces", _) if program == "yarn" => is_of_all = true,
            ("workspace", _) if program == "yarn" => chosen.extend(rest.next()),
            ("run" | "run-script" | "foreach", _) if operands.is_empty() => {}
            _ if word.starts_with('-') && (operands.is_empty() || !["pnpm", "yarn"].contains(&program)) => {}
            _ => operands.push(word),
        }
    }
    let is_a_manager = ["npm", "pnpm", "yarn", "bun"].contains(&program) && (is_of_all || !chosen.is_empty());
    if !is_a_manager && !["turbo", "lerna"].contains(&program) {
        return None;
    }
    // turbo takes several tasks.
    let is_it = |operand: &String| program != "turbo" || operands.len() == 1 || operand.contains("test");
    let script = operands.iter().find(|operand| is_it(operand))?.clone();
    let is_asked = |member: &String| {
        let manifest = manifest(member, files);
        let name = manifest["name"].as_str().unwrap_or_default();
        let fits = |choice: &str| {
            let choice = choice.trim_start_matches("...").trim_end_matches("...").trim_matches(['{', '}']);
            let is_named = [name, path::name(name)].iter().any(|name| fast_glob::glob_match(choice, name));
            is_named || choice == "*" || glob::matches(&format!("./{}", path::join(folder, choice)), member)
        };
        let (left_out, wanted): (Vec<&String>, Vec<_>) = chosen.iter().partition(|choice| choice.starts_with('!'));
        manifest["scripts"][&script].is_string()
            && (wanted.is_empty() || wanted.iter().any(|choice| fits(choice)))
            && !left_out.iter().any(|choice| fits(&choice[1..]))
    };
    let folders: Vec<String> = members(folder, files).into_iter().filter(is_asked).collect();
    let own_arguments = operands.iter().skip(1).filter(|_| program != "turbo").cloned();
    let arguments = own_arguments.chain(passed_on.iter().skip(1).cloned()).collect();
    let build = (program == "turbo" && needs_a_build(&script, folder, files))
        .then(|| [&own[..=at], &["run".to_owned(), "build".to_owned()]].concat());
    (!folders.is_empty()).then_some(Spread { script, folders, arguments, build })
}

fn manifest(folder: &str, files: &dyn Files) -> Value {
    json(&path::join(folder, "package.json"), files)
}

fn json(file: &str, files: &dyn Files) -> Value {
    files.read(file).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

fn needs_a_build(task: &str, folder: &str, files: &dyn Files) -> bool {
    let settings = json(&path::join(folder, "turbo.json"), files);
    let needs = ["tasks", "pipeline"].iter().filter_map(|key| settings[key][task]["dependsOn"].as_array()).flatten();
    needs.filter_map(Value::as_str).any(|need| need.trim_start_matches('^') == "build")
}

/// The folders that the workspace in `folder` names.
fn members(folder: &str, files: &dyn Files) -> Vec<String> {
    let of_pnpm =
        files.read(&path::join(folder, "pnpm-workspace.yaml")).and_then(|it| serde_saphyr::from_str(&it).ok());
    let (own, of_pnpm): (Value, Value) = (manifest(folder, files), of_pnpm.unwrap_or_default());
    let lists = [&of_pnpm["packages"], &own["workspaces"], &own["workspaces"]["packages"]];
    let patterns = lists.into_iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str);
    let (left_out, patterns): (Vec<&str>, Vec<&str>) = patterns.partition(|pattern| pattern.starts_with('!'));
    let mut found = Vec::new();
    for pattern in patterns {
        let pattern = path::join(folder, pattern);
        let fixed = path::upwards(&pattern).find(|part| !part.contains(['*', '{'])).unwrap_or_default();
        let mut level = vec![fixed.to_owned()];
        for _ in 0..=DEPTH {
            found.extend(level.iter().filter(|place| fast_glob::glob_match(&pattern, place)).cloned());
            level.retain(|place| pattern.contains("**") || place.split('/').count() <= pattern.matches('/').count());
            let inside =
                |place: &String| files.folders_in(place).iter().map(|it| path::join(place, it)).collect::<Vec<_>>();
            level = level.iter().flat_map(inside).filter(|place| path::name(place) != "node_modules").collect();
        }
    }
    found.retain(|place| place != folder && !left_out.iter().any(|it| fast_glob::glob_match(&it[1..], place)));
    found.sort();
    found.dedup();
    found
}
