//! Following a scenario's steps. A step waits for what it expects, and never sleeps.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use lockgate_core::app::scenario::{Act, Request, Scenario, Step, plain, words_of};
use lockgate_core::app::{Failure, Sight, is_a_path, pattern};
use lockgate_core::config::App;
use lockgate_core::text;
use serde_json::{Value, json};

use super::browser::Silence;
use super::http::Client;
use super::tab::{Happened, KEYS, Tab};
use super::{Scene, tour};
use crate::plan::{Account, FAULT, Played};

/// How long a step waits for what it expects.
const PATIENCE: Duration = Duration::from_secs(10);
/// Where it is expected to fail, it gives up on a page that has been idle for this long.
const IDLE: Duration = Duration::from_millis(500);
/// A control that fits twice may be one that is being replaced.
const DOUBT: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(20);
/// The most bytes of one answer that are shown.
const SHOWN: usize = 1200;

/// Somebody who uses the apps, with a fresh profile.
pub struct Player<'a> {
    pub scene: &'a Scene<'a>,
    /// It is opened with the first page.
    pub tab: Option<Tab<'a>>,
    pub client: Client,
    kept: BTreeMap<String, Value>,
    /// What it has typed since the page was last loaded.
    typed: Vec<String>,
    /// The requests and commands so far, with their answers.
    exchange: Vec<String>,
    is_on_a_page: bool,
    /// A step gives up as soon as its page is at rest, and does not wait out its time.
    pub is_hasty: bool,
    /// The number of the fault that is on in its pages.
    pub fault: Option<usize>,
}

/// Why a step did not go through.
enum Stop {
    Failed(String),
    /// That says nothing of the product.
    Unknown(String),
}

impl From<Silence> for Stop {
    fn from(silence: Silence) -> Self {
        match silence {
            Silence::TimedOut => Self::Failed("the page does not answer".into()),
            Silence::Refused(why) => Self::Unknown(format!("the browser said: {why}")),
        }
    }
}

impl<'a> Player<'a> {
    pub fn new(scene: &'a Scene<'a>) -> Self {
        let (kept, client) = (BTreeMap::new(), Client::default());
        Self {
            scene,
            tab: None,
            client,
            kept,
            typed: Vec::new(),
            exchange: Vec::new(),
            is_on_a_page: false,
            is_hasty: scene.plan.is_expected_to_fail,
            fault: None,
        }
    }

