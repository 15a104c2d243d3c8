//! All that differs between Unix and Windows.

use std::fs::{self, Metadata};
use std::path::Path;

pub fn is_executable(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0;
    #[cfg(not(unix))]
    return metadata.is_dir();
}

/// Swaps two files in one step, if this system can. Unlike a rename onto a file, it makes ext4 flush nothing.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn exchange(one: &Path, other: &Path) -> bool {
    #[cfg(target_os = "linux")]
    return rustix::fs::renameat_with(rustix::fs::CWD, one, rustix::fs::CWD, other, rustix::fs::RenameFlags::EXCHANGE)
        .is_ok();
    #[cfg(not(target_os = "linux"))]
    return false;
}

/// Differs once the file has been written to, even by a tool that puts its modification time back.
pub fn stamp(metadata: &Metadata) -> String {
    #[cfg(unix)]
    let more = {
        use std::os::unix::fs::MetadataExt;
        (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let more = metadata.created().ok();
    lockgate_core::text::digest(format!("{} {:?} {more:?}", metadata.len(), metadata.modified().ok()))
}

/// A name for the process `pid` that [`is_running`] can check later. On Linux it tells a reused id apart.
pub fn process(pid: u32) -> String {
    let birth = Stat::of(pid).zip(namespace()).map(|(stat, namespace)| format!(" {} {namespace}", stat.birth));
    format!("{pid}{}", birth.unwrap_or_default())
}

/// The program that started this one, past any shell between them. Only Linux tells.
pub fn parent_program() -> Option<u32> {
    let mut pid = Stat::of(std::process::id())?.parent;
    while let Some(shell) = Stat::of(pid).filter(|stat| ["sh", "bash", "dash", "zsh", "fish"].contains(&&*stat.name)) {
        pid = shell.parent;
    }
    Some(pid).filter(|pid| *pid > 0)
}

/// Whether the process that [`process`] named still runs. Where that cannot be seen, it does.
pub fn is_running(name: &str) -> bool {
    let parts: Vec<&str> = name.split(' ').collect();
    let Ok(pid) = parts[0].parse::<u32>() else { return true };
    match parts[1..] {
        [birth, then] if namespace().as_deref() == Some(then) => {
            Stat::of(pid).is_some_and(|stat| stat.birth == birth && !stat.is_zombie)
        }
        #[cfg(unix)]
        [] => rustix::process::Pid::from_raw(pid as i32)
            .is_none_or(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH)),
        _ => true,
    }
}

fn namespace() -> Option<String> {
    Some(fs::read_link("/proc/self/ns/pid").ok()?.to_string_lossy().into_owned())
}

struct Stat {
    name: String,
    is_zombie: bool,
    parent: u32,
    birth: String,
}

impl Stat {
    fn of(pid: u32) -> Option<Self> {
        let line = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let (name, rest) = line.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<&str> = rest.split(' ').collect();
        let (parent, birth) = (fields.get(1)?.parse().ok()?, (*fields.get(19)?).into());
        Some(Self { name: name.into(), is_zombie: fields[0] == "Z", parent, birth })
    }
}
