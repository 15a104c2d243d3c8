//! Child processes and waits, each with a deadline.

use std::fmt;
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::{Duration, Instant};

/// Generous, since it only ends a test that has already failed, and CI machines are busy.
pub(crate) const DEADLINE: Duration = Duration::from_secs(180);

/// What a command left behind.
#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Its standard output. Panics unless it exited 0.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{self}");
        self.stdout
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit {:?}\n--- stdout\n{}--- stderr\n{}", self.code, self.stdout, self.stderr)
    }
}

/// Runs `command` to its end, with `input` on its standard input.
#[track_caller]
pub fn run(command: &mut Command, input: &str) -> Output {
    Child::start(command, input).finish(DEADLINE)
}

/// Waits for `condition`, and panics with `what` if it never holds.
#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    assert!(poll(DEADLINE, condition), "gave up waiting until {what}");
}

pub(crate) fn poll(deadline: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !condition() {
        if start.elapsed() > deadline {
            return false;
        }
        std::thread::sleep((start.elapsed() / 10).clamp(Duration::from_millis(2), Duration::from_millis(100)));
    }
    true
}

/// A process in a group of its own, killed on drop. Its output goes to files, which no grandchild can hold open.
pub(crate) struct Child {
    process: std::process::Child,
    label: String,
    stdout: File,
    stderr: File,
}

impl Child {
    #[track_caller]
    pub fn start(command: &mut Command, input: &str) -> Child {
        let label = format!("{:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
        let [mut stdin, stdout, stderr] = [(); 3].map(|()| tempfile::tempfile().expect("create a temporary file"));
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind()).expect("write the input");
        let share = |file: &File| file.try_clone().expect("share a temporary file");
        let process = command.stdin(stdin).stdout(share(&stdout)).stderr(share(&stderr)).process_group(0).spawn();
        let process = process.unwrap_or_else(|error| panic!("cannot start {label}: {error}"));
        Child { process, label, stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn kill(&mut self) {
        if !self.has_ended() {
            let _ = Command::new("sh").args(["-c", &format!("kill -KILL -{}", self.id())]).status();
            let _ = self.process.wait();
        }
    }

    #[track_caller]
    pub fn finish(mut self, deadline: Duration) -> Output {
        let in_time = poll(deadline, || self.has_ended());
        self.kill();
        let code = self.process.wait().expect("wait for a child").code();
        let output = Output { code, stdout: text_of(&self.stdout), stderr: text_of(&self.stderr) };
        assert!(in_time, "{} still ran after {deadline:?}\n{output}", self.label);
        output
    }

    fn has_ended(&mut self) -> bool {
        !matches!(self.process.try_wait(), Ok(None))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

fn text_of(mut file: &File) -> String {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).expect("read a child's output");
    String::from_utf8_lossy(&bytes).into_owned()
}
