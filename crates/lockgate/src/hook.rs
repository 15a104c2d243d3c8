//! `lockgate hook HOST`: one event in, at most one answer out, and exit 0 whatever happens.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::panic::{self, AssertUnwindSafe};

use lockgate_hosts::Host;
use lockgate_hosts::claude::stray;
use serde_json::{Value, json};

pub fn main(arguments: &[OsString]) -> u8 {
    panic::set_hook(Box::new(|_| {}));
    let host: Option<&dyn Host> = match arguments {
        [name] => name.to_str().and_then(lockgate_hosts::named),
        _ => None,
    };
    let answer = || match host {
        _ if stray::is_stray(arguments.is_empty(), host) => stray::answer(io::stdin().lock()),
        Some(host) => lockgate_app::hook::answer(host, io::stdin().lock(), crate::cli::typed::answer),
        None => not_understood(arguments),
    };
    if let Ok(Some(answer)) = panic::catch_unwind(AssertUnwindSafe(answer)) {
        let lines = answer.as_array().map_or(std::slice::from_ref(&answer), Vec::as_slice);
        _ = io::stdout().write_all(lines.iter().map(|line| format!("{line}\n")).collect::<String>().as_bytes());
    }
    0
}

/// A later release may have written the hook. A usage error would block the prompt, and a message on every event
/// would drown the conversation, so the person is told as it starts.
fn not_understood(arguments: &[OsString]) -> Option<Value> {
    let input = Some(io::stdin().lock()).filter(|input| !input.is_terminal());
    let event: Option<Value> = input.and_then(|input| serde_json::from_reader(input).ok());
    let is_told = event.is_none_or(|event| event["hook_event_name"] == "SessionStart");
    let words: Vec<_> =
        ["hook".into()].into_iter().chain(arguments.iter().map(|word| word.to_string_lossy())).collect();
    let message = format!(
        "lockgate: NOTHING IS CHECKED, because version {} does not know `{}`. Upgrade lockgate, and run `lockgate setup` in a \
         terminal.",
        env!("CARGO_PKG_VERSION"),
        lockgate_core::text::line(&words.join(" "), 100)
    );
    is_told.then(|| json!({"systemMessage": message}))
}
