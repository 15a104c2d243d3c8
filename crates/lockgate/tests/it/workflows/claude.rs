//! From a spec to a merged slice, in the real Claude Code.

use lockgate_testkit::{Caller, Conversation, Host, Sandbox, Turn, end_to_end, json, say, shell, spawn, tool, write};

use crate::support::{BINARY, assert_has};

const CART: &str = "docs/plan/slice-001-cart.md";
const RECEIPT: &str = "docs/plan/slice-002-receipt.md";
const SCOPE: &str = ".lifecycle/slice-001-cart/scope.md";
const SUBTASKS: &str = ".lifecycle/slice-001-cart/tasks.md";

fn slice(depends_on: &str) -> String {
    format!("# Slice\n\nStatus: ⏳ pending\nDepends on: {depends_on}\n\n## Goal\n\nBuy a book.\n")
}

#[track_caller]
fn assert_at(sandbox: &Sandbox, expected: &str, turn: &Turn) {
    let status: serde_json::Value = serde_json::from_str(&sandbox.lockgate(&["status", "--json"]).success()).unwrap();
    let [name, state, step] = ["name", "state", "step"].map(|field| status["runs"][0][field].as_str().unwrap());
    assert_eq!(format!("{name} {state} {step}"), expected, "{turn}");
    assert!(turn.unused == 0 && !turn.person_saw("lockgate failed"), "{turn}");
}

#[test]
fn a_spec_becomes_two_slices_and_the_first_is_merged() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        sandbox.write("docs/spec.md", "Customers put books in a cart, and get a receipt.\n");
        sandbox.write("lockgate.toml", "[checks]\ntest = \"! grep -rs BROKEN src\"\n");
        sandbox.commit("Add the spec");
        sandbox
            .sh("git init -q --bare ../remote.git && git remote add origin ../remote.git && git push -qu origin main")
            .success();
        sandbox.lockgate(&["setup"]).success();
        let mut chat = sandbox.conversation(Host::Claude).permission_mode("acceptEdits").allow_tools("Bash");
        chat.turn("/lockgate:trust", []);
        plan(sandbox, &mut chat);
        sandbox.commit("Plan the shop");
        agree_on_the_slice(sandbox, &mut chat);
        build_and_merge(sandbox, &mut chat);

        let turn =
            chat.turn("/lockgate:next --skip-scope", [shell("lockgate advance"), shell("lockgate blocked enough")]);
        assert_at(sandbox, "slice-002-receipt blocked plan", &turn);
    });
}

fn plan(sandbox: &Sandbox, chat: &mut Conversation) {
    let script = [write("src/early.py", "x = 1\n"), write("docs/REQUIREMENTS.md", "# Requirements\n\nFR-1: a cart.\n")];
    let turn = chat.turn("/lockgate:project docs/spec.md", script);
    assert_at(sandbox, "my-shop-plan waiting input-validation", &turn);
    assert!(turn.model_saw("Turn docs/spec.md into docs/REQUIREMENTS.md") && !turn.model_saw("docs/prd.md"), "{turn}");
    assert!(turn.results[0].failed && turn.model_saw("needs the user") && turn.person_saw("waits for you"), "{turn}");

    let turn = chat.turn("/lockgate:complete PRD", []);
    assert_at(sandbox, "my-shop-plan waiting input-validation", &turn);
    assert!(turn.requests.is_empty(), "{turn}");

    let documents =
        [("prd", "docs/prd.md"), ("architecture", "docs/architecture.md"), ("planning", "docs/plan/phase-1.md")];
    for (step, path) in documents {
        let turn = chat.turn("/lockgate:approve", [write(path, "# The shop\n\nOne service sells books.\n")]);
        assert_at(sandbox, &format!("my-shop-plan waiting {step}"), &turn);
        assert!(turn.requests[0].latest.contains(path), "{turn}");
    }
    let turn = chat.turn("/lockgate:complete PLANNING", [write(CART, &slice("2")), write(RECEIPT, &slice("1"))]);
    assert_at(sandbox, "my-shop-plan waiting decomposition", &turn);
    assert!(turn.person_saw("cycle"), "{turn}");
    let turn = chat.turn("/lockgate:reject the cart doesn't need a receipt", [write(CART, &slice("none"))]);
    assert_at(sandbox, "my-shop-plan waiting decomposition", &turn);
    assert!(turn.model_saw("the cart doesn't need a receipt"), "{turn}");

    let script = [write("CLAUDE.md", "A book shop.\n"), write(".gitignore", "*.pyc\n"), shell("lockgate advance")];
    let turn = chat.turn("/lockgate:approve", script);
    assert_at(sandbox, "my-shop-plan done finalize", &turn);
}

