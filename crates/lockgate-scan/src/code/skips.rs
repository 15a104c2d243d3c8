//! What keeps a test, or all the tests of a group or a file, from running.

use super::language::{Blocks, Patterns};
use super::outline::{Role, Unit};
use super::{Class, Code, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum When {
    Sometimes,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Skip {
    pub when: When,
    pub line: usize,
}

/// Functions that run before each test of their group.
const SET_UP: &[&str] = &["setUp", "setUpClass", "setup", "setup_method", "setup_class", "SetUp", "SetupTest"];

/// The first of `patterns` that annotates `unit`.
pub fn mark(code: &Code, unit: &Unit, patterns: Patterns) -> Option<Span> {
    marks(code, unit, patterns).next()
}

fn marks(code: &Code, unit: &Unit, patterns: Patterns) -> impl Iterator<Item = Span> {
    let around = code.matches(unit.whole.start..unit.body.start, patterns);
    around.chain(code.matches(unit.body.end..unit.whole.end, patterns)).filter(|found| found.start != unit.at)
}

/// The strongest skip that `unit` itself is annotated with.
fn annotated(code: &Code, unit: &Unit) -> Option<Skip> {
    let language = code.language;
    let always = marks(code, unit, language.skip_marks).map(|found| {
        // `xfail(sys.platform == "win32")` has a condition, and `pytest.param(1, marks=...)` is about one case.
        let condition = code.is(found.end - 1, "xfail") && code.is(found.end, "(") && !code.is(found.end + 2, "=");
        let condition = condition && !code.is_any(found.end + 1, &[")", "True"]);
        let one_case = (found.start.saturating_sub(5)..found.start).any(|at| code.is(at, "marks"));
        Skip { when: if condition || one_case { When::Sometimes } else { When::Always }, line: code.line(found.start) }
    });
    let sometimes = marks(code, unit, language.conditional_marks)
        .filter(|found| !(code.is(found.end, "test") && code.is(found.end + 1, ")")))
        .filter(|found| {
            !only_off_in_a_tool(code, found.start + 1) && !only_off_in_a_tool(code, found.start.wrapping_sub(3))
        })
        .map(|found| Skip { when: When::Sometimes, line: code.line(found.start) });
    always.chain(sometimes).max()
}

/// The strongest skip among the statements of `span`, which lies in `body`.
fn called(code: &Code, body: &Span, span: Span) -> Option<Skip> {
    let language = code.language;
    let is_statement = |found: &Span| {
        let bare_word = language.blocks == Blocks::End;
        let begins =
            code.tokens[found.start].starts_line || code.is_any(found.start.wrapping_sub(1), &["{", "do", ";"]);
        !bare_word || (begins && !code.is_any(found.end, &["=", ".", ":", "[", ","]))
    };
    let always = code.matches(span.clone(), language.skip_calls).filter(is_statement).take(8).map(|found| Skip {
        when: if unconditional(code, body, found.start) { When::Always } else { When::Sometimes },
        line: code.line(found.start),
    });
    let sometimes = code.matches(span, language.conditional_calls);
    always.chain(sometimes.map(|found| Skip { when: When::Sometimes, line: code.line(found.start) })).max()
}

/// Whether the statement around `at` runs whenever `body` does.
pub fn unconditional(code: &Code, body: &Span, at: usize) -> bool {
    let start = code.statement_start(at, body.start);
    let guarded = code
        .top_level(start..code.statement_end(at, body.end))
        .any(|it| code.is_any(it, &["if", "unless", "else", "&", "|", "case"]));
    let level = code.tokens[start].indent <= code.tokens[body.start].indent || !code.tokens[body.start].starts_line;
    let nested = code.language.blocks == Blocks::Braces && {
        let mut statements = code.top_level(body.start..start + 1);
        // A braceless `if` may have its statement on the next line.
        !statements.any(|it| it == start) || (!level && code.is(start.wrapping_sub(1), ")"))
    };
    !guarded && !nested && (level || code.language.blocks == Blocks::Braces)
}

/// For each of `units`, the strongest skip that applies to it: its own, its groups' or the file's.
pub fn skips(code: &Code, units: &[Unit]) -> Vec<Option<Skip>> {
    // Slot 0 is the file. What stands between the units of a group applies to all of them.
    let slot = |parent: Option<usize>| parent.map_or(0, |group| group + 1);
    let whole_file = 0..code.tokens.len();
    let body = |slot: usize| if slot == 0 { &whole_file } else { &units[slot - 1].body };
    let mut own = vec![None; units.len() + 1];
    let mut read_to: Vec<usize> = (0..own.len()).map(|slot| body(slot).start).collect();
    for (index, unit) in units.iter().enumerate() {
        let around = slot(unit.parent);
        own[around] = own[around].max(called(code, body(around), read_to[around]..unit.whole.start));
        read_to[around] = read_to[around].max(unit.whole.end);
        match unit.role {
            Role::Function if SET_UP.contains(&unit.name) => {
                own[around] = own[around].max(called(code, &unit.body, unit.body.clone()));
            }
            Role::Function => {}
            Role::Group | Role::Test => own[index + 1] = annotated(code, unit),
        }
    }
    for slot in (0..own.len()).filter(|slot| *slot == 0 || units[slot - 1].role != Role::Function) {
        own[slot] = own[slot].max(called(code, body(slot), read_to[slot]..body(slot).end));
    }
    own[0] = own[0].max(file_condition(code));
    for (index, unit) in units.iter().enumerate() {
        own[index + 1] = own[index + 1].max(own[slot(unit.parent)]);
    }
    own.split_off(1)
}

/// Go's `//go:build` and Rust's `#![cfg(...)]`.
fn file_condition(code: &Code) -> Option<Skip> {
    let header = code.comments.iter().take_while(|comment| (comment.line as usize) < code.line(0));
    let mut constraints = header.filter(|it| it.text.starts_with("//go:build ") || it.text.starts_with("// +build "));
    if let Some(comment) = constraints.next().filter(|it| !is_opt_out(it.text)) {
        let when = if comment.text.ends_with(" ignore") { When::Always } else { When::Sometimes };
        return Some(Skip { when, line: comment.line as usize });
    }
    let attributes = code.top_level(0..code.tokens.len()).take_while(|at| code.class(*at) != Some(Class::Word));
    let mut conditions =
        attributes.filter(|at| code.is(at.wrapping_sub(1), "!") && code.is(at + 1, "cfg") && !code.is(at + 3, "test"));
    conditions.find(|at| !only_off_in_a_tool(code, at + 1)).map(|at| {
        let always = code.match_at(at + 1, code.language.skip_marks).is_some();
        Skip { when: if always { When::Always } else { When::Sometimes }, line: code.line(at) }
    })
}

/// Whether a build constraint is one like `!nocache`, which holds unless someone asks otherwise.
fn is_opt_out(constraint: &str) -> bool {
    let tag = constraint.trim_end().split_once("build !").map_or("", |(_, tag)| tag);
    tag.chars().all(|c| c.is_alphanumeric() || c == '_')
        && ["no", "without", "disable"].iter().any(|word| tag.starts_with(word))
}

/// Whether the attribute at `at` leaves a test out only under a tool that `cargo test` does not use.
fn only_off_in_a_tool(code: &Code, at: usize) -> bool {
    code.match_at(at, &["cfg ( not ( miri ) )", "cfg ( not ( loom ) )", "cfg_attr ( miri ,"]).is_some()
}
