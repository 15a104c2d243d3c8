//! The version of another program.

use std::fmt;
use std::time::Duration;

use lockgate_core::text;

use crate::process::Program;

/// Copilot CLI unpacks itself at its first start.
const DEADLINE: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// What `name --version` says. None if the program is not on `PATH`, or does not tell.
    pub fn of_program(name: &str) -> Option<Self> {
        let ended = Program::new(which::which(name).ok()?).arg("--version").run(DEADLINE).ok()?;
        Self::first_in(&text::decode(&ended.stdout)).filter(|_| ended.succeeded())
    }

    /// A build from source calls itself 0.0.0, which tells nothing.
    fn first_in(text: &str) -> Option<Self> {
        let parse = |word: &str| {
            let mut numbers = word.split('.').map(|number| number.parse().ok());
            Some(Self(numbers.next()??, numbers.next()??, numbers.next()??))
        };
        text.split(|c: char| !c.is_ascii_digit() && c != '.').find_map(parse).filter(|it| *it != Self(0, 0, 0))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}.{}", self.0, self.1, self.2)
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    #[test]
    fn each_programs_version_is_read() {
        for (printed, expected) in [
            ("2.1.358 (Claude Code)\n", Some(Version(2, 1, 358))),
            ("codex-cli 0.178.0-alpha.2\n", Some(Version(0, 178, 0))),
            ("codex-cli 0.0.0\n", None),
            ("0.72.0\n", Some(Version(0, 72, 0))),
            ("GitHub Copilot CLI 1.0.102.\nRun 'copilot update' to check for updates.\n", Some(Version(1, 0, 102))),
            ("git version 2.39.5 (Apple Git-154)\n", Some(Version(2, 39, 5))),
            ("git version 2.47.1.windows.2\r\n", Some(Version(2, 47, 1))),
            ("Install it? [y/N]", None),
        ] {
            assert_eq!(Version::first_in(printed), expected, "{printed}");
        }
    }
}