    /// The error is why there is no browser.
    pub fn tab(&mut self) -> Result<&mut Tab<'a>, String> {
        let tab = match self.tab.take() {
            Some(tab) => tab,
            None => Tab::new(self.scene.browser.as_ref()?).map_err(|_| "the browser does not answer")?,
        };
        Ok(self.tab.insert(tab))
    }

    /// The faults and the links of the pages on its way go to `account`.
    pub fn play(&mut self, scenario: &Scenario, account: &mut Account) -> Played {
        let (mut played, marks) = (Played::default(), self.scene.apps.marks());
        let mut errors = Vec::new();
        for step in &scenario.steps {
            let (before, outcome) = (self.scene.apps.marks(), self.follow(step, &mut played));
            if let Some(tab) = self.tab.as_mut().filter(|_| self.is_on_a_page) {
                let page = if matches!(outcome, Err(Stop::Failed(ref why)) if why.ends_with("not answer")) {
                    Err(Silence::TimedOut)
                } else {
                    tab.read()
                };
                let page = page.unwrap_or_default();
                let mut faults = tour::faults(self.scene.apps, &page.url, &std::mem::take(&mut tab.happened), &before);
                errors.extend(faults.iter().map(lockgate_core::message::app::fault));
                // A scenario may ask for what is not there on purpose.
                faults.retain(|fault| fault.what != "404");
                account.faults.extend(faults);
                let has_led_here = !matches!(step.act, Act::Open(_))
                    && self.scene.apps.find(&page.url).is_some_and(|(_, path)| path != played.sight.page);
                let paths = page.links.iter().map(|(url, _)| url).chain(has_led_here.then_some(&page.url));
                account
                    .linked
                    .extend(paths.filter_map(|url| self.scene.apps.find(url)).map(|(_, path)| pattern(&path)));
                let path = self.scene.apps.find(&page.url).map(|(_, path)| path).unwrap_or_default();
                played.sight = Sight { page: path, text: page.text, controls: page.controls, ..Sight::default() };
            } else {
                played.sight = Sight { text: self.exchange.join("\n"), ..Sight::default() };
            }
            match outcome {
                Ok(()) => continue,
                Err(Stop::Failed(why)) => {
                    played.sight.failure = Some(Failure { line: step.line, step: step.to_string(), why })
                }
                Err(Stop::Unknown(why)) => played.unknown = Some(why),
            }
            errors.push(self.scene.apps.errors_since(&marks));
            errors.dedup();
            played.sight.errors = errors.join("\n").trim().to_owned();
            break;
        }
        played
    }

    /// Saves a picture of the page under `name`, and gives that back.
    pub fn picture(&self, name: &str) -> Option<String> {
        let picture = self.tab.as_ref().filter(|_| self.is_on_a_page)?.picture()?;
        std::fs::write(self.scene.folder.join(name), picture).ok().map(|()| name.to_owned())
    }

    fn follow(&mut self, step: &Step, played: &mut Played) -> Result<(), Stop> {
        let within = step.within.as_deref().map(|it| self.filled_in(it));
        self.is_on_a_page = !matches!(step.act, Act::Request(_) | Act::Run { .. });
        match &step.act {
            Act::Request(request) => return self.request(self.server(step)?, request),
            Act::Run { words, prints, exit } => return self.run(step, words, prints.as_deref(), *exit),
            Act::Open(path) => return self.open(self.server(step)?, &self.filled_in(path), played),
            _ if self.tab.is_none() => return Err(Stop::Failed("no page is open; begin with `open`".into())),
            Act::Click(name) => self.click(&self.filled_in(name), within)?,
            Act::Fill(fields) | Act::Select(fields) => {
                for (label, value) in fields {
                    let value = self.filled_in(value);
                    let found = self.until("focus", json!([label, within, value]))?;
                    match step.act {
                        _ if found["isToBeTyped"] != true => {}
                        Act::Select(_) => {
                            return Err(Stop::Failed(format!("\"{label}\" is no list; click it, and then the option")));
                        }
                        _ => self.tab().map_err(Stop::Unknown)?.write(&value)?,
                    }
                    self.typed.push(value);
                }
            }
            Act::Press(key) => {
                if !self.tab().map_err(Stop::Unknown)?.press(key)? {
                    let keys: Vec<&str> = KEYS.iter().map(|(name, ..)| *name).collect();
                    return Err(Stop::Failed(format!("a key is one sign, or one of {}", keys.join(", "))));
                }
            }
            Act::See(text) | Act::Gone(text) => {
                let (is_wanted, arguments) =
                    (matches!(step.act, Act::See(_)), json!([self.filled_in(text), self.typed]));
                let why = if is_wanted { "the page does not show it" } else { "the page still shows it" };
                let check = |tab: &Tab| {
                    Ok(if tab.ask("shows", arguments.clone())? == is_wanted { json!({}) } else { json!({"why": why}) })
                };
                return self.wait_for(check).map(drop);
            }
        }
        self.tab().map_err(Stop::Unknown)?.settle(PATIENCE)?;
        Ok(())
    }

    fn server(&self, step: &Step) -> Result<&'a App, Stop> {
        let apps = self.scene.apps;
        chosen(step, apps.servers().collect(), apps.front(), "server")
    }

    fn open(&mut self, app: &App, path: &str, played: &mut Played) -> Result<(), Stop> {
        let (address, cookies) = (self.scene.apps.address(app), std::mem::take(&mut self.client.cookies));
        self.typed.clear();
        let script = self.fault.map(|number| format!("globalThis.{FAULT} = '{number}'"));
        let tab = self.tab().map_err(Stop::Unknown)?;
        script.iter().try_for_each(|script| tab.begin_pages_with(script))?;
        cookies.iter().for_each(|(name, value)| tab.set_cookie(&address, name, value));
        tab.go_to(&format!("{address}{}", staying(path)?), app.timeout.unsigned_abs())?;
        let status = |it: &Happened| match it {
            Happened::Answered(asked, status) if asked.kind == "Document" => Some(*status),
            _ => None,
        };
        played.opened.push((path.to_owned(), tab.happened.iter().find_map(status).unwrap_or(0)));
        Ok(())
    }

    fn click(&mut self, name: &str, within: Option<String>) -> Result<(), Stop> {
        let place = self.until("aim", json!([name, within]))?;
        Ok(self.tab().map_err(Stop::Unknown)?.click(&place["x"], &place["y"])?)
    }

    fn until(&mut self, function: &str, arguments: Value) -> Result<Value, Stop> {
        self.wait_for(|tab| tab.ask(function, arguments.clone()))
    }

    /// Asks until the answer is an object with no `why`.
    fn wait_for(&mut self, ask: impl Fn(&Tab) -> Result<Value, Silence>) -> Result<Value, Stop> {
        let (is_hasty, started) = (self.is_hasty, Instant::now());
        let tab = self.tab().map_err(Stop::Unknown)?;
        loop {
            let answer = ask(tab)?;
            let why = answer["why"].as_str().or(answer.is_null().then_some("the page is outside the app"));
            let Some(why) = why else { return Ok(answer) };
            let is_hopeless = match started.elapsed() {
                waited if waited > PATIENCE => true,
                waited if answer["isFinal"] == true && waited > DOUBT => true,
                waited => is_hasty && waited > IDLE && tab.is_idle(IDLE)? && !tab.read()?.is_blank,
            };
            if is_hopeless {
                return Err(Stop::Failed(why.to_owned()));
            }
            tab.wait(POLL);
        }
    }

    fn request(&mut self, app: &App, written: &Request) -> Result<(), Stop> {
        let mut request = json!(written);
        self.fill_in(&mut request);
        let request: Request = serde_json::from_value(request).unwrap_or_else(|_| written.clone());
        staying(&request.path)?;
        let of_the_page = self.tab.iter().flat_map(Tab::cookies);
        self.client.cookies = of_the_page.chain(std::mem::take(&mut self.client.cookies)).collect();
        let body = written.json.as_ref().map(|json| format!(" {json}")).unwrap_or_default();
        self.exchange.push(format!("> {} {}{body}", request.method, request.path));
        let answer = self.client.send(&self.scene.apps.address(app), &request, app.timeout.unsigned_abs());
        let answer = answer.map_err(|why| Stop::Failed(format!("there is no answer ({why})")))?;
        self.exchange.push(format!("< {} {}", answer.status, text::clip(answer.body.trim(), SHOWN)));
        if request.status.map_or(answer.status >= 400, |status| status != answer.status) {
            return Err(Stop::Failed(format!("the status is {}", answer.status)));
        }
        let json: Value = serde_json::from_str(&answer.body).unwrap_or_default();
        let wanted = request.has.iter().flat_map(|has| has.as_array().cloned().unwrap_or(vec![has.clone()]));
        for part in wanted {
            if !(if part.is_object() { has_fields(&json, &part) } else { answer.body.contains(&plain(&part)) }) {
                return Err(Stop::Failed(format!("the answer lacks {part}")));
            }
        }
        for (name, place) in &request.keep {
            let pointer =
                format!("/{}", place.trim_start_matches(['$', '.', '/']).replace(['.', '['], "/").replace(']', ""));
            let value =
                json.pointer(&pointer).ok_or_else(|| Stop::Failed(format!("the answer has no `{place}` to keep")))?;
            self.kept.insert(name.clone(), value.clone());
        }
        Ok(())
    }

    fn run(&mut self, step: &Step, words: &str, prints: Option<&str>, exit: Option<i32>) -> Result<(), Stop> {
        let apps = self.scene.apps;
        let app = chosen(step, apps.programs().collect(), apps.programs().next(), "program")?;
        let given: Vec<String> = words_of(words).unwrap_or_default().iter().map(|word| self.filled_in(word)).collect();
        let ended =
            apps.run(app, &given).map_err(|error| Stop::Unknown(format!("the program could not be run ({error})")))?;
        let printed = text::decode(&ended.stdout);
        self.exchange.push(format!("$ {} {words}\n{}", app.name, text::clip(printed.trim_end(), SHOWN)));
        match (ended.status.map(|status| status.code()), prints.map(|it| self.filled_in(it))) {
            (None, _) => Err(Stop::Failed(format!("it does not end within {} s", app.timeout.as_secs()))),
            (Some(code), _) if code != Some(exit.unwrap_or(0)) => {
                Err(Stop::Failed(code.map_or("a signal ends it".into(), |code| format!("it exits with {code}"))))
            }
            (_, Some(wanted)) if !printed.contains(wanted.trim_end()) => {
                Err(Stop::Failed("it does not print that".into()))
            }
            _ => Ok(()),
        }
    }

    /// `text` with what was kept in place of each `${name}`.
    fn filled_in(&self, text: &str) -> String {
        self.kept
            .iter()
            .fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${{{name}}}"), &plain(value)))
    }

    /// The same in JSON, where a string that is only such a name takes its value's type.
    fn fill_in(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.filled_in(text),
            Value::Array(all) => all.iter_mut().for_each(|it| self.fill_in(it)),
            Value::Object(all) => {
                for it in all.values_mut() {
                    let name = it.as_str().and_then(|text| text.strip_prefix("${")?.strip_suffix('}'));
                    match name.and_then(|name| self.kept.get(name)) {
                        Some(kept) => *it = kept.clone(),
                        None => self.fill_in(it),
                    }
                }
            }
            _ => {}
        }
    }
}

