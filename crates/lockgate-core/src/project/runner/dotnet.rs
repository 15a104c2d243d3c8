//! `dotnet test`.

use super::Runner;
use crate::project::output::tally::{Tally, after};
use crate::project::shell::quoted;
use crate::project::stack::{Check, Folder, Stack};

pub const RUNNER: Runner = Runner {
    commands: &["dotnet test"],
    narrowing: &["--filter", "--list-tests"],
    tally,
    stack: Some(Stack { name: "dotnet", manifests: &["*.sln", "*.slnx", "*.csproj", "*.fsproj"], propose }),
    ..Runner::PLAIN
};

/// A solution runs the tests of all its projects. With none, each project of tests runs its own.
fn propose(folder: &Folder) -> Vec<Check> {
    let solution = |folder: &Folder| {
        folder
            .files()
            .find(|file| !file.contains('/') && (file.ends_with(".sln") || file.ends_with(".slnx")))
            .map(String::from)
    };
    let has_tests = |file: &&str| {
        let frameworks = ["Microsoft.NET.Test.Sdk", "xunit", "NUnit", "MSTest", "TUnit"];
        (file.ends_with(".csproj") || file.ends_with(".fsproj"))
            && frameworks.iter().any(|name| folder.mentions(file, name))
    };
    let projects: Vec<&str> = folder.files().filter(has_tests).collect();
    let has_any_solution = || folder.files().any(|file| file.ends_with(".sln") || file.ends_with(".slnx"));
    let targets: Vec<String> = match solution(folder) {
        _ if projects.is_empty() => return Vec::new(),
        Some(solution) => vec![solution],
        None if folder.path.is_empty() && !has_any_solution() => projects.into_iter().map(String::from).collect(),
        None => return Vec::new(),
    };
    Check::test(targets.iter().map(|target| format!("dotnet test {}", quoted(target))).collect::<Vec<_>>().join(" && "))
}

fn tally(lines: &[&str]) -> Tally {
    let mut tally = Tally::default();
    for line in lines {
        if ["Failed!  - ", "Passed!  - ", "Skipped! - ", "Test summary: "].iter().any(|start| line.starts_with(start)) {
            let (failures, skipped) = (after(line, &["Failed", "failed"]), after(line, &["Skipped", "skipped"]));
            tally.summary(after(line, &["Total", "total"]), failures, skipped);
        } else if let Some((name, _)) = line.strip_prefix("  Failed ").and_then(|rest| rest.rsplit_once(" [")) {
            tally.fail(name, "");
        }
        tally.stopped_early_if(line.starts_with("Test Run Aborted") || line.contains("test run was aborted"));
    }
    tally.only_with_summary()
}
