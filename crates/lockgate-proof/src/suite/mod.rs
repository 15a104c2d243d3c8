//! One test runner, as a check calls it.

mod machine;
mod output;
mod watch;

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lockgate_core::config::Check;
use lockgate_core::text;
use lockgate_scratch::{Job, Refusal, Scratch};
use lockgate_syntax::Language;
use lockgate_syntax::functions::{self, BREAKAGE, READ_IN_A_BUILD, switch_file};
use lockgate_system::process::{Mask, Program};
use lockgate_system::{platform, python};
use serde::{Deserialize, Serialize};

use lockgate_core::parse::escapes;
use lockgate_core::project::path;
use lockgate_core::project::runner::driver::{Ask, Call, Driver, Pick, Report};
use lockgate_core::project::runner::trials::{Journal, Plan};
use lockgate_core::project::runner::{self, Wrapped};
use lockgate_core::project::scripts::{self, Step};
use lockgate_core::project::shell::{quoted, unquoted};
use machine::Files;
use watch::Watch;

/// What the name of a mark's file begins with.
const MARK: &str = "mark-";

pub struct Suite<'a> {
    pub check: &'a Check,
    pub runner: &'static dyn Driver,
    /// Where the runner is started, relative to the worktree.
    pub folder: String,
    /// The check names its runner, so a run that reports no tests really had none.
    pub names_its_runner: bool,
    /// What follows the runner in the check, such as a report or a release, is never run.
    before: Vec<Step>,
    call: Call,
}

/// How one run of a suite went.
#[derive(Clone, Serialize, Deserialize)]
pub struct Ran {
    pub report: Report,
    /// None if it was stopped at its deadline.
    pub succeeded: Option<bool>,
    /// It was stopped at its deadline, and not for a fault that hung it.
    pub is_out_of_time: bool,
    pub elapsed: Duration,
    pub journal: Journal,
    /// The line of its output that best says what went wrong.
    pub complaint: String,
    /// The files and lines that the errors of its build name.
    pub errors: Vec<(String, usize)>,
    /// Code with a switch in it ran as a part of the build.
    pub is_built_by_a_switch: bool,
    /// It failed with the words of a file that was broken on purpose.
    pub met_the_breakage: bool,
    /// The numbers of the marks that it passed.
    pub marks: Vec<usize>,
    /// What the confinement refused it, if that may be why a test did not pass.
    pub lacked: Option<String>,
}

impl<'a> Suite<'a> {
    /// The runners that `check` calls. A check that names none is one suite, whose last step is taken for the runner.
    pub fn all_of(check: &'a Check, root: &Path) -> Vec<Self> {
        let steps = scripts::steps(&check.run, &Files(root)).unwrap_or_default();
        let suite = |(at, step): (usize, &Step)| {
            let (runner, length) = runner::find_driver(&step.words)?;
            let (program, arguments) = step.words.split_at(length);
            let call = Call { program: program.to_vec(), arguments: arguments.to_vec(), ..Call::default() };
            Some(Self {
                check,
                runner,
                folder: step.folder.clone(),
                names_its_runner: true,
                before: lead_up(&steps[..at]),
                call,
            })
        };
        let mut suites: Vec<Self> = steps.iter().enumerate().filter_map(suite).collect();
        if suites.is_empty() {
            let mut before = steps;
            let Step { words, folder } =
                before.pop().unwrap_or(Step { words: vec![check.run.clone()], folder: String::new() });
            let (runner, call) = (&Wrapped, Call { program: words, ..Call::default() });
            suites.push(Self { check, runner, folder, names_its_runner: false, before, call });
        }
        suites
    }

    /// Tells it from the project's other suites, from one proof to the next.
    pub fn key(&self) -> String {
        text::digest(
            [&self.folder]
                .into_iter()
                .chain(self.before.iter().flat_map(|step| &step.words))
                .chain(&self.call.program)
                .chain(&self.call.arguments)
                .cloned()
                .collect::<Vec<_>>()
                .join(" "),
        )
    }

    /// The Python environment that it runs in, in the worktree at `root`, where something other than its command says so.
    pub fn venv(&self, root: &Path) -> Option<PathBuf> {
        // Poetry finds a project's environment by the project's path, so it would make a new one for the copy.
        let of_poetry = || {
            let poetry = self.call.program.iter().find(|word| path::name(&unquoted(word)) == "poetry")?;
            let ask = Program::shell(&format!("{poetry} env info --path")).current_dir(root.join(&self.folder));
            let answer = ask.run(Duration::from_secs(30)).ok().filter(|ended| ended.succeeded())?;
            Some(text::decode(&answer.stdout).trim().into())
        };
        of_poetry()
            .or_else(|| python::environment_for(&self.check.run, root))
            .or_else(|| std::env::var_os("VIRTUAL_ENV").map(PathBuf::from))
            .filter(|_| self.runs("py"))
    }

