//! The parts that lockgate plays when it starts itself for a scratch copy.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use lockgate_system::process::Program;

use crate::confine::trial;
use crate::place;

#[derive(Clone, Copy)]
pub(crate) enum Role {
    /// Confines a script.
    Keeper,
    /// Tries to get out of the confinement.
    Intruder,
    /// Removes the copy if lockgate dies while it has secrets in it.
    Janitor,
}

impl Role {
    pub fn word(self) -> &'static str {
        match self {
            Self::Keeper => "--scratch-keeper",
            Self::Intruder => "--scratch-intruder",
            Self::Janitor => "--scratch-janitor",
        }
    }

    pub fn program(self, lockgate: &Path) -> Program {
        Program::new(lockgate).arg(self.word())
    }
}

/// Plays the part that `arguments` name, and gives the exit code. None if they name none.
pub fn main(arguments: &[OsString]) -> Option<u8> {
    let done = match arguments {
        #[cfg(unix)]
        [word, rules, script] if word == Role::Keeper.word() => return Some(keep(rules.to_str()?, script.to_str()?)),
        [word, address] if word == Role::Intruder.word() => trial::intrude(address.to_str()?),
        [word, folder] if word == Role::Janitor.word() => wait_and_clear(Path::new(folder)),
        _ => return None,
    };
    Some(done.is_err().into())
}

#[cfg(unix)]
fn keep(rules: &str, script: &str) -> u8 {
    let Ok(rules) = serde_json::from_str(rules) else { return 1 };
    let (code, account) = crate::confine::keeper::keep(&rules, script);
    _ = serde_json::to_writer(io::stderr(), &account);
    code
}

/// lockgate writes a byte once it has tidied the copy itself.
fn wait_and_clear(folder: &Path) -> io::Result<()> {
    if io::stdin().read(&mut [0])? > 0 {
        return Ok(());
    }
    // The script may go on writing until its keeper has ended it.
    std::thread::sleep(Duration::from_secs(1));
    place::clear(folder)
}
