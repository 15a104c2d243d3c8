//! Other processes: which one started lockgate, and whether one still runs.

use std::fs;
use std::io::IsTerminal;
use std::path::Path;
use std::time::Duration;

use crate::process::Program;

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "fish"];

/// A name for the process `pid` that [`is_running`] can check later. On Linux it tells a reused id apart.
pub fn process(pid: u32) -> String {
    let birth = Stat::of(pid).zip(namespace()).map(|(stat, namespace)| format!(" {} {namespace}", stat.birth));
    format!("{pid}{}", birth.unwrap_or_default())
}

/// The program that started this one, past any shell between them. Windows does not tell.
pub fn parent_program() -> Option<u32> {
    #[cfg(unix)]
    let mut pid = std::os::unix::process::parent_id();
    #[cfg(not(unix))]
    let mut pid = None?;
    let name_and_parent = |pid| match cfg!(target_os = "linux") {
        true => Stat::of(pid).map(|stat| (stat.name, stat.parent)),
        false => name_and_parent_by_ps(pid),
    };
    // A process that cannot be seen may be a shell, whose end would be taken for the host's.
    while let (name, parent) = name_and_parent(pid)?
        && SHELLS.contains(&&*name)
    {
        pid = parent;
    }
    Some(pid)
}

/// The words with which the process `pid` was started, after its name. Only Linux tells.
pub fn arguments_of(pid: u32) -> Vec<String> {
    let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    line.split(|byte| *byte == 0).skip(1).map(|word| String::from_utf8_lossy(word).into_owned()).collect()
}

/// The terminal to which the process `pid` prints its errors, if it prints them to one. Only Linux tells.
pub fn terminal_of(pid: u32) -> Option<fs::File> {
    let place = fs::read_link(format!("/proc/{pid}/fd/2")).ok().filter(|place| place.starts_with("/dev"))?;
    fs::File::options().write(true).open(place).ok().filter(IsTerminal::is_terminal)
}

/// macOS has no `/proc`. Its `ps` gives a program's whole path, and a `-` before a login shell.
fn name_and_parent_by_ps(pid: u32) -> Option<(String, u32)> {
    let ps = Program::new("/bin/ps").args(["-o", "ppid=", "-o", "comm=", "-p", &pid.to_string()]).in_this_group();
    let printed = String::from_utf8(ps.run(Duration::from_secs(1)).ok()?.stdout).ok()?;
    let (parent, program) = printed.trim().split_once(' ')?;
    let name = Path::new(program.trim_start()).file_name()?.to_str()?.trim_start_matches('-');
    Some((name.into(), parent.parse().ok()?))
}

/// Whether the process that [`process`] named still runs. Where that cannot be seen, it does.
pub fn is_running(name: &str) -> bool {
    let parts: Vec<&str> = name.split(' ').collect();
    let Ok(pid) = parts[0].parse::<u32>() else { return true };
    match parts[1..] {
        [birth, then] if namespace().as_deref() == Some(then) => {
            Stat::of(pid).is_some_and(|stat| stat.birth == birth && !stat.is_zombie)
        }
        [] => exists(pid),
        _ => true,
    }
}

#[cfg(unix)]
fn exists(pid: u32) -> bool {
    use rustix::process::{Pid, test_kill_process};
    Pid::from_raw(pid as i32).is_none_or(|pid| test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

#[cfg(windows)]
fn exists(pid: u32) -> bool {
    use winsafe::{HPROCESS, co};
    match HPROCESS::OpenProcess(co::PROCESS::SYNCHRONIZE, false, pid) {
        Ok(process) => process.WaitForSingleObject(Some(0)) != Ok(co::WAIT::OBJECT_0),
        Err(error) => error != co::ERROR::INVALID_PARAMETER,
    }
}

fn namespace() -> Option<String> {
    Some(fs::read_link("/proc/self/ns/pid").ok()?.to_string_lossy().into_owned())
}

/// What Linux says of a process.
pub struct Stat {
    name: String,
    is_zombie: bool,
    pub parent: u32,
    pub group: i32,
    birth: String,
    pub resident_pages: u64,
}

impl Stat {
    /// The fields are those of proc_pid_stat(5), counted from the one after the name. A name may be any bytes.
    pub fn of(pid: u32) -> Option<Self> {
        let line = cfg!(target_os = "linux").then(|| fs::read(format!("/proc/{pid}/stat")))?.ok()?;
        let line = String::from_utf8_lossy(&line);
        let (name, rest) = line.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<&str> = rest.split(' ').collect();
        Some(Self {
            name: name.into(),
            is_zombie: fields[0] == "Z",
            parent: fields.get(1)?.parse().ok()?,
            group: fields.get(2)?.parse().ok()?,
            birth: (*fields.get(19)?).into(),
            resident_pages: fields.get(21)?.parse().ok()?,
        })
    }
}

#[cfg(unix)]
#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::{is_running, name_and_parent_by_ps};

    #[test]
    fn a_process_is_followed_without_proc() {
        let mut child = Command::new("/bin/sleep").arg("60").spawn().unwrap();
        let (seen, was_running) = (name_and_parent_by_ps(child.id()), is_running(&child.id().to_string()));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!((seen, was_running), (Some(("sleep".into(), std::process::id())), true));
        assert_eq!((name_and_parent_by_ps(child.id()), is_running(&child.id().to_string())), (None, false));
    }
}
