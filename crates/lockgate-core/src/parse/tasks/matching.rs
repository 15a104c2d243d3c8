//! Finding the approved tasks again in a list that has been edited since.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use super::{Mark, Task, TaskList};
use crate::parse::words::stems;

/// A task is compared with this many others at most, those that share its rarest words, which keeps the cost linear.
const CANDIDATES: usize = 64;
/// A task is known by this many of its first words.
const WORDS: usize = 48;
/// Verbs that any task could begin with, as stems.
const ANY_WORK: &[&str] = &["add", "build", "cre", "implement", "mak", "writ"];

type Words = BTreeSet<String>;

/// The `approved` tasks that have since been removed, hidden or made optional. Pass those that were not optional.
///
/// Each task of `now` stands for one approved task at most. A `[~]` whose only "reason" is a part of the approved text,
/// as in `[~] API: add refunds`, gives no reason, and is returned too.
pub fn vanished(approved: &[String], now: &TaskList) -> Vec<String> {
    let mut tasks: Vec<&Task> = now.tasks.iter().collect();
    tasks.sort_by_key(|task| task.mark == Mark::Optional);
    let old: Vec<Words> = approved.iter().map(|text| words(text)).collect();
    let new: Vec<Words> = tasks.iter().map(|task| words(&with_reason(task))).collect();

    let mut pairs = Pairs { partner: vec![None; old.len()], taken: vec![false; new.len()] };
    pairs.join_equal(approved.iter(), tasks.iter().map(|task| &task.text));
    pairs.join_equal(old.iter(), new.iter());
    pairs.join_similar(&old, &new);

    let stands = |text: &str, task: &Task| match &task.reason {
        Some(_) => task.text == text || stems(&with_reason(task)) != stems(text),
        None => task.mark != Mark::Optional,
    };
    let gone = |(text, partner): &(&String, Option<usize>)| !partner.is_some_and(|at| stands(text, tasks[at]));
    approved.iter().zip(pairs.partner).filter(gone).map(|(text, _)| text.clone()).collect()
}

fn with_reason(task: &Task) -> String {
    format!("{} {}", task.text, task.reason.as_deref().unwrap_or_default())
}

/// The words that say what a task is about: not its number, its tags or a verb that fits any task.
fn words(text: &str) -> Words {
    let is_label = |word: &&str| {
        let numbered = word.contains(|c: char| c.is_ascii_digit()) && word.matches(char::is_alphabetic).count() <= 2;
        numbered || (word.starts_with('[') && word.ends_with(']'))
    };
    let body = text.split_whitespace().skip_while(is_label).collect::<Vec<_>>().join(" ");
    let telling: Words = stems(&body).into_iter().filter(|stem| !ANY_WORK.contains(&&**stem)).take(WORDS).collect();
    if telling.is_empty() { stems(text).into_iter().take(WORDS).collect() } else { telling }
}

/// How alike two tasks are, in thousandths, if the second can be the first reworded, shortened or annotated.
fn likeness(old: &Words, new: &Words) -> Option<usize> {
    let shared = old.intersection(new).count();
    let most_is_kept = shared * 2 > old.len();
    let shortened = shared >= 2 && shared * 3 >= new.len() * 2;
    (most_is_kept || shortened).then(|| 700 * shared / old.len() + 300 * shared / new.len())
}

struct Pairs {
    /// For each approved task, the present one that stands for it.
    partner: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Pairs {
    fn join(&mut self, old: usize, new: usize) {
        if self.partner[old].is_none() && !self.taken[new] {
            (self.partner[old], self.taken[new]) = (Some(new), true);
        }
    }

    fn join_equal<K: Hash + Eq>(&mut self, old: impl Iterator<Item = K>, new: impl Iterator<Item = K>) {
        let mut free: HashMap<K, std::collections::VecDeque<usize>> = HashMap::new();
        for (at, key) in new.enumerate().filter(|(at, _)| !self.taken[*at]) {
            free.entry(key).or_default().push_back(at);
        }
        for (at, key) in old.enumerate() {
            if self.partner[at].is_none()
                && let Some(new) = free.get_mut(&key).and_then(|free| free.pop_front())
            {
                self.join(at, new);
            }
        }
    }

    fn join_similar(&mut self, old: &[Words], new: &[Words]) {
        let mut holders: HashMap<&String, Vec<usize>> = HashMap::new();
        for (at, words) in new.iter().enumerate().filter(|(at, _)| !self.taken[*at]) {
            words.iter().for_each(|word| holders.entry(word).or_default().push(at));
        }
        let mut scored = Vec::new();
        for (at, words) in old.iter().enumerate().filter(|(at, _)| self.partner[*at].is_none()) {
            let mut lists: Vec<&Vec<usize>> = words.iter().filter_map(|word| holders.get(word)).collect();
            lists.sort_by_key(|list| list.len());
            let candidates: BTreeSet<usize> = lists.into_iter().flatten().copied().take(CANDIDATES).collect();
            scored.extend(candidates.into_iter().filter_map(|other| Some((likeness(words, &new[other])?, at, other))));
        }
        scored.sort_by_key(|(score, ..)| std::cmp::Reverse(*score));
        scored.into_iter().for_each(|(_, old, new)| self.join(old, new));
    }
}
