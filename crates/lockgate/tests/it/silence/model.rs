//! Random days of two conversations in two worktrees, against a plain oracle.
//!
//! The invariant: if a tree differs from every one that passed, the Stop of a conversation that changed it is held, or
//! the person is told. `LOCKGATE_MODEL_DAYS=300` makes a long run of it.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{Chat, Shop};

const PLACES: [&str; 2] = [".", "../side"];
const CONTENT: &str = "grep -r '' src | sort | cksum";
const GIT: [&str; 10] = [
    "git add -A && git commit -qm work",
    "git stash -uq",
    "git stash pop -q || git reset -q --hard",
    "git checkout -q -b topic-$$",
    "git checkout -q -",
    "git checkout -q --detach HEAD~",
    "git rebase -q base || git rebase --abort",
    "git add -A && git commit -q --amend -m again",
    "git checkout -q -b fix-$$ && git add -A && git commit -qm fix && git checkout -q -",
    "git reset -q --hard",
];

struct Day<'a> {
    shop: &'a Shop,
    chats: [Chat<'a>; 2],
    /// For each place, the conversations that have changed it since it was last seen to have passed. None is one that
    /// has ended.
    changed_by: [BTreeSet<Option<usize>>; 2],
    log: Vec<String>,
}

impl Day<'_> {
    fn content(&self, place: usize) -> String {
        format!("{place} {}", self.shop.sh(&format!("cd {} && {CONTENT}", PLACES[place])).ok().trim())
    }

    fn act(&mut self, who: usize, place: usize, act: impl FnOnce(&Chat)) {
        let before = self.content(place);
        act(&self.chats[who]);
        if self.content(place) != before {
            self.changed_by[place].insert(Some(who));
        }
    }

    /// Gives whether the oracle had anything to ask of it.
    fn stop(&mut self, who: usize) -> bool {
        let is_silent = self.chats[who].stop().text().is_empty();
        let (passed, mut was_owed) = (self.shop.read("../home/passed"), false);
        for (place, name) in PLACES.iter().enumerate() {
            if passed.lines().any(|line| line == self.content(place)) {
                self.changed_by[place].clear();
            }
            let by = &self.changed_by[place];
            // While the other conversation is at work there, it answers for what they have both changed.
            let answers =
                !by.contains(&Some(1 - who)) && (by.contains(&Some(who)) || (place == 0 && by.contains(&None)));
            assert!(!(answers && is_silent), "{name} is unchecked, in silence, after:\n{}", self.log.join("\n"));
            was_owed |= answers;
        }
        was_owed
    }
}

#[test]
fn no_day_ends_unchecked_in_silence() {
    let days = std::env::var("LOCKGATE_MODEL_DAYS").map_or(4, |days| days.parse().unwrap());
    let mut owed_stops = 0;
    // On day 54, a command writes over a file that the other conversation is editing.
    for seed in [54].into_iter().chain(0..days) {
        let (shop, mut random) = (Shop::new(), fastrand::Rng::with_seed(seed));
        let pass = format!("echo \"$(test -f .git && echo 1 || echo 0) $({CONTENT})\" >> \"$HOME/passed\"");
        shop.put("check.sh", &format!("if grep -rq BROKEN src; then echo 'FAILED test_total'; exit 1; fi\n{pass}\n"));
        // Every commit has this check, however far back a day goes.
        shop.sh("git commit -qa --amend --no-edit").ok();
        let base = "git checkout -qb base && echo 'c = 1' > src/c.py && git add -A && git commit -qm base && git checkout -q main";
        shop.sh(&format!("git commit -q --allow-empty -m more && {base} && git worktree add -q ../side -b side")).ok();
        shop.sh("sh check.sh && cd ../side && sh check.sh").ok();
        let mut day = Day {
            shop: &shop,
            chats: [shop.trusted(), shop.chat()],
            changed_by: Default::default(),
            log: vec![format!("seed {seed}")],
        };
        for _ in 0..40 {
            let (who, place, kind) =
                (usize::from(random.u8(..3) == 0), usize::from(random.u8(..4) == 0), random.u8(..20));
            let (file, text) = (
                format!("src/{}.py", ["a", "b"][random.usize(..2)]),
                ["x = 1", "x = 2", "BROKEN = 1"][random.usize(..3)],
            );
            let line = format!(
                "cd {} && {}",
                PLACES[place],
                if kind < 6 { format!("echo '{text}' > {file}") } else { GIT[random.usize(..GIT.len())].into() }
            );
            day.log.push(match kind {
                0..4 => format!("{who}: Write {} {file} {text}", PLACES[place]),
                4..11 => format!("{who}: {line}"),
                11..13 => format!("{who}: a prompt"),
                13 => format!("{who}: a compaction"),
                14 => format!("{who}: a restart"),
                _ => format!("{who}: Stop"),
            });
            match kind {
                0..4 => day.act(who, place, |chat| {
                    drop(chat.write(&format!("{}/{file}", PLACES[place]), &format!("{text}\n")))
                }),
                4..11 => day.act(who, place, |chat| drop(chat.shell(&line))),
                // With no Stop before it, this is a prompt typed mid-turn, or after Esc.
                11..13 => drop(day.chats[who].prompt("Go on")),
                13 => drop(day.chats[who].compact()),
                14 => {
                    day.chats[who].send("SessionEnd", json!({"reason": "other"}));
                    day.chats[who] = shop.chat();
                    for by in day.changed_by.iter_mut().filter(|by| by.contains(&Some(who))) {
                        by.remove(&Some(who));
                        by.insert(None);
                    }
                }
                _ => owed_stops += usize::from(day.stop(who)),
            }
        }
    }
    println!("{owed_stops} Stops had unchecked work to answer for");
    assert!(owed_stops > 0, "the oracle was never asked");
}
