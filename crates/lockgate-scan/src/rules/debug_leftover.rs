//! A new breakpoint or debug print.

use crate::file::{File, Side};
use crate::lines::{self, Lines};
use crate::report::{Place, Report, What};
use crate::syntax::Shape;
use lockgate_core::project::path;

pub fn check(file: &File, new: &Lines, report: &mut Report) {
    let Some(dialect) = file.dialect() else { return };
    // Printing is the job of a program's entry point, and of a file that already did.
    let entry = |name: &str| matches!(name, "bin" | "cli" | "main" | "scripts" | "tools" | "examples" | "benchmarks");
    let prints = path::folders(file.path).chain([path::stem(file.path)]).any(entry)
        || file.after.text.starts_with("#!")
        || file.before.text.contains("console.log(");
    let new: Lines = new.iter().copied().filter(|(_, code)| !(prints && code.contains("console."))).collect();
    if lines::may_match(&new, dialect.debug) {
        for (line, code) in lines::added(&new, leftovers(&file.before), leftovers(&file.after)) {
            report.add(Place::new(file, line), What::Debug { code }, code);
        }
    }
}

fn leftovers(side: &Side) -> Vec<usize> {
    let Some(code) = side.parsed().map(|parsed| &parsed.code) else { return Vec::new() };
    let is_declared = |at: usize| code.node_at(at).parent().is_some_and(|parent| parent.is(Shape::Function));
    let is_variable =
        |end: usize| code.is_any(end - 1, &["debugger", "byebug"]) && code.is_any(end, &[":", ".", "=", ","]);
    let found =
        code.matches(code.all(), code.dialect.debug).filter(|it| !is_declared(it.start) && !is_variable(it.end));
    found.map(|found| code.line(found.start)).collect()
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::DebugLeftover;

    use crate::examples::*;

    #[test]
    fn in_code_and_not_in_a_mention() {
        additions(
            DebugLeftover,
            "src/a.py",
            "…\n",
            &[("breakpoint()", NUDGES), ("# breakpoint()", PASSES), ("def breakpoint(): pass", PASSES)],
        );
        additions(
            DebugLeftover,
            "src/a.js",
            "…\n",
            &[("console.log(a);", NUDGES), ("const debug = { debugger: 1 };", PASSES)],
        );
        additions(DebugLeftover, "scripts/a.js", "…\n", &[("console.log(a);", PASSES)]);
    }
}