    /// Whether its tests could notice a change to the file at `path`.
    pub fn may_test(&self, path: &str) -> bool {
        let has_a_language = Language::of(path).is_some() || functions::supports(path);
        self.check.judges(path) && (!has_a_language || self.runs(path::extension(path)))
    }

    /// Whether it can try many faults in one start. A runner that does so always passes, and so guards no later step.
    pub fn repeats(&self) -> bool {
        self.runner.repeats() && self.before.iter().all(|step| runner::find_driver(&step.words).is_none())
    }

    /// Whether the test file at `path` may be one of its own.
    pub fn has(&self, path: &str) -> bool {
        self.names_its_runner && self.runs(path::extension(path)) && path::within(&self.folder, path).is_some()
    }

    /// The places of those of `suites` that may run the test file at `path`. In a workspace that is its package's.
    pub fn owners(suites: &[Self], path: &str) -> Vec<usize> {
        let is_in_one = suites.iter().any(|suite| suite.has(path));
        let runs_it = |suite: &Self| suite.may_test(path) && (!is_in_one || !suite.names_its_runner || suite.has(path));
        (0..suites.len()).filter(|at| runs_it(&suites[*at])).collect()
    }

    /// The script that runs the files of `picks` in the tree at `root`, and reports as the check does. None if the runner
    /// cannot be told so.
    pub fn narrowed(&self, picks: &[Pick], root: &Path, files: &[String]) -> Option<String> {
        let (wanted, machine) = (Wanted { picks: Some(picks.to_vec()), ..Wanted::default() }, Files(root));
        let mut call = self.call.clone();
        self.runner.narrow(&mut call, &self.ask(&wanted, [root; 3], files, &machine));
        // A runner that has no other files needs no telling.
        let is_other =
            |file: &&String| self.has(file) && path::names_a_test(file) && picks.iter().all(|it| it.file != **file);
        if call == self.call
            && (!self.names_its_runner || files.iter().any(|file| is_other(&file) && !file.ends_with("conftest.py")))
        {
            return None;
        }
        // A package's script finds these first.
        let programs = path::upwards(&self.folder).map(|folder| root.join(folder).join("node_modules/.bin"));
        let programs: String = programs.map(|it| quoted(&platform::in_sh_path(&it.to_string_lossy())) + ":").collect();
        Some(format!("PATH={programs}$PATH\n{}", self.script(call, root)))
    }

