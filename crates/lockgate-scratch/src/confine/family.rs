//! The processes that descend from the keeper, and the memory that they take.

pub struct Member {
    pub pid: i32,
    pub group: i32,
    parent: i32,
    kibibytes: u64,
}

pub fn members() -> Vec<Member> {
    let mut others = system::processes();
    let mut family: Vec<Member> = Vec::new();
    let mut parents = vec![std::process::id() as i32];
    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |process| process.parent == parent) {
            parents.push(child.pid);
            family.push(child);
        }
    }
    family
}

pub fn mebibytes() -> u64 {
    members().iter().map(system::own_kibibytes).sum::<u64>() >> 10
}

pub use system::machine_mebibytes;

#[cfg(target_os = "linux")]
mod system {
    use std::fs;

    use lockgate_system::platform::Stat;

    use super::Member;

    pub fn processes() -> Vec<Member> {
        let names = fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.file_name());
        names.filter_map(|name| process(name.to_str()?.parse().ok()?)).collect()
    }

    fn process(pid: i32) -> Option<Member> {
        let stat = Stat::of(pid as u32)?;
        Some(Member {
            pid,
            parent: stat.parent as i32,
            group: stat.group,
            kibibytes: in_kibibytes(stat.resident_pages),
        })
    }

    /// Less the pages of files, which the kernel can drop, and which many processes share.
    pub fn own_kibibytes(member: &Member) -> u64 {
        let statm = fs::read_to_string(format!("/proc/{}/statm", member.pid)).unwrap_or_default();
        let shared_pages = statm.split(' ').nth(2).and_then(|pages| pages.parse().ok()).unwrap_or(0);
        member.kibibytes.saturating_sub(in_kibibytes(shared_pages))
    }

    fn in_kibibytes(pages: u64) -> u64 {
        pages * (rustix::param::page_size() as u64 >> 10)
    }

    /// In a container, its own limit.
    pub fn machine_mebibytes() -> u64 {
        let machine = rustix::system::sysinfo();
        let limit = fs::read_to_string("/sys/fs/cgroup/memory.max").ok().and_then(|text| text.trim().parse().ok());
        (machine.totalram * u64::from(machine.mem_unit)).min(limit.unwrap_or(u64::MAX)) >> 20
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::Member;
    use crate::confine::macos::printed_by;

    pub fn processes() -> Vec<Member> {
        let process = |line: &str| {
            let numbers: Vec<i32> = line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
            let [pid, parent, group, kibibytes] = numbers[..] else { return None };
            Some(Member { pid, parent, group, kibibytes: kibibytes as u64 })
        };
        printed_by("/bin/ps", &["-axo", "pid=,ppid=,pgid=,rss="]).lines().filter_map(process).collect()
    }

    pub fn own_kibibytes(member: &Member) -> u64 {
        member.kibibytes
    }

    pub fn machine_mebibytes() -> u64 {
        printed_by("/usr/sbin/sysctl", &["-n", "hw.memsize"]).trim().parse().unwrap_or(8u64 << 30) >> 20
    }
}
