//! Several forms of one function in one build, of which a variable chooses one when the tests run.

use super::{Edit, Function, Source, apply};
use crate::Language;

/// The variable that has the number of the form to run. Any other number leaves every function as it is.
pub const SWITCH: &str = "LOCKGATE_FORM";

impl Source {
    /// Whether `edits` can be one of several forms of `function`. That is so in Rust, where builds are slow, and where a
    /// body means the same inside another block.
    pub fn can_switch(&self, function: &Function, edits: &[Edit]) -> bool {
        let is_in_the_body =
            |edit: &Edit| function.body.start <= edit.place.start && edit.place.end <= function.body.end;
        self.language == Language::Rust && edits.iter().all(is_in_the_body)
    }

    /// Gives `function` all these numbered `forms` beside its own body.
    pub fn with_switch(&self, function: &Function, forms: &[(usize, &[Edit])]) -> Edit {
        let (body, start) = (&self.text[function.body.clone()], function.body.start);
        let arm = |(number, edits): &(usize, &[Edit])| {
            let moved = |edit: &Edit| Edit::replace(edit.place.start - start..edit.place.end - start, &edit.text);
            format!("{number} => {},\n", apply(body, &edits.iter().map(moved).collect::<Vec<_>>()))
        };
        let arms: String = forms.iter().map(arm).collect();
        let text = format!(
            "{{ extern crate std as lockgate_std; \
             static LOCKGATE_FORM: lockgate_std::sync::OnceLock<usize> = lockgate_std::sync::OnceLock::new(); \
             match *LOCKGATE_FORM.get_or_init(|| lockgate_std::env::var(\"{SWITCH}\").map_or(0, |it| it.parse().unwrap_or(0))) \
             {{ {arms} _ => {body} }} }}"
        );
        Edit::replace(function.body.clone(), text)
    }
}
