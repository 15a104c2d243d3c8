//! `docs/reference.md`, generated from the command line and the config's types, and the test that it is current.

use std::fs;

use clap::{Arg, Command, CommandFactory};
use lockgate_core::config::Config;
use serde_json::Value;

use crate::cli::{Cli, EXIT_CODES};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/reference.md");
const REFRESH: &str = "UPDATE_REFERENCE=1 cargo test --bin lockgate reference";

#[test]
fn the_reference_is_current() {
    let text = reference();
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        fs::write(FILE, &text).unwrap();
    }
    let old = lockgate_core::text::decode(&fs::read(FILE).unwrap_or_default());
    let diff = similar::TextDiff::from_lines(&old, &text).unified_diff().context_radius(0).to_string();
    assert!(old == text, "{diff}\ndocs/reference.md is stale. Refresh it with: {REFRESH}");
}

#[test]
fn every_command_and_argument_has_help() {
    for (name, command) in commands("", &Cli::command()) {
        assert!(command.get_about().is_some(), "`{name}` has no help");
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "`{}` of `{name}` has no help", argument.get_id());
        }
    }
}

fn reference() -> String {
    let mut text = format!(
        "# Reference\n\n<!-- Generated. Refresh it with: {REFRESH} -->\n\n## Commands\n\n\
         \"(a person)\" marks what is refused from an agent's shell. {EXIT_CODES}\n\n"
    );
    let mut cli = Cli::command().disable_help_subcommand(true).disable_help_flag(true);
    cli.build();
    for (name, command) in commands("", &cli) {
        let arguments = || command.get_arguments().filter(|argument| !argument.is_hide_set());
        let positionals: String = arguments().filter(|it| it.is_positional()).map(|it| format!(" {it}")).collect();
        let aliases: String = command.get_visible_aliases().map(|alias| format!(" Also `{alias}`.")).collect();
        text += &format!("- **`{name}{positionals}`** {}.{aliases}\n", command.get_about().unwrap_or_default());
        text.extend(arguments().map(argument));
    }
    let schema = schemars::schema_for!(Config).to_value();
    text += &format!(
        "\n## lockgate.toml\n\n{}\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n",
        about(&schema)
    );
    keys("", &schema, &schema, &mut text);
    text
}

/// Every command below `parent` that help shows, with its full name.
fn commands(path: &str, parent: &Command) -> Vec<(String, Command)> {
    let with_its_own = |command: &Command| {
        let name = format!("{path}{}", command.get_name());
        [vec![(name.clone(), command.clone())], commands(&format!("{name} "), command)].concat()
    };
    parent.get_subcommands().filter(|command| !command.is_hide_set()).flat_map(with_its_own).collect()
}

fn argument(argument: &Arg) -> String {
    let short = argument.get_short().map(|short| format!("-{short}, ")).unwrap_or_default();
    let mut line = format!("  - `{short}{argument}` {}", argument.get_help().unwrap_or_default());
    if argument.get_action().takes_values() {
        let values: Vec<String> =
            argument.get_possible_values().iter().map(|it| format!("`{}`", it.get_name())).collect();
        line.extend((!values.is_empty()).then(|| format!(": {}", values.join(", "))));
        line.extend(argument.get_default_values().first().map(|value| format!(". Default: `{}`", value.display())));
    }
    line + ".\n"
}

/// A row for each key of `table`, and of the tables in it.
fn keys(path: &str, table: &Value, root: &Value, text: &mut String) {
    for (key, field) in table["properties"].as_object().into_iter().flatten() {
        let (key, forms) = (format!("{path}{key}"), forms(field, root));
        if let Some(table) = forms.iter().find(|form| form.get("properties").is_some()) {
            keys(&format!("{key}."), table, root, text);
            continue;
        }
        let default = Some(&field["default"]).filter(|it| !["null", "[]", "{}"].contains(&&*it.to_string()));
        let default = default.map(|value| format!("`{value}`").replace(",", ", ")).unwrap_or_default();
        *text += &format!("| `{key}` | {} | {default} | {} |\n", value(field, root), about(field));
        for table in self::forms(&field["additionalProperties"], root) {
            keys(&format!("{key}.NAME."), table, root, text);
        }
    }
}

/// The forms that a value of `schema` may take.
fn forms<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    match (schema["$ref"].as_str(), schema["anyOf"].as_array().or(schema["oneOf"].as_array())) {
        (Some(name), _) => forms(root.pointer(&name[1..]).unwrap(), root),
        (None, Some(all)) => all.iter().flat_map(|form| forms(form, root)).collect(),
        (None, None) => vec![schema],
    }
}

fn value(schema: &Value, root: &Value) -> String {
    let name = |form: &Value| match (
        form["enum"].as_array(),
        form.get("const"),
        form["type"].get(0).unwrap_or(&form["type"]).as_str(),
    ) {
        (Some(all), ..) => all.iter().map(|one| format!("`{one}`")).collect(),
        (_, Some(one), _) => vec![format!("`{one}`")],
        (.., Some("null") | None) => Vec::new(),
        (.., Some("object")) => vec!["table".into()],
        (.., Some("array")) => vec![format!("list of {}s", value(&form["items"], root))],
        (.., Some(other)) => vec![other.into()],
    };
    forms(schema, root).into_iter().flat_map(name).collect::<Vec<_>>().join(", ")
}

fn about(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or_default().replace('\n', " ").replace('|', "\\|")
}
