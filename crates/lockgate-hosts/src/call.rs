//! The id of a spawn, in a host that gives none. It is made from the agent's name and its prompt, which every event
//! about that spawn has. One spawn of each agent in each scope is followed at a time.

use lockgate_core::parse::agent;
use lockgate_core::text;

/// How the last line of a brief begins. It names the spawn whose prompt the brief has replaced.
const MARK: &str = "\n\nlockgate's id for this task: ";

pub fn id(conversation: &str, agent: &str, prompt: &str) -> String {
    format!("{conversation} {agent} {}", key(prompt))
}

/// `brief`, with the id that `prompt` gives.
pub fn marked(brief: &str, prompt: &str) -> String {
    format!("{brief}{MARK}{}", key(prompt))
}

fn key(prompt: &str) -> String {
    match prompt.rsplit_once(MARK) {
        Some((_, rest)) => rest.chars().take_while(char::is_ascii_hexdigit).collect(),
        None => text::digest(agent::scope(prompt).unwrap_or_default())[..8].into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_brief_keeps_the_id_of_its_spawn_whatever_it_quotes() {
        let quoted = marked("scope=other", "scope=other");
        for prompt in ["Review it", "scope=auth Check it"] {
            let brief = format!("Another hook's context\n{}\n", marked(&quoted, prompt));
            assert_eq!(id("one", "reviewer", &brief), id("one", "reviewer", prompt));
            assert_ne!(id("one", "reviewer", &brief), id("one", "reviewer", "scope=other"));
            assert_ne!(id("one", "reviewer", &brief), id("one", "fixer", &brief));
            assert_ne!(id("one", "reviewer", &brief), id("two", "reviewer", &brief));
        }
    }
}
