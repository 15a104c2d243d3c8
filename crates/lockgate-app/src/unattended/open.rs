//! All that comes before the first task: refusing what cannot work, the worktree, and the run in the ledger.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, Once};

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use lockgate_core::facts::{Error, Facts};
use lockgate_core::gate::Need;
use lockgate_core::message;
use lockgate_core::run::{Run, State};
use lockgate_core::text;
use lockgate_core::unattended::{Happened, Journal, Notes, branch, is_unattended};
use lockgate_core::workflow::Gate;
use lockgate_engine::Engine;
use lockgate_scratch::place::is_hidden;
use lockgate_system::process::Mask;
use lockgate_system::{env, files, process};

use super::{Ending, Place, Plan, Request, Runner, Sitting, halt, locked};
use crate::call::Call;
use crate::world::World;

/// Drives the run that `request` names, from wherever it stands, until it is done or cannot go on.
pub fn run(call: &Call, request: &Request) -> Result<Ending> {
    let (world, name) = (call.world()?, request.name);
    let is_plain = name.split(['.', '-']).all(|part| !part.is_empty() && Engine::name_from(part) == part);
    ensure!(
        is_plain && name.len() <= 64 && !name.ends_with(".lock"),
        "`{}` cannot name a run and its branch. Use letters, digits and hyphens, 64 at most.",
        text::line(name, 80)
    );
    let policy = world.policy()?;
    if policy.differs && !policy.trusted {
        let why = format!("{}; {}", message::short(&Need::Trust), message::next::action(&Need::Trust));
        return Err(Error::Unmet(message::next::not_done(name, &why)).into());
    }
    let mut config = policy.config.clone();
    (request.limit)(&mut config.run);
    config.review.cli = request.critic.or(config.review.cli).or(Some(request.host));
    for vendor in config.review.cli.into_iter().chain([request.host]) {
        which::which(vendor.name()).ok().with_context(|| format!("`{}` is not on PATH.", vendor.name()))?;
    }
    ensure!(
        world.repo.can_commit(),
        "git does not know who you are. Set `user.name` and `user.email` with `git config`."
    );

    world.store.create()?;
    let folder = world.store.path("runs").join(name);
    let Some(_lock) = super::outside::lock(&world, name)? else {
        return Err(Error::Refused(format!("{name} is already running. `lockgate status` shows how far it is.")).into());
    };
    let sitting = Sitting {
        request,
        call,
        checkout: world.repo.root.clone(),
        host: lockgate_hosts::named(request.host.name()).context("this vendor has no host")?,
        worktrees: worktrees_of(&world, name)?,
        deadline: Timestamp::now().checked_add(config.run.max_time)?,
        mask: Mask::in_project(&world.repo.root, ""),
        last_lines: Mutex::default(),
        needs_conventional_subject: AtomicBool::default(),
        config,
        folder,
    };
    let at_interrupt = (call.clone(), name.to_owned(), request.show);
    process::on_interrupt(move || super::ending::interrupted(&at_interrupt.0, &at_interrupt.1, at_interrupt.2))?;
    if policy.differs {
        sitting.say(message::untrusted(true).trim_start_matches(message::PREFIX));
    }
    match sitting.open(world) {
        Ok(runner) => runner.finish(runner.drive()),
        Err(error) => sitting.finish_unopened(error.downcast()?),
    }
}

/// The open unattended run called `name`.
pub(super) fn open_run(world: &World, name: &str) -> Result<Option<Run>> {
    Ok(world.store.board()?.runs.into_iter().find(|run| run.name() == name && is_unattended(run)))
}

/// A run that is ready to be driven.
struct Opened {
    run: Run,
    home: Place,
    plan: Plan,
    /// The last good commit.
    commit: String,
    /// Those of an earlier run on the same branch.
    notes: Notes,
}

