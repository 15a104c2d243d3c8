//! Whether git and the hosts are new enough.

use lockgate_core::continuity::health::Finding;
use lockgate_hosts::Host;
use lockgate_system::git;
use lockgate_system::version::Version;

/// A program that lockgate needs, as it is on this machine.
pub struct Needed {
    pub name: &'static str,
    pub oldest: Version,
    /// None if it does not tell, and is then taken to be new enough.
    pub found: Option<Version>,
}

impl Needed {
    /// git, and then each of `hosts`. They are asked side by side, since a host takes a second or two to start.
    pub fn all(hosts: &[&dyn Host]) -> Vec<Self> {
        let programs = [("git", git::OLDEST)].into_iter().chain(hosts.iter().map(|host| (host.name(), host.oldest())));
        std::thread::scope(|scope| {
            let ask = |(name, oldest)| (name, oldest, scope.spawn(move || Version::of_program(name)));
            let asked: Vec<_> = programs.map(ask).collect();
            asked.into_iter().map(|(name, oldest, it)| Self { name, oldest, found: it.join().ok().flatten() }).collect()
        })
    }

    /// Why lockgate cannot work with it.
    pub fn too_old(&self) -> Option<String> {
        let (Self { name, oldest, .. }, found) = (self, self.found?);
        (found < *oldest).then(|| format!("{name} {found} is too old; lockgate needs {oldest} or later"))
    }

    pub fn finding(&self) -> Finding {
        let Self { name, oldest, found } = self;
        let found = found.map_or("its version is not known".into(), |found| found.to_string());
        match self.too_old() {
            Some(why) => Finding::fail("version", name, why, &format!("update {name}")),
            None => Finding::ok("version", name, format!("{found}; the oldest that works is {oldest}")),
        }
    }
}
