//! The `[scratch]` table.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ScratchSettings {
    /// Let it reach services that it did not start, such as a database. Faulty code then runs against them.
    pub network: bool,
    /// Variables to set there, such as the address of a database that may be emptied.
    #[serde(deserialize_with = "variables")]
    pub env: BTreeMap<String, String>,
    /// Files and folders outside the copy that it may write. Each begins with `/` or `~/`.
    #[serde(deserialize_with = "places")]
    pub writable: Vec<String>,
    /// The most memory that one run may take, in MiB. Default: a quarter of the machine's, or up to half for 4 GiB.
    pub memory: Option<u32>,
    /// `false` runs faulty code with all of your rights, for a machine that cannot confine it.
    pub confine: bool,
}

impl Default for ScratchSettings {
    fn default() -> Self {
        Self { network: false, env: BTreeMap::new(), writable: Vec::new(), memory: None, confine: true }
    }
}

impl ScratchSettings {
    /// What this allows and `other` does not: each key, and what it means for the person.
    pub fn allowed_beyond(&self, other: &Self) -> Vec<(&'static str, String)> {
        let mut found = Vec::new();
        if !self.confine && other.confine {
            found.push(("confine", "runs with all of your rights".to_owned()));
        }
        if self.network && !other.network {
            found.push(("network", "may reach your services and the network".to_owned()));
        }
        for place in self.writable.iter().filter(|place| !other.writable.contains(place)) {
            found.push(("writable", format!("may write to {place}")));
        }
        for (name, value) in self.env.iter().filter(|(name, value)| other.env.get(*name) != Some(value)) {
            found.push(("env", format!("gets {name}={value}")));
        }
        found
    }
}

fn variables<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, String>, D::Error> {
    let variables = BTreeMap::<String, String>::deserialize(deserializer)?;
    match variables.iter().find(|(name, value)| name.is_empty() || name.contains(['=', '\0']) || value.contains('\0')) {
        Some((name, _)) => Err(D::Error::custom(format!("{name:?} cannot be set as a variable"))),
        None => Ok(variables),
    }
}

fn places<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let places = Vec::<String>::deserialize(deserializer)?;
    match places.iter().find(|place| !place.starts_with('/') && !place.starts_with("~/")) {
        Some(place) => Err(D::Error::custom(format!(
            "{place:?} must begin with `/` or `~/`; the copy of the project is writable already"
        ))),
        None => Ok(places),
    }
}

#[cfg(test)]
mod tests {
    use crate::config::Config;

    #[test]
    fn a_mistake_names_its_line() {
        for mistake in
            ["writable = ['build']", "env = { 'A=B' = 'c' }", "env = { A = 1 }", "network = 'yes'", "net = true"]
        {
            assert_eq!(Config::parse(&format!("[scratch]\n{mistake}")).unwrap_err().line, 2, "{mistake}");
        }
    }
}
