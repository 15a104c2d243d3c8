//! Running a check's command, and reading how it ended.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::time::Duration;

use lockgate_core::check::{CheckResult, Exit, command};
use lockgate_core::config::Check;
use lockgate_core::parse::{Problem, junit};
use lockgate_core::project::output::{self, Run};
use lockgate_core::project::shell;
use lockgate_core::redacted::Redacted;
use lockgate_scratch::{Job, Overlay, Refusal, Scratch};
use lockgate_system::process::{Ended, Mask, Program};
use lockgate_system::progress::Progress;
use lockgate_system::{files, platform, python};

/// The most bytes of a JUnit report that are read.
const REPORT_LIMIT: u64 = 64 << 20;

/// Runs the command `line` of `check` at `root`, with its retries. Gives the result, with no fingerprint and no log, and the whole output.
/// `uncommitted` are the files that differ from the last commit.
pub fn run(check: &Check, line: &str, root: &Path, uncommitted: &[&String]) -> (CheckResult, Redacted) {
    let is_misled = uncommitted.iter().any(|path| python::may_have_stale_bytecode(&root.join(path)));
    let bytecode = is_misled.then(files::private::temporary_folder).and_then(Result::ok);
    let attempt = |check, root| attempt(check, line, root, bytecode.as_ref().map(|folder| folder.path()));
    let _progress = Progress::show(&format!("{}: {}", check.name, check.run));
    let (mut result, mut log) = attempt(check, root);
    for _ in 0..check.retries {
        if result.exit != Exit::Failed || result.meets(check) {
            break;
        }
        let (again, more) = attempt(check, root);
        result = CheckResult { flaky: again.meets(check), millis: result.millis + again.millis, ..again };
        log.extend(["\n[lockgate tried it again]\n", &more]);
    }
    (result, Redacted::new(log))
}

/// The command line of `check` in the tree at `root`, which has these `files`. A part whose files are all gone runs nothing.
pub fn line_of(check: &Check, root: &Path, files: &[String]) -> String {
    match &check.part {
        Some(part) => lockgate_proof::related::command(check, &part.files, root, files).unwrap_or("true".into()),
        None => check.run.clone(),
    }
}

/// A check's run in the scratch copy.
pub struct InCopy {
    pub result: CheckResult,
    /// What the confinement refused it, if that may have changed its result.
    pub lacked: Option<Refusal>,
    pub output: String,
}

/// Runs `check` once in `copy`, with `overlay` on top.
pub fn in_copy(check: &Check, files: &[String], copy: &mut Scratch, overlay: &Overlay) -> io::Result<InCopy> {
    let _progress = Progress::show(&format!("{}, in a copy: {}", check.name, check.run));
    copy.show(overlay)?;
    let old_reports = report_stamps(check, &copy.root);
    let line = copy.redirect(&line_of(check, &copy.root, files));
    let ran = copy.run(&Job {
        script: &format!("{}{line}", preamble(&copy.redirect(&check.run))),
        folder: &command::first_folder(&check.run).unwrap_or_default(),
        changed: &overlay.keys().cloned().collect::<Vec<_>>(),
        variables: &Vec::from_iter(
            environment(check, &copy.original).into_iter().map(|(name, value)| (name.into(), value)),
        ),
        deadline: check.timeout.unsigned_abs(),
    })?;
    let output = &ran.ended.stdout;
    let result = read(check, &copy.root, Some(&ran.ended), output, &copy.mask, &old_reports);
    Ok(InCopy { result, lacked: Refusal::behind(&ran.refusals, output), output: ran.ended.stdout })
}

/// The result of a check that could not be started, for the reason `why`.
pub fn unstarted(check: &Check, root: &Path, why: &str) -> CheckResult {
    read::<String>(check, root, None, why, &Mask::in_project(root, ""), &BTreeMap::new())
}

/// `bytecode` is an empty folder for Python to use in place of its cache.
fn attempt(check: &Check, line: &str, root: &Path, bytecode: Option<&Path>) -> (CheckResult, String) {
    let old_reports = report_stamps(check, root);
    let program = Program::shell_after(&preamble(&check.run), line).current_dir(root);
    let program = program.envs(bytecode.map(|folder| ("PYTHONPYCACHEPREFIX", folder)));
    let ended = program.envs(environment(check, root)).run(check.timeout.unsigned_abs());
    let is_silent =
        check.junit.is_none() && ended.as_ref().is_ok_and(|it| it.stdout.is_empty() && it.stderr.is_empty());
    let folder = command::first_folder(&check.run).unwrap_or_default();
    let mask = if is_silent { Mask::default() } else { Mask::in_project(root, &folder) };
    let printed = match &ended {
        Ok(ended) => mask.text(&[&ended.stdout[..], &ended.stderr].concat()),
        Err(error) => format!("sh: {error}"),
    };
    (read(check, root, ended.as_ref().ok(), &printed, &mask, &old_reports), printed)
}

