//! The `app` gate: the product starts, its pages have no new fault, and the scenarios that its tasks name are seen working.

use std::collections::BTreeSet;

use super::{Judgement, Need, NotRun, Report, Subject, Work, documents, proof};
use crate::app::scenario::{Act, Book, FILE, SIGNED_IN, Scenario};
use crate::app::{Question, SeenTask, Visited};
use crate::config::{self, App, Config, FOLDER, When};
use crate::facts::{Effort, Facts, Result};
use crate::message;
use crate::parse::Problem;
use crate::parse::tasks::Mark;
use crate::project::path::Role;
use crate::proof::notes::Claim;
use crate::run::RunKind;
use crate::workflow::GateKind;

/// The scenarios that some work can name.
#[derive(Default)]
pub struct Shelf {
    book: Book,
    /// The files that are the work's own: its run's, and those that it changed.
    own: Vec<String>,
    /// The first of those that has a mistake, with its text.
    mistake: Option<(String, Problem, String)>,
}

/// A mistake in the file at this path.
pub type Mistake = (String, Problem);

impl Shelf {
    pub fn of(subject: &Subject, facts: &dyn Facts) -> Result<Self> {
        let mut shelf = Self::default();
        if facts.policy()?.config.apps.is_empty() {
            return Ok(shelf);
        }
        let mut all: Vec<String> =
            [format!("{FOLDER}/{FILE}"), format!("{FOLDER}/*/{FILE}")].iter().flat_map(|it| facts.list(it)).collect();
        let changed = facts.changed(subject.base)?;
        let is_own = |path: &String| {
            changed.contains(path)
                || matches!(subject.work, Work::Run { run, .. } if *path == format!("{}/{FILE}", run.dir()))
        };
        all.sort_by_key(|path| !is_own(path));
        for path in all {
            let text = documents::read(&path, facts)?.unwrap_or_default();
            if let (Err(problem), true) = (shelf.book.add(&path, &text), is_own(&path)) {
                shelf.mistake.get_or_insert((path.clone(), problem, text));
            }
            shelf.own.extend(is_own(&path).then_some(path));
        }
        Ok(shelf)
    }

    /// Moves the names of scenarios out of each claim's `proofs`.
    pub fn sort_out(&self, claims: &mut [Claim]) {
        let is_in_the_faulty_file =
            |name: &str| self.mistake.as_ref().is_some_and(|(.., text)| text.contains(&format!("{name}:")));
        for claim in claims {
            let is_one = |name: &mut String| self.book.file_of(name).is_some() || is_in_the_faulty_file(name);
            claim.scenarios.extend(claim.proofs.extract_if(.., is_one));
        }
    }

    /// The work's own scenarios, less those that only others use.
    pub fn own(&self) -> Vec<String> {
        self.book.names_in(&self.own)
    }

    pub fn has(&self, name: &str) -> bool {
        self.book.file_of(name).is_some()
    }

    pub fn scenarios(&self, names: &[String]) -> std::result::Result<Vec<Scenario>, Mistake> {
        if let Some((path, problem, _)) = &self.mistake {
            return Err((path.clone(), problem.clone()));
        }
        let get = |name: &String| {
            Some(self.book.get(name)?.map_err(|it| (self.book.file_of(name).unwrap_or_default().into(), it)))
        };
        let mut seen = BTreeSet::new();
        names.iter().filter(|name| seen.insert(*name)).filter_map(get).collect()
    }

    pub fn signed_in(&self) -> Option<Scenario> {
        self.book.get(SIGNED_IN)?.ok()
    }
}

/// The apps that the change touches, and those that need one of them. A change to tests alone touches none.
pub fn touched<'c>(config: &'c Config, changed: &[String]) -> Vec<&'c App> {
    let mut found: Vec<&App> = Vec::new();
    for app in &config.apps {
        let check = app.as_check();
        let is_its = |path: &String| {
            config.calls_for(&check, path) && config.paths.role(path) != Role::Test && path != config::FILE
        };
        if changed.iter().any(is_its) || found.iter().any(|other| app.needs.contains(&other.name)) {
            found.push(app);
        }
    }
    found
}

/// `wanted`, and all that they need, in the order in which they start.
pub fn with_their_needs(config: &Config, wanted: &[&App]) -> Vec<App> {
    let mut names: BTreeSet<&String> = wanted.iter().map(|app| &app.name).collect();
    for app in config.apps.iter().rev() {
        if names.contains(&app.name) {
            names.extend(&app.needs);
        }
    }
    config.apps.iter().filter(|app| names.contains(&app.name)).cloned().collect()
}

