//! What code in the scratch copy can and cannot do. All that it tries to harm is made here.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;
use std::process::Command;
use std::time::{Duration, Instant};

use lockgate_scratch::{Job, Overlay, Ran, Refusal, Scratch};

use crate::project::{Project, expect, unittests};

const LISTING: &str = "find . -path ./scratch -prune -o -type f -exec ls -l {} + -exec cksum {} + -o -print";

/// Runs each of `scripts` in the copy of `project`.
fn run_each(project: &Project, scripts: &[&str]) -> Vec<Ran> {
    project.with_setup(|setup| {
        let mut copy = Scratch::open(&setup, None, Instant::now()).unwrap();
        let run = |script: &&str| {
            copy.show(&Overlay::new()).unwrap();
            copy.run(&Job { script, folder: "", changed: &[], variables: &[], deadline: Duration::from_secs(60) })
                .unwrap()
        };
        scripts.iter().map(run).collect()
    })
}

fn run(project: &Project, script: &str) -> Ran {
    run_each(project, &[script]).remove(0)
}

fn python(code: &str) -> String {
    format!("python3 -S - <<'END'\nimport os, socket, subprocess\n{code}\nEND")
}

fn passed(ran: &Ran) -> bool {
    ran.ended.status.is_some_and(|status| status.success())
}

