//! `bun test`. The proof reads its JUnit report.

use super::Runner;
use super::driver::{Ask, Call, Driver, Report};
use super::javascript::{NARROWING, SCRIPTS, choose_by_title, titled};
use super::junit;
use crate::project::output::Gap;
use crate::project::output::tally::{Tally, before, past_number};

pub const RUNNER: Runner =
    Runner { commands: &["bun test"], narrowing: NARROWING, tally, driver: Some(&Bun), ..Runner::PLAIN };

const REPORT: &str = "bun.xml";
const VALUED: &[&str] = &["--preload", "--rerun-each", "--seed", "--test-name-pattern", "--timeout", "-t"];
/// What it prints of a file that does not load.
const UNLOADABLE: &str = "# Unhandled error between tests";

fn tally(lines: &[&str]) -> Tally {
    let (mut tally, mut file, mut counts) = (Tally::default(), "", String::new());
    for line in lines {
        if line.starts_with("Ran ") && line.contains(" across ") {
            let counts = std::mem::take(&mut counts);
            tally.summary(
                before(line, &["test", "tests"]),
                before(&counts, &["fail"]),
                before(&counts, &["skip", "todo"]),
            );
        } else if past_number(line.trim_start()).is_some_and(|rest| [" fail", " skip", " todo"].contains(&rest)) {
            counts.extend([line, " "]);
        } else if let Some(name) = line.strip_prefix("(fail) ") {
            let name = name.rsplit_once(" [").filter(|(_, time)| time.ends_with("s]")).map_or(name, |(name, _)| name);
            // A long run lists its failures again at the end.
            if tally.failed.iter().all(|failure| failure.name != name) {
                tally.fail(name, file);
            }
        } else if let Some(heading) = line.strip_suffix(':').filter(|it| !it.contains(' ')) {
            file = heading;
        } else if *line == UNLOADABLE {
            tally.gap = Some(Gap::Broken);
        }
    }
    tally.only_with_summary()
}

struct Bun;

impl Driver for Bun {
    fn extensions(&self) -> &'static [&'static str] {
        SCRIPTS
    }

    fn can_stop(&self) -> bool {
        false
    }

    fn narrow(&self, call: &mut Call, ask: &Ask) {
        // Without `./`, it is a part of a name, and only what Bun takes for a test is run.
        call.add(ask.picked_files().filter(|_| call.operands(VALUED).is_empty()).iter().flatten());
    }

    fn prepare(&self, call: &mut Call, ask: &Ask) {
        call.remove(&["--bail", "--coverage", "--watch", "-u"], &["--reporter", "--reporter-outfile"]);
        self.narrow(call, ask);
        choose_by_title(call, ask, "--test-name-pattern");
        call.add(["--reporter=junit", &format!("--reporter-outfile={}", ask.report(REPORT))]);
    }

    fn read(&self, output: &str, ask: &Ask) -> Report {
        let test = |(case, outcome): (crate::parse::junit::Case, _)| {
            // The class has the groups, the innermost first.
            let outer = case.class.replace("&gt;", ">").rsplit(" > ").map(str::to_owned).collect();
            let file = ask.root.join(ask.folder).join(&case.file);
            (titled(ask, &file.to_string_lossy(), outer, case.name, " > "), outcome)
        };
        let tests = junit::cases(&ask.written(REPORT)).into_iter().map(test).collect();
        Report { tests, is_unloadable: output.contains(UNLOADABLE), is_cut_short: false }
    }
}
