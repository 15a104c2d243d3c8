//! `lockgate --help`, with its commands in groups and the few that a person needs first.

use clap::Command;

use super::output::{BOLD, paint};

const GROUPS: [(&str, &[&str]); 7] = [
    ("Start here", &["demo", "setup", "init", "status", "approve", "reject", "run"]),
    (
        "When it is in your way",
        &["waive", "pace", "pause", "unpause", "park", "resume", "abandon", "doctor", "recover"],
    ),
    ("Checks and evidence", &["check", "prove", "try", "trust", "review", "verify", "report", "tasks", "log"]),
    (
        "Mostly for the agent",
        &["start", "guide", "advance", "blocked", "verdict", "checkpoint", "handover", "lint-spec"],
    ),
    ("Projects and pipelines", &["project", "next", "workflow", "agents", "gates", "unblock"]),
    ("Rules", &["rules", "learn", "bootstrap", "import"]),
    ("For other programs", &["export", "watch", "statusline", "mcp", "completions", "man", "hook"]),
];

pub fn grouped(cli: Command) -> Command {
    let line = |name: &&str| {
        let about = cli.find_subcommand(name).and_then(Command::get_about).map(ToString::to_string);
        format!("  {}  {}\n", paint(BOLD, format!("{name:11}")), about.unwrap_or_default())
    };
    let group = |(title, names): (&str, &[&str])| {
        format!("{}\n{}\n", paint(BOLD.underline(), format!("{title}:")), names.iter().map(line).collect::<String>())
    };
    let groups = GROUPS.map(group).concat();
    cli.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{groups}{{options}}{{after-help}}"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;
    use lockgate_core::command;

    use super::GROUPS;
    use crate::cli::Cli;

    #[test]
    fn every_command_is_in_one_group_and_in_the_table_of_who_may_give_it() {
        let cli = Cli::command();
        let mut names: Vec<&str> = cli.get_subcommands().map(clap::Command::get_name).collect();
        let mut grouped: Vec<&str> = GROUPS.iter().flat_map(|(_, names)| *names).copied().collect();
        names.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(names, grouped);
        for name in names {
            assert!(command::named(name).is_some(), "`{name}` has no row in the table of commands");
        }
        for row in command::COMMANDS {
            assert!(cli.find_subcommand(row.words.split(' ').next().unwrap()).is_some(), "{}", row.words);
        }
    }
}
