//! Makefiles and justfiles.

pub const FILES: [&str; 6] = ["justfile", "Justfile", ".justfile", "GNUmakefile", "Makefile", "makefile"];

pub struct Recipe<'a> {
    /// Of its heading, from 1.
    pub line: usize,
    pub names: Vec<&'a str>,
    /// It cannot be run without an argument.
    pub has_parameters: bool,
    /// The recipes that are run before it.
    pub needs: Vec<&'a str>,
    pub commands: Vec<Command>,
}

/// One line of a recipe, with the lines that continue it. Each has a shell of its own.
pub struct Command {
    pub line: usize,
    pub text: String,
    /// It begins with `-`, so its failure does not count.
    pub is_ignored: bool,
}

/// The program that reads the file of this `name`.
pub fn program(name: &str) -> &'static str {
    if name.ends_with("ustfile") { "just" } else { "make" }
}

/// The recipes in the `text` of the file of this `name`.
pub fn parse<'a>(name: &str, text: &'a str) -> Vec<Recipe<'a>> {
    let lines: Vec<(usize, &str)> = (1..).zip(text.lines()).collect();
    let blocks = lines.chunk_by(|_, (_, next)| next.is_empty() || next.starts_with(['\t', ' ', '#']));
    blocks.filter_map(|block| recipe(program(name), block)).collect()
}

fn recipe<'a>(program: &str, block: &[(usize, &'a str)]) -> Option<Recipe<'a>> {
    let ((line, heading), body) = block.split_first()?;
    let (head, needs) = heading.split_once(':').filter(|(_, rest)| !rest.starts_with('='))?;
    let mut names: Vec<&str> = head.trim_start_matches('@').split_whitespace().collect();
    if names.first()?.starts_with(['.', '#']) || (program == "make" && head.contains('=')) {
        return None;
    }
    let parameters = if program == "just" { names.split_off(1) } else { Vec::new() };
    let command = |lines: &[(usize, &str)]| {
        let text: Vec<&str> = lines.iter().map(|(_, text)| text.trim_end_matches('\\')).collect();
        let text = text.join(" ").replace("$(MAKE)", "make");
        let is_ignored = text.trim_start().trim_start_matches('@').starts_with('-');
        Command { line: lines[0].0, text: text.trim_start_matches(['\t', ' ', '@', '-']).into(), is_ignored }
    };
    Some(Recipe {
        line: *line,
        names,
        has_parameters: parameters.iter().any(|it| !it.starts_with('*') && !it.contains('=')),
        needs: needs.split('#').next().unwrap_or_default().split_whitespace().collect(),
        commands: body.chunk_by(|(_, line), _| line.ends_with('\\')).map(command).collect(),
    })
}

/// `commands` as one script.
pub fn script<'a>(commands: impl IntoIterator<Item = &'a Command>) -> String {
    commands.into_iter().map(|command| format!("{}\n", command.text)).collect()
}
