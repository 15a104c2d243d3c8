//! Changes to the text of a user's JSON file that leave every other byte as it is.
//!
//! `jsonc-parser` would lay a one-line object out anew, and removing lockgate would then not give the file back.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::{Result, ensure};
use serde_json::value::RawValue;

/// Where a value stands in the text.
pub type Span = Range<usize>;

/// The object that the file is.
pub fn root(text: &str) -> Result<Span> {
    let root: &RawValue = serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    ensure!(root.get().starts_with('{'), "it is not an object");
    Ok(span(text, root))
}

/// The values in an object, with their keys, or in a list; in the order of the text.
pub fn items(text: &str, container: &Span) -> Result<Vec<(String, Span)>> {
    let container = &text[container.clone()];
    let mut items: Vec<(String, &RawValue)> = match container.starts_with('{') {
        true => serde_json::from_str::<BTreeMap<_, _>>(container)?.into_iter().collect(),
        false => serde_json::from_str::<Vec<_>>(container)?.into_iter().map(|item| (String::new(), item)).collect(),
    };
    items.sort_by_key(|(_, value)| span(text, value).start);
    Ok(items.into_iter().map(|(key, value)| (key, span(text, value))).collect())
}

/// The value under `key`.
pub fn get(text: &str, object: &Span, key: &str) -> Result<Option<Span>> {
    Ok(items(text, object)?.into_iter().find(|(name, _)| name == key).map(|(_, value)| value))
}

/// Adds `item`, with the space that goes before it, as the last in `container`. Gives where it ends.
pub fn append(text: &mut String, container: &Span, item: &str) -> Result<usize> {
    let (at, comma) = items(text, container)?.last().map_or((container.start + 1, ""), |(_, last)| (last.end, ","));
    text.insert_str(at, &format!("{comma}{item}"));
    Ok(at + comma.len() + item.len())
}

/// Takes `item` out of `container`, with its key and its comma. Gives how many bytes went.
pub fn remove(text: &mut String, container: &Span, item: &Span) -> Result<usize> {
    let cut = match items(text, container)?.iter().rfind(|(_, other)| other.end < item.end) {
        Some((_, before)) => before.end..item.end,
        None => container.start + 1..item.end + text[item.end..container.end].find(',').map_or(0, |at| at + 1),
    };
    text.replace_range(cut.clone(), "");
    Ok(cut.len())
}

fn span(text: &str, value: &RawValue) -> Span {
    let start = value.get().as_ptr().addr() - text.as_ptr().addr();
    start..start + value.get().len()
}
