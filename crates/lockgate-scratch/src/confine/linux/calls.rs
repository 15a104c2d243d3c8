//! Which system calls the keeper is asked about, and what their arguments mean.

use libc::{c_long, sock_filter};

use super::files::{Access, Act};
use super::listener::Request;
use super::network::SocketCall;
use crate::confine::Rules;

/// `AUDIT_ARCH_*`. On any other processor no call matches, so the trial fails and nothing is run.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xC000_003E } else { 0xC000_00B7 };
/// From here on are the calls of the x32 ABI.
const FOREIGN_CALLS: u32 = 0x4000_0000;
const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// It has this number on every processor.
const FCHMODAT2: c_long = 452;

pub enum Call {
    Files(Vec<Access>),
    Socket(SocketCall),
    Kill(i32),
}

/// Which arguments name a file.
#[derive(Clone, Copy)]
enum Name {
    Path(usize),
    /// A folder's descriptor, and next a path from it.
    At(usize),
    Descriptor,
}

#[derive(Clone, Copy)]
enum Shape {
    /// The place of its flags.
    Open(Name, usize),
    /// openat2, whose flags are in memory.
    OpenHow,
    One(Act, Name),
    /// It sets attributes, of a link itself if the flags at this place say so.
    AttributesAt(usize),
    Rename(Name, Name),
    Bind,
    Listen,
    Connect,
    SendTo,
    SendMessage,
    Kill,
}

fn shapes() -> impl Iterator<Item = &'static (c_long, Shape)> {
    use Act::{Attributes, Create, LinkAttributes, Remove, Truncate};
    use Name::{At, Descriptor, Path};
    use Shape::*;
    const EVERYWHERE: &[(c_long, Shape)] = &[
        (libc::SYS_openat, Open(At(0), 2)),
        (libc::SYS_openat2, OpenHow),
        (libc::SYS_mkdirat, One(Create, At(0))),
        (libc::SYS_symlinkat, One(Create, At(1))),
        (libc::SYS_linkat, One(Create, At(2))),
        (libc::SYS_unlinkat, One(Remove, At(0))),
        (libc::SYS_renameat2, Rename(At(0), At(2))),
        (libc::SYS_truncate, One(Truncate, Path(0))),
        (libc::SYS_fchmod, One(Attributes, Descriptor)),
        (libc::SYS_fchmodat, One(Attributes, At(0))),
        (FCHMODAT2, AttributesAt(3)),
        (libc::SYS_fchown, One(Attributes, Descriptor)),
        (libc::SYS_fchownat, AttributesAt(4)),
        (libc::SYS_utimensat, AttributesAt(3)),
        (libc::SYS_setxattr, One(Attributes, Path(0))),
        (libc::SYS_lsetxattr, One(LinkAttributes, Path(0))),
        (libc::SYS_fsetxattr, One(Attributes, Descriptor)),
        (libc::SYS_removexattr, One(Attributes, Path(0))),
        (libc::SYS_lremovexattr, One(LinkAttributes, Path(0))),
        (libc::SYS_fremovexattr, One(Attributes, Descriptor)),
        (libc::SYS_bind, Bind),
        (libc::SYS_listen, Listen),
        (libc::SYS_connect, Connect),
        (libc::SYS_sendto, SendTo),
        (libc::SYS_sendmsg, SendMessage),
        (libc::SYS_sendmmsg, SendMessage),
        (libc::SYS_kill, Kill),
    ];
    #[cfg(target_arch = "x86_64")]
    const OLDER: &[(c_long, Shape)] = &[
        (libc::SYS_open, Open(Path(0), 1)),
        (libc::SYS_creat, One(Truncate, Path(0))),
        (libc::SYS_mkdir, One(Create, Path(0))),
        (libc::SYS_symlink, One(Create, Path(1))),
        (libc::SYS_link, One(Create, Path(1))),
        (libc::SYS_unlink, One(Remove, Path(0))),
        (libc::SYS_rmdir, One(Remove, Path(0))),
        (libc::SYS_rename, Rename(Path(0), Path(1))),
        (libc::SYS_renameat, Rename(At(0), At(2))),
        (libc::SYS_chmod, One(Attributes, Path(0))),
        (libc::SYS_chown, One(Attributes, Path(0))),
        (libc::SYS_lchown, One(LinkAttributes, Path(0))),
        (libc::SYS_utime, One(Attributes, Path(0))),
        (libc::SYS_utimes, One(Attributes, Path(0))),
        (libc::SYS_futimesat, One(Attributes, At(0))),
    ];
    /// renameat, by its number in the kernel's generic table.
    #[cfg(not(target_arch = "x86_64"))]
    const OLDER: &[(c_long, Shape)] = &[(38, Rename(At(0), At(2)))];
    EVERYWHERE.iter().chain(OLDER)
}

