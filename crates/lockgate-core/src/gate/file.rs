//! The `file` and `slices` gates: a document is there, and is finished.

use super::{FileProblem, Judgement, Need, documents, tasks};
use crate::facts::{Facts, Result};
use crate::id::Fingerprint;
use crate::parse::tasks::{Format, TaskList};
use crate::parse::{document, slices};
use crate::run::Run;
use crate::{message, text};

pub(super) fn judge(pattern: &str, run: &Run, facts: &dyn Facts) -> Result<Judgement> {
    let (paths, mut all) = (documents::paths(pattern, run, facts), String::new());
    for path in &paths {
        let text = match documents::read(path, facts)? {
            Ok(text) => text,
            Err(need) => return Ok(Judgement::unmet(need)),
        };
        let list = (*path == run.start.tasks).then(|| documents::task_list(run, facts)).transpose()?;
        if let Some(problem) = problem(&text, list.as_ref()) {
            return Ok(Judgement::unmet(Need::File { path: path.clone(), problem }));
        }
        all += &document::canonical(&text);
    }
    Ok(Judgement::MET.observing(Fingerprint::of_text(&all), message::names(&paths, 200)))
}

pub(super) fn judge_slices(pattern: &str, run: &Run, facts: &dyn Facts) -> Result<Judgement> {
    let path = run.fill(pattern);
    let slices = documents::slices(&path, facts)?;
    let problems = slices::problems(&slices);
    let need = (!problems.is_empty()).then_some(Need::File { path, problem: FileProblem::BrokenPlan(problems) });
    let plan: Vec<_> = slices.iter().map(|slice| (&slice.path, &slice.depends_on)).collect();
    Ok(Judgement::needing(need).observing(Fingerprint::of(&plan), text::count(slices.len(), "slice")))
}

fn problem(text: &str, list: Option<&TaskList>) -> Option<FileProblem> {
    match list {
        Some(list) if tasks::required(list).next().is_none() => return Some(tasks::no_tasks(list)),
        // Braces in these are code, which their formats do not fence.
        Some(list) if list.format != Format::Boxes => return None,
        _ => {}
    }
    if document::is_blank(text) {
        return Some(FileProblem::Empty);
    }
    document::placeholders(text)
        .first()
        .map(|(line, text)| FileProblem::Placeholder { line: *line, text: text.to_string() })
}