impl Sitting<'_> {
    fn open(&self, checkout: World) -> Result<Runner<'_>> {
        let Opened { run, home, plan, commit, notes } = match open_run(&checkout, self.request.name)? {
            Some(run) => self.resume(&checkout, run)?,
            None => self.start(&checkout)?,
        };
        let runner = Runner {
            sitting: self,
            id: run.id,
            home,
            plan: Mutex::new(plan),
            journal: Mutex::new(Journal::of(&checkout.records_of(run.id)?)),
            granted: Mutex::default(),
            told_of_no_cost: Once::new(),
            told_of_ticks: Mutex::default(),
        };
        runner.record(Happened::Opened { host: self.host.name().into(), commit: commit.clone(), notes })?;
        runner.count_cut_off()?;
        let in_hand = locked(&runner.journal).in_hand().cloned();
        if let Some(row) = in_hand.filter(|row| row.commit != commit) {
            runner.record(Happened::Began { task: row.id, place: 0, commit })?;
        }
        Ok(runner)
    }

    fn resume(&self, checkout: &World, run: Run) -> Result<Opened> {
        let name = self.request.name;
        if self.request.tasks.as_ref().is_some_and(|tasks| *tasks != run.start.tasks) {
            bail!("{name} works through {}. Give that list, or another name.", run.start.tasks);
        }
        ensure!(
            run.worktree != checkout.repo.worktree(),
            "This is the run's own worktree. Give the command in your checkout."
        );
        let journal = Journal::of(&checkout.records_of(run.id)?);
        let mut plan = Plan::kept(self, checkout, &run.start.tasks, &run.start.spec)?;
        plan.believe_ticks_made_since_the_stop(self);
        self.say(&format!("Resuming {name}."));
        self.announce(&plan);
        self.ensure_signing()?;

        // The commits of an agent that was cut off become changes again, unless a person's lie on top of them.
        let persons = checkout.repo.persons_commits(&branch(name), &journal.commit)?;
        let commit = match checkout.repo.commit(&format!("refs/heads/{}", branch(name))) {
            Some(tip) if journal.in_hand().is_none() || !persons.is_empty() => tip,
            _ => journal.commit,
        };
        if !persons.is_empty() {
            self.say(&format!("Your own commits stay on the branch: {}.", message::names(&persons, 300)));
        }
        let home = Place::open(self, 0, &commit, &plan.paths())?;
        plan.keep_edits(self, &home)?;
        home.back_up(self, &commit, &plan.paths())?;
        Ok(Opened { run, home, plan, commit, notes: Notes::new() })
    }

    fn start(&self, checkout: &World) -> Result<Opened> {
        let (name, workflow) = (self.request.name, self.request.workflow);
        let tasks = self.request.tasks.clone().unwrap_or(format!("{}/{name}/tasks.md", lockgate_core::config::FOLDER));
        let has_tasks = checkout.workflow(workflow)?.gates().any(|(_, gate)| *gate == Gate::Tasks {});
        ensure!(has_tasks, "The workflow `{workflow}` has no `tasks` gate, so there is no list to work through.");
        let start = lockgate_engine::Request {
            name: name.into(),
            workflow: workflow.into(),
            tasks: Some(tasks.clone()),
            ..Default::default()
        };
        let plan = Plan::read(self, checkout, &tasks, &checkout.look(|engine| engine.spec_for(&start))?)?;

        let head = checkout.repo.commit("HEAD").context("This branch has no commit yet. Commit first.")?;
        let tip = checkout.repo.tip_before_rehearsal(&branch(name));
        let earlier = checkout.finished_runs(None)?.into_iter().find(|run| run.name() == name && is_unattended(run));
        // The tasks of an abandoned run stand for as long as its branch does.
        let notes = match earlier.as_ref().filter(|earlier| tip.is_some() || earlier.state == State::Done) {
            Some(earlier) => Journal::of(&checkout.records_of(earlier.id)?).notes,
            None => Notes::new(),
        };
        let first = plan.open_tasks().into_iter().find(|task| !notes.contains_key(&task.id));
        match earlier.as_ref().filter(|earlier| earlier.state == State::Done) {
            Some(_) if first.is_some() => bail!(
                "{name} is done, and {tasks} has new tasks. Merge its branch, and give them a run of another name."
            ),
            Some(done) => {
                // A kill may have come between the end of the run and this.
                self.retire_all(&plan.paths())?;
                return halt(State::Done, done.why.clone());
            }
            None => {}
        }
        let first = first.with_context(|| format!("{tasks} has no open task."))?;
        let commit = match tip.filter(|tip| !checkout.repo.is_ancestor_of_head(tip)) {
            Some(tip) if earlier.is_some() => tip,
            Some(_) => {
                bail!("The branch {} has commits of its own. Rename it, or give the run another name.", branch(name))
            }
            None => head.clone(),
        };
        self.announce(&plan);
        self.tell_of_uncommitted(checkout, &plan)?;
        // What an abandoned run left half done is no part of this one.
        for number in self.worktree_numbers()? {
            self.clear(number, &plan.paths())?;
        }
        let rehearsed = Place::open(self, 0, &commit, &plan.paths())
            .and_then(|home| self.rehearse(&home, &commit, &first.text).map(|()| home));
        if rehearsed.is_err() {
            self.clear(0, &plan.paths())?;
            if commit == head {
                _ = checkout.repo.remove_branch(&branch(name), &head);
            }
        }
        let home = rehearsed?;
        plan.lay(&home, &Journal { notes: notes.clone(), ..Journal::default() }, &Notes::new())?;
        let world = self.world(&home)?;
        world.transact(|engine| engine.start(&start))?;
        let run = open_run(&world, name)?.context("the run ended as it began")?;
        Ok(Opened { run, home, plan, commit, notes })
    }

    fn tell_of_uncommitted(&self, checkout: &World, plan: &Plan) -> Result<()> {
        let mut uncommitted = checkout.snapshot()?.dirty.clone();
        uncommitted.retain(|path, _| {
            !plan.paths().contains(path) && checkout.policy().is_ok_and(|it| it.config.is_code(path))
        });
        if !uncommitted.is_empty() {
            let paths: Vec<String> = uncommitted.into_keys().collect();
            self.say(&format!(
                "It starts from the last commit, without your changes to {}.",
                message::names(&paths, 200)
            ));
        }
        Ok(())
    }

    /// What the person should know before they leave.
    fn announce(&self, plan: &Plan) {
        let (limits, branch) = (&self.config.run, branch(self.request.name));
        self.say(&format!("It works on the branch {branch}, in {}.", self.worktree(0).display()));
        self.say(&format!("It follows {} in your checkout, which you may edit meanwhile.", plan.list));
        self.say(&format!("{} will bill {}.", self.host.name(), self.host.builder().billing()));
        let critic = self.config.review.cli.filter(|critic| *critic != self.request.host);
        if let Some(critic) = critic.and_then(|critic| lockgate_hosts::named(critic.name())) {
            self.say(&format!("The critic, {}, will bill {}.", critic.name(), critic.builder().billing()));
        }
        self.say(&format!(
            "The limits are {} of {:#} for each task, and {:#} and ${:.2} in all.",
            text::count(limits.tries.get() as usize, "conversation"),
            limits.task_time,
            limits.max_time,
            limits.max_cost
        ));
        if self.config.checks.is_empty() {
            self.say("No check is set up, so no test will run. `lockgate init` finds the project's checks.");
        }
    }
}

