//! A secret that goes in by any way comes out by none.

use super::with_checks;

const BODY: &str = "x7Qm2Lp9Zr4Tx7Qm2Lp9Zr4Tx7Qm2Lp9Zr4T";
const PASSWORD: &str = "correcthorsebattery";

#[test]
fn no_file_and_no_output_has_a_secret_or_the_start_of_one() {
    // Many in a row, so that whatever shortens a text before masking it cuts through one.
    let token = format!("ghp_{BODY}");
    let many = format!("{token} ").repeat(12);
    let script = "grep -rq BROKEN src || exit 0\n\
        printf 'FAILED test_x - got \\033[31m%s\\033[0m as %s\\n' \"$SEEN\" \"$DB_PASSWORD\"; exit 1";
    let shop = with_checks("test = 'sh t.sh'", &[("t.sh", script)]);
    shop.set_env("SEEN", &many);
    shop.set_env("DB_PASSWORD", PASSWORD);
    shop.set_env("LOCKGATE_LOG", &shop.scratch.join("debug.log").to_string_lossy());
    shop.set_env("GITHUB_STEP_SUMMARY", &shop.scratch.join("summary.md").to_string_lossy());

    let chat = shop.building();
    let mut shown = vec![chat.prompt(&format!("No, that's wrong: use DB_PASSWORD={PASSWORD} and {many}")).text()];
    chat.tick();
    chat.write("src/app.py", "BROKEN = 1\n");
    shown.push(chat.held("test_x"));
    for command in ["verify --base HEAD --github", "verify --base HEAD --json", "check"] {
        shown.push(shop.sh(&format!("lockgate {command}")).exits(10));
    }
    shown.push(chat.shell(&format!("lockgate blocked 'the key is {many}'")).ok());
    shown.push(chat.stop().text());
    shown.push(shop.sh("lockgate status").ok());
    chat.prompt("Go on");
    chat.write("src/app.py", "x = 1\n");
    chat.held("review");
    chat.agent("lockgate:reviewer", "Review refunds", &format!("It hard-codes {many}\nVERDICT: FAIL"));
    shown.extend([chat.stop().text(), chat.typed(&format!("reject not with {many}")).text(), chat.compact().text()]);
    shown.push(shop.sh(&format!("lockgate rules add 'Never log {token}'")).stdout);
    shown.push(shop.sh(&format!("lockgate handover 'Next, rotate {many}'")).ok());
    chat.end();
    for command in [
        "status --json",
        "log refunds",
        "export",
        "handover show",
        "report refunds --markdown",
        "report refunds -o ../report.html",
    ] {
        shown.push(shop.sh(&format!("lockgate {command}")).ok());
    }

    assert!(shop.read(".lifecycle/refunds/review.md").contains("[redacted GitHub token]"));
    shop.put("../shown.txt", &shown.join("\n"));
    let found = shop.sh(&format!("grep -raoE '.{{0,60}}(ghp_{}|{PASSWORD})' .. | cut -c1-200", &BODY[..4]));
    assert_eq!(found.ok(), "");
}
