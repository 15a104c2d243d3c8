//! Plants breaks in a project, and sees how many its related tests catch, and in what part of the suite's time.
//!
//!     cargo run --release -p lockgate-proof --example planted -- CLONE COMMAND COUNT [FOLDER]
//!
//! `CLONE` is a throwaway clone with its dependencies installed, whose files are edited. `COMMAND` runs its tests. Each
//! break is one small fault in a function under `FOLDER`, or that function emptied, chosen with a fixed seed. One that
//! the whole suite misses too does not count.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use lockgate_core::config::{Check, Paths};
use lockgate_core::project::path::{self, Role};
use lockgate_core::text;
use lockgate_proof::{FileChange, related};
use lockgate_syntax::functions::{Source, apply};
use lockgate_system::process::Program;

const LIMIT: Duration = Duration::from_secs(600);

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [clone, command, count, folder @ ..] = &arguments[..] else {
        bail!("usage: planted CLONE COMMAND COUNT [FOLDER]")
    };
    let (root, count, check) = (&*std::path::absolute(clone)?, count.parse::<usize>()?, Check::new("test", command));
    let listing = Program::new("git").args(["ls-files", "-z"]).current_dir(root).run(LIMIT)?.stdout;
    let files: Vec<String> = text::decode(&listing).split_terminator('\0').map(String::from).collect();
    let project = related::Project { root, files: &files, paths: &Paths::default() };
    let passes = |line: &str| {
        anyhow::Ok(Program::shell(line).current_dir(root).env("PYTHONDONTWRITEBYTECODE", "1").run(LIMIT)?.succeeded())
    };
    let started = Instant::now();
    ensure!(passes(command)?, "the suite fails as it is");
    let suite = started.elapsed();

    let (mut shares, mut caught) = (Vec::new(), 0);
    for change in breaks(root, &files, folder.first().map_or("", String::as_str))? {
        std::fs::write(root.join(&change.path), change.after.as_deref().unwrap_or_default())?;
        let started = Instant::now();
        let related = related::tests(&check, &project, std::slice::from_ref(&change), &[]);
        let (mut done, mut is_caught) = (0, false);
        while !is_caught && let Some(part) = related.next(done, started.elapsed(), check.related.unsigned_abs()) {
            done += part.files.len();
            is_caught = !passes(&related::command(&check, &part.files, root, &files).unwrap_or_default())?;
        }
        let share = started.elapsed().div_duration_f64(suite);
        let counts = is_caught || !passes(command)?;
        std::fs::write(root.join(&change.path), change.before.as_deref().unwrap_or_default())?;
        let outcome = if is_caught {
            "caught"
        } else if counts {
            "missed"
        } else {
            "untested"
        };
        println!("{outcome:8} {share:.2} of the suite, {done} of {} files  {}", related.of, change.path);
        caught += usize::from(is_caught);
        shares.extend(counts.then_some(share));
        if shares.len() == count {
            break;
        }
    }
    shares.sort_by(f64::total_cmp);
    println!("{caught} of {} caught, in a median of {:.2?} of {suite:.1?}", shares.len(), shares.get(shares.len() / 2));
    Ok(())
}

/// One for each function, in an order that depends only on their names.
fn breaks(root: &Path, files: &[String], folder: &str) -> Result<Vec<FileChange>> {
    let mut all = Vec::new();
    for file in files.iter().filter(|file| path::role(file) == Role::Code && path::within(folder, file).is_some()) {
        let before = text::decode(&std::fs::read(root.join(file))?);
        let Some(Ok(source)) = Source::read(file, &before, false) else { continue };
        for function in source.functions.iter().filter(|function| !function.is_exempt) {
            let edit = function.mutants.first().map(|mutant| &mutant.edit).or(function.emptied.iter().flatten().next());
            let after = edit.map(|edit| apply(&before, std::slice::from_ref(edit)));
            let change = FileChange { path: file.clone(), before: Some(before.clone()), after };
            all.push((text::hash(format!("{file} {}", function.name)), change));
        }
    }
    all.sort_by_key(|(order, _)| *order);
    Ok(all.into_iter().map(|(_, change)| change).collect())
}
