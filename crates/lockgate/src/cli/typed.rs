//! Commands that are typed into a conversation. The hook answers them, so most cost no tokens.

use anyhow::Result;
use clap::CommandFactory;
use lockgate_core::event::Reply;

use super::{Cli, output};
use lockgate_app::call::Call;
use lockgate_core::command;
use lockgate_hosts::Typed;

/// Runs `typed`. The reply is a refusal, which ends the prompt there, unless the agent has something to do.
pub fn answer(typed: &Typed, call: &Call, reply: &mut Reply) -> Result<()> {
    let mut words = words(typed);
    // A sentence may have a word that looks like a flag.
    if ["approve", "complete"].contains(&typed.name.as_str()) && !words.iter().any(|word| word.starts_with("--run")) {
        words.insert(0, "--".into());
    }
    let matches =
        match Cli::command().try_get_matches_from(["lockgate".into(), typed.name.clone()].into_iter().chain(words)) {
            Ok(matches) => matches,
            Err(usage) => {
                reply.refusal = Some(lockgate_core::text::printable(usage.to_string().trim()));
                return Ok(());
            }
        };
    let run = || {
        let begins_turn =
            command::named(&typed.name).is_some_and(|command| command.typed == command::Typed::BeginsTurn);
        let world = call.world().ok().filter(|world| begins_turn && world.store.exists());
        let begun = world.map(|world| world.transact(|engine| engine.begin_turn(true))).transpose()?;
        anyhow::Ok((begun.and_then(|begun| begun.to_agent), super::run(&matches, call)?))
    };
    match run() {
        Err(error) => reply.refusal = Some(output::explain(&error)),
        Ok((guide, output)) => {
            let text = anstream::adapter::strip_str(output.text.trim_end()).to_string();
            match output.to_agent {
                Some(next) => {
                    reply.tell_person(text);
                    guide.into_iter().chain([next]).for_each(|text| reply.tell_agent(text));
                }
                None => reply.refusal = Some(text),
            }
        }
    }
    Ok(())
}

/// The arguments of `typed`. Nobody escapes what they type into a conversation, so only a quotation mark that begins
/// a word or a flag's value, and is closed at the end of a word, means anything.
fn words(typed: &Typed) -> Vec<String> {
    // A reason is prose, with quotes of its own.
    let is_prose = ["approve", "complete", "reject", "waive"].contains(&typed.name.as_str());
    let (mut words, mut rest) = (Vec::<String>::new(), typed.arguments.trim());
    while !rest.is_empty() {
        let mut end = rest.find(char::is_whitespace).unwrap_or(rest.len());
        let flag = rest[..end].find('=').filter(|_| rest.starts_with('-')).map_or(0, |at| at + 1);
        let quote = rest[flag..].chars().next().filter(|c| matches!(c, '"' | '\'') && !is_prose);
        let ends_word = |at: &usize| rest[at + 1..].chars().next().is_none_or(char::is_whitespace);
        let close = quote.and_then(|c| rest.match_indices(c).map(|(at, _)| at).filter(|at| *at > flag).find(ends_word));
        // So is a rule's new text, unless all of it is in quotes.
        let is_wording = typed.name == "rules" && words.len() >= 2 && words[0] == "reword";
        match close.filter(|close| !is_wording || (words.len() == 2 && close + 1 == rest.len())) {
            Some(close) => {
                words.push(format!("{}{}", &rest[..flag], &rest[flag + 1..close]));
                end = close + 1;
            }
            None => words.push(rest[..end].into()),
        }
        rest = rest[end..].trim_start();
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_arguments_lose_nothing_but_their_quotes() {
        for (name, arguments, expected) in [
            (
                "rules",
                r"add Don't ship what isn't in #12 --pattern \bx\b",
                r"add|Don't|ship|what|isn't|in|#12|--pattern|\bx\b",
            ),
            ("rules", r#" add 'it's  "so"' --cause="a b" "" "é"#, r#"add|it's  "so"|--cause=a b||"é"#),
            ("rules", r#"reword 1a "Say it""#, "reword|1a|Say it"),
            ("rules", r#"reword 1a "Paid" is not "sent""#, r#"reword|1a|"Paid"|is|not|"sent""#),
            ("reject", r#""a b""#, r#""a|b""#),
            ("import", r"C:\Users\me", r"C:\Users\me"),
        ] {
            let typed = Typed { name: name.into(), arguments: arguments.into(), by_person: true };
            assert_eq!(words(&typed).join("|"), expected);
        }
    }
}
