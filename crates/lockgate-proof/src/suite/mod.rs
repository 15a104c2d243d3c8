//! One test runner, as a check calls it.

pub mod line;

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lockgate_core::config::Check;
use lockgate_core::{secrets, text};
use lockgate_syntax::Language;
use lockgate_syntax::functions::{BREAKAGE, SWITCH};
use lockgate_system::process::Program;
use lockgate_system::python;

use crate::copy::Copy;
use crate::paths;
use crate::runners::{self, Ask, Call, Pick, Report, Runner};
use line::Step;

pub struct Suite<'a> {
    pub check: &'a Check,
    pub runner: &'static dyn Runner,
    /// Where the runner is started, relative to the worktree.
    pub folder: String,
    /// The check names its runner, so a run that reports no tests really had none.
    pub names_its_runner: bool,
    before: Vec<Step>,
    call: Call,
    after: Vec<Step>,
}

/// How one run of a suite went.
pub struct Ran {
    pub report: Report,
    /// None if it was stopped at its deadline.
    pub succeeded: Option<bool>,
    pub elapsed: Duration,
    /// The line of its output that best says what went wrong.
    pub complaint: String,
    /// It failed with the words of a file that was broken on purpose.
    pub met_the_breakage: bool,
}

impl<'a> Suite<'a> {
    /// The runners that `check` calls. A check that names none is one suite, whose last step is taken for the runner.
    pub fn all_of(check: &'a Check, root: &Path) -> Vec<Self> {
        let steps = line::steps(&check.run, root).unwrap_or_default();
        let others = |steps: &[Step]| steps.iter().filter(|it| runners::find(&it.words).is_none()).cloned().collect();
        let suite = |(at, step): (usize, &Step)| {
            let (runner, length) = runners::find(&step.words)?;
            let (program, arguments) = step.words.split_at(length);
            let call = Call { program: program.to_vec(), arguments: arguments.to_vec(), variables: Vec::new() };
            let (before, after) = (others(&steps[..at]), others(&steps[at + 1..]));
            Some(Self { check, runner, folder: step.folder.clone(), names_its_runner: true, before, call, after })
        };
        let mut suites: Vec<Self> = steps.iter().enumerate().filter_map(suite).collect();
        if suites.is_empty() {
            let mut before = steps;
            let Step { words, folder } =
                before.pop().unwrap_or(Step { words: vec![check.run.clone()], folder: String::new() });
            let (runner, call) = (&runners::Wrapped, Call { program: words, ..Call::default() });
            suites.push(Self { check, runner, folder, names_its_runner: false, before, call, after: Vec::new() });
        }
        suites
    }

    /// Tells it from the project's other suites, from one proof to the next.
    pub fn key(&self) -> String {
        text::digest(
            [&self.folder]
                .into_iter()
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
            let poetry = self.call.program.iter().find(|word| paths::name(&line::unquoted(word)) == "poetry")?;
            let ask = Program::shell(&format!("{poetry} env info --path")).current_dir(root.join(&self.folder));
            let answer = ask.run(Duration::from_secs(30)).ok().filter(|ended| ended.succeeded())?;
            Some(text::decode(&answer.stdout).trim().into())
        };
        of_poetry()
            .or_else(|| python::environment_for(&self.check.run, root))
            .or_else(|| std::env::var_os("VIRTUAL_ENV").map(PathBuf::from))
            .filter(|_| self.runner.runs(Language::Python))
    }

    /// Whether its tests could notice a change to the file at `path`.
    pub fn may_test(&self, path: &str) -> bool {
        self.check.judges(path) && Language::of(path).is_none_or(|language| self.runner.runs(language))
    }

    /// Runs the tests in `picks`, or all, on what `copy` shows.
    pub fn run(&self, copy: &Copy, project: &Project, wanted: &Wanted, deadline: Duration) -> io::Result<Ran> {
        if !lockgate_system::process::has_sh() {
            return Err(io::Error::other("it needs the `sh` of Git for Windows"));
        }
        let ask = Ask {
            picks: wanted.picks,
            stop_at_first: wanted.stop_at_first,
            root: &copy.root,
            folder: &self.folder,
            reports: &copy.reports,
            files: project.files,
            junit: self.check.junit.as_deref(),
        };
        let mut call = self.call.clone();
        self.runner.prepare(&mut call, &ask)?;
        let in_folder = |folder: &str, words: &[String]| {
            let command = copy.redirect(&words.join(" "));
            format!("cd {} && {command}", line::quoted(&copy.root.join(folder).to_string_lossy()))
        };
        let mut script = vec!["exec 2>&1".to_owned()];
        script.extend(python::environment_for(&self.check.run, &copy.original).map(|venv| {
            let programs = copy.redirect(&venv.join(python::PROGRAMS).to_string_lossy());
            format!("PATH={}:\"$PATH\"", line::quoted(&lockgate_system::platform::in_sh_path(&programs)))
        }));
        script.extend(self.before.iter().map(|step| in_folder(&step.folder, &step.words) + " || exit"));
        script.push(in_folder(&self.folder, &[call.program, call.arguments].concat()));
        script.push("lockgate_status=$?".into());
        script.extend(self.after.iter().map(|step| in_folder(&step.folder, &step.words)));
        script.push("exit $lockgate_status".into());

        call.variables.extend(wanted.form.map(|number| (SWITCH.to_owned(), number.to_string())));
        let shell = Program::shell(&script.join("\n")).current_dir(&copy.root);
        let ended = shell.envs(copy.environment(&self.folder, &project.changed)).envs(call.variables).run(deadline)?;
        let output = text::decode(&ended.stdout);
        let mut report = self.runner.read(&output, &ask);
        for (test, _) in &mut report.tests {
            test.file = project.locate(&copy.root, &self.folder, &test.file);
        }
        let succeeded = ended.status.map(|status| status.success());
        let reports = std::fs::read_dir(&copy.reports)?.flatten().filter_map(|it| std::fs::read(it.path()).ok());
        let mut said = [ended.stdout].into_iter().chain(reports);
        let met_the_breakage = succeeded == Some(false) && said.any(|it| text::decode(&it).contains(BREAKAGE));
        Ok(Ran { report, succeeded, elapsed: ended.elapsed, complaint: complaint(&output), met_the_breakage })
    }
}

pub struct Wanted<'a> {
    /// None for all the tests.
    pub picks: Option<&'a [Pick]>,
    pub stop_at_first: bool,
    /// Which form to turn on, in a build that has several.
    pub form: Option<usize>,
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
        let near = [paths::join(folder, &reported), reported.clone()].into_iter().find(|it| root.join(it).is_file());
        near.or_else(|| self.files.iter().find(|file| file.ends_with(&ending)).cloned()).unwrap_or(reported)
    }
}

fn complaint(output: &str) -> String {
    let lines = || output.lines().map(str::trim).filter(|line| !line.is_empty());
    let names_an_error = |line: &&str| ["Error:", "error:", "error[", "not found"].iter().any(|it| line.contains(it));
    text::line(&secrets::redact(lines().find(names_an_error).or(lines().next_back()).unwrap_or("no output")), 160)
}
