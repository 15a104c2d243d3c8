//! Telling a local disk from a file system that other machines may share.

use std::path::Path;

/// Whether `folder` is on a network file system, or on one that a virtual machine shares with its host.
#[cfg(target_os = "linux")]
pub fn is_on_network(folder: &Path) -> bool {
    /// The types that statfs(2) gives.
    const SHARED: [(&str, u32); 14] = [
        ("9P", 0x0102_1997),
        ("AFS", 0x5346_414F),
        ("kAFS", 0x6B41_4653),
        ("Ceph", 0x00C3_6400),
        ("CIFS", 0xFF53_4D42),
        ("FUSE, as for sshfs and virtiofs", 0x6573_5546),
        ("GFS2", 0x0116_1970),
        ("GPFS", 0x4750_4653),
        ("Lustre", 0x0BD0_0BD0),
        ("NFS", 0x6969),
        ("OCFS2", 0x7461_636F),
        ("SMB", 0x517B),
        ("SMB2", 0xFE53_4D42),
        ("VirtualBox", 0x786F_4256),
    ];
    rustix::fs::statfs(folder).is_ok_and(|found| SHARED.iter().any(|(_, kind)| *kind == found.f_type as u32))
}

#[cfg(target_os = "macos")]
pub fn is_on_network(folder: &Path) -> bool {
    const MNT_LOCAL: u32 = 0x1000;
    rustix::fs::statfs(folder).is_ok_and(|found| found.f_flags & MNT_LOCAL == 0)
}

/// On Windows the real name of a mapped drive is that of its share, too.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
pub fn is_on_network(folder: &Path) -> bool {
    folder.canonicalize().is_ok_and(|real| real.to_string_lossy().starts_with(r"\\?\UNC\"))
}
