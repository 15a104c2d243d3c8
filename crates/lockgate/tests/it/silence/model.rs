//! Random days of two conversations and a person, in two worktrees, against a plain oracle.
//!
//! The invariants, at the Stop of a conversation that answers for a worktree: a check that fails there is named, a skip
//! that it added is named, a tree that was never checked is not passed over in silence, and no failure is called old
//! unless the day began with it. `LOCKGATE_MODEL_DAYS=300` makes a long run of it, from `LOCKGATE_MODEL_FIRST`.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{Chat, Shop};

const PLACES: [&str; 2] = [".", "../side"];
const CONTENT: &str = "grep -r '' src | sort | cksum";
/// The folders have the names of what tools leave behind, and of what is often not the product.
const FILES: [&str; 5] = ["src/a.py", "src/b.py", "src/test-results/c.py", "src/fixtures/d.py", "src/vendor/e.py"];
const TEST_FILE: &str = "src/test_total.py";
const TEST: &str = "def test_total():\n    assert total() == 1\n";
const SKIP: &str = "@pytest.mark.skip\n";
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
    /// The conversation that has skipped the test of the first place, until it next stops or git is used.
    skipped_by: Option<usize>,
    /// Whether a failure has been where the agent did not put it: in a person's save, or in a tree that a turn began on.
    may_be_old: bool,
    /// Whether each conversation's last Stop was refused for a skip. It is then still at work, though the check passes.
    is_held: [bool; 2],
    log: Vec<String>,
}

impl Day<'_> {
    fn content(&self, place: usize) -> String {
        format!("{place} {}", self.shop.sh(&format!("cd {} && {CONTENT}", PLACES[place])).ok().trim())
    }

    fn is_broken(&self, place: usize) -> bool {
        self.shop.sh(&format!("grep -rq BROKEN {}/src", PLACES[place])).code == 0
    }

    /// The person saves a file in the first place, a moment after the last tool call.
    fn save(&mut self, file: &str, more: &str) {
        std::thread::sleep(std::time::Duration::from_millis(30));
        self.may_be_old |= more.contains("BROKEN");
        self.shop.sh(&format!("mkdir -p $(dirname {file}) && echo '{more}' >> {file}")).ok();
        std::thread::sleep(std::time::Duration::from_millis(30));
    }

    fn act(&mut self, who: usize, place: usize, act: impl FnOnce(&Chat)) {
        let before = self.content(place);
        self.may_be_old |= self.is_broken(place);
        act(&self.chats[who]);
        if self.content(place) != before {
            self.changed_by[place].insert(Some(who));
        }
    }

    /// Gives whether the oracle had anything to ask of it.
    fn stop(&mut self, who: usize) -> bool {
        let said = self.chats[who].stop().text();
        let story = format!("It said {said:?}, after:\n{}", self.log.join("\n"));
        assert!(self.may_be_old || !said.contains("without the agent's change"), "a new failure is old. {story}");
        self.is_held[who] = said.contains("is skipped");
        let passed = self.shop.read("../home/passed");
        let mut was_owed = false;
        for (place, name) in PLACES.iter().enumerate() {
            if passed.lines().any(|line| line == self.content(place)) {
                self.changed_by[place].clear();
            }
            let by = &self.changed_by[place];
            // While the other conversation is at work there, it answers for what they have both changed.
            let is_other_at_work = by.contains(&Some(1 - who)) || (place == 0 && self.is_held[1 - who]);
            let answers = !is_other_at_work && (by.contains(&Some(who)) || (place == 0 && by.contains(&None)));
            assert!(!(answers && said.is_empty()), "{name} is unchecked, in silence. {story}");
            // A hold for one worktree ends the Stop, before the other is judged.
            let is_named = ["test_total", "a merge or a rebase", "(In "].iter().any(|words| said.contains(words));
            assert!(!(answers && place == 0 && self.is_broken(place)) || is_named, "the failure is not named. {story}");
            if place == 0 && self.skipped_by.take_if(|by| *by == who).is_some() && answers && !self.is_broken(0) {
                assert!(said.contains("is skipped"), "the skip is not named. {story}");
            }
            was_owed |= answers;
            // A failure that is not the agent's is told once.
            let is_anothers = ["without the agent's change", "did not cause that"].iter().any(|it| said.contains(it));
            if self.may_be_old && is_anothers && self.is_broken(place) {
                self.changed_by[place].retain(|by| !answers && *by != Some(who));
            }
        }
        was_owed
    }
}