/// The folder of the worktrees of the run called `name`. They stay where they are when the project is moved.
fn worktrees_of(world: &World, name: &str) -> Result<PathBuf> {
    if let Some(folder) = open_run(world, name)?.and_then(|run| Some(Path::new(run.worktree.as_str()).parent()?.into()))
    {
        return Ok(folder);
    }
    let note = world.store.path("runs").join(name).join("worktrees.json");
    let noted: Option<PathBuf> = files::read_json(&note).unwrap_or_default();
    if let Some(folder) = noted.filter(|folder| folder.join(name).exists()) {
        return Ok(folder);
    }
    let folder = new_worktrees(world)?;
    files::private::write_json(&note, &folder).map(|()| folder)
}

/// Programs treat a path with a dot folder as hidden, so a project that has none gets none here.
fn new_worktrees(world: &World) -> Result<PathBuf> {
    let checkout = &world.repo.root;
    let project = &text::digest(world.repo.common_dir.as_os_str().as_encoded_bytes())[..12];
    let own = env::data_folder()?.join("runs").join(project);
    let visible = env::home()?.join("lockgate-runs").join(project);
    let is_better = is_hidden(&own) && !is_hidden(checkout) && !is_hidden(&visible) && !visible.starts_with(checkout);
    let has_a_run = std::fs::read_dir(&own).is_ok_and(|mut entries| entries.next().is_some());
    Ok(if is_better && !has_a_run { visible } else { own })
}
