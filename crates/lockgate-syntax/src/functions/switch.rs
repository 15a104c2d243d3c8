//! Several forms of one function in one build, of which a variable chooses one when the tests run.

use super::{Edit, Function, Source};
use crate::Language;

/// The variable that has the number of the form to run. Any other number leaves every function as it is.
pub const SWITCH: &str = "LOCKGATE_FORM";

impl Source {
    /// Whether `edits` can be one of several forms of `function`. That is so in Rust, where builds are slow, and where a
    /// body means the same inside another block.
    pub fn can_switch(&self, function: &Function, edits: &[Edit]) -> bool {
        self.language == Language::Rust && function.has_in_its_body(edits)
    }

    /// Gives `function` all these numbered `forms` beside its own body.
    pub fn with_switch(&self, function: &Function, forms: &[(usize, &[Edit])]) -> Edit {
        let body = &self.text[function.body.clone()];
        let arm =
            |(number, edits): &(usize, &[Edit])| format!("{number} => {},\n", function.body_with(&self.text, edits));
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
