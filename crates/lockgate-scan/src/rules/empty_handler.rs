//! A button, a form or a route whose handler does nothing.
//!
//! An empty `onChange` or `onClose` only satisfies a component that requires one, so those are left alone.

use std::sync::LazyLock;

use regex::Regex;

use crate::file::{File, Parsed};
use crate::lines::Lines;
use crate::report::{Place, Report, What};
use crate::suite::units::{Role, Unit};
use crate::syntax::{Node, Shape};

static IN_MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    let nothing = r"\{\s*(?:/\*.*\*/\s*)?\}|null|undefined|void 0|\{?\s*console\.log\([^()]*\);?\s*\}?";
    let attribute = r"(?i:on:?|@)(?i:click|submit|press)";
    Regex::new(&format!(r#"({attribute})=(?:["{{](?:[\w.]+\()?(?:async )?\(\w*\)\s*=>\s*(?:{nothing})\)?\s*["}}]|"")"#))
        .unwrap()
});

pub fn check(file: &File, new: &Lines, report: &mut Report) {
    if !file.is_product_code() {
        return;
    }
    let may_have_one = |line: &str| ["lick=", "ubmit=", "ress="].iter().any(|it| line.contains(it));
    let is_disabled = |line: usize| {
        (line.saturating_sub(2)..line + 3).filter_map(|it| file.after.line(it)).any(|it| it.contains("disabled"))
    };
    for (line, text) in new.iter().filter(|(line, text)| may_have_one(text) && !is_disabled(*line)) {
        if let Some(found) = IN_MARKUP.captures(text).filter(|found| !file.before.text.contains(&found[0])) {
            report.add(Place::new(file, *line), What::EmptyHandler { handler: &found[1] }, "");
        }
    }
    // The script of a Vue or Svelte file is not parsed.
    for (line, text) in new.iter().filter(|_| file.language.is_none()) {
        let name =
            text.trim_start_matches("async ").strip_prefix("function ").and_then(|rest| rest.strip_suffix("() {}"));
        let is_given =
            |name: &&str| file.after.text.lines().any(|it| may_have_one(it) && crate::change::named(&[it], name));
        if let Some(handler) = name.filter(is_given) {
            report.add(Place::new(file, *line), What::EmptyHandler { handler }, "");
        }
    }
    let may_declare_one = |line: &str| line.contains(" handle") || ["pass", "..."].contains(&line);
    let Some(parsed) = new.iter().any(|(_, line)| may_declare_one(line)).then(|| file.after.parsed()).flatten() else {
        return;
    };
    for unit in parsed.units.iter().filter(|unit| is_a_handler(parsed, unit) && does_nothing(parsed, unit)) {
        let line = parsed.code.line(unit.at);
        let lines = line..parsed.code.line(unit.whole.end - 1) + 1;
        // With a to-do note, it has been found as any other stub is.
        let has_a_note = parsed.code.comments_on(lines).iter().any(|it| super::stub::is_note(it.text));
        if !has_a_note && new.iter().any(|(number, _)| *number == line) {
            report.add(Place::new(file, line), What::EmptyHandler { handler: unit.name }, "");
        }
    }
}

fn is_a_handler(parsed: &Parsed, unit: &Unit) -> bool {
    const ROUTES: &[&str] = &[". route (", ". get (", ". post (", ". put (", ". patch (", ". delete ("];
    let is_named_so = unit.name.strip_prefix("handle").is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let is_a_route = parsed.code.matches(unit.whole.start..unit.at, ROUTES).next().is_some();
    unit.role == Role::Function && ((is_named_so && unit.parent.is_none()) || is_a_route)
}

fn does_nothing(parsed: &Parsed, unit: &Unit) -> bool {
    let is_idle = |statement: &Node| super::stub::only_prints(*statement) || statement.terms().all(|it| it.is("pass"));
    let mut functions = parsed.code.node(unit.node).descendants();
    let function = functions.find(|it| matches!(it.shape(), Shape::Function | Shape::Closure));
    // It is enough for these to be called.
    let needs_no_body = ["Error", "Failure", "health", "ping", "ready"].iter().any(|word| unit.name.contains(word));
    !needs_no_body && function.and_then(Node::body).is_some_and(|body| body.statements().iter().all(is_idle))
}

#[cfg(test)]
mod examples {
    use lockgate_core::finding::Kind::Stub;

    use crate::examples::*;

    #[test]
    fn a_handler_that_does_nothing() {
        additions(
            Stub,
            "src/a.tsx",
            "export const A = () => <button …>Pin</button>;\n",
            &[
                ("onClick={() => {}}", NUDGES),
                ("onSubmit={async (event) => { /* later */ }}", NUDGES),
                ("onClick={() => null}", NUDGES),
                ("onSubmit={form.onSubmit(() => {})}", NUDGES),
                ("onClick={() => pin({})}", PASSES),
                ("onChange={() => {}}", PASSES),
                ("disabled onClick={() => {}}", PASSES),
            ],
        );
        additions(Stub, "src/A.svelte", "<button …>Pin</button>\n", &[("on:click={() => {}}", NUDGES)]);
        additions(
            Stub,
            "src/A.vue",
            "<button …>Pin</button>\n",
            &[("@click=\"\"", NUDGES), ("@click=\"pin\"", PASSES)],
        );
        additions(
            Stub,
            "src/A.svelte",
            "<script>\nfunction pin() {…}\n</script>\n<b onclick={pin} />\n",
            &[("", NUDGES), ("go()", PASSES)],
        );
        additions(Stub, "src/a.stories.tsx", "const A = <b … />;\n", &[("onClick={() => {}}", PASSES)]);
        additions(Stub, "src/a.ts", "const handlePin = () => {…};\n", &[("", NUDGES), (" pin(); ", PASSES)]);
        additions(
            Stub,
            "src/a.py",
            "…def pin():\n    pass\n",
            &[("@app.post('/pin')\n", NUDGES), ("@cli.group()\n", PASSES)],
        );
    }
}
