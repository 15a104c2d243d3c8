//! lockgate's own share of a task in `lockgate run`, and how it grows with the list.

use std::time::Instant;

use crate::support::Shop;

const ROUNDS: usize = 3;

/// A host that does the first open task at once, and passes every review.
const HOST: &str = r#"cat > /dev/null
case "$*" in *--safe-mode*) echo '{"result":"VERDICT: PASS"}'; exit;; esac
echo >> "$HOME/conversations"
n=$(($(wc -l < "$HOME/conversations")))
echo "VALUE = $n" > src/part$n.py
sed "s/\[ \] Part $n\$/[x] Part $n/" tasks.md > new && mv new tasks.md"#;

/// What a plain loop does for each task: the same host, the same check, and a commit.
const PLAIN_LOOP: &str = "while grep -qF '[ ]' tasks.md; do claude < /dev/null && sh check.sh && git add -A && git commit -qm task || exit; done";

fn seconds_a_task(tasks: usize, line: &str) -> f64 {
    let shop = Shop::new();
    shop.program("claude", HOST);
    shop.put("tasks.md", &(1..=tasks).map(|number| format!("- [ ] Part {number}\n")).collect::<String>());
    shop.commit();
    shop.sh("lockgate trust").ok();
    let started = Instant::now();
    shop.sh(line).ok();
    let elapsed = started.elapsed();
    assert_eq!(shop.read("../home/conversations").len(), tasks);
    elapsed.as_secs_f64() / tasks as f64
}

pub fn tasks() {
    println!("\nA task of `lockgate run`, with its share of the start and the end (medians of {ROUNDS})");
    let mut times = [5, 50].map(|tasks| (tasks, Vec::new(), Vec::new()));
    for _ in 0..ROUNDS {
        for (tasks, plain, driven) in &mut times {
            plain.push(seconds_a_task(*tasks, PLAIN_LOOP));
            driven.push(seconds_a_task(*tasks, "lockgate run parts --tasks tasks.md"));
        }
    }
    let median = |mut times: Vec<f64>| {
        times.sort_by(f64::total_cmp);
        times[ROUNDS / 2] * 1000.0
    };
    let mut first = None;
    for (tasks, plain, driven) in times {
        let (plain, driven) = (median(plain), median(driven));
        let share = driven - plain;
        let growth = share / *first.get_or_insert(share);
        println!(
            "  {tasks:>2} tasks: a plain loop {plain:.0} ms, lockgate's own share {share:.0} ms, {growth:.2} x that of 5 tasks"
        );
    }
}
