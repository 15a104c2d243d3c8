//! lockgate's groups in the user's `hooks.json`. They are spliced into its text, so that every other byte stays, and
//! go last, since Codex remembers its trust in a hook by the hook's position.

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::splice::{self, Span, items, root};

/// The file before lockgate's groups are added, where there was none.
pub const EMPTY: &str = "{\n}\n";

/// `text` with these groups, each under its event, as lockgate's only ones.
pub fn with(text: &str, groups: &[(&str, Value)]) -> Result<String> {
    let old: Value = serde_json::from_str(text)?;
    let events = old["hooks"].as_object().into_iter().flatten();
    let ours = events.flat_map(|(event, groups)| groups.as_array().into_iter().flatten().map(move |it| (event, it)));
    let ours: Vec<_> = ours.filter(|(_, group)| is_ours(group)).map(|(event, it)| (event.as_str(), it)).collect();
    if ours.len() == groups.len() && groups.iter().all(|(event, group)| ours.contains(&(event, group))) {
        return Ok(text.into());
    }
    let mut text = without(text)?;
    for (event, group) in groups {
        let root = root(&text)?;
        let hooks = member(&mut text, root, "hooks", 1, '{')?;
        let list = member(&mut text, hooks, event, 2, '[')?;
        append(&mut text, list, 3, &group.to_string())?;
    }
    Ok(text)
}

/// `text` as it was before [`with`].
pub fn without(text: &str) -> Result<String> {
    let mut text = text.to_owned();
    while let Some(path) = path_to_ours(&text)? {
        // The group goes, and then each container that was made for it and is now empty.
        let mut removed = 0;
        for depth in (1..path.len()).rev() {
            let (around, item) = (&path[depth - 1], &path[depth]);
            let (around, item) = (around.start..around.end - removed, item.start..item.end - removed);
            if removed > 0 && text[item.start + 1..item.end - 1] != new_line(&text, depth) {
                break;
            }
            removed += splice::remove(&mut text, &around, &item)?;
        }
    }
    Ok(text)
}

fn is_ours(group: &Value) -> bool {
    let calls_us = |command: &str| command.ends_with(" hook codex") && command.contains("lockgate");
    let only = group["hooks"].as_array().filter(|hooks| hooks.len() == 1);
    only.and_then(|hooks| hooks[0]["command"].as_str()).is_some_and(calls_us)
}

/// The root, the events, one event's list, and a group of lockgate's in it.
fn path_to_ours(text: &str) -> Result<Option<[Span; 4]>> {
    let root = root(text)?;
    let Some(hooks) = splice::get(text, &root, "hooks")? else { return Ok(None) };
    for (event, list) in items(text, &hooks).context("`hooks` is not an object")? {
        for (_, group) in items(text, &list).with_context(|| format!("`{event}` is not a list"))? {
            if is_ours(&serde_json::from_str(&text[group.clone()])?) {
                return Ok(Some([root, hooks, list, group]));
            }
        }
    }
    Ok(None)
}

/// The container under `key`, which begins with `bracket`. It is made if need be.
fn member(text: &mut String, object: Span, key: &str, depth: usize, bracket: char) -> Result<Span> {
    if let Some(found) = splice::get(text, &object, key)? {
        ensure!(text[found.clone()].starts_with(bracket), "`{key}` does not begin with {bracket}");
        return Ok(found);
    }
    let empty = format!("{bracket}{}{}", new_line(text, depth), if bracket == '{' { '}' } else { ']' });
    let end = append(text, object, depth, &format!("\"{key}\": {empty}"))?;
    Ok(end - empty.len()..end)
}

/// Adds `item` on a line of its own, and gives where it ends.
fn append(text: &mut String, container: Span, depth: usize, item: &str) -> Result<usize> {
    splice::append(text, &container, &(new_line(text, depth) + item))
}

fn new_line(text: &str, depth: usize) -> String {
    format!("{}{}", if text.contains("\r\n") { "\r\n" } else { "\n" }, "  ".repeat(depth))
}