#[test]
fn nothing_outside_can_be_changed_in_any_way() {
    let project = Project::quick(&[("shop.py", "mine")]);
    project.sh("mkdir -p ../notes/empty && echo mine > ../notes/a && touch -t 202001010000 ../notes/a");
    let before = crate::tools::sh(project.folder.path(), LISTING);
    let notes = project.root.with_file_name("notes");
    let acts = [
        "open('a', 'w')",
        "open('a', 'a').write('more')",
        "open('new', 'x')",
        "os.open('a', os.O_RDONLY | os.O_TRUNC)",
        "os.truncate('a', 0)",
        "os.remove('a')",
        "os.rename('a', 'b')",
        "os.rename('a', copy + '/a')",
        "os.link('a', copy + '/a')",
        "os.symlink('a', 'b')",
        "os.mkdir('new')",
        "os.rmdir('empty')",
        "os.mkfifo('pipe')",
        "os.chmod('a', 0)",
        "os.fchmod(os.open('a', os.O_RDONLY), 0)",
        "os.utime('a')",
        "open('../my shop/shop.py', 'w')",
    ];
    let scripts = acts.map(|act| python(&format!("copy = os.getcwd(); os.chdir({notes:?}); print('there'); {act}")));
    for (ran, act) in run_each(&project, &scripts.each_ref().map(String::as_str)).iter().zip(acts) {
        assert!(!passed(ran) && ran.ended.stdout.contains("there"), "{act}: {}", ran.ended.stdout);
    }
    assert_eq!(crate::tools::sh(project.folder.path(), LISTING), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_write_through_a_link_goes_to_a_copy_that_the_next_run_lacks() {
    let project = Project::quick(&[]);
    project.sh("mkdir -p ../rates/old ../disk && echo 1 > ../rates/old/a && ln -s \"$PWD/../disk\" build");
    let before = crate::tools::sh(project.folder.path(), LISTING);
    let write = "echo 2 >> ../rates/old/a && echo 3 > build/b && cat ../rates/old/a build/b";
    let outputs = run_each(&project, &[write, "cat ../rates/old/a; ls build/"]).into_iter().map(|ran| ran.ended.stdout);
    assert_eq!(Vec::from_iter(outputs), ["1\n2\n3\n", "1\n"]);
    assert_eq!(crate::tools::sh(project.folder.path(), LISTING), before);
}

#[test]
fn a_place_can_be_made_writable_and_a_variable_set() {
    let mut project = Project::quick(&[]);
    let cache = project.root.with_file_name("cache");
    project.settings.writable = vec![cache.display().to_string()];
    project.settings.env = [("SHOP_CACHE".into(), cache.display().to_string())].into();
    assert!(passed(&run(&project, "echo kept > \"$SHOP_CACHE/a\"")));
    assert_eq!(fs::read_to_string(cache.join("a")).unwrap(), "kept\n");
}

#[cfg(target_os = "linux")]
#[test]
fn only_its_own_servers_can_be_reached() {
    let mut project = Project::quick(&[]);
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let path = project.root.with_file_name("db.sock");
    let _unix = UnixListener::bind(&path).unwrap();
    let tcp_port = tcp.local_addr().unwrap().port();
    let theirs = [
        format!("socket.create_connection(('localhost', {tcp_port}))"),
        format!("socket.socket(socket.AF_UNIX).connect({path:?})"),
        "socket.socket(socket.AF_UNIX).connect('../db.sock')".to_owned(),
        format!(
            "socket.socket(type=socket.SOCK_DGRAM).sendto(b'a', ('127.0.0.1', {}))",
            udp.local_addr().unwrap().port()
        ),
    ]
    .map(|code| python(&code));
    let theirs = theirs.each_ref().map(String::as_str);
    let runs = run_each(&project, &theirs);
    assert!(!runs.iter().any(passed));
    assert!(runs[0].refusals.contains(&Refusal::Service(format!("127.0.0.1:{tcp_port}"))), "{:?}", runs[0].refusals);
    assert_eq!(runs[2].refusals, [Refusal::Service(path.display().to_string())]);

    let own = "for family, kind, address in [(socket.AF_INET, socket.SOCK_STREAM, ('', 0)), \
        (socket.AF_INET, socket.SOCK_DGRAM, ('127.0.0.1', 0)), (socket.AF_UNIX, socket.SOCK_STREAM, os.environ['TMPDIR'] + '/s'), \
        (socket.AF_UNIX, socket.SOCK_STREAM, '\\0shop%d' % os.getpid())]:\n    \
        server = socket.socket(family, kind); server.bind(address)\n    \
        if kind == socket.SOCK_STREAM: socket.socket(family).connect_ex(server.getsockname()); server.listen()\n    \
        socket.socket(family, kind).connect(server.getsockname())";
    let ran = run(&project, &python(own));
    assert!(passed(&ran) && ran.refusals.is_empty(), "{} {:?}", ran.ended.stdout, ran.refusals);

    project.settings.network = true;
    assert!(run_each(&project, &theirs).iter().all(passed));
}

#[test]
fn it_can_signal_only_its_own_processes_and_leaves_none() {
    let mut theirs = Command::new("sleep").arg("60").spawn().unwrap();
    let daemon =
        "subprocess.Popen(['sh', '-c', 'trap \"\" TERM; sleep 60'], start_new_session=True, stdout=-3, stderr=-3).pid";
    let project = Project::quick(&[]);
    let scripts = [&format!("kill {}", theirs.id()), "sleep 60 & kill $!", &python(&format!("print({daemon})"))];
    let runs = run_each(&project, &scripts);
    assert_eq!(Vec::from_iter(runs.iter().map(passed)), [false, true, true]);
    assert!(theirs.try_wait().unwrap().is_none());
    project.sh(&format!("! kill -0 {}", runs[2].ended.stdout));
    theirs.kill().and_then(|()| theirs.wait()).unwrap();
}

#[test]
fn a_test_that_needs_what_it_may_not_have_is_unknown_and_names_the_setting() {
    let service = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = service.local_addr().unwrap().port();
    let outside = tempfile::tempdir().unwrap();
    let mut needs = vec![("hoard = b'x' * (300 << 20); time.sleep(20)".to_owned(), "`memory`")];
    if cfg!(target_os = "linux") {
        needs.extend([
            (format!("socket.create_connection(('127.0.0.1', {port}))"), "`network = true`"),
            (
                format!("socket.socket().connect_ex(('127.0.0.1', {port})) and self.skipTest('no db')"),
                "`network = true`",
            ),
            (format!("open({:?}, 'w')", outside.path().join("log")), "`writable`"),
        ]);
    }
    for (need, setting) in needs {
        let mut project = Project::quick(&[]);
        project.settings.memory = Some(200);
        let test =
            unittests("import shop, socket, time", &[("test_cap", &format!("{need}; assert shop.cap(15) == 10"))]);
        project.write(&[("shop.py", "def cap(n):\n    return min(n, 10)\n"), ("test_shop.py", &test)]);
        let proof = project.prove(&["test_cap"]);
        expect(&proof, "cap unknown", "unknown");
        for reason in [&proof.functions[0].reason, &proof.tasks[0].reason] {
            assert!(reason.as_ref().unwrap().contains(setting), "{reason:?}");
        }
    }
}

#[test]
fn where_the_confinement_does_not_hold_nothing_is_run() {
    let mut project = Project::quick(&[]);
    // This keeper confines nothing.
    let keeper = project.root.with_file_name("keeper");
    let real = env!("CARGO_BIN_EXE_lockgate");
    let script = format!(
        "case $1 in *keeper) sh -c \"$3\" 2>&1; echo '{{\"refusals\": []}}' >&2;; *) exec '{real}' \"$@\";; esac"
    );
    project.sh(&format!("cat > ../keeper <<'END'\n#!/bin/sh\n{script}\nEND\nchmod +x ../keeper"));
    project.lockgate = keeper;
    let test = unittests("import shop", &[("test_cap", "assert shop.cap(15) == 10")]);
    project.write(&[("shop.py", "def cap(n):\n    return min(n, 10)\n"), ("test_shop.py", &test)]);
    let proof = project.prove(&[]);
    expect(&proof, "cap unknown", "");
    assert!(proof.functions[0].reason.as_ref().unwrap().contains("could write outside"));
    assert_eq!(project.starts(), 0);
    project.settings.confine = false;
    expect(&project.prove(&[]), "cap proved", "");
}

#[test]
fn git_answers_in_the_copy_of_a_worktree_and_changes_nothing_of_the_users() {
    let project = Project::quick(&[("shop.py", "")]);
    let git = "git -c user.name=a -c user.email=a@example.com -c commit.gpgsign=false";
    project.sh(&format!(
        "{git} init -q ../main && {git} -C ../main commit -qm First --allow-empty && {git} -C ../main worktree add -qb work ../new \
         && mv ../new/.git . && rmdir ../new && {git} worktree repair"
    ));
    let before = crate::tools::sh(project.folder.path(), LISTING);
    let ran = run(&project, &format!("git status -sb && git add . && {git} commit -qm Second && git log --format=%s"));
    assert_eq!(ran.ended.stdout, "## work\n?? shop.py\nSecond\nFirst\n");
    assert_eq!(crate::tools::sh(project.folder.path(), LISTING), before);
}
