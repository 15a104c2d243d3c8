//! Ending a long command in good order at Ctrl-C or TERM.
//!
//! After the signal every program is stopped, and no result of one is given to its caller. So a check that was cut off
//! is never kept as a failure, and the work stands as it would after a kill.

use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

static SIGNALLED: OnceLock<Arc<AtomicBool>> = OnceLock::new();
static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// At the signal, stops every program, calls `finish`, and exits with the code that it gives. A second signal exits at
/// once. HUP is left alone, so that `nohup` works.
pub fn on_interrupt(finish: impl FnOnce() -> u8 + Send + 'static) -> io::Result<()> {
    let flag = SIGNALLED.get_or_init(Arc::default);
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_shutdown(signal, 128 + signal, Arc::clone(flag))?;
        signal_hook::flag::register(signal, Arc::clone(flag))?;
    }
    std::thread::spawn(move || {
        while !has_come() || RUNNING.load(SeqCst) > 0 {
            std::thread::sleep(Duration::from_millis(50));
        }
        std::process::exit(finish().into());
    });
    Ok(())
}

pub(super) fn has_come() -> bool {
    SIGNALLED.get().is_some_and(|flag| flag.load(SeqCst))
}

/// Runs a program with `run`. Once the signal has come it never returns.
pub(super) fn unless_interrupted<T>(run: impl FnOnce() -> T) -> T {
    RUNNING.fetch_add(1, SeqCst);
    let result = (!has_come()).then(run);
    RUNNING.fetch_sub(1, SeqCst);
    match result.filter(|_| !has_come()) {
        Some(result) => result,
        None => loop {
            std::thread::park();
        },
    }
}