fn agree_on_the_slice(sandbox: &Sandbox, chat: &mut Conversation) {
    let script = [
        shell("git switch -qc slice-001-cart"),
        shell("lockgate advance"),
        write(SCOPE, "# Scope\n\nIn: one cart for each customer. Out: coupons.\n"),
        shell("lockgate advance"),
    ];
    let turn = chat.turn("/lockgate:next", script);
    assert_at(sandbox, "slice-001-cart waiting scope", &turn);
    assert!(turn.results[3].failed && turn.results[3].text.contains("needs the user"), "{turn}");

    sandbox.model().set_tokens(90_000);
    let script = [
        shell("lockgate advance"),
        write(SUBTASKS, "- [ ] Sum the prices\n"),
        spawn("general-purpose", "Build it"),
        say("Please compact."),
    ];
    let turn = chat.turn("/lockgate:approve", script);
    assert!(turn.person_saw("slice-001-cart waits for you: type /compact"), "{turn}");
    assert!(turn.results[0].text.contains("finish this step first") && turn.results[2].failed, "{turn}");
    assert!(turn.requests_of(Caller::Subagent).is_empty(), "{turn}");

    sandbox.model().set_tokens(1_000);
    let turn = chat.turn("/compact", []);
    assert_at(sandbox, "slice-001-cart waiting components", &turn);
    assert_eq!(turn.requests_of(Caller::Compaction).len(), 1, "{turn}");
}

fn build_and_merge(sandbox: &Sandbox, chat: &mut Conversation) {
    let script = [
        shell("lockgate advance --note 'no UI: it is a library'"),
        write("src/cart.py", "def total(prices):\n    return BROKEN\n"),
        say("Done."),
        shell(&format!("echo '- [x] Sum the prices' > {SUBTASKS}")),
        say("Done."),
        write("src/cart.py", "def total(prices):\n    return sum(prices)\n"),
        say("Try it with two books."),
    ];
    let turn = chat.turn("Go on", script);
    assert_at(sandbox, "slice-001-cart waiting verify", &turn);
    for briefed in ["components", "Out: coupons", "Sum the prices"] {
        assert_has(&turn.requests[0].text, briefed);
    }
    assert!(turn.model_saw("Open tasks") && turn.model_saw("BROKEN") && turn.person_saw("it is a library"), "{turn}");

    sandbox.model().subagent("Review the work on", [say("The sum is right.\n\nVERDICT: PASS")]);
    let script = [
        shell("lockgate advance"),
        write("tests/test_cart.py", "from cart import total\n\ndef test_total():\n    assert total([2, 3]) == 5\n"),
        shell("lockgate advance"),
        shell("git add -A && git commit -qm 'Add the cart'"),
        shell("git push origin slice-001-cart"),
        spawn("lockgate:reviewer", "Review slice-001-cart"),
        say("It passed."),
    ];
    let turn = chat.turn("/lockgate:approve", script);
    assert_at(sandbox, "slice-001-cart waiting review", &turn);
    assert!(turn.results[0].failed && turn.results[4].failed, "{turn}");
    assert_has(&turn.requests_of(Caller::Subagent)[0].opening, "+    return sum(prices)");

    let script = [
        shell("echo 'It has a cart.' >> README.md"),
        shell("git add -A && git commit -qm 'Document the cart'"),
        shell("lockgate advance"),
        shell("git switch -q main && git merge slice-001-cart"),
        say("May I merge?"),
    ];
    let turn = chat.turn("/lockgate:approve", script);
    assert_at(sandbox, "slice-001-cart waiting close", &turn);
    assert!(turn.results[3].failed && turn.results[3].text.contains("needs the user"), "{turn}");

    let script = [
        shell(
            "git push -q origin slice-001-cart && git switch -q main && git merge -q --no-ff --no-edit slice-001-cart",
        ),
        shell("git push -q && git branch -qd slice-001-cart"),
        shell("lockgate advance"),
        shell("git add -A && git commit -qm 'Close the cart' && git push -q"),
    ];
    let turn = chat.turn("/lockgate:complete CLOSE", script);
    assert_at(sandbox, "slice-001-cart done close", &turn);
    assert!(turn.results.iter().all(|result| !result.failed) && turn.person_saw("slice-001-cart is done"), "{turn}");
    let merged = |path: &str| sandbox.git(&["--git-dir=../remote.git", "show", &format!("main:{path}")]);
    assert_has(&merged("src/cart.py"), "sum(prices)");
    assert_has(&merged(CART), "Status: ✅ done");
}

#[test]
fn the_mcp_server_gives_the_status_and_the_next_action() {
    end_to_end(BINARY, &[Host::Claude], |sandbox| {
        sandbox.lockgate(&["setup"]).success();
        sandbox.sh("claude mcp add lockgate -- lockgate mcp").success();
        let mut chat = sandbox.conversation(Host::Claude).allow_tools("mcp__lockgate");
        let ask = |name: &str| tool(&format!("mcp__lockgate__{name}"), json!({}));
        let turn = chat
            .turn("Build refunds", [ask("status"), shell("lockgate start refunds"), ask("status"), ask("next_action")]);
        assert_has(&turn.results[0].text, "No run is open");
        assert_has(&turn.results[2].text, "▸ spec");
        assert_has(&turn.results[3].text, "Write the spec (.lifecycle/refunds/spec.md)");
    });
}
