//! Confinement by `sandbox-exec`. In its profile the last rule that matches wins.
#![cfg_attr(target_os = "linux", allow(dead_code))]

use std::io;
use std::process::Stdio;

use lockgate_system::process::Program;
use rustix::process::Pid;

use super::keeper::Refusals;
use super::{Rules, keeper};

/// macOS does not say what it refuses, so nothing is added.
pub fn start(rules: &Rules, script: &str, _: Refusals) -> io::Result<Pid> {
    let mut sandbox = Program::new("/usr/bin/sandbox-exec");
    // A path is a parameter, so that no name can be read as a rule.
    for (number, place) in rules.own.iter().chain(&rules.writable).enumerate() {
        sandbox = sandbox.arg("-D").arg(format!("PLACE{number}={}", place.display()));
    }
    let sockets = printed_by("/usr/sbin/netstat", &["-an", "-p", "tcp"]);
    keeper::start_attached(sandbox.args(["-p", &profile(rules, &sockets), "/bin/sh", "-c", script]))
}

/// It has no deadline and no pipe of lockgate's, since the keeper may have collected it before it is waited for.
pub fn printed_by(program: &str, arguments: &[&str]) -> String {
    let child = Program::new(program).args(arguments).start(Stdio::null(), Stdio::piped(), Stdio::null());
    child.ok().and_then(|child| io::read_to_string(child.stdout?).ok()).unwrap_or_default()
}

/// `sockets` is what `netstat` printed.
fn profile(rules: &Rules, sockets: &str) -> String {
    let places =
        (0..rules.own.len() + rules.writable.len()).map(|number| format!("(subpath (param \"PLACE{number}\"))"));
    let places: Vec<String> = places.collect();
    let mut lines = vec![
        "(version 1) (allow default)".to_owned(),
        "(deny signal) (allow signal (target same-sandbox))".to_owned(),
        format!("(deny file-write*) (allow file-write* (subpath \"/dev\") {})", places.join(" ")),
    ];
    if !rules.network {
        lines.push("(deny network-outbound) (allow network-outbound (remote ip \"localhost:*\"))".to_owned());
        lines.extend(places.iter().map(|place| format!("(allow network-outbound (remote unix-socket {place}))")));
        lines.push("(allow network-outbound (literal \"/private/var/run/mDNSResponder\"))".to_owned());
        let listening = sockets.lines().filter(|line| line.trim_end().ends_with("LISTEN"));
        let ports =
            listening.filter_map(|line| line.split_whitespace().nth(3)?.rsplit('.').next()?.parse::<u16>().ok());
        lines.extend(ports.map(|port| format!("(deny network-outbound (remote ip \"localhost:{port}\"))")));
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_ports_that_listen_already_are_closed_on_loopback() {
        let sockets =
            "tcp4  0  0  127.0.0.1.5432  *.*  LISTEN  \ntcp4  0  0  10.0.0.2.50000  10.0.0.1.443  ESTABLISHED\n";
        let rules = Rules { own: vec!["/copy".into()], ..Rules::default() };
        assert!(profile(&rules, sockets).ends_with("(deny network-outbound (remote ip \"localhost:5432\"))"));
        assert!(!profile(&Rules { network: true, ..rules }, sockets).contains("network"));
    }
}
