//! Runs a test again inside namespaces of its own.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::process::Child;
use crate::{Host, Sandbox};

const INSIDE: &str = "LOCKGATE_TEST_ISOLATED";
const TEST_DEADLINE: Duration = Duration::from_secs(900);

/// Best first. With a process namespace, nothing that a test started can outlive it.
const NAMESPACES: [&[&str]; 4] = [
    &["--net", "--pid", "--kill-child", "--mount-proc"],
    &["--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"],
    &["--net"],
    &["--map-root-user", "--net"],
];

/// Runs `test` in a sandbox with `lockgate` and `hosts` on its `PATH` and no network but loopback.
///
/// Make this call the whole body of a `#[test]`: it runs that test a second time, inside the namespace.
pub fn end_to_end(lockgate: impl AsRef<Path>, hosts: &[Host], test: impl FnOnce(&Sandbox)) {
    let run = || test(&Sandbox::new(lockgate.as_ref(), hosts));
    if std::env::var_os(INSIDE).is_some() {
        return run();
    }
    let thread = std::thread::current();
    let name = thread.name().expect("call end_to_end on the test's own thread");
    let works = |flags: &&[&str]| unshare(flags).arg("true").output().is_ok_and(|output| output.status.success());
    let Some(flags) = NAMESPACES.into_iter().find(works) else {
        if hosts.iter().all(|&host| host == Host::Claude) {
            return run();
        }
        crate::skip_for_want_of("a network namespace (`unshare -rn`, and `ip`)");
        return;
    };
    for host in hosts {
        host.program();
    }
    let mut again = unshare(flags);
    again.arg(std::env::current_exe().expect("find the test binary"));
    again.args([name, "--exact", "--nocapture"]).env(INSIDE, "1");
    let output = Child::start(&mut again, "").finish(TEST_DEADLINE);
    print!("{}", output.stdout);
    eprint!("{}", output.stderr);
    assert!(output.code == Some(0) && output.stdout.contains(" 1 passed;"), "{name} failed in its namespace");
}

fn unshare(flags: &[&str]) -> Command {
    let mut command = Command::new("unshare");
    // The shell stays, as the namespace's first process, to reap orphans.
    command.args(flags).args(["sh", "-c", r#"PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && "$@"; exit $?"#, "sh"]);
    command
}
