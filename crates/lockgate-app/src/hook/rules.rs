//! A hook's part in rules: hearing what the person says, telling when that may be a correction, and bringing the rules
//! back. It works in every folder, with or without a store, and does nothing during a pause.

use anyhow::Result;
use lockgate_core::event::{Event, Opening, Reply, Tool};
use lockgate_core::facts::Facts;
use lockgate_core::{config, text};
use lockgate_rules::{Conversation, Library, Prompt, Sign};

use super::Hook;
use crate::world::World;

pub(super) fn answer(hook: &Hook, reply: &mut Reply) -> Result<()> {
    // No gate depends on this, so its failure must not be told as if one had been skipped.
    if let Err(error) = follow(hook, reply) {
        let why = text::line(&format!("{error:#}"), 400);
        hook.tell_once(&format!("lockgate cannot learn from your prompts: {why}"), reply);
    }
    Ok(())
}

fn follow(hook: &Hook, reply: &mut Reply) -> Result<()> {
    let delivery = hook.delivery;
    let rejection = delivery.command.as_ref().filter(|command| command.name == "reject" && command.by_person);
    let is_followed = |event: &Event| {
        matches!(event, Event::Start { .. } | Event::End { .. } | Event::Compacting | Event::Stop { .. })
            || matches!(event, Event::Tool { tool: Tool::Edit { .. }, .. })
    };
    if reply.refusal.is_some() || !(delivery.prompt.is_some() || rejection.is_some() || hook.has(is_followed)) {
        return Ok(());
    }
    let library = hook.call.library()?;
    if hook.has(|event| matches!(event, Event::End { .. })) {
        library.update_conversation(&delivery.conversation, Conversation::forget_prompts)?;
    }
    if crate::learn::is_paused(&library, hook.world)? {
        return delivery.prompt.iter().try_for_each(|_| library.keep_private(&delivery.conversation));
    }
    let follower = Follower { hook, library };
    if let Some(text) = &delivery.prompt {
        follower.on_prompt(text, reply)?;
    }
    if let Some(rejection) = rejection {
        follower.capture(&rejection.arguments, Some(Sign::Rejection), reply)?;
    }
    delivery.events.iter().try_for_each(|event| follower.on_event(event, reply))
}

struct Follower<'a> {
    hook: &'a Hook<'a>,
    library: Library,
}

impl Follower<'_> {
    fn update<T>(&self, change: impl Fn(&mut Conversation) -> T) -> Result<T> {
        self.library.update_conversation(&self.hook.delivery.conversation, change)
    }

    /// Whether a person reads this conversation. A script's run would use up a notice that nobody sees.
    fn is_attended(&self) -> Result<bool> {
        Ok(self.library.settings()?.accepts(self.hook.delivery.entrypoint.as_deref()))
    }

    fn on_event(&self, event: &Event, reply: &mut Reply) -> Result<()> {
        match event {
            Event::Compacting | Event::Start { how: Opening::Compacted } => {
                self.update(|conversation| conversation.has_rules = false)?;
            }
            Event::Start { .. } if self.is_attended()? => {
                reply.tell_person(self.library.take_notice()?.unwrap_or_default());
            }
            Event::Tool { tool: Tool::Edit { paths }, from_subagent, .. } => {
                self.on_edit(paths, *from_subagent, reply)?;
            }
            Event::Stop { .. } => {
                self.update(Conversation::end_turn)?;
                if self.is_attended()? {
                    reply.tell_person(self.library.take_untold()?.unwrap_or_default());
                }
            }
            Event::End { .. } if self.is_attended()? && self.library.end_conversation()? => {
                crate::learn::detach(&self.library, ["learn"])?;
            }
            _ => {}
        }
        Ok(())
    }

    fn on_prompt(&self, text: &str, reply: &mut Reply) -> Result<()> {
        if !self.hook.host.passes_context_with_tools() {
            self.give_rules(reply)?;
        }
        // Only a project that uses lockgate has a critic or a handover to give the request to.
        let is_kept =
            self.library.privacy_settings()?.log_prompts && self.hook.world.is_some_and(|it| it.store.exists());
        let interrupts = self.update(|conversation| {
            if is_kept {
                conversation.keep_prompt(text);
            }
            conversation.interrupted_by_prompt()
        })?;
        self.capture(text, interrupts.then_some(Sign::Interruption), reply)
    }

    fn capture(&self, text: &str, sign: Option<Sign>, reply: &mut Reply) -> Result<()> {
        let Hook { host, call, world, delivery, .. } = self.hook;
        let prompt = Prompt {
            text,
            cwd: &call.cwd.to_string_lossy(),
            conversation: &delivery.conversation,
            host: host.name(),
            sign,
            entrypoint: delivery.entrypoint.as_deref(),
            may_suggest_workflow: Some(&|| world.is_some_and(|world| world.store.exists() && !has_run(world))),
        };
        reply.tell_agent(self.library.capture(&prompt)?.unwrap_or_default());
        Ok(())
    }

    fn on_edit(&self, paths: &[String], from_subagent: bool, reply: &mut Reply) -> Result<()> {
        let Hook { host, call, world: Some(world), .. } = self.hook else { return Ok(()) };
        let mut paths: Vec<String> = paths.iter().filter_map(|path| world.repo.relative(&call.cwd, path)).collect();
        paths.retain(|path| !config::is_own(path));
        if paths.is_empty() || from_subagent {
            return Ok(());
        }
        let has_rules = self.update(|conversation| {
            conversation.note_edit();
            conversation.has_rules
        })?;
        if !host.passes_context_with_tools() {
            return Ok(());
        }
        if !has_rules && paths.iter().any(|path| world.policy().is_ok_and(|policy| policy.config.is_code(path))) {
            self.give_rules(reply)?;
        }
        Ok(())
    }

    /// Gives the learned rules, once. A run that began with a spec has had them all.
    fn give_rules(&self, reply: &mut Reply) -> Result<()> {
        if !self.update(|conversation| std::mem::replace(&mut conversation.has_rules, true))?
            && let Some(rules) = self.library.edit_context()?
            && !self.hook.world.is_some_and(has_written_a_spec)
        {
            reply.tell_agent(rules);
        }
        Ok(())
    }
}

fn has_run(world: &World) -> bool {
    !matches!(world.run_in_hand(), Ok(None))
}

/// Whether this conversation's run was given the guide of a step that plans it, which asks for the rules.
fn has_written_a_spec(world: &World) -> bool {
    let own = world.look(|engine| Ok(engine.run_in_hand().filter(|run| engine.owns(run))));
    own.ok().flatten().is_some_and(|run| run.guided.iter().any(|step| run.writes_tasks(*step)))
}
