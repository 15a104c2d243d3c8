//! Mining Claude Code's past transcripts, a line at a time.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use jiff::Timestamp;
use lockgate_core::text;
use lockgate_system::files;
use serde_json::Value;

use crate::learn::{CHUNK_BYTES, weight};
use crate::logs::{self, Row};
use crate::settings::State;
use crate::{Learned, Library, Model, Settings, clean};

/// How far [`Library::bootstrap`] has come.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    pub transcripts_read: usize,
    pub transcripts: usize,
    pub prompts: usize,
    pub calls: usize,
    pub rules: usize,
}

/// The prompt on this line of a transcript, if a person typed one.
fn typed(line: &[u8], settings: &Settings) -> Option<Row> {
    let mentions = |word: &str| memchr::memmem::find(line, word.as_bytes()).is_some();
    if !mentions("\"user\"") && !mentions("\"queued_command\"") {
        return None;
    }
    let entry: Value = serde_json::from_slice(line).ok()?;
    let attachment = &entry["attachment"];
    let (content, origin) = match entry["type"].as_str()? {
        "user" => (&entry["message"]["content"], &entry["origin"]),
        "attachment" if attachment["type"] == "queued_command" => {
            (&attachment["prompt"], attachment.get("origin").or(entry.get("origin"))?)
        }
        _ => return None,
    };
    let field = |name: &str| entry[name].as_str().map(str::to_owned);
    // Older transcripts name no origin.
    let skipped = origin["kind"].as_str().is_some_and(|kind| kind != "human")
        || entry.get("toolUseResult").is_some()
        || ["isMeta", "isCompactSummary", "isSidechain"].iter().any(|flag| entry[flag] == true)
        || matches!(entry["turnOrigin"].as_str(), Some("scheduled" | "task_notification"))
        || !settings.accepts(entry["turnOrigin"].as_str())
        || !settings.accepts(entry["entrypoint"].as_str());
    if skipped {
        return None;
    }
    let blocks = content.as_array().into_iter().flatten().filter(|block| block["type"] == "text");
    let parts: Vec<&str> = blocks.filter_map(|block| block["text"].as_str()).chain(content.as_str()).collect();
    let ts = field("timestamp").and_then(|time| time.parse().ok()).map_or(0, Timestamp::as_second).into();
    let prompt = clean::own_words(&parts.join("\n"))?;
    let (cwd, session) = (field("cwd"), field("sessionId"));
    Some(Row { prompt, cwd, session, entrypoint: None, host: None, ts, correction: false })
}

/// The transcripts in `folder` and in its projects' folders. Those of subagents lie deeper.
fn transcripts(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = files::list(folder)?;
    for project in paths.clone() {
        paths.extend(files::list(&project)?);
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl") && path.is_file());
    Ok(paths)
}

impl Library {
    /// Learns from the transcripts under `folder`, such as `~/.claude/projects`. It goes on from where it last
    /// stopped, and leaves out prompts that are in the log. With no model it only counts what a real run would send.
    pub fn bootstrap(&self, folder: &Path, model: Option<Model>, report: &mut dyn FnMut(Progress)) -> Result<Learned> {
        let mut learned = Learned::default();
        let result = self.mine(folder, model, report, &mut learned);
        learned.unless(result)
    }

    /// The same for a detached run, whose outcome is kept as that of [`Library::background`] is.
    pub fn bootstrap_in_background(&self, folder: &Path, model: Model) -> Result<()> {
        let mut learned = Learned::default();
        let result = self.mine(folder, Some(model), &mut |_| (), &mut learned);
        self.keep_for_the_person(learned, result)
    }

    fn mine(
        &self,
        folder: &Path,
        model: Option<Model>,
        report: &mut dyn FnMut(Progress),
        learned: &mut Learned,
    ) -> Result<()> {
        ensure!(folder.is_dir(), "there are no transcripts: {} is not a folder", folder.display());
        self.ensure_may_send()?;
        let _lock = model.map(|_| self.learning_lock()).transpose()?;
        let (settings, State { mined, private, .. }) = (self.settings()?, self.state()?);
        let mut paths = transcripts(folder)?;
        paths.retain(|path| !private.contains(&*path.file_stem().unwrap_or_default().to_string_lossy()));
        let mut seen = HashSet::new();
        self.each_row(logs::PROMPTS, |row| _ = seen.insert(text::hash(&row.prompt)))?;

        let mut progress = Progress { transcripts: paths.len(), ..Progress::default() };
        let mut send = |rows: &mut Vec<Row>, reached: &mut BTreeMap<String, usize>, progress: &mut Progress| {
            progress.prompts += rows.len();
            progress.calls += usize::from(!rows.is_empty());
            if let Some(model) = model {
                self.distil(rows, model, "bootstrap", learned)?;
                self.update_state(|state| state.mined.append(reached))?;
                progress.rules = learned.added.len();
            }
            rows.clear();
            anyhow::Ok(())
        };
        let (mut rows, mut reached, mut bytes) = (Vec::new(), BTreeMap::new(), 0);
        for path in &paths {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let (done, mut count) = (mined.get(&name).copied().unwrap_or(0), 0);
            files::each_line(path, |line| {
                let Some(row) = typed(line, &settings) else { return Ok(()) };
                count += 1;
                if seen.insert(text::hash(&row.prompt)) && count > done {
                    reached.insert(name.clone(), count);
                    bytes += weight(&row);
                    rows.push(row);
                }
                if bytes >= CHUNK_BYTES {
                    bytes = 0;
                    send(&mut rows, &mut reached, &mut progress)?;
                    report(progress);
                }
                Ok(())
            })?;
            progress.transcripts_read += 1;
            report(progress);
        }
        send(&mut rows, &mut reached, &mut progress)?;
        report(progress);
        Ok(())
    }
}
