//! lockgate's groups in the user's `hooks.json`. They are spliced into its text, so that every other byte stays, and
//! go last, since Codex remembers its trust in a hook by the hook's position.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use serde_json::value::RawValue;

/// The file before lockgate's groups are added, where there was none.
pub const EMPTY: &str = "{\n}\n";

type Span = Range<usize>;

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
            let spans: Vec<Span> = items(&text, &around)?.into_iter().map(|(_, span)| span).collect();
            let cut = match spans.iter().rfind(|span| span.end < item.end) {
                Some(before) => before.end..item.end,
                None => around.start + 1..item.end + text[item.end..around.end].find(',').map_or(0, |at| at + 1),
            };
            removed += cut.len();
            text.replace_range(cut, "");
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
    let Some((_, hooks)) = items(text, &root)?.into_iter().find(|(key, _)| key == "hooks") else { return Ok(None) };
    for (event, list) in items(text, &hooks).context("`hooks` is not an object")? {
        for (_, group) in items(text, &list).with_context(|| format!("`{event}` is not a list"))? {
            if is_ours(&serde_json::from_str(&text[group.clone()])?) {
                return Ok(Some([root, hooks, list, group]));
            }
        }
    }
    Ok(None)
}

fn root(text: &str) -> Result<Span> {
    let root: &RawValue = serde_json::from_str(text)?;
    ensure!(root.get().starts_with('{'), "it is not an object");
    Ok(span(text, root))
}

/// The values in an object, with their keys, or in a list; in the order of the text.
fn items(text: &str, container: &Span) -> Result<Vec<(String, Span)>> {
    let container = &text[container.clone()];
    let mut items: Vec<(String, &RawValue)> = match container.starts_with('{') {
        true => serde_json::from_str::<BTreeMap<_, _>>(container)?.into_iter().collect(),
        false => serde_json::from_str::<Vec<_>>(container)?.into_iter().map(|item| (String::new(), item)).collect(),
    };
    items.sort_by_key(|(_, value)| span(text, value).start);
    Ok(items.into_iter().map(|(key, value)| (key, span(text, value))).collect())
}

fn span(text: &str, value: &RawValue) -> Span {
    let start = value.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + value.get().len()
}

/// The container under `key`, which begins with `bracket`. It is made if need be.
fn member(text: &mut String, object: Span, key: &str, depth: usize, bracket: char) -> Result<Span> {
    if let Some((_, found)) = items(text, &object)?.into_iter().find(|(name, _)| name == key) {
        ensure!(text[found.clone()].starts_with(bracket), "`{key}` does not begin with {bracket}");
        return Ok(found);
    }
    let empty = format!("{bracket}{}{}", new_line(text, depth), if bracket == '{' { '}' } else { ']' });
    let end = append(text, object, depth, &format!("\"{key}\": {empty}"))?;
    Ok(end - empty.len()..end)
}

/// Adds `item` as the last in `container`, and gives where it ends.
fn append(text: &mut String, container: Span, depth: usize, item: &str) -> Result<usize> {
    let (at, comma) = items(text, &container)?.last().map_or((container.start + 1, ""), |(_, last)| (last.end, ","));
    let item = format!("{comma}{}{item}", new_line(text, depth));
    text.insert_str(at, &item);
    Ok(at + item.len())
}

fn new_line(text: &str, depth: usize) -> String {
    format!("{}{}", if text.contains("\r\n") { "\r\n" } else { "\n" }, "  ".repeat(depth))
}
