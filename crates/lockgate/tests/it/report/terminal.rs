use crate::support::{Shop, assert_has};

/// What `line` shows on a terminal.
fn on_terminal(shop: &Shop, line: &str) -> String {
    let script = if cfg!(target_os = "linux") {
        "script -qc \"$LINE\" /dev/null"
    } else {
        "script -q /dev/null sh -c \"$LINE\""
    };
    shop.sh(&format!("TERM=xterm LINE='{line}'; export TERM LINE; {script}")).ok()
}

#[test]
fn colour_is_for_a_terminal_that_wants_it() {
    let shop = Shop::new();
    shop.drafted();
    for command in ["status", "log", "statusline </dev/null", "--help", "report nothing 2>&1"] {
        let has_colour = |line: &str| on_terminal(&shop, &format!("{line}; true")).contains("\x1b[");
        assert!(has_colour(&format!("lockgate {command}")), "{command}");
        assert!(!has_colour(&format!("NO_COLOR=1 lockgate {command}")), "{command}");
        assert!(!has_colour(&format!("lockgate {command} | cat")), "{command}");
    }
}

#[test]
fn a_check_shows_progress_only_on_a_terminal() {
    let shop = Shop::new();
    shop.put("lockgate.toml", "[checks]\nslow = \"sleep 1\"\n");
    shop.sh("lockgate trust").ok();
    assert_has(&on_terminal(&shop, "stty cols 80 rows 24; lockgate check"), "slow: sleep 1");
    assert_eq!(shop.sh("lockgate check --rerun").stderr, "");
}

#[test]
fn bash_completes_commands_and_flags() {
    let shop = Shop::new();
    let complete = |words: &str, last: &str| {
        let call = format!(
            "COMP_WORDS=({words} {last}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _lockgate lockgate {last} x"
        );
        shop.sh(&format!("bash -c 'eval \"$(lockgate completions bash)\"; {call}; echo $COMPREPLY'")).ok()
    };
    assert_eq!(complete("lockgate", "appr"), "approve\n");
    assert_eq!(complete("lockgate report", "--mark"), "--markdown\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert_has(&shop.sh(&format!("lockgate completions {shell}")).ok(), "require-done");
    }
}

#[test]
fn there_is_a_man_page_for_each_command() {
    let shop = Shop::new();
    let page = shop.sh("lockgate man").ok();
    assert_has(&page, ".TH lockgate 1");
    shop.sh("lockgate man --into man1").ok();
    assert_eq!(shop.read("man1/lockgate.1").trim_end(), page.trim_end());
    assert_has(&shop.read("man1/lockgate-report.1"), "markdown");
}
