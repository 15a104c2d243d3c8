//! One event of a host in, and at most one JSON object out.

mod continuity;
mod gates;
mod named;
mod rescue;
mod rules;
mod words;

use std::io::{Read, Write};
use std::panic::{self, AssertUnwindSafe};

use anyhow::{Context, Result, anyhow};
use lockgate_core::event::{Event, Reply};
use lockgate_core::message::denial;
use lockgate_core::text;
use lockgate_hosts::Typed;
use lockgate_system::{env, platform};
use serde_json::Value;

use crate::call::Call;
use crate::world::World;
use lockgate_hosts::{Delivery, Host};
use lockgate_system::files;
use lockgate_system::store::receipts::Receipt;

/// The most bytes of one event.
const EVENT_LIMIT: u64 = 32 << 20;

/// An event on its way to a reply.
struct Hook<'a> {
    host: &'static dyn Host,
    call: &'a Call,
    /// None outside a git repository.
    world: Option<&'a World>,
    delivery: &'a Delivery,
    answer_typed: AnswerTyped,
}

/// Runs a command that was typed into the conversation, and adds its answer to the reply.
pub type AnswerTyped = fn(&Typed, &Call, &mut Reply) -> Result<()>;

/// The answer to the event in `input`, or nothing to stay silent.
pub fn answer(host: &'static dyn Host, input: impl Read, answer_typed: AnswerTyped) -> Option<Value> {
    let (delivery, event) = match read_event(input) {
        Ok(event) => (host.read(&event), event),
        Err(error) => (Err(error), Value::Null),
    };
    let mut failures: Vec<String> = delivery.as_ref().err().map(|error| format!("{error:#}")).into_iter().collect();
    let unreadable = || Delivery {
        name: "unreadable".into(),
        cwd: std::env::current_dir().unwrap_or_default(),
        ..Delivery::default()
    };
    let delivery = delivery.unwrap_or_else(|_| unreadable());
    let (conversation, transcript) =
        (Some(delivery.conversation.clone()).filter(|id| !id.is_empty()), delivery.transcript.clone());
    let call = Call { host: Some(host), conversation, transcript, by_hook: true, ..Call::at(delivery.cwd.clone()) };
    // A typed command finds its own place.
    let call = if delivery.command.is_some() { call } else { crate::places::at_home(call) };
    let world = call.world().ok();
    let store = world.as_ref().map(|world| &world.store).filter(|store| store.exists());
    let receipt =
        store.map(|store| Receipt::open(store, env::now(), host.name(), &delivery.name, call.conversation.as_ref()));
    let receipt = receipt.and_then(|receipt| receipt.map_err(|error| failures.push(format!("{error:#}"))).ok());

    let hook = Hook { host, call: &call, world: world.as_ref(), delivery: &delivery, answer_typed };
    let mut reply = Reply::default();
    let is_nested = host.is_nested();
    if is_nested {
        reply.refusal = delivery.command.as_ref().map(|command| denial::person_only(&command.name));
    } else {
        // Each part does its work even where another has failed.
        for part in [prepare, continuity::before, gates::answer, continuity::after, words::answer, rules::answer] {
            let result = panic::catch_unwind(AssertUnwindSafe(|| part(&hook, &mut reply))).unwrap_or_else(|panic| {
                let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                Err(anyhow!("a bug in lockgate: {}", said.unwrap_or("it panicked")))
            });
            failures.extend(result.err().map(|error| format!("{error:#}")));
        }
    }
    let failure = failures.first().map(|failure| text::line(failure, 400));
    if let Some(failure) = &failure {
        let checked = panic::catch_unwind(AssertUnwindSafe(|| rescue::check_anyway(&hook, &mut reply))).ok().flatten();
        let effect = checked.map_or(", so it let this through unchecked".into(), |outcome| {
            format!(", and could only run the checks ({outcome})")
        });
        hook.tell_once(&format!("lockgate failed{effect}: {failure}. `lockgate doctor` says more."), &mut reply);
    }
    for warning in world.iter().flat_map(|world| world.warnings.take()) {
        hook.tell_once(&format!("lockgate: {}", text::line(&warning, 400)), &mut reply);
    }
    if let Some(receipt) = receipt {
        _ = receipt.close(failure.as_deref().map_or(Ok(if is_nested { "nested" } else { outcome(&reply) }), Err));
    }
    log::debug!("{} {}: {}", host.name(), delivery.name, failure.as_deref().unwrap_or(outcome(&reply)));
    let reply = reply.for_host(host.wording());
    reply.to_person.iter().for_each(|notice| hook.show_past_the_host(notice));
    host.write(&event, &reply)
}

