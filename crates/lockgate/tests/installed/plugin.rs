//! Installing the plugin in Claude Code is the whole set-up.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;

use lockgate_testkit::{Host, Sandbox, json, say};

use crate::{a_stop_is_held, built, checkout, on_a_new_machine};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A registry on loopback that has `tarball` under every name. Gives its address.
fn registry(tarball: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let dist = json!({"tarball": format!("{address}/package.tgz")});
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
            let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { continue };
            let name = path[1..].replace("%2f", "/");
            let body = match path {
                "/package.tgz" => fs::read(&tarball).unwrap(),
                _ => json!({"name": name, "versions": {VERSION: {"name": name, "version": VERSION, "dist": dist}}})
                    .to_string()
                    .into(),
            };
            let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
            _ = stream.write_all(head.as_bytes()).and_then(|()| stream.write_all(&body));
        }
    });
    address
}

fn platform_package() -> PathBuf {
    let files = fs::read_dir(built("packages")).unwrap().map(|entry| entry.unwrap().path());
    let is_it = |name: &str| name.ends_with(".tgz") && name != format!("lockgate-{VERSION}.tgz");
    files.into_iter().find(|path| is_it(&path.file_name().unwrap().to_string_lossy())).unwrap()
}

/// Installs the plugin from the repository as it is after a release, with its lock file.
fn install_from_git(sandbox: &Sandbox, tarball: PathBuf) {
    let address = registry(tarball);
    sandbox.set_env("CHECKOUT", checkout("."));
    sandbox
        .sh(&format!(
            "set -e; mkdir -p ~/released/crates/lockgate-hosts; cd ~/released
            cp -r \"$CHECKOUT/.claude-plugin\" .; cp -r \"$CHECKOUT/crates/lockgate-hosts/plugin\" crates/lockgate-hosts
            cp \"$PACKAGES\"/plugin-lock/* crates/lockgate-hosts/plugin
            git init -q; git add -A; git commit -qm Release
            git config --global \"url.file://$PWD.insteadOf\" {address}/lockgate.git
            cd; echo registry={address} >> .npmrc
            claude plugin marketplace add {address}/lockgate.git; claude plugin install lockgate@lockgate"
        ))
        .success();
}

#[test]
fn from_the_repository_it_gets_the_program_from_a_registry() {
    on_a_new_machine(|sandbox| {
        install_from_git(sandbox, platform_package());
        a_stop_is_held(sandbox);
    });
}

#[test]
fn it_takes_no_other_program_than_the_one_that_was_released() {
    on_a_new_machine(|sandbox| {
        let repack = format!("gzip -dc '{}' | gzip -1 > ~/other.tgz", platform_package().display());
        sandbox.sh(&repack).success();
        install_from_git(sandbox, sandbox.home().join("other.tgz"));
        let turn = sandbox.conversation(Host::Claude).turn("Hello", [say("Hello.")]);
        assert!(turn.person_saw("the lockgate program is not installed"), "{turn}");
    });
}

#[test]
fn from_the_packages_it_has_the_program_already() {
    on_a_new_machine(|sandbox| {
        let install =
            "claude plugin marketplace add \"$PACKAGES/claude-plugin\" && claude plugin install lockgate@lockgate";
        sandbox.sh(install).success();
        a_stop_is_held(sandbox);
    });
}
