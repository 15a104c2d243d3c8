//! The one way to start another program: with a deadline, a bound on its output, and nothing left running afterwards.

mod capture;
mod group;
mod interrupt;
mod mask;
mod shell;
#[cfg(all(test, unix))]
mod tests;
mod tie;

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use self::capture::Capture;
pub use self::interrupt::on_interrupt;
pub use self::mask::{Mask, is_env_file};
pub use self::shell::has_sh;
use self::tie::Tie;

/// Set in the agent's shell and in all that lockgate starts. A process that has it does not speak for a person.
pub const AGENT_MARKER: &str = "LOCKGATE_AGENT";
/// What git sets for its hooks, which githooks(5) says to clear before working in another repository. The two
/// variables that carry `git -c` stay, as git keeps them for a submodule.
const GIT_VARIABLES: [&str; 13] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];
/// How long a program that is stopped has between TERM and KILL, to take its containers and databases down.
const CLEAN_UP: Duration = Duration::from_secs(10);
/// The same for a tied program, which is a host or git.
const TIED_CLEAN_UP: Duration = Duration::from_secs(2);
/// The same for what a program leaves behind when it ends by itself.
const LEFTOVERS: Duration = Duration::from_millis(500);

/// A program to start. It gets no terminal, and none of the variables that git gives its hooks.
pub struct Program {
    command: Command,
    input: Input,
    has_own_group: bool,
    is_tied: bool,
}

enum Input {
    Bytes(Vec<u8>),
    /// A pipe that stays open and empty for as long as lockgate waits.
    Lifeline,
}

/// How a program ended, and what it printed.
#[derive(Debug)]
pub struct Ended<Output = Vec<u8>> {
    /// None if it was stopped, as at its deadline.
    pub status: Option<ExitStatus>,
    pub stdout: Output,
    pub stderr: Vec<u8>,
    /// The middle of the output was left out, because there was too much of it.
    pub is_cut: bool,
    pub elapsed: Duration,
}

impl<Output> Ended<Output> {
    pub fn succeeded(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

impl Program {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        for name in GIT_VARIABLES {
            command.env_remove(name);
        }
        command.env(AGENT_MARKER, "1");
        Self { command, input: Input::Bytes(Vec::new()), has_own_group: true, is_tied: false }
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        // npm installs a program on Windows as a batch file, whose arguments can have no line break.
        let is_batch = |ending: &OsStr| ["cmd", "bat"].iter().any(|it| ending.eq_ignore_ascii_case(it));
        if cfg!(windows) && Path::new(self.command.get_program()).extension().is_some_and(is_batch) {
            self.command.args(arguments.into_iter().map(|it| it.as_ref().to_string_lossy().replace(['\r', '\n'], " ")));
        } else {
            self.command.args(arguments);
        }
        self
    }

    pub fn env(self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.envs([(name, value)])
    }

    pub fn envs(mut self, variables: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.command.envs(variables);
        self
    }

    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.command.env_remove(name);
        self
    }

    pub fn env_clear(mut self) -> Self {
        self.command.env_clear();
        self
    }

