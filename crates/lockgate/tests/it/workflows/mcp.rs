use serde_json::{Value, json};

use crate::support::{BINARY, Shop, assert_has, run};

fn call(name: &str) -> String {
    json!({"jsonrpc": "2.0", "id": name, "method": "tools/call", "params": {"name": name}}).to_string()
}

fn exchange(shop: &Shop, folder: &str, lines: &[String]) -> Vec<Value> {
    let printed = run(shop.command(BINARY, &shop.root.join(folder)).arg("mcp"), &lines.join("\r\n")).ok();
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn every_request_gets_one_answer_and_nothing_is_changed() {
    let shop = Shop::new();
    shop.drafted();
    let ledger = shop.sh("lockgate log").ok();
    let lines = [
        r#"{"id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}"#.into(),
        r#"{"method": "notifications/initialized"}"#.into(),
        String::new(),
        "{not json".into(),
        "[]".into(),
        r#"{"id": 2, "method": "resources/list"}"#.into(),
        call("approve"),
        call("next_action"),
        call("status"),
    ];
    let replies = exchange(&shop, "src", &lines);
    let codes: Vec<i64> = replies.iter().map(|reply| reply["error"]["code"].as_i64().unwrap_or(0)).collect();
    assert_eq!(codes, [0, -32700, -32600, -32601, -32602, 0, 0]);
    assert_eq!(replies[0]["result"]["protocolVersion"], "2025-06-18");
    assert_has(replies[5]["result"]["content"][0]["text"].as_str().unwrap(), "refunds (spec) waits for the user: read");
    assert_eq!(shop.sh("lockgate log").ok(), ledger);

    assert_eq!(exchange(&shop, "..", &[call("next_action")])[0]["result"]["isError"], true);
    assert_has(&run(shop.command(BINARY, &shop.root).arg("mcp"), &" ".repeat(2 << 20)).exits(1), "limit of 1 MB");
}