/// The one of `apps` that `step` names, or else the `usual` one.
fn chosen<'a>(step: &Step, apps: Vec<&'a App>, usual: Option<&'a App>, kind: &str) -> Result<&'a App, Stop> {
    let named =
        |name: &String| apps.iter().copied().find(|app| app.name == *name || app.name.ends_with(&format!("/{name}")));
    let names: Vec<&str> = apps.iter().map(|app| app.name.as_str()).collect();
    let there_are = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    step.app
        .as_ref()
        .map_or(usual, named)
        .ok_or_else(|| Stop::Failed(format!("[app] has no such {kind}; it has {there_are}")))
}

/// What was kept may have made another address of a path.
fn staying(path: &str) -> Result<&str, Stop> {
    is_a_path(path).then_some(path).ok_or_else(|| Stop::Failed("that path leaves the app".into()))
}

/// Whether `json`, or any part of it, has all that `wanted` has.
fn has_fields(json: &Value, wanted: &Value) -> bool {
    fn covers(json: &Value, wanted: &Value) -> bool {
        match (json, wanted) {
            (Value::Object(all), Value::Object(wanted)) => {
                wanted.iter().all(|(key, it)| all.get(key).is_some_and(|own| covers(own, it)))
            }
            (Value::Array(all), Value::Array(wanted)) => wanted.iter().all(|it| all.iter().any(|own| covers(own, it))),
            _ => json == wanted || json.as_f64().is_some_and(|number| Some(number) == wanted.as_f64()),
        }
    }
    let mut parts =
        json.as_object().into_iter().flat_map(|all| all.values()).chain(json.as_array().into_iter().flatten());
    covers(json, wanted) || parts.any(|part| has_fields(part, wanted))
}
