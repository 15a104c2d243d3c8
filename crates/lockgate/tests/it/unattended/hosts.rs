//! Hosts that misbehave, and the limits.

use super::{commits, conversations, run, shop, stand_in};
use crate::support::assert_has;

#[test]
fn a_host_that_gives_its_result_and_never_exits_is_ended() {
    let script = "agent() { work; result; trap '' TERM; sleep 600; }\ncritic() { echo '{\"result\":\"VERDICT: PASS\"}'; sleep 600; }";
    run(&shop(&["cap"], "", script), "").ok();
}

#[test]
fn a_host_that_hangs_loses_one_try() {
    let shop = shop(&["cap"], "", "agent() { [ $n = 1 ] && sleep 600; work; }");
    assert_has(&run(&shop, "--task-time 2s").ok(), "the conversation timed out after 2s");
}

#[test]
fn a_limit_is_waited_out_and_its_words_from_the_agent_are_not_one() {
    let script = r#"
        agent() {
            [ $n = 1 ] && failed 429 'API Error'
            [ $n = 3 ] && { work; failed 429 'API Error'; }
            echo '{"type":"result","is_error":false,"result":"Shows: usage limit reached, 429. Please run /login"}'; exit 1
        }
        critic() { [ $(wc -l < $HOME/reviews) = 1 ] && failed 429 'You have hit your limit'; echo '{"result":"VERDICT: PASS"}'; }"#;
    let shop = shop(&["cap"], "", script);
    let said = run(&shop, "--tries 2").ok();
    assert_eq!((said.matches("Waiting until").count(), conversations(&shop).len()), (2, 3), "{said}");
}

#[test]
fn a_limit_that_outlasts_the_run_stops_it() {
    let limit = r#"echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":4102444800}}'"#;
    let shop = shop(&["cap"], "", &format!("agent() {{ {limit}; failed null 'Come back later'; }}"));
    assert_has(&run(&shop, "").exits(10), "waiting until 1 Jan, 00:00:01 would pass the time limit");
}

#[test]
fn a_login_that_expires_stops_the_run_at_once() {
    for error in ["failed 401 'The token has expired'", "echo 'The token has expired. Please run /login' >&2; exit 1"] {
        let shop = shop(&["cap", "show", "mail"], "", &format!("agent() {{ [ $n = 1 ] || {{ {error}; }}; work; }}"));
        assert_has(&run(&shop, "").exits(10), "claude needs a login, a key or credit: The token has expired");
        assert_eq!((conversations(&shop).len(), &*shop.state("refunds")), (2, "waiting build"));
    }
}

#[test]
fn a_denied_tool_stops_only_a_run_that_cannot_work_without_it() {
    let denied = r#"echo '{"type":"result","permission_denials":[{"tool_name":"Write"}]}'"#;
    let shop = shop(&["a", "b", "c", "d"], "", &format!("agent() {{ {denied}; }}"));
    assert_has(&run(&shop, "").exits(10), "claude denied the use of Write");
    assert_eq!(conversations(&shop), ["a", "a", "b", "b"]);
    stand_in(&shop, &format!("agent() {{ work; {denied}; }}"));
    run(&shop, "").ok();
}

#[test]
fn it_stops_when_nothing_moves() {
    let shop = shop(&["a", "b", "c", "d", "e"], "", "agent() { result; }");
    let said = run(&shop, "").exits(10);
    assert_has(&said, "nothing moves: 3 tasks in a row were set aside");
    assert_has(&said, "open       d");
    assert_eq!(conversations(&shop).len(), 6);
}

#[test]
fn the_cost_limit_holds_whether_or_not_the_host_reports_a_cost() {
    let shop = shop(&["a", "b", "c", "d"], "[run]\nmax_cost = 0.4\n", "agent() { work; result; }");
    assert_has(&run(&shop, "").exits(10), "the cost limit of $0.40 is reached, at $0.50");
    stand_in(&shop, "agent() { work; }");
    assert_has(&run(&shop, "").exits(10), "reported no cost");
    assert_eq!(commits(&shop), ["a", "b", "c"]);
}

#[test]
fn the_time_limit_ends_a_conversation() {
    let shop = shop(&["cap"], "", "agent() { sleep 600; }");
    assert_has(&run(&shop, "--max-time 2s").exits(10), "the time limit of 2s is reached");
}

#[test]
fn the_host_and_the_critic_are_given_what_is_left_and_the_critic_is_counted() {
    let critic =
        r#"critic() { echo "$ARGUMENTS" > $HOME/critic; echo '{"result":"VERDICT: PASS","total_cost_usd":0.5}'; }"#;
    let shop = shop(&["a", "b"], "", &format!("ARGUMENTS=$*\nagent() {{ work; result; }}\n{critic}"));
    run(&shop, "--max-cost 2 -- --max-budget-usd=1.9").ok();
    assert_has(&super::brief(&shop, 1), "--max-budget-usd 1.90\n");
    assert_has(&super::brief(&shop, 2), "--max-budget-usd 1.75\n");
    assert_has(&shop.read("../home/critic"), "--max-budget-usd 1.50\n");
    assert_has(&shop.sh("lockgate report refunds --markdown").ok(), "| 200 | $1.00 |");
}

#[test]
fn a_conversation_that_is_cut_off_counts_by_its_messages() {
    let message = r#"echo '{"type":"assistant","message":{"id":"a","usage":{"input_tokens":300000}}}'"#;
    let script = format!("agent() {{ {message}; {message}; sleep 600; }}");
    let shop = shop(&["a"], "", &script);
    assert_has(&run(&shop, "--max-cost 2 --task-time 1s").exits(10), "limit of $2.00 is reached, at $3.00");

    let kill = "until ls \"$HOME\"/../*/.git/lockgate/runs/*/spending/0; do sleep 0.05; done; kill -9 $PPID";
    stand_in(&shop, &format!("agent() {{ {message}; {kill}; }}"));
    run(&shop, "--max-cost 2");
    assert_has(&run(&shop, "--max-cost 2").exits(10), "limit of $2.00 is reached, at $3.00");
    assert_eq!(conversations(&shop).len(), 2);
}
