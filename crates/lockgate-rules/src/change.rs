//! What can be done to a rule, and what is refused.

use anyhow::{Context, Result, ensure};
use lockgate_core::{secrets, text};

use crate::checklist::{self, find};
use crate::draft::Draft;
use crate::{Library, Origin, Pattern, Rule, messages};

pub const CAUSE_BYTES: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct NewRule {
    pub text: String,
    /// `core` (also when empty), `style`, or a domain.
    pub checklist: String,
    pub scope: Option<String>,
    pub cause: Option<String>,
    pub pattern: Option<Pattern>,
    /// Write it into the repository, for the team.
    pub team: bool,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Change {
    Add(NewRule),
    /// Stamps the rule as reviewed today.
    Keep {
        id: String,
    },
    /// No scope makes the rule apply everywhere.
    Scope {
        id: String,
        scope: Option<String>,
    },
    Reword {
        id: String,
        text: String,
    },
    Drop {
        id: String,
    },
    /// The rule `into` takes over the id and the usage of the rule `id`, which goes.
    Merge {
        id: String,
        into: String,
    },
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// One line for each thing done, as in `changelog.md`.
    pub done: Vec<String>,
    pub warnings: Vec<String>,
}

impl Library {
    /// Makes all of `changes` or none, as one step for [`Library::undo`]. `by` names the author in the changelog.
    pub fn apply(&self, changes: &[Change], by: &str) -> Result<Outcome> {
        let mut draft = self.draft()?;
        let mut warnings = Vec::new();
        for change in changes {
            warnings.extend(draft.apply(change)?);
        }
        let mut outcome = draft.commit(by)?;
        outcome.warnings.extend(warnings);
        Ok(outcome)
    }
}

impl Draft<'_> {
    /// Answers with a warning, if there is cause for one.
    fn apply(&mut self, change: &Change) -> Result<Option<String>> {
        let today = Some(self.library.today());
        match change {
            Change::Add(new) => return self.add(new, self.library.project_name()),
            Change::Keep { id } => self.edit(id, "kept", |rule| rule.reviewed = today)?,
            Change::Scope { id, scope } => {
                let scope = scope.as_deref().map(valid_scope).transpose()?;
                let verb = format!("set the scope to {} for", scope.as_deref().unwrap_or("every project"));
                self.edit(id, &verb, |rule| (rule.scope, rule.reviewed) = (scope.clone(), today))?;
            }
            Change::Reword { id, text } => self.reword(id, text, true)?,
            Change::Drop { id } => {
                let rule = self.remove(id)?;
                self.log.push(format!("dropped {}: {}", rule.id, rule.text));
                self.dropped.extend(rule.ids().cloned());
            }
            Change::Merge { id, into } => {
                let (gone, kept) = (self.rule(id)?, self.rule(into)?);
                ensure!(gone.id != kept.id, "a rule cannot be merged into itself");
                let clash = gone.pattern.is_some() && kept.pattern.is_some() && gone.pattern != kept.pattern;
                ensure!(!clash, "both rules have a pattern, and one would be lost; drop the one you do not want");
                self.remove(&gone.id)?;
                self.edit(&kept.id, &format!("merged {} into", gone.id), |rule| {
                    rule.was.extend(gone.ids().cloned());
                    rule.origin = rule.origin.take().or(gone.origin.clone());
                    rule.pattern = rule.pattern.take().or(gone.pattern.clone());
                    if rule.scope != gone.scope {
                        rule.scope = rule.scope.take().zip(gone.scope.as_ref()).map(|(a, b)| format!("{a}, {b}"));
                    }
                    rule.reviewed = today;
                })?;
            }
        }
        Ok(None)
    }

    pub fn add(&mut self, new: &NewRule, project: Option<String>) -> Result<Option<String>> {
        let library = self.library;
        let mut rule = Rule {
            scope: new.scope.as_deref().map(valid_scope).transpose()?,
            origin: Some(Origin {
                date: Some(library.today()),
                project: project.map(|name| stamp_text(&name.replace(':', " "))),
                cause: new.cause.as_deref().map(stamp_text).filter(|cause| !cause.is_empty()),
            }),
            pattern: new.pattern.clone(),
            ..Rule::default()
        };
        rule.set_text(&self.valid_text(&new.text)?);
        rule.pattern.iter().try_for_each(Pattern::validate)?;
        let name = new.checklist.trim().to_lowercase();
        let plain = name.len() <= 40 && name.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
        ensure!(
            plain && name != "readme" && name != "changelog",
            "a domain is one word of letters, digits and hyphens"
        );
        let folder = match new.team {
            true => library.team_folder().context("a team's rule needs a git repository")?,
            false => library.data.clone(),
        };
        let path = match name.as_str() {
            "" | "core" => folder.join("core.md"),
            "style" => folder.join("style.md"),
            domain => folder.join("domains").join(format!("{domain}.md")),
        };
        ensure!(!new.team || !checklist::is_linked(&path, &folder), "{} is behind a link", path.display());

        let entries = library.entries_of(&self.checklists);
        let same = entries.iter().find(|entry| entry.rule.ids().any(|id| *id == rule.id) && (entry.team || !new.team));
        if let Some(same) = same {
            let adds_pattern = rule.pattern.is_some() && rule.pattern != same.rule.pattern;
            ensure!(!adds_pattern, "rule {} has this text already; word the rule with the pattern anew", same.rule.id);
            if same.applies || !rule.applies(&library.scopes()) {
                return Ok(Some(messages::already_there(&same.rule.id)));
            }
            // The same lesson, learned again outside its scope.
            let scope = same.rule.scope.as_ref().zip(rule.scope).map(|(old, new)| format!("{old}, {new}"));
            return self.edit(&same.rule.id, "widened the scope of", |rule| rule.scope = scope.clone()).map(|()| None);
        }
        let checklist = self.checklist(path, new.team);
        checklist.add(std::slice::from_ref(&rule), true);
        let name = checklist.name();
        self.log.push(format!("added {} to {name}: {}", rule.id, rule.text));
        Ok(rule.pattern.is_some().then(|| messages::needs_confirming(&rule.id)))
    }

    pub fn reword(&mut self, id: &str, text: &str, reviewed: bool) -> Result<()> {
        let (text, old) = (self.valid_text(text)?, self.rule(id)?);
        let new_id = crate::rule::id_of(&text);
        let taken = self.rule(&new_id).is_ok_and(|other| other.id != old.id);
        ensure!(!taken, "rule {new_id} says that already; merge the two instead");
        let today = self.library.today();
        self.edit(id, &format!("reworded {} as", old.id), |rule| {
            rule.was.push(rule.id.clone());
            rule.was.retain(|id| *id != new_id);
            rule.set_text(&text);
            rule.reviewed = rule.reviewed.max(reviewed.then_some(today));
        })
    }

    fn rule(&self, id: &str) -> Result<Rule> {
        Ok(find(&self.library.entries_of(&self.checklists), id)?.rule.clone())
    }

    /// Lets `edit` change or remove the first rule that answers to `id`, and returns it as it is then.
    fn edit_first(&mut self, id: &str, mut edit: impl FnMut(&mut Rule) -> bool) -> Result<Rule> {
        let entry = find(&self.library.entries_of(&self.checklists), id)?.clone();
        let mut edited = None;
        self.checklist(entry.file, entry.team).edit(|rule| {
            if edited.is_some() || *rule != entry.rule {
                return true;
            }
            let kept = edit(rule);
            edited = Some(rule.clone());
            kept
        });
        Ok(edited.unwrap_or(entry.rule))
    }

    fn edit(&mut self, id: &str, verb: &str, edit: impl Fn(&mut Rule)) -> Result<()> {
        let rule = self.edit_first(id, |rule| {
            edit(rule);
            true
        })?;
        self.log.push(format!("{verb} {}: {}", rule.id, rule.text));
        Ok(())
    }

    fn remove(&mut self, id: &str) -> Result<Rule> {
        self.edit_first(id, |_| false)
    }

    fn valid_text(&self, text: &str) -> Result<String> {
        let max = self.library.settings()?.rule_max_chars;
        let text = text::line(text, usize::MAX);
        let text = crate::markdown::bullet(&text).unwrap_or(&text);
        let length = text.chars().count();
        ensure!(
            length <= max,
            "a rule has {max} characters at most, and this one has {length}; state the lesson alone"
        );
        ensure!(text.contains(char::is_alphanumeric), "a rule needs a text");
        ensure!(secrets::find(text).is_empty(), "a rule may not hold a secret");
        let read_back = Rule::parse(&format!("{text} _(learned)_"));
        ensure!(read_back.text == text, "a rule's text may not hold a scope or a stamp");
        Ok(text.to_owned())
    }
}

fn valid_scope(scope: &str) -> Result<String> {
    let scope = text::line(scope, usize::MAX);
    let plain = !scope.is_empty() && scope.len() <= 200 && !scope.contains(['[', ']', '/', '\\']);
    ensure!(plain && Rule::parse(&scope).text == scope, "a scope is the name of a folder, such as `shop`, not a path");
    Ok(scope)
}

/// `text`, short and unable to end the stamp that holds it.
pub fn stamp_text(text: &str) -> String {
    text::line(&secrets::redact(text).replace(")_", ") ").replace(")*", ") "), CAUSE_BYTES)
}