/// What is to be seen of `subject`, which has these ticked tasks. None if it calls for no app.
pub fn question<'q>(
    subject: &Subject<'q>,
    claims: &[Claim],
    config: &'q Config,
    facts: &dyn Facts,
) -> Result<std::result::Result<Option<Question<'q>>, Mistake>> {
    if config.apps.is_empty() {
        return Ok(Ok(None));
    }
    let mut apps = touched(config, &facts.changed_with_upstream(subject.base)?);
    apps.retain(|app| app.when == When::Always || !matches!(subject.work, Work::Turn));
    let shelf = Shelf::of(subject, facts)?;
    let names = match subject.work {
        Work::Run { run, .. } if run.kind() == RunKind::Fix => shelf.own(),
        _ => claims.iter().flat_map(|claim| claim.scenarios.clone()).collect(),
    };
    let scenarios = match shelf.scenarios(&names) {
        Err(_) if matches!(subject.work, Work::Turn) => Vec::new(),
        Err(mistake) => return Ok(Err(mistake)),
        Ok(scenarios) => scenarios,
    };
    let runs_a_program = || scenarios.iter().flat_map(|it| &it.steps).map(|step| matches!(step.act, Act::Run { .. }));
    // A program may be the client of any server.
    apps.extend(config.apps.iter().filter(|app| runs_a_program().any(|runs| runs || app.start.is_some())));
    let apps = with_their_needs(config, &apps);
    let question =
        Question { since: subject.base, apps, scenarios, signed_in: shelf.signed_in(), scratch: &config.scratch };
    Ok(Ok(Some(question).filter(|question| !question.apps.is_empty())))
}

pub(super) fn judge(subject: &Subject, facts: &dyn Facts, effort: Effort) -> Result<Judgement> {
    let policy = facts.policy()?;
    if policy.config.apps.is_empty() {
        return Ok(Judgement::MET);
    }
    let (claims, tree) = (proof::claims_to_judge(subject, facts)?, facts.tree()?);
    let unmet = |need: Need| Judgement::unmet(need.clone()).observing(tree.clone(), message::short(&need));
    let question = match question(subject, &claims, &policy.config, facts)? {
        Ok(Some(question)) => question,
        Ok(None) => return Ok(Judgement::MET.observing(tree, message::app::UNTOUCHED.into())),
        Err((path, problem)) => return Ok(unmet(Need::Scenarios { path, problem })),
    };
    let run = if let Work::Run { run, .. } = subject.work { Some(run) } else { None };
    if let Some(run) = run.filter(|_| subject.claims.is_none())
        && lacks_a_scenario(&claims, subject, &policy.config, facts)?
    {
        let has_pages = question.apps.iter().any(|app| app.start.is_some());
        return Ok(unmet(Need::NoScenario {
            path: format!("{}/{FILE}", run.dir()),
            has_pages,
            written: Shelf::of(subject, facts)?.own(),
        }));
    }
    let asked = question.fingerprint();
    let earlier = run.and_then(|run| run.visit.as_ref()).filter(|earlier| earlier.asked == asked);
    let (tree, visit) = match earlier {
        Some(earlier) if earlier.visit.is_met() && !documents::code_changed(&earlier.tree, facts)? => {
            (earlier.tree.clone(), earlier.visit.clone())
        }
        _ => match facts.visit(&question, effort)? {
            Some(visit) => (tree, visit),
            None => return Ok(Judgement::unmet(Need::NotRun(NotRun::Gate(GateKind::App)))),
        },
    };
    let mut nudges = message::app::nudges(&visit);
    nudges.retain(|nudge| run.is_some_and(|run| !run.proof_nudges.contains(&nudge.key())));
    let need = match visit.is_met() {
        false => Some(Need::App(Box::new(visit.clone()))),
        true => (!nudges.is_empty()).then_some(Need::ProofNudges(nudges)),
    };
    let task = |claim: &Claim| SeenTask {
        text: claim.text.clone(),
        scenarios: claim.scenarios.clone(),
        unseen: claim.unseen.clone(),
    };
    let tasks = claims.iter().filter(|claim| !claim.scenarios.is_empty() || claim.unseen.is_some()).map(task).collect();
    let (detail, visited) = (message::app::clause(&visit), Visited { tree, asked, visit, tasks });
    Ok(Judgement::needing(need).observing(facts.tree()?, detail).reporting(Report::App(Box::new(visited))))
}

/// Whether a list is closed, has changed the product, and none of its tasks says how to see that or why nobody can.
fn lacks_a_scenario(claims: &[Claim], subject: &Subject, config: &Config, facts: &dyn Facts) -> Result<bool> {
    let Some(path) = subject.task_list else { return Ok(false) };
    if claims.is_empty() || claims.iter().any(|claim| !claim.scenarios.is_empty() || claim.unseen.is_some()) {
        return Ok(false);
    }
    let mut changed = facts.changed(subject.base)?;
    changed.retain(|path| matches!(config.paths.role(path), Role::Code | Role::Data));
    Ok(!touched(config, &changed).is_empty()
        && documents::read_task_list(path, facts)?.unwrap_or_default().count(Mark::Open) == 0)
}