fn read_event(input: impl Read) -> Result<Value> {
    let bytes = files::read_up_to(input, EVENT_LIMIT)?;
    let bytes = bytes.with_context(|| format!("the host's event is over the limit of {} MB", EVENT_LIMIT >> 20))?;
    serde_json::from_slice(&bytes)
        .or_else(|_| serde_json::from_str(&without_half_characters(&String::from_utf8_lossy(&bytes))))
        .context("the host's event is not JSON")
}

/// A host that cuts a string in the middle of an emoji writes half of a surrogate pair, which no Rust string can hold.
fn without_half_characters(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut whole, mut rest) = (String::with_capacity(json.len()), json);
    while let Some(at) = rest.find('\\') {
        let escape = &rest[at..];
        let (length, is_half) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (12, false),
            (Some(0xD800..0xE000), _) => (6, true),
            _ => (escape.ceil_char_boundary(2), false),
        };
        whole.extend([&rest[..at], if is_half { "\\ufffd" } else { &escape[..length] }]);
        rest = &escape[length..];
    }
    whole + rest
}

fn outcome(reply: &Reply) -> &'static str {
    match reply {
        Reply { refusal: Some(_), .. } => "refused",
        _ if *reply == Reply::default() => "silent",
        _ => "answered",
    }
}

fn prepare(hook: &Hook, reply: &mut Reply) -> Result<()> {
    if !hook.has(|event| matches!(event, Event::Start { .. })) {
        return Ok(());
    }
    if let Some(notice) = lockgate_hosts::kept::upgrade_notice() {
        hook.tell_once(&format!("lockgate: {notice}"), reply);
    }
    hook.host.mark_shell()
}

impl Hook<'_> {
    fn has(&self, is_it: impl Fn(&Event) -> bool) -> bool {
        self.delivery.events.iter().any(is_it)
    }

    /// A headless host prints only the agent's last words, which may say "done". So what is said as its turn ends goes to its
    /// terminal too. A pipe or a file is left alone, since a program may be reading it.
    fn show_past_the_host(&self, notice: &str) {
        if self.has(|event| matches!(event, Event::Stop { .. }))
            && self.host.hides_notices()
            && let Some(mut terminal) = self.host.process().and_then(platform::terminal_of)
        {
            _ = writeln!(terminal, "{}", text::printable(notice));
        }
    }

    /// Tells the person `text` whenever a turn ends, and otherwise once in a conversation.
    fn tell_once(&self, text: &str, reply: &mut Reply) {
        if self.has(|event| matches!(event, Event::End { .. } | Event::Compacting)) {
            return;
        }
        if self.has(|event| matches!(event, Event::Stop { .. })) {
            return reply.tell_person(text);
        }
        let key = text::digest(format!("{} {text}", self.delivery.conversation));
        let store = self.world.map(|world| &world.store).filter(|store| store.exists());
        let remembered = store.map(|store| store.path("told").join(key));
        let is_news = match remembered {
            Some(path) if path.exists() => false,
            Some(path) if files::replace(&path, "").is_ok() => true,
            _ => self.delivery.command.is_some() || self.has(|event| matches!(event, Event::Start { .. })),
        };
        if is_news {
            reply.tell_person(text);
        }
    }
}
