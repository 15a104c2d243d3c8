//! Tying all that a program starts to lockgate's life, even what leaves its process group, as a host's shells do.

use std::io::{self, Write};
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Program, group};

/// Every process of one tied program inherits this variable, with a value that no other has.
const MARK: &str = "LOCKGATE_TIE";

/// Reads the program's process group, and later an empty line if lockgate has ended that group itself. Once its input
/// closes it ends the group, and each process whose variable `$1` is `$2`. The folder `$3` tells which those are, or
/// where there is none, as on macOS, `ps` does. The name and the value are apart, so that `ps` does not show them here.
const WATCHER: &str = r#"while read -r line; do group=$line; done
left() {
  [ -n "$group" ] && kill -s 0 -- "-$group" && echo "-$group"
  if [ -d "$3/self" ]; then
    for file in $(grep -lszxF "$1=$2" "$3"/[0-9]*/environ); do file=${file#"$3"/}; echo "${file%/*}"; done
  else
    ps axeww -o pid= -o command= | awk -v name="$1" -v value="$2" 'index($0 " ", " " name "=" value " ") { print $1 }'
  fi
}
for signal in TERM 0 0 0 0 0 0 0 0 0 KILL KILL; do
  ids=$(left "$@")
  [ -n "$ids" ] || exit 0
  kill -s $signal -- $ids
  sleep 0.1
done"#;

/// Dropping it ends what is left of the program. So does lockgate's death.
pub(super) struct Tie(group::Child);

impl Tie {
    /// Marks `program`, which has yet to start. Windows needs no tie, since its job object does the same.
    pub(super) fn of(program: &mut Program) -> io::Result<Option<Self>> {
        cfg!(unix).then(|| Self::looking_in("/proc", program)).transpose()
    }

    fn looking_in(processes: &str, program: &mut Program) -> io::Result<Self> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let (now, number) = (jiff::Timestamp::now().as_nanosecond(), COUNT.fetch_add(1, Ordering::Relaxed));
        let value = format!("{}-{now}-{number}", std::process::id());
        program.command.env(MARK, &value);
        let mut watcher = Program::new("sh").args(["-c", WATCHER, "sh", MARK, &value, processes]).command;
        watcher.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        group::start(watcher).map(Self)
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

#[cfg(all(test, unix))]
mod tests {
    use super::{Program, Tie};

    #[test]
    fn only_what_has_the_mark_is_ended_with_or_without_proc() {
        for processes in ["/proc", "/no-proc"] {
            let [mut marked, mut other] = [(); 2].map(|()| Program::new("sleep").arg("20"));
            let [tie, _other_tie] = [&mut marked, &mut other].map(|it| Tie::looking_in(processes, it).unwrap());
            let [mut marked, mut other] = [marked, other].map(|mut it| it.command.spawn().unwrap());
            drop(tie);
            assert!(!marked.wait().unwrap().success() && other.try_wait().unwrap().is_none(), "{processes}");
        }
    }
}
