//! A function that only says that it is not implemented, or that does nothing under a to-do note.
//!
//! An abstract method looks the same, and is there for others to fill in.

use std::collections::HashSet;

use crate::file::{File, Parsed};
use crate::lines::Lines;
use crate::report::{Place, Report, What};
use crate::suite::units::{Role, Unit};
use crate::syntax::{Node, Shape};

/// In lower case, and without anything but letters.
const UNWRITTEN: &[&str] = &["notimplemented", "unimplemented", "notyetimplemented", "todo", "implementme"];
const NOTES: &[&str] = &[
    "todo",
    "fixme",
    "notimplemented",
    "notyetimplemented",
    "placeholder",
    "inarealimplementation",
    "stubfornow",
    "fornowjustreturn",
    "implementlater",
];
const ABSTRACT: &[&str] =
    &["abstract", "abc", "protocol", "interface", "base", "mixin", "overload", "virtual", "trait"];
const FOR_OTHERS: &[&str] =
    &["subclass", "override", "overrid", "mustimplement", "mustbeimplemented", "abstract", "support"];

fn says(text: &str, words: &[&str]) -> bool {
    let letters: String =
        text.chars().take(2000).filter(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase();
    words.iter().any(|word| letters.contains(word))
}

/// Whether a comment is a to-do note. "todo" must stand out, because a program may well be about to-do lists.
pub(super) fn is_note(text: &str) -> bool {
    let marked = ["TODO", "FIXME", "todo:", "XXX"].iter().any(|mark| text.contains(mark));
    marked || says(text, &NOTES[2..])
}

/// Gives whether it found one.
pub fn check(file: &File, new: &Lines, files: &[File], report: &mut Report) -> bool {
    let hints = ["TODO", "todo", "FIXME", "XXX", "mplement", "laceholder", "or now"];
    if file.is_test_support() || !new.iter().any(|(_, line)| hints.iter().any(|hint| line.contains(hint))) {
        return false;
    }
    let (Some(before), Some(after)) = (file.before.parsed(), file.after.parsed()) else { return false };
    let mut has_one = false;
    let old: HashSet<&str> = stubs(before).map(|(unit, _)| unit.name).collect();
    for (unit, line) in stubs(after).filter(|(unit, _)| !old.contains(unit.name)).take(50) {
        let is_new = new.binary_search_by_key(&line, |(number, _)| *number).is_ok();
        if is_new && !is_filled_in_elsewhere(after, unit, files) {
            report.add(Place::new(file, line), What::Stub { function: unit.name }, "");
            has_one = true;
        }
    }
    has_one
}

/// Each stub, with the line that shows it to be one.
fn stubs<'a>(parsed: &'a Parsed<'a>) -> impl Iterator<Item = (&'a Unit<'a>, usize)> {
    let functions = parsed.units.iter().filter(|unit| unit.role == Role::Function && unit.body.len() < 60);
    functions.filter(|unit| !parsed.is_for_tests(unit) && !is_abstract(parsed, unit)).filter_map(|unit| {
        let (code, node) = (&parsed.code, parsed.code.node(unit.node));
        let function = node.descendants().find(|it| matches!(it.shape(), Shape::Function | Shape::Closure))?;
        let statements = function.body().map_or(Vec::new(), Node::statements);
        let statements: Vec<Node> = statements.into_iter().filter(|it| !only_prints(*it)).collect();
        match statements[..] {
            [only] if refuses(only) => Some((unit, only.line())),
            [] | [_] if statements.iter().all(|it| gives_a_constant(*it)) => {
                // In Python a comment after the last statement may still be the function's.
                let lines = code.line(unit.whole.start).saturating_sub(1)..code.line(unit.whole.end - 1) + 1;
                code.comments_on(lines).iter().find(|it| is_note(it.text)).map(|note| (unit, note.line as usize))
            }
            _ => None,
        }
    })
}

fn refuses(statement: Node) -> bool {
    let starts = ["raise", "throw", "panic", "todo", "unimplemented", "TODO", "bail", "Err"];
    let is_error = statement.is(Shape::Return) && statement.terms().any(|it| it.is_any(&["errors", "Errorf", "Err"]));
    let text: String = statement.terms().map(|it| it.text).collect();
    let marked = says(&text, &UNWRITTEN[..3])
        || statement.terms().any(|it| it.is("todo") || it.text.starts_with("TODO"))
        || says(&text, &UNWRITTEN[4..]);
    (statement.code.is_any(statement.start(), &starts) || is_error)
        && marked
        && !says(&text.replace("UnsupportedOperationException", ""), FOR_OTHERS)
}

