//! `lockgate run`.

use std::num::{NonZeroU8, NonZeroU32};
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::SignedDuration;
use lockgate_app::call::Call;
use lockgate_app::runs;
use lockgate_app::unattended::{self, Request};
use lockgate_core::config::{RunSettings, Vendor};
use lockgate_core::text;

use super::output::{Output, say};

#[derive(clap::Args)]
pub struct Args {
    /// The run's name. Its branch is lockgate/NAME
    name: String,
    /// The task list. Default: .lifecycle/NAME/tasks.md
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    /// The host that does the work
    #[arg(long, default_value = "claude", value_parser = vendor())]
    host: Vendor,
    /// The host that reviews it. Default: `[review] cli`, or else the same host
    #[arg(long, value_name = "HOST", value_parser = vendor())]
    critic_host: Option<Vendor>,
    /// How many tasks marked [P] may run side by side
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroU8,
    /// The workflow
    #[arg(long, default_value = "feature")]
    workflow: String,
    /// How many conversations one task may have, in place of `[run] tries`
    #[arg(long, value_name = "N")]
    tries: Option<NonZeroU32>,
    /// The deadline of one conversation, such as 30m, in place of `[run] task_time`
    #[arg(long, value_name = "TIME", value_parser = RunSettings::parse_time)]
    task_time: Option<SignedDuration>,
    /// The deadline of the whole command, such as 8h, in place of `[run] max_time`
    #[arg(long, value_name = "TIME", value_parser = RunSettings::parse_time)]
    max_time: Option<SignedDuration>,
    /// The limit of cost in US dollars, in place of `[run] max_cost`
    #[arg(long, value_name = "DOLLARS", value_parser = RunSettings::parse_cost)]
    max_cost: Option<f64>,
    /// Begin although a check fails before the first task, as it does when the plan is to mend it
    #[arg(long)]
    from_red: bool,
    /// Arguments for the host, such as its permissions. They go to it unchanged
    #[arg(last = true, value_name = "HOST_ARGUMENTS")]
    arguments: Vec<String>,
}

fn vendor() -> impl TypedValueParser<Value = Vendor> {
    PossibleValuesParser::new(["claude", "codex", "gemini", "copilot"])
        .try_map(|name| name.parse::<Vendor>().or(Err("no such host")))
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let tasks = args.tasks.as_ref().map(|path| runs::in_worktree(&call.world()?, path)).transpose()?;
    let limit = |settings: &mut RunSettings| {
        settings.tries = args.tries.unwrap_or(settings.tries);
        settings.task_time = args.task_time.unwrap_or(settings.task_time);
        settings.max_time = args.max_time.unwrap_or(settings.max_time);
        settings.max_cost = args.max_cost.unwrap_or(settings.max_cost);
    };
    let ending = unattended::run(
        call,
        &Request {
            name: &args.name,
            tasks,
            workflow: &args.workflow,
            host: args.host,
            critic: args.critic_host,
            arguments: &args.arguments,
            jobs: args.jobs.get().into(),
            from_red: args.from_red,
            limit: &limit,
            // The run goes on when nobody is reading.
            show: |line| _ = say(&text::printable(line)),
        },
    )?;
    Ok(Output::plain(ending.text).met_if(ending.is_done))
}
