//! The shell that runs a user's command lines: `sh`, which on Windows comes with git, or else `cmd`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::Program;

/// Runs `$1` with no input. The shell's own input is a lifeline: once that closes, as when lockgate is killed, the whole
/// process group is stopped.
pub(super) const WATCHED: &str = r#"exec 3<&0 </dev/null
( (trap '' TERM; read _ <&3; kill -s TERM 0; sleep 2; kill -s KILL 0) >/dev/null 2>&1 & )
exec sh -c "$1" 3<&-"#;

/// Runs all of its input, which leaves none for the script. On Windows nothing else keeps backslashes as they are: the
/// `sh` of Git for Windows changes those in its command line, and that of BusyBox those in a variable.
pub(super) const READS_SCRIPT: &str = r#"IFS= read -rd '' lockgate_script; eval "$lockgate_script""#;

static WINDOWS_SH: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| which::which("sh").ok().or_else(|| sh_of_git(&crate::git::programs_folder()?)));

/// Whether lines are run by `sh`. Only on Windows can there be none.
pub fn has_sh() -> bool {
    cfg!(unix) || WINDOWS_SH.is_some()
}

/// The `sh` of the Git for Windows whose own `programs` are in `ROOT/mingw64/libexec/git-core`. The one in `bin` puts
/// the Unix tools on `PATH`, and MinGit has only the other.
fn sh_of_git(programs: &Path) -> Option<PathBuf> {
    let root = programs.ancestors().nth(3)?;
    ["bin/sh.exe", "usr/bin/sh.exe"].into_iter().map(|name| root.join(name)).find(|sh| sh.is_file())
}

impl Program {
    /// A shell that runs `line` with no input. It ends with lockgate, even if lockgate is killed.
    pub fn shell(line: &str) -> Self {
        Self::shell_after("", line)
    }

    /// As [`Self::shell`], where `sh` runs the lines of `preamble` first. `cmd` does without them.
    pub fn shell_after(preamble: &str, line: &str) -> Self {
        let script = format!("{preamble}{line}");
        if cfg!(unix) {
            return Self::new("sh").args(["-c", WATCHED, "sh", &script]).with_lifeline();
        }
        match &*WINDOWS_SH {
            Some(sh) => Self::new(sh).args(["-c", READS_SCRIPT]).input(script),
            // `/S` takes the outer quotes off, and leaves the line as it is.
            None => Self::new("cmd").args(["/D", "/S", "/C"]).unquoted_arg(&format!("\"{line}\"")),
        }
    }

    fn unquoted_arg(mut self, argument: &str) -> Self {
        #[cfg(windows)]
        std::os::windows::process::CommandExt::raw_arg(&mut self.command, argument);
        #[cfg(not(windows))]
        self.command.arg(argument);
        self
    }
}

#[cfg(test)]
mod tests {
    use super::sh_of_git;
    use crate::files;

    #[test]
    fn the_sh_of_git_for_windows_is_found_from_its_programs() {
        let root = tempfile::tempdir().unwrap();
        let programs = root.path().join("mingw64/libexec/git-core");
        assert_eq!(sh_of_git(&programs), None);
        for name in ["usr/bin/sh.exe", "bin/sh.exe"] {
            files::replace(&root.path().join(name), "").unwrap();
            assert_eq!(sh_of_git(&programs), Some(root.path().join(name)));
        }
    }
}
