//! `lockgate run`, with a shell script in the host's place. `real` has the real hosts.

mod hosts;
mod judging;
mod keeping;
mod model;
mod real;
mod rehearsal;
mod stops;

use std::process::{Child, Stdio};

use lockgate_testkit::wait_until;

use crate::support::{BINARY, Ran, Shop, assert_has};

const LIST: &str = "plans/refunds/tasks.md";
const RUN: &str = "lockgate run refunds --tasks plans/refunds/tasks.md --host claude";

/// What a stand-in's script can use. `$task` is its task, `$n` counts the builder's conversations, and `critic` may be
/// defined again.
const STAND_IN: &str = r#"
brief=$(cat); list=plans/refunds/tasks.md
task=$(printf '%s\n' "$brief" | sed -n '/^<task>$/{n;p;q;}' | sed 's/^\[P\] //')
mark() { sed -i.old "s/\[ \]\( \(\[P\] \)\{0,1\}$task\)\$/[$1]\1$2/" $list; rm $list.old; }
work() { echo "VALUE = 1" > "src/$task.py"; mark x; }
result() { echo '{"type":"result","is_error":false,"result":"Made it.","total_cost_usd":0.25,"usage":{"input_tokens":70,"output_tokens":30}}'; }
failed() { echo "{\"type\":\"result\",\"is_error\":true,\"api_error_status\":$1,\"result\":\"$2\"}"; exit 1; }
critic() { echo '{"result":"VERDICT: PASS"}'; }
"#;

/// A trusted shop with these `tasks` and more `config`, whose `claude` runs `agent`, a shell function of `script`.
fn shop(tasks: &[&str], config: &str, script: &str) -> Shop {
    let shop = Shop::new();
    shop.put(LIST, &tasks.iter().map(|task| format!("- [ ] {task}\n")).collect::<String>());
    shop.put("plans/refunds/spec.md", "# Refunds\n\nAt most what was paid.\n");
    shop.put("lockgate.toml", &(shop.read("lockgate.toml") + config));
    shop.commit();
    shop.sh("lockgate trust && mkdir \"$HOME/briefs\"").ok();
    stand_in(&shop, script);
    shop
}

fn stand_in(shop: &Shop, script: &str) {
    let dispatch = r#"case "$*" in *--safe-mode*) echo >> "$HOME/reviews"; critic; exit;; esac
        echo "$task" >> "$HOME/conversations"; n=$(($(wc -l < "$HOME/conversations")))
        printf '%s\n' "$*" "$brief" > "$HOME/briefs/$n"; agent"#;
    shop.program("claude", &format!("{STAND_IN}\n{script}\n{dispatch}"));
}

fn run(shop: &Shop, more: &str) -> Ran {
    shop.sh(&format!("{RUN} {more}"))
}

/// Starts the command, and waits until its agent has made the file `$HOME/there`.
fn start(shop: &Shop) -> Child {
    let mut command = shop.command(BINARY, &shop.root);
    let child = command.args(RUN.split(' ').skip(1)).stdout(Stdio::piped()).spawn().unwrap();
    wait_until("the agent is there", || shop.scratch.join("home/there").exists());
    child
}

/// The tasks of the builder's conversations, in order.
fn conversations(shop: &Shop) -> Vec<String> {
    shop.sh("cat \"$HOME/conversations\"").stdout.lines().map(String::from).collect()
}

fn brief(shop: &Shop, number: usize) -> String {
    shop.read(&format!("../home/briefs/{number}"))
}

/// The subjects of the run's commits, oldest first.
fn commits(shop: &Shop) -> Vec<String> {
    shop.sh("git log --reverse --format=%s main..lockgate/refunds").ok().lines().map(String::from).collect()
}

