//! The thread that waits in a system call, as `/proc` shows it.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

pub struct Caller {
    folder: PathBuf,
    memory: OnceCell<Option<File>>,
}

impl Caller {
    pub fn new(thread: u32) -> Self {
        Self { folder: format!("/proc/{thread}").into(), memory: OnceCell::new() }
    }

    /// The bytes at `address`. There are fewer than `length` where its memory ends.
    pub fn bytes(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let memory = self.memory.get_or_init(|| File::open(self.folder.join("mem")).ok()).as_ref()?;
        let mut bytes = vec![0; length];
        let count = memory.read_at(&mut bytes, address).ok()?;
        bytes.truncate(count);
        Some(bytes)
    }

    pub fn number(&self, address: u64) -> Option<u64> {
        Some(u64::from_ne_bytes(self.bytes(address, 8)?.try_into().ok()?))
    }

    /// The path at `address`, which is relative to the descriptor `folder`. With no path, the descriptor's own.
    pub fn path(&self, folder: i32, address: u64) -> Option<PathBuf> {
        let bytes = if address == 0 { Vec::new() } else { self.bytes(address, libc::PATH_MAX as usize)? };
        self.absolute(folder, bytes.split(|byte| *byte == 0).next()?)
    }

    pub fn absolute(&self, folder: i32, path: &[u8]) -> Option<PathBuf> {
        let path = Path::new(OsStr::from_bytes(path));
        if let Ok(rest) = path.strip_prefix("/proc/self") {
            return Some(self.folder.join(rest));
        }
        if path.is_absolute() {
            return Some(path.to_owned());
        }
        let link = if folder == libc::AT_FDCWD { self.folder.join("cwd") } else { self.descriptor(folder) };
        Some(fs::read_link(link).ok()?.join(path))
    }

    /// The number by which `/proc/net` knows a socket.
    pub fn inode(&self, socket: i32) -> Option<u64> {
        Some(fs::metadata(self.descriptor(socket)).ok()?.ino())
    }

    pub fn is_udp(&self, socket: i32) -> bool {
        let mut name = [0; 32];
        rustix::fs::getxattr(self.descriptor(socket), "system.sockprotoname", &mut name).is_ok()
            && name.starts_with(b"UDP")
    }

    fn descriptor(&self, number: i32) -> PathBuf {
        self.folder.join(format!("fd/{number}"))
    }
}
