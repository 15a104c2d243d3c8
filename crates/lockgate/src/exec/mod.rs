//! Other programs: each in a process group of its own, with a deadline and a bound on its output.

pub mod check;
pub mod critic;
pub mod model;

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use crate::call::MARKER;
use crate::platform;

/// Of a longer output, the first and the last half of this many bytes are kept.
const OUTPUT_LIMIT: usize = 8 << 20;

/// How long the output is still read after a program has ended. A daemon that it left may hold the pipe for good.
const LAST_WORDS: Duration = Duration::from_millis(500);

pub struct Ended {
    /// None if it was stopped at its deadline.
    pub status: Option<ExitStatus>,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub elapsed: Duration,
}

#[derive(Clone, Copy)]
pub enum Input<'a> {
    Bytes(&'a [u8]),
    /// A pipe that stays open and empty for as long as lockgate waits.
    Lifeline,
}

/// Runs `command`, and ends whatever it leaves in its process group. It does not speak for a person.
pub fn run(mut command: Command, input: Input, deadline: Duration) -> io::Result<Ended> {
    let started = Instant::now();
    command.env(MARKER, "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = platform::grouped(command).spawn()?;
    let (stdout, stderr) = (child.stdout().take().map(Capture::of), child.stderr().take().map(Capture::of));
    if let Input::Bytes(bytes) = input
        && let Some(mut stdin) = child.stdin().take()
    {
        let bytes = bytes.to_vec();
        std::thread::spawn(move || stdin.write_all(&bytes));
    }
    let status = loop {
        match child.try_wait()? {
            None if started.elapsed() < deadline => {
                std::thread::sleep(
                    (started.elapsed() / 16).clamp(Duration::from_micros(200), Duration::from_millis(50)),
                );
            }
            status => break status,
        }
    };
    let elapsed = started.elapsed();
    // It fails where nothing is left to end.
    _ = child.start_kill();
    if status.is_none() {
        child.wait()?;
    }
    let finish = |capture: Option<Capture>| capture.map(Capture::finish).unwrap_or_default();
    Ok(Ended { status, stdout: finish(stdout), stderr: finish(stderr), elapsed })
}

/// Shows that `what` is going on, until it is dropped. It is seen only at a terminal.
pub fn progress(what: String) -> ProgressBar {
    let style = indicatif::ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}").expect("a valid template");
    let bar = ProgressBar::new_spinner()
        .with_style(style)
        .with_message(what)
        .with_finish(indicatif::ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

struct Capture {
    kept: Arc<Mutex<Kept>>,
    closed: mpsc::Receiver<()>,
}

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Capture {
    fn of(mut pipe: impl Read + Send + 'static) -> Self {
        let (kept, (sender, closed)) = (Arc::new(Mutex::new(Kept::default())), mpsc::channel());
        let shared = Arc::clone(&kept);
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(count @ 1..) = pipe.read(&mut buffer)
                && let Ok(mut kept) = shared.lock()
            {
                let (head, tail) = buffer[..count].split_at(count.min(OUTPUT_LIMIT / 2 - kept.head.len()));
                kept.head.extend(head);
                let excess = (kept.tail.len() + tail.len()).saturating_sub(OUTPUT_LIMIT / 2);
                kept.tail.drain(..excess);
                kept.tail.extend(tail);
                kept.dropped += excess;
            }
            sender.send(())
        });
        Self { kept, closed }
    }

    fn finish(self) -> Vec<u8> {
        _ = self.closed.recv_timeout(LAST_WORDS);
        let Kept { mut head, tail, dropped } =
            self.kept.lock().map(|mut kept| std::mem::take(&mut *kept)).unwrap_or_default();
        if dropped > 0 {
            head.extend(format!("\n[lockgate left out {dropped} bytes of output here]\n").bytes());
        }
        head.extend(tail);
        head
    }
}
