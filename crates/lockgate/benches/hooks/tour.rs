//! What using an app costs beyond its own start, and whether a scenario passes every time on a busy machine.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::support::{BINARY, Shop};
use crate::timing::{Case, compare};

/// Ten pages that link to each other. The button's answer is late, as a real server's is.
const SERVER: &str = "const links = [...'abcdefghi'].map((it) => `<a href='/${it}'>${it}</a>`).join(' ');
const button = `<button onclick='fetch(\"/refund\").then(async (it) => this.after(await it.text()))'>Refund</button>`;
require('http').createServer(({ url }, answer) => {
  if (url == '/refund') return setTimeout(() => answer.end('Refunded'), 200);
  answer.writeHead(200, { 'content-type': 'text/html' }).end(links + (require('fs').existsSync('refunds') ? button : ''));
}).listen(process.env.PORT, function () { if (process.argv[2]) this.close(); });";
const RUNS: usize = 100;

pub fn costs() {
    let shop = Shop::new();
    shop.add_node();
    assert!(shop.add_browser());
    shop.put("lockgate.toml", "[app.web]\nstart = 'node server.js'\n");
    shop.put("server.js", SERVER);
    shop.commit();
    shop.put("refunds", "on");
    let (mut start, mut tour) = (shop.command("node", &shop.root), shop.command(BINARY, &shop.root));
    start.args(["server.js", "and stop"]).env("PORT", "0");
    tour.args(["try", "--base", "HEAD"]);
    let cases = vec![
        Case::new("the app's own start", start, "").printing(""),
        Case::new("lockgate try", tour, "").printing("10 pages"),
    ];
    compare("A tour of ten pages", 11, cases);

    shop.put(".lifecycle/refunds/scenarios.yaml", "refund: [open: /, click: Refund, see: Refunded]\n");
    let is_over = AtomicBool::new(false);
    let seen = thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(2, usize::from) {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    std::hint::spin_loop()
                }
            });
        }
        let is_seen = |_: &usize| shop.sh("lockgate try --base HEAD").stdout.contains("1 of 1 scenario seen working");
        let seen = (0..RUNS).filter(is_seen).count();
        is_over.store(true, Ordering::Relaxed);
        seen
    });
    println!("\nWith every core kept busy, one scenario was seen working in {seen} of {RUNS} runs");
}
