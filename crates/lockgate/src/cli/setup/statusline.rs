//! lockgate's status line in Claude Code's settings. Every other byte of that file stays as it is.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::host::claude;
use crate::{call, files};

const KEY: &str = "statusLine";

struct Settings {
    path: PathBuf,
    text: String,
}

/// What `setup` says where the status bar is free.
pub fn offer() -> Option<String> {
    let is_free = Settings::read().is_ok_and(|settings| settings.members().is_ok_and(|all| !all.contains_key(KEY)));
    is_free.then(|| {
        "To see the run, its step and who is next in the status bar: `lockgate setup claude --statusline`.".into()
    })
}

pub fn add() -> Result<String> {
    let mut settings = Settings::read()?;
    let members = settings.members()?;
    let program = call::program()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    let command = json!(format!("{} statusline", shlex::try_quote(&program)?));
    match (members.get(KEY), settings.own_command(&members)) {
        // The program may have moved.
        (_, Some(old)) => settings.text.replace_range(old, &command.to_string()),
        (Some(_), None) => {
            return Ok("You have a status line, and it stays. To add lockgate's, have your command pass its input to \
                       `lockgate statusline` and print the answer."
                .into());
        }
        (None, None) => {
            let inside = settings.inside();
            let rest = &settings.text[inside..];
            let indent = &rest[..rest.len() - rest.trim_start().len()];
            let (at, before) = match members.values().map(|value| value.end).max() {
                Some(end) => (end, format!(",{indent}")),
                None => (inside, String::new()),
            };
            settings.text.insert_str(at, &format!(r#"{before}"{KEY}": {{"type": "command", "command": {command}}}"#));
        }
    }
    files::rewrite(&settings.path, &settings.text)?;
    Ok(format!("The status line is set in {}.", settings.path.display()))
}

/// Takes the status line out if it is lockgate's own.
pub fn remove() -> Result<Option<String>> {
    let mut settings = Settings::read()?;
    if !settings.text.contains(KEY) {
        return Ok(None);
    }
    let members = settings.members()?;
    if settings.own_command(&members).is_none() {
        return Ok(None);
    }
    let end = members[KEY].end;
    let member = match members.values().map(|value| value.end).filter(|other| *other < end).max() {
        Some(before) => before..end,
        // The first member takes the comma after it along.
        None => settings.inside()..settings.text[end..].find(',').map_or(end, |comma| end + comma + 1),
    };
    settings.text.replace_range(member, "");
    files::rewrite(&settings.path, &settings.text)?;
    Ok(Some("The status line is removed.".into()))
}

impl Settings {
    fn read() -> Result<Self> {
        let path = claude::folder()?.join("settings.json");
        let read = || anyhow::Ok(String::from_utf8(files::bytes(&path)?.unwrap_or_default())?);
        let text = read().with_context(|| format!("{} cannot be read", path.display()))?;
        Ok(Self { text: if text.trim().is_empty() { "{}\n".into() } else { text }, path })
    }

    /// Where the object's content begins.
    fn inside(&self) -> usize {
        self.text.find('{').map_or(0, |brace| brace + 1)
    }

    fn members(&self) -> Result<HashMap<String, Range<usize>>> {
        let members = self.members_of(self.text.trim_start_matches('\u{feff}'));
        members
            .with_context(|| format!("{} is not a JSON object, so its status line is left alone", self.path.display()))
    }

    /// Where each value of `object`, which is a part of the text, stands in the text.
    fn members_of(&self, object: &str) -> serde_json::Result<HashMap<String, Range<usize>>> {
        let place = |value: &str| {
            let start = value.as_ptr().addr() - self.text.as_ptr().addr();
            start..start + value.len()
        };
        let members: HashMap<String, &RawValue> = serde_json::from_str(object)?;
        Ok(members.into_iter().map(|(key, value)| (key, place(value.get()))).collect())
    }

    /// Where the status line's command stands, if that is `lockgate statusline` and no more.
    fn own_command(&self, members: &HashMap<String, Range<usize>>) -> Option<Range<usize>> {
        let place = self.members_of(&self.text[members.get(KEY)?.clone()]).ok()?.remove("command")?;
        let words = shlex::split(serde_json::from_str::<Value>(&self.text[place.clone()]).ok()?.as_str()?)?;
        let is_own = matches!(&words[..], [program, word] if word == "statusline" && Path::new(program).file_stem()? == "lockgate");
        is_own.then_some(place)
    }
}
