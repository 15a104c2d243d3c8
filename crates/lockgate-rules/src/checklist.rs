//! Checklist files: where they are, the rules in them, and edits by the line.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lockgate_core::parse::escapes;
use lockgate_core::parse::markdown::{self, Line};
use lockgate_core::text;
use lockgate_system::files;
use serde::Serialize;

use crate::markdown::{bullet, past_box};
use crate::{Library, Rule};

pub const STARTERS: [(&str, &str); 6] = [
    ("core.md", include_str!("../starters/core.md")),
    ("style.md", include_str!("../starters/style.md")),
    ("domains/auth.md", include_str!("../starters/domains/auth.md")),
    ("domains/notifications.md", include_str!("../starters/domains/notifications.md")),
    ("domains/payments.md", include_str!("../starters/domains/payments.md")),
    ("domains/service.md", crate::service::STARTER),
];

/// A rule, and where it stands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Entry {
    #[serde(flatten)]
    pub rule: Rule,
    /// Whether its scope takes in this project.
    pub applies: bool,
    /// False for a line of a plain checklist, such as a starter's.
    pub learned: bool,
    /// Whether it comes from the repository.
    pub team: bool,
    pub domain: Option<String>,
    pub file: PathBuf,
    pub line: usize,
}

pub struct Checklist {
    pub path: PathBuf,
    pub team: bool,
    pub text: String,
}

pub struct Item {
    pub rule: Rule,
    pub learned: bool,
    /// From 0.
    pub lines: Range<usize>,
}

fn is_learned(title: &str) -> bool {
    title.trim_start_matches(|c: char| !c.is_alphabetic()).to_lowercase().starts_with("learned")
}

pub fn items(text: &str) -> Vec<Item> {
    let text = &escapes::without(text);
    let lines = markdown::lines(text);
    let begins_a_rule = |line: &Line| !line.is_quoted && (line.item_of.is_some() || bullet(line.raw).is_some());
    let mut items = Vec::new();
    let mut learned_level = None;
    for (at, line) in lines.iter().enumerate() {
        let body = bullet(line.raw).unwrap_or(past_box(line.raw));
        if let Some(level) = line.heading_level() {
            learned_level = learned_level.filter(|open| *open < level).or(is_learned(line.raw).then_some(level));
        } else if begins_a_rule(line) && body.contains(char::is_alphanumeric) {
            // A line that is not indented is a person's note under the list, though CommonMark joins it to the item.
            let wraps = |next: &&Line| {
                next.block == line.block && !begins_a_rule(next) && text[..next.offset].ends_with([' ', '\t'])
            };
            let wrapped = lines[at + 1..].iter().take_while(wraps);
            let last = wrapped.clone().last().unwrap_or(line);
            let parts: Vec<&str> = std::iter::once(body).chain(wrapped.map(|line| line.raw)).collect();
            let rule = Rule::parse(&parts.join(" "));
            let learned = learned_level.is_some() || rule.origin.is_some();
            items.push(Item { rule, learned, lines: line.number - 1..last.number + last.raw.matches('\n').count() });
        }
    }
    items
}

impl Checklist {
    pub fn name(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    pub fn domain(&self) -> Option<String> {
        self.path.parent()?.ends_with("domains").then(|| self.name())
    }

    /// Adds rules at the end of the first section that is (or is not) a "Learned" one, making it if need be.
    pub fn add(&mut self, rules: &[Rule], learned: bool) {
        if rules.is_empty() {
            return;
        }
        let mut lines: Vec<String> = self.text.lines().map(str::to_owned).collect();
        let wanted =
            |title: &str| if learned { is_learned(title) } else { title.trim_matches(['*', '_']) == "Imported" };
        let headings = markdown::lines(&self.text).into_iter().filter(|line| line.heading_level().is_some());
        let mut from_section = headings.skip_while(|heading| !wanted(heading.raw)).map(|heading| heading.number - 1);
        let (start, mut end) = (from_section.next(), from_section.next());
        drop(from_section);
        if start.is_none() {
            let last = lines.iter().rposition(|line| !line.trim().is_empty());
            lines.truncate(last.map_or(0, |last| last + 1));
            lines.extend(last.map(|_| String::new()));
            lines.push(if learned { "## Learned" } else { "## Imported" }.to_owned());
        }
        let end = *end.get_or_insert(lines.len());
        let at = lines[..end].iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1);
        let in_list = bullet(&lines[at - 1]).is_some() || lines[at - 1].starts_with([' ', '\t']);
        let bullets = rules.iter().map(|rule| format!("- [ ] {}", rule.body()));
        lines.splice(at..at, (!in_list).then(String::new).into_iter().chain(bullets));
        self.text = lines.join("\n") + "\n";
    }

    /// Lets `edit` change each rule, or remove it by answering false. Other lines stay as they are.
    pub fn edit(&mut self, mut edit: impl FnMut(&mut Rule) -> bool) {
        let lines: Vec<&str> = self.text.split_inclusive('\n').collect();
        let (mut text, mut copied) = (String::new(), 0);
        for item in items(&self.text) {
            let mut rule = item.rule.clone();
            let kept = edit(&mut rule);
            if kept && rule == item.rule {
                continue;
            }
            text.extend(lines[copied..item.lines.start].iter().copied());
            copied = item.lines.end;
            if kept {
                let first = lines[item.lines.start].trim_end();
                let marker = first.strip_suffix(bullet(first).unwrap_or(first)).unwrap_or("- ");
                text.extend([marker, &rule.body(), "\n"]);
            }
        }
        text.extend(lines[copied..].iter().copied());
        self.text = text;
    }
}

