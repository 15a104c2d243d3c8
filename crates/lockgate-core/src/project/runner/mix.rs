//! `mix test`.

use super::Runner;
use crate::project::stack::{Check, Folder, Stack};

pub const RUNNER: Runner = Runner {
    commands: &["mix test"],
    narrowing: &["--only", "--exclude", "--stale", "--failed"],
    stack: Some(Stack { name: "elixir", manifests: &["mix.exs"], propose }),
    ..Runner::PLAIN
};

fn propose(folder: &Folder) -> Vec<Check> {
    let is_in_an_umbrella = || folder.upwards().skip(1).any(|above| above.mentions("mix.exs", "apps_path"));
    if folder.has("mix.exs") && !is_in_an_umbrella() { Check::test("mix test") } else { Vec::new() }
}
