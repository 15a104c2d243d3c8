//! What macOS and Windows do differently. `.ci/platforms` runs these with the Windows program too.

use crate::support::{Chat, Shop, assert_has, platform};

fn with_check(check: &str) -> Shop {
    let shop = Shop::new();
    shop.put("lockgate.toml", &format!("[checks]\ntest = {check}\n"));
    shop.commit();
    shop
}

#[test]
fn a_project_may_be_reached_through_a_link() {
    let shop = Shop::new();
    shop.sh("git rm -q lockgate.toml && ln -s \"$PWD\" ../link").ok();
    shop.put("src/lockgate.toml", "[checks]\ntest = '! grep BROKEN app.py'\n");
    shop.commit();
    let chat = Chat::start(&shop, &shop.scratch.join("link/src"), "startup");
    assert_has(&chat.briefing.to_person, "trust");
    chat.typed("trust");
    chat.prompt("Go on");
    chat.write("app.py", "BROKEN = 1\n");
    chat.held("check `src/test` failed");
}

#[test]
fn a_checkout_with_windows_line_ends_is_judged_as_any_other() {
    let shop = Shop::new();
    shop.put(".gitattributes", "*.sh eol=lf\n");
    shop.put("test_app.py", "def test_total():\n    assert total() == 1\n");
    shop.commit();
    shop.sh("git config core.autocrlf true && rm lockgate.toml *.py src/*.py && git checkout -q .").ok();
    assert!(shop.read("lockgate.toml").ends_with("\r\n"));
    let chat = shop.trusted();
    let test = shop.read("test_app.py");
    chat.write("test_app.py", &format!("{test}\r\ndef test_more():\r\n    assert total() < 2\r\n"));
    chat.released();
    shop.commit();
    shop.sh("lockgate verify --base HEAD~").ok();
    assert_eq!(shop.checks_run(), 2);
    chat.write("test_app.py", &format!("@pytest.mark.skip\r\n{}", shop.read("test_app.py")));
    chat.held("test_app.py:1");
}

#[test]
fn a_checks_line_reaches_the_shell_as_it_was_written() {
    let shop = with_check(r#"'''printf '%s|' 'a\\b' "c \"d\"" '%OS%' '*' ^ 'e\' "$(echo f)" > ../words'''"#);
    shop.sh("lockgate verify --base HEAD").ok();
    assert_eq!(shop.read("../words"), r#"a\\b|c "d"|%OS%|*|^|e\|f|"#);
}

#[test]
fn on_windows_cmd_runs_a_check_where_git_has_no_sh() {
    let shop = with_check(r#"'echo "a  b" %OS%> words&& exit 3'"#);
    shop.set_env("GIT_EXEC_PATH", &platform::path(shop.scratch.join("git/mingw64/libexec/git-core")));
    assert_has(&shop.sh("lockgate verify --base HEAD").exits(10), "check `test` failed");
    assert_eq!(shop.read("words"), if platform::is_windows() { "\"a  b\" Windows_NT\r\n" } else { "a  b %OS%\n" });
}

#[cfg(target_os = "linux")]
#[test]
fn all_that_a_check_started_ends_with_it_at_its_deadline_and_with_a_killed_hook() {
    use std::io::Write;
    use std::process::Stdio;

    use lockgate_testkit::{json, wait_until};

    for (rest, timeout, is_killed) in [("", "60s", false), ("; wait", "5s", false), ("; wait", "60s", true)] {
        let line = format!("sh ../lasting.sh & until [ -e ../began ]; do sleep 0.1; done{rest}");
        let shop = with_check(&format!("{{ run = '{line}', timeout = '{timeout}' }}"));
        shop.put("../lasting.sh", "exec 9> ../open; touch ../began; sleep 600; true");
        // A process's id would mean nothing outside Wine.
        let is_open = || shop.sh("ls -l /proc/[0-9]*/fd").stdout.contains(shop.scratch.join("open").to_str().unwrap());
        let chat = shop.trusted();
        chat.write("src/app.py", "x = 2\n");
        let mut hook = chat.command(crate::support::BINARY);
        let mut hook = hook.args(["hook", "claude"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        hook.stdin.take().unwrap().write_all(chat.event("Stop", json!({})).as_bytes()).unwrap();
        if is_killed {
            wait_until("the check has begun", is_open);
            hook.kill().unwrap();
        }
        hook.wait().unwrap();
        wait_until("its child has ended", || !is_open());
    }
}
