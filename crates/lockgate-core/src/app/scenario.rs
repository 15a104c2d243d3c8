//! `scenarios.yaml`: steps that use the product through its front door.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_saphyr::Spanned;

use crate::parse::Problem;

/// The name of the file, in a run's folder or in lockgate's own.
pub const FILE: &str = "scenarios.yaml";
/// The scenario that takes the tour past the login.
pub const SIGNED_IN: &str = "signed_in";
/// The most steps of one scenario, with those that it uses.
const STEPS: usize = 200;
const FILE_BYTES: usize = 256 << 10;
const METHODS: &[&str] = &["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

/// Scenarios by name. Each is a list of steps.
#[derive(JsonSchema)]
pub struct Scenarios(pub BTreeMap<String, Vec<Written>>);

/// One step. It has one of `use`, `open`, `click`, `fill`, `select`, `press`, `see`, `gone`, `request` and `run`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Written {
    /// Follow the steps of the scenario of this name.
    r#use: Option<String>,
    /// Open the page at this path.
    open: Option<String>,
    /// Click the control that has this accessible name or visible text.
    click: Option<String>,
    /// Type into each field, by its label or placeholder.
    fill: Option<Map<String, Value>>,
    /// Choose an option in each list, by its label.
    select: Option<Map<String, Value>>,
    /// Press a key, such as `Enter`.
    press: Option<String>,
    /// Wait until the page shows this text.
    see: Option<String>,
    /// Wait until the page does not show this text.
    gone: Option<String>,
    /// Send a request, such as `POST /api/refund`.
    request: Option<String>,
    /// Run the program with these words. No shell sees them.
    run: Option<String>,
    /// With `click`, `fill` or `select`: some text of the row or the form that has the control.
    r#in: Option<String>,
    /// With `open`, `request` or `run`: which app, where there are several.
    app: Option<String>,
    /// With `request`: its body, as JSON.
    json: Option<Value>,
    /// With `request`: its body, as a form.
    form: Option<Map<String, Value>>,
    /// With `request`: the headers to send.
    headers: Option<Map<String, Value>>,
    /// With `request`: the status of the answer. Default: any under 400.
    status: Option<u16>,
    /// With `request`: text that the answer has, a list of such texts, or fields that its JSON has.
    has: Option<Value>,
    /// With `request`: names for parts of its JSON, as in `{id: order.id}`. Later steps write `${id}`.
    keep: Option<Map<String, Value>>,
    /// With `run`: text that the program prints.
    prints: Option<String>,
    /// With `run`: its exit code. Default: 0.
    exit: Option<i32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scenario {
    pub name: String,
    pub path: String,
    pub line: usize,
    /// With those of the scenarios that it uses.
    pub steps: Vec<Step>,
    /// A step of its own says what must come of it.
    pub expects_something: bool,
    /// It begins with the scenario [`SIGNED_IN`].
    pub signs_in: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub line: usize,
    pub act: Act,
    pub app: Option<String>,
    /// Some text of the row or the form that has the control.
    pub within: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Act {
    Open(String),
    Click(String),
    Fill(Vec<(String, String)>),
    Select(Vec<(String, String)>),
    Press(String),
    See(String),
    Gone(String),
    Request(Box<Request>),
    Run { words: String, prints: Option<String>, exit: Option<i32> },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub method: String,
    pub path: String,
    pub json: Option<Value>,
    pub form: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
    pub status: Option<u16>,
    pub has: Option<Value>,
    pub keep: Vec<(String, String)>,
}

impl Request {
    pub fn get(path: &str) -> Self {
        Self { method: "GET".into(), path: path.into(), ..Self::default() }
    }
}

/// The scenarios of several files. Of two with one name, that of the earlier file counts.
#[derive(Default)]
pub struct Book(Vec<Entry>);

struct Entry {
    name: String,
    path: String,
    line: usize,
    steps: Vec<(usize, Written)>,
}

impl Book {
    /// Adds the file at `path`, unless it has a mistake.
    pub fn add(&mut self, path: &str, text: &str) -> Result<(), Problem> {
        if text.len() > FILE_BYTES {
            return Err(Problem { line: 1, message: format!("it is larger than {} KiB", FILE_BYTES >> 10) });
        }
        let problem = |error: serde_saphyr::Error| {
            let message = error.without_snippet().to_string();
            let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message).to_owned();
            Problem { line: error.location().map_or(1, |at| at.line() as usize), message }
        };
        let all: Option<BTreeMap<String, Vec<Spanned<Written>>>> = serde_saphyr::from_str(text).map_err(problem)?;
        let mut entries = Vec::new();
        for (name, steps) in all.unwrap_or_default() {
            let steps: Vec<_> = steps.into_iter().map(|step| (step.referenced.line() as usize, step.value)).collect();
            let in_it = |problem: Problem| Problem { message: format!("in `{name}`, {}", problem.message), ..problem };
            steps.iter().try_for_each(|(line, step)| step.checked(*line).map(drop)).map_err(in_it)?;
            let line = steps.first().map_or(1, |(line, _)| line.saturating_sub(1).max(1));
            entries.push(Entry { name, path: path.to_owned(), line, steps });
        }
        entries.sort_by_key(|entry| entry.line);
        self.0.extend(entries);
        Ok(())
    }

    /// The path of the file that has the scenario `name`.
    pub fn file_of(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|entry| entry.name == name).map(|entry| entry.path.as_str())
    }

    /// The names in the files at `paths`, less those that are there only to be used by others.
    pub fn names_in(&self, paths: &[String]) -> Vec<String> {
        let own = || self.0.iter().filter(|entry| paths.contains(&entry.path));
        let is_used = |name: &str| own().flat_map(|it| &it.steps).any(|(_, step)| step.r#use.as_deref() == Some(name));
        own().map(|entry| entry.name.clone()).filter(|name| name != SIGNED_IN && !is_used(name)).collect()
    }

    /// A mistake is in the scenario's own file.
    pub fn get(&self, name: &str) -> Option<Result<Scenario, Problem>> {
        let entry = self.0.iter().find(|entry| entry.name == name)?;
        let mut steps = Vec::new();
        let own: Vec<&Written> = entry.steps.iter().map(|(_, step)| step).filter(|step| step.r#use.is_none()).collect();
        Some(self.expand(entry, &mut vec![name], &mut steps).map(|()| Scenario {
            name: name.to_owned(),
            path: entry.path.clone(),
            line: entry.line,
            expects_something: own.iter().any(|step| step.expects_something()),
            signs_in: name == SIGNED_IN || entry.steps.iter().any(|(_, it)| it.r#use.as_deref() == Some(SIGNED_IN)),
            steps,
        }))
    }

    /// `open` are the scenarios whose steps are being followed.
    fn expand<'b>(&'b self, entry: &'b Entry, open: &mut Vec<&'b str>, steps: &mut Vec<Step>) -> Result<(), Problem> {
        for (line, written) in &entry.steps {
            let mistake = |message: String| Problem { line: *line, message };
            steps.extend(written.checked(*line)?);
            if steps.len() > STEPS {
                return Err(mistake(format!("a scenario has {STEPS} steps at most")));
            }
            let Some(name) = written.r#use.as_deref() else { continue };
            let namesakes = || self.0.iter().filter(|other| other.name == name);
            let used = namesakes().find(|other| other.path == entry.path).or(namesakes().next());
            let used = used.filter(|used| !used.steps.is_empty()).ok_or_else(|| {
                let all: Vec<&str> = self.0.iter().map(|other| other.name.as_str()).collect();
                mistake(format!("there is no scenario `{name}` to use; there are {}", all.join(", ")))
            })?;
            if open.contains(&name) {
                return Err(mistake(format!("`{name}` uses itself")));
            }
            open.push(name);
            let first = steps.len();
            self.expand(used, open, steps).map_err(|problem| mistake(problem.message))?;
            open.pop();
            if used.path != entry.path {
                steps[first..].iter_mut().for_each(|step| step.line = *line);
            }
        }
        Ok(())
    }
}

impl Written {
    fn expects_something(&self) -> bool {
        let says = |text: &Option<String>| text.as_ref().is_some_and(|text| !text.trim().is_empty());
        [&self.see, &self.gone, &self.prints].into_iter().any(says)
            || self.status.is_some()
            || self.exit.is_some()
            || self.has.as_ref().is_some_and(|has| !["", "[]", "{}"].contains(&plain(has).trim()))
    }

    /// None for a `use`.
    fn checked(&self, line: usize) -> Result<Option<Step>, Problem> {
        let mistake = |message: &str| Problem { line, message: message.to_owned() };
        let pairs = |map: &Option<Map<String, Value>>| {
            Vec::from_iter(map.iter().flatten().map(|(key, it)| (key.clone(), plain(it))))
        };
        let request = self.request.as_deref().map(|request| {
            let (method, path) = request.trim().split_once(' ').unwrap_or(("GET", request));
            Act::Request(Box::new(Request {
                method: method.to_uppercase(),
                path: path.trim().to_owned(),
                json: self.json.clone(),
                form: pairs(&self.form),
                headers: pairs(&self.headers),
                status: self.status,
                has: self.has.clone(),
                keep: pairs(&self.keep),
            }))
        });
        let acts = [
            self.open.clone().map(Act::Open),
            self.click.clone().map(Act::Click),
            self.fill.is_some().then(|| Act::Fill(pairs(&self.fill))),
            self.select.is_some().then(|| Act::Select(pairs(&self.select))),
            self.press.clone().map(Act::Press),
            self.see.clone().map(Act::See),
            self.gone.clone().map(Act::Gone),
            request,
            self.run.clone().map(|words| Act::Run { words, prints: self.prints.clone(), exit: self.exit }),
        ];
        let mut acts: Vec<Act> = acts.into_iter().flatten().collect();
        if acts.len() + usize::from(self.r#use.is_some()) != 1 {
            return Err(mistake("a step has one of use, open, click, fill, select, press, see, gone, request and run"));
        }
        let of_a_request = [&self.form, &self.headers, &self.keep].iter().any(|it| it.is_some())
            || [&self.json, &self.has].iter().any(|it| it.is_some())
            || self.status.is_some();
        let leaves = "write a path, such as /orders: a scenario stays in the app";
        match acts.first() {
            _ if of_a_request && self.request.is_none() => {
                Err(mistake("only a `request` has json, form, headers, status, has or keep"))
            }
            _ if (self.prints.is_some() || self.exit.is_some()) && self.run.is_none() => {
                Err(mistake("only a `run` has prints or exit"))
            }
            Some(Act::Open(path)) if !super::is_a_path(path) => Err(mistake(leaves)),
            Some(Act::Request(request)) if !super::is_a_path(&request.path) => Err(mistake(leaves)),
            Some(Act::Request(request)) if !METHODS.contains(&request.method.as_str()) => {
                Err(mistake(&format!("a request begins with one of {}", METHODS.join(", "))))
            }
            Some(Act::Run { words, .. }) if words_of(words).is_none() => Err(mistake("a quote is not closed")),
            _ => Ok(acts.pop().map(|act| Step { line, act, app: self.app.clone(), within: self.r#in.clone() })),
        }
    }
}

/// The words of a `run`, which may be in quotes. No sign but a quote and a backslash means anything.
pub fn words_of(line: &str) -> Option<Vec<String>> {
    // shlex would take a `#` for the start of a comment.
    Some(shlex::split(&line.replace('#', "\0"))?.iter().map(|word| word.replace('\0', "#")).collect())
}

/// A value as text: a string without its quotes.
pub fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| if value.is_null() { String::new() } else { value.to_string() }, str::to_owned)
}

/// As a person would follow it.
impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let each = |pairs: &[(String, String)], sign: &str| {
            let is_secret = |label: &str| label.to_lowercase().contains("password");
            let pair = |(label, value): &(String, String)| {
                format!("{label} {sign} \"{}\"", if is_secret(label) { "…" } else { value })
            };
            pairs.iter().map(pair).collect::<Vec<_>>().join(", ")
        };
        let expecting = |parts: [Option<String>; 2]| {
            let parts: Vec<String> = parts.into_iter().flatten().collect();
            if parts.is_empty() { String::new() } else { format!(", and get {}", parts.join(" with ")) }
        };
        let text = match &self.act {
            Act::Open(path) => format!("Open {path}"),
            Act::Click(name) => format!("Click \"{name}\""),
            Act::Fill(fields) => format!("Fill {}", each(fields, "with")),
            Act::Select(lists) => format!("Set {}", each(lists, "to")),
            Act::Press(key) => format!("Press {key}"),
            Act::See(text) => format!("See \"{text}\""),
            Act::Gone(text) => format!("See no \"{text}\""),
            Act::Request(it) => {
                let (status, has) = (it.status.map(|it| it.to_string()), it.has.as_ref().map(Value::to_string));
                let body = it.json.as_ref().map(|json| format!(" {json}")).unwrap_or_default();
                format!("Send {} {}{body}{}", it.method, it.path, expecting([status, has]))
            }
            Act::Run { words, prints, exit } => {
                let (exit, prints) =
                    (exit.map(|it| format!("exit {it}")), prints.as_ref().map(|it| format!("\"{it}\"")));
                format!("Run it with `{words}`{}", expecting([exit, prints]))
            }
        };
        write!(formatter, "{text}{}", self.within.as_ref().map(|it| format!(" in \"{it}\"")).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Scenario, Problem> {
        let mut book = Book::default();
        book.add("a.yaml", text)?;
        book.get("a").unwrap()
    }

    #[test]
    fn steps_are_followed_through_use_however_the_file_is_saved() {
        let text = "signed_in:\n  - fill: {User: ann, Password: 7}\n  - see: Hi\na:\n  - use: signed_in\n  - run: pay 'a b' #1\n    prints: 10\n";
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let scenario = read(&text).unwrap();
            let steps: Vec<String> = scenario.steps.iter().map(|step| format!("{} {step}", step.line)).collect();
            assert_eq!(
                steps,
                [
                    "2 Fill User with \"ann\", Password with \"…\"",
                    "3 See \"Hi\"",
                    "6 Run it with `pay 'a b'`, and get \"10\""
                ]
            );
            assert!(scenario.signs_in && scenario.expects_something && scenario.line == 4);
        }
        assert!(!read("b:\n  - see: Hi\na:\n  - use: b\n  - click: Pay\n").unwrap().expects_something);
        assert_eq!(words_of("a 'b c' #1 $(d) && e").unwrap(), ["a", "b c", "#1", "$(d)", "&&", "e"]);
    }

    #[test]
    fn a_mistake_names_its_line_and_the_choices() {
        for (step, mistake) in [
            ("clik: Pay", "click"),
            ("{click: Pay, see: Paid}", "one of use, open"),
            ("open: //example.com", "stays in the app"),
            ("request: GET http://127.0.0.1:80/", "stays in the app"),
            ("request: SEND /", "POST"),
            ("{open: /, status: 200}", "only a `request`"),
            ("use: b", "there are a"),
            ("use: a", "uses itself"),
            ("run: \"'a\"", "not closed"),
        ] {
            let problem = read(&format!("a:\n  - open: /\n  - {step}\n")).unwrap_err();
            assert!(problem.line == 3 && problem.message.contains(mistake), "{step}: {problem}");
        }
    }
}
