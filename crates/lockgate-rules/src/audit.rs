//! Which rules deserve a second look.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::markdown::{spaced, words};
use crate::{DAY, Entry, Library, logs, project_at};

/// Folder names that are ordinary words in a rule.
const COMMON: &str = "api app apps backend build client code core data demo dev docs frontend home lib main project \
                      projects repo server site src test tests tmp user web work workspace";
const TOP_LEVEL: &str = "com net org io dev ai co cloud internal local corp de uk eu fr in";
/// For each word, how many of the latest rules that have it are compared. This keeps the cost linear.
const CANDIDATES: usize = 64;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// How many learned rules were looked at.
    pub checked: usize,
    pub rules: Vec<Flagged>,
    pub over_budget: Vec<Oversized>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Flagged {
    #[serde(flatten)]
    pub entry: Entry,
    pub flags: Vec<Flag>,
    pub caught: usize,
    pub satisfied: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "flag", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Flag {
    NoOrigin,
    Stale { days: u64 },
    LooksProjectSpecific { names: String },
    PossibleDuplicate { of: String },
    TooLong { characters: usize },
    UnconfirmedPattern,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Oversized {
    pub file: PathBuf,
    pub bytes: usize,
    pub budget: usize,
}

pub fn word_set(text: &str) -> BTreeSet<String> {
    words(text).collect()
}

pub fn jaccard(a: &BTreeSet<String>, b: &BTreeSet<String>) -> f64 {
    let shared = a.intersection(b).count();
    shared as f64 / (a.len() + b.len() - shared).max(1) as f64
}

/// For each rule, another that is at least `threshold` alike.
fn duplicates(entries: &[Entry], threshold: f64) -> Vec<Option<usize>> {
    let sets: Vec<_> = entries.iter().map(|entry| word_set(&entry.rule.text)).collect();
    let mut frequency: HashMap<&String, usize> = HashMap::new();
    sets.iter().flatten().for_each(|word| *frequency.entry(word).or_default() += 1);
    let mut holders: HashMap<&String, Vec<usize>> = HashMap::new();
    let mut found = vec![None; sets.len()];
    for (at, set) in sets.iter().enumerate() {
        // Two sets that are alike enough share one of their rarest words.
        let mut rarest: Vec<&String> = set.iter().collect();
        rarest.sort_by_key(|word| frequency[word]);
        rarest.truncate((set.len() + 1).saturating_sub((threshold * set.len() as f64) as usize));
        let mut compared = HashSet::new();
        for word in rarest {
            let others = holders.entry(word).or_default();
            for &other in others.iter().rev().take(CANDIDATES) {
                let open = found[at].is_none() || found[other].is_none();
                if open && compared.insert(other) && jaccard(set, &sets[other]) >= threshold {
                    found[at].get_or_insert(other);
                    found[other].get_or_insert(at);
                }
            }
            others.push(at);
        }
    }
    found
}

fn host_name(text: &str) -> Option<String> {
    let mut names =
        text.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '-').map(|word| word.trim_matches('.'));
    let is_host =
        |name: &&str| name.rsplit_once('.').is_some_and(|(_, end)| TOP_LEVEL.split(' ').any(|top| top == end));
    names.find(is_host).map(str::to_owned)
}

impl Library {
    pub fn audit(&self) -> Result<Audit> {
        let (settings, state, usage, checklists) = (self.settings()?, self.state()?, self.usage()?, self.checklists()?);
        let entries: Vec<Entry> = self.entries_of(&checklists).into_iter().filter(|entry| entry.learned).collect();
        let mut folders = HashSet::new();
        self.each_row(logs::PROMPTS, |row| folders.extend(row.cwd))?;
        let origins = entries.iter().filter_map(|entry| entry.rule.origin.as_ref()?.project.clone());
        let visited = folders.iter().filter_map(|cwd| project_at(cwd));
        let names = origins.chain(visited).chain(usage.projects.iter().cloned()).chain(self.project_name());
        let distinctive = |name: &String| name.trim().len() > 2 && !COMMON.split(' ').any(|word| word == name.trim());
        let projects: BTreeSet<String> = names.map(|name| spaced(&name)).filter(distinctive).collect();

        let mut rules = Vec::new();
        for (entry, duplicate) in entries.iter().zip(duplicates(&entries, settings.duplicate_threshold)) {
            let (rule, used) = (&entry.rule, usage.of(&entry.rule));
            let dates = rule.origin.as_ref().and_then(|origin| origin.date).into_iter().chain(rule.reviewed);
            let times = dates.filter_map(|date| Some(TimeZone::UTC.to_timestamp(date.into()).ok()?.as_second() as f64));
            let idle = times.chain(used.last).reduce(f64::max).map(|latest| ((self.seconds() - latest) / DAY).floor());
            let text = spaced(&rule.text);
            let project = projects.iter().find(|name| text.contains(*name)).map(|name| name.trim().to_owned());
            let specific = project.or_else(|| host_name(&rule.text)).filter(|_| rule.scope.is_none() && !entry.team);
            let characters = rule.text.chars().count();
            let flags = [
                rule.origin.is_none().then_some(Flag::NoOrigin),
                idle.filter(|days| *days > settings.review_after_days).map(|days| Flag::Stale { days: days as u64 }),
                specific.map(|names| Flag::LooksProjectSpecific { names }),
                duplicate.map(|other| Flag::PossibleDuplicate { of: entries[other].rule.id.clone() }),
                (characters > settings.rule_max_chars).then_some(Flag::TooLong { characters }),
                self.fingerprint(entry)
                    .filter(|print| !state.confirmed.contains(print))
                    .map(|_| Flag::UnconfirmedPattern),
            ];
            let flags: Vec<Flag> = flags.into_iter().flatten().collect();
            if !flags.is_empty() {
                rules.push(Flagged { entry: entry.clone(), flags, caught: used.caught, satisfied: used.satisfied });
            }
        }
        let budget = settings.file_budget();
        let over = checklists.into_iter().filter(|checklist| checklist.text.len() > budget);
        let over_budget = over.map(|c| Oversized { file: c.path, bytes: c.text.len(), budget }).collect();
        Ok(Audit { checked: entries.len(), rules, over_budget })
    }
}
