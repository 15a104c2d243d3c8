//! What is logged of a person's prompts, and who gets them.

use serde_json::json;

use crate::support::{BINARY, Shop, assert_has, run};

/// A shop whose `claude` keeps what it is sent.
fn shop() -> Shop {
    let shop = Shop::new();
    shop.put("../home/sent", "");
    shop.program("claude", r#"cat >> "$HOME/sent"; echo '{"structured_output": {"rules": []}}'"#);
    shop
}

fn is_stored(shop: &Shop) -> bool {
    shop.sh("grep -rqs PRIVATE ../data .git/lockgate").code == 0
}

#[test]
fn a_pause_logs_nothing_and_sends_nothing_then_or_later() {
    for pause in ["pause", "pause --everywhere"] {
        let shop = shop();
        let chat = shop.trusted();
        chat.typed(pause);
        assert_eq!(chat.prompt("You forgot the PRIVATE total").text(), "");
        assert!(!is_stored(&shop), "{pause}");
        assert_has(&shop.sh("lockgate learn").exits(1), "paused");
        assert_eq!(shop.read("../home/sent"), "");

        let line = json!({"type": "user", "message": {"content": "You forgot the PRIVATE total"}}).to_string();
        shop.put(&format!("../past/shop/{}.jsonl", chat.id), &line);
        shop.put("../past/shop/other.jsonl", &line.replace("PRIVATE", "public"));
        chat.typed("unpause");
        shop.sh("lockgate learn && lockgate bootstrap ../past").ok();
        let sent = shop.read("../home/sent");
        assert!(sent.contains("public total") && !sent.contains("PRIVATE"), "{sent}");
    }
}

#[test]
fn a_prompt_goes_to_another_vendor_only_once_the_person_names_the_program() {
    let shop = shop();
    for (host, event) in [("codex", "UserPromptSubmit"), ("gemini", "BeforeAgent")] {
        let prompt = format!("You forgot the PRIVATE {host} total");
        let event = json!({"hook_event_name": event, "session_id": host, "cwd": shop.root, "prompt": prompt});
        run(shop.command(BINARY, &shop.root).args(["hook", host]), &event.to_string()).ok();
    }
    assert_has(&shop.sh("lockgate learn").ok(), "Read 0 new prompts");
    assert_eq!(shop.read("../home/sent"), "");
    shop.put("../data/config.json", r#"{"learn_command": "claude"}"#);
    assert_has(&shop.sh("lockgate learn").ok(), "Read 2 new prompts");
}

#[test]
fn a_mistyped_opt_out_is_an_error() {
    for config in [r#"{"log_prompt": false}"#, r#"{"autoLearn": false}"#, r#"{"log_prompts": "false"}"#] {
        let shop = shop();
        shop.put("../data/config.json", config);
        let chat = shop.chat();
        chat.typed("trust");
        assert_has(&chat.prompt("You forgot the PRIVATE total").to_person, "config.json");
        assert_has(&shop.sh("lockgate learn").exits(1), "config.json");
        assert!(!is_stored(&shop), "{config}");
    }
}

#[test]
fn with_the_log_off_a_run_does_not_keep_the_request_either() {
    let shop = shop();
    shop.put("../data/config.json", r#"{"log_prompts": false, "_why": "a shared machine"}"#);
    let chat = shop.trusted();
    assert_eq!(chat.prompt("Add the PRIVATE total").to_person, "");
    chat.shell("lockgate start refunds").ok();
    assert!(!is_stored(&shop));
}

#[test]
fn a_key_of_no_known_shape_is_stored_nowhere_and_sent_to_nobody() {
    let shop = shop();
    let chat = shop.trusted();
    chat.prompt("You forgot the total. Try it with q8Z3PRIVATE7m2Xv9Tb4, and the password is PRIVATE1");
    chat.shell("lockgate start totals").ok();
    assert!(!is_stored(&shop));
    shop.sh("lockgate learn").ok();
    let sent = shop.read("../home/sent");
    assert!(sent.contains("forgot the total") && !sent.contains("PRIVATE"), "{sent}");
}

#[test]
fn a_password_in_a_deep_env_file_is_masked_in_a_checks_output() {
    let shop = shop();
    shop.put(".gitignore", ".env.local\n");
    shop.put("apps/web/config/.env", "A_PASSWORD=tracked-PRIVATE\n");
    shop.put(
        "check.sh",
        "grep -qs BROKEN src/app.py || exit 0\ncut -d= -f2 apps/*/config/.env apps/*/.env.local; exit 1\n",
    );
    shop.commit();
    shop.put("apps/web/.env.local", "B_PASSWORD=ignored-PRIVATE\n");
    let chat = shop.trusted();
    chat.write("src/app.py", "BROKEN = 1\n");
    assert!(!chat.held("[redacted credential]").contains("PRIVATE") && !is_stored(&shop));
}
