//! The `[app.NAME]` tables.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use super::{Check, When, deadline, line_at};
use crate::parse::Problem;

/// A product that lockgate starts and uses, in the scratch copy: a server with `start`, or a program with `run`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct App {
    /// Its key under `[app]`.
    #[serde(default)]
    #[schemars(skip)]
    pub name: String,
    /// The command line of a server. It must listen on the port in `$PORT`.
    #[serde(default)]
    pub start: Option<String>,
    /// The command line of a program, to which a scenario adds its words.
    #[serde(default)]
    pub run: Option<String>,
    /// What builds, migrates or seeds it first, in a fresh copy.
    #[serde(default)]
    pub prepare: Option<String>,
    /// Where the tour begins.
    #[serde(default = "front_page")]
    pub pages: Vec<String>,
    /// The servers to start first. Each one's address is in `LOCKGATE_URL_<NAME>`.
    #[serde(default)]
    pub needs: Vec<String>,
    /// Its files. It is started only when one of them has changed, or one of a server that it needs. Default: all.
    #[serde(default)]
    pub paths: Vec<String>,
    /// `always`, or `done` for one that stays out of the quick lane.
    #[serde(default)]
    pub when: When,
    /// The deadline for `prepare`, for a server to listen, and for a program to end.
    #[serde(default = "App::default_timeout", deserialize_with = "deadline")]
    #[schemars(with = "String", extend("default" = "60s"))]
    pub timeout: SignedDuration,
}

fn front_page() -> Vec<String> {
    vec!["/".into()]
}

impl App {
    pub fn default_timeout() -> SignedDuration {
        SignedDuration::from_secs(60)
    }

    /// One with no command yet.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            start: None,
            run: None,
            prepare: None,
            pages: front_page(),
            needs: Vec::new(),
            paths: Vec::new(),
            when: When::Always,
            timeout: Self::default_timeout(),
        }
    }

    /// Its `start` or its `run`.
    pub fn command(&self) -> &str {
        self.start.as_deref().or(self.run.as_deref()).unwrap_or_default()
    }

    /// A check of the same command and files.
    pub fn as_check(&self) -> Check {
        Check { paths: self.paths.clone(), ..Check::new(&self.name, self.command()) }
    }

    /// The variable that has its address.
    pub fn variable(&self) -> String {
        let own = self.name.rsplit('/').next().unwrap_or_default();
        format!("LOCKGATE_URL_{}", own.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase())
    }
}

/// The apps, each after those that it needs.
pub(super) fn apps<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<App>, D::Error> {
    let named = BTreeMap::<String, App>::deserialize(deserializer)?;
    let mut waiting: Vec<App> = named.into_iter().map(|(name, app)| App { name, ..app }).collect();
    let mut ordered: Vec<App> = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |app: &App| app.needs.iter().all(|need| ordered.iter().any(|it| it.name == *need));
        ordered.push(waiting.remove(waiting.iter().position(is_ready).unwrap_or(0)));
    }
    Ok(ordered)
}

pub(super) fn require_sound_ones(apps: &[App], text: &str) -> Result<(), Problem> {
    for (at, app) in apps.iter().enumerate() {
        let is_among = |apps: &[App], need: &str| apps.iter().any(|other| other.name == need && other.start.is_some());
        let mistake = if app.start.is_some() == app.run.is_some() {
            "needs either `start`, for a server, or `run`, for a program".to_owned()
        } else if let Some(need) = app.needs.iter().find(|need| !is_among(apps, need)) {
            format!("needs `{need}`, and there is no server of that name")
        } else if app.needs.iter().any(|need| !is_among(&apps[..at], need)) {
            "and what it needs wait for each other".to_owned()
        } else if let Some(page) = app.pages.iter().find(|page| !crate::app::is_a_path(page)) {
            format!("has the page `{page}`; write a path, such as \"/orders\"")
        } else {
            continue;
        };
        let heading = format!("[app.{}]", app.name);
        return Err(Problem {
            line: line_at(text, text.find(&heading).unwrap_or(0)),
            message: format!("{heading} {mistake}"),
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    #[test]
    fn apps_come_after_what_they_need_and_a_mistake_is_named() {
        let config = Config::parse("[app.a]\nstart = 'a'\nneeds = ['my-api']\n[app.my-api]\nstart = 'b'").unwrap();
        assert_eq!(
            Vec::from_iter(config.apps.iter().map(|it| it.variable())),
            ["LOCKGATE_URL_MY_API", "LOCKGATE_URL_A"]
        );
        for (table, mistake) in [
            ("pages = ['/']", "either `start`"),
            ("start = 'a'\nrun = 'b'", "either `start`"),
            ("start = 'a'\nneeds = ['db']", "no server of that name"),
            ("start = 'a'\nneeds = ['a']", "wait for each other"),
            ("start = 'a'\npages = ['//example.com']", "write a path"),
            ("strat = 'a'", "strat"),
        ] {
            let problem = Config::parse(&format!("[app.a]\n{table}")).unwrap_err();
            assert!(problem.message.contains(mistake), "{problem}");
        }
    }
}
