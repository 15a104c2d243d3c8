//! Running a check's command, and reading how it ended.

use std::path::Path;
use std::time::Duration;

use lockgate_core::check::{CheckResult, Exit};
use lockgate_core::config::Check;
use lockgate_core::parse::{junit, output};
use lockgate_core::redacted::Redacted;
use lockgate_core::text;
use lockgate_system::progress::Progress;

use lockgate_system::platform;
use lockgate_system::process::Program;

/// The most bytes of a JUnit report that are read.
const REPORT_LIMIT: u64 = 64 << 20;

/// Runs `check` at `root`, with its retries. Gives the result, with no fingerprint and no log, and the whole output.
pub fn run(check: &Check, root: &Path) -> (CheckResult, Redacted) {
    let _progress = Progress::show(&format!("{}: {}", check.name, check.run));
    let (mut result, mut log) = attempt(check, root);
    for _ in 0..check.retries {
        if result.exit != Exit::Failed || result.meets(check) {
            break;
        }
        let (again, more) = attempt(check, root);
        result = CheckResult { flaky: again.meets(check), millis: result.millis + again.millis, ..again };
        log.extend(b"\n[lockgate tried it again]\n".iter().chain(&more));
    }
    (result, Redacted::new(text::decode(&log)))
}

fn attempt(check: &Check, root: &Path) -> (CheckResult, Vec<u8>) {
    let report = check.junit.as_ref().map(|path| root.join(path));
    let stamp = || report.as_ref().and_then(|path| path.metadata().ok()).map(|metadata| platform::stamp(&metadata));
    let old_report = stamp();
    let command = Program::shell(&format!("exec 2>&1\n{}", check.run)).current_dir(root).env("NO_COLOR", "1");
    let (exit, log, elapsed) = match command.run(check.timeout.unsigned_abs()) {
        Err(error) => (Exit::CannotStart, format!("sh: {error}").into_bytes(), Duration::ZERO),
        Ok(ended) => {
            let exit = match ended.status.map(|status| status.code()) {
                None => Exit::TimedOut,
                Some(Some(0)) => Exit::Passed,
                // The shell's own codes for a program that is missing or may not be run.
                Some(Some(126 | 127)) => Exit::CannotStart,
                Some(_) => Exit::Failed,
            };
            (exit, [ended.stdout, ended.stderr].concat(), ended.elapsed)
        }
    };
    let mut reading = output::read(&lockgate_core::secrets::redact(&text::decode(&log)));
    // A report that this run did not write says nothing about it.
    if let Some(report) = report.as_ref().filter(|_| stamp() != old_report).and_then(|path| read_report(path)) {
        reading.all_named = !report.failed.is_empty() && (reading.all_named || reading.failed.is_empty());
        (reading.tests, reading.failed) = (Some(report.tests), report.failed);
    }
    let (name, command, millis) = (check.name.clone(), check.run.clone(), elapsed.as_millis() as u64);
    (
        CheckResult {
            name,
            command,
            fingerprint: String::new(),
            exit,
            flaky: false,
            reading,
            log: String::new(),
            millis,
        },
        log,
    )
}

fn read_report(path: &Path) -> Option<junit::Report> {
    let bytes = lockgate_system::files::read_up_to(std::fs::File::open(path).ok()?, REPORT_LIMIT).ok()??;
    junit::parse(&text::decode(&bytes)).ok()
}
