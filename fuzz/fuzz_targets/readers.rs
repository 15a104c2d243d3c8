//! The first byte picks a reader, and the rest is its file.
#![no_main]

use lockgate_core::config::Config;
use lockgate_core::continuity::note::{Checkpoint, Handover};
use lockgate_core::parse::{agent, document, junit, request, slices, tasks, verdict};
use lockgate_core::project::{output, shell, stack};
use lockgate_core::proof::notes;
use lockgate_core::workflow::Workflow;
use lockgate_core::{glob, secrets, text};

const MANIFESTS: [&str; 6] = ["package.json", "Cargo.toml", "pyproject.toml", "Makefile", "justfile", "web/go.mod"];

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [reader, bytes @ ..] = data else { return };
    let text = &text::decode(bytes);
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    match reader % 12 {
        0 => _ = (tasks::vanished(&[first.into()], &tasks::parse(text)), tasks::with_status(bytes, "done")),
        1 => {
            _ = (
                document::placeholders(text),
                document::canonical(text),
                document::missing_headings(rest, &[first.into()]),
            )
        }
        2 => _ = (slices::problems(&[slices::parse("01-a.md", text)]), slices::mark_done(text)),
        3 => _ = (agent::parse(text).map(|agent| Workflow::pipeline("a", &agent)), agent::scope(text)),
        4 => _ = (shell::commands(text), shell::sole(text), request::tests_to_weaken(text)),
        5 => _ = (verdict::parse(text), junit::parse(text), notes::claims("tasks.md", text)),
        6 => _ = output::read(&output::Run { command: first, output: rest, ..Default::default() }),
        7 => _ = stack::detect(&MANIFESTS.map(String::from), &|_| Some(text.clone())),
        8 => _ = (Config::parse(text), Workflow::parse("a", text)),
        9 => _ = (Checkpoint::parse(text), Handover::parse(text)),
        10 => _ = (secrets::redact(text), glob::matches(first, rest)),
        _ => _ = (lockgate_rules::is_correction(text), lockgate_rules::lint_spec(text)),
    }
});
