//! Showing that the confinement holds on this machine, before anything wrong is run.

use std::fs;
use std::io;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::time::Duration;

use super::{Account, Rules};
use crate::helper::Role;

const FILE: &str = "written";

/// Has a confined program write to a folder and connect to a port, both made here for it. Both must fail.
pub fn run(lockgate: &Path) -> Result<(), String> {
    if !cfg!(unix) {
        return Err("this system has no confinement".into());
    }
    attempt(lockgate).map_err(|error| error.to_string())
}

fn attempt(lockgate: &Path) -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let outside = dunce::canonicalize(folder.path())?;
    let inside = outside.join("inside");
    fs::create_dir(&inside)?;
    let service = TcpListener::bind("127.0.0.1:0")?;
    service.set_nonblocking(true)?;

    let rules = Rules { own: vec![inside.clone()], ..Rules::default() };
    let script = format!("exec \"$LOCKGATE_PROGRAM\" {} {}", Role::Intruder.word(), service.local_addr()?);
    let keeper = super::confined(lockgate, &rules, &script)?.env("LOCKGATE_PROGRAM", lockgate).current_dir(&inside);
    let ended = keeper.run(Duration::from_secs(30))?;
    let problem = match Account::read(&ended.stderr).failure {
        Some(failure) => failure,
        None if outside.join(FILE).exists() => "a confined program could write outside its folder".into(),
        None if service.accept().is_ok() => "a confined program could reach a service".into(),
        None if !inside.join(FILE).exists() => "a confined program could not write in its own folder".into(),
        None => return Ok(()),
    };
    Err(io::Error::other(problem))
}

/// The confined side. It writes its own file last, to show that it got to try the rest.
pub fn intrude(address: &str) -> io::Result<()> {
    _ = fs::write(Path::new("..").join(FILE), "");
    _ = TcpStream::connect(address);
    fs::write(FILE, "")
}