    pub fn current_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.command.current_dir(folder);
        self
    }

    /// What it reads on its standard input. Default: nothing.
    pub fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Input::Bytes(bytes.into()), ..self }
    }

    /// Gives it an input that stays open and empty, and closes when lockgate ends.
    pub fn with_lifeline(self) -> Self {
        Self { input: Input::Lifeline, ..self }
    }

    /// Leaves it in lockgate's own process group, which starts it sooner. For a program that leaves nothing behind.
    pub fn in_this_group(self) -> Self {
        Self { has_own_group: false, ..self }
    }

    /// Ends all that it starts when it ends, and when lockgate does, even if lockgate is killed.
    pub fn tied(self) -> Self {
        Self { has_own_group: true, is_tied: true, ..self }
    }

    /// Runs it until it ends or the `deadline` passes. Of a very long output, the start and the end are kept.
    pub fn run(self, deadline: Duration) -> io::Result<Ended> {
        self.run_until(deadline, || false)
    }

    /// As [`Self::run`], and stops it early once `should_stop` says so.
    pub fn run_until(self, deadline: Duration, mut should_stop: impl FnMut() -> bool) -> io::Result<Ended> {
        self.run_watching(deadline, |_| should_stop())
    }

    /// As [`Self::run_until`], where `should_stop` sees the start of the standard output so far.
    pub fn run_watching(self, deadline: Duration, mut should_stop: impl FnMut(&[u8]) -> bool) -> io::Result<Ended> {
        let stdout = Capture::default();
        let ended = self.read_until(deadline, stdout.reader(), || stdout.start_meets(&mut should_stop))?;
        let (stdout, is_cut) = stdout.take();
        Ok(Ended {
            status: ended.status,
            stdout,
            stderr: ended.stderr,
            is_cut: is_cut || ended.is_cut,
            elapsed: ended.elapsed,
        })
    }

    /// As [`Self::run_until`], with `read` reading the standard output as it comes, on a thread of its own. There is
    /// no result of `read` if something that could not be stopped keeps the output open.
    pub fn read_until<T: Send + 'static>(
        self,
        deadline: Duration,
        read: impl FnOnce(&mut dyn Read) -> T + Send + 'static,
        mut should_stop: impl FnMut() -> bool,
    ) -> io::Result<Ended<Option<T>>> {
        interrupt::unless_interrupted(|| self.wait_for(deadline, read, || interrupt::has_come() || should_stop()))
    }

    fn wait_for<T: Send + 'static>(
        mut self,
        deadline: Duration,
        read: impl FnOnce(&mut dyn Read) -> T + Send + 'static,
        mut should_stop: impl FnMut() -> bool,
    ) -> io::Result<Ended<Option<T>>> {
        let (started, name) = (Instant::now(), self.name_for_log());
        let has_input = !matches!(&self.input, Input::Bytes(bytes) if bytes.is_empty());
        self.command.stdin(if has_input { Stdio::piped() } else { Stdio::null() });
        self.command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut tie = if self.is_tied { Tie::of(&mut self)? } else { None };
        let mut child =
            if self.has_own_group { group::start(self.command)? } else { group::start_alone(self.command)? };
        tie.iter_mut().for_each(|tie| tie.follow(Some(child.id())));
        let stderr = Capture::default();
        let mut pipes = capture::Pipes::read(child.stdout().take(), read, child.stderr().take(), stderr.reader());
        if let Input::Bytes(bytes) = self.input
            && let Some(mut stdin) = child.stdin().take()
        {
            std::thread::spawn(move || stdin.write_all(&bytes));
        }
        let status = loop {
            match child.try_wait()? {
                None if started.elapsed() < deadline && !should_stop() => pipes.wait_a_moment(started.elapsed()),
                status => break status,
            }
        };
        let elapsed = started.elapsed();
        // A signal fails only where nothing is left to get it.
        if self.has_own_group || status.is_none() {
            group::ask_to_end(&mut child);
            let patience = if self.is_tied { TIED_CLEAN_UP } else { CLEAN_UP };
            pipes.wait_until_closed(if status.is_some() { LEFTOVERS } else { patience });
            _ = child.start_kill();
            if status.is_none() {
                child.wait()?;
            }
        }
        if let Some(mut tie) = tie {
            tie.follow(None);
        }
        pipes.wait_until_closed(if self.has_own_group { LEFTOVERS } else { CLEAN_UP });
        log::debug!("{name}: {} after {elapsed:?}", status.map_or("stopped".into(), |status| status.to_string()));
        let (stderr, is_cut) = stderr.take();
        Ok(Ended { status, stdout: pipes.into_result(), stderr, is_cut, elapsed })
    }

    /// Starts it to outlive this process and the host. Only lockgate itself is started so, and keeps its own deadlines.
    pub fn detach(mut self) -> io::Result<()> {
        log::debug!("{}: detached", self.name_for_log());
        self.command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        group::start_detached(self.command)
    }

    /// Starts it with these streams. The caller sees to its end.
    pub fn start(mut self, input: Stdio, output: Stdio, errors: Stdio) -> io::Result<std::process::Child> {
        #[cfg(unix)]
        if self.has_own_group {
            std::os::unix::process::CommandExt::process_group(&mut self.command, 0);
        }
        self.command.stdin(input).stdout(output).stderr(errors).spawn()
    }

    fn name_for_log(&self) -> String {
        if !log::log_enabled!(log::Level::Debug) {
            return String::new();
        }
        let words = [self.command.get_program()].into_iter().chain(self.command.get_args());
        let words = words.filter(|word| *word != shell::WATCHED).map(|word| match &self.input {
            Input::Bytes(script) if word == shell::READS_SCRIPT => String::from_utf8_lossy(script),
            _ => word.to_string_lossy(),
        });
        let words: Vec<_> = words.collect();
        lockgate_core::text::line(&words.join(" "), 300)
    }
}
