//! Replays real commits through the proof, and compares it with the slow, plain reading of its rule.
//!
//!     cargo run -p lockgate-proof --example agreement -- CLONE COMMAND COUNT [NEWEST]
//!
//! `CLONE` is a throwaway clone with its dependencies installed: commits are checked out in it, and its files are edited.
//! `COMMAND` runs its tests. The newest `COUNT` commits that change a function, and whose tests pass, are replayed.
//! Each gives one line of JSON, and the totals come last. With `COST_ONLY` set, the slow reading is left out.
//! Cost is CPU time, with that of all child processes. It is read from `/proc`, so this runs on Linux only.

use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use lockgate_core::config::Check;
use lockgate_core::proof::{FunctionProof, Verdict};
use lockgate_core::text;
use lockgate_proof::{FileChange, Request};
use lockgate_syntax::functions::{Edit, Source, apply};
use lockgate_system::process::Program;
use serde_json::json;

const LIMIT: Duration = Duration::from_secs(300);
const LOAD_ERRORS: &[&str] = &[
    "could not compile",
    "build failed",
    "during collection",
    "Failed to import test",
    "Failed Suites",
    "COMPILATION ERROR",
];

/// What the proof has logged, which is a line for each start of a runner.
struct Starts(Mutex<Vec<String>>);

static STARTS: Starts = Starts(Mutex::new(Vec::new()));

impl log::Log for Starts {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("lockgate_proof")
    }

    fn log(&self, record: &log::Record) {
        self.0.lock().unwrap().extend(self.enabled(record.metadata()).then(|| record.args().to_string()));
    }

    fn flush(&self) {}
}

/// The seconds of CPU time that this process and its ended children have used.
fn cpu_seconds() -> Result<f64> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    Ok(fields.skip(11).take(4).map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
}

fn main() -> Result<()> {
    if let Some(code) = lockgate_scratch::helper::main(&Vec::from_iter(std::env::args_os().skip(1))) {
        std::process::exit(code.into());
    }
    log::set_logger(&STARTS).map_err(anyhow::Error::msg)?;
    log::set_max_level(log::LevelFilter::Debug);
    let compares = std::env::var_os("COST_ONLY").is_none();
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [clone, command, count, newest @ ..] = &arguments[..] else {
        anyhow::bail!("usage: agreement CLONE COMMAND COUNT [NEWEST]")
    };
    let (root, count, scratch) = (&*std::path::absolute(clone)?, count.parse::<usize>()?, tempfile::tempdir()?);
    let log =
        git(root, &["rev-list", "--no-merges", "--min-parents=1", newest.first().map_or("HEAD", String::as_str)])?;
    let (mut ratios, mut functions, mut unknown, mut agreed, mut holds) = (Vec::new(), 0, 0, 0, 0);
    for commit in String::from_utf8(log)?.lines() {
        if ratios.len() == count {
            break;
        }
        let changes = changes(root, commit)?;
        if !changes.iter().any(changes_a_function) {
            continue;
        }
        git(root, &["checkout", "-qf", commit])?;
        // The first run builds what the commit changed, as the checks do before a proof.
        let (started, cpu) = (Instant::now(), cpu_seconds()?);
        if !Program::shell(command).current_dir(root).run(LIMIT)?.succeeded() {
            continue;
        }
        let (plain, plain_cpu) = (started.elapsed(), cpu_seconds()? - cpu);
        let has_tests =
            changes.iter().any(|change| changes_a(change, |source| source.tests.iter().map(|it| &it.tokens).collect()));
        let cpu = cpu_seconds()?;
        let proof = lockgate_proof::prove(&Request {
            paths: &Default::default(),
            scratch: lockgate_scratch::Setup {
                root,
                files: &names(&git(root, &["ls-files", "-z"])?),
                folder: scratch.path(),
                settings: &Default::default(),
                lockgate: &std::env::current_exe()?,
            },
            changes: &changes,
            unread: &[],
            claims: &[],
            needs_a_test: has_tests,
            stops_at_a_wrong_note: false,
            stand_ins: &[],
            checks: &[Check::new("test", command)],
            passed: &[("test".into(), plain)],
            budget: LIMIT,
            progress: &|_| {},
        });
        let ratio = (cpu_seconds()? - cpu) / plain_cpu;
        let starts = std::mem::take(&mut *STARTS.0.lock().unwrap());
        let mut differing = Vec::new();
        for function in proof.functions.iter().filter(|function| compares && function.verdict != Verdict::Unknown) {
            let slow = slow_verdict(root, command, plain * 5 + Duration::from_secs(20), &changes, function)?;
            agreed += usize::from(slow == function.verdict);
            differing.extend((slow != function.verdict).then(|| json!([function.name, slow])));
        }
        functions += proof.functions.len();
        unknown += proof.functions.iter().filter(|function| function.verdict == Verdict::Unknown).count();
        holds += usize::from(!proof.is_met() || proof.untested_functions().next().is_some());
        ratios.push(ratio);
        println!(
            "{}",
            json!({"commit": commit, "plain_cpu_seconds": plain_cpu, "ratio": ratio, "starts": starts, "differing": differing, "proof": proof})
        );
    }
    ratios.sort_by(f64::total_cmp);
    let (commits, median) = (ratios.len(), ratios.get(ratios.len() / 2));
    println!(
        "{}",
        json!({"commits": commits, "held": holds, "functions": functions, "unknown": unknown, "agreed": agreed, "median_ratio": median})
    );
    Ok(())
}

