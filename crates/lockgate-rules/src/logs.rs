//! `prompts.jsonl` and `corrections.jsonl`: what is new in them, and what has expired.

use std::collections::HashSet;

use anyhow::Result;
use lockgate_system::files;
use serde::{Deserialize, Serialize};
use serde_json::Number;

use crate::settings::LEARNING_HOST;
use crate::{DAY, Library, Settings};

pub const PROMPTS: &str = "prompts.jsonl";
pub const CORRECTIONS: &str = "corrections.jsonl";
pub const LOCK: &str = "logs";

#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub prompt: String,
    #[serde(default)]
    pub cwd: Option<String>,
    #[serde(default)]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entrypoint: Option<String>,
    /// The host that it was typed into.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    pub ts: Number,
    #[serde(skip)]
    pub correction: bool,
}

impl Row {
    pub fn time(&self) -> f64 {
        self.ts.as_f64().unwrap_or_default()
    }

    /// Whether learning may send it: it was typed to the same vendor, or the person chose where prompts go. A row
    /// that names no host is Claude Code's if it has an entry point, which no other host tells.
    fn may_be_sent(&self, settings: &Settings) -> bool {
        let is_same_vendor = self.host.as_ref().map_or(self.entrypoint.is_some(), |host| host == LEARNING_HOST);
        is_same_vendor || settings.learn_command.is_some()
    }

    fn key(&self) -> (u64, String) {
        (self.time() as u64, self.prompt.clone())
    }
}

impl Library {
    pub(crate) fn each_row(&self, log: &str, mut visit: impl FnMut(Row)) -> Result<()> {
        files::each_line(&self.data.join(log), |line| {
            serde_json::from_slice(line).into_iter().for_each(&mut visit);
            Ok(())
        })
    }

    /// The prompts that nothing was learned from yet, oldest first.
    pub(crate) fn pending(&self, settings: &Settings) -> Result<Vec<Row>> {
        let mark = settings.last_learn_ts;
        // One row from a wrong clock would move the mark past all that is yet to be typed.
        let times = mark..self.seconds() + DAY;
        let read = |log| {
            let mut rows = Vec::new();
            self.each_row(log, |row| {
                let is_wanted = settings.accepts(row.entrypoint.as_deref()) && row.may_be_sent(settings);
                if times.contains(&row.time()) && is_wanted {
                    rows.push(row);
                }
            })?;
            anyhow::Ok(rows)
        };
        // In this order, a prompt that arrives meanwhile is not taken for a correction without a prompt.
        let (corrections, mut rows) = (read(CORRECTIONS)?, read(PROMPTS)?);
        let (corrected, prompted): (HashSet<_>, HashSet<_>) =
            (corrections.iter().map(Row::key).collect(), rows.iter().map(Row::key).collect());
        rows.extend(corrections.into_iter().filter(|row| !prompted.contains(&row.key())));
        rows.iter_mut().for_each(|row| row.correction = corrected.contains(&row.key()));
        rows.sort_by(|a, b| a.time().total_cmp(&b.time()));
        let at_mark = rows.iter().take_while(|row| row.time() == mark).count();
        let learned = self.state()?.learned_to.filter(|(to, _)| *to == mark).map_or(at_mark, |(_, count)| count);
        Ok(rows.split_off(learned.min(at_mark)))
    }

    /// Records that `rows`, the oldest that were pending, were learned from.
    pub(crate) fn mark_learned(&self, rows: &[Row]) -> Result<()> {
        let Some(last) = rows.last() else { return Ok(()) };
        let count = rows.iter().filter(|row| row.time() == last.time()).count();
        let same_second = self.settings()?.last_learn_ts == last.time();
        self.update_state(|state| {
            let earlier = state.learned_to.filter(|_| same_second).map_or(0, |(_, count)| count);
            state.learned_to = Some((last.time(), earlier + count));
        })?;
        self.configure(|config| drop(config.insert("last_learn_ts".into(), last.ts.clone().into())))
    }

    /// Removes the prompts that have expired, but for those that wait to be learned from. A line that cannot be parsed stays.
    pub(crate) fn expire_logs(&self, settings: &Settings) -> Result<()> {
        if settings.log_retention_days <= 0.0 {
            return Ok(());
        }
        let cutoff = self.seconds() - settings.log_retention_days * DAY;
        let is_another_vendors = |row: &Row| row.host.is_some() && !row.may_be_sent(settings);
        let is_due =
            |row: Row| row.time() < cutoff && (row.time() < settings.last_learn_ts || is_another_vendors(&row));
        for log in [PROMPTS, CORRECTIONS] {
            let mut any = false;
            self.each_row(log, |row| any |= is_due(row))?;
            if !any {
                continue;
            }
            let (_lock, path) = (files::private::lock(&self.lock_file(LOCK))?, self.data.join(log));
            files::private::replace(&path, |out| {
                files::each_line(&path, |line| {
                    if !serde_json::from_slice(line).is_ok_and(is_due) {
                        out.write_all(&[line, b"\n"].concat())?;
                    }
                    Ok(())
                })
            })?;
        }
        Ok(())
    }
}
