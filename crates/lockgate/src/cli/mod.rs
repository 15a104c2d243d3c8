//! The command line. Each command gives an [`Output`], which a terminal prints and a hook turns into its reply.

mod agents;
mod check;
mod demo;
mod doctor;
mod export;
mod handover;
mod help;
mod import;
mod init;
mod log;
mod manual;
mod mcp;
mod output;
mod prove;
mod recover;
mod report;
mod rules;
mod run;
mod setup;
mod status;
pub mod statusline;
mod tasks;
mod try_app;
pub mod typed;
mod unattended;
mod verify;
mod workflow;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::output::Output;
use lockgate_app::call::Call;

const EXIT_CODES: &str =
    "Exit codes: 0 fine, 1 error, 2 usage, 10 a gate or health check is not met, 11 drift, 15 refused.";

/// Stops a coding agent from calling work done before it is
#[derive(Parser)]
#[command(name = "lockgate", version,  after_help = EXIT_CODES, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Play a scripted agent against the gates, in a scratch repository
    Demo(demo::Args),
    /// Install lockgate into a host, upgrade it, or remove it (a person)
    Setup(setup::Args),
    /// Write lockgate.toml from the project's stack, and trust it (a person)
    Init(init::Args),
    /// Let hooks use lockgate.toml and the project's workflows as they now are (a person)
    Trust,
    /// Show each run's steps and evidence, what is stale, and who must act
    Status(status::Args),
    #[command(flatten)]
    Run(run::Command),
    /// Work through a task list unattended, with one judged commit a task (a person)
    #[command(name = "run")]
    Unattended(unattended::Args),
    /// Run the trusted checks, each once for the files as they are
    Check(check::Args),
    /// Take the change out of a copy, and see which tests notice
    Prove(prove::Args),
    /// Start the app in a copy, open its pages, and follow its scenarios
    Try(try_app::Args),
    /// Count the tasks in a list
    Tasks(tasks::Args),
    /// Show the ledger's entries
    Log(log::Args),
    /// Check a change against its base, with no ledger and no host, as in CI
    Verify(verify::Args),
    /// Write what was proved as a page, or as Markdown for a pull request
    Report(report::Args),
    /// List, show and check workflows
    Workflow(workflow::Args),
    /// List the agents that have a verification pipeline
    Agents(agents::Args),
    /// See, add and tend the rules learned from corrections
    Rules(rules::Args),
    /// Distil rules from the prompts logged since the last time
    Learn(rules::LearnArgs),
    /// Distil rules from past transcripts
    Bootstrap(rules::BootstrapArgs),
    /// Point out requirements that would fit any product
    LintSpec(rules::LintArgs),
    /// Leave a note that is given back after compaction
    Checkpoint(handover::CheckpointArgs),
    /// Leave a handover for the next conversation, or show the last one
    Handover(handover::Args),
    /// Check that lockgate is installed and working
    Doctor(doctor::Args),
    /// Do what `doctor` does, once or for as long as it runs, and print what changes
    Watch(doctor::WatchArgs),
    /// Repair the store after a crash, and find work that is in no ledger (a person)
    Recover(recover::Args),
    /// Carry on from the files of the tools that lockgate replaces (a person)
    Import(import::Args),
    /// Give the ledger as JSON Lines, or send it as OTLP spans
    Export(export::Args),
    /// Print one line for Claude Code's status bar
    Statusline,
    /// Serve the status and the next action over MCP, on standard input and output
    Mcp,
    /// Print completions for a shell
    Completions(manual::CompletionsArgs),
    /// Print the man page
    Man(manual::ManArgs),
    /// Answer one event of a host, read from standard input
    Hook {
        /// The host
        #[arg(value_parser = lockgate_hosts::ALL.map(|host| host.name()))]
        host: String,
    },
}

pub fn main() -> u8 {
    let matches = help::grouped(Cli::command()).get_matches();
    match Call::from_shell() {
        Ok(call) => output::print(run(&matches, &call), &call),
        Err(error) => output::print(Err(error), &Call::at("".into())),
    }
}

fn run(matches: &clap::ArgMatches, call: &Call) -> Result<Output> {
    if let Some((name, arguments)) = matches.subcommand() {
        call.authorize(name)?;
        // A use of a command may have a rule of its own, as `rules drop` and `gates off` have.
        let switch = || arguments.try_get_raw("switch").ok()??.next()?.to_str();
        if let Some(word) = arguments.subcommand_name().or_else(switch) {
            call.authorize(&format!("{name} {word}"))?;
        }
    }
    // These are about the folder that they are given in.
    let is_local =
        matches!(matches.subcommand_name(), Some("init" | "trust" | "verify" | "prove" | "start" | "run" | "check"));
    let call = &if is_local { call.clone() } else { lockgate_app::places::with_its_run(call.clone()) };
    match Cli::from_arg_matches(matches)?.command {
        Command::Demo(args) => demo::run(&args),
        Command::Setup(args) => setup::run(&args),
        Command::Init(args) => init::run(&args, &call.world()?),
        Command::Trust => init::trust(&call.world()?),
        Command::Status(args) => status::run(&args, call),
        Command::Run(command) => run::run(&command, &command.world(call)?),
        Command::Unattended(args) => unattended::run(&args, call),
        Command::Check(args) => check::run(&args, &call.world()?),
        Command::Prove(args) => prove::run(&args, call),
        Command::Try(args) => try_app::run(&args, call),
        Command::Tasks(args) => tasks::run(&args, call),
        Command::Log(args) => log::run(&args, &call.world()?),
        Command::Verify(args) => verify::run(&args, call),
        Command::Report(args) => report::run(&args, call),
        Command::Workflow(args) => workflow::run(&args, call),
        Command::Agents(args) => agents::run(&args, call),
        Command::Rules(args) => rules::run(&args, call),
        Command::Learn(args) => rules::learn(&args, call),
        Command::Bootstrap(args) => rules::bootstrap(&args, call),
        Command::LintSpec(args) => rules::lint(&args, call),
        Command::Checkpoint(args) => handover::checkpoint(&args, call),
        Command::Handover(args) => handover::run(&args, call),
        Command::Doctor(args) => doctor::run(&args, call),
        Command::Watch(args) => doctor::watch(&args, call),
        Command::Recover(args) => recover::run(&args, call),
        Command::Import(args) => import::run(&args, call),
        Command::Export(args) => export::run(&args, call),
        Command::Mcp => mcp::run(call),
        Command::Completions(args) => manual::completions(&args),
        Command::Man(args) => manual::man(&args),
        Command::Statusline | Command::Hook { .. } => anyhow::bail!("This command takes no other arguments."),
    }
}
