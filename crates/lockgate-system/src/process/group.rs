//! Starting a program so that it and all that it starts can be ended as one, and have no terminal to wait on.

use std::io;
use std::process::Command;

use process_wrap::std::{ChildWrapper, CommandWrap};

pub(super) type Child = Box<dyn ChildWrapper>;

pub(super) fn start_alone(command: Command) -> io::Result<Child> {
    CommandWrap::from(command).spawn()
}

#[cfg(unix)]
pub(super) use self::unix::{ask_to_end, start, start_detached};
#[cfg(windows)]
pub(super) use self::windows::{ask_to_end, start, start_detached};

#[cfg(unix)]
mod unix {
    use super::*;

    pub fn start(command: Command) -> io::Result<Child> {
        CommandWrap::from(command).wrap(process_wrap::std::ProcessSession).spawn()
    }

    pub fn start_detached(command: Command) -> io::Result<()> {
        start(command).map(drop)
    }

    pub fn ask_to_end(child: &mut Child) {
        _ = child.signal(rustix::process::Signal::TERM.as_raw());
    }
}

#[cfg(windows)]
mod windows {
    use std::io::IsTerminal;
    use std::os::windows::io::AsRawHandle;
    use std::os::windows::process::CommandExt;
    use std::sync::{LazyLock, Once};

    use filedescriptor::{FileDescriptor, StdioDescriptor};
    use process_wrap::std::{CommandWrapper, CreationFlags, JobObject};
    use win32job::{ExtendedLimitInfo, Job};

    use super::*;

    /// It gets a console of its own, which nobody sees.
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;

    /// Windows ends the processes of this job when lockgate ends, even if lockgate is killed.
    static OWN_JOB: LazyLock<Option<Job>> =
        LazyLock::new(|| Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close()).ok());

    /// Adds a program to [`OWN_JOB`] while [`JobObject`] still keeps it suspended.
    #[derive(Debug)]
    struct EndsWithLockgate;

    impl CommandWrapper for EndsWithLockgate {
        fn post_spawn(&mut self, _: &mut Command, child: &mut std::process::Child, _: &CommandWrap) -> io::Result<()> {
            // Where Windows refuses, the program must run all the same, and its own job still ends it at its deadline.
            _ = OWN_JOB.as_ref().map(|job| job.assign_process(child.as_raw_handle() as isize));
            Ok(())
        }
    }

    /// A program inherits the pipes to the host even if it is given others, and the host would wait for it to close
    /// them. So they are exchanged for copies that cannot be inherited.
    fn keep_own_streams() {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            let (out, err) = (io::stdout(), io::stderr());
            let are_one = out.as_raw_handle() == err.as_raw_handle();
            let old_out = (!out.is_terminal()).then(|| FileDescriptor::redirect_stdio(&out, StdioDescriptor::Stdout));
            let old_err = (!err.is_terminal()).then(|| FileDescriptor::redirect_stdio(&err, StdioDescriptor::Stderr));
            if are_one {
                std::mem::forget(old_err);
            }
            drop(old_out);
        });
    }

    pub fn start(command: Command) -> io::Result<Child> {
        keep_own_streams();
        let mut flags = CreationFlags(Default::default());
        flags.0.0 = CREATE_NO_WINDOW;
        CommandWrap::from(command).wrap(flags).wrap(EndsWithLockgate).wrap(JobObject).spawn()
    }

    pub fn start_detached(mut command: Command) -> io::Result<()> {
        keep_own_streams();
        command.creation_flags(CREATE_NO_WINDOW).spawn().map(drop)
    }

    /// Windows has no signal that asks.
    pub fn ask_to_end(child: &mut Child) {
        _ = child.start_kill();
    }
}
