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

/// When a file's content or name last changed, in milliseconds. Unlike its modification time, no tool can set it back.
pub fn changed_at(metadata: &Metadata) -> Option<i64> {
    #[cfg(unix)]
    return Some(
        std::os::unix::fs::MetadataExt::ctime(metadata) * 1000
            + std::os::unix::fs::MetadataExt::ctime_nsec(metadata) / 1_000_000,
    );
    #[cfg(not(unix))]
    return Some(metadata.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_millis() as i64);
}

/// A byte of a file's name that is not UTF-8 stands in text as the character this far above it, which is for private use.
const RAW_BYTES: u32 = 0x10_FE00;

/// A file's name as text, from which [`name_bytes`] gives the same name again.
pub fn name_text(bytes: &[u8]) -> String {
    let raw = |byte: &u8| char::from_u32(RAW_BYTES + u32::from(*byte));
    bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().filter_map(raw))).collect()
}

pub fn name_bytes(text: &str) -> Vec<u8> {
    let bytes = |c: char| match u32::from(c).checked_sub(RAW_BYTES).and_then(|byte| u8::try_from(byte).ok()) {
        Some(byte) => vec![byte],
        None => c.to_string().into_bytes(),
    };
    if text.is_ascii() { text.into() } else { text.chars().flat_map(bytes).collect() }
}

/// The path that `text`, as [`name_text`] gave it, stands for.
pub fn name_path(text: &str) -> std::path::PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(name_bytes(text)).into();
    #[cfg(not(unix))]
    return text.into();
}

/// Gives `path` these bits of its mode, and takes those away. Elsewhere a folder inherits who may use it.
#[cfg_attr(not(unix), allow(unused_variables))]
pub fn change_mode(path: &Path, give: u32, take: u32) -> std::io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let mode = fs::metadata(path)?.permissions().mode();
        if (mode | give) & !take != mode {
            fs::set_permissions(path, fs::Permissions::from_mode((mode | give) & !take))?;
        }
    }
    Ok(())
}
