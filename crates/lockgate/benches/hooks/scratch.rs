//! What the scratch copy costs: its confinement, many packages, and a large file.

use crate::support::{BINARY, Shop};
use crate::timing::{Case, compare};

const TEST: &str =
    "require('node:test')('caps', () => require('node:assert').equal(require('./shop.js').cap(15), 10));";

fn shop() -> Shop {
    let shop = Shop::new();
    shop.add_node();
    shop.put("lockgate.toml", "[checks]\ntest = 'node --test'\n[proof]\n");
    shop.put(".gitignore", "node_modules\n");
    shop.commit();
    shop.put("shop.js", "exports.cap = (n) => Math.min(n, 10);\n");
    shop.put("shop.test.js", TEST);
    shop
}

/// One proof, for which nothing is kept but the copy.
fn proof<'a>(label: &str, shop: &'a Shop, allowed: &str) -> Case<'a> {
    let mut command = shop.command(BINARY, &shop.root);
    command.args(["prove", "--base", "HEAD"]).env("LOCKGATE_SCRATCH", allowed);
    Case::new(label, command, "").printing("1 of 1").after(|| shop.put("shop.test.js", TEST))
}

pub fn costs() {
    let small = shop();
    let large = shop();
    for number in 0..50_000 {
        large.put(&format!("node_modules/p{}/lib{}/{number}.js", number / 100, number % 10), "module.exports = 1;\n");
    }
    let cases = vec![
        proof("unconfined", &small, "unconfined"),
        proof("confined", &small, ""),
        proof("confined, with 50,000 files of packages", &large, ""),
    ];
    compare("A proof of one function, in a warm copy", 11, cases);

    println!("\nThe most memory that one process of a proof takes");
    let peak = "import resource, subprocess\nsubprocess.run('lockgate prove --base HEAD', shell=True, capture_output=True)\n\
        print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)";
    let python = which::which("python3").unwrap();
    for megabytes in [0, 600] {
        small
            .sh(&format!(
                "head -c {megabytes}000000 /dev/zero > video.bin && git add video.bin && git commit -qm Video"
            ))
            .ok();
        let printed = small.command(python.to_str().unwrap(), &small.root).args(["-c", peak]).output().unwrap().stdout;
        println!(
            "  {:<44}{:>9} MiB",
            format!("with a file of {megabytes} MB"),
            String::from_utf8_lossy(&printed).trim()
        );
    }
}
