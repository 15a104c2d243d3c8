//! The `[proof]` table.

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::{Check, Config, deadline, line_at};
use crate::parse::Problem;

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProofSettings {
    /// The name of the check that runs the tests, or a list of names in a monorepo.
    #[serde(default = "test", deserialize_with = "names")]
    #[schemars(with = "Names", extend("default" = "test"))]
    pub check: Vec<String>,
    /// What is not reached in this time is unknown.
    #[serde(default = "ProofSettings::default_budget", deserialize_with = "deadline")]
    #[schemars(with = "String", extend("default" = "5m"))]
    pub budget: SignedDuration,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write the name of a check in quotes, or a list of such names")]
#[schemars(inline)]
enum Names {
    One(String),
    Several(Vec<String>),
}

fn test() -> Vec<String> {
    vec!["test".into()]
}

fn names<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Names::deserialize(deserializer)? {
        Names::One(name) => Ok(vec![name]),
        Names::Several(names) if names.is_empty() => Err(serde::de::Error::custom("name at least one check")),
        Names::Several(names) => Ok(names),
    }
}

impl ProofSettings {
    pub fn default_budget() -> SignedDuration {
        SignedDuration::from_mins(5)
    }

    /// The checks of `config` that it names.
    pub fn checks(&self, config: &Config) -> Vec<Check> {
        config.checks.iter().filter(|check| self.check.contains(&check.name)).cloned().collect()
    }
}

/// A name that is no check would prove nothing, in silence.
pub(super) fn require_its_checks(config: &Config, text: &str) -> Result<(), Problem> {
    let mut named = config.proof.iter().flat_map(|settings| &settings.check);
    match named.find(|name| config.checks.iter().all(|check| check.name != **name)) {
        None => Ok(()),
        Some(name) => Err(Problem {
            line: line_at(text, text.find("[proof").unwrap_or(0)),
            message: format!("[proof] names the check `{name}`, and [checks] has none of that name"),
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_names_one_check_or_several() {
        let read = |table: &str| Config::parse(&format!("[checks]\ntest = 'a'\nweb = 'b'\n[proof]\n{table}"));
        let names = |table: &str| read(table).unwrap().proof.unwrap().check;
        assert_eq!(
            [names(""), names("check = 'web'"), names("check = ['test', 'web']")].concat(),
            ["test", "web", "test", "web"]
        );
        let whole = Config::of_parts([("", read("").unwrap()), ("api", read("check = 'web'").unwrap())]);
        assert_eq!(whole.proof.unwrap().check, ["test", "api/web"]);
        for (mistake, line) in
            [("check = 'tests'", 4), ("check = []", 5), ("check = 1", 5), ("budget = 5", 5), ("chek = 'a'", 5)]
        {
            assert_eq!(read(mistake).unwrap_err().line, line, "{mistake}");
        }
    }
}
