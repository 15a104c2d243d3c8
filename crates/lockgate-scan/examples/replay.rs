//! Scans the commits of a git repository, one by one, and prints what would have been held.
//!
//! `cargo run --release -p lockgate-scan --example replay -- REPOSITORY [COUNT] [SKIP]`
//!
//! With `--time BASE` in place of the numbers, it times the scan of `BASE..HEAD` against `git diff` instead.

use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

use lockgate_core::finding::{Finding, Level, ScanSettings};
use lockgate_core::text::decode;
use lockgate_scan::{Context, FileChange, MAX_FILE_BYTES, scan, wants};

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
    for entry in fields.chunks_exact(2).filter(|entry| wants(entry[1]) && !entry[0].contains("160000 ")) {
        let ids: Vec<&str> = entry[0].split(' ').collect();
        changes.push(FileChange { path: entry[1].to_owned(), before: read(ids[2])?, after: read(ids[3])? });
    }
    drop(requests);
    reader.wait()?;
    changes.retain(|change| change.before.iter().chain(&change.after).all(|text| text.len() <= MAX_FILE_BYTES));
    Ok(changes)
}

fn findings(changes: &[FileChange]) -> Vec<Finding> {
    scan(changes, &Context { settings: &ScanSettings::default(), check_commands: &[], failed_tests: &[], rules: &[] })
}

fn replay(repository: &str, count: &str, skip: &str) -> Result<()> {
    let (skip, count) = (format!("--skip={skip}"), format!("--max-count={count}"));
    let log = git(repository, &["log", "--min-parents=1", "--max-parents=1", "--format=%h %s", &skip, &count])?;
    let (mut held, mut nudged) = (0, 0);
    for commit in log.lines() {
        let id = commit.split(' ').next().unwrap_or(commit);
        let found = findings(&changes(repository, &format!("{id}^"), id)?);
        let holds: Vec<_> = found.iter().filter(|finding| finding.level == Level::Hold).collect();
        nudged += usize::from(holds.len() < found.len());
        if !holds.is_empty() {
            held += 1;
            println!("{commit}");
            holds.iter().for_each(|finding| println!("    {finding}"));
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
        std::hint::black_box(findings(&changes));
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
        [repository] => replay(repository, "200", "0"),
        [repository, count] => replay(repository, count, "0"),
        [repository, count, skip] => replay(repository, count, skip),
        _ => Err("usage: replay REPOSITORY [COUNT] [SKIP], or replay REPOSITORY --time BASE".into()),
    }
}
