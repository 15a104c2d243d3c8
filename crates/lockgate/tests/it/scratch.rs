//! The scratch copy, as the commands and the hooks show it.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use crate::support::{Shop, assert_has};

const PASSWORD: &str = "hunter2hunter2";
const CODE: &str = "exports.cap = (n) => Math.min(n, 10);\n";

/// A shop whose one test runs `first`, and then checks `cap`.
fn shop(first: &str) -> Shop {
    let shop = Shop::new();
    shop.add_node();
    shop.put("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    shop.put("lockgate.toml", "[checks]\ntest = 'node --test'\n[proof]\n");
    shop.put(".gitignore", ".env\nnode_modules\n");
    shop.commit();
    shop.put(".env", &format!("DB_PASSWORD={PASSWORD}\n"));
    shop.put("shop.js", CODE);
    let check = "require('node:assert').equal(require('./shop.js').cap(15), 10)";
    shop.put("shop.test.js", &format!("require('node:test')('caps', async () => {{ {first}; {check} }});\n"));
    shop
}

fn calling(service: &TcpListener) -> Shop {
    let port = service.local_addr().unwrap().port();
    shop(&format!(
        "await new Promise((ok, no) => {{ const s = require('net').connect({port}, '127.0.0.1', () => ok(s.destroy())).on('error', no) }})"
    ))
}

fn copies_of_the_password(shop: &Shop) -> String {
    shop.sh(&format!("grep -rls {PASSWORD} .. | grep -v '^../my shop/.*env$'; true")).ok()
}

#[test]
fn trust_shows_what_faulty_code_may_do() {
    let shop = shop("");
    shop.put(
        "lockgate.toml",
        "[checks]\ntest = 'true'\n[scratch]\nnetwork = true\nwritable = ['~/a']\nenv = { DB = 'b' }\nconfine = false",
    );
    let shown = shop.sh("lockgate trust").ok();
    ["may reach your services", "may write to ~/a", "gets DB=b", "all of your rights"]
        .iter()
        .for_each(|it| assert_has(&shown, it));
    assert_has(&shop.sh("lockgate doctor; true").ok(), "off, so faulty code runs");
}

#[cfg(target_os = "linux")]
#[test]
fn init_reaches_no_service_and_says_that_hooks_will() {
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    service.set_nonblocking(true).unwrap();
    let shop = calling(&service);
    let said = shop.sh("rm lockgate.toml && lockgate init").ok();
    assert_has(&said, &format!("reaches the service at {}", service.local_addr().unwrap()));
    assert!(said.find("test: npm test") < said.find("Trusted") && service.accept().is_err());
    assert!(!shop.read("lockgate.toml").contains("known_failures"));
}

#[test]
fn one_machine_can_open_the_network_and_the_agent_cannot() {
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let shop = calling(&service);
    let prove = |variables: &str| shop.sh(&format!("{variables} lockgate prove --base HEAD")).ok();
    assert_has(&prove("LOCKGATE_SCRATCH=network"), "1 of 1");
    assert_has(&prove("LOCKGATE_SCRATCH=network LOCKGATE_AGENT=1"), "unknown");
}

#[test]
fn a_password_from_env_is_neither_shown_nor_kept() {
    let shop = shop("");
    shop.sh("mkdir -p config/local && mv .env config/local").ok();
    let password = "require('fs').readFileSync('config/local/.env', 'utf8').trim().split('=')[1]";
    shop.put(
        "shop.test.js",
        &format!(
            "require('node:test')('as ' + {password}, () => {{ if (require('./shop.js').cap(15) != 10) throw 1 }})"
        ),
    );
    assert_has(&shop.sh("lockgate prove --base HEAD").ok(), "as [redacted credential]");
    assert_eq!(copies_of_the_password(&shop), "");
}

#[test]
fn a_killed_proof_leaves_no_process_and_no_secret() {
    let shop = shop(
        "require('fs').writeFileSync('pid', String(process.pid)); await new Promise((ok) => setTimeout(ok, 60000))",
    );
    let mut proof = shop.command(crate::support::BINARY, &shop.root).args(["prove", "--base", "HEAD"]).spawn().unwrap();
    let until = |line: &str| {
        let started = Instant::now();
        while shop.sh(&format!("{line} && echo yes; true")).ok().trim() != "yes" {
            assert!(started.elapsed() < Duration::from_secs(60), "{line}");
            std::thread::sleep(Duration::from_millis(50));
        }
    };
    until("find .. -name pid -type f -exec cat {} + > ../found && test -s ../found");
    assert_ne!(copies_of_the_password(&shop), "");
    proof.kill().and_then(|()| proof.wait()).unwrap();
    until("! kill -0 $(cat ../found) 2>/dev/null");
    until("test -z \"$(find .. -name .env -type f ! -path '../my shop/.env' 2>/dev/null)\"");
}

#[test]
fn what_0_2_left_is_removed_and_doctor_finds_links_into_it() {
    let shop = shop("");
    let old = shop.sh("echo \"$LOCKGATE_HOME\"/proof/0123456789abcdef0123456789abcdef").ok();
    let old = old.trim();
    shop.sh(&format!(
        "mkdir -p {old}/copy/shop node_modules/@a && touch {old}/lock && cp .env {old}/copy/shop && \
         ln -s {old}/copy/shop/node_modules/b node_modules/@a/b"
    ))
    .ok();
    shop.sh("lockgate prove --base HEAD").ok();
    assert_eq!(copies_of_the_password(&shop), "");
    assert_has(&shop.sh("lockgate doctor; true").ok(), "has 1 link into");
}
