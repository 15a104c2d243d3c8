//! RSpec.

use super::Runner;
use crate::project::output::tally::{Tally, before, past_number, up_to};
use crate::project::stack::{Check, Folder, Kind, Stack};

pub const RUNNER: Runner = Runner {
    commands: &["rspec"],
    narrowing: &[
        "-e",
        "--example",
        "-t",
        "--tag",
        "--exclude-pattern",
        "--dry-run",
        "--only-failures",
        "--failure-exit-code",
    ],
    stopping_settings: &[super::Setting {
        sign: "Failed examples:",
        files: &[".rspec", "spec/spec_helper.rb", "spec/rails_helper.rb"],
        key: "fail_fast",
    }],
    tally,
    stack: Some(Stack { name: "ruby", manifests: &["Gemfile"], propose }),
    ..Runner::PLAIN
};

fn propose(folder: &Folder) -> Vec<Check> {
    let test = folder.mentions("Gemfile", "rspec").then(|| Check::new(Kind::Test, "bundle exec rspec"));
    let lint = folder.mentions("Gemfile", "rubocop").then(|| Check::new(Kind::Lint, "bundle exec rubocop"));
    test.into_iter().chain(lint).collect()
}

fn tally(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for line in lines {
        if past_number(line).is_some_and(|rest| rest.starts_with(" example") && rest.contains(" failure")) {
            let failures = before(line, &["failure", "failures"]);
            tally.summary(before(line, &["example", "examples"]), failures, before(line, &["pending"]));
        } else if let Some((location, name)) = line.strip_prefix("rspec ").and_then(|rest| rest.split_once(" # ")) {
            tally.fail(name, up_to(up_to(location.trim_matches('\''), "["), ":").trim_start_matches("./"));
        }
    }
    tally
}