/// One whole suite for each way to take the function out, in the clone itself, judged by its exit code.
fn slow_verdict(
    root: &Path,
    command: &str,
    limit: Duration,
    changes: &[FileChange],
    it: &FunctionProof,
) -> Result<Verdict> {
    let change = changes.iter().find(|change| change.path == it.path).context("the function's file")?;
    let new = source(&it.path, &change.after).context("the function's source")?;
    let function = new
        .functions
        .iter()
        .find(|function| function.line == it.line && function.name == it.name)
        .context("the function")?;
    let olds: Vec<Source> =
        [change].into_iter().chain(changes).filter_map(|change| source(&change.path, &change.before)).collect();
    let namesakes = olds
        .iter()
        .flat_map(|old| old.functions.iter().map(move |was| (old, was)))
        .filter(|(_, was)| was.name == it.name);
    let was = namesakes.min_by_key(|(_, was)| (was.owner != function.owner, !was.has_parameters_of(function)));
    let mut ways: Vec<Vec<Vec<Edit>>> =
        function.emptied.iter().map(|way| way.iter().map(|edit| vec![edit.clone()]).collect()).collect();
    if let Some((old, was)) = was.filter(|_| !it.new) {
        ways = vec![[new.with_old_body(function, old, was), ways.swap_remove(0)].concat()];
    }
    let mut verdict = Verdict::Unproved;
    for forms in ways {
        let mut passed = None;
        for edits in forms {
            std::fs::write(root.join(&it.path), apply(&new.text, &edits))?;
            passed = passes(root, command, limit)?;
            std::fs::write(root.join(&it.path), &new.text)?;
            if passed.is_some() {
                break;
            }
        }
        match passed {
            Some(false) => return Ok(Verdict::Proved),
            Some(true) => {}
            None => verdict = Verdict::Unknown,
        }
    }
    Ok(verdict)
}

/// None if the tests do not build or load.
fn passes(root: &Path, command: &str, limit: Duration) -> Result<Option<bool>> {
    let shell = Program::shell(&format!("exec 2>&1\n{command}")).current_dir(root).env("PYTHONDONTWRITEBYTECODE", "1");
    let ended = shell.run(limit)?;
    let output = String::from_utf8_lossy(&ended.stdout);
    Ok((ended.succeeded() || !LOAD_ERRORS.iter().any(|error| output.contains(error))).then_some(ended.succeeded()))
}

fn changes_a_function(change: &FileChange) -> bool {
    changes_a(change, |source| source.functions.iter().filter(|it| !it.is_exempt).map(|it| &it.tokens).collect())
}

fn changes_a(change: &FileChange, parts: impl Fn(&Source) -> Vec<&String>) -> bool {
    let (old, new) = (source(&change.path, &change.before), source(&change.path, &change.after));
    let known = old.as_ref().map(&parts).unwrap_or_default();
    new.is_some_and(|new| parts(&new).iter().any(|part| !known.contains(part)))
}

fn source(path: &str, side: &Option<String>) -> Option<Source> {
    let is_for_tests = ["test", "bench", "example", "fuzz"].iter().any(|word| path.contains(word));
    Source::read(path, side.as_ref()?, is_for_tests)?.ok()
}

fn changes(root: &Path, commit: &str) -> Result<Vec<FileChange>> {
    let side =
        |revision: &str, path: &str| Some(text::decode(&git(root, &["show", &format!("{revision}:{path}")]).ok()?));
    let paths = names(&git(root, &["diff", "--name-only", "--no-renames", "-z", &format!("{commit}^"), commit])?);
    let change =
        |path: String| FileChange { before: side(&format!("{commit}^"), &path), after: side(commit, &path), path };
    let is_text = |it: &FileChange| !it.before.iter().chain(&it.after).any(|text| text.contains('\0'));
    Ok(paths.into_iter().map(change).filter(is_text).collect())
}

fn names(listing: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(listing).split_terminator('\0').map(String::from).collect()
}

fn git(root: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let ended = Program::new("git").args(arguments).current_dir(root).run(LIMIT)?;
    ensure!(ended.succeeded(), "git {}: {}", arguments.join(" "), String::from_utf8_lossy(&ended.stderr));
    Ok(ended.stdout)
}
