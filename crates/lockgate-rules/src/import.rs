//! Merging a lifecycle-guard folder, which is only ever read.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use lockgate_core::{secrets, text};
use lockgate_system::files;
use serde_json::{Map, Value};

use crate::checklist::{self, Item, STARTERS};
use crate::{Library, Settings, logs};

/// What an import added. A second one adds nothing.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Imported {
    pub rules: usize,
    pub prompts: usize,
    pub corrections: usize,
    pub usage: usize,
    /// Whether lockgate is now paused in every project.
    pub paused: bool,
}

impl Library {
    pub fn import(&self, source: &Path) -> Result<Imported> {
        ensure!(source.is_dir(), "there is nothing to import: {} is not a folder", source.display());
        let same = fs::canonicalize(source).ok() == fs::canonicalize(&self.data).ok();
        ensure!(!same, "{} is lockgate's own folder, and its rules are in use already", source.display());
        let their_settings: Settings = files::read_json(&source.join("config.json"))?;
        let their_config: Map<String, Value> = files::read_json(&source.join("config.json"))?;
        let _lock = files::private::lock(&self.lock_file("import"))?;
        let settings = self.settings()?;
        let oldest_pending = self.pending(&settings)?.first().map(|row| row.time() - 1.0);

        let rules = self.import_checklists(source)?;
        let prompts = self.import_log(source, logs::PROMPTS)?;
        let corrections = self.import_log(source, logs::CORRECTIONS)?;
        let usage = self.import_log(source, "usage.jsonl")?;
        self.configure(|config| {
            let had_mark = config.contains_key("last_learn_ts");
            for (key, value) in their_config {
                if their_settings.unknown_keys().all(|unknown| *unknown != key) {
                    config.entry(key).or_insert(value);
                }
            }
            // Of two marks the earlier holds, so that neither side's new prompts count as learned.
            let ours = oldest_pending.filter(|_| !had_mark).or(had_mark.then_some(settings.last_learn_ts));
            if let Some(ours) = ours.filter(|_| prompts + corrections > 0 || !had_mark) {
                config.insert("last_learn_ts".into(), ours.min(their_settings.last_learn_ts).into());
            }
        })?;
        let archive = self.data.join("backups").join("lifecycle-guard");
        copy_missing(&source.join("backups"), &archive)?;
        if let Some(changelog) = files::read(&source.join("changelog.md"))? {
            files::private::write(&archive.join("changelog.md"), &changelog)?;
        }
        Ok(Imported { rules, prompts, corrections, usage, paused: !self.settings()?.stop_gate })
    }

    fn import_checklists(&self, source: &Path) -> Result<usize> {
        let theirs = checklist::read_folder(source, false)?;
        let mut draft = self.draft()?;
        let mut own = self.entries_of(&draft.checklists);
        own.retain(|entry| !entry.team);
        let mut known = checklist::known_ids(&own);
        known.extend(self.state()?.dropped);
        let mut total = 0;
        for their in theirs {
            let name = their.path.strip_prefix(source)?;
            let (new, old): (Vec<Item>, Vec<Item>) =
                checklist::items(&their.text).into_iter().partition(|item| !known.contains(&item.rule.id));
            if new.is_empty() {
                continue;
            }
            let (learned, plain): (Vec<Item>, Vec<Item>) = new.into_iter().partition(|item| item.learned);
            let path = self.data.join(name);
            let missing = !path.exists();
            let ours = draft.checklist(path, false);
            // Their checklist stands in for an untouched starter, or the builder would read both.
            let starter = !plain.is_empty() && STARTERS.iter().any(|(_, text)| *text == ours.text);
            total += learned.len();
            let summary = format!("imported {} from {}", text::count(learned.len(), "rule"), name.display());
            if (missing || starter) && old.iter().all(|item| !item.learned) {
                ours.text = their.text;
            } else {
                for (items, is_learned) in [(plain, false), (learned, true)] {
                    ours.add(&items.into_iter().map(|item| item.rule).collect::<Vec<_>>(), is_learned);
                }
            }
            draft.log.push(summary);
        }
        draft.commit("import")?;
        Ok(total)
    }

    /// Appends the lines of their log that ours lacks, with secrets removed, and says how many.
    fn import_log(&self, source: &Path, log: &str) -> Result<usize> {
        let path = self.data.join(log);
        let mut ours: HashMap<u128, usize> = HashMap::new();
        files::each_line(&path, |line| {
            *ours.entry(text::hash(line)).or_default() += 1;
            Ok(())
        })?;
        let flush = |batch: &mut Vec<u8>| {
            let _lock = files::private::lock(&self.lock_file(logs::LOCK))?;
            files::private::append(&path, &std::mem::take(batch))
        };
        let (mut batch, mut added) = (Vec::new(), 0);
        files::each_line(&source.join(log), |line| {
            let line = redacted(line);
            match ours.get_mut(&text::hash(&line)).filter(|count| **count > 0) {
                Some(count) => *count -= 1,
                None => {
                    added += 1;
                    batch.extend(line.bytes().chain(*b"\n"));
                }
            }
            if batch.len() > 1 << 20 { flush(&mut batch) } else { Ok(()) }
        })?;
        if !batch.is_empty() {
            flush(&mut batch)?;
        }
        Ok(added)
    }
}

fn redacted(line: &[u8]) -> String {
    let Ok(mut row) = serde_json::from_slice::<Value>(line) else { return secrets::redact(&text::decode(line)) };
    if let Some(Value::String(prompt)) = row.get_mut("prompt") {
        *prompt = lockgate_core::typed_secrets::redact(prompt);
        // lifecycle-guard runs in Claude Code alone.
        if row["entrypoint"].is_null() {
            row["host"] = crate::settings::LEARNING_HOST.into();
        }
    }
    row.to_string()
}

fn copy_missing(from: &Path, to: &Path) -> Result<()> {
    for path in files::list(from)?.into_iter().filter(|path| !path.is_symlink()) {
        let target = to.join(path.file_name().unwrap_or_default());
        if path.is_dir() {
            copy_missing(&path, &target)?;
        } else if path.is_file() && !target.exists() {
            let mut file = File::open(&path).with_context(|| format!("cannot read {}", path.display()))?;
            files::private::replace(&target, |out| Ok(std::io::copy(&mut file, out).map(drop)?))?;
        }
    }
    Ok(())
}
