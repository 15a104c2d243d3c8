//! Scans the commits of a git repository, one by one, and prints what it finds.
//!
//! `cargo run --release -p lockgate-scan --example replay -- REPOSITORY -300`
//!
//! What follows the repository is given to `git log`. With `--time BASE` instead, it times the scan of `BASE..HEAD`
//! against `git diff`.

use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use lockgate_core::finding::{Finding, Level, ScanSettings};
use lockgate_core::project::path::{is_test, is_written_here};
use lockgate_core::text::decode;
use lockgate_scan::{Context, FileChange, scan};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn git(repository: &str, arguments: &[&str]) -> Result<String> {
    let output = Command::new("git").args(["-C", repository]).args(arguments).output()?;
    if !output.status.success() {
        return Err(decode(&output.stderr).into());
    }
    Ok(decode(&output.stdout))
}

fn changes(repository: &str, from: &str, to: &str) -> Result<Vec<FileChange>> {
    let listing = git(repository, &["diff-tree", "-r", "-z", "--no-renames", from, to])?;
    let mut reader = Command::new("git");
    reader.args(["-C", repository, "cat-file", "--batch"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut reader = reader.spawn()?;
    let mut requests = reader.stdin.take().ok_or("no pipe to git")?;
    let mut answers = BufReader::new(reader.stdout.take().ok_or("no pipe from git")?);
    let mut read = |id: &str| -> Result<Option<String>> {
        let mut header = String::new();
        requests.write_all(format!("{id}\n").as_bytes())?;
        answers.read_line(&mut header)?;
        let Some(size) = header.split_whitespace().nth(2) else { return Ok(None) };
        let mut bytes = vec![0; size.parse::<usize>()? + 1];
        answers.read_exact(&mut bytes)?;
        Ok(Some(decode(&bytes[..bytes.len() - 1])))
    };
    let fields: Vec<&str> = listing.split('\0').collect();
    let mut changes = Vec::new();
    for entry in fields.chunks_exact(2).filter(|entry| is_written_here(entry[1]) && !entry[0].contains("160000 ")) {
        let ids: Vec<&str> = entry[0].split(' ').collect();
        changes.push(FileChange { path: entry[1].to_owned(), before: read(ids[2])?, after: read(ids[3])? });
    }
    drop(requests);
    reader.wait()?;
    Ok(changes)
}

fn findings(repository: &str, base: &str, changes: &[FileChange]) -> Vec<Finding> {
    let find_tests = |function: &str| {
        let found = git(repository, &["grep", "-lzwF", "-e", function, base]).unwrap_or_default();
        let files = found.split('\0').filter_map(|name| Some((name, name.split_once(':')?.1)));
        let tests = files.filter(|(_, path)| is_test(path)).take(20);
        tests.filter_map(|(name, path)| Some((path.to_owned(), git(repository, &["show", name]).ok()?))).collect()
    };
    scan(changes, &Context { find_tests: &find_tests, ..Context::new(&ScanSettings::default()) })
}

fn replay(repository: &str, selection: &[&str]) -> Result<()> {
    let log = git(repository, &[&["log", "--min-parents=1", "--max-parents=1", "--format=%h %s"], selection].concat())?;
    let (mut held, mut nudged) = (0, 0);
    for commit in log.lines() {
        let id = commit.split(' ').next().unwrap_or(commit);
        let base = format!("{id}^");
        let found = findings(repository, &base, &changes(repository, &base, id)?);
        held += usize::from(found.iter().any(|finding| finding.level == Level::Hold));
        nudged += usize::from(found.iter().any(|finding| finding.level == Level::Nudge));
        if !found.is_empty() {
            println!("{commit}");
        }
        for finding in found {
            println!("    {:?} {} {finding}", finding.level, finding.kind.name());
            finding.before.iter().for_each(|code| println!("        - {code}"));
            finding.after.iter().for_each(|code| println!("        + {code}"));
        }
    }
    println!("{} commits, {held} held, {nudged} nudged", log.lines().count());
    Ok(())
}

fn time(repository: &str, base: &str) -> Result<()> {
    let mut rounds: [Vec<f64>; 3] = Default::default();
    for _ in 0..21 {
        let start = Instant::now();
        git(repository, &["diff", base, "HEAD"])?;
        let diffed = Instant::now();
        let changes = changes(repository, base, "HEAD")?;
        let read = Instant::now();
        std::hint::black_box(findings(repository, base, &changes));
        for (times, took) in rounds.iter_mut().zip([diffed - start, read - diffed, read.elapsed()]) {
            times.push(took.as_secs_f64() * 1000.0);
        }
    }
    let [diff, read, scan] = rounds.map(|mut times| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    print!("{}", git(repository, &["diff", "--shortstat", base, "HEAD"])?);
    println!("git diff {diff:.0} ms, reading {read:.0} ms, scan {scan:.0} ms: {:.1} times", (read + scan) / diff);
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [repository, "--time", base] => time(repository, base),
        [repository, ref selection @ ..] if !selection.is_empty() => replay(repository, selection),
        _ => Err("usage: replay REPOSITORY GIT_LOG_ARGUMENTS, or replay REPOSITORY --time BASE".into()),
    }
}
