//! Random agents, people and kills. Every word that anyone wrote is on the branch, in a kept patch or in a kept
//! worktree, and a run that is done passes from a fresh checkout. `LOCKGATE_NIGHTS=200` tries more seeds.

use fastrand::Rng;

use super::{RUN, add_submodule, is_kept, shop};
use crate::support::Shop;

const SETUP: &str = "echo SETUP > .env";
const NEEDS: &str = "for file in $(cat needs-* 2> /dev/null); do test -e $file || exit; done";

/// What an agent does with the word `$w`. `put` writes it, and notes that it did.
const DEEDS: &[&str] = &[
    "put src/$w.py",
    "put src/$w.py; echo BROKEN >> src/$w.py",
    "put src/gen/$w.py",
    "put dist/$w.js",
    "put dist/$w.js; echo dist/$w.js > needs-$w",
    "put $w.txt; echo $w.txt >> .gitignore",
    ": > .gitignore",
    "put .env",
    "put lib/a.py",
    "put lib/$w.py; git -C lib add -A; git -C lib commit -qm $w",
    "git init -q $w; put $w/main.py",
    "put plans/refunds/spec.md",
    "put src/$w.py; git add src; git commit -qm $w",
    "git switch -qc $w; put src/$w.py; git add src; git commit -qm $w",
    "put src/$w.py; git add src; git commit -qm $w; git switch -q --detach HEAD^",
];
const PERSONS_DEEDS: &[&str] =
    &["put src/$w.py", "put src/$w.py; git add src/$w.py; git commit -qm $w", "put notes/$w.log"];
const PUT: &str = "put() { mkdir -p $(dirname $1) && echo $w >> $1 && echo $w >> \"$HOME/written\"; }";

fn agent(random: &mut Rng) -> String {
    let mut conversations = String::new();
    for number in 1..=12 {
        let deeds: String = (0..random.usize(0..3))
            .map(|at| format!("w=word{number}x{at}; {}; ", DEEDS[random.usize(..DEEDS.len())]))
            .collect();
        let end = ["work", "work", "work", "mark x", "true"][random.usize(..5)];
        conversations += &format!("{number}) {deeds}{end};;\n");
    }
    format!("{PUT}\nagent() {{ case $n in\n{conversations}*) work;; esac; }}")
}

/// Has lockgate killed at its next call of git after this many.
fn kill_after(shop: &Shop, calls: usize) {
    let git = which::which("git").unwrap();
    let count = "[ $PPID = $(cat \"$HOME/pid\") ] && echo >> \"$HOME/calls\"";
    let kill = format!("[ $(wc -l < \"$HOME/calls\") -gt {calls} ] && kill -9 $PPID && exit 1");
    shop.put("../home/calls", "");
    shop.program("git", &format!("{count} && {kill}\nexec '{}' \"$@\"", git.display()));
}

fn night(seed: u64) {
    let mut random = Rng::with_seed(seed);
    let config = format!("needs = '{NEEDS}'\n[run]\nsetup = '{SETUP}'\n");
    let mut shop = shop(&["cap", "show"], &config, &agent(&mut random));
    shop.put(".gitignore", "gen/\ndist/\n.env\n");
    shop.put("../home/written", "");
    add_submodule(&shop);
    let mut log = String::new();
    for sitting in 0..4 {
        kill_after(&shop, if sitting < 2 { random.usize(..350) } else { usize::MAX >> 8 });
        let ran = shop.sh(&format!("echo $$ > \"$HOME/pid\"; exec {RUN}"));
        log += &format!("{}{}---\n", ran.stdout, ran.stderr);
        shop.put("../home/pid", "0");
        // A person may have committed before there was a run, and is then asked for another name.
        let is_refused = ran.stderr.contains("has commits of its own");
        assert!([-1, 0, 10].contains(&ran.code) || is_refused, "seed {seed}:\n{log}");
        for word in shop.read("../home/written").lines() {
            assert!(is_kept(&shop, word), "seed {seed}: {word} is lost:\n{log}");
        }
        if ran.code == 0 {
            let fresh =
                format!("git clone -qb lockgate/refunds . ../fresh && cd ../fresh && ! test -e .env && {SETUP}");
            assert_eq!(shop.sh(&format!("{fresh} && sh check.sh && {NEEDS}")).code, 0, "seed {seed}:\n{log}");
            return;
        }
        let deed = PERSONS_DEEDS[random.usize(..PERSONS_DEEDS.len())];
        shop.sh(&format!("{PUT}\nw=person{sitting}; cd ../data/runs/*/refunds && {{ {deed}; }}"));
        if random.u8(..4) == 0 {
            let moved = shop.scratch.join(format!("moved {sitting}"));
            std::fs::rename(&shop.root, &moved).unwrap();
            shop.root = moved;
        }
    }
}

#[test]
fn nothing_is_lost_and_done_means_that_a_fresh_checkout_passes() {
    let seeds = std::env::var("LOCKGATE_NIGHTS").map_or(6, |count| count.parse().unwrap());
    (0..seeds).rev().for_each(night);
}
