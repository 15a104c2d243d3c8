//! One rule: its text, its stamps and its id.

use std::fmt::Write;

use jiff::civil::Date;
use serde::Serialize;
use sha1::{Digest, Sha1};

/// A checklist line.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rule {
    pub id: String,
    pub text: String,
    /// The project or folder that it is limited to; several are separated by commas.
    pub scope: Option<String>,
    pub origin: Option<Origin>,
    /// The ids that it had before it was reworded or merged.
    pub was: Vec<String>,
    pub reviewed: Option<Date>,
    pub pattern: Option<Pattern>,
}

/// When, where and why a rule was learned.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Origin {
    pub date: Option<Date>,
    pub project: Option<String>,
    pub cause: Option<String>,
}

/// What the scan looks for in added lines.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pattern {
    pub regex: String,
    /// None means everywhere.
    pub paths: Vec<String>,
}

pub fn id_of(text: &str) -> String {
    let plain = text.replace(['*', '_', '`'], "").split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    Sha1::digest(plain).iter().take(4).map(|byte| format!("{byte:02x}")).collect()
}

/// The ids that stand as words in `text`.
pub fn ids_in(text: &str) -> impl Iterator<Item = String> {
    crate::markdown::words(text).filter(|word| word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

impl Rule {
    /// Reads what follows a bullet and its box.
    pub(crate) fn parse(body: &str) -> Self {
        let mut rule = Self::default();
        let mut text = String::new();
        let mut rest = body;
        while let Some((before, kind, content, after)) = next_stamp(rest) {
            text.push_str(before);
            match kind {
                "learned" => rule.origin = Some(Origin::parse(content)),
                "was" => rule.was.extend(ids_in(content)),
                "reviewed" => rule.reviewed = rule.reviewed.max(date_in(content)),
                _ => {
                    let mut quoted = content.split('`').skip(1).step_by(2).map(str::to_owned);
                    rule.pattern = quoted.next().map(|regex| Pattern { regex, paths: quoted.collect() });
                }
            }
            rest = after;
        }
        text.push_str(rest);
        if let Some(start) = text.to_ascii_lowercase().find("[scope:")
            && let Some(length) = text[start..].find(']')
        {
            rule.scope = some(&text[start + "[scope:".len()..start + length]);
            text.replace_range(start..=start + length, "");
        }
        rule.set_text(&text);
        rule
    }

    pub(crate) fn set_text(&mut self, text: &str) {
        self.text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        self.id = id_of(&self.text);
    }

    /// The id, and those it had before.
    pub(crate) fn ids(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.id).chain(&self.was)
    }

    pub(crate) fn applies(&self, scopes: &[String]) -> bool {
        let named = |scope: &String| scope.split(',').any(|name| scopes.contains(&name.trim().to_lowercase()));
        self.scope.as_ref().is_none_or(named)
    }

    /// What follows the bullet and its box.
    pub(crate) fn body(&self) -> String {
        let mut body = self.scope.as_ref().map(|scope| format!("[scope: {scope}] ")).unwrap_or_default() + &self.text;
        let mut stamp = |content: String| write!(body, " _({content})_").unwrap_or_default();
        if let Some(pattern) = &self.pattern {
            stamp(format!("forbid {pattern}"));
        }
        if let Some(origin) = &self.origin {
            stamp(origin.to_string());
        }
        self.was.iter().for_each(|id| stamp(format!("was {id}")));
        if let Some(date) = self.reviewed {
            stamp(format!("reviewed {date}"));
        }
        body
    }
}

/// The text before the first stamp, its kind, its content and the text after it. Formatters turn `_(` into `*(`.
fn next_stamp(text: &str) -> Option<(&str, &'static str, &str, &str)> {
    let (open, kind) = text.match_indices('(').find_map(|(open, _)| {
        let opens = |kind: &&str| text[open + 1..].strip_prefix(*kind).is_some_and(|r| r.starts_with([' ', ':', ')']));
        let kind = ["learned", "was", "reviewed", "forbid"].into_iter().find(opens)?;
        text[..open].ends_with(['_', '*']).then_some((open, kind))
    })?;
    let close = if text[..open].ends_with('_') { ")_" } else { ")*" };
    let content = &text[open + 1 + kind.len()..];
    let mut in_code = false;
    let (end, _) = content.char_indices().find(|&(at, c)| {
        in_code ^= c == '`' && kind == "forbid";
        let ends = |after: &str| !after.starts_with(char::is_alphanumeric);
        !in_code && content[at..].strip_prefix(close).is_some_and(ends)
    })?;
    Some((&text[..open - 1], kind, &content[..end], &content[end + close.len()..]))
}

fn some(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn date_in(text: &str) -> Option<Date> {
    text.trim_start().get(..10)?.parse().ok()
}

impl Origin {
    fn parse(content: &str) -> Self {
        let date = date_in(content);
        let rest = if date.is_some() { &content.trim_start()[10..] } else { content }.trim();
        let (project, cause) = match rest.strip_prefix('@') {
            Some(rest) => rest.split_once(':').unwrap_or((rest, "")),
            None => ("", rest.strip_prefix(':').unwrap_or(rest)),
        };
        Self { date, project: some(project), cause: some(cause) }
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("learned")?;
        self.date.iter().try_for_each(|date| write!(f, " {date}"))?;
        self.project.iter().try_for_each(|project| write!(f, " @ {project}"))?;
        self.cause.iter().try_for_each(|cause| write!(f, ": {cause}"))
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "`{}`{}", self.regex, if self.paths.is_empty() { "" } else { " in" })?;
        self.paths.iter().try_for_each(|path| write!(f, " `{path}`"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn stamps_scope_and_emphasis_leave_the_id_alone() {
        for body in [
            "Refund never exceeds paid",
            "[scope: shop] **Refund**  never exceeds `PAID`",
            "Refund never exceeds paid _(learned 2026-01-02 @ shop: f(x) broke (twice))_ _(was 1a2b3c4d)_",
            "Refund never exceeds paid *(learned 2026-01-02)* *(reviewed 2026-03-01)*",
            "Refund never exceeds paid _(forbid `(a)_ b` in `src/`)_ _(learned)_ [Scope: a, b]",
        ] {
            assert_eq!(Rule::parse(body).id, "edae5520", "{body}");
        }
        assert_eq!(id_of("**Check**  `tenant_id` on queries"), "f961f868");
    }

    #[test]
    fn every_field_survives_a_rewrite() {
        let body = "[scope: my shop] No floats _(forbid `\\bfloat  (x)_ ` in `billing/` `*.py`)_ \
                    _(learned 2026-01-02 @ my shop: cause: a @ b)_ _(was 1a2b3c4d)_ _(reviewed 2026-03-01)_";
        let rule = Rule::parse(body);
        assert_eq!(rule.body(), body);
        assert_eq!(rule.origin.unwrap().cause.unwrap(), "cause: a @ b");
        assert_eq!(rule.pattern.unwrap().paths, ["billing/", "*.py"]);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]
        #[test]
        fn any_line_has_an_id(body in r"(_\(|\)_|\*\(|learned |was |forbid |\[scope:|\]|2026-01-0|[`@: éİ2]){0,24}") {
            let rule = Rule::parse(&body);
            prop_assert_eq!(rule.id, id_of(&rule.text));
        }
    }
}
