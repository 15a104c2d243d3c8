//! The copy of this program that hooks and the status line call.
//!
//! `setup` keeps it in the data folder, so that it outlives a package manager's cache or a deleted virtual environment.
//! Only `setup` replaces it, so it is of one version with the files that `setup` writes into a host.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use lockgate_system::files::private;
use lockgate_system::{env, files, platform};

use crate::{ALL, install};

/// Beside the copy: the path of the program that it was made from.
const ORIGIN: &str = "origin.txt";

/// It holds no other program, so it can go on `PATH`.
pub fn folder() -> Result<PathBuf> {
    Ok(std::path::absolute(env::data_folder()?)?.join("bin"))
}

pub fn program() -> Result<PathBuf> {
    Ok(folder()?.join(format!("lockgate{}", std::env::consts::EXE_SUFFIX)))
}

/// Makes the copy that of this program. A hook that starts meanwhile gets the old one or the new one, whole.
pub fn renew() -> Result<()> {
    let (own, folder, copy) = (env::program()?, folder()?, program()?);
    if env::is_program(&copy) {
        return upgrade_notice().map_or(Ok(()), |notice| Err(anyhow!(notice)));
    }
    private::make_folder(&folder)?;
    let replace = || -> Result<()> {
        let mut new = tempfile::Builder::new().prefix(".lockgate-").tempfile_in(&folder)?;
        io::copy(&mut File::open(&own)?, new.as_file_mut())?;
        platform::change_mode(new.path(), 0o755, 0)?;
        new.as_file().sync_all()?;
        if cfg!(windows) {
            move_aside(&copy);
        }
        Ok(new.into_temp_path().persist(&copy)?)
    };
    replace().with_context(|| format!("lockgate cannot be copied to {}", copy.display()))?;
    private::write(&folder.join(ORIGIN), &own.to_string_lossy())
}

/// Windows cannot replace or delete a program while it runs, but can rename it.
fn move_aside(copy: &Path) {
    let earlier = files::list(copy.parent().unwrap_or(copy)).unwrap_or_default();
    for old in earlier.iter().filter(|path| path.extension().is_some_and(|it| it == "old")) {
        _ = fs::remove_file(old);
    }
    if fs::remove_file(copy).is_err() {
        _ = fs::rename(copy, copy.with_extension(format!("{}.old", std::process::id())));
    }
}

/// Removes the copy, unless a host still calls it.
pub fn remove_if_unused() -> Result<()> {
    if ALL.into_iter().any(|host| host.has_hooks()) {
        return Ok(());
    }
    if cfg!(windows) {
        move_aside(&program()?);
    }
    install::remove(&program()?)?;
    install::remove(&folder()?.join(ORIGIN)).map(drop)
}

/// What the person is told if this process is the copy, and the program that it was made from has been upgraded.
pub fn upgrade_notice() -> Option<String> {
    let copy = program().ok().filter(|copy| env::is_program(copy))?;
    let origin = PathBuf::from(files::read(&folder().ok()?.join(ORIGIN)).ok()??);
    let (ours, theirs) = (fs::metadata(&copy).ok()?, fs::metadata(&origin).ok()?);
    let differs = ours.len() != theirs.len()
        || (theirs.modified().ok()? > ours.modified().ok()? && fs::read(&copy).ok()? != fs::read(&origin).ok()?);
    let origin = shlex::try_quote(origin.to_str()?).ok()?;
    differs.then(|| {
        format!("the installed program has changed, and the hooks still run a copy of {}. Run `{origin} setup` in a terminal.", install::VERSION)
    })
}
