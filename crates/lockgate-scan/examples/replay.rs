//! Scans the commits of a git repository, one by one, and prints what it finds.
//!
//! `cargo run --release -p lockgate-scan --example replay -- REPOSITORY -300`
//!
//! What follows the repository is given to `git log`. With `--time BASE` instead, it times the scan of `BASE..HEAD`
//! against `git diff`.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::time::Instant;

use lockgate_core::finding::{Finding, Level, ScanSettings};
use lockgate_core::project::imports::{Graph, can_have_any, mentions};
use lockgate_core::project::path::{is_test, is_written_here};
use lockgate_core::text::decode;
use lockgate_scan::{Context, FileChange, Project, scan};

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

/// The files of one commit, around its change.
struct Commit<'a> {
    repository: &'a str,
    id: &'a str,
    changes: &'a [FileChange],
}

impl Project for Commit<'_> {
    fn text(&self, path: &str) -> Option<String> {
        git(self.repository, &["show", &format!("{}:{path}", self.id)]).ok()
    }

    fn files_with(&self, words: &[&str]) -> Option<Vec<(String, String)>> {
        let patterns = words.iter().flat_map(|word| ["-e", word]);
        let search: Vec<&str> = ["grep", "-IlzwF"].into_iter().chain(patterns).chain([self.id]).collect();
        let found = git(self.repository, &search).unwrap_or_default();
        let paths = found.split('\0').filter_map(|name| Some(name.split_once(':')?.1));
        let unchanged = paths.filter(|path| is_written_here(path) && self.changes.iter().all(|it| it.path != *path));
        unchanged.map(|path| Some((path.to_owned(), self.text(path)?))).collect()
    }

    fn tests_with(&self, word: &str) -> Vec<(String, String)> {
        self.files_with(&[word]).into_iter().flatten().filter(|(path, _)| is_test(path)).collect()
    }

    fn graph(&self) -> Option<Rc<Graph>> {
        let nothing = git(self.repository, &["hash-object", "-t", "tree", "--stdin"]).ok()?;
        let all = changes(self.repository, nothing.trim(), self.id).ok()?;
        let texts: BTreeMap<String, String> = all.into_iter().filter_map(|it| Some((it.path, it.after?))).collect();
        let mentioned = |path: &str| if can_have_any(path) { mentions(path, &texts[path]) } else { Vec::new() };
        Some(Rc::new(Graph::new(&Vec::from_iter(texts.keys().cloned()), &mentioned)))
    }
}

fn findings(repository: &str, id: &str, changes: &[FileChange]) -> Vec<Finding> {
    scan(changes, &Context { project: &Commit { repository, id, changes }, ..Context::new(&ScanSettings::default()) })
}

fn replay(repository: &str, selection: &[&str]) -> Result<()> {
    let log = git(repository, &[&["log", "--min-parents=1", "--max-parents=1", "--format=%h %s"], selection].concat())?;
    let (mut held, mut nudged) = (0, 0);
    for commit in log.lines() {
        let id = commit.split(' ').next().unwrap_or(commit);
        let base = format!("{id}^");
        let found = findings(repository, id, &changes(repository, &base, id)?);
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
        std::hint::black_box(findings(repository, "HEAD", &changes));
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
