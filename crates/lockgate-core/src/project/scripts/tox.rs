//! The commands of tox. They are run in the environment that tox has already made, since the copy has no network.

use super::Files;
use crate::project::shell::{quoted, unquoted};
use crate::project::{path, runner};

/// The script that `words`, run in `folder`, stand for. None unless they start tox, and one of its environments tests.
pub fn script(words: &[String], folder: &str, files: &dyn Files) -> Option<String> {
    let started = runner::find(words).filter(|started| started.command == "tox")?;
    let arguments = &words[started.length..];
    let given = arguments.iter().position(|word| word == "--").map(|at| arguments[at + 1..].join(" "));
    let settings = Settings::read(folder, files)?;
    let chosen = arguments.windows(2).find(|pair| pair[0] == "-e").map(|pair| unquoted(&pair[1]));
    let listed = chosen.or_else(|| settings.value("tox", "envlist")).or_else(|| settings.value("tox", "env_list"));
    let is_made = |name: &String| files.read(&path::join(folder, &format!(".tox/{name}/pyvenv.cfg"))).is_some();
    let mut names = names(&listed.unwrap_or("py".into()));
    names.sort_by_key(|name| !is_made(name));
    names.iter().find_map(|name| {
        let commands = settings.lines(name, "commands").join("\n").replace("\\\n", " ");
        let variables = ["setenv", "set_env"].iter().flat_map(|key| settings.lines(name, key));
        let exported = |line: String| {
            let (name, value) = line.split_once('=')?;
            Some(format!("export {}=\"{}\"\n", name.trim(), value.trim())).filter(|_| !value.contains("{env:"))
        };
        let place = files.whole_path(&path::join(folder, &format!(".tox/{name}/bin")));
        // The path is put together so that it stays the user's own in the copy, which has no `.tox`.
        let programs =
            is_made(name).then(|| format!("export PATH={}:\"$PATH\"\n", quoted(&place).replacen('/', "/''", 1)));
        let script: String = programs.into_iter().chain(variables.filter_map(exported)).chain([commands]).collect();
        let script = filled_in(&script, given.as_deref())?;
        let tests =
            |line: &str| runner::find_driver(&Vec::from_iter(line.split_whitespace().map(String::from))).is_some();
        script.lines().any(tests).then_some(script)
    })
}

/// `py{311,312}-django, lint` has three.
fn names(list: &str) -> Vec<String> {
    let Some((before, (choices, after))) =
        list.split_once('{').and_then(|(it, rest)| Some((it, rest.split_once('}')?)))
    else {
        return list.split([',', '\n', ' ']).filter(|name| !name.is_empty()).map(String::from).collect();
    };
    let mut all: Vec<String> =
        choices.split(',').flat_map(|it| names(&format!("{before}{}{after}", it.trim()))).collect();
    all.truncate(100);
    all
}

/// `script` with tox's substitutions made. None if it has one that is not known here.
fn filled_in(script: &str, given: Option<&str>) -> Option<String> {
    let Some((before, rest)) = script.split_once('{') else { return Some(script.to_owned()) };
    let (inside, after) = rest.split_once('}')?;
    let value = match inside.split_once(':').unwrap_or((inside, "")) {
        ("posargs", default) => given.unwrap_or(default),
        ("toxinidir" | "tox_root", _) => "$PWD",
        ("envtmpdir" | "env_tmp_dir" | "temp_dir" | "toxworkdir" | "work_dir", _) => "$TMPDIR",
        ("envpython" | "env_python", _) => "python",
        ("envname" | "env_name", _) => "py",
        ("/", _) => "/",
        ("tty", _) => "",
        _ => return None,
    };
    Some(format!("{before}{value}{}", filled_in(after, given)?)).filter(|_| !value.contains('{'))
}

/// Each setting by its section and key, as `tox.ini` would write it.
struct Settings(Vec<(String, String, String)>);

impl Settings {
    fn read(folder: &str, files: &dyn Files) -> Option<Self> {
        let read = |name: &str| files.read(&path::join(folder, name));
        let table = |name: &str| read(name)?.parse::<toml::Table>().ok();
        read("tox.ini").map(|text| Self::of_ini(&text)).or_else(|| {
            let own =
                table("tox.toml").or_else(|| table("pyproject.toml")?.get("tool")?.get("tox")?.as_table().cloned())?;
            let as_ini = own.get("legacy_tox_ini").and_then(toml::Value::as_str);
            Some(as_ini.map_or_else(|| Self::of_toml(&own), Self::of_ini))
        })
    }

    fn of_ini(text: &str) -> Self {
        let (mut all, mut section) = (Vec::<(String, String, String)>::new(), "");
        for line in text.lines().filter(|line| !line.trim_start().starts_with(['#', ';'])) {
            if let Some(name) = line.strip_prefix('[') {
                section = name.trim_end().trim_end_matches(']');
            } else if let Some((.., value)) = all.last_mut().filter(|_| line.starts_with([' ', '\t'])) {
                value.extend(["\n", line.trim()]);
            } else if let Some((key, value)) = line.split_once('=') {
                all.push((section.into(), key.trim().into(), value.trim().into()));
            }
        }
        Self(all)
    }

    fn of_toml(table: &toml::Table) -> Self {
        fn text(value: &toml::Value, separator: &str) -> String {
            match value {
                toml::Value::Array(all) => all.iter().map(|it| text(it, " ")).collect::<Vec<_>>().join(separator),
                toml::Value::Table(it) if it.contains_key("replace") => {
                    format!("{{posargs:{}}}", it.get("default").map(|it| text(it, " ")).unwrap_or_default())
                }
                toml::Value::Table(all) => all.iter().map(|(key, it)| format!("{key}={}\n", text(it, " "))).collect(),
                other => other.as_str().unwrap_or_default().into(),
            }
        }
        let mut sections = vec![("tox".to_owned(), Some(table))];
        sections.push(("testenv".into(), table.get("env_run_base").and_then(toml::Value::as_table)));
        let environments = table.get("env").and_then(toml::Value::as_table).into_iter().flatten();
        sections.extend(environments.map(|(name, own)| (format!("testenv:{name}"), own.as_table())));
        let settings = sections.iter().flat_map(|(section, table)| {
            table.iter().flat_map(|it| *it).map(|(key, value)| (section.clone(), key.clone(), text(value, "\n")))
        });
        Self(settings.collect())
    }

    fn value(&self, section: &str, key: &str) -> Option<String> {
        self.0.iter().find(|it| it.0 == section && it.1 == key).map(|it| it.2.clone())
    }

    /// The lines of a setting that apply to the environment `name`. One may begin with a condition, as `cov: …` does.
    fn lines(&self, name: &str, key: &str) -> Vec<String> {
        let value = self.value(&format!("testenv:{name}"), key).or_else(|| self.value("testenv", key));
        let has =
            |factor: &str| name.split('-').any(|it| it == factor.trim_start_matches('!')) != factor.starts_with('!');
        let applying = |line: &str| match line.split_once(": ").filter(|(condition, _)| !condition.contains([' ', '=']))
        {
            Some((condition, rest)) => {
                names(condition).iter().any(|it| it.split('-').all(has)).then(|| rest.to_owned())
            }
            None => (!line.is_empty()).then(|| line.to_owned()),
        };
        value.iter().flat_map(|value| value.lines()).filter_map(applying).collect()
    }
}
