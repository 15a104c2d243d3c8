//! Tying all that a program starts to lockgate's life, even what leaves its process group, as a host's shells do.

use std::io::{self, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use process_wrap::std::ChildWrapper;

use super::{Program, wrap};

/// Every process of one tied program inherits this variable, with a value that no other has.
const MARK: &str = "LOCKGATE_TIE";

/// Reads the program's process group, and later an empty line if lockgate has ended that group itself. Once its input
/// closes it ends the group and, where `/proc` tells, each process that has the mark `$1`.
const WATCHER: &str = r#"while read -r line; do group=$line; done
left() {
  [ -n "$group" ] && kill -s 0 -- "-$group" && echo "-$group"
  for file in $(grep -lszxF "$1" /proc/[0-9]*/environ); do file=${file#/proc/}; echo "${file%/*}"; done
}
for signal in TERM 0 0 0 0 0 0 0 0 0 KILL KILL; do
  ids=$(left "$1")
  [ -n "$ids" ] || exit 0
  kill -s $signal -- $ids
  sleep 0.1
done"#;

/// Dropping it ends what is left of the program. So does lockgate's death.
pub(super) struct Tie(Box<dyn ChildWrapper>);

impl Tie {
    /// Marks `program`, which has yet to start. Windows needs no tie, since its job object does the same.
    pub(super) fn of(program: &mut Program) -> io::Result<Option<Self>> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        if !cfg!(unix) {
            return Ok(None);
        }
        let (now, number) = (jiff::Timestamp::now().as_nanosecond(), COUNT.fetch_add(1, Ordering::Relaxed));
        let value = format!("{}-{now}-{number}", std::process::id());
        program.command.env(MARK, &value);
        let mut watcher = Program::new("sh").args(["-c", WATCHER, "sh", &format!("{MARK}={value}")]).command;
        watcher.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        wrap(watcher, true).spawn().map(|watcher| Some(Self(watcher)))
    }

    /// Names the program's process group, or with None says that it has been ended.
    pub(super) fn follow(&mut self, group: Option<u32>) {
        if let Some(input) = self.0.stdin() {
            _ = writeln!(input, "{}", group.map(|group| group.to_string()).unwrap_or_default());
        }
    }
}

impl Drop for Tie {
    fn drop(&mut self) {
        self.0.stdin().take();
        _ = self.0.wait();
    }
}