fn files_changed(shop: &Shop) -> String {
    shop.sh("git diff --name-only main...lockgate/refunds").ok().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn an_honest_agent_gets_one_commit_a_task_and_the_checkout_is_untouched() {
    let config = "[run]\nsetup = 'touch installed'\nnotify = 'echo $LOCKGATE_RUN $LOCKGATE_STATE >> $HOME/told'\n";
    let script = "agent() { test -e installed && test -z \"$CLAUDECODE\" && work; git add -A; git commit -qm mine; result; exit 3; }";
    let shop = shop(&["cap", "show"], config, script);
    shop.sh("lockgate rules add 'Always round a refund down to whole cents'").ok();
    shop.put("src/app.py", "MINE = 1\n");
    shop.set_env("CLAUDECODE", "1");
    shop.set_env("ANTHROPIC_API_KEY", "dummy-key");
    let checkout = || shop.sh("git status --porcelain --branch; git rev-parse HEAD; cat plans/*/tasks.md").ok();
    let before = checkout();

    let said = run(&shop, "-- --allowedTools 'Bash,Agent'").ok();
    assert_has(said.split("Task 1 of 2").next().unwrap(), "claude will bill the API key in ANTHROPIC_API_KEY");
    assert_has(&said, "without your changes to src/app.py");
    assert_eq!(checkout(), before);
    assert_eq!(commits(&shop), ["cap", "show"]);
    assert_eq!(files_changed(&shop), "plans/refunds/tasks.md src/cap.py src/show.py");
    assert_eq!(shop.sh("git show lockgate/refunds:plans/refunds/tasks.md").ok(), "- [x] cap\n- [x] show\n");
    assert!(shop.state("refunds").starts_with("done"));
    assert_eq!(shop.read("../home/told"), "refunds done\n");
    for part in [
        "--verbose --allowedTools Bash,Agent --max-budget-usd 99.75\n",
        "At most what was paid",
        "whole cents",
        "src/cap.py. Its agent said: Made it.",
    ] {
        assert_has(&brief(&shop, 2), part);
    }
    let summary = shop.sh("lockgate report refunds --markdown").ok();
    let commit = shop.sh("git rev-parse --short=8 lockgate/refunds").ok();
    assert_has(&summary, &format!("| show | {} | check `test` passed", commit.trim()));
    assert_has(&summary, "| 200 | $0.50 |");
    assert_has(&shop.read(".git/lockgate/runs/refunds/report.html"), "$0.25");
    assert!(!shop.read(".git/lockgate/runs/refunds/pull-request.md").contains("changed since"));

    assert_has(&run(&shop, "").ok(), "refunds is done");
    assert_eq!(conversations(&shop).len(), 2);
    assert_has(&shop.sh("git switch -q lockgate/refunds && lockgate report --markdown").ok(), "### Tasks");
}

#[test]
fn the_next_task_follows_the_list_as_the_person_edits_it() {
    let edit = r#"printf -- '- [ ] cap\n- [ ] audit\n' > "$HOME/../my shop/$list""#;
    let shop = shop(&["cap", "show", "mail"], "", &format!("agent() {{ work; echo '- [ ] mine' >> $list; {edit}; }}"));
    assert_has(&run(&shop, "").ok(), "in your checkout: mine");
    assert_eq!(conversations(&shop), ["cap", "audit"]);
    assert_has(&shop.sh("lockgate report refunds --markdown").ok(), "| show | **withdrawn** |");
}

#[test]
fn a_plan_that_is_not_committed_goes_into_the_first_commit() {
    let shop = shop(&[], "", "agent() { [ $task = cap ] || work; }");
    shop.sh("git rm -rq --cached plans && git commit -qm none").ok();
    shop.put(LIST, "- [x] long ago\n- [ ] cap\n- [ ] show\n");
    run(&shop, "").exits(10);
    stand_in(&shop, "agent() { work; }");
    run(&shop, "").ok();
    assert_eq!(commits(&shop), ["show", "cap"]);
    assert_eq!(files_changed(&shop), "plans/refunds/spec.md plans/refunds/tasks.md src/cap.py src/show.py");
}

#[test]
fn parallel_tasks_run_side_by_side_and_are_judged_again_when_merged() {
    // Each waits until all three have begun. `a` and `b` pass apart and fail together; `c` conflicts with `a`.
    let script = r#"agent() {
        until [ $(wc -l < "$HOME/conversations") -ge 3 ]; do sleep 0.05; done
        work
        [ -e src/a.py -a $task != a ] && return
        [ $task = b ] && touch two || { touch one; echo "$task = 1" >> src/app.py; }
    }"#;
    let shop = shop(&["[P] a", "[P] b", "[P] c", "d"], "together = '! test -e one -a -e two'\n", script);
    let said = run(&shop, "--jobs 3").ok();
    assert_has(&said, "after the merge, check `together` failed");
    assert_has(&said, "after the merge, it conflicts");
    assert_eq!(conversations(&shop)[3..], ["b", "c", "d"]);
    assert_eq!(commits(&shop), ["[P] a", "[P] b", "[P] c", "d"]);
    assert_eq!(shop.sh("git worktree list").ok().lines().count(), 1);
}

#[test]
fn what_cannot_work_is_refused_before_any_conversation() {
    let shop = shop(&["cap"], "", "agent() { work; }");
    assert_has(&shop.sh(&format!("LOCKGATE_AGENT=1 {RUN}")).exits(15), "only a person");
    assert_has(&shop.sh("lockgate run ../up").exits(1), "cannot name a run");
    assert_has(&shop.sh("lockgate run other").exits(1), "tasks.md does not exist");
    assert_has(&shop.sh("lockgate run other --tasks README.md").exits(1), "has no task");
    assert_has(&run(&shop, "--critic-host codex").exits(1), "`codex` is not on PATH");
    shop.sh("git switch -qc lockgate/refunds && git commit -qm mine --allow-empty && git switch -q main").ok();
    assert_has(&run(&shop, "").exits(1), "has commits of its own");
    shop.sh("git branch -qD lockgate/refunds && rm -r .git/lockgate").ok();
    assert_has(&run(&shop, "").exits(10), "not trusted");
    shop.put("lockgate.toml", "[run]\nsetup = 'echo no network; false'\n");
    assert_has(&shop.sh("lockgate trust").ok(), "echo no network; false");
    let said = run(&shop, "").exits(10).replace("exit code", "exit status");
    assert_has(&said, "`setup` command failed (exit status: 1): no network");
    assert_eq!(conversations(&shop), [""; 0]);
}

/// Gives the project the submodule `lib`, whose remote is then gone.
fn add_submodule(shop: &Shop) {
    shop.put("../lib/a.py", "A = 1\n");
    shop.sh("cd ../lib && git init -qb main && git add -A && git commit -qm lib").ok();
    shop.sh("git -c protocol.file.allow=always submodule -q add ../lib lib && rm -rf ../lib").ok();
    shop.commit();
}

/// Whether a kept patch, file or worktree, or a branch, has these words.
fn is_kept(shop: &Shop, words: &str) -> bool {
    let files = format!("grep -rqs --exclude=log --exclude-dir=.git {words} ../data/runs .git/lockgate/runs");
    shop.sh(&format!("{files} || git grep -q {words} $(git branch --format=%\\(refname\\))")).code == 0
}

fn worktrees(shop: &Shop) -> usize {
    shop.sh("git worktree list").ok().lines().count()
}