/// The seccomp program. It reads a `seccomp_data`: the call's number at 0, the architecture at 4, the arguments from 16.
pub fn filter(rules: &Rules) -> Vec<sock_filter> {
    let step = |code: u32, k: u32, jt: u8, jf: u8| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, 0, 0);
    let skip_unless = |test: u32, value: u32, steps: usize| step(libc::BPF_JMP | test, value, 0, steps as u8);
    let give = |action: u32| step(libc::BPF_RET, action, 0, 0);
    let allow = give(libc::SECCOMP_RET_ALLOW);
    let ask = give(libc::SECCOMP_RET_USER_NOTIF);
    let missing = give(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);
    let ask_if_set = |argument: usize, bits: i32| {
        vec![load(16 + 8 * argument), skip_unless(libc::BPF_JSET, bits as u32, 1), ask, allow]
    };

    let mut program = vec![load(4), step(libc::BPF_JMP | libc::BPF_JEQ, ARCHITECTURE, 1, 0), missing, load(0)];
    program.extend([skip_unless(libc::BPF_JGE, FOREIGN_CALLS, 1), missing]);
    // What goes through io_uring passes no filter. Programs fall back on the ordinary calls.
    program.extend([skip_unless(libc::BPF_JEQ, libc::SYS_io_uring_setup as u32, 1), missing]);
    for (number, shape) in shapes() {
        let steps = match shape {
            Shape::Bind | Shape::Listen | Shape::Connect | Shape::SendTo | Shape::SendMessage if rules.network => {
                continue;
            }
            Shape::Open(_, flags) => ask_if_set(*flags, WRITING),
            // The length of the address, and the signal. Signal 0 only asks whether a process is there.
            Shape::SendTo => ask_if_set(5, !0),
            Shape::Kill => ask_if_set(1, !0),
            _ => vec![ask],
        };
        program.push(skip_unless(libc::BPF_JEQ, *number as u32, steps.len()));
        program.extend(steps);
    }
    program.push(allow);
    program
}

/// None for a call that must be judged and cannot be read.
pub fn read(request: &Request) -> Option<Call> {
    let Request { caller, arguments, .. } = request;
    let first = arguments[0] as i32;
    let access = |act: Act, name: Name| {
        let path = match name {
            Name::Path(at) => caller.path(libc::AT_FDCWD, arguments[at]),
            Name::At(at) => caller.path(arguments[at] as i32, arguments[at + 1]),
            Name::Descriptor => caller.path(first, 0),
        };
        Access { act, path }
    };
    let open = |name: Name, flags: i32| match flags {
        _ if flags & WRITING == 0 => Vec::new(),
        _ if flags & libc::O_EXCL != 0 && flags & libc::O_CREAT != 0 => vec![access(Act::Create, name)],
        _ if flags & libc::O_TRUNC != 0 => vec![access(Act::Truncate, name)],
        _ => vec![access(Act::Write, name)],
    };
    let address = |at: u64, length: u64| match at {
        0 => Some(Vec::new()),
        _ => caller.bytes(at, (length as u32 as usize).min(size_of::<libc::sockaddr_storage>())),
    };
    let reach = |address: Vec<u8>| Call::Socket(SocketCall::Reach { socket: first, address });
    Some(match shapes().find(|(number, _)| *number == request.number)?.1 {
        Shape::Open(name, flags) => Call::Files(open(name, arguments[flags] as i32)),
        Shape::OpenHow => Call::Files(open(Name::At(0), caller.number(arguments[2]).unwrap_or(0) as i32)),
        Shape::One(act, name) => Call::Files(vec![access(act, name)]),
        Shape::AttributesAt(flags) => {
            let is_of_a_link = arguments[flags] as i32 & libc::AT_SYMLINK_NOFOLLOW != 0;
            Call::Files(vec![access(if is_of_a_link { Act::LinkAttributes } else { Act::Attributes }, Name::At(0))])
        }
        Shape::Rename(from, to) => Call::Files(vec![access(Act::Remove, from), access(Act::Replace, to)]),
        Shape::Bind => Call::Socket(SocketCall::Own { socket: first, address: address(arguments[1], arguments[2])? }),
        Shape::Listen => Call::Socket(SocketCall::Own { socket: first, address: Vec::new() }),
        Shape::Connect => reach(address(arguments[1], arguments[2])?),
        Shape::SendTo => reach(address(arguments[4], arguments[5])?),
        // A `msghdr` begins with its address and that address's length.
        Shape::SendMessage => reach(address(caller.number(arguments[1])?, caller.number(arguments[1] + 8)?)?),
        Shape::Kill => Call::Kill(first),
    })
}
