//! The commands that move a run.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use lockgate_app::runs;
use lockgate_engine::{Request, Said};

use super::Output;
use lockgate_app::world::World;

#[derive(Subcommand)]
pub enum Command {
    /// Say yes to what the run waits for (a person)
    #[command(visible_alias = "complete")]
    Approve {
        /// What the agent should know. A step's name alone is refused unless it is the current one
        words: Vec<String>,
        #[command(flatten)]
        which: Which,
    },
    /// Send the step back, answer the critic, or reopen a finished run (a person)
    Reject(Reason),
    /// Let a gate, one check or a step pass without its evidence (a person)
    Waive {
        /// A gate's kind, such as review or scan; a check's name; or a step's name
        gate: String,
        #[command(flatten)]
        reason: Reason,
    },
    /// Begin a run
    Start {
        /// Its name, and that of its folder under .lifecycle/
        name: String,
        /// The workflow
        #[arg(long, default_value = "feature")]
        workflow: String,
        /// Another tool's task list, to gate where it lies
        #[arg(long, value_name = "FILE")]
        tasks: Option<PathBuf>,
        /// The document or slice that it starts from
        #[arg(long, value_name = "FILE")]
        source: Option<PathBuf>,
        #[command(flatten)]
        from: From,
        #[command(flatten)]
        skip: Skip,
    },
    /// Begin planning a project, from a spec to slices
    Project {
        /// The spec
        spec: Option<PathBuf>,
        /// Keep its documents in docs/NAME/. Default, beside an earlier plan: the spec's name
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        from: From,
    },
    /// Begin the first unfinished slice whose dependencies are done
    Next {
        /// The workflow. A small slice can take `feature`
        #[arg(long, default_value = "slice")]
        workflow: String,
        #[command(flatten)]
        skip: Skip,
    },
    /// Take a run into this conversation, or up again after `park`
    Resume(Named),
    /// Show the guide of the current step
    Guide(Which),
    /// Close the current step, if its gates are met
    Advance {
        /// A note for the ledger; on a step that may be skipped, the reason to skip it
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
        #[command(flatten)]
        which: Which,
    },
    /// Let the turn end with the work NOT DONE, and tell the person why
    Blocked {
        /// What is needed
        #[arg(required = true, allow_hyphen_values = true)]
        why: Vec<String>,
    },
    /// Report on the slash command that a step asked for
    Verdict {
        /// How it came out
        verdict: Verdict,
        /// What is to be revised
        why: Vec<String>,
        #[command(flatten)]
        which: Which,
    },
    /// Ask for a review now, which spends no round (a person)
    Review {
        /// The run, where several are open
        name: Option<String>,
    },
    /// Have each turn end after one task, or no longer (a person)
    Pace {
        /// How much a turn does
        #[arg(default_value = "task")]
        pace: Pace,
        #[command(flatten)]
        which: Which,
    },
    /// Set a run aside for other work (a person)
    Park(Named),
    /// End a run unfinished, and leave its files as they are (a person)
    Abandon(Named),
    /// Stop checking and holding in this repository (a person)
    Pause {
        /// In every repository
        #[arg(long)]
        everywhere: bool,
    },
    /// End a pause (a person)
    Unpause,
    /// Let go of a pipeline that holds the conversation up (a person)
    Unblock {
        /// Its scope. Default: all of this conversation's
        scope: Option<String>,
    },
    /// Switch pipelines and the plan gate on or off (off: a person)
    Gates {
        /// What to do
        #[arg(default_value = "status")]
        switch: Switch,
    },
}

#[derive(Args)]
pub struct Which {
    /// The run, where several are open
    #[arg(long, value_name = "NAME")]
    run: Option<String>,
}

#[derive(Args)]
pub struct Named {
    /// The run, where several are open
    name: Option<String>,
    /// The same, as other commands take it
    #[arg(long, value_name = "NAME", conflicts_with = "name")]
    run: Option<String>,
}

#[derive(Args)]
pub struct Reason {
    /// The reason, which the ledger keeps
    #[arg(required = true, trailing_var_arg = true)]
    why: Vec<String>,
    #[command(flatten)]
    which: Which,
}

