//! Reading what a program prints, without waiting for ever and without filling the memory.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

/// Of a longer output, the first and the last half of this many bytes are kept.
pub(super) const OUTPUT_LIMIT: usize = 8 << 20;

/// The start and the end of one stream. It can be taken while a daemon still holds the pipe open.
#[derive(Default)]
pub(super) struct Capture(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: usize,
}

impl Capture {
    pub(super) fn reader(&self) -> impl FnOnce(&mut dyn Read) + Send + use<> {
        let shared = Arc::clone(&self.0);
        move |pipe| {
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
        }
    }

    pub(super) fn start_meets(&self, condition: impl FnOnce(&[u8]) -> bool) -> bool {
        self.0.lock().is_ok_and(|kept| condition(&kept.head))
    }

    /// What was read, and whether a part of it was left out.
    pub(super) fn take(self) -> (Vec<u8>, bool) {
        let Kept { mut head, tail, dropped } =
            self.0.lock().map(|mut kept| std::mem::take(&mut *kept)).unwrap_or_default();
        if dropped > 0 {
            head.extend(format!("\n[lockgate left out {dropped} bytes of output here]\n").bytes());
        }
        head.extend(tail);
        (head, dropped > 0)
    }
}

/// A program's two output pipes, each read on a thread that says when it has closed.
pub(super) struct Pipes<T> {
    closed: mpsc::Receiver<Option<T>>,
    open: usize,
    result: Option<T>,
    pause: Duration,
}

impl<T: Send + 'static> Pipes<T> {
    pub(super) fn read(
        stdout: Option<impl Read + Send + 'static>,
        read_stdout: impl FnOnce(&mut dyn Read) -> T + Send + 'static,
        stderr: Option<impl Read + Send + 'static>,
        read_stderr: impl FnOnce(&mut dyn Read) + Send + 'static,
    ) -> Self {
        let (sender, closed) = mpsc::channel();
        let open = usize::from(stdout.is_some()) + usize::from(stderr.is_some());
        if let Some(mut pipe) = stdout {
            let sender = sender.clone();
            std::thread::spawn(move || {
                let result = read_stdout(&mut pipe);
                // A program must not block on a reader that has seen enough.
                _ = io::copy(&mut pipe, &mut io::sink());
                _ = sender.send(Some(result));
            });
        }
        if let Some(mut pipe) = stderr {
            std::thread::spawn(move || {
                read_stderr(&mut pipe);
                _ = sender.send(None);
            });
        }
        Self { closed, open, result: None, pause: Duration::from_micros(20) }
    }

    /// Waits until the program is worth looking at again. Its pipes close just before it ends.
    pub(super) fn wait_a_moment(&mut self, elapsed: Duration) {
        const LONGEST: Duration = Duration::from_millis(50);
        if self.open > 0 {
            self.receive((elapsed / 8).clamp(Duration::from_millis(5), LONGEST));
        } else {
            std::thread::sleep(self.pause);
            self.pause = (self.pause * 2).min(LONGEST);
        }
    }

    pub(super) fn wait_until_closed(&mut self, longest: Duration) {
        let started = Instant::now();
        while self.open > 0 && started.elapsed() < longest {
            self.receive(longest.saturating_sub(started.elapsed()));
        }
    }

    pub(super) fn into_result(self) -> Option<T> {
        self.result
    }

    fn receive(&mut self, longest: Duration) {
        match self.closed.recv_timeout(longest) {
            Ok(result) => (self.open, self.result) = (self.open - 1, self.result.take().or(result)),
            Err(mpsc::RecvTimeoutError::Disconnected) => self.open = 0,
            Err(mpsc::RecvTimeoutError::Timeout) => {}
        }
    }
}
