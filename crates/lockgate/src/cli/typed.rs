//! Commands that are typed into a conversation. The hook answers them, so most cost no tokens.

use anyhow::Result;
use clap::CommandFactory;
use lockgate_core::event::{Event, Reply};

use super::{Cli, output};
use crate::call::Call;
use crate::host::Typed;

/// After these the agent may go on, so they begin a turn.
const GO_ON: [&str; 9] = ["approve", "complete", "reject", "waive", "next", "project", "resume", "review", "advance"];

const ANSWERED: [&str; 17] = [
    "init", "trust", "status", "abandon", "park", "pause", "unpause", "unblock", "gates", "check", "log", "report",
    "doctor", "recover", "import", "rules", "agents",
];

/// Whether the hook answers a command of this name. The plugin has a skill for each.
pub fn is_command(name: &str) -> bool {
    GO_ON.contains(&name) || ANSWERED.contains(&name)
}

/// Runs `typed`. The reply is a refusal, which ends the prompt there, unless the agent has something to do.
pub fn answer(typed: &Typed, call: &Call, reply: &mut Reply) -> Result<()> {
    let plain = || typed.arguments.split_whitespace().map(String::from).collect();
    // A reason is prose, with apostrophes and quotes of its own.
    let is_prose = ["reject", "waive"].contains(&typed.name.as_str());
    let words: Vec<String> = shlex::split(&typed.arguments).filter(|_| !is_prose).unwrap_or_else(plain);
    let matches =
        match Cli::command().try_get_matches_from(["lockgate".into(), typed.name.clone()].into_iter().chain(words)) {
            Ok(matches) => matches,
            Err(usage) => {
                reply.refusal = Some(lockgate_core::text::printable(usage.to_string().trim()));
                return Ok(());
            }
        };
    let run = || {
        let world = call.world().ok().filter(|world| GO_ON.contains(&typed.name.as_str()) && world.store.exists());
        let begun =
            world.map(|world| world.decide(|engine| engine.handle(&Event::Prompt { by_person: true }))).transpose()?;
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
