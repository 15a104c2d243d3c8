//! Judging a connection: the script may reach only the sockets that it made itself.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::path::PathBuf;

use super::caller::Caller;
use super::files::is_under;
use super::listener::Answer;
use crate::confine::Refusal;
use crate::confine::keeper::Refusals;

/// The system's sockets for the names of hosts and users, and for its log. The C library uses them unasked.
const SYSTEM_SOCKETS: &[&str] =
    &["/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/run/systemd/journal", "/var/lib/sss/pipes"];
const DNS: u16 = 53;
/// The state of a listening socket in `/proc/net/tcp`, which lists those first.
const LISTENING: &str = "0A";

pub enum SocketCall {
    /// The script binds a socket, or listens on it.
    Own { socket: i32, address: Vec<u8> },
    /// It connects a socket, or sends from it. The address is empty where the socket is connected already.
    Reach { socket: i32, address: Vec<u8> },
}

enum Address {
    Internet(SocketAddr),
    File(Vec<u8>),
    Abstract(Vec<u8>),
    /// Such as the kernel's netlink.
    Other,
}

pub struct Network {
    /// Where a socket that is a file may be.
    open: Vec<PathBuf>,
    refused: Refusals,
    own_inodes: HashSet<u64>,
    own_names: HashSet<Vec<u8>>,
    /// The TCP ports that were found to be the script's, since reading the table takes milliseconds.
    own_ports: HashSet<u16>,
}

impl Network {
    pub fn new(mut open: Vec<PathBuf>, refused: Refusals) -> Self {
        open.extend(SYSTEM_SOCKETS.iter().map(PathBuf::from));
        Self { open, refused, own_inodes: HashSet::new(), own_names: HashSet::new(), own_ports: HashSet::new() }
    }

    pub fn judge(&mut self, caller: &Caller, call: &SocketCall) -> Answer {
        let (SocketCall::Own { socket, address } | SocketCall::Reach { socket, address }) = call;
        self.own_inodes.extend(caller.inode(*socket));
        match (call, Address::read(address)) {
            (SocketCall::Own { .. }, Address::Abstract(name)) => {
                self.own_names.insert(name);
                Answer::Continue
            }
            (SocketCall::Own { .. }, _) | (_, Address::Other) => Answer::Continue,
            (_, Address::Internet(address)) if caller.is_udp(*socket) => self.judge_udp(address),
            (_, Address::Internet(address)) => self.judge_tcp(address),
            (_, Address::Abstract(name)) if self.own_names.contains(&name) => Answer::Continue,
            (_, Address::Abstract(name)) => self.refuse(format!("@{}", String::from_utf8_lossy(&name))),
            (_, Address::File(path)) => match caller.absolute(libc::AT_FDCWD, &path).map(fs::canonicalize) {
                Some(Ok(path)) if is_under(&path, &self.open) => Answer::Continue,
                Some(Ok(path)) => self.refuse(path.display().to_string()),
                _ => Answer::Fail(libc::ENOENT),
            },
        }
    }

    fn judge_tcp(&mut self, address: SocketAddr) -> Answer {
        if !is_this_machine(address.ip()) {
            return self.refuse(address.to_string());
        }
        if self.own_ports.contains(&address.port()) {
            return Answer::Continue;
        }
        let listeners = sockets_at(address.port(), ["tcp", "tcp6"], |state| state == LISTENING);
        if listeners.is_empty() {
            // The kernel would say the same, unless a firewall leads this port into a container.
            self.refused.add(Refusal::Silent(address));
            Answer::Fail(libc::ECONNREFUSED)
        } else if listeners.iter().all(|inode| self.own_inodes.contains(inode)) {
            self.own_ports.insert(address.port());
            self.refused.withdraw(address.port());
            Answer::Continue
        } else {
            self.refuse(address.to_string())
        }
    }

    /// Names may be looked up. A refusal is not reported, since a lookup also connects such sockets to sort its answers.
    fn judge_udp(&self, address: SocketAddr) -> Answer {
        let is_own = || {
            let receivers = sockets_at(address.port(), ["udp", "udp6"], |_| true);
            is_this_machine(address.ip()) && receivers.iter().all(|inode| self.own_inodes.contains(inode))
        };
        if address.port() == DNS || is_own() { Answer::Continue } else { Answer::Fail(libc::ENETUNREACH) }
    }

    fn refuse(&self, service: String) -> Answer {
        self.refused.add(Refusal::Service(service));
        Answer::Fail(libc::ECONNREFUSED)
    }
}

impl Address {
    /// Reads a `sockaddr`.
    fn read(bytes: &[u8]) -> Self {
        let Some((family, rest)) = bytes.split_first_chunk() else { return Self::Other };
        let internet = |ip: Option<IpAddr>| {
            let port = rest.first_chunk().map(|port| u16::from_be_bytes(*port));
            ip.zip(port).map_or(Self::Other, |(ip, port)| Self::Internet((ip.to_canonical(), port).into()))
        };
        match (i32::from(u16::from_ne_bytes(*family)), rest) {
            (libc::AF_INET, _) => internet(rest.get(2..).and_then(<[u8]>::first_chunk::<4>).map(|ip| (*ip).into())),
            (libc::AF_INET6, _) => internet(rest.get(6..).and_then(<[u8]>::first_chunk::<16>).map(|ip| (*ip).into())),
            (libc::AF_UNIX, [0, name @ ..]) => Self::Abstract(name.to_vec()),
            (libc::AF_UNIX, path) => Self::File(path.iter().copied().take_while(|byte| *byte != 0).collect()),
            _ => Self::Other,
        }
    }
}

/// Only an address of this machine can be bound.
fn is_this_machine(ip: IpAddr) -> bool {
    ip.is_loopback() || ip.is_unspecified() || (!ip.is_multicast() && UdpSocket::bind((ip, 0)).is_ok())
}

/// The inodes of the sockets at `port` in these `tables` of `/proc/net`. Each is read as long as its states are `wanted`.
fn sockets_at(port: u16, tables: [&str; 2], wanted: impl Fn(&str) -> bool) -> Vec<u64> {
    let ending = format!(":{port:04X}");
    let mut inodes = Vec::new();
    for table in tables.iter().flat_map(|name| File::open(format!("/proc/net/{name}"))) {
        for line in BufReader::new(table).lines().map_while(Result::ok).skip(1) {
            let fields: Vec<&str> = line.split_whitespace().collect();
            match fields[..] {
                [_, local, _, state, _, _, _, _, _, inode, ..] if wanted(state) => {
                    if local.ends_with(&ending) {
                        inodes.extend(inode.parse::<u64>());
                    }
                }
                _ => break,
            }
        }
    }
    inodes
}
