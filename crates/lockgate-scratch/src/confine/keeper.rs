//! The process that starts a confined script, and outlives it by just long enough to end all that it started.

use std::io::{self, Read};
use std::mem::discriminant;
use std::os::fd::AsFd;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use lockgate_system::process::Program;
use rustix::process::{self, Pid, Signal, WaitOptions};

#[cfg(target_os = "linux")]
use super::linux::start;
#[cfg(not(target_os = "linux"))]
use super::macos::start;
use super::{Account, Refusal, Rules, family};

/// How often memory is measured.
const TICK: Duration = Duration::from_millis(100);
/// How long what is left has between TERM and KILL.
const GRACE: Duration = Duration::from_millis(500);
/// More refusals of one kind than this are not passed on.
const REFUSALS: usize = 200;
/// The exit code of a script that was killed, as a shell gives it.
const KILLED: u8 = 137;

/// What has been refused so far. The keeper's threads share it.
#[derive(Clone, Default)]
pub struct Refusals(Arc<Mutex<Vec<Refusal>>>);

impl Refusals {
    pub fn add(&self, refusal: Refusal) {
        let Ok(mut all) = self.0.lock() else { return };
        let of_its_kind = all.iter().filter(|other| discriminant(*other) == discriminant(&refusal));
        if of_its_kind.count() < REFUSALS && !all.contains(&refusal) {
            all.push(refusal);
        }
    }

    /// The script was only waiting for its own server at `port`.
    #[cfg(target_os = "linux")]
    pub fn withdraw(&self, port: u16) {
        if let Ok(mut all) = self.0.lock() {
            all.retain(|refusal| !matches!(refusal, Refusal::Silent(address) if address.port() == port));
        }
    }
}

/// Runs `script` under `rules`. Gives its exit code, and what lockgate is to be told.
pub fn keep(rules: &Rules, script: &str) -> (u8, Account) {
    let refused = Refusals::default();
    let code = watch(rules, script, &refused);
    let refusals = refused.0.lock().map(|all| all.clone()).unwrap_or_default();
    let failure = code.as_ref().err().map(ToString::to_string);
    (code.unwrap_or(KILLED), Account { refusals, failure })
}

fn watch(rules: &Rules, script: &str, refused: &Refusals) -> io::Result<u8> {
    let must_stop = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(Signal::TERM.as_raw(), Arc::clone(&must_stop))?;
    let lockgate_ended = Arc::clone(&must_stop);
    std::thread::spawn(move || {
        _ = io::stdin().read(&mut [0]);
        lockgate_ended.store(true, Ordering::SeqCst);
    });

    let cap = rules.memory_mib.map_or_else(default_cap, u64::from);
    let child = start(rules, script, refused.clone())?;
    let (exited, exit) = mpsc::channel();
    let reaper = std::thread::spawn(move || reap(child, &exited));
    let code = loop {
        if let Ok(code) = exit.recv_timeout(TICK) {
            break code;
        }
        if family::mebibytes() > cap {
            refused.add(Refusal::Memory(cap));
            signal_all(child, Signal::KILL);
            break KILLED;
        }
        if must_stop.load(Ordering::SeqCst) {
            break KILLED;
        }
    };

    let asked = Instant::now();
    if has_children() {
        signal_all(child, Signal::TERM);
    }
    while !reaper.is_finished() && asked.elapsed() < GRACE * 10 {
        if asked.elapsed() > GRACE {
            signal_all(child, Signal::KILL);
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(code)
}

/// Starts `program` with no input, and both of its streams on the keeper's standard output.
pub fn start_attached(program: Program) -> io::Result<Pid> {
    let output = || io::stdout().as_fd().try_clone_to_owned().map(Stdio::from);
    Ok(Pid::from_child(&program.start(Stdio::null(), output()?, output()?)?))
}

/// Collects each process that ends until there is none, and sends the exit code of `script`.
fn reap(script: Pid, exited: &mpsc::Sender<u8>) {
    loop {
        match process::wait(WaitOptions::empty()) {
            Ok(Some((pid, status))) if pid == script => {
                let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
                _ = exited.send(code.map_or(KILLED, |code| code as u8));
            }
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(_) => return,
        }
    }
}

fn has_children() -> bool {
    let only_look = process::WaitIdOptions::EXITED | process::WaitIdOptions::NOHANG | process::WaitIdOptions::NOWAIT;
    process::waitid(process::WaitId::All, only_look).is_ok()
}

fn signal_all(script: Pid, signal: Signal) {
    // The group gets it in one step, so that no new member slips through.
    let members = family::members();
    if members.iter().any(|member| member.group == script.as_raw_pid()) {
        _ = process::kill_process_group(script, signal);
    }
    let others = members.iter().filter(|member| member.group != script.as_raw_pid());
    for pid in others.filter_map(|member| Pid::from_raw(member.pid)) {
        _ = process::kill_process(pid, signal);
    }
}

fn default_cap() -> u64 {
    let machine = family::machine_mebibytes();
    (machine / 4).max((machine / 2).min(4096))
}
