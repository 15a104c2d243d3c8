//! `lockgate rules` and `lockgate lint-spec`.

mod learning;

use std::path::PathBuf;

use anyhow::{Context, Result};
use lockgate_app::learn::domains_in_hand;
use lockgate_core::command::Actor;
use lockgate_rules::{Change, Entry, Library, NewRule, Pattern};
use serde_json::json;

pub use self::learning::{BootstrapArgs, LearnArgs, bootstrap, learn};
use super::output::{BOLD, DIM, Output, paint};
use lockgate_app::call::Call;
use lockgate_system::files;

const NO_RULES: &str = "No rule has been learned yet. `lockgate rules list --all` shows the checklists.";
const UPKEEP: &str = "To act on one: /lockgate:rules keep ID, scope ID NAME, reword ID TEXT, drop ID or merge ID INTO.";

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the learned rules and the team's
    List {
        /// Also the plain checklist lines
        #[arg(long)]
        all: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print every rule that applies here, shortened for the builder
    Context {
        /// Such as `payments`. Default: those that the open run's task list names
        domains: Vec<String>,
    },
    /// Show one rule in full, with its origin and usage
    Show {
        /// The rule
        id: String,
    },
    /// Flag the rules that deserve a second look
    Audit {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Add a rule
    Add(AddArgs),
    /// Take back the latest change of the rules (a person)
    Undo,
    /// Let a rule's pattern hold work (a person)
    Confirm {
        /// The rule
        id: String,
    },
    /// Stamp rules as reviewed today (a person)
    Keep {
        /// The rules
        #[arg(required = true)]
        ids: Vec<String>,
    },
    /// Limit a rule to a project or a folder of projects (a person)
    Scope {
        /// The rule
        id: String,
        /// The folder's name. With none, the rule applies everywhere
        name: Vec<String>,
    },
    /// Give a rule a new text; its usage follows (a person)
    Reword {
        /// The rule
        id: String,
        /// The new text
        #[arg(required = true, allow_hyphen_values = true)]
        text: Vec<String>,
    },
    /// Remove rules, so that they are not learned again (a person)
    Drop {
        /// The rules
        #[arg(required = true)]
        ids: Vec<String>,
    },
    /// Fold one rule into another, which takes over its usage (a person)
    Merge {
        /// The rule that goes
        id: String,
        /// The rule that stays
        into: String,
    },
}

#[derive(clap::Args)]
struct AddArgs {
    /// The general lesson, in one sentence
    #[arg(required = true)]
    text: Vec<String>,
    /// Its checklist: `core`, `style` or a domain such as `payments`
    #[arg(long, default_value = "core")]
    domain: String,
    /// What was missed, in a few words
    #[arg(long)]
    cause: Option<String>,
    /// Only for this project. Default where the agent adds it, but for style
    #[arg(long, conflicts_with = "scope")]
    here: bool,
    /// For every project. Default where a person adds it
    #[arg(long, conflicts_with_all = ["here", "scope"])]
    everywhere: bool,
    /// Only for the project, or the folder of projects, of this name
    #[arg(long, value_name = "NAME")]
    scope: Option<String>,
    /// Write it to .lifecycle/rules/, for the team
    #[arg(long)]
    team: bool,
    /// A regular expression that no added line may match, once a person has confirmed it
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pattern: Option<String>,
    /// Where the pattern applies: a folder or a glob. Default: everywhere
    #[arg(long, requires = "pattern")]
    path: Vec<String>,
}

pub fn run(args: &Args, call: &Call) -> Result<Output> {
    let library = call.library()?;
    let change = |changes: Vec<Change>| {
        let outcome = library.apply(&changes, if call.actor == Actor::Person { "person" } else { "agent" })?;
        if call.actor == Actor::Agent {
            library.keep_untold(&outcome.done)?;
        }
        let lines = [outcome.done, outcome.warnings].concat();
        Ok(Output::plain(if lines.is_empty() { "It is so already.".into() } else { lines.join("\n") }))
    };

    match args.command.as_ref().unwrap_or(&Command::List { all: false, json: false }) {
        Command::List { all, json } => list(&library, *all, *json),
        Command::Context { domains } => {
            let named = domains.iter().flat_map(|names| names.split(',')).map(String::from);
            let domains = if domains.is_empty() { domains_in_hand(call) } else { named.collect() };
            Ok(Output::plain(library.builder_context(&domains)?))
        }
        Command::Show { id } => Ok(Output::plain(library.show(id)?)),
        Command::Audit { json: true } => Output::json(&library.audit()?),
        Command::Audit { json: false } => {
            let audit = library.audit()?;
            let is_clean = audit.rules.is_empty() && audit.over_budget.is_empty();
            Ok(Output::plain(format!("{audit}{}", if is_clean { "" } else { UPKEEP })))
        }
        Command::Add(args) => change(vec![Change::Add(new_rule(args, call)?)]),
        Command::Undo => Ok(Output::plain(format!("Taken back:\n  {}", library.undo()?.join("\n  ")))),
        Command::Confirm { id } => Ok(Output::plain(format!("The scan now enforces {}", library.confirm(id)?))),
        Command::Keep { ids } => change(ids.iter().map(|id| Change::Keep { id: id.clone() }).collect()),
        Command::Drop { ids } => change(ids.iter().map(|id| Change::Drop { id: id.clone() }).collect()),
        Command::Scope { id, name } => {
            change(vec![Change::Scope { id: id.clone(), scope: (!name.is_empty()).then(|| name.join(" ")) }])
        }
        Command::Reword { id, text } => change(vec![Change::Reword { id: id.clone(), text: text.join(" ") }]),
        Command::Merge { id, into } => change(vec![Change::Merge { id: id.clone(), into: into.clone() }]),
    }
}

fn list(library: &Library, all: bool, as_json: bool) -> Result<Output> {
    let entries: Vec<Entry> = library.entries()?.into_iter().filter(|entry| all || entry.learned).collect();
    if as_json {
        return Output::json(&json!({"rules": entries}));
    }
    let mut lines = Vec::new();
    for of_file in entries.chunk_by(|a, b| a.file == b.file) {
        lines.push(paint(BOLD, of_file[0].file.to_string_lossy()));
        lines.extend(of_file.iter().map(|entry| match entry.applies {
            true => format!("  {entry}"),
            false => paint(DIM, format!("  {entry} (not here)")),
        }));
    }
    lines.extend(entries.is_empty().then(|| NO_RULES.into()));
    lines.extend(library.status()?.to_string().lines().map(|line| paint(DIM, line)));
    Ok(Output::styled(lines.join("\n")))
}

fn new_rule(args: &AddArgs, call: &Call) -> Result<NewRule> {
    let project = || {
        let root = call.repo.as_ref().context("`--here` needs a git repository")?.main_root();
        anyhow::Ok(root.file_name().unwrap_or_default().to_string_lossy().into_owned())
    };
    // A lesson stays where it was learned, unless someone says that it is general.
    let is_general = args.everywhere || args.team || args.scope.is_some() || args.domain.eq_ignore_ascii_case("style");
    let is_here = args.here || (call.actor == Actor::Agent && call.repo.is_some() && !is_general);
    Ok(NewRule {
        text: args.text.join(" "),
        checklist: args.domain.clone(),
        scope: if is_here { Some(project()?) } else { args.scope.clone() },
        cause: args.cause.clone(),
        pattern: args.pattern.clone().map(|regex| Pattern { regex, paths: args.path.clone() }),
        team: args.team,
    })
}

#[derive(clap::Args)]
pub struct LintArgs {
    /// A spec in Markdown
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn lint(args: &LintArgs, call: &Call) -> Result<Output> {
    let found = lockgate_rules::lint_spec(&files::named_document(&call.cwd.join(&args.file))?);
    if args.json {
        return Output::json(&json!({"vague": found}));
    }
    let lines: Vec<String> = found.iter().map(|vague| format!("{}:{vague}", args.file.display())).collect();
    Ok(Output::plain(if lines.is_empty() { "No vague requirement was found.".into() } else { lines.join("\n") }))
}
