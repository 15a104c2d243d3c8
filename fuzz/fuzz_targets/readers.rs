//! The first byte picks a reader, and the rest is its file.
#![no_main]

use lockgate_core::app::scenario::Book;
use lockgate_core::config::Config;
use lockgate_core::continuity::note::{Checkpoint, Handover};
use lockgate_core::parse::{
    agent, asked, assent, document, junit, outline, request, review_file, slices, statements, tasks, verdict,
};
use lockgate_core::project::runner::trials;
use lockgate_core::project::{entries, imports, output, path, scripts, shell, stack};
use lockgate_core::proof::notes;
use lockgate_core::workflow::Workflow;
use lockgate_core::{glob, text, typed_secrets};
use lockgate_syntax::functions::Source;

const MANIFESTS: [&str; 10] = [
    "package.json",
    "Cargo.toml",
    "pyproject.toml",
    "Makefile",
    "justfile",
    "web/go.mod",
    "tox.ini",
    "pnpm-workspace.yaml",
    "turbo.json",
    "app.py",
];
const SOURCES: [&str; 8] =
    ["a/b.py", "src/a.tsx", "src/B.vue", "src/C.svelte", "a/b.go", "src/a.rs", "a/B.java", "package.json"];

/// A project in which every file has this text.
struct Every<'a>(&'a str);

impl scripts::Files for Every<'_> {
    fn read(&self, _: &str) -> Option<String> {
        Some(self.0.into())
    }

    fn folders_in(&self, folder: &str) -> Vec<String> {
        Vec::from_iter((folder.len() < 8).then(|| "web".into()))
    }

    fn whole_path(&self, path: &str) -> String {
        path.into()
    }
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let [reader, bytes @ ..] = data else { return };
    let text = &text::decode(bytes);
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    match reader % 20 {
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
        10 => _ = (typed_secrets::redact(text), glob::matches(first, rest)),
        11 => {
            let mut book = Book::default();
            _ = book.add("scenarios.yaml", text);
            book.names_in(&["scenarios.yaml".into()]).iter().for_each(|name| _ = book.get(name));
        }
        12 => {
            let files = SOURCES.map(String::from);
            _ = imports::Graph::new(&files, &|path| imports::mentions(path, text)).leading_to(SOURCES);
        }
        13 => _ = (statements::statements(text), asked::reports_a_bug(text), asked::gist(text), assent::says_yes(text)),
        14 => {
            _ = (
                outline::steps(text),
                outline::to_verify(text),
                outline::goal(text),
                review_file::with_section(text, first),
            )
        }
        15 => _ = (trials::open_attempts(text), entries::is_an_application(text), path::named_file(first)),
        16 => _ = Source::read(SOURCES[first.len() % SOURCES.len()], rest, false),
        17 => {
            let event = serde_json::from_str(text).unwrap_or_default();
            _ = lockgate_hosts::named("claude").map(|host| host.read(&event));
        }
        18 => {
            _ = ["tox", "pnpm -r test", "turbo run test", "make test", first]
                .map(|line| scripts::steps(line, &Every(rest)))
        }
        _ => _ = (lockgate_rules::is_correction(text), lockgate_rules::lint_spec(text)),
    }
});
