//! The system calls of seccomp_unotify(2). This is all of lockgate's unsafe code.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

use rustix::event::{PollFd, PollFlags, poll};

use super::caller::Caller;

/// `SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP`: the keeper runs at once on the caller's processor.
const SYNC_WAKE_UP: libc::c_ulong = 1;

pub struct Listener(OwnedFd);

/// A system call that waits for an answer.
pub struct Request {
    id: u64,
    pub caller: Caller,
    pub number: libc::c_long,
    pub arguments: [u64; 6],
}

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Continue,
    /// It fails with this error number.
    Fail(i32),
}

impl Listener {
    /// Puts `filter` on this thread, which must have `no_new_privs` set.
    pub fn install(filter: &[libc::sock_filter]) -> io::Result<Self> {
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_ptr().cast_mut() };
        // SAFETY: `program` and the filter that it points to outlive the call, and the kernel only reads them.
        let install = |flags: libc::c_ulong| unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program)
        };
        // The second flag, from Linux 5.19, keeps a signal from interrupting a call that is being judged.
        let mut descriptor =
            install(libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV);
        if descriptor < 0 {
            descriptor = install(libc::SECCOMP_FILTER_FLAG_NEW_LISTENER);
        }
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
        let listener = Self(unsafe { OwnedFd::from_raw_fd(descriptor as i32) });
        // SAFETY: this request takes its flags by value. A kernel before 6.6 refuses it, and is only slower.
        unsafe { libc::ioctl(listener.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Ok(listener)
    }

    /// Waits for a call. None once no process is left that could make one.
    pub fn next(&self) -> Option<Request> {
        loop {
            let mut waiting = [PollFd::new(&self.0, PollFlags::IN)];
            if poll(&mut waiting, None).is_err() {
                continue;
            }
            if !waiting[0].revents().contains(PollFlags::IN) {
                return None;
            }
            let data = libc::seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
            let mut call = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
            // SAFETY: this request writes one `seccomp_notif`. It fails if the caller has died meanwhile.
            if unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) } == 0 {
                let caller = Caller::new(call.pid);
                return Some(Request { id: call.id, caller, number: call.data.nr.into(), arguments: call.data.args });
            }
        }
    }

    pub fn answer(&self, request: &Request, answer: Answer) {
        let (error, flags) = match answer {
            Answer::Continue => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Answer::Fail(number) => (-number, 0),
        };
        let mut response = libc::seccomp_notif_resp { id: request.id, val: 0, error, flags };
        // SAFETY: this request reads one `seccomp_notif_resp`. It fails only if the caller has died.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response) };
    }
}
