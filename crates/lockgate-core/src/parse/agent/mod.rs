//! An agent's front matter, and the pipeline that it declares.
//!
//! The host accepts front matter that is not YAML, such as a description with a colon. So the lines are first divided
//! among their keys, and only the keys that lockgate needs are parsed.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::tasks::boxes::{self, Sign};
use super::{Problem, markdown};
use crate::text;

#[cfg(test)]
mod tests;

const DEFAULT_ROUNDS: u32 = 3;
const MOST_ROUNDS: u32 = 100;
const EXAMPLE: &str = "as in `- [reviewer, 3]`";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Judge {
        question: String,
    },
    Verifier {
        agent: String,
        rounds: u32,
        fixer: Option<String>,
    },
    Transformer {
        agent: String,
    },
    /// `command` is without its slash.
    Command {
        command: String,
        tools: Vec<String>,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Agent {
    pub name: Option<String>,
    pub conditions: Option<String>,
    pub verification: Vec<Stage>,
}

/// A top-level key, with the lines that belong to it.
struct Entry<'a> {
    line: usize,
    key: &'a str,
    lines: &'a [&'a str],
}

pub fn parse(text: &str) -> Result<Agent, Problem> {
    let lines: Vec<&str> = text.lines().collect();
    let is_edge = |line: &&str| line.trim_end() == "---";
    let start = lines.iter().position(|line| !line.trim().is_empty()).filter(|at| is_edge(&lines[*at]));
    let inside = start.and_then(|at| Some(at + 1..at + 1 + lines[at + 1..].iter().position(is_edge)?)).unwrap_or(0..0);

    let (mut agent, mut declared, mut line) = (Agent::default(), None, inside.start + 1);
    for lines in lines[inside].chunk_by(|_, next| next.is_empty() || next.starts_with([' ', '\t', '-', '#', ']'])) {
        let key = lines[0].split([':', ' ', '=']).next().unwrap_or_default().trim_matches(['"', '\'']);
        let entry = Entry { line, key, lines };
        match key {
            "name" => agent.name = entry.text(),
            "conditions" => agent.conditions = entry.text(),
            "verification" if declared.is_some() => {
                return Err(Problem::new(line, "`verification:` is given twice; join the two lists"));
            }
            "verification" => (agent.verification, declared) = (entry.stages()?, Some(line)),
            _ => entry.check_spelling()?,
        }
        line += lines.len();
    }
    match stray_pipeline(text).filter(|_| declared.is_none()) {
        Some(line) => Err(Problem::new(
            line,
            "`verification:` is not a key of the front matter; put it, unindented, between two `---` lines at the top",
        )),
        None => Ok(agent),
    }
}

/// The line of a pipeline that stands where it has no effect.
fn stray_pipeline(text: &str) -> Option<usize> {
    let lines = markdown::lines(text);
    let is_stage = |line: &markdown::Line| {
        let is_item = line.item_of.is_some() || markdown::past_markers(&line.prose).is_some();
        is_item && line.content().starts_with('[') && boxes::of(line).is_none_or(|it| it.sign == Sign::Unknown)
    };
    lines.iter().enumerate().find_map(|(at, line)| {
        let value = line.prose.trim().strip_prefix("verification:")?.trim();
        let listed = value.is_empty() && lines.get(at + 1).is_some_and(is_stage);
        (listed || value.starts_with("[[")).then_some(line.number)
    })
}