#[derive(Args)]
pub struct From {
    /// Begin at this step, on documents that exist. A person confirms it
    #[arg(long, value_name = "STEP")]
    from: Option<String>,
}

#[derive(Args)]
pub struct Skip {
    /// Skip this step (a person)
    #[arg(long, value_name = "STEP")]
    skip: Vec<String>,
    /// The same as --skip scope
    #[arg(long)]
    skip_scope: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Verdict {
    Pass,
    Revise,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Switch {
    On,
    Off,
    Status,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Pace {
    Task,
    All,
}

impl Command {
    /// Where it acts: here, or in the worktree of the unattended run that it means.
    pub fn world(&self, call: &lockgate_app::call::Call) -> Result<World> {
        let (name, may_reach) = match self {
            Self::Approve { which, .. }
            | Self::Advance { which, .. }
            | Self::Reject(Reason { which, .. })
            | Self::Waive { reason: Reason { which, .. }, .. } => (which.run.as_deref(), true),
            Self::Park(named) | Self::Resume(named) => (named.name(), named.name().is_some()),
            _ => (None, false),
        };
        lockgate_app::unattended::world_to_move(call, name, may_reach)
    }
}

impl Named {
    fn name(&self) -> Option<&str> {
        self.name.as_deref().or(self.run.as_deref())
    }
}

impl Skip {
    fn steps(&self) -> Vec<String> {
        self.skip.iter().cloned().chain(self.skip_scope.then(|| "scope".into())).collect()
    }
}

pub fn run(command: &Command, world: &World) -> Result<Output> {
    let in_worktree = |path: &Option<PathBuf>| path.as_ref().map(|path| runs::in_worktree(world, path)).transpose();
    let start = |request: Request| world.transact(|engine| engine.start(&request));
    let said: Said = match command {
        Command::Start { name, workflow, tasks, source, from, skip } => start(Request {
            name: name.clone(),
            workflow: workflow.clone(),
            tasks: in_worktree(tasks)?,
            source: in_worktree(source)?,
            from: from.from.clone(),
            skip: skip.steps(),
            ..Request::default()
        }),
        Command::Project { spec, name, from } => {
            start(runs::plan_request(world, in_worktree(spec)?, name.as_deref(), from.from.clone())?)
        }
        Command::Next { workflow, skip } => world.transact(|engine| engine.next(workflow, &skip.steps())),
        Command::Resume(named) => world.transact(|engine| engine.resume(named.name())),
        Command::Guide(which) => world.transact(|engine| engine.guide(which.run.as_deref())),
        Command::Advance { note, which } => {
            world.transact(|engine| engine.advance(which.run.as_deref(), note.as_deref()))
        }
        Command::Blocked { why } => runs::blocked(world, &why.join(" ")),
        Command::Verdict { verdict, why, which } => world
            .transact(|engine| engine.report_verdict(which.run.as_deref(), *verdict == Verdict::Pass, &why.join(" "))),
        Command::Review { name } => world.transact(|engine| engine.request_review(name.as_deref())),
        Command::Approve { words, which } => {
            world.transact(|engine| engine.approve(which.run.as_deref(), Some(&words.join(" "))))
        }
        Command::Pace { pace, which } => {
            world.transact(|engine| engine.set_pace(which.run.as_deref(), *pace == Pace::Task))
        }
        Command::Reject(Reason { why, which }) => {
            world.transact(|engine| engine.reject(which.run.as_deref(), &why.join(" ")))
        }
        Command::Waive { gate, reason: Reason { why, which } } => {
            world.transact(|engine| engine.waive(which.run.as_deref(), gate, &why.join(" ")))
        }
        Command::Park(named) => world.transact(|engine| engine.park(named.name())),
        Command::Abandon(named) => world.transact(|engine| engine.abandon(named.name())),
        Command::Pause { everywhere } => runs::pause(world, *everywhere),
        Command::Unpause => runs::unpause(world),
        Command::Unblock { scope } => world.transact(|engine| Ok(engine.unblock(scope.as_deref()))),
        Command::Gates { switch } => world.transact(|engine| {
            Ok(engine.switch_pipelines((*switch != Switch::Status).then_some(*switch == Switch::On)))
        }),
    }?;
    Ok(Output::said(said, world))
}