    /// `places` are the tree, the folder for reports and that for caches.
    fn ask<'s>(
        &'s self,
        wanted: &'s Wanted,
        places: [&'s Path; 3],
        files: &'s [String],
        machine: &'s Files,
    ) -> Ask<'s> {
        let [root, reports, cache] = places;
        Ask {
            picks: wanted.picks.as_deref(),
            stop_at_first: wanted.stop_at_first,
            by_title: wanted.by_title,
            root,
            folder: &self.folder,
            reports,
            cache,
            files,
            junit: self.check.junit.as_deref(),
            machine,
        }
    }

    /// The steps up to `call`, for the tree at `root`.
    fn script(&self, call: Call, root: &Path) -> String {
        let in_folder = |folder: &str, words: &[String]| {
            format!("cd {} && {}", quoted(&root.join(folder).to_string_lossy()), words.join(" "))
        };
        let before = self.before.iter().map(|step| in_folder(&step.folder, &step.words) + " || exit\n");
        before.chain([call.preamble(), in_folder(&self.folder, &[call.program, call.arguments].concat())]).collect()
    }

    fn runs(&self, extension: &str) -> bool {
        let extensions = self.runner.extensions();
        extensions.is_empty() || extensions.contains(&extension)
    }

    /// Runs the tests in `picks`, or all, on what `copy` shows.
    pub fn run(&self, copy: &mut Scratch, project: &Project, wanted: &Wanted, deadline: Duration) -> io::Result<Ran> {
        let (root, reports, cache) = (copy.root.clone(), copy.reports.clone(), copy.cache.clone());
        let machine = Files(&root);
        let ask = self.ask(wanted, [&root, &reports, &cache], project.files, &machine);
        let mut call = self.call.clone();
        self.runner.prepare(&mut call, &ask);
        wanted.plan.iter().for_each(|plan| plan.prepare(&mut call, &ask));
        call.files.extend(wanted.switches.iter().map(|number| (ask.report(&switch_file(*number)), String::new())));
        machine.prepare(&call)?;
        let variables: Vec<_> = call.variables.iter().map(|(name, value)| (name.into(), value.into())).collect();
        let environment = python::environment_for(&self.check.run, &copy.original).map(|venv| {
            let programs = copy.redirect(&venv.join(python::PROGRAMS).to_string_lossy());
            format!("PATH={}:\"$PATH\"\n", quoted(&platform::in_sh_path(&programs)))
        });
        let script = environment.unwrap_or_default() + &copy.redirect(&self.script(call, &root));
        let job =
            Job { script: &script, folder: &self.folder, changed: &project.changed, variables: &variables, deadline };
        let mut watch = Watch::of(&reports, self.check.timeout.unsigned_abs());
        let ran = copy.run_until(&job, || wanted.plan.is_some() && watch.has_stalled())?;
        let is_out_of_time = ran.ended.status.is_none() && ran.ended.elapsed >= deadline;
        Ok(Ran { is_out_of_time, ..self.read(ran, &copy.mask, &ask, project) })
    }

    fn read(&self, mut ran: lockgate_scratch::Ran, mask: &Mask, ask: &Ask, project: &Project) -> Ran {
        ran.ended.stdout = escapes::without(&ran.ended.stdout).to_string();
        let (mut report, mut journal) = (self.runner.read(&ran.ended.stdout, ask), Journal::read(self.runner, ask));
        let examined = journal.tests.values_mut().map(|examined| &mut examined.test);
        let mut located = HashMap::new();
        for test in report.tests.iter_mut().map(|(test, _)| test).chain(examined) {
            let locate = |file: &String| project.locate(ask.root, &self.folder, file);
            test.file = located.entry(test.file.clone()).or_insert_with_key(locate).clone();
            for name in [&mut test.id, &mut test.name].into_iter().chain(&mut test.parts) {
                *name = mask.text(name.as_bytes());
            }
        }
        let succeeded = ran.ended.status.map(|status| status.success());
        let mut said = ran.ended.stdout.clone();
        let mut marks = Vec::new();
        for entry in std::fs::read_dir(ask.reports).into_iter().flatten().flatten() {
            match entry.file_name().to_string_lossy().strip_prefix(MARK) {
                Some(number) => marks.extend(number.parse::<usize>()),
                None if succeeded == Some(true) || !journal.loaded.is_empty() => {}
                None => said += &mask.text(&std::fs::read(entry.path()).unwrap_or_default()),
            }
        }
        Ran {
            errors: if report.is_unloadable { output::places_of_errors(&ran.ended.stdout) } else { Vec::new() },
            is_built_by_a_switch: ask.reports.join(READ_IN_A_BUILD).exists(),
            report,
            succeeded,
            is_out_of_time: false,
            journal,
            elapsed: ran.ended.elapsed,
            complaint: output::complaint(&ran.ended.stdout),
            met_the_breakage: succeeded == Some(false) && said.contains(BREAKAGE),
            marks,
            lacked: Refusal::behind(&ran.refusals, &said).map(|refusal| text::line(&refusal.to_string(), 300)),
        }
    }
}

/// Of the `steps` ahead of a runner, those to run with it. An earlier runner is a suite of its own, and is left out
/// unless it guards a step between them: in `pytest && sh publish.sh && jest`, nothing is published if pytest fails.
fn lead_up(steps: &[Step]) -> Vec<Step> {
    let last_plain = steps.iter().rposition(|step| runner::find_driver(&step.words).is_none());
    last_plain.map_or(Vec::new(), |last| steps[..=last].to_vec())
}

/// The file that the mark `number` makes in the folder of the `reports`.
pub fn mark_file(reports: &Path, number: usize) -> String {
    reports.join(format!("{MARK}{number}")).to_string_lossy().into_owned()
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Wanted {
    /// None for all the tests.
    pub picks: Option<Vec<Pick>>,
    pub stop_at_first: bool,
    /// A runner that is otherwise given whole files is to choose by title too.
    pub by_title: bool,
    /// It is the second run of the same tests, which is to show whether they are steady.
    pub is_repeat: bool,
    /// Which forms to turn on, in a build that has several.
    pub switches: Vec<usize>,
    /// What the runner is to try on each test, in a copy whose functions have several forms.
    pub plan: Option<Plan>,
}

/// The project's files, as far as running its tests needs them.
pub struct Project<'a> {
    pub files: &'a [String],
    /// The files in which the product changed.
    pub changed: Vec<String>,
}

impl Project<'_> {
    /// The file that a runner in `folder` calls `reported`, relative to the worktree.
    fn locate(&self, root: &Path, folder: &str, reported: &str) -> String {
        let reported = Path::new(reported).strip_prefix(root).map_or(reported.into(), Path::to_string_lossy);
        let reported = reported.replace('\\', "/");
        if reported.is_empty() {
            return reported;
        }
        let ending = format!("/{reported}");
        let near = [path::join(folder, &reported), reported.clone()].into_iter().find(|it| root.join(it).is_file());
        near.or_else(|| self.files.iter().find(|file| file.ends_with(&ending)).cloned()).unwrap_or(reported)
    }
}