/// The checklists in `folder`. A repository's must be plain files: a link could lead anywhere on the machine.
pub fn read_folder(folder: &Path, team: bool) -> Result<Vec<Checklist>> {
    let mut checklists = Vec::new();
    for path in [files::list(folder)?, files::list(&folder.join("domains"))?].concat() {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let wanted = name.ends_with(".md") && !name.starts_with('.') && name != "changelog.md" && name != "readme.md";
        if wanted && path.is_file() && !(team && is_linked(&path, folder)) {
            checklists.extend(files::read(&path)?.map(|text| Checklist { path, team, text }));
        }
    }
    Ok(checklists)
}

/// Whether a link stands between `path` and the worktree that holds the team's `folder`. lockgate's own folder, above
/// that one, may be a link to another place in the worktree.
pub fn is_linked(path: &Path, folder: &Path) -> bool {
    let own = folder.parent().unwrap_or(folder);
    let leads_outside = || {
        let real = own.canonicalize().ok().zip(own.parent().and_then(|worktree| worktree.canonicalize().ok()));
        real.is_none_or(|(own, worktree)| !own.starts_with(worktree))
    };
    (own.is_symlink() && leads_outside())
        || path.ancestors().take_while(|it| it.starts_with(folder)).any(Path::is_symlink)
}

impl Library {
    /// The team's checklists, then the person's. Until the starters are copied, they stand in for their files.
    pub(crate) fn checklists(&self) -> Result<Vec<Checklist>> {
        let mut all = self.team_folder().map_or(Ok(Vec::new()), |folder| read_folder(&folder, true))?;
        let seeded = self.state()?.seeded;
        let mut own = read_folder(&self.data, false)?;
        for (name, text) in STARTERS.iter().filter(|_| !seeded) {
            let path = self.data.join(name);
            if !own.iter().any(|checklist| checklist.path == path) {
                own.push(Checklist { path, team: false, text: (*text).to_owned() });
            }
        }
        own.sort_by_key(|checklist| (checklist.domain(), checklist.name()));
        all.extend(own);
        Ok(all)
    }

    /// Copies the starter checklists, the first time only, and never over a file.
    pub fn seed(&self) -> Result<()> {
        if self.state()?.seeded {
            return Ok(());
        }
        self.update_state(|state| {
            for (name, text) in STARTERS.iter().filter(|_| !state.seeded) {
                let path = self.data.join(name);
                if path.symlink_metadata().is_err() {
                    files::private::write(&path, text)?;
                }
            }
            state.seeded = true;
            Ok(())
        })?
    }

    /// Every line of every checklist, the team's first.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        Ok(self.entries_of(&self.checklists()?))
    }

    pub(crate) fn entries_of(&self, checklists: &[Checklist]) -> Vec<Entry> {
        let scopes = self.scopes();
        let mut entries = Vec::new();
        for checklist in checklists {
            entries.extend(items(&checklist.text).into_iter().map(|item| Entry {
                applies: item.rule.applies(&scopes),
                rule: item.rule,
                learned: item.learned || checklist.team,
                team: checklist.team,
                domain: checklist.domain(),
                file: checklist.path.clone(),
                line: item.lines.start + 1,
            }));
        }
        entries
    }
}

/// The entry with this id, or else the one that had it.
pub fn find<'a>(entries: &'a [Entry], id: &str) -> Result<&'a Entry> {
    let id = id.trim().to_lowercase();
    let former = || entries.iter().find(|entry| entry.rule.was.contains(&id));
    let found = entries.iter().find(|entry| entry.rule.id == id).or_else(former);
    found.with_context(|| format!("no rule has the id `{}`; `lockgate rules list` shows them", text::line(&id, 40)))
}

/// Every id that `entries` have or had.
pub fn known_ids(entries: &[Entry]) -> HashSet<String> {
    entries.iter().flat_map(|entry| entry.rule.ids()).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn learned(text: &str) -> Vec<String> {
        items(text).into_iter().filter(|item| item.learned).map(|item| item.rule.text).collect()
    }

    #[test]
    fn a_heading_or_a_stamp_makes_a_rule_learned() {
        let text = "- plain\n- a _(learned 2026-01-02)_\n\n## **Learned** (auto)\n1. b\n   wraps\n  + [x] c\n### Sub\n\
                    * d\n```\n- fenced\n```\n<!--\n- hidden\n-->\n* * *\n## Other\n- plain\n\nLearned\n-------\n- e";
        assert_eq!(learned(text), ["a", "b wraps", "c", "d", "e"]);
    }

    #[test]
    fn a_rule_that_was_pasted_from_a_terminal_or_a_page_is_read() {
        assert_eq!(learned("## Learned\n\u{1b}[1m- a\u{1b}[0m\n-\u{a0}[\u{a0}]\u{a0}b\n"), ["a", "b"]);
    }

    #[test]
    fn an_unclosed_fence_or_comment_hides_nothing() {
        assert_eq!(learned("## Learned\n```\n- a\n<!-- oops\n- b\n"), ["a", "b"]);
    }

    #[test]
    fn edits_leave_other_lines_alone() {
        let text = "# T\n\n## Learned\n\n  * [x] a\n    wraps\n-   b\n- c\n\n## Notes\nmine".to_owned();
        let mut checklist = Checklist { path: "core.md".into(), team: false, text };
        checklist.edit(|rule| {
            rule.scope = (rule.text == "a wraps").then(|| "shop".into());
            rule.text != "c"
        });
        checklist.add(&[Rule::parse("d")], true);
        assert_eq!(
            checklist.text,
            "# T\n\n## Learned\n\n  * [x] [scope: shop] a wraps\n-   b\n- [ ] d\n\n## Notes\nmine\n"
        );
    }
}