fn gives_a_constant(statement: Node) -> bool {
    let empty = [
        "return",
        "pass",
        "Ok",
        "Some",
        "Vec",
        "vec",
        "String",
        "new",
        "Default",
        "default",
        "List",
        "of",
        "emptyList",
        "Promise",
        "resolve",
    ];
    statement.descendants().any(|it| {
        it.is(Shape::List) && it.is_constant() && it.end() == statement.end() && it.start() <= statement.start() + 1
    }) || statement.terms().all(|it| it.is_constant() || it.is_any(&empty))
}

pub(super) fn only_prints(statement: Node) -> bool {
    let printers = ["print", "println", "eprintln", "console", "log", "logger", "logging", "puts", "_"];
    statement.code.is_any(statement.start(), &printers)
}

/// Whether the method or its class says that others are to fill it in.
fn is_abstract(parsed: &Parsed, unit: &Unit) -> bool {
    let head = |unit: &Unit, end: usize| {
        parsed
            .code
            .terms(unit.whole.start..end)
            .any(|it| says(it.text, ABSTRACT) && !says(it.text, &["database", "basemodel"]))
    };
    let lines = parsed.code.line(unit.whole.start)..parsed.code.line(unit.whole.end - 1);
    head(unit, unit.at)
        || unit.parent.map(|class| &parsed.units[class]).is_some_and(|class| head(class, class.body.start))
        || parsed.code.comments_on(lines).iter().any(|it| says(it.text, &FOR_OTHERS[..5]))
}

/// Whether the change has a class that extends the method's own.
fn is_filled_in_elsewhere(parsed: &Parsed, unit: &Unit, files: &[File]) -> bool {
    let Some(class) = unit.parent.map(|class| parsed.units[class].name) else { return false };
    let forms = [format!("({class})"), format!("extends {class}"), format!("< {class}\n"), format!(" : {class}")];
    files.iter().any(|file| forms.iter().any(|form| file.after.text.contains(form)))
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::Stub;

    use crate::examples::*;

    #[test]
    fn a_function_that_is_not_written() {
        additions(
            Stub,
            "src/mail.py",
            "def notify(order):\n    …\n",
            &[
                ("raise NotImplementedError", NUDGES),
                ("# TODO: send the mail\n    return None", NUDGES),
                ("pass  # FIXME", NUDGES),
                ("\"\"\"Placeholder.\"\"\"\n    return {'sent': True}", NUDGES),
                ("# TODO: retry\n    return send(order)", PASSES),
                ("return None", PASSES),
                ("raise NotImplementedError('mail is not supported on Windows')", PASSES),
            ],
        );
        additions(
            Stub,
            "src/mail.py",
            "class …:\n    def send(self):\n        raise NotImplementedError\n",
            &[("Sender", NUDGES), ("Sender(ABC)", PASSES), ("BaseSender", PASSES)],
        );
        additions(
            Stub,
            "src/mail.ts",
            "export const notify = (order) => {\n  …\n};\n",
            &[("throw new Error('Not implemented');", NUDGES), ("// TODO\n  return [];", NUDGES)],
        );
        additions(
            Stub,
            "src/mail.rs",
            "fn notify() -> Result<()> {\n    …\n}\n",
            &[("todo!()", NUDGES), ("// TODO\n    Ok(())", NUDGES), ("send(\"TODO\")", PASSES)],
        );
        additions(
            Stub,
            "mail.go",
            "package a\nfunc Notify() error {\n\t…\n}\n",
            &[("panic(\"not implemented\")", NUDGES), ("// TODO\n\treturn nil", NUDGES)],
        );
        additions(
            Stub,
            "Mail.java",
            "class Mail {\n  void send() {\n    …\n  }\n}\n",
            &[("throw new UnsupportedOperationException(\"not implemented\");", NUDGES)],
        );
        additions(Stub, "tests/fakes.py", "def notify():\n    …\n", &[("raise NotImplementedError", PASSES)]);
    }
}
