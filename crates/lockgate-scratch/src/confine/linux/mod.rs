//! Confinement on Linux, with no privilege and no namespace.
//!
//! Landlock refuses writes. It knows nothing of a file's mode, of whose port is whose, or (before Linux 6.12) of
//! signals. So a seccomp filter stops the script at those system calls, and the keeper says whether each may go on.

mod caller;
mod calls;
mod files;
mod listener;
mod network;

use std::io;
use std::path::PathBuf;
use std::sync::mpsc;

use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules};
use lockgate_system::process::Program;
use rustix::process::{self, Pid};

use self::calls::Call;
use self::listener::{Answer, Listener};
use super::keeper::Refusals;
use super::{Rules, family, keeper};

/// The devices that any program may write.
const DEVICES: &[&str] =
    &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts"];
/// Semaphores are files here, so Python's `multiprocessing` and browsers need it.
const SHARED_MEMORY: &str = "/dev/shm";

pub fn start(rules: &Rules, script: &str, refused: Refusals) -> io::Result<Pid> {
    process::set_child_subreaper(Some(process::getpid()))?;
    let mut open = [&rules.own[..], &rules.writable].concat();
    open.extend(DEVICES.iter().map(PathBuf::from));
    if !rules.private.iter().any(|folder| folder.starts_with(SHARED_MEMORY)) {
        open.push(SHARED_MEMORY.into());
    }
    let files = files::Files { own: rules.own.clone(), open: open.clone(), refused: refused.clone() };
    let network = network::Network::new(open.clone(), refused);
    let (installed, listener) = mpsc::channel();
    std::thread::spawn(move || listener.recv().map(|listener| supervise(&listener, &files, network)));

    // Both restrictions are a thread's, and its children's. The rest of the keeper stays free.
    let confined = || {
        restrict_writes(&open)?;
        let listener = Listener::install(&calls::filter(rules));
        _ = installed.send(listener.map_err(|error| io::Error::other(format!("seccomp cannot be used: {error}")))?);
        keeper::start_attached(Program::new("sh").args(["-c", script]))
    };
    let script = std::thread::scope(|scope| scope.spawn(confined).join());
    let script = script.map_err(|_| io::Error::other("the confined thread failed"))??;
    // If the machine runs out of memory between two measurements, the kernel is to pick this.
    _ = std::fs::write(format!("/proc/{}/oom_score_adj", script.as_raw_pid()), "1000");
    Ok(script)
}

fn restrict_writes(open: &[PathBuf]) -> io::Result<()> {
    // The rights of later versions are about devices and sockets, which the keeper judges.
    let writes = AccessFs::from_write(ABI::V3);
    let restrict = || {
        let ruleset = Ruleset::default().handle_access(writes)?.scope(Scope::Signal)?.create()?;
        ruleset.add_rules(path_beneath_rules(open, writes))?.restrict_self()
    };
    match restrict().map_err(io::Error::other)?.ruleset {
        RulesetStatus::NotEnforced => Err(io::Error::other("the kernel has no Landlock, or a container hides it")),
        _ => Ok(()),
    }
}

fn supervise(listener: &Listener, files: &files::Files, mut network: network::Network) {
    while let Some(request) = listener.next() {
        let answer = match calls::read(&request) {
            Some(Call::Files(accesses)) => files.judge(&accesses),
            Some(Call::Socket(call)) => network.judge(&request.caller, &call),
            Some(Call::Kill(target)) if is_family(target) => Answer::Continue,
            // What cannot be read cannot be judged.
            Some(Call::Kill(_)) | None => Answer::Fail(libc::EPERM),
        };
        listener.answer(&request, answer);
    }
}

/// Whether `target`, as kill(2) takes it, names only the script's processes, or none. -1 names all of the user's.
fn is_family(target: i32) -> bool {
    let is_gone = |found: rustix::io::Result<()>| found == Err(rustix::io::Errno::SRCH);
    let members = family::members();
    match (target, Pid::from_raw(target.saturating_abs())) {
        (_, None) => true,
        (-1, _) => false,
        (1.., Some(pid)) => members.iter().any(|it| it.pid == target) || is_gone(process::test_kill_process(pid)),
        (_, Some(group)) => {
            members.iter().any(|it| -it.group == target) || is_gone(process::test_kill_process_group(group))
        }
    }
}