impl Entry<'_> {
    fn value(&self) -> Result<Value, Problem> {
        let yaml = self.lines.join("\n").replace('\t', "  ") + "\n";
        let broken = |line: usize| {
            let fix = "close each `[` and quote, and put a question in double quotes";
            Problem::new(
                self.line + line.clamp(1, self.lines.len()) - 1,
                format!("`{}:` is not valid YAML; {fix}", self.key),
            )
        };
        match serde_saphyr::from_str::<Value>(&yaml) {
            Ok(Value::Object(map)) => map.into_values().next().ok_or_else(|| broken(1)),
            Ok(_) => Err(Problem::new(self.line, format!("write `{}:` with a colon and a space after it", self.key))),
            Err(error) => Err(broken(error.location().map_or(1, |at| at.line() as usize))),
        }
    }

    /// The value as text: as YAML reads it, or else as it is written.
    fn text(&self) -> Option<String> {
        let text = match self.value() {
            Ok(Value::String(text)) => text,
            Ok(Value::Null) => return None,
            _ => self.lines.iter().map(|line| line.trim()).collect::<Vec<_>>().join(" ").split_once(':')?.1.to_owned(),
        };
        Some(text.trim().to_owned()).filter(|text| !text.is_empty())
    }

    fn check_spelling(&self) -> Result<(), Problem> {
        let key = self.key.to_lowercase();
        let near = |wanted: &str| key.len() < 20 && similar::TextDiff::from_chars(&*key, wanted).ratio() > 0.85;
        let meant = match &*key {
            "condition" | "conditions" => "conditions",
            "verify" | "verifier" | "verifiers" => "verification",
            _ if near("verification") => "verification",
            _ => return Ok(()),
        };
        // A description may run on unindented, and one of its lines may begin with such a word.
        let is_key = self.lines[0].trim_end() == self.key || self.lines[0][self.key.len()..].starts_with(':');
        if is_key {
            Err(Problem::new(self.line, format!("unknown key `{}`; write `{meant}:`", self.key)))
        } else {
            Ok(())
        }
    }

    fn stages(&self) -> Result<Vec<Stage>, Problem> {
        let Value::Array(items) = self.value()? else {
            return Err(Problem::new(self.line, format!("`verification:` needs a list of steps below it, {EXAMPLE}")));
        };
        let dashes = || (self.line..).zip(self.lines).filter(|(_, line)| line.trim_start().starts_with('-'));
        let indent = |line: &str| line.len() - line.trim_start().len();
        let depth = dashes().next().map(|(_, line)| indent(line));
        let mut starts = dashes().filter(|(_, line)| Some(indent(line)) == depth);
        let read = |item| {
            let (line, source) = starts.next().unwrap_or((self.line, &""));
            stage(item, source.contains(['"', '\''])).map_err(|message| Problem::new(line, message))
        };
        items.iter().map(read).collect()
    }
}

fn stage(item: &Value, quoted: bool) -> Result<Stage, String> {
    let Some((Value::String(first), rest)) = item.as_array().and_then(|parts| parts.split_first()) else {
        return Err(format!(
            "a step is a list in brackets that begins with an agent, a /command or a question, {EXAMPLE}"
        ));
    };
    let first = first.trim();
    if let Some(command) = first.strip_prefix('/') {
        let tools: Option<Vec<String>> = rest.iter().map(|tool| tool.as_str().map(str::to_owned)).collect();
        let stage =
            tools.filter(|_| !command.is_empty()).map(|tools| Stage::Command { command: command.into(), tools });
        return stage.ok_or_else(|| "name the command and then its tools, as in `- [/lint, Bash, Read]`".into());
    }
    let agent = match agent_name(first) {
        Some(agent) if !(quoted && rest.is_empty() && first.ends_with('?')) => agent,
        _ if rest.is_empty() && !first.is_empty() => return Ok(Stage::Judge { question: first.to_owned() }),
        _ => {
            return Err(format!(
                "`{}` is no agent's name; a question stands alone, in double quotes",
                text::line(first, 40)
            ));
        }
    };
    let rounds = rest.first().map_or(Some(DEFAULT_ROUNDS), |rounds| match rounds {
        Value::String(digits) => digits.parse().ok(),
        number => number.as_u64()?.try_into().ok(),
    });
    let Some(rounds) = rounds.filter(|rounds| (1..=MOST_ROUNDS).contains(rounds)) else {
        return Err(format!("the rounds come second, as a number from 1 to {MOST_ROUNDS}, {EXAMPLE}"));
    };
    match (first.ends_with('!'), rest) {
        (true, [] | [_]) => Ok(Stage::Transformer { agent }),
        (true, _) => Err(format!("`{first}` gives no verdict, so it has no fixer; drop the `!` or the fixer")),
        (false, [] | [_]) => Ok(Stage::Verifier { agent, rounds, fixer: None }),
        (false, [_, Value::String(fixer)]) if let Some(fixer) = agent_name(fixer) => {
            Ok(Stage::Verifier { agent, rounds, fixer: Some(fixer) })
        }
        _ => Err("one fixer may follow the rounds, as in `- [reviewer, 3, fixer]`".into()),
    }
}

fn agent_name(word: &str) -> Option<String> {
    let name = word.strip_suffix(['?', '!']).unwrap_or(word);
    (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_:.".contains(c))).then(|| name.to_owned())
}

/// The name in a spawn prompt's first `scope=<name>`. That of `--scope=x` or of a URL's query is no such thing.
pub fn scope(prompt: &str) -> Option<String> {
    prompt.match_indices("scope=").find_map(|(at, key)| {
        if prompt[..at].ends_with(|c: char| c.is_alphanumeric() || "-_?&./".contains(c)) {
            return None;
        }
        let value = prompt[at + key.len()..].trim_start_matches(['"', '\'', '`']);
        let name =
            value.split(|c: char| !crate::text::is_of_a_word(c) && !"-.".contains(c)).next()?.trim_end_matches('.');
        name.starts_with(|c: char| c.is_alphanumeric() || c == '_').then(|| name.to_owned())
    })
}
