//! Interleaved timing of whole processes.

use std::fs::File;
use std::io::{Seek, Write};
use std::process::{Command, Stdio};
use std::time::Instant;

/// One process to time.
pub struct Case<'a> {
    label: String,
    command: Command,
    input: File,
    /// What its output must have, so that a failure is never timed in its place. Empty: it must print nothing.
    expected: Option<&'a str>,
    before: Box<dyn FnMut() + 'a>,
    millis: Vec<f64>,
}

impl<'a> Case<'a> {
    pub fn new(label: &str, command: Command, input: &str) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_bytes()).unwrap();
        Self { label: label.into(), command, input: file, expected: None, before: Box::new(|| {}), millis: Vec::new() }
    }

    pub fn printing(self, expected: &'a str) -> Self {
        Self { expected: Some(expected), ..self }
    }

    /// `before` runs ahead of each timing, and is not timed.
    pub fn after(self, before: impl FnMut() + 'a) -> Self {
        Self { before: Box::new(before), ..self }
    }

    fn time(&mut self) {
        (self.before)();
        self.input.rewind().unwrap();
        self.command.stdin(self.input.try_clone().unwrap()).stdout(Stdio::piped()).stderr(Stdio::null());
        let started = Instant::now();
        let output = self.command.output().unwrap();
        self.millis.push(started.elapsed().as_secs_f64() * 1000.0);
        let printed = String::from_utf8_lossy(&output.stdout);
        let is_expected =
            |text: &str| output.status.success() && printed.contains(text) && printed.is_empty() == text.is_empty();
        assert!(self.expected.is_none_or(is_expected), "{}: {printed}", self.label);
    }

    fn median(&mut self) -> f64 {
        self.millis.sort_by(f64::total_cmp);
        self.millis[self.millis.len() / 2]
    }
}

/// Times `cases` in turn, `rounds` times, and prints each median beside its ratio to the first's.
pub fn compare(title: &str, rounds: usize, mut cases: Vec<Case>) {
    let (mut order, mut random) = (Vec::from_iter(0..cases.len()), fastrand::Rng::with_seed(1));
    for _ in 0..rounds {
        // A large program leaves the caches cold, so each must follow it equally often.
        random.shuffle(&mut order);
        order.iter().for_each(|index| cases[*index].time());
    }
    println!("\n{title} (medians of {rounds})");
    let floor = cases[0].median();
    for case in &mut cases {
        let median = case.median();
        println!("  {:<44}{median:>9.2} ms{:>8.2} x", case.label, median / floor);
    }
}
