//! Several forms of each function in one file of Python or JavaScript, of which a runtime chooses one for each run of a
//! test. The runtime is `trials.py` or `trials.js`, beside the runners.

use super::marks::{Entry, quoted};
use super::{Edit, Function, Source, apply, dialect};
use crate::Language;
use crate::language::javascript::ALWAYS;

/// One function, and the faulty forms that it is to have beside its own.
pub struct Forms<'a> {
    pub function: &'a Function,
    /// What the runtime is told each time that the function is entered.
    pub mark: usize,
    /// Each with its number. [`Source::can_be_a_form`] holds of them all.
    pub forms: Vec<(usize, &'a [Edit])>,
}

impl Source {
    pub fn can_have_forms(&self) -> bool {
        matches!(self.language, Language::Python | Language::JavaScript | Language::TypeScript | Language::Tsx)
    }

    /// Whether `edits` give a body that can stand beside that of `function`.
    pub fn can_be_a_form(&self, function: &Function, edits: &[Edit]) -> bool {
        function.has_in_its_body(edits)
            && match (self.language, &function.entry) {
                // A body on the line of its `def` has no room for more lines.
                (Language::Python, Some(Entry::Statement { after, .. })) => {
                    after.starts_with('\n') || !function.body_with(&self.text, edits).contains('\n')
                }
                // `super()` may not be called in a branch.
                _ => function.name != "constructor",
            }
    }

    /// What empties `function` only while the expression `condition` is true. None but in JavaScript and TypeScript.
    pub fn emptied_while(&self, function: &Function, condition: &str) -> Option<Edit> {
        let edit = function.emptied.first()?.first().filter(|it| self.can_have_forms() && it.text.contains(ALWAYS))?;
        Some(Edit { text: edit.text.replacen(ALWAYS, condition, 1), ..edit.clone() })
    }

    /// The text with `all` these forms in it. `loading` is the mark of the file itself, and `folder` has the runtime.
    pub fn with_forms(&self, all: &[Forms], loading: usize, folder: &str) -> String {
        let mut edits = Vec::new();
        if self.language == Language::Python {
            let import = format!(
                "\nimport sys as _lockgate; _lockgate.path.append({}); import lockgate_trials as _lockgate; \
                 _lockgate.load({loading})\n",
                quoted(folder)
            );
            let place = dialect::of(self.language).and_then(|python| python.import_for_marks(&self.text));
            edits.extend(place.map(|edit| Edit { text: import, ..edit }));
            edits.extend(all.iter().flat_map(|forms| self.python_forms(forms)));
        } else {
            // It is in a string, which no bundler reads.
            let load = format!(
                "(fs => (0, eval)(fs.readFileSync({0} + '/lockgate_trials.js', 'utf8'))(fs, {0}))\
                 ((globalThis.process.getBuiltinModule || require)('fs'))",
                quoted(folder)
            );
            let start = if self.text.starts_with("#!") { self.text.find('\n').map_or(0, |at| at + 1) } else { 0 };
            edits.push(Edit::insert(start.max(self.code.start), "/**/// @ts-nocheck\n"));
            edits.extend(all.iter().flat_map(|forms| self.script_forms(forms)));
            // A declaration is hoisted, so it is there even for a function that is called in a cycle of imports.
            let runtime = format!(
                "\n;function _lockgate() {{ return globalThis._lockgate_trials || \
                 (globalThis._lockgate_trials = eval({})) }}\n_lockgate().load({loading});\n",
                quoted(&load)
            );
            edits.push(Edit::insert(self.code.end, runtime));
        }
        apply(&self.text, &edits)
    }

    /// Each form is a function of its own, whose code the runtime puts in place of the real one's. In one body, a name
    /// that one form assigns would be local in all the others.
    fn python_forms(&self, Forms { function, mark, forms }: &Forms) -> Vec<Edit> {
        let Some(Entry::Statement { at, after, .. }) = &function.entry else { return Vec::new() };
        let enter = format!("_lockgate.enter({mark}){after}");
        let mut edits = vec![Edit::insert(*at, &enter)];
        let indent = super::nodes::indent(&self.text, function.whole.start);
        let head = &self.text[function.head..function.body.start];
        let named = head.find("def").map_or(0, |at| at + "def".len());
        let head = format!("{}{}", &head[..named], head[named..].replacen(&function.name, "__lockgate__", 1));
        for (number, form) in forms {
            let body = function.body_with(&self.text, form);
            let code = format!("@_lockgate.form({number})\n{indent}{head}{enter}{body}\n{indent}");
            edits.push(Edit::insert(function.whole.start, code));
        }
        let numbers: Vec<usize> = forms.iter().map(|(number, _)| *number).collect();
        edits.push(Edit::insert(function.head, format!("@_lockgate.switch({numbers:?})\n{indent}")));
        edits
    }

    fn script_forms(&self, Forms { function, mark, forms }: &Forms) -> Vec<Edit> {
        let enter = format!("_lockgate().enter({mark})");
        if let Some(Entry::Statement { at, before, after }) = function.entry.as_ref().filter(|_| forms.is_empty()) {
            return vec![Edit::insert(*at, format!("{before}{enter}{after}"))];
        }
        let statement = |edits: &[Edit]| match function.body_with(&self.text, edits) {
            block if block.starts_with('{') => format!("{block} return;\n"),
            expression => format!("return ({expression}\n);\n"),
        };
        let cases: String = forms.iter().map(|(number, form)| format!("case {number}: {}", statement(form))).collect();
        let body = format!("{{ switch ({enter}) {{ {cases} default: {} }} }}", statement(&[]));
        vec![Edit::replace(function.body.clone(), body)]
    }
}