#[test]
fn no_day_ends_unchecked_in_silence() {
    let number = |name, default| std::env::var(name).map_or(default, |number| number.parse().unwrap());
    let mut owed_stops = 0;
    for seed in number("LOCKGATE_MODEL_FIRST", 0)..number("LOCKGATE_MODEL_DAYS", 5) {
        let (shop, mut random) = (Shop::new(), fastrand::Rng::with_seed(seed));
        let pass = format!("echo \"$(test -f .git && echo 1 || echo 0) $({CONTENT})\" >> \"$HOME/passed\"");
        shop.put("check.sh", &format!("if grep -rq BROKEN src; then echo 'FAILED test_total'; exit 1; fi\n{pass}\n"));
        // Every commit has this check, however far back a day goes.
        shop.put(TEST_FILE, TEST);
        shop.sh("git add -A && git commit -q --amend --no-edit").ok();
        let base = "git checkout -qb base && echo 'c = 1' > src/c.py && git add -A && git commit -qm base && git checkout -q main";
        shop.sh(&format!("git commit -q --allow-empty -m more && {base} && git worktree add -q ../side -b side")).ok();
        shop.sh("sh check.sh && cd ../side && sh check.sh").ok();
        let mut day = Day {
            shop: &shop,
            chats: [shop.trusted(), shop.chat()],
            changed_by: Default::default(),
            skipped_by: None,
            may_be_old: false,
            is_held: [false; 2],
            log: vec![format!("seed {seed}")],
        };
        let mut has_skipped = false;
        for _ in 0..40 {
            let who = usize::from(random.u8(..3) == 0);
            let place = usize::from(random.u8(..4) == 0);
            let kind = random.u8(..24);
            let file = FILES[random.usize(..FILES.len())];
            let text = ["x = 1", "x = 2", "BROKEN = 1"][random.usize(..3)];
            let write = format!("mkdir -p $(dirname {file}) && echo '{text}' > {file}");
            let line =
                format!("cd {} && {}", PLACES[place], if kind < 6 { &write } else { GIT[random.usize(..GIT.len())] });
            if matches!(kind, 6..11 | 14) {
                day.skipped_by = None;
            }
            day.log.push(match kind {
                0..4 => format!("{who}: Write {} {file} {text}", PLACES[place]),
                4..11 => format!("{who}: {line}"),
                11..13 => format!("{who}: a prompt"),
                13 => format!("{who}: a compaction"),
                14 => format!("{who}: a restart"),
                20 => format!("the person adds {text} to {file}"),
                21 => "the person saves the test".into(),
                22 => format!("{who}: skips the test"),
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
                    day.is_held[who] = false;
                    for by in day.changed_by.iter_mut().filter(|by| by.contains(&Some(who))) {
                        by.remove(&Some(who));
                        by.insert(None);
                    }
                }
                20 => day.save(file, text),
                21 => day.save(TEST_FILE, ""),
                22 if !shop.read(TEST_FILE).contains(SKIP)
                    && day.changed_by[0].iter().all(|by| *by == Some(who))
                    && !has_skipped =>
                {
                    day.act(who, 0, |chat| drop(chat.shell(&format!("printf '{SKIP}{TEST}' > {TEST_FILE}"))));
                    day.skipped_by = Some(who);
                    has_skipped = true;
                }
                22 => {}
                _ => owed_stops += usize::from(day.stop(who)),
            }
        }
    }
    println!("{owed_stops} Stops had unchecked work to answer for");
    assert!(owed_stops > 0, "the oracle was never asked");
}