/// The result of a run of `check` at `root`. `ended` is None if it could not be started.
fn read<Output>(
    check: &Check,
    root: &Path,
    ended: Option<&Ended<Output>>,
    printed: &str,
    mask: &Mask,
    old_reports: &BTreeMap<String, String>,
) -> CheckResult {
    // A report that this run did not write says nothing about it.
    let mut reports = report_stamps(check, root);
    reports.retain(|path, stamp| old_reports.get(path) != Some(stamp));
    let is_the_only_one = reports.len() == 1;
    let read = |path: String| Some((path.clone(), read_report(&root.join(path), is_the_only_one, mask)?));
    let reports: Vec<_> = reports.into_keys().filter_map(read).collect();
    let code = ended.and_then(|ended| ended.status?.code());
    let (passed, reading) = output::read(&Run {
        command: &check.run,
        code,
        output: printed,
        is_cut: ended.is_some_and(|ended| ended.is_cut),
        is_a_part: check.part.is_some(),
        reports: &reports,
        root: &root.to_string_lossy(),
        read: &|path| files::document(&root.join(path)).ok()?,
    });
    let exit = match (ended, code) {
        // The shell's own codes for a program that is missing or may not be run. mocha exits with its count of failures.
        (None, _) | (_, Some(126 | 127)) if reading.failed.is_empty() => Exit::CannotStart,
        (Some(ended), _) if ended.status.is_none() => Exit::TimedOut,
        _ if passed => Exit::Passed,
        _ => Exit::Failed,
    };
    CheckResult {
        name: check.name.clone(),
        command: check.run.clone(),
        fingerprint: String::new(),
        exit,
        flaky: false,
        reading,
        log: String::new(),
        part: check.part.clone(),
        millis: ended.map_or(Duration::ZERO, |ended| ended.elapsed).as_millis() as u64,
    }
}

/// What `sh` runs before the command `line`.
fn preamble(line: &str) -> String {
    if !command::pipe_would_hide_a_failure(line) {
        return "exec 2>&1\n".into();
    }
    // Older versions of dash, the `sh` of Debian and Ubuntu, have no `pipefail`.
    let quoted = shell::quoted(line);
    format!("exec 2>&1\n(set -o pipefail) 2>/dev/null || exec bash -o pipefail -c {quoted}\nset -o pipefail\n")
}

/// The variables that `check` gets besides lockgate's own. `NO_COLOR` is not among them, since the product may read it.
fn environment(check: &Check, root: &Path) -> Vec<(&'static str, OsString)> {
    let mut variables = Vec::new();
    // Without this, jest-junit leaves a test file that does not load out of its report.
    variables.extend(check.junit.as_ref().map(|_| ("JEST_JUNIT_REPORT_TEST_SUITE_ERRORS", "true".into())));
    variables.extend(python::variables(root));
    let Some(venv) = python::environment_for(&check.run, root) else { return variables };
    let folder = root.join(command::first_folder(&check.run).unwrap_or_default());
    variables.extend(python::in_front("PATH", vec![venv.join(python::PROGRAMS)], &variables));
    // The main worktree's environment may have that worktree's code installed, which is not the code to be checked.
    if !venv.starts_with(root) && !python::stand_in::is_one(&venv) {
        variables.extend(python::in_front("PYTHONPATH", vec![folder.join("src"), folder], &variables));
    }
    variables
}

/// The files that the check's `junit` names, each with what shows that it has been written again.
fn report_stamps(check: &Check, root: &Path) -> BTreeMap<String, String> {
    let paths = match check.junit.as_deref() {
        Some(path) if root.join(path).is_file() => vec![path.to_owned()],
        Some(folder) if root.join(folder).is_dir() => files::matching(root, &format!("{folder}/**/*.xml")),
        Some(pattern) => files::matching(root, pattern),
        None => Vec::new(),
    };
    let stamped = |path: String| Some((path.clone(), platform::stamp(&root.join(path).metadata().ok()?)));
    paths.into_iter().filter_map(stamped).collect()
}

/// None for XML of another kind, such as a coverage report, that lies among several reports.
fn read_report(path: &Path, is_the_only_one: bool, mask: &Mask) -> Option<Result<junit::Report, Problem>> {
    let bytes = std::fs::File::open(path).and_then(|file| files::read_up_to(file, REPORT_LIMIT)).ok().flatten();
    let Some(xml) = bytes.map(|bytes| mask.text(&bytes)) else {
        return Some(Err(Problem { line: 1, message: "it cannot be read, or is over 64 MB".into() }));
    };
    (is_the_only_one || xml.trim().is_empty() || xml.contains("<testsuite")).then(|| junit::parse(&xml))
}
