//! Reading a `lockgate.toml` that a later release may have written.

use serde::Deserialize;
use toml::de::{DeTable, DeValue, Deserializer};

use super::{Config, problem};
use crate::parse::Problem;

/// With more unknown keys than this, the file is no later release's.
const MOST_UNKNOWN: usize = 32;

/// Reads `text`, and sets aside each key that cannot be read, if `may_be_later` says so of its path and its value.
pub(super) fn parse(text: &str, may_be_later: impl Fn(&[String], &DeValue) -> bool) -> Result<Config, Problem> {
    let mut table = DeTable::parse(text).map_err(|error| problem(text, &error))?;
    let mut unknown = Vec::new();
    loop {
        let error = match Config::deserialize(Deserializer::from(table.clone())) {
            Ok(config) => return Ok(Config { unknown, ..config }),
            Err(error) => error,
        };
        match error.span().and_then(|span| remove_at(table.get_mut(), span.start)) {
            Some((keys, value)) if unknown.len() < MOST_UNKNOWN && may_be_later(&keys, &value) => {
                unknown.push(keys.join("."))
            }
            _ => return Err(problem(text, &error)),
        }
    }
}

/// Takes out the innermost key whose name or value is at `offset`. Gives its path and its value.
fn remove_at<'a>(table: &mut DeTable<'a>, offset: usize) -> Option<(Vec<String>, DeValue<'a>)> {
    let mut found = None;
    for (key, value) in table.iter_mut() {
        let is_here = key.span().contains(&offset) || value.span().contains(&offset);
        if !key.span().contains(&offset)
            && let DeValue::Table(inner) = value.get_mut()
            && let Some((mut keys, value)) = remove_at(inner, offset)
        {
            keys.insert(0, key.get_ref().to_string());
            return Some((keys, value));
        }
        found = found.or(is_here.then(|| key.clone()));
    }
    let key = found?;
    Some((vec![key.get_ref().to_string()], table.remove(&key)?.into_inner()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_table_is_set_aside_and_the_rest_applies() {
        for later in ["[later]\nkey = 1\n", "[later.inner]\nkey = 1\n"] {
            let config = Config::parse(&format!("[checks]\ntest = 'true'\n{later}")).unwrap();
            assert_eq!((config.checks.len(), config.unknown), (1, vec!["later".to_owned()]));
        }
    }

    #[test]
    fn an_unknown_key_or_value_is_a_mistake_unless_the_file_was_trusted() {
        let text = "[checks]\ntest = { run = 'true', shards = 4, when = 'nightly' }\n[review]\ncli = 'later'\n";
        assert_eq!(Config::parse(text).unwrap_err().line, 2);
        let mut config = Config::parse_trusted(text).unwrap();
        config.unknown.sort();
        assert_eq!(config.unknown, ["checks.test.shards", "checks.test.when", "review.cli"]);
        assert_eq!(config.checks[0].run, "true");
    }
}
