//! Several forms of each function in one build of Go or Rust. A form is on while the file of its switch is there.

use super::marks::quoted;
use super::old_body::leave;
use super::{Edit, Function, Source, apply, dialect};
use crate::Language;

/// What the line before each form begins with. Its number follows.
const HEADING: &str = "// lockgate form ";

/// This is made beside the switches when one is read by a macro or a build script. What those made stays in the build,
/// whatever is switched later.
pub const READ_IN_A_BUILD: &str = "read-in-a-build";

/// One function, and the forms that it is to have beside its own, each with its number.
pub struct Switched<'a> {
    pub function: &'a Function,
    /// [`Source::can_switch`] holds of them all.
    pub forms: Vec<(usize, Vec<Edit>)>,
}

/// The name of the file that turns the form `number` on.
pub fn switch_file(number: usize) -> String {
    format!("switch-{number}")
}

/// The form that `line` is in, of a text with switches.
pub fn form_at(text: &str, line: usize) -> Option<usize> {
    text.lines().take(line).filter_map(|it| it.strip_prefix(HEADING)).last()?.parse().ok()
}

impl Source {
    /// Whether `edits` give a body that means the same inside another block of `function`.
    pub fn can_switch(&self, function: &Function, edits: &[Edit]) -> bool {
        let signature = &self.text[function.head..function.body.start];
        let results = signature.split_once(&function.parameters).map_or("", |(_, results)| results);
        let means_the_same = match self.language {
            // Each body may give another type.
            Language::Rust => !results.contains("impl "),
            // In a block, `:=` hides a named result from what is deferred.
            Language::Go => !(results.contains('(') && function.tokens.contains("defer func")),
            _ => false,
        };
        means_the_same && function.can_be_marked() && function.has_in_its_body(edits)
    }

    /// The text with those of `all` these forms whose number `is_in`. Their switches are looked for in `folder`.
    pub fn with_switches(&self, all: &[Switched], is_in: impl Fn(usize) -> bool, folder: &str) -> String {
        let mut edits = Vec::new();
        for Switched { function, forms } in all {
            let mut arms = String::new();
            for (number, form) in forms.iter().filter(|(number, _)| is_in(*number)) {
                let file = quoted(&format!("{folder}/{}", switch_file(*number)));
                let body = format!("\n{HEADING}{number}\n{}\n{HEADING}ends\n", function.body_with(&self.text, form));
                if self.language == Language::Go {
                    edits.extend(self.go_switch(*number, &file));
                    arms += &format!(" if lockgate_on_{number}() {{{body}{} }};", leave(self, function));
                } else {
                    arms += &format!(" if {}{body}else ", rust_switch(&file, folder));
                }
            }
            let own = &self.text[function.body.clone()];
            let body = match self.language {
                _ if arms.is_empty() => continue,
                Language::Go => format!("{{{arms}{}", &own[1..]),
                _ => format!("{{{arms}{own} }}"),
            };
            edits.push(Edit::replace(function.body.clone(), body));
        }
        apply(&self.text, &edits)
    }

    /// The forms that make this file `wanted`, if some of `all` do. Those are in the order of their places.
    pub fn forms_in(&self, wanted: &str, all: &[Switched]) -> Option<Vec<usize>> {
        let wanted = self.import_for_marks().map_or(wanted.to_owned(), |import| wanted.replacen(&import.text, "", 1));
        let (mut rest, mut done, mut on) = (wanted.as_str(), 0, Vec::new());
        for Switched { function, forms } in all {
            rest = rest.strip_prefix(&self.text[done..function.body.start])?;
            let after = |edits: &[Edit]| rest.strip_prefix(&function.body_with(&self.text, edits));
            let form = || forms.iter().find_map(|(number, form)| after(form).inspect(|_| on.push(*number)));
            (rest, done) = (after(&[]).or_else(form)?, function.body.end);
        }
        (rest == &self.text[done..]).then_some(on)
    }

    /// It is read on first use, since a function may run before the package's variables have their values.
    fn go_switch(&self, number: usize, file: &str) -> Vec<Edit> {
        let Some(import) = self.import_for_marks() else { return Vec::new() };
        let switch = format!(
            "\nvar lockgate_{number} struct {{ once lockgate_sync.Once; err error }}\n\
             func lockgate_on_{number}() bool {{ it := &lockgate_{number}; \
             it.once.Do(func() {{ _, it.err = lockgate_os.Stat({file}) }}); return it.err == nil }}\n"
        );
        let sync = Edit::insert(import.place.start, "; import lockgate_sync \"sync\"");
        vec![import, sync, Edit::insert(self.text.len(), switch)]
    }

    fn import_for_marks(&self) -> Option<Edit> {
        dialect::of(self.language)?.import_for_marks(&self.text)
    }
}

fn rust_switch(file: &str, folder: &str) -> String {
    format!(
        "{{ extern crate std as lockgate_std; \
         static LOCKGATE_ON: lockgate_std::sync::OnceLock<bool> = lockgate_std::sync::OnceLock::new(); \
         *LOCKGATE_ON.get_or_init(|| {{ \
         let program = lockgate_std::env::current_exe().unwrap_or_default(); \
         let program = program.file_name().unwrap_or_default().to_string_lossy(); \
         if [\"rustc\", \"rustdoc\", \"build-script\"].iter().any(|it| program.starts_with(it)) \
         {{ let _ = lockgate_std::fs::create_dir({}); }} \
         lockgate_std::path::Path::new({file}).exists() }}) }}",
        quoted(&format!("{folder}/{READ_IN_A_BUILD}"))
    )
}
