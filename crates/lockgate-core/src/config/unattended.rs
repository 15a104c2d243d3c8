//! The `[run]` table.

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunSettings {
    /// A command that prepares each new worktree, such as `npm ci`.
    pub setup: Option<String>,
    /// A command for when the run ends or needs a person.
    pub notify: Option<String>,
    /// The subject of a task's commit.
    pub commit: String,
    /// How many conversations one task may have.
    pub tries: std::num::NonZeroU32,
    /// The deadline of one conversation, and of `setup`.
    #[serde(deserialize_with = "time")]
    #[schemars(with = "String", extend("default" = "1h"))]
    pub task_time: SignedDuration,
    /// The deadline of the whole command.
    #[serde(deserialize_with = "time")]
    #[schemars(with = "String", extend("default" = "12h"))]
    pub max_time: SignedDuration,
    /// The US dollars that the conversations may cost in all, with the critic's.
    #[serde(deserialize_with = "cost")]
    pub max_cost: f64,
}

impl Default for RunSettings {
    fn default() -> Self {
        Self {
            setup: None,
            notify: None,
            commit: "{task}".into(),
            tries: 3.try_into().expect("it is not zero"),
            task_time: SignedDuration::from_hours(1),
            max_time: SignedDuration::from_hours(12),
            max_cost: 100.0,
        }
    }
}

impl RunSettings {
    /// A limit of time, as a person writes it.
    pub fn parse_time(text: &str) -> Result<SignedDuration, &'static str> {
        let fits = |time: &SignedDuration| time.is_positive() && *time <= SignedDuration::from_hours(240);
        text.parse().ok().filter(fits).ok_or("write a time such as \"90s\", \"30m\" or \"8h\", of 240 hours at most")
    }

    /// A limit of cost, as a person writes it.
    pub fn parse_cost(text: &str) -> Result<f64, &'static str> {
        let dollars = text.trim_start_matches('$').parse().ok();
        dollars.filter(|dollars: &f64| dollars.is_finite() && *dollars > 0.0).ok_or("write a number of dollars above 0")
    }
}

fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SignedDuration, D::Error> {
    RunSettings::parse_time(&String::deserialize(deserializer).unwrap_or_default()).map_err(D::Error::custom)
}

fn cost<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    RunSettings::parse_cost(&f64::deserialize(deserializer)?.to_string()).map_err(D::Error::custom)
}
