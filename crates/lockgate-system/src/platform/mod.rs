//! What differs between Linux, macOS and Windows.

mod network;
mod processes;

use std::fs::Metadata;
use std::io;
use std::path::Path;
use std::time::Duration;

pub use self::network::is_on_network;
pub use self::processes::{Stat, arguments_of, is_running, parent_program, process, terminal_of};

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

/// Calls `rename` until it works, for two seconds at most. Windows refuses to move or replace a file while a reader,
/// an editor or a virus scanner has it open.
pub fn once_closed(mut rename: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    for pause in (0..11).map(|doublings| Duration::from_millis(1 << doublings)) {
        match rename() {
            Err(error) if cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION)) => {
                std::thread::sleep(pause);
            }
            result => return result,
        }
    }
    rename()
}

/// Differs once the file has been written to: on Unix, even by a tool that puts its modification time back. On Windows
/// two files can have the same one.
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
pub fn change_mode(path: &Path, give: u32, take: u32) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::fs;
        use std::os::unix::fs::PermissionsExt;
        let mode = fs::metadata(path)?.permissions().mode();
        if (mode | give) & !take != mode {
            fs::set_permissions(path, fs::Permissions::from_mode((mode | give) & !take))?;
        }
    }
    Ok(())
}

/// Makes `link` lead to the folder `target`. Windows allows it only in Developer Mode.
pub fn link_folder(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_dir(target, link);
}

/// `path` with `/` between its parts. Windows takes it so too, and `sh` would drop a backslash.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// `folder` as `sh` needs it in `PATH`. On Windows, where a drive's colon would split it, `C:\bin` is `/c/bin`.
pub fn in_sh_path(folder: &str) -> String {
    if cfg!(windows) { drive_as_folder(folder) } else { folder.into() }
}

/// The path that a `word` of a shell line names. On Windows, Git Bash's `/c/shop` is `C:/shop`.
pub fn from_sh(word: &str) -> String {
    if cfg!(windows) { folder_as_drive(word) } else { word.into() }
}

fn drive_as_folder(path: &str) -> String {
    match path.as_bytes() {
        [drive, b':', ..] => format!("/{}{}", char::from(*drive).to_ascii_lowercase(), &path[2..]).replace('\\', "/"),
        _ => path.replace('\\', "/"),
    }
}

fn folder_as_drive(path: &str) -> String {
    match path.as_bytes() {
        [b'/', drive, b'/', ..] if drive.is_ascii_alphabetic() => {
            format!("{}:{}", char::from(*drive).to_ascii_uppercase(), &path[2..])
        }
        _ => path.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::{drive_as_folder, folder_as_drive};

    #[test]
    fn git_bash_names_a_drive_as_a_folder() {
        assert_eq!([r"C:\My Tools\bin", r"\\nas\bin"].map(drive_as_folder), ["/c/My Tools/bin", "//nas/bin"]);
        assert_eq!(["/c/shop/é", "/tmp/x", "c/x"].map(folder_as_drive), ["C:/shop/é", "/tmp/x", "c/x"]);
    }
}
