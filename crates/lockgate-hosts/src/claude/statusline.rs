//! lockgate's status line in Claude Code's settings. Every other byte of that file stays as it is.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::splice::{self, Span};
use crate::{claude, kept};
use lockgate_system::files;
use lockgate_system::platform::with_slashes;

const KEY: &str = "statusLine";

struct Settings {
    path: PathBuf,
    text: String,
}

pub struct Line;

impl crate::StatusLine for Line {
    fn offer(&self) -> Option<String> {
        let is_free = Settings::read().is_ok_and(|settings| matches!(settings.places(), Ok((_, None))));
        is_free.then(|| {
            "To see the run, its step and who is next in the status bar: `lockgate setup claude --statusline`.".into()
        })
    }

    fn add(&self) -> Result<String> {
        let mut settings = Settings::read()?;
        let (root, line) = settings.places()?;
        let program = with_slashes(&kept::program()?);
        let command = json!(format!("{} statusline", shlex::try_quote(&program)?));
        match (&line, line.as_ref().and_then(|line| settings.own_command(line))) {
            // The program may have moved.
            (_, Some(old)) => settings.text.replace_range(old, &command.to_string()),
            (Some(_), None) => {
                return Ok(
                    "You have a status line, and it stays. To add lockgate's, have your command pass its input to \
                       `lockgate statusline` and print the answer."
                        .into(),
                );
            }
            (None, None) => {
                let rest = &settings.text[root.start + 1..root.end];
                let indent = &rest[..rest.len() - rest.trim_start().len()];
                let member = format!(r#"{indent}"{KEY}": {{"type": "command", "command": {command}}}"#);
                splice::append(&mut settings.text, &root, &member)?;
            }
        }
        files::rewrite(&settings.path, &settings.text)?;
        Ok(format!("The status line is set in {}.", settings.path.display()))
    }

    fn remove(&self) -> Result<Option<String>> {
        let mut settings = Settings::read()?;
        if !settings.text.contains(KEY) {
            return Ok(None);
        }
        let (root, line) = settings.places()?;
        let Some(line) = line.filter(|line| settings.own_command(line).is_some()) else { return Ok(None) };
        splice::remove(&mut settings.text, &root, &line)?;
        files::rewrite(&settings.path, &settings.text)?;
        Ok(Some("The status line is removed.".into()))
    }
}

impl Settings {
    fn read() -> Result<Self> {
        let path = claude::folder()?.join("settings.json");
        let read = || anyhow::Ok(String::from_utf8(files::bytes(&path)?.unwrap_or_default())?);
        let text = read().with_context(|| format!("{} cannot be read", path.display()))?;
        Ok(Self { text: if text.trim().is_empty() { "{}\n".into() } else { text }, path })
    }

    /// The whole object, and the status line if there is one.
    fn places(&self) -> Result<(Span, Option<Span>)> {
        let why = || format!("{} is not a JSON object, so its status line is left alone", self.path.display());
        let root = splice::root(&self.text).with_context(why)?;
        splice::get(&self.text, &root, KEY).map(|line| (root, line))
    }

    /// Where the command of the status line `line` stands, if that is `lockgate statusline` and no more.
    fn own_command(&self, line: &Span) -> Option<Span> {
        let place = splice::get(&self.text, line, "command").ok()??;
        let words = shlex::split(serde_json::from_str::<Value>(&self.text[place.clone()]).ok()?.as_str()?)?;
        let is_own = matches!(&words[..], [program, word] if word == "statusline" && Path::new(program).file_stem()? == "lockgate");
        is_own.then_some(place)
    }
}
